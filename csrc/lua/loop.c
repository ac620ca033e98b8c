/* Loops. A loop's handle knows only its header, so it outlives the analysis that it came from. */
#include "analysis/induction.h"
#include "lua/flow.h"
#include "lua/iterator.h"

static const Loop *loop_of(lua_State *L, const Handle *self) {
  const Loop *loop = loop_headed_by(L, self->box, as_block(self->inst));
  if (!loop) script_error(L, "this loop has been removed");
  return loop;
}

static const Loop *current_loop(lua_State *L, const Handle *self) {
  check_flow(L, self->box, inst_function(self->inst));
  return loop_of(L, self);
}

static void get_header(lua_State *L, Module *m, const Handle *self) {
  (void)m;
  push_handle(L, 1, &loop_of(L, self)->header->inst);
}

static void get_merge(lua_State *L, Module *m, const Handle *self) {
  (void)m;
  const Inst *merge = loop_merge(loop_of(L, self)->header);
  push_handle(L, 1, merge ? inst_arg(merge, 0) : NULL);
}

static void get_continue(lua_State *L, Module *m, const Handle *self) {
  (void)m;
  const Inst *merge = loop_merge(loop_of(L, self)->header);
  push_handle(L, 1, merge ? inst_arg(merge, 1) : (Inst *)current_loop(L, self)->latch);
}

static void get_parent(lua_State *L, Module *m, const Handle *self) {
  (void)m;
  push_loop(L, 1, loop_of(L, self)->parent);
}

static void get_depth(lua_State *L, Module *m, const Handle *self) {
  (void)m;
  lua_pushinteger(L, loop_of(L, self)->depth);
}

static void get_trip_count(lua_State *L, Module *m, const Handle *self) {
  (void)m;
  uint64_t count;
  if (loop_trip_count(current_loop(L, self), &count) && count <= LUA_MAXINTEGER) lua_pushinteger(L, (lua_Integer)count);
  else lua_pushnil(L);
}

static int iterate_blocks(lua_State *L) {
  Module *m;
  const Loop *loop = current_loop(L, check_self(L, CLASS_BIT(CLASS_LOOP), &m));
  Listing listing;
  start_listing(L, m, &listing, 0);
  list_blocks(&listing, loop->blocks, loop->block_count);
  return push_iterator(L, &listing);
}

static const Field FIELDS[] = {
    {"header", get_header},
    {"merge", get_merge},
    {"continue", get_continue},
    {"parent", get_parent},
    {"depth", get_depth},
    {"trip_count", get_trip_count},
    {NULL},
};
static const luaL_Reg METHODS[] = {{"blocks", iterate_blocks}, {NULL, NULL}};
const Class loop_class = {"Loop", FIELDS, METHODS};
