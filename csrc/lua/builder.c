/* The builder userdata, and those of its methods that work out the result type. */
#include "lua/builder.h"

#include <string.h>

#include "lua/rules.h"

#define BUILDER_TYPE "spvopt.Builder"

Cursor *check_builder(lua_State *L, Module **m) {
  Cursor *cursor = luaL_testudata(L, 1, BUILDER_TYPE);
  if (!cursor) script_error(L, "a builder's method was called on %s; write b:method(), with a colon", show_value(L, 1));
  *m = box_module(L, cursor->box);
  if (cursor->expired) script_error(L, "a rule's builder works only during its callback");
  if (cursor->for_rule) check_extensible(L);
  else check_editable(L, cursor->box);
  return cursor;
}

static int emit_named(lua_State *L) { return emit_opcode(L, check_opcode(L, 2), 3); }
static int emit_bound(lua_State *L) { return emit_opcode(L, (Opcode)lua_tointeger(L, lua_upvalueindex(1)), 2); }

/* Emits `op` with the arguments as its operands, and `type` before them. */
static int emit_typed(lua_State *L, Opcode op, Inst *type) {
  push_handle(L, 1, type);
  lua_insert(L, 2);
  return emit_opcode(L, op, 2);
}

static Inst *replace_with_constant(lua_State *L, int index, Module *m, Inst *type) {
  Inst *value = check_value_or_constant(L, index, m, type);
  push_handle(L, 1, value);
  lua_replace(L, index);
  return value;
}

static Inst *check_pointee(lua_State *L, Module *m, const char *method) {
  Inst *pointer = check_value(L, 2, m);
  if (!type_pointee(pointer->type))
    script_error(L, "%s: expected a typed pointer, got %s", method, show_inst(L, m, pointer));
  return pointer->type;
}

static int build_access(lua_State *L) {
  Module *m;
  check_builder(L, &m);
  Inst *pointer_type = check_pointee(L, m, "access");
  Inst *type = type_pointee(pointer_type);
  for (int index = 3; index <= lua_gettop(L); index++) {
    resolve_member_name(L, index, type);
    Inst *subscript = replace_with_constant(L, index, m, to_handle(L, index) ? NULL : type_int(m, 32, false));
    Inst *part = indexed_type(type, OPERANDS(ID(subscript)));
    if (!part) script_error(L, "access: index %d does not fit %s", index - 2, show_inst(L, m, type));
    type = part;
  }
  return emit_typed(L, OpAccessChain, type_pointer(m, type_storage(pointer_type), type));
}

static int build_load(lua_State *L) {
  Module *m;
  check_builder(L, &m);
  return emit_typed(L, OpLoad, type_pointee(check_pointee(L, m, "load")));
}

static int build_store(lua_State *L) {
  Module *m;
  check_builder(L, &m);
  replace_with_constant(L, 3, m, type_pointee(check_pointee(L, m, "store")));
  return emit_opcode(L, OpStore, 2);
}

static int build_extract(lua_State *L) {
  Module *m;
  check_builder(L, &m);
  Inst *type = check_value(L, 2, m)->type;
  for (int index = 3; index <= MAX(lua_gettop(L), 3); index++) {
    resolve_member_name(L, index, type);
    uint32_t i = check_word(L, index, "extract");
    Inst *part = type_member_count(type) && i >= type_member_count(type) ? NULL : type_member(type, i);
    if (!part) script_error(L, "extract: there is no member %u in %s", i, show_inst(L, m, type));
    type = part;
  }
  return emit_typed(L, OpCompositeExtract, type);
}

static int build_call(lua_State *L) {
  Module *m;
  check_builder(L, &m);
  Inst *callee = check_inst(L, 2, m);
  if (callee->op != OpFunction) script_error(L, "call: expected a function, got %s", show_value(L, 2));
  const Inst *signature = function_type(as_function(callee));
  if (lua_gettop(L) - 1 != signature->count)
    script_error(L, "call: expected %d arguments, got %d", signature->count - 1, lua_gettop(L) - 2);
  for (uint32_t i = 1; i < signature->count; i++) replace_with_constant(L, (int)i + 2, m, inst_arg(signature, i));
  return emit_typed(L, OpFunctionCall, callee->type);
}

static int build_expression(lua_State *L) {
  Module *m;
  Cursor *cursor = check_builder(L, &m);
  lua_settop(L, 4);
  Inst *type = lua_isnil(L, 4) ? NULL : check_type(L, 4, m);
  Builder at = resolve_cursor(L, cursor, OpNop);
  Inst *previous = at.before ? at.before->prev : at.block->body.last;
  Inst *value = build_expr(L, &at, 2, 3, type);
  for (Inst *inst = previous ? previous->next : at.block->body.first; inst != at.before; inst = inst->next)
    account_for(m, inst);
  if (!value->parent) account_for(m, value);
  set_cursor(L, cursor, &at);
  push_handle(L, 1, value);
  return 1;
}

static int build_insert(lua_State *L) {
  Module *m;
  Cursor *cursor = check_builder(L, &m);
  check_editable(L, cursor->box);
  move_to_cursor(L, cursor, check_inst(L, 2, m));
  lua_settop(L, 2);
  return 1;
}

static int build_clone(lua_State *L) {
  Module *m;
  Cursor *cursor = check_builder(L, &m);
  Inst *inst = check_inst(L, 2, m);
  if (!inst_block(inst) || inst_is(inst, TRAIT_NOTE | TRAIT_TERMINATOR | TRAIT_MERGE | TRAIT_VARIABLE) ||
      inst->op == OpPhi)
    script_error(L, "clone: a builder cannot copy an %s", op_name(inst_op(inst)));
  Inst *copy = emit_at_cursor(L, cursor, inst_op(inst), inst->type, inst->operands, inst->count);
  copy_notes(m, copy, inst);
  push_handle(L, 1, copy);
  return 1;
}

static int build_guard(lua_State *L) { return forward_to_lua(L, "spvopt.guard", "guard"); }

static const luaL_Reg METHODS[] = {
    {"emit", emit_named},
    {"expr", build_expression},
    {"if_else", build_if_else},
    {"for_range", build_for_range},
    {"access", build_access},
    {"load", build_load},
    {"store", build_store},
    {"extract", build_extract},
    {"call", build_call},
    {"insert", build_insert},
    {"clone", build_clone},
    {"guard", build_guard},
    {NULL, NULL},
};

void push_builder_names(lua_State *L) {
  lua_newtable(L);
  static const char *const FIELDS[] = {"module", "block"};
  for (size_t i = 0; i < COUNT_OF(FIELDS) + COUNT_OF(METHODS) - 1; i++) {
    lua_pushstring(L, i < COUNT_OF(FIELDS) ? FIELDS[i] : METHODS[i - COUNT_OF(FIELDS)].name);
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
}

/* An opcode's method is made when it is first asked for. */
static int index_builder(lua_State *L) {
  lua_pushvalue(L, 2);
  if (lua_rawget(L, lua_upvalueindex(1)) != LUA_TNIL) return 1;
  const char *name = check_text(L, 2, "a builder's method");
  if (strcmp(name, "module") == 0) return push_owning_module(L, 1), 1;
  if (strcmp(name, "block") == 0) {
    const Cursor *cursor = lua_touserdata(L, 1);
    box_module(L, cursor->box);
    push_handle(L, 1, cursor->block ? &resolve_cursor(L, cursor, OpLabel).block->inst : NULL);
    return 1;
  }
  Opcode op = op_from_name(name, strlen(name));
  if (op == OPCODE_COUNT && name[0] >= 'A' && name[0] <= 'Z') unknown_opcode(L, name);
  if (op == OPCODE_COUNT) {
    push_builder_names(L);
    unknown_name(L, "method", name);
  }
  lua_pushinteger(L, op);
  lua_pushcclosure(L, emit_bound, 1);
  lua_pushvalue(L, -1);
  lua_setfield(L, lua_upvalueindex(1), name);
  return 1;
}

static Cursor *push_builder(lua_State *L, int owner, Cursor cursor) {
  push_handle_table(L, owner);
  Cursor *made = lua_newuserdatauv(L, sizeof *made, 1);
  *made = cursor;
  lua_insert(L, -2);
  lua_setiuservalue(L, -2, 1);
  if (luaL_newmetatable(L, BUILDER_TYPE)) {
    luaL_newlib(L, METHODS);
    lua_pushcclosure(L, index_builder, 1);
    lua_setfield(L, -2, "__index");
    lua_pushboolean(L, false);
    lua_setfield(L, -2, "__metatable");
  }
  lua_setmetatable(L, -2);
  return made;
}

int make_builder(lua_State *L) {
  Module *m = check_module(L, 1);
  ModuleBox *box = check_box(L, 1);
  push_builder(L, 1, lua_isnone(L, 2) ? (Cursor){box} : check_place(L, 2, m, box));
  return 1;
}

void push_rule_builder(lua_State *L, int owner, const Builder *at) {
  owner = lua_absindex(L, owner);
  Inst *previous = at->before ? at->before->prev : at->block->body.last;
  if (previous) previous->flags |= INST_PINNED;
  if (at->before) at->before->flags |= INST_PINNED;
  const Handle *block = handle_of(L, owner, &at->block->inst);
  push_builder(L, owner,
               (Cursor){block->box, previous, at->before, block, at->position, .follows_next = true, .for_rule = true});
}

void expire_builder(lua_State *L, int index) { ((Cursor *)lua_touserdata(L, index))->expired = true; }
