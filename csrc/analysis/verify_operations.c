/* The rules of types and indices that a signature cannot state. Every operand is known to fit its signature. */
#include "analysis/verifier.h"

static Inst *arg_type(const Inst *inst, uint32_t i) { return inst_arg(inst, i)->type; }

static bool is_aggregate(const Inst *type) { return type->op == OpTypeStruct || is_array(type); }

static bool is_vector(const Inst *type) { return type->op == OpTypeVector || type->op == OpTypeVectorIdEXT; }

/* The type of every member, for a composite that is no struct; otherwise NULL. */
static Inst *element_type(const Inst *type) {
  switch (type->op) {
  case OpTypeVector:
  case OpTypeVectorIdEXT:
  case OpTypeMatrix:
  case OpTypeArray:
  case OpTypeRuntimeArray:
  case OpTypeNodePayloadArrayAMDX:
  case OpTypeCooperativeMatrixKHR:
  case OpTypeCooperativeMatrixNV: return inst_arg(type, 0);
  default: return NULL;
  }
}

/* Whether two types differ only in decorations, storage classes and the details of images. */
static bool logically_match(Verifier *v, const Inst *a, const Inst *b, uint32_t depth) {
  if (a == b) return true;
  if (a->op != b->op || a->count != b->count || depth > MAX_TYPE_DEPTH) return false;
  if (a->op == OpTypeImage) return true;
  if (a->op != OpTypePointer && !is_aggregate(a)) return operands_equal(a->operands, b->operands, a->count);
  uint64_t pair = (uint64_t)a->index << 32 | b->index;
  if (table_get(&v->matched, pair)) return true;
  table_put(v->scratch, &v->matched, pair, (void *)a); /* A mismatch ends the whole check. */
  if (a->op == OpTypePointer) return logically_match(v, type_pointee(a), type_pointee(b), depth + 1);
  if (type_member_count(a) != type_member_count(b)) return false;
  if (a->op == OpTypeArray && !type_member_count(a) && inst_arg(a, 1) != inst_arg(b, 1)) return false;
  for (uint32_t i = 0; i < (a->op == OpTypeStruct ? a->count : 1U); i++)
    if (!logically_match(v, inst_arg(a, i), inst_arg(b, i), depth + 1)) return false;
  return true;
}

static bool types_agree(Verifier *v, const Inst *found, const Inst *expected) {
  if (found == expected) return true;
  return type_shape(v, found) & type_shape(v, expected) & (SHAPE_POINTER | SHAPE_OTHER) &&
         logically_match(v, found, expected, 0) && tolerate_illegal(v);
}

void verify_operand_type(Verifier *v, const Inst *inst, uint32_t i, const Inst *expected) {
  const Inst *def = inst_arg(inst, i);
  REQUIRE(v, inst, !is_function(def) && type_shape(v, def->type) & SHAPE_VALUE, "operand %u must be a value", i + 1);
  REQUIRE(v, inst, types_agree(v, def->type, expected), "operand %u has the wrong type", i + 1);
}

static void verify_result_type(Verifier *v, const Inst *inst, const Inst *expected) {
  REQUIRE(v, inst, types_agree(v, inst->type, expected), "the result has the wrong type");
}

/* Composites. */

static const Inst *verify_member(Verifier *v, const Inst *inst, const Inst *type, uint32_t i, uint64_t index) {
  REQUIRE(v, inst, type->op == OpTypeStruct || element_type(type), "operand %u indexes what is no composite", i + 1);
  uint64_t count = type_member_count(type);
  REQUIRE(v, inst, index < count || (!count && type->op != OpTypeStruct), "the index in operand %u is out of range",
          i + 1);
  return type->op == OpTypeStruct ? inst_arg(type, (uint32_t)index) : element_type(type);
}

/* The type that the literal indices from operand `first` lead to. */
static const Inst *follow_literals(Verifier *v, const Inst *inst, uint32_t first) {
  REQUIRE(v, inst, first < inst->count, "it needs an index");
  const Inst *type = arg_type(inst, first - 1);
  for (uint32_t i = first; i < inst->count; i++) type = verify_member(v, inst, type, i, inst_word(inst, i));
  return type;
}

static void verify_vector_construct(Verifier *v, const Inst *inst) {
  uint32_t lanes = 0;
  bool known = inst->type->op == OpTypeVector;
  for (uint32_t i = 0; i < inst->count; i++) {
    Inst *type = arg_type(inst, i);
    REQUIRE(v, inst, (is_vector(type) ? element_type(type) : type) == element_type(inst->type),
            "operand %u has the wrong component type", i + 1);
    known = known && type->op != OpTypeVectorIdEXT;
    lanes += type_lanes(type);
  }
  REQUIRE(v, inst, !known || lanes == type_lanes(inst->type), "its operands have %u components, but the result has %u",
          lanes, type_lanes(inst->type));
  REQUIRE(v, inst, !known || inst->count >= 2 || tolerate_illegal(v), "it needs at least two operands");
}

static void verify_construct(Verifier *v, const Inst *inst) {
  const Inst *type = inst->type;
  if (type->op == OpTypeTensorARM) return;
  REQUIRE(v, inst, type->op == OpTypeStruct || (element_type(type) && type->op != OpTypeRuntimeArray),
          "the result must be a composite");
  uint64_t count = type_member_count(type);
  REQUIRE(v, inst, count || type->op == OpTypeStruct ? inst->count == count : inst->count > 0,
          "it has %u operands, which is not the number of members", inst->count);
  for (uint32_t i = 0; i < inst->count; i++)
    verify_operand_type(v, inst, i, inst_arg(type, type->op == OpTypeStruct ? i : 0));
}

static void verify_replicate(Verifier *v, const Inst *inst) {
  const Inst *type = inst->type;
  if (type->op == OpTypeTensorARM) return;
  REQUIRE(v, inst, type->op == OpTypeStruct || element_type(type), "the result must be a composite");
  for (uint32_t i = 0; i < (type->op == OpTypeStruct ? type->count : 1U); i++)
    verify_operand_type(v, inst, 0, inst_arg(type, i));
}

static void verify_shuffle(Verifier *v, const Inst *inst) {
  const Inst *types[] = {inst->type, arg_type(inst, 0), arg_type(inst, 1)};
  bool known = true;
  for (size_t i = 0; i < COUNT_OF(types); i++) {
    REQUIRE(v, inst, is_vector(types[i]) && element_type(types[i]) == element_type(inst->type),
            "the result and operands must be vectors of one component type");
    known = known && types[i]->op == OpTypeVector;
  }
  REQUIRE(v, inst, inst->type->op != OpTypeVector || inst->count - 2U == type_lanes(inst->type),
          "it must select as many components as the result has");
  for (uint32_t i = 2; known && i < inst->count; i++)
    REQUIRE(v, inst,
            inst_word(inst, i) < type_lanes(types[1]) + type_lanes(types[2]) || inst_word(inst, i) == UINT32_MAX,
            "the index in operand %u is out of range", i + 1);
}

static void verify_select(Verifier *v, const Inst *inst) {
  Shape condition = type_shape(v, arg_type(inst, 0));
  uint32_t lanes = shape_lanes(condition);
  REQUIRE(v, inst, condition & SHAPE_BOOL && (lanes == 1 || lanes == shape_lanes(type_shape(v, inst->type))),
          "the condition must be boolean, with one component or as many as the result");
  bool is_composite = inst->type->op == OpTypeStruct || element_type(inst->type);
  REQUIRE(v, inst, lanes != 1 || !is_composite || v->module->version >= SPIRV_VERSION(1, 4) || tolerate_illegal(v),
          "before SPIR-V 1.4 a scalar condition cannot select a composite");
  verify_operand_type(v, inst, 1, inst->type);
  verify_operand_type(v, inst, 2, inst->type);
}

/* Arithmetic. */

static void verify_bitcast(Verifier *v, const Inst *inst) {
  Shape to = type_shape(v, inst->type);
  Shape from = type_shape(v, arg_type(inst, 0));
  if ((to | from) & SHAPE_POINTER) {
    REQUIRE(v, inst, !((to | from) & SHAPE_TYPE & ~(SHAPE_POINTER | SHAPE_INT)), "a pointer casts only to integers");
    return;
  }
  REQUIRE(v, inst, to & SHAPE_NUMBER && from & SHAPE_NUMBER, "it casts only numbers and pointers");
  REQUIRE(v, inst,
          shape_lanes(to) * shape_width(to) == shape_lanes(from) * shape_width(from) ||
              (!shape_lanes(to) && !shape_lanes(from)),
          "the result and operand differ in size");
}

static void verify_change_of_width(Verifier *v, const Inst *inst) {
  const Inst *from = arg_type(inst, 0);
  bool differs = inst->op == OpFConvert ? from != inst->type
                                        : shape_width(type_shape(v, from)) != shape_width(type_shape(v, inst->type));
  REQUIRE(v, inst, differs || !shape_lanes(type_shape(v, from)), "the result must differ from the operand in width");
}

typedef struct Dimensions {
  const Inst *scalar;
  uint32_t rows, columns;
} Dimensions;

/* A vector is one column. */
static Dimensions dimensions(Verifier *v, const Inst *inst, const Inst *type, Opcode expected) {
  REQUIRE(v, inst, type->op == expected, "it has a %s where it needs an %s", op_name(inst_op(type)), op_name(expected));
  Inst *column = expected == OpTypeMatrix ? inst_arg(type, 0) : (Inst *)type;
  return (Dimensions){type_scalar(column), type_lanes(column), column == type ? 1 : inst_word(type, 1)};
}

static Dimensions transposed(Dimensions d) { return (Dimensions){d.scalar, d.columns, d.rows}; }

static void verify_product(Verifier *v, const Inst *inst) {
  bool row_vector = inst->op == OpVectorTimesMatrix;
  bool outer = inst->op == OpOuterProduct;
  bool column_vector = inst->op == OpMatrixTimesVector;
  Dimensions left = dimensions(v, inst, arg_type(inst, 0), row_vector || outer ? OpTypeVector : OpTypeMatrix);
  Dimensions right = dimensions(v, inst, arg_type(inst, 1), column_vector || outer ? OpTypeVector : OpTypeMatrix);
  Dimensions result = dimensions(v, inst, inst->type, row_vector || column_vector ? OpTypeVector : OpTypeMatrix);
  if (row_vector) left = transposed(left);
  if (row_vector) result = transposed(result);
  if (outer) right = transposed(right);
  REQUIRE(v, inst, left.scalar == result.scalar && right.scalar == result.scalar, "the component types differ");
  REQUIRE(v, inst, left.columns == right.rows && left.rows == result.rows && right.columns == result.columns,
          "the dimensions do not fit");
}

static void verify_matrix_function(Verifier *v, const Inst *inst) {
  Dimensions matrix = dimensions(v, inst, arg_type(inst, 0), OpTypeMatrix);
  Dimensions result = inst->op == OpTranspose ? dimensions(v, inst, inst->type, OpTypeMatrix) : matrix;
  REQUIRE(v, inst, result.rows == matrix.columns && result.columns == matrix.rows, "the dimensions do not fit");
  REQUIRE(v, inst, matrix.scalar == (inst->op == GLSL_Determinant ? inst->type : result.scalar),
          "the component types differ");
}

static void verify_matrix_scale(Verifier *v, const Inst *inst) {
  bool cooperative = !shape_lanes(type_shape(v, inst->type));
  verify_operand_type(v, inst, 1,
                      cooperative ? element_type(inst->type) : dimensions(v, inst, inst->type, OpTypeMatrix).scalar);
}

static bool is_exponent_for(Verifier *v, const Inst *exponent, const Inst *value) {
  return type_shape(v, exponent) & SHAPE_INT &&
         shape_lanes(type_shape(v, exponent)) == shape_lanes(type_shape(v, value));
}

static void verify_pair_result(Verifier *v, const Inst *inst) {
  const Inst *pair = inst->type;
  REQUIRE(v, inst, pair->op == OpTypeStruct && pair->count == 2, "the result must be a struct of two members");
  const Inst *first = inst_arg(pair, 0);
  const Inst *second = inst_arg(pair, 1);
  REQUIRE(v, inst, inst->op == GLSL_FrexpStruct ? is_exponent_for(v, second, first) : second == first,
          "the second member of the result has the wrong type");
  REQUIRE(v, inst, op_info(inst_op(inst))->set == SetGLSL || type_shape(v, first) & SHAPE_INT,
          "the members of the result must be integer");
  for (uint32_t i = 0; i < inst->count; i++) verify_operand_type(v, inst, i, first);
}

static void verify_integer_dot(Verifier *v, const Inst *inst) {
  Shape left = type_shape(v, arg_type(inst, 0));
  Shape right = type_shape(v, arg_type(inst, 1));
  REQUIRE(v, inst, shape_lanes(left) == shape_lanes(right) && shape_width(left) == shape_width(right),
          "the operands differ in size");
}

/* Memory. */

/* What operand `i` points at; NULL if it is untyped. */
static const Inst *pointee(const Inst *inst, uint32_t i) { return type_pointee(arg_type(inst, i)); }

static void verify_variable(Verifier *v, const Inst *inst) {
  REQUIRE(v, inst, (inst->op == OpVariable) == (inst->type->op == OpTypePointer), "it has the wrong kind of pointer");
  REQUIRE(v, inst, variable_storage(inst) == type_storage(inst->type), "its storage class is not that of its type");
  REQUIRE(v, inst, (variable_storage(inst) == StorageClassFunction) == (inst->parent != NULL),
          "Function storage is for the variables in functions, and only for those");
  const Inst *content = variable_content(inst);
  REQUIRE(v, inst,
          content ? content->op != OpTypeFunction && (content->op != OpTypeVoid || inst->parent) : !inst->parent,
          "it must hold a type of data");
  const Inst *initializer = variable_initializer(inst);
  if (!initializer) return;
  REQUIRE(v, inst, !initializer->parent, "its initializer must be a constant or a global variable");
  verify_operand_type(v, inst, inst->count - 1U, content);
}

static void verify_chain(Verifier *v, const Inst *inst, bool untyped, bool has_element) {
  const Inst *base = arg_type(inst, untyped);
  const Inst *type = untyped ? inst_arg(inst, 0) : type_pointee(base);
  REQUIRE(v, inst, type && (inst->type->op == OpTypePointer) != untyped, "it has the wrong kind of pointer");
  REQUIRE(v, inst, type_storage(base) == type_storage(inst->type) || tolerate_illegal(v),
          "the result and the base differ in storage class");
  for (uint32_t i = 1U + untyped + has_element; i < inst->count; i++) {
    int64_t index = 0;
    if (type->op == OpTypeStruct)
      REQUIRE(v, inst, constant_index(inst_arg(inst, i), &index),
              "operand %u indexes a struct, so it must be a constant", i + 1);
    type = verify_member(v, inst, type, i, (uint64_t)index);
  }
  REQUIRE(v, inst, untyped || v->stand_in || types_agree(v, type_pointee(inst->type), type),
          "the result does not point at the type that the indices lead to");
}

static void verify_array_length(Verifier *v, const Inst *inst) {
  const Inst *type = inst->op == OpArrayLength ? pointee(inst, 0) : inst_arg(inst, 0);
  uint32_t member = inst_word(inst, inst->count - 1U);
  REQUIRE(v, inst,
          type && type->op == OpTypeStruct && member < type->count && inst_arg(type, member)->op == OpTypeRuntimeArray,
          "it must name a runtime array in a struct");
}

static void verify_read(Verifier *v, const Inst *inst) {
  if (pointee(inst, 0)) verify_result_type(v, inst, pointee(inst, 0));
}

static void verify_written(Verifier *v, const Inst *inst, uint32_t value) {
  if (pointee(inst, 0)) verify_operand_type(v, inst, value, pointee(inst, 0));
}

static void verify_copy(Verifier *v, const Inst *inst) {
  const Inst *to = pointee(inst, 0);
  const Inst *from = pointee(inst, 1);
  REQUIRE(v, inst, to && from ? types_agree(v, from, to) : to || from, "the pointers must point at one type");
}

static void verify_second_result(Verifier *v, const Inst *inst, bool is_exponent) {
  const Inst *type = pointee(inst, inst->count - 1U);
  REQUIRE(v, inst, !type || (is_exponent ? is_exponent_for(v, type, inst->type) : type == inst->type),
          "its pointer operand points at the wrong type");
}

/* Control flow. */

static void verify_call(Verifier *v, const Inst *inst) {
  REQUIRE(v, inst, inst_arg(inst, 0)->op == OpFunction, "operand 1 must be a function");
  const Inst *type = function_type(call_target(inst));
  REQUIRE(v, inst, inst->count == type->count, "it has %u arguments, but the function takes %u", inst->count - 1U,
          type->count - 1U);
  verify_result_type(v, inst, inst_arg(type, 0));
  for (uint32_t i = 1; i < inst->count; i++) verify_operand_type(v, inst, i, inst_arg(type, i));
}

static void verify_exit(Verifier *v, const Inst *inst) {
  const Inst *fn = &inst_function(inst)->inst;
  REQUIRE(v, inst, (inst->op == OpGraphEndARM) == (fn->op == OpGraphARM), "OpGraphEndARM ends graphs, and only those");
  if (inst->op == OpReturnValue) verify_operand_type(v, inst, 0, fn->type);
  REQUIRE(v, inst, inst->op != OpReturn || fn->type->op == OpTypeVoid, "the function must return a value");
}

static void verify_conditional(Verifier *v, const Inst *inst) {
  REQUIRE(v, inst, inst->count == 3 || inst->count == 5, "it takes two weights or none");
  REQUIRE(v, inst, inst_arg(inst, 1) != inst_arg(inst, 2) || v->module->version < SPIRV_VERSION(1, 6),
          "from SPIR-V 1.6 its targets must differ");
}

static void verify_graph_port(Verifier *v, const Inst *inst) {
  const Inst *graph = &inst_function(inst)->inst;
  REQUIRE(v, inst, graph->op == OpGraphARM, "it must stand in a graph");
  bool is_output = inst->op == OpGraphSetOutputARM;
  uint32_t inputs = inst_word(graph->type, 0);
  int64_t index;
  if (!constant_index(inst_arg(inst, is_output), &index)) return;
  REQUIRE(v, inst, index >= 0 && index < (is_output ? graph->type->count - 1 - inputs : inputs),
          "the graph's type has no such %s", is_output ? "output" : "input");
}

/* It may be stripped, so no code can depend on it. */
static void verify_non_semantic(Verifier *v, const Inst *inst) {
  for_each_use(use, inst)
    REQUIRE(v, use->user, is_non_semantic(use->user) || !is_live(use->user), "it uses a non-semantic result");
}

static void verify_unknown_extended(Verifier *v, const Inst *inst) {
  REQUIRE(v, inst, inst_arg(inst, 0)->op == OpExtInstImport && is_non_semantic(inst),
          "operand 1 must be the import of a NonSemantic set");
  verify_non_semantic(v, inst);
}

void verify_operation(Verifier *v, const Inst *inst) {
  switch (inst->op) {
  case OpCompositeExtract: verify_result_type(v, inst, follow_literals(v, inst, 1)); break;
  case OpCompositeInsert: verify_operand_type(v, inst, 0, follow_literals(v, inst, 2)); break;
  case OpCompositeConstruct: (is_vector(inst->type) ? verify_vector_construct : verify_construct)(v, inst); break;
  case OpConstantComposite:
  case OpSpecConstantComposite: verify_construct(v, inst); break;
  case OpCompositeConstructReplicateEXT:
  case OpConstantCompositeReplicateEXT:
  case OpSpecConstantCompositeReplicateEXT: verify_replicate(v, inst); break;
  case OpVectorShuffle: verify_shuffle(v, inst); break;
  case OpSelect: verify_select(v, inst); break;
  case OpVectorExtractDynamic:
  case OpVectorInsertDynamic:
  case OpVectorTimesScalar:
  case OpDot:
  case OpAny:
  case OpAll: REQUIRE(v, inst, is_vector(arg_type(inst, 0)), "operand 1 must be a vector"); break;
  case OpCopyLogical:
    REQUIRE(v, inst,
            inst->type != arg_type(inst, 0) && is_aggregate(inst->type) &&
                logically_match(v, inst->type, arg_type(inst, 0), 0),
            "the types must differ, and only in their decorations");
    break;
  case OpUndef: REQUIRE(v, inst, inst->type->op != OpTypeVoid || tolerate_illegal(v), "it cannot be void"); break;

  case OpBitcast: verify_bitcast(v, inst); break;
  case OpUConvert:
  case OpSConvert:
  case OpFConvert: verify_change_of_width(v, inst); break;
  case OpVectorTimesMatrix:
  case OpMatrixTimesVector:
  case OpMatrixTimesMatrix:
  case OpOuterProduct: verify_product(v, inst); break;
  case OpTranspose:
  case GLSL_Determinant:
  case GLSL_MatrixInverse: verify_matrix_function(v, inst); break;
  case OpMatrixTimesScalar: verify_matrix_scale(v, inst); break;
  case OpIAddCarry:
  case OpISubBorrow:
  case OpUMulExtended:
  case OpSMulExtended:
  case GLSL_ModfStruct:
  case GLSL_FrexpStruct: verify_pair_result(v, inst); break;
  case OpSDot:
  case OpUDot:
  case OpSUDot:
  case OpSDotAccSat:
  case OpUDotAccSat:
  case OpSUDotAccSat: verify_integer_dot(v, inst); break;

  case OpVariable:
  case OpUntypedVariableKHR: verify_variable(v, inst); break;
  case OpAccessChain:
  case OpInBoundsAccessChain: verify_chain(v, inst, false, false); break;
  case OpPtrAccessChain:
  case OpInBoundsPtrAccessChain: verify_chain(v, inst, false, true); break;
  case OpUntypedAccessChainKHR:
  case OpUntypedInBoundsAccessChainKHR: verify_chain(v, inst, true, false); break;
  case OpUntypedPtrAccessChainKHR:
  case OpUntypedInBoundsPtrAccessChainKHR: verify_chain(v, inst, true, true); break;
  case OpArrayLength:
  case OpUntypedArrayLengthKHR: verify_array_length(v, inst); break;
  case OpLoad: verify_read(v, inst); break;
  case OpStore: verify_written(v, inst, 1); break;
  case OpAtomicStore: verify_written(v, inst, 3); break;
  case OpAtomicFlagTestAndSet:
  case OpAtomicFlagClear: break;
  case GLSL_InterpolateAtCentroid:
  case GLSL_InterpolateAtSample:
  case GLSL_InterpolateAtOffset:
    if (arg_type(inst, 0) == inst->type && tolerate_illegal(v)) break;
    REQUIRE(v, inst, type_is_pointer(arg_type(inst, 0)), "operand 1 must be a pointer");
    verify_read(v, inst);
    break;
  case OpCopyMemory: verify_copy(v, inst); break;
  case GLSL_Modf:
  case OpenCL_fract:
  case OpenCL_modf:
  case OpenCL_sincos: verify_second_result(v, inst, false); break;
  case GLSL_Frexp:
  case OpenCL_frexp:
  case OpenCL_lgamma_r:
  case OpenCL_remquo: verify_second_result(v, inst, true); break;

  case OpFunctionCall: verify_call(v, inst); break;
  case OpReturn:
  case OpReturnValue:
  case OpGraphEndARM: verify_exit(v, inst); break;
  case OpBranchConditional: verify_conditional(v, inst); break;
  case OpGraphInputARM:
  case OpGraphSetOutputARM: verify_graph_port(v, inst); break;
  case OpExtInst:
  case OpExtInstWithForwardRefsKHR: verify_unknown_extended(v, inst); break;
  default:
    if (inst_is(inst, TRAIT_ATOMIC)) verify_read(v, inst);
    else if (is_debug(inst)) verify_debug(v, inst);
    else if (inst_is(inst, TRAIT_NON_SEMANTIC)) verify_non_semantic(v, inst);
  }
}
