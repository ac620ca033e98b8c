/* The end of a structured loop: back edges that are never taken, and continue targets that hold nothing. */
#include "passes/flow/shaper.h"

/* The block that ends `do ... while (false)`, or NULL. */
static Block *find_refusing_latch(const Block *header, const Block *end) {
  for_each_edge_into(edge, header) {
    uint64_t bits;
    const Inst *branch = edge->user;
    if (branch->op == OpBranchConditional && constant_bits(inst_arg(branch, 0), &bits) &&
        inst_target(branch, bits ? 1 : 2) == end)
      return edge_source(edge);
  }
  return NULL;
}

/* Whether the one branch to the continue target is valid if that is a plain block. */
static bool continues_in_line(const Block *target, const Block *end) {
  const Block *source = sole_predecessor(target);
  return source && (source->body.last->op == OpBranch || selection_merge(source) || branches_to(source, end));
}

/* Moves the back edge to a new, dead continue target. That leaves a wrapper. */
static void detach_back_edge(Shaper *s, Block *header, Block *latch, Block *end) {
  Module *m = s->module;
  Block *stub = add_block(m, s->fn, latch);
  keep_successor(s, latch, end);
  settle_phis(m, header);
  Builder b = builder_at_end(m, stub);
  emit_branch(&b, header);
  phis_extend(m, header, stub, NULL);
  set_merge_operand(s, block_merge(header), 1, stub);
  revisit(s, latch);
}

static bool has_conditional_edge_to_both(const Block *a, const Block *b) {
  for_each_edge_into(edge, a)
    if (edge_source(edge) != a && branches_to(edge_source(edge), b)) return true;
  return false;
}

static bool end_after_one_trip(Shaper *s, Block *header, Block *latch) {
  Inst *merge = block_merge(header);
  Block *end = inst_target(merge, 0), *target = inst_target(merge, 1);
  if (target == header || continues_in_line(target, end)) {
    detach_back_edge(s, header, latch, end);
  } else if (sole_predecessor(end) == latch) {
    /* With no breaks, the continue construct can follow the loop. */
    detach_back_edge(s, header, latch, end);
    set_merge_operand(s, merge, 0, target);
    revisit(s, end);
  } else if (target == latch && is_empty(latch) && !has_phis(latch) && !has_conditional_edge_to_both(latch, end)) {
    detach_back_edge(s, header, latch, end);
    forward_block(s, latch);
  } else {
    return false;
  }
  return true;
}

/* Where an empty continue target follows the loop's last test, the test's block can be the continue target. */
static bool continue_at_test(Shaper *s, Block *header) {
  Inst *merge = block_merge(header);
  Block *end = inst_target(merge, 0), *target = inst_target(merge, 1), *test = sole_predecessor(target);
  if (jump_target(target) != header || !test || !is_empty(target) || !branches_to(test, end)) return false;
  if (test != header) {
    const Block *before = sole_predecessor(test);
    if (!is_bare_conditional(test) || has_role(s, test) || !before || before->body.last->op == OpSwitch) return false;
    for_each_inst(inst, test)
      if (inst->op == OpFunctionCall) return false;
  }
  settle_phis(s->module, target);
  set_merge_operand(s, merge, 1, test);
  forward_block(s, target);
  return true;
}

bool simplify_latch(Shaper *s, Block *header) {
  Block *latch = find_refusing_latch(header, inst_target(block_merge(header), 0));
  return latch ? end_after_one_trip(s, header, latch) : continue_at_test(s, header);
}
