#include "analysis/known.h"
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
  bool is_chain = is_plain_chain(pointer);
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
    if (is_ptr_chain(inst)) drop_zero_element(m, inst);
    if (inst->op == OpLoad) fold_constant_load(m, inst);
    has_generic_casts |= inst->op == OpPtrCastToGeneric;
    has_raw_accesses |= inst->op == OpCopyMemorySized || inst->op == OpLifetimeStart || inst->op == OpLifetimeStop ||
                        ((inst->op == OpBitcast || is_ptr_chain(inst)) && type_is_pointer(inst->type) &&
                         type_storage(inst->type) == StorageClassFunction);
  }
  uint64_t before = m->edits;
  if (has_generic_casts) infer_storage_classes(m, fn);
  if (has_raw_accesses || m->edits != before) retype_accesses(m, fn);
}

enum { MAX_GUARD_DISTANCE = 8 };

static bool has_clear_sign(const Inst *value) { return known_bits(value).smin >= 0; }

/* Whether `block` is entered only after `value` was found to be below something without a sign bit. */
static bool is_entered_below_sign(const Block *block, const Inst *value) {
  const Block *from = sole_predecessor(block);
  if (!from || from->body.last->op != OpBranchConditional || successor(from, 0) == successor(from, 1)) return false;
  const Inst *test = inst_arg(from->body.last, 0);
  bool less = test->op == OpULessThan || test->op == OpULessThanEqual;
  if (!less && test->op != OpUGreaterThan && test->op != OpUGreaterThanEqual) return false;
  uint32_t lower = less != (successor(from, 0) == block);
  return inst_arg(test, lower) == value && has_clear_sign(inst_arg(test, !lower));
}

static bool is_never_negative(Module *m, const Inst *value, const Block *block) {
  if (has_clear_sign(value)) return true;
  require_flow(m, block_function(block));
  for (uint32_t i = 0; block && i < MAX_GUARD_DISTANCE; i++, block = immediate_dominator(block))
    if (is_entered_below_sign(block, value)) return true;
  return false;
}

/* Whether `wide`, as an index in `block`, is the same as its operand would be. */
static bool extends_like_index(Module *m, const Inst *wide, const Block *block) {
  if (wide->op != OpSConvert && wide->op != OpUConvert) return false;
  const Inst *narrow = inst_arg(wide, 0);
  if (type_width(narrow->type) > type_width(wide->type) || wide->flags & INST_DECORATED) return false;
  return wide->op == OpSConvert || is_never_negative(m, narrow, block);
}

void narrow_indices(Module *m, Function *fn, PassCall *call) {
  (void)call;
  if (m->structured) return;
  for_each_in_function(chain, fn) {
    for (uint32_t i = 1; inst_is(chain, TRAIT_ACCESS_CHAIN) && i < chain->count; i++) {
      Inst *wide = inst_arg(chain, i);
      if (!extends_like_index(m, wide, inst_block(chain))) continue;
      inst_set_arg(m, chain, i, inst_arg(wide, 0));
      if (!wide->uses) inst_remove(m, wide);
    }
  }
}
