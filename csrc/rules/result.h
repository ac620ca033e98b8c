/* Builds the right-hand side of a rule. Planning works out every type and edits nothing, so that a rule whose result
 * does not suit the types at hand leaves no trace.
 */
#pragma once

#include "rules/expression.h"

typedef struct TermPlan {
  Form own;    /* What the term yields. */
  Form needed; /* What its user takes, which may differ in sign, or be a vector of it. */
  bool literal, constant, elided;
} TermPlan;

typedef struct Plan {
  Module *module;
  Bindings *bindings;
  const Term *result;
  bool may_declare; /* Whether it may use what the module has no capability for. */
  uint32_t cost;    /* How many instructions it emits that will not fold. */
  char *problem;    /* NULL, or where to say in PROBLEM_SIZE characters why there is no plan. */
  TermPlan terms[MAX_TERMS];
} Plan;

enum { PROBLEM_SIZE = 160 };

/* The caller sets the fields up to `problem`. `type` is what the result must be, or NULL for whatever it is. */
bool plan_result(Plan *plan, Inst *type);
Inst *emit_result(const Plan *plan, Builder *b);
