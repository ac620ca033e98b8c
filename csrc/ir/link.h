/* Linking with no bookkeeping, for edit.c and for code that builds whole nodes in bulk, like the reader. */
#pragma once

#include "ir/edit.h"

/* Leaves out all that debug information can add, so that counts agree with and without it. */
static inline bool is_code(Opcode op) {
  return !op_is(op, TRAIT_GLOBAL | TRAIT_NOTE | TRAIT_MARK | TRAIT_DEBUG) && op > OpCapability &&
         op != OpModuleProcessed;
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

/* Counts a change to `inst`, which is in a list, and drops what was derived from it. */
void record_edit(Module *m, Inst *inst);
/* Takes `inst` out of its list, if it is in one. Its `next` stays. */
void inst_detach(Module *m, Inst *inst);
