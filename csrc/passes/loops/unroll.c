/* Unrolling, in full or by a factor. The rehearsal counts the trips, so any counter that can be evaluated will do. */
#include <string.h>

#include "passes/loops/iteration.h"
#include "passes/loops/loops.h"

/* How long a loop is rehearsed in the hope that it ends, if its trips have no closed form; and one that is not marked.
 */
enum { MAX_SEARCHED_TRIPS = 4096, MAX_UNMARKED_TRIPS = 128 };
enum { MAX_GUESSED_INSTRUCTIONS = 24, MAX_SHARES = 2, LARGE_FOR_RETRIES = 2000 };
/* What the constructs around an iteration with a continue, and around a loop with a break, add. */
enum { GATE_WEIGHT = 4, SCOPE_WEIGHT = 3 };

#define UNROLL_CLEANUP (WORK_DEAD_BRANCHES | WORK_UNREACHABLE_BLOCKS | WORK_MERGE_BLOCKS)

typedef struct Unroller {
  Work work;
  uint32_t factor;
  Rehearsal rehearsal;
  Copier copier;
} Unroller;

typedef struct Count {
  uint64_t back_edges, weight;
  Block *test; /* A conditional branch that ends the last iteration and no other, or NULL. */
} Count;

static bool knows_a_flag(const Rehearsal *rehearsal) {
  for (uint32_t i = 0; i < rehearsal->carried.count; i++)
    if (rehearsal->carried.items[i].shape.kind == LANE_BOOL) return true;
  return false;
}

/* Rehearses until the loop ends, or has gone past `max_trips` or `max_weight`. */
static bool rehearse_to_end(Rehearsal *rehearsal, uint64_t max_trips, uint64_t max_weight, Count *count) {
  for (*count = (Count){0};; count->back_edges++) {
    rehearsal->max_weight = MIN(rehearsal->max_weight, max_weight - count->weight);
    rehearse(rehearsal, NULL);
    count->weight += rehearsal->weight + (rehearsal->region->continues && rehearsal->goes_on ? GATE_WEIGHT : 0);
    if (count->weight > max_weight || rehearsal->weight > rehearsal->max_weight) return false;
    if (!rehearsal->goes_on) break;
    if (count->back_edges >= max_trips) return false;
    /* A flag that starts unknown may be known from the second iteration on. */
    if (!rehearsal->hopeful && (count->back_edges || !knows_a_flag(rehearsal))) return false;
  }
  count->test = rehearsal->final_test;
  return true;
}

static void warn_of_size(Module *m) {
  static const char WARNING[] = "a loop marked Unroll is left as it is: unrolling stops at 262144 instructions a loop, "
                                "at 1048576 a module, and at the limit on ids";
  _Static_assert(MAX_LOOP_GROWTH == 262144 && LARGE_MODULE == 1048576, "the warning names the limits");
  if (!m->warnings.count || strcmp(vec_last(&m->warnings), WARNING) != 0) module_warn(m, "%s", WARNING);
}

/* A phi after the loop gets an input for each break of each copy. */
static bool phis_fit(const Region *region, uint64_t copies) {
  return (copies + 1) * (region->exit_count - (region->exit_count > 0)) < MAX_INST_WORDS / 4;
}

static bool fits(Region *region, uint64_t copies) {
  if (copies <= MAX_LOOP_GROWTH && has_room(region, copies * loop_weight(region)) && phis_fit(region, copies))
    return true;
  warn_of_size(region->module);
  return false;
}

static bool count_marked(Rehearsal *rehearsal, Region *region, Count *count) {
  uint64_t max_trips = MIN(MAX_SEARCHED_TRIPS, MAX_LOOP_GROWTH / region->size);
  Trips trips;
  bool counted = count_trips(region->loop, &trips);
  if (!counted || (!trips.exact && trips.back_edges > max_trips)) {
    rehearsal_start(rehearsal, region);
    if (rehearse_to_end(rehearsal, max_trips, NEVER, count)) return true;
  }
  if (counted) *count = (Count){trips.back_edges, .test = trips.test};
  return counted;
}

static bool unroll_fully(Unroller *unroller, Region *region, uint64_t back_edges) {
  /* Its copy would stand in a loop again. */
  if (!back_edges && region->leaves_switch && !is_reachable(region->latch)) return false;
  if (!open_loop(region, region->continues || region->leaves_switch)) return false;
  Copier *copier = &unroller->copier;
  copier_start(copier, &unroller->rehearsal, region);
  Block *first = copier->tail;
  for (uint64_t i = 0; copier->tail && i <= back_edges; i++) copy_iteration(copier, NULL);
  if (copier->tail) { /* The rehearsal declined to compute an overflow that the module promises not to have. */
    Builder b = builder_at_end(region->module, copier->tail);
    emit_branch(&b, region->exit);
    phis_extend(region->module, region->exit, copier->tail, NULL);
    copier->needs_scope = true;
  }
  replace_loop(region, first, copier->needs_scope);
  return true;
}

/* A quick guess at what a rehearsal would find, from the first `*budget` instructions behind `value`. */
static bool might_be_known(const Loop *loop, const Inst *value, uint32_t *budget) {
  if (is_invariant(loop, value) || !*budget) return is_constant(value);
  --*budget;
  if (value->op == OpPhi && inst_block(value) == loop->header) {
    const Inst *start = entry_value(loop, value);
    return (start && is_constant(start)) || value->type->op == OpTypeBool;
  }
  bool one_will_do = value->op == OpPhi || value->op == OpLogicalAnd || value->op == OpLogicalOr;
  if (!one_will_do && !can_evaluate(inst_op(value))) return false;
  for_each_arg(arg, value)
    if (arg->op != OpLabel && might_be_known(loop, arg, budget) == one_will_do) return one_will_do;
  return !one_will_do;
}

static bool might_end_soon(const Loop *loop) {
  for (uint32_t i = 0; i < loop->block_count; i++) {
    const Block *block = loop->blocks[i];
    uint32_t budget = MAX_GUESSED_INSTRUCTIONS;
    if (block->body.last->op != OpBranchConditional || block->flow->loop != loop) continue;
    if ((ends_loop(loop, block, successor(block, 0)) || ends_loop(loop, block, successor(block, 1))) &&
        might_be_known(loop, inst_arg(block->body.last, 0), &budget))
      return true;
  }
  return !is_reachable(loop->latch);
}

/* Rehearsing costs several walks of the loop, and little but a new count of trips changes the outcome. So the header of
 * a large loop remembers the count that was tried. */
static bool was_tried(Module *m, const Loop *loop, uint64_t trips) {
  if (m->code_made - m->code_removed < LARGE_FOR_RETRIES) return false;
  Extras *extras = inst_extras(m, &loop->header->inst);
  uint32_t tried = (uint32_t)MIN(trips, MAX_UNMARKED_TRIPS + 2) + 1;
  bool same = extras->facts == tried;
  extras->facts = tried;
  return same;
}

static bool unroll_if_smaller(Unroller *unroller, Region *region) {
  if (region->declined || !might_end_soon(region->loop)) return false;
  Trips trips;
  bool counted = count_trips(region->loop, &trips), exact = counted && trips.exact;
  uint64_t max_trips = loop_control(region->loop) & LoopControlDontUnroll ? 0 : MAX_UNMARKED_TRIPS;
  if (exact && trips.back_edges > max_trips) return false;
  if (was_tried(region->module, region->loop, counted ? trips.back_edges + 1 : 0) || !survey_loop(region)) return false;
  uint64_t weight = loop_weight(region) - (counted && !exact ? SCOPE_WEIGHT : 0);
  rehearsal_start(&unroller->rehearsal, region);
  /* Iterations are mostly alike, so one that takes much more than its share settles the matter. */
  if (counted && trips.back_edges) unroller->rehearsal.max_weight = MAX_SHARES * weight / trips.back_edges;
  Count count;
  return rehearse_to_end(&unroller->rehearsal, max_trips, weight, &count) &&
         has_room(region, count.weight + region->size) && unroll_fully(unroller, region, count.back_edges);
}

static bool unroll_marked(Unroller *unroller, Region *region, const Count *count) {
  return fits(region, count->back_edges) && unroll_fully(unroller, region, count->back_edges);
}

static bool try_unrolling(Region *region, void *context) {
  Unroller *unroller = context;
  bool marked = unroller->work & WORK_UNROLL && loop_control(region->loop) & LoopControlUnroll;
  if (!marked || region->module->options.prefer_size)
    return (marked || unroller->work & WORK_SHORT_LOOPS) && unroll_if_smaller(unroller, region);
  Count count;
  return survey_loop(region) && count_marked(&unroller->rehearsal, region, &count) &&
         unroll_marked(unroller, region, &count);
}

void unroll_loops(Module *m, Function *fn, PassCall *call) {
  Unroller unroller = {.work = call->work};
  transform_loops(m, fn, &(LoopTransform){try_unrolling, &unroller, UNROLL_CLEANUP});
}

/* By a factor. */

/* Lays out a loop of `factor` iterations a trip, of which only number `tested` keeps the test. */
static void copy_main_loop(Copier *copier, Region *region, uint32_t factor, const Block *test, uint32_t tested) {
  Module *m = region->module;
  Block *header = add_block_like(m, region->header, copier->tail), *first = add_block(m, region->fn, header);
  Block *latch = add_block(m, region->fn, first);
  uint32_t i = 0;
  for_each_phi(phi, header) {
    phi_add_input(m, phi, carried_into(copier, phi, i), copier->tail);
    copier->carried.items[i++] = phi;
  }
  Builder b = {m, copier->tail, NULL, region->header->body.last->position};
  emit_branch(&b, header);
  b.block = header;
  if (region->exit) {
    copier->exit = add_block_like(m, region->exit, latch);
    join_exit(m, copier->exit, region->exit);
    EMIT(&b, OpLoopMerge, NULL, LABEL(copier->exit), LABEL(latch), WORD(LoopControlDontUnroll));
  }
  emit_branch(&b, first);

  rehearsal_forget(copier->rehearsal);
  copier->tail = first;
  for (i = 0; i < factor && copier->tail; i++) copy_iteration(copier, i == tested ? NULL : test);
  b.block = copier->tail;
  if (copier->tail) emit_branch(&b, latch);
  b.block = latch;
  emit_branch(&b, header);
  i = 0;
  for_each_phi(phi, header)
    phi_add_input(m, phi, copier->tail ? carried_into(copier, phi, i++) : make_filler(m, phi->type), latch);
}

/* Whether the rehearsal sends `test` towards the latch in every iteration but the last. */
static bool always_passes(Rehearsal *rehearsal, Region *region, const Count *count) {
  Trips trips;
  if (!count->test || count->test->body.last->op != OpBranchConditional) return false;
  if (count_trips(region->loop, &trips) && trips.test == count->test && trips.back_edges == count->back_edges)
    return true;
  rehearsal_start(rehearsal, region);
  for (uint64_t i = 0; i < count->back_edges; i++) {
    rehearse(rehearsal, NULL);
    const Visit *visit = visit_of(rehearsal, count->test);
    if (visit->arrivals &&
        !(visit->decided && visit_of(rehearsal, visit->decided) && visit_of(rehearsal, visit->decided)->reaches_latch))
      return false;
  }
  return true;
}

static bool try_partial_unrolling(Region *region, void *context) {
  Unroller *unroller = context;
  uint32_t factor = MAX(unroller->factor, 1);
  Count count;
  if (!(loop_control(region->loop) & LoopControlUnroll) || !survey_loop(region) ||
      !count_marked(&unroller->rehearsal, region, &count))
    return false;
  /* A test at the bottom comes after one more run of the body than there are back edges. */
  bool at_bottom = count.test == region->latch;
  uint64_t trips = count.back_edges + at_bottom;
  if (factor >= trips) return unroll_marked(unroller, region, &count);
  const Block *test = always_passes(&unroller->rehearsal, region, &count) ? count.test : NULL;
  if (!fits(region, factor + trips % factor) || !open_loop(region, region->continues || region->leaves_switch))
    return false;

  Copier *copier = &unroller->copier;
  copier_start(copier, &unroller->rehearsal, region);
  Block *first = copier->tail;
  for (uint32_t i = 0; i < trips % factor && copier->tail; i++) copy_iteration(copier, test);
  bool scoped = copier->needs_scope;
  if (copier->tail) copy_main_loop(copier, region, factor, test, at_bottom ? factor - 1 : 0);
  replace_loop(region, first, scoped);
  return true;
}

void unroll_loops_partially(Module *m, Function *fn, PassCall *call) {
  Unroller unroller = {.factor = (uint32_t)MIN(pass_number(call, 0, 1), UINT32_MAX)};
  transform_loops(m, fn, &(LoopTransform){try_partial_unrolling, &unroller, UNROLL_CLEANUP});
}
