/* Blocks. */
#include "analysis/patch.h"
#include "lua/flow.h"
#include "lua/iterator.h"

static Block *check_block(lua_State *L, Module **m) { return as_block(check_self(L, CLASS_BIT(CLASS_BLOCK), m)->inst); }

static const BlockFlow *facts_of(lua_State *L, const Handle *self) {
  return check_block_facts(L, self->box, as_block(self->inst));
}

static void get_terminator(lua_State *L, Module *m, const Handle *self) {
  (void)m;
  push_handle(L, 1, block_terminator(as_block(self->inst)));
}

static void get_idom(lua_State *L, Module *m, const Handle *self) {
  (void)m;
  push_handle(L, 1, (Inst *)patched_dominator(facts_of(L, self)->block));
}

static void get_loop(lua_State *L, Module *m, const Handle *self) {
  (void)m;
  push_loop(L, 1, facts_of(L, self)->loop);
}

static void get_reachable(lua_State *L, Module *m, const Handle *self) {
  (void)m;
  lua_pushboolean(L, facts_of(L, self)->values.enter != 0);
}

static int block_dominates(lua_State *L) {
  Module *m;
  const Handle *self = check_self(L, CLASS_BIT(CLASS_BLOCK), &m);
  Inst *other = check_inst(L, 2, m);
  if (other->op != OpLabel) script_error(L, "dominates: expected a block, got %s", show_value(L, 2));
  facts_of(L, self);
  Block *block = as_block(self->inst);
  Answer answer = other == self->inst                   ? ANSWER_YES
                  : other->parent == self->inst->parent ? patched_dominates(block, as_block(other))
                                                        : ANSWER_NO;
  if (answer == ANSWER_UNKNOWN) check_flow(L, self->box, block_function(block));
  lua_pushboolean(L, answer == ANSWER_UNKNOWN ? dominates(block, as_block(other)) : answer == ANSWER_YES);
  return 1;
}

static int iterate_instructions(lua_State *L) {
  Module *m;
  Block *block = check_block(L, &m);
  Listing listing;
  start_listing(L, m, &listing, 2);
  list_nodes(&listing, block->body.first);
  return push_iterator(L, &listing);
}

static int iterate_successors(lua_State *L) {
  Module *m;
  Block *block = check_block(L, &m);
  Listing listing;
  start_listing(L, m, &listing, 0);
  NodeMap *seen = map_new(listing.scratch);
  for (uint32_t i = 0; i < successor_count(block); i++)
    if (map_add(seen, &successor(block, i)->inst)) list_node(&listing, &successor(block, i)->inst);
  return push_iterator(L, &listing);
}

static int iterate_predecessors(lua_State *L) {
  Module *m;
  Block *block = check_block(L, &m);
  Listing listing;
  start_listing(L, m, &listing, 0);
  BlockVec predecessors = {0};
  collect_predecessors(m, block, listing.scratch, &predecessors);
  while (predecessors.count) list_node(&listing, &vec_pop(&predecessors)->inst);
  return push_iterator(L, &listing);
}

static const Field FIELDS[] = {
    {"terminator", get_terminator}, {"idom", get_idom}, {"loop", get_loop}, {"reachable", get_reachable}, {NULL}};
static const luaL_Reg METHODS[] = {
    {"instructions", iterate_instructions},
    {"successors", iterate_successors},
    {"predecessors", iterate_predecessors},
    {"dominates", block_dominates},
    {NULL, NULL},
};
const Class block_class = {"Block", FIELDS, METHODS};
