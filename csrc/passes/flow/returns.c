/* Gives a function one return.
 *
 * A return in a loop becomes a break, and a return after the loop that a flag guards. Once all are outside loops, they
 * become breaks from a wrapper around the body, which wrappers.c turns into plain selections where that is smaller.
 */
#include "passes/flow/inline.h"

typedef struct Returns {
  Module *module;
  Function *fn;
  Arena *scratch;
  const Flow *flow;
  BlockVec outside; /* The blocks that return and are in no loop. */
  BlockVec *inside; /* The same for each loop, without its inner ones. */
  bool *holds;      /* Whether a loop or an inner one has any. */
  uint32_t count;
  bool nested, in_loops, values_differ;
} Returns;

static uint32_t loop_number(const Returns *r, const Loop *loop) { return (uint32_t)(loop - r->flow->loops.items); }

static void note_return(Returns *r, Block *block, const Loop *loop) {
  BlockVec *list = loop && r->module->structured ? &r->inside[loop_number(r, loop)] : &r->outside;
  vec_push(r->scratch, list, block);
}

static Inst *returned_value(const Block *block) {
  return block->body.last->count ? inst_arg(block->body.last, 0) : NULL;
}

static void find_returns(Returns *r) {
  const Inst *value = NULL;
  r->inside = NEW(r->scratch, BlockVec, r->flow->loops.count);
  r->holds = NEW(r->scratch, bool, r->flow->loops.count);
  for (uint32_t i = 0; i < r->flow->reached; i++) {
    Block *block = r->flow->order.items[i];
    if (!is_return(block->body.last)) continue;
    note_return(r, block, block->flow->loop);
    r->values_differ |= r->count++ && value != returned_value(block);
    value = returned_value(block);
    if (!r->module->structured) continue;
    r->nested |= block->flow->construct != NULL;
    for (const Loop *loop = block->flow->loop; loop && !r->holds[loop_number(r, loop)]; loop = loop->parent)
      r->in_loops = r->holds[loop_number(r, loop)] = true;
  }
}

static bool can_leave_loop(Module *m, Inst *inst, const Loop *loop) {
  if (!inst->type || !inst->uses || can_carry(m, inst)) return true;
  for_each_use(use, inst)
    if (use_block(use) && (!loop_contains(loop, use_block(use)) || inst_block(use->user) == loop->merge)) return false;
  return true;
}

/* The new edges out of loops bypass definitions, so all that is used after a loop must be able to follow. */
static bool values_can_follow(const Returns *r) {
  Module *m = r->module;
  Inst *type = r->fn->inst.type;
  if (type->op != OpTypeVoid && (r->values_differ || r->in_loops) && !m->options.before_legalization &&
      !(type_allows(m, type, ROLE_PHI) && (!r->in_loops || type_allows(m, type, ROLE_UNDEF))))
    return false;
  for (uint32_t i = 0; i < r->flow->loops.count && r->in_loops; i++) {
    const Loop *loop = &r->flow->loops.items[i];
    if (!r->holds[i]) continue;
    for_each_phi(phi, loop->merge)
      if (!type_allows(m, phi->type, ROLE_UNDEF)) return false;
    for (uint32_t j = 0; j < loop->block_count && !loop->parent; j++)
      for_each_inst(inst, loop->blocks[j])
        if (!can_leave_loop(m, inst, loop->blocks[j]->flow->loop)) return false;
  }
  return true;
}

static Inst *add_result_phi(const Returns *r, Block *block) {
  Inst *type = r->fn->inst.type;
  return type->op == OpTypeVoid ? NULL : add_phi(r->module, block, type, 2);
}

static void end_with_return(Module *m, Block *block, Inst *value, uint32_t position) {
  Builder b = {m, block, NULL, position};
  if (value) EMIT(&b, OpReturnValue, NULL, ID(value));
  else emit(&b, OpReturn, NULL, NULL, 0);
}

static void redirect_returns(Module *m, const BlockVec *blocks, Block *target, Inst *result) {
  for (uint32_t i = 0; i < blocks->count; i++) {
    Block *block = blocks->items[i];
    if (result) phi_add_input(m, result, returned_value(block), block);
    inst_rewrite(m, block->body.last, OpBranch, OPERANDS(LABEL(target)));
  }
}

/* A loop that is followed by nothing but a return needs no flag. */
static void return_at_merge(Returns *r, const Loop *loop, const BlockVec *blocks) {
  Module *m = r->module;
  Block *end = loop->merge;
  Inst *old = returned_value(end), *result = add_result_phi(r, end);
  if (!is_return(end->body.last)) note_return(r, end, loop->parent);
  BlockVec sources = {0};
  collect_predecessors(m, end, r->scratch, &sources);
  for (uint32_t i = 0; i < sources.count && result; i++) {
    Inst *value = !old ? make_undef(m, result->type) : inst_block(old) == end ? phi_input(old, sources.items[i]) : old;
    phi_add_input(m, result, value, sources.items[i]);
  }
  inst_remove(m, end->body.last);
  for_each_phi(phi, end)
    if (phi != result) inst_remove(m, phi);
  end_with_return(m, end, result, blocks->items[0]->body.last->position);
  redirect_returns(m, blocks, end, result);
}

static void return_after_flag(Returns *r, const Loop *loop, const BlockVec *blocks) {
  Module *m = r->module;
  BlockVec breaks = {0};
  for_each_edge_into(edge, loop->merge) {
    Block *source = edge_source(edge);
    bool is_back_edge = source->flow && dominates_structurally(loop->merge, source);
    if (!is_back_edge && !(breaks.count && vec_last(&breaks) == source)) vec_push(r->scratch, &breaks, source);
  }
  Block *gate = split_predecessors(m, loop->merge, breaks.items, breaks.count), *exit = add_block(m, r->fn, gate);
  inst_set_arg(m, block_merge(loop->header), 0, &gate->inst);
  for (uint32_t i = 0; i < blocks->count; i++) phis_extend(m, gate, blocks->items[i], NULL);
  Inst *flag = add_phi(m, gate, type_bool(m), 2), *result = add_result_phi(r, gate);
  for (uint32_t i = 0; i < breaks.count; i++) {
    phi_add_input(m, flag, make_bool(m, false), breaks.items[i]);
    if (result) phi_add_input(m, result, make_undef(m, result->type), breaks.items[i]);
  }
  for (uint32_t i = 0; i < blocks->count; i++) phi_add_input(m, flag, make_bool(m, true), blocks->items[i]);
  end_with_return(m, exit, result, blocks->items[0]->body.last->position);
  redirect_returns(m, blocks, gate, result);
  Builder b = builder_at_end(m, gate);
  EMIT(&b, OpSelectionMerge, NULL, LABEL(loop->merge), WORD(0));
  inst_rewrite(m, gate->body.last, OpBranchConditional, OPERANDS(ID(flag), LABEL(exit), LABEL(loop->merge)));
  note_return(r, exit, loop->parent);
}

/* Outer loops come later here, so a merge block that returns still does. */
static void leave_loops(Returns *r) {
  for (uint32_t i = r->flow->loops.count; i-- > 0;) {
    const Loop *loop = &r->flow->loops.items[i];
    const Inst *after = first_code(loop->merge);
    if (!r->inside[i].count) continue;
    if (is_return(after) || after->op == OpUnreachable) return_at_merge(r, loop, &r->inside[i]);
    else return_after_flag(r, loop, &r->inside[i]);
  }
}

static void wrap_body(Module *m, Function *fn, Block *end) {
  Block *entry = entry_block(fn), *body = split_block(m, entry->body.last);
  Block *header = split_edge(m, entry, body), *stub = add_block(m, fn, header);
  Builder b = builder_at_end(m, header);
  EMIT(&b, OpLoopMerge, NULL, LABEL(end), LABEL(stub), WORD(0));
  b = builder_at_end(m, stub);
  emit_branch(&b, header);
}

static void return_once(Returns *r) {
  Module *m = r->module;
  Block *first = r->outside.items[0];
  if (r->outside.count == 1 && !(m->structured && (!first->flow || first->flow->construct))) return;
  Block *end = add_block(m, r->fn, NULL);
  Inst *result = add_result_phi(r, end);
  end_with_return(m, end, result, vec_last(&r->outside)->body.last->position);
  redirect_returns(m, &r->outside, end, result);
  settle_phis(m, end);
  if (m->structured) wrap_body(m, r->fn, end);
}

static bool is_within_limits(const Returns *r) {
  uint32_t deepest;
  if (r->count > (MAX_INST_WORDS - 3) / 2 || (r->module->options.without & WORK_MERGE_RETURN)) return false;
  nesting_depths(r->scratch, r->flow, &deepest);
  return deepest + 2 <= NESTING_LIMIT;
}

bool unify_returns(Module *m, Function *fn) {
  if (fn->blocks.first == fn->blocks.last) return true;
  drop_unreachable_blocks(m, fn);
  Returns r = {m, fn, scratch_open(m), require_flow(m, fn)};
  find_returns(&r);
  bool needed = r.count > 1 || r.nested, possible = !needed || (values_can_follow(&r) && is_within_limits(&r));
  if (needed && possible) {
    if (r.in_loops) leave_loops(&r);
    return_once(&r);
    if (r.in_loops || type_is_opaque(m, fn->inst.type)) repair_dominance(m, fn);
  }
  scratch_close(r.scratch);
  return possible;
}

void tidy_returns(Module *m, Function *fn) {
  PassCall call = nested_call(m, WORK_EMPTY_FLOW | WORK_MERGE_BLOCKS);
  simplify_flow(m, fn, &call);
}

void merge_returns(Module *m, Function *fn, PassCall *call) {
  (void)call;
  uint64_t before = m->edits;
  if (fn->inst.op == OpFunction && unify_returns(m, fn) && m->edits != before) tidy_returns(m, fn);
}
