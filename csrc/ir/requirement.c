#include "ir/requirement.h"

#include <string.h>

#include "ir/ir.h"

typedef struct Visit {
  const Module *m;
  NeedVisitor *visit;
  void *context;
} Visit;

static Need need_of(const Module *m, uint16_t requirement) {
  const Requirement *r = &grammar_requirements[requirement];
  Need need = {.capabilities = grammar_numbers + r->capabilities, .capability_count = r->capability_count};
  uint32_t version =
      r->first_version == 0xFF ? UINT32_MAX : SPIRV_VERSION(r->first_version >> 4, r->first_version & 15);
  if (m->version >= version) return need;
  need.extensions = grammar_numbers + r->extensions;
  need.extension_count = r->extension_count;
  if (!r->extension_count && version != UINT32_MAX) need.version = version;
  return need;
}

static Need need_of_capability(const Module *m, uint32_t capability) {
  const Enumerant *enumerant = enumerant_from_value(KindCapability, capability);
  Need need = enumerant ? need_of(m, enumerant->requirement) : (Need){0};
  need.capability_count = 0; /* The grammar lists those that it implies. */
  return need;
}

static void report(const Visit *v, Need need) {
  if (need.capability_count) need.version = 0; /* The capability may come from an extension, and it decides. */
  if (need.capability_count || need.extension_count || need.version) v->visit(v->context, &need);
}

#define NEEDS_ANY(v, ...)                                                                                              \
  report(v, (Need){.capabilities = (const uint32_t[]){__VA_ARGS__},                                                    \
                   .capability_count = sizeof((const uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t)})

static void visit_enumerant(const Visit *v, OperandKind kind, uint32_t value) {
  const Enumerant *enumerant = enumerant_from_value(kind, value);
  if (enumerant)
    report(v, kind == KindCapability ? need_of_capability(v->m, value) : need_of(v->m, enumerant->requirement));
}

static void visit_mask(const Visit *v, OperandKind kind, uint32_t mask) {
  for (; mask; mask &= mask - 1) visit_enumerant(v, kind, mask & -mask);
}

static void visit_scope(const Visit *v, uint32_t scope) {
  visit_enumerant(v, KindScope, scope);
  if (scope == ScopeDevice && memory_model(v->m) == MemoryModelVulkan)
    NEEDS_ANY(v, CapabilityVulkanMemoryModelDeviceScope);
}

static void visit_operands(const Visit *v, const Inst *inst) {
  OperandCursor cursor;
  inst_cursor(inst, &cursor);
  for (uint32_t i = 0; i < inst->count; i++) {
    OperandKind kind = cursor_next(&cursor);
    uint64_t bits;
    if (!inst_arg(inst, i)) {
      if (kind_category(kind) == CATEGORY_ENUM) visit_enumerant(v, kind, inst_word(inst, i));
      if (kind_category(kind) == CATEGORY_MASK) visit_mask(v, kind, inst_word(inst, i));
      cursor_take(&cursor, kind, inst_word(inst, i));
    } else if (kind == KindIdScope && constant_bits(inst_arg(inst, i), &bits)) {
      visit_scope(v, (uint32_t)bits);
    } else if (kind == KindIdMemorySemantics && constant_bits(inst_arg(inst, i), &bits)) {
      /* Front ends set this bit in every barrier, and Vulkan ignores it. */
      visit_mask(v, KindMemorySemantics, (uint32_t)bits & ~(uint32_t)MemorySemanticsAtomicCounterMemory);
    }
  }
}

static bool is_ieee_float(const Inst *type) { return type->op == OpTypeFloat && type->count == 1; }

#define STORAGE_8_BIT                                                                                                  \
  CapabilityStorageBuffer8BitAccess, CapabilityStoragePushConstant8,                                                   \
      CapabilityWorkgroupMemoryExplicitLayout8BitAccessKHR
#define STORAGE_16_BIT                                                                                                 \
  CapabilityStorageBuffer16BitAccess, CapabilityStoragePushConstant16, CapabilityStorageInputOutput16,                 \
      CapabilityWorkgroupMemoryExplicitLayout16BitAccessKHR

static void visit_number_type(const Visit *v, const Inst *type) {
  uint32_t width = inst_word(type, 0);
  if (type->op == OpTypeInt && width == 8) NEEDS_ANY(v, CapabilityInt8, STORAGE_8_BIT);
  if (type->op == OpTypeInt && width == 16) NEEDS_ANY(v, CapabilityInt16, STORAGE_16_BIT);
  if (type->op == OpTypeInt && width == 64) NEEDS_ANY(v, CapabilityInt64);
  if (is_ieee_float(type) && width == 16) NEEDS_ANY(v, CapabilityFloat16, CapabilityFloat16Buffer, STORAGE_16_BIT);
  if (is_ieee_float(type) && width == 64) NEEDS_ANY(v, CapabilityFloat64);
}

/* The storage capabilities let narrow numbers be moved and widened, and nothing else. */
static void visit_narrow_value(const Visit *v, Inst *type) {
  if (!type || !v->m->structured) return;
  Inst *scalar = type_scalar(type);
  if (scalar->op == OpTypeInt && inst_word(scalar, 0) == 8) NEEDS_ANY(v, CapabilityInt8);
  if (scalar->op == OpTypeInt && inst_word(scalar, 0) == 16) NEEDS_ANY(v, CapabilityInt16);
  if (is_ieee_float(scalar) && inst_word(scalar, 0) == 16) NEEDS_ANY(v, CapabilityFloat16);
}

enum { IMAGE_DIM = 1, IMAGE_ARRAYED = 3, IMAGE_MULTISAMPLED, IMAGE_SAMPLED, IMAGE_FORMAT };

static void visit_image_type(const Visit *v, const Inst *image) {
  if (!v->m->structured) return;
  uint32_t dim = inst_word(image, IMAGE_DIM);
  bool arrayed = inst_word(image, IMAGE_ARRAYED);
  bool storage = inst_word(image, IMAGE_SAMPLED) == 2;
  if (type_width(inst_arg(image, 0)) == 64 && type_is_int(inst_arg(image, 0))) NEEDS_ANY(v, CapabilityInt64ImageEXT);
  if (dim == DimCube && arrayed) NEEDS_ANY(v, storage ? CapabilityImageCubeArray : CapabilitySampledCubeArray);
  if (!storage || dim == DimSubpassData || dim == DimTileImageDataEXT) return;
  if (dim == Dim1D) NEEDS_ANY(v, CapabilityImage1D);
  if (dim == DimRect) NEEDS_ANY(v, CapabilityImageRect);
  if (dim == DimBuffer) NEEDS_ANY(v, CapabilityImageBuffer);
  if (inst_word(image, IMAGE_MULTISAMPLED)) NEEDS_ANY(v, CapabilityStorageImageMultisample);
  if (inst_word(image, IMAGE_MULTISAMPLED) && arrayed) NEEDS_ANY(v, CapabilityImageMSArray);
}

static void visit_texel_access(const Visit *v, const Inst *access, uint32_t capability) {
  const Inst *image = inst_arg(access, 0)->type;
  if (!v->m->structured || !image || image->op != OpTypeImage) return;
  uint32_t dim = inst_word(image, IMAGE_DIM);
  if (inst_word(image, IMAGE_FORMAT) == ImageFormatUnknown && dim != DimSubpassData) NEEDS_ANY(v, capability);
}

static void visit_atomic(const Visit *v, const Inst *atomic) {
  Inst *type = atomic->op == OpAtomicStore ? inst_arg(atomic, 3)->type : atomic->type;
  if (!type) return;
  uint32_t width = type_width(type);
  if (type->op == OpTypeInt && width == 64) NEEDS_ANY(v, CapabilityInt64Atomics);
  if (type->op == OpTypeVector) NEEDS_ANY(v, CapabilityAtomicFloat16VectorNV);
  else if (atomic->op == OpAtomicFAddEXT)
    NEEDS_ANY(v, width == 16   ? CapabilityAtomicFloat16AddEXT
                 : width == 32 ? CapabilityAtomicFloat32AddEXT
                               : CapabilityAtomicFloat64AddEXT);
  else if (atomic->op == OpAtomicFMinEXT || atomic->op == OpAtomicFMaxEXT)
    NEEDS_ANY(v, width == 16   ? CapabilityAtomicFloat16MinMaxEXT
                 : width == 32 ? CapabilityAtomicFloat32MinMaxEXT
                               : CapabilityAtomicFloat64MinMaxEXT);
}

static void visit_chosen_pointer(const Visit *v, const Inst *type) {
  if (!v->m->structured || !type_is_pointer(type)) return;
  if (type_storage(type) == StorageClassStorageBuffer) NEEDS_ANY(v, CapabilityVariablePointersStorageBuffer);
  if (type_storage(type) == StorageClassWorkgroup) NEEDS_ANY(v, CapabilityVariablePointers);
}

static void visit_unlisted(const Visit *v, const Inst *inst) {
  switch (inst_op(inst)) {
  case OpTypeInt:
  case OpTypeFloat: visit_number_type(v, inst); return;
  case OpTypeVector:
    if (inst_word(inst, 1) > 4) NEEDS_ANY(v, CapabilityVector16, CapabilityLongVectorEXT);
    return;
  case OpTypeImage: visit_image_type(v, inst); return;
  case OpLoad:
  case OpStore:
  case OpCopyObject:
  case OpFConvert:
  case OpUConvert:
  case OpSConvert: return;
  case OpImageRead:
  case OpImageSparseRead: visit_texel_access(v, inst, CapabilityStorageImageReadWithoutFormat); break;
  case OpImageWrite: visit_texel_access(v, inst, CapabilityStorageImageWriteWithoutFormat); break;
  case OpPhi:
  case OpSelect:
  case OpConstantNull: visit_chosen_pointer(v, inst->type); break;
  default: break;
  }
  if (inst_is(inst, TRAIT_ATOMIC)) visit_atomic(v, inst);
  if (is_debug(inst)) return;
  visit_narrow_value(v, inst->type);
  if (inst->type && inst->count && inst_arg(inst, 0) && inst->op != OpSpecConstantOp)
    visit_narrow_value(v, inst_arg(inst, 0)->type);
}

void visit_needs(const Module *m, const Inst *inst, NeedVisitor *visit, void *context) {
  Visit v = {m, visit, context};
  visit_unlisted(&v, inst); /* First, because it narrows down some of the grammar's choices. */
  report(&v, need_of(m, op_info(inst_op(inst))->requirement));
  visit_operands(&v, inst);
}

/* Khronos's names before others', and in a shader nothing that makes it a kernel, nor the reverse. */
static int capability_rank(const Module *m, uint32_t capability) {
  if (capability_implies(capability, m->structured ? CapabilityKernel : CapabilityShader)) return 0;
  const char *name = enumerant_name(KindCapability, capability);
  return strstr(name, "NV") || strstr(name, "AMD") || strstr(name, "INTEL") ? 1 : 2;
}

/* The capability to add for `need`, or UINT32_MAX if none is missing. */
static uint32_t missing_capability(const Module *m, const Need *need) {
  uint32_t best = UINT32_MAX;
  for (uint32_t i = 0; i < need->capability_count; i++)
    if (has_capability(m, need->capabilities[i])) return UINT32_MAX;
  for (uint32_t i = 0; i < need->capability_count; i++)
    if (!i || capability_rank(m, need->capabilities[i]) > capability_rank(m, best)) best = need->capabilities[i];
  return best;
}

static int extension_rank(const char *name) { return strstr(name, "_KHR_") ? 2 : strstr(name, "_EXT_") ? 1 : 0; }

static void declare_extension(Module *m, const Need *need) {
  const char *best = NULL;
  for (uint32_t i = 0; i < need->extension_count; i++) {
    const char *name = grammar_names + need->extensions[i];
    if (has_extension(m, name)) return;
    if (!best || extension_rank(name) > extension_rank(best)) best = name;
  }
  if (best) add_extension(m, best);
}

void declare_capability(Module *m, uint32_t capability) {
  Need need = need_of_capability(m, capability);
  add_capability(m, capability);
  declare_extension(m, &need);
}

static void declare(void *module, const Need *need) {
  uint32_t capability = missing_capability(module, need);
  if (capability != UINT32_MAX) declare_capability(module, capability);
  declare_extension(module, need);
}

static void declare_addressing(Module *m, const Inst *pointer_type) {
  Inst *model = m->sections[SECTION_MEMORY_MODEL].first;
  if (model && type_storage(pointer_type) == StorageClassPhysicalStorageBuffer &&
      addressing_model(m) == AddressingModelLogical)
    inst_set_operand(m, model, 0, WORD(AddressingModelPhysicalStorageBuffer64));
}

static bool is_buffer_block(Inst *type) { return has_decoration(innermost_element(type), DecorationBufferBlock); }

/* What lets a shader keep 8-bit and 16-bit numbers in the variable's storage class. */
static void declare_narrow_storage(Module *m, const Inst *variable) {
  Inst *content = variable_content(variable);
  uint32_t holds = content && m->structured ? type_contents(m, content) : 0;
  if (!(holds & (HOLDS_INT8 | HOLDS_INT16 | HOLDS_FLOAT16))) return;
  uint32_t storage = variable_storage(variable);
  if (storage == StorageClassUniform && is_buffer_block(content)) storage = StorageClassStorageBuffer;
  uint32_t of_8 = CapabilityInt8;
  uint32_t of_16 = 0;
  switch (storage) {
  case StorageClassStorageBuffer:
    of_8 = CapabilityStorageBuffer8BitAccess, of_16 = CapabilityStorageBuffer16BitAccess;
    break;
  case StorageClassUniform:
    of_8 = CapabilityUniformAndStorageBuffer8BitAccess, of_16 = CapabilityUniformAndStorageBuffer16BitAccess;
    break;
  case StorageClassPushConstant: of_8 = CapabilityStoragePushConstant8, of_16 = CapabilityStoragePushConstant16; break;
  case StorageClassInput:
  case StorageClassOutput: of_16 = CapabilityStorageInputOutput16; break;
  default: break;
  }
  uint32_t wanted[] = {holds & HOLDS_INT8 ? of_8 : 0, holds & HOLDS_INT16 ? (of_16 ? of_16 : CapabilityInt16) : 0,
                       holds & HOLDS_FLOAT16 ? (of_16 ? of_16 : CapabilityFloat16) : 0};
  for (size_t i = 0; i < COUNT_OF(wanted); i++)
    if (wanted[i] && !has_capability(m, wanted[i])) declare_capability(m, wanted[i]);
}

void declare_needs(Module *m, const Inst *inst) {
  visit_needs(m, inst, declare, m);
  InstSet set = (InstSet)op_info(inst_op(inst))->set;
  if (set != SetCore) require_import(m, set);
  if (type_is_pointer(inst)) declare_addressing(m, inst);
  if (inst_is(inst, TRAIT_VARIABLE)) declare_narrow_storage(m, inst);
}

typedef struct VersionSearch {
  const Module *m;
  uint32_t version;
} VersionSearch;

static void note_version(void *context, const Need *need) {
  VersionSearch *search = context;
  uint32_t capability = missing_capability(search->m, need);
  uint32_t version = capability == UINT32_MAX ? need->version : need_of_capability(search->m, capability).version;
  search->version = MAX(search->version, version);
}

uint32_t unmet_version(const Module *m, const Inst *inst) {
  VersionSearch search = {m, 0};
  visit_needs(m, inst, note_version, &search);
  return search.version;
}
