/* Folding of specialization expressions. Each waits for its operands, so their order in the module does not matter.
 *
 * A node is rewritten in place. Replacing it could lose its decorations, or make two types equal that may not be.
 */
#include "eval/eval.h"
#include "passes/spec/spec.h"

static bool is_derived(const Inst *inst) {
  return inst->op == OpSpecConstantOp || inst->op == OpSpecConstantComposite ||
         inst->op == OpSpecConstantCompositeReplicateEXT;
}

static uint32_t unknown_operands(const Inst *inst) {
  uint32_t count = 0;
  for_each_arg(arg, inst) count += !is_constant(arg) && !is_undef(arg);
  return count;
}

/* Unlike code, an expression has no guard that could keep it from being undefined, so any value will do there. */
static Inst *fold_anyhow(Module *m, const Inst *inst, Opcode op) {
  Value args[VALUE_LANES + 2], result = {.shape = shape_of(inst->type)};
  uint32_t count = inst->count - 1U;
  if (count > COUNT_OF(args) || result.shape.kind == LANE_NONE || returns_pair(op)) return NULL;
  for (uint32_t i = 0; i < count; i++) {
    if (!inst_arg(inst, i + 1)) args[i] = value_splat(int_shape(32), inst_word(inst, i + 1));
    else if (!value_from_constant(inst_arg(inst, i + 1), &args[i])) return NULL;
  }
  Modes modes = inst_modes(module_modes(m), inst);
  if (evaluate(op, args, count, &modes, &result) == OUTCOME_UNSUPPORTED || result.disputed) return NULL;
  return type_allows(m, inst->type, ROLE_CONSTANT) ? constant_from_value(m, inst->type, &result) : NULL;
}

static bool fold_expression(Module *m, Inst *inst) {
  Opcode op = op_from_number(SetCore, inst_word(inst, 0));
  const Inst *last = m->sections[SECTION_GLOBALS].last;
  Inst *value = inst->flags & INST_DECORATED && shape_of(inst->type).kind != LANE_NONE
                    ? NULL
                    : fold_opcode(m, op, inst->type, inst->operands + 1, inst->count - 1U);
  if (!value) value = fold_anyhow(m, inst, op);
  if (!value) return false;
  bool fresh = value != last && value == m->sections[SECTION_GLOBALS].last;
  uint64_t bits = 0;
  bool number = inst->type->op == OpTypeInt && (constant_bits(value, &bits) || is_undef(value));
  bool folds = !number || !empties_array(inst, bits);
  /* Array lengths and the like must be spelled out. */
  if (folds && number) inst_rewrite(m, inst, OpConstant, OPERANDS(number_literal(inst->type, bits)));
  else if (folds) inst_rewrite(m, inst, inst_op(value), value->operands, value->count);
  if (fresh && !value->uses) inst_remove(m, value);
  return folds;
}

static bool fold_derived(Module *m, Inst *inst) {
  if (inst->op == OpSpecConstantOp) return fold_expression(m, inst);
  if (inst->next && inst->next->op == OpSpecConstantCompositeContinuedINTEL) return false;
  Opcode op = inst->op == OpSpecConstantComposite ? OpConstantComposite : OpConstantCompositeReplicateEXT;
  inst_rewrite(m, inst, op, inst->operands, inst->count);
  return true;
}

void fold_spec_constants(Module *m, PassCall *call) {
  (void)call;
  Arena *scratch = NULL;
  NodeMap *awaited = NULL;
  InstVec ready = {0};
  for_each_global(inst, m) {
    if (!is_derived(inst) || inst->flags & INST_OPAQUE) continue;
    if (!scratch) awaited = map_new(scratch = scratch_open(m));
    map_put_number(awaited, inst, unknown_operands(inst));
    if (!map_number(awaited, inst)) vec_push(scratch, &ready, inst);
  }
  for (uint32_t i = 0; i < ready.count; i++) {
    if (!fold_derived(m, ready.items[i])) continue;
    for_each_use(use, ready.items[i])
      if (map_number(awaited, use->user) && --map_slot(awaited, use->user)->number == 0)
        vec_push(scratch, &ready, use->user);
  }
  if (scratch) scratch_close(scratch);
}
