/* Peeling: a counted loop is cut, at the iterations where its tests change their outcome, into consecutive loops.
 *
 *     for (i = 0; i < 10; i++) if (i < 2) a(); else b();    =>    i = 0; do a(); while (++i != 2);
 *                                                                 for (; i < 10; i++) b();
 *
 * All but the last are tested at the bottom, so that nothing ahead of the original test runs twice at a cut. The tests
 * get constant conditions, which are left for other passes to fold.
 */
#include <stdlib.h>

#include "passes/loops/loops.h"
#include "passes/loops/region.h"

enum { DEFAULT_THRESHOLD = 1000 };

typedef struct Test {
  Block *block;
  Crossing crossing;
  uint64_t runs; /* The iterations that can reach it. */
} Test;

typedef struct Peeler {
  NodeMap *done; /* Headers. The threshold is for all that is done to a loop. */
  Trips trips;
  VEC(Test) tests;
  VEC(Induction) counters; /* For each phi of the header; `phi` is NULL unless its values are constants. */
} Peeler;

static uint64_t from_back(const Test *test) { return test->runs - test->crossing.flip; }

static int by_flip(const void *a, const void *b) {
  const Test *x = a, *y = b;
  if (x->crossing.flip != y->crossing.flip) return x->crossing.flip < y->crossing.flip ? -1 : 1;
  return x->block->flow->number < y->block->flow->number ? -1 : 1;
}

static void find_tests(Peeler *peeler, Region *region) {
  const Trips *trips = &peeler->trips;
  peeler->tests.count = 0;
  for (uint32_t i = 0; i < region->blocks.count; i++) {
    Test test = {region->blocks.items[i]};
    const Inst *branch = test.block->body.last;
    if (test.block == trips->test || branch->op != OpBranchConditional || !is_reachable(test.block)) continue;
    test.runs = trips->back_edges + !dominates(trips->test, test.block);
    if (find_crossing(region->loop, inst_arg(branch, 0), &test.crossing) && test.crossing.flip < test.runs &&
        test.crossing.steady >= test.runs)
      vec_push(region->scratch, &peeler->tests, test);
  }
  if (peeler->tests.count) qsort(peeler->tests.items, peeler->tests.count, sizeof(Test), by_flip);
}

/* Keeps the tests that change within `allowed` iterations of the two ends together. */
static void choose_tests(Peeler *peeler, uint64_t allowed) {
  uint64_t front = 0;
  uint32_t kept = 0;
  for (uint32_t i = 0; i < peeler->tests.count; i++) {
    Test test = peeler->tests.items[i];
    bool at_front = test.crossing.flip <= from_back(&test);
    if (at_front ? test.crossing.flip > allowed : from_back(&test) > allowed - front) continue;
    if (at_front) front = test.crossing.flip;
    peeler->tests.items[kept++] = test;
  }
  peeler->tests.count = kept;
}

/* Makes the tests constant in the loop that region->copies leads to, which runs up to iteration `end`. */
static void fix_tests(Peeler *peeler, Region *region, uint64_t end) {
  for (uint32_t i = 0; i < peeler->tests.count; i++) {
    const Test *test = &peeler->tests.items[i];
    fix_choice(region->module, as_block(map_or_self(region->copies, &test->block->inst)),
               test->crossing.first == (end <= test->crossing.flip));
  }
}

/* Ends the copy after iteration `cut - 1`, with a branch from its latch to `next`. */
static void end_copy(Peeler *peeler, Region *region, const LoopCopy *copy, const Test *cut, Block *next) {
  Module *m = region->module;
  Block *test = map_get(region->copies, &peeler->trips.test->inst);
  Inst *phi = cut->crossing.induction.phi, *back = copy->latch->body.last;
  const Induction *counter = peeler->counters.items;
  while (counter->phi != phi) counter++;
  const Block *first = successor(peeler->trips.test, 0);
  bool stays = in_loop(region->loop, first) && dominates(first, region->latch);
  if (in_loop(region->loop, successor(peeler->trips.test, stays)) || (test != copy->header && block_merge(test))) {
    fix_choice(m, test, stays);
  } else {
    phis_forget(m, successor(test, stays), test);
    inst_rewrite(m, test->body.last, OpBranch, OPERANDS(LABEL(successor(test, !stays))));
  }
  Builder b = builder_at_end(m, copy->latch);
  Inst *goes_on = EMIT(&b, OpINotEqual, type_bool(m), ID(phi_input(map_get(region->copies, phi), copy->latch)),
                       ID(make_constant(m, phi->type, induction_at(counter, cut->crossing.flip))));
  inst_rewrite(m, back, OpBranchConditional, OPERANDS(ID(goes_on), LABEL(copy->header), LABEL(next)));
}

/* A phi in the copy's exit that takes `value` from its latch, and `otherwise` from its breaks. */
static Inst *from_latch(Region *region, const LoopCopy *copy, const BlockVec *sources, Inst *value, Inst *otherwise) {
  Inst *phi = add_phi_like(region->module, copy->exit, value, sources->count);
  for (uint32_t i = 0; i < sources->count; i++)
    phi_add_input(region->module, phi, sources->items[i] == copy->latch ? value : otherwise, sources->items[i]);
  return phi;
}

/* After a break the rest of the iterations are skipped. */
static void leave_copy(Peeler *peeler, Region *region, const LoopCopy *copy, const BlockVec *sources) {
  Module *m = region->module;
  Builder b = builder_at_end(m, copy->exit);
  if (peeler->trips.exact) {
    emit_branch(&b, region->preheader);
    return;
  }
  Inst *finished = from_latch(region, copy, sources, make_bool(m, true), make_bool(m, false));
  Block *join = push_exit(region);
  join_exit(m, copy->exit, join);
  b = clear_terminator(m, copy->exit);
  if (m->structured) EMIT(&b, OpSelectionMerge, NULL, LABEL(join), WORD(SelectionControlNone));
  EMIT(&b, OpBranchConditional, NULL, ID(finished), LABEL(region->preheader), LABEL(join));
}

static void peel_up_to(Peeler *peeler, Region *region, const Test *cut) {
  Module *m = region->module;
  LoopCopy copy = copy_loop(region);
  map_add(peeler->done, &copy.header->inst);
  enter_copy_first(region, &copy);
  fix_tests(peeler, region, cut->crossing.flip);
  end_copy(peeler, region, &copy, cut, copy.exit ? copy.exit : region->preheader);
  BlockVec sources = {0};
  if (copy.exit) {
    for_each_phi(phi, copy.exit) phi_add_input(m, phi, make_filler(m, phi->type), copy.latch);
    collect_predecessors(m, copy.exit, region->scratch, &sources);
  }
  const Induction *counter = peeler->counters.items;
  for_each_phi(phi, region->header) {
    Inst *value = phi_input(map_get(region->copies, phi), copy.latch);
    if (counter->phi) value = make_constant(m, phi->type, induction_at(counter, cut->crossing.flip));
    if (copy.exit) value = from_latch(region, &copy, &sources, value, counter->phi ? value : make_filler(m, phi->type));
    for (uint32_t i = 0; i < phi_count(phi); i++)
      if (phi_block(phi, i) == region->preheader) inst_set_arg(m, phi, 2 * i, value);
    counter++;
  }
  if (copy.exit) leave_copy(peeler, region, &copy, &sources);
}

static bool try_peeling(Region *region, void *context) {
  Peeler *peeler = context;
  uint32_t threshold = region->module->options.peeling_threshold;
  if (map_number(peeler->done, &region->header->inst) || !count_trips(region->loop, &peeler->trips)) return false;
  if ((ends_in_choice(region->latch) && peeler->trips.test != region->latch) || !survey_loop(region)) return false;
  find_tests(peeler, region);
  choose_tests(peeler, (threshold ? threshold : DEFAULT_THRESHOLD) / region->size);
  if (!peeler->tests.count || !has_room(region, (uint64_t)region->size * peeler->tests.count)) return false;
  if (peeler->tests.count > region->headroom || !open_loop(region, false)) return false;

  peeler->counters.count = 0;
  for_each_phi(phi, region->header) {
    Induction counter;
    if (!find_induction(region->loop, phi, &counter) || counter.start) counter.phi = NULL;
    vec_push(region->scratch, &peeler->counters, counter);
  }
  for (const Test *test = peeler->tests.items; test < peeler->tests.items + peeler->tests.count; test++)
    if (test == peeler->tests.items || test->crossing.flip != test[-1].crossing.flip) peel_up_to(peeler, region, test);
  map_clear(region->copies);
  fix_tests(peeler, region, NEVER);
  map_add(peeler->done, &region->header->inst);
  return true;
}

void peel_loops(Module *m, Function *fn, PassCall *call) {
  (void)call;
  Arena *scratch = scratch_open(m);
  Peeler peeler = {map_new(scratch)};
  transform_loops(m, fn, &(LoopTransform){try_peeling, &peeler});
  scratch_close(scratch);
}
