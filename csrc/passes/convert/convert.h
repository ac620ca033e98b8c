/* Passes that restate a module in other features. */
#pragma once

#include "passes/pass.h"

void replace_amd_extensions(Module *m, PassCall *call);
void relax_float_operations(Module *m, Function *fn, PassCall *call);
void convert_relaxed_to_half(Module *m, PassCall *call);
void upgrade_memory_model(Module *m, PassCall *call);
void convert_to_untyped(Module *m, PassCall *call);
void clamp_accesses(Module *m, PassCall *call);
void set_maximal_reconvergence(Module *m, PassCall *call);
void reduce_strength(Module *m, Function *fn, PassCall *call);

/* Gives a GLSL.Modf or GLSL.Frexp its struct form, and returns the store that now writes through its pointer. */
Inst *store_second_result(Module *m, Inst *inst);
