/* Repairs of pointers. An HLSL front end types each pointer as if it led to a local, and passes any of them to a call.
 */
#include "ir/retype.h"
#include "ir/walk.h"
#include "passes/interface/variables.h"
#include "passes/legalize/legalize.h"

/* The most values that converting between two layouts may take apart. */
enum { MAX_CONVERTED = 65000 };

typedef struct Repair {
  Module *m;
  Arena *scratch;
  NodeMap *seen;
  InstVec pending; /* Their types are right, and their users' may not be. */
} Repair;

static bool match_within(const Inst *a, const Inst *b, uint32_t depth, uint64_t *budget) {
  if (a == b) return true;
  uint64_t count = type_member_count(a);
  if (a->op != b->op || (a->op != OpTypeStruct && !is_fixed_array(a)) || count != type_member_count(b) ||
      depth > MAX_TYPE_DEPTH || count > *budget)
    return false;
  *budget -= count;
  for (uint64_t i = 0; i < count; i++)
    if (!match_within(type_member(a, i), type_member(b, i), depth + 1, budget)) return false;
  return true;
}

static bool differ_only_in_layout(const Inst *a, const Inst *b) {
  uint64_t budget = MAX_CONVERTED;
  return a != b && match_within(a, b, 0, &budget);
}

static void settle(Repair *r, Inst *inst, Inst *type) {
  if (!map_add(r->seen, inst)) return;
  inst_set_type(r->m, inst, type);
  vec_push(r->scratch, &r->pending, inst);
}

static void fix_chain(Repair *r, Inst *chain) {
  const Inst *base_type = inst_arg(chain, 0)->type;
  uint32_t first = chain_first_index(chain);
  Inst *pointee = indexed_type(type_pointee(base_type), chain->operands + first, chain->count - first);
  if (!pointee || chain->type->op != OpTypePointer) return;
  bool right = type_storage(chain->type) == type_storage(base_type) && type_pointee(chain->type) == pointee;
  settle(r, chain, right ? chain->type : type_pointer(r->m, type_storage(base_type), pointee));
}

/* The users of a struct or array get it in the layout that they expect; those of anything else follow. */
static void fix_load(Repair *r, Inst *load) {
  Inst *expected = load->type;
  Inst *actual = type_pointee(inst_arg(load, 0)->type);
  if (!actual || actual == expected) return;
  if (!differ_only_in_layout(actual, expected)) {
    if (actual->op == expected->op) settle(r, load, actual);
    return;
  }
  Builder b = builder_before(r->m, load);
  Inst *right = builder_insert(&b, inst_clone(r->m, load, NULL));
  inst_set_type(r->m, right, actual);
  inst_replace(r->m, load, emit_as_type(&b, right, expected));
}

/* A local takes the format of the image that is stored in it. */
static void fix_image_holder(Repair *r, const Inst *store) {
  Inst *holder = inst_arg(store, 0), *image = inst_arg(store, 1)->type;
  if (holder->op != OpVariable || image->op != OpTypeImage || variable_content(holder)->op != OpTypeImage ||
      variable_content(holder) == image)
    return;
  uint32_t storage = variable_storage(holder);
  if (storage == StorageClassFunction || storage == StorageClassPrivate)
    settle(r, holder, type_pointer(r->m, storage, image));
}

static void fix_user(Repair *r, Inst *user, const Inst *value) {
  bool is_first = inst_arg(user, 0) == value;
  if (user->op == OpCopyObject || user->op == OpPhi || (user->op == OpSelect && !is_first))
    settle(r, user, value->type);
  else if (inst_is(user, TRAIT_ACCESS_CHAIN) && is_first) fix_chain(r, user);
  else if (user->op == OpStore) fix_image_holder(r, user);
  else if (user->op == OpLoad && is_first) fix_load(r, user);
  else if (user->op == OpSampledImage && is_first)
    settle(r, user, intern(r->m, OpTypeSampledImage, NULL, OPERANDS(ID(value->type))));
  else if (user->op == OpImage && value->type->op == OpTypeSampledImage) settle(r, user, inst_arg(value->type, 0));
}

static void fix_store(Module *m, Inst *store) {
  Inst *wanted = type_pointee(inst_arg(store, 0)->type);
  if (!wanted || !differ_only_in_layout(inst_arg(store, 1)->type, wanted)) return;
  Builder b = builder_before(m, store);
  inst_set_arg(m, store, 1, emit_as_type(&b, inst_arg(store, 1), wanted));
}

void fix_storage_classes(Module *m, PassCall *call) {
  (void)call;
  Arena *scratch = scratch_open(m);
  Repair r = {m, scratch, map_new(scratch)};
  InstVec stores = {0};
  for_each_global(global, m)
    if (global->op == OpVariable) vec_push(scratch, &r.pending, global);
  for_each_code(inst, m) {
    if (inst->op == OpVariable) vec_push(scratch, &r.pending, inst);
    if (inst->op == OpStore) vec_push(scratch, &stores, inst);
  }
  for (uint32_t i = 0; i < r.pending.count; i++) {
    const Inst *value = r.pending.items[i];
    for_each_use(use, value)
      if (inst_block(use->user)) fix_user(&r, use->user, value);
  }
  for (uint32_t i = 0; i < stores.count; i++) fix_store(m, stores.items[i]);
  scratch_close(scratch);
}

static void pass_copy(Module *m, Inst *call, Inst *chain, Inst *parameter_type) {
  Inst *variable = add_local(m, inst_function(call), type_pointee(parameter_type));
  inst_set_type(m, variable, parameter_type);
  Builder b = builder_before(m, call);
  emit_store(&b, variable, emit_as_type(&b, emit_load(&b, chain), type_pointee(parameter_type)));
  /* A chain that is passed twice is still one object. */
  for (uint32_t i = 1; i < call->count; i++)
    if (inst_arg(call, i) == chain && inst_arg(function_type(call_target(call)), i) == parameter_type)
      inst_set_arg(m, call, i, variable);
  if (is_read_only(m, chain)) return;
  b = builder_after(m, call);
  emit_store(&b, chain, emit_as_type(&b, emit_load(&b, variable), type_pointee(chain->type)));
}

void pass_variables_to_calls(Module *m, Function *fn, PassCall *call) {
  (void)call;
  for_each_in_function(inst, fn) {
    if (inst->op != OpFunctionCall) continue;
    /* Last first, so that the copies go back in the order of the arguments. */
    for (uint32_t i = inst->count; i-- > 1;) {
      Inst *chain = inst_arg(inst, i);
      Inst *wanted = inst_arg(function_type(call_target(inst)), i);
      /* A local cannot stand for other storage, and through a physical pointer the callee can reach past the copy. */
      if (!inst_is(chain, TRAIT_ACCESS_CHAIN) || wanted->op != OpTypePointer ||
          type_storage(wanted) != StorageClassFunction || type_is_physical_pointer(m, chain->type))
        continue;
      Inst *content = type_pointee(chain->type);
      if (content == type_pointee(wanted) || differ_only_in_layout(content, type_pointee(wanted)))
        pass_copy(m, inst, chain, wanted);
    }
  }
}
