/* Where a builder stands, and where each kind of instruction goes from there. */
#include "ir/gap.h"
#include "lua/builder.h"

static bool leads_block(const Inst *inst) {
  return inst->op == OpPhi || inst->op == OpGraphInputARM || inst_is(inst, TRAIT_VARIABLE);
}
static bool ends_block(const Inst *inst) {
  return inst->op == OpGraphSetOutputARM || inst_is(inst, TRAIT_MERGE | TRAIT_TERMINATOR);
}
static Inst *before_cursor(const Builder *at) { return at->before ? at->before->prev : at->block->body.last; }

static Inst *pinned(Inst *inst) {
  if (inst) inst->flags |= INST_PINNED;
  return inst;
}

void set_cursor(lua_State *L, Cursor *cursor, const Builder *at) {
  cursor->previous = pinned(before_cursor(at));
  cursor->next = pinned(at->before);
  if (!cursor->block || cursor->block->inst != &at->block->inst) cursor->block = handle_of(L, 1, &at->block->inst);
}

static Block *check_block_argument(lua_State *L, Inst *inst, const char *key, bool last) {
  if (is_function(inst) && as_function(inst)->blocks.first)
    return as_block(last ? as_function(inst)->blocks.last : as_function(inst)->blocks.first);
  if (inst->op != OpLabel) script_error(L, "'%s' takes a block, not an %s", key, op_name(inst_op(inst)));
  return as_block(inst);
}

typedef enum Side { SIDE_BEFORE, SIDE_AFTER, SIDE_START, SIDE_APPEND, SIDE_COUNT } Side;
static const char *const SIDES[] = {"before", "after", "start", "append", NULL};

static Builder place_beside(lua_State *L, Module *m, Side side, Inst *anchor) {
  if (side == SIDE_START || (side == SIDE_AFTER && anchor->op == OpLabel))
    return builder_at_start(m, check_block_argument(L, anchor, SIDES[side], false));
  if (side == SIDE_APPEND) return builder_at_end(m, check_block_argument(L, anchor, SIDES[side], true));
  if (side == SIDE_AFTER && anchor->op == OpFunctionParameter && entry_block(inst_function(anchor)))
    return builder_at_start(m, entry_block(inst_function(anchor)));
  if (!anchor->parent && !is_function(anchor)) return (Builder){m};
  if (!inst_block(anchor) || inst_is(anchor, TRAIT_NOTE) || (side == SIDE_AFTER && inst_is(anchor, TRAIT_TERMINATOR)))
    script_error(L, "nothing can go %s an %s", SIDES[side], op_name(inst_op(anchor)));
  return (Builder){m, inst_block(anchor), side == SIDE_BEFORE ? anchor : anchor->next, anchor->position};
}

Cursor check_place(lua_State *L, int index, Module *m, ModuleBox *box) {
  check_keys(L, index, SIDES);
  Cursor cursor = {box};
  int given = 0;
  for (Side side = SIDE_BEFORE; side < SIDE_COUNT; side++) {
    if (push_field(L, index, SIDES[side]) && !given++) {
      Builder at = place_beside(L, m, side, check_inst(L, -1, m));
      cursor.follows_next = side == SIDE_BEFORE || side == SIDE_APPEND;
      cursor.position = at.position;
      if (at.block) set_cursor(L, &cursor, &at);
    }
    lua_pop(L, 1);
  }
  if (given != 1) script_error(L, "give exactly one of before, after, start and append");
  return cursor;
}

static bool locate(const Cursor *cursor, bool by_next, Builder *at) {
  Inst *anchor = by_next ? cursor->next : cursor->previous;
  if (anchor ? !is_live(anchor) || !inst_block(anchor) : !is_live(cursor->block->inst)) return false;
  at->block = anchor ? inst_block(anchor) : as_block(cursor->block->inst);
  at->before = by_next ? anchor : anchor ? anchor->next : at->block->body.first;
  return true;
}

static void skip_while(Builder *at, Opcode op) {
  while (at->before && (op == OpNop ? leads_block(at->before) : at->before->op == op)) at->before = at->before->next;
}

static void settle(lua_State *L, Builder *at, Opcode op) {
  if (op == OpPhi || op == OpGraphInputARM) {
    if (!at->before || at->before->op != op) {
      at->before = at->block->body.first;
      skip_while(at, op);
    }
    return;
  }
  skip_while(at, OpNop);
  Inst *previous = before_cursor(at);
  if (previous && inst_is(previous, TRAIT_TERMINATOR))
    script_error(L, "the builder's block has ended with %s", op_name(inst_op(previous)));
  if (op_is(op, TRAIT_TERMINATOR)) {
    if (at->before && inst_is(at->before, TRAIT_MERGE)) at->before = at->before->next;
  } else if (op == OpGraphSetOutputARM) {
    if (at->before && !ends_block(at->before)) at->before = block_terminator(at->block);
  } else {
    for (; previous && ends_block(previous); previous = previous->prev) at->before = previous;
  }
}

Builder resolve_cursor(lua_State *L, const Cursor *cursor, Opcode op) {
  Builder at = {cursor->box->module, .position = cursor->position};
  if (!cursor->block) script_error(L, "%s needs a builder that stands in a block", op == OpNop ? "this" : op_name(op));
  if (!locate(cursor, cursor->follows_next, &at) && !locate(cursor, !cursor->follows_next, &at))
    script_error(L, "the builder's place has been removed");
  Block *entry = entry_block(block_function(at.block));
  if (op_is(op, TRAIT_VARIABLE)) return (Builder){at.module, entry, entry->body.first};
  if (op != OpLabel) settle(L, &at, op);
  return at;
}

/* What goes to a place of its own leaves the cursor where it was. */
static void arrive(lua_State *L, Cursor *cursor, Builder *at, Inst *inst) {
  builder_insert(at, inst);
  copy_foreign_sampled_images(at->module, inst);
  account_for(at->module, inst);
  if (leads_block(inst) || inst->op == OpGraphSetOutputARM) return;
  Inst *next = cursor->next;
  set_cursor(L, cursor, at);
  /* A new merge instruction or terminator may have come between it and the instruction that it follows. */
  if (cursor->follows_next && next && next != inst && is_live(next) && next->parent == inst->parent)
    cursor->next = next;
}

Inst *emit_at_cursor(lua_State *L, Cursor *cursor, Opcode op, Inst *type, const Operand *operands, uint32_t count) {
  Builder at = resolve_cursor(L, cursor, op);
  Inst *inst = inst_create(at.module, op, type, operands, count);
  inst->position = at.position;
  arrive(L, cursor, &at, inst);
  return inst;
}

void move_to_cursor(lua_State *L, Cursor *cursor, Inst *inst) {
  if (!inst_block(inst) || inst_is(inst, TRAIT_NOTE))
    script_error(L, "only what stands in a block can move, and an %s does not", op_name(inst_op(inst)));
  Builder at = resolve_cursor(L, cursor, inst_op(inst));
  for (uint32_t i = 0; block_function(at.block) != inst_function(inst) && i < inst->count; i++)
    if (inst_arg(inst, i) && inst_arg(inst, i)->op == OpLabel)
      script_error(L, "an %s cannot move to another function", op_name(inst_op(inst)));
  arrive(L, cursor, &at, inst);
}
