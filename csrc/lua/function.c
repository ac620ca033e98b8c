/* Functions, and graphs, which are functions of one block. */
#include "format/dot.h"
#include "lua/flow.h"
#include "lua/iterator.h"

#define BODIES (CLASS_BIT(CLASS_FUNCTION) | CLASS_BIT(CLASS_GRAPH))

static Function *check_function(lua_State *L, uint32_t classes, Module **m) {
  return as_function(check_self(L, classes, m)->inst);
}

static int iterate_instructions(lua_State *L) {
  Module *m;
  Function *fn = check_function(L, BODIES, &m);
  Listing listing;
  start_listing(L, m, &listing, 2);
  list_function(&listing, fn, listing.filtered || fn->inst.op == OpGraphARM);
  return push_iterator(L, &listing);
}

static int iterate_list(lua_State *L, Module *m, Inst *first, Opcode only) {
  Listing listing;
  start_listing(L, m, &listing, 0);
  for (Inst *inst = first; inst; inst = inst->next)
    if (inst->op == only) list_node(&listing, inst);
  return push_iterator(L, &listing);
}

static int iterate_blocks(lua_State *L) {
  Module *m;
  Function *fn = check_function(L, CLASS_BIT(CLASS_FUNCTION), &m);
  return iterate_list(L, m, fn->blocks.first, OpLabel);
}

static int iterate_parameters(lua_State *L) {
  Module *m;
  Function *fn = check_function(L, CLASS_BIT(CLASS_FUNCTION), &m);
  return iterate_list(L, m, fn->parameters.first, OpFunctionParameter);
}

static int iterate_inputs(lua_State *L) {
  Module *m;
  Function *graph = check_function(L, CLASS_BIT(CLASS_GRAPH), &m);
  return iterate_list(L, m, entry_block(graph)->body.first, OpGraphInputARM);
}

static int iterate_outputs(lua_State *L) {
  Module *m;
  Function *graph = check_function(L, CLASS_BIT(CLASS_GRAPH), &m);
  return iterate_list(L, m, entry_block(graph)->body.first, OpGraphSetOutputARM);
}

static int iterate_loops(lua_State *L) {
  Module *m;
  const Handle *self = check_self(L, CLASS_BIT(CLASS_FUNCTION), &m);
  Function *fn = as_function(self->inst);
  const Flow *flow = entry_block(fn) ? check_flow(L, self->box, fn) : NULL;
  Listing listing;
  start_listing(L, m, &listing, 0);
  for (uint32_t i = 0; flow && i < flow->loops.count; i++) list_node(&listing, &flow->loops.items[i].header->inst);
  return push_loop_iterator(L, &listing);
}

static int append_block(lua_State *L) {
  Module *m;
  const Handle *self = check_self(L, CLASS_BIT(CLASS_FUNCTION), &m);
  check_editable(L, self->box);
  Block *entry = entry_block(as_function(self->inst));
  bool waiting = self->has_early_block && entry && (!entry->body.last || inst_is(entry->body.last, TRAIT_VARIABLE));
  to_handle(L, 1)->has_early_block = false;
  push_handle(L, 1, &(waiting ? entry : add_block(m, as_function(self->inst), NULL))->inst);
  return 1;
}

static int clone_function(lua_State *L) {
  Module *m;
  const Handle *self = check_self(L, BODIES, &m);
  check_editable(L, self->box);
  push_handle(L, 1, &function_clone(m, as_function(self->inst), NULL)->inst);
  return 1;
}

static int draw(lua_State *L) {
  Module *m;
  Function *fn = check_function(L, CLASS_BIT(CLASS_FUNCTION), &m);
  Text text = {.arena = scratch_open(m)};
  write_dot(m, &text, fn);
  lua_pushlstring(L, text.chars, text.length);
  scratch_close(text.arena);
  return 1;
}

static void get_entry(lua_State *L, Module *m, const Handle *self) {
  (void)m;
  push_handle(L, 1, as_function(self->inst)->blocks.first);
}

static const Field FUNCTION_FIELDS[] = {{"entry", get_entry}, {NULL}};
static const luaL_Reg FUNCTION_METHODS[] = {
    {"blocks", iterate_blocks},
    {"instructions", iterate_instructions},
    {"parameters", iterate_parameters},
    {"loops", iterate_loops},
    {"add_block", append_block},
    {"clone", clone_function},
    {"dot", draw},
    {NULL, NULL},
};
const Class function_class = {"Function", FUNCTION_FIELDS, FUNCTION_METHODS};

static const Field GRAPH_FIELDS[] = {{NULL}};
static const luaL_Reg GRAPH_METHODS[] = {
    {"instructions", iterate_instructions},
    {"inputs", iterate_inputs},
    {"outputs", iterate_outputs},
    {"clone", clone_function},
    {NULL, NULL},
};
const Class graph_class = {"Graph", GRAPH_FIELDS, GRAPH_METHODS};
