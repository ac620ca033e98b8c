/* Passes that simplify and share values. */
#pragma once

#include "passes/pass.h"

/* The worklist of folding, rules and value numbering; with WORK_DEAD_BRANCHES it folds branches too. */
void simplify_function(Module *m, Function *fn, PassCall *call);
/* Promotes locals, simplifies and drops dead code, as far as the running preset allows: for a callee that is about to
 * be copied, or a function whose inner loops are about to be judged. */
void tidy_function(Module *m, Function *fn);
