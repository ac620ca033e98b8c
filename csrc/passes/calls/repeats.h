/* Finds runs of statements that occur several times in a Sequence, and works out what a function for one would be. */
#pragma once

#include "passes/calls/sequence.h"

enum { MAX_OUTLINED_PARAMETERS = 48, MAX_OUTLINED_RESULTS = 32 };

typedef struct Repeat {
  uint32_t *starts; /* Ascending, and at least `length` apart. */
  uint32_t count, length;
  int64_t gain; /* In instructions; an estimate until plan_outline has seen it. */
} Repeat;

typedef VEC(Repeat) RepeatVec;

/* Repeats may overlap each other. The work is linear in the sequence: past a budget, the search stops. */
void find_repeats(const Sequence *sequence, RepeatVec *out);

/* What a copy holds, and what crosses its ends. */
typedef struct Footprint {
  int64_t size, saved, words, parameters, results;
} Footprint;

/* The instructions saved by calling one function in place of `copies` copies; 0 unless that saves words too. */
int64_t outlining_gain(const Footprint *footprint, uint32_t copies);

static inline const Leaf *first_leaf(const Sequence *sequence, uint32_t at) {
  return sequence->leaves.items + sequence->tokens.items[at].first_leaf;
}

/* Whether a leaf of the run that starts at `start` is defined before it. */
static inline bool is_input(const Leaf *leaf, uint32_t start) { return leaf->at == NOWHERE || leaf->at < start; }
