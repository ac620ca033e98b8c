/* A ladder of tests on one integer becomes a switch, from its last rung upwards.
 *
 *     if (x == 1) A else if (x == 2) B else C     =>     switch (x) { case 1: A; case 2: B; default: C }
 */
#include "passes/flow/shaper.h"

/* Each rung copies the cases below it. */
enum { MAX_CASES = 64 };

typedef struct Rung {
  Inst *selector;
  uint64_t number;
  Block *equal, *other;
} Rung;

static bool read_rung(const Block *block, Rung *rung) {
  if (block->body.last->op != OpBranchConditional || heads_loop(block)) return false;
  const Inst *test = inst_arg(block->body.last, 0);
  if ((test->op != OpIEqual && test->op != OpINotEqual) || !constant_bits(inst_arg(test, 1), &rung->number))
    return false;
  rung->selector = inst_arg(test, 0);
  rung->equal = successor(block, test->op != OpIEqual);
  rung->other = successor(block, test->op == OpIEqual);
  return rung->equal != rung->other;
}

static bool can_be_case(const Shaper *s, const Block *target, const Block *end) {
  return target == end || (!has_role(s, target) && sole_predecessor(target));
}

/* Whether `block` goes on with other cases of the rung's selector, and ends where the rung does. */
static bool continues_ladder(const Shaper *s, const Rung *rung, const Block *block, const Block *end) {
  const Inst *merge = selection_merge(block), *branch = block->body.last;
  const Block *own_end = merge ? inst_target(merge, 0) : end;
  if (merge &&
      (inst_word(merge, 1) || jump_target(own_end) != end || !has_few_edges_into(own_end) || !can_forward(own_end)))
    return false;
  if (rung->equal == end && has_phis(end) && branches_to(block, own_end)) return false;
  Rung next;
  if (branch->op != OpSwitch)
    return read_rung(block, &next) && next.selector == rung->selector && next.number != rung->number &&
           can_be_case(s, next.equal, own_end) && can_be_case(s, next.other, own_end);
  if (inst_arg(branch, 0) != rung->selector || successor_count(block) > MAX_CASES) return false;
  Operand number = number_literal(rung->selector->type, rung->number);
  for (uint32_t i = 2; i < branch->count; i += 2)
    if (branch->operands[i].bits == number.bits) return false;
  return true;
}

static void drop_if_unused(Module *m, Inst *test) {
  if (test && !test->uses && inst_block(test)) inst_remove(m, test);
}

static void take_in(Shaper *s, Block *header, const Rung *rung) {
  Module *m = s->module;
  Block *below = rung->other;
  Inst *branch = header->body.last, *type = rung->selector->type, *tests[2] = {inst_arg(branch, 0)};
  if (selection_merge(below)) {
    Block *own_end = inst_target(selection_merge(below), 0);
    drop_merge(s, selection_merge(below));
    forward_block(s, own_end);
  }
  Builder b = builder_before(m, branch);
  speculate_block(&b, below);
  Rung next;
  if (read_rung(below, &next)) {
    tests[1] = inst_arg(below->body.last, 0);
    inst_rewrite(m, branch, OpSwitch,
                 OPERANDS(ID(rung->selector), LABEL(next.other), number_literal(type, next.number), LABEL(next.equal)));
  } else {
    inst_rewrite(m, branch, OpSwitch, below->body.last->operands, below->body.last->count);
  }
  inst_insert_operand(m, branch, 2, LABEL(rung->equal));
  inst_insert_operand(m, branch, 2, number_literal(type, rung->number));
  for_each_mention(mention, &below->inst) use_set(m, mention, &header->inst);
  inst_remove(m, &below->inst);
  drop_if_unused(m, tests[0]);
  drop_if_unused(m, tests[1]);
}

bool extend_switch(Shaper *s, Block *header) {
  Rung rung;
  const Inst *merge = selection_merge(header);
  if (!read_rung(header, &rung) || inst_word(merge, 1)) return false;
  const Block *end = inst_target(merge, 0);
  /* A break in an arm would no longer reach a switch around the ladder. */
  if (!header->flow || s->in_switch[header->flow->number]) return false;
  if (rung.other == end || !can_be_case(s, rung.other, end) || !can_be_case(s, rung.equal, end)) return false;
  if (!continues_ladder(s, &rung, rung.other, end) || !can_speculate_block(s->module, rung.other)) return false;
  /* In that mode, the invocations that take the default need not run it together. */
  if (has_extension(s->module, "SPV_KHR_maximal_reconvergence")) return false;
  take_in(s, header, &rung);
  return true;
}
