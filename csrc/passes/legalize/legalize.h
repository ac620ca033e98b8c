/* Passes that repair what front ends emit, or work around drivers. */
#pragma once

#include "passes/pass.h"

void fix_storage_classes(Module *m, PassCall *call);
void flatten_resource_arrays(Module *m, PassCall *call);
void fix_interpolants(Module *m, PassCall *call);
void place_interlocks(Module *m, PassCall *call);
void fix_forward_references(Module *m, PassCall *call);
void pass_variables_to_calls(Module *m, Function *fn, PassCall *call);
void replace_invalid_opcodes(Module *m, PassCall *call);
void spread_volatile(Module *m, PassCall *call);
void break_instead_of_unreachable(Module *m, Function *fn, PassCall *call);
