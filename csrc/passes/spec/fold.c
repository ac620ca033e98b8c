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

static bool fold_expression(Module *m, Inst *inst) {
  const Inst *last = m->sections[SECTION_GLOBALS].last;
  Inst *value = fold_spec_operation(m, inst);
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
  if (is_continued(inst)) return false;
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
  bool sized = false;
  for (uint32_t i = 0; i < ready.count; i++) {
    if (!fold_derived(m, ready.items[i])) continue;
    sized = sized || sizes_array(ready.items[i]);
    for_each_use(use, ready.items[i])
      if (map_number(awaited, use->user) && --map_slot(awaited, use->user)->number == 0)
        vec_push(scratch, &ready, use->user);
  }
  if (scratch) scratch_close(scratch);
  if (sized) fit_to_lengths(m);
}
