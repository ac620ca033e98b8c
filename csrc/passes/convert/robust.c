/* Clamps the indices of access chains, and the coordinates of texel pointers. An index counts as signed. */
#include "ir/requirement.h"
#include "passes/convert/convert.h"
#include "support/bits.h"

static Inst *step_into(const Inst *type, const Inst *index) {
  int64_t member = 0;
  if (type->op == OpTypeStruct) constant_index(index, &member);
  return type->op == OpTypeStruct ? type_member(type, (uint64_t)member) : inst_arg(type, 0);
}

/* The chain whose last index selects what `pointer` points at, or NULL. */
static Inst *selecting_chain(Inst *pointer) {
  while (pointer->op == OpCopyObject || (is_plain_chain(pointer) && pointer->count == 1))
    pointer = inst_arg(pointer, 0);
  return is_plain_chain(pointer) ? pointer : NULL;
}

static Inst *type_before(const Inst *chain, uint32_t operand) {
  Inst *type = type_pointee(inst_arg(chain, 0)->type);
  for (uint32_t i = 1; i < operand; i++) type = step_into(type, inst_arg(chain, i));
  return type;
}

/* The chain, and the operand of it, that selects the runtime array which `*operand` indexes. NULL unless that is a
 * member of a struct, for nothing else can be asked its length. */
static Inst *find_member(Inst *chain, uint32_t *operand) {
  if (*operand == 1 && (chain = selecting_chain(inst_arg(chain, 0)))) *operand = chain->count;
  return chain && type_before(chain, --*operand)->op == OpTypeStruct ? chain : NULL;
}

static void inherit_uniformity(Module *m, Inst *inst, const Inst *from) {
  if (from->flags & INST_NON_UNIFORM) decorate(m, inst, WHOLE, DecorationNonUniform, NULL, 0);
}

static Inst *emit_runtime_length(Builder *b, Inst *chain, uint32_t operand) {
  Module *m = b->module;
  chain = find_member(chain, &operand);
  Inst *holder = inst_arg(chain, 0);
  if (operand > 1) {
    Inst *type = type_pointer(m, type_storage(holder->type), type_before(chain, operand));
    holder = emit(b, OpAccessChain, type, chain->operands, operand);
    inherit_uniformity(m, holder, chain);
  }
  int64_t member = 0;
  constant_index(inst_arg(chain, operand), &member);
  return EMIT(b, OpArrayLength, type_int(m, 32, false), ID(holder), WORD(member));
}

static Inst *clamp_to_count(Builder *b, Inst *index, uint64_t count) {
  Module *m = b->module;
  uint64_t last = MIN(count - 1, low_bits(type_width(index->type) - 1));
  int64_t value;
  if (!constant_index(index, &value)) {
    Inst *zero = make_constant(m, index->type, 0);
    return EMIT(b, GLSL_SClamp, index->type, ID(index), ID(zero), ID(make_constant(m, index->type, last)));
  }
  return value >= 0 && (uint64_t)value <= last ? index : make_constant(m, index->type, value < 0 ? 0 : last);
}

/* An empty array has no index in range; it gets 0. */
static Inst *clamp_to_length(Builder *b, Inst *index, Inst *length) {
  Module *m = b->module;
  uint32_t width = MAX(type_width(index->type), type_width(length->type));
  if (type_width(index->type) < width) index = EMIT(b, OpSConvert, type_int(m, width, false), ID(index));
  if (type_width(length->type) < width) length = EMIT(b, OpUConvert, type_int(m, width, false), ID(length));
  Inst *type = index->type;
  Inst *zero = make_constant(m, type, 0);
  Inst *one = make_constant(m, type, 1);
  Inst *most = make_constant(m, type, (uint64_t)1 << (width - 1));
  length = EMIT(b, GLSL_UClamp, type, ID(emit_as_type(b, length, type)), ID(one), ID(most));
  Inst *last = EMIT(b, OpISub, type, ID(length), ID(one));
  return EMIT(b, GLSL_SClamp, type, ID(index), ID(zero), ID(last));
}

static Inst *clamp_index(Builder *b, Inst *chain, uint32_t operand, Inst *type) {
  Inst *index = inst_arg(chain, operand);
  uint64_t count = type_member_count(type);
  if (count) return clamp_to_count(b, index, count);
  switch (type->op) {
  case OpTypeRuntimeArray: return clamp_to_length(b, index, emit_runtime_length(b, chain, operand));
  case OpTypeCooperativeMatrixKHR:
  case OpTypeCooperativeMatrixNV: {
    Opcode op = type->op == OpTypeCooperativeMatrixKHR ? OpCooperativeMatrixLengthKHR : OpCooperativeMatrixLengthNV;
    return clamp_to_length(b, index, EMIT(b, op, type_int(b->module, 32, false), ID(type)));
  }
  default: return clamp_to_length(b, index, inst_arg(type, 1));
  }
}

static void clamp_chain(Module *m, Inst *chain) {
  Builder b = builder_before(m, chain);
  Inst *type = type_pointee(inst_arg(chain, 0)->type);
  for (uint32_t i = 1; i < chain->count; i++) {
    Inst *index = inst_arg(chain, i);
    Inst *clamped = type->op == OpTypeStruct ? index : clamp_index(&b, chain, i, type);
    if (clamped != index) inst_set_arg(m, chain, i, clamped);
    if (clamped != index && inst_block(clamped)) inherit_uniformity(m, clamped, index);
    type = step_into(type, index);
  }
}

static Inst *clamp_below(Builder *b, Inst *value, Inst *size) {
  Inst *type = value->type;
  Inst *zero = make_constant(b->module, type, 0);
  Inst *last = EMIT(b, OpISub, type, ID(size), ID(make_constant(b->module, type, 1)));
  last = EMIT(b, GLSL_SMax, type, ID(last), ID(zero));
  return EMIT(b, GLSL_SClamp, type, ID(value), ID(zero), ID(last));
}

/* A cube's third coordinate counts faces, where its size counts whole cubes or is absent. */
static Inst *emit_cube_size(Builder *b, Inst *image, Inst *type, bool arrayed) {
  Module *m = b->module;
  Inst *six = make_constant(m, type_scalar(type), 6);
  Inst *size = EMIT(b, OpImageQuerySize, arrayed ? type : type_vector(m, type_scalar(type), 2), ID(image));
  if (!arrayed) return EMIT(b, OpCompositeConstruct, type, ID(size), ID(six));
  Inst *one = make_constant(m, type_scalar(type), 1);
  return EMIT(b, OpIMul, type, ID(size), ID(make_composite(m, type, (Inst *[]){one, one, six}, 3)));
}

enum { IMAGE_DIM = 1, IMAGE_ARRAYED = 3, IMAGE_MULTISAMPLED = 4 };

static void clamp_texel_pointer(Module *m, Inst *texel) {
  declare_capability(m, CapabilityImageQuery);
  Builder b = builder_before(m, texel);
  Inst *image = emit_load(&b, inst_arg(texel, 0));
  inherit_uniformity(m, image, inst_arg(texel, 0));
  Inst *coordinate = inst_arg(texel, 1);
  Inst *size = inst_word(image->type, IMAGE_DIM) == DimCube && type_lanes(coordinate->type) == 3
                   ? emit_cube_size(&b, image, coordinate->type, inst_word(image->type, IMAGE_ARRAYED))
                   : EMIT(&b, OpImageQuerySize, coordinate->type, ID(image));
  inst_set_arg(m, texel, 1, clamp_below(&b, coordinate, size));
  if (!inst_word(image->type, IMAGE_MULTISAMPLED)) return;
  Inst *sample = inst_arg(texel, 2);
  inst_set_arg(m, texel, 2, clamp_below(&b, sample, EMIT(&b, OpImageQuerySamples, sample->type, ID(image))));
}

static const char *obstacle_in(Inst *inst) {
  if (inst->op == OpImageTexelPointer) {
    const Inst *image = type_pointee(inst_arg(inst, 0)->type);
    bool known = image && image->op == OpTypeImage && type_is_int(inst_arg(inst, 1)->type) &&
                 type_is_int(inst_arg(inst, 2)->type);
    return known ? NULL : "a texel pointer whose image or coordinates are of the wrong type";
  }
  if (!is_plain_chain(inst))
    return inst_is(inst, TRAIT_ACCESS_CHAIN) || inst->op == OpRawAccessChainNV ? "pointer arithmetic" : NULL;
  Inst *type = type_pointee(inst_arg(inst, 0)->type);
  for (uint32_t i = 1; i < inst->count; type = step_into(type, inst_arg(inst, i++))) {
    uint32_t operand = i;
    if (type->op == OpTypeNodePayloadArrayAMDX || (type->op == OpTypeRuntimeArray && !find_member(inst, &operand)))
      return "an array whose length it cannot ask for";
  }
  return NULL;
}

static const char *find_obstacle(Module *m) {
  if (!m->structured) return "a module that is not a shader";
  if (addressing_model(m) != AddressingModelLogical) return "addressing other than Logical";
  if (has_capability(m, CapabilityVariablePointersStorageBuffer)) return "variable pointers";
  if (has_capability(m, CapabilityRuntimeDescriptorArray)) return "runtime descriptor arrays";
  if (has_capability(m, CapabilityUntypedPointersKHR)) return "untyped pointers";
  for_each_function(fn, m)
    for_each_block(block, fn)
      for_each_inst(inst, block)
        if (obstacle_in(inst)) return obstacle_in(inst);
  return NULL;
}

void clamp_accesses(Module *m, PassCall *call) {
  (void)call;
  const char *obstacle = find_obstacle(m);
  if (obstacle) fail(&m->errors, "cannot handle %s", obstacle);
  for_each_function(fn, m) {
    if (!entry_block(fn)) continue;
    /* In this order a chain is clamped before another copies its indices. */
    const BlockVec *order = &require_flow(m, fn)->order;
    for (uint32_t i = 0; i < order->count; i++) {
      for_each_inst(inst, order->items[i]) {
        if (is_plain_chain(inst)) clamp_chain(m, inst);
        else if (inst->op == OpImageTexelPointer) clamp_texel_pointer(m, inst);
      }
    }
  }
}
