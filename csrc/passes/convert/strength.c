/* x * 8 becomes x << 3. The presets leave this to the driver, because it saves no instruction. */
#include "passes/convert/convert.h"

static bool is_power_of_two(const Inst *value, uint64_t *bits) {
  return constant_splat_bits(value, bits) && __builtin_popcountll(*bits) == 1;
}

void reduce_strength(Module *m, Function *fn, PassCall *call) {
  (void)call;
  for_each_block(block, fn) {
    for_each_inst(inst, block) {
      if (inst->op != OpIMul || inst->flags & INST_OPAQUE || !type_is_int(inst->type)) continue;
      uint64_t bits;
      uint32_t factor = is_power_of_two(inst_arg(inst, 1), &bits);
      if (!factor && !is_power_of_two(inst_arg(inst, 0), &bits)) continue;
      Inst *count = make_constant(m, type_vector(m, type_int(m, 32, false), type_lanes(inst->type)),
                                  (uint64_t)__builtin_ctzll(bits));
      inst_rewrite(m, inst, OpShiftLeftLogical, OPERANDS(inst->operands[1 - factor], ID(count)));
    }
  }
}
