#include "lua/marshal.h"

#include "lua/handle.h"

static _Noreturn void mismatch(const Host *host, const char *wanted) {
  script_error(host->L, "%s: expected %s, not %s", host->what, wanted, luaL_typename(host->L, -1));
}

uint64_t check_lane(const Host *host, Shape shape) {
  lua_State *L = host->L;
  if (shape.kind == LANE_BOOL) {
    if (!lua_isboolean(L, -1)) mismatch(host, "a boolean");
    return (uint64_t)lua_toboolean(L, -1);
  }
  if (lua_type(L, -1) != LUA_TNUMBER) mismatch(host, "a number");
  if (shape_is_float(shape)) return float_to_bits(shape, lua_tonumber(L, -1));
  int whole;
  uint64_t number = (uint64_t)lua_tointegerx(L, -1, &whole), bits = number & low_bits(shape.width);
  if (!whole || (bits != number && (uint64_t)sign_extend(bits, shape.width) != number))
    script_error(L, "%s: %s is not an integer of %d bits", host->what, luaL_tolstring(L, -1, NULL), shape.width);
  return bits;
}

static bool is_runtime_array(const Type *type) { return type->form == IS_SEQUENCE && type->count == 0; }
static bool is_number(const Type *type) { return type->form == IS_SCALAR || type->form == IS_POINTER; }

static void check_marshals(const Host *host, const Type *type) {
  luaL_checkstack(host->L, 4, NULL);
  if (type->form == IS_HANDLE || type->form == IS_NOTHING)
    script_error(host->L, "%s: no Lua value stands for an %s", host->what, op_name(inst_op(type->inst)));
}

static void store_named_members(Host *host, Pointer pointer, const Type *type, uint64_t listed) {
  lua_State *L = host->L;
  for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1)) {
    if (lua_isinteger(L, -2) && (uint64_t)lua_tointeger(L, -2) - 1 < listed) continue;
    const char *key = type->members && lua_type(L, -2) == LUA_TSTRING ? lua_tostring(L, -2) : NULL;
    uint32_t member = WHOLE;
    for_each_note(note, type->inst)
      if (key && note->op == OpMemberName && !strcmp(inst_text(note, 1), key)) member = note_member(note);
    if (member >= type->count) script_error(L, "%s: there is no member '%s'", host->what, luaL_tolstring(L, -2, NULL));
    store_contents(host, member_pointer(host->machine, pointer, type, member), member_type(type, member));
  }
}

void store_contents(Host *host, Pointer pointer, const Type *type) {
  lua_State *L = host->L;
  check_marshals(host, type);
  if (is_number(type)) {
    store_number(host->machine, &host->thread, pointer, type->shape, (Cell){check_lane(host, type->shape)});
    return;
  }
  if (!lua_istable(L, -1)) mismatch(host, "a table");
  uint64_t count = lua_rawlen(L, -1);
  if (!is_runtime_array(type) && count > type->count)
    script_error(L, "%s: expected at most %llu values, not %llu", host->what, (unsigned long long)type->count,
                 (unsigned long long)count);
  for (uint64_t i = 0; i < count; i++) {
    lua_rawgeti(L, -1, (lua_Integer)i + 1);
    store_contents(host, member_pointer(host->machine, pointer, type, (int64_t)i), member_type(type, i));
    lua_pop(L, 1);
  }
  store_named_members(host, pointer, type, count);
  Object *object = is_runtime_array(type) ? pointer_object(host->machine, pointer) : NULL;
  if (object)
    object->size =
        member_pointer(host->machine, pointer, type, (int64_t)count).cell.bits - object_address(host->machine, object);
}

static void push_lane(Host *host, const Type *type, Cell cell) {
  host->any_defined |= !cell.undefined;
  if (cell.undefined) lua_pushliteral(host->L, "undefined");
  else if (type->shape.kind == LANE_BOOL) lua_pushboolean(host->L, cell.bits != 0);
  else if (shape_is_float(type->shape)) lua_pushnumber(host->L, float_from_bits(type->shape, cell.bits));
  else
    lua_pushinteger(host->L,
                    type_is_signed(type->inst) ? sign_extend(cell.bits, type->shape.width) : (lua_Integer)cell.bits);
}

void push_contents(Host *host, Pointer pointer, const Type *type) {
  check_marshals(host, type);
  if (is_number(type)) {
    push_lane(host, type, load_number(host->machine, &host->thread, pointer, type->shape));
    return;
  }
  uint64_t count = is_runtime_array(type) ? array_length(host->machine, pointer, type) : type->count;
  if (count > (uint64_t)MAX_PAGES * PAGE_BYTES) script_error(host->L, "%s: the array is too long", host->what);
  lua_newtable(host->L);
  for (uint64_t i = 0; i < count; i++) {
    push_contents(host, member_pointer(host->machine, pointer, type, (int64_t)i), member_type(type, i));
    lua_rawseti(host->L, -2, (lua_Integer)i + 1);
  }
}

/* Whether the value on top of the stack is a table such as { scale = 10 }, for a block that holds only `scale`. */
static bool names_sole_member(const Host *host, const Type *block) {
  const char *name = inst_name(block->inst, 0);
  if (!name || !lua_istable(host->L, -1) || member_type(block, 0)->members) return false;
  lua_pushstring(host->L, name);
  bool named = lua_rawget(host->L, -2) != LUA_TNIL;
  lua_pop(host->L, 1);
  return named;
}

static void enter_sole_member(const Host *host, Pointer *pointer, const Type **type) {
  if (!(*type)->buffers || !(*type)->members || (*type)->count != 1 || names_sole_member(host, *type)) return;
  *pointer = member_pointer(host->machine, *pointer, *type, 0);
  *type = member_type(*type, 0);
}

static Object *buffer_object(const Host *host, Pointer pointer) {
  Object *object = pointer_object(host->machine, pointer);
  if (!object) script_error(host->L, "%s: the module gives it its contents itself", host->what);
  return object;
}

void store_buffer(Host *host, Pointer pointer, const Type *type) {
  Object *object = buffer_object(host, pointer);
  object->bounded = false;
  if (lua_type(host->L, -1) == LUA_TSTRING) {
    size_t size;
    const char *bytes = lua_tolstring(host->L, -1, &size);
    for (size_t i = 0; i < size; i++) write_object(host->machine, object, i, int_shape(8), (Cell){(uint8_t)bytes[i]});
    object->size = size;
  } else if (type->buffers && type->element) {
    if (!lua_istable(host->L, -1)) mismatch(host, "a list of buffers");
    luaL_checkstack(host->L, 4, NULL);
    for (lua_Integer i = 0; lua_rawgeti(host->L, -1, i + 1) != LUA_TNIL; i++, lua_pop(host->L, 1))
      store_buffer(host, member_pointer(host->machine, pointer, type, i), type->element);
    lua_pop(host->L, 1);
  } else {
    object->size = type->size[packing_of(host->machine, pointer.storage)];
    enter_sole_member(host, &pointer, &type);
    store_contents(host, pointer, type);
  }
  object->bounded = true;
}

void push_buffer(Host *host, Pointer pointer, const Type *type) {
  lua_State *L = host->L;
  if (lua_type(L, -1) == LUA_TSTRING) {
    luaL_Buffer bytes;
    size_t size = lua_rawlen(L, -1);
    luaL_buffinit(L, &bytes);
    for (size_t i = 0; i < size; i++, pointer.cell.bits++)
      luaL_addchar(&bytes, (char)load_number(host->machine, &host->thread, pointer, int_shape(8)).bits);
    luaL_pushresult(&bytes);
  } else if (type->buffers && type->element) {
    luaL_checkstack(L, 4, NULL);
    lua_newtable(L);
    for (lua_Integer i = 0; lua_rawgeti(L, -2, i + 1) != LUA_TNIL; i++, lua_pop(L, 1)) {
      push_buffer(host, member_pointer(host->machine, pointer, type, i), type->element);
      lua_rawseti(L, -3, i + 1);
    }
    lua_pop(L, 1);
  } else {
    enter_sole_member(host, &pointer, &type);
    push_contents(host, pointer, type);
  }
}
