/* Freezing: each specialization constant with a default of its own becomes an ordinary constant. */
#include "passes/spec/spec.h"
#include "support/bits.h"

static bool is_negative(const Inst *constant, uint64_t bits) {
  return type_is_signed(constant->type) && sign_extend(bits, type_width(constant->type)) < 0;
}

bool empties_array(const Inst *constant, uint64_t bits) {
  return (bits == 0 || is_negative(constant, bits)) && sizes_array(constant);
}

static Opcode frozen(Opcode op) {
  switch (op) {
  case OpSpecConstantTrue: return OpConstantTrue;
  case OpSpecConstantFalse: return OpConstantFalse;
  case OpSpecConstant: return OpConstant;
  case OpSpecConstantDataKHR: return OpConstantDataKHR;
  default: return OpNop;
  }
}

void freeze_spec_constants(Module *m, PassCall *call) {
  (void)call;
  for_each_global(inst, m)
    if (inst->op == OpSpecConstant && empties_array(inst, inst->operands[0].bits & low_bits(type_width(inst->type))))
      fail(&m->errors, "%%%u is the length of an array, so its default must be at least 1", inst_id(m, inst));
  bool sized = false;
  for_each_global(inst, m) {
    Opcode op = frozen(inst_op(inst));
    if (op == OpNop) continue;
    undecorate(m, inst, WHOLE, DecorationSpecId);
    inst_rewrite(m, inst, op, inst->operands, inst->count);
    sized = sized || sizes_array(inst);
  }
  if (sized) fit_to_lengths(m);
}
