/* Freezing: each specialization constant with a default of its own becomes an ordinary constant. */
#include "passes/spec/spec.h"
#include "support/bits.h"

static bool is_negative(const Inst *constant, uint64_t bits) {
  return type_is_signed(constant->type) && sign_extend(bits, type_width(constant->type)) < 0;
}

bool empties_array(const Inst *constant, uint64_t bits) {
  if (bits != 0 && !is_negative(constant, bits)) return false;
  for_each_use(use, constant)
    if (use->user->op == OpTypeArray) return true;
  return false;
}

void keep_indices_valid(Module *m, Inst *constant, uint64_t bits) {
  if (!is_negative(constant, bits)) return;
  uint32_t width = type_width(constant->type);
  for_each_use(use, constant) {
    Opcode op = inst_op(use->user);
    bool chain = inst_is(use->user, TRAIT_ACCESS_CHAIN) || op == OpUntypedAccessChainKHR ||
                 op == OpUntypedInBoundsAccessChainKHR;
    if (chain && !type_is_physical_pointer(m, use->user->type))
      use_set(m, use, make_constant(m, type_int(m, width, false), bits & low_bits(width)));
  }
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
  for_each_global(inst, m) {
    Opcode op = frozen(inst_op(inst));
    if (op == OpNop) continue;
    if (op == OpConstant) keep_indices_valid(m, inst, inst->operands[0].bits);
    undecorate(m, inst, WHOLE, DecorationSpecId);
    inst_rewrite(m, inst, op, inst->operands, inst->count);
  }
}
