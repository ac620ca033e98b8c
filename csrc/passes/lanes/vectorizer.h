/* What the parts of the vectorizer share. */
#pragma once

#include "analysis/floats.h"
#include "passes/lanes/pack.h"
#include "passes/pass.h"

/* Longer vectors need a capability. */
enum { COMMON_LANES = 4 };

typedef struct Vectorizer {
  Module *m;
  Arena *scratch;
  Packer *packer;
  InstVec seeds;      /* To be looked at from above. */
  InstVec composites; /* And from below. */
  NodeMap *noted;     /* What is among those. */
  FloatControls controls;
  bool knows_invariants;
} Vectorizer;

void merge_lane_accesses(Module *m, Arena *scratch, Block *block);
/* For an OpCompositeConstruct of a matrix. */
void find_transpose(Vectorizer *v, Inst *matrix);
/* Tries to make one instruction of the tree of additions, or of logical operations, that ends in `root`. */
void pack_reduction(Vectorizer *v, Inst *root);
