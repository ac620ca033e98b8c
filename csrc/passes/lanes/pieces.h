/* The lanes of vectors, for the scalarizer.
 *
 * A vector that has been split is an OpCompositeConstruct of its pieces. Asking for lanes looks through those, and
 * takes any other vector apart once, where it is defined. The constructs that nothing needs go at the end.
 */
#pragma once

#include "ir/ir.h"

typedef struct Pieces {
  Module *module;
  Function *fn;
  Arena *scratch;
  NodeMap *taken;    /* What has been taken from each vector. */
  InstVec sources;   /* The keys of `taken`. */
  InstVec tentative; /* To be removed if they end up unused. */
} Pieces;

Pieces pieces_open(Module *m, Function *fn);
void pieces_close(Pieces *p);

/* `count` lanes of `vector` from `first`, at hand wherever `vector` is; for one lane, a scalar. */
Inst *piece_of(Pieces *p, Inst *vector, uint32_t first, uint32_t count);
/* A tentative construct of `parts`, or the only one. */
Inst *join_pieces(Pieces *p, Builder *b, Inst *type, Inst *const *parts, uint32_t count);
/* Removes `inst` at the end, if nothing uses it then. */
void mark_tentative(Pieces *p, Inst *inst);
