/* Where nodes stand: insertion, moving, and what each edit invalidates. */
#include "ir/ir.h"
#include "ir/link.h"

Section inst_section(const Inst *inst) {
  switch (inst->op) {
  case OpCapability:
  case OpConditionalCapabilityINTEL: return SECTION_CAPABILITIES;
  case OpExtension:
  case OpConditionalExtensionINTEL: return SECTION_EXTENSIONS;
  case OpExtInstImport: return SECTION_IMPORTS;
  case OpMemoryModel:
  case OpSamplerImageAddressingModeNV: return SECTION_MEMORY_MODEL;
  case OpEntryPoint:
  case OpConditionalEntryPointINTEL:
  case OpGraphEntryPointARM: return SECTION_ENTRY_POINTS;
  case OpExecutionMode:
  case OpExecutionModeId: return SECTION_MODES;
  case OpString:
  case OpSource:
  case OpSourceContinued:
  case OpSourceExtension: return SECTION_SOURCES;
  case OpModuleProcessed: return SECTION_PROCESSES;
  case OpFunction:
  case OpGraphARM: return SECTION_FUNCTIONS;
  default: break;
  }
  if (inst_is(inst, TRAIT_MARK)) return SECTION_MARKS;
  return inst->flags & INST_TRAILING ? SECTION_TRAILER : SECTION_GLOBALS;
}

static InstList *list_for(Module *m, const Inst *inst, Inst *parent) {
  if (!parent) return &m->sections[inst_section(inst)];
  if (inst_is(inst, TRAIT_NOTE)) return &inst_extras(m, parent)->notes;
  if (parent->op == OpLabel) return &as_block(parent)->body;
  return inst->op == OpLabel ? &as_function(parent)->blocks : &as_function(parent)->parameters;
}

/* Counts a change to `inst`, which is in a list, and drops what was derived from it. */
static void record_edit(Module *m, Inst *inst) {
  m->edits++;
  inst->flags &= ~INST_SETTLED;
  Function *home = plain_home(inst);
  if (home) {
    home->last_edit = m->edits;
    return;
  }
  bool is_note = inst_is(inst, TRAIT_NOTE);
  Inst *owner = is_note ? inst->parent : inst;
  Function *fn = is_function(owner) ? as_function(owner) : inst_function(owner);
  if (fn) {
    fn->last_edit = m->edits;
    if (inst->op == OpLabel || inst_is(inst, TRAIT_TERMINATOR | TRAIT_MERGE)) {
      fn->flow_current = false;
      fn->needs_ordering = true;
      fn->flow_edits++;
    }
  }
  if (owner->parent || !(owner->flags & INST_LINKED)) return;
  m->last_global_edit = m->edits;
  if (inst_is(owner, TRAIT_TYPE | TRAIT_VARIABLE) && (!is_note || inst_is(inst, TRAIT_DECORATION)))
    m->declaration_epoch++;
}

void inst_touch(Module *m, Inst *inst) {
  if (!(inst->flags & INST_LINKED)) return;
  record_edit(m, inst);
  if (inst_is(inst, TRAIT_NOTE)) notes_changed(inst->parent);
  if (inst->parent) return;
  if (inst->op == OpCapability) capabilities_changed(m);
  intern_later(m, inst);
}

void inst_detach(Module *m, Inst *inst) {
  if (!(inst->flags & INST_LINKED)) return;
  uint32_t epoch = m->declaration_epoch;
  record_edit(m, inst);
  if (!inst->parent) m->declaration_epoch = epoch; /* What held of the others still does. */
  list_remove(list_for(m, inst, inst->parent), inst);
  if (inst->op == OpCapability) capabilities_changed(m);
  if (inst_is(inst, TRAIT_DECORATION)) {
    notes_changed(inst->parent);
    if (!inst->parent->parent) intern_later(m, inst->parent);
  }
}

static void take_order(Block *block, Inst *inst) {
  uint32_t low = inst->prev ? inst->prev->order : 0;
  uint32_t gap = (inst->next ? inst->next->order : UINT32_MAX) - low;
  if (gap < 2) block->numbered = false;
  else inst->order = low + MIN(gap / 2, 32);
}

static void place(Module *m, Inst *inst, Inst *parent, Inst *before) {
  list_insert(list_for(m, inst, parent), inst, parent, before);
  uint32_t epoch = m->declaration_epoch;
  record_edit(m, inst);
  if (inst_is(inst, TRAIT_NOTE)) {
    note_added(inst);
  } else if (!parent) {
    if (inst_is(inst, TRAIT_TYPE)) m->declaration_epoch = epoch; /* A new type changes no other. */
    if (inst->op == OpCapability && inst->count) capability_added(m, inst_word(inst, 0));
    intern_later(m, inst);
  } else if (parent->op == OpLabel && as_block(parent)->numbered) {
    take_order(as_block(parent), inst);
  }
}

static void place_beside(Module *m, Inst *inst, Inst *anchor, bool after) {
  if (inst == anchor) return;
  if (inst->flags & INST_LINKED) inst_detach(m, inst);
  inst->flags = (inst->flags & ~INST_TRAILING) | (anchor->flags & INST_TRAILING);
  if (!anchor->parent && inst_section(inst) != inst_section(anchor)) place(m, inst, NULL, NULL);
  else place(m, inst, anchor->parent, after ? anchor->next : anchor);
}

void inst_insert_before(Module *m, Inst *inst, Inst *anchor) { place_beside(m, inst, anchor, false); }
void inst_insert_after(Module *m, Inst *inst, Inst *anchor) { place_beside(m, inst, anchor, true); }

void inst_append(Module *m, Inst *inst, Inst *parent) {
  inst_detach(m, inst);
  place(m, inst, parent, NULL);
}

void inst_prepend(Module *m, Inst *inst, Inst *parent) {
  inst_detach(m, inst);
  place(m, inst, parent, list_for(m, inst, parent)->first);
}

Inst *module_append(Module *m, Inst *inst) {
  inst_append(m, inst, NULL);
  return inst;
}

void block_move_run(Module *m, Inst *first, Inst *last, Block *to, Inst *anchor) {
  InstList *from = &as_block(first->parent)->body;
  record_edit(m, last);
  *(first->prev ? &first->prev->next : &from->first) = last->next;
  *(last->next ? &last->next->prev : &from->last) = first->prev;
  first->prev = anchor ? anchor->prev : to->body.last;
  last->next = anchor;
  *(first->prev ? &first->prev->next : &to->body.first) = first;
  *(anchor ? &anchor->prev : &to->body.last) = last;
  to->numbered = false;
  for (Inst *inst = first; inst != anchor; inst = inst->next) inst->parent = &to->inst;
  record_edit(m, last);
}
