/* Simpler branches, and fewer merge blocks. */
#include "passes/flow/shaper.h"

static void swap_targets(Module *m, Inst *branch, Inst *condition) {
  const Operand *old = branch->operands;
  if (branch->count < 5) inst_rewrite(m, branch, OpBranchConditional, OPERANDS(ID(condition), old[2], old[1]));
  else inst_rewrite(m, branch, OpBranchConditional, OPERANDS(ID(condition), old[2], old[1], old[4], old[3]));
}

/* `if (c) break;` needs no merge instruction. */
static bool release_if_leaving(Shaper *s, Block *block) {
  const Inst *merge = selection_merge(block);
  if (!merge || s->irregular || (inst_word(merge, 1) & SelectionControlDontFlatten)) return false;
  for (uint32_t i = 0; i < 2; i++) {
    Block *target = successor(block, i);
    if (target == inst_target(merge, 0) || !is_exit(s, target)) continue;
    release_selection(s, block, successor(block, 1 - i));
    return true;
  }
  return false;
}

bool simplify_conditional(Shaper *s, Block *block) {
  Module *m = s->module;
  Inst *branch = block->body.last, *condition = inst_arg(branch, 0);
  if (has_equal_targets(block)) {
    keep_successor(s, block, successor(block, 0));
    revisit(s, successor(block, 0));
    return true;
  }
  if (!(s->work & WORK_EMPTY_FLOW) || is_constant(condition)) return false;
  if (condition->op == OpLogicalNot) {
    swap_targets(m, branch, inst_arg(condition, 0));
    if (!condition->uses) inst_remove(m, condition);
    return true;
  }
  for (uint32_t i = 0; i < 2 && !s->irregular && (s->work & WORK_DEAD_BRANCHES); i++) {
    if (!is_dead_end(successor(block, i))) continue;
    inst_set_arg(m, branch, 0, make_constant(m, condition->type, i));
    s->cut_off = true;
    return false;
  }
  return m->structured && release_if_leaving(s, block);
}

static void find_convergent_loops(Shaper *s) {
  s->convergent_loops = map_new(s->scratch);
  for (uint32_t i = 0; i < s->flow->reached; i++) {
    const Block *block = s->flow->order.items[i];
    if (inst_removed(&block->inst)) continue;
    const Loop *loop = block->flow->loop;
    if (!loop || map_get(s->convergent_loops, &loop->header->inst) || !has_convergent_code(s->module, block)) continue;
    while (loop && map_add(s->convergent_loops, &loop->header->inst)) loop = loop->parent;
  }
}

bool can_meet_at(Shaper *s, const Block *exit) {
  const Inst *loop = continuing_at(s, exit);
  if (merging_at(s, exit)) return true;
  if (!s->convergent_loops) find_convergent_loops(s);
  return !map_number(s->convergent_loops, loop->parent);
}

/* `if (c) X` at the end of an arm or loop body becomes a bare conditional that leaves it, followed by X. */
bool skip_empty_merge(Shaper *s, Block *end) {
  Inst *merge = merging_at(s, end);
  Block *exit = jump_target(end);
  if (!merge || !exit || merge->op != OpSelectionMerge || inst_word(merge, 1) || !is_empty(end)) return false;
  if (merge->next->op != OpBranchConditional || !branches_to(inst_block(merge), end)) return false;
  if (!is_exit(s, exit) || heads_loop(exit) || !has_few_edges_into(end)) return false;
  if (!can_forward(end) || !can_meet_at(s, exit)) return false;
  drop_merge(s, merge);
  forward_block(s, end);
  return true;
}

/* The successor of `header` on whose spine `block` lies, or NULL. It gives up at the end of a long spine. */
static Block *arm_holding(const Shaper *s, const Block *header, Block *block) {
  for (uint32_t steps = 0; steps < 64; steps++) {
    const Inst *merge = merging_at(s, block);
    Block *before = merge ? inst_block(merge) : NULL;
    if (!before) {
      const Inst *loop = block_merge(block);
      for_each_edge_into(edge, block) {
        if (loop && loop->op == OpLoopMerge && edge_source(edge) == inst_target(loop, 1)) continue;
        if (before && before != edge_source(edge)) return NULL;
        before = edge_source(edge);
      }
      if (before == header) return block;
      if (!before || terminator_prefix(before)) return NULL;
    }
    block = before;
  }
  return NULL;
}

/* Where at most one arm reaches the merge block, that arm can follow the selection instead. */
bool lift_arm(Shaper *s, Block *header) {
  Inst *merge = selection_merge(header);
  Block *end = inst_target(merge, 0), *arm = successor(header, header->body.last->op == OpBranchConditional);
  if (has_edge_into(end)) {
    Block *last = sole_predecessor(end);
    arm = last && jump_target(last) ? arm_holding(s, header, last) : NULL;
  }
  if (!arm || has_role(s, arm) || is_wrapper(header)) return false;
  if (header->body.last->op == OpSwitch && has_fall_through(s, header)) return false;
  set_merge_operand(s, merge, 0, arm);
  if (has_edge_into(end)) revisit(s, end);
  else inst_remove(s->module, &end->inst);
  return true;
}
