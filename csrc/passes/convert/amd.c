/* Restates SPV_AMD_shader_ballot, SPV_AMD_shader_trinary_minmax and SPV_AMD_gcn_shader. */
#include <string.h>

#include "eval/eval.h"
#include "ir/requirement.h"
#include "passes/convert/convert.h"

static const char EXTENSIONS[][32] = {"SPV_AMD_shader_ballot", "SPV_AMD_shader_trinary_minmax", "SPV_AMD_gcn_shader"};

typedef struct Restater {
  Module *module;
  Builder b;
  NodeMap *fragment_functions;
  Inst *inputs[2][2]; /* By whether they are Flat, and whether they are the mask. */
} Restater;

static Inst *u32_type(Module *m) { return type_int(m, 32, false); }

static Inst *find_builtin(Module *m, uint32_t builtin, bool flat) {
  for_each_global(global, m) {
    if (global->op == OpVariable && variable_storage(global) == StorageClassInput &&
        decoration_word(global, WHOLE, DecorationBuiltIn, UINT32_MAX) == builtin &&
        has_decoration(global, DecorationFlat) == flat)
      return global;
  }
  return NULL;
}

/* Vulkan wants a fragment shader's integer inputs Flat, and forbids that in a vertex shader. */
static Inst *load_builtin(Restater *r, uint32_t builtin) {
  Module *m = r->module;
  bool flat = map_number(r->fragment_functions, r->b.block->inst.parent);
  bool is_mask = builtin == BuiltInSubgroupLtMask;
  Inst *type = type_vector(m, u32_type(m), is_mask ? 4 : 1);
  Inst **input = &r->inputs[flat][is_mask];
  if (!*input) *input = find_builtin(m, builtin, flat);
  if (!*input) {
    *input = add_global_variable(m, StorageClassInput, type);
    decorate(m, *input, WHOLE, DecorationBuiltIn, OPERANDS(WORD(builtin)));
    if (flat) decorate(m, *input, WHOLE, DecorationFlat, NULL, 0);
  }
  declare_capability(m, is_mask ? CapabilityGroupNonUniformBallot : CapabilityGroupNonUniform);
  m->stale_interfaces = true;
  return emit_as_type(&r->b, emit_load(&r->b, *input), type);
}

static Inst *binary(Restater *r, Opcode op, Inst *x, Inst *y) { return EMIT(&r->b, op, x->type, ID(x), ID(y)); }
static Inst *test(Restater *r, Opcode op, Inst *x, Inst *y) {
  return EMIT(&r->b, op, type_bool(r->module), ID(x), ID(y));
}

/* What invocation `source` holds, or zero if it is not active. */
static Inst *read_invocation(Restater *r, Inst *data, Inst *source) {
  Module *m = r->module;
  declare_capability(m, CapabilityGroupNonUniformBallot);
  declare_capability(m, CapabilityGroupNonUniformShuffle);
  Operand scope = ID(make_u32(m, ScopeSubgroup));
  Inst *active = EMIT(&r->b, OpGroupNonUniformBallot, type_vector(m, u32_type(m), 4), scope, ID(make_bool(m, true)));
  Inst *is_active = EMIT(&r->b, OpGroupNonUniformBallotBitExtract, type_bool(m), scope, ID(active), ID(source));
  Inst *value = EMIT(&r->b, OpGroupNonUniformShuffle, data->type, scope, ID(data), ID(source));
  return emit_select(&r->b, is_active, value, make_null(m, data->type));
}

static Inst *swizzle_in_quad(Restater *r, const Inst *inst) {
  Inst *id = load_builtin(r, BuiltInSubgroupLocalInvocationId);
  Inst *place = binary(r, OpBitwiseAnd, id, make_u32(r->module, 3));
  Inst *offsets = inst_arg(inst, 1);
  Inst *offset = EMIT(&r->b, OpVectorExtractDynamic, type_scalar(offsets->type), ID(offsets), ID(place));
  return read_invocation(r, inst_arg(inst, 0), binary(r, OpIAdd, binary(r, OpBitwiseXor, id, place), offset));
}

/* The masks act on the low five bits of the invocation's number. */
static Inst *swizzle_by_masks(Restater *r, const Inst *inst) {
  static const Opcode steps[] = {OpBitwiseAnd, OpBitwiseOr, OpBitwiseXor};
  Inst *source = load_builtin(r, BuiltInSubgroupLocalInvocationId);
  for (uint32_t i = 0; i < 3; i++) {
    Inst *mask = emit_extract(&r->b, inst_arg(inst, 1), i);
    mask = binary(r, i ? OpBitwiseAnd : OpBitwiseOr, mask, make_u32(r->module, i ? 31 : ~31U));
    source = binary(r, steps[i], source, mask);
  }
  return read_invocation(r, inst_arg(inst, 0), source);
}

static Inst *count_bits_below(Restater *r, const Inst *inst) {
  Module *m = r->module;
  uint32_t words = type_width(inst_arg(inst, 0)->type) > 32 ? 2 : 1;
  Inst *mask = inst_arg(inst, 0);
  if (words == 2) mask = EMIT(&r->b, OpBitcast, type_vector(m, u32_type(m), 2), ID(mask));
  Inst *below = load_builtin(r, BuiltInSubgroupLtMask);
  Inst *total = NULL;
  for (uint32_t i = 0; i < words; i++) {
    Inst *word = words == 2 ? emit_extract(&r->b, mask, i) : mask;
    Inst *count = EMIT(&r->b, OpBitCount, inst->type, ID(binary(r, OpBitwiseAnd, emit_extract(&r->b, below, i), word)));
    total = total ? binary(r, OpIAdd, total, count) : count;
  }
  return total;
}

static Inst *of_three(Restater *r, const Inst *inst, Opcode op) {
  Inst *first = EMIT(&r->b, op, inst->type, inst->operands[0], inst->operands[1]);
  copy_value_decorations(r->module, first, inst);
  return EMIT(&r->b, op, inst->type, ID(first), inst->operands[2]);
}

static Inst *median(Restater *r, const Inst *inst, Opcode min, Opcode max, Opcode clamp) {
  Inst *low = EMIT(&r->b, min, inst->type, inst->operands[1], inst->operands[2]);
  Inst *high = EMIT(&r->b, max, inst->type, inst->operands[1], inst->operands[2]);
  return EMIT(&r->b, clamp, inst->type, inst->operands[0], ID(low), ID(high));
}

/* A direction, taken apart. Ties between the axes go to z, and then to y. */
typedef struct Cube {
  Inst *axis[3], *size[3], *negative[3];
  Inst *larger_of_xy, *z_leads, *y_leads;
} Cube;

static Inst *real(Restater *r, const Inst *like, double number) {
  return make_constant(r->module, like->type, float_to_bits(shape_of(like->type), number));
}

static Cube split_direction(Restater *r, Inst *direction) {
  Cube c;
  for (uint32_t i = 0; i < 3; i++) {
    c.axis[i] = emit_extract(&r->b, direction, i);
    c.size[i] = EMIT(&r->b, GLSL_FAbs, c.axis[i]->type, ID(c.axis[i]));
    c.negative[i] = test(r, OpFOrdLessThan, c.axis[i], real(r, c.axis[i], 0));
  }
  c.larger_of_xy = binary(r, GLSL_FMax, c.size[0], c.size[1]);
  c.z_leads = test(r, OpFOrdGreaterThanEqual, c.size[2], c.larger_of_xy);
  c.y_leads = test(r, OpFOrdGreaterThanEqual, c.size[1], c.size[0]);
  return c;
}

static Inst *by_axis(Restater *r, const Cube *c, Inst *const choices[3]) {
  return emit_select(&r->b, c->z_leads, choices[2], emit_select(&r->b, c->y_leads, choices[1], choices[0]));
}

static Inst *cube_face_index(Restater *r, const Inst *inst) {
  Cube c = split_direction(r, inst_arg(inst, 0));
  Inst *faces[3];
  for (uint32_t i = 0; i < 3; i++) {
    Inst *positive = real(r, inst, 2.0 * i);
    faces[i] = emit_select(&r->b, c.negative[i], real(r, inst, 2.0 * i + 1), positive);
  }
  return by_axis(r, &c, faces);
}

static Inst *cube_face_coordinates(Restater *r, const Inst *inst) {
  Builder *b = &r->b;
  Cube c = split_direction(r, inst_arg(inst, 0));
  Inst *minus[3];
  for (uint32_t i = 0; i < 3; i++) minus[i] = EMIT(b, OpFNegate, c.axis[i]->type, ID(c.axis[i]));
  Inst *s_on_x = emit_select(b, c.negative[0], c.axis[2], minus[2]);
  Inst *s_on_z = emit_select(b, c.negative[2], minus[0], c.axis[0]);
  Inst *t_on_y = emit_select(b, c.negative[1], minus[2], c.axis[2]);
  Inst *s = by_axis(r, &c, (Inst *[]){s_on_x, c.axis[0], s_on_z});
  Inst *t = by_axis(r, &c, (Inst *[]){minus[1], t_on_y, minus[1]});
  Inst *major = binary(r, GLSL_FMax, c.size[2], c.larger_of_xy);
  Inst *span = binary(r, OpFAdd, major, major);
  Inst *spans = EMIT(b, OpCompositeConstruct, inst->type, ID(span), ID(span));
  Inst *centred = binary(r, OpFDiv, EMIT(b, OpCompositeConstruct, inst->type, ID(s), ID(t)), spans);
  return binary(r, OpFAdd, centred, make_constant(r->module, inst->type, float_to_bits(shape_of(s->type), 0.5)));
}

static Inst *reduce(Restater *r, const Inst *inst, Opcode op) {
  declare_capability(r->module, CapabilityGroupNonUniformArithmetic);
  return emit(&r->b, op, inst->type, inst->operands, inst->count);
}

static Inst *restate(Restater *r, const Inst *inst) {
  switch (inst->op) {
  case OpGroupIAddNonUniformAMD: return reduce(r, inst, OpGroupNonUniformIAdd);
  case OpGroupFAddNonUniformAMD: return reduce(r, inst, OpGroupNonUniformFAdd);
  case OpGroupFMinNonUniformAMD: return reduce(r, inst, OpGroupNonUniformFMin);
  case OpGroupUMinNonUniformAMD: return reduce(r, inst, OpGroupNonUniformUMin);
  case OpGroupSMinNonUniformAMD: return reduce(r, inst, OpGroupNonUniformSMin);
  case OpGroupFMaxNonUniformAMD: return reduce(r, inst, OpGroupNonUniformFMax);
  case OpGroupUMaxNonUniformAMD: return reduce(r, inst, OpGroupNonUniformUMax);
  case OpGroupSMaxNonUniformAMD: return reduce(r, inst, OpGroupNonUniformSMax);
  case AMDBallot_SwizzleInvocationsAMD: return swizzle_in_quad(r, inst);
  case AMDBallot_SwizzleInvocationsMaskedAMD: return swizzle_by_masks(r, inst);
  case AMDBallot_MbcntAMD: return count_bits_below(r, inst);
  case AMDBallot_WriteInvocationAMD:
    return emit_select(&r->b, test(r, OpIEqual, load_builtin(r, BuiltInSubgroupLocalInvocationId), inst_arg(inst, 2)),
                       inst_arg(inst, 1), inst_arg(inst, 0));
  case AMDMinMax_FMin3AMD: return of_three(r, inst, GLSL_FMin);
  case AMDMinMax_UMin3AMD: return of_three(r, inst, GLSL_UMin);
  case AMDMinMax_SMin3AMD: return of_three(r, inst, GLSL_SMin);
  case AMDMinMax_FMax3AMD: return of_three(r, inst, GLSL_FMax);
  case AMDMinMax_UMax3AMD: return of_three(r, inst, GLSL_UMax);
  case AMDMinMax_SMax3AMD: return of_three(r, inst, GLSL_SMax);
  case AMDMinMax_FMid3AMD: return median(r, inst, GLSL_FMin, GLSL_FMax, GLSL_FClamp);
  case AMDMinMax_UMid3AMD: return median(r, inst, GLSL_UMin, GLSL_UMax, GLSL_UClamp);
  case AMDMinMax_SMid3AMD: return median(r, inst, GLSL_SMin, GLSL_SMax, GLSL_SClamp);
  case AMDGcn_CubeFaceIndexAMD: return cube_face_index(r, inst);
  case AMDGcn_CubeFaceCoordAMD: return cube_face_coordinates(r, inst);
  case AMDGcn_TimeAMD:
    declare_capability(r->module, CapabilityShaderClockKHR);
    return EMIT(&r->b, OpReadClockKHR, inst->type, ID(make_u32(r->module, ScopeSubgroup)));
  default: return NULL;
  }
}

static bool is_amd_name(const Inst *declaration) {
  for (size_t i = 0; i < COUNT_OF(EXTENSIONS); i++)
    if (strcmp(inst_text(declaration, 0), EXTENSIONS[i]) == 0) return true;
  return false;
}

static bool is_vector_of(const Inst *inst, uint32_t i, bool floats, uint32_t lanes) {
  Inst *type = i == UINT32_MAX ? inst->type : inst_arg(inst, i)->type;
  return type && (floats ? type_is_float(type) : type_is_int(type)) && (type_lanes(type) == lanes || !lanes);
}

/* No validator checks the types of these instructions. */
static bool is_well_typed(const Inst *inst) {
  switch (inst->op) {
  case AMDBallot_SwizzleInvocationsAMD: return is_vector_of(inst, 1, false, 4) && inst_arg(inst, 0)->type == inst->type;
  case AMDBallot_SwizzleInvocationsMaskedAMD:
    return is_vector_of(inst, 1, false, 3) && inst_arg(inst, 0)->type == inst->type;
  case AMDBallot_MbcntAMD: return is_vector_of(inst, 0, false, 1) && is_vector_of(inst, UINT32_MAX, false, 1);
  case AMDBallot_WriteInvocationAMD:
    return is_vector_of(inst, 2, false, 1) && inst_arg(inst, 0)->type == inst->type &&
           inst_arg(inst, 1)->type == inst->type;
  case AMDGcn_CubeFaceIndexAMD:
    return is_vector_of(inst, 0, true, 3) && inst->type == type_scalar(inst_arg(inst, 0)->type);
  case AMDGcn_CubeFaceCoordAMD: return is_vector_of(inst, 0, true, 3) && is_vector_of(inst, UINT32_MAX, true, 2);
  default: return true;
  }
}

static void find_fragment_functions(Restater *r, Arena *scratch) {
  for_each_entry_point(entry, r->module) {
    FunctionVec reached = {0};
    if (entry_model(entry) == ExecutionModelFragment)
      call_order(r->module, entry_function(entry), scratch, &reached, NULL);
    for (uint32_t i = 0; i < reached.count; i++) map_add(r->fragment_functions, &reached.items[i]->inst);
  }
}

static bool needs_groups(const Inst *inst) {
  const Requirement *need = &grammar_requirements[op_info(inst_op(inst))->requirement];
  return need->capability_count && grammar_numbers[need->capabilities] == CapabilityGroups;
}

void replace_amd_extensions(Module *m, PassCall *call) {
  (void)call;
  bool declared = false;
  for_each_in_section(extension, m, SECTION_EXTENSIONS) declared |= is_amd_name(extension);
  for_each_in_section(import, m, SECTION_IMPORTS) declared |= is_amd_name(import);
  if (!declared && !has_capability(m, CapabilityGroups)) return;
  for_each_function(fn, m)
    for_each_block(block, fn)
      for_each_inst(inst, block)
        if (!is_well_typed(inst)) fail(&m->errors, "%s has operands of the wrong type", op_name(inst_op(inst)));

  uint64_t edits = m->edits;
  Arena *scratch = scratch_open(m);
  Restater r = {m, .fragment_functions = map_new(scratch)};
  find_fragment_functions(&r, scratch);
  bool uses_groups = false;
  for_each_function(fn, m) {
    for_each_block(block, fn) {
      for_each_inst(inst, block) {
        if (!inst->type || inst->op == OpPhi || inst->op == OpVariable) continue;
        r.b = builder_before(m, inst);
        Inst *value = restate(&r, inst);
        uses_groups |= !value && needs_groups(inst);
        if (!value) continue;
        copy_notes(m, value, inst);
        inst_replace(m, inst, value);
      }
    }
  }
  scratch_close(scratch);
  for_each_in_section(import, m, SECTION_IMPORTS)
    if (is_amd_name(import)) inst_remove(m, import);
  for (size_t i = 0; i < COUNT_OF(EXTENSIONS); i++) remove_extension(m, EXTENSIONS[i]);
  if (m->edits == edits) return;
  /* Vulkan has that capability only through the ballot extension. */
  if (!uses_groups && m->structured) remove_capability(m, CapabilityGroups);
  m->version = MAX(m->version, SPIRV_VERSION(1, 3));
}
