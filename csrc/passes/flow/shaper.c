/* Edits that keep the roles of blocks current. */
#include "passes/flow/shaper.h"

Shaper shaper_open(Module *m, Function *fn, Work work) {
  Arena *scratch = scratch_open(m);
  Shaper s = {
      m, fn, scratch, work, .merges = map_new(scratch), .continues = map_new(scratch), .marks = map_new(scratch)};
  for_each_block(block, fn) {
    Inst *merge = block_merge(block);
    if (!merge) continue;
    /* A continue target may be a loop of one block, and so continue two loops. */
    s.irregular |= merge->op == OpLoopMerge && continuing_at(&s, inst_target(merge, 1));
    record_roles(&s, merge);
  }
  return s;
}

void record_roles(Shaper *s, Inst *merge) {
  map_put(s->merges, inst_arg(merge, 0), merge);
  if (merge->op == OpLoopMerge) map_put(s->continues, inst_arg(merge, 1), merge);
}

static void forget_role(NodeMap *roles, const Inst *merge, uint32_t operand) {
  if (map_get(roles, inst_arg(merge, operand)) == merge) map_put(roles, inst_arg(merge, operand), NULL);
}

void drop_merge(Shaper *s, Inst *merge) {
  Block *block = inst_target(merge, 0);
  forget_role(s->merges, merge, 0);
  if (merge->op == OpLoopMerge) forget_role(s->continues, merge, 1);
  inst_remove(s->module, merge);
  if (has_edge_into(block)) revisit(s, block);
  else s->cut_off = true;
}

void add_selection_merge(Shaper *s, Block *header, Block *merge) {
  Builder b = builder_before(s->module, header->body.last);
  record_roles(s, EMIT(&b, OpSelectionMerge, NULL, LABEL(merge), WORD(0)));
}

void set_merge_operand(Shaper *s, Inst *merge, uint32_t operand, Block *block) {
  forget_role(operand ? s->continues : s->merges, merge, operand);
  inst_set_arg(s->module, merge, operand, &block->inst);
  record_roles(s, merge);
}

/* The next block of the spine, or NULL at its end. */
static Block *next_on_spine(const Shaper *s, const Block *block) {
  const Inst *merge = block_merge(block);
  if (merge) return inst_target(merge, 0);
  for (uint32_t i = 0; i < successor_count(block); i++)
    if (!is_exit(s, successor(block, i))) return successor(block, i);
  return NULL;
}

static bool has_bare_edge_into(const Block *block, const Block *except) {
  for_each_edge_into(edge, block)
    if (edge_source(edge) != except && is_bare_conditional(edge_source(edge))) return true;
  return false;
}

void release_selection(Shaper *s, Block *header, Block *arm) {
  Inst *merge = selection_merge(header);
  Block *end = inst_target(merge, 0), *heir = NULL;
  /* A bare conditional that leaves through the merge block needs it to stay one, so the first becomes the header. */
  if (s->module->structured && !is_exit(s, arm) && has_bare_edge_into(end, header))
    for (heir = arm; heir && !(is_bare_conditional(heir) && branches_to(heir, end));) heir = next_on_spine(s, heir);
  drop_merge(s, merge);
  if (heir) add_selection_merge(s, heir, end);
}

void keep_successor(Shaper *s, Block *block, Block *target) {
  Module *m = s->module;
  for (uint32_t i = 0; i < successor_count(block); i++)
    if (successor(block, i) != target) phis_forget(m, successor(block, i), block);
  if (block->body.last->op != OpBranch) inst_rewrite(m, block->body.last, OpBranch, OPERANDS(LABEL(target)));
  if (selection_merge(block)) release_selection(s, block, target);
}

void settle_phis(Module *m, Block *block) {
  for_each_phi(phi, block) {
    Inst *sole = NULL;
    uint32_t i = 0;
    for (; i < phi_count(phi); i++) {
      Inst *value = phi_value(phi, i);
      if (value == phi || value == sole) continue;
      if (sole) break;
      sole = value;
    }
    if (i == phi_count(phi)) inst_replace(m, phi, sole ? sole : make_undef(m, phi->type));
  }
}

void save_declarations(Module *m, Block *block, Block *to) {
  Builder b = builder_at_end(m, to);
  for_each_inst(inst, block)
    if (is_debug(inst) && debug_op(inst) == ShaderDebug_DebugDeclare) builder_insert(&b, inst);
}

void allow_wrapping(Module *m, Inst *inst) {
  if (!(inst->flags & INST_DECORATED)) return;
  undecorate(m, inst, WHOLE, DecorationNoSignedWrap);
  undecorate(m, inst, WHOLE, DecorationNoUnsignedWrap);
}

/* Back edges aside. */
static bool is_entered_only_from(const Block *block, const Block *source) {
  for_each_edge_into(edge, block) {
    const Block *other = edge_source(edge);
    if (other != source && !(other->flow && dominates(block, other))) return false;
  }
  return true;
}

uint32_t side_taken(const Block *fork, const Block *source, const Block *join) {
  for (uint32_t side = 0; side < 2; side++) {
    const Block *arm = successor(fork, side);
    if (arm == successor(fork, 1 - side)) break;
    if (arm == join ? source == fork
                    : arm->flow && source->flow && is_entered_only_from(arm, fork) && dominates(arm, source))
      return side;
  }
  return 2;
}

bool has_convergent_code(Module *m, const Block *block) {
  for_each_inst(inst, block)
    if (inst != block->body.last && !is_debug(inst) && is_convergent(m, inst)) return true;
  return false;
}

uint32_t *nesting_depths(Arena *arena, const Flow *flow, uint32_t *deepest) {
  uint32_t *depths = NEW(arena, uint32_t, flow->order.count);
  *deepest = 0;
  for (uint32_t i = 0; i < flow->reached; i++) {
    const Block *header = flow->order.items[i]->flow->construct;
    depths[i] = header ? depths[header->flow->number] + 1 : 0;
    *deepest = MAX(*deepest, depths[i]);
  }
  return depths;
}
