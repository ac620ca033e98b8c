/* Past a branch on a condition, the condition is a constant, and so may be the tests that it combines. */
#include "passes/flow/shaper.h"

enum { MAX_TERM_DEPTH = 4 };

typedef struct Knowledge {
  Shaper *shaper;
  NodeMap *since[2]; /* For false and for true: from a condition to the block in whose subtree it is that. */
  bool learned;
} Knowledge;

static bool is_known(const Knowledge *k, const Inst *condition, const Block *block, bool truth) {
  const Block *since = map_get(k->since[truth], condition);
  return since && dominates(since, block);
}

static void learn(Knowledge *k, Inst *condition, bool truth, Block *block, uint32_t depth) {
  if (is_constant(condition) || is_undef(condition) || is_known(k, condition, block, truth)) return;
  if (!has_one_use(condition)) {
    map_put(k->since[truth], condition, block);
    k->learned = true;
  }
  if (depth == MAX_TERM_DEPTH) return;
  if (condition->op == OpLogicalNot) learn(k, inst_arg(condition, 0), !truth, block, depth + 1);
  if (condition->op == (truth ? OpLogicalAnd : OpLogicalOr))
    for_each_arg(term, condition) learn(k, term, truth, block, depth + 1);
}

static void apply(Knowledge *k, Operand *use, const Block *block) {
  Module *m = k->shaper->module;
  Inst *condition = use->def;
  if (!condition || !condition->type || condition->type->op != OpTypeBool) return;
  for (uint32_t truth = 0; truth < 2; truth++) {
    bool negated = condition->op == OpLogicalNot && is_known(k, inst_arg(condition, 0), block, !truth);
    if (!negated && !is_known(k, condition, block, truth)) continue;
    if (use->user->op == OpBranchConditional) k->shaper->cut_off = true;
    use_set(m, use, make_constant(m, condition->type, truth));
    return;
  }
}

static void apply_in_block(Knowledge *k, Block *block) {
  for_each_inst(inst, block) {
    if (inst->op != OpBranchConditional && inst->op != OpSelect && inst->op != OpLogicalAnd && inst->op != OpLogicalOr)
      continue;
    for (uint32_t i = 0; i < inst->count; i++) apply(k, &inst->operands[i], block);
  }
  for_each_mention(mention, &block->inst)
    if (mention->user->op == OpPhi) apply(k, mention - 1, block);
}

void use_known_conditions(Shaper *s) {
  const Flow *flow = require_flow(s->module, s->fn);
  Arena *scratch = scratch_open(s->module);
  Knowledge k = {s, {map_new(scratch), map_new(scratch)}};
  uint32_t informed_until = 0;
  for (uint32_t i = 0; i < flow->preorder.count; i++) {
    Block *block = walk_to(&flow->preorder, i, 1), *source = sole_predecessor(block);
    k.learned = false;
    if (source && source->body.last->op == OpBranchConditional && successor(source, 0) != successor(source, 1))
      learn(&k, inst_arg(source->body.last, 0), successor(source, 0) == block, block, 0);
    if (k.learned) informed_until = MAX(informed_until, i + block->flow->values.size);
    if (i < informed_until) apply_in_block(&k, block);
  }
  scratch_close(scratch);
}
