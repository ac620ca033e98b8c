#include "rules/number.h"

#include <math.h>

#include "support/bits.h"

static Number real_number(double real, uint32_t width) {
  return (Number){.is_real = true, .width = (uint8_t)width, .real = real};
}

static uint64_t magnitude(Number n) { return n.negative ? 0 - n.bits : n.bits; }

static Number with_sign(uint64_t size, bool negative) {
  return (Number){.negative = negative && size, .bits = negative ? 0 - size : size};
}

Number number_from_lane(Form form, uint64_t bits, Reading reading) {
  if (form.kind == FORM_FLOAT) return real_number(float_from_bits(float_shape(form.width), bits), form.width);
  bool is_signed =
      form.kind == FORM_INT && (reading == READ_BY_TYPE ? form.sign == SIGN_SIGNED : reading == READ_SIGNED);
  return is_signed ? signed_number(sign_extend(bits, form.width), form.width) : natural_number(bits, form.width);
}

static double number_to_real(Number n) {
  return n.is_real ? n.real : n.negative ? -(double)magnitude(n) : (double)n.bits;
}

/* A whole real becomes an integer. */
static bool make_integer(Number *n) {
  if (!n->is_real) return true;
  if (n->real != floor(n->real) || fabs(n->real) >= 0x1p64) return false;
  *n = with_sign((uint64_t)fabs(n->real), n->real < 0);
  return true;
}

/* Whether `width` bits hold it, as a signed or an unsigned number. */
static bool fits(Number n, uint32_t width) {
  return !n.wrapped && (n.negative ? ~n.bits <= low_bits(width) >> 1 : n.bits <= low_bits(width));
}

bool number_to_lane(Number n, Form form, uint64_t *bits) {
  if (form.kind == FORM_FLOAT) {
    double real = number_to_real(n);
    *bits = float_to_bits(float_shape(form.width), real);
    double stored = float_from_bits(float_shape(form.width), *bits);
    return !n.wrapped && !isinf(stored) == !isinf(real) && (stored == 0) == (real == 0);
  }
  if (!make_integer(&n)) return false;
  *bits = n.bits & low_bits(form.width);
  if (form.kind == FORM_BOOL) return n.bits <= 1;
  return form.kind == FORM_INT && (n.width || fits(n, form.width));
}

static bool is_less(Number a, Number b) { return a.negative != b.negative ? a.negative : a.bits < b.bits; }

/* Lanes are equal if their bits are, so that an unsigned lane of all ones equals -1. */
static bool integers_equal(Number a, Number b) {
  uint32_t width = MAX(a.width, b.width);
  if (!width) return a.bits == b.bits && a.negative == b.negative;
  return (a.width || fits(a, width)) && (b.width || fits(b, width)) && !((a.bits ^ b.bits) & low_bits(width));
}

static Number add(Number a, Number b) {
  Number sum = {.bits = a.bits + b.bits};
  int high = (sum.bits < a.bits) - a.negative - b.negative;
  sum.negative = high < 0;
  sum.wrapped = high > 0 || high < -1 || (high < 0 && !sum.bits);
  return sum;
}

static Number multiply(Number a, Number b) {
  uint64_t size;
  bool wrapped = __builtin_mul_overflow(magnitude(a), magnitude(b), &size);
  Number product = with_sign(size, a.negative != b.negative);
  product.wrapped = wrapped;
  return product;
}

static Number negate(Number n) { return with_sign(magnitude(n), !n.negative); }

static Number floor_divide(Number a, Number b) {
  bool negative = a.negative != b.negative;
  return with_sign(magnitude(a) / magnitude(b) + (negative && magnitude(a) % magnitude(b)), negative);
}

static Number power(Number base, uint64_t exponent) {
  Number result = natural_number(1, 0);
  for (; exponent; exponent >>= 1) {
    bool wrapped = result.wrapped || base.wrapped;
    if (exponent & 1) result = multiply(result, base);
    result.wrapped |= wrapped;
    base = multiply(base, base);
    base.wrapped |= wrapped;
  }
  return result;
}

/* A literal beside a float lane is first rounded as that lane would be. */
static double comparable(Number n, Number beside) {
  uint64_t bits;
  Form form = {FORM_FLOAT, .width = beside.width};
  if (n.width || !beside.is_real || beside.width < 16 || !number_to_lane(n, form, &bits)) return number_to_real(n);
  return float_from_bits(float_shape(beside.width), bits);
}

static bool test_reals(Operator op, Number a, Number b, bool *truth) {
  if (op > DO_AT_LEAST && op != DO_POW2 && op < DO_FINITE) return false;
  double x = comparable(a, b);
  double y = comparable(b, a);
  double size = fabs(number_to_real(a));
  int exponent;
  switch (op) {
  case DO_EQUAL: *truth = x == y; return true;
  case DO_UNEQUAL: *truth = x != y; return true;
  case DO_LESS: *truth = x < y; return true;
  case DO_AT_MOST: *truth = x <= y; return true;
  case DO_GREATER: *truth = x > y; return true;
  case DO_AT_LEAST: *truth = x >= y; return true;
  case DO_POW2: *truth = frexp(x, &exponent) == 0.5; return true;
  case DO_FINITE: *truth = isfinite(x); return true;
  case DO_NORMAL:
    *truth = a.width == 16   ? size >= 0x1p-14 && size <= 65504
             : a.width == 32 ? size >= 0x1p-126 && size <= 0x1.fffffep127
                             : isnormal(size);
    return true;
  default: return false;
  }
}

static bool on_reals(Operator op, Number a, Number b, Number *result) {
  bool truth;
  if (test_reals(op, a, b, &truth)) return *result = natural_number(truth, 0), true;
  double x = number_to_real(a);
  double y = number_to_real(b);
  double z;
  switch (op) {
  case DO_ADD: z = x + y; break;
  case DO_SUBTRACT: z = x - y; break;
  case DO_MULTIPLY: z = x * y; break;
  case DO_DIVIDE: z = x / y; break;
  case DO_FLOOR_DIVIDE: z = floor(x / y); break;
  case DO_MODULO: z = x - floor(x / y) * y; break;
  case DO_POWER: z = pow(x, y); break;
  case DO_NEGATE: z = -x; break;
  case DO_LOG2: z = log2(x); break;
  case DO_ABS: z = fabs(x); break;
  case DO_MIN: z = y < x ? y : x; break;
  case DO_MAX: z = y > x ? y : x; break;
  case DO_FLOOR: z = floor(x); break;
  case DO_SQRT: z = sqrt(x); break;
  default: return false;
  }
  *result = real_number(z, MAX(a.is_real ? a.width : 0, b.is_real ? b.width : 0));
  bool vanished = (op == DO_MULTIPLY || op == DO_DIVIDE) && z == 0 && x != 0 && y != 0;
  return !isfinite(x) || !isfinite(y) || (isfinite(z) && !vanished);
}

/* The operators for which the low bits of the operands are enough. */
static bool on_bits(Operator op, Number a, Number b, Number *result) {
  uint32_t width = a.width ? a.width : 64;
  uint64_t lane = a.bits & low_bits(width);
  switch (op) {
  case DO_ADD: *result = add(a, b); break;
  case DO_SUBTRACT: *result = add(a, negate(b)); break;
  case DO_MULTIPLY: *result = multiply(a, b); break;
  case DO_NEGATE: *result = negate(a); break;
  case DO_BIT_AND: *result = (Number){.negative = a.negative && b.negative, .bits = a.bits & b.bits}; break;
  case DO_BIT_OR: *result = (Number){.negative = a.negative || b.negative, .bits = a.bits | b.bits}; break;
  case DO_BIT_XOR: *result = (Number){.negative = a.negative != b.negative, .bits = a.bits ^ b.bits}; break;
  case DO_COMPLEMENT: *result = (Number){.negative = !a.negative, .bits = ~a.bits}; break;
  case DO_EQUAL: return *result = natural_number(integers_equal(a, b), 0), true;
  case DO_UNEQUAL: return *result = natural_number(!integers_equal(a, b), 0), true;
  case DO_SIGNED: return *result = signed_number(sign_extend(lane, width), a.width), true;
  case DO_UNSIGNED: return *result = natural_number(lane, a.width), true;
  case DO_POPCOUNT: return *result = natural_number((uint64_t)__builtin_popcountll(lane), a.width), true;
  case DO_CTZ: return *result = natural_number(lane ? (uint64_t)__builtin_ctzll(lane) : width, a.width), true;
  default: return false;
  }
  result->wrapped |= a.wrapped || b.wrapped;
  result->width = MAX(a.width, b.width);
  return true;
}

static bool on_integers(Operator op, Number a, Number b, Number *result) {
  if (on_bits(op, a, b, result)) return true;
  if (a.wrapped || b.wrapped) return false;
  bool count_fits = !b.negative && b.bits < 64;
  switch (op) {
  case DO_LESS: return *result = natural_number(is_less(a, b), 0), true;
  case DO_AT_MOST: return *result = natural_number(!is_less(b, a), 0), true;
  case DO_GREATER: return *result = natural_number(is_less(b, a), 0), true;
  case DO_AT_LEAST: return *result = natural_number(!is_less(a, b), 0), true;
  case DO_POW2: return *result = natural_number(!a.negative && __builtin_popcountll(a.bits) == 1, 0), true;
  case DO_DIVIDE:
  case DO_FLOOR_DIVIDE:
  case DO_MODULO:
    if (op == DO_DIVIDE && (!b.bits || magnitude(a) % magnitude(b))) return on_reals(op, a, b, result);
    if (!b.bits) return false;
    *result = op == DO_MODULO ? add(a, negate(multiply(floor_divide(a, b), b))) : floor_divide(a, b);
    break;
  case DO_POWER:
    if (b.negative) return on_reals(op, a, b, result);
    *result = power(a, b.bits);
    break;
  case DO_SHIFT_LEFT:
  case DO_SHIFT_RIGHT:
    if (!count_fits) return false;
    *result = (op == DO_SHIFT_LEFT ? multiply : floor_divide)(a, natural_number((uint64_t)1 << b.bits, 0));
    /* The count's type says nothing of the lanes, but a result that depends on a lane may wrap. */
    result->width = a.width ? a.width : b.width;
    return true;
  case DO_LOG2:
    if (a.negative || !a.bits) return false;
    *result = natural_number(63 - (uint64_t)__builtin_clzll(a.bits), 0);
    break;
  case DO_MASK: return *result = natural_number(low_bits((uint32_t)a.bits), 0), !a.negative && a.bits <= 64;
  case DO_ABS: *result = natural_number(magnitude(a), 0); break;
  case DO_MIN: *result = is_less(b, a) ? b : a; break;
  case DO_MAX: *result = is_less(a, b) ? b : a; break;
  case DO_FLOOR: *result = a; break;
  default: return on_reals(op, a, b, result);
  }
  result->width = MAX(a.width, b.width);
  return true;
}

bool apply_operator(Operator op, Number a, Number b, Number *result) {
  if (!a.is_real && !b.is_real) return on_integers(op, a, b, result);
  if (a.wrapped || b.wrapped) return false;
  /* `-0` and `2.0` are reals, yet beside an integer lane they mean its bits. */
  bool beside_lane = (!a.is_real && a.width && !b.width) || (!b.is_real && b.width && !a.width);
  if (beside_lane && (op == DO_EQUAL || op == DO_UNEQUAL) && make_integer(&a) && make_integer(&b))
    return on_integers(op, a, b, result);
  return on_reals(op, a, b, result);
}
