#include "ir/ir.h"
#include "support/bits.h"

bool constant_bits(const Inst *inst, uint64_t *bits) {
  switch (inst->op) {
  case OpConstantTrue: *bits = 1; return true;
  case OpConstantFalse: *bits = 0; return true;
  case OpConstant: *bits = inst->operands[0].bits & low_bits(inst_word(inst->type, 0)); return inst->count == 1;
  case OpConstantNull:
    *bits = 0;
    return inst->type->op == OpTypeInt || inst->type->op == OpTypeFloat || inst->type->op == OpTypeBool;
  default: return false;
  }
}

bool constant_lane_bits(const Inst *inst, uint32_t lane, uint64_t *bits) {
  if (!is_constant(inst) || inst->type->op != OpTypeVector) return constant_bits(inst, bits);
  if (inst->op == OpConstantNull) {
    *bits = 0;
    return type_width(inst->type) || type_is_bool(inst->type);
  }
  if (inst->op == OpConstantCompositeReplicateEXT) lane = 0;
  return lane < inst->count && constant_bits(inst_arg(inst, lane), bits);
}

bool constant_splat_bits(const Inst *inst, uint64_t *bits) {
  if (!constant_lane_bits(inst, 0, bits)) return false;
  uint64_t other;
  for (uint32_t lane = 1; inst->op == OpConstantComposite && lane < inst->count; lane++)
    if (!constant_lane_bits(inst, lane, &other) || other != *bits) return false;
  return true;
}

bool constant_index(const Inst *inst, int64_t *index) {
  uint64_t bits;
  if (!constant_bits(inst, &bits) || inst->type->op != OpTypeInt) return false;
  *index = sign_extend(bits, inst_word(inst->type, 0));
  return true;
}

Inst *constant_member(Module *m, Inst *composite, uint32_t i) {
  if (composite->op == OpConstantComposite) return i < composite->count ? inst_arg(composite, i) : NULL;
  if (!is_constant(composite) && !is_undef(composite)) return NULL;
  if (i >= type_member_count(composite->type)) return NULL;
  if (composite->op == OpConstantCompositeReplicateEXT) return inst_arg(composite, 0);
  Inst *type = type_member(composite->type, i);
  if (is_undef(composite)) return type_allows(m, type, ROLE_UNDEF) ? make_undef(m, type) : NULL;
  if (!type_allows(m, type, ROLE_CONSTANT)) return NULL;
  return type->op == OpTypeInt || type->op == OpTypeFloat || type->op == OpTypeBool ? make_constant(m, type, 0)
                                                                                    : make_null(m, type);
}

Operand number_literal(Inst *type, uint64_t bits) {
  uint32_t width = type_width(type);
  bits = type_is_signed(type) ? (uint64_t)sign_extend(bits, width) : bits & low_bits(width);
  return width > 32 ? WIDE(bits) : WORD(bits);
}

Inst *make_constant(Module *m, Inst *type, uint64_t bits) {
  if (type->op == OpTypeBool) return intern(m, bits ? OpConstantTrue : OpConstantFalse, type, NULL, 0);
  if (type->op != OpTypeVector) return intern(m, OpConstant, type, OPERANDS(number_literal(type, bits)));
  Arena *scratch = scratch_open(m);
  Inst **lanes = NEW(scratch, Inst *, type_lanes(type));
  Inst *lane = make_constant(m, type_scalar(type), bits);
  for (uint32_t i = 0; i < type_lanes(type); i++) lanes[i] = lane;
  Inst *vector = make_composite(m, type, lanes, type_lanes(type));
  scratch_close(scratch);
  return vector;
}

Inst *make_bool(Module *m, bool value) { return make_constant(m, type_bool(m), value); }
Inst *make_u32(Module *m, uint32_t value) { return make_constant(m, type_int(m, 32, false), value); }
Inst *make_null(Module *m, Inst *type) { return intern(m, OpConstantNull, type, NULL, 0); }
Inst *make_undef(Module *m, Inst *type) { return intern(m, OpUndef, type, NULL, 0); }

Inst *make_composite(Module *m, Inst *type, Inst *const *members, uint32_t count) {
  Arena *scratch = scratch_open(m);
  Operand *operands = NEW(scratch, Operand, count);
  for (uint32_t i = 0; i < count; i++) operands[i].def = members[i];
  Inst *composite = intern(m, OpConstantComposite, type, operands, count);
  scratch_close(scratch);
  return composite;
}
