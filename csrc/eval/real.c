/* One lane of the float instructions.
 *
 * What Vulkan defines by a formula is computed by that formula, rounding each operation. Outside its domain a
 * GLSL.std.450 function is taken as undefined, since devices differ there, and so is not folded. OpenCL.std follows C.
 */
#include "eval/step.h"

static const double PI = 3.14159265358979323846;

static bool same(double a, double b) { return a == b ? !signbit(a) == !signbit(b) : isnan(a) && isnan(b); }

/* `chosen`, which some devices compute as `other`. */
static double either(Step *s, double chosen, double other) {
  dispute_if(s, !same(chosen, other));
  return chosen;
}

static double within(Step *s, bool domain, double result) {
  if (!domain) undefined_lane(s);
  return result;
}

/* These two pass over a NaN. */
static double least(Step *s, double a, double b) {
  dispute_if(s, a == b && !same(a, b));
  return isnan(a) || b < a || (a == b && signbit(b)) ? b : a;
}
static double most(Step *s, double a, double b) { return -least(s, -a, -b); }
static double clamp(Step *s, double a, double low, double high) { return least(s, most(s, a, low), high); }
static bool ordered(double a, double b) { return !isnan(a) && !isnan(b); }

static double modulo(Step *s, double a, double b) {
  if (b == 0) return within(s, s->op == OpenCL_fmod, NAN);
  double exact = fmod(a, b);
  if (s->op == OpFMod && exact == 0) exact = copysign(0, b);
  else if (s->op == OpFMod && (exact < 0) != (b < 0)) exact = real_add(s, exact, b);
  if (s->modes->kernel || s->op == OpenCL_fmod) return exact;
  double quotient = real_divide(s, a, b), whole = s->op == OpFMod ? floor(quotient) : trunc(quotient);
  return either(s, real_subtract(s, a, real_multiply(s, b, whole)), exact);
}

static double mix(Step *s, double a, double b, double t) {
  if (s->op == OpenCL_mix) return real_add(s, a, real_multiply(s, real_subtract(s, b, a), t));
  return real_add(s, real_multiply(s, a, real_subtract(s, 1, t)), real_multiply(s, b, t));
}

static double smooth_step(Step *s, double low, double high, double a) {
  double t = real_divide(s, real_subtract(s, a, low), real_subtract(s, high, low));
  if (!(low < high) || isnan(t)) return within(s, false, 0);
  t = t <= 0 ? 0 : t > 1 ? 1 : t;
  return real_multiply(s, real_multiply(s, t, t), real_subtract(s, 3, 2 * t));
}

/* Counts beyond this scale every float out of range. */
static int exponent_operand(const Step *s, uint64_t bits) {
  int64_t n = sign_extend(bits, s->args[1].shape.width);
  return (int)MAX(MIN(n, 4096), -4096);
}

static double scale(Step *s, double a, int n) {
  double exact = ldexp(a, s->out.width == 64 ? n : MAX(MIN(n, 512), -512)), result = real_round(s, exact, 0);
  if (s->out.width == 64 && rounding_of(s->modes, s->out)) dispute_if(s, ldexp(exact, -n) != a);
  if (s->op == OpenCL_ldexp) return result;
  int most_exponent = ilogb(largest_float(s->out)) + 1;
  dispute_if(s, n < 3 - most_exponent);
  return within(s, n <= most_exponent && (!isfinite(a) || fabs(exact) <= largest_float(s->out)), result);
}

static double split_exponent(Step *s, double a) {
  int exponent = 0;
  double fraction = isfinite(a) ? frexp(a, &exponent) : a;
  s->second = (uint64_t)exponent;
  return within(s, isfinite(a) || s->op == OpenCL_frexp, fraction);
}

static double with_second(Step *s, double first, double second) {
  s->second = real_bits(s, second);
  return first;
}

static double below_one(const Step *s) { return float_from_bits(s->out, float_to_bits(s->out, 1) - 1); }

static double kernel_fract(Step *s, double a) {
  if (a == 0 || !isfinite(a)) return isnan(a) ? a : copysign(0, a);
  return fmin(real_subtract(s, a, floor(a)), below_one(s));
}

/* The argument is reduced first, exactly, so that whole and half turns give exact results. */
static double sin_pi(double a) {
  double r = remainder(a, 2);
  if (fabs(r) > 0.5) r = copysign(1, r) - r;
  return r == 0 ? copysign(0, a) : sin(PI * r);
}

static double cos_pi(double a) {
  double r = fabs(remainder(a, 2));
  return r < 0.25 ? cos(PI * r) : sin(PI * (0.5 - r));
}

static double positive_power(double a, double b) {
  bool invalid = a < 0 || !ordered(a, b) || (b == 0 && (a == 0 || isinf(a))) || (a == 1 && isinf(b));
  return invalid ? NAN : pow(fabs(a), b);
}

static double root(double a, int64_t n) {
  if (n == 0 || (a < 0 && n % 2 == 0)) return NAN;
  double magnitude = (double)powl(fabs(a), 1.0L / (long double)n);
  return n % 2 ? copysign(magnitude, a) : magnitude;
}

/* The C library's lgamma writes a global. */
static double log_gamma(Step *s, double a) {
  bool pole = a <= 0 && a == floor(a);
  s->second = pole || isnan(a) ? 0 : a < 0 && fmod(floor(a), 2) != 0 ? UINT64_MAX : 1;
  dispute_if(s, pole);
  if (pole || isinf(a)) return INFINITY;
  if (fabs(a) < 170) return (double)logl(fabsl(tgammal(a)));
  double z = a < 0 ? 1 - a : a;
  double stirling = (z - 0.5) * log(z) - z + log(2 * PI) / 2 + (1 - (1 - 2 / (7 * z * z)) / (30 * z * z)) / (12 * z);
  return a < 0 ? log(PI / fabs(sin_pi(a))) - stirling : stirling;
}

/* OpenCL asks for seven bits of the quotient, and C only for three. */
static double remainder_and_quotient(Step *s, double a, double b) {
  double rest = remainder(a, b), reduced = fmod(fabs(a), 128 * fabs(b));
  int64_t quotient = isnan(rest) ? 0 : (int64_t)rint(reduced / fabs(b) - remainder(reduced, b) / fabs(b)) % 128;
  s->second = (uint64_t)(!signbit(a) == !signbit(b) ? quotient : -quotient);
  return rest;
}

static double next_after(const Step *s, double a, double b) {
  if (!ordered(a, b) || a == b) return isnan(a) ? a : b;
  if (a == 0) return copysign(float_from_bits(s->out, 1), b);
  uint64_t bits = float_to_bits(s->out, a);
  return float_from_bits(s->out, (a < b) == (a > 0) ? bits + 1 : bits - 1);
}

static double function_of_one(Step *s, double a) {
  switch (s->op) {
  case GLSL_Round: return either(s, rint(a), a - floor(a) == 0.5 ? NAN : rint(a));
  case GLSL_RoundEven:
  case OpenCL_rint: return rint(a);
  case OpenCL_round: return round(a);
  case GLSL_Trunc:
  case OpenCL_trunc: return trunc(a);
  case GLSL_Floor:
  case OpenCL_floor: return floor(a);
  case GLSL_Ceil:
  case OpenCL_ceil: return ceil(a);
  case GLSL_Fract: return real_subtract(s, a, floor(a));
  case GLSL_FSign: return a > 0 ? 1 : a < 0 ? -1 : within(s, !isnan(a), either(s, 0, a));
  case OpenCL_sign: return a > 0 ? 1 : a < 0 ? -1 : isnan(a) ? 0 : a;
  case GLSL_Radians:
  case OpenCL_radians: return real_multiply(s, a, real_round(s, PI / 180, 0));
  case GLSL_Degrees:
  case OpenCL_degrees: return real_multiply(s, a, real_round(s, 180 / PI, 0));
  case GLSL_Modf:
  case GLSL_ModfStruct:
  case OpenCL_modf: return with_second(s, copysign(isinf(a) ? 0 : a - trunc(a), a), trunc(a));
  case GLSL_Frexp:
  case GLSL_FrexpStruct:
  case OpenCL_frexp: return split_exponent(s, a);
  case OpenCL_fract: return with_second(s, kernel_fract(s, a), floor(a));
  case OpenCL_logb: return logb(a);

  case GLSL_Sin:
  case OpenCL_sin:
  case OpenCL_half_sin:
  case OpenCL_native_sin: return sin(a);
  case GLSL_Cos:
  case OpenCL_cos:
  case OpenCL_half_cos:
  case OpenCL_native_cos: return cos(a);
  case GLSL_Tan:
  case OpenCL_tan:
  case OpenCL_half_tan:
  case OpenCL_native_tan: return tan(a);
  case OpenCL_sincos: return with_second(s, sin(a), cos(a));
  case OpenCL_sinpi: return sin_pi(a);
  case OpenCL_cospi: return cos_pi(a);
  case OpenCL_tanpi: return sin_pi(a) / cos_pi(a);
  case GLSL_Asin:
  case OpenCL_asin: return within(s, s->op != GLSL_Asin || !(fabs(a) > 1), asin(a));
  case GLSL_Acos:
  case OpenCL_acos: return within(s, s->op != GLSL_Acos || !(fabs(a) > 1), acos(a));
  case GLSL_Atan:
  case OpenCL_atan: return atan(a);
  case OpenCL_asinpi: return asin(a) / PI;
  case OpenCL_acospi: return acos(a) / PI;
  case OpenCL_atanpi: return atan(a) / PI;
  case GLSL_Sinh:
  case OpenCL_sinh: return sinh(a);
  case GLSL_Cosh:
  case OpenCL_cosh: return cosh(a);
  case GLSL_Tanh:
  case OpenCL_tanh: return tanh(a);
  case GLSL_Asinh:
  case OpenCL_asinh: return asinh(a);
  case GLSL_Acosh:
  case OpenCL_acosh: return within(s, s->op != GLSL_Acosh || !(a < 1), acosh(a));
  case GLSL_Atanh:
  case OpenCL_atanh: return within(s, s->op != GLSL_Atanh || !(fabs(a) >= 1), atanh(a));

  case GLSL_Exp:
  case OpenCL_exp:
  case OpenCL_half_exp:
  case OpenCL_native_exp: return exp(a);
  case GLSL_Exp2:
  case OpenCL_exp2:
  case OpenCL_half_exp2:
  case OpenCL_native_exp2: return exp2(a);
  case OpenCL_exp10:
  case OpenCL_half_exp10:
  case OpenCL_native_exp10: return pow(10, a);
  case OpenCL_expm1: return expm1(a);
  case GLSL_Log: return within(s, !(a <= 0), log(a));
  case GLSL_Log2: return within(s, !(a <= 0), log2(a));
  case OpenCL_log:
  case OpenCL_half_log:
  case OpenCL_native_log: return log(a);
  case OpenCL_log2:
  case OpenCL_half_log2:
  case OpenCL_native_log2: return log2(a);
  case OpenCL_log10:
  case OpenCL_half_log10:
  case OpenCL_native_log10: return log10(a);
  case OpenCL_log1p: return log1p(a);
  case GLSL_Sqrt: return within(s, !(a < 0), real_sqrt(s, a));
  case GLSL_InverseSqrt: return within(s, !(a <= 0), 1 / sqrt(a));
  case OpenCL_sqrt:
  case OpenCL_half_sqrt:
  case OpenCL_native_sqrt: return real_sqrt(s, a);
  case OpenCL_rsqrt:
  case OpenCL_half_rsqrt:
  case OpenCL_native_rsqrt: return 1 / sqrt(a);
  case OpenCL_half_recip:
  case OpenCL_native_recip: return real_divide(s, 1, a);
  case OpenCL_cbrt: return (double)cbrtl(a);
  case OpenCL_erf: return erf(a);
  case OpenCL_erfc: return erfc(a);
  case OpenCL_tgamma: return tgamma(a);
  case OpenCL_lgamma:
  case OpenCL_lgamma_r: return log_gamma(s, a);
  default: return (double)trap(s);
  }
}

static double function_of_three(Step *s, double a, double b, double c) {
  bool numbers = ordered(a, b) && !isnan(c);
  switch (s->op) {
  case OpFmaKHR:
  case OpenCL_fma: return real_fma(s, a, b, c);
  case GLSL_Fma:
  case OpenCL_mad: return either(s, real_add(s, real_multiply(s, a, b), c), real_fma(s, a, b, c));
  case GLSL_FClamp: return within(s, numbers && b <= c, clamp(s, a, b, c));
  case GLSL_NClamp:
  case OpenCL_fclamp: return within(s, !(b > c), clamp(s, a, b, c));
  case GLSL_FMix:
  case OpenCL_mix: return mix(s, a, b, c);
  case GLSL_SmoothStep:
  case OpenCL_smoothstep: return smooth_step(s, a, b, c);
  case AMDMinMax_FMin3AMD: return within(s, numbers, least(s, least(s, a, b), c));
  case AMDMinMax_FMax3AMD: return within(s, numbers, most(s, most(s, a, b), c));
  case AMDMinMax_FMid3AMD: return within(s, numbers, clamp(s, c, least(s, a, b), most(s, a, b)));
  default: return function_of_one(s, a);
  }
}

static double function(Step *s, const uint64_t *x) {
  double a = real_read(s, s->in, x[0]);
  switch (s->op) {
  case GLSL_Ldexp:
  case OpenCL_ldexp: return scale(s, a, exponent_operand(s, x[1]));
  case OpenCL_pown: return pow(a, (double)sign_extend(x[1], 32));
  case OpenCL_rootn: return root(a, sign_extend(x[1], 32));
  default: break;
  }
  double b = real_read(s, s->in, x[1]);
  switch (s->op) {
  case OpFAdd: return real_add(s, a, b);
  case OpFSub: return real_subtract(s, a, b);
  case OpFMul:
  case OpVectorTimesScalar:
  case OpMatrixTimesScalar: return real_multiply(s, a, b);
  case OpFDiv:
  case OpenCL_half_divide:
  case OpenCL_native_divide: return real_divide(s, a, b);
  case OpFRem:
  case OpFMod:
  case OpenCL_fmod: return modulo(s, a, b);
  case OpenCL_remainder:
  case OpenCL_remquo: return remainder_and_quotient(s, a, b);
  case GLSL_FMin: return within(s, ordered(a, b), least(s, a, b));
  case GLSL_FMax: return within(s, ordered(a, b), most(s, a, b));
  case OpenCL_fmin_common: return within(s, isfinite(a) && isfinite(b), least(s, a, b));
  case OpenCL_fmax_common: return within(s, isfinite(a) && isfinite(b), most(s, a, b));
  case GLSL_NMin:
  case OpenCL_fmin: return least(s, a, b);
  case GLSL_NMax:
  case OpenCL_fmax: return most(s, a, b);
  case OpenCL_minmag: return fabs(a) < fabs(b) ? a : fabs(b) < fabs(a) ? b : least(s, a, b);
  case OpenCL_maxmag: return fabs(a) > fabs(b) ? a : fabs(b) > fabs(a) ? b : most(s, a, b);
  case GLSL_Step:
  case OpenCL_step: return either(s, b < a ? 0 : 1, b >= a ? 1 : 0);
  case GLSL_Atan2: return within(s, a != 0 || b != 0, atan2(a, b));
  case OpenCL_atan2: return atan2(a, b);
  case OpenCL_atan2pi: return atan2(a, b) / PI;
  case GLSL_Pow: return within(s, !(a < 0) && !(a == 0 && b <= 0), pow(a, b));
  case OpenCL_pow: return pow(a, b);
  case OpenCL_powr:
  case OpenCL_half_powr:
  case OpenCL_native_powr: return positive_power(a, b);
  case OpenCL_fdim: return a <= b ? 0 : real_subtract(s, a, b);
  case OpenCL_hypot: return hypot(a, b);
  case OpenCL_nextafter: return next_after(s, a, b);
  default: return function_of_three(s, a, b, real_read(s, s->in, x[2]));
  }
}

uint64_t real_lane(Step *s, const uint64_t *x) {
  uint64_t sign = (uint64_t)1 << (s->in.width - 1), bits;
  switch (s->op) {
  case OpFNegate: bits = x[0] ^ sign; break;
  case GLSL_FAbs:
  case OpenCL_fabs: bits = x[0] & ~sign; break;
  case OpenCL_copysign: bits = (x[0] & ~sign) | (x[1] & sign); break;
  default: return real_bits(s, function(s, x));
  }
  double number = real_read(s, s->in, bits);
  return isnan(number) ? bits : real_bits(s, number);
}

uint64_t real_test_lane(Step *s, const uint64_t *x) {
  double a = real_read(s, s->in, x[0]), b = real_read(s, s->in, x[1]);
  switch (s->op) {
  case OpIsNan: return isnan(a) != 0;
  case OpIsInf: return isinf(a) != 0;
  case OpIsFinite: return isfinite(a) != 0;
  case OpIsNormal: return isfinite(a) && a != 0 && !is_denormal(s->in, a);
  case OpSignBitSet: return x[0] >> (s->in.width - 1);
  case OpOrdered: return ordered(a, b);
  case OpUnordered: return !ordered(a, b);
  case OpFOrdEqual: return a == b;
  case OpFUnordEqual: return !(a < b || a > b);
  case OpFOrdNotEqual:
  case OpLessOrGreater: return a < b || a > b;
  case OpFUnordNotEqual: return a != b;
  case OpFOrdLessThan: return a < b;
  case OpFUnordLessThan: return !(a >= b);
  case OpFOrdGreaterThan: return a > b;
  case OpFUnordGreaterThan: return !(a <= b);
  case OpFOrdLessThanEqual: return a <= b;
  case OpFUnordLessThanEqual: return !(a > b);
  case OpFOrdGreaterThanEqual: return a >= b;
  case OpFUnordGreaterThanEqual: return !(a < b);
  default: return trap(s);
  }
}
