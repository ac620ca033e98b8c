/* Counters, and how often a loop runs. These read the loop's Flow and edit nothing. A counter must be a phi. */
#pragma once

#include "analysis/flow.h"

/* An integer that is `start + offset + step * i` in iteration i, wrapping at its width. */
typedef struct Induction {
  Inst *phi;   /* The counter in the header that it follows. */
  Inst *start; /* What that counter is on entry; NULL if it is a constant, which `offset` then includes. */
  uint64_t offset, step;
  uint32_t width;
} Induction;

/* Whether `value` is a counter of `loop` that moves by a constant, or follows one by constant sums and products. */
bool find_induction(const Loop *loop, Inst *value, Induction *out);
/* Whether a counter can stand for an equal one: it does not promise not to wrap, and is not less precise. */
bool is_plain_counter(const Loop *loop, const Inst *phi);
/* The constant part of it in iteration `i`. */
uint64_t induction_at(const Induction *induction, uint64_t i);

/* A comparison of an induction with a constant: it gives `first` until iteration `flip`, and the opposite there. */
typedef struct Crossing {
  Induction induction;
  bool first;
  uint64_t flip;   /* NEVER if it keeps its outcome. */
  uint64_t steady; /* From `flip` until before this iteration, at least, the outcome stays the opposite. */
} Crossing;
#define NEVER UINT64_MAX

bool find_crossing(const Loop *loop, Inst *condition, Crossing *out);

/* Whether taking the edge from `from` to `to` ends the loop at once, by way of an empty block at most. */
bool ends_loop(const Loop *loop, const Block *from, const Block *to);

/* The test that ends a counted loop, unless something else ends it sooner. */
typedef struct Trips {
  Block *test;         /* It runs once in each iteration, and its conditional branch leaves the loop. */
  Induction induction; /* What it looks at. */
  uint64_t back_edges; /* How often it lets the loop go on. */
  bool exact;          /* There is no other way out, by break, return or kill. */
} Trips;

/* Costs the loop's blocks, whatever the count. */
bool count_trips(const Loop *loop, Trips *out);
/* How often the continue target (in a loop without one, the latch) runs. False unless that is known exactly. */
bool loop_trip_count(const Loop *loop, uint64_t *count);

/* Like loop_contains, but false for a block that is newer than the analysis. */
static inline bool in_loop(const Loop *loop, const Block *block) {
  return block && block->flow && loop_contains(loop, block);
}
static inline bool is_invariant(const Loop *loop, const Inst *value) { return !in_loop(loop, inst_block(value)); }
/* The one value that a header's phi takes on entry, or by the back edges; NULL if there are several. */
Inst *entry_value(const Loop *loop, const Inst *phi);
Inst *carried_value(const Loop *loop, const Inst *phi);
