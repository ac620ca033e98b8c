/* Runs two modules on the same seeded inputs, and compares what they write. */
#pragma once

#include "ir/ir.h"

typedef struct CompareOptions {
  const char *entry; /* NULL for all of them. */
  uint32_t seeds;    /* How many sets of inputs to try; more if they leave blocks unreached. */
  uint64_t first_seed;
  uint64_t step_limit; /* For one run. No further seed is tried once a verdict has taken a tenth of it. */
  double tolerance;    /* The relative error allowed in floats. Below 0, none unless the module grants fast math. */
  bool specialize;     /* Some seeds change the specialization constants. */
} CompareOptions;

typedef enum Verdict { VERDICT_SAME, VERDICT_UNJUDGED, VERDICT_DIFFERENT } Verdict;

typedef struct Comparison {
  Verdict verdict;
  const char *reason; /* The difference, or what could not be judged. */
  const char *inputs; /* For a difference, the first values that were read. */
  const char *entry;  /* And where it showed. */
  uint64_t seed;
  uint64_t runs, values; /* How many runs counted, and how many defined values they compared. */
} Comparison;

/* Both must be valid. What `before` leaves undefined or to chance is no difference. The texts are in `arena`. */
Comparison compare_modules(Module *before, Module *after, const CompareOptions *options, Arena *arena);
