/* Lays out the iterations of an opened loop one after another, each folded as far as its rehearsal goes.
 *
 * With structured control flow a continue needs a construct to leave, so such an iteration stands in a switch with no
 * cases (or, if a real switch is in the way, in a loop that never repeats). A break can leave only one construct at a
 * time, so it goes to that one's merge block too, the gate, where a flag sends it on:
 *
 *     switch (0) { default: ...continue... break... }   gate: if (broke) goto exit;   continue construct
 *
 * What is laid out has constant branches to dead ends, and needs simplify_flow with WORK_DEAD_BRANCHES.
 */
#pragma once

#include "passes/loops/rehearsal.h"

typedef struct Arrival {
  Block *original, *copy; /* The predecessor. */
  bool breaks;
} Arrival;

typedef struct Copier {
  Rehearsal *rehearsal;
  Block *tail;      /* Where the next iteration starts; it has no terminator. NULL once the loop is over. */
  Block *exit;      /* What stands for the loop's exit. Its first phis match those of that block. */
  InstVec carried;  /* For each phi of the header, its next value; NULL where the rehearsal knows it. */
  bool needs_scope; /* Something branches to `exit` that can do so only as a break. */

  /* Private. */
  Block *last, *gate, *next_tail;
  bool before_gate;
  uint32_t exit_count;
  InstVec phis;
  VEC(Arrival) arrivals;
} Copier;

/* Starts the rehearsal over, and the copies in a new block, which is `tail` and which nothing enters yet. */
void copier_start(Copier *copier, Rehearsal *rehearsal, Region *region);
/* Rehearses the next iteration, with `passed` as for that, and lays it out. */
void copy_iteration(Copier *copier, const Block *passed);
/* The next value of phi number `i` of the header. */
Inst *carried_into(const Copier *copier, const Inst *phi, uint32_t i);
/* Makes the preheader enter `first`, within a construct that merges at the exit if `scoped`, and removes the loop. */
void replace_loop(Region *region, Block *first, bool scoped);
