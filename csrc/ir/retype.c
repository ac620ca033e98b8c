/* New types spread forward from a pointer by a worklist. Calls wait until it is empty, so that a callee which gets the
 * new type at every call is changed in place, and is copied only where its callers really disagree.
 */
#include "ir/retype.h"

#include "ir/ir.h"
#include "ir/requirement.h"

/* Ill-typed cycles of phis, and recursive calls, need not settle. */
enum { MAX_CHANGES = 64, MAX_ROUNDS = 4096 };

typedef struct Retyping {
  Module *m;
  Arena *scratch;
  InstVec changed, calls;
  NodeMap *changes; /* How often each value has changed. */
  NodeMap *origins; /* For a copied function, the first of its family. */
  Table variants;   /* The member of a family for each function type. */
} Retyping;

static void set_type(Retyping *r, Inst *value, Inst *type) {
  if (!type || !value->type || value->type == type || map_number(r->changes, value) > MAX_CHANGES) return;
  map_put_number(r->changes, value, map_number(r->changes, value) + 1);
  inst_set_type(r->m, value, type);
  vec_push(r->scratch, &r->changed, value);
}

/* `old` if it will do, since it may be a decorated twin. */
static Inst *pointer_like(Module *m, Inst *old, uint32_t storage, Inst *pointee) {
  if (type_is_pointer(old) && type_storage(old) == storage && type_pointee(old) == pointee) return old;
  return pointee ? type_pointer(m, storage, pointee)
                 : intern(m, OpTypeUntypedPointerKHR, NULL, OPERANDS(WORD(storage)));
}

static void follow_chain(Retyping *r, Inst *chain, Inst *base_type) {
  uint32_t first = chain_first_index(chain);
  Inst *pointee = indexed_type(type_pointee(base_type), chain->operands + first, chain->count - first);
  if (pointee == type_pointee(base_type)) set_type(r, chain, base_type);
  else if (pointee) set_type(r, chain, pointer_like(r->m, chain->type, type_storage(base_type), pointee));
}

static Inst *signature_for(Retyping *r, Inst *result, const Operand *values, uint32_t count) {
  Inst **types = NEW(r->scratch, Inst *, count + 1);
  for (uint32_t i = 0; i < count; i++)
    if (!(types[i] = values[i].def->type)) return NULL;
  return type_function(r->m, result, types, count);
}

/* Brings the function's type into line with its result and parameters. */
static void renew_signature(Retyping *r, Function *fn) {
  VEC(Operand) parameters = {0};
  for_each_parameter(parameter, fn) vec_push(r->scratch, &parameters, ID(parameter));
  Inst *signature = signature_for(r, fn->inst.type, parameters.items, parameters.count);
  if (signature != function_type(fn)) inst_set_arg(r->m, &fn->inst, 1, signature);
}

static void follow_return(Retyping *r, Function *fn, Inst *type) {
  if (!fn || fn->inst.op != OpFunction || fn->inst.type == type) return;
  inst_set_type(r->m, &fn->inst, type);
  renew_signature(r, fn);
  for_each_use(use, &fn->inst)
    if (use->user->op == OpFunctionCall && operand_index(use) == 0) set_type(r, use->user, type);
}

static void follow_pointer(Retyping *r, Inst *user, uint32_t at, Inst *type) {
  switch (inst_op(user)) {
  case OpUntypedAccessChainKHR:
  case OpUntypedInBoundsAccessChainKHR:
  case OpUntypedPtrAccessChainKHR:
  case OpUntypedInBoundsPtrAccessChainKHR:
    if (at == 1) set_type(r, user, pointer_like(r->m, user->type, type_storage(type), NULL));
    break;
  case OpBitcast:
    if (type_is_pointer(user->type))
      set_type(r, user, pointer_like(r->m, user->type, type_storage(type), type_pointee(user->type)));
    break;
  case OpLoad:
    if (at == 0) set_type(r, user, type_pointee(type));
    break;
  case OpStore: {
    Inst *holder = inst_arg(user, 0);
    if (at == 1 && holder->op == OpVariable)
      set_type(r, holder, pointer_like(r->m, holder->type, variable_storage(holder), type));
    break;
  }
  default:
    if (at == 0 && inst_is(user, TRAIT_ACCESS_CHAIN)) follow_chain(r, user, type);
  }
}

static void follow_uses(Retyping *r, Inst *value) {
  Inst *type = value->type;
  for_each_use(use, value) {
    Inst *user = use->user;
    uint32_t at = operand_index(use);
    if (user->op == OpCopyObject || user->op == OpPhi || (user->op == OpSelect && at > 0)) set_type(r, user, type);
    else if (user->op == OpFunctionCall) vec_push(r->scratch, &r->calls, user);
    else if (user->op == OpReturnValue) follow_return(r, inst_function(user), type);
    else if (type_is_pointer(type)) follow_pointer(r, user, at, type);
  }
}

static bool arguments_fit(const Inst *call, const Function *fn) {
  uint32_t i = 1;
  for_each_parameter(parameter, fn)
    if (i < call->count && inst_arg(call, i++)->type != parameter->type) return false;
  return true;
}

/* Whether nothing but calls with the argument types of `call` needs its callee. */
static bool all_calls_agree(const Inst *call) {
  const Inst *callee = inst_arg(call, 0);
  for_each_use(use, callee) {
    if (use->user->op != OpFunctionCall || use->user->count != call->count) return false;
    for (uint32_t i = 1; i < call->count; i++)
      if (inst_arg(use->user, i)->type != inst_arg(call, i)->type) return false;
  }
  return !is_exported(callee);
}

static void adopt_arguments(Retyping *r, Function *fn, const Inst *call) {
  uint32_t i = 1;
  for_each_parameter(parameter, fn)
    if (i < call->count) set_type(r, parameter, inst_arg(call, i++)->type);
  renew_signature(r, fn);
}

static uint64_t variant_key(const Inst *family, const Inst *call) {
  uint64_t key = family->index;
  for (uint32_t i = 1; i < call->count; i++)
    key = hash_mix(key, inst_arg(call, i)->type ? inst_arg(call, i)->type->index : 0);
  return key;
}

static void follow_call(Retyping *r, Inst *call) {
  Function *callee = call_target(call);
  if (callee->inst.op != OpFunction || !entry_block(callee) || arguments_fit(call, callee)) return;
  Inst *family = map_or_self(r->origins, &callee->inst);
  uint64_t key = variant_key(family, call);
  Function *variant = table_get(&r->variants, key);
  if (!variant || map_or_self(r->origins, &variant->inst) != family || !arguments_fit(call, variant)) {
    variant = all_calls_agree(call) ? callee : function_clone(r->m, callee, NULL);
    map_put(r->origins, &variant->inst, family);
    table_put(r->scratch, &r->variants, key, variant);
    adopt_arguments(r, variant, call);
  }
  if (variant != callee) inst_set_arg(r->m, call, 0, &variant->inst);
  set_type(r, call, variant->inst.type);
}

/* The one function that uses a global variable. */
static Function *sole_using_function(Module *m, Inst *variable) {
  Function *fn = NULL;
  for_each_use(use, variable) {
    if (!inst_block(use->user) || (fn && inst_function(use->user) != fn)) fn = NULL;
    else fn = inst_function(use->user);
    if (!fn) break;
  }
  if (!fn) fail(&m->errors, "a variable can only move to Function storage if exactly one function uses it");
  return fn;
}

static void drop_mentions(Module *m, Inst *variable) {
  for (Operand *mention; (mention = first_mention(variable));) {
    if (is_debug(mention->user)) debug_forget(m, mention);
    else inst_remove_operands(m, mention->user, operand_index(mention), 1);
  }
}

static void set_storage(Module *m, Inst *variable, uint32_t storage) {
  if (variable_storage(variable) == storage) return;
  if (storage == StorageClassFunction && !inst_block(variable)) {
    Function *fn = sole_using_function(m, variable);
    drop_mentions(m, variable);
    inst_prepend(m, variable, &entry_block(fn)->inst);
  }
  inst_set_operand(m, variable, 0, WORD(storage));
  if (storage != StorageClassFunction && inst_block(variable)) {
    variable->position = 0;
    module_append(m, variable);
  }
  m->stale_interfaces = true;
  declare_needs(m, variable);
}

void retype_pointer(Module *m, Inst *pointer, Inst *type) {
  if (inst_is(pointer, TRAIT_VARIABLE)) set_storage(m, pointer, type_storage(type));
  Arena *scratch = scratch_open(m);
  Retyping r = {.m = m, .scratch = scratch, .changes = map_new(scratch), .origins = map_new(scratch)};
  set_type(&r, pointer, type);
  if (pointer->op == OpFunctionParameter) renew_signature(&r, inst_function(pointer));
  for (uint32_t round = 0; r.changed.count && round < MAX_ROUNDS; round++) {
    while (r.changed.count) follow_uses(&r, vec_pop(&r.changed));
    while (r.calls.count) follow_call(&r, vec_pop(&r.calls));
  }
  scratch_close(scratch);
}
