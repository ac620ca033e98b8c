#include "ir/node.h"

#include <string.h>

#include "support/table.h"

/* The gaps let later insertions take a number without renumbering. */
static void number_block(Block *block) {
  uint32_t count = 0;
  for_each_inst(inst, block) count++;
  uint32_t step = UINT32_MAX / 2 / (count + 1);
  uint32_t order = 0;
  for_each_inst(inst, block) inst->order = order += step;
  block->numbered = true;
}

bool inst_precedes(const Inst *a, const Inst *b) {
  if (a->next == b) return true;
  if (!as_block(a->parent)->numbered) number_block(as_block(a->parent));
  return a->order < b->order;
}

bool operands_equal(const Operand *a, const Operand *b, uint32_t count) {
  for (uint32_t i = 0; i < count; i++) {
    if (a[i].def != b[i].def) return false;
    if (a[i].def) continue;
    if (a[i].form != b[i].form) return false;
    if (a[i].form == LITERAL_TEXT ? strcmp(a[i].text, b[i].text) != 0 : a[i].bits != b[i].bits) return false;
  }
  return true;
}

uint64_t operands_hash(uint64_t seed, const Operand *operands, uint32_t count) {
  for (uint32_t i = 0; i < count; i++) {
    const Operand *at = &operands[i];
    if (at->def) seed = hash_mix(seed, at->def->index);
    else seed = hash_mix(seed, at->form == LITERAL_TEXT ? hash_bytes(at->text, strlen(at->text)) : at->bits);
  }
  return seed;
}

void inst_cursor(const Inst *inst, OperandCursor *cursor) {
  cursor_start(cursor, inst_op(inst));
  if (inst_is(inst, TRAIT_NOTE)) cursor_next(cursor);
}

OperandKind operand_kind(const Inst *inst, uint32_t i) {
  if (inst->op == OpSwitch) return inst_arg(inst, i) ? KindIdRef : KindLiteralContextDependentNumber;
  if (inst->op == OpPhi) return KindIdRef;
  OperandCursor cursor;
  inst_cursor(inst, &cursor);
  for (uint32_t at = 0;; at++) {
    const OperandSpec *spec = cursor.next;
    bool nothing_pending = !cursor.depth;
    OperandKind kind = cursor_next(&cursor);
    /* A repeated kind is that of all the rest. */
    if (at == i || (nothing_pending && !cursor.depth && cursor.next == spec)) return kind;
    if (!inst_arg(inst, at)) cursor_take(&cursor, kind, inst_word(inst, at));
  }
}
