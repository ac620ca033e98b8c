#include "lua/handle.h"
__attribute__((weak)) void check_keys(lua_State *L, int index, const char *const *keys) {
  (void)L;
  (void)index;
  (void)keys;
}
__attribute__((weak)) bool push_field(lua_State *L, int index, const char *key) {
  lua_pushstring(L, key);
  return lua_rawget(L, index) != LUA_TNIL;
}
