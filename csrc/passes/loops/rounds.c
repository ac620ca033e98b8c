/* Offers loops to a transform, in rounds. */
#include "passes/flow/shaper.h"
#include "passes/loops/region.h"
#include "passes/memory/memory.h"

/* A loop with more levels within it is passed over, which bounds how often a round looks at one block. */
enum { MAX_ROUNDS = 64, MAX_HEIGHT = 16 };

typedef struct Nest {
  uint32_t height;
  bool changed; /* It, or a loop within. */
} Nest;

bool has_changed(const Region *region, const Loop *loop) {
  return region->nests[loop - region->fn->flow->loops.items].changed;
}

bool begin_editing(Region *region) {
  region->wants_cleanup = !region->may_edit;
  return region->may_edit;
}

static bool offer(Region *region, const Loop *loop, const LoopTransform *transform) {
  if (!loop->latch || !is_reachable(loop->header)) return false;
  region->loop = loop;
  region->header = loop->header;
  region->latch = loop->latch;
  region->declined = !map_add(region->offered, &loop->header->inst);
  map_clear(region->copies);
  return transform->apply(region, transform->context);
}

/* Returns whether a loop was changed. */
static bool run_round(Region *region, const Flow *flow, const LoopTransform *transform) {
  const Loop *loops = flow->loops.items;
  Nest *nests = region->nests = NEW(region->scratch, Nest, flow->loops.count);
  bool changed = false;
  for (uint32_t i = flow->loops.count; i-- && !region->wants_cleanup;) {
    Nest *nest = &nests[i];
    if (!nest->changed && nest->height <= MAX_HEIGHT) nest->changed = offer(region, &loops[i], transform);
    if (nest->changed || region->wants_cleanup) map_put_number(region->offered, &loops[i].header->inst, 0);
    changed |= nest->changed;
    if (!loops[i].parent) continue;
    Nest *outer = &nests[loops[i].parent - loops];
    outer->changed |= nest->changed;
    outer->height = MAX(outer->height, nest->height + 1);
  }
  return changed;
}

static uint32_t headroom(const Module *m, const Flow *flow, Arena *scratch) {
  uint32_t deepest = m->structured ? flow->reached / 2 : 0;
  if (deepest > NESTING_LIMIT / 2) nesting_depths(scratch, flow, &deepest);
  return NESTING_LIMIT - MIN(deepest, NESTING_LIMIT);
}

void transform_loops(Module *m, Function *fn, const LoopTransform *transform) {
  if (!require_flow(m, fn)->loops.count) return;
  Arena *scratch = scratch_open(m);
  Region region = {m, fn, scratch, map_new(scratch), .marks = map_new(scratch), .offered = map_new(scratch)};
  for (uint32_t round = 0; round < MAX_ROUNDS; round++) {
    const Flow *flow = require_flow(m, fn);
    /* Dead blocks obey no rule, so they are emptied first, but only once there is a loop to change. */
    region.may_edit |= flow->preorder.count == flow->order.count;
    region.headroom = headroom(m, flow, scratch);
    bool changed = run_round(&region, flow, transform);
    if (!changed && !region.wants_cleanup) break;
    PassCall cleanup = {.work = changed ? transform->cleanup : WORK_UNREACHABLE_BLOCKS};
    if (cleanup.work) simplify_flow(m, fn, &cleanup);
    if (region.variables.count) promote_variables(m, fn, region.variables.items, region.variables.count);
    region.variables.count = 0;
    region.may_edit = true;
    region.wants_cleanup = false;
  }
  scratch_close(scratch);
}
