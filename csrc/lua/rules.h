#pragma once

#include "lua/binding.h"

/* The body of b:expr: emits the right-hand side at index `text`, with the handles, numbers and booleans of the table at
 * index `names`, which may be none. `type` is what the result must be, or NULL. */
Inst *build_expr(lua_State *L, Builder *b, int text, int names, Inst *type);
