/* Iterators. Each lists its nodes when it is made and skips those that are gone by their turn, so no edit disturbs it:
 * nothing is visited twice, and nothing that was inserted. Nodes that a filter rejects get no handle.
 */
#pragma once

#include "lua/handle.h"

typedef struct OpcodeSet {
  uint64_t bits[OPCODE_COUNT / 64 + 1];
} OpcodeSet;

/* A list in the making. Until push_iterator, call nothing that can raise. */
typedef struct Listing {
  Arena *scratch;
  InstVec items;
  WordVec labels; /* Which items are blocks. */
  bool filtered;
  OpcodeSet wanted;
} Listing;

/* The opcodes to list are the arguments from `first_opcode` on; all, if that is 0 or there are none. */
void start_listing(lua_State *L, Module *m, Listing *listing, int first_opcode);

static inline bool listing_wants(const Listing *listing, uint32_t op) {
  return (listing->wanted.bits[op / 64] >> (op % 64)) & 1;
}
static inline void list_node(Listing *listing, Inst *inst) {
  if (!listing_wants(listing, inst->op)) return;
  inst->flags |= INST_PINNED;
  if (inst->op == OpLabel) vec_push(listing->scratch, &listing->labels, listing->items.count);
  vec_push(listing->scratch, &listing->items, inst);
}
void list_nodes(Listing *listing, Inst *first);
void list_blocks(Listing *listing, Block *const *blocks, uint32_t count);
/* What its blocks hold, and with `frame` also the function itself, its parameters and its labels. */
void list_function(Listing *listing, Function *fn, bool frame);

/* Returns 1, as the method does. The owner is at index 1. */
int push_iterator(lua_State *L, Listing *listing);
/* The same for a list of loop headers, which yields their loops. */
int push_loop_iterator(lua_State *L, Listing *listing);
