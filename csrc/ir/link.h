/* Linking with no bookkeeping, for edit.c and for code that builds whole nodes in bulk, like the reader. */
#pragma once

#include <string.h>

#include "ir/edit.h"

static inline void count_node(Module *m, const Inst *inst) {
  m->code_made += inst_is(inst, TRAIT_CODE);
  if (inst->type) inst->type->typed_count++;
}

static inline NodePool *pool_for(Module *m, Opcode op) {
  bool is_control = (unsigned)(op == OpLabel) | (unsigned)op_is(op, TRAIT_TERMINATOR | TRAIT_MERGE);
  bool is_access = (unsigned)(op == OpLoad) | (unsigned)(op == OpStore) | (unsigned)(op == OpVariable);
  return &m->pools[is_control * POOL_CONTROL + is_access * POOL_ACCESSES];
}

static inline uint32_t next_index(Module *m, NodePool *pool) {
  if (pool->next_index % INDEX_RUN == 0) {
    pool->next_index = m->node_count;
    m->node_count += INDEX_RUN;
  }
  return pool->next_index++;
}

static inline void clear_block(Block *block) {
  block->body = (InstList){0};
  block->flow = NULL;
  block->numbered = false;
}

/* inst_alloc, without looking for a node to reuse. */
static inline Inst *inst_alloc_fresh(Module *m, Opcode op, Inst *type, uint32_t capacity) {
  size_t size = op == OpLabel ? sizeof(Block) : op == OpFunction || op == OpGraphARM ? sizeof(Function) : sizeof(Inst);
  NodePool *pool = pool_for(m, op);
  Inst *inst = arena_alloc(&pool->arena, size + capacity * sizeof(Operand));
  if (size == sizeof(Block)) clear_block(as_block(inst));
  if (size == sizeof(Function)) *as_function(inst) = (Function){0};
  *inst = (Inst){(uint16_t)op, .capacity = (uint16_t)capacity, .index = next_index(m, pool), .type = type,
                 .operands = (Operand *)((char *)inst + size)};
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
  slot->next = *head;
  (slot->next ? slot->next : slot)->link = &slot->next; /* A branch here would be a coin toss. */
  slot->link = head;
  *head = slot;
}

/* The definition stays readable. */
static inline void unlink_operand(Operand *slot) {
  if (!slot->def || !slot->link) return;
  *slot->link = slot->next;
  (slot->next ? slot->next : slot)->link = slot->link;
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
