/* All that stands outside the bodies of functions. Types come first, since every other check reads their shapes. */
#include "analysis/verifier.h"

static bool is_fixed_value(const Inst *inst) {
  return inst->type && (inst_is(inst, TRAIT_GLOBAL) || inst->op == OpUndef || inst->op == OpPoisonKHR);
}

static Shape member_shape(Verifier *v, const Inst *type, uint32_t i, uint32_t allowed, const char *expected) {
  Shape shape = type_shape(v, inst_arg(type, i));
  REQUIRE(v, type, shape & allowed, "operand %u must be %s", i + 1, expected);
  return shape;
}

static void verify_length(Verifier *v, const Inst *type, uint32_t i) {
  const Inst *length = inst_arg(type, i);
  REQUIRE(v, type, is_fixed_value(length) && length->type->op == OpTypeInt, "operand %u must be an integer constant",
          i + 1);
  if (type->op != OpTypeArray || !is_constant(length)) return;
  int64_t count;
  REQUIRE(v, type, constant_index(length, &count) && (count > 0 || (count && !type_is_signed(length->type))),
          "the length must be at least 1");
}

static Shape scalar_shape(Verifier *v, const Inst *type) {
  uint32_t width = inst_word(type, 0);
  bool is_ieee = type->op == OpTypeFloat && type->count == 1;
  REQUIRE(v, type,
          is_ieee ? width == 16 || width == 32 || width == 64 : width && width <= (type->op == OpTypeInt ? 64 : 16),
          "a width of %u bits is not supported", width);
  REQUIRE(v, type, type->op != OpTypeInt || inst_word(type, 1) <= 1, "the signedness must be 0 or 1");
  REQUIRE(v, type, type->op != OpTypeInt || !inst_word(type, 1) || !has_capability(v->module, CapabilityKernel),
          "with the Kernel capability, the signedness must be 0");
  return make_shape(type->op == OpTypeInt ? SHAPE_INT : SHAPE_FLOAT, 1, width);
}

static Shape lanes_shape(Verifier *v, const Inst *type, uint32_t lanes) {
  Shape lane = member_shape(v, type, 0, SHAPE_BOOL | SHAPE_NUMBER | SHAPE_POINTER, "a scalar type");
  REQUIRE(v, type, shape_lanes(lane) == 1, "operand 1 must be a scalar type");
  return make_shape(lane & SHAPE_POINTER ? SHAPE_OTHER : lane & SHAPE_TYPE, lanes, shape_width(lane));
}

static void verify_matrix_type(Verifier *v, const Inst *type) {
  uint32_t rows = shape_lanes(member_shape(v, type, 0, SHAPE_FLOAT, "a vector of floats"));
  REQUIRE(v, type, rows >= 2 && rows <= 4 && inst_word(type, 1) >= 2 && inst_word(type, 1) <= 4,
          "a matrix has 2 to 4 rows and columns");
}

static Shape check_type(Verifier *v, const Inst *type) {
  switch (type->op) {
  case OpTypeVoid: return SHAPE_VOID;
  case OpTypeBool: return make_shape(SHAPE_BOOL, 1, 0);
  case OpTypeInt:
  case OpTypeFloat: return scalar_shape(v, type);
  case OpTypeVector:
    REQUIRE(v, type, inst_word(type, 1) >= 2, "a vector has at least 2 components");
    REQUIRE(v, type, inst_word(type, 1) <= MAX_VECTOR_LANES, "it passes the limit of %d components", MAX_VECTOR_LANES);
    return lanes_shape(v, type, inst_word(type, 1));
  case OpTypeVectorIdEXT:
  case OpTypeCooperativeMatrixKHR:
  case OpTypeCooperativeMatrixNV:
    for (uint32_t i = 1; i < type->count; i++) verify_length(v, type, i);
    return lanes_shape(v, type, 0);
  case OpTypePointer:
    REQUIRE(v, type, inst_is(inst_arg(type, 1), TRAIT_TYPE), "operand 2 must be a type");
    return make_shape(SHAPE_POINTER, 1, 0);
  case OpTypeUntypedPointerKHR: return make_shape(SHAPE_POINTER, 1, 0);
  case OpTypeFunction:
    for (uint32_t i = 0; i < type->count; i++) member_shape(v, type, i, i ? SHAPE_VALUE : SHAPE_TYPE, "a type of data");
    return SHAPE_VOID;
  case OpTypeMatrix: verify_matrix_type(v, type); break;
  case OpTypeImage: member_shape(v, type, 0, SHAPE_NUMBER | SHAPE_VOID, "a number type or void"); break;
  case OpTypeSampledImage: REQUIRE(v, type, inst_arg(type, 0)->op == OpTypeImage, "operand 1 must be an image"); break;
  case OpTypeArray: verify_length(v, type, 1); /* fall through */
  case OpTypeRuntimeArray:
  case OpTypeNodePayloadArrayAMDX:
  case OpTypeTensorARM: member_shape(v, type, 0, SHAPE_VALUE, "a type of data"); break;
  case OpTypeGraphARM:
    REQUIRE(v, type, inst_word(type, 0) < type->count, "it has fewer types than inputs");
    /* fall through */
  case OpTypeStruct:
    for (uint32_t i = type->op == OpTypeGraphARM; i < type->count; i++)
      member_shape(v, type, i, SHAPE_VALUE, "a type of data");
    break;
  default: break;
  }
  return make_shape(SHAPE_OTHER, 1, 0);
}

/* Whether a cycle may pass from `inst` to its operand `def`. */
static bool may_refer_ahead(const Verifier *v, const Inst *inst, const Inst *def) {
  if (is_function(def)) return true;
  if (inst->op == OpTypePointer) {
    if (def->op != OpTypeStruct) return false;
    for_each_note(note, inst)
      if (note->op == OpTypeForwardPointer) return true;
    return !v->module->structured || type_storage(inst) == StorageClassPhysicalStorageBuffer;
  }
  if (!is_debug(inst)) return inst->op == OpExtInst || inst->op == OpExtInstWithForwardRefsKHR;
  Opcode op = debug_op(inst);
  return def->op != inst->op || (op != ShaderDebug_DebugInlinedAt && op != ShaderDebug_DebugLexicalBlock);
}

static void finish_global(Verifier *v, const Inst *inst) {
  Shape shape = SHAPE_CHECKED;
  if (inst_is(inst, TRAIT_TYPE)) {
    uint32_t depth = 0;
    for_each_arg(arg, inst) {
      REQUIRE(v, inst, !is_function(arg), "a type cannot name a function");
      if (!may_refer_ahead(v, inst, arg)) depth = MAX(depth, shape_depth(type_shape(v, arg)) + 1);
    }
    REQUIRE(v, inst, depth <= MAX_TYPE_DEPTH, "it passes the limit of %d nested types", MAX_TYPE_DEPTH);
    shape |= check_type(v, inst) | depth << 24;
  }
  map_put_number(v->shapes, inst, shape);
}

static void open_global(Verifier *v, const Inst *inst) {
  verify_global_form(v, inst);
  map_put_number(v->shapes, inst, SHAPE_OPEN);
  vec_push(v->scratch, &v->open_globals, (Visit){inst, 0, inst->flags & INST_DECORATED ? first_note(inst) : NULL});
}

/* The writer puts the id in a decoration before its target. A counter need not stand there. */
static void open_decoration(Verifier *v, const Inst *note) {
  if (note->op != OpDecorateId) return;
  verify_global_form(v, note);
  const Inst *def = inst_arg(note, note->count - 1U);
  if (!def || is_function(def) || inst_word(note, 0) == DecorationCounterBuffer) return;
  REQUIRE(v, note, type_shape(v, def) != SHAPE_OPEN, "its target is defined in terms of itself");
  if (!type_shape(v, def)) open_global(v, def);
}

void verify_with_dependencies(Verifier *v, const Inst *global) {
  if (!type_shape(v, global)) open_global(v, global);
  while (v->open_globals.count) {
    const Inst *inst = vec_last(&v->open_globals).inst;
    uint32_t i = vec_last(&v->open_globals).next++;
    if (i > inst->count) {
      const Inst *note = vec_last(&v->open_globals).note;
      if (note) {
        vec_last(&v->open_globals).note = note->next;
        open_decoration(v, note);
      } else {
        finish_global(v, vec_pop(&v->open_globals).inst);
      }
      continue;
    }
    const Inst *def = i < inst->count ? inst_arg(inst, i) : inst->type;
    if (!def || type_shape(v, def) & SHAPE_CHECKED || (i < inst->count && may_refer_ahead(v, inst, def))) continue;
    REQUIRE(v, inst, !type_shape(v, def), "it is defined in terms of itself");
    open_global(v, def);
  }
}

/* Checks the nested operation as if it stood alone. */
static void verify_spec_operation(Verifier *v, const Inst *inst) {
  Inst nested = *inst;
  nested.op = (uint16_t)op_from_number(SetCore, inst_word(inst, 0));
  nested.operands++;
  nested.count--;
  bool is_pure = !(op_info(inst_op(&nested))->effects & ~EFFECT_UNSAFE);
  REQUIRE(v, inst, is_pure || nested.op == OpCooperativeMatrixLengthKHR, "%s is not allowed here",
          op_name(inst_op(&nested)));
  v->stand_in = &nested;
  v->stands_for = inst;
  verify_signature(v, &nested);
  v->stand_in = NULL;
}

static void verify_global_value(Verifier *v, const Inst *inst) {
  bool non_semantic = inst_is(inst, TRAIT_DEBUG) || is_non_semantic(inst);
  REQUIRE(v, inst,
          non_semantic || inst_is(inst, TRAIT_GLOBAL | TRAIT_VARIABLE) || is_fixed_value(inst) ||
              inst->op == OpTypeStructContinuedINTEL,
          "it cannot stand outside a function");
  if (inst->op == OpSpecConstantOp) verify_spec_operation(v, inst);
  else verify_signature(v, inst);
  if (inst->op != OpConstantComposite && inst->op != OpConstantCompositeReplicateEXT) return;
  for_each_arg(member, inst)
    REQUIRE(v, inst,
            is_constant(member) || is_undef(member) || member->op == OpPoisonKHR || !v->module->structured ||
                tolerate_illegal(v),
            "its members must be constants, and not specialization constants");
}

static void verify_function_header(Verifier *v, const Function *fn) {
  const Inst *inst = &fn->inst;
  if (inst->op == OpGraphARM) {
    REQUIRE(v, inst, inst->type->op == OpTypeGraphARM, "its type must be a graph type");
    REQUIRE(v, inst, entry_block(fn) && fn->blocks.first == fn->blocks.last && !fn->parameters.first,
            "a graph is one block, and has no parameters");
    return;
  }
  const Inst *type = function_type(fn);
  REQUIRE(v, inst, type->op == OpTypeFunction, "operand 2 must be a function type");
  REQUIRE(v, inst, inst->type == inst_arg(type, 0), "its result type is not that of its function type");
  uint32_t count = 0;
  for_each_parameter(parameter, fn) {
    REQUIRE(v, parameter, parameter->op == OpFunctionParameter, "it stands among the parameters");
    verify_form(v, parameter);
    verify_notes(v, parameter);
    REQUIRE(v, parameter, ++count < type->count && parameter->type == inst_arg(type, count),
            "the function's type has no such parameter");
  }
  REQUIRE(v, inst, count + 1 == type->count || tolerate_illegal(v), "it has %u parameters, but its type has %u", count,
          type->count - 1);
}

static void verify_entry_point(Verifier *v, const Inst *entry) {
  const Function *fn = entry_function(entry);
  REQUIRE(v, entry, fn->inst.op == (entry->op == OpGraphEntryPointARM ? OpGraphARM : OpFunction),
          "it does not name a %s", entry->op == OpGraphEntryPointARM ? "graph" : "function");
  for (uint32_t i = entry_interface_start(entry); i < entry->count; i++)
    REQUIRE(v, entry, inst_is(inst_arg(entry, i), TRAIT_VARIABLE), "operand %u must be a global variable", i + 1);
}

/* Void, scalars, vectors and matrices. */
static void note_plain_type(Verifier *v, const Inst *type) {
  uint64_t first = !type->count ? 0 : inst_arg(type, 0) ? inst_arg(type, 0)->index : inst_word(type, 0);
  uint64_t second = type->count > 1 ? inst_word(type, 1) + 1 : 0;
  uint64_t key = second << 32 ^ first << 3 ^ (uint64_t)(type->op - OpTypeVoid);
  if (table_get(&v->plain_types, key)) v->repeated_type = type;
  else table_add(v->scratch, &v->plain_types, key, (void *)type);
}

static void verify_mode(Verifier *v, const Inst *mode) {
  REQUIRE(v, mode, inst_arg(mode, 0)->op == OpFunction, "it does not name a function");
  if (inst_word(mode, 1) == ExecutionModeLocalSizeId)
    for (uint32_t i = 2; i < mode->count; i++) verify_length(v, mode, i);
}

static void verify_declaration(Verifier *v, const Inst *inst, Section section) {
  if (section != SECTION_GLOBALS) verify_global_form(v, inst);
  if (inst->extras) verify_notes(v, inst);
  REQUIRE(v, inst, inst_section(inst) == section, "it stands in the wrong section of the module");
  switch (section) {
  case SECTION_ENTRY_POINTS: verify_entry_point(v, inst); break;
  case SECTION_MODES: verify_mode(v, inst); break;
  case SECTION_GLOBALS:
  case SECTION_TRAILER:
    if (!inst_is(inst, TRAIT_TYPE)) verify_global_value(v, inst);
    else if (inst->op <= OpTypeMatrix) note_plain_type(v, inst);
    break;
  case SECTION_FUNCTIONS: verify_function_header(v, (const Function *)inst); break;
  case SECTION_MARKS:
    if (inst->op == OpLine) REQUIRE(v, inst, inst_arg(inst, 0)->op == OpString, "operand 1 must be an OpString");
    else if (is_debug(inst)) verify_debug(v, inst);
    break;
  default:
    if (inst->op == OpSource && inst->count > 2)
      REQUIRE(v, inst, inst_arg(inst, 2)->op == OpString, "operand 3 must be an OpString");
  }
}

void verify_declarations(Verifier *v) {
  uint32_t memory_models = 0;
  for_each_in_section(inst, v->module, SECTION_MEMORY_MODEL) memory_models += inst->op == OpMemoryModel;
  REQUIRE(v, NULL, memory_models == 1, "a module needs exactly one OpMemoryModel");
  const Inst *first = v->module->sections[SECTION_MEMORY_MODEL].first;
  REQUIRE(v, first, first->op == OpMemoryModel, "it must follow OpMemoryModel");
  for_each_global(global, v->module) verify_with_dependencies(v, global);
  for (Section section = 0; section < SECTION_COUNT; section++)
    for_each_in_section(inst, v->module, section) verify_declaration(v, inst, section);
}
