/* Float instructions that mix lanes: products of vectors and matrices, and the geometric functions. */
#include "eval/step.h"

static uint32_t rows_of(Shape shape) { return shape.lanes / MAX(shape.columns, 1U); }

static double lane_of(Step *s, uint32_t arg, uint32_t lane) {
  if (lane_undefined(&s->args[arg], lane)) undefined_lane(s);
  return real_read(s, s->in, s->args[arg].lanes[lane]);
}

static double chain_products(Step *s, const double *a, const double *b, uint32_t count, bool backward, bool fused) {
  double sum = 0;
  for (uint32_t k = 0; k < count; k++) {
    uint32_t i = backward ? count - 1 - k : k;
    double product = real_multiply(s, a[i], b[i]);
    sum = k == 0 ? product : fused ? real_fma(s, a[i], b[i], sum) : real_add(s, sum, product);
  }
  return sum;
}

/* Devices sum forward, backward or by halves, and may fuse each product with its addition. */
static double sum_products(Step *s, const double *a, const double *b, uint32_t count) {
  double sum = chain_products(s, a, b, count, false, false);
  if (s->modes->indifferent || isnan(sum)) return sum;
  for (uint32_t way = 1; way < 4; way++) dispute_if(s, sum != chain_products(s, a, b, count, way & 1, way & 2));
  if (count == 4)
    dispute_if(s, sum != real_add(s, chain_products(s, a, b, 2, false, false),
                                  chain_products(s, a + 2, b + 2, 2, false, false)));
  return sum;
}

/* The first operand, as a matrix of `rows` rows, times the second, as one of `inner` rows. */
static bool product(Step *s, uint32_t rows, uint32_t inner, Value *result) {
  uint32_t columns = s->args[1].shape.lanes / inner;
  if (rows * inner != s->in.lanes || rows * columns != s->out.lanes) return false;
  for (uint32_t lane = 0; lane < s->out.lanes; lane++) {
    double a[VALUE_LANES] = {0}, b[VALUE_LANES] = {0};
    for (uint32_t k = 0; k < inner; k++) {
      a[k] = lane_of(s, 0, k * rows + lane % rows);
      b[k] = lane_of(s, 1, lane / rows * inner + k);
    }
    put_lane(s, result, lane, real_bits(s, sum_products(s, a, b, inner)));
  }
  return true;
}

static double difference_of_products(Step *s, double a, double b, double c, double d) {
  return sum_products(s, (const double[]){a, -c}, (const double[]){b, d}, 2);
}

static bool cross(Step *s, Value *result) {
  if (s->in.lanes < 3 || s->out.lanes != s->in.lanes || s->args[1].shape.lanes < 3) return false;
  for (uint32_t i = 0; i < s->out.lanes; i++) {
    uint32_t j = (i + 1) % 3, k = (i + 2) % 3;
    double lane =
        i < 3 ? difference_of_products(s, lane_of(s, 0, j), lane_of(s, 1, k), lane_of(s, 1, j), lane_of(s, 0, k)) : 0;
    put_lane(s, result, i, real_bits(s, lane));
  }
  return true;
}

/* The determinant of the rows and columns that the masks select. */
static double minor_of(Step *s, const double *matrix, uint32_t size, uint32_t rows, uint32_t columns) {
  uint32_t column = 0, terms = 0;
  while (!(columns >> column & 1)) column++;
  double sum = 0;
  for (uint32_t row = 0; row < size; row++) {
    if (!(rows >> row & 1)) continue;
    double term = matrix[column * size + row];
    if (rows != 1U << row)
      term = real_multiply(s, term, minor_of(s, matrix, size, rows ^ 1U << row, columns ^ 1U << column));
    sum = terms == 0 ? term : real_add(s, sum, terms % 2 ? -term : term);
    terms++;
  }
  return sum;
}

static void invert(Step *s, const double *matrix, uint32_t size, double *inverse) {
  uint32_t all = (1U << size) - 1;
  double determinant = minor_of(s, matrix, size, all, all);
  if (determinant == 0 || !isfinite(determinant)) undefined_lane(s);
  for (uint32_t column = 0; column < size; column++)
    for (uint32_t row = 0; row < size; row++) {
      double cofactor = minor_of(s, matrix, size, all ^ 1U << column, all ^ 1U << row);
      inverse[column * size + row] = real_divide(s, (row + column) % 2 ? -cofactor : cofactor, determinant);
    }
}

static double dot(Step *s, const double *a, const double *b) {
  double sum = real_multiply(s, a[0], b[0]);
  for (uint32_t i = 1; i < s->in.lanes; i++) sum = real_add(s, sum, real_multiply(s, a[i], b[i]));
  return sum;
}

/* OpenCL's may not overflow on the way. */
static double length(Step *s, const double *a) {
  if (op_info(s->op)->set == op_info(GLSL_Length)->set)
    return s->in.lanes == 1 ? fabs(a[0]) : real_sqrt(s, dot(s, a, a));
  double total = 0;
  for (uint32_t i = 0; i < s->in.lanes; i++) total = isnan(total) || isnan(a[i]) ? NAN : hypot(total, a[i]);
  return total;
}

static void normalize(Step *s, const double *a, double *out) {
  double size = length(s, a);
  bool keeps_zero = s->op != GLSL_Normalize && size == 0;
  dispute_if(s, !keeps_zero && (size == 0 || !isfinite(size)));
  for (uint32_t i = 0; i < s->in.lanes; i++) out[i] = keeps_zero ? a[i] : real_divide(s, a[i], size);
}

static void refract(Step *s, const double *incident, const double *normal, double eta, double *out) {
  double cosine = dot(s, normal, incident), sine_squared = real_subtract(s, 1, real_multiply(s, cosine, cosine));
  double k = real_subtract(s, 1, real_multiply(s, real_multiply(s, eta, eta), sine_squared));
  double along = real_add(s, real_multiply(s, eta, cosine), real_sqrt(s, k));
  for (uint32_t i = 0; i < s->in.lanes; i++)
    out[i] = k < 0 ? 0 : difference_of_products(s, eta, incident[i], along, normal[i]);
}

static bool read_all(Step *s, uint32_t arg, double *numbers) {
  if (s->args[arg].shape.lanes != s->in.lanes) return false;
  for (uint32_t i = 0; i < s->in.lanes; i++) numbers[i] = lane_of(s, arg, i);
  return true;
}

/* Fills `out` where every lane of the result needs every lane of the operands. */
static bool whole_function(Step *s, double *out) {
  double a[VALUE_LANES] = {0}, b[VALUE_LANES] = {0}, c[VALUE_LANES] = {0};
  uint32_t size = s->in.columns, lanes = s->in.lanes;
  read_all(s, 0, a);
  switch (s->op) {
  case GLSL_Determinant:
  case GLSL_MatrixInverse:
    if (size < 2 || size * size != lanes) return false;
    if (s->op == GLSL_MatrixInverse) invert(s, a, size, out);
    else out[0] = minor_of(s, a, size, (1U << size) - 1, (1U << size) - 1);
    return true;
  case GLSL_Distance:
  case OpenCL_distance:
  case OpenCL_fast_distance:
    if (!read_all(s, 1, b)) return false;
    for (uint32_t i = 0; i < lanes; i++) a[i] = real_subtract(s, a[i], b[i]);
    out[0] = length(s, a);
    return true;
  case GLSL_Length:
  case OpenCL_length:
  case OpenCL_fast_length: out[0] = length(s, a); return true;
  case GLSL_Normalize:
  case OpenCL_normalize:
  case OpenCL_fast_normalize: normalize(s, a, out); return true;
  case GLSL_FaceForward:
    if (!read_all(s, 1, b) || !read_all(s, 2, c)) return false;
    for (uint32_t i = 0; i < lanes; i++) out[i] = dot(s, c, b) < 0 ? a[i] : -a[i];
    return true;
  case GLSL_Reflect:
    if (!read_all(s, 1, b)) return false;
    for (uint32_t i = 0; i < lanes; i++)
      out[i] = real_subtract(s, a[i], real_multiply(s, real_multiply(s, 2, dot(s, b, a)), b[i]));
    return true;
  case GLSL_Refract:
    if (!read_all(s, 1, b) || !shape_is_float(s->args[2].shape)) return false;
    if (s->args[2].undefined) undefined_lane(s);
    refract(s, a, b, real_round(s, real_read(s, s->args[2].shape, s->args[2].lanes[0]), 0), out);
    return true;
  default: return false;
  }
}

bool evaluate_geometry(Step *s, Value *result) {
  switch (s->op) {
  case OpDot:
  case OpVectorTimesMatrix: return product(s, 1, s->in.lanes, result);
  case OpOuterProduct: return product(s, s->in.lanes, 1, result);
  case OpMatrixTimesVector:
  case OpMatrixTimesMatrix: return s->in.columns && product(s, rows_of(s->in), s->in.columns, result);
  case GLSL_Cross:
  case OpenCL_cross: return cross(s, result);
  default: break;
  }
  double out[VALUE_LANES] = {0};
  if (!whole_function(s, out)) return false;
  uint32_t flags = s->flags;
  for (uint32_t lane = 0; lane < s->out.lanes; lane++) {
    s->flags = flags;
    put_lane(s, result, lane, real_bits(s, out[lane]));
  }
  return true;
}
