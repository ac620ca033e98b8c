/* Room for new control flow in the middle of a block. */
#pragma once

#include "ir/builder.h"

typedef struct Gap {
  Block *head; /* What came before the cursor, with no terminator. It heads no loop. */
  Block *tail; /* What came after. Nothing branches to it yet, and the successors' phis name it. */
  bool swapped;
} Gap;

/* Cuts the block at the cursor, which stands after its phis and variables and not between a merge instruction and its
 * branch. It costs the shorter of the two parts, so that a long block can be cut at every instruction: if `swapped` is
 * set, the old node is now the tail, and the head is a new one that has taken over its label, id and index. */
Gap open_gap(const Builder *at);

/* Gives `inst` its own copy of any OpSampledImage that it uses from another block, or the original if nothing else
 * does. */
void copy_foreign_sampled_images(Module *m, Inst *inst);
