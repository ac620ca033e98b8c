/* Linking with no bookkeeping, for edit.c and for code that builds whole nodes in bulk, like the reader. */
#pragma once

#include <string.h>

#include "ir/edit.h"

/* Leaves out all that debug information can add, so that counts agree with and without it. */
static inline bool is_code(Opcode op) {
  return !op_is(op, TRAIT_GLOBAL | TRAIT_NOTE | TRAIT_MARK | TRAIT_DEBUG) && op > OpCapability &&
         op != OpModuleProcessed;
}

static inline void count_node(Module *m, const Inst *inst) {
  m->code_made += is_code(inst_op(inst));
  if (inst->type) inst->type->typed_count++;
}

/* Walks wait mostly for memory, so what is walked together lies together: the graph of blocks; the accesses, most of
 * which soon go; and the rest. */
static inline Arena *home_arena(Module *m, Opcode op) {
  if (op == OpLabel || op_is(op, TRAIT_TERMINATOR | TRAIT_MERGE)) return &m->control;
  return op == OpLoad || op == OpStore || op == OpVariable ? &m->accesses : &m->arena;
}

/* inst_alloc, without looking for a node to reuse. */
static inline Inst *inst_alloc_fresh(Module *m, Opcode op, Inst *type, uint32_t capacity) {
  size_t size = op == OpLabel ? sizeof(Block) : op == OpFunction || op == OpGraphARM ? sizeof(Function) : sizeof(Inst);
  Inst *inst = arena_alloc(home_arena(m, op), size + capacity * sizeof(Operand));
  *inst = (Inst){(uint16_t)op, .capacity = (uint16_t)capacity, .index = m->node_count++, .type = type,
                 .operands = (Operand *)((char *)inst + size)};
  if (size > sizeof(Inst)) memset(inst + 1, 0, size - sizeof(Inst));
  count_node(m, inst);
  return inst;
}

static inline bool is_mention(const Inst *user, const Inst *def) {
  if (user->op == OpPhi) return def->op == OpLabel;
  if (is_debug(user))
    return !inst_is(def, TRAIT_GLOBAL | TRAIT_DEBUG) && def->op != OpString && (def->op != OpUndef || def->parent);
  return (user->op == OpEntryPoint || user->op == OpGraphEntryPointARM || user->op == OpConditionalEntryPointINTEL) &&
         inst_is(def, TRAIT_VARIABLE);
}

static inline void link_operand(Module *m, Inst *user, Operand *slot, Inst *def) {
  Operand **head = is_mention(user, def) ? &inst_extras(m, def)->mentions : &def->uses;
  slot->def = def;
  slot->user = user;
  slot->link = head;
  slot->next = *head;
  if (slot->next) slot->next->link = &slot->next;
  *head = slot;
}

/* The definition stays readable. */
static inline void unlink_operand(Operand *slot) {
  if (!slot->def || !slot->link) return;
  *slot->link = slot->next;
  if (slot->next) slot->next->link = slot->link;
  slot->link = NULL;
}

static inline void list_insert(InstList *list, Inst *inst, Inst *parent, Inst *before) {
  inst->parent = parent;
  inst->next = before;
  inst->prev = before ? before->prev : list->last;
  *(inst->prev ? &inst->prev->next : &list->first) = inst;
  *(before ? &before->prev : &list->last) = inst;
  inst->flags |= INST_LINKED;
}

static inline void list_remove(InstList *list, Inst *inst) {
  *(inst->prev ? &inst->prev->next : &list->first) = inst->next;
  *(inst->next ? &inst->next->prev : &list->last) = inst->prev;
  inst->flags &= ~INST_LINKED;
}

/* The function of an instruction whose change invalidates nothing; NULL for all other nodes. Most edits are of these.
 */
static inline Function *plain_home(const Inst *inst) {
  const Block *block = inst_block(inst);
  return block && !inst_is(inst, TRAIT_NOTE | TRAIT_TERMINATOR | TRAIT_MERGE) ? block_function(block) : NULL;
}

/* Takes `inst` out of its list, if it is in one. Its `next` stays. */
void inst_detach(Module *m, Inst *inst);
