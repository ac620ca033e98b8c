/* Types, and the members of structs. */
#include <string.h>

#include "lua/methods.h"

static bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }

/* OpTypeRuntimeArray is "runtime_array", and OpTypeTensorARM is "tensor_arm". */
static void get_kind(lua_State *L, Module *m, const Handle *self) {
  (void)m;
  const char *name = op_name(inst_op(self->inst)) + strlen("OpType");
  char kind[128];
  size_t length = 0;
  for (size_t i = 0; name[i] && length + 2 < sizeof kind; i++) {
    if (i && is_upper(name[i]) && !is_upper(name[i - 1])) kind[length++] = '_';
    kind[length++] = (char)(is_upper(name[i]) ? name[i] - 'A' + 'a' : name[i]);
  }
  lua_pushlstring(L, kind, length);
}

static void get_width(lua_State *L, Module *m, const Handle *self) {
  (void)m;
  if (type_width(self->inst)) lua_pushinteger(L, type_width(self->inst));
  else lua_pushnil(L);
}

static void get_signed(lua_State *L, Module *m, const Handle *self) {
  (void)m;
  lua_pushboolean(L, type_is_signed(self->inst));
}

static void get_count(lua_State *L, Module *m, const Handle *self) {
  (void)m;
  uint64_t count = type_member_count(self->inst);
  if (count || self->inst->op == OpTypeStruct) lua_pushinteger(L, (lua_Integer)count);
  else lua_pushnil(L);
}

static void get_element(lua_State *L, Module *m, const Handle *self) {
  (void)m;
  const Inst *type = self->inst;
  Inst *element = type->op == OpTypePointer ? type_pointee(type) : type->count ? inst_arg(type, 0) : NULL;
  bool has_one = element && inst_is(element, TRAIT_TYPE) && type->op != OpTypeStruct && type->op != OpTypeFunction;
  push_handle(L, 1, has_one ? element : NULL);
}

static int clone_type(lua_State *L) {
  Module *m;
  Inst *type = check_self(L, CLASS_BIT(CLASS_TYPE), &m)->inst;
  check_extensible(L);
  if (!type_may_have_twins(type))
    script_error(L, "SPIR-V allows twins of structs, arrays and pointers, but not of %s", show_inst(L, m, type));
  push_handle(L, 1, module_append(m, inst_clone(m, type, NULL)));
  return 1;
}

static Inst *check_struct(lua_State *L) {
  Module *m;
  Inst *type = check_self(L, CLASS_BIT(CLASS_TYPE), &m)->inst;
  if (type->op != OpTypeStruct) script_error(L, "only a struct has members, not %s", show_inst(L, m, type));
  return type;
}

static uint32_t check_member_name(lua_State *L, int index, const Inst *type) {
  const char *name = check_text(L, index, "member");
  for_each_note(note, type)
    if (note->op == OpMemberName && strcmp(inst_text(note, 1), name) == 0) return note_member(note);
  lua_newtable(L);
  lua_Integer count = 0;
  for_each_note(note, type) {
    if (note->op != OpMemberName) continue;
    lua_pushstring(L, inst_text(note, 1));
    lua_rawseti(L, -2, ++count);
  }
  unknown_name(L, "member", name);
}

void resolve_member_name(lua_State *L, int index, const Inst *type) {
  if (type->op != OpTypeStruct || lua_type(L, index) != LUA_TSTRING) return;
  lua_pushinteger(L, check_member_name(L, index, type));
  lua_replace(L, index);
}

static int get_member(lua_State *L) {
  Inst *type = check_struct(L);
  resolve_member_name(L, 2, type);
  int is_integer = 0;
  lua_Integer member = lua_type(L, 2) == LUA_TNUMBER ? lua_tointegerx(L, 2, &is_integer) : 0;
  if (!is_integer || member < 0 || member >= type->count)
    script_error(L, "member: the struct has %d members, counted from 0; got %s", type->count, show_value(L, 2));
  push_member(L, 1, type, (uint32_t)member);
  return 1;
}

static int next_member(lua_State *L) {
  lua_settop(L, 0);
  lua_pushvalue(L, lua_upvalueindex(1));
  Inst *type = check_struct(L);
  lua_Integer member = lua_tointeger(L, lua_upvalueindex(2));
  if (member >= MIN(type->count, lua_tointeger(L, lua_upvalueindex(3)))) return 0;
  lua_pushinteger(L, member + 1);
  lua_replace(L, lua_upvalueindex(2));
  push_member(L, 1, type, (uint32_t)member);
  return 1;
}

static int iterate_members(lua_State *L) {
  const Inst *type = check_struct(L);
  lua_settop(L, 1);
  lua_pushinteger(L, 0);
  lua_pushinteger(L, type->count);
  lua_pushcclosure(L, next_member, 3);
  return 1;
}

static const Field TYPE_FIELDS[] = {
    {"kind", get_kind},   {"width", get_width},     {"signed", get_signed},
    {"count", get_count}, {"element", get_element}, {NULL},
};
static const luaL_Reg TYPE_METHODS[] = {
    {"clone", clone_type}, {"member", get_member}, {"members", iterate_members}, {NULL, NULL}};
const Class type_class = {"Type", TYPE_FIELDS, TYPE_METHODS};

static void get_member_type(lua_State *L, Module *m, const Handle *self) {
  (void)m;
  push_handle(L, 1, inst_arg(self->inst, self->member));
}

static void get_member_index(lua_State *L, Module *m, const Handle *self) {
  (void)m;
  lua_pushinteger(L, self->member);
}

static const Field MEMBER_FIELDS[] = {
    {"type", get_member_type}, {"name", get_name, set_name}, {"index", get_member_index}, {NULL}};
static const luaL_Reg MEMBER_METHODS[] = {
    {"decoration", get_decoration},
    {"decorate", set_decoration},
    {"undecorate", remove_decoration},
    {"decorations", iterate_decorations},
    {NULL, NULL},
};
const Class member_class = {"Member", MEMBER_FIELDS, MEMBER_METHODS};
