/* Literal operands and opcodes: numbers, strings, and the grammar's names. */
#include <string.h>

#include "lua/operand.h"

uint32_t check_word(lua_State *L, int index, const char *what) {
  int is_integer = 0;
  lua_Integer number = lua_type(L, index) == LUA_TNUMBER ? lua_tointegerx(L, index, &is_integer) : 0;
  if (!is_integer || number < 0 || number > UINT32_MAX)
    script_error(L, "%s: expected a whole number from 0 to 4294967295, got %s", what, show_value(L, index));
  return (uint32_t)number;
}

static uint32_t named_enumerant(lua_State *L, OperandKind kind, const char *name, size_t length) {
  while (length && name[0] == ' ') name++, length--;
  while (length && name[length - 1] == ' ') length--;
  const Enumerant *enumerant = enumerant_from_name(kind, name, length);
  if (enumerant) return enumerant->value;
  name = lua_pushlstring(L, name, length);
  if (kind_category(kind) == CATEGORY_MASK && strcmp(name, "None") == 0) return lua_pop(L, 1), 0;
  lua_newtable(L);
  for (uint32_t i = 0; i < grammar_kinds[kind].count; i++) {
    lua_pushstring(L, grammar_names + grammar_enumerants[grammar_kinds[kind].first + i].name);
    lua_rawseti(L, -2, i + 1);
  }
  unknown_name(L, kind_name(kind), name);
}

uint32_t check_enumerant(lua_State *L, int index, OperandKind kind) {
  if (lua_type(L, index) == LUA_TNUMBER) {
    /* Numbers serve for what is newer than the grammar, which the core carries through for these kinds alone. */
    uint32_t value = check_word(L, index, kind_name(kind));
    bool open = kind == KindDecoration || kind == KindCapability || kind == KindExecutionMode || kind == KindBuiltIn;
    if (kind_category(kind) == CATEGORY_ENUM && !open && !enumerant_from_value(kind, value))
      script_error(L, "unknown %s %u", kind_name(kind), value);
    return value;
  }
  if (lua_type(L, index) != LUA_TSTRING)
    script_error(L, "expected the name of a %s, got %s", kind_name(kind), show_value(L, index));
  size_t length;
  const char *name = lua_tolstring(L, index, &length);
  const char *end = name + length;
  uint32_t value = 0;
  for (const char *bar; kind_category(kind) == CATEGORY_MASK && (bar = memchr(name, '|', (size_t)(end - name)));
       name = bar + 1)
    value |= named_enumerant(L, kind, name, (size_t)(bar - name));
  return value | named_enumerant(L, kind, name, (size_t)(end - name));
}

void push_enumerant(lua_State *L, OperandKind kind, uint32_t value) {
  if (kind_category(kind) == CATEGORY_MASK && !value) {
    lua_pushliteral(L, "None");
    return;
  }
  uint32_t rest = kind_category(kind) == CATEGORY_MASK ? value & (value - 1) : 0;
  const char *name = enumerant_name(kind, value - rest);
  if (name) lua_pushstring(L, name);
  else lua_pushinteger(L, value - rest);
  for (; rest; rest &= rest - 1) {
    lua_pushfstring(L, "|%s", enumerant_name(kind, rest & -rest));
    lua_concat(L, 2);
  }
}

void push_literal(lua_State *L, const Inst *inst, uint32_t i) {
  const Operand *operand = &inst->operands[i];
  if (operand->form == LITERAL_TEXT) {
    lua_pushstring(L, operand->text);
    return;
  }
  bool is_index = inst->op == OpCompositeExtract || inst->op == OpCompositeInsert || inst->op == OpVectorShuffle;
  OperandKind kind = is_index ? KindLiteralInteger : operand_kind(inst, i);
  if (kind == KindLiteralContextDependentNumber) {
    push_number(L, inst->op == OpSwitch ? inst_arg(inst, 0)->type : inst->type, operand->bits);
  } else if (kind == KindLiteralSpecConstantOpInteger) {
    lua_pushstring(L, op_name(op_from_number(SetCore, inst_word(inst, i))) + strlen("Op"));
  } else if (kind == KindLiteralFloat) {
    float number;
    uint32_t word = inst_word(inst, i);
    memcpy(&number, &word, sizeof number);
    lua_pushnumber(L, number);
  } else if (kind_category(kind) == CATEGORY_LITERAL) {
    lua_pushinteger(L, (lua_Integer)operand->bits);
  } else {
    push_enumerant(L, kind, inst_word(inst, i));
  }
}

void push_operand(lua_State *L, int owner, const Inst *inst, uint32_t i) {
  if (inst_arg(inst, i)) push_handle(L, owner, inst_arg(inst, i));
  else push_literal(L, inst, i);
}

void unknown_opcode(lua_State *L, const char *name) {
  lua_createtable(L, OPCODE_COUNT, 0);
  for (int op = 0; op < OPCODE_COUNT; op++) {
    lua_pushstring(L, op_name((Opcode)op));
    lua_rawseti(L, -2, op + 1);
  }
  unknown_name(L, "opcode", name);
}

Opcode check_opcode(lua_State *L, int index) {
  const char *name = check_text(L, index, "opcode");
  Opcode op = op_from_name(name, strlen(name));
  if (op != OPCODE_COUNT) return op;
  op = op_from_name(lua_pushfstring(L, "Op%s", name), strlen(name) + 2);
  if (op == OPCODE_COUNT) unknown_opcode(L, name);
  lua_pop(L, 1);
  return op;
}
