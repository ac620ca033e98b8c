/* Rule sets as Lua values: loading what the compiler made, running their callbacks, and checking them. */
#include "lua/rules.h"

#include "ir/requirement.h"
#include "lua/handle.h"
#include "passes/values/values.h"
#include "rules/check.h"
#include "rules/match.h"

#define RULES_TYPE "spvopt.Rules"

enum { LARGE_SET_WORDS = 2000 };

/* The userdata holds the words and then the text. Its user value is the table of callbacks. */
typedef struct Compiled {
  Refusal *refusals; /* After the text, in a set that is large enough to gain from them. */
  size_t word_count;
  uint32_t words[];
} Compiled;

/* A rule set while one C function uses it. */
typedef struct BoundSet {
  RuleSet set;
  lua_State *L;
  ModuleBox *box;
  int owner, callbacks; /* Stack indices. */
} BoundSet;

static RuleSet view_of(const Compiled *compiled, const RuleHost *host) {
  return (RuleSet){compiled->words, (const char *)(compiled->words + compiled->word_count), host,
                   .refusals = compiled->refusals};
}

RuleSet check_rule_set(lua_State *L, int index) { return view_of(luaL_checkudata(L, index, RULES_TYPE), NULL); }

static void push_bindings(const BoundSet *bound, uint32_t rule, const Match *match) {
  lua_State *L = bound->L;
  const Term *pattern = term_at(&bound->set, rule_at(&bound->set, rule)->pattern);
  lua_createtable(L, 0, 4);
  for (uint32_t i = 0; i < pattern->size; i++) {
    const Operand *operand = match->at[i];
    if (pattern[i].kind == TERM_OPCODE) {
      /* Only its instruction knows what a literal means. */
      const Term *term = first_operand(&pattern[i]);
      for (uint32_t j = 0; j < pattern[i].count; j++, term = next_operand(term)) {
        if (!term->name || match->at[term - pattern]->def) continue;
        push_operand(L, bound->owner, operand->def, j);
        lua_setfield(L, -2, bound->set.text + term->name);
      }
    }
    if (!pattern[i].name || !operand->def) continue;
    push_handle(L, bound->owner, operand->def);
    lua_setfield(L, -2, bound->set.text + pattern[i].name);
  }
  push_handle(L, bound->owner, match->at[0]->def);
  lua_setfield(L, -2, "root");
}

static bool call_where(RuleSet *set, uint32_t rule, const Match *match) {
  const BoundSet *bound = (BoundSet *)set;
  lua_State *L = bound->L;
  bound->box->script_edited = true;
  lua_rawgeti(L, bound->callbacks, 2 * (lua_Integer)rule + 1);
  push_bindings(bound, rule, match);
  call_back(L, bound->box, 1, 1);
  bool holds = lua_toboolean(L, -1);
  lua_pop(L, 1);
  return holds;
}

static int close_builder(lua_State *L) {
  lua_getiuservalue(L, 1, 1);
  expire_builder(L, lua_gettop(L));
  return 0;
}

/* Pushes a builder, and above it a to-be-closed slot that expires it even if the callback raises. */
static int push_expiring_builder(const BoundSet *bound, const Builder *b) {
  lua_State *L = bound->L;
  push_rule_builder(L, bound->owner, b);
  lua_newuserdatauv(L, 0, 1);
  lua_pushvalue(L, -2);
  lua_setiuservalue(L, -2, 1);
  if (luaL_newmetatable(L, "spvopt.BuilderGuard")) {
    lua_pushcfunction(L, close_builder);
    lua_setfield(L, -2, "__close");
  }
  lua_setmetatable(L, -2);
  lua_toclose(L, -1);
  return lua_gettop(L) - 1;
}

static Inst *call_rewrite(RuleSet *set, uint32_t rule, const Match *match, Builder *b) {
  const BoundSet *bound = (BoundSet *)set;
  lua_State *L = bound->L;
  bound->box->script_edited = true;
  int builder = push_expiring_builder(bound, b);
  lua_rawgeti(L, bound->callbacks, 2 * (lua_Integer)rule + 2);
  lua_pushvalue(L, builder);
  push_bindings(bound, rule, match);
  call_back(L, bound->box, 2, 1);
  if (lua_toboolean(L, -1) && !to_handle(L, -1))
    script_error(L, "rule '%s': rewrite must return a value or nil, not a %s", rule_name(set, rule),
                 luaL_typename(L, -1));
  Inst *value = lua_toboolean(L, -1) ? check_value(L, lua_gettop(L), b->module) : NULL;
  lua_closeslot(L, builder + 1); /* In Lua 5.4.4, lua_settop loses its place if closing moves the stack. */
  lua_settop(L, builder - 1);
  return value;
}

static void note_firing(RuleSet *set, const Inst *first, const Inst *root) {
  ModuleBox *box = ((BoundSet *)set)->box;
  box->script_edited = true;
  for (const Inst *inst = first; inst != root; inst = inst->next) declare_needs(box->module, inst);
}

static const RuleHost lua_host = {call_where, call_rewrite, note_firing};

static RuleSet *bind_to(lua_State *L, int index, int owner) {
  const Compiled *compiled = luaL_testudata(L, index, RULES_TYPE);
  if (!compiled) script_error(L, "expected a rule set from spv.rules, got a %s", luaL_typename(L, index));
  lua_getiuservalue(L, index, 1);
  int callbacks = lua_gettop(L);
  BoundSet *bound = lua_newuserdatauv(L, sizeof *bound, 0);
  *bound = (BoundSet){view_of(compiled, &lua_host), L, check_box(L, owner), owner, callbacks};
  return &bound->set;
}

struct RuleSet *bind_rule_set(lua_State *L, int index) {
  return bind_to(L, index, 1);
}

/* rules(m): the set as a step. */
static int rules_call(lua_State *L) {
  static const Pass pass = {"a rule set", .on_function = simplify_function};
  lua_settop(L, 2);
  lua_rotate(L, 1, 1);
  lua_pushnil(L);
  lua_createtable(L, 1, 0);
  lua_rotate(L, 2, -1);
  lua_rawseti(L, 3, 1);
  return call_pass(L, &pass);
}

static int rules_length(lua_State *L) {
  RuleSet set = check_rule_set(L, 1);
  lua_pushinteger(L, rule_count(&set));
  return 1;
}

static int rules_tostring(lua_State *L) {
  RuleSet set = check_rule_set(L, 1);
  uint32_t count = rule_count(&set);
  if (count > 1) lua_pushfstring(L, "rules '%s' and %d more", rule_name(&set, 0), (int)count - 1);
  else lua_pushfstring(L, "rule '%s'", count ? rule_name(&set, 0) : "");
  return 1;
}

static int rules_check(lua_State *L) { return forward_to_lua(L, RULE_SET_MODULE, "check"); }

/* load_rules(words, text, callbacks): the rule set for what the compiler returned. */
static int core_load_rules(lua_State *L) {
  size_t count = (size_t)luaL_len(L, 1);
  size_t text_size;
  const char *text = luaL_checklstring(L, 2, &text_size);
  luaL_checktype(L, 3, LUA_TTABLE);
  size_t size = (sizeof(Compiled) + count * sizeof(uint32_t) + text_size + 7) & ~(size_t)7;
  size_t cache_size = count > LARGE_SET_WORDS ? REFUSALS * sizeof(Refusal) : 0;
  Compiled *compiled = lua_newuserdatauv(L, size + cache_size, 1);
  compiled->refusals = cache_size ? memset((char *)compiled + size, 0, cache_size) : NULL;
  compiled->word_count = count;
  for (size_t i = 0; i < count; i++) {
    lua_geti(L, 1, (lua_Integer)i + 1);
    compiled->words[i] = (uint32_t)lua_tointeger(L, -1);
    lua_pop(L, 1);
  }
  memcpy(compiled->words + count, text, text_size);
  lua_pushvalue(L, 3);
  lua_setiuservalue(L, -2, 1);
  if (luaL_newmetatable(L, RULES_TYPE)) {
    static const luaL_Reg metamethods[] = {
        {"__call", rules_call}, {"__len", rules_length}, {"__tostring", rules_tostring}, {0}};
    static const luaL_Reg methods[] = {{"check", rules_check}, {0}};
    luaL_setfuncs(L, metamethods, 0);
    luaL_newlib(L, methods);
    lua_setfield(L, -2, "__index");
    lua_pushliteral(L, RULES_TYPE);
    lua_setfield(L, -2, "__metatable");
  }
  lua_setmetatable(L, -2);
  return 1;
}

static int check_protected(lua_State *L) {
  RuleSet builtin = builtin_rules();
  RuleSet *set = lua_isnil(L, 2) ? &builtin : bind_to(L, 2, 1);
  lua_Integer index = lua_tointeger(L, 3) - 1;
  if (index < 0 || index >= rule_count(set)) return 0;
  Module *m = check_module(L, 1);
  const char *name = rule_name(set, (uint32_t)index);
  const char *text = set->text + rule_at(set, (uint32_t)index)->text;
  Text report = {.arena = &m->arena};
  text_format(&report, name == text ? "rule '%s' " : "rule '%s' (%s) ", name, text);
  lua_pushboolean(L, check_rule(m, set, (uint32_t)index, &report));
  lua_pushstring(L, text_string(&report));
  return 2;
}

/* check_rule(set or nil, i): nothing past the last rule; else whether it passed, and what to say if not. */
static int core_check_rule(lua_State *L) {
  lua_settop(L, 2);
  push_module(L);
  lua_toclose(L, 3);
  ModuleBox *box = check_box(L, 3);
  lua_pushcfunction(L, check_protected);
  lua_pushvalue(L, 3);
  lua_pushvalue(L, 1);
  lua_pushvalue(L, 2);
  box->in_pass = true;
  int status = lua_pcall(L, 3, 2, 0);
  box->in_pass = false;
  return status == LUA_OK ? 2 : lua_error(L);
}

static int core_builtin_rule_names(lua_State *L) {
  lua_newtable(L);
  const char *name;
  for (uint32_t i = 0, count = 0; (name = builtin_rule_name(i)); i++) {
    if (i && name == builtin_rule_name(i - 1)) continue;
    lua_pushstring(L, name);
    lua_rawseti(L, -2, ++count);
  }
  return 1;
}

/* skip_rule(m, name, skip): whether there is such a built-in rule. */
static int core_skip_rule(lua_State *L) {
  lua_pushboolean(L, skip_rule(check_module(L, 1), luaL_checkstring(L, 2), lua_toboolean(L, 3)));
  return 1;
}

static int core_count_rules(lua_State *L) {
  count_rule_firings(check_module(L, 1));
  return 0;
}

/* rule_counts(m): the firings since count_rules, by name, and how many were inexact. */
static int core_rule_counts(lua_State *L) {
  lua_newtable(L);
  uint64_t inexact = 0;
  for (uint32_t i = 0, count = 0;; i++) {
    /* Making a string may run a finalizer, so the module is asked anew each time. */
    const RuleCount *counts = rule_firings(check_module(L, 1), &count);
    if (i >= count) break;
    inexact += counts[i].inexact;
    set_integer_field(L, counts[i].name, counts[i].firings);
  }
  lua_pushinteger(L, (lua_Integer)inexact);
  return 2;
}

static int core_check_rules(lua_State *L) { return forward_to_lua(L, RULE_SET_MODULE, "report"); }
static int spv_rules(lua_State *L) { return forward_to_lua(L, RULE_SET_MODULE, "new"); }
static const luaL_Reg functions[] = {{"rules", spv_rules}, {0}};

static const luaL_Reg internals[] = {
    {"builtin_rule_names", core_builtin_rule_names},
    {"check_rule", core_check_rule},
    {"check_rules", core_check_rules},
    {"count_rules", core_count_rules},
    {"load_rules", core_load_rules},
    {"rule_counts", core_rule_counts},

    {"skip_rule", core_skip_rule},
    {0},
};

const Binding rules_binding = {.functions = functions, .internals = internals};
