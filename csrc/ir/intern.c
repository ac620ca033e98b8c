/* The table that finds an existing type or constant. It is built on first use, and its entries are checked when they
 * are found, so removing or editing a global needs no upkeep beyond entering it again.
 */
#include "ir/ir.h"

static bool is_internable(const Inst *inst) {
  if (!inst_is(inst, TRAIT_TYPE | TRAIT_CONSTANT | TRAIT_DEBUG) && inst->op != OpUndef) return false;
  if (is_debug(inst)) {
    Opcode op = debug_op(inst);
    if (op != ShaderDebug_DebugInfoNone && op != ShaderDebug_DebugExpression && op != ShaderDebug_DebugOperation)
      return false;
  }
  bool is_distinct = inst->flags & INST_DECORATED && (!inst_is(inst, TRAIT_TYPE) || type_may_have_twins(inst));
  return inst->flags & INST_LINKED && !inst->parent && !is_distinct;
}

static uint64_t hash_of(Opcode op, const Inst *type, const Operand *operands, uint32_t count) {
  return operands_hash(hash_mix(op, type ? (uint64_t)type->index << 16 : 0), operands, count);
}

static Inst *look_up(const Module *m, uint64_t hash, Opcode op, const Inst *type, const Operand *operands,
                     uint32_t count) {
  for_each_match(slot, &m->interned, hash) {
    Inst *inst = slot->item;
    if (inst->op == op && inst->type == type && inst->count == count && is_internable(inst) &&
        operands_equal(inst->operands, operands, count))
      return inst;
  }
  return NULL;
}

static void enter(Module *m, Inst *inst) {
  if (!is_internable(inst)) return;
  uint64_t hash = hash_of(inst_op(inst), inst->type, inst->operands, inst->count);
  if (!look_up(m, hash, inst_op(inst), inst->type, inst->operands, inst->count))
    table_add(&m->arena, &m->interned, hash, inst);
}

void intern_later(Module *m, Inst *global) {
  if (!m->interning || !is_internable(global)) return;
  if (!m->to_intern.count || vec_last(&m->to_intern) != global) vec_push(&m->arena, &m->to_intern, global);
}

/* Strings can be whole source files, so they are searched for and not hashed. */
static Inst *find_string(const Module *m, const Operand *text) {
  for_each_in_section(inst, m, SECTION_SOURCES)
    if (inst->op == OpString && operands_equal(inst->operands, text, 1)) return inst;
  return NULL;
}

Inst *intern_find(Module *m, Opcode op, Inst *type, const Operand *operands, uint32_t count) {
  if (op == OpString) return find_string(m, operands);
  if (!m->interning) {
    uint32_t globals = 0;
    for_each_global(inst, m) globals++;
    table_reserve(&m->arena, &m->interned, globals + 8);
    for_each_global(inst, m) enter(m, inst);
    m->interning = true;
  }
  for (uint32_t i = 0; i < m->to_intern.count; i++) enter(m, m->to_intern.items[i]);
  m->to_intern.count = 0;
  return look_up(m, hash_of(op, type, operands, count), op, type, operands, count);
}

Inst *intern(Module *m, Opcode op, Inst *type, const Operand *operands, uint32_t count) {
  Inst *found = intern_find(m, op, type, operands, count);
  return found ? found : module_append(m, inst_create(m, op, type, operands, count));
}
