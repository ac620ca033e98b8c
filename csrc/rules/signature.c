#include "rules/signature.h"

#include <string.h>

#define BOOLS                                                                                                          \
  { FORM_BOOL, .width = 1 }
#define INTS                                                                                                           \
  { FORM_INT }
#define FLOATS                                                                                                         \
  { FORM_FLOAT }

/* clang-format off */
static Signature core_signature(Opcode op) {
  switch (op) {
  case OpSNegate: case OpNot: case OpIAdd: case OpISub: case OpIMul: case OpSDiv: case OpSRem: case OpSMod:
  case OpBitwiseOr: case OpBitwiseXor: case OpBitwiseAnd: return (Signature){"Tt", INTS};
  case OpUDiv: case OpUMod: return (Signature){"TT", {FORM_INT, SIGN_UNSIGNED}};
  case OpShiftLeftLogical: case OpShiftRightLogical: case OpShiftRightArithmetic: return (Signature){"Ttn", INTS};
  case OpBitFieldInsert: return (Signature){"TTTk", INTS, SHADERS_32_BITS};
  case OpBitFieldSExtract: case OpBitFieldUExtract: return (Signature){"TTk", INTS, SHADERS_32_BITS};
  case OpBitReverse: return (Signature){"TT", INTS, SHADERS_32_BITS};
  case OpBitCount: return (Signature){"nT", INTS, SHADERS_32_BITS};
  case OpIEqual: case OpINotEqual: case OpUGreaterThan: case OpSGreaterThan: case OpUGreaterThanEqual:
  case OpSGreaterThanEqual: case OpULessThan: case OpSLessThan: case OpULessThanEqual: case OpSLessThanEqual:
    return (Signature){"Bt", INTS};
  case OpFNegate: case OpFAdd: case OpFSub: case OpFMul: case OpFDiv: case OpFRem: case OpFMod: case OpFmaKHR:
    return (Signature){"TT", FLOATS};
  case OpIsNan: case OpIsInf: case OpIsFinite: case OpIsNormal: case OpSignBitSet: case OpLessOrGreater: case OpOrdered:
  case OpUnordered: case OpFOrdEqual: case OpFUnordEqual: case OpFOrdNotEqual: case OpFUnordNotEqual:
  case OpFOrdLessThan: case OpFUnordLessThan: case OpFOrdGreaterThan: case OpFUnordGreaterThan:
  case OpFOrdLessThanEqual: case OpFUnordLessThanEqual: case OpFOrdGreaterThanEqual: case OpFUnordGreaterThanEqual:
    return (Signature){"BT", FLOATS};
  case OpLogicalEqual: case OpLogicalNotEqual: case OpLogicalOr: case OpLogicalAnd: case OpLogicalNot:
    return (Signature){"TT", BOOLS};
  case OpAny: case OpAll: return (Signature){"sT", BOOLS, ONLY_VECTORS};
  case OpSelect: return (Signature){"TCT", {0}, ANY_SHAPE};
  case OpCopyObject: case OpFreezeKHR: case OpUndef: return (Signature){"TT", {0}, ANY_SHAPE};
  case OpConvertFToU: return (Signature){"uT", FLOATS};
  case OpConvertFToS: return (Signature){"nT", FLOATS};
  case OpConvertSToF: case OpConvertUToF: return (Signature){"FT", INTS};
  case OpUConvert: return (Signature){"uT", INTS, CHANGES_WIDTH};
  case OpSConvert: return (Signature){"nT", INTS, CHANGES_WIDTH};
  case OpSatConvertSToU: case OpSatConvertUToS: return (Signature){"nT", INTS};
  case OpFConvert: return (Signature){"FT", FLOATS, CHANGES_WIDTH};
  case OpBitcast: return (Signature){"XT", {0}, ANY_SHAPE | CHANGES_WIDTH};
  case OpVectorTimesScalar: return (Signature){"TTs", FLOATS, ONLY_VECTORS};
  case OpDot: return (Signature){"sT", FLOATS, ONLY_VECTORS};
  case OpMatrixTimesScalar: return (Signature){"TTs", FLOATS, ONLY_MATRICES};
  case OpMatrixTimesVector: return (Signature){"cTr", FLOATS, ONLY_MATRICES};
  case OpVectorTimesMatrix: return (Signature){"rcT", FLOATS, ONLY_MATRICES};
  case OpMatrixTimesMatrix: return (Signature){"Tlg", FLOATS, ONLY_MATRICES};
  case OpOuterProduct: return (Signature){"Tcr", FLOATS, ONLY_MATRICES};
  case OpTranspose: return (Signature){"RT", FLOATS, ONLY_MATRICES};
  case OpCompositeExtract: return (Signature){"sTL", {0}, ONLY_VECTORS};
  case OpCompositeInsert: return (Signature){"TsTL", {0}, ONLY_VECTORS};
  case OpCompositeConstruct: case OpConstantComposite: return (Signature){"Tp", {0}, ONLY_VECTORS};
  case OpVectorShuffle: return (Signature){"TppL", {0}, ONLY_VECTORS};
  case OpVectorExtractDynamic: return (Signature){"sTk", {0}, ONLY_VECTORS};
  case OpVectorInsertDynamic: return (Signature){"TTsk", {0}, ONLY_VECTORS};
  default: return (Signature){0};
  }
}

static Signature glsl_signature(Opcode op) {
  if (op >= GLSL_Radians && op <= GLSL_Log2) return (Signature){"TT", FLOATS, NOT_64_BITS};
  switch (op) {
  case GLSL_SAbs: case GLSL_SSign: case GLSL_UMin: case GLSL_SMin: case GLSL_UMax: case GLSL_SMax: case GLSL_UClamp:
  case GLSL_SClamp: return (Signature){"Tt", INTS};
  case GLSL_FindILsb: case GLSL_FindSMsb: case GLSL_FindUMsb: return (Signature){"Tt", {FORM_INT, .width = 32}};
  case GLSL_Ldexp: return (Signature){"TTn", FLOATS};
  case GLSL_Length: case GLSL_Distance: return (Signature){"sT", FLOATS};
  case GLSL_Cross: return (Signature){"TT", {FORM_FLOAT, .lanes = 3}};
  case GLSL_Refract: return (Signature){"TTTs", FLOATS};
  case GLSL_Determinant: return (Signature){"sT", FLOATS, ONLY_MATRICES};
  case GLSL_MatrixInverse: return (Signature){"TT", FLOATS, ONLY_MATRICES};
  case GLSL_PackSnorm4x8: case GLSL_PackUnorm4x8: return (Signature){"zT", {FORM_FLOAT, 0, 32, 4}};
  case GLSL_UnpackSnorm4x8: case GLSL_UnpackUnorm4x8: return (Signature){"Tz", {FORM_FLOAT, 0, 32, 4}};
  case GLSL_PackSnorm2x16: case GLSL_PackUnorm2x16: case GLSL_PackHalf2x16:
    return (Signature){"zT", {FORM_FLOAT, 0, 32, 2}};
  case GLSL_UnpackSnorm2x16: case GLSL_UnpackUnorm2x16: case GLSL_UnpackHalf2x16:
    return (Signature){"Tz", {FORM_FLOAT, 0, 32, 2}};
  case GLSL_PackDouble2x32: return (Signature){"dT", {FORM_INT, 0, 32, 2}};
  case GLSL_UnpackDouble2x32: return (Signature){"Td", {FORM_INT, 0, 32, 2}};
  case GLSL_Modf: case GLSL_ModfStruct: case GLSL_Frexp: case GLSL_FrexpStruct: case GLSL_IMix:
  case GLSL_InterpolateAtCentroid: case GLSL_InterpolateAtSample: case GLSL_InterpolateAtOffset: return (Signature){0};
  default: return (Signature){"TT", FLOATS};
  }
}

static Signature opencl_signature(Opcode op) {
  if (op >= OpenCL_half_cos && op <= OpenCL_native_tan) return (Signature){"TT", {FORM_FLOAT, .width = 32}};
  if (op >= OpenCL_s_mad24 && op <= OpenCL_u_mul24) return (Signature){"TT", {FORM_INT, .width = 32}};
  switch (op) {
  case OpenCL_ldexp: case OpenCL_pown: case OpenCL_rootn: return (Signature){"TTn", FLOATS};
  case OpenCL_ilogb: return (Signature){"nT", FLOATS};
  case OpenCL_distance: case OpenCL_length: case OpenCL_fast_distance: case OpenCL_fast_length:
    return (Signature){"sT", FLOATS};
  case OpenCL_cross: case OpenCL_normalize: case OpenCL_fast_normalize: return (Signature){"TT", FLOATS};
  case OpenCL_nan: case OpenCL_u_upsample: case OpenCL_s_upsample: return (Signature){0};
  default:
    if (!op_is(op, TRAIT_LANEWISE)) return (Signature){0};
    return (Signature){"TT", {op < OpenCL_s_abs ? FORM_FLOAT : FORM_INT}};
  }
}
/* clang-format on */

Signature signature_of(Opcode op) {
  if (op >= GLSL_Round && op <= GLSL_NClamp) return glsl_signature(op);
  if (op >= OpenCL_acos && op <= OpenCL_u_mad_hi) return opencl_signature(op);
  if (op_is(op, TRAIT_DERIVATIVE) || op == OpQuantizeToF16) return (Signature){"TT", {FORM_FLOAT, .width = 32}};
  return core_signature(op);
}

char operand_role(const Signature *signature, uint32_t i) {
  if (!signature->roles) return '*';
  return signature->roles[MIN(i + 1, strlen(signature->roles) - 1)];
}

bool signature_allows(const Module *m, const Signature *signature, Form principal) {
  uint32_t flags = signature->flags;
  if (!form_fits(principal, signature->domain)) return false;
  if (flags & ANY_SHAPE) return true;
  if (principal.kind == FORM_OTHER || (principal.columns > 1) != !!(flags & ONLY_MATRICES)) return false;
  if (flags & (ONLY_VECTORS | ONLY_MATRICES) && principal.lanes < 2) return false;
  if (flags & NOT_64_BITS && principal.width == 64) return false;
  return !(flags & SHADERS_32_BITS && m->structured && principal.width != 32);
}

static Form reshaped(Form form, uint8_t lanes, uint8_t columns) {
  if (form.kind == FORM_OTHER) return (Form){0};
  form.lanes = lanes;
  form.columns = columns;
  return form;
}

Form role_form(char role, Form principal) {
  uint8_t lanes = principal.kind == FORM_OTHER || principal.columns > 1 ? 1 : principal.lanes;
  switch (role) {
  case 'T': return principal;
  case 't': return without_sign(principal);
  case 's': return reshaped(principal, 1, 1);
  case 'p': return reshaped(principal, 0, 1);
  case 'B':
  case 'C': return (Form){FORM_BOOL, 0, 1, lanes, 1};
  case 'n': return (Form){FORM_INT, 0, 0, lanes, 1};
  case 'u': return (Form){FORM_INT, SIGN_UNSIGNED, 0, lanes, 1};
  case 'F': return (Form){FORM_FLOAT, 0, 0, lanes, 1};
  case 'k': return (Form){FORM_INT, 0, 0, 1, 1};
  case 'z': return (Form){FORM_INT, 0, 32, 1, 1};
  case 'd': return (Form){FORM_FLOAT, 0, 64, 1, 1};
  case 'c': return reshaped(principal, principal.lanes, 1);
  case 'r': return reshaped(principal, principal.columns, 1);
  case 'R': return reshaped(principal, principal.columns, principal.lanes);
  case 'l': return reshaped(principal, principal.lanes, 0);
  case 'g': return reshaped(principal, 0, principal.columns);
  default: return (Form){0};
  }
}

Form principal_form(char role, Form form) {
  switch (role) {
  case 'T': return form;
  case 't': return without_sign(form);
  case 's':
  case 'p': return reshaped(form, 0, 0);
  case 'C': return (Form){.lanes = form.lanes > 1 ? form.lanes : 0};
  case 'B':
  case 'n':
  case 'u':
  case 'F': return (Form){.lanes = form.lanes};
  case 'c':
  case 'l': return reshaped(form, form.lanes, 0);
  case 'r': return reshaped(form, 0, form.lanes);
  case 'R': return reshaped(form, form.columns, form.lanes);
  case 'g': return reshaped(form, 0, form.columns);
  default: return (Form){0};
  }
}
