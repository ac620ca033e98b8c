/* Conversions between kinds and widths of numbers, and the instructions that pack several into one. */
#include "eval/step.h"

static uint64_t resize(const Step *s, uint64_t a, bool from_signed, bool to_signed, bool saturated) {
  int64_t number = sign_extend(a, s->in.width);
  uint64_t most = low_bits(s->out.width) >> to_signed;
  if (!from_signed || number >= 0) return saturated ? MIN(a, most) : a;
  return (uint64_t)(saturated ? MAX(number, to_signed ? -(int64_t)most - 1 : 0) : number);
}

static double to_whole(const Step *s, double a) {
  switch (s->modes->rounded ? s->modes->rounding[0] : FPRoundingModeRTZ) {
  case FPRoundingModeRTE: return rint(a);
  case FPRoundingModeRTP: return ceil(a);
  case FPRoundingModeRTN: return floor(a);
  default: return trunc(a);
  }
}

static uint64_t to_integer(Step *s, double a, bool is_signed) {
  double whole = to_whole(s, a), end = ldexp(1, s->out.width - is_signed);
  if (whole >= (is_signed ? -end : 0) && whole < end) return whole < 0 ? (uint64_t)(int64_t)whole : (uint64_t)whole;
  if (!s->modes->saturated) return trap(s);
  uint64_t most = low_bits(s->out.width) >> is_signed;
  return isnan(a) ? 0 : a > 0 ? most : is_signed ? most + 1 : 0;
}

static uint64_t converted(Step *s, double nearest, double error) {
  double largest = largest_float(s->out);
  if (s->modes->saturated && fabs(nearest) > largest) return float_to_bits(s->out, copysign(largest, nearest));
  return real_bits(s, real_round(s, nearest, error));
}

static uint64_t from_integer(Step *s, uint64_t a, bool is_signed) {
  bool negative = is_signed && sign_extend(a, s->in.width) < 0;
  uint64_t magnitude = negative ? -a & low_bits(s->in.width) : a;
  double nearest = (double)magnitude;
  double error = nearest >= 0x1p64 || (uint64_t)nearest > magnitude ? -1 : (uint64_t)nearest < magnitude;
  return negative ? converted(s, -nearest, -error) : converted(s, nearest, error);
}

/* The specification leaves open how it rounds and the sign of a flushed denormal; devices agree on the nearest. */
static uint64_t quantize(Step *s, double a) {
  Shape half = float_shape(16);
  double rounded = float_from_bits(half, float_to_bits(half, a));
  dispute_if(s, rounding_of(s->modes, half) != FPRoundingModeRTE && rounded != a);
  return real_bits(s, is_denormal(half, a) ? copysign(0, a) : rounded);
}

/* What zero and NaN give is up to the device. */
static uint64_t exponent_of(Step *s, double a) {
  dispute_if(s, a == 0 || isnan(a));
  return (uint64_t)(a == 0 ? INT32_MIN : isfinite(a) ? ilogb(a) : INT32_MAX);
}

uint64_t convert_lane(Step *s, const uint64_t *x) {
  static const Shape BFLOAT = {LANE_BFLOAT16, 16, 1, 0};
  switch (s->op) {
  case OpUConvert: return resize(s, x[0], false, false, s->modes->saturated);
  case OpSConvert: return resize(s, x[0], true, true, s->modes->saturated);
  case OpSatConvertSToU: return resize(s, x[0], true, false, true);
  case OpSatConvertUToS: return resize(s, x[0], false, true, true);
  case OpConvertUToF: return from_integer(s, x[0], false);
  case OpConvertSToF: return from_integer(s, x[0], true);
  case OpConvertBF16ToFINTEL: return real_bits(s, float_from_bits(BFLOAT, x[0]));
  case OpenCL_nan: return float_to_bits(s->out, NAN);
  default: break;
  }
  double a = real_read(s, s->in, x[0]);
  switch (s->op) {
  case OpConvertFToU: return to_integer(s, a, false);
  case OpConvertFToS: return to_integer(s, a, true);
  case OpFConvert: return converted(s, a, 0);
  case OpQuantizeToF16: return quantize(s, a);
  case OpConvertFToBF16INTEL: return float_to_bits(BFLOAT, a);
  case OpenCL_ilogb: return exponent_of(s, a);
  default: return trap(s);
  }
}

/* Lower lanes hold lower bits. */
static bool bitcast(Step *s, Value *result) {
  uint32_t from = s->in.width, to = s->out.width, piece = MIN(from, to);
  if (from * s->in.lanes != to * s->out.lanes || piece < 8) return false;
  for (uint32_t lane = 0; lane < s->out.lanes; lane++) {
    uint64_t bits = 0;
    for (uint32_t done = 0; done < to; done += piece) {
      uint32_t at = lane * to + done;
      bits |= s->args->lanes[at / from] >> at % from << done;
      if (lane_undefined(s->args, at / from)) undefined_lane(s);
    }
    put_lane(s, result, lane, bits);
  }
  return true;
}

static uint64_t pack_field(Step *s, double a, uint32_t width) {
  if (s->op == GLSL_PackHalf2x16) {
    uint64_t bits = float_to_bits(float_shape(16), a);
    dispute_if(s, bits != float_encode(float_shape(16), a, FPRoundingModeRTZ) || is_denormal(float_shape(16), a));
    return isnan(a) ? undefined_lane(s) : bits;
  }
  if (isnan(a)) return undefined_lane(s);
  bool is_signed = s->op == GLSL_PackSnorm4x8 || s->op == GLSL_PackSnorm2x16;
  double scaled = (float)(fmin(fmax(a, is_signed ? -1 : 0), 1) * (double)(low_bits(width) >> is_signed));
  dispute_if(s, rint(scaled) != round(scaled));
  return (uint64_t)(int64_t)rint(scaled) & low_bits(width);
}

static bool pack(Step *s, uint32_t fields, Value *result) {
  if (s->in.lanes != fields || s->in.kind != LANE_FLOAT || s->out.lanes != 1) return false;
  uint64_t bits = 0;
  for (uint32_t i = 0; i < fields; i++)
    bits |= pack_field(s, real_read(s, s->in, s->args->lanes[i]), 32 / fields) << i * 32 / fields;
  if (s->args->undefined) undefined_lane(s);
  put_lane(s, result, 0, bits);
  return true;
}

static double unpack_field(Step *s, uint64_t field, uint32_t width) {
  if (s->op == GLSL_UnpackHalf2x16) return real_read(s, float_shape(16), field);
  if (s->op == GLSL_UnpackUnorm4x8 || s->op == GLSL_UnpackUnorm2x16)
    return real_divide(s, (double)field, (double)low_bits(width));
  return fmax(real_divide(s, (double)sign_extend(field, width), (double)low_bits(width - 1)), -1);
}

static bool unpack(Step *s, uint32_t fields, Value *result) {
  if (s->out.lanes != fields || s->out.kind != LANE_FLOAT) return false;
  uint32_t width = 32 / fields;
  for (uint32_t i = 0; i < fields; i++) {
    if (s->args->undefined) undefined_lane(s);
    put_lane(s, result, i, real_bits(s, unpack_field(s, s->args->lanes[0] >> i * width & low_bits(width), width)));
  }
  return true;
}

/* A scalar operand of an integer dot product packs four bytes. */
static uint64_t factor(const Value *v, uint32_t i, bool is_signed) {
  bool packed = v->shape.lanes == 1;
  uint64_t bits = packed ? v->lanes[0] >> 8 * i & 0xFF : v->lanes[i];
  return is_signed ? (uint64_t)sign_extend(bits, packed ? 8 : v->shape.width) : bits;
}

static bool integer_dot(Step *s, uint32_t count, Value *result) {
  bool accumulates = s->op == OpSDotAccSat || s->op == OpUDotAccSat || s->op == OpSUDotAccSat;
  bool first_signed = s->op != OpUDot && s->op != OpUDotAccSat,
       second_signed = s->op == OpSDot || s->op == OpSDotAccSat;
  if (count < 2U + accumulates || s->in.lanes != s->args[1].shape.lanes || s->out.lanes != 1) return false;
  uint64_t sum = 0;
  double reach = 0; /* No order of summing can get further from zero. */
  for (uint32_t i = 0; i < (s->in.lanes == 1 ? 4U : s->in.lanes); i++) {
    uint64_t a = factor(&s->args[0], i, first_signed), b = factor(&s->args[1], i, second_signed);
    sum += a * b;
    reach += fabs((first_signed ? (double)(int64_t)a : (double)a) * (second_signed ? (double)(int64_t)b : (double)b));
  }
  if (s->args[0].undefined || s->args[1].undefined) undefined_lane(s);
  if (accumulates) {
    if (s->args[2].undefined || reach >= ldexp(1, s->out.width - first_signed)) undefined_lane(s);
    sum = add_saturated(sum & low_bits(s->out.width), s->args[2].lanes[0], s->out.width, first_signed);
  }
  put_lane(s, result, 0, sum);
  return true;
}

bool evaluate_packing(Step *s, uint32_t count, Value *result) {
  switch (s->op) {
  case OpBitcast:
  case GLSL_PackDouble2x32:
  case GLSL_UnpackDouble2x32: return bitcast(s, result);
  case GLSL_PackSnorm4x8:
  case GLSL_PackUnorm4x8: return pack(s, 4, result);
  case GLSL_PackSnorm2x16:
  case GLSL_PackUnorm2x16:
  case GLSL_PackHalf2x16: return pack(s, 2, result);
  case GLSL_UnpackSnorm4x8:
  case GLSL_UnpackUnorm4x8: return unpack(s, 4, result);
  case GLSL_UnpackSnorm2x16:
  case GLSL_UnpackUnorm2x16:
  case GLSL_UnpackHalf2x16: return unpack(s, 2, result);
  default: return integer_dot(s, count, result);
  }
}
