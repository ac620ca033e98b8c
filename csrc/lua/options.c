/* A module's options, by name. */
#include <string.h>

#include "lua/module.h"

typedef enum OptionType { OPTION_FLAG, OPTION_BOX_FLAG, OPTION_NUMBER, OPTION_ENVIRONMENT } OptionType;

typedef struct Option {
  char name[24];
  uint8_t type, offset;
} Option;

static const Option options[] = {
    {"fast_math", OPTION_FLAG, offsetof(Options, fast_math)},
    {"preserve_bindings", OPTION_FLAG, offsetof(Options, preserve_bindings)},
    {"preserve_interface", OPTION_FLAG, offsetof(Options, preserve_interface)},
    {"preserve_spec_constants", OPTION_FLAG, offsetof(Options, preserve_spec_constants)},
    {"before_legalization", OPTION_FLAG, offsetof(Options, before_legalization)},
    {"prefer_size", OPTION_FLAG, offsetof(Options, prefer_size)},
    {"id_limit", OPTION_NUMBER, offsetof(Options, id_limit)},
    {"peeling_threshold", OPTION_NUMBER, offsetof(Options, peeling_threshold)},
    {"target_env", OPTION_ENVIRONMENT, offsetof(Options, target_env)},
    {"skip_validation", OPTION_BOX_FLAG, offsetof(ModuleBox, skip_validation)},
    {"validate_after_all", OPTION_BOX_FLAG, offsetof(ModuleBox, validate_after_all)},
};

static const struct {
  char name[20];
  uint8_t minor;
} environments[] = {
    {"spv1.0", 0},
    {"spv1.1", 1},
    {"spv1.2", 2},
    {"spv1.3", 3},
    {"spv1.4", 4},
    {"spv1.5", 5},
    {"spv1.6", 6},
    {"vulkan1.0", 0},
    {"vulkan1.1", 3},
    {"vulkan1.1spv1.4", 4},
    {"vulkan1.2", 5},
    {"vulkan1.3", 6},
    {"vulkan1.4", 6},
    {"opengl4.0", 0},
    {"opengl4.1", 0},
    {"opengl4.2", 0},
    {"opengl4.3", 0},
    {"opengl4.5", 0},
    {"opencl1.2", 0},
    {"opencl2.0", 0},
    {"opencl2.1", 0},
    {"opencl2.2", 2},
    {"opencl1.2embedded", 0},
    {"opencl2.0embedded", 0},
    {"opencl2.1embedded", 0},
    {"opencl2.2embedded", 2},
};

/* The newest version of SPIR-V that it takes, or 0 if there is none of that name. */
static uint32_t environment_version(const char *name) {
  for (size_t i = 0; i < COUNT_OF(environments); i++)
    if (strcmp(environments[i].name, name) == 0) return SPIRV_VERSION(1, environments[i].minor);
  return 0;
}

void check_environment(Module *m) {
  uint32_t newest = m->options.target_version;
  if (newest && m->version > newest)
    fail(&m->errors, "the module is SPIR-V 1.%u, but %s takes at most 1.%u", (m->version >> 8) & 0xFF,
         m->options.target_env, (newest >> 8) & 0xFF);
}

static const Option *check_option(lua_State *L, const char *name) {
  for (size_t i = 0; i < COUNT_OF(options); i++)
    if (strcmp(options[i].name, name) == 0) return &options[i];
  lua_newtable(L);
  for (size_t i = 0; i < COUNT_OF(options); i++) {
    lua_pushstring(L, options[i].name);
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
  unknown_name(L, "option", name);
}

static void *option_address(ModuleBox *box, const Option *option) {
  return (option->type == OPTION_BOX_FLAG ? (char *)box : (char *)&box->module->options) + option->offset;
}

static void set_environment(lua_State *L, Options *target, int index) {
  const char *name = lua_type(L, index) == LUA_TSTRING ? lua_tostring(L, index) : luaL_typename(L, index);
  if (!name[0] || environment_version(name)) {
    memcpy(target->target_env, name, strlen(name) + 1);
    target->target_version = environment_version(name);
    return;
  }
  lua_newtable(L);
  for (size_t i = 0; i < COUNT_OF(environments); i++) {
    lua_pushstring(L, environments[i].name);
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
  unknown_name(L, "target environment", name);
}

void set_option(lua_State *L, ModuleBox *box, const char *name, int index) {
  const Option *option = check_option(L, name);
  void *field = option_address(box, option);
  if (option->type == OPTION_ENVIRONMENT) {
    set_environment(L, &box->module->options, index);
  } else if (option->type == OPTION_NUMBER) {
    lua_Integer number = lua_tointeger(L, index);
    if (number < 1 || number > UINT32_MAX) script_error(L, "%s must be a number from 1 to %u", name, UINT32_MAX);
    *(uint32_t *)field = (uint32_t)number;
  } else {
    if (!lua_isboolean(L, index)) script_error(L, "%s must be true or false", name);
    *(bool *)field = lua_toboolean(L, index);
  }
}

/* Sets the option's value in the table at `table`. */
static void record_option(lua_State *L, ModuleBox *box, const Option *option, int table) {
  const void *field = option_address(box, option);
  if (option->type == OPTION_ENVIRONMENT) lua_pushstring(L, field);
  else if (option->type == OPTION_NUMBER) lua_pushinteger(L, *(const uint32_t *)field);
  else lua_pushboolean(L, *(const bool *)field);
  lua_setfield(L, table, option->name);
}

int module_options(lua_State *L) {
  enum { CHANGES = 2, RESULT, KEY, VALUE };
  ModuleBox *box = check_box(L, 1);
  box_module(L, box);
  lua_settop(L, CHANGES);
  lua_newtable(L);
  if (lua_isnil(L, CHANGES)) {
    for (size_t i = 0; i < COUNT_OF(options); i++) record_option(L, box, &options[i], RESULT);
    return 1;
  }
  luaL_checktype(L, CHANGES, LUA_TTABLE);
  for (lua_pushnil(L); lua_next(L, CHANGES); lua_pop(L, 1)) {
    if (lua_type(L, KEY) != LUA_TSTRING) script_error(L, "options are given by name, as in { fast_math = true }");
    record_option(L, box, check_option(L, lua_tostring(L, KEY)), RESULT);
    set_option(L, box, lua_tostring(L, KEY), VALUE);
  }
  return 1;
}
