/* Instructions take their untyped forms while the pointer types still say what they point at; those change last. */
#include "ir/requirement.h"
#include "ir/retype.h"
#include "passes/convert/convert.h"

typedef struct Untyper {
  Module *module;
  bool workgroup;
} Untyper;

static bool is_converted(const Untyper *u, const Inst *type) {
  if (!type || type->op != OpTypePointer) return false;
  uint32_t storage = type_storage(type);
  return storage == StorageClassStorageBuffer || storage == StorageClassUniform ||
         storage == StorageClassPushConstant || storage == StorageClassPhysicalStorageBuffer ||
         (storage == StorageClassWorkgroup && u->workgroup);
}

static bool has_explicit_workgroup(const Module *m) {
  if (!has_capability(m, CapabilityWorkgroupMemoryExplicitLayoutKHR)) return false;
  for_each_global(global, m) {
    if (!inst_is(global, TRAIT_VARIABLE) || variable_storage(global) != StorageClassWorkgroup) continue;
    if (!variable_content(global) || !has_decoration(variable_content(global), DecorationBlock)) return false;
  }
  return true;
}

/* Whether it means the same with an untyped pointer, or can be made to. */
static bool takes_untyped(const Inst *inst, uint32_t storage) {
  /* It may be about to become a storage buffer, and the composite's type would not follow. */
  if (inst->op == OpCompositeConstruct || inst->op == OpCompositeInsert) return storage != StorageClassUniform;
  /* The rules for a rounded conversion speak of the type that its store's pointer points at. */
  if (inst->op == OpStore && has_decoration(inst_arg(inst, 1), DecorationFPRoundingMode)) return false;
  if (inst_is(inst, TRAIT_ACCESS_CHAIN | TRAIT_ATOMIC | TRAIT_NON_SEMANTIC | TRAIT_DEBUG)) return true;
  /* clang-format off */
  switch (inst->op) {
  case OpLoad: case OpStore: case OpCopyMemory: case OpCopyMemorySized: case OpArrayLength: case OpVariable:
  case OpCopyObject: case OpPhi: case OpSelect: case OpFunctionCall: case OpReturnValue: case OpBitcast:
  case OpConvertPtrToU: case OpPtrEqual: case OpPtrNotEqual:
  case OpCooperativeMatrixLoadKHR: case OpCooperativeMatrixStoreKHR: case GLSL_Modf: case GLSL_Frexp: case OpExtInst:
  case OpUntypedAccessChainKHR: case OpUntypedInBoundsAccessChainKHR: case OpUntypedPtrAccessChainKHR:
  case OpUntypedInBoundsPtrAccessChainKHR: case OpUntypedArrayLengthKHR: return true;
  default: return false;
  }
  /* clang-format on */
}

static bool needs_typed_pointers(const Untyper *u) {
  for_each_function(fn, u->module) {
    for_each_block(block, fn) {
      for_each_inst(inst, block) {
        for_each_arg(arg, inst)
          if (is_converted(u, arg->type) && !takes_untyped(inst, type_storage(arg->type))) return true;
        /* Before legalization, a chain may claim another storage class than its base has. */
        if (inst_is(inst, TRAIT_ACCESS_CHAIN) &&
            is_converted(u, inst->type) != is_converted(u, inst_arg(inst, 0)->type))
          return true;
      }
    }
  }
  return false;
}

/* A matrix's layout is stated on the struct that holds it, so a chain into one must start from that struct. */
static void join_chains(Module *m, Inst *chain) {
  for (;;) {
    Inst *base = inst_arg(chain, 0);
    while (base->op == OpCopyObject) base = inst_arg(base, 0);
    if (!is_plain_chain(base)) return;
    Inst *pointee = type_pointee(base->type);
    bool may_be_column = pointee->op == OpTypeVector && type_is_float(inst_arg(pointee, 0));
    if (!may_be_column && innermost_element(pointee)->op != OpTypeMatrix) return;
    inst_set_arg(m, chain, 0, inst_arg(base, 0));
    for (uint32_t i = 1; i < base->count; i++) inst_insert_operand(m, chain, i, ID(inst_arg(base, i)));
    if (base->op != chain->op) inst_rewrite(m, chain, OpAccessChain, chain->operands, chain->count);
  }
}

static void prefix_base_type(Module *m, Inst *inst, Opcode op) {
  inst_insert_operand(m, inst, 0, ID(type_pointee(inst_arg(inst, 0)->type)));
  inst_rewrite(m, inst, op, inst->operands, inst->count);
}

/* Gives a load or store the copy's mask at `at`, less `unwanted`. Returns the index after the mask's parameters. */
static uint32_t copy_access_operands(Module *m, Inst *access, const Inst *copy, uint32_t at, uint32_t unwanted) {
  static const uint32_t with_parameter = MemoryAccessAligned | MemoryAccessMakePointerAvailable |
                                         MemoryAccessMakePointerVisible | MemoryAccessAliasScopeINTELMask |
                                         MemoryAccessNoAliasINTELMask;
  if (at >= copy->count) return at;
  uint32_t mask = inst_word(copy, at++);
  inst_add_operand(m, access, WORD(mask & ~unwanted));
  for (uint32_t rest = mask & with_parameter; rest; rest &= rest - 1, at++)
    if (!(rest & (0 - rest) & unwanted)) inst_add_operand(m, access, copy->operands[at]);
  return at;
}

/* The load and the store each see the layout that their own pointer was derived with. */
static void split_copy(Module *m, Inst *copy) {
  Builder b = builder_before(m, copy);
  Inst *type = type_pointee(inst_arg(copy, 1)->type);
  Inst *load = EMIT(&b, OpLoad, type ? type : type_pointee(inst_arg(copy, 0)->type), copy->operands[1]);
  Inst *store = EMIT(&b, OpStore, NULL, copy->operands[0], ID(load));
  uint32_t second = copy_access_operands(m, store, copy, 2, MemoryAccessMakePointerVisible);
  copy_access_operands(m, load, copy, second < copy->count ? second : 2, MemoryAccessMakePointerAvailable);
  inst_remove(m, copy);
}

static void restate_stride(Module *m, Inst *inst, uint32_t at) {
  if (at >= inst->count) return;
  Inst *element = type_pointee(inst_arg(inst, 0)->type);
  Inst *stride = inst_arg(inst, at);
  uint32_t size = type_lanes(element) * type_width(element) / 8;
  uint64_t elements;
  Builder b = builder_before(m, inst);
  if (type_width(stride->type) < 32) stride = EMIT(&b, OpUConvert, type_int(m, 32, false), ID(stride));
  if (constant_bits(stride, &elements)) stride = make_constant(m, stride->type, elements * size);
  else stride = EMIT(&b, OpIMul, stride->type, ID(stride), ID(make_constant(m, stride->type, size)));
  inst_set_arg(m, inst, at, stride);
}

static void convert_instruction(const Untyper *u, Inst *inst) {
  Module *m = u->module;
  if (inst->op == OpCopyMemory && is_converted(u, inst_arg(inst, 1)->type)) {
    split_copy(m, inst);
    return;
  }
  if ((inst->op == GLSL_Modf || inst->op == GLSL_Frexp) && is_converted(u, inst_arg(inst, 1)->type))
    store_second_result(m, inst);
  if (!inst->count || !inst_arg(inst, 0) || !is_converted(u, inst_arg(inst, 0)->type)) return;
  switch (inst->op) {
  case OpAccessChain: prefix_base_type(m, inst, OpUntypedAccessChainKHR); break;
  case OpInBoundsAccessChain: prefix_base_type(m, inst, OpUntypedInBoundsAccessChainKHR); break;
  case OpPtrAccessChain: prefix_base_type(m, inst, OpUntypedPtrAccessChainKHR); break;
  case OpInBoundsPtrAccessChain: prefix_base_type(m, inst, OpUntypedInBoundsPtrAccessChainKHR); break;
  case OpArrayLength: prefix_base_type(m, inst, OpUntypedArrayLengthKHR); break;
  case OpCopyMemory: split_copy(m, inst); break;
  case OpCooperativeMatrixLoadKHR: restate_stride(m, inst, 2); break;
  case OpCooperativeMatrixStoreKHR: restate_stride(m, inst, 3); break;
  default: break;
  }
}

/* Keeps the first of the undecorated types with opcode `op` that have become equal. */
static void merge_twins(Module *m, Opcode op) {
  Arena *scratch = scratch_open(m);
  NodeMap *survivors = map_new(scratch);
  Table seen = {0};
  InstVec twins = {0};
  for_each_global(type, m) {
    if (type->op != op || type->flags & INST_DECORATED) continue;
    uint64_t hash = operands_hash(op, type->operands, type->count);
    for_each_match(slot, &seen, hash) {
      Inst *first = slot->item;
      if (first->count == type->count && operands_equal(first->operands, type->operands, type->count))
        map_put(survivors, type, first);
    }
    if (map_get(survivors, type)) vec_push(scratch, &twins, type);
    else table_add(scratch, &seen, hash, type);
  }
  if (twins.count) replace_types(m, survivors);
  for (uint32_t i = 0; i < twins.count; i++) inst_replace(m, twins.items[i], map_get(survivors, twins.items[i]));
  scratch_close(scratch);
}

/* Only the type of a pointer tells a BufferBlock from a uniform block, so those become storage buffers first. */
static void restate_buffer_blocks(Module *m) {
  for_each_global(variable, m) {
    if (variable->op != OpVariable || variable_storage(variable) != StorageClassUniform) continue;
    const Inst *block = innermost_element(variable_content(variable));
    if (!has_decoration(block, DecorationBufferBlock)) continue;
    retype_pointer(m, variable, type_pointer(m, StorageClassStorageBuffer, variable_content(variable)));
    declare_needs(m, variable);
  }
  for_each_global(type, m) {
    if (!has_decoration(type, DecorationBufferBlock)) continue;
    undecorate(m, type, WHOLE, DecorationBufferBlock);
    decorate(m, type, WHOLE, DecorationBlock, NULL, 0);
  }
}

static void convert_globals(const Untyper *u) {
  Module *m = u->module;
  for_each_global(variable, m) {
    if (variable->op != OpVariable || !is_converted(u, variable->type)) continue;
    /* Debug information can describe only a typed variable. */
    for_each_mention(mention, variable)
      if (debug_op(mention->user) == ShaderDebug_DebugGlobalVariable) debug_forget(m, mention);
    inst_insert_operand(m, variable, 1, ID(type_pointee(variable->type)));
    inst_rewrite(m, variable, OpUntypedVariableKHR, variable->operands, variable->count);
  }
  for_each_global(type, m) {
    if (!is_converted(u, type)) continue;
    for_each_note(note, type)
      if (note->op == OpTypeForwardPointer) inst_remove(m, note);
    inst_rewrite(m, type, OpTypeUntypedPointerKHR, type->operands, 1);
  }
  merge_twins(m, OpTypeUntypedPointerKHR);
  merge_twins(m, OpTypeFunction);
}

void convert_to_untyped(Module *m, PassCall *call) {
  (void)call;
  if (!m->structured || has_capability(m, CapabilityGraphARM)) return;
  Untyper u = {m, has_explicit_workgroup(m)};
  bool any = false;
  for_each_global(type, m) any |= is_converted(&u, type);
  if (!any || needs_typed_pointers(&u)) return;
  declare_capability(m, CapabilityUntypedPointersKHR);
  restate_buffer_blocks(m);
  for_each_function(fn, m) {
    for_each_block(block, fn)
      for_each_inst(inst, block)
        if (is_plain_chain(inst) && is_converted(&u, inst->type)) join_chains(m, inst);
    for_each_block(block, fn)
      for_each_inst(inst, block) convert_instruction(&u, inst);
  }
  convert_globals(&u);
}
