/* Joins a block with its only predecessor, and routes branches past empty blocks. */
#include "passes/flow/shaper.h"

/* Above this, a run of empty blocks would hand the same edges on again and again. */
enum { FORWARDED_EDGE_LIMIT = 24 };

static bool is_switch_target(const Block *block) {
  for_each_edge_into(edge, block)
    if (edge->user->op == OpSwitch) return true;
  return false;
}

/* A call that may end the invocation cannot be inlined once it is in a continue construct. */
static bool has_observed_call(Module *m, const Block *block) {
  for_each_inst(inst, block)
    if (inst->op == OpFunctionCall && (inst_effects(m, inst) & EFFECT_OBSERVED)) return true;
  return false;
}

/* Whether `first` can take over the role of `second`, which is a merge block or continue target. */
static bool can_take_role(Shaper *s, Block *first, const Block *second) {
  const Inst *loop = continuing_at(s, second), *merge = merging_at(s, second);
  if (has_role(s, first) && !(loop && loop->parent == &first->inst && !continuing_at(s, first))) return false;
  if (heads_loop(first)) return loop && !merge && loop->parent == &first->inst && branches_to(second, first);
  if (is_switch_target(first)) return false;
  if (loop) return !(s->work & WORK_EMPTY_FLOW) || !has_observed_call(s->module, first);
  /* After the loop, invocations that left in different iterations would run it together. */
  return merge->op != OpLoopMerge || !has_convergent_code(s->module, first);
}

static bool can_join(Shaper *s, Block *first, const Block *second) {
  if (first == second || first->body.last->op != OpBranch) return false;
  /* A kernel's merge instructions may name any block but the entry, and their own as a continue target. */
  if (!s->module->structured && second->inst.uses->next) return false;
  if (heads_loop(first)) {
    Opcode op = inst_op(second->body.last);
    if (terminator_prefix(second) || (op != OpBranch && op != OpBranchConditional)) return false;
  }
  return !has_role(s, second) || can_take_role(s, first, second);
}

bool join_with_predecessor(Shaper *s, Block *block) {
  Module *m = s->module;
  Block *first = sole_predecessor(block);
  if (!first || !can_join(s, first, block)) return false;
  Inst *loop = terminator_prefix(first), *merge = merging_at(s, block), *continued = continuing_at(s, block);
  settle_phis(m, block);
  inst_remove(m, first->body.last);
  block_move_tail(m, block->body.first, first);
  if (loop) inst_insert_before(m, loop, first->body.last);
  inst_replace(m, &block->inst, &first->inst);
  if (merge) record_roles(s, merge);
  if (continued) record_roles(s, continued);
  revisit(s, first);
  return true;
}

/* What `phi`, which follows `block`, sees on the way through it from `source`. */
static Inst *input_through(const Inst *phi, const Block *block, const Block *source) {
  Inst *value = phi_input(phi, block);
  return value->op == OpPhi && inst_block(value) == block ? phi_input(value, source) : value;
}

static bool feeds_only_phis_of(const Block *block, const Block *target) {
  for_each_phi(phi, block)
    for_each_use(use, phi)
      if (use->user->op != OpPhi || inst_block(use->user) != target || use_block(use) != block) return false;
  return true;
}

bool can_forward(const Block *block) {
  Block *target = jump_target(block);
  if (!target || target == block || !is_empty(block) || !has_edge_into(block)) return false;
  if (sole_predecessor(target)) return true;
  if (!feeds_only_phis_of(block, target)) return false;
  if (!has_phis(target)) return true;
  for_each_edge_into(edge, block) {
    const Block *source = edge_source(edge);
    if (!phi_input(target->body.first, source)) continue;
    for_each_phi(phi, target)
      if (phi_input(phi, source) != input_through(phi, block, source)) return false;
  }
  return true;
}

/* It leaves the callers to mend a conditional whose targets have become equal. */
void forward_block(Shaper *s, Block *block) {
  Module *m = s->module;
  Block *target = jump_target(block);
  bool alone = sole_predecessor(target) != NULL;
  if (alone) {
    settle_phis(m, target);
    for_each_phi(phi, block) inst_prepend(m, phi, &target->inst);
  }
  hand_on_debug_values(m, block, target);
  save_declarations(m, block, edge_source(skip_to_edge(block->inst.uses)));
  for_each_edge_into(edge, block) {
    Block *source = edge_source(edge);
    if (!alone && has_phis(target) && !phi_input(target->body.first, source))
      for_each_phi(phi, target) phi_add_input(m, phi, input_through(phi, block, source), source);
    use_set(m, edge, &target->inst);
    /* The others get their turn when the sweep comes to the target. */
    if (is_visited(s, target) || terminator_prefix(source) || has_equal_targets(source)) revisit(s, source);
  }
  remove_terminator(m, block);
  inst_remove(m, &block->inst);
  revisit(s, target);
}

bool has_few_edges_into(const Block *block) {
  uint32_t count = 0;
  for_each_edge_into(edge, block)
    if (++count > FORWARDED_EDGE_LIMIT) return false;
  return true;
}

static bool structure_allows_bypass(const Shaper *s, const Block *block, const Block *target) {
  const Block *source = sole_predecessor(block);
  if (!s->module->structured) {
    /* A loop keeps its one entry and its one back edge. */
    const Loop *loop = target->flow ? target->flow->loop : NULL;
    return source || (!(loop && loop->header == target) && has_few_edges_into(block));
  }
  if (!source || s->irregular) return false;
  if (source->body.last->op == OpSwitch) return target == inst_target(block_merge(source), 0);
  return source->body.last->op == OpBranchConditional && (is_exit(s, target) || heads_loop(target));
}

bool bypass_empty_block(Shaper *s, Block *block) {
  const Block *target = jump_target(block);
  if (!target || has_role(s, block) || !is_empty(block)) return false;
  if (!structure_allows_bypass(s, block, target) || !can_forward(block)) return false;
  forward_block(s, block);
  return true;
}
