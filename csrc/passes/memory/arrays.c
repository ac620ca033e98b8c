/* A local that is written once, as a copy of something that never changes, need not be a copy.
 *
 * Readers of a copy of read-only memory read the original. A copy of a constant takes it as its initializer, and all
 * such tables of one constant are one variable.
 */
#include "passes/memory/locals.h"

/* A place in memory: a pointer, and constant indices below it. */
typedef struct Source {
  Inst *pointer;
  uint32_t count;
  Operand indices[MAX_DERIVATION];
} Source;

static bool push_index(Source *source, Operand index) {
  if (source->count == MAX_DERIVATION) return false;
  source->indices[source->count++] = index;
  return true;
}

/* Chains are taken apart, so that members loaded one by one have a common start. */
static bool trace_pointer(Inst *pointer, Source *source, uint32_t depth) {
  if (!is_selection(pointer)) {
    *source = (Source){pointer};
    return pointer->op == OpVariable;
  }
  if (depth == MAX_DERIVATION || !trace_pointer(inst_arg(pointer, 0), source, depth + 1)) return false;
  for (uint32_t i = 1; i < pointer->count; i++) {
    int64_t index;
    bool is_literal = constant_index(inst_arg(pointer, i), &index) && (uint64_t)index <= INT32_MAX;
    if (!push_index(source, is_literal ? WORD(index) : ID(inst_arg(pointer, i)))) return false;
  }
  return true;
}

static Inst *source_type(const Source *source) {
  Inst *type = variable_content(source->pointer);
  for (uint32_t i = 0; type && i < source->count; i++)
    type = type_member(type, source->indices[i].def ? 0 : source->indices[i].bits);
  return type;
}

static bool trace_value(Module *m, Inst *value, Source *source, uint32_t *budget, uint32_t depth);

/* Member `i` of what a construct, or a run of inserts, has built. */
static Inst *built_member(Inst *value, uint32_t i, uint32_t *budget) {
  for (; value->op == OpCompositeInsert && value->count == 3 && *budget; value = inst_arg(value, 1), --*budget)
    if (inst_word(value, 2) == i) return inst_arg(value, 0);
  return value->op == OpCompositeConstruct && value->count == type_member_count(value->type) ? inst_arg(value, i)
                                                                                             : NULL;
}

static bool trace_members(Module *m, Inst *value, Source *source, uint32_t *budget, uint32_t depth) {
  uint64_t count = type_member_count(value->type);
  for (uint32_t i = 0; i < count; i++) {
    Source member;
    Inst *part = built_member(value, i, budget);
    if (!part || !trace_value(m, part, &member, budget, depth + 1) || !member.count) return false;
    if (!operands_equal(&member.indices[--member.count], &WORD(i), 1)) return false;
    if (!i) *source = member;
    if (member.pointer != source->pointer || member.count != source->count ||
        !operands_equal(member.indices, source->indices, member.count))
      return false;
  }
  const Inst *type = count ? source_type(source) : NULL;
  return type && type->op == value->type->op && type_member_count(type) == count;
}

/* Where `value` is a copy of, layout aside. */
static bool trace_value(Module *m, Inst *value, Source *source, uint32_t *budget, uint32_t depth) {
  if (!*budget || depth == MAX_DERIVATION) return false;
  --*budget;
  switch (value->op) {
  case OpLoad: return is_plain_access(m, value) && trace_pointer(inst_arg(value, 0), source, 0);
  case OpCopyObject:
  case OpCopyLogical: return trace_value(m, inst_arg(value, 0), source, budget, depth + 1);
  case OpCompositeConstruct:
  case OpCompositeInsert: return trace_members(m, value, source, budget, depth);
  case OpCompositeExtract:
    if (!trace_value(m, inst_arg(value, 0), source, budget, depth + 1)) return false;
    for (uint32_t i = 1; i < value->count; i++)
      if (!push_index(source, value->operands[i])) return false;
    return true;
  default: return false;
  }
}

/* Also what the module could write but does not, if no other invocation can. */
static bool never_changes(Module *m, Inst *variable) {
  if (is_read_only(m, variable)) return true;
  return !is_shared_memory(m, variable) && !(classify_uses(variable) & (USE_STORE | USE_ESCAPE));
}

static bool is_only_read_after(const Inst *pointer, const Inst *store, uint32_t depth) {
  for_each_use(use, pointer) {
    const Inst *user = use->user;
    if (user == store) continue;
    if (is_selection(user)) {
      if (depth == MAX_DERIVATION || !is_only_read_after(user, store, depth + 1)) return false;
      continue;
    }
    bool reads = (user->op == OpLoad && !(access_mask(user) & MemoryAccessVolatile)) ||
                 ((is_interpolation(user) || user->op == OpImageTexelPointer) && use == user->operands);
    if (!reads || (store && !available_at(store, user))) return false;
  }
  return true;
}

/* The store that sets `variable` once and for all, or NULL. */
static Inst *sole_store(Module *m, Function *fn, const Inst *variable) {
  Inst *store = NULL;
  for_each_use(use, variable)
    if (use->user->op == OpStore && use == use->user->operands) store = use->user;
  if (!store || !is_plain_access(m, store)) return NULL;
  require_flow(m, fn);
  return is_only_read_after(variable, store, 0) ? store : NULL;
}

/* Gives each reader of `old` a chain of its own into `source`, so that it stands where its indices are at hand. */
static void redirect(Module *m, Inst *old, const Source *source, InstVec *indices, Arena *scratch) {
  while (old->uses) {
    Inst *user = old->uses->user;
    uint32_t depth = indices->count;
    if (is_selection(user)) {
      for (uint32_t i = 1; i < user->count; i++) vec_push(scratch, indices, inst_arg(user, i));
      redirect(m, user, source, indices, scratch);
      indices->count = depth;
      inst_remove(m, user);
      continue;
    }
    Inst *type = variable_content(source->pointer);
    for (uint32_t i = 1; i < depth; i++) {
      int64_t index = 0;
      constant_index(indices->items[i], &index);
      type = type_member(type, (uint64_t)index);
    }
    Builder b = builder_before(m, user);
    Inst *pointer = source->pointer;
    if (depth > 1)
      pointer = emit_ids(&b, OpAccessChain, type_pointer(m, variable_storage(pointer), type), indices->items, depth);
    if (depth > 1 && (old->flags | user->flags) & INST_NON_UNIFORM)
      decorate(m, pointer, WHOLE, DecorationNonUniform, NULL, 0);
    if (user->op != OpLoad || user->type == type) inst_set_arg(m, user, 0, pointer);
    else inst_replace(m, user, emit_as_type(&b, emit_load(&b, pointer), user->type));
  }
}

static bool has_non_uniform_index(const Source *source) {
  for (uint32_t i = 0; i < source->count; i++)
    if (source->indices[i].def && source->indices[i].def->flags & INST_NON_UNIFORM) return true;
  return false;
}

/* A local is how a shader gets round the rule that push constants and buffer descriptors take only uniform indices. */
static bool needs_uniform_indices(const Source *source) {
  if (variable_storage(source->pointer) == StorageClassPushConstant) return true;
  return !source->count && pointer_space(source->pointer) == SPACE_BUFFER &&
         is_array(variable_content(source->pointer));
}

static void propagate_copy(Module *m, Inst *variable, Inst *store, Arena *scratch) {
  Source source;
  uint32_t budget = 1 << 18;
  Inst *value = inst_arg(store, 1);
  if (!trace_value(m, value, &source, &budget, 0) || source.pointer == variable || !never_changes(m, source.pointer))
    return;
  if (!source_type(&source) || has_non_uniform_index(&source) || value->flags & INST_NON_UNIFORM) return;
  if (needs_uniform_indices(&source) && classify_uses(variable) & USE_DYNAMIC) return;
  InstVec indices = {0};
  vec_push(scratch, &indices, source.pointer);
  for (uint32_t i = 0; i < source.count; i++)
    vec_push(scratch, &indices,
             source.indices[i].def ? source.indices[i].def : make_u32(m, (uint32_t)source.indices[i].bits));
  inst_remove(m, store);
  redirect(m, variable, &source, &indices, scratch);
  remove_with_stores(m, variable);
}

static void share_table(Module *m, Inst *variable, NodeMap *tables) {
  Inst *first = map_get(tables, variable_initializer(variable));
  if (!first) map_put(tables, variable_initializer(variable), variable);
  else if (first->type == variable->type && decorations_equal(first, variable)) inst_replace(m, variable, first);
}

/* A constant with an undefined member is no initializer. */
static bool is_table(const Inst *value, uint32_t depth) {
  if (value->op == OpConstantComposite && depth < 4) {
    for_each_arg(member, value)
      if (!is_table(member, depth + 1)) return false;
    return true;
  }
  return is_constant(value) && value->op != OpConstantComposite;
}

void propagate_arrays(Module *m, Function *fn, PassCall *call) {
  if (!(call->work & WORK_PROPAGATE_ARRAYS)) return;
  Arena *scratch = scratch_open(m);
  NodeMap *tables = map_new(scratch);
  for_each_local(variable, fn) {
    if (variable->op != OpVariable || variable->flags & INST_OPAQUE) continue;
    assemble_stores(m, variable, scratch);
    Inst *store = sole_store(m, fn, variable);
    if (store && (map_get(tables, inst_arg(store, 1)) || is_table(inst_arg(store, 1), 0)) &&
        inst_arg(store, 1)->type == variable_content(variable)) {
      inst_rewrite(m, variable, OpVariable, OPERANDS(WORD(StorageClassFunction), store->operands[1]));
      inst_remove(m, store);
    } else if (store) {
      propagate_copy(m, variable, store, scratch);
      continue;
    }
    if (variable_initializer(variable) && is_only_read_after(variable, NULL, 0)) share_table(m, variable, tables);
  }
  scratch_close(scratch);
}
