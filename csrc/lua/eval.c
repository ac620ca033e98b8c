/* spv.compare, and the list of what the interpreter adds to the binding. */
#include "eval/interpreter/compare.h"
#include "lua/execute.h"
#include "lua/handle.h"

static CompareOptions read_options(lua_State *L, int index) {
  static const char *const KEYS[] = {"entry", "seeds", "seed", "step_limit", "tolerance", "specialize", NULL};
  CompareOptions options = {.seeds = 32, .step_limit = 4000000, .tolerance = -1, .specialize = true};
  if (lua_isnoneornil(L, index)) return options;
  check_keys(L, index, KEYS);
  options.entry = string_option(L, index, "entry");
  options.seeds = (uint32_t)integer_option(L, index, "seeds", options.seeds, 1, 1000000);
  options.first_seed = integer_option(L, index, "seed", 0, 0, INT64_MAX);
  options.step_limit = integer_option(L, index, "step_limit", options.step_limit, 1, MAX_STEP_LIMIT);
  if (push_field(L, index, "specialize")) options.specialize = lua_toboolean(L, -1);
  if (push_field(L, index, "tolerance")) {
    options.tolerance = lua_tonumber(L, -1);
    if (lua_type(L, -1) != LUA_TNUMBER || !(options.tolerance >= 0))
      script_error(L, "'tolerance' must be a number, at least 0");
  }
  return options;
}

/* Returns true, false or nil; a message unless true; and the details. */
static int spv_compare(lua_State *L) {
  Module *before = check_valid_module(L, 1), *after = check_valid_module(L, 2);
  CompareOptions options = read_options(L, 3);
  Comparison result = compare_modules(before, after, &options, push_arena(L));
  if (result.verdict == VERDICT_UNJUDGED) lua_pushnil(L);
  else lua_pushboolean(L, result.verdict == VERDICT_SAME);
  if (result.verdict == VERDICT_SAME) lua_pushnil(L);
  else if (!result.entry) lua_pushfstring(L, "the module: %s", result.reason);
  else if (!result.inputs) lua_pushfstring(L, "%s: %s", result.entry, result.reason);
  else
    lua_pushfstring(L, "%s: %s\n  inputs (seed %I): %s", result.entry, result.reason, (lua_Integer)result.seed,
                    result.inputs);
  lua_createtable(L, 0, 4);
  set_integer_field(L, "runs", result.runs);
  set_integer_field(L, "values", result.values);
  if (result.verdict != VERDICT_SAME) set_string_field(L, "entry", result.entry);
  if (result.verdict == VERDICT_DIFFERENT) set_integer_field(L, "seed", result.seed);
  return 3;
}

const Binding eval_binding = {
    .methods = (const luaL_Reg[]){{"execute", module_execute}, {0}},
    .functions = (const luaL_Reg[]){{"compare", spv_compare}, {0}},
};
