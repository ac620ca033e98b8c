/* Counters that duplicate each other, and what counters hold once a counted loop is over. */
#include "passes/loops/loops.h"
#include "passes/loops/region.h"

/* Counting trips looks at all of a loop, so this bounds how often one block is looked at. */
enum { DEEPEST_COUNTED_LOOP = 16 };

static uint64_t counter_hash(const Induction *counter) {
  uint64_t hash = hash_mix(hash_mix(counter->offset, counter->step), counter->phi->type->index);
  return hash_mix(hash_mix(hash, counter->start ? counter->start->index : 0), counter->phi->parent->index);
}

static void merge_counters(Module *m, const Loop *loop, Arena *scratch, Table *seen) {
  for_each_phi(phi, loop->header) {
    Induction counter;
    if (!find_induction(loop, phi, &counter) || !is_plain_counter(loop, phi)) continue;
    uint64_t hash = counter_hash(&counter);
    const Induction *twin = table_get(seen, hash);
    if (twin && twin->phi->parent == phi->parent && twin->phi->type == phi->type && twin->start == counter.start &&
        twin->offset == counter.offset && twin->step == counter.step) {
      inst_replace(m, phi, twin->phi);
      continue;
    }
    Induction *kept = NEW(scratch, Induction, 1);
    *kept = counter;
    table_put(scratch, seen, hash, kept);
  }
}

/* A use on the edge out of the loop counts as one after it. */
static bool is_later_use(const Loop *loop, const Operand *use) { return !in_loop(loop, inst_block(use->user)); }

static bool has_later_use(const Loop *loop, const Inst *value) {
  for_each_use(use, value)
    if (is_later_use(loop, use)) return true;
  return false;
}

/* Whether the loop itself uses the counter only to step it. */
static bool only_counts(const Loop *loop, const Inst *phi, const Inst *next) {
  for_each_use(use, phi)
    if (!is_later_use(loop, use) && use->user != next) return false;
  for_each_use(use, next)
    if (!is_later_use(loop, use) && use->user != phi) return false;
  return true;
}

static void use_final_value(Module *m, const Loop *loop, const Trips *trips, Inst *value, bool may_add) {
  Induction induction;
  if (!has_later_use(loop, value) || !find_induction(loop, value, &induction)) return;
  Block *preheader = induction.start && may_add ? find_preheader(loop) : NULL;
  if (induction.start && !preheader) return;
  Inst *last = make_constant(m, value->type, induction_at(&induction, trips->back_edges));
  if (induction.start) {
    Builder b = builder_at_end(m, preheader);
    last = EMIT(&b, OpIAdd, value->type, ID(induction.start), ID(last));
  }
  for_each_use(use, value)
    if (is_later_use(loop, use)) use_set(m, use, last);
}

static void use_final_values(Module *m, const Loop *loop) {
  Trips trips = {0};
  for_each_phi(phi, loop->header) {
    Inst *next = carried_value(loop, phi);
    if (!next || phi->type->op != OpTypeInt || is_invariant(loop, next)) continue;
    if (!has_later_use(loop, phi) && !has_later_use(loop, next)) continue;
    if (!trips.test && (!count_trips(loop, &trips) || !trips.exact)) return;
    bool may_add = only_counts(loop, phi, next) && !(phi->flags & INST_DECORATED);
    use_final_value(m, loop, &trips, phi, may_add);
    /* After a test at the top, only the phi holds a value of the last iteration. */
    if (dominates(inst_block(next), trips.test)) use_final_value(m, loop, &trips, next, may_add);
  }
}

void simplify_counters(Module *m, Function *fn) {
  const Flow *flow = require_flow(m, fn);
  Arena *scratch = scratch_open(m);
  Table seen = {0};
  for (uint32_t i = 0; i < flow->loops.count; i++) {
    const Loop *loop = &flow->loops.items[i];
    if (!is_reachable(loop->header)) continue;
    merge_counters(m, loop, scratch, &seen);
    if (loop->innermost || loop->depth <= DEEPEST_COUNTED_LOOP) use_final_values(m, loop);
  }
  scratch_close(scratch);
}
