/* Passes that remove what has no effect. */
#pragma once

#include "passes/pass.h"

/* Removes the instructions, stores to unread locals, selections and loops of `fn` that have no effect. */
void remove_dead_code(Module *m, Function *fn, PassCall *call);
/* Removes the kinds of unused module-level things that call->work names. */
void remove_dead_globals(Module *m, PassCall *call);
