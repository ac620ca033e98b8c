/* Dependences through memory: in which iterations two accesses can touch the same place.
 *
 * Each index is taken apart into a multiple of the iteration's number, multiples of values that the loop does not
 * change, a constant, and a range for the counters of inner loops. Two indices then bound the distance between the
 * iterations in which they are equal, by divisibility and by their ranges, and the dimensions' bounds are intersected.
 * An index with small coefficients is assumed not to wrap around, which it could do only by way of billions of accesses
 * that are out of range.
 */
#pragma once

#include "analysis/induction.h"

typedef struct Access {
  Inst *inst;
  Inst *pointer; /* NULL for what is not a load or store, as an image access or a copy is not. */
  bool writes;

  /* Private. */
  Inst *base;
  struct Subscript *subscripts;
  uint32_t rank;
  int64_t last; /* The last iteration in which it can run. */
} Access;

typedef VEC(Access) AccessVec;

/* The most accesses that a loop may have, as each pair is compared. */
enum { MAX_ACCESSES = 256 };

/* Appends the accesses of `loop` to memory that can change, in the order of its blocks. False if there are too many, or
 * if the loop holds something that nothing may be moved across: a call, barrier, atomic or volatile access. Stores that
 * is_unread_store finds do not count. `unread` is a map that serves only that. */
bool collect_accesses(Module *m, const Loop *loop, NodeMap *unread, Arena *arena, AccessVec *out);
/* Whether `inst` stores to a scalar local that nothing reads, as is left of a counter once it is a phi. */
bool is_unread_store(NodeMap *unread, const Inst *inst);

/* The iteration of the second access less that of the first. */
typedef struct Distances {
  int64_t least, greatest;
} Distances;

/* False if the two never touch the same memory, or neither writes. They may be of two loops that count alike. */
bool find_dependence(Module *m, const Access *first, const Access *second, Distances *out);
