/* Blocks. */
#include "lua/iterator.h"

static void check_finished(lua_State *L, Module *m, const Block *block) {
  if (!block_terminator(block))
    script_error(L, "the function cannot be analysed yet: %s has no terminator", show_inst(L, m, (Inst *)&block->inst));
}

const Flow *check_flow(lua_State *L, const ModuleBox *box, Function *fn) {
  Module *m = box->module;
  if (fn->flow_current) return fn->flow;
  /* The running pass may be reading the facts from before its edits. */
  if (box->in_pass) script_error(L, "dominators and loops are out of date while this pass changes control flow");
  for_each_block(block, fn) check_finished(L, m, block);
  return require_flow(m, fn);
}

static Block *check_block(lua_State *L, Module **m) { return as_block(check_self(L, CLASS_BIT(CLASS_BLOCK), m)->inst); }

static const BlockFlow *facts_of(lua_State *L, const Handle *self) {
  check_flow(L, self->box, inst_function(self->inst));
  return as_block(self->inst)->flow;
}

static void get_terminator(lua_State *L, Module *m, const Handle *self) {
  (void)m;
  push_handle(L, 1, block_terminator(as_block(self->inst)));
}

static void get_idom(lua_State *L, Module *m, const Handle *self) {
  (void)m;
  push_handle(L, 1, (Inst *)facts_of(L, self)->values.parent);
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
  lua_pushboolean(L, other == self->inst ||
                         (other->parent == self->inst->parent && dominates(as_block(self->inst), as_block(other))));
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
