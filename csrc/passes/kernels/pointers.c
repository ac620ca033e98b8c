#include "ir/walk.h"
#include "passes/kernels/kernels.h"

/* LLVM gives every chain an Element operand, which is mostly zero. */
static void drop_zero_element(Module *m, Inst *chain) {
  uint64_t element;
  if (!constant_bits(inst_arg(chain, 1), &element) || element) return;
  if (chain->count == 2 && chain->type == inst_arg(chain, 0)->type && !(chain->flags & INST_DECORATED)) {
    inst_replace(m, chain, inst_arg(chain, 0));
    return;
  }
  inst_remove_operands(m, chain, 1, 1);
  inst_rewrite(m, chain, chain->op == OpPtrAccessChain ? OpAccessChain : OpInBoundsAccessChain, chain->operands,
               chain->count);
}

void simplify_pointers(Module *m, Function *fn, PassCall *call) {
  (void)call;
  if (addressing_model(m) != AddressingModelPhysical32 && addressing_model(m) != AddressingModelPhysical64) return;
  bool has_generic_casts = false, has_raw_accesses = false;
  for_each_in_function(inst, fn) {
    if (inst->op == OpPtrAccessChain || inst->op == OpInBoundsPtrAccessChain) drop_zero_element(m, inst);
    has_generic_casts |= inst->op == OpPtrCastToGeneric;
    has_raw_accesses |=
        inst->op == OpCopyMemorySized || inst->op == OpLifetimeStart || inst->op == OpLifetimeStop ||
        ((inst->op == OpBitcast || inst->op == OpPtrAccessChain || inst->op == OpInBoundsPtrAccessChain) &&
         type_is_pointer(inst->type) && type_storage(inst->type) == StorageClassFunction);
  }
  uint64_t before = m->edits;
  if (has_generic_casts) infer_storage_classes(m, fn);
  if (has_raw_accesses || m->edits != before) retype_accesses(m, fn);
}
