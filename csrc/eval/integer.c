/* One lane of the integer and boolean instructions. The caller cuts the result to its width. */
#include "eval/step.h"

static uint64_t signed_max(uint32_t width) { return low_bits(width) >> 1; }
static bool is_negative(uint64_t a, uint32_t width) { return a >> (width - 1) & 1; }
static uint64_t extend(uint64_t a, uint32_t width, bool is_signed) {
  return is_signed ? (uint64_t)sign_extend(a, width) : a;
}

static bool less(uint64_t a, uint64_t b, uint32_t width, bool is_signed) {
  return is_signed ? sign_extend(a, width) < sign_extend(b, width) : a < b;
}
static uint64_t least(uint64_t a, uint64_t b, uint32_t width, bool is_signed) {
  return less(b, a, width, is_signed) ? b : a;
}
static uint64_t most(uint64_t a, uint64_t b, uint32_t width, bool is_signed) {
  return less(a, b, width, is_signed) ? b : a;
}

static uint64_t middle(const uint64_t *x, uint32_t width, bool is_signed) {
  uint64_t low = least(x[0], x[1], width, is_signed), high = most(x[0], x[1], width, is_signed);
  return most(low, least(high, x[2], width, is_signed), width, is_signed);
}

static uint64_t clamp(Step *s, const uint64_t *x, bool is_signed) {
  return less(x[2], x[1], s->in.width, is_signed) ? undefined_lane(s) : middle(x, s->in.width, is_signed);
}

static uint64_t shift_right(uint64_t a, uint64_t count, uint32_t width, bool is_signed) {
  return is_signed && is_negative(a, width) ? ~(~extend(a, width, true) >> count) : a >> count;
}

static uint64_t multiply_high(uint64_t a, uint64_t b, uint32_t width, bool is_signed) {
  if (width <= 32) return extend(a, width, is_signed) * extend(b, width, is_signed) >> width & low_bits(width);
  uint64_t a0 = (uint32_t)a, a1 = a >> 32, b0 = (uint32_t)b, b1 = b >> 32;
  uint64_t cross = a1 * b0 + (a0 * b0 >> 32);
  uint64_t high = a1 * b1 + (cross >> 32) + (((uint32_t)cross + a0 * b1) >> 32);
  return is_signed ? high - (a >> 63 ? b : 0) - (b >> 63 ? a : 0) : high;
}

static bool sum_wraps(uint64_t a, uint64_t b, uint32_t width, bool is_signed) {
  uint64_t sum = (a + b) & low_bits(width);
  return is_signed ? is_negative((sum ^ a) & (sum ^ b), width) : sum < a;
}

static bool difference_wraps(uint64_t a, uint64_t b, uint32_t width, bool is_signed) {
  return is_signed ? is_negative((a ^ b) & (a ^ (a - b)), width) : a < b;
}

/* Whether a number of twice the width needs its high half. */
static bool exceeds(uint64_t high, uint64_t low, uint32_t width, bool is_signed) {
  return high != (is_signed && is_negative(low, width) ? low_bits(width) : 0);
}

static uint64_t limit(bool negative, uint32_t width, bool is_signed) {
  return is_signed ? signed_max(width) + negative : negative ? 0 : low_bits(width);
}

uint64_t add_saturated(uint64_t a, uint64_t b, uint32_t width, bool is_signed) {
  return sum_wraps(a, b, width, is_signed) ? limit(is_signed && is_negative(a, width), width, is_signed) : a + b;
}

static uint64_t subtract_saturated(uint64_t a, uint64_t b, uint32_t width, bool is_signed) {
  return difference_wraps(a, b, width, is_signed) ? limit(!is_signed || is_negative(a, width), width, is_signed)
                                                  : a - b;
}

static uint64_t multiply_add_saturated(const uint64_t *x, uint32_t width, bool is_signed) {
  uint64_t mask = low_bits(width), low = (x[0] * x[1] + x[2]) & mask;
  uint64_t high = multiply_high(x[0], x[1], width, is_signed) + (low < x[2]) - (is_signed && is_negative(x[2], width));
  if (!exceeds(high & mask, low, width, is_signed)) return low;
  return limit(is_signed && is_negative(high, width), width, is_signed);
}

static uint64_t average(uint64_t a, uint64_t b, uint32_t width, bool is_signed, bool round_up) {
  return shift_right(a, 1, width, is_signed) + shift_right(b, 1, width, is_signed) + ((round_up ? a | b : a & b) & 1);
}

static uint64_t distance(uint64_t a, uint64_t b, uint32_t width, bool is_signed) {
  return less(a, b, width, is_signed) ? b - a : a - b;
}

static uint64_t multiply_24(Step *s, uint64_t a, uint64_t b, bool is_signed) {
  uint64_t offset = is_signed ? 1 << 23 : 0;
  dispute_if(s, (uint32_t)(a + offset) >> 24 || (uint32_t)(b + offset) >> 24);
  return a * b;
}

static bool wraps(const Step *s, uint64_t a, uint64_t b, bool is_signed) {
  uint32_t width = s->in.width;
  switch (s->op) {
  case OpIAdd: return sum_wraps(a, b, width, is_signed);
  case OpISub: return difference_wraps(a, b, width, is_signed);
  case OpSNegate: return difference_wraps(0, a, width, is_signed);
  case OpIMul: return exceeds(multiply_high(a, b, width, is_signed), a * b, width, is_signed);
  default: return (shift_right(a << b & low_bits(width), b, width, is_signed) & low_bits(width)) != a;
  }
}

static uint64_t unless_wrapping(Step *s, uint64_t a, uint64_t b, uint64_t result) {
  if (s->modes->no_signed_wrap && wraps(s, a, b, true)) undefined_lane(s);
  if (s->modes->no_unsigned_wrap && wraps(s, a, b, false)) undefined_lane(s);
  return result;
}

static uint64_t divide_signed(Step *s, uint64_t a, uint64_t b) {
  int64_t x = sign_extend(a, s->in.width), y = sign_extend(b, s->in.width);
  if (y == 0 || (y == -1 && a == signed_max(s->in.width) + 1)) return trap(s);
  if (s->op == OpSDiv) return (uint64_t)(x / y);
  int64_t rest = x % y;
  return (uint64_t)(s->op == OpSMod && rest != 0 && (rest < 0) != (y < 0) ? rest + y : rest);
}

static uint64_t bit_field(Step *s, uint64_t base, uint64_t insert, uint64_t offset, uint64_t count) {
  if (offset > s->in.width || count > s->in.width - offset) return undefined_lane(s);
  if (count == 0) return s->op == OpBitFieldInsert ? base : 0;
  uint64_t mask = low_bits((uint32_t)count) << offset;
  if (s->op == OpBitFieldInsert) return (base & ~mask) | (insert << offset & mask);
  return extend((base & mask) >> offset, (uint32_t)count, s->op == OpBitFieldSExtract);
}

static uint64_t bit_length(uint64_t a) {
  uint64_t length = 0;
  for (; a; a >>= 1) length++;
  return length;
}

static uint64_t bit_count(uint64_t a) {
  uint64_t count = 0;
  for (; a; a &= a - 1) count++;
  return count;
}

static uint64_t bit_reverse(uint64_t a, uint32_t width) {
  uint64_t reversed = 0;
  for (uint32_t i = 0; i < width; i++) reversed = reversed << 1 | (a >> i & 1);
  return reversed;
}

static uint64_t rotate(uint64_t a, uint64_t count, uint32_t width) {
  return count ? a << count | a >> (width - count) : a;
}

static uint64_t pair(Step *s, uint64_t first, uint64_t second) {
  s->second = second;
  return first;
}

uint64_t integer_lane(Step *s, const uint64_t *x) {
  uint64_t a = x[0], b = x[1];
  uint32_t w = s->in.width;
  switch (s->op) {
  case OpSNegate: return unless_wrapping(s, a, 0, -a);
  case OpIAdd: return unless_wrapping(s, a, b, a + b);
  case OpISub: return unless_wrapping(s, a, b, a - b);
  case OpIMul: return unless_wrapping(s, a, b, a * b);
  case OpUDiv: return b ? a / b : trap(s);
  case OpUMod: return b ? a % b : trap(s);
  case OpSDiv:
  case OpSRem:
  case OpSMod: return divide_signed(s, a, b);
  case OpIAddCarry: return pair(s, a + b, sum_wraps(a, b, w, false));
  case OpISubBorrow: return pair(s, a - b, a < b);
  case OpUMulExtended: return pair(s, a * b, multiply_high(a, b, w, false));
  case OpSMulExtended: return pair(s, a * b, multiply_high(a, b, w, true));

  case OpShiftLeftLogical: return b < w ? unless_wrapping(s, a, b, a << b) : undefined_lane(s);
  case OpShiftRightLogical: return b < w ? a >> b : undefined_lane(s);
  case OpShiftRightArithmetic: return b < w ? shift_right(a, b, w, true) : undefined_lane(s);
  case OpBitwiseOr:
  case OpLogicalOr: return a | b;
  case OpBitwiseAnd:
  case OpLogicalAnd: return a & b;
  case OpBitwiseXor: return a ^ b;
  case OpNot:
  case OpLogicalNot: return ~a;
  case OpBitFieldInsert: return bit_field(s, a, b, x[2], x[3]);
  case OpBitFieldSExtract:
  case OpBitFieldUExtract: return bit_field(s, a, 0, b, x[2]);
  case OpBitReverse: return bit_reverse(a, w);
  case OpBitCount:
  case OpenCL_popcount: return bit_count(a);
  case GLSL_FindILsb: return bit_length(a & -a) - 1;
  case GLSL_FindUMsb: return bit_length(a) - 1;
  case GLSL_FindSMsb: return bit_length(is_negative(a, w) ? a ^ low_bits(w) : a) - 1;
  case OpenCL_clz:
  case OpUCountLeadingZerosINTEL: return w - bit_length(a);
  case OpenCL_ctz:
  case OpUCountTrailingZerosINTEL: return a ? bit_length(a & -a) - 1 : w;
  case OpenCL_rotate: return rotate(a, b % w, w);
  case OpenCL_bitselect: return (a & ~x[2]) | (b & x[2]);
  case OpenCL_u_upsample:
  case OpenCL_s_upsample: return a << w % 64 | b;

  case OpIEqual:
  case OpLogicalEqual: return a == b;
  case OpINotEqual:
  case OpLogicalNotEqual: return a != b;
  case OpULessThan: return a < b;
  case OpUGreaterThan: return a > b;
  case OpULessThanEqual: return a <= b;
  case OpUGreaterThanEqual: return a >= b;
  case OpSLessThan: return less(a, b, w, true);
  case OpSGreaterThan: return less(b, a, w, true);
  case OpSLessThanEqual: return !less(b, a, w, true);
  case OpSGreaterThanEqual: return !less(a, b, w, true);

  case GLSL_SAbs:
  case OpenCL_s_abs: return is_negative(a, w) ? -a : a;
  case OpenCL_u_abs: return a;
  case GLSL_SSign: return is_negative(a, w) ? UINT64_MAX : a != 0;
  case GLSL_UMin:
  case OpenCL_u_min: return MIN(a, b);
  case GLSL_UMax:
  case OpenCL_u_max: return MAX(a, b);
  case GLSL_SMin:
  case OpenCL_s_min: return least(a, b, w, true);
  case GLSL_SMax:
  case OpenCL_s_max: return most(a, b, w, true);
  case GLSL_UClamp:
  case OpenCL_u_clamp: return clamp(s, x, false);
  case GLSL_SClamp:
  case OpenCL_s_clamp: return clamp(s, x, true);
  case AMDMinMax_UMin3AMD: return MIN(MIN(a, b), x[2]);
  case AMDMinMax_UMax3AMD: return MAX(MAX(a, b), x[2]);
  case AMDMinMax_SMin3AMD: return least(least(a, b, w, true), x[2], w, true);
  case AMDMinMax_SMax3AMD: return most(most(a, b, w, true), x[2], w, true);
  case AMDMinMax_UMid3AMD: return middle(x, w, false);
  case AMDMinMax_SMid3AMD: return middle(x, w, true);

  case OpenCL_s_abs_diff:
  case OpAbsISubINTEL: return distance(a, b, w, true);
  case OpenCL_u_abs_diff:
  case OpAbsUSubINTEL: return distance(a, b, w, false);
  case OpenCL_s_add_sat:
  case OpIAddSatINTEL: return add_saturated(a, b, w, true);
  case OpenCL_u_add_sat:
  case OpUAddSatINTEL: return add_saturated(a, b, w, false);
  case OpenCL_s_sub_sat:
  case OpISubSatINTEL: return subtract_saturated(a, b, w, true);
  case OpenCL_u_sub_sat:
  case OpUSubSatINTEL: return subtract_saturated(a, b, w, false);
  case OpenCL_s_hadd:
  case OpIAverageINTEL: return average(a, b, w, true, false);
  case OpenCL_u_hadd:
  case OpUAverageINTEL: return average(a, b, w, false, false);
  case OpenCL_s_rhadd:
  case OpIAverageRoundedINTEL: return average(a, b, w, true, true);
  case OpenCL_u_rhadd:
  case OpUAverageRoundedINTEL: return average(a, b, w, false, true);
  case OpenCL_s_mul_hi: return multiply_high(a, b, w, true);
  case OpenCL_u_mul_hi: return multiply_high(a, b, w, false);
  case OpenCL_s_mad_hi: return multiply_high(a, b, w, true) + x[2];
  case OpenCL_u_mad_hi: return multiply_high(a, b, w, false) + x[2];
  case OpenCL_s_mad_sat: return multiply_add_saturated(x, w, true);
  case OpenCL_u_mad_sat: return multiply_add_saturated(x, w, false);
  case OpenCL_s_mul24: return multiply_24(s, a, b, true);
  case OpenCL_u_mul24: return multiply_24(s, a, b, false);
  case OpenCL_s_mad24: return multiply_24(s, a, b, true) + x[2];
  case OpenCL_u_mad24: return multiply_24(s, a, b, false) + x[2];
  case OpIMul32x16INTEL: return a * extend(b & 0xFFFF, 16, true);
  case OpUMul32x16INTEL: return a * (b & 0xFFFF);
  default: return trap(s);
  }
}
