#include "analysis/effects.h"

#include "analysis/memory.h"
#include "support/bits.h"

typedef struct Summary {
  uint64_t as_of; /* The function's last edit when `own` was found. */
  uint32_t own;   /* Without its callees. */
  uint32_t effects, epoch;
  bool loops;
} Summary;

static bool is_harmless_divisor(const Inst *inst) {
  const Inst *divisor = inst_arg(inst, 1);
  bool is_signed = inst->op != OpUDiv && inst->op != OpUMod;
  for (uint32_t lane = 0; lane < type_lanes(inst->type); lane++) {
    uint64_t bits;
    if (!constant_lane_bits(divisor, lane, &bits) || !bits) return false;
    if (is_signed && bits == low_bits(type_width(inst->type))) return false;
  }
  return true;
}

/* An element of an array of descriptors, or of a buffer, may not be there. */
static bool is_always_backed(Inst *pointer) {
  const Inst *root = pointer_root(pointer);
  if (!inst_is(root, TRAIT_VARIABLE) || !is_in_bounds(pointer)) return false;
  switch (variable_storage(root)) {
  case StorageClassFunction:
  case StorageClassPrivate:
  case StorageClassInput:
  case StorageClassPushConstant: return true;
  case StorageClassUniform: return variable_content(root) && has_decoration(variable_content(root), DecorationBlock);
  default: return false;
  }
}

static uint32_t access_effects(Module *m, const Inst *inst, uint32_t effects) {
  Inst *pointer = inst_arg(inst, 0);
  uint32_t access = access_kind(m, inst);
  if (access == ACCESS_VOLATILE) return effects | EFFECT_OBSERVED | EFFECT_VARIES;
  if (access == ACCESS_COHERENT) return effects | EFFECT_VARIES;
  if (inst->op != OpLoad) return effects;
  if (is_read_only(m, pointer)) effects &= ~(uint32_t)EFFECT_READS;
  return is_always_backed(pointer) ? effects & ~(uint32_t)EFFECT_UNSAFE : effects;
}

static uint32_t image_read_effects(const Inst *inst, uint32_t effects) {
  uint32_t mask = inst->count > 2 ? inst_word(inst, 2) : 0;
  const Inst *image = inst_arg(inst, 0);
  const Inst *root = image->op == OpLoad ? pointer_root(inst_arg(image, 0)) : NULL;
  if (mask & ImageOperandsVolatileTexel || (root && has_decoration(root, DecorationVolatile)))
    return effects | EFFECT_OBSERVED | EFFECT_VARIES;
  bool coherent = mask & ImageOperandsMakeTexelVisible || !root || has_decoration(root, DecorationCoherent);
  return coherent ? effects | EFFECT_VARIES : effects;
}

uint32_t refine_effects(Module *m, const Inst *inst) {
  uint32_t effects = op_info(inst_op(inst))->effects;
  if (inst->flags & INST_OPAQUE) return effects | EFFECT_ALL;
  switch (inst->op) {
  case OpLoad:
  case OpStore:
  case OpCopyMemory:
  case OpCopyMemorySized: return access_effects(m, inst, effects);
  case OpImageTexelPointer: return is_read_only(m, inst_arg(inst, 0)) ? 0 : effects;
  case OpImageRead:
  case OpImageSparseRead: return image_read_effects(inst, effects);
  case OpUDiv:
  case OpUMod:
  case OpSDiv:
  case OpSRem:
  case OpSMod: return is_harmless_divisor(inst) ? 0 : effects;
  case OpFunctionCall: return function_effects(m, call_target(inst));
  case OpExtInst: return EFFECT_UNSAFE | EFFECT_OBSERVED | EFFECT_READS;
  default: return effects;
  }
}

uint32_t inst_cost(Module *m, const Inst *inst) {
  uint32_t cost = op_info(inst_op(inst))->cost;
  if (inst->op == OpLoad && !(inst_effects(m, inst) & EFFECT_UNSAFE)) cost = 1;
  if (inst->type && type_width(inst->type) > 32) cost *= 2;
  if (inst->type && inst->type->op != OpTypeVector && !type_width(inst->type) && inst->op == OpLoad) cost *= 4;
  return cost;
}

/* A logical pointer that is out of range is undefined behaviour, whether or not it is used. */
static bool may_index_out_of_range(const Inst *chain) {
  const Inst *type = type_pointee(inst_arg(chain, 0)->type);
  for (uint32_t i = 1; i < chain->count; i++) {
    int64_t index;
    if (!type || !constant_index(inst_arg(chain, i), &index)) return true;
    if (type->op != OpTypeRuntimeArray && (uint64_t)index >= type_member_count(type)) return true;
    type = type_member(type, (uint64_t)index);
  }
  return false;
}

bool is_harmless(Module *m, const Inst *inst) {
  if (is_plain_chain(inst) && !type_is_physical_pointer(m, inst->type) && may_index_out_of_range(inst)) return false;
  return !inst_effects(m, inst);
}

bool can_speculate(Module *m, const Inst *inst) {
  enum { COSTLY = 4 };
  /* A guard may be all that keeps a shader from a descriptor that is not bound. */
  if (inst->op == OpLoad && pointer_space(inst_arg(inst, 0)) == SPACE_BUFFER) return false;
  return is_harmless(m, inst) && inst_cost(m, inst) < COSTLY;
}

bool is_convergent(Module *m, const Inst *inst) {
  return inst_effects(m, inst) & EFFECT_CONVERGENT || needs_uniform_index(inst);
}

static bool touches_only_locals(const Inst *inst) {
  if (inst->op != OpLoad && inst->op != OpStore) return false;
  const Inst *root = pointer_root(inst_arg(inst, 0));
  return inst_is(root, TRAIT_VARIABLE) && root->parent;
}

static uint32_t own_effects(Module *m, const Function *fn) {
  if (!entry_block(fn)) return EFFECT_ALL;
  uint32_t effects = EFFECT_UNSAFE;
  for_each_block(block, fn) {
    for_each_inst(inst, block) {
      uint32_t possible = op_info(inst_op(inst))->effects;
      if (!possible || possible & EFFECT_BOUND || inst->op == OpFunctionCall || touches_only_locals(inst)) continue;
      effects |= refine_effects(m, inst) | (needs_uniform_index(inst) ? EFFECT_CONVERGENT : 0);
    }
  }
  return effects;
}

static bool has_loop(const Function *fn) {
  for_each_block(block, fn)
    if (loop_merge(block)) return true;
  return false;
}

static void summarize_functions(Module *m) {
  Arena *scratch = scratch_open(m);
  FunctionVec work = {0};
  m->summary_epoch = m->pass_epoch;
  for_each_function(fn, m) {
    bool is_called = false;
    for_each_use(use, &fn->inst)
      if ((is_called = inst_block(use->user))) break;
    if (!is_called) continue;
    if (!fn->summary) fn->summary = NEW(&m->arena, Summary, 1);
    Summary *summary = fn->summary;
    uint64_t as_of = fn->last_edit + m->declaration_epoch;
    if (summary->as_of != as_of) *summary = (Summary){as_of, own_effects(m, fn), .loops = has_loop(fn)};
    summary->effects = summary->own;
    summary->epoch = m->pass_epoch;
    vec_push(scratch, &work, fn);
  }
  while (work.count) {
    const Function *callee = vec_pop(&work);
    if (callee->summary->loops && may_be_awaited(callee->summary->effects)) callee->summary->effects |= EFFECT_OBSERVED;
    for_each_use(use, &callee->inst) {
      Function *caller = inst_function(use->user);
      if (!caller || !caller->summary || !(callee->summary->effects & ~caller->summary->effects)) continue;
      caller->summary->effects |= callee->summary->effects;
      vec_push(scratch, &work, caller);
    }
  }
  scratch_close(scratch);
}

uint32_t function_effects(Module *m, const Function *fn) {
  if (m->summary_epoch != m->pass_epoch) summarize_functions(m);
  return fn->summary && fn->summary->epoch == m->pass_epoch ? fn->summary->effects : EFFECT_ALL;
}
