/* Turning run-time indices of access chains into switches over constant ones. */
#pragma once

#include "passes/pass.h"

/* Start one as {m, scratch, map_new(scratch)}. */
typedef struct DynamicIndices {
  Module *m;
  Arena *scratch;
  NodeMap *positions; /* For each chain, a bit for every operand that is to become constant. */
  InstVec chains;
  bool merges_resources; /* Before legalization: a switch may go around the load of a resource, and merge its result. */
} DynamicIndices;

/* Operand `position` of `chain` must index something whose length is known now. */
void note_dynamic_index(DynamicIndices *d, Inst *chain, uint32_t position);
/* `choice` is a stand-in, an OpSelect with a number and then the resource for each of its values. */
static inline void note_choice(DynamicIndices *d, Inst *choice) { note_dynamic_index(d, choice, 0); }
/* An index that is out of range then yields zero and writes nothing. */
void expand_dynamic_indices(DynamicIndices *d);
