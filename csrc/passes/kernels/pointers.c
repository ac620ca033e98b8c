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

Inst *constant_content(const Inst *pointer) {
  if (pointer->op != OpVariable || variable_storage(pointer) != StorageClassUniformConstant ||
      pointer->flags & INST_OPAQUE || has_decoration(pointer, DecorationVolatile))
    return NULL;
  /* The linker may take a weak definition from another module. */
  const Inst *linkage = find_decoration(pointer, WHOLE, DecorationLinkageAttributes);
  if (linkage && inst_word(linkage, 2) != LinkageTypeExport && inst_word(linkage, 2) != LinkageTypeLinkOnceODR)
    return NULL;
  return variable_initializer(pointer);
}

static void fold_constant_load(Module *m, Inst *load) {
  const Inst *pointer = inst_arg(load, 0);
  if (type_storage(pointer->type) != StorageClassUniformConstant || access_mask(load) & MemoryAccessVolatile) return;
  bool is_chain = pointer->op == OpAccessChain || pointer->op == OpInBoundsAccessChain;
  Inst *value = constant_content(is_chain ? inst_arg(pointer, 0) : pointer);
  if (!value || !is_constant(value) || !is_in_bounds(inst_arg(load, 0))) return;
  for (uint32_t i = 1; is_chain && value && i < pointer->count; i++) {
    uint64_t index = 0;
    constant_bits(inst_arg(pointer, i), &index);
    value = constant_member(m, value, (uint32_t)index);
  }
  if (value && value->type == load->type && is_constant(value)) inst_replace(m, load, value);
}

void simplify_pointers(Module *m, Function *fn, PassCall *call) {
  (void)call;
  if (addressing_model(m) != AddressingModelPhysical32 && addressing_model(m) != AddressingModelPhysical64) return;
  bool has_generic_casts = false, has_raw_accesses = false;
  for_each_in_function(inst, fn) {
    if (inst->op == OpPtrAccessChain || inst->op == OpInBoundsPtrAccessChain) drop_zero_element(m, inst);
    if (inst->op == OpLoad) fold_constant_load(m, inst);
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

void narrow_indices(Module *m, Function *fn, PassCall *call) {
  (void)call;
  if (m->structured) return;
  for_each_in_function(chain, fn) {
    for (uint32_t i = 1; inst_is(chain, TRAIT_ACCESS_CHAIN) && i < chain->count; i++) {
      Inst *wide = inst_arg(chain, i);
      if (wide->op != OpSConvert || type_width(inst_arg(wide, 0)->type) > type_width(wide->type)) continue;
      inst_set_arg(m, chain, i, inst_arg(wide, 0));
      if (!wide->uses) inst_remove(m, wide);
    }
  }
}
