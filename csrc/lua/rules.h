/* What the files behind rule sets and b:expr share. */
#pragma once

#include "lua/binding.h"
#include "rules/program.h"

#define RULE_SET_MODULE "spvopt.rule_set"

/* A view of the rule set at `index`, without its callbacks. It holds while the set is alive. */
RuleSet check_rule_set(lua_State *L, int index);

/* The body of b:expr: emits the right-hand side at index `text`, with the handles, numbers and booleans of the table at
 * index `names`, which may be nil. `type` is what the result must be, or NULL. */
Inst *build_expr(lua_State *L, Builder *b, int text, int names, Inst *type);
