#include "passes/memory/locals.h"

static uint32_t classify_indices(const Inst *chain) {
  const Inst *type = type_pointee(inst_arg(chain, 0)->type);
  for (uint32_t i = 1; i < chain->count; i++) {
    int64_t index = 0;
    if (!type) return USE_ESCAPE;
    if (!constant_index(inst_arg(chain, i), &index)) {
      if (type->op != OpTypeVector) return USE_DYNAMIC;
    } else if ((uint64_t)index >= type_member_count(type) || index > UINT32_MAX) {
      return USE_DYNAMIC;
    }
    type = type_member(type, (uint64_t)index);
  }
  return type == type_pointee(chain->type) ? 0 : USE_ESCAPE;
}

static uint32_t classify_access(const Operand *use) {
  const Inst *user = use->user;
  const Inst *content = type_pointee(use->def->type);
  if (user->flags & INST_OPAQUE) return USE_ESCAPE;
  switch (user->op) {
  case OpLoad: return user->type != content || access_mask(user) & MemoryAccessVolatile ? USE_ESCAPE : USE_LOAD;
  case OpStore:
    if (use != user->operands || inst_arg(user, 1)->type != content) return USE_ESCAPE;
    return access_mask(user) & MemoryAccessVolatile ? USE_ESCAPE : USE_STORE;
  case OpCopyMemory:
    if (user->count > 2 || type_pointee(inst_arg(user, 0)->type) != type_pointee(inst_arg(user, 1)->type))
      return USE_ESCAPE;
    return USE_COPY | (use == user->operands ? USE_STORE : USE_LOAD);
  case OpImageTexelPointer: return USE_LOAD | USE_DYNAMIC;
  default: return is_lifetime(user) ? 0 : USE_ESCAPE;
  }
}

static uint32_t classify(const Inst *pointer, uint32_t depth) {
  uint32_t kinds = 0;
  for (const Operand *use = pointer->uses; use; use = use->next) {
    const Inst *user = use->user;
    if (!is_selection(user)) kinds |= classify_access(use);
    else if (depth == MAX_DERIVATION || user->flags & INST_OPAQUE) kinds |= USE_ESCAPE;
    else kinds |= USE_PART | classify_indices(user) | classify(user, depth + 1);
  }
  return kinds;
}

uint32_t classify_uses(const Inst *pointer) {
  bool pinned =
      pointer->flags & INST_OPAQUE || has_decoration(pointer, DecorationVolatile) || !type_pointee(pointer->type);
  return pinned ? USE_ESCAPE | USE_LOAD | USE_STORE : classify(pointer, 0);
}

void remove_with_stores(Module *m, Inst *pointer) {
  while (pointer->uses) {
    Inst *user = pointer->uses->user;
    if (is_selection(user)) remove_with_stores(m, user);
    else inst_remove(m, user);
  }
  if (first_mention(pointer)) forget_declarations(m, pointer);
  inst_remove(m, pointer);
}

void expand_copies(Module *m, Inst *pointer) {
  for (Operand *use = pointer->uses; use;) {
    Inst *user = use->user;
    while (use && use->user == user) use = use->next;
    if (is_selection(user)) expand_copies(m, user);
    if (user->op != OpCopyMemory) continue;
    Builder b = builder_before(m, user);
    emit_store(&b, inst_arg(user, 0), emit_load(&b, inst_arg(user, 1)));
    inst_remove(m, user);
  }
}

void forward_load(Module *m, Inst *load, Inst *value) {
  if (value->op == OpSampledImage && value->parent != load->parent) {
    value = inst_clone(m, value, NULL);
    inst_insert_before(m, value, load);
  }
  inst_replace(m, load, value);
}
