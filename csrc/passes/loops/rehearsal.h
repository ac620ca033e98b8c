/* Runs a loop at compile time, one iteration after another, on whatever is constant. It edits and interns nothing.
 * That counts the trips of any counter that can be evaluated, weighs the unrolled code, and tells the copier what it
 * can leave out. Inner loops are not run: their phis are unknown.
 */
#pragma once

#include "eval/eval.h"
#include "passes/loops/region.h"

typedef struct Visit {
  uint32_t arrivals; /* The edges that this iteration may take to the block, those of inner loops' latches aside. */
  Block *decided;    /* Its one successor in this iteration, if that is known. */
  bool reaches_latch;
} Visit;

typedef struct Rehearsal {
  Region *region;
  Modes modes;
  NodeMap *values, *visits, *locals;
  VEC(Value) carried; /* For each phi of the header, in the next iteration. */

  uint64_t max_weight; /* An iteration that weighs more is abandoned, and all else about it is void. */

  /* Of the latest iteration. */
  bool goes_on;      /* It may take the back edge. */
  bool hopeful;      /* Something known bears on whether it does, so a later iteration might not. */
  uint32_t weight;   /* Roughly, the instructions that its copy would keep. */
  Block *final_test; /* A block whose known condition led away from the latch. */
} Rehearsal;

/* For a surveyed loop. A zeroed Rehearsal will do, and so will one that served another loop. */
void rehearsal_start(Rehearsal *rehearsal, Region *region);
/* Makes the header's phis unknown in the next iteration. */
void rehearsal_forget(Rehearsal *rehearsal);
/* Runs the next iteration. The conditional branch of `passed`, which may be NULL, is taken to lead towards the latch.
 */
void rehearse(Rehearsal *rehearsal, const Block *passed);
/* The weight of the loop as it stands. */
uint32_t loop_weight(const Region *region);

/* What an instruction of the loop gave in the latest iteration, or NULL. */
static inline const Value *rehearsed_value(const Rehearsal *rehearsal, const Inst *inst) {
  const Value *value = map_get(rehearsal->values, inst);
  return value && value->shape.kind ? value : NULL;
}

/* NULL for a block outside the loop. */
static inline Visit *visit_of(const Rehearsal *rehearsal, const Block *block) {
  return map_get(rehearsal->visits, &block->inst);
}

static inline bool may_take(const Rehearsal *rehearsal, const Block *from, const Block *to) {
  const Visit *visit = visit_of(rehearsal, from);
  return visit && visit->arrivals && (!visit->decided || visit->decided == to);
}

/* Whether the edge, which is within the loop, leads back to the header of this or an inner loop. */
static inline bool is_back_edge(const Block *from, const Block *to) { return to->flow->number <= from->flow->number; }
