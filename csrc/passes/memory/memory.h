/* Passes over variables, loads and stores. */
#pragma once

#include "passes/pass.h"

/* Splits Function variables (WORK_SPLIT_LOCALS) and turns them into values (WORK_PROMOTE, WORK_PROMOTE_PARTS). */
void promote_locals(Module *m, Function *fn, PassCall *call);
/* Turns just these variables, which are only loaded and stored whole, into values, and removes them. Their types must
 * allow phis. It costs a walk of the function, so gather them for one call. */
void promote_variables(Module *m, Function *fn, Inst *const *variables, uint32_t count);
