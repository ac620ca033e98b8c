/* Checks of what scripts pass, and the words for what is wrong with it. */
#include <string.h>

#include "format/text.h"
#include "format/type_string.h"
#include "lua/operand.h"

/* The collector refuses every request while it runs a finalizer. */
void check_extensible(lua_State *L) {
  if (in_finalizer(L)) script_error(L, "a module cannot be edited from a finalizer");
}

void check_editable(lua_State *L, const ModuleBox *box) {
  check_extensible(L);
  if (box->in_pass) script_error(L, "a rule's callback may only add to the module; return the new value from it");
}

ModuleBox *check_box(lua_State *L, int index) {
  ModuleBox *box = luaL_testudata(L, index, MODULE_TYPE);
  if (!box)
    script_error(L, "expected a module, got %s%s", show_value(L, index),
                 index == 1 ? "; a method takes a colon, as in m:size()" : "");
  return box;
}

Module *check_growing_module(lua_State *L, int index) {
  check_extensible(L);
  return check_module(L, index);
}

void refresh_interfaces(lua_State *L, Module *m, const ModuleBox *box) {
  if (m->stale_interfaces && !box->in_pass && !in_finalizer(L)) complete_interfaces(m);
}

const char *show_inst(lua_State *L, Module *m, Inst *inst) {
  Text text = {.arena = scratch_open(m)};
  describe_inst(m, &text, inst);
  const char *shown = lua_pushlstring(L, text.chars, text.length);
  scratch_close(text.arena);
  return shown;
}

const char *show_value(lua_State *L, int index) {
  const Handle *handle = to_handle(L, index);
  if (handle && handle->class >= CLASS_MEMBER) return handle->class == CLASS_LOOP ? "a loop" : "a member";
  if (handle) return handle->box->module ? op_name(inst_op(handle->inst)) : "a handle of a closed module";
  switch (lua_type(L, index)) {
  case LUA_TNONE: return "nothing";
  case LUA_TNIL: return "nil";
  case LUA_TBOOLEAN: return lua_toboolean(L, index) ? "true" : "false";
  case LUA_TSTRING: return lua_pushfstring(L, "the string '%s'", lua_tostring(L, index));
  case LUA_TNUMBER:
    if (lua_isinteger(L, index)) return lua_pushfstring(L, "the number %I", lua_tointeger(L, index));
    return lua_pushfstring(L, "the number %f", lua_tonumber(L, index));
  default: return lua_pushfstring(L, "a %s", luaL_typename(L, index));
  }
}

const char *check_text(lua_State *L, int index, const char *what) {
  if (lua_type(L, index) != LUA_TSTRING) script_error(L, "%s: expected a string, got %s", what, show_value(L, index));
  size_t length;
  const char *text = lua_tolstring(L, index, &length);
  if (strlen(text) != length) script_error(L, "%s: a string in SPIR-V cannot hold a zero byte", what);
  if (length / 4 > MAX_INST_WORDS - 8) script_error(L, "%s: the string is too long for an instruction", what);
  return text;
}

void check_keys(lua_State *L, int index, const char *const *keys) {
  if (!lua_istable(L, index))
    script_error(L, "expected a table such as { %s = ... }, got %s", keys[0], show_value(L, index));
  for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) {
    if (lua_type(L, -2) != LUA_TSTRING) script_error(L, "expected named fields, such as { %s = ... }", keys[0]);
    const char *name = lua_tostring(L, -2);
    const char *const *key = keys;
    while (*key && strcmp(*key, name) != 0) key++;
    if (*key) continue;
    lua_newtable(L);
    for (int i = 0; keys[i]; i++) {
      lua_pushstring(L, keys[i]);
      lua_rawseti(L, -2, i + 1);
    }
    unknown_name(L, "key", name);
  }
}

bool push_field(lua_State *L, int index, const char *key) {
  lua_pushstring(L, key);
  return lua_rawget(L, index) != LUA_TNIL;
}

Inst *check_value(lua_State *L, int index, const Module *m) {
  if (!to_handle(L, index)) script_error(L, "expected a value, got %s", show_value(L, index));
  Inst *value = check_inst(L, index, m);
  if (!value->type || is_function(value)) script_error(L, "expected a value, got %s", show_value(L, index));
  return value;
}

Inst *check_type(lua_State *L, int index, Module *m) {
  if (lua_type(L, index) == LUA_TSTRING) {
    size_t length;
    const char *text = lua_tolstring(L, index, &length);
    return parse_type(m, text, length, NULL, 0);
  }
  Inst *type = to_handle(L, index) ? check_inst(L, index, m) : NULL;
  if (!type || !inst_is(type, TRAIT_TYPE)) script_error(L, "expected a type, got %s", show_value(L, index));
  return type;
}

Inst *check_type_template(lua_State *L, int index, Module *m) {
  int count = lua_gettop(L) - index;
  if (count <= 0 || lua_type(L, index) != LUA_TSTRING) return check_type(L, index, m);
  Inst **arguments = lua_newuserdatauv(L, sizeof(Inst *) * (size_t)count, 0);
  for (int i = 0; i < count; i++) {
    int at = index + 1 + i;
    if (lua_type(L, at) == LUA_TNUMBER) arguments[i] = make_u32(m, check_word(L, at, "an array's length"));
    else arguments[i] = to_handle(L, at) ? check_inst(L, at, m) : check_type(L, at, m);
  }
  size_t length;
  const char *text = lua_tolstring(L, index, &length);
  return parse_type(m, text, length, arguments, (uint32_t)count);
}
