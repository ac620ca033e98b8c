/* Errors, callbacks and temporary memory, and the table that is `spvopt.core`. */
#include "lua/binding.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lua/module.h"

#define HOME_KEY "spvopt.home"
#define ARENA_TYPE "spvopt.Arena"

/* Pushes "file:line: " for the innermost function that is not ours, or "". Embedded code has no lines. */
static void push_script_position(lua_State *L) {
  size_t home_length = 0;
  lua_getfield(L, LUA_REGISTRYINDEX, HOME_KEY);
  const char *home = lua_tolstring(L, -1, &home_length);
  lua_Debug frame;
  for (int level = 0; lua_getstack(L, level, &frame); level++) {
    lua_getinfo(L, "Sl", &frame);
    if (frame.currentline <= 0 || (home && strncmp(frame.source, home, home_length) == 0)) continue;
    lua_pushfstring(L, "%s:%d: ", frame.source[0] == '@' ? frame.source + 1 : frame.short_src, frame.currentline);
    lua_remove(L, -2);
    return;
  }
  lua_pushliteral(L, "");
  lua_remove(L, -2);
}

static _Noreturn void raise_message(lua_State *L, const char *message) {
  luaL_checkstack(L, 3, message);
  push_script_position(L);
  lua_pushstring(L, message);
  lua_concat(L, 2);
  lua_error(L);
  abort();
}

void raise_in_lua(Errors *errors) { raise_message(errors->context, errors->message); }

void script_error(lua_State *L, const char *format, ...) {
  char message[2 * MESSAGE_SIZE];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  raise_message(L, message);
}

static void push_required(lua_State *L, const char *module) {
  lua_getglobal(L, "require");
  lua_pushstring(L, module);
  lua_call(L, 1, 1);
}

void unknown_name(lua_State *L, const char *what, const char *name) {
  push_required(L, "spvopt.suggest");
  lua_pushstring(L, name);
  lua_pushvalue(L, -3);
  lua_call(L, 2, 1);
  script_error(L, "unknown %s '%s'%s", what, name, lua_tostring(L, -1));
}

void set_string_field(lua_State *L, const char *key, const char *text) {
  lua_pushstring(L, text);
  lua_setfield(L, -2, key);
}

void set_integer_field(lua_State *L, const char *key, uint64_t number) {
  lua_pushinteger(L, (lua_Integer)number);
  lua_setfield(L, -2, key);
}

void call_back(lua_State *L, ModuleBox *box, int argument_count, int result_count) {
  Module *m = box->module;
  void (*raise)(Errors *) = m->errors.raise;
  void *context = m->errors.context;
  uint64_t edits = m->edits;
  lua_call(L, argument_count, result_count);
  if (!box->module) script_error(L, "the module was closed by a callback");
  m->errors.raise = raise;
  m->errors.context = context;
  if (m->errors.out_of_memory) fail_out_of_memory(&m->errors);
  if (m->edits != edits) box->script_edited = true;
}

int forward_to_lua(lua_State *L, const char *module, const char *function) {
  push_required(L, module);
  lua_getfield(L, -1, function);
  lua_insert(L, 1);
  lua_pop(L, 1);
  lua_call(L, lua_gettop(L) - 1, LUA_MULTRET);
  return lua_gettop(L);
}

typedef struct OwnedArena {
  Arena arena;
  Errors errors;
} OwnedArena;

static int free_arena(lua_State *L) {
  arena_free(luaL_checkudata(L, 1, ARENA_TYPE));
  return 0;
}

Arena *push_arena(lua_State *L) {
  OwnedArena *owned = lua_newuserdatauv(L, sizeof *owned, 0);
  *owned = (OwnedArena){{.errors = &owned->errors}, {.raise = raise_in_lua, .context = L}};
  if (luaL_getmetatable(L, ARENA_TYPE) == LUA_TNIL) {
    lua_pop(L, 1);
    lua_createtable(L, 0, 2);
    luaL_setfuncs(L, (const luaL_Reg[]){{"__close", free_arena}, {"__gc", free_arena}, {0}}, 0);
    lua_pushvalue(L, -1);
    lua_setfield(L, LUA_REGISTRYINDEX, ARENA_TYPE);
  }
  lua_setmetatable(L, -2);
  lua_toclose(L, -1);
  return &owned->arena;
}

/* fail(message): raises at the script's line. */
static int core_fail(lua_State *L) { raise_message(L, luaL_checkstring(L, 1)); }

/* mark_home(): the caller's folder holds our own Lua, which messages do not point into. */
static int core_mark_home(lua_State *L) {
  lua_Debug frame;
  if (!lua_getstack(L, 1, &frame) || !lua_getinfo(L, "S", &frame)) return 0;
  const char *slash = strrchr(frame.source, '/');
  if (!slash) return 0;
  lua_pushlstring(L, frame.source, (size_t)(slash - frame.source) + 1);
  lua_setfield(L, LUA_REGISTRYINDEX, HOME_KEY);
  return 0;
}

static void add_functions(lua_State *L, int table, const luaL_Reg *list) {
  for (; list && list->name; list++) {
    lua_pushcfunction(L, list->func);
    lua_setfield(L, table, list->name);
  }
}

__attribute__((visibility("default"))) int luaopen_spvopt_core(lua_State *L) {
  enum { CORE = 1, FUNCTIONS, METHODS };
  const Binding *parts[] = {&module_binding, &pass_binding,    &system_binding, &ir_binding,
                            &rules_binding,  &grammar_binding, &eval_binding};
  luaL_checkversion(L);
  lua_settop(L, 0);
  lua_createtable(L, 0, 64);
  lua_createtable(L, 0, 16);
  lua_createtable(L, 0, 32);
  add_functions(L, CORE, (const luaL_Reg[]){{"fail", core_fail}, {"mark_home", core_mark_home}, {0}});
  for (size_t i = 0; i < COUNT_OF(parts); i++) {
    add_functions(L, CORE, parts[i]->internals);
    add_functions(L, FUNCTIONS, parts[i]->functions);
    add_functions(L, METHODS, parts[i]->methods);
  }
  register_module_type(L, METHODS);
  lua_setfield(L, CORE, "methods");
  lua_setfield(L, CORE, "functions");
  lua_pushliteral(L, GRAMMAR_VERSION);
  lua_setfield(L, CORE, "grammar_version");
  return 1;
}
