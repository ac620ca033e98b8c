#include "ir/ir.h"

Inst *type_void(Module *m) { return intern(m, OpTypeVoid, NULL, NULL, 0); }
Inst *type_bool(Module *m) { return intern(m, OpTypeBool, NULL, NULL, 0); }
Inst *type_float(Module *m, uint32_t width) { return intern(m, OpTypeFloat, NULL, OPERANDS(WORD(width))); }

Inst *type_int(Module *m, uint32_t width, bool is_signed) {
  return intern(m, OpTypeInt, NULL, OPERANDS(WORD(width), WORD(is_signed && !has_capability(m, CapabilityKernel))));
}

Inst *type_vector(Module *m, Inst *scalar, uint32_t lanes) {
  return lanes == 1 ? scalar : intern(m, OpTypeVector, NULL, OPERANDS(ID(scalar), WORD(lanes)));
}

Inst *type_pointer(Module *m, uint32_t storage, Inst *pointee) {
  return intern(m, OpTypePointer, NULL, OPERANDS(WORD(storage), ID(pointee)));
}

Inst *type_function(Module *m, Inst *result, Inst *const *parameters, uint32_t count) {
  Arena *scratch = scratch_open(m);
  Operand *operands = NEW(scratch, Operand, count + 1);
  operands[0].def = result;
  for (uint32_t i = 0; i < count; i++) operands[i + 1].def = parameters[i];
  Inst *type = intern(m, OpTypeFunction, NULL, operands, count + 1);
  scratch_close(scratch);
  return type;
}

uint64_t type_member_count(const Inst *type) {
  uint64_t length = 0;
  switch (type->op) {
  case OpTypeVector:
  case OpTypeMatrix: return inst_word(type, 1);
  case OpTypeStruct: return type->count;
  case OpTypeArray: return constant_bits(inst_arg(type, 1), &length) ? length : 0;
  default: return 0;
  }
}

Inst *type_member(const Inst *type, uint64_t i) {
  switch (type->op) {
  case OpTypeStruct: return i < type->count ? inst_arg(type, (uint32_t)i) : NULL;
  case OpTypeVector:
  case OpTypeMatrix:
  case OpTypeArray:
  case OpTypeRuntimeArray:
  case OpTypeVectorIdEXT:
  case OpTypeCooperativeMatrixKHR:
  case OpTypeCooperativeMatrixNV:
  case OpTypeNodePayloadArrayAMDX:
  case OpTypeTensorARM: return inst_arg(type, 0);
  default: return NULL;
  }
}

Inst *indexed_type(Inst *type, const Operand *indices, uint32_t count) {
  for (uint32_t i = 0; type && i < count; i++) {
    int64_t index = 0;
    if (type->op == OpTypeStruct && (!constant_index(indices[i].def, &index) || index < 0)) return NULL;
    type = type_member(type, (uint64_t)index);
  }
  return type;
}

Inst *variable_content(const Inst *variable) {
  if (variable->op == OpVariable) return type_pointee(variable->type);
  return variable->count > 1 ? inst_arg(variable, 1) : NULL;
}

Inst *variable_initializer(const Inst *variable) {
  uint32_t at = variable->op == OpVariable ? 1 : 2;
  return variable->count > at ? inst_arg(variable, at) : NULL;
}

bool type_is_physical_pointer(const Module *m, const Inst *type) {
  if (!type_is_pointer(type)) return false;
  uint32_t addressing = addressing_model(m);
  return type_storage(type) == StorageClassPhysicalStorageBuffer || addressing == AddressingModelPhysical32 ||
         addressing == AddressingModelPhysical64;
}

static uint32_t decorated_contents(const Inst *type) {
  uint32_t contents = 0;
  for_each_note(note, type) {
    switch (note_decoration(note)) {
    case DecorationOffset:
    case DecorationArrayStride:
    case DecorationMatrixStride:
    case DecorationBlock:
    case DecorationBufferBlock: contents |= HOLDS_LAYOUT; break;
    case DecorationVolatile: contents |= HOLDS_VOLATILE; break;
    case DecorationCoherent: contents |= HOLDS_COHERENT; break;
    default: break;
    }
  }
  return contents;
}

static uint32_t aggregate_contents(Module *m, Inst *type) {
  Extras *extras = inst_extras(m, type);
  if (extras->facts_epoch == m->declaration_epoch) return extras->facts;
  uint32_t contents = decorated_contents(type) | (type->op == OpTypeRuntimeArray ? HOLDS_RUNTIME_ARRAY : 0);
  for (uint32_t i = 0; i < (type->op == OpTypeStruct ? type->count : 1U); i++)
    contents |= type_contents(m, inst_arg(type, i));
  extras->facts_epoch = m->declaration_epoch;
  return extras->facts = contents;
}

uint32_t type_contents(Module *m, Inst *type) {
  switch (type->op) {
  case OpTypeBool: return 0;
  case OpTypeInt: return inst_word(type, 0) == 8 ? HOLDS_INT8 : inst_word(type, 0) == 16 ? HOLDS_INT16 : 0;
  case OpTypeFloat: return inst_word(type, 0) == 16 && type->count == 1 ? HOLDS_FLOAT16 : 0;
  case OpTypeVector:
  case OpTypeMatrix: return type_contents(m, inst_arg(type, 0));
  case OpTypeVectorIdEXT:
  case OpTypeCooperativeMatrixKHR:
  case OpTypeCooperativeMatrixNV: return HOLDS_COOPERATIVE | type_contents(m, inst_arg(type, 0));
  case OpTypePointer:
  case OpTypeUntypedPointerKHR:
    return type_is_physical_pointer(m, type) ? HOLDS_PHYSICAL_POINTER : HOLDS_LOGICAL_POINTER;
  case OpTypeArray:
  case OpTypeRuntimeArray:
  case OpTypeStruct: return aggregate_contents(m, type);
  default: return HOLDS_OPAQUE;
  }
}

bool type_is_opaque(Module *m, Inst *type) { return type->op != OpTypeVoid && type_contents(m, type) & HOLDS_OPAQUE; }

/* With only the storage capabilities, narrow numbers can be loaded, stored and converted, and nothing else. */
static bool is_storage_only(const Module *m, uint32_t contents) {
  return m->structured && ((contents & HOLDS_INT8 && !has_capability(m, CapabilityInt8)) ||
                           (contents & HOLDS_INT16 && !has_capability(m, CapabilityInt16)) ||
                           (contents & HOLDS_FLOAT16 && !has_capability(m, CapabilityFloat16)));
}

static bool is_variable_pointer(const Module *m, const Inst *type) {
  if (!type_is_pointer(type)) return false;
  if (type_storage(type) == StorageClassStorageBuffer)
    return has_capability(m, CapabilityVariablePointersStorageBuffer);
  return type_storage(type) == StorageClassWorkgroup && has_capability(m, CapabilityVariablePointers);
}

bool special_type_allows(Module *m, Inst *type, TypeRole role) {
  uint32_t contents = type_contents(m, type);
  if (contents & HOLDS_RUNTIME_ARRAY || type->op == OpTypeVoid || is_storage_only(m, contents)) return false;
  /* OpenCL keeps its images, samplers and events in variables. */
  if (contents & HOLDS_OPAQUE) return !m->structured && (role == ROLE_LOCAL || role == ROLE_UNDEF);
  if (contents & HOLDS_LOGICAL_POINTER)
    return role != ROLE_CONSTANT && role != ROLE_UNDEF && is_variable_pointer(m, type);
  switch (role) {
  case ROLE_SELECT:
    if (type_is_bool(type) || type_width(type) || type_is_pointer(type)) return true;
    return m->version >= SPIRV_VERSION(1, 4) && !(contents & HOLDS_COOPERATIVE);
  case ROLE_LOCAL: return !(contents & HOLDS_LAYOUT) || !m->structured || m->version < SPIRV_VERSION(1, 5);
  case ROLE_CONSTANT: return !(contents & HOLDS_PHYSICAL_POINTER) || !m->structured;
  default: return true;
  }
}
