/* Sorts opcodes into families, checks shapes, and runs lane-wise instructions lane by lane. */
#include "eval/step.h"

typedef enum Family { UNKNOWN, INTEGERS, REALS, TESTS, CONVERSIONS, GEOMETRY, PACKING, MOVEMENT } Family;

/* Sets of lane kinds. */
enum {
  BOOL = 1 << LANE_BOOL,
  INT = 1 << LANE_INT,
  IEEE = 1 << LANE_FLOAT,
  FLOAT = IEEE | 1 << LANE_BFLOAT16 | 1 << LANE_E4M3 | 1 << LANE_E5M2,
  ANY = BOOL | INT | FLOAT,
};

/* As an arity: two operands or more. */
enum { VARIADIC = 0 };

typedef struct Signature {
  uint8_t family, arity;
  uint8_t in, out; /* What the first operand and the result may be. */
  bool pair;
} Signature;

static inline Signature signature_of(Opcode op) {
  /* clang-format off */
  switch (op) {
  case OpSNegate: case OpNot: case OpBitReverse: case OpBitCount: case OpUCountLeadingZerosINTEL:
  case OpUCountTrailingZerosINTEL: case GLSL_SAbs: case GLSL_SSign: case GLSL_FindILsb: case GLSL_FindSMsb:
  case GLSL_FindUMsb: case OpenCL_s_abs: case OpenCL_u_abs: case OpenCL_clz: case OpenCL_ctz: case OpenCL_popcount:
    return (Signature){INTEGERS, 1, INT, INT};
  case OpIAdd: case OpISub: case OpIMul: case OpUDiv: case OpSDiv: case OpUMod: case OpSRem: case OpSMod:
  case OpShiftRightLogical: case OpShiftRightArithmetic: case OpShiftLeftLogical: case OpBitwiseOr: case OpBitwiseXor:
  case OpBitwiseAnd: case OpAbsISubINTEL: case OpAbsUSubINTEL: case OpIAddSatINTEL: case OpUAddSatINTEL:
  case OpIAverageINTEL: case OpUAverageINTEL: case OpIAverageRoundedINTEL: case OpUAverageRoundedINTEL:
  case OpISubSatINTEL: case OpUSubSatINTEL: case OpIMul32x16INTEL: case OpUMul32x16INTEL: case GLSL_UMin:
  case GLSL_SMin: case GLSL_UMax: case GLSL_SMax: case OpenCL_rotate: case OpenCL_s_abs_diff: case OpenCL_u_abs_diff:
  case OpenCL_s_add_sat: case OpenCL_u_add_sat: case OpenCL_s_sub_sat: case OpenCL_u_sub_sat: case OpenCL_s_hadd:
  case OpenCL_u_hadd: case OpenCL_s_rhadd: case OpenCL_u_rhadd: case OpenCL_s_min: case OpenCL_u_min: case OpenCL_s_max:
  case OpenCL_u_max: case OpenCL_s_mul_hi: case OpenCL_u_mul_hi: case OpenCL_s_upsample: case OpenCL_u_upsample:
  case OpenCL_s_mul24: case OpenCL_u_mul24:
    return (Signature){INTEGERS, 2, INT, INT};
  case OpIAddCarry: case OpISubBorrow: case OpUMulExtended: case OpSMulExtended:
    return (Signature){INTEGERS, 2, INT, INT, true};
  case OpBitFieldSExtract: case OpBitFieldUExtract: case GLSL_UClamp: case GLSL_SClamp: case AMDMinMax_UMin3AMD:
  case AMDMinMax_SMin3AMD: case AMDMinMax_UMax3AMD: case AMDMinMax_SMax3AMD: case AMDMinMax_UMid3AMD:
  case AMDMinMax_SMid3AMD: case OpenCL_s_clamp: case OpenCL_u_clamp: case OpenCL_s_mad_hi: case OpenCL_u_mad_hi:
  case OpenCL_s_mad_sat: case OpenCL_u_mad_sat: case OpenCL_s_mad24: case OpenCL_u_mad24:
    return (Signature){INTEGERS, 3, INT, INT};
  case OpenCL_bitselect:
    return (Signature){INTEGERS, 3, ANY, ANY};
  case OpBitFieldInsert:
    return (Signature){INTEGERS, 4, INT, INT};
  case OpIEqual: case OpINotEqual: case OpUGreaterThan: case OpSGreaterThan: case OpUGreaterThanEqual:
  case OpSGreaterThanEqual: case OpULessThan: case OpSLessThan: case OpULessThanEqual: case OpSLessThanEqual:
    return (Signature){INTEGERS, 2, INT, BOOL};
  case OpLogicalNot:
    return (Signature){INTEGERS, 1, BOOL, BOOL};
  case OpLogicalEqual: case OpLogicalNotEqual: case OpLogicalOr: case OpLogicalAnd:
    return (Signature){INTEGERS, 2, BOOL, BOOL};
  case OpFNegate: case GLSL_Round: case GLSL_RoundEven: case GLSL_Trunc: case GLSL_FAbs: case GLSL_FSign:
  case GLSL_Floor: case GLSL_Ceil: case GLSL_Fract: case GLSL_Radians: case GLSL_Degrees: case GLSL_Sin: case GLSL_Cos:
  case GLSL_Tan: case GLSL_Asin: case GLSL_Acos: case GLSL_Atan: case GLSL_Sinh: case GLSL_Cosh: case GLSL_Tanh:
  case GLSL_Asinh: case GLSL_Acosh: case GLSL_Atanh: case GLSL_Exp: case GLSL_Log: case GLSL_Exp2: case GLSL_Log2:
  case GLSL_Sqrt: case GLSL_InverseSqrt: case OpenCL_acos: case OpenCL_acosh: case OpenCL_acospi: case OpenCL_asin:
  case OpenCL_asinh: case OpenCL_asinpi: case OpenCL_atan: case OpenCL_atanh: case OpenCL_atanpi: case OpenCL_cbrt:
  case OpenCL_ceil: case OpenCL_cos: case OpenCL_cosh: case OpenCL_cospi: case OpenCL_erfc: case OpenCL_erf:
  case OpenCL_exp: case OpenCL_exp2: case OpenCL_exp10: case OpenCL_expm1: case OpenCL_fabs: case OpenCL_floor:
  case OpenCL_lgamma: case OpenCL_log: case OpenCL_log2: case OpenCL_log10: case OpenCL_log1p: case OpenCL_logb:
  case OpenCL_rint: case OpenCL_round: case OpenCL_rsqrt: case OpenCL_sin: case OpenCL_sinh: case OpenCL_sinpi:
  case OpenCL_sqrt: case OpenCL_tan: case OpenCL_tanh: case OpenCL_tanpi: case OpenCL_tgamma: case OpenCL_trunc:
  case OpenCL_degrees: case OpenCL_radians: case OpenCL_sign: case OpenCL_half_cos: case OpenCL_native_cos:
  case OpenCL_half_exp: case OpenCL_native_exp: case OpenCL_half_exp2: case OpenCL_native_exp2: case OpenCL_half_exp10:
  case OpenCL_native_exp10: case OpenCL_half_log: case OpenCL_native_log: case OpenCL_half_log2:
  case OpenCL_native_log2: case OpenCL_half_log10: case OpenCL_native_log10: case OpenCL_half_recip:
  case OpenCL_native_recip: case OpenCL_half_rsqrt: case OpenCL_native_rsqrt: case OpenCL_half_sin:
  case OpenCL_native_sin: case OpenCL_half_sqrt: case OpenCL_native_sqrt: case OpenCL_half_tan: case OpenCL_native_tan:
    return (Signature){REALS, 1, IEEE, IEEE};
  case GLSL_Modf: case GLSL_ModfStruct: case GLSL_Frexp: case GLSL_FrexpStruct: case OpenCL_fract: case OpenCL_frexp:
  case OpenCL_lgamma_r: case OpenCL_modf: case OpenCL_sincos:
    return (Signature){REALS, 1, IEEE, IEEE, true};
  case OpFAdd: case OpFSub: case OpFMul: case OpFDiv: case OpFRem: case OpFMod: case OpVectorTimesScalar:
  case OpMatrixTimesScalar: case GLSL_Atan2: case GLSL_Pow: case GLSL_FMin: case GLSL_FMax: case GLSL_NMin:
  case GLSL_NMax: case GLSL_Step: case GLSL_Ldexp: case OpenCL_atan2: case OpenCL_atan2pi: case OpenCL_copysign:
  case OpenCL_fdim: case OpenCL_fmax: case OpenCL_fmin: case OpenCL_fmod: case OpenCL_hypot: case OpenCL_ldexp:
  case OpenCL_maxmag: case OpenCL_minmag: case OpenCL_nextafter: case OpenCL_pow: case OpenCL_pown: case OpenCL_powr:
  case OpenCL_remainder: case OpenCL_rootn: case OpenCL_fmax_common: case OpenCL_fmin_common: case OpenCL_step:
  case OpenCL_half_divide: case OpenCL_native_divide: case OpenCL_half_powr: case OpenCL_native_powr:
    return (Signature){REALS, 2, IEEE, IEEE};
  case OpenCL_remquo:
    return (Signature){REALS, 2, IEEE, IEEE, true};
  case OpFmaKHR: case GLSL_FClamp: case GLSL_NClamp: case GLSL_FMix: case GLSL_SmoothStep: case GLSL_Fma:
  case AMDMinMax_FMin3AMD: case AMDMinMax_FMax3AMD: case AMDMinMax_FMid3AMD: case OpenCL_fma: case OpenCL_mad:
  case OpenCL_fclamp: case OpenCL_mix: case OpenCL_smoothstep:
    return (Signature){REALS, 3, IEEE, IEEE};
  case OpIsNan: case OpIsInf: case OpIsFinite: case OpIsNormal: case OpSignBitSet:
    return (Signature){TESTS, 1, IEEE, BOOL};
  case OpLessOrGreater: case OpOrdered: case OpUnordered: case OpFOrdEqual: case OpFUnordEqual: case OpFOrdNotEqual:
  case OpFUnordNotEqual: case OpFOrdGreaterThan: case OpFUnordGreaterThan: case OpFOrdGreaterThanEqual:
  case OpFUnordGreaterThanEqual: case OpFOrdLessThan: case OpFUnordLessThan: case OpFOrdLessThanEqual:
  case OpFUnordLessThanEqual:
    return (Signature){TESTS, 2, IEEE, BOOL};
  case OpUConvert: case OpSConvert: case OpSatConvertSToU: case OpSatConvertUToS:
    return (Signature){CONVERSIONS, 1, INT, INT};
  case OpConvertSToF: case OpConvertUToF: case OpConvertBF16ToFINTEL: case OpenCL_nan:
    return (Signature){CONVERSIONS, 1, INT, FLOAT};
  case OpConvertFToU: case OpConvertFToS: case OpConvertFToBF16INTEL: case OpenCL_ilogb:
    return (Signature){CONVERSIONS, 1, FLOAT, INT};
  case OpFConvert: case OpQuantizeToF16:
    return (Signature){CONVERSIONS, 1, FLOAT, FLOAT};
  case GLSL_Determinant: case GLSL_MatrixInverse: case GLSL_Length: case GLSL_Normalize: case OpenCL_length:
  case OpenCL_fast_length: case OpenCL_normalize: case OpenCL_fast_normalize:
    return (Signature){GEOMETRY, 1, IEEE, IEEE};
  case OpDot: case OpVectorTimesMatrix: case OpMatrixTimesVector: case OpMatrixTimesMatrix: case OpOuterProduct:
  case GLSL_Distance: case GLSL_Cross: case GLSL_Reflect: case OpenCL_cross: case OpenCL_distance:
  case OpenCL_fast_distance:
    return (Signature){GEOMETRY, 2, IEEE, IEEE};
  case GLSL_FaceForward: case GLSL_Refract:
    return (Signature){GEOMETRY, 3, IEEE, IEEE};
  case OpBitcast: case GLSL_PackSnorm4x8: case GLSL_PackUnorm4x8: case GLSL_PackSnorm2x16: case GLSL_PackUnorm2x16:
  case GLSL_PackHalf2x16: case GLSL_PackDouble2x32: case GLSL_UnpackSnorm4x8: case GLSL_UnpackUnorm4x8:
  case GLSL_UnpackSnorm2x16: case GLSL_UnpackUnorm2x16: case GLSL_UnpackHalf2x16: case GLSL_UnpackDouble2x32:
    return (Signature){PACKING, 1, ANY, ANY};
  case OpSDot: case OpUDot: case OpSUDot: case OpSDotAccSat: case OpUDotAccSat: case OpSUDotAccSat:
    return (Signature){PACKING, VARIADIC, INT, INT};
  case OpCopyObject: case OpFreezeKHR: case OpArithmeticFenceEXT: case OpTranspose:
  case OpCompositeConstructReplicateEXT:
    return (Signature){MOVEMENT, 1, ANY, ANY};
  case OpAny: case OpAll:
    return (Signature){MOVEMENT, 1, BOOL, BOOL};
  case OpExpectKHR: case OpVectorExtractDynamic: case OpenCL_shuffle:
    return (Signature){MOVEMENT, 2, ANY, ANY};
  case OpSelect: case OpVectorInsertDynamic: case OpenCL_select: case OpenCL_shuffle2:
    return (Signature){MOVEMENT, 3, ANY, ANY};
  case OpCompositeConstruct: case OpCompositeExtract: case OpCompositeInsert: case OpVectorShuffle:
    return (Signature){MOVEMENT, VARIADIC, ANY, ANY};
  default: return (Signature){UNKNOWN};
  }
  /* clang-format on */
}

bool can_evaluate(Opcode op) { return signature_of(op).family != UNKNOWN; }
bool returns_pair(Opcode op) { return signature_of(op).pair; }

/* What becomes of a lane with undefined operands, which `unknown` has a bit for. */
static void spread_undefined(Step *s, const uint64_t *x, uint32_t unknown) {
  bool one_known = unknown == 1 || unknown == 2;
  uint64_t known = x[unknown == 1], ones = low_bits(s->in.width);
  switch (s->op) {
  case OpBitwiseAnd:
  case OpLogicalAnd:
  case OpIMul:
  case GLSL_UMin:
    if (one_known && known == 0) return;
    break;
  case OpBitwiseOr:
  case OpLogicalOr:
  case GLSL_UMax:
    if (one_known && known == ones) return;
    break;
  case OpUDiv:
  case OpUMod:
    if (unknown != 1) trap(s);
    break;
  case OpSDiv:
  case OpSRem:
  case OpSMod:
    if (unknown != 1 || known == ones) trap(s);
    break;
  case OpConvertFToU:
  case OpConvertFToS:
    if (!s->modes->saturated) trap(s);
    break;
  default: break;
  }
  undefined_lane(s);
}

static uint64_t compute_lane(Step *s, Family family, const uint64_t *x) {
  if (family == INTEGERS) return integer_lane(s, x);
  if (family == REALS) return real_lane(s, x);
  return family == TESTS ? real_test_lane(s, x) : convert_lane(s, x);
}

/* A scalar operand serves every lane. */
static bool evaluate_lanes(Step *s, Signature signature, Value *result) {
  for (uint32_t i = 0; i < signature.arity; i++)
    if (s->args[i].shape.lanes != s->out.lanes && s->args[i].shape.lanes != 1) return false;
  if (signature.pair && result[1].shape.lanes != s->out.lanes) return false;
  for (uint32_t lane = 0; lane < s->out.lanes; lane++) {
    uint64_t x[4] = {0};
    uint32_t unknown = 0;
    for (uint32_t i = 0; i < signature.arity; i++) {
      uint32_t from = s->args[i].shape.lanes == 1 ? 0 : lane;
      x[i] = s->args[i].lanes[from];
      unknown |= (uint32_t)lane_undefined(&s->args[i], from) << i;
    }
    uint64_t bits = compute_lane(s, (Family)signature.family, x);
    if (unknown) spread_undefined(s, x, unknown);
    if (signature.pair) put_lane(&(Step){.flags = s->flags}, &result[1], lane, s->second);
    put_lane(s, result, lane, bits);
  }
  return true;
}

Outcome evaluate(Opcode op, const Value *args, uint32_t count, const Modes *modes, Value *result) {
  static const Modes PLAIN;
  Signature signature = signature_of(op);
  if (signature.family == UNKNOWN || (signature.arity == VARIADIC ? count < 2 : count != signature.arity))
    return OUTCOME_UNSUPPORTED;
  Step s = {.op = op, .modes = modes ? modes : &PLAIN, .args = args, .in = args->shape, .out = result->shape};
  if (!(signature.in >> s.in.kind & 1) || !(signature.out >> s.out.kind & 1)) return OUTCOME_UNSUPPORTED;
  for (uint32_t i = 0; i <= signature.pair; i++) result[i].undefined = result[i].disputed = 0;
  bool fits;
  switch (signature.family) {
  case GEOMETRY: fits = evaluate_geometry(&s, result); break;
  case PACKING: fits = evaluate_packing(&s, count, result); break;
  case MOVEMENT: fits = evaluate_movement(&s, count, result); break;
  default: fits = evaluate_lanes(&s, signature, result);
  }
  if (!fits) return OUTCOME_UNSUPPORTED;
  return s.flags & STEP_TRAPS ? OUTCOME_UNDEFINED_BEHAVIOUR
         : result->undefined  ? OUTCOME_UNDEFINED_VALUE
                              : OUTCOME_DEFINED;
}
