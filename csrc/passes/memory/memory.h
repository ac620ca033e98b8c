/* Passes over variables, loads and stores. */
#pragma once

#include "passes/pass.h"

/* Splits Function variables (WORK_SPLIT_LOCALS) and turns them into values (WORK_PROMOTE, WORK_PROMOTE_PARTS). */
void promote_locals(Module *m, Function *fn, PassCall *call);
/* Turns just these variables, which are only loaded and stored whole, into values, and removes them. Their types must
 * allow phis. It costs a walk of the function, so gather them for one call. */
void promote_variables(Module *m, Function *fn, Inst *const *variables, uint32_t count);

/* Forwards loads and drops dead stores (WORK_FORWARD, WORK_FORWARD_ACROSS_BLOCKS). */
void forward_memory(Module *m, Function *fn, PassCall *call);
/* Promotes what can be, and forwards the rest. */
void eliminate_locals(Module *m, Function *fn, PassCall *call);
void propagate_arrays(Module *m, Function *fn, PassCall *call);
/* By the share of members used, and wherever it adds no instruction. */
void reduce_load_size(Module *m, Function *fn, PassCall *call);
void narrow_loads(Module *m, Function *fn, PassCall *call);
/* Moves Private variables into functions (WORK_LOCALIZE); folds loads of constant ones and drops stores to unread ones
 * (WORK_FORWARD). */
void simplify_globals(Module *m, PassCall *call);
