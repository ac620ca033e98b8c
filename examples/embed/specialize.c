/* Specializes a shader in memory, as an engine would when it makes a pipeline: the module is read once, and each
 * variant is a clone. spvopt is a Lua module, so the program links Lua and finds spvopt wherever `require` does.
 *
 *     cc specialize.c -I/usr/include/lua5.4 -llua5.4 -o specialize
 *     ./specialize blur.spv 0 4        # specialization constant 0 set to 0, then to 4
 */
#include <lauxlib.h>
#include <lua.h>
#include <lualib.h>
#include <stdio.h>
#include <stdlib.h>

/* Takes a module's bytes, and returns a function from a value to the bytes of that variant. */
static const char SPECIALIZER[] = "local original = require('spvopt').parse(...)\n"
                                  "return function(value)\n"
                                  "  local m <close> = original:clone()\n"
                                  "  m:set_spec_const_default_value { [0] = value }\n"
                                  "  m:run '--specialize'\n"
                                  "  return m:binary()\n"
                                  "end";

static void check(lua_State *L, int status) {
  if (status == LUA_OK) return;
  fprintf(stderr, "%s\n", lua_tostring(L, -1));
  exit(1);
}

static void push_file(lua_State *L, FILE *file) {
  luaL_Buffer buffer;
  luaL_buffinit(L, &buffer);
  for (size_t count = 1; count; luaL_addsize(&buffer, count))
    count = fread(luaL_prepbuffer(&buffer), 1, LUAL_BUFFERSIZE, file);
  luaL_pushresult(&buffer);
}

int main(int argc, char **argv) {
  FILE *file = argc > 2 ? fopen(argv[1], "rb") : NULL;
  lua_State *L = file ? luaL_newstate() : NULL; /* One for each thread that specializes. */
  if (!L) {
    fputs("usage: specialize SHADER.spv VALUE...\n", stderr);
    return 1;
  }
  luaL_openlibs(L);
  check(L, luaL_loadstring(L, SPECIALIZER));
  push_file(L, file);
  fclose(file);
  check(L, lua_pcall(L, 1, 1, 0));

  for (int i = 2; i < argc; i++) {
    lua_pushvalue(L, -1);
    lua_pushinteger(L, strtol(argv[i], NULL, 10));
    check(L, lua_pcall(L, 1, 1, 0));
    size_t size = 0;
    lua_tolstring(L, -1, &size); /* What it returns is pCode for vkCreateShaderModule, until it is popped. */
    printf("%s: %zu bytes\n", argv[i], size);
    lua_pop(L, 1);
  }
  lua_close(L);
  return 0;
}
