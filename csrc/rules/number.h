/* The numbers that guards and computed constants work with. */
#pragma once

#include "rules/form.h"
#include "rules/program.h"

/* A real, or an integer of 64 bits and a sign, so that both signed and unsigned lanes fit. Truth is 0 or 1. */
typedef struct Number {
  bool is_real;
  bool negative, wrapped; /* Once an integer has wrapped, only its bits can be trusted. */
  uint8_t width;          /* Of the lanes that it comes from; 0 if it comes from none. */
  union {
    uint64_t bits;
    double real;
  };
} Number;

static inline Number natural_number(uint64_t bits, uint32_t width) {
  return (Number){.width = (uint8_t)width, .bits = bits};
}
static inline Number signed_number(int64_t value, uint32_t width) {
  return (Number){.negative = value < 0, .width = (uint8_t)width, .bits = (uint64_t)value};
}
static inline bool number_is_true(Number n) { return n.is_real ? n.real != 0 : n.bits != 0; }

static inline Number number_of_term(const Term *term) {
  return (Number){
      .is_real = term->kind == TERM_REAL, .negative = term->code, .bits = (uint64_t)term->high << 32 | term->low};
}

Number number_from_lane(Form form, uint64_t bits, Reading reading);
/* An integer wraps, unless it comes from no lane. False if the lane cannot hold the number: a fraction in an integer,
 * or a float that would overflow or vanish. */
bool number_to_lane(Number n, Form form, uint64_t *bits);
/* False where the result is not defined. `b` is ignored by operators that take one operand. */
bool apply_operator(Operator op, Number a, Number b, Number *result);
