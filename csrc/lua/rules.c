#include "lua/binding.h"

struct RuleSet *bind_rule_set(lua_State *L, int index) {
  script_error(L, "expected a rule set, got %s", luaL_typename(L, index));
}

const Binding rules_binding = {0};
