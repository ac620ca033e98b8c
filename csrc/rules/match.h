/* Finds the rules whose patterns and guards fit an instruction, and fires them. */
#pragma once

#include "rules/program.h"

/* A place in the order in which matches are tried: by rule, then by which commutative operands are swapped. */
typedef struct Attempt {
  uint32_t rule;
  uint64_t swaps;
} Attempt;

/* Finds the first match at or after `*attempt` whose rule is before `end`. `root` must outlive the match. */
bool find_match(const Module *m, const RuleSet *set, const Operand *root, uint32_t end, Attempt *attempt, Match *match);

/* apply_rules for the rules of one set from `first` to before `end`. If one matches and does not fire, and `problem`
 * is not NULL, that says why in PROBLEM_SIZE characters. */
Inst *apply_some_rules(RuleRun *run, RuleSet *set, uint32_t first, uint32_t end, Inst *inst, char *problem);

/* Emits the one result of `set`, with `values[i]` for the name in term `i + 1` of its pattern. `type` may be NULL.
 * Fails if the types do not fit. */
Inst *build_expression(Builder *b, const RuleSet *set, const Operand *values, Inst *type);
