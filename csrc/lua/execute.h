/* m:execute, and the reading of options that it shares with spv.compare. */
#pragma once

#include "lua/binding.h"

#define MAX_STEP_LIMIT ((uint64_t)1 << 50)

int module_execute(lua_State *L);

/* Fields of the table at `index`. A string is left on the stack, and is NULL if absent. */
uint64_t integer_option(lua_State *L, int index, const char *key, uint64_t absent, uint64_t least, uint64_t most);
const char *string_option(lua_State *L, int index, const char *key);
