#include "analysis/memory.h"

#include "analysis/effects.h"

/* A longer derivation is cut short, which only loses precision. */
enum { MAX_STEPS = 24 };

typedef enum VariableFacts {
  VARIABLE_READ_ONLY = 1 << 0,
  VARIABLE_VOLATILE = 1 << 1,
  VARIABLE_COHERENT = 1 << 2,
  VARIABLE_OVERLAID = 1 << 3, /* Another variable may be the same memory. */
} VariableFacts;

static Inst *derived_from(const Inst *pointer) {
  if (inst_is(pointer, TRAIT_ACCESS_CHAIN)) return inst_arg(pointer, 0);
  switch (pointer->op) {
  case OpUntypedAccessChainKHR:
  case OpUntypedInBoundsAccessChainKHR:
  case OpUntypedPtrAccessChainKHR:
  case OpUntypedInBoundsPtrAccessChainKHR: return inst_arg(pointer, 1);
  case OpCopyObject:
  case OpBitcast:
  case OpPtrCastToGeneric:
  case OpGenericCastToPtr:
  case OpRawAccessChainNV: return type_is_pointer(inst_arg(pointer, 0)->type) ? inst_arg(pointer, 0) : NULL;
  default: return NULL;
  }
}

Inst *pointer_root(Inst *pointer) {
  Inst *base;
  for (int steps = 0; steps < MAX_STEPS && (base = derived_from(pointer)); steps++) pointer = base;
  return pointer;
}

static bool is_declared_unwritable(const Inst *variable, const Inst *block) {
  if (has_decoration(variable, DecorationNonWritable)) return true;
  if (!block || block->op != OpTypeStruct) return false;
  uint32_t members = 0;
  for_each_note(note, block) members += note_is_on_member(note) && note_decoration(note) == DecorationNonWritable;
  return members == block->count;
}

static bool is_only_loaded(const Inst *variable) {
  for_each_use(use, variable)
    if (use->user->op != OpLoad) return false;
  return true;
}

static bool is_read_only_variable(const Module *m, const Inst *variable, uint32_t facts) {
  const Inst *block = innermost_element(variable_content(variable));
  if (facts & VARIABLE_VOLATILE) return false;
  switch (variable_storage(variable)) {
  case StorageClassUniformConstant:
  case StorageClassPushConstant:
  case StorageClassShaderRecordBufferKHR:
  case StorageClassInput: return true;
  case StorageClassUniform:
    if (block && (block->op == OpTypeStruct ? has_decoration(block, DecorationBlock) : is_only_loaded(variable)))
      return true;
    break;
  case StorageClassStorageBuffer: break;
  default: return has_decoration(variable, DecorationConstant);
  }
  bool has_addresses = addressing_model(m) != AddressingModelLogical && !has_decoration(variable, DecorationRestrict);
  return !(facts & (VARIABLE_COHERENT | VARIABLE_OVERLAID)) && !has_addresses &&
         is_declared_unwritable(variable, block);
}

static uint32_t decorated_facts(Module *m, const Inst *root, Inst *content) {
  uint32_t contents = content ? type_contents(m, content) : 0;
  uint32_t facts =
      (contents & HOLDS_VOLATILE ? VARIABLE_VOLATILE : 0) | (contents & HOLDS_COHERENT ? VARIABLE_COHERENT : 0);
  if (!(root->flags & INST_DECORATED)) return facts;
  for_each_note(note, root) {
    uint32_t decoration = note_decoration(note);
    if (decoration == DecorationVolatile) facts |= VARIABLE_VOLATILE;
    if (decoration == DecorationCoherent) facts |= VARIABLE_COHERENT;
    if (decoration == DecorationAliased) facts |= VARIABLE_OVERLAID;
  }
  return root->flags & INST_OPAQUE ? facts | VARIABLE_VOLATILE | VARIABLE_OVERLAID : facts;
}

static void find_shared_binding(Arena *scratch, Table *bindings, Inst *variable) {
  uint32_t binding = decoration_word(variable, WHOLE, DecorationBinding, UINT32_MAX);
  if (binding == UINT32_MAX) return;
  uint64_t key = (uint64_t)decoration_word(variable, WHOLE, DecorationDescriptorSet, 0) << 32 | binding;
  Inst *twin = table_get(bindings, key);
  if (!twin) {
    table_add(scratch, bindings, key, variable);
    return;
  }
  twin->extras->facts |= VARIABLE_OVERLAID;
  variable->extras->facts |= VARIABLE_OVERLAID;
}

static void study_variables(Module *m) {
  Arena *scratch = scratch_open(m);
  Table bindings = {0};
  InstVec variables = {0};
  for_each_global(variable, m) {
    if (!inst_is(variable, TRAIT_VARIABLE)) continue;
    vec_push(scratch, &variables, variable);
    Inst *content = variable_content(variable);
    uint32_t facts = decorated_facts(m, variable, content);
    uint32_t storage = variable_storage(variable);
    if (storage == StorageClassWorkgroup && (!content || has_decoration(innermost_element(content), DecorationBlock)))
      facts |= VARIABLE_OVERLAID;
    inst_extras(m, variable)->facts = facts;
    if (storage == StorageClassUniform || storage == StorageClassStorageBuffer)
      find_shared_binding(scratch, &bindings, variable);
  }
  for (uint32_t i = 0; i < variables.count; i++) {
    Extras *extras = variables.items[i]->extras;
    if (is_read_only_variable(m, variables.items[i], extras->facts)) extras->facts |= VARIABLE_READ_ONLY;
  }
  m->variable_epoch = m->declaration_epoch;
  scratch_close(scratch);
}

static uint32_t root_facts(Module *m, Inst *root) {
  if (!inst_is(root, TRAIT_VARIABLE))
    return decorated_facts(m, root, type_is_pointer(root->type) ? type_pointee(root->type) : NULL);
  /* Nothing else can see a local, whatever its type says. */
  if (root->parent) return decorated_facts(m, root, NULL) & VARIABLE_VOLATILE;
  if (m->variable_epoch != m->declaration_epoch) study_variables(m);
  return root->extras->facts;
}

bool is_read_only(Module *m, Inst *pointer) {
  Inst *root = pointer_root(pointer);
  if (inst_is(root, TRAIT_VARIABLE)) return !root->parent && root_facts(m, root) & VARIABLE_READ_ONLY;
  uint32_t storage = type_storage(root->type);
  return storage == StorageClassUniformConstant || storage == StorageClassPushConstant;
}

bool is_in_bounds(Inst *pointer) {
  for (int steps = 0; steps < MAX_STEPS && is_plain_chain(pointer); steps++) {
    const Inst *type = type_pointee(inst_arg(pointer, 0)->type);
    for (uint32_t i = 1; i < pointer->count; i++) {
      int64_t index;
      if (!type || !constant_index(inst_arg(pointer, i), &index) || (uint64_t)index >= type_member_count(type))
        return false;
      type = type_member(type, (uint64_t)index);
    }
    pointer = inst_arg(pointer, 0);
  }
  return inst_is(pointer, TRAIT_VARIABLE);
}

static bool has_varying_index(const Inst *chain, uint32_t end) {
  for (uint32_t i = 1; i < MIN(end, chain->count); i++)
    if (inst_arg(chain, i)->parent) return true;
  return false;
}

static bool is_uniformly_indexed(const Inst *pointer) {
  uint32_t storage = type_storage(pointer->type);
  bool is_resource =
      storage == StorageClassUniformConstant || storage == StorageClassUniform || storage == StorageClassStorageBuffer;
  if (!is_resource && storage != StorageClassPushConstant) return false;
  for (int steps = 0; steps < MAX_STEPS && (is_plain_chain(pointer) || pointer->op == OpCopyObject); steps++) {
    const Inst *base = inst_arg(pointer, 0);
    if (is_resource && pointer->flags & INST_NON_UNIFORM) return false;
    if (!is_resource && has_varying_index(pointer, pointer->count)) return true;
    /* A buffer's first index is a constant unless it picks a descriptor. */
    if (base->op == OpVariable) return has_varying_index(pointer, 2);
    pointer = base;
  }
  return false;
}

static bool leads_to_resource(const Inst *value) {
  if (value->op == OpLoad) return type_storage(inst_arg(value, 0)->type) == StorageClassUniformConstant;
  return value->op == OpSampledImage || value->op == OpImage || value->op == OpImageTexelPointer;
}

static bool takes_uniform_resource(const Inst *inst, uint32_t depth) {
  for_each_arg(arg, inst) {
    if (!inst_block(arg) || !arg->type) continue;
    if (leads_to_resource(arg) ? depth && !(arg->flags & INST_NON_UNIFORM) && takes_uniform_resource(arg, depth - 1)
                               : type_is_pointer(arg->type) && is_uniformly_indexed(arg))
      return true;
  }
  return false;
}

bool needs_uniform_index(const Inst *inst) {
  enum { HANDLE_STEPS = 3 }; /* A load, OpSampledImage and OpImage. */
  return is_plain_chain(inst) ? is_uniformly_indexed(inst) : takes_uniform_resource(inst, HANDLE_STEPS);
}

bool is_bound_to_chain(const Module *m, const Inst *value) {
  return m->structured && inst_is(value, TRAIT_ACCESS_CHAIN);
}

uint32_t access_mask(const Inst *access) {
  uint32_t at = access->op == OpLoad ? 1 : access->op == OpCopyMemorySized ? 3 : 2;
  if (access->count <= at) return 0;
  uint32_t mask = inst_word(access, at);
  if (access->op == OpLoad || access->op == OpStore) return mask;
  for (uint32_t i = at + 1; i < access->count; i++)
    if (operand_kind(access, i) == KindMemoryAccess) mask |= inst_word(access, i);
  return mask;
}

/* A parameter or variable pointer into a buffer may stand for any buffer, and the decorations are on those. */
static uint32_t pointer_facts(Module *m, Inst *pointer) {
  Inst *root = pointer_root(pointer);
  uint32_t facts = root_facts(m, root);
  if (inst_is(root, TRAIT_VARIABLE) || !m->structured || memory_model(m) == MemoryModelVulkan) return facts;
  uint32_t storage = type_storage(root->type);
  bool is_hidden =
      storage == StorageClassStorageBuffer || storage == StorageClassUniform || storage == StorageClassInput;
  return is_hidden ? facts | VARIABLE_COHERENT : facts;
}

AccessKind access_kind(Module *m, const Inst *access) {
  uint32_t mask = access_mask(access);
  uint32_t facts = pointer_facts(m, inst_arg(access, 0));
  if (access->op != OpLoad && access->op != OpStore) facts |= pointer_facts(m, inst_arg(access, 1));
  if (mask & MemoryAccessVolatile || facts & VARIABLE_VOLATILE || access->flags & INST_OPAQUE) return ACCESS_VOLATILE;
  bool synchronizes = mask & (MemoryAccessMakePointerAvailable | MemoryAccessMakePointerVisible);
  return synchronizes || facts & VARIABLE_COHERENT ? ACCESS_COHERENT : ACCESS_PLAIN;
}

MemorySpace pointer_space(Inst *pointer) {
  uint32_t storage = type_storage(pointer->type);
  /* Casts, and code that awaits legalization, hide the class behind another. */
  if (storage == StorageClassGeneric || pointer->op != OpVariable) storage = type_storage(pointer_root(pointer)->type);
  switch (storage) {
  case StorageClassFunction: return SPACE_FUNCTION;
  case StorageClassPrivate: return SPACE_PRIVATE;
  case StorageClassOutput: return SPACE_OUTPUT;
  case StorageClassWorkgroup: return SPACE_WORKGROUP;
  case StorageClassUniform:
  case StorageClassStorageBuffer:
  case StorageClassPhysicalStorageBuffer:
  case StorageClassCrossWorkgroup:
  case StorageClassDeviceOnlyINTEL:
  case StorageClassHostOnlyINTEL:
  case StorageClassImage: return SPACE_BUFFER;
  case StorageClassUniformConstant:
  case StorageClassPushConstant:
  case StorageClassInput: return SPACE_CONSTANT;
  case StorageClassGeneric: return SPACE_ANY;
  default: return SPACE_OTHER;
  }
}

static bool is_restricted_parameter(const Inst *root) {
  return root->op == OpFunctionParameter && has_attribute(root, FunctionParameterAttributeNoAlias);
}

bool is_distinct_root(Module *m, Inst *root) {
  if (!inst_is(root, TRAIT_VARIABLE)) return is_restricted_parameter(root);
  /* Payloads and attributes share storage between declarations. */
  return !(root_facts(m, root) & VARIABLE_OVERLAID) && pointer_space(root) != SPACE_OTHER;
}

bool has_overlapping_elements(Module *m, Inst *root) {
  const Inst *content = root->op == OpVariable ? variable_content(root) : NULL;
  return content && is_array(content) && pointer_space(root) == SPACE_BUFFER && !is_distinct_root(m, root);
}

static bool is_identified(const Inst *root) { return inst_is(root, TRAIT_VARIABLE) || root->op == OpFunctionParameter; }
static bool is_local(const Inst *root) { return inst_is(root, TRAIT_VARIABLE) && root->parent; }

bool roots_may_alias(Module *m, Inst *a, Inst *b) {
  if (a == b) return true;
  MemorySpace space_a = pointer_space(a);
  MemorySpace space_b = pointer_space(b);
  if (space_a != space_b && space_a != SPACE_ANY && space_b != SPACE_ANY) return false;
  if (!is_identified(a) || !is_identified(b)) return true;
  if (is_local(a) || is_local(b) || is_restricted_parameter(a) || is_restricted_parameter(b)) return false;
  if (a->op == OpFunctionParameter || b->op == OpFunctionParameter) return true;
  return !is_distinct_root(m, a) && !is_distinct_root(m, b);
}

/* The indices that lead from `base`, last first. The final one steps over whole pointees, and NULL stands for 0. */
typedef struct Path {
  Inst *base;
  uint32_t count;
  Inst *indices[MAX_STEPS + 1];
} Path;

static void trace(Path *path, Inst *pointer) {
  Inst *element = NULL;
  path->count = 0;
  for (int steps = 0; steps < MAX_STEPS && !element; steps++) {
    if (pointer->op != OpCopyObject && !inst_is(pointer, TRAIT_ACCESS_CHAIN)) break;
    if (path->count + pointer->count > MAX_STEPS) break;
    uint32_t first = chain_first_index(pointer);
    for (uint32_t i = pointer->count; i-- > first;) path->indices[path->count++] = inst_arg(pointer, i);
    int64_t step;
    if (first == 2 && !(constant_index(inst_arg(pointer, 1), &step) && step == 0)) element = inst_arg(pointer, 1);
    pointer = inst_arg(pointer, 0);
  }
  path->indices[path->count++] = element;
  path->base = pointer;
}

/* Splits an index into a value, NULL for none, and a constant offset. */
static const Inst *split_index(const Inst *index, int64_t *offset) {
  *offset = 0;
  if (!index || constant_index(index, offset)) return NULL;
  return index->op == OpIAdd && constant_index(inst_arg(index, 1), offset) ? inst_arg(index, 0) : index;
}

Alias pointer_alias(Module *m, Inst *a, Inst *b) {
  if (a == b) return ALIAS_SAME;
  if (!roots_may_alias(m, pointer_root(a), pointer_root(b))) return ALIAS_NEVER;
  Path first;
  Path second;
  trace(&first, a);
  trace(&second, b);
  if (first.base != second.base || has_overlapping_elements(m, first.base)) return ALIAS_MAYBE;
  bool same = first.count == second.count;
  for (uint32_t i = 1; i <= MIN(first.count, second.count); i++) {
    int64_t offset_a;
    int64_t offset_b;
    if (split_index(first.indices[first.count - i], &offset_a) !=
        split_index(second.indices[second.count - i], &offset_b)) {
      /* C lets an index run on into the next row. */
      if (!m->structured) return ALIAS_MAYBE;
      same = false;
    } else if (offset_a != offset_b) {
      return m->structured || i == first.count || i == second.count || (is_in_bounds(a) && is_in_bounds(b))
                 ? ALIAS_NEVER
                 : ALIAS_MAYBE;
    }
  }
  return same ? ALIAS_SAME : ALIAS_MAYBE;
}

bool is_shared_memory(Module *m, Inst *pointer) {
  MemorySpace space = pointer_space(pointer);
  return space != SPACE_FUNCTION && space != SPACE_PRIVATE && !is_read_only(m, pointer);
}

/* In a shader, a local is reached only through operands. */
static bool is_handed(Module *m, const Inst *inst, Inst *pointer) {
  Inst *root = pointer_root(pointer);
  for_each_arg(arg, inst)
    if (arg->type && type_is_pointer(arg->type) && !is_function(arg) && roots_may_alias(m, pointer_root(arg), root))
      return true;
  return false;
}

static bool may_touch(Module *m, const Inst *inst, uint32_t effects, Inst *pointer) {
  MemorySpace space = pointer_space(pointer);
  if (is_handed(m, inst, pointer)) return true;
  if (inst->op == OpFunctionCall || effects == EFFECT_ALL) return space != SPACE_FUNCTION || !m->structured;
  if (effects & EFFECT_ORDERS) return is_shared_memory(m, pointer);
  /* A texel buffer may be a view of a storage buffer. */
  return space == SPACE_BUFFER || space == SPACE_ANY ? inst->op == OpImageRead || inst->op == OpImageWrite : false;
}

bool may_write(Module *m, const Inst *inst, Inst *pointer) {
  uint32_t effects = inst_effects(m, inst);
  if (!(effects & (EFFECT_WRITES | EFFECT_ORDERS)) || is_read_only(m, pointer)) return false;
  if (inst->op == OpStore || inst->op == OpCopyMemory)
    return pointer_alias(m, inst_arg(inst, 0), pointer) != ALIAS_NEVER;
  return may_touch(m, inst, effects, pointer);
}

bool may_read(Module *m, const Inst *inst, Inst *pointer) {
  uint32_t effects = inst_effects(m, inst);
  if (!(effects & (EFFECT_READS | EFFECT_ORDERS))) return false;
  if (inst->op == OpLoad || inst->op == OpCopyMemory)
    return pointer_alias(m, inst_arg(inst, inst->op == OpCopyMemory), pointer) != ALIAS_NEVER;
  return may_touch(m, inst, effects, pointer);
}
