/* Passes over the lanes of vectors. */
#pragma once

#include "passes/pass.h"

/* Settings: min_bits, load_store and variable_index. */
void scalarize_function(Module *m, Function *fn, PassCall *call);
void vectorize(Module *m, PassCall *call);
