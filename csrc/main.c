/* The command: starts Lua and hands the arguments to lua/spvopt/cli. */
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "lua/command/command.h"

static int run(lua_State *L) {
  char **words = lua_touserdata(L, 1);
  open_command(L);
  push_entry(L, "spvopt.cli", "main");
  lua_newtable(L);
  for (lua_Integer i = 1; words[0] && words[i]; i++) {
    lua_pushstring(L, words[i]);
    lua_rawseti(L, -2, i);
  }
  lua_call(L, 1, 1);
  return 1;
}

int main(int argc, char **argv) {
  (void)argc;
  prepare_heap();
  signal(SIGXFSZ, SIG_IGN); /* So that a write past the size limit fails with a message. */
  lua_State *L = new_state();
  if (!L) {
    fputs("error: out of memory\n", stderr);
    return 1;
  }
  lua_pushcfunction(L, run);
  lua_pushlightuserdata(L, argv);
  bool succeeded = lua_pcall(L, 1, 1, 0) == LUA_OK;
  if (succeeded) succeeded = lua_toboolean(L, -1);
  else fprintf(stderr, "error: %s\n", lua_type(L, -1) == LUA_TSTRING ? lua_tostring(L, -1) : "unknown failure");
#ifdef SEPARATE_ALLOCATIONS
  close_state(L);
  return !succeeded;
#else
  /* The system frees everything faster than Lua and the C library would. */
  fflush(NULL);
  _exit(!succeeded);
#endif
}
