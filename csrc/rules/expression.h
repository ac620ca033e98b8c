/* Evaluates guards and computed constants over what a pattern has bound, lane by lane. */
#pragma once

#include "analysis/known.h"
#include "rules/number.h"

/* Start one as (Bindings){match}. */
typedef struct Bindings {
  const Match *match;
  const Inst *asked; /* The value whose known bits were last worked out. */
  Known known;
  const Operand *subject; /* May be set to a constant. Becomes NULL once more than its first lane is read. */
} Bindings;

static inline const Operand *bound_operand(const Bindings *bindings, const Term *name) {
  return bindings->match->at[name->low];
}

/* Whether `guard` is defined and true in every lane. */
bool guard_holds(Bindings *bindings, const Term *guard);
/* Fills in `value` with the constant of that form that `term` computes; false if there is none. */
bool compute_constant(Bindings *bindings, const Term *term, Form form, Value *value);

/* Whether `operand` is a literal, or a constant of any shape whose lanes agree; and if so the lanes' form and bits. */
bool uniform_lanes(const Operand *operand, Form *form, uint64_t *bits);
/* The same for one lane, which in a vector may differ from the others. */
bool read_lane(const Operand *operand, uint32_t lane, Form *form, uint64_t *bits);
bool same_constant(const Inst *a, const Inst *b);

/* Constants are the same if their lanes are. */
static inline bool same_value(const Operand *a, const Operand *b) {
  if (a->def == b->def) return a->def || operands_equal(a, b, 1);
  return a->def && b->def && !a->def->parent && !b->def->parent && same_constant(a->def, b->def);
}
