/* Turning run-time indices of access chains into switches over constant ones. */
#pragma once

#include "passes/pass.h"

/* Start one as {m, scratch, map_new(scratch)}. */
typedef struct DynamicIndices {
  Module *m;
  Arena *scratch;
  NodeMap *positions; /* For each chain, a bit for every operand that is to become constant. */
  InstVec chains;
} DynamicIndices;

/* Operand `position` of `chain` must index something whose length is known now. */
void note_dynamic_index(DynamicIndices *d, Inst *chain, uint32_t position);
/* An index that is out of range then yields zero and writes nothing. */
void expand_dynamic_indices(DynamicIndices *d);
