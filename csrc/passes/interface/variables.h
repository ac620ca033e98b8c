/* What the passes over inputs, outputs and resources share. */
#pragma once

#include "passes/pass.h"

#define NO_STAGE UINT32_MAX
/* SPIR-V's limit on nested structs, which bounds every recursion over a type here. */
enum { MAX_TYPE_DEPTH = 255 };

/* The execution model that all entry points have, or NO_STAGE. */
uint32_t sole_stage(const Module *m);
/* Whether the outermost array of this input or output counts vertices or primitives, and takes no locations. */
bool is_per_vertex(const Inst *variable, uint32_t stage);
/* The locations that an input or output of this type takes; 0 if a length is not known now. `memo` keeps answers. */
uint64_t location_count(Module *m, NodeMap *memo, Inst *type);
/* The same for the bindings that a resource takes once it is split. */
uint64_t binding_count(Module *m, NodeMap *memo, Inst *type);

/* Whether it is a typed variable with a set and a binding. One that a graph takes or gives does not count, because its
 * type is part of the graph's signature. */
bool is_descriptor(const Inst *global);
static inline bool is_fixed_array(const Inst *type) { return type->op == OpTypeArray && type_member_count(type); }
/* A struct that groups resources, as opposed to the block of a buffer. */
bool is_resource_struct(const Inst *type);

Inst *fixed_array(Module *m, Inst *element, uint32_t length);
/* `array` with another element type. */
Inst *array_like(Module *m, const Inst *array, Inst *element);
/* What lies under all of a type's pointers and arrays, and the same pointers and arrays around something else. */
Inst *unwrapped_type(Inst *type);
Inst *rewrap_type(Module *m, Inst *type, Inst *inner);

/* Whether --preserve-bindings or --preserve-interface keeps this variable, used or not. */
bool is_preserved(const Module *m, const Inst *variable);
/* Lists `variables` on each entry point that lists `like`. */
void list_like(Module *m, const Inst *like, Inst *const *variables, uint32_t count);
/* Removes a variable that no code uses any more, with the decorations that name it. */
void retire_variable(Module *m, Inst *variable);
/* Removes `pointer` if it is an unused access chain, and so on towards its variable. */
void remove_unused_chain(Module *m, Inst *pointer);
/* Its name or its id, for messages. */
const char *message_name(Module *m, Inst *inst);
