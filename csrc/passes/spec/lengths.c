/* An array whose length was a specialization constant could be indexed and built with any number. Once the length is
 * fixed, passes take those numbers to be in range. */
#include "ir/walk.h"
#include "passes/spec/spec.h"

bool sizes_array(const Inst *constant) {
  for_each_use(use, constant)
    if (use->user->op == OpTypeArray) return true;
  return false;
}

/* Whether a literal index leads past the end of the composite in operand `at`. */
static bool indexes_past_end(const Inst *inst, uint32_t at) {
  const Inst *type = inst_arg(inst, at)->type;
  for (uint32_t i = at + 1; type && i < inst->count; type = type_member(type, inst_word(inst, i++)))
    if (type_member_count(type) && inst_word(inst, i) >= type_member_count(type)) return true;
  return false;
}

static bool misfits(const Inst *inst) {
  if (inst->op == OpSpecConstantOp) {
    Opcode op = op_from_number(SetCore, inst_word(inst, 0));
    return (op == OpCompositeExtract || op == OpCompositeInsert) &&
           indexes_past_end(inst, op == OpCompositeInsert ? 2 : 1);
  }
  if (inst->op != OpCompositeConstruct && inst->op != OpConstantComposite && inst->op != OpSpecConstantComposite)
    return false;
  return inst->type->op == OpTypeArray && type_member_count(inst->type) && type_member_count(inst->type) != inst->count;
}

static void require_fit(Module *m, Inst *inst) {
  if (misfits(inst))
    fail(&m->errors, "%%%u, an %s, does not fit the length that its array now has", inst_id(m, inst),
         op_name(inst_op(inst)));
}

void fit_to_lengths(Module *m) {
  for_each_global(global, m) require_fit(m, global);
  for_each_code(inst, m) {
    require_fit(m, inst);
    /* These may well stand under a test of the length. */
    if (inst->op == OpCompositeExtract && indexes_past_end(inst, 0)) inst_replace(m, inst, make_undef(m, inst->type));
    else if (inst->op == OpCompositeInsert && indexes_past_end(inst, 1)) inst_replace(m, inst, inst_arg(inst, 1));
  }
}
