/* Applies compiled peephole rules to one instruction at a time. The caller owns the worklist:
 *
 *     RuleRun run = rules_begin(m, fn, call->rules, call->rule_count, true);
 *     for each instruction:
 *       Inst *value = apply_rules(&run, inst);
 *       if (value) replace `inst` by `value`, and visit what is new;
 */
#pragma once

#include "analysis/floats.h"

typedef struct RuleSet RuleSet;

/* One visit to a function. It owns nothing, so it needs no closing. */
typedef struct RuleRun {
  Module *module;
  Function *fn;
  RuleSet *const *sets;
  uint32_t set_count;
  bool builtin;
  uint64_t last_foreign_edit; /* Function.last_edit when the visit began. */
  uint64_t firings, budget;
  struct Suspects *suspects;
  const FloatControls *controls; /* NULL until needed. */
} RuleRun;

static inline RuleRun rules_begin(Module *m, Function *fn, RuleSet *const *sets, uint32_t count, bool builtin) {
  return (RuleRun){m, fn, sets, count, builtin, .last_foreign_edit = fn->last_edit};
}

/* Tries the sets in order, and then the built-in rules. NULL, with no edit, if none fires. Otherwise the value that
 * replaces `inst`, of exactly its type, with any new instructions directly before `inst`.
 * Fails, naming the rules, once they have fired far more often than the function's size explains. */
Inst *apply_rules(RuleRun *run, Inst *inst);

/* The sets of the pass that is running, for the algorithms that it calls. Each pass lends its own, if only none. */
void lend_rules(Module *m, RuleSet *const *sets, uint32_t count);
RuleSet *const *lent_rules(const Module *m, uint32_t *count);

/* NULL past the last. Neighbours may share a name. */
const char *builtin_rule_name(uint32_t i);
/* Leaves the rules of that name out for this module, or takes them in again. Returns whether any is built in. */
bool skip_rule(Module *m, const char *name, bool skip);

typedef struct RuleCount {
  const char *name;
  uint64_t firings, inexact; /* All, and those of inexact rules. */
} RuleCount;

/* Starts counting the firings of each rule, from nothing. */
void count_rule_firings(Module *m);
/* The rules that have fired since, in order of first firing. */
const RuleCount *rule_firings(const Module *m, uint32_t *count);
