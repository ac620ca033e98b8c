/* Passes over declarations, ids and debug information. */
#pragma once

#include "passes/pass.h"

void strip_debug(Module *m, PassCall *call);
void strip_non_semantic(Module *m, PassCall *call);
void remove_dont_inline(Module *m, PassCall *call);

/* Merges equal constants and equal global OpUndefs, and the types that may then no longer be declared twice. */
void unify_constants(Module *m, PassCall *call);
void remove_duplicates(Module *m, PassCall *call);
/* Merges only the types that SPIR-V forbids to declare twice. */
void merge_repeated_types(Module *m);

void renumber_compactly(Module *m, PassCall *call);
void canonicalize_ids(Module *m, PassCall *call);
void remove_dead_members(Module *m, PassCall *call);
void trim_capabilities(Module *m, PassCall *call);
