/* What our own Lua asks of the grammar: the rule compiler, and the generator of the editor's definitions. */
#include "lua/binding.h"

static bool suits_rules(Opcode op) {
  return op_is(op, TRAIT_HAS_TYPE) && op != OpPhi && op != OpFunction && op != OpGraphARM && !op_is(op, TRAIT_DEBUG);
}

/* rule_opcode(name): what the compiler asks of the grammar. */
static int core_rule_opcode(lua_State *L) {
  size_t length;
  const char *name = luaL_checklstring(L, 1, &length);
  Opcode op = op_from_name(name, length);
  if (op == OPCODE_COUNT) return 0;
  uint32_t required = 0;
  bool open = false;
  for (uint32_t i = 0; i < op_info(op)->operand_count; i++) {
    OperandSpec spec = grammar_specs[op_info(op)->operands + i];
    required += spec.quantifier == OPERAND_ONCE;
    open |= spec.quantifier != OPERAND_ONCE || kind_category((OperandKind)spec.kind) > CATEGORY_ENUM;
  }
  lua_pushinteger(L, op);
  lua_pushinteger(L, required);
  if (open) lua_pushnil(L);
  else lua_pushinteger(L, required);
  lua_pushboolean(L, suits_rules(op));
  return 4;
}

/* rule_enumerant(opcode, name): the value of an enumerant that one of the opcode's operands can be, or nothing. */
static int core_rule_enumerant(lua_State *L) {
  lua_Integer op = luaL_checkinteger(L, 1);
  size_t length;
  const char *name = luaL_checklstring(L, 2, &length);
  for (uint32_t i = 0; op >= 0 && op < OPCODE_COUNT && i < op_info((Opcode)op)->operand_count; i++) {
    OperandKind kind = (OperandKind)grammar_specs[op_info((Opcode)op)->operands + i].kind;
    if (kind == KindIdScope) kind = KindScope;
    const Enumerant *enumerant = enumerant_from_name(kind, name, length);
    if (!enumerant) continue;
    lua_pushinteger(L, enumerant->value);
    return 1;
  }
  return 0;
}

static int core_rule_opcode_names(lua_State *L) {
  lua_newtable(L);
  for (int op = 0, count = 0; op < OPCODE_COUNT; op++) {
    if (!suits_rules((Opcode)op)) continue;
    lua_pushstring(L, op_name((Opcode)op));
    lua_rawseti(L, -2, ++count);
  }
  return 1;
}

/* opcodes(): each core opcode, with whether it takes a result type. */
static int core_opcodes(lua_State *L) {
  lua_newtable(L);
  for (int op = 0; op < grammar_sets[SetCore].count; op++) {
    lua_pushboolean(L, op_is((Opcode)op, TRAIT_HAS_TYPE));
    lua_setfield(L, -2, op_name((Opcode)op));
  }
  return 1;
}

static const luaL_Reg internals[] = {
    {"opcodes", core_opcodes},
    {"rule_enumerant", core_rule_enumerant},
    {"rule_opcode", core_rule_opcode},
    {"rule_opcode_names", core_rule_opcode_names},
    {0},
};

const Binding grammar_binding = {.internals = internals};
