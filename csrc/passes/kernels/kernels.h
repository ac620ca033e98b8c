/* Passes over the physical pointers of OpenCL kernels. They do nothing under logical addressing. */
#pragma once

#include "passes/pass.h"

/* Undoes the casts and byte copies that hide locals from promote_locals, which it does not run. */
void simplify_pointers(Module *m, Function *fn, PassCall *call);

/* The two parts of that. */
void infer_storage_classes(Module *m, Function *fn);
void retype_accesses(Module *m, Function *fn);
