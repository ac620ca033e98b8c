/* Entry points, of functions and of graphs, and their execution modes. */
#include <string.h>

#include "ir/requirement.h"
#include "lua/iterator.h"
#include "lua/methods.h"
#include "lua/operand.h"

/* A graph has no execution model in SPIR-V; scripts give it this one. */
#define GRAPH_MODEL "Graph"

static void get_entry_name(lua_State *L, Module *m, const Handle *self) {
  (void)m;
  lua_pushstring(L, entry_name(self->inst));
}

static void set_entry_name(lua_State *L, Module *m, const Handle *self) {
  inst_set_operand(m, self->inst, entry_interface_start(self->inst) - 1, TEXT(check_text(L, 3, "name")));
}

static void get_model(lua_State *L, Module *m, const Handle *self) {
  (void)m;
  if (self->inst->op == OpGraphEntryPointARM) lua_pushliteral(L, GRAPH_MODEL);
  else push_enumerant(L, KindExecutionModel, entry_model(self->inst));
}

static void get_entry_function(lua_State *L, Module *m, const Handle *self) {
  (void)m;
  push_handle(L, 1, &entry_function(self->inst)->inst);
}

static Inst *check_entered(lua_State *L, Module **m) {
  return &entry_function(check_self(L, CLASS_BIT(CLASS_ENTRY_POINT), m)->inst)->inst;
}

static bool is_mode(const Inst *mode, const Inst *fn, uint32_t which) {
  return inst_arg(mode, 0) == fn && inst_word(mode, 1) == which;
}

/* These come once for each width or type, which is their first parameter. */
static bool is_per_type(uint32_t mode) {
  switch (mode) {
  case ExecutionModeDenormPreserve:
  case ExecutionModeDenormFlushToZero:
  case ExecutionModeSignedZeroInfNanPreserve:
  case ExecutionModeRoundingModeRTE:
  case ExecutionModeRoundingModeRTZ:
  case ExecutionModeRoundingModeRTPINTEL:
  case ExecutionModeRoundingModeRTNINTEL:
  case ExecutionModeFloatingPointModeALTINTEL:
  case ExecutionModeFloatingPointModeIEEEINTEL:
  case ExecutionModeFPFastMathDefault: return true;
  default: return false;
  }
}

static Inst *outdated_mode(const Module *m, const OperandList *list) {
  uint32_t which = (uint32_t)list->items[1].bits;
  for_each_in_section(mode, m, SECTION_MODES)
    if (is_mode(mode, list->items[0].def, which) &&
        (!is_per_type(which) || (mode->count > 2 && operands_equal(mode->operands + 2, list->items + 2, 1))))
      return mode;
  return NULL;
}

static int add_mode(lua_State *L) {
  Module *m;
  Inst *fn = check_entered(L, &m);
  check_editable(L, to_handle(L, 1)->box);
  if (fn->op != OpFunction) script_error(L, "a graph has no execution modes");
  int last = lua_gettop(L);
  OperandList list;
  start_operands(L, &list, OpExecutionMode, NULL, NULL, last);
  give_operand(&list, ID(fn));
  read_operands(L, m, &list, 2, last);
  Opcode op = list.count > 2 && list.items[2].def ? OpExecutionModeId : OpExecutionMode;
  Inst *mode = outdated_mode(m, &list);
  if (mode) inst_rewrite(m, mode, op, list.items, list.count);
  else mode = module_append(m, inst_create(m, op, NULL, list.items, list.count));
  declare_needs(m, mode);
  lua_settop(L, 1);
  return 1;
}

static int get_mode(lua_State *L) {
  Module *m;
  Inst *fn = check_entered(L, &m);
  uint32_t which = check_enumerant(L, 2, KindExecutionMode);
  for_each_in_section(mode, m, SECTION_MODES) {
    if (!is_mode(mode, fn, which)) continue;
    luaL_checkstack(L, mode->count + LUA_MINSTACK, NULL);
    lua_pushboolean(L, true);
    for (uint32_t i = 2; i < mode->count; i++) push_operand(L, 1, mode, i);
    return MAX(mode->count - 2, 1);
  }
  lua_pushnil(L);
  return 1;
}

static int remove_mode(lua_State *L) {
  Module *m;
  Inst *fn = check_entered(L, &m);
  check_editable(L, to_handle(L, 1)->box);
  uint32_t which = check_enumerant(L, 2, KindExecutionMode);
  for_each_in_section(mode, m, SECTION_MODES)
    if (is_mode(mode, fn, which)) inst_remove(m, mode);
  lua_settop(L, 1);
  return 1;
}

static int iterate_modes(lua_State *L) {
  Module *m;
  Inst *fn = check_entered(L, &m);
  Listing listing;
  start_listing(L, m, &listing, 0);
  for_each_in_section(mode, m, SECTION_MODES)
    if (inst_arg(mode, 0) == fn) list_node(&listing, mode);
  return push_iterator(L, &listing);
}

static int iterate_variables(lua_State *L) {
  Module *m;
  const Handle *self = check_self(L, CLASS_BIT(CLASS_ENTRY_POINT), &m);
  const Inst *entry = self->inst;
  Listing listing;
  start_listing(L, m, &listing, 0);
  InstVec variables = {0};
  for (uint32_t i = entry_interface_start(entry); i < entry->count; i++)
    vec_push(listing.scratch, &variables, inst_arg(entry, i));
  collect_used_globals(m, entry_function(entry), listing.scratch, &variables);
  NodeMap *seen = map_new(listing.scratch);
  for (uint32_t i = 0; i < variables.count; i++)
    if (map_add(seen, variables.items[i])) list_node(&listing, variables.items[i]);
  return push_iterator(L, &listing);
}

static int iterate_functions(lua_State *L) {
  Module *m;
  Inst *fn = check_entered(L, &m);
  Listing listing;
  start_listing(L, m, &listing, 0);
  FunctionVec tree = {0};
  call_order(m, as_function(fn), listing.scratch, &tree, NULL);
  while (tree.count) list_node(&listing, &vec_pop(&tree)->inst);
  return push_iterator(L, &listing);
}

int add_entry_point(lua_State *L) {
  Module *m = check_module(L, 1);
  check_editable(L, check_box(L, 1));
  if (lua_gettop(L) == 3) {
    const char *name = inst_name(check_inst(L, 3, m), WHOLE);
    lua_pushstring(L, name ? name : "main");
  }
  bool of_graph = lua_type(L, 2) == LUA_TSTRING && strcmp(lua_tostring(L, 2), GRAPH_MODEL) == 0;
  int last = lua_gettop(L);
  OperandList list;
  start_operands(L, &list, of_graph ? OpGraphEntryPointARM : OpEntryPoint, NULL, NULL, last);
  read_operands(L, m, &list, of_graph ? 3 : 2, last);
  Inst *entry = module_append(m, inst_create(m, list.op, NULL, list.items, list.count));
  account_for(m, entry);
  push_handle(L, 1, entry);
  return 1;
}

static const Field FIELDS[] = {
    {"name", get_entry_name, set_entry_name}, {"model", get_model}, {"fn", get_entry_function}, {NULL}};
static const luaL_Reg METHODS[] = {
    {"add_mode", add_mode},
    {"mode", get_mode},
    {"remove_mode", remove_mode},
    {"modes", iterate_modes},
    {"variables", iterate_variables},
    {"functions", iterate_functions},
    {NULL, NULL},
};
const Class entry_point_class = {"EntryPoint", FIELDS, METHODS};
