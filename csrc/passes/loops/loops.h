/* Passes over loops. */
#pragma once

#include "passes/pass.h"

/* For the presets: unrolls marked loops (WORK_UNROLL; under prefer_size only where the code does not grow), unrolls
 * others where that makes them smaller and simplifies counters (WORK_SHORT_LOOPS), and hoists what that adds no
 * instruction for (WORK_HOIST_INVARIANTS). What it leaves wants simplifying and dead-code removal. */
void optimize_loops(Module *m, Function *fn, PassCall *call);

void unroll_loops(Module *m, Function *fn, PassCall *call);
void unroll_loops_partially(Module *m, Function *fn, PassCall *call);
void unswitch_loops(Module *m, Function *fn, PassCall *call);
void peel_loops(Module *m, Function *fn, PassCall *call);
void split_loops(Module *m, Function *fn, PassCall *call);
void fuse_loops(Module *m, Function *fn, PassCall *call);
void sink_code(Module *m, PassCall *call);
void simplify_counters(Module *m, Function *fn);
void hoist_invariants(Module *m, Function *fn, PassCall *call);
void hoist_cheap_invariants(Module *m, Function *fn);
