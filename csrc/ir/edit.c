/* Edits of operands, and replacing and removing nodes. */
#include <string.h>

#include "ir/ir.h"
#include "ir/link.h"
#include "ir/walk.h"

/* Fills a slot that is on no list. */
static inline void fill(Module *m, Inst *inst, Operand *slot, const Operand *value) {
  if (value->def) {
    link_operand(m, inst, slot, value->def);
  } else if (value->form == LITERAL_TEXT) {
    size_t length = strlen(value->text);
    *slot = (Operand){.bits = length, .text = arena_string(&m->arena, value->text, length), .form = LITERAL_TEXT};
  } else {
    *slot = (Operand){.bits = value->bits, .form = value->form};
  }
}

/* Moves an operand to a free slot, keeping its place among the uses. */
static void relocate(Operand *to, const Operand *from) {
  *to = *from;
  if (!to->def || !to->link) return;
  *to->link = to;
  if (to->next) to->next->link = &to->next;
}

static void reserve(Module *m, Inst *inst, uint32_t needed) {
  if (needed <= inst->capacity) return;
  if (needed > MAX_INST_WORDS)
    fail(&m->errors, "%s would pass the limit of %d words", op_name(inst_op(inst)), MAX_INST_WORDS);
  uint32_t capacity = MIN(MAX(needed, inst->capacity * 2U), MAX_INST_WORDS);
  Operand *larger = arena_alloc(&m->arena, capacity * sizeof(Operand));
  for (uint32_t i = 0; i < inst->count; i++) relocate(&larger[i], &inst->operands[i]);
  inst->operands = larger;
  inst->capacity = (uint16_t)capacity;
}

Inst *inst_create(Module *m, Opcode op, Inst *type, const Operand *operands, uint32_t count) {
  Inst *inst = inst_alloc(m, op, type, count);
  for (uint32_t i = 0; i < count; i++) fill(m, inst, &inst->operands[i], &operands[i]);
  inst->count = (uint16_t)count;
  return inst;
}

/* A branch's condition is no edge, so changing it keeps the analyses. */
static inline void touch_keeping_flow(Module *m, Inst *inst) {
  Function *fn = inst_block(inst) ? block_function(inst_block(inst)) : NULL;
  inst->flags &= ~INST_SETTLED;
  if (fn && inst->flags & INST_LINKED) fn->last_edit = ++m->edits;
  else inst_touch(m, inst);
}

void inst_set_operand(Module *m, Inst *inst, uint32_t i, Operand operand) {
  Operand *slot = &inst->operands[i];
  if (operands_equal(slot, &operand, 1)) return;
  bool names_block = (slot->def && slot->def->op == OpLabel) || (operand.def && operand.def->op == OpLabel);
  unlink_operand(slot);
  fill(m, inst, slot, &operand);
  if (names_block) inst_touch(m, inst);
  else touch_keeping_flow(m, inst);
}

void inst_add_operands(Module *m, Inst *inst, const Operand *operands, uint32_t count) {
  if (!count) return;
  reserve(m, inst, inst->count + count);
  for (uint32_t i = 0; i < count; i++) {
    fill(m, inst, &inst->operands[inst->count], &operands[i]);
    inst->count++;
  }
  inst_touch(m, inst);
}

void inst_add_operand(Module *m, Inst *inst, Operand operand) { inst_add_operands(m, inst, &operand, 1); }

void inst_insert_operand(Module *m, Inst *inst, uint32_t at, Operand operand) {
  reserve(m, inst, inst->count + 1U);
  for (uint32_t i = inst->count++; i > at; i--) relocate(&inst->operands[i], &inst->operands[i - 1]);
  fill(m, inst, &inst->operands[at], &operand);
  inst_touch(m, inst);
}

void inst_remove_operands(Module *m, Inst *inst, uint32_t at, uint32_t count) {
  if (!count) return;
  for (uint32_t i = at; i < at + count; i++) unlink_operand(&inst->operands[i]);
  for (uint32_t i = at + count; i < inst->count; i++) relocate(&inst->operands[i - count], &inst->operands[i]);
  inst->count = (uint16_t)(inst->count - count);
  inst_touch(m, inst);
}

void inst_set_type(Module *m, Inst *inst, Inst *type) {
  if (inst->type == type) return;
  if (inst->type) inst->type->typed_count--;
  if (type) type->typed_count++;
  inst->type = type;
  inst_touch(m, inst);
}

void inst_rewrite(Module *m, Inst *inst, Opcode op, const Operand *operands, uint32_t count) {
  if (inst->op == op && inst->count == count && operands_equal(inst->operands, operands, count)) return;
  reserve(m, inst, count);
  inst_touch(m, inst);
  if (inst->op != op) {
    undecorate(m, inst, WHOLE, DecorationNoSignedWrap);
    undecorate(m, inst, WHOLE, DecorationNoUnsignedWrap);
    if (inst->extras) inst->extras->import = NULL;
  }
  for (uint32_t i = 0; i < inst->count; i++) unlink_operand(&inst->operands[i]);
  inst->op = (uint16_t)op;
  /* Its own operands can only move towards the front, so none is overwritten before it is read. */
  for (uint32_t i = 0; i < count; i++) {
    Operand value = operands[i];
    fill(m, inst, &inst->operands[i], &value);
  }
  inst->count = (uint16_t)count;
  inst_touch(m, inst);
}

static void replace_result_type(Inst *inst, void *map) {
  const NodeMap *replacements = map;
  if (inst->type) inst_set_type(replacements->module, inst, map_or_self(replacements, inst->type));
}

void replace_types(Module *m, const NodeMap *replacements) {
  visit_nodes(m, replace_result_type, (void *)replacements);
}

static void redirect_mentions(Module *m, Inst *inst, Inst *value) {
  bool is_storage = inst_is(value, TRAIT_VARIABLE) || value->op == OpFunctionParameter;
  for (Operand *mention; (mention = first_mention(inst));) {
    Inst *user = mention->user;
    Opcode op = debug_op(user);
    if (op == ShaderDebug_DebugDeclare ? !is_storage
                                       : op == ShaderDebug_DebugGlobalVariable && inst_function(value) != NULL) {
      debug_forget(m, mention);
    } else if (op == OpNop && user->op != OpPhi) {
      m->stale_interfaces = true;
      if (is_storage && !inst_function(value)) use_set(m, mention, value);
      else inst_remove_operands(m, user, operand_index(mention), 1);
    } else {
      use_set(m, mention, value);
    }
  }
}

void inst_replace_uses(Module *m, Inst *inst, Inst *value) {
  if (inst == value) return;
  if (inst->flags & INST_NON_UNIFORM && !(value->flags & INST_NON_UNIFORM) && value->parent && value->type &&
      !inst_is(value, TRAIT_VARIABLE))
    decorate(m, value, WHOLE, DecorationNonUniform, NULL, 0);
  for (Operand *use; (use = inst->uses);) {
    Inst *user = use->user;
    unlink_operand(use);
    link_operand(m, user, use, value);
    if (value->op == OpLabel) inst_touch(m, user);
    else touch_keeping_flow(m, user);
  }
  if (inst->extras) redirect_mentions(m, inst, value);
  if (inst_is(inst, TRAIT_TYPE) && inst->typed_count) {
    Arena *scratch = scratch_open(m);
    NodeMap *replacements = map_new(scratch);
    map_put(replacements, inst, value);
    replace_types(m, replacements);
    scratch_close(scratch);
  }
}

void inst_replace(Module *m, Inst *inst, Inst *value) {
  if (inst == value) return;
  inst_replace_uses(m, inst, value);
  inst_remove(m, inst);
}

/* Runs `visit` on a node's parameters, blocks and instructions, innermost first, and then on the node. */
static inline void visit_contents(Module *m, Inst *inst, void (*visit)(Module *, Inst *)) {
  if (inst->op == OpLabel) {
    for_each_inst(inner, as_block(inst)) visit(m, inner);
  } else if (is_function(inst)) {
    for_each_parameter(parameter, as_function(inst)) visit(m, parameter);
    for_each_block(block, as_function(inst)) {
      for_each_inst(inner, block) visit(m, inner);
      visit(m, &block->inst);
    }
  }
  visit(m, inst);
}

static inline void release_operands(Module *m, Inst *inst) {
  (void)m;
  for (uint32_t i = 0; i < inst->count; i++) unlink_operand(&inst->operands[i]);
}

static inline void discard(Module *m, Inst *inst) {
  m->code_removed += inst_is(inst, TRAIT_CODE);
  if (inst->type) inst->type->typed_count--;
  inst->flags = (inst->flags & ~INST_LINKED) | INST_REMOVED;
  /* Positions and the table of interned globals may still point at a global, so that is never reused. */
  if (!inst->parent) return;
  Bin *bin = &m->bins[inst->op == OpLabel ? BLOCK_BIN : MIN(inst->capacity, WIDEST_BIN)];
  if (!bin->removed) bin->first_removed = inst;
  inst->prev = bin->removed;
  bin->removed = inst;
  m->has_removed = true;
}

static void bury(Module *m, Inst *inst) {
  if (inst->extras) {
    for (Operand *mention; (mention = first_mention(inst));) {
      Inst *user = mention->user;
      if (is_debug(user)) debug_forget(m, mention);
      else if (user->op == OpPhi) phi_remove_input(m, user, operand_index(mention) / 2);
      else inst_remove_operands(m, user, operand_index(mention), 1);
    }
    for_each_note(note, inst) {
      release_operands(m, note);
      bury(m, note);
    }
    inst->extras->notes = (InstList){0};
  }
  discard(m, inst);
}

void inst_remove(Module *m, Inst *inst) {
  if (inst_removed(inst)) return;
  Function *home = inst->flags & INST_LINKED && !inst->extras ? plain_home(inst) : NULL;
  if (home) {
    home->last_edit = ++m->edits;
    list_remove(&inst_block(inst)->body, inst);
    release_operands(m, inst);
    discard(m, inst);
    return;
  }
  inst_detach(m, inst);
  /* Operands go first, so that nothing inside is patched up just to be removed. */
  visit_contents(m, inst, release_operands);
  visit_contents(m, inst, bury);
}
