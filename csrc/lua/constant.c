/* Constants as numbers, booleans and nested lists. */
#include "eval/eval.h"
#include "ir/requirement.h"
#include "lua/operand.h"
#include "support/bits.h"

/* A null array, or composites that share their parts, can stand for far more than the module holds. */
enum { MAX_NESTING = 64, MAX_VALUES = 1 << 22 };

static bool is_number_type(const Inst *type) {
  if (!type || (type->op != OpTypeInt && type->op != OpTypeFloat)) return false;
  return type->op == OpTypeFloat ? shape_of(type).kind != LANE_NONE : inst_word(type, 0) - 1 < 64;
}

void push_number(lua_State *L, Inst *type, uint64_t bits) {
  if (!is_number_type(type)) lua_pushinteger(L, (lua_Integer)bits);
  else if (type->op == OpTypeFloat)
    lua_pushnumber(L, float_from_bits(shape_of(type), bits & low_bits(type_width(type))));
  else if (type_is_signed(type)) lua_pushinteger(L, sign_extend(bits, type_width(type)));
  else lua_pushinteger(L, (lua_Integer)(bits & low_bits(type_width(type))));
}

static _Noreturn void mismatch(lua_State *L, int index, Module *m, Inst *type, const char *expected) {
  const char *got = show_value(L, index);
  script_error(L, "expected %s for %s, got %s", expected, show_inst(L, m, type), got);
}

uint64_t check_number(lua_State *L, int index, Module *m, Inst *type) {
  if (!is_number_type(type)) script_error(L, "a number needs an integer or float type");
  if (lua_type(L, index) != LUA_TNUMBER) mismatch(L, index, m, type, "a number");
  if (type->op == OpTypeFloat) return float_to_bits(shape_of(type), lua_tonumber(L, index));
  int is_integer;
  uint64_t bits = (uint64_t)lua_tointegerx(L, index, &is_integer);
  uint32_t width = type_width(type);
  /* Either reading of the bits will do: kernels have no signed types. */
  if (!is_integer || (bits > low_bits(width) && (uint64_t)sign_extend(bits, width) != bits))
    mismatch(L, index, m, type, "a whole number that fits");
  return bits & low_bits(width);
}

/* A tensor's constant lists those of one rank less. */
static uint64_t tensor_size(const Inst *tensor, uint32_t dimension) {
  uint64_t size = 0;
  const Inst *shape = tensor->count > 2 ? inst_arg(tensor, 2) : NULL;
  if (shape && shape->op == OpConstantComposite && dimension < shape->count)
    constant_bits(inst_arg(shape, dimension), &size);
  return size;
}

static uint64_t part_count(const Inst *type) {
  return type->op == OpTypeTensorARM ? tensor_size(type, 0) : type_member_count(type);
}

typedef struct Reading {
  lua_State *L;
  uint32_t depth;
  uint64_t values;
} Reading;

static void open_list(Reading *r, uint64_t count) {
  r->values += MIN(count, MAX_VALUES + 1);
  if (++r->depth > MAX_NESTING || r->values > MAX_VALUES)
    script_error(r->L, "the constant is too large for a Lua table");
  luaL_checkstack(r->L, 4, NULL);
  lua_createtable(r->L, (int)count, 0);
}

static bool push_zero(Reading *r, Inst *type, uint32_t dimension) {
  bool tensor = type->op == OpTypeTensorARM;
  uint64_t count = tensor ? tensor_size(type, dimension) : type_member_count(type);
  if (tensor && !count) return dimension && push_zero(r, inst_arg(type, 0), 0);
  if (type->op == OpTypeBool) return lua_pushboolean(r->L, false), true;
  if (is_number_type(type)) return push_number(r->L, type, 0), true;
  if (!count && type->op != OpTypeStruct) return false;
  open_list(r, count);
  for (uint64_t i = 0; i < count; i++) {
    if (!(tensor ? push_zero(r, type, dimension + 1) : push_zero(r, type_member(type, i), 0))) return false;
    lua_rawseti(r->L, -2, (lua_Integer)i + 1);
  }
  r->depth--;
  return true;
}

static bool push_parts(Reading *r, Inst *inst) {
  switch (inst_op(inst)) {
  case OpConstantTrue:
  case OpConstantFalse: lua_pushboolean(r->L, inst->op == OpConstantTrue); return true;
  case OpConstant: push_number(r->L, inst->type, inst->operands[0].bits); return true;
  case OpConstantNull: return push_zero(r, inst->type, 0);
  case OpConstantComposite:
  case OpConstantCompositeReplicateEXT: break;
  default: return false;
  }
  bool replicated = inst->op == OpConstantCompositeReplicateEXT;
  uint64_t count = replicated ? MAX(part_count(inst->type), 1) : inst->count;
  open_list(r, count);
  for (uint32_t i = 0; i < count; i++) {
    if (!push_parts(r, inst_arg(inst, replicated ? 0 : i))) return false;
    lua_rawseti(r->L, -2, i + 1);
  }
  r->depth--;
  return true;
}

void push_constant(lua_State *L, Inst *inst) {
  int top = lua_gettop(L);
  if (push_parts(&(Reading){L}, inst)) return;
  lua_settop(L, top);
  lua_pushnil(L);
}

static Inst *declared(Module *m, Opcode op, Inst *type, const Operand *operands, uint32_t count) {
  Inst *constant = intern_find(m, op, type, operands, count);
  if (!constant) declare_needs(m, constant = intern(m, op, type, operands, count));
  return constant;
}

/* The type of a part of a composite. */
static Inst *part_type(Module *m, Inst *type, uint32_t i) {
  if (type->op != OpTypeTensorARM) return type_member(type, i);
  Inst *shape = inst_arg(type, 2);
  if (shape->count == 1) return inst_arg(type, 0);
  Inst *rank = make_u32(m, shape->count - 1U);
  Inst *shape_type = intern(m, OpTypeArray, NULL, OPERANDS(ID(inst_arg(shape, 1)->type), ID(rank)));
  Inst *rest = intern(m, OpConstantComposite, shape_type, shape->operands + 1, shape->count - 1U);
  return intern(m, OpTypeTensorARM, NULL, OPERANDS(ID(inst_arg(type, 0)), ID(rank), ID(rest)));
}

static Inst *read_constant(Reading *r, int index, Module *m, Inst *type);

static Inst *read_composite(Reading *r, int index, Module *m, Inst *type) {
  lua_State *L = r->L;
  bool one_part = type->op == OpTypeCooperativeMatrixKHR || type->op == OpTypeCooperativeMatrixNV;
  bool fills = !lua_istable(L, index) && (one_part || type->op == OpTypeVector);
  uint64_t count = one_part ? 1 : part_count(type);
  if ((!count && type->op != OpTypeStruct) || count > MAX_INST_WORDS - 3)
    script_error(L, "cannot make a constant of %s", show_inst(L, m, type));
  if (!fills && !lua_istable(L, index)) mismatch(L, index, m, type, "a table");
  if (!fills && lua_rawlen(L, index) != count)
    script_error(L, "expected %d values for %s, got %d", (int)count, show_inst(L, m, type), (int)lua_rawlen(L, index));
  if (++r->depth > MAX_NESTING || (r->values += count) > MAX_VALUES) script_error(L, "the constant is too large");
  luaL_checkstack(L, 8, NULL);
  Operand *parts = lua_newuserdatauv(L, sizeof(Operand) * (count + 1), 0);
  bool specialized = false;
  for (uint32_t i = 0; i < count; i++) {
    if (fills) lua_pushvalue(L, index);
    else lua_rawgeti(L, index, i + 1);
    parts[i] = ID(read_constant(r, lua_gettop(L), m, one_part ? inst_arg(type, 0) : part_type(m, type, i)));
    specialized |= inst_is(parts[i].def, TRAIT_SPEC_CONSTANT);
    lua_pop(L, 1);
  }
  Inst *constant = specialized ? module_append(m, inst_create(m, OpSpecConstantComposite, type, parts, (uint32_t)count))
                               : declared(m, OpConstantComposite, type, parts, (uint32_t)count);
  lua_pop(L, 1);
  r->depth--;
  return constant;
}

static Inst *read_constant(Reading *r, int index, Module *m, Inst *type) {
  lua_State *L = r->L;
  if (to_handle(L, index)) {
    Inst *given = check_value(L, index, m);
    if (inst_is(given, TRAIT_CONSTANT | TRAIT_SPEC_CONSTANT) && given->type == type) return given;
    if (type->op != OpTypeVector) mismatch(L, index, m, type, "a constant");
  }
  if (type->op == OpTypeBool) {
    if (!lua_isboolean(L, index)) mismatch(L, index, m, type, "true or false");
    return declared(m, lua_toboolean(L, index) ? OpConstantTrue : OpConstantFalse, type, NULL, 0);
  }
  if (!is_number_type(type)) return read_composite(r, index, m, type);
  Operand literal = number_literal(type, check_number(L, index, m, type));
  return declared(m, OpConstant, type, &literal, 1);
}

Inst *check_constant(lua_State *L, int index, Module *m, Inst *type) {
  return read_constant(&(Reading){L}, lua_absindex(L, index), m, type);
}

Inst *check_value_or_constant(lua_State *L, int index, Module *m, Inst *type) {
  return to_handle(L, index) ? check_value(L, index, m) : check_constant(L, index, m, type);
}
