/* Passes for OpenCL kernels. They leave shaders alone. */
#pragma once

#include "passes/pass.h"

/* Undoes the casts and byte copies that hide locals from promote_locals, which it does not run. */
void simplify_pointers(Module *m, Function *fn, PassCall *call);

/* The initializer of `pointer` if that is a variable in constant memory that holds it for good, or NULL. */
Inst *constant_content(const Inst *pointer);

void drop_blanket_hints(Module *m, PassCall *call);
void internalize(Module *m, PassCall *call);
/* Chains are combined by adding indices of one width, so this comes after the simplifier. */
void narrow_indices(Module *m, Function *fn, PassCall *call);
/* The loop passes want the test at the top, so this comes after them. */
void rotate_loops(Module *m, Function *fn, PassCall *call);
/* The simplifier undoes this, so it comes last. */
void respell_for_llvm(Module *m, Function *fn, PassCall *call);

/* Two parts of simplify_pointers. */
void infer_storage_classes(Module *m, Function *fn);
void retype_accesses(Module *m, Function *fn);
