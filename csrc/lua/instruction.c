/* What every instruction's handle has. */
#include "ir/retype.h"
#include "lua/methods.h"
#include "lua/operand.h"

static void get_op(lua_State *L, Module *m, const Handle *self) {
  (void)m;
  lua_pushstring(L, op_name(inst_op(self->inst)));
}

static bool is_plain_code(Opcode op) {
  const uint32_t special =
      TRAIT_GLOBAL | TRAIT_VARIABLE | TRAIT_TERMINATOR | TRAIT_MERGE | TRAIT_NOTE | TRAIT_MARK | TRAIT_DEBUG;
  return op_is(op, TRAIT_HAS_TYPE) && !op_is(op, special) && op != OpPhi && op != OpFunction && op != OpGraphARM &&
         op != OpFunctionParameter && op != OpExtInst && op != OpExtInstWithForwardRefsKHR && op != OpGraphInputARM;
}

static void set_op(lua_State *L, Module *m, const Handle *self) {
  check_editable(L, self->box);
  Inst *inst = self->inst;
  Opcode op = check_opcode(L, 3);
  if (op == inst->op) return;
  if (!inst_block(inst) || !is_plain_code(inst_op(inst)) || !is_plain_code(op))
    script_error(L, "%s cannot become %s in place; build a new instruction", op_name(inst_op(inst)), op_name(op));
  check_operands_fit(L, m, inst, op);
  inst_rewrite(m, inst, op, inst->operands, inst->count);
  account_for(m, inst);
}

static void get_id(lua_State *L, Module *m, const Handle *self) {
  if (inst_is(self->inst, TRAIT_HAS_RESULT)) lua_pushinteger(L, inst_id(m, self->inst));
  else lua_pushnil(L);
}

static void get_type(lua_State *L, Module *m, const Handle *self) {
  (void)m;
  push_handle(L, 1, self->inst->type);
}

static void set_type(lua_State *L, Module *m, const Handle *self) {
  check_editable(L, self->box);
  Inst *inst = self->inst;
  if (!inst->type || !inst_block(inst) || inst_is(inst, TRAIT_VARIABLE))
    script_error(L, "the type of this %s cannot be assigned to; a variable has retype", op_name(inst_op(inst)));
  inst_set_type(m, inst, check_type(L, 3, m));
  account_for(m, inst);
}

static void get_block(lua_State *L, Module *m, const Handle *self) {
  (void)m;
  Inst *inst = self->inst;
  push_handle(L, 1, inst->op == OpLabel ? inst : inst_block(inst) && !inst_is(inst, TRAIT_NOTE) ? inst->parent : NULL);
}

static void get_function(lua_State *L, Module *m, const Handle *self) {
  (void)m;
  push_handle(L, 1, inst_is(self->inst, TRAIT_NOTE) ? NULL : (Inst *)inst_function(self->inst));
}

static void get_module(lua_State *L, Module *m, const Handle *self) {
  (void)m, (void)self;
  push_owning_module(L, 1);
}

static void get_position(lua_State *L, Module *m, const Handle *self) {
  const char *file;
  uint32_t line;
  if (!position_line(m, self->inst->position, &file, &line)) {
    lua_pushnil(L);
    return;
  }
  lua_createtable(L, 0, 2);
  set_string_field(L, "file", file);
  set_integer_field(L, "line", line);
}

static void get_value(lua_State *L, Module *m, const Handle *self) {
  (void)m;
  push_constant(L, self->inst);
}

static void get_storage(lua_State *L, Module *m, const Handle *self) {
  (void)m;
  const Inst *type = self->class == CLASS_TYPE ? self->inst : self->inst->type;
  if (type && type_is_pointer(type)) push_enumerant(L, KindStorageClass, type_storage(type));
  else lua_pushnil(L);
}

static int retype(lua_State *L) {
  Module *m;
  const Handle *self = check_self(L, ANY_INSTRUCTION, &m);
  check_editable(L, self->box);
  Inst *inst = self->inst;
  if (!inst_is(inst, TRAIT_VARIABLE) && inst->op != OpFunctionParameter)
    script_error(L, "retype: expected a variable or parameter, got %s", op_name(inst_op(inst)));
  Inst *type = check_type_template(L, 2, m);
  if (type->op != (inst->op == OpUntypedVariableKHR ? OpTypeUntypedPointerKHR : OpTypePointer))
    script_error(L, "retype: expected a pointer type like the old one, got %s", show_inst(L, m, type));
  retype_pointer(m, inst, type);
  lua_settop(L, 1);
  return 1;
}

static bool extends_path(const Inst *inst) { return is_plain_chain(inst) || inst->op == OpCopyObject; }

static int access_path(lua_State *L) {
  Module *m;
  Inst *pointer = check_self(L, ANY_INSTRUCTION, &m)->inst;
  lua_Integer count = 0;
  Inst *root = pointer;
  for (uint32_t steps = 0; extends_path(root); root = inst_arg(root, 0)) {
    if (++steps > m->node_count) script_error(L, "the pointer is derived from itself");
    count += root->count - 1;
  }
  push_handle(L, 1, root);
  lua_newtable(L);
  for (; pointer != root; pointer = inst_arg(pointer, 0)) {
    for (uint32_t i = pointer->count; i-- > 1;) {
      push_handle(L, 1, inst_arg(pointer, i));
      lua_rawseti(L, -2, count--);
    }
  }
  return 2;
}

static const Field FIELDS[] = {
    {"op", get_op, set_op},
    {"id", get_id},
    {"type", get_type, set_type},
    {"name", get_name, set_name},
    {"block", get_block},
    {"fn", get_function},
    {"module", get_module},
    {"position", get_position},
    {"value", get_value},
    {"storage", get_storage},
    {"removed"},
    {NULL},
};

static const luaL_Reg METHODS[] = {
    {"users", iterate_users},
    {"replace", replace_inst},
    {"replace_uses", replace_uses},
    {"remove", remove_inst},
    {"move", move_inst},
    {"retype", retype},
    {"access_path", access_path},
    {"decoration", get_decoration},
    {"decorate", set_decoration},
    {"undecorate", remove_decoration},
    {"decorations", iterate_decorations},
    {NULL, NULL},
};

const Class instruction_class = {"Instruction", FIELDS, METHODS};
