/* Unswitching: a choice that a loop never changes is made once, between copies of the loop.
 *
 * Invocations that disagreed on it would run different copies, and no longer meet at a derivative, subgroup operation
 * or barrier. So the condition must be uniform: in the subgroup, and if the loop synchronizes, in the workgroup.
 */
#include "analysis/uniformity.h"
#include "passes/flow/shaper.h"
#include "passes/loops/loops.h"
#include "passes/loops/region.h"
#include "support/bits.h"

/* Each choice multiplies a loop, so a function may grow only by the size of its loops, and this much more. */
enum { GROWTH_ALLOWANCE = 8192 };

typedef struct Unswitcher {
  NodeMap *uniformity;
  uint64_t budget;
  bool started;
} Unswitcher;

/* Where the choice leads for some of its values. */
typedef struct Outcome {
  uint64_t value;
  bool only; /* No other value leads there. */
  Block *preheader;
} Outcome;

static bool is_fixed(const Region *region, const Inst *value) {
  return is_invariant(region->loop, value) || map_number(region->copies, value);
}

/* Marks what could be computed before the loop, and returns the uniformity that the loop asks for. */
static Uniformity mark_invariants(Region *region) {
  Uniformity needed = UNIFORM_IN_SUBGROUP;
  for (uint32_t i = 0; i < region->blocks.count; i++)
    for_each_inst(inst, region->blocks.items[i]) {
      uint32_t effects = inst_effects(region->module, inst);
      if (inst_is(inst, TRAIT_TERMINATOR) || inst->op == OpDemoteToHelperInvocation) continue;
      if (effects & EFFECT_CONVERGENT && (effects & EFFECT_ORDERS || !region->module->structured))
        needed = UNIFORM_IN_WORKGROUP;
      bool fixed = inst->type && is_harmless(region->module, inst);
      for_each_arg(arg, inst) fixed = fixed && is_fixed(region, arg);
      if (fixed) map_add(region->copies, inst);
    }
  return needed;
}

static Inst *find_choice(Unswitcher *unswitcher, Region *region) {
  Uniformity needed = mark_invariants(region);
  for (uint32_t i = 0; i < region->blocks.count; i++) {
    Block *block = region->blocks.items[i];
    if (!ends_in_choice(block) || !is_reachable(block)) continue;
    Inst *branch = block->body.last, *condition = inst_arg(branch, 0);
    bool differs = false;
    for (uint32_t j = 1; j < successor_count(block); j++) differs |= successor(block, j) != successor(block, 0);
    if (differs && !is_constant(condition) && is_fixed(region, condition) &&
        uniformity_of(region->module, unswitcher->uniformity, condition) >= needed)
      return branch;
  }
  return NULL;
}

static void hoist_condition(Region *region, Inst *condition) {
  Builder b = builder_at_end(region->module, region->preheader);
  map_clear(region->copies);
  map_add(region->copies, condition);
  for (uint32_t i = region->blocks.count; i--;)
    for (Inst *inst = region->blocks.items[i]->body.last, *previous; inst; inst = previous) {
      previous = inst->prev;
      if (!map_number(region->copies, inst)) continue;
      for_each_arg(arg, inst) map_add(region->copies, arg);
      allow_wrapping(region->module, inst);
      b.before = builder_insert(&b, inst);
    }
}

static uint64_t case_value(const Inst *branch, uint32_t i) {
  return branch->operands[2 * i].bits & low_bits(type_width(inst_arg(branch, 0)->type));
}

/* The least value that has no case. */
static uint64_t default_value(Arena *scratch, const Inst *branch) {
  uint32_t count = branch->count / 2U;
  uint64_t *taken = bitset_new(scratch, count), value = 0;
  for (uint32_t i = 1; i < count; i++)
    if (case_value(branch, i) < count) bitset_add(taken, case_value(branch, i));
  while (bitset_has(taken, value)) value++;
  return value;
}

/* One for each of the branch's targets, in their order. Those with the same target share an outcome. */
static Outcome **list_outcomes(Region *region, const Inst *branch, uint32_t *distinct) {
  const Block *block = inst_block(branch);
  Outcome **outcomes = NEW(region->scratch, Outcome *, successor_count(block));
  map_clear(region->copies);
  *distinct = 0;
  for (uint32_t i = 0; i < successor_count(block); i++) {
    Outcome *outcome = map_get(region->copies, &successor(block, i)->inst);
    if (outcome) outcome->only = false;
    else {
      map_put(region->copies, &successor(block, i)->inst, outcome = NEW(region->scratch, Outcome, 1));
      if (branch->op == OpBranchConditional) *outcome = (Outcome){!i, true};
      else *outcome = (Outcome){i ? case_value(branch, i) : default_value(region->scratch, branch), i != 0};
      ++*distinct;
    }
    outcomes[i] = outcome;
  }
  return outcomes;
}

/* Edits the copy that region->copies leads to, or if that is empty, the loop itself. */
static void assume(Region *region, Inst *branch, const Outcome *outcome) {
  Module *m = region->module;
  Inst *condition = inst_arg(branch, 0), *constant = make_constant(m, condition->type, outcome->value);
  inst_set_arg(m, map_or_self(region->copies, branch), 0, constant);
  for (uint32_t i = 0; outcome->only && i < region->blocks.count; i++)
    for_each_inst(inst, region->blocks.items[i])
      for (uint32_t j = 0; j < inst->count; j++)
        if (inst_arg(inst, j) == condition) inst_set_arg(m, map_or_self(region->copies, inst), j, constant);
}

static void unswitch(Region *region, Inst *branch, Outcome **outcomes) {
  Module *m = region->module;
  uint32_t count = successor_count(inst_block(branch));
  hoist_condition(region, inst_arg(branch, 0));
  Block *entry = region->preheader, *join = region->exit ? push_exit(region) : NULL;
  outcomes[0]->preheader = region->preheader = split_edge(m, entry, region->header);
  for (uint32_t i = 1; i < count; i++) {
    if (outcomes[i]->preheader) continue;
    LoopCopy copy = copy_loop(region);
    if (join) join_exit(m, copy.exit, join);
    assume(region, branch, outcomes[i]);
    outcomes[i]->preheader = copy.preheader;
  }
  Builder b = clear_terminator(m, entry);
  if (m->structured) EMIT(&b, OpSelectionMerge, NULL, LABEL(join), WORD(SelectionControlNone));
  Inst *choice = builder_insert(&b, inst_clone(m, branch, NULL));
  for (uint32_t i = 0; i < count; i++)
    inst_set_arg(m, choice, successor_operand(choice, i), &outcomes[i]->preheader->inst);
  /* The loop may never have come to the choice, and a branch on poison is undefined behaviour. */
  b = builder_before(m, block_merge(entry) ? block_merge(entry) : choice);
  if (m->may_hold_poison)
    inst_set_arg(m, choice, 0, EMIT(&b, OpFreezeKHR, inst_arg(choice, 0)->type, choice->operands[0]));
  map_clear(region->copies);
  assume(region, branch, outcomes[0]);
}

static uint64_t size_of_loops(const Function *fn) {
  uint64_t size = 0;
  for (uint32_t i = 0; i < fn->flow->loop_blocks.count; i++)
    for_each_inst(inst, fn->flow->loop_blocks.items[i]) size += !is_debug(inst);
  return size;
}

static bool try_unswitching(Region *region, void *context) {
  Unswitcher *unswitcher = context;
  Inst *branch = survey_loop(region) ? find_choice(unswitcher, region) : NULL;
  if (!branch) return false;
  if (!unswitcher->started) unswitcher->budget = size_of_loops(region->fn) + GROWTH_ALLOWANCE;
  unswitcher->started = true;
  uint32_t distinct;
  Outcome **outcomes = list_outcomes(region, branch, &distinct);
  uint64_t growth = (uint64_t)region->size * (distinct - 1);
  if (growth > unswitcher->budget || !has_room(region, growth) || !open_loop(region, false)) return false;
  unswitcher->budget -= growth;
  unswitch(region, branch, outcomes);
  return true;
}

void unswitch_loops(Module *m, Function *fn, PassCall *call) {
  (void)call;
  Arena *scratch = scratch_open(m);
  Unswitcher unswitcher = {map_new(scratch)};
  transform_loops(m, fn, &(LoopTransform){try_unswitching, &unswitcher, WORK_DEAD_BRANCHES});
  scratch_close(scratch);
}
