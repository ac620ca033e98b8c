/* Storage class inference. A Generic pointer that can only come from casts out of one storage class takes that class,
 * and is cast back only for the users that need it so.
 *
 *     %g = OpPtrCastToGeneric %local            %p = OpAccessChain %local %i
 *     %p = OpAccessChain %g %i           =>     %v = OpLoad %p
 *     %v = OpLoad %p
 *
 * The search is optimistic, so that a pointer which a loop advances is inferred too.
 */
#include "ir/walk.h"
#include "passes/kernels/kernels.h"

typedef struct Inference {
  Module *m;
  Arena *scratch;
  NodeMap *classes; /* One more than the storage class. */
  InstVec pointers, pending;
} Inference;

static bool is_generic(const Inst *value) {
  return value->type && value->type->op == OpTypePointer && type_storage(value->type) == StorageClassGeneric;
}

/* Whether `user` points where its Generic operands do. */
static bool forwards(const Inst *user) {
  return is_generic(user) && !(user->flags & INST_OPAQUE) &&
         (inst_is(user, TRAIT_ACCESS_CHAIN) || user->op == OpBitcast || user->op == OpCopyObject || user->op == OpPhi ||
          user->op == OpSelect);
}

static uint32_t class_of(const Inference *n, const Inst *value) {
  return map_number(n->classes, value) ? (uint32_t)map_number(n->classes, value) - 1 : StorageClassGeneric;
}

static void meet(Inference *n, Inst *pointer, uint32_t storage) {
  if (!map_number(n->classes, pointer)) vec_push(n->scratch, &n->pointers, pointer);
  else if (class_of(n, pointer) == storage || class_of(n, pointer) == StorageClassGeneric) return;
  else storage = StorageClassGeneric;
  map_put_number(n->classes, pointer, storage + 1);
  vec_push(n->scratch, &n->pending, pointer);
}

static void propagate(Inference *n) {
  while (n->pending.count) {
    const Inst *pointer = vec_pop(&n->pending);
    for_each_use(use, pointer)
      if (forwards(use->user)) meet(n, use->user, class_of(n, pointer));
  }
}

/* Whatever also has a source that no cast reaches stays Generic. */
static void give_up_on_mixed(Inference *n) {
  for (uint32_t i = 0; i < n->pointers.count; i++) {
    Inst *pointer = n->pointers.items[i];
    for_each_arg(arg, pointer)
      if (is_generic(arg) && !is_undef(arg) && !map_number(n->classes, arg)) meet(n, pointer, StorageClassGeneric);
  }
  propagate(n);
}

static bool takes_any_class(const Inference *n, const Operand *use) {
  const Inst *user = use->user;
  switch (user->op) {
  case OpLoad:
  case OpCopyMemory:
  case OpCopyMemorySized: return true;
  case OpStore: return operand_index(use) == 0;
  default: return class_of(n, user) != StorageClassGeneric;
  }
}

static void retype(Inference *n, Inst *pointer, uint32_t storage) {
  Module *m = n->m;
  Inst *generic_type = pointer->type;
  Inst *specific = pointer->op == OpPtrCastToGeneric ? inst_arg(pointer, 0) : pointer;
  Inst *generic = pointer->op == OpPtrCastToGeneric ? pointer : NULL;
  if (!generic) inst_set_type(m, pointer, type_pointer(m, storage, type_pointee(generic_type)));
  for (uint32_t i = 0; !generic && i < pointer->count; i++) {
    const Inst *arg = inst_arg(pointer, i);
    if (is_undef(arg) && is_generic(arg))
      inst_set_arg(m, pointer, i, make_undef(m, type_pointer(m, storage, type_pointee(arg->type))));
  }
  for_each_use(use, pointer) {
    Inst *user = use->user;
    if (user == generic) continue;
    if (takes_any_class(n, use)) {
      use_set(m, use, specific);
    } else if (user->op == OpGenericCastToPtr && user->type == specific->type) {
      inst_replace(m, user, specific);
    } else if (pointer->op != OpPtrCastToGeneric) {
      Builder b = builder_after(m, pointer);
      if (!generic) generic = EMIT(&b, OpPtrCastToGeneric, generic_type, ID(pointer));
      use_set(m, use, generic);
    }
  }
  if (generic && !generic->uses) inst_remove(m, generic);
}

/* A phi or select needs the very type of its operands, and pointer types can have twins. */
static bool has_usual_type(Module *m, const Inst *pointer) {
  const Inst *type = pointer->type;
  return type->op == OpTypePointer && type == intern_find(m, OpTypePointer, NULL, type->operands, type->count);
}

void infer_storage_classes(Module *m, Function *fn) {
  Arena *scratch = scratch_open(m);
  Inference n = {m, scratch, map_new(scratch)};
  for_each_in_function(inst, fn) if (inst->op == OpPtrCastToGeneric && is_generic(inst) &&
                                     has_usual_type(m, inst_arg(inst, 0)))
      meet(&n, inst, type_storage(inst_arg(inst, 0)->type));
  propagate(&n);
  give_up_on_mixed(&n);
  for (uint32_t i = 0; i < n.pointers.count; i++) {
    Inst *pointer = n.pointers.items[i];
    if (class_of(&n, pointer) != StorageClassGeneric) retype(&n, pointer, class_of(&n, pointer));
  }
  scratch_close(scratch);
}
