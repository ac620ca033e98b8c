/* What a module declares: capabilities, extensions, imports and its memory model. */
#pragma once

#include "ir/module.h"

/* Directly, or implied by another. */
bool has_capability(const Module *m, uint32_t capability);
bool capability_implies(uint32_t declared, uint32_t capability);
bool has_extension(const Module *m, const char *name);
/* These do nothing if the module has it already. */
void add_capability(Module *m, uint32_t capability);
void add_extension(Module *m, const char *name);
void remove_capability(Module *m, uint32_t capability);
void remove_extension(Module *m, const char *name);

/* Brings what is derived from the capabilities up to date; edit.c calls these. */
void capability_added(Module *m, uint32_t capability);
void capabilities_changed(Module *m);

/* The first import of `set`, or NULL. */
Inst *find_import(const Module *m, InstSet set);
/* The same, added with its extension if there is none. The writer calls it, so passes need not. */
Inst *require_import(Module *m, InstSet set);
/* Whether a set of this import name may be ignored, and so need not be known. */
bool is_non_semantic_set(const char *name);
/* Whether `inst` is from a NonSemantic.* set, known or not. One of an unknown set is a plain OpExtInst. */
bool is_non_semantic(const Inst *inst);

uint32_t addressing_model(const Module *m);
uint32_t memory_model(const Module *m);
bool is_exported(const Inst *inst);
