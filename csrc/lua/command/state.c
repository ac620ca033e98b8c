#include "lua/command/command.h"

#include <lualib.h>
#include <string.h>

static int search_embedded(lua_State *L) {
  const char *name = luaL_checkstring(L, 1);
  if (strcmp(name, "spvopt.core") == 0) {
    lua_pushcfunction(L, luaopen_spvopt_core);
    return 1;
  }
  if (strcmp(name, "spvopt.workers") == 0) {
    lua_pushcfunction(L, open_workers);
    return 1;
  }
  for (const EmbeddedModule *module = embedded_modules; module < embedded_modules + embedded_count; module++) {
    if (strcmp(name, (const char *)embedded_bytes + module->name) != 0) continue;
    const char *code = (const char *)embedded_bytes + module->code;
    return luaL_loadbufferx(L, code, module->size, name, "b") == LUA_OK ? 1 : lua_error(L);
  }
  return 0;
}

void open_command(lua_State *L) {
  luaL_openlibs(L);
  lua_getglobal(L, LUA_LOADLIBNAME);
  lua_getfield(L, -1, "searchers");
  for (lua_Integer i = luaL_len(L, -1); i >= 1; i--) {
    lua_rawgeti(L, -1, i);
    lua_rawseti(L, -2, i + 1);
  }
  lua_pushcfunction(L, search_embedded);
  lua_rawseti(L, -2, 1);
  lua_pop(L, 2);
}

void push_entry(lua_State *L, const char *module, const char *name) {
  lua_getglobal(L, "require");
  lua_pushstring(L, module);
  lua_call(L, 1, 1);
  lua_getfield(L, -1, name);
  lua_remove(L, -2);
}
