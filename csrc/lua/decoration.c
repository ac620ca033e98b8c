/* Names and decorations, of instructions and of struct members. */
#include "ir/requirement.h"
#include "lua/methods.h"
#include "lua/operand.h"

#define TARGETS (ANY_INSTRUCTION | CLASS_BIT(CLASS_MEMBER))

void check_target(lua_State *L, const Inst *inst) {
  bool unwritten = inst_is(inst, TRAIT_MARK) || (inst->op == OpLabel && inst->parent->op == OpGraphARM);
  if (!inst_is(inst, TRAIT_HAS_RESULT) || unwritten)
    script_error(L, "this %s has no id to name or decorate", op_name(inst_op(inst)));
}

void get_name(lua_State *L, Module *m, const Handle *self) {
  (void)m;
  lua_pushstring(L, inst_name(self->inst, self->member));
}

void set_name(lua_State *L, Module *m, const Handle *self) {
  if (!lua_isnil(L, 3)) check_target(L, self->inst);
  inst_set_name(m, self->inst, self->member, lua_isnil(L, 3) ? NULL : check_text(L, 3, "name"));
}

static int push_parameters(lua_State *L, int owner, const Inst *note) {
  luaL_checkstack(L, note->count + LUA_MINSTACK, NULL);
  for (uint32_t i = note_parameters(note); i < note->count; i++) push_operand(L, owner, note, i);
  return (int)(note->count - note_parameters(note));
}

enum { WIDE_STRUCT = 32 };

static uint64_t member_key(const Inst *type, uint32_t member) { return (uint64_t)type->index << 32 | member; }

/* Scripts ask about each member in turn, so the notes of a wide struct are not searched one by one. */
static const Inst *find_member_decoration(Module *m, Inst *type, uint32_t member, uint32_t decoration) {
  Table *index = &m->member_notes;
  if (m->member_notes_epoch != m->declaration_epoch) table_clear(index);
  m->member_notes_epoch = m->declaration_epoch;
  if (!table_get(index, member_key(type, WHOLE))) {
    for_each_note(note, type)
      if (inst_is(note, TRAIT_DECORATION) && note->count >= note_parameters(note) && note_member(note) != WHOLE)
        table_add(&m->arena, index, member_key(type, note_member(note)), note);
    table_add(&m->arena, index, member_key(type, WHOLE), type);
  }
  for_each_match(slot, index, member_key(type, member))
    if (note_decoration(slot->item) == decoration) return slot->item;
  return NULL;
}

int get_decoration(lua_State *L) {
  Module *m;
  const Handle *self = check_self(L, TARGETS, &m);
  uint32_t decoration = check_enumerant(L, 2, KindDecoration);
  const Inst *note = self->member != WHOLE && self->inst->count > WIDE_STRUCT
                         ? find_member_decoration(m, self->inst, self->member, decoration)
                         : find_decoration(self->inst, self->member, decoration);
  if (note && note->count > note_parameters(note)) return push_parameters(L, 1, note);
  if (note) lua_pushboolean(L, true);
  else lua_pushnil(L);
  return 1;
}

void add_decoration(Module *m, Inst *target, uint32_t member, const Operand *operands, uint32_t count) {
  uint32_t decoration = (uint32_t)operands[0].bits;
  uint64_t edits = m->edits;
  decorate(m, target, member, decoration, operands + 1, count - 1);
  if (m->edits != edits) declare_needs(m, find_decoration(target, member, decoration));
}

int set_decoration(lua_State *L) {
  Module *m;
  const Handle *self = check_self(L, TARGETS, &m);
  check_extensible(L);
  check_target(L, self->inst);
  int last = lua_gettop(L);
  OperandList list;
  start_operands(L, &list, OpDecorate, NULL, NULL, last - 1);
  read_operands(L, m, &list, 2, last);
  add_decoration(m, self->inst, self->member, list.items, list.count);
  lua_settop(L, 1);
  return 1;
}

int remove_decoration(lua_State *L) {
  Module *m;
  const Handle *self = check_self(L, TARGETS, &m);
  check_extensible(L);
  undecorate(m, self->inst, self->member, check_enumerant(L, 2, KindDecoration));
  lua_settop(L, 1);
  return 1;
}

/* Its upvalues are a list of the notes' handles, and the count of those already visited. */
static int next_decoration(lua_State *L) {
  lua_settop(L, 0);
  for (lua_Integer i = lua_tointeger(L, lua_upvalueindex(2)) + 1; lua_rawgeti(L, lua_upvalueindex(1), i) != LUA_TNIL;
       i++) {
    const Handle *note = to_handle(L, 1);
    box_module(L, note->box);
    lua_pushinteger(L, i);
    lua_replace(L, lua_upvalueindex(2));
    if (is_live(note->inst)) {
      push_enumerant(L, KindDecoration, note_decoration(note->inst));
      return 1 + push_parameters(L, 1, note->inst);
    }
    lua_pop(L, 1);
  }
  return 1;
}

int iterate_decorations(lua_State *L) {
  Module *m;
  const Handle *self = check_self(L, TARGETS, &m);
  lua_newtable(L);
  lua_Integer count = 0;
  for_each_note(note, self->inst) {
    if (!inst_is(note, TRAIT_DECORATION) || note_member(note) != self->member) continue;
    push_handle(L, 1, note);
    lua_rawseti(L, -2, ++count);
  }
  lua_pushinteger(L, 0);
  lua_pushcclosure(L, next_decoration, 2);
  return 1;
}
