/* Folds of instructions that move values and addresses about, and compute nothing. */
#include "passes/values/fold.h"

Inst *emit_instead(Module *m, Inst *old, Opcode op, const Operand *operands, uint32_t count) {
  Builder b = builder_before(m, old);
  Inst *inst = emit(&b, op, old->type, operands, count);
  copy_value_decorations(m, inst, old);
  return inst;
}

static Inst *fold_select(const Module *m, Inst *select) {
  Inst *if_true = inst_arg(select, 1);
  Inst *if_false = inst_arg(select, 2);
  uint64_t condition;
  Inst *value = NULL;
  if (constant_splat_bits(inst_arg(select, 0), &condition)) value = condition ? if_true : if_false;
  else if (if_true == if_false || is_any_value(m, if_false) || is_undef(inst_arg(select, 0))) value = if_true;
  else if (is_any_value(m, if_true)) value = if_false;
  return value && value->type == select->type ? value : NULL;
}

static Inst *fold_logical_copy(Module *m, Inst *copy) {
  Inst *source = inst_arg(copy, 0);
  if (source->op == OpCopyLogical) {
    source = inst_arg(source, 0);
    if (source->type != copy->type) return emit_instead(m, copy, OpCopyLogical, OPERANDS(ID(source)));
  }
  if (source->type == copy->type) return source;
  if (source->op != OpCompositeConstruct || !has_one_use(source)) return NULL;
  for (uint32_t i = 0; i < source->count; i++)
    if (inst_arg(source, i)->type != type_member(copy->type, i)) return NULL;
  return emit_instead(m, copy, OpCompositeConstruct, source->operands, source->count);
}

static Inst *fold_dynamic_lane(Module *m, Inst *inst) {
  Inst *vector = inst_arg(inst, 0);
  int64_t lane;
  if (!constant_index(inst_arg(inst, inst->count - 1U), &lane) || (uint64_t)lane >= type_member_count(vector->type))
    return NULL;
  if (inst->op == OpVectorExtractDynamic)
    return emit_instead(m, inst, OpCompositeExtract, OPERANDS(ID(vector), WORD(lane)));
  return emit_instead(m, inst, OpCompositeInsert, OPERANDS(inst->operands[1], ID(vector), WORD(lane)));
}

/* An offset that has become a constant needs no capability, and one of zero is none. */
static void settle_image_offset(Module *m, Inst *inst) {
  uint32_t at = 0;
  while (at < inst->count && inst_arg(inst, at)) at++;
  if (at + 1 >= inst->count || operand_kind(inst, at) != KindImageOperands) return;
  uint32_t mask = inst_word(inst, at);
  if (!(mask & ImageOperandsOffset) || mask & ImageOperandsConstOffset) return;
  uint32_t offset =
      at + 1 + !!(mask & ImageOperandsBias) + !!(mask & ImageOperandsLod) + 2 * !!(mask & ImageOperandsGrad);
  uint64_t bits;
  if (!is_constant(inst_arg(inst, offset))) return;
  bool is_zero = constant_splat_bits(inst_arg(inst, offset), &bits) && !bits;
  inst_set_operand(m, inst, at,
                   WORD((mask & ~(uint32_t)ImageOperandsOffset) | (is_zero ? 0 : ImageOperandsConstOffset)));
  if (is_zero) inst_remove_operands(m, inst, offset, 1);
}

Inst *fold_plumbing(Module *m, Inst *inst) {
  switch (inst->op) {
  case OpCompositeExtract:
  case OpCompositeInsert:
  case OpCompositeConstruct:
  case OpVectorShuffle: return fold_composite(m, inst);
  case OpVectorExtractDynamic:
  case OpVectorInsertDynamic: return fold_dynamic_lane(m, inst);
  case OpCopyObject:
  case OpBitcast:
    return inst_arg(inst, 0)->type == inst->type && inst_arg(inst, 0)->op != OpSampledImage ? inst_arg(inst, 0) : NULL;
  case OpCopyLogical: return fold_logical_copy(m, inst);
  case OpSelect: return fold_select(m, inst);
  case OpUndef: return make_undef(m, inst->type);
  case OpImage: {
    const Inst *sampled = inst_arg(inst, 0);
    return sampled->op == OpSampledImage && inst_arg(sampled, 0)->type == inst->type ? inst_arg(sampled, 0) : NULL;
  }
  default:
    if (inst->count > 3) settle_image_offset(m, inst);
    return NULL;
  }
}

static bool is_in_bounds_chain(const Inst *chain) {
  return chain->op == OpInBoundsAccessChain || chain->op == OpInBoundsPtrAccessChain;
}

static bool is_zero(const Inst *index) {
  int64_t value;
  return constant_index(index, &value) && !value;
}

/* Whether the last index of `chain` counts the same strides as an Element operand on its result. */
static bool ends_in_array(const Inst *chain) {
  uint32_t first = chain_first_index(chain);
  if (chain->count == first) return first == 2 && chain->type == inst_arg(chain, 0)->type;
  const Inst *type = type_pointee(inst_arg(chain, 0)->type);
  for (uint32_t i = first; type && i + 1 < chain->count; i++) {
    int64_t index = 0;
    constant_index(inst_arg(chain, i), &index);
    type = type_member(type, (uint64_t)index);
  }
  if (!type || !is_array(type)) return false;
  return decoration_word(type, WHOLE, DecorationArrayStride, 0) ==
         decoration_word(chain->type, WHOLE, DecorationArrayStride, 0);
}

/* NULL if the sum could wrap where the addresses do not, or would cost an instruction that the preset cannot spare. */
static Inst *add_indices(Module *m, Inst *chain, Inst *last, Inst *element) {
  int64_t a;
  int64_t b;
  if (constant_index(last, &a) && constant_index(element, &b)) {
    int64_t sum = (int64_t)((uint64_t)a + (uint64_t)b);
    bool fits = type_width(last->type) == 64 || (sum >= 0 && sum < (int64_t)1 << (type_width(last->type) - 1));
    return fits ? make_constant(m, last->type, (uint64_t)sum) : NULL;
  }
  if (is_zero(last)) return element;
  uint32_t address_width = addressing_model(m) == AddressingModelPhysical64 ? 64 : 32;
  if (type_width(last->type) != type_width(element->type) || type_width(last->type) < address_width) return NULL;
  if (!has_one_use(inst_arg(chain, 0))) return NULL;
  Builder builder = builder_before(m, chain);
  return EMIT(&builder, OpIAdd, last->type, ID(last), ID(element));
}

enum { LONGEST_COMBINED_CHAIN = 24 };

Inst *combine_chains(Module *m, Inst *chain) {
  Inst *base = inst_arg(chain, 0);
  uint32_t first = chain_first_index(chain);
  bool steps = first == 2 && !is_zero(inst_arg(chain, 1));
  if (chain->count == first && !steps && base->type == chain->type) return base;
  if (!inst_is(base, TRAIT_ACCESS_CHAIN) || base->flags & INST_OPAQUE ||
      base->count + chain->count > LONGEST_COMBINED_CHAIN)
    return NULL;
  if (type_storage(inst_arg(base, 0)->type) != type_storage(chain->type)) return NULL;
  Operand operands[LONGEST_COMBINED_CHAIN];
  uint32_t count = 0;
  for (uint32_t i = 0; i < base->count; i++) operands[count++] = base->operands[i];
  if (steps) {
    /* In a kernel, stepping past the array is fine for an Element and not for an index. */
    if (!ends_in_array(base) || (!m->structured && !(is_ptr_chain(base) && base->count == 2))) return NULL;
    Inst *sum = add_indices(m, chain, inst_arg(base, count - 1), inst_arg(chain, 1));
    if (!sum) return NULL;
    operands[count - 1] = ID(sum);
  }
  for (uint32_t i = first; i < chain->count; i++) operands[count++] = chain->operands[i];
  bool in_bounds = is_in_bounds_chain(base) && is_in_bounds_chain(chain);
  Opcode op = is_ptr_chain(base) ? (in_bounds ? OpInBoundsPtrAccessChain : OpPtrAccessChain)
              : in_bounds        ? OpInBoundsAccessChain
                                 : OpAccessChain;
  Inst *combined = emit_instead(m, chain, op, operands, count);
  copy_decorations(m, combined, chain);
  if (base->flags & INST_NON_UNIFORM) decorate(m, combined, WHOLE, DecorationNonUniform, NULL, 0);
  return combined;
}
