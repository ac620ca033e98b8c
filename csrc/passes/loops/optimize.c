/* What the presets do to loops. */
#include "passes/loops/loops.h"

void optimize_loops(Module *m, Function *fn, PassCall *call) {
  if (!next_block(entry_block(fn)) || !require_flow(m, fn)->loops.count) return;
  if (call->work & WORK_SHORT_LOOPS) simplify_counters(m, fn);
  if (call->work & (WORK_UNROLL | WORK_SHORT_LOOPS)) unroll_loops(m, fn, call);
  if (call->work & WORK_HOIST_INVARIANTS) hoist_cheap_invariants(m, fn);
}
