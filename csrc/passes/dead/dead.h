/* Passes that remove what has no effect. */
#pragma once

#include "passes/pass.h"

/* Removes the instructions, stores to unread locals, selections and loops of `fn` that have no effect. */
void remove_dead_code(Module *m, Function *fn, PassCall *call);
/* Removes the kinds of unused module-level things that call->work names. */
void remove_dead_globals(Module *m, PassCall *call);
/* Both. */
void remove_all_dead(Module *m, PassCall *call);

#define WORK_ALL_DEAD_GLOBALS (WORK_DEAD_FUNCTIONS | WORK_DEAD_VARIABLES | WORK_DEAD_CONSTANTS | WORK_DEAD_DECLARATIONS)
