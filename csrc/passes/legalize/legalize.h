/* Passes that repair what front ends emit, or work around drivers. */
#pragma once

#include "passes/pass.h"

/* Whether it is, or holds, a handle or pointer that no phi may merge. */
bool is_resource_type(Module *m, Inst *type);

/* Frees the locals that only an interpolation or a texel pointer keeps in memory. */
void unpin_locals(Module *m, Function *fn, PassCall *call);
void resolve_resources(Module *m, PassCall *call);
/* The last step of that: phis and selects of single resources. */
void resolve_choices(Module *m);
void fix_storage_classes(Module *m, PassCall *call);
void flatten_resource_arrays(Module *m, PassCall *call);
void fix_interpolants(Module *m, PassCall *call);
void place_interlocks(Module *m, PassCall *call);
void fix_forward_references(Module *m, PassCall *call);
void pass_variables_to_calls(Module *m, Function *fn, PassCall *call);
void replace_invalid_opcodes(Module *m, PassCall *call);
void spread_volatile(Module *m, PassCall *call);
void break_instead_of_unreachable(Module *m, Function *fn, PassCall *call);
