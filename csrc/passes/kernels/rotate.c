/* Loop rotation. Where the test at the top is known to pass on entry, it moves to the bottom, and the header merges
 * with the body: one branch a trip in place of two.
 *
 *     top:  i = phi(0, next); if (!(i < 8)) goto out;             top:  i = phi(0, next); ...; next = i + 1;
 *           ...; next = i + 1; goto top;                    =>          if (next < 8) goto top;
 *
 * A test of one instruction may also be copied ahead of the loop, if nothing after the loop then needs a new phi.
 * Structured loops are left alone, since there it saves no block.
 */
#include "eval/eval.h"
#include "passes/flow/flow.h"
#include "passes/kernels/kernels.h"
#include "passes/values/values.h"

enum { MAX_TEST = 4, MAX_TEST_OPERANDS = 3 };

typedef struct Rotation {
  Module *m;
  Arena *scratch;
  NodeMap *values;
  const Loop *loop;
  Block *before, *exit;
  uint32_t exit_operand;
  VEC(Operand *) later_uses; /* Of the header's phis, once the test has failed. */
  InstVec later_values;
} Rotation;

static bool has_shape(Rotation *r) {
  const Loop *loop = r->loop;
  const Inst *test = block_terminator(loop->header);
  if (!loop->latch || block_terminator(loop->latch)->op != OpBranch || test->op != OpBranchConditional ||
      inst_is(test->prev ? test->prev : test, TRAIT_MERGE) || loop->latch->flow->loop != loop)
    return false;
  const Inst *hint = block_terminator(loop->latch)->prev;
  if (hint && inst_is(hint, TRAIT_MERGE)) return false;
  r->exit_operand = loop_contains(loop, inst_target(test, 1)) ? 2 : 1;
  r->exit = inst_target(test, r->exit_operand);
  const Block *body = inst_target(test, 3 - r->exit_operand);
  const Inst *phi = loop->header->body.first;
  if (loop_contains(loop, r->exit) || !sole_predecessor(body) || phi->op != OpPhi || phi_count(phi) != 2) return false;
  r->before = phi_block(phi, phi_block(phi, 0) == loop->latch);
  return true;
}

static bool is_test(const Inst *inst) {
  return inst->op != OpPhi && !is_debug(inst) && !inst_is(inst, TRAIT_TERMINATOR);
}

static bool value_on_entry(const Rotation *r, const Inst *inst, Value *value) {
  const Value *computed = map_get(r->values, inst);
  if (computed) *value = *computed;
  if (inst->op == OpPhi && inst_block(inst) == r->loop->header) inst = phi_input(inst, r->before);
  return computed || (is_constant(inst) && value_from_constant(inst, value));
}

static bool evaluate_on_entry(Rotation *r, const Inst *inst) {
  Value args[MAX_TEST_OPERANDS];
  Value *result = NEW(r->scratch, Value, 1);
  result->shape = shape_of(inst->type);
  for (uint32_t i = 0; i < inst->count; i++)
    if (!inst_arg(inst, i) || !value_on_entry(r, inst_arg(inst, i), &args[i])) return false;
  Modes modes = inst_modes(module_modes(r->m), inst);
  map_put(r->values, inst, result);
  return result->shape.kind != LANE_NONE && !returns_pair(inst_op(inst)) &&
         evaluate(inst_op(inst), args, inst->count, &modes, result) == OUTCOME_DEFINED && !result->disputed;
}

/* Whether the header holds a short test and nothing else. */
static bool only_tests(const Rotation *r) {
  Block *header = r->loop->header;
  uint32_t size = 0;
  for_each_inst(inst, header) {
    if (!is_test(inst)) continue;
    if (++size > MAX_TEST || inst->count > MAX_TEST_OPERANDS || !inst->type || inst_effects(r->m, inst)) return false;
    for_each_use(use, inst)
      if (inst_block(use->user) != header || use->user->op == OpPhi) return false;
  }
  return true;
}

static bool passes_on_entry(Rotation *r) {
  Block *header = r->loop->header;
  map_clear(r->values);
  for_each_inst(inst, header)
    if (is_test(inst) && !evaluate_on_entry(r, inst)) return false;
  Value taken;
  return value_on_entry(r, inst_arg(block_terminator(header), 0), &taken) &&
         r->exit_operand == (taken.lanes[0] ? 2U : 1U);
}

/* False if a use can be reached both through the test and through another exit. */
static bool find_later_uses(Rotation *r) {
  Block *header = r->loop->header;
  bool own_exit = sole_predecessor(r->exit) == header;
  r->later_uses.count = r->later_values.count = 0;
  for_each_phi(phi, header) {
    for_each_use(use, phi) {
      const Block *at = use_block(use);
      bool on_exit_edge = at == header && inst_block(use->user) == r->exit;
      if (!on_exit_edge && loop_contains(r->loop, at)) continue;
      if (!on_exit_edge && !(own_exit && dominates(r->exit, at))) return false;
      vec_push(r->scratch, &r->later_uses, use);
      vec_push(r->scratch, &r->later_values, phi_input(phi, r->loop->latch));
    }
  }
  return true;
}

/* The test, if a copy of it can take the place of the branch into the loop, and leaves the code smaller. */
static Inst *test_to_copy(const Rotation *r) {
  Block *header = r->loop->header;
  Inst *test = inst_arg(block_terminator(header), 0);
  if (block_terminator(r->before)->op != OpBranch || block_merge(r->before) || inst_block(test) != header) return NULL;
  /* An exit that heads a loop would gain an edge, and may have to be rotated itself. */
  if (r->exit->flow->loop && r->exit->flow->loop->header == r->exit) return NULL;
  for_each_inst(inst, header)
    if (is_test(inst) != (inst == test)) return NULL;
  for (uint32_t i = 0; i < r->later_uses.count; i++)
    if (use_block(r->later_uses.items[i]) != header) return NULL;
  return test;
}

static void test_before_entering(Rotation *r, Inst *test) {
  Module *m = r->m;
  Block *header = r->loop->header;
  map_clear(r->values);
  for_each_phi(phi, header) map_put(r->values, phi, phi_input(phi, r->before));
  Builder b = builder_at_end(m, r->before);
  b.position = test->position;
  Inst *copy = emit(&b, inst_op(test), test->type, test->operands, test->count);
  copy_decorations(m, copy, test);
  for (uint32_t i = 0; i < copy->count; i++)
    if (inst_arg(copy, i)) inst_set_arg(m, copy, i, map_or_self(r->values, inst_arg(copy, i)));
  for_each_phi(phi, r->exit) phi_add_input(m, phi, map_or_self(r->values, phi_input(phi, header)), r->before);
  Block *targets[] = {header, r->exit};
  inst_rewrite(m, block_terminator(r->before), OpBranchConditional,
               OPERANDS(ID(copy), LABEL(targets[r->exit_operand == 1]), LABEL(targets[r->exit_operand == 2])));
}

static void rotate(Rotation *r) {
  Module *m = r->m;
  Block *header = r->loop->header, *latch = r->loop->latch;
  Inst *test = block_terminator(header);
  Block *body = inst_target(test, 3 - r->exit_operand);
  for (uint32_t i = 0; i < r->later_uses.count; i++) use_set(m, r->later_uses.items[i], r->later_values.items[i]);
  map_clear(r->values);
  for_each_phi(phi, header) map_put(r->values, phi, phi_input(phi, latch));
  inst_remove(m, block_terminator(latch));
  for_each_inst(inst, header) {
    if (inst != test && !is_test(inst)) continue;
    for (uint32_t i = 0; i < inst->count; i++)
      if (inst_arg(inst, i)) inst_set_arg(m, inst, i, map_or_self(r->values, inst_arg(inst, i)));
    inst_append(m, inst, &latch->inst);
  }
  inst_set_operand(m, test, 3 - r->exit_operand, LABEL(header));
  phis_rename(m, r->exit, header, latch);
  Builder b = builder_at_end(m, header);
  emit_branch(&b, body);
}

void rotate_loops(Module *m, Function *fn, PassCall *call) {
  (void)call;
  if (m->structured || !next_block(entry_block(fn))) return;
  const Flow *flow = require_flow(m, fn);
  if (!flow->loops.count || flow->irreducible) return;
  Arena *scratch = scratch_open(m);
  Rotation r = {m, scratch, map_new(scratch)};
  bool rotated = false;
  for (uint32_t i = 0; i < flow->loops.count; i++) {
    r.loop = &flow->loops.items[i];
    if (!has_shape(&r) || !only_tests(&r) || !find_later_uses(&r)) continue;
    if (!passes_on_entry(&r)) {
      Inst *test = test_to_copy(&r);
      if (!test) continue;
      test_before_entering(&r, test);
      find_later_uses(&r); /* The exit's phis have grown, and so their operands may have moved. */
    }
    rotate(&r);
    rotated = true;
  }
  scratch_close(scratch);
  if (!rotated) return;
  PassCall merge = nested_call(m, WORK_MERGE_BLOCKS);
  simplify_flow(m, fn, &merge);
  /* A body that always runs has values that the code after it can reuse. */
  PassCall number = nested_call(m, WORK_NUMBER_LOCALLY | WORK_NUMBER_GLOBALLY);
  if (number.work) simplify_function(m, fn, &number);
}
