/* Each module has one table that is both the metatable of its handles and their cache, by node index. So a handle needs
 * no user value, and finding or making one takes no string look-up. Scripts cannot reach that table.
 */
#include "lua/handle.h"

#include <string.h>

#include "lua/operand.h"

static const char HANDLE_TAG = 0;

static const Class *const CLASSES[CLASS_COUNT] = {&instruction_class, &type_class,  &block_class,
                                                  &function_class,    &graph_class, &entry_point_class,
                                                  &member_class,      &loop_class};

/* The upvalues of the metamethods: the handle table, the opcodes' names so far, and for each class a table of its
 * fields and methods. */
#define HANDLE_TABLE lua_upvalueindex(1)
#define OPCODE_NAMES lua_upvalueindex(2)
#define CLASS_TABLE(class) lua_upvalueindex(3 + (int)(class))

/* Keys of the handle table. Nodes have those from 1 up. */
enum { MODULE_KEY = 0 };
static lua_Integer node_key(const Inst *inst) { return (lua_Integer)inst->index + 1; }
static lua_Integer loop_key(const Inst *header) { return -node_key(header); }
static lua_Integer member_key(const Inst *type, uint32_t member) {
  return node_key(type) + (((lua_Integer)member + 1) << 33);
}

static HandleClass class_of(const Inst *inst) {
  switch (inst_op(inst)) {
  case OpLabel: return CLASS_BLOCK;
  case OpFunction: return CLASS_FUNCTION;
  case OpGraphARM: return CLASS_GRAPH;
  case OpEntryPoint:
  case OpGraphEntryPointARM:
  case OpConditionalEntryPointINTEL: return CLASS_ENTRY_POINT;
  default: return inst_is(inst, TRAIT_TYPE) ? CLASS_TYPE : CLASS_INSTRUCTION;
  }
}

Handle *to_handle(lua_State *L, int index) {
  Handle *handle = lua_touserdata(L, index);
  return handle && lua_rawlen(L, index) == sizeof *handle && handle->tag == &HANDLE_TAG ? handle : NULL;
}

static _Noreturn void report_removed(lua_State *L, const Handle *handle) {
  const char *what = handle->class == CLASS_LOOP ? "loop" : op_name(inst_op(handle->inst));
  script_error(L, "this %s has been removed", what);
}

static inline Module *live_module(lua_State *L, const Handle *handle) {
  Module *m = box_module(L, handle->box);
  if (!is_live(handle->inst)) report_removed(L, handle);
  if (handle->class == CLASS_MEMBER && handle->member >= handle->inst->count)
    script_error(L, "this member has been removed");
  return m;
}

const Handle *check_self(lua_State *L, uint32_t classes, Module **m) {
  const Handle *self = to_handle(L, 1);
  if (!self) script_error(L, "a method was called on %s; write handle:method(), with a colon", show_value(L, 1));
  *m = live_module(L, self);
  if (!(classes & CLASS_BIT(self->class))) script_error(L, "this method does not apply to %s", show_value(L, 1));
  return self;
}

Inst *check_inst(lua_State *L, int index, const Module *m) {
  const Handle *handle = to_handle(L, index);
  if (!handle || handle->class >= CLASS_MEMBER)
    script_error(L, "expected an instruction, got %s", show_value(L, index));
  if (live_module(L, handle) != m)
    script_error(L, "this %s belongs to another module; m:import copies functions", op_name(inst_op(handle->inst)));
  return handle->inst;
}

/* Pushes the table of a class, which is made once for each Lua state. */
static void push_class_table(lua_State *L, HandleClass class) {
  if (lua_rawgetp(L, LUA_REGISTRYINDEX, CLASSES[class]) != LUA_TNIL) return;
  lua_pop(L, 1);
  lua_createtable(L, 0, 32);
  const Class *parts[] = {class > CLASS_INSTRUCTION && class < CLASS_MEMBER ? &instruction_class : NULL,
                          CLASSES[class]};
  for (size_t i = !parts[0]; i < COUNT_OF(parts); i++) {
    luaL_setfuncs(L, parts[i]->methods, 0);
    for (const Field *field = parts[i]->fields; field->name; field++) {
      lua_pushlightuserdata(L, (void *)field);
      lua_setfield(L, -2, field->name);
    }
  }
  lua_pushvalue(L, -1);
  lua_rawsetp(L, LUA_REGISTRYINDEX, CLASSES[class]);
}

static void push_names(lua_State *L, HandleClass class) {
  lua_newtable(L);
  push_class_table(L, class);
  lua_Integer count = 0;
  for (lua_pushnil(L); lua_next(L, -2);) {
    lua_copy(L, -2, -1);
    lua_rawseti(L, -4, ++count);
  }
  lua_pop(L, 1);
}

int list_classes(lua_State *L) {
  lua_newtable(L);
  for (int class = 0; class < CLASS_COUNT; class ++) {
    push_names(L, (HandleClass) class);
    lua_setfield(L, -2, CLASSES[class]->name);
  }
  return 1;
}

static _Noreturn void unknown_field(lua_State *L, const Handle *self) {
  if (lua_type(L, 2) != LUA_TSTRING) script_error(L, "cannot index %s with %s", show_value(L, 1), show_value(L, 2));
  push_names(L, self->class);
  unknown_name(L, "field", lua_tostring(L, 2));
}

/* What another class has is nil, so that a script can ask any instruction for its `kind`. The rest is misspelt. */
static int index_elsewhere(lua_State *L, const Handle *self) {
  for (int class = 0; class < CLASS_COUNT; class ++) {
    push_class_table(L, (HandleClass) class);
    lua_pushvalue(L, 2);
    if (lua_rawget(L, -2) != LUA_TNIL) return 0;
    lua_pop(L, 2);
  }
  unknown_field(L, self);
}

/* An entry point's interface list is brought up to date when it is looked at. */
static inline void refresh(lua_State *L, Module *m, const Handle *self) {
  if (self->class == CLASS_ENTRY_POINT) refresh_interfaces(L, m, self->box);
}

static int index_operand(lua_State *L, const Handle *self) {
  refresh(L, live_module(L, self), self);
  lua_Unsigned i = (lua_Unsigned)lua_tointeger(L, 2) - 1;
  const Inst *inst = self->inst;
  if (self->class >= CLASS_MEMBER) return 0;
  if (inst_is(inst, TRAIT_NOTE) && i-- == 0) push_from_table(L, HANDLE_TABLE, self->box, inst->parent);
  else if (i >= inst->count) return 0;
  else if (inst_arg(inst, (uint32_t)i)) push_from_table(L, HANDLE_TABLE, self->box, inst_arg(inst, (uint32_t)i));
  else push_literal(L, inst, (uint32_t)i);
  return 1;
}

static int index_opcode(lua_State *L, const Handle *self) {
  live_module(L, self);
  Opcode op = inst_op(self->inst);
  if (lua_rawgeti(L, OPCODE_NAMES, op) != LUA_TNIL) return 1;
  lua_pushstring(L, op_name(op));
  lua_pushvalue(L, -1);
  lua_rawseti(L, OPCODE_NAMES, op);
  return 1;
}

/* Operands and the opcode are what a walk reads, so they come first. */
static int index_handle(lua_State *L) {
  const Handle *self = lua_touserdata(L, 1);
  int key_type = lua_type(L, 2);
  if (key_type == LUA_TNUMBER) return index_operand(L, self);
  size_t length = 0;
  const char *key = key_type == LUA_TSTRING ? lua_tolstring(L, 2, &length) : NULL;
  if (length == 2 && key[0] == 'o' && key[1] == 'p' && self->class < CLASS_MEMBER) return index_opcode(L, self);
  lua_pushvalue(L, 2);
  int found = lua_rawget(L, CLASS_TABLE(self->class));
  if (found == LUA_TFUNCTION) return 1;
  if (found == LUA_TNIL) return index_elsewhere(L, self);
  const Field *field = lua_touserdata(L, -1);
  if (field->get) field->get(L, live_module(L, self), self);
  else lua_pushboolean(L, !self->box->module || !is_live(self->inst)); /* `removed`, which stale handles answer too. */
  return 1;
}

static int assign_handle(lua_State *L) {
  const Handle *self = lua_touserdata(L, 1);
  Module *m = live_module(L, self);
  if (lua_type(L, 2) == LUA_TNUMBER && self->class < CLASS_MEMBER) {
    check_editable(L, self->box);
    refresh(L, m, self);
    assign_operand(L, m, self->inst, lua_tointeger(L, 2), 3);
    return 0;
  }
  lua_pushvalue(L, 2);
  if (lua_rawget(L, CLASS_TABLE(self->class)) == LUA_TNIL) unknown_field(L, self);
  const Field *field = lua_touserdata(L, -1);
  if (!field || !field->set) script_error(L, "'%s' cannot be assigned to", lua_tostring(L, 2));
  check_extensible(L);
  field->set(L, m, self);
  return 0;
}

static int count_operands(lua_State *L) {
  const Handle *self = lua_touserdata(L, 1);
  refresh(L, live_module(L, self), self);
  lua_pushinteger(L, self->class >= CLASS_MEMBER ? 0 : self->inst->count + inst_is(self->inst, TRAIT_NOTE));
  return 1;
}

static int handle_to_string(lua_State *L) {
  const Handle *self = lua_touserdata(L, 1);
  Module *m = live_module(L, self);
  refresh(L, m, self);
  const char *text = show_inst(L, m, self->inst);
  if (self->class == CLASS_MEMBER) lua_pushfstring(L, "member %d of %s", (int)self->member, text);
  if (self->class == CLASS_LOOP) lua_pushfstring(L, "loop at %s", text);
  return 1;
}

static int concatenate(lua_State *L) {
  for (int i = 1; i <= 2; i++) {
    if (!to_handle(L, i) && !lua_isstring(L, i)) script_error(L, "cannot concatenate %s", show_value(L, i));
    luaL_tolstring(L, i, NULL);
  }
  lua_concat(L, 2);
  return 1;
}

static void make_handle_table(lua_State *L, int module) {
  luaL_checkstack(L, CLASS_COUNT + 8, NULL);
  lua_createtable(L, (int)MIN(check_module(L, module)->node_count + 64, 1U << 26), 8);
  int table = lua_gettop(L);
  lua_pushvalue(L, module);
  lua_rawseti(L, table, MODULE_KEY);
  lua_pushliteral(L, "spvopt.Handle");
  lua_setfield(L, table, "__name");
  lua_pushboolean(L, false);
  lua_setfield(L, table, "__metatable");
  lua_pushvalue(L, table);
  if (lua_rawgetp(L, LUA_REGISTRYINDEX, grammar_opcodes) == LUA_TNIL) {
    lua_pop(L, 1);
    lua_createtable(L, DIRECT_OPCODES, 0);
    lua_pushvalue(L, -1);
    lua_rawsetp(L, LUA_REGISTRYINDEX, grammar_opcodes);
  }
  for (int class = 0; class < CLASS_COUNT; class ++) push_class_table(L, (HandleClass) class);
  static const luaL_Reg METAMETHODS[] = {{"__index", index_handle}, {"__newindex", assign_handle}, {NULL, NULL}};
  luaL_setfuncs(L, METAMETHODS, CLASS_COUNT + 2);
  static const luaL_Reg PLAIN[] = {
      {"__len", count_operands}, {"__tostring", handle_to_string}, {"__concat", concatenate}, {NULL, NULL}};
  luaL_setfuncs(L, PLAIN, 0);
  lua_pushvalue(L, table);
  lua_setiuservalue(L, module, SLOT_HANDLES);
}

void push_handle_table(lua_State *L, int owner) {
  owner = lua_absindex(L, owner);
  if (lua_istable(L, owner)) {
    lua_pushvalue(L, owner);
  } else if (to_handle(L, owner)) {
    lua_getmetatable(L, owner);
  } else if (lua_getiuservalue(L, owner, SLOT_HANDLES) == LUA_TNONE) { /* A builder has just one. */
    lua_pop(L, 1);
    lua_getiuservalue(L, owner, 1);
  } else if (lua_isnil(L, -1)) {
    lua_pop(L, 1);
    make_handle_table(L, owner);
  }
}

void push_owning_module(lua_State *L, int owner) {
  push_handle_table(L, owner);
  lua_rawgeti(L, -1, MODULE_KEY);
  lua_remove(L, -2);
}

/* Puts a new handle in place of the nil on top of the stack. */
static void make_handle(lua_State *L, int table, lua_Integer key, Handle handle) {
  handle.inst->flags |= INST_PINNED;
  Handle *made = lua_newuserdatauv(L, sizeof *made, 0);
  *made = handle;
  lua_pushvalue(L, table);
  lua_setmetatable(L, -2);
  lua_copy(L, -1, -2);
  lua_rawseti(L, table, key);
}

void push_from_table(lua_State *L, int table, ModuleBox *box, Inst *inst) {
  if (lua_rawgeti(L, table, node_key(inst)) == LUA_TNIL)
    make_handle(L, table, node_key(inst), (Handle){&HANDLE_TAG, box, inst, WHOLE, class_of(inst)});
}

static void push_keyed(lua_State *L, int owner, lua_Integer key, Inst *inst, uint32_t member, HandleClass class) {
  push_handle_table(L, owner);
  int table = lua_gettop(L);
  if (lua_rawgeti(L, table, key) == LUA_TNIL) {
    lua_rawgeti(L, table, MODULE_KEY);
    ModuleBox *box = lua_touserdata(L, -1);
    lua_pop(L, 1);
    make_handle(L, table, key, (Handle){&HANDLE_TAG, box, inst, member, class});
  }
  lua_replace(L, table);
}

void push_handle(lua_State *L, int owner, Inst *inst) {
  if (inst) push_keyed(L, owner, node_key(inst), inst, WHOLE, class_of(inst));
  else lua_pushnil(L);
}

Handle *handle_of(lua_State *L, int owner, Inst *inst) {
  push_handle(L, owner, inst);
  Handle *handle = lua_touserdata(L, -1);
  lua_pop(L, 1);
  return handle;
}

void follow_block(lua_State *L, int owner, Block *heir) {
  push_handle_table(L, owner);
  lua_Integer keys[] = {node_key(&heir->inst), loop_key(&heir->inst)};
  for (size_t i = 0; i < COUNT_OF(keys); i++, lua_pop(L, 1))
    if (lua_rawgeti(L, -1, keys[i]) != LUA_TNIL) to_handle(L, -1)->inst = &heir->inst;
  lua_pop(L, 1);
}

void push_member(lua_State *L, int owner, Inst *type, uint32_t member) {
  push_keyed(L, owner, member_key(type, member), type, member, CLASS_MEMBER);
}

void push_loop(lua_State *L, int owner, const Loop *loop) {
  if (loop) push_keyed(L, owner, loop_key(&loop->header->inst), &loop->header->inst, WHOLE, CLASS_LOOP);
  else lua_pushnil(L);
}
