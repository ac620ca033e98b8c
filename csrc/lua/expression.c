/* b:expr. A text is compiled once, as a rule whose pattern lists its names; numbers are filled in at each call. */
#include <string.h>

#include "lua/handle.h"
#include "lua/rules.h"
#include "rules/match.h"

#define CACHE_KEY "spvopt.expressions"

enum {
  MOST_CACHED = 1024,
  MOST_BYTES = sizeof(ProgramHeader) + (MAX_PATTERN_TERMS + MAX_TERMS) * sizeof(Term) + sizeof(Rule),
};

static int compile_expression(lua_State *L) { return forward_to_lua(L, RULE_SET_MODULE, "expression"); }

/* The cache counts its entries at [0], and starts anew when full, since a script may make up texts without end. */
static void push_compiled(lua_State *L, int text) {
  luaL_getsubtable(L, LUA_REGISTRYINDEX, CACHE_KEY);
  int cache = lua_gettop(L);
  lua_pushvalue(L, text);
  if (lua_rawget(L, cache) == LUA_TNIL) {
    lua_rawgeti(L, cache, 0);
    lua_pushinteger(L, lua_tointeger(L, -1) + 1);
    if (lua_tointeger(L, -1) == MOST_CACHED) {
      lua_pushnil(L);
      lua_setfield(L, LUA_REGISTRYINDEX, CACHE_KEY);
    }
    lua_rawseti(L, cache, 0);
    lua_pushcfunction(L, compile_expression);
    lua_pushvalue(L, text);
    lua_call(L, 1, 1);
    lua_pushvalue(L, text);
    lua_pushvalue(L, -2);
    lua_rawset(L, cache);
  }
  lua_replace(L, cache);
  lua_settop(L, cache);
}

/* Turns a name into the number or boolean on top of the stack. */
static void make_literal(lua_State *L, Term *term) {
  uint64_t bits = lua_isboolean(L, -1) ? (uint64_t)lua_toboolean(L, -1) : (uint64_t)lua_tointeger(L, -1);
  term->kind = lua_isboolean(L, -1) ? TERM_BOOLEAN : lua_isinteger(L, -1) ? TERM_INTEGER : TERM_REAL;
  if (term->kind == TERM_REAL) memcpy(&bits, &(double){lua_tonumber(L, -1)}, sizeof bits);
  term->code = term->kind == TERM_INTEGER && bits >> 63;
  term->name = 0;
  term->low = (uint32_t)bits;
  term->high = (uint32_t)(bits >> 32);
}

/* Looks up each name of `result` in the table at `names`. */
static void bind_names(lua_State *L, int names, const Module *m, const RuleSet *set, Term *result, Operand *values) {
  for (Term *term = result; term < result + result->size; term++) {
    if (!term_is_name(term)) continue;
    const char *name = set->text + term->name;
    if (lua_isnil(L, names) || !push_field(L, names, name))
      script_error(L, "'%s' has no value in '%s'", name, rule_name(set, 0));
    if (lua_type(L, -1) == LUA_TNUMBER || lua_isboolean(L, -1)) make_literal(L, term);
    else values[term->low - 1] = ID(check_value(L, lua_gettop(L), m));
    lua_pop(L, 1);
  }
}

static void check_computed(lua_State *L, const RuleSet *set, const Term *result, const Operand *values) {
  for (const Term *term = result; term < result + result->size; term++) {
    const Term *operand = first_operand(term);
    for (uint32_t i = 0; i < term->count; i++, operand = next_operand(operand)) {
      if (term->kind == TERM_QUERY && !term_is_name(operand))
        script_error(L, "'%s': a question such as width(x) takes a value, not a number", rule_name(set, 0));
      if (term->kind == TERM_OPERATOR && term_is_name(operand) && !is_constant(values[operand->low - 1].def))
        script_error(L, "'%s': operators compute with constants, and '%s' is none; use an opcode such as FMul(a, b)",
                     rule_name(set, 0), set->text + operand->name);
    }
  }
}

Inst *build_expr(lua_State *L, Builder *b, int text, int names, Inst *type) {
  check_text(L, text, "expr");
  if (!lua_isnil(L, names) && !lua_istable(L, names))
    script_error(L, "expr: expected a table such as { x = value }, got %s", show_value(L, names));
  push_compiled(L, text);
  RuleSet set = check_rule_set(L, -1);
  uint32_t words[MOST_BYTES / sizeof(uint32_t)];
  set.words = memcpy(words, set.words, program_header(&set)->rules * sizeof(uint32_t) + sizeof(Rule));
  Term *result = (Term *)(words + rule_at(&set, 0)->result);
  Operand values[MAX_PATTERN_TERMS];
  bind_names(L, names, b->module, &set, result, values);
  check_computed(L, &set, result, values);
  Inst *value = build_expression(b, &set, values, type);
  lua_pop(L, 1);
  return value;
}
