/* m:find and m:find_all. */
#include <string.h>

#include "lua/methods.h"
#include "lua/operand.h"

static const char *const KEYS[] = {"name", "builtin", "storage", "set", "binding", "location", "spec_id", NULL};
enum { KEY_NAME, KEY_BUILTIN, KEY_STORAGE, FIRST_NUMBER_KEY, KEY_COUNT = COUNT_OF(KEYS) - 1 };
static const uint32_t NUMBER_DECORATIONS[] = {DecorationDescriptorSet, DecorationBinding, DecorationLocation,
                                              DecorationSpecId};

typedef struct Query {
  bool given[KEY_COUNT];
  uint32_t values[KEY_COUNT];
  const char *name;
} Query;

static Query check_query(lua_State *L) {
  check_keys(L, 2, KEYS);
  Query query = {0};
  for (int key = 0; key < KEY_COUNT; key++) {
    if (!(query.given[key] = push_field(L, 2, KEYS[key]))) continue;
    if (key == KEY_NAME) query.name = check_text(L, -1, "name");
    else if (key == KEY_BUILTIN) query.values[key] = check_enumerant(L, -1, KindBuiltIn);
    else if (key == KEY_STORAGE) query.values[key] = check_enumerant(L, -1, KindStorageClass);
    else query.values[key] = check_word(L, -1, KEYS[key]);
  }
  return query;
}

static bool has_parameter(const Inst *note, uint32_t value) {
  return note && note->count > note_parameters(note) && inst_word(note, note_parameters(note)) == value;
}

/* The struct that a variable holds, alone or in arrays; or NULL. */
static Inst *block_of(const Inst *inst) {
  Inst *type = innermost_element(inst_is(inst, TRAIT_VARIABLE) ? variable_content(inst) : NULL);
  return type && type->op == OpTypeStruct ? type : NULL;
}

/* Whether it is the built-in, or a block with it as `member`. */
static bool holds_builtin(const Inst *inst, uint32_t builtin, uint32_t *member) {
  if (has_parameter(find_decoration(inst, WHOLE, DecorationBuiltIn), builtin)) return true;
  const Inst *type = block_of(inst);
  if (!type) return false;
  for_each_note(note, type) {
    if (note_decoration(note) != DecorationBuiltIn || !has_parameter(note, builtin)) continue;
    *member = note_member(note);
    return true;
  }
  return false;
}

static bool matches(const Query *query, const Inst *inst, uint32_t *member) {
  *member = WHOLE;
  if (!inst_is(inst, TRAIT_VARIABLE | TRAIT_SPEC_CONSTANT)) return false;
  if (query->given[KEY_STORAGE] &&
      !(inst_is(inst, TRAIT_VARIABLE) && variable_storage(inst) == query->values[KEY_STORAGE]))
    return false;
  for (int key = FIRST_NUMBER_KEY; key < KEY_COUNT; key++)
    if (query->given[key] &&
        !has_parameter(find_decoration(inst, WHOLE, NUMBER_DECORATIONS[key - FIRST_NUMBER_KEY]), query->values[key]))
      return false;
  if (query->name && (!inst_name(inst, WHOLE) || strcmp(inst_name(inst, WHOLE), query->name) != 0)) return false;
  return !query->given[KEY_BUILTIN] || holds_builtin(inst, query->values[KEY_BUILTIN], member);
}

int find_first(lua_State *L) {
  Module *m = check_module(L, 1);
  Query query = check_query(L);
  for_each_global(inst, m) {
    uint32_t member;
    if (!matches(&query, inst, &member)) continue;
    push_handle(L, 1, inst);
    if (member != WHOLE) lua_pushinteger(L, member);
    return member == WHOLE ? 1 : 2;
  }
  lua_pushnil(L);
  return 1;
}

int find_all(lua_State *L) {
  Module *m = check_module(L, 1);
  Query query = lua_isnone(L, 2) ? (Query){0} : check_query(L);
  lua_newtable(L);
  lua_newtable(L);
  lua_Integer count = 0;
  for_each_global(inst, m) {
    uint32_t member;
    if (!matches(&query, inst, &member)) continue;
    push_handle(L, 1, inst);
    lua_rawseti(L, -3, ++count);
    if (member == WHOLE) continue;
    push_member(L, 1, block_of(inst), member);
    lua_rawseti(L, -2, count);
  }
  if (!query.given[KEY_BUILTIN]) lua_pop(L, 1);
  return query.given[KEY_BUILTIN] ? 2 : 1;
}
