#include "analysis/uniformity.h"

#include "analysis/effects.h"

static Uniformity promised(const Inst *value) {
  if (has_decoration(value, DecorationUniform)) return UNIFORM_IN_SUBGROUP;
  const Inst *note = find_decoration(value, WHOLE, DecorationUniformId);
  uint64_t scope;
  if (!note || !constant_bits(inst_arg(note, 1), &scope)) return VARYING;
  if (scope == ScopeSubgroup) return UNIFORM_IN_SUBGROUP;
  return scope <= ScopeWorkgroup || scope == ScopeQueueFamily ? UNIFORM_IN_WORKGROUP : VARYING;
}

static Uniformity of_builtin(const Module *m, uint32_t builtin) {
  switch (builtin) {
  case BuiltInNumWorkgroups:
  case BuiltInWorkgroupSize:
  case BuiltInWorkgroupId:
  case BuiltInNumSubgroups:
  case BuiltInWorkDim:
  case BuiltInGlobalSize:
  case BuiltInGlobalOffset:
  case BuiltInEnqueuedWorkgroupSize:
  case BuiltInDrawIndex:
  case BuiltInBaseVertex:
  case BuiltInBaseInstance: return UNIFORM_IN_WORKGROUP;
  case BuiltInSubgroupId: return m->structured ? UNIFORM_IN_SUBGROUP : VARYING;
  default: return VARYING;
  }
}

/* For a variable, whether it stands for the same memory in each invocation. */
static Uniformity of_variable(const Module *m, const Inst *variable) {
  switch (variable_storage(variable)) {
  case StorageClassUniform:
  case StorageClassUniformConstant:
  case StorageClassPushConstant:
  case StorageClassStorageBuffer:
  case StorageClassCrossWorkgroup: return UNIFORM_IN_WORKGROUP;
  case StorageClassInput: return of_builtin(m, decoration_word(variable, WHOLE, DecorationBuiltIn, UINT32_MAX));
  default: return VARYING;
  }
}

static bool is_entry_only(const Inst *fn) {
  bool is_entry = false;
  for_each_use(use, fn) {
    if (inst_block(use->user)) return false;
    is_entry |= use->user->op == OpEntryPoint;
  }
  return is_entry;
}

/* Translators wrap a kernel's body in an entry point that only hands its arguments on. */
static const Inst *wrapped_argument(const Inst *parameter) {
  const Inst *call = has_one_use(parameter->parent) ? parameter->parent->uses->user : NULL;
  if (!call || call->op != OpFunctionCall || is_exported(parameter->parent)) return parameter;
  uint32_t at = 0;
  for (const Inst *earlier = parameter; earlier; earlier = earlier->prev) at++;
  return inst_arg(call, at);
}

static bool is_kernel_argument(const Inst *parameter) {
  parameter = wrapped_argument(parameter);
  if (parameter->op != OpFunctionParameter || !is_entry_only(parameter->parent)) return false;
  /* Each invocation has its own copy of what is passed by value. */
  return !(type_is_pointer(parameter->type) && type_storage(parameter->type) == StorageClassFunction);
}

static bool follows_operands(Module *m, const Inst *value) {
  return inst_block(value) && !is_undef(value) && !(value->flags & INST_NON_UNIFORM) && value->op != OpFunctionCall &&
         !(inst_effects(m, value) & ~(uint32_t)(EFFECT_UNSAFE | EFFECT_BOUND));
}

static Uniformity of_leaf(const Module *m, const Inst *value) {
  if (inst_is(value, TRAIT_VARIABLE)) return of_variable(m, value);
  if (value->op == OpFunctionParameter) return is_kernel_argument(value) ? UNIFORM_IN_WORKGROUP : VARYING;
  return inst_is(value, TRAIT_CONSTANT | TRAIT_SPEC_CONSTANT) ? UNIFORM_IN_WORKGROUP : VARYING;
}

/* The map holds one more than the level, so that 0 means no answer yet. */
Uniformity uniformity_of(Module *m, NodeMap *known, Inst *value) {
  InstVec stack = {0};
  if (!map_number(known, value)) vec_push(known->owner, &stack, value);
  while (stack.count) {
    Inst *inst = vec_last(&stack);
    uint32_t depth = stack.count;
    uintptr_t level = UNIFORM_IN_WORKGROUP;
    if (map_number(known, inst)) level = map_number(known, inst) - 1;
    else if (!follows_operands(m, inst)) level = of_leaf(m, inst);
    else
      for_each_arg(arg, inst) {
        if (map_number(known, arg)) level = MIN(level, map_number(known, arg) - 1);
        else vec_push(known->owner, &stack, arg);
      }
    if (stack.count > depth) continue;
    map_put_number(known, inst, MAX(level, promised(inst)) + 1);
    stack.count--;
  }
  return (Uniformity)(map_number(known, value) - 1);
}
