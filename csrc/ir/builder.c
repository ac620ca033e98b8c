#include "ir/ir.h"

static bool leads_block(const Inst *inst) { return inst->op == OpPhi || inst_is(inst, TRAIT_VARIABLE); }

static Builder builder_at(Module *m, Block *block, Inst *before, uint32_t position) {
  if (before && before->prev && inst_is(before->prev, TRAIT_MERGE)) before = before->prev;
  return (Builder){m, block, before, position};
}

static Inst *skip_leading(Inst *inst) {
  while (inst && leads_block(inst)) inst = inst->next;
  return inst;
}

Builder builder_before(Module *m, Inst *inst) { return builder_at(m, inst_block(inst), inst, inst->position); }

Builder builder_after(Module *m, Inst *inst) {
  return builder_at(m, inst_block(inst), leads_block(inst) ? skip_leading(inst) : inst->next, inst->position);
}

Builder builder_at_start(Module *m, Block *block) {
  Inst *first = skip_leading(block->body.first);
  return builder_at(m, block, first, first ? first->position : 0);
}

Builder builder_at_end(Module *m, Block *block) {
  return builder_at(m, block, block_terminator(block), block->body.last ? block->body.last->position : 0);
}

Inst *builder_insert(Builder *b, Inst *inst) {
  b->before = skip_removed(b->before);
  if (b->before == inst) b->before = inst->next;
  else if (b->before) inst_insert_before(b->module, inst, b->before);
  else inst_append(b->module, inst, &b->block->inst);
  return inst;
}

Inst *emit(Builder *b, Opcode op, Inst *type, const Operand *operands, uint32_t count) {
  Inst *inst = inst_create(b->module, op, type, operands, count);
  inst->position = b->position;
  return builder_insert(b, inst);
}

Inst *emit_ids(Builder *b, Opcode op, Inst *type, Inst *const *args, uint32_t count) {
  Inst *inst = inst_alloc(b->module, op, type, count);
  for (uint32_t i = 0; i < count; i++) inst_add_operand(b->module, inst, ID(args[i]));
  inst->position = b->position;
  return builder_insert(b, inst);
}

Inst *emit_load(Builder *b, Inst *pointer) { return EMIT(b, OpLoad, type_pointee(pointer->type), ID(pointer)); }
Inst *emit_store(Builder *b, Inst *pointer, Inst *value) { return EMIT(b, OpStore, NULL, ID(pointer), ID(value)); }
Inst *emit_branch(Builder *b, Block *target) { return EMIT(b, OpBranch, NULL, LABEL(target)); }

Inst *emit_extract(Builder *b, Inst *composite, uint32_t i) {
  Inst *member = constant_member(b->module, composite, i);
  if (member) return member;
  if (composite->op == OpCompositeConstruct && composite->count == type_member_count(composite->type))
    return inst_arg(composite, i);
  return EMIT(b, OpCompositeExtract, type_member(composite->type, i), ID(composite), WORD(i));
}

Inst *emit_as_type(Builder *b, Inst *value, Inst *type) {
  if (value->type == type) return value;
  /* Before legalization, one image may stand for another. */
  if (type->op == OpTypeImage || type->op == OpTypeSampledImage || type->op == OpTypeRuntimeArray)
    return EMIT(b, OpCopyObject, type, ID(value));
  if (type->op != OpTypeStruct && type->op != OpTypeArray) return EMIT(b, OpBitcast, type, ID(value));
  if (b->module->version >= SPIRV_VERSION(1, 4)) return EMIT(b, OpCopyLogical, type, ID(value));
  uint64_t count = type_member_count(type);
  Inst *copy = inst_alloc(b->module, OpCompositeConstruct, type, (uint32_t)MIN(count, UINT32_MAX));
  for (uint32_t i = 0; i < count; i++)
    inst_add_operand(b->module, copy, ID(emit_as_type(b, emit_extract(b, value, i), type_member(type, i))));
  copy->position = b->position;
  return builder_insert(b, copy);
}

Inst *emit_select(Builder *b, Inst *condition, Inst *if_true, Inst *if_false) {
  Module *m = b->module;
  uint32_t lanes = type_lanes(if_true->type);
  if (lanes != type_lanes(condition->type) && m->version < SPIRV_VERSION(1, 4)) {
    Inst *wide = inst_alloc(m, OpCompositeConstruct, type_vector(m, condition->type, lanes), lanes);
    for (uint32_t i = 0; i < lanes; i++) inst_add_operand(m, wide, ID(condition));
    wide->position = b->position;
    condition = builder_insert(b, wide);
  }
  return EMIT(b, OpSelect, if_true->type, ID(condition), ID(if_true), ID(if_false));
}

Block *add_block(Module *m, Function *fn, Block *after) {
  Inst *label = inst_alloc(m, OpLabel, NULL, 0);
  if (after) inst_insert_after(m, label, &after->inst);
  else inst_append(m, label, &fn->inst);
  return as_block(label);
}

Inst *add_phi(Module *m, Block *block, Inst *type, uint32_t inputs) {
  Inst *phi = inst_alloc(m, OpPhi, type, 2 * inputs);
  if (block->body.first) phi->position = block->body.first->position;
  inst_prepend(m, phi, &block->inst);
  return phi;
}

static Inst *create_variable(Module *m, uint32_t storage, Inst *content) {
  Inst *variable = inst_create(m, OpVariable, type_pointer(m, storage, content), OPERANDS(WORD(storage)));
  while (content->op == OpTypeArray) content = inst_arg(content, 0);
  /* A variable that holds a buffer's address must say whether that can alias. */
  if (type_is_pointer(content) && type_storage(content) == StorageClassPhysicalStorageBuffer)
    decorate(m, variable, WHOLE, DecorationAliasedPointer, NULL, 0);
  return variable;
}

Inst *add_local(Module *m, Function *fn, Inst *content) {
  Inst *variable = create_variable(m, StorageClassFunction, content);
  inst_prepend(m, variable, &entry_block(fn)->inst);
  return variable;
}

Inst *add_global_variable(Module *m, uint32_t storage, Inst *content) {
  m->stale_interfaces = true;
  return module_append(m, create_variable(m, storage, content));
}

Function *add_function(Module *m, Inst *function_type) {
  Inst *fn = inst_create(m, OpFunction, inst_arg(function_type, 0), OPERANDS(WORD(0), ID(function_type)));
  module_append(m, fn);
  for (uint32_t i = 1; i < function_type->count; i++)
    inst_append(m, inst_alloc(m, OpFunctionParameter, inst_arg(function_type, i), 0), fn);
  return as_function(fn);
}
