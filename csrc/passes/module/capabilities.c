/* Capability trimming.
 *
 * Where several capabilities would serve an instruction, all the declared ones stay, since a client API may accept only
 * one of them there. What a dropped capability implied is declared in its place if it is needed or cannot be judged.
 */
#include <string.h>

#include "ir/requirement.h"
#include "ir/walk.h"
#include "passes/interface/variables.h"
#include "passes/module/module.h"

/* Those whose every use shows in an instruction. Others change what instructions mean or allow. */
static const uint32_t judged[] = {
    CapabilityGeometry,
    CapabilityTessellation,
    CapabilityFloat16,
    CapabilityFloat64,
    CapabilityInt8,
    CapabilityInt16,
    CapabilityInt64,
    CapabilityInt64Atomics,
    CapabilityGroups,
    CapabilityImageMSArray,
    CapabilityImageQuery,
    CapabilityMinLod,
    CapabilityDerivativeControl,
    CapabilityInterpolationFunction,
    CapabilityStorageImageReadWithoutFormat,
    CapabilityStorageImageWriteWithoutFormat,
    CapabilityGroupNonUniform,
    CapabilityGroupNonUniformVote,
    CapabilityGroupNonUniformArithmetic,
    CapabilityGroupNonUniformBallot,
    CapabilityGroupNonUniformShuffle,
    CapabilityGroupNonUniformShuffleRelative,
    CapabilityGroupNonUniformClustered,
    CapabilityGroupNonUniformQuad,
    CapabilityGroupNonUniformPartitionedNV,
    CapabilityDrawParameters,
    CapabilityStorageBuffer16BitAccess,
    CapabilityUniformAndStorageBuffer16BitAccess,
    CapabilityStoragePushConstant16,
    CapabilityStorageInputOutput16,
    CapabilityStorageBuffer8BitAccess,
    CapabilityUniformAndStorageBuffer8BitAccess,
    CapabilityStoragePushConstant8,
    CapabilityRayQueryKHR,
    CapabilityRayTracingKHR,
    CapabilityRayTraversalPrimitiveCullingKHR,
    CapabilityShaderClockKHR,
    CapabilityQuadControlKHR,
    CapabilityComputeDerivativeGroupQuadsKHR,
    CapabilityComputeDerivativeGroupLinearKHR,
    CapabilityVulkanMemoryModelDeviceScope,
    CapabilityPhysicalStorageBufferAddresses,
    CapabilityFragmentShaderSampleInterlockEXT,
    CapabilityFragmentShaderPixelInterlockEXT,
    CapabilityFragmentShaderShadingRateInterlockEXT,
    CapabilityDemoteToHelperInvocation,
};

typedef struct Trim {
  Module *m;
  Arena *scratch;
  const Inst *inst;
  WordVec declared, kept;
  WordVec extensions; /* Those in use, as offsets into grammar_names. */
  Table seen;
  VEC(WordVec) choices; /* Each must be met by something. */
} Trim;

static bool listed(const uint32_t *words, size_t count, uint32_t word) {
  for (size_t i = 0; i < count; i++)
    if (words[i] == word) return true;
  return false;
}

static bool is_judged(uint32_t capability) { return listed(judged, COUNT_OF(judged), capability); }

static void add_once(Trim *t, WordVec *set, uint32_t word) {
  if (!listed(set->items, set->count, word)) vec_push(t->scratch, set, word);
}

static bool any_implies(const WordVec *set, uint32_t capability) {
  for (uint32_t i = 0; i < set->count; i++)
    if (capability_implies(set->items[i], capability)) return true;
  return false;
}

/* Whether the grammar's alternatives for this instruction are narrowed down elsewhere: by the execution mode, the group
 * operation or the storage class. */
static bool is_loose(const Inst *inst, const Need *need) {
  return inst->op == OpBeginInvocationInterlockEXT || inst->op == OpEndInvocationInterlockEXT ||
         inst->op == OpTypeInt || inst->op == OpTypeFloat ||
         listed(need->capabilities, need->capability_count, CapabilityGroupNonUniformClustered);
}

static void note_choice(Trim *t, const uint32_t *capabilities, uint32_t count, uint32_t keep_count) {
  uint64_t key = hash_mix(hash_bytes(capabilities, count * sizeof *capabilities), keep_count);
  if (table_get(&t->seen, key)) return;
  table_put(t->scratch, &t->seen, key, t);
  WordVec choice = {0};
  for (uint32_t i = 0; i < count; i++) {
    vec_push(t->scratch, &choice, capabilities[i]);
    if (i < keep_count && listed(t->declared.items, t->declared.count, capabilities[i]))
      add_once(t, &t->kept, capabilities[i]);
  }
  vec_push(t->scratch, &t->choices, choice);
}

static void require(Trim *t, uint32_t capability) { note_choice(t, &capability, 1, 1); }

static void note_need(void *context, const Need *need) {
  Trim *t = context;
  uint32_t count = need->capability_count;
  /* A number type's own capability comes first, before those for storing it. */
  uint32_t keep_count = count == 1 || !is_loose(t->inst, need) ? count : inst_is(t->inst, TRAIT_TYPE);
  if (count) note_choice(t, need->capabilities, count, keep_count);
  for (uint32_t i = 0; i < need->extension_count; i++) add_once(t, &t->extensions, need->extensions[i]);
}

static void note_storage(Trim *t, uint32_t contents, uint32_t for_8_bits, uint32_t for_16_bits) {
  if (contents & HOLDS_INT8) require(t, for_8_bits);
  if (contents & (HOLDS_INT16 | HOLDS_FLOAT16)) require(t, for_16_bits);
}

static void note_pointer(Trim *t, const Inst *pointer, bool hides_widths) {
  Inst *pointee = type_pointee(pointer);
  uint32_t contents = pointee && !hides_widths ? type_contents(t->m, pointee) : HOLDS_INT8 | HOLDS_INT16;
  if (pointee) pointee = innermost_element(pointee);
  switch (type_storage(pointer)) {
  case StorageClassInput:
  case StorageClassOutput: note_storage(t, contents & ~(uint32_t)HOLDS_INT8, 0, CapabilityStorageInputOutput16); break;
  case StorageClassPushConstant:
    note_storage(t, contents, CapabilityStoragePushConstant8, CapabilityStoragePushConstant16);
    break;
  case StorageClassUniform:
    if (!pointee || has_decoration(pointee, DecorationBlock))
      note_storage(t, contents, CapabilityUniformAndStorageBuffer8BitAccess,
                   CapabilityUniformAndStorageBuffer16BitAccess);
    else if (has_decoration(pointee, DecorationBufferBlock))
      note_storage(t, contents, CapabilityUniformAndStorageBuffer8BitAccess, CapabilityStorageBuffer16BitAccess);
    break;
  case StorageClassStorageBuffer:
  case StorageClassShaderRecordBufferKHR:
  case StorageClassPhysicalStorageBuffer:
    note_storage(t, contents, CapabilityStorageBuffer8BitAccess, CapabilityStorageBuffer16BitAccess);
    break;
  default: break;
  }
}

static void note_declarations(Trim *t) {
  bool has_encoded_floats = false;
  for_each_global(global, t->m) {
    has_encoded_floats |= global->op == OpTypeFloat && global->count > 1;
    if (!inst_is(global, TRAIT_SPEC_CONSTANT)) continue;
    for_each_use(use, global)
      if (use->user->op != OpSpecConstantComposite && operand_kind(use->user, operand_index(use)) == KindIdScope)
        require(t, CapabilityVulkanMemoryModelDeviceScope);
  }
  for_each_global(global, t->m)
    if (type_is_pointer(global)) note_pointer(t, global, has_encoded_floats);
}

/* Ray flags are a value, which may hold the culling bits unless it is a constant without them. */
static bool may_cull_primitives(const Inst *inst) {
  uint64_t flags;
  if (inst->op != OpTraceRayKHR && inst->op != OpRayQueryInitializeKHR)
    return op_info(inst_op(inst))->number > 4096 && strstr(op_name(inst_op(inst)), "Trace");
  return !constant_bits(inst_arg(inst, inst->op == OpTraceRayKHR ? 1 : 2), &flags) ||
         flags & (RayFlagsSkipTrianglesKHR | RayFlagsSkipAABBsKHR);
}

static void note_node(Inst *node, void *context) {
  Trim *t = context;
  if (node->op == OpCapability || node->op == OpLabel) return;
  visit_needs(t->m, t->inst = node, note_need, t);
  for_each_note(note, node)
    if (inst_is(note, TRAIT_DECORATION)) visit_needs(t->m, t->inst = note, note_need, t);
  if (may_cull_primitives(node)) require(t, CapabilityRayTraversalPrimitiveCullingKHR);
}

static const Requirement *requirement_of(uint32_t capability) {
  static const Requirement none = {0};
  const Enumerant *enumerant = enumerant_from_value(KindCapability, capability);
  return enumerant ? &grammar_requirements[enumerant->requirement] : &none;
}

/* `set`, followed by all that it implies. */
static WordVec with_implied(Trim *t, const WordVec *set) {
  WordVec all = {0};
  for (uint32_t i = 0; i < set->count; i++) add_once(t, &all, set->items[i]);
  for (uint32_t i = 0; i < all.count; i++) {
    const Requirement *r = requirement_of(all.items[i]);
    for (uint32_t k = 0; k < r->capability_count; k++) add_once(t, &all, grammar_numbers[r->capabilities + k]);
  }
  return all;
}

static void meet_choice(Trim *t, const WordVec *choice) {
  for (uint32_t i = 0; i < choice->count; i++)
    if (any_implies(&t->kept, choice->items[i])) return;
  for (uint32_t i = 0; i < choice->count; i++) {
    if (!any_implies(&t->declared, choice->items[i])) continue;
    add_once(t, &t->kept, choice->items[i]);
    return;
  }
}

static void settle_capabilities(Trim *t) {
  WordVec available = with_implied(t, &t->declared);
  for (uint32_t i = 0; i < t->declared.count; i++)
    if (!is_judged(t->declared.items[i])) add_once(t, &t->kept, t->declared.items[i]);
  for (uint32_t i = 0; i < available.count; i++)
    if (!is_judged(available.items[i]) && !any_implies(&t->kept, available.items[i]))
      add_once(t, &t->kept, available.items[i]);
  for (uint32_t i = 0; i < t->choices.count; i++) meet_choice(t, &t->choices.items[i]);
  for (uint32_t i = 0; i < t->declared.count; i++)
    if (!listed(t->kept.items, t->kept.count, t->declared.items[i])) remove_capability(t->m, t->declared.items[i]);
  for (uint32_t i = 0; i < t->kept.count; i++) add_capability(t->m, t->kept.items[i]);
}

static bool is_extension_needed(const Trim *t, uint32_t name) {
  for (uint32_t i = 0; i < t->extensions.count; i++)
    if (strcmp(grammar_names + t->extensions.items[i], grammar_names + name) == 0) return true;
  for_each_in_section(import, t->m, SECTION_IMPORTS)
    if (strcmp(inst_text(import, 0), grammar_names + name) == 0) return true;
  return false;
}

static void settle_extensions(Trim *t) {
  WordVec left = with_implied(t, &t->kept);
  for (uint32_t i = 0; i < left.count; i++) {
    const Requirement *r = requirement_of(left.items[i]);
    if (r->first_version != 0xFF && t->m->version >= SPIRV_VERSION(r->first_version >> 4, r->first_version & 15))
      continue;
    for (uint32_t k = 0; k < r->extension_count; k++) add_once(t, &t->extensions, grammar_numbers[r->extensions + k]);
  }
  for (size_t i = 0; i < COUNT_OF(judged); i++) {
    const Requirement *r = requirement_of(judged[i]);
    for (const uint32_t *name = grammar_numbers + r->extensions;
         name < grammar_numbers + r->extensions + r->extension_count; name++)
      if (!is_extension_needed(t, *name)) remove_extension(t->m, grammar_names + *name);
  }
}

void trim_capabilities(Module *m, PassCall *call) {
  (void)call;
  /* What it is linked with may rely on them. */
  if (has_capability(m, CapabilityLinkage)) return;
  Trim t = {.m = m, .scratch = scratch_open(m)};
  for_each_in_section(capability, m, SECTION_CAPABILITIES)
    if (capability->op == OpCapability) add_once(&t, &t.declared, inst_word(capability, 0));
  visit_nodes(m, note_node, &t);
  note_declarations(&t);
  settle_capabilities(&t);
  settle_extensions(&t);
  scratch_close(t.scratch);
}
