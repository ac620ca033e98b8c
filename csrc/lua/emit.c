/* The builder's method for each opcode. What does not belong in a block goes where it does belong. */
#include "ir/requirement.h"
#include "lua/builder.h"

static const char *refusal(Opcode op) {
  switch (op) {
  case OpFunctionParameter:
  case OpFunctionEnd: return "a new function has its parameters and its end already";
  case OpDecorationGroup:
  case OpGroupDecorate:
  case OpGroupMemberDecorate: return "groups are flattened; decorate each target";
  case OpTypeForwardPointer: return "the writer adds it where it is needed";
  default: return NULL;
  }
}

Function *add_graph(Module *m, Inst *type) {
  Inst *graph = module_append(m, inst_create(m, OpGraphARM, type, NULL, 0));
  Builder end = {m, add_block(m, as_function(graph), NULL)};
  emit(&end, OpGraphEndARM, NULL, NULL, 0);
  declare_needs(m, graph);
  return as_function(graph);
}

static Inst *start_block(lua_State *L, Cursor *cursor, Module *m, Function *fn, Block *after) {
  Block *block = add_block(m, fn, after);
  cursor->follows_next = true;
  set_cursor(L, cursor, &(Builder){m, block});
  return &block->inst;
}

static Inst *emit_label(lua_State *L, Cursor *cursor, Module *m) {
  Block *block = resolve_cursor(L, cursor, OpLabel).block;
  if (block_function(block)->inst.op != OpFunction) script_error(L, "a graph has no control flow");
  return start_block(L, cursor, m, block_function(block), block);
}

static Inst *emit_function(lua_State *L, Module *m, const OperandList *list) {
  if (inst_arg(list->items[1].def, 0) != list->type)
    script_error(L, "OpFunction: the result type is not the function type's");
  Function *fn = add_function(m, list->items[1].def);
  inst_set_operand(m, &fn->inst, 0, list->items[0]);
  return &fn->inst;
}

static void emit_note(lua_State *L, Module *m, Inst *target, const OperandList *list) {
  bool on_member = note_is_on_member(&(Inst){.op = (uint16_t)list->op});
  uint32_t member = on_member ? (uint32_t)list->items[0].bits : WHOLE;
  if (on_member && (target->op != OpTypeStruct || member >= target->count))
    script_error(L, "%s: the target has no member %u", op_name(list->op), member);
  check_target(L, target);
  const Operand *rest = list->items + on_member;
  if (op_is(list->op, TRAIT_DECORATION)) add_decoration(m, target, member, rest, list->count - on_member);
  else inst_set_name(m, target, member, rest->text);
}

static void emit_mark(Cursor *cursor, Module *m, const OperandList *list) {
  Position position = position_of(m, cursor->position);
  *position_part(&position, list->op) =
      ends_position(list->op) ? NULL : module_append(m, inst_create(m, list->op, list->type, list->items, list->count));
  cursor->position = position_add(m, position);
}

static Inst *emit_declaration(lua_State *L, Module *m, const OperandList *list) {
  Opcode op = list->op;
  if (op_is(op, TRAIT_TYPE | TRAIT_CONSTANT) || op == OpUndef || op == OpString)
    return intern(m, op, list->type, list->items, list->count);
  if (op == OpExtInstImport && set_from_import_name(list->items[0].text) == SET_COUNT &&
      !is_non_semantic_set(list->items[0].text))
    script_error(L, "unknown instruction set '%.200s'", list->items[0].text);
  if (op == OpCapability || op == OpExtension || op == OpExtInstImport || op == OpMemoryModel) {
    for_each_in_section(old, m, inst_section(&(Inst){.op = (uint16_t)op})) {
      if (old->op == OpMemoryModel && op == OpMemoryModel) inst_rewrite(m, old, op, list->items, list->count);
      if (old->op == op && operands_equal(old->operands, list->items, list->count)) return old;
    }
  }
  return module_append(m, inst_create(m, op, list->type, list->items, list->count));
}

static bool is_local_debug(Opcode op) {
  op = debug_op(&(Inst){.op = (uint16_t)op});
  return op == ShaderDebug_DebugDeclare || op == ShaderDebug_DebugValue || op == ShaderDebug_DebugFunctionDefinition;
}

static bool stands_in_block(lua_State *L, const Cursor *cursor, Opcode op, int first_operand) {
  if (op_is(op, TRAIT_VARIABLE)) return check_enumerant(L, first_operand, KindStorageClass) == StorageClassFunction;
  if (op_is(op, TRAIT_GLOBAL | TRAIT_NOTE) || op == OpUndef || op == OpLabel) return false;
  if (op_is(op, TRAIT_DEBUG)) return is_local_debug(op);
  if (op == OpExtInst || op_info(op)->set == SetClspvReflection || op_info(op)->set == SetVkspReflection)
    return cursor->block != NULL;
  return inst_section(&(Inst){.op = (uint16_t)op}) == SECTION_GLOBALS;
}

/* OpExtInst(type, set, instruction, ...) of a set that the grammar has is that instruction's own opcode. */
static Opcode resolve_extended(lua_State *L, Module *m, int first) {
  Inst *import = check_inst(L, first, m);
  if (import->op != OpExtInstImport)
    script_error(L, "OpExtInst: expected an OpExtInstImport, got %s", show_value(L, first));
  InstSet set = set_from_import_name(inst_text(import, 0));
  if (set == SET_COUNT) return OpExtInst;
  Opcode op;
  if (lua_type(L, first + 1) == LUA_TSTRING) {
    lua_pushfstring(L, "%s.%s", grammar_names + grammar_sets[set].name, lua_tostring(L, first + 1));
    op = check_opcode(L, -1);
    lua_pop(L, 1);
  } else {
    op = op_from_number(set, check_word(L, first + 1, "OpExtInst"));
  }
  if (op == OPCODE_COUNT) script_error(L, "OpExtInst: %s has no such instruction", inst_text(import, 0));
  return op;
}

static void check_version(lua_State *L, const Module *m, const OperandList *list) {
  Inst draft = {.op = (uint16_t)list->op, .count = (uint16_t)list->count, .type = list->type, .operands = list->items};
  uint32_t version = unmet_version(m, &draft);
  if (version)
    script_error(L, "%s needs SPIR-V 1.%u here, and the module is 1.%u", op_name(list->op), version >> 8 & 0xFF,
                 m->version >> 8 & 0xFF);
}

static void check_allowed_in_rule(lua_State *L, Opcode op, bool in_block) {
  bool plain = in_block
                   ? !op_is(op, TRAIT_TERMINATOR | TRAIT_MERGE | TRAIT_VARIABLE) && op != OpPhi && op != OpGraphInputARM
                   : op_is(op, TRAIT_GLOBAL | TRAIT_NOTE) || op == OpUndef || op == OpString;
  if (!plain) script_error(L, "a rule's callback cannot emit %s", op_name(op));
}

static Inst *place_outside(lua_State *L, Cursor *cursor, Module *m, const OperandList *list) {
  switch (list->op) {
  case OpLabel: return emit_label(L, cursor, m);
  case OpFunction: return emit_function(L, m, list);
  case OpGraphARM: {
    Function *graph = add_graph(m, list->type);
    Builder end = builder_at_end(m, entry_block(graph));
    cursor->follows_next = true;
    set_cursor(L, cursor, &end);
    return &graph->inst;
  }
  default: return emit_declaration(L, m, list);
  }
}

int emit_opcode(lua_State *L, Opcode op, int first) {
  Module *m;
  Cursor *cursor = check_builder(L, &m);
  if (refusal(op)) script_error(L, "%s: %s", op_name(op), refusal(op));
  int last = lua_gettop(L);
  if (op_is(op, TRAIT_HAS_TYPE) && lua_type(L, first) != LUA_TSTRING &&
      !(to_handle(L, first) && to_handle(L, first)->class == CLASS_TYPE))
    script_error(L, "%s: expected the result's type first, got %s", op_name(op), show_value(L, first));
  Inst *type = op_is(op, TRAIT_HAS_TYPE) ? check_type(L, first++, m) : NULL;
  Inst *target = op_is(op, TRAIT_NOTE) ? check_inst(L, first++, m) : NULL;
  if (op == OpExtInst || op == OpExtInstWithForwardRefsKHR) {
    op = resolve_extended(L, m, first);
    if (op != OpExtInst) first += 2;
  }
  bool in_block = stands_in_block(L, cursor, op, first);
  if (cursor->for_rule) check_allowed_in_rule(L, op, in_block);
  Block *block = in_block ? resolve_cursor(L, cursor, op).block : NULL;
  OperandList list;
  start_operands(L, &list, op, type, block ? block_function(block) : NULL, last - first + 1);
  read_operands(L, m, &list, first, last);
  Inst *inst = NULL;
  if (!target) check_version(L, m, &list);
  if (target) emit_note(L, m, target, &list);
  else if (op_is(op, TRAIT_MARK)) emit_mark(cursor, m, &list);
  else if (op == OpGraphEndARM && block_terminator(block)) inst = block_terminator(block);
  else if (in_block) inst = emit_at_cursor(L, cursor, op, type, list.items, list.count);
  else account_for(m, inst = place_outside(L, cursor, m, &list));
  push_handle(L, 1, inst);
  return 1;
}
