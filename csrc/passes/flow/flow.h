/* Passes over branches, blocks and calls. */
#pragma once

#include "passes/pass.h"

#define WORK_ALL_FLOW                                                                                                  \
  (WORK_DEAD_BRANCHES | WORK_UNREACHABLE_BLOCKS | WORK_MERGE_BLOCKS | WORK_IF_CONVERSION | WORK_EMPTY_FLOW |           \
   WORK_THREAD_JUMPS | WORK_SHARE_ARMS)

/* Does those of the jobs in WORK_ALL_FLOW that call->work names. WORK_DEAD_BRANCHES also removes the blocks that it
 * cuts off. Under either it or WORK_UNREACHABLE_BLOCKS, blocks that nothing reaches may hold anything so long as they
 * end in a terminator, and phis may lack inputs from them. */
void simplify_flow(Module *m, Function *fn, PassCall *call);

/* Whether repair_dominance can carry `value` to another block: by a phi, or by computing it again from such values. */
bool can_carry(Module *m, Inst *value);
/* After edges were rerouted, mends each reachable use that its definition no longer dominates. The use sees what the
 * definition last computed, or an undefined value on paths that bypass it. Logical pointers, images and sampled images
 * are computed again where they are used. It costs a walk of the function, so reroute everything first. */
void repair_dominance(Module *m, Function *fn);

/* Before `from` is removed, tells `to`, which follows it, of the source variables that it set: of their values if no
 * other way leads there, and otherwise that they are unknown. */
void hand_on_debug_values(Module *m, Block *from, Block *to);

void merge_returns(Module *m, Function *fn, PassCall *call);
void wrap_kills(Module *m, PassCall *call);
/* Inlines every call that can be, or those that pass images and samplers; the callees stay. */
void inline_all_calls(Module *m, PassCall *call);
void inline_opaque_calls(Module *m, PassCall *call);
/* The presets' inliner: it tidies callees first, weighs size where that matters, and drops what is no longer called. */
void inline_calls(Module *m, PassCall *call);
