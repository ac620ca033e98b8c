/* The parts of the inliner. Private to this folder. */
#pragma once

#include "passes/flow/shaper.h"

static inline bool is_return(const Inst *inst) { return inst->op == OpReturn || inst->op == OpReturnValue; }
static inline bool is_kill(const Inst *inst) { return inst->op == OpKill || inst->op == OpTerminateInvocation; }

static inline bool is_call_of(const Operand *use) {
  return use->user->op == OpFunctionCall && use == use->user->operands;
}

static inline void drop_unreachable_blocks(Module *m, Function *fn) {
  simplify_flow(m, fn, &(PassCall){.work = WORK_UNREACHABLE_BLOCKS});
}

/* Leaves `fn` with at most one return, outside every construct; false if some value could not get there. It may leave
 * a wrapper and empty blocks, which tidy_returns removes where it can. */
bool unify_returns(Module *m, Function *fn);
void tidy_returns(Module *m, Function *fn);

/* The functions that hold nothing but OpKill, and OpTerminateInvocation; NULL until needed. */
typedef struct KillHelpers {
  Function *of[2];
} KillHelpers;

/* Makes `fn` fit for a continue construct, as far as can be: it returns in place of a reachable OpUnreachable if
 * `unreachables` is set, and calls a helper in place of a kill if `helpers` is not NULL. */
void return_instead_of_stopping(Module *m, Function *fn, KillHelpers *helpers, bool unreachables);

/* Puts the body of the callee, which has at most one return, in place of `call`. With `copies`, which then gains what
 * was copied, the callee stays; without, it is used up. If it never returns, the caller must drop unreachable blocks.
 * Returns whether the caller needs repair_dominance. */
bool splice_callee(Module *m, Inst *call, NodeMap *copies, bool clear_locals);

/* Drops the earliest debug values of `fn` if they far outnumber its `size` instructions. Otherwise copies of copies
 * could multiply them without bound while the code folds away. */
void thin_debug_values(Module *m, Function *fn, uint32_t size);
/* Brings the debug information of `blocks`, which came from the callee of `call`, into the caller. */
void adopt_debug_info(Module *m, const Inst *call, Block *const *blocks, uint32_t count);

/* `size` counts the labels and instructions of `fn`. */
bool copies_shrink_module(Module *m, const Function *fn, uint32_t size);
