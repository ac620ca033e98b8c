/* Loads only the parts of an aggregate that are extracted from it. The new loads stand where the old one did. */
#include "passes/memory/locals.h"

/* How far into the loaded value the extracted part lies, in bytes; false if the types do not say. */
static bool offset_of(const Inst *extract, uint64_t *offset) {
  Inst *type = inst_arg(extract, 0)->type;
  *offset = 0;
  for (uint32_t i = 1; i < extract->count; i++) {
    uint32_t index = inst_word(extract, i);
    uint32_t step = type->op == OpTypeVector ? type_width(type) / 8
                                             : decoration_word(type, WHOLE, DecorationArrayStride, UINT32_MAX);
    if (type->op == OpTypeStruct) step = decoration_word(type, index, DecorationOffset, UINT32_MAX);
    if (step == UINT32_MAX) return false;
    *offset += type->op == OpTypeStruct ? step : (uint64_t)step * index;
    type = type_member(type, index);
  }
  return true;
}

static bool is_narrowable(Module *m, const Inst *load) {
  if (load->op != OpLoad || !load->uses || !type_pointee(inst_arg(load, 0)->type)) return false;
  uint64_t offset;
  for_each_use(use, load) {
    if (use->user->op != OpCompositeExtract || use->user->count < 2) return false;
    /* A column's lanes are not neighbours if its matrix is row-major. */
    if (access_mask(load) & MemoryAccessAligned && (load->type->op == OpTypeVector || !offset_of(use->user, &offset)))
      return false;
  }
  return is_plain_access(m, load);
}

static void load_part(Module *m, Inst *load, Inst *extract, Arena *scratch) {
  Inst *pointer = inst_arg(load, 0);
  InstVec args = {0};
  bool extends = pointer->op == OpAccessChain;
  for (uint32_t i = 0; i < (extends ? pointer->count : 1U); i++)
    vec_push(scratch, &args, extends ? inst_arg(pointer, i) : pointer);
  for (uint32_t i = 1; i < extract->count; i++) vec_push(scratch, &args, make_u32(m, inst_word(extract, i)));
  Builder b = builder_before(m, load);
  Inst *chain =
      emit_ids(&b, OpAccessChain, type_pointer(m, type_storage(pointer->type), extract->type), args.items, args.count);
  if (extends) copy_value_decorations(m, chain, pointer);
  else if (pointer->flags & INST_NON_UNIFORM) decorate(m, chain, WHOLE, DecorationNonUniform, NULL, 0);
  Inst *part = emit(&b, OpLoad, extract->type, load->operands, load->count);
  inst_set_arg(m, part, 0, chain);
  uint64_t offset;
  if (access_mask(load) & MemoryAccessAligned && offset_of(extract, &offset)) {
    offset |= inst_word(load, 2);
    inst_set_operand(m, part, 2, WORD(offset & -offset));
  }
  copy_value_decorations(m, part, extract);
  if (load->flags & INST_NON_UNIFORM) decorate(m, part, WHOLE, DecorationNonUniform, NULL, 0);
  inst_replace(m, extract, part);
}

static void narrow(Module *m, Inst *load, Arena *scratch) {
  Inst *pointer = inst_arg(load, 0);
  while (load->uses) load_part(m, load, load->uses->user, scratch);
  inst_remove(m, load);
  if (pointer->op == OpAccessChain && !pointer->uses) inst_remove(m, pointer);
}

static double used_share(const Inst *load, Arena *scratch) {
  Table members = {0};
  for_each_use(use, load) table_put(scratch, &members, inst_word(use->user, 1), use->user);
  uint64_t count = type_member_count(load->type);
  return count ? (double)members.count / (double)count : 0;
}

static bool is_sparse_aggregate(const Inst *load, double threshold, Arena *scratch) {
  uint32_t storage = type_storage(inst_arg(load, 0)->type);
  if (load->type->op != OpTypeStruct && load->type->op != OpTypeArray) return false;
  if (storage != StorageClassUniform && storage != StorageClassUniformConstant && storage != StorageClassInput)
    return false;
  return threshold >= 1 || used_share(load, scratch) < threshold;
}

void reduce_load_size(Module *m, Function *fn, PassCall *call) {
  Arena *scratch = scratch_open(m);
  double threshold = pass_number(call, 0, 0.9);
  /* Backwards, so that the new loads are reached too. */
  for_each_block(block, fn) {
    for (Inst *after = block->body.last; after->prev;) {
      Inst *load = after->prev;
      if (!is_narrowable(m, load) || !is_sparse_aggregate(load, threshold, scratch)) {
        after = load;
        continue;
      }
      narrow(m, load, scratch);
      after = skip_removed(after);
    }
  }
  scratch_close(scratch);
}

/* One part costs a chain and a load, against the load, the extract and, if it serves nothing else, the old chain. */
static bool narrowing_pays(const Inst *load) {
  const Inst *pointer = inst_arg(load, 0);
  if (!has_one_use(load)) return false;
  bool is_aggregate = load->type->op == OpTypeStruct || load->type->op == OpTypeArray;
  return is_aggregate || (pointer->op == OpAccessChain && has_one_use(pointer));
}

void narrow_loads(Module *m, Function *fn, PassCall *call) {
  if (!(call->work & WORK_NARROW_LOADS)) return;
  Arena *scratch = scratch_open(m);
  for_each_block(block, fn)
    for_each_inst(load, block)
      if (load->op == OpLoad && narrowing_pays(load) && is_narrowable(m, load)) narrow(m, load, scratch);
  scratch_close(scratch);
}
