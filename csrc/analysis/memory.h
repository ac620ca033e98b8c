/* The one alias analysis: where a pointer points, and whether two accesses can meet. */
#pragma once

#include "ir/ir.h"

/* What `pointer` is derived from by access chains and copies: a variable, a parameter, or some other instruction. */
Inst *pointer_root(Inst *pointer);
/* Whether nothing can change that memory while the invocation runs. */
bool is_read_only(Module *m, Inst *pointer);
/* Whether every index on the way from a variable is a constant within a length that is known now. */
bool is_in_bounds(Inst *pointer);

/* Whether `inst` reaches something by an index that must be the same in all the invocations that run it: a descriptor
 * without NonUniform, or a push constant. It may not move to where more invocations run together. */
bool needs_uniform_index(const Inst *inst);
/* Whether `value` is a pointer that takes its matrix layout and its coherence from the chain that made it. A phi or a
 * parameter would lose them, so it is computed again where it is needed. */
bool is_bound_to_chain(const Module *m, const Inst *value);

/* The MemoryAccess mask of a load, store or copy; 0 for none. */
uint32_t access_mask(const Inst *access);

/* By operand or decoration. A coherent access is also one that makes something available or visible. */
typedef enum AccessKind { ACCESS_PLAIN, ACCESS_COHERENT, ACCESS_VOLATILE } AccessKind;

AccessKind access_kind(Module *m, const Inst *access);
/* Whether a load, store or copy may be forwarded, merged, split or dropped. */
static inline bool is_plain_access(Module *m, const Inst *access) { return access_kind(m, access) == ACCESS_PLAIN; }

/* Storage classes that can overlap share a space; SPACE_ANY overlaps all that can be written. */
typedef enum MemorySpace {
  SPACE_FUNCTION,
  SPACE_PRIVATE,
  SPACE_OUTPUT,
  SPACE_WORKGROUP,
  SPACE_BUFFER,
  SPACE_CONSTANT,
  SPACE_OTHER,
  SPACE_ANY,
  SPACE_COUNT
} MemorySpace;

MemorySpace pointer_space(Inst *pointer);
/* Whether `root` is a variable, or a restricted parameter, that overlaps no other such root. */
bool is_distinct_root(Module *m, Inst *root);
/* Whether `root` is an array of buffers that may be the same memory. */
bool has_overlapping_elements(Module *m, Inst *root);

typedef enum Alias { ALIAS_NEVER, ALIAS_MAYBE, ALIAS_SAME } Alias;

/* Whether pointers derived from these two roots can overlap at all. */
bool roots_may_alias(Module *m, Inst *a, Inst *b);
/* Whether what two pointers point at overlaps, given that equal ids hold equal values; so not across iterations. */
Alias pointer_alias(Module *m, Inst *a, Inst *b);
/* Whether other invocations or shaders can reach it, so that barriers and atomics bear on it. */
bool is_shared_memory(Module *m, Inst *pointer);
/* Whether `inst`, a call or anything else, may change or may observe what `pointer` points at. */
bool may_write(Module *m, const Inst *inst, Inst *pointer);
bool may_read(Module *m, const Inst *inst, Inst *pointer);
