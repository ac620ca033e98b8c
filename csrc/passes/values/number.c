/* When two instructions compute the same value. */
#include "passes/values/fold.h"

bool is_numberable(Module *m, const Inst *inst) {
  if (!inst->type || inst->type->op == OpTypeVoid) return false;
  if (inst->op == OpPhi) return !(inst->flags & INST_OPAQUE);
  /* A derivative that dominates its twin ran with at least the same neighbours. */
  return !(inst_effects(m, inst) & ~(uint32_t)(EFFECT_UNSAFE | EFFECT_CONVERGENT | EFFECT_BOUND));
}

/* An index means the same whatever its type's sign, and front ends mix them. */
static uint64_t index_key(const Inst *index) {
  int64_t value;
  return constant_index(index, &value) ? (uint64_t)value << 1 | 1 : (uint64_t)index->index << 1;
}

uint64_t value_hash(const Inst *inst) {
  uint64_t hash = hash_mix(inst->op, (uint64_t)inst->type->index << 16);
  if (inst->op == OpPhi) {
    uint64_t sum = inst->parent->index;
    for (uint32_t i = 0; i < phi_count(inst); i++) sum += operands_hash(0, inst->operands + (size_t)2 * i, 2);
    return hash_mix(hash, sum);
  }
  if (inst_is(inst, TRAIT_COMMUTATIVE)) {
    uint64_t a = inst_arg(inst, 0)->index;
    uint64_t b = inst_arg(inst, 1)->index;
    return hash_mix(hash, MIN(a, b) << 32 | MAX(a, b));
  }
  if (inst_is(inst, TRAIT_ACCESS_CHAIN)) {
    for (uint32_t i = 0; i < inst->count; i++) hash = hash_mix(hash, index_key(inst_arg(inst, i)));
    return hash;
  }
  if (inst->op == OpSampledImage) hash = hash_mix(hash, inst->parent->index);
  return operands_hash(hash, inst->operands, inst->count);
}

static bool phis_equal(const Inst *a, const Inst *b) {
  for (uint32_t i = 0; i < phi_count(a); i++) {
    const Inst *other = phi_block(b, i) == phi_block(a, i) ? phi_value(b, i) : phi_input(b, phi_block(a, i));
    if (other != phi_value(a, i)) return false;
  }
  return true;
}

static bool chains_equal(const Inst *a, const Inst *b) {
  for (uint32_t i = 0; i < a->count; i++)
    if (index_key(inst_arg(a, i)) != index_key(inst_arg(b, i))) return false;
  return true;
}

bool values_equal(const Inst *a, const Inst *b) {
  if (a->op != b->op || a->type != b->type || a->count != b->count) return false;
  if (op_info(inst_op(a))->effects & EFFECT_BOUND && a->parent != b->parent) return false;
  if (operands_equal(a->operands, b->operands, a->count)) return true;
  if (inst_is(a, TRAIT_COMMUTATIVE)) return inst_arg(a, 0) == inst_arg(b, 1) && inst_arg(a, 1) == inst_arg(b, 0);
  return a->op == OpPhi ? phis_equal(a, b) : inst_is(a, TRAIT_ACCESS_CHAIN) && chains_equal(a, b);
}
