/* The module userdata: making, verifying, writing and closing one. */
#include "lua/module.h"

#include <errno.h>

#include "format/binary.h"
#include "format/input.h"
#include "lua/handle.h"
#include "passes/module/module.h"
#include "support/file.h"

#define DEBT_KEY "spvopt.debt"
enum { NODES_PER_KILOBYTE = 6 };

/* The collector cannot see a module's memory, and would let dropped ones pile up. It is told when the next one is made,
 * so a run on one module never pays for a cycle. */
static void charge_collector(lua_State *L, const Module *m) {
  lua_pushinteger(L, m->node_count / NODES_PER_KILOBYTE + 16);
  lua_setfield(L, LUA_REGISTRYINDEX, DEBT_KEY);
}

static void settle_collector(lua_State *L) {
  if (lua_getfield(L, LUA_REGISTRYINDEX, DEBT_KEY) == LUA_TNUMBER && lua_gc(L, LUA_GCISRUNNING) == 1)
    lua_gc(L, LUA_GCSTEP, (int)lua_tointeger(L, -1));
  lua_pushnil(L);
  lua_setfield(L, LUA_REGISTRYINDEX, DEBT_KEY);
  lua_pop(L, 1);
}

Module *push_module(lua_State *L) {
  settle_collector(L);
  ModuleBox *box = lua_newuserdatauv(L, sizeof *box, SLOT_LAST);
  *box = (ModuleBox){0};
  luaL_setmetatable(L, MODULE_TYPE);
  box->module = module_new();
  if (!box->module) script_error(L, "out of memory");
  return box_module(L, box);
}

Module *check_idle_module(lua_State *L, int index) {
  const ModuleBox *box = check_box(L, index);
  if (box->in_pass) script_error(L, "a rule's callback cannot run passes on, write or close the module");
  if (in_finalizer(L)) script_error(L, "a finalizer cannot run passes on, write or close a module");
  return box_module(L, box);
}

void trust_module(Module *m) {
  if (m->verified == m->edits) return;
  m->verified = m->edits;
  for_each_function(fn, m) fn->verified = m->edits;
}

const char *push_fault(lua_State *L, Module *m) {
  Fault fault;
  if (m->verified == m->edits || verify_module(m, &fault)) return NULL;
  Arena *scratch = scratch_open(m);
  Text text = {.arena = scratch};
  describe_fault(m, &text, &fault);
  const char *message = lua_pushstring(L, text_string(&text));
  scratch_close(scratch);
  return message;
}

Module *check_valid_module(lua_State *L, int index) {
  index = lua_absindex(L, index);
  Module *m = check_idle_module(L, index);
  const char *fault = push_fault(L, m);
  if (!fault) return m;
  const char *step = lua_getiuservalue(L, index, SLOT_STEP) == LUA_TSTRING ? lua_tostring(L, -1) : "the script";
  script_error(L, "%s left the module invalid: %s", step, fault);
}

/* Reading. */

typedef struct Source {
  ModuleBox *box;
  const char *path, *bytes;
  size_t size;
  AssembleOptions assembly;
} Source;

static void read_source(void *argument) {
  Source *source = argument;
  Module *m = source->box->module;
  Arena *scratch = scratch_open(m);
  if (source->path) {
    Text file = {.arena = scratch};
    int error = read_file(source->path, &file);
    if (error == EFBIG) fail(&m->errors, "the input is over the limit of %d MiB", MAX_FILE_SIZE >> 20);
    if (error) fail(&m->errors, "%s", strerror(error));
    source->bytes = file.chars;
    source->size = file.length;
  }
  read_input(m, source->bytes, source->size, source->assembly);
  scratch_close(scratch);
  check_environment(m);
  Fault fault;
  bool valid = verify_module(m, &fault);
  /* Passes rely on all that the verifier checks, so it cannot be skipped; but this fault can be mended. */
  if (!valid && fault.is_repeated_type && source->box->skip_validation) {
    merge_repeated_types(m);
    valid = verify_module(m, &fault);
  }
  if (!valid) {
    Text text = {.arena = &m->arena};
    describe_fault(m, &text, &fault);
    fail(&m->errors, "invalid module: %s", text_string(&text));
  }
  trust_module(m);
}

static void take_read_options(lua_State *L, int table, Source *source) {
  luaL_checktype(L, table, LUA_TTABLE);
  for (lua_pushnil(L); lua_next(L, table); lua_pop(L, 1)) {
    const char *name = lua_type(L, -2) == LUA_TSTRING ? lua_tostring(L, -2) : luaL_typename(L, -2);
    if (strcmp(name, "name_ids") == 0) source->assembly.name_ids = lua_toboolean(L, -1);
    else set_option(L, source->box, name, lua_gettop(L));
  }
  source->assembly.version = source->box->module->options.target_version;
}

static void release(ModuleBox *box) {
  if (box->module) module_free(box->module);
  box->module = NULL;
}

/* Pushes the module, read under the options at index 2. */
static void push_source(lua_State *L, Source *source) {
  lua_settop(L, 2);
  Module *m = push_module(L);
  source->box = lua_touserdata(L, -1);
  if (!lua_isnil(L, 2)) take_read_options(L, 2, source);
  if (protect(&m->errors, read_source, source)) {
    charge_collector(L, m);
    return;
  }
  const char *message = lua_pushstring(L, m->errors.message);
  release(source->box);
  if (!source->path) script_error(L, "%s", message);
  script_error(L, "%s: %s", strcmp(source->path, "-") == 0 ? "standard input" : source->path, message);
}

static int spv_load(lua_State *L) {
  push_source(L, &(Source){.path = check_path(L, 1)});
  lua_pushvalue(L, 1);
  lua_setiuservalue(L, -2, SLOT_PATH);
  return 1;
}

static int spv_parse(lua_State *L) {
  Source source = {0};
  source.bytes = luaL_checklstring(L, 1, &source.size);
  push_source(L, &source);
  return 1;
}

static int module_clone(lua_State *L) {
  const Module *original = check_valid_module(L, 1);
  const ModuleBox *box = lua_touserdata(L, 1);
  Module *m = push_module(L);
  module_copy(m, original);
  m->options = original->options;
  m->options.without = 0;
  trust_module(m);
  ((ModuleBox *)lua_touserdata(L, -1))->validate_after_all = box->validate_after_all;
  lua_getiuservalue(L, 1, SLOT_PATH);
  lua_setiuservalue(L, -2, SLOT_PATH);
  charge_collector(L, m);
  return 1;
}

/* Writing. */

static bool flag_field(lua_State *L, int table, const char *name) {
  return !lua_isnil(L, table) && push_field(L, table, name) && lua_toboolean(L, -1);
}

/* The module at index 1 as a binary, in an arena that this pushes. */
static WordVec push_words(lua_State *L) {
  Module *m = check_valid_module(L, 1);
  WordVec words = write_binary(m, push_arena(L));
  trust_module(m);
  return words;
}

static int module_binary(lua_State *L) {
  WordVec words = push_words(L);
  lua_pushlstring(L, (const char *)words.items, words.count * sizeof(uint32_t));
  return 1;
}

static int module_save(lua_State *L) {
  const char *path = check_path(L, 2);
  WordVec words = push_words(L);
  return save_bytes(L, path, words.items, words.count * sizeof(uint32_t));
}

static int module_text(lua_State *L) {
  static const char *const KEYS[] = {"raw_ids", "no_header", "no_indent", NULL};
  lua_settop(L, 2);
  if (!lua_isnil(L, 2)) check_keys(L, 2, KEYS);
  DisassembleOptions options = {.raw_ids = flag_field(L, 2, "raw_ids"),
                                .no_header = flag_field(L, 2, "no_header"),
                                .no_indent = flag_field(L, 2, "no_indent")};
  Module *m = check_valid_module(L, 1);
  Text text = {.arena = push_arena(L)};
  disassemble_module(m, &text, options);
  trust_module(m);
  lua_pushlstring(L, text.chars, text.length);
  return 1;
}

static int module_size(lua_State *L) {
  WordVec words = push_words(L);
  size_t instructions = 0, blocks = 0, functions = 0;
  for (uint32_t at = HEADER_WORDS; at < words.count; at += words.items[at] >> 16) {
    instructions++;
    blocks += (words.items[at] & 0xFFFF) == op_info(OpLabel)->number;
    functions += (words.items[at] & 0xFFFF) == op_info(OpFunction)->number;
  }
  lua_createtable(L, 0, 4);
  set_integer_field(L, "bytes", words.count * sizeof(uint32_t));
  set_integer_field(L, "instructions", instructions);
  set_integer_field(L, "blocks", blocks);
  set_integer_field(L, "functions", functions);
  return 1;
}

/* State. */

static int module_verify(lua_State *L) {
  const char *fault = push_fault(L, check_idle_module(L, 1));
  if (fault) lua_pushnil(L);
  else lua_pushboolean(L, true);
  lua_insert(L, fault ? -2 : -1);
  return fault ? 2 : 1;
}

static int module_edits(lua_State *L) {
  lua_pushinteger(L, (lua_Integer)check_module(L, 1)->edits);
  return 1;
}

static int module_warnings(lua_State *L) {
  Module *m = check_module(L, 1);
  lua_createtable(L, (int)m->warnings.count, 0);
  for (uint32_t i = 0; i < m->warnings.count; i++) {
    lua_pushstring(L, m->warnings.items[i]);
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
  m->warnings.count = 0;
  return 1;
}

static int module_add_warning(lua_State *L) {
  module_warn(check_module(L, 1), "%s", luaL_checkstring(L, 2));
  return 0;
}

static int module_collect(lua_State *L) {
  release(check_box(L, 1));
  return 0;
}

static int module_close(lua_State *L) {
  ModuleBox *box = check_box(L, 1);
  if (box->module && (box->in_pass || in_finalizer(L))) check_idle_module(L, 1);
  release(box);
  for (int slot = SLOT_HANDLES; slot <= SLOT_LAST; slot++) {
    lua_pushnil(L);
    lua_setiuservalue(L, 1, slot);
  }
  return 0;
}

static int module_tostring(lua_State *L) {
  const char *state = check_box(L, 1)->module ? "module" : "closed module";
  if (lua_getiuservalue(L, 1, SLOT_PATH) == LUA_TSTRING) lua_pushfstring(L, "%s %s", state, lua_tostring(L, -1));
  else lua_pushstring(L, state);
  return 1;
}

/* A pass becomes a method when it is first asked for. */
static int module_index(lua_State *L) {
  lua_pushvalue(L, 2);
  if (lua_rawget(L, lua_upvalueindex(1)) != LUA_TNIL || lua_type(L, 2) != LUA_TSTRING) return 1;
  const char *key = lua_tostring(L, 2);
  if (key[0] == '_') return 1;
  if (strcmp(key, "path") == 0) {
    check_box(L, 1);
    lua_getiuservalue(L, 1, SLOT_PATH);
    return 1;
  }
  if (strcmp(key, "version") == 0) {
    uint32_t version = check_module(L, 1)->version;
    lua_pushfstring(L, "%d.%d", (int)(version >> 16), (int)((version >> 8) & 0xFF));
    return 1;
  }
  lua_settop(L, 2);
  lua_remove(L, 1);
  return forward_to_lua(L, "spvopt.steps.invoke", "method");
}

void register_module_type(lua_State *L, int methods) {
  static const luaL_Reg metamethods[] = {
      {"__gc", module_collect}, {"__close", module_close}, {"__tostring", module_tostring}, {0}};
  luaL_newmetatable(L, MODULE_TYPE);
  luaL_setfuncs(L, metamethods, 0);
  lua_pushvalue(L, methods);
  lua_pushcclosure(L, module_index, 1);
  lua_setfield(L, -2, "__index");
  lua_pushliteral(L, MODULE_TYPE); /* Hides __gc, which would free a module under a running pass. */
  lua_setfield(L, -2, "__metatable");
  lua_pop(L, 1);
}

static int spv_new(lua_State *L) { return forward_to_lua(L, "spvopt.new", "module"); }

static const luaL_Reg methods[] = {
    {"binary", module_binary},   {"clone", module_clone},      {"close", module_close},       {"edits", module_edits},
    {"options", module_options}, {"save", module_save},        {"size", module_size},         {"text", module_text},
    {"verify", module_verify},   {"warn", module_add_warning}, {"warnings", module_warnings}, {0},
};
static const luaL_Reg functions[] = {{"load", spv_load}, {"new", spv_new}, {"parse", spv_parse}, {0}};

static const luaL_Reg internals[] = {{"snapshot", core_snapshot}, {0}};

const Binding module_binding = {methods, functions, internals};
