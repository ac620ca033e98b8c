/* What the parts of the evaluator share. */
#pragma once

#include <math.h>

#include "eval/eval.h"
#include "support/bits.h"

enum { STEP_UNDEFINED = 1, STEP_DISPUTED = 2, STEP_TRAPS = 4 };

/* The computing of one lane. */
typedef struct Step {
  Opcode op;
  const Modes *modes;
  const Value *args;
  Shape in, out;   /* Of the first operand, and of the result. */
  uint32_t flags;  /* What was found out on the way. */
  uint64_t second; /* The other member of a pair. */
} Step;

static inline uint64_t undefined_lane(Step *s) {
  s->flags |= STEP_UNDEFINED;
  return 0;
}

static inline uint64_t trap(Step *s) {
  s->flags |= STEP_TRAPS;
  return undefined_lane(s);
}

static inline void dispute_if(Step *s, bool condition) {
  if (condition) s->flags |= STEP_DISPUTED;
}

static inline bool lane_undefined(const Value *value, uint32_t lane) { return value->undefined >> lane & 1; }

/* Stores a lane, and moves the step's findings to it. */
static inline void put_lane(Step *s, Value *result, uint32_t lane, uint64_t bits) {
  result->lanes[lane] = bits & low_bits(result->shape.width);
  if (s->flags & STEP_UNDEFINED) result->undefined |= (uint16_t)(1U << lane);
  if (s->flags & STEP_DISPUTED) result->disputed |= (uint16_t)(1U << lane);
  s->flags &= STEP_TRAPS;
}

/* float.c. Numbers travel as doubles that `s->out` can hold; each operation rounds once, as the modes say. */
double real_read(Step *s, Shape shape, uint64_t bits);
uint64_t real_bits(Step *s, double number);
/* Rounds a number that exceeds `nearest` by something with the sign of `error`. */
double real_round(Step *s, double nearest, double error);
double real_add(Step *s, double a, double b);
double real_multiply(Step *s, double a, double b);
double real_divide(Step *s, double a, double b);
double real_sqrt(Step *s, double a);
double real_fma(Step *s, double a, double b, double c);
static inline double real_subtract(Step *s, double a, double b) { return real_add(s, a, -b); }
uint64_t float_encode(Shape shape, double number, uint32_t rounding);
bool is_denormal(Shape shape, double number);
double largest_float(Shape shape);
static inline uint32_t rounding_of(const Modes *modes, Shape shape) { return modes->rounding[shape.width / 32]; }

/* One lane from the same lane of each operand. */
uint64_t integer_lane(Step *s, const uint64_t *x);
uint64_t real_lane(Step *s, const uint64_t *x);
uint64_t real_test_lane(Step *s, const uint64_t *x);
uint64_t convert_lane(Step *s, const uint64_t *x);
uint64_t add_saturated(uint64_t a, uint64_t b, uint32_t width, bool is_signed);

/* A whole result. These return false for shapes that do not fit. */
bool evaluate_geometry(Step *s, Value *result);
bool evaluate_packing(Step *s, uint32_t count, Value *result);
bool evaluate_movement(Step *s, uint32_t count, Value *result);
