/* An undefined result may hold any bits, so nothing is concluded from a shift or a bit field that may be out of range,
 * nor from a no-wrap decoration. */
#include "analysis/known.h"

#include "support/bits.h"

enum { MAX_DEPTH = 4, MAX_VISITS = 8, MAX_MERGED = 4 };

static Known unknown(uint32_t width) {
  int64_t largest = (int64_t)(low_bits(width) >> 1);
  return (Known){low_bits(width), 0, 0, low_bits(width), -largest - 1, largest};
}

static Known exactly(uint64_t bits, uint32_t width) {
  return (Known){bits, bits, bits, bits, sign_extend(bits, width), sign_extend(bits, width)};
}

static Known either(Known a, Known b) {
  return (Known){a.possible | b.possible, a.certain & b.certain, MIN(a.umin, b.umin),
                 MAX(a.umax, b.umax),     MIN(a.smin, b.smin),   MAX(a.smax, b.smax)};
}

/* The highest set bit and all below it. */
static uint64_t smear(uint64_t bits) { return bits ? UINT64_MAX >> __builtin_clzll(bits) : 0; }
static uint32_t zeros_below(Known k) { return k.possible ? (uint32_t)__builtin_ctzll(k.possible) : 64; }

/* Lets the bits and the two ranges narrow each other. */
static Known tighten(Known k, uint32_t width) {
  uint64_t all = low_bits(width);
  k.possible &= all;
  k.certain &= all;
  k.umin = MAX(k.umin, k.certain);
  k.umax = MIN(k.umax, k.possible);
  if (k.smin >= 0 || k.smax < 0) {
    k.umin = MAX(k.umin, (uint64_t)k.smin & all);
    k.umax = MIN(k.umax, (uint64_t)k.smax & all);
  }
  if (k.umax <= all >> 1 || k.umin > all >> 1) {
    k.smin = MAX(k.smin, sign_extend(k.umin, width));
    k.smax = MIN(k.smax, sign_extend(k.umax, width));
  }
  uint64_t varying = smear(k.umin ^ k.umax);
  k.possible &= k.umin | varying;
  k.certain |= k.umin & ~varying;
  return k;
}

static void set_signed_range(Known *k, int64_t low, int64_t high) {
  if (low < k->smin || high > k->smax) return;
  k->smin = low;
  k->smax = high;
}

static void set_unsigned_range(Known *k, uint64_t low, uint64_t high) {
  if (high > k->umax) return;
  k->umin = low;
  k->umax = high;
}

static void add(Known *k, Known a, Known b) {
  uint64_t most = a.possible + b.possible;
  uint64_t least = a.certain + b.certain;
  uint64_t carry_varies = (most ^ a.possible ^ b.possible) ^ (least ^ a.certain ^ b.certain);
  uint64_t varying = (a.possible ^ a.certain) | (b.possible ^ b.certain) | carry_varies;
  k->possible = least | varying;
  k->certain = least & ~varying;
  int64_t low;
  int64_t high;
  if (a.umax + b.umax >= a.umax) set_unsigned_range(k, a.umin + b.umin, a.umax + b.umax);
  if (!__builtin_add_overflow(a.smin, b.smin, &low) && !__builtin_add_overflow(a.smax, b.smax, &high))
    set_signed_range(k, low, high);
}

static void subtract(Known *k, Known a, Known b) {
  k->possible &= ~low_bits(MIN(zeros_below(a), zeros_below(b)));
  int64_t low;
  int64_t high;
  if (a.umin >= b.umax) set_unsigned_range(k, a.umin - b.umax, a.umax - b.umin);
  if (!__builtin_sub_overflow(a.smin, b.smax, &low) && !__builtin_sub_overflow(a.smax, b.smin, &high))
    set_signed_range(k, low, high);
}

static void multiply(Known *k, Known a, Known b) {
  k->possible &= ~low_bits(zeros_below(a) + zeros_below(b));
  uint64_t high;
  if (!__builtin_mul_overflow(a.umax, b.umax, &high)) set_unsigned_range(k, a.umin * b.umin, high);
}

/* Rounds down, whatever the compiler does with negative numbers. */
static int64_t halve(int64_t number, uint64_t times) { return number < 0 ? ~(~number >> times) : number >> times; }

static void shift(Known *k, Opcode op, Known a, Known count, uint32_t width) {
  if (count.umax >= width) return;
  bool fixed = count.umin == count.umax;
  if (op == OpShiftLeftLogical) {
    k->possible = fixed ? a.possible << count.umin : ~low_bits(zeros_below(a) + (uint32_t)count.umin);
    k->certain = fixed ? a.certain << count.umin : 0;
    if (a.umax <= k->umax >> count.umax) set_unsigned_range(k, a.umin << count.umin, a.umax << count.umax);
  } else if (op == OpShiftRightLogical || a.smin >= 0) {
    if (fixed) k->possible = a.possible >> count.umin;
    if (fixed) k->certain = a.certain >> count.umin;
    set_unsigned_range(k, a.umin >> count.umax, a.umax >> count.umin);
  } else {
    set_signed_range(k, halve(a.smin, count.umin), halve(a.smax, a.smax < 0 ? count.umax : count.umin));
  }
}

static void divide(Known *k, Opcode op, Known a, Known b) {
  bool natural = op == OpUDiv || op == OpUMod || (a.smin >= 0 && b.smin > 0);
  if (op == OpUDiv || op == OpSDiv) {
    if (natural) set_unsigned_range(k, a.umin / MAX(b.umax, 1), a.umax / MAX(b.umin, 1));
  } else if (natural && b.umax) {
    set_unsigned_range(k, 0, MIN(a.umax, b.umax - 1));
  }
}

static Known combine(Opcode op, Known a, Known b, uint32_t width) {
  Known k = unknown(width);
  switch (op) {
  case OpBitwiseAnd:
    k.possible = a.possible & b.possible;
    k.certain = a.certain & b.certain;
    k.umax = MIN(a.umax, b.umax);
    break;
  case OpBitwiseOr:
    k.possible = a.possible | b.possible;
    k.certain = a.certain | b.certain;
    k.umin = MAX(a.umin, b.umin);
    break;
  case OpBitwiseXor:
    k.possible = (a.possible | b.possible) & ~(a.certain & b.certain);
    k.certain = (a.certain & ~b.possible) | (b.certain & ~a.possible);
    break;
  case OpIAdd: add(&k, a, b); break;
  case OpISub: subtract(&k, a, b); break;
  case OpIMul: multiply(&k, a, b); break;
  case OpShiftLeftLogical:
  case OpShiftRightLogical:
  case OpShiftRightArithmetic: shift(&k, op, a, b, width); break;
  case GLSL_UMin:
  case OpenCL_u_min: set_unsigned_range(&k, MIN(a.umin, b.umin), MIN(a.umax, b.umax)); break;
  case GLSL_UMax:
  case OpenCL_u_max: set_unsigned_range(&k, MAX(a.umin, b.umin), MAX(a.umax, b.umax)); break;
  case GLSL_SMin:
  case OpenCL_s_min: set_signed_range(&k, MIN(a.smin, b.smin), MIN(a.smax, b.smax)); break;
  case GLSL_SMax:
  case OpenCL_s_max: set_signed_range(&k, MAX(a.smin, b.smin), MAX(a.smax, b.smax)); break;
  default: divide(&k, op, a, b); break;
  }
  return tighten(k, width);
}

static Known convert(Opcode op, Known a, uint32_t from, uint32_t width) {
  Known k = unknown(width);
  k.certain = a.certain;
  k.possible = op == OpSConvert ? a.possible | ~low_bits(from) : a.possible;
  if (op == OpSConvert) set_signed_range(&k, a.smin, a.smax);
  else set_unsigned_range(&k, a.umin, a.umax);
  return k;
}

static Known of_constant(const Inst *constant, uint32_t width) {
  Known k = unknown(width);
  for (uint32_t lane = 0; lane < type_lanes(constant->type); lane++) {
    uint64_t bits;
    if (!constant_lane_bits(constant, lane, &bits)) return unknown(width);
    k = lane ? either(k, exactly(bits, width)) : exactly(bits, width);
  }
  return k;
}

static Known visit(const Inst *value, uint32_t depth, uint32_t *visits);

static Known of_operand(const Inst *inst, uint32_t i, uint32_t depth, uint32_t *visits) {
  return visit(inst_arg(inst, i), depth + 1, visits);
}

/* What holds for each of the operands `first`, `first + step`... before `end`. */
static Known of_any(const Inst *inst, uint32_t first, uint32_t step, uint32_t end, uint32_t depth, uint32_t *visits) {
  Known k = unknown(type_width(inst->type));
  if ((end - first) / step > MAX_MERGED) return k;
  for (uint32_t i = first; i < end; i += step)
    if (!type_is_int(inst_arg(inst, i)->type)) return k;
  for (uint32_t i = first; i < end; i += step) {
    Known operand = of_operand(inst, i, depth, visits);
    k = i == first ? operand : either(k, operand);
  }
  return k;
}

static Known of_clamp(const Inst *inst, bool is_signed, uint32_t depth, uint32_t *visits) {
  Known k = unknown(type_width(inst->type));
  Known low = of_operand(inst, 1, depth, visits);
  Known high = of_operand(inst, 2, depth, visits);
  if (is_signed && low.smax <= high.smin) set_signed_range(&k, low.smin, high.smax);
  if (!is_signed && low.umax <= high.umin) set_unsigned_range(&k, low.umin, high.umax);
  return k;
}

static Known of_field(const Inst *inst, uint32_t width, uint32_t depth, uint32_t *visits) {
  Known k = unknown(width);
  uint64_t offset = of_operand(inst, 1, depth, visits).umax;
  uint64_t count = of_operand(inst, 2, depth, visits).umax;
  if (offset > width || count > width - offset) return k;
  int64_t largest = (int64_t)(low_bits((uint32_t)count) >> 1);
  if (inst->op == OpBitFieldUExtract) k.possible = low_bits((uint32_t)count);
  else set_signed_range(&k, -largest - 1, largest);
  return k;
}

static Known of_instruction(const Inst *inst, uint32_t width, uint32_t depth, uint32_t *visits) {
  Known k = unknown(width);
  Inst *from = inst->count && inst_arg(inst, 0) ? inst_arg(inst, 0)->type : NULL;
  if (!from) return k;
  switch (inst->op) {
  case OpIAdd:
  case OpISub:
  case OpIMul:
  case OpUDiv:
  case OpSDiv:
  case OpUMod:
  case OpSMod:
  case OpSRem:
  case OpBitwiseAnd:
  case OpBitwiseOr:
  case OpBitwiseXor:
  case OpShiftLeftLogical:
  case OpShiftRightLogical:
  case OpShiftRightArithmetic:
  case GLSL_UMin:
  case GLSL_UMax:
  case GLSL_SMin:
  case GLSL_SMax:
  case OpenCL_u_min:
  case OpenCL_u_max:
  case OpenCL_s_min:
  case OpenCL_s_max:
    k = of_operand(inst, 1, depth, visits);
    return combine(inst_op(inst), of_operand(inst, 0, depth, visits), k, width);
  case OpNot: return combine(OpBitwiseXor, of_operand(inst, 0, depth, visits), exactly(k.umax, width), width);
  case OpSNegate: return combine(OpISub, exactly(0, width), of_operand(inst, 0, depth, visits), width);
  case OpUConvert:
  case OpSConvert:
    if (has_decoration(inst, DecorationSaturatedConversion)) return k;
    return convert(inst_op(inst), of_operand(inst, 0, depth, visits), type_width(from), width);
  case OpBitcast: return type_width(from) == width ? of_any(inst, 0, 1, 1, depth, visits) : k;
  case OpCopyObject:
  case OpCompositeExtract: return of_any(inst, 0, 1, 1, depth, visits);
  case OpCompositeConstruct: return of_any(inst, 0, 1, inst->count, depth, visits);
  case OpSelect: return of_any(inst, 1, 1, 3, depth, visits);
  case OpPhi: return of_any(inst, 0, 2, inst->count, depth + 1, visits);
  case GLSL_UClamp:
  case OpenCL_u_clamp: return of_clamp(inst, false, depth, visits);
  case GLSL_SClamp:
  case OpenCL_s_clamp: return of_clamp(inst, true, depth, visits);
  case OpBitFieldUExtract:
  case OpBitFieldSExtract: return of_field(inst, width, depth, visits);
  case OpBitCount:
  case OpenCL_popcount:
  case OpenCL_clz:
  case OpenCL_ctz: set_unsigned_range(&k, 0, type_width(from)); return k;
  case GLSL_FindILsb:
  case GLSL_FindSMsb:
  case GLSL_FindUMsb: set_signed_range(&k, -1, type_width(from)); return k;
  case GLSL_SSign: set_signed_range(&k, -1, 1); return k;
  default: return k;
  }
}

static Known visit(const Inst *value, uint32_t depth, uint32_t *visits) {
  uint32_t width = type_width(value->type);
  if (!type_is_int(value->type) || width == 0 || width > 64) return unknown(64);
  if (is_constant(value)) return of_constant(value, width);
  if (depth >= MAX_DEPTH || !inst_block(value) || ++*visits > MAX_VISITS) return unknown(width);
  return tighten(of_instruction(value, width, depth, visits), width);
}

Known known_bits(const Inst *value) {
  uint32_t visits = 0;
  return visit(value, 0, &visits);
}
