/* Passing by value. glslang hands every argument over in a variable, which costs a store and a load on each side and
 * keeps the variable from becoming a value. Here the callee gets a variable of its own, which it fills from a value and
 * gives back as a result; after that, both sides' variables can be promoted.
 *
 * That is right if nothing else reaches the caller's variable during the call, and pays if no index into it varies.
 */
#include "passes/calls/calls.h"
#include "passes/calls/signature.h"

enum { MAX_PARTS = 64, MAX_RESULTS = 32, MAX_COMPARED_ARGUMENTS = 64 };

/* What becomes of the memory behind a pointer. */
typedef enum Usage {
  USAGE_KNOWN = 1 << 0,
  USAGE_WRITTEN = 1 << 1,
  USAGE_INDEXED = 1 << 2, /* By something that is not constant. */
  USAGE_ESCAPES = 1 << 3,
} Usage;

typedef struct Passer {
  Module *module;
  Arena *scratch;
  NodeMap *usages; /* Of parameters, callees first, and of variables. */
  InstVec work, returns, variables, types, values;
  WordVec chosen, written; /* Operand numbers in a call. */
} Passer;

static uint32_t usage_in_call(const Passer *passer, const Operand *use) {
  const Inst *parameter = call_target(use->user)->parameters.first;
  for (uint32_t i = 1; i < operand_index(use); i++) parameter = parameter->next;
  uint32_t usage = (uint32_t)map_number(passer->usages, parameter);
  return usage ? usage : USAGE_ESCAPES | USAGE_WRITTEN;
}

static uint32_t usage_by(Passer *passer, const Operand *use) {
  Inst *user = use->user;
  switch (user->op) {
  case OpLoad: return is_plain_access(passer->module, user) ? 0 : USAGE_ESCAPES;
  case OpStore:
    return USAGE_WRITTEN | (!operand_index(use) && is_plain_access(passer->module, user) ? 0 : USAGE_ESCAPES);
  case OpLifetimeStart:
  case OpLifetimeStop: return USAGE_WRITTEN;
  case OpFunctionCall: return usage_in_call(passer, use);
  case OpAccessChain:
  case OpInBoundsAccessChain:
    vec_push(passer->scratch, &passer->work, user);
    for (uint32_t i = 1; i < user->count; i++)
      if (!is_constant(inst_arg(user, i))) return USAGE_INDEXED;
    return 0;
  default: return USAGE_ESCAPES | USAGE_WRITTEN;
  }
}

static uint32_t usage_of(Passer *passer, Inst *pointer) {
  uint32_t usage = (uint32_t)map_number(passer->usages, pointer);
  if (usage) return usage;
  vec_push(passer->scratch, &passer->work, pointer);
  while (passer->work.count) {
    const Inst *derived = vec_pop(&passer->work);
    for_each_use(use, derived) usage |= usage_by(passer, use);
  }
  map_put_number(passer->usages, pointer, usage | USAGE_KNOWN);
  return usage | USAGE_KNOWN;
}

static bool points_at_local(const Inst *value) {
  return value->type->op == OpTypePointer && type_storage(value->type) == StorageClassFunction;
}

/* Scalars and vectors, counted until they are more than `limit`. */
static uint64_t count_parts(const Inst *type, uint64_t limit) {
  if (type->op != OpTypeStruct && type->op != OpTypeArray) return 1;
  uint64_t members = type_member_count(type), parts = 1;
  for (uint64_t i = 0; i < members && parts <= limit; i++) parts += count_parts(type_member(type, i), limit - parts);
  return members ? parts : limit + 1;
}

/* Whether argument `at` is the callee's only way to that memory, or else nothing writes it. */
static bool is_exclusive(Passer *passer, const Inst *call, uint32_t at) {
  Inst *argument = inst_arg(call, at), *root = pointer_root(argument);
  bool is_local = root->op == OpVariable;
  if (!is_local && (root->op != OpFunctionParameter || !passer->module->structured)) return false;
  if (usage_of(passer, root) & USAGE_ESCAPES && !passer->module->structured) return false;
  for (uint32_t i = 1; i < call->count; i++) {
    if (i == at || !points_at_local(inst_arg(call, i))) continue;
    if (!roots_may_alias(passer->module, pointer_root(inst_arg(call, i)), root)) continue;
    if ((usage_in_call(passer, &call->operands[i]) | usage_in_call(passer, &call->operands[at])) & USAGE_WRITTEN)
      return false;
  }
  return true;
}

static bool can_pass_by_value(Passer *passer, const Function *fn, Inst *parameter, uint32_t at) {
  if (!points_at_local(parameter) || usage_of(passer, parameter) & (USAGE_INDEXED | USAGE_ESCAPES)) return false;
  Inst *type = type_pointee(parameter->type);
  if (!type_allows(passer->module, type, ROLE_PHI) || !type_allows(passer->module, type, ROLE_UNDEF) ||
      count_parts(type, MAX_PARTS) > MAX_PARTS || has_decoration(parameter, DecorationVolatile))
    return false;
  for_each_use(use, &fn->inst)
    if (!is_exclusive(passer, use->user, at)) return false;
  return true;
}

static Inst *localize(Passer *passer, Function *fn, Inst *pointer) {
  Module *m = passer->module;
  Inst *type = type_pointee(pointer->type), *value = new_parameter(m, type), *variable = add_local(m, fn, type);
  inst_set_type(m, variable, pointer->type);
  inst_insert_before(m, value, pointer);
  if (pointer->flags & INST_RELAXED) {
    decorate(m, value, WHOLE, DecorationRelaxedPrecision, NULL, 0);
    decorate(m, variable, WHOLE, DecorationRelaxedPrecision, NULL, 0);
  }
  if (has_decoration(value, DecorationAliased) && !has_decoration(variable, DecorationAliasedPointer))
    decorate(m, variable, WHOLE, DecorationAliasedPointer, NULL, 0);
  if (inst_name(pointer, WHOLE)) inst_set_name(m, value, WHOLE, inst_name(pointer, WHOLE));
  Builder b = builder_at_start(m, entry_block(fn));
  emit_store(&b, variable, value);
  inst_replace(m, pointer, variable);
  return variable;
}

static void return_variables(Passer *passer, Function *fn, Inst *type) {
  Module *m = passer->module;
  passer->returns.count = 0;
  collect_returns(fn, passer->scratch, &passer->returns);
  for (uint32_t i = 0; i < passer->returns.count; i++) {
    Inst *old = passer->returns.items[i];
    Builder b = builder_before(m, old);
    passer->values.count = 0;
    if (old->count) vec_push(passer->scratch, &passer->values, inst_arg(old, 0));
    for (uint32_t j = 0; j < passer->variables.count; j++)
      vec_push(passer->scratch, &passer->values, emit_load(&b, passer->variables.items[j]));
    return_results(&b, type, passer->values.items, passer->values.count);
    inst_remove(m, old);
  }
}

static void rewrite_call(Passer *passer, Inst *call) {
  Module *m = passer->module;
  Builder b = builder_before(m, call);
  passer->values.count = 0;
  for (uint32_t i = 0; i < passer->written.count; i++)
    vec_push(passer->scratch, &passer->values, inst_arg(call, passer->written.items[i]));
  for (uint32_t i = 0; i < passer->chosen.count; i++)
    inst_set_arg(m, call, passer->chosen.items[i], emit_load(&b, inst_arg(call, passer->chosen.items[i])));
  if (!passer->written.count) return;
  Inst *renewed = renew_call(m, call);
  uint32_t count = passer->types.count, first = count - passer->written.count;
  for (uint32_t i = first; i < count; i++)
    emit_store(&b, passer->values.items[i - first], take_result(&b, renewed, i, count));
  if (first) inst_replace(m, call, take_result(&b, renewed, 0, count));
  else inst_remove(m, call);
}

static void choose_parameters(Passer *passer, const Function *fn) {
  Inst *result = fn->inst.type;
  bool can_add_results = result->op == OpTypeVoid || (type_allows(passer->module, result, ROLE_PHI) &&
                                                      type_allows(passer->module, result, ROLE_UNDEF));
  passer->chosen.count = passer->written.count = 0;
  uint32_t at = 0;
  for_each_parameter(parameter, fn) {
    if (!can_pass_by_value(passer, fn, parameter, ++at)) continue;
    if (usage_of(passer, parameter) & USAGE_WRITTEN && !has_attribute(parameter, FunctionParameterAttributeByVal)) {
      if (!can_add_results || passer->written.count == MAX_RESULTS) continue;
      vec_push(passer->scratch, &passer->written, at);
    }
    vec_push(passer->scratch, &passer->chosen, at);
  }
}

static void rewrite_function(Passer *passer, Function *fn) {
  Module *m = passer->module;
  passer->variables.count = passer->types.count = 0;
  if (fn->inst.type->op != OpTypeVoid) vec_push(passer->scratch, &passer->types, fn->inst.type);
  uint32_t at = 0, done = 0;
  for_each_parameter(parameter, fn) {
    if (done == passer->chosen.count || ++at != passer->chosen.items[done]) continue;
    done++;
    Inst *variable = localize(passer, fn, parameter);
    if (passer->variables.count == passer->written.count || passer->written.items[passer->variables.count] != at)
      continue;
    vec_push(passer->scratch, &passer->variables, variable);
    vec_push(passer->scratch, &passer->types, variable_content(variable));
  }
  Inst *result = results_type(m, passer->types.items, passer->types.count);
  if (passer->written.count) return_variables(passer, fn, result);
  retype_function(m, fn, result);
  InstVec calls = {0};
  for_each_use(use, &fn->inst) vec_push(passer->scratch, &calls, use->user);
  for (uint32_t i = 0; i < calls.count; i++) rewrite_call(passer, calls.items[i]);
}

void pass_locals_by_value(Module *m, PassCall *call) {
  (void)call;
  Arena *scratch = scratch_open(m);
  Passer passer = {m, scratch, map_new(scratch)};
  FunctionVec functions = {0};
  collect_private_functions(m, scratch, &functions);
  for (uint32_t i = 0; i < functions.count; i++)
    for_each_parameter(parameter, functions.items[i])
      if (points_at_local(parameter)) usage_of(&passer, parameter);
  /* Callers first, so that what they hand on has become a variable, which overlaps nothing. */
  for (uint32_t i = functions.count; i--;) {
    if (function_type(functions.items[i])->count > MAX_COMPARED_ARGUMENTS) continue;
    choose_parameters(&passer, functions.items[i]);
    if (passer.chosen.count) rewrite_function(&passer, functions.items[i]);
  }
  scratch_close(scratch);
}
