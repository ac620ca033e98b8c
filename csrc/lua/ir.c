/* The methods of modules that look into the IR and add to it. */
#include "format/layout.h"
#include "ir/import.h"
#include "ir/requirement.h"
#include "ir/walk.h"
#include "lua/builder.h"
#include "lua/iterator.h"
#include "lua/methods.h"

static int push_result(lua_State *L, Inst *inst) {
  push_handle(L, 1, inst);
  return 1;
}

static int iterate_section(lua_State *L, Section section, Opcode only) {
  Module *m = check_module(L, 1);
  Listing listing;
  start_listing(L, m, &listing, 0);
  for_each_in_section(inst, m, section)
    if (only == OpNop || inst->op == only) list_node(&listing, inst);
  return push_iterator(L, &listing);
}

static int iterate_functions(lua_State *L) { return iterate_section(L, SECTION_FUNCTIONS, OpFunction); }
static int iterate_graphs(lua_State *L) { return iterate_section(L, SECTION_FUNCTIONS, OpGraphARM); }
static int iterate_entry_points(lua_State *L) { return iterate_section(L, SECTION_ENTRY_POINTS, OpNop); }

static bool asks_for_notes(const Listing *listing) {
  static const Opcode NOTES[] = {OpName,       OpMemberName,          OpDecorate,       OpMemberDecorate,
                                 OpDecorateId, OpMemberDecorateIdEXT, OpDecorateString, OpMemberDecorateString};
  for (size_t i = 0; listing->filtered && i < COUNT_OF(NOTES); i++)
    if (listing_wants(listing, NOTES[i])) return true;
  return false;
}

static void list_notes(Inst *node, void *listing) { list_nodes(listing, first_note(node)); }

static int iterate_instructions(lua_State *L) {
  Module *m = check_module(L, 1);
  Listing listing;
  start_listing(L, m, &listing, 2);
  for (int section = 0; section < SECTION_MARKS; section++) {
    if (section == SECTION_GLOBALS && asks_for_notes(&listing)) visit_nodes(m, list_notes, &listing);
    if (section != SECTION_FUNCTIONS) list_nodes(&listing, m->sections[section].first);
    else
      for_each_function(fn, m) list_function(&listing, fn, true);
  }
  return push_iterator(L, &listing);
}

static int make_type(lua_State *L) { return push_result(L, check_type_template(L, 2, check_growing_module(L, 1))); }

static int make_constant_value(lua_State *L) {
  Module *m = check_growing_module(L, 1);
  lua_settop(L, 3);
  return push_result(L, check_constant(L, 3, m, check_type(L, 2, m)));
}

static int make_without_operands(lua_State *L, Opcode op) {
  Module *m = check_growing_module(L, 1);
  Inst *type = check_type_template(L, 2, m);
  if (type->op == OpTypeVoid || type->op == OpTypeFunction)
    script_error(L, "no value has the type %s", show_inst(L, m, type));
  Inst *value = intern(m, op, type, NULL, 0);
  declare_needs(m, value);
  return push_result(L, value);
}

static int make_null_value(lua_State *L) { return make_without_operands(L, OpConstantNull); }
static int make_undefined_value(lua_State *L) { return make_without_operands(L, OpUndef); }

static int add_body(lua_State *L, Opcode type_op, const char *example) {
  Module *m = check_module(L, 1);
  check_editable(L, check_box(L, 1));
  const char *name = lua_isnil(L, 2) ? NULL : check_text(L, 2, "name");
  Inst *type = check_type_template(L, 3, m);
  if (type->op != type_op) script_error(L, "expected a type such as \"%s\", got %s", example, show_inst(L, m, type));
  Function *fn = type_op == OpTypeFunction ? add_function(m, type) : add_graph(m, type);
  inst_set_name(m, &fn->inst, WHOLE, name);
  return push_result(L, &fn->inst);
}

static int add_empty_function(lua_State *L) { return add_body(L, OpTypeFunction, "fn<void>"); }
static int add_empty_graph(lua_State *L) { return add_body(L, OpTypeGraphARM, "graph<1, %1, %1>"); }

static int add_named_capability(lua_State *L) {
  Module *m = check_growing_module(L, 1);
  uint32_t capability = check_enumerant(L, 2, KindCapability);
  if (has_capability(m, capability)) return 0;
  if (capability_implies(capability, CapabilityShader) && !m->structured) check_editable(L, check_box(L, 1));
  declare_capability(m, capability);
  return 0;
}

static int add_named_extension(lua_State *L) {
  Module *m = check_growing_module(L, 1);
  add_extension(m, check_text(L, 2, "extension"));
  return 0;
}

static int has_named_capability(lua_State *L) {
  Module *m = check_module(L, 1);
  lua_pushboolean(L, has_capability(m, check_enumerant(L, 2, KindCapability)));
  return 1;
}

static int has_named_extension(lua_State *L) {
  Module *m = check_module(L, 1);
  lua_pushboolean(L, has_extension(m, check_text(L, 2, "extension")));
  return 1;
}

static _Noreturn void unknown_function(lua_State *L, const Module *m, const char *name) {
  lua_newtable(L);
  lua_Integer count = 0;
  for_each_function(fn, m) {
    const Inst *linkage = find_decoration(&fn->inst, WHOLE, DecorationLinkageAttributes);
    const char *own = linkage ? inst_text(linkage, 1) : inst_name(&fn->inst, WHOLE);
    if (!own) continue;
    lua_pushstring(L, own);
    lua_rawseti(L, -2, ++count);
  }
  unknown_name(L, "function", name);
}

static int import(lua_State *L) {
  check_growing_module(L, 1);
  Module *from = check_valid_module(L, 2);
  Module *m = check_module(L, 1);
  const char *name = check_text(L, 3, "import");
  Function *fn = find_function(from, name);
  if (!fn) unknown_function(L, from, name);
  return push_result(L, &import_function(m, from, fn)->inst);
}

static int list_ordinals(lua_State *L) {
  Module *m = check_valid_module(L, 1);
  if (!lua_istable(L, 2)) script_error(L, "ordinals: expected a list of instructions, got %s", show_value(L, 2));
  lua_Integer count = (lua_Integer)lua_rawlen(L, 2);
  for (lua_Integer i = 1; i <= count; i++, lua_pop(L, 1)) {
    lua_rawgeti(L, 2, i);
    check_inst(L, -1, m);
  }
  lua_createtable(L, 0, (int)count);
  Arena *scratch = scratch_open(m);
  NodeMap *ordinals = map_new(scratch);
  Layout layout = layout_module(m, scratch);
  for (uint32_t i = 0; i < layout.insts.count; i++)
    if (layout.insts.items[i]->flags & INST_PINNED) map_put_number(ordinals, layout.insts.items[i], i);
  for (lua_Integer i = 1; i <= count; i++) {
    lua_rawgeti(L, 2, i);
    lua_pushinteger(L, (lua_Integer)map_number(ordinals, to_handle(L, -1)->inst));
    lua_rawset(L, -3);
  }
  scratch_close(scratch);
  return 1;
}

static int list_handle_classes(lua_State *L) {
  list_classes(L);
  push_builder_names(L);
  lua_setfield(L, -2, "Builder");
  return 1;
}

static const luaL_Reg METHODS[] = {
    {"functions", iterate_functions},
    {"graphs", iterate_graphs},
    {"entry_points", iterate_entry_points},
    {"instructions", iterate_instructions},
    {"find", find_first},
    {"find_all", find_all},
    {"type", make_type},
    {"constant", make_constant_value},
    {"zero", make_null_value},
    {"undef", make_undefined_value},
    {"add_variable", add_variable},
    {"add_function", add_empty_function},
    {"add_graph", add_empty_graph},
    {"add_entry_point", add_entry_point},
    {"add_capability", add_named_capability},
    {"add_extension", add_named_extension},
    {"has_capability", has_named_capability},
    {"has_extension", has_named_extension},
    {"import", import},
    {"builder", make_builder},
    {"ordinals", list_ordinals},
    {NULL, NULL},
};

static const luaL_Reg INTERNALS[] = {{"handle_classes", list_handle_classes}, {NULL, NULL}};

const Binding ir_binding = {METHODS, NULL, INTERNALS};
