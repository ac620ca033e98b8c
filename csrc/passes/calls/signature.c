#include "passes/calls/signature.h"

static bool passes_declared_types(const Inst *call, const Function *fn) {
  uint32_t i = 1;
  for_each_parameter(parameter, fn)
    if (inst_arg(call, i++)->type != parameter->type || parameter->flags & INST_OPAQUE) return false;
  return true;
}

bool is_private_function(const Function *fn) {
  if (fn->inst.op != OpFunction || !entry_block(fn) || fn->inst.flags & INST_OPAQUE || !fn->inst.uses) return false;
  for_each_use(use, &fn->inst) {
    const Inst *call = use->user;
    if (call->op != OpFunctionCall || operand_index(use) || call->flags & INST_OPAQUE) return false;
    if (!passes_declared_types(call, fn)) return false;
  }
  return !has_decoration(&fn->inst, DecorationLinkageAttributes);
}

void collect_private_functions(Module *m, Arena *arena, FunctionVec *out) {
  if (m->sections[SECTION_FUNCTIONS].first == m->sections[SECTION_FUNCTIONS].last) return;
  FunctionVec all = {0};
  NodeMap *recursive = map_new(arena);
  call_order(m, NULL, arena, &all, recursive);
  for (uint32_t i = 0; i < all.count && map_is_untouched(recursive); i++)
    if (is_private_function(all.items[i])) vec_push(arena, out, all.items[i]);
}

void collect_returns(const Function *fn, Arena *arena, InstVec *out) {
  for_each_block(block, fn)
    if (block->body.last->op == OpReturn || block->body.last->op == OpReturnValue)
      vec_push(arena, out, block->body.last);
}

Inst *results_type(Module *m, Inst *const *types, uint32_t count) {
  if (count < 2) return count ? types[0] : type_void(m);
  Arena *scratch = scratch_open(m);
  Operand *members = NEW(scratch, Operand, count);
  for (uint32_t i = 0; i < count; i++) members[i] = ID(types[i]);
  Inst *type = intern(m, OpTypeStruct, NULL, members, count);
  scratch_close(scratch);
  return type;
}

void return_results(Builder *b, Inst *type, Inst *const *values, uint32_t count) {
  if (!count) {
    emit(b, OpReturn, NULL, NULL, 0);
    return;
  }
  Inst *value = count == 1 ? values[0] : emit_ids(b, OpCompositeConstruct, type, values, count);
  EMIT(b, OpReturnValue, NULL, ID(value));
}

Inst *take_result(Builder *b, Inst *call, uint32_t i, uint32_t count) {
  return count == 1 ? call : emit_extract(b, call, i);
}

void retype_function(Module *m, Function *fn, Inst *result) {
  Arena *scratch = scratch_open(m);
  InstVec types = {0};
  for_each_parameter(parameter, fn) vec_push(scratch, &types, parameter->type);
  if (result != fn->inst.type) {
    undecorate(m, &fn->inst, WHOLE, DecorationRelaxedPrecision);
    undecorate(m, &fn->inst, WHOLE, DecorationFuncParamAttr);
    inst_set_type(m, &fn->inst, result);
  }
  inst_set_arg(m, &fn->inst, 1, type_function(m, result, types.items, types.count));
  scratch_close(scratch);
}

Inst *renew_call(Module *m, Inst *call) {
  Builder b = builder_before(m, call);
  return emit(&b, OpFunctionCall, call_target(call)->inst.type, call->operands, call->count);
}

static bool is_buffer_address(const Inst *type) {
  while (type && type->op == OpTypeArray) type = inst_arg(type, 0);
  return type && type_is_pointer(type) && type_storage(type) == StorageClassPhysicalStorageBuffer;
}

Inst *new_parameter(Module *m, Inst *type) {
  Inst *parameter = inst_alloc(m, OpFunctionParameter, type, 0);
  if (is_buffer_address(type)) decorate(m, parameter, WHOLE, DecorationAliased, NULL, 0);
  else if (type_is_pointer(type) && is_buffer_address(type_pointee(type)))
    decorate(m, parameter, WHOLE, DecorationAliasedPointer, NULL, 0);
  return parameter;
}
