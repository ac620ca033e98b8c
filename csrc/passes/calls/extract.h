/* Turns the copies of a repeat into calls of one new function. */
#pragma once

#include "passes/calls/repeats.h"

typedef struct Outline {
  const Sequence *sequence;
  NodeMap *stand_ins; /* For a value that was outlined, what gives it now. */
  NodeMap *copies;

  /* From plan_outline. */
  const Repeat *repeat;
  WordVec parameter_of; /* For each leaf of a copy, its parameter or NOWHERE. */
  WordVec parameters;   /* For each parameter, its first leaf. */
  WordVec results;      /* Tokens, from the start of a copy. */
} Outline;

/* Checks that the copies are alike, drops those that cannot be replaced, and returns the exact gain. */
int64_t plan_outline(Outline *outline, Repeat *repeat);
/* Does what was last planned. The tokens of other copies, that it does not overlap, stay usable. */
void apply_outline(Outline *outline);
