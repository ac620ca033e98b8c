/* The debug information of inlined code: each scope's chain of inlined-at records gains the call at its end. */
#include "passes/flow/inline.h"

enum { DEBUG_VALUES_BASE = 256, DEBUG_VALUES_FACTOR = 4 };

typedef struct Adopter {
  Module *module;
  Arena *scratch;
  const Inst *call;
  const Inst *call_scope; /* A DebugScope mark, or NULL. */
  Inst *site;             /* The DebugInlinedAt for the call, once needed. */
  NodeMap *copies;        /* Of marks and of inlined-at records. */
  Table positions;
} Adopter;

static bool is_scope(const Inst *mark) {
  return mark && !inst_removed(mark) && debug_op(mark) == ShaderDebug_DebugScope;
}

static Inst *inlined_at(const Inst *inst, uint32_t operand) {
  Inst *record = operand < inst->count ? inst_arg(inst, operand) : NULL;
  return record && debug_op(record) == ShaderDebug_DebugInlinedAt ? record : NULL;
}

static Inst *call_site(Adopter *a) {
  if (a->site) return a->site;
  Module *m = a->module;
  const char *file;
  uint32_t line = 0;
  position_line(m, a->call->position, &file, &line);
  Operand operands[] = {a->call_scope->op == ShaderDebug_DebugScope ? ID(make_u32(m, line)) : WORD(line),
                        ID(inst_arg(a->call_scope, 0)), ID(inlined_at(a->call_scope, 1))};
  Opcode op = debug_op_like(a->call_scope, ShaderDebug_DebugInlinedAt);
  return a->site = module_append(m, inst_create(m, op, a->call_scope->type, operands, operands[2].def ? 3 : 2));
}

/* A copy of `inst` whose last operand, which is optional, is `record`. */
static Inst *copy_with_record(Adopter *a, Inst *inst, uint32_t operand, Inst *record) {
  Inst *copy = inst_create(a->module, inst_op(inst), inst->type, inst->operands, operand);
  inst_add_operand(a->module, copy, ID(record));
  map_put(a->copies, inst, module_append(a->module, copy));
  return copy;
}

static Inst *extend_chain(Adopter *a, Inst *record) {
  InstVec fresh = {0};
  /* A record that is being copied maps to itself, which also ends a chain that loops. */
  for (; record && !map_get(a->copies, record); record = inlined_at(record, 2)) {
    map_put(a->copies, record, record);
    vec_push(a->scratch, &fresh, record);
  }
  Inst *rest = record ? map_get(a->copies, record) : call_site(a);
  while (fresh.count) rest = copy_with_record(a, vec_pop(&fresh), 2, rest);
  return rest;
}

static uint32_t adopt_position(Adopter *a, uint32_t number) {
  Position position = position_of(a->module, number);
  if (!is_scope(position.scope) || op_info(position.scope->op)->set != op_info(a->call_scope->op)->set) return number;
  uint32_t adopted = (uint32_t)(uintptr_t)table_get(&a->positions, number);
  if (adopted) return adopted;
  Inst *mark = position.scope;
  if (!(position.scope = map_get(a->copies, mark)))
    position.scope = copy_with_record(a, mark, 1, extend_chain(a, inlined_at(mark, 1)));
  adopted = position_add(a->module, position);
  table_add(a->scratch, &a->positions, number, (void *)(uintptr_t)adopted);
  return adopted;
}

/* A declaration needs a variable or parameter, which an argument may not be. */
static void adopt_instruction(Module *m, Inst *inst) {
  if (inst->op == ShaderDebug_DebugFunctionDefinition) inst_remove(m, inst);
  if (debug_op(inst) != ShaderDebug_DebugDeclare) return;
  const Inst *storage = inst_arg(inst, 1);
  if (inst_is(storage, TRAIT_VARIABLE) || storage->op == OpFunctionParameter || is_debug(storage)) return;
  if (type_is_pointer(storage->type)) inst_remove(m, inst);
  else inst_rewrite(m, inst, debug_op_like(inst, ShaderDebug_DebugValue), inst->operands, inst->count);
}

void adopt_debug_info(Module *m, const Inst *call, Block *const *blocks, uint32_t count) {
  if (!has_debug_info(m)) return;
  Adopter a = {m, scratch_open(m), call, position_of(m, call->position).scope};
  a.copies = map_new(a.scratch);
  for (uint32_t i = 0; i < count; i++) {
    for_each_inst(inst, blocks[i]) {
      if (is_scope(a.call_scope)) inst->position = adopt_position(&a, inst->position);
      if (is_debug(inst)) adopt_instruction(m, inst);
    }
  }
  scratch_close(a.scratch);
}

static bool describes_variable(const Inst *inst) {
  Opcode op = debug_op(inst);
  return op == ShaderDebug_DebugValue || op == ShaderDebug_DebugDeclare;
}

void thin_debug_values(Module *m, Function *fn, uint32_t size) {
  if (!has_debug_info(m)) return;
  int64_t excess = -(DEBUG_VALUES_BASE + DEBUG_VALUES_FACTOR * (int64_t)size);
  for_each_block(block, fn)
    for_each_inst(inst, block) excess += describes_variable(inst);
  for_each_block(block, fn)
    for_each_inst(inst, block)
      if (describes_variable(inst) && excess-- > 0) inst_remove(m, inst);
}
