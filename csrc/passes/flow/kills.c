/* Every path through a continue construct must reach the back edge, so a function that is inlined there may not stop.
 * It can still call a helper that does. */
#include "passes/flow/inline.h"

static Function *helper_for(Module *m, KillHelpers *helpers, const Inst *kill) {
  Function **helper = &helpers->of[kill->op != OpKill];
  if (*helper) return *helper;
  *helper = add_function(m, type_function(m, type_void(m), NULL, 0));
  Builder b = builder_at_end(m, add_block(m, *helper, NULL));
  emit(&b, inst_op(kill), NULL, NULL, 0);
  return *helper;
}

static bool only_kills(const Function *fn) {
  const Inst *inst = entry_block(fn)->body.first;
  return is_kill(skip_debug((Inst *)inst));
}

void return_instead_of_stopping(Module *m, Function *fn, KillHelpers *helpers, bool unreachables) {
  Inst *type = fn->inst.type;
  if (only_kills(fn) || (type->op != OpTypeVoid && !type_allows(m, type, ROLE_UNDEF))) return;
  for_each_block(block, fn) {
    Inst *last = block->body.last;
    if (helpers && is_kill(last)) {
      Builder b = builder_before(m, last);
      EMIT(&b, OpFunctionCall, type_void(m), ID(&helper_for(m, helpers, last)->inst));
    } else if (!unreachables || last->op != OpUnreachable || !(has_edge_into(block) || block == entry_block(fn))) {
      continue;
    }
    if (type->op == OpTypeVoid) inst_rewrite(m, last, OpReturn, NULL, 0);
    else inst_rewrite(m, last, OpReturnValue, OPERANDS(ID(make_undef(m, type))));
  }
}

static bool has_kill(const Module *m) {
  for_each_function(fn, m)
    for_each_block(block, fn)
      if (is_kill(block->body.last)) return true;
  return false;
}

static void add_callees(Arena *scratch, const Block *block, NodeMap *seen, FunctionVec *found) {
  for_each_inst(inst, block)
    if (inst->op == OpFunctionCall && entry_block(call_target(inst)) && map_add(seen, inst_arg(inst, 0)))
      vec_push(scratch, found, call_target(inst));
}

void wrap_kills(Module *m, PassCall *call) {
  (void)call;
  if (!m->structured || !has_kill(m)) return;
  Arena *scratch = scratch_open(m);
  NodeMap *seen = map_new(scratch);
  FunctionVec found = {0};
  for_each_function(fn, m) {
    if (!entry_block(fn) || fn->blocks.first == fn->blocks.last) continue;
    require_flow(m, fn);
    for_each_block(block, fn)
      if (block->flow->in_continue) add_callees(scratch, block, seen, &found);
  }
  for (uint32_t i = 0; i < found.count; i++)
    for_each_block(block, found.items[i]) add_callees(scratch, block, seen, &found);
  KillHelpers helpers = {{0}};
  for (uint32_t i = 0; i < found.count; i++) return_instead_of_stopping(m, found.items[i], &helpers, false);
  scratch_close(scratch);
}
