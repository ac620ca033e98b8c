/* From the GLSL450 memory model to Vulkan's, in which each access says what decorations said of its memory. */
#include <string.h>

#include "ir/requirement.h"
#include "passes/convert/convert.h"
#include "passes/convert/qualifiers.h"

enum {
  ORDERING = MemorySemanticsAcquire | MemorySemanticsRelease | MemorySemanticsAcquireRelease |
             MemorySemanticsSequentiallyConsistent,
  ORDERED_MEMORY = MemorySemanticsUniformMemory | MemorySemanticsWorkgroupMemory | MemorySemanticsImageMemory |
                   MemorySemanticsOutputMemory,
};

typedef struct Upgrader {
  Module *module;
  NodeMap *qualifiers;
  NodeMap *sharing_outputs; /* The functions that a tessellation control shader with outputs runs. */
} Upgrader;

/* What an access gains: mask bits, and the scope that goes with them. */
typedef struct Marks {
  uint32_t mask, scope;
} Marks;

static uint32_t qualifiers_of(const Upgrader *u, const Inst *pointer, Inst *accessed) {
  uint32_t contents = accessed ? type_contents(u->module, accessed) : 0;
  return (uint32_t)map_number(u->qualifiers, pointer) | (contents & HOLDS_COHERENT ? QUALIFIED_COHERENT : 0) |
         (contents & HOLDS_VOLATILE ? QUALIFIED_VOLATILE : 0);
}

static Marks access_marks(const Upgrader *u, const Inst *pointer, Inst *accessed, bool writes) {
  uint32_t storage = type_storage(pointer->type);
  if (storage == StorageClassUniformConstant) return (Marks){0};
  uint32_t qualifiers = qualifiers_of(u, pointer, accessed);
  bool local = storage == StorageClassFunction || storage == StorageClassPrivate;
  Marks marks = {
      qualifiers & QUALIFIED_VOLATILE && (!local || map_number(u->qualifiers, pointer)) ? MemoryAccessVolatile : 0};
  bool buffer = storage == StorageClassUniform || storage == StorageClassStorageBuffer ||
                storage == StorageClassImage || storage == StorageClassPhysicalStorageBuffer;
  if (storage != StorageClassWorkgroup && !(buffer && qualifiers & QUALIFIED_COHERENT)) return marks;
  marks.mask |=
      MemoryAccessNonPrivatePointer | (writes ? MemoryAccessMakePointerAvailable : MemoryAccessMakePointerVisible);
  marks.scope = buffer ? ScopeQueueFamily : ScopeWorkgroup;
  return marks;
}

/* Returns the mask as it was. */
static uint32_t add_mask_bits(Module *m, Inst *inst, uint32_t at, uint32_t bits) {
  if (inst->count == at) inst_add_operand(m, inst, WORD(0));
  uint32_t mask = inst_word(inst, at);
  inst_set_operand(m, inst, at, WORD(mask | bits));
  return mask;
}

/* Parameters follow a mask in the order of its bits. */
static void mark_access(Module *m, Inst *inst, uint32_t at, Marks marks) {
  if (!marks.mask) return;
  uint32_t mask = add_mask_bits(m, inst, at, marks.mask);
  uint32_t earlier =
      MemoryAccessAligned | (marks.mask & MemoryAccessMakePointerVisible ? MemoryAccessMakePointerAvailable : 0);
  if (marks.scope)
    inst_insert_operand(m, inst, at + 1 + (uint32_t)__builtin_popcount(mask & earlier), ID(make_u32(m, marks.scope)));
}

/* From 1.4 the target and the source each have a mask; one alone stands for both. */
static void mark_copy(const Upgrader *u, Inst *copy, uint32_t at) {
  Module *m = u->module;
  Inst *accessed = type_pointee(inst_arg(copy, 0)->type);
  Marks target = access_marks(u, inst_arg(copy, 0), accessed, true);
  Marks source = access_marks(u, inst_arg(copy, 1), type_pointee(inst_arg(copy, 1)->type), false);
  if (!target.mask && !source.mask) return;
  if (m->version < SPIRV_VERSION(1, 4)) {
    mark_access(m, copy, at, target);
    mark_access(m, copy, at, source);
    return;
  }
  if (copy->count == at) inst_add_operand(m, copy, WORD(0));
  uint32_t second = at + 1 + !!(inst_word(copy, at) & MemoryAccessAligned);
  if (copy->count == second)
    for (uint32_t i = at; i < second; i++) inst_add_operand(m, copy, WORD(inst_word(copy, i)));
  mark_access(m, copy, second, source);
  mark_access(m, copy, at, target);
}

static void mark_texel_access(const Upgrader *u, Inst *inst, uint32_t at, uint32_t coherence) {
  uint32_t qualifiers = qualifiers_of(u, inst_arg(inst, 0), NULL);
  if (qualifiers & QUALIFIED_VOLATILE) add_mask_bits(u->module, inst, at, ImageOperandsVolatileTexel);
  if (!(qualifiers & QUALIFIED_COHERENT)) return;
  add_mask_bits(u->module, inst, at, ImageOperandsNonPrivateTexel | coherence);
  inst_add_operand(u->module, inst, ID(make_u32(u->module, ScopeQueueFamily)));
}

static void set_number(Module *m, Inst *inst, uint32_t i, uint64_t old, uint64_t number) {
  if (number != old) inst_set_arg(m, inst, i, make_constant(m, inst_arg(inst, i)->type, number));
}

static void upgrade_scope(Module *m, Inst *inst, uint32_t i) {
  uint64_t scope;
  if (!constant_bits(inst_arg(inst, i), &scope)) declare_capability(m, CapabilityVulkanMemoryModelDeviceScope);
  else if (scope == ScopeDevice) set_number(m, inst, i, scope, ScopeQueueFamily);
}

static uint32_t memory_of(const Inst *pointer) {
  uint32_t storage = type_storage(pointer->type);
  return storage == StorageClassImage       ? MemorySemanticsImageMemory
         : storage == StorageClassWorkgroup ? MemorySemanticsWorkgroupMemory
                                            : MemorySemanticsUniformMemory;
}

/* Vulkan treats sequential consistency as `strongest`, and its memory model forbids the name. */
static void upgrade_semantics(Module *m, Inst *inst, uint32_t i, uint32_t strongest, uint32_t extra) {
  uint64_t old;
  if (!constant_bits(inst_arg(inst, i), &old)) return;
  uint64_t semantics = old & MemorySemanticsSequentiallyConsistent ? (old & ~(uint64_t)ORDERING) | strongest : old;
  semantics |= extra;
  /* It also wants an order and the memory that is ordered together, or neither. An atomic orders its own memory. */
  if (inst_is(inst, TRAIT_ATOMIC) && semantics & ORDERING && !(semantics & ORDERED_MEMORY))
    semantics |= memory_of(inst_arg(inst, 0));
  /* And an invocation orders nothing against itself. */
  uint64_t scope;
  bool alone = constant_bits(inst_arg(inst, inst->op != OpMemoryBarrier), &scope) && scope == ScopeInvocation;
  if (alone || !(semantics & ORDERING) || !(semantics & ORDERED_MEMORY)) semantics &= MemorySemanticsVolatile;
  if (inst->op == OpMemoryBarrier && !semantics) inst_remove(m, inst);
  else set_number(m, inst, i, old, semantics);
}

static void upgrade_atomic(const Upgrader *u, Inst *inst) {
  uint32_t extra = qualifiers_of(u, inst_arg(inst, 0), NULL) & QUALIFIED_VOLATILE ? MemorySemanticsVolatile : 0;
  uint32_t strongest = inst->op == OpAtomicLoad    ? MemorySemanticsAcquire
                       : inst->op == OpAtomicStore ? MemorySemanticsRelease
                                                   : MemorySemanticsAcquireRelease;
  upgrade_scope(u->module, inst, 1);
  upgrade_semantics(u->module, inst, 2, strongest, extra);
  if (inst->op == OpAtomicCompareExchange || inst->op == OpAtomicCompareExchangeWeak)
    upgrade_semantics(u->module, inst, 3, MemorySemanticsAcquire, extra);
}

/* In GLSL450 a tessellation control barrier orders the outputs even with no semantics at all. */
static void upgrade_control_barrier(const Upgrader *u, Inst *inst) {
  Module *m = u->module;
  uint32_t extra = 0;
  uint64_t bits;
  if (map_number(u->sharing_outputs, &inst_function(inst)->inst)) {
    extra = MemorySemanticsOutputMemory;
    if (constant_bits(inst_arg(inst, 2), &bits) && !(bits & ORDERING)) extra |= MemorySemanticsAcquireRelease;
    if (constant_bits(inst_arg(inst, 1), &bits) && bits == ScopeInvocation)
      set_number(m, inst, 1, bits, ScopeWorkgroup);
  }
  upgrade_scope(m, inst, 1);
  upgrade_semantics(m, inst, 2, MemorySemanticsAcquireRelease, extra);
}

static void store_explicitly(const Upgrader *u, Inst *inst) {
  Inst *store = store_second_result(u->module, inst);
  mark_access(u->module, store, 2, access_marks(u, inst_arg(store, 0), inst_arg(store, 1)->type, true));
}

static void upgrade(const Upgrader *u, Inst *inst) {
  Module *m = u->module;
  switch (inst->op) {
  case OpLoad: mark_access(m, inst, 1, access_marks(u, inst_arg(inst, 0), inst->type, false)); break;
  case OpStore: mark_access(m, inst, 2, access_marks(u, inst_arg(inst, 0), inst_arg(inst, 1)->type, true)); break;
  case OpCooperativeMatrixLoadNV: mark_access(m, inst, 3, access_marks(u, inst_arg(inst, 0), NULL, false)); break;
  case OpCooperativeMatrixStoreNV: mark_access(m, inst, 4, access_marks(u, inst_arg(inst, 0), NULL, true)); break;
  case OpCopyMemory: mark_copy(u, inst, 2); break;
  case OpCopyMemorySized: mark_copy(u, inst, 3); break;
  case OpImageRead:
  case OpImageSparseRead: mark_texel_access(u, inst, 2, ImageOperandsMakeTexelVisible); break;
  case OpImageWrite: mark_texel_access(u, inst, 3, ImageOperandsMakeTexelAvailable); break;
  case OpControlBarrier: upgrade_control_barrier(u, inst); break;
  case OpMemoryBarrier:
    upgrade_scope(m, inst, 0);
    upgrade_semantics(m, inst, 1, MemorySemanticsAcquireRelease, 0);
    break;
  case GLSL_Modf:
  case GLSL_Frexp: store_explicitly(u, inst); break;
  default:
    if (inst_is(inst, TRAIT_ATOMIC)) upgrade_atomic(u, inst);
    break;
  }
}

static void find_output_sharing(Upgrader *u, Arena *scratch) {
  for_each_entry_point(entry, u->module) {
    if (entry_model(entry) != ExecutionModelTessellationControl) continue;
    InstVec globals = {0};
    collect_used_globals(u->module, entry_function(entry), scratch, &globals);
    bool has_outputs = false;
    for (uint32_t i = 0; i < globals.count; i++)
      has_outputs |= variable_storage(globals.items[i]) == StorageClassOutput;
    FunctionVec reached = {0};
    if (has_outputs) call_order(u->module, entry_function(entry), scratch, &reached, NULL);
    for (uint32_t i = 0; i < reached.count; i++) map_add(u->sharing_outputs, &reached.items[i]->inst);
  }
}

static void unqualify(Module *m, Inst *target) {
  for_each_note(note, target)
    if (note_decoration(note) == DecorationCoherent || note_decoration(note) == DecorationVolatile)
      inst_remove(m, note);
}

void upgrade_memory_model(Module *m, PassCall *call) {
  (void)call;
  if (addressing_model(m) != AddressingModelLogical || memory_model(m) != MemoryModelGLSL450) return;
  if (MAX(m->version, m->options.target_version) < SPIRV_VERSION(1, 3))
    fail(&m->errors, "needs SPIR-V 1.3; to have this module raised to it, add --target-env=vulkan1.1");
  Arena *scratch = scratch_open(m);
  Upgrader u = {m, trace_qualifiers(m, scratch), map_new(scratch)};
  find_output_sharing(&u, scratch);
  for_each_function(fn, m) {
    for_each_parameter(parameter, fn) unqualify(m, parameter);
    for_each_block(block, fn) {
      for_each_inst(inst, block) {
        unqualify(m, inst);
        upgrade(&u, inst);
      }
    }
  }
  scratch_close(scratch);
  for_each_global(global, m) unqualify(m, global);
  inst_set_operand(m, m->sections[SECTION_MEMORY_MODEL].first, 1, WORD(MemoryModelVulkan));
  m->version = MAX(m->version, SPIRV_VERSION(1, 3));
  declare_capability(m, CapabilityVulkanMemoryModel);
}
