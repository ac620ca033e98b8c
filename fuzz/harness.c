/* Hands each of libFuzzer's inputs to the function in fuzz/targets.lua that FUZZ_TARGET names. */
#include <stdio.h>
#include <stdlib.h>

#include "lua/command/command.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static lua_State *state;
static lua_Integer allocations_left = -1; /* Negative for no limit. */

static bool may_allocate(void) { return allocations_left < 0 || (allocations_left > 0 && allocations_left--); }

/* The linker's --wrap sends the allocations of the core, and of a static Lua, through these. */
// NOLINTBEGIN(bugprone-reserved-identifier)
void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *memory, size_t size);
void *__wrap_malloc(size_t size) { return may_allocate() ? __real_malloc(size) : NULL; }
void *__wrap_calloc(size_t count, size_t size) { return may_allocate() ? __real_calloc(count, size) : NULL; }
void *__wrap_realloc(void *memory, size_t size) { return may_allocate() ? __real_realloc(memory, size) : NULL; }
// NOLINTEND(bugprone-reserved-identifier)

/* starve(count, fn): calls `fn` with only that many allocations to succeed. Returns whether they ran out, and then what
 * pcall would. */
static int starve(lua_State *L) {
  lua_settop(L, 2);
  allocations_left = luaL_checkinteger(L, 1);
  int status = lua_pcall(L, 0, 1, 0);
  bool ran_out = allocations_left == 0;
  allocations_left = -1;
  lua_pushboolean(L, ran_out);
  lua_pushboolean(L, status == LUA_OK);
  lua_pushvalue(L, 2);
  return 3;
}

static void call_or_abort(int arguments, int results) {
  if (lua_pcall(state, arguments, results, 0) == LUA_OK) return;
  fprintf(stderr, "FINDING: %s\n", lua_tostring(state, -1));
  abort();
}

static int load_target(lua_State *L) {
  open_command(L);
  if (luaL_loadfile(L, "fuzz/targets.lua") != LUA_OK) return lua_error(L);
  lua_pushstring(L, getenv("FUZZ_TARGET"));
  lua_pushcfunction(L, starve);
  lua_call(L, 2, 1);
  return 1;
}

int LLVMFuzzerInitialize(int *argc, char ***argv) {
  (void)argc;
  (void)argv;
  state = luaL_newstate();
  lua_pushcfunction(state, load_target);
  call_or_abort(0, 1);
  return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  lua_pushvalue(state, 1);
  lua_pushlstring(state, (const char *)data, size);
  call_or_abort(1, 0);
  return 0;
}
