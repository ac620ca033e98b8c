/* The pass table as Lua sees it, and running a pass so that an error leaves the module usable. */
#include <string.h>

#include "analysis/verify.h"
#include "lua/module.h"

enum { ARG_MODULE = 1, ARG_VALUES, ARG_RULES, ARG_PASS };

static const Pass lua_passes[] = {
#include "lua/passes.def"
    {0}};

static PassValue *take_values(lua_State *L, Arena *scratch, uint32_t *count) {
  *count = lua_istable(L, ARG_VALUES) ? (uint32_t)(lua_rawlen(L, ARG_VALUES) / 2) : 0;
  PassValue *values = NEW(scratch, PassValue, *count);
  for (uint32_t i = 0; i < *count; i++) {
    /* The list keeps its strings alive. */
    if (lua_rawgeti(L, ARG_VALUES, 2 * (lua_Integer)i + 1) == LUA_TSTRING) values[i].key = lua_tostring(L, -1);
    values[i].text = lua_rawgeti(L, ARG_VALUES, 2 * (lua_Integer)i + 2) == LUA_TSTRING ? lua_tostring(L, -1) : "";
    lua_pop(L, 2);
  }
  return values;
}

static struct RuleSet **take_rules(lua_State *L, Arena *scratch, uint32_t *count) {
  *count = lua_istable(L, ARG_RULES) ? (uint32_t)lua_rawlen(L, ARG_RULES) : 0;
  struct RuleSet **rules = NEW(scratch, struct RuleSet *, *count);
  for (uint32_t i = 0; i < *count; i++) {
    luaL_checkstack(L, 2 * LUA_MINSTACK, "too many rule sets");
    lua_rawgeti(L, ARG_RULES, (lua_Integer)i + 1);
    rules[i] = bind_rule_set(L, lua_gettop(L));
  }
  return rules;
}

static void push_results(lua_State *L, const PassCall *call) {
  lua_createtable(L, 2 * (int)call->results.count, 0);
  for (uint32_t i = 0; i < call->results.count; i++) {
    if (call->results.items[i].key) lua_pushstring(L, call->results.items[i].key);
    else lua_pushboolean(L, false);
    lua_rawseti(L, -2, 2 * (lua_Integer)i + 1);
    lua_pushstring(L, call->results.items[i].text);
    lua_rawseti(L, -2, 2 * (lua_Integer)i + 2);
  }
}

static int run_protected(lua_State *L) {
  const Pass *pass = lua_touserdata(L, ARG_PASS);
  Module *m = box_module(L, lua_touserdata(L, ARG_MODULE));
  PassCall call = {0};
  Arena *scratch = NULL;
  if (lua_istable(L, ARG_VALUES) || lua_istable(L, ARG_RULES)) {
    scratch = scratch_open(m);
    call.values = take_values(L, scratch, &call.value_count);
    call.rules = take_rules(L, scratch, &call.rule_count);
  }
  bool changed = run_pass(m, pass, &call);
  if (pass->reports) push_results(L, &call);
  else lua_pushboolean(L, changed);
  if (scratch) scratch_close(scratch);
  return 1;
}

static void set_culprit(lua_State *L, const Pass *pass) {
  lua_pushstring(L, pass->name);
  lua_setiuservalue(L, ARG_MODULE, SLOT_STEP);
}

int call_pass(lua_State *L, const Pass *pass) {
  lua_settop(L, ARG_RULES);
  Module *m = check_valid_module(L, ARG_MODULE);
  ModuleBox *box = lua_touserdata(L, ARG_MODULE);
  lua_pushcfunction(L, run_protected);
  for (int i = ARG_MODULE; i <= ARG_RULES; i++) lua_pushvalue(L, i);
  lua_pushlightuserdata(L, (void *)pass);
  box->script_edited = false;
  box->in_pass = true;
  int status = lua_pcall(L, ARG_PASS, 1, 0);
  box->in_pass = false;
  if (status != LUA_OK) {
    scratch_close_all(m);
    return lua_error(L);
  }
  if (!box->script_edited && !box->validate_after_all) {
    trust_module(m);
    return 1;
  }
  const char *fault = push_fault(L, box_module(L, box));
  if (!fault) return 1;
  set_culprit(L, pass);
  script_error(L, "%s%s left the module invalid: %s", box->script_edited ? "a rule in " : "", pass->name, fault);
}

/* run_pass(m, values, rules, index) */
static int core_run_pass(lua_State *L) {
  lua_Integer index = luaL_checkinteger(L, ARG_PASS);
  luaL_argcheck(L, index >= 0 && index < pass_count, ARG_PASS, "no such pass");
  luaL_argcheck(L, passes[index].on_module || passes[index].on_function, ARG_PASS, "the pass is written in Lua");
  return call_pass(L, &passes[index]);
}

static const char *form_name(PassForm form) {
  switch (form) {
  case FORM_LIMIT: return "limit";
  case FORM_COUNT: return "count";
  case FORM_FRACTION: return "fraction";
  case FORM_NUMBER_PAIR: return "number_pair";
  case FORM_BINDINGS: return "bindings";
  case FORM_SPEC_VALUES: return "spec_values";
  case FORM_LIVE_SET: return "live_set";
  case FORM_PACKING: return "packing";
  case FORM_ADD_OR_REMOVE: return "add_or_remove";
  case FORM_SETTINGS: return "settings";
  case FORM_NONE: break;
  }
  return NULL;
}

static const Pass *find_row(const char *name) {
  const Pass *pass = find_pass(name);
  for (const Pass *row = lua_passes; !pass && row->name; row++)
    if (strcmp(row->name, name) == 0) pass = row;
  return pass;
}

/* pass_row(name): a table of what the row says, or nil. */
static int core_pass_row(lua_State *L) {
  const Pass *pass = find_row(luaL_checkstring(L, 1));
  if (!pass) return 0;
  lua_createtable(L, 0, 4);
  set_string_field(L, "name", pass->name);
  if (pass->form != FORM_NONE) {
    set_string_field(L, "form", form_name(pass->form));
    set_string_field(L, "usage", pass->usage);
  }
  set_integer_field(L, "work", pass->work);
  if (pass->reports) {
    lua_pushboolean(L, true);
    lua_setfield(L, -2, "reports");
  }
  if (pass->on_module || pass->on_function) {
    lua_pushinteger(L, pass - passes);
    lua_setfield(L, -2, "index");
  }
  return 1;
}

/* plain_rows(text): the indices of the passes, if it is just flags of passes in the core that take and report nothing.
 */
static int core_plain_rows(lua_State *L) {
  const char *text = luaL_checkstring(L, 1);
  lua_createtable(L, 8, 0);
  for (lua_Integer count = 1; *text; count++) {
    char name[64] = "";
    size_t length = strcspn(text, " ");
    if (length > 2 && length < sizeof name && text[0] == '-' && text[1] == '-') memcpy(name, text + 2, length - 2);
    const Pass *pass = find_pass(name);
    if (!pass || pass->form != FORM_NONE || pass->reports || !(pass->on_module || pass->on_function)) return 0;
    lua_pushinteger(L, pass - passes);
    lua_rawseti(L, -2, count);
    text += length + (text[length] != '\0');
  }
  return 1;
}

/* pass_summaries(): every row's summary by its name. */
static int core_pass_summaries(lua_State *L) {
  lua_newtable(L);
  for (uint32_t i = 0; i < pass_count; i++) set_string_field(L, passes[i].name, passes[i].summary);
  for (const Pass *row = lua_passes; row->name; row++) set_string_field(L, row->name, row->summary);
  return 1;
}

/* leave_out(m, work): sets the work that passes leave out. */
static int core_leave_out(lua_State *L) {
  const ModuleBox *box = check_box(L, 1);
  if (box->module) box->module->options.without = (Work)luaL_checkinteger(L, 2);
  return 0;
}

/* start_afresh(m): no function is skipped for what earlier passes found, since they may have had other rules. */
static int core_start_afresh(lua_State *L) {
  check_module(L, 1)->quiet_key = 0;
  return 0;
}

/* blame(m, name): later edits are those of the named step, unless an earlier one has already broken the module. */
static int core_blame(lua_State *L) {
  Module *m = check_idle_module(L, 1);
  lua_settop(L, 2);
  lua_getiuservalue(L, 1, SLOT_STEP);
  Fault fault;
  if (lua_rawequal(L, 2, 3) || (m->verified != m->edits && !verify_module(m, &fault))) return 0;
  lua_pop(L, 1);
  lua_setiuservalue(L, 1, SLOT_STEP);
  return 0;
}

/* require_valid(m): raises unless the verifier accepts it. */
static int core_require_valid(lua_State *L) {
  check_valid_module(L, 1);
  return 0;
}

/* validate_after_step(m): the same, if every step is to be validated. */
static int core_validate_after_step(lua_State *L) {
  return check_box(L, 1)->validate_after_all ? core_require_valid(L) : 0;
}

/* code_counts(m): how many instructions have ever been removed, and how many there are. */
static int core_code_counts(lua_State *L) {
  const Module *m = check_module(L, 1);
  lua_pushinteger(L, (lua_Integer)m->code_removed);
  lua_pushinteger(L, (lua_Integer)(m->code_made - m->code_removed));
  return 2;
}

static const luaL_Reg internals[] = {
    {"code_counts", core_code_counts},
    {"validate_after_step", core_validate_after_step},
    {"blame", core_blame},
    {"leave_out", core_leave_out},
    {"pass_row", core_pass_row},
    {"pass_summaries", core_pass_summaries},
    {"plain_rows", core_plain_rows},
    {"require_valid", core_require_valid},
    {"run_pass", core_run_pass},
    {"start_afresh", core_start_afresh},
    {0},
};

const Binding pass_binding = {.internals = internals};
