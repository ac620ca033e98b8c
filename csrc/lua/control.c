/* b:if_else and b:for_range. Each builds its whole skeleton before it calls back, so the function is valid whatever the
 * callback does or throws. Across a callback only handles are kept, and they are checked again afterwards.
 */
#include "analysis/patch.h"
#include "ir/gap.h"
#include "ir/requirement.h"
#include "lua/builder.h"
#include "lua/flow.h"

enum { MAX_CARRIED = 64 };

static Builder check_flow_place(lua_State *L, const Cursor *cursor) {
  check_editable(L, cursor->box);
  Builder at = resolve_cursor(L, cursor, OpNop);
  if (block_function(at.block)->inst.op != OpFunction) script_error(L, "a graph has no control flow");
  return at;
}

typedef struct Cut {
  Gap gap;
  BlockFlow *facts;    /* Those of the block before the cut; NULL if there are none to keep. */
  Block *first, *last; /* Cutting a loop header makes a chain of blocks around the gap. */
} Cut;

static Cut cut_at(lua_State *L, const Builder *at) {
  const Inst *terminator = block_terminator(at->block);
  bool has_facts = terminator && has_block_facts(L, block_function(at->block)) && is_reachable(at->block);
  BlockFlow *facts = has_facts ? at->block->flow : NULL;
  Gap gap = open_gap(at);
  if (gap.swapped) follow_block(L, 1, gap.head);
  return (Cut){gap, facts, gap.swapped ? gap.head : at->block, has_facts ? inst_block(terminator) : NULL};
}

/* Once all edges are in place, records the chain, with the block `between` in the gap if that is not NULL. Returns
 * false if there are no facts to keep; otherwise the caller must record the other new blocks. */
static bool patch_spine(lua_State *L, Module *m, const Cut *cut, Block *between) {
  BlockFlow *whole = cut->facts;
  if (!whole) return false;
  for (Block *block = cut->first; block != cut->last;) {
    bool in_gap = block == cut->gap.head || block == between;
    Block *next = !in_gap ? successor(block, 0) : between && block != between ? between : cut->gap.tail;
    patch_cut(m, whole, block, next);
    whole = next->flow;
    block = next;
  }
  keep_block_facts(L, block_function(cut->first));
  return true;
}

static Builder end_of(const Builder *like, Block *block) {
  return (Builder){like->module, block, NULL, like->position};
}

/* A block that only branches to `target`. Returns the handle of its branch. */
static const Handle *add_arm(lua_State *L, const Builder *at, Block *after, Block *target) {
  Builder arm = end_of(at, add_block(at->module, block_function(after), after));
  return handle_of(L, 1, emit_branch(&arm, target));
}

static bool stands(const Handle *exit) { return is_live(exit->inst) && inst_block(exit->inst); }

/* Calls the function that lies under its arguments, with the builder before `exit`. Returns the count of results. */
static int fill_arm(lua_State *L, Cursor *cursor, const Handle *exit, int argument_count) {
  if (!stands(exit)) script_error(L, "a callback removed the blocks that were being built");
  int base = lua_gettop(L) - argument_count - 1;
  bool follows_next = cursor->follows_next;
  cursor->follows_next = true;
  set_cursor(L, cursor, &(Builder){.block = inst_block(exit->inst), .before = exit->inst});
  call_back(L, cursor->box, argument_count, LUA_MULTRET);
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  Module *m = box_module(L, cursor->box);
  cursor->follows_next = follows_next;
  /* The arm has ended itself, as with a return or a kill. */
  if (stands(exit) && exit->inst->prev && inst_is(exit->inst->prev, TRAIT_TERMINATOR)) inst_remove(m, exit->inst);
  return lua_gettop(L) - base;
}

static Block *check_merge(lua_State *L, const Handle *merge) {
  if (!is_live(merge->inst)) script_error(L, "a callback removed the blocks that were being built");
  return as_block(merge->inst);
}

static void resume_at(lua_State *L, Cursor *cursor, Block *merge) {
  Builder at = builder_at_start(cursor->box->module, merge);
  set_cursor(L, cursor, &at);
}

/* A callback that ends in `return b:OpStore(...)` gives no value. */
static int count_values(lua_State *L, int first, int count) {
  if (count != 1) return count;
  const Handle *handle = to_handle(L, first);
  return handle ? handle->inst->type && handle->inst->type->op != OpTypeVoid : !lua_isnil(L, first);
}

static Inst *type_of_either(lua_State *L, Module *m, int a, int b) {
  if (!to_handle(L, a) && !to_handle(L, b)) script_error(L, "expected a value, got %s", show_value(L, a));
  return check_value(L, to_handle(L, a) ? a : b, m)->type;
}

static Inst *check_of_type(lua_State *L, int index, Module *m, Inst *type, const char *complaint) {
  Inst *value = check_value_or_constant(L, index, m, type);
  if (value->type == type) return value;
  const char *wanted = show_inst(L, m, type);
  script_error(L, "%s: %s and %s", complaint, wanted, show_inst(L, m, value->type));
}

typedef struct Arm {
  const Handle *exit;
  int first, count; /* Its values on the stack. */
} Arm;

static Inst *join(lua_State *L, const Builder *merge, const Arm *arms, int arm_count, int i) {
  Module *m = merge->module;
  Inst *type = type_of_either(L, m, arms[0].first + i, arms[arm_count - 1].first + i);
  Inst *values[2];
  for (int a = 0; a < arm_count; a++)
    values[a] = check_of_type(L, arms[a].first + i, m, type, "if_else: the arms' values differ in type");
  Inst *phi = add_phi(m, merge->block, type, 2);
  phi->position = merge->position;
  for (int a = 0; a < arm_count; a++) {
    phi_add_input(m, phi, values[a], inst_block(arms[a].exit->inst));
    if (values[a]->flags & INST_NON_UNIFORM) decorate(m, phi, WHOLE, DecorationNonUniform, NULL, 0);
  }
  account_for(m, phi);
  return phi;
}

static int join_all(lua_State *L, const Builder *merge, Arm *arms) {
  int arm_count = 0;
  for (int a = 0; a < 2; a++)
    if (stands(arms[a].exit)) arms[arm_count++] = arms[a];
  if (!arm_count) return 0;
  if (arms[0].count != arms[arm_count - 1].count)
    script_error(L, "if_else: one arm returns %d values and the other %d", arms[0].count, arms[1].count);
  luaL_checkstack(L, arms[0].count + LUA_MINSTACK, NULL);
  for (int i = 0; i < arms[0].count; i++) push_handle(L, 1, join(L, merge, arms, arm_count, i));
  return arms[0].count;
}

static void check_callback(lua_State *L, int index, const char *method) {
  if (!lua_isfunction(L, index)) script_error(L, "%s: expected a function, got %s", method, show_value(L, index));
}

/* Returns the merge block. */
static const Handle *build_selection(lua_State *L, const Builder *at, Inst *condition, Arm *arms, int arm_count) {
  Cut cut = cut_at(L, at);
  Gap gap = cut.gap;
  Block *targets[2] = {gap.tail, gap.tail};
  for (int a = arm_count; a-- > 0;) {
    arms[a].exit = add_arm(L, at, gap.head, gap.tail);
    targets[a] = inst_block(arms[a].exit->inst);
  }
  Builder head = end_of(at, gap.head);
  EMIT(&head, OpSelectionMerge, NULL, LABEL(gap.tail), WORD(0));
  EMIT(&head, OpBranchConditional, NULL, ID(condition), LABEL(targets[0]), LABEL(targets[1]));
  if (patch_spine(L, at->module, &cut, NULL))
    for (int a = 0; a < arm_count; a++) patch_arm(at->module, gap.head, targets[a]);
  return handle_of(L, 1, &gap.tail->inst);
}

int build_if_else(lua_State *L) {
  Module *m;
  Cursor *cursor = check_builder(L, &m);
  lua_settop(L, 4);
  Inst *condition = check_value(L, 2, m);
  if (condition->type->op != OpTypeBool)
    script_error(L, "if_else: the condition is not a bool: %s", show_inst(L, m, condition));
  int arm_count = lua_isnil(L, 4) ? 1 : 2;
  for (int a = 0; a < arm_count; a++) check_callback(L, 3 + a, "if_else");
  Builder at = check_flow_place(L, cursor);
  Arm arms[2];
  const Handle *merge = build_selection(L, &at, condition, arms, arm_count);
  for (int a = 0; a < arm_count; a++) {
    arms[a].first = lua_gettop(L) + 1;
    lua_pushvalue(L, 3 + a);
    lua_pushvalue(L, 1);
    arms[a].count = count_values(L, arms[a].first, fill_arm(L, cursor, arms[a].exit, 1));
  }
  at.block = check_merge(L, merge);
  resume_at(L, cursor, at.block);
  return arm_count == 2 ? join_all(L, &at, arms) : 0;
}

typedef struct Range {
  Inst *first, *limit, *one;
  Inst *initial[MAX_CARRIED];
  int carried;
} Range;

static void check_range(lua_State *L, Module *m, Range *range) {
  Inst *type =
      to_handle(L, 2) || to_handle(L, 3) ? type_of_either(L, m, 2, 3) : type_int(m, 32, lua_tonumber(L, 2) < 0);
  if (type->op != OpTypeInt) script_error(L, "for_range: counts in an integer type, not in %s", show_inst(L, m, type));
  range->first = check_value_or_constant(L, 2, m, type);
  range->limit = check_value_or_constant(L, 3, m, type);
  if (range->limit->type->op != OpTypeInt || type_width(range->limit->type) != type_width(type))
    script_error(L, "for_range: the limit is not an integer of %u bits: %s", type_width(type),
                 show_inst(L, m, range->limit));
  check_callback(L, 4, "for_range");
  range->carried = lua_gettop(L) - 4;
  if (range->carried > MAX_CARRIED) script_error(L, "for_range: carries at most %d values", MAX_CARRIED);
  for (int i = 0; i < range->carried; i++) range->initial[i] = check_value(L, 5 + i, m);
  lua_pushinteger(L, 1);
  range->one = check_constant(L, -1, m, type);
  lua_pop(L, 1);
}

/* Pushes the counter and the carried values, which at first stay as they are. Returns the body's branch. */
static const Handle *build_loop(lua_State *L, const Builder *at, const Cut *cut, const Range *range) {
  Module *m = at->module;
  Gap gap = cut->gap;
  Function *fn = block_function(gap.head);
  Builder head = end_of(at, gap.head);
  Builder header = end_of(at, add_block(m, fn, gap.head));
  Builder latch = end_of(at, add_block(m, fn, header.block));
  const Handle *exit = add_arm(L, at, header.block, latch.block);
  emit_branch(&head, header.block);
  Inst *type = range->first->type;
  Inst *counter = EMIT(&header, OpPhi, type, ID(range->first), LABEL(gap.head));
  Inst *next = EMIT(&latch, OpIAdd, type, ID(counter), ID(range->one));
  emit_branch(&latch, header.block);
  phi_add_input(m, counter, next, latch.block);
  push_handle(L, 1, counter);
  for (int i = 0; i < range->carried; i++) {
    Inst *phi = EMIT(&header, OpPhi, range->initial[i]->type, ID(range->initial[i]), LABEL(gap.head));
    phi_add_input(m, phi, phi, latch.block);
    account_for(m, phi);
    push_handle(L, 1, phi);
  }
  Inst *more =
      EMIT(&header, type_is_signed(type) ? OpSLessThan : OpULessThan, type_bool(m), ID(counter), ID(range->limit));
  EMIT(&header, OpLoopMerge, NULL, LABEL(gap.tail), LABEL(latch.block), WORD(0));
  EMIT(&header, OpBranchConditional, NULL, ID(more), LABEL(inst_block(exit->inst)), LABEL(gap.tail));
  declare_needs(m, next);
  if (patch_spine(L, m, cut, header.block)) patch_loop(m, header.block, inst_block(exit->inst), latch.block);
  return exit;
}

int build_for_range(lua_State *L) {
  Module *m;
  Cursor *cursor = check_builder(L, &m);
  Range range;
  check_range(L, m, &range);
  luaL_checkstack(L, 2 * range.carried + LUA_MINSTACK, NULL);
  Builder at = check_flow_place(L, cursor);
  Cut cut = cut_at(L, &at);
  const Handle *merge = handle_of(L, 1, &cut.gap.tail->inst);
  int counter = lua_gettop(L) + 1;
  const Handle *exit = build_loop(L, &at, &cut, &range);
  int results = lua_gettop(L) + 1;
  lua_pushvalue(L, 4);
  for (int i = 0; i <= range.carried; i++) lua_pushvalue(L, counter + i);
  int count = fill_arm(L, cursor, exit, range.carried + 1);
  resume_at(L, cursor, check_merge(L, merge));
  if (stands(exit) && count < range.carried)
    script_error(L, "for_range: the body must return the %d values that it carries", range.carried);
  for (int i = 0; stands(exit) && i < range.carried; i++) {
    Inst *phi = check_inst(L, counter + 1 + i, m);
    Inst *value = check_of_type(L, results + i, m, phi->type, "for_range: a carried value changes its type");
    if (phi->op == OpPhi && phi->count > 2) inst_set_arg(m, phi, 2, value);
    account_for(m, phi);
  }
  lua_settop(L, results - 1);
  return range.carried;
}
