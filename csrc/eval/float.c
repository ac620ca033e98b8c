/* Float encodings, and arithmetic that is correctly rounded at every width and in every direction.
 *
 * Each operation is done in double precision, and an error-free transformation gives the sign of what that lost.
 * Folding the sign into the last bit (rounding to odd) makes the second rounding, to a narrower format, exact.
 */
#include <float.h>
#include <string.h>

#include "eval/step.h"

typedef struct Format {
  int fraction, bias;
  uint64_t largest, nan; /* Magnitudes. What follows the largest is infinity, if the format has one. */
} Format;

static Format format_of(Shape shape) {
  switch (shape.kind) {
  case LANE_BFLOAT16: return (Format){7, 127, 0x7F7F, 0x7FC0};
  case LANE_E4M3: return (Format){3, 7, 0x7E, 0x7F};
  case LANE_E5M2: return (Format){2, 15, 0x7B, 0x7E};
  default: break;
  }
  if (shape.width == 16) return (Format){10, 15, 0x7BFF, 0x7E00};
  if (shape.width == 32) return (Format){23, 127, 0x7F7FFFFF, 0x7FC00000};
  return (Format){52, 1023, 0x7FEFFFFFFFFFFFFF, 0x7FF8000000000000};
}

static uint64_t double_bits(double number) {
  uint64_t bits;
  memcpy(&bits, &number, sizeof bits);
  return bits;
}

double float_from_bits(Shape shape, uint64_t bits) {
  if (shape.width == 64) {
    double number;
    memcpy(&number, &bits, sizeof number);
    return number;
  }
  if (shape.width == 32) {
    float number;
    memcpy(&number, &(uint32_t){(uint32_t)bits}, sizeof number);
    return number;
  }
  Format format = format_of(shape);
  uint64_t magnitude = bits & low_bits(shape.width - 1U), unit = (uint64_t)1 << format.fraction;
  int exponent = (int)(magnitude >> format.fraction);
  double number =
      ldexp((double)(magnitude % unit + (exponent ? unit : 0)), MAX(exponent, 1) - format.bias - format.fraction);
  if (magnitude > format.largest) number = magnitude == format.largest + 1 && shape.kind != LANE_E4M3 ? INFINITY : NAN;
  return bits >> (shape.width - 1) & 1 ? -number : number;
}

/* The bits of a finite magnitude. Past the format's range they go on counting. */
static uint64_t encode_magnitude(Format format, double magnitude, bool nearest, bool up) {
  if (magnitude == 0) return 0;
  int exponent = MAX(ilogb(magnitude), 1 - format.bias);
  double scaled = ldexp(magnitude, format.fraction - exponent), rest = scaled - floor(scaled);
  uint64_t bits = ((uint64_t)(exponent + format.bias - 1) << format.fraction) + (uint64_t)scaled;
  return bits + (nearest ? rest > 0.5 || (rest == 0.5 && bits & 1) : up && rest > 0);
}

static bool is_nearest(uint32_t rounding) { return rounding == FPRoundingModeRTE || rounding == ROUNDING_MIXED; }

static bool rounds_outward(uint32_t rounding, double number) {
  return rounding == (signbit(number) ? FPRoundingModeRTN : FPRoundingModeRTP);
}

uint64_t float_encode(Shape shape, double number, uint32_t rounding) {
  if (isnan(number)) return format_of(shape).nan;
  if (shape.width == 64) return double_bits(number);
  if (shape.width == 32 && is_nearest(rounding) && fabs(number) <= FLT_MAX) {
    uint32_t bits;
    memcpy(&bits, &(float){(float)number}, sizeof bits);
    return bits;
  }
  Format format = format_of(shape);
  uint64_t sign = (uint64_t)(signbit(number) != 0) << (shape.width - 1);
  if (isinf(number)) return sign | (format.largest + 1);
  bool nearest = is_nearest(rounding), up = rounds_outward(rounding, number);
  uint64_t bits = encode_magnitude(format, fabs(number), nearest, up);
  return sign | MIN(bits, format.largest + (nearest || up));
}

uint64_t float_to_bits(Shape shape, double number) { return float_encode(shape, number, FPRoundingModeRTE); }
double largest_float(Shape shape) { return float_from_bits(shape, format_of(shape).largest); }
bool is_denormal(Shape shape, double number) {
  return number != 0 && fabs(number) < ldexp(1, 1 - format_of(shape).bias);
}

bool lanes_equal(Shape shape, uint64_t a, uint64_t b) {
  return a == b || (shape_is_float(shape) && isnan(float_from_bits(shape, a)) && isnan(float_from_bits(shape, b)));
}

/* Which instructions flush their operands, and whether before or after rounding, is partly up to the device. */
static double flush(Step *s, Shape shape, double number) {
  if (!(s->modes->flushed & shape.width) || shape.kind != LANE_FLOAT || !is_denormal(shape, number)) return number;
  s->flags |= STEP_DISPUTED;
  return copysign(0, number);
}

static double check_promises(Step *s, double number) {
  if ((s->modes->no_nan && isnan(number)) || (s->modes->no_infinity && isinf(number))) undefined_lane(s);
  return number;
}

double real_read(Step *s, Shape shape, uint64_t bits) {
  return check_promises(s, flush(s, shape, float_from_bits(shape, bits)));
}

uint64_t real_bits(Step *s, double number) {
  return float_to_bits(s->out, check_promises(s, real_round(s, number, 0)));
}

double real_round(Step *s, double nearest, double error) {
  uint32_t rounding = rounding_of(s->modes, s->out);
  bool inexact = error < 0 || error > 0;
  double neighbour = inexact ? nextafter(nearest, copysign(INFINITY, error)) : nearest, rounded;
  if (s->out.width == 64) {
    bool beyond = !signbit(error) == !signbit(nearest);
    rounded = !is_nearest(rounding) && beyond == rounds_outward(rounding, nearest) ? neighbour : nearest;
  } else {
    double odd = double_bits(nearest) & 1 ? nearest : neighbour;
    rounded = float_from_bits(s->out, float_encode(s->out, odd, rounding));
  }
  dispute_if(s, rounding == ROUNDING_MIXED && (inexact || rounded != nearest));
  return flush(s, s->out,
               s->modes->flushed & s->out.width && s->out.kind == LANE_FLOAT && is_denormal(s->out, nearest) ? nearest
                                                                                                             : rounded);
}

/* Rounding twice to nearest is harmless for the five basic operations, since a double is more than twice as precise. */
static bool needs_error(const Step *s) { return rounding_of(s->modes, s->out) != FPRoundingModeRTE; }

static double sum_error(double a, double b, double sum) {
  double part = sum - a;
  return (a - (sum - part)) + (b - part);
}

/* Rounds what finite operands gave. The error of a double that is almost denormal may itself underflow. */
static double round_finite(Step *s, double nearest, double error, double smallest) {
  dispute_if(s, s->out.width == 64 && fabs(smallest) < DBL_MIN / DBL_EPSILON / DBL_EPSILON);
  return real_round(s, nearest, isinf(nearest) ? -nearest : error);
}

double real_add(Step *s, double a, double b) {
  double sum = a + b;
  if (!needs_error(s) || !isfinite(a) || !isfinite(b)) return real_round(s, sum, 0);
  if (sum == 0 && rounding_of(s->modes, s->out) == FPRoundingModeRTN) return -(-a - b);
  return round_finite(s, sum, sum_error(a, b, sum), 1);
}

static bool is_ordinary(double number) { return isfinite(number) && number != 0; }

double real_multiply(Step *s, double a, double b) {
  double product = a * b;
  if (!needs_error(s) || !is_ordinary(a) || !is_ordinary(b)) return real_round(s, product, 0);
  return round_finite(s, product, fma(a, b, -product), product);
}

double real_divide(Step *s, double a, double b) {
  double quotient = a / b;
  if (!needs_error(s) || !is_ordinary(a) || !is_ordinary(b)) return real_round(s, quotient, 0);
  return round_finite(s, quotient, fma(-quotient, b, a) * copysign(1, b), fmin(fabs(a), fabs(quotient)));
}

double real_sqrt(Step *s, double a) {
  double root = a < 0 ? NAN : sqrt(a);
  if (!needs_error(s) || !is_ordinary(root)) return real_round(s, root, 0);
  return round_finite(s, root, fma(-root, root, a), a);
}

double real_fma(Step *s, double a, double b, double c) {
  double sum = fma(a, b, c);
  if (s->out.width == 64) {
    dispute_if(s, needs_error(s));
    return flush(s, s->out, sum);
  }
  if (sum == 0 || !isfinite(sum)) return real_add(s, a * b, c);
  return real_round(s, sum, sum_error(a * b, c, sum)); /* The product is exact. */
}
