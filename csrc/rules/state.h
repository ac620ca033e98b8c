/* What rules remember about a module between passes. */
#pragma once

#include "rules/program.h"

typedef struct RuleState {
  VEC(const char *) skipped; /* Names of rules. */
  RuleSet *const *lent;
  uint32_t lent_count;
  bool counting;
  VEC(RuleCount) counts;
  Table count_places; /* From the hash of a name to its place in `counts`. */
  bool marked, has_invariants;
  uint32_t marked_epoch;
  uint64_t marked_at;
  FloatControls controls;
  uint32_t controls_epoch;
} RuleState;

/* Worked out once a pass, since a module may have thousands of functions and of modes. */
const FloatControls *current_controls(Module *m);
bool is_skipped(const Module *m, const char *name);
/* Counts a firing, and fails if the rules do not settle. */
void record_firing(RuleRun *run, const char *name, bool inexact);
/* Brings INST_FEEDS_INVARIANT up to date for the function of `run`. */
void require_invariant_marks(const RuleRun *run);
