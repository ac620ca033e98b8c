/* Passes that simplify and share values. */
#pragma once

#include "passes/pass.h"

/* The worklist of folding, rules and value numbering; with WORK_DEAD_BRANCHES it folds branches too. */
void simplify_function(Module *m, Function *fn, PassCall *call);
/* Promotes locals, simplifies and drops dead code, as far as the running preset allows: for a callee that is about to
 * be copied, or a function whose inner loops are about to be judged. */
void tidy_function(Module *m, Function *fn);

#define WORK_SIMPLIFY                                                                                                  \
  (WORK_FOLD | WORK_BUILTIN_RULES | WORK_NUMBER_LOCALLY | WORK_NUMBER_GLOBALLY | WORK_COMBINE_CHAINS |                 \
   WORK_DEAD_BRANCHES | WORK_DEAD_CODE)

/* The same, and narrows loads. */
void simplify_instructions(Module *m, Function *fn, PassCall *call);
void propagate_constants(Module *m, Function *fn, PassCall *call);
/* Cuts loose what feeds only lanes (WORK_DEAD_LANES) or members (WORK_DEAD_INSERTS) that nothing reads. */
void cut_unread_members(Module *m, Function *fn, PassCall *call);
