/* Passes over functions' signatures and bodies as wholes. */
#pragma once

#include "passes/pass.h"

/* Turns parameters that point at locals into values and results. It leaves variables for promote_locals. */
void pass_locals_by_value(Module *m, PassCall *call);
/* Drops the parameters and results that are unused, or the same at every call. */
void trim_signatures(Module *m, PassCall *call);
void merge_functions(Module *m, PassCall *call);
void outline_repeats(Module *m, PassCall *call);
