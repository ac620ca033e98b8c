/* Users, and replacing, removing and moving. Nothing is removed while something that stays refers to it. */
#include "ir/walk.h"
#include "lua/builder.h"
#include "lua/iterator.h"
#include "lua/methods.h"

typedef struct UserSearch {
  const Inst *used;
  Listing *listing;
  NodeMap *seen;
} UserSearch;

static void note_user(UserSearch *search, Inst *user) {
  if (!inst_is(user, TRAIT_NOTE) && map_add(search->seen, user)) list_node(search->listing, user);
}

static void note_if_typed(Inst *node, void *search) {
  if (node->type == ((UserSearch *)search)->used) note_user(search, node);
}

int iterate_users(lua_State *L) {
  Module *m;
  const Inst *inst = check_self(L, ANY_INSTRUCTION, &m)->inst;
  Listing listing;
  start_listing(L, m, &listing, 2);
  UserSearch search = {inst, &listing, map_new(listing.scratch)};
  for_each_use(use, inst) note_user(&search, use->user);
  for_each_mention(mention, inst)
    if (mention->user->op == OpPhi) note_user(&search, mention->user);
  /* The list of uses has the newest first. */
  for (uint32_t low = 0, high = listing.items.count; low + 1 < high; low++, high--) {
    Inst *held = listing.items.items[low];
    listing.items.items[low] = listing.items.items[high - 1];
    listing.items.items[high - 1] = held;
  }
  if (inst_is(inst, TRAIT_TYPE) && inst->typed_count) visit_nodes(m, note_if_typed, &search);
  return push_iterator(L, &listing);
}

static bool is_within(const Inst *inst, const Inst *whole) {
  while (inst && inst != whole) inst = inst->parent;
  return inst != NULL;
}

/* Removing a block takes the phi inputs that come from it along. */
static Inst *user_outside(const Inst *inst, const Inst *whole) {
  for_each_use(use, inst) {
    bool goes_along = use->user->op == OpPhi && operand_index(use) + 1 < use->user->count && use[1].def == whole;
    if (!goes_along && !is_within(use->user, whole)) return use->user;
  }
  return NULL;
}

static Inst *user_of_body(const Block *block, const Inst *whole) {
  Inst *user = NULL;
  for (const Inst *inst = block->body.first; inst && !user; inst = inst->next) user = user_outside(inst, whole);
  return user;
}

/* Something outside a block or function that uses what it holds. */
static Inst *user_of_contents(Inst *whole) {
  if (whole->op == OpLabel) return user_of_body(as_block(whole), whole);
  Inst *user = NULL;
  if (!is_function(whole)) return NULL;
  for_each_parameter(parameter, as_function(whole))
    if (!user) user = user_outside(parameter, whole);
  for_each_block(block, as_function(whole)) {
    if (!user) user = user_outside(&block->inst, whole);
    if (!user) user = user_of_body(block, whole);
  }
  return user;
}

typedef struct HiddenUse {
  const Inst *used;
  InstSet set;
  Inst *user;
} HiddenUse;

static void find_hidden_use(Inst *node, void *context) {
  HiddenUse *search = context;
  if (!search->user && (node->type == search->used || op_info(inst_op(node))->set == search->set)) search->user = node;
}

/* Result types, imports and the positional interface of a graph are on no list of uses. */
static Inst *hidden_user(Module *m, const Inst *inst) {
  HiddenUse search = {inst, inst->op == OpExtInstImport ? set_from_import_name(inst_text(inst, 0)) : SET_COUNT};
  if (inst->op == OpExtInstImport || (inst_is(inst, TRAIT_TYPE) && inst->typed_count))
    visit_nodes(m, find_hidden_use, &search);
  for_each_mention(mention, inst)
    if (mention->user->op == OpGraphEntryPointARM) return mention->user;
  return search.user;
}

static void refuse_if_used(lua_State *L, Module *m, Inst *inst, Inst *user) {
  if (inst->op == OpLabel && inst->parent->op == OpGraphARM) script_error(L, "a graph's body cannot be removed");
  if (!user) return;
  const char *shown = show_inst(L, m, inst);
  script_error(L, "cannot remove '%.200s': it is still used by '%.200s'", shown, show_inst(L, m, user));
}

/* Execution modes name the function, which another entry point may share. */
static void remove_modes(Module *m, Function *fn) {
  for_each_entry_point(entry, m)
    if (entry_function(entry) == fn) return;
  for_each_in_section(mode, m, SECTION_MODES)
    if (inst_arg(mode, 0) == &fn->inst) inst_remove(m, mode);
}

int remove_inst(lua_State *L) {
  Module *m;
  const Handle *self = check_self(L, ANY_INSTRUCTION, &m);
  check_editable(L, self->box);
  Inst *inst = self->inst;
  Inst *user = user_outside(inst, inst);
  if (!user) user = user_of_contents(inst);
  refuse_if_used(L, m, inst, user ? user : hidden_user(m, inst));
  Function *entered = self->class == CLASS_ENTRY_POINT ? entry_function(inst) : NULL;
  inst_remove(m, inst);
  if (entered) remove_modes(m, entered);
  return 0;
}

static bool are_alike(const Inst *a, const Inst *b) {
  if (a->op == OpLabel || b->op == OpLabel) return a->op == b->op && a->parent == b->parent;
  if (is_function(a) || is_function(b) || a->op == OpString) return a->op == b->op;
  return inst_is(a, TRAIT_TYPE) ? inst_is(b, TRAIT_TYPE) : a->type && b->type && !inst_is(b, TRAIT_MARK);
}

/* The replacement at index 2, which must do for every use but its own. */
static Inst *check_replacement(lua_State *L, Module *m, const Handle *self) {
  check_editable(L, self->box);
  Inst *inst = self->inst;
  if (!inst_is(inst, TRAIT_HAS_RESULT))
    script_error(L, "%s has no result to replace; remove it", op_name(inst_op(inst)));
  Inst *value = self->class == CLASS_TYPE ? check_type(L, 2, m) : check_inst(L, 2, m);
  if (!are_alike(inst, value))
    script_error(L, "%s cannot stand in for %s", op_name(inst_op(value)), op_name(inst_op(inst)));
  for_each_use(use, inst)
    if (use->user != value && value != inst) check_argument(L, m, use->user, operand_index(use), value);
  for_each_mention(mention, inst)
    if (mention->user->op == OpGraphEntryPointARM) check_argument(L, m, mention->user, operand_index(mention), value);
  if (inst_is(value, TRAIT_VARIABLE) || is_function(value)) m->stale_interfaces = true;
  return value;
}

typedef VEC(Operand *) UseVec;

enum { MOST_FEEDERS = 256 };

/* The branch that decides what a phi at the end of an `if` or switch gives; NULL for anything else. */
static Inst *deciding_branch(const Inst *inst) {
  const Block *header = inst->op == OpPhi ? header_merging_at(inst_block(inst)) : NULL;
  const Inst *merge = header ? block_merge(header) : NULL;
  return merge && merge->op == OpSelectionMerge ? header->body.last : NULL;
}

static bool may_use(const Inst *user, const Inst *inst) {
  return inst_block(user) && user != inst && !(user->parent == inst->parent && inst_precedes(user, inst));
}

/* The uses of `inst` by `value` and by what computes it, short of going round a loop. None of them could read `value`.
 */
static UseVec uses_feeding(Arena *scratch, const Inst *inst, Inst *value) {
  UseVec uses = {0};
  InstVec feeders = {0};
  NodeMap *seen = map_new(scratch);
  map_add(seen, value);
  vec_push(scratch, &feeders, value);
  for (uint32_t at = 0; at < MIN(feeders.count, MOST_FEEDERS); at++) {
    Inst *feeder = feeders.items[at];
    Inst *branch = deciding_branch(feeder);
    if (branch && map_add(seen, branch)) vec_push(scratch, &feeders, branch);
    bool may_go_round = feeder->op == OpPhi && !branch;
    if (may_go_round && feeder != value) continue;
    for (uint32_t i = 0; i < feeder->count; i++) {
      Inst *arg = inst_arg(feeder, i);
      if (arg == inst) vec_push(scratch, &uses, &feeder->operands[i]);
      else if (arg && !may_go_round && may_use(arg, inst) && map_add(seen, arg)) vec_push(scratch, &feeders, arg);
    }
  }
  return uses;
}

static bool is_computed_from(Module *m, Inst *value, const Inst *inst) {
  if (value->op == OpPhi || (inst_block(value) && !may_use(value, inst))) return false;
  Arena *scratch = scratch_open(m);
  bool computed = uses_feeding(scratch, inst, value).count > 0;
  scratch_close(scratch);
  return computed;
}

int replace_inst(lua_State *L) {
  Module *m;
  const Handle *self = check_self(L, ANY_INSTRUCTION, &m);
  Inst *value = check_replacement(L, m, self);
  if (value == self->inst) return 0;
  if (is_computed_from(m, value, self->inst))
    script_error(L, "cannot replace '%.200s' with something that uses it; use replace_uses",
                 show_inst(L, m, self->inst));
  refuse_if_used(L, m, self->inst, user_of_contents(self->inst));
  inst_replace(m, self->inst, value);
  return 0;
}

static bool has_more_uses(const Inst *inst, uint32_t count) {
  for_each_use(use, inst)
    if (!count--) return true;
  return inst_is(inst, TRAIT_TYPE) ? inst->typed_count || first_mention(inst)
                                   : first_mention(inst) && !inst_is(inst, TRAIT_VARIABLE);
}

int replace_uses(lua_State *L) {
  Module *m;
  const Handle *self = check_self(L, ANY_INSTRUCTION, &m);
  Inst *inst = self->inst;
  Inst *value = check_replacement(L, m, self);
  if (value == inst) return 0;
  Arena *scratch = scratch_open(m);
  UseVec kept = uses_feeding(scratch, inst, value);
  if (has_more_uses(inst, kept.count)) {
    inst_replace_uses(m, inst, value);
    for (uint32_t i = 0; i < kept.count; i++) use_set(m, kept.items[i], inst);
  }
  scratch_close(scratch);
  return 0;
}

/* The writer orders blocks, so among them only the first place means anything. */
static void move_block(lua_State *L, Module *m, Inst *block) {
  static const char *const SIDES[] = {"before", "after", NULL};
  check_keys(L, 2, SIDES);
  bool before = push_field(L, 2, "before");
  if (!before) push_field(L, 2, "after");
  Inst *anchor = check_inst(L, -1, m);
  if (anchor->op != OpLabel || anchor->parent != block->parent)
    script_error(L, "a block can only move beside another of its function");
  if (before) inst_insert_before(m, block, anchor);
  else inst_insert_after(m, block, anchor);
}

int move_inst(lua_State *L) {
  Module *m;
  const Handle *self = check_self(L, ANY_INSTRUCTION, &m);
  check_editable(L, self->box);
  if (self->class == CLASS_BLOCK) {
    move_block(L, m, self->inst);
  } else {
    Cursor cursor = check_place(L, 2, m, self->box);
    move_to_cursor(L, &cursor, self->inst);
  }
  lua_settop(L, 1);
  return 1;
}
