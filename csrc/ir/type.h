/* Types. They compare by identity, since twins are legal and not interchangeable. */
#pragma once

#include "ir/module.h"

/* The first equal type, constant or OpUndef, or else a new one. Decorated arrays, structs, pointers and constants are
 * equal to nothing. It adds no capability. */
Inst *intern(Module *m, Opcode op, Inst *type, const Operand *operands, uint32_t count);
/* The same, but NULL where there is none. */
Inst *intern_find(Module *m, Opcode op, Inst *type, const Operand *operands, uint32_t count);
/* Tells the table of a global that is new or has changed. */
void intern_later(Module *m, Inst *global);

Inst *type_void(Module *m);
Inst *type_bool(Module *m);
/* Kernels have no signed types, so there `is_signed` is ignored. */
Inst *type_int(Module *m, uint32_t width, bool is_signed);
Inst *type_float(Module *m, uint32_t width);
/* With one lane, `scalar` itself. */
Inst *type_vector(Module *m, Inst *scalar, uint32_t lanes);
Inst *type_pointer(Module *m, uint32_t storage, Inst *pointee);
Inst *type_function(Module *m, Inst *result, Inst *const *parameters, uint32_t count);

/* A vector's component type; any other type itself. */
static inline Inst *type_scalar(Inst *type) { return type->op == OpTypeVector ? inst_arg(type, 0) : type; }
static inline uint32_t type_lanes(const Inst *type) { return type->op == OpTypeVector ? inst_word(type, 1) : 1; }
/* These five look through a vector. */
static inline bool type_is_bool(Inst *type) { return type_scalar(type)->op == OpTypeBool; }
static inline bool type_is_int(Inst *type) { return type_scalar(type)->op == OpTypeInt; }
static inline bool type_is_float(Inst *type) { return type_scalar(type)->op == OpTypeFloat; }
static inline bool type_is_signed(Inst *type) { return type_is_int(type) && inst_word(type_scalar(type), 1); }
/* In bits; 0 for what is not a number. A float with a second operand is not IEEE 754. */
static inline uint32_t type_width(Inst *type) {
  const Inst *scalar = type_scalar(type);
  return scalar->op == OpTypeInt || scalar->op == OpTypeFloat ? inst_word(scalar, 0) : 0;
}

static inline bool type_is_pointer(const Inst *type) {
  return type->op == OpTypePointer || type->op == OpTypeUntypedPointerKHR;
}
static inline uint32_t type_storage(const Inst *pointer_type) { return inst_word(pointer_type, 0); }
/* NULL for an untyped pointer. */
static inline Inst *type_pointee(const Inst *pointer_type) {
  return pointer_type->op == OpTypePointer ? inst_arg(pointer_type, 1) : NULL;
}

static inline bool is_array(const Inst *type) { return type->op == OpTypeArray || type->op == OpTypeRuntimeArray; }
/* What lies under all of a type's arrays. NULL stays NULL. */
static inline Inst *innermost_element(Inst *type) {
  while (type && is_array(type)) type = inst_arg(type, 0);
  return type;
}
/* Whether SPIR-V lets a module declare two equal ones. */
static inline bool type_may_have_twins(const Inst *type) {
  return type->op == OpTypeStruct || is_array(type) || type->op == OpTypeNodePayloadArrayAMDX || type_is_pointer(type);
}

/* The members of a vector, matrix, array or struct. 0 for other types, and for lengths that are not known now. */
uint64_t type_member_count(const Inst *type);
/* The type of member `i`, which only a struct looks at. NULL if there is none. */
Inst *type_member(const Inst *type, uint64_t i);
/* What `count` indices select in `type`, or NULL if they do not fit it. */
Inst *indexed_type(Inst *type, const Operand *indices, uint32_t count);

/* What a typed or untyped variable holds, and its initializer. Either may be NULL. */
Inst *variable_content(const Inst *variable);
Inst *variable_initializer(const Inst *variable);
static inline uint32_t variable_storage(const Inst *variable) { return inst_word(variable, 0); }

/* What a type is or holds at any depth. Pointers are not followed. */
typedef enum TypeContents {
  HOLDS_OPAQUE = 1 << 0, /* An image, sampler or other handle, or something that we do not know. */
  HOLDS_LOGICAL_POINTER = 1 << 1,
  HOLDS_PHYSICAL_POINTER = 1 << 2,
  HOLDS_RUNTIME_ARRAY = 1 << 3,
  HOLDS_LAYOUT = 1 << 4, /* Offsets, strides or a block. */
  HOLDS_INT8 = 1 << 5,
  HOLDS_INT16 = 1 << 6,
  HOLDS_FLOAT16 = 1 << 7,
  HOLDS_VOLATILE = 1 << 8,
  HOLDS_COHERENT = 1 << 9,
  HOLDS_COOPERATIVE = 1 << 10, /* A cooperative matrix or vector. */
} TypeContents;

uint32_t type_contents(Module *m, Inst *type);

typedef enum TypeRole { ROLE_PHI, ROLE_SELECT, ROLE_LOCAL, ROLE_CONSTANT, ROLE_UNDEF } TypeRole;

/* Whether an optimization may make a phi, an OpSelect (with a condition of the right shape), a Function variable, a
 * constant or an OpUndef of this type, given the module's version and capabilities. */
bool special_type_allows(Module *m, Inst *type, TypeRole role);
static inline bool type_allows(Module *m, Inst *type, TypeRole role) {
  return type_width(type) == 32 || special_type_allows(m, type, role);
}
/* Whether it is, or holds, an image, sampler or other handle. Pointers are not followed. */
bool type_is_opaque(Module *m, Inst *type);
/* Whether it is a pointer that can be stored, compared and converted like a number. */
bool type_is_physical_pointer(const Module *m, const Inst *type);
