/* m:execute: runs an entry point on the inputs that a script gives, and hands back what it wrote. */
#include "lua/execute.h"

#include "lua/handle.h"
#include "lua/marshal.h"

/* Places on the stack. */
enum { MODULE = 1, REQUEST = 2 };
enum { MAX_GROUP_COUNT = 1024, DEFAULT_STEP_LIMIT = 100000000 };

static uint64_t check_range(lua_State *L, const char *key, uint64_t least, uint64_t most) {
  int whole;
  uint64_t number = (uint64_t)lua_tointegerx(L, -1, &whole);
  if (!whole || number < least || number > most)
    script_error(L, "'%s' must be an integer from %llu to %llu", key, (unsigned long long)least,
                 (unsigned long long)most);
  return number;
}

uint64_t integer_option(lua_State *L, int index, const char *key, uint64_t absent, uint64_t least, uint64_t most) {
  uint64_t number = push_field(L, index, key) ? check_range(L, key, least, most) : absent;
  lua_pop(L, 1);
  return number;
}

static bool push_typed_field(lua_State *L, int index, const char *key, int type) {
  bool present = push_field(L, index, key);
  if (present && lua_type(L, -1) != type) script_error(L, "'%s' must be a %s", key, lua_typename(L, type));
  return present;
}

const char *string_option(lua_State *L, int index, const char *key) {
  return push_typed_field(L, index, key, LUA_TSTRING) ? lua_tostring(L, -1) : NULL;
}

/* A number, or a list of up to three. */
static void read_extent(lua_State *L, const char *key, uint32_t *extent) {
  bool present = push_field(L, REQUEST, key), list = lua_istable(L, -1);
  for (int axis = 0; present && axis < 3; axis++) {
    if (list) lua_rawgeti(L, -1, axis + 1);
    else if (axis == 0) lua_pushvalue(L, -1);
    else lua_pushnil(L);
    extent[axis] = lua_isnil(L, -1) ? 1 : (uint32_t)check_range(L, key, 1, MAX_GROUP_COUNT);
    lua_pop(L, 1);
  }
  lua_pop(L, 1);
}

/* The inputs and results of the other stages have no form in Lua. */
static bool can_execute(uint32_t model) {
  return model == ExecutionModelGLCompute || model == ExecutionModelKernel || model == ExecutionModelVertex ||
         model == ExecutionModelFragment || model == MODEL_EXPORT;
}

static Entry choose_entry(lua_State *L, Module *m, Arena *arena) {
  const char *name = string_option(L, REQUEST, "entry");
  EntryVec entries = list_entries(m, arena);
  for (uint32_t i = 0; i < entries.count; i++) {
    if (name && strcmp(name, entries.items[i].name)) continue;
    if (!name && entries.count > 1 && !entries.items[1].declaration == !entries.items[0].declaration)
      script_error(L, "the module has several entry points; name one as 'entry'");
    if (!can_execute(entries.items[i].model))
      script_error(L, "only compute, vertex and fragment shaders, kernels and exported functions can run");
    return entries.items[i];
  }
  if (!name) script_error(L, "the module has no entry point and exports no function");
  lua_newtable(L);
  for (uint32_t i = 0; i < entries.count; i++) {
    lua_pushstring(L, entries.items[i].name);
    lua_rawseti(L, -2, i + 1);
  }
  unknown_name(L, "entry point", name);
}

static void specialize(Host *host) {
  lua_State *L = host->L;
  host->what = "spec";
  if (push_typed_field(L, REQUEST, "spec", LUA_TTABLE))
    for_each_global(constant, host->machine->module) {
      const Inst *id =
          inst_is(constant, TRAIT_SPEC_CONSTANT) ? find_decoration(constant, WHOLE, DecorationSpecId) : NULL;
      if (!id || shape_of(constant->type).lanes != 1) continue;
      if (lua_rawgeti(L, -1, inst_word(id, 1)) != LUA_TNIL)
        machine_specialize(host->machine, (Setting){inst_word(id, 1), check_lane(host, shape_of(constant->type))});
      lua_pop(L, 1);
    }
  lua_pop(L, 1);
}

static Pointer variable_pointer(Host *host, Inst *variable) {
  return (Pointer){*global_slot(host->machine, variable)->fixed, variable_storage(variable)};
}

static const Type *content_type(Host *host, const Inst *variable) {
  if (!variable_content(variable)) script_error(host->L, "%s: the variable has no type", host->what);
  return type_of(host->machine, variable_content(variable));
}

static bool is_called(const Inst *inst, const char *name) {
  return inst && inst_name(inst, WHOLE) && !strcmp(inst_name(inst, WHOLE), name);
}

/* By binding in set 0, by "set:binding", or by its name or its block's. */
static Inst *find_buffer(Host *host, int key) {
  lua_State *L = host->L;
  const char *name =
      lua_isinteger(L, key) ? lua_pushfstring(L, "0:%I", lua_tointeger(L, key)) : luaL_tolstring(L, key, NULL);
  for_each_global(variable, host->machine->module) {
    if (!inst_is(variable, TRAIT_VARIABLE) || !has_decoration(variable, DecorationBinding)) continue;
    char place[32];
    snprintf(place, sizeof place, "%u:%u", decoration_word(variable, WHOLE, DecorationDescriptorSet, 0),
             decoration_word(variable, WHOLE, DecorationBinding, 0));
    if (strcmp(place, name) && !is_called(variable, name) && !is_called(variable_content(variable), name)) continue;
    host->what =
        arena_string(host->machine->arena, lua_pushfstring(L, "buffer %s", name), strlen("buffer ") + strlen(name));
    lua_pop(L, 2);
    return variable;
  }
  script_error(L, "the module has no buffer '%s'", name);
}

/* Fills the buffers, or with a place for the results, reads them back. */
static void move_buffers(Host *host, int results) {
  lua_State *L = host->L;
  if (push_typed_field(L, REQUEST, "buffers", LUA_TTABLE))
    for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1)) {
      Inst *variable = find_buffer(host, lua_absindex(L, -2));
      if (!results) {
        store_buffer(host, variable_pointer(host, variable), content_type(host, variable));
        continue;
      }
      push_buffer(host, variable_pointer(host, variable), content_type(host, variable));
      lua_pushvalue(L, -3);
      lua_insert(L, -2);
      lua_rawset(L, results);
    }
  lua_pop(L, 1);
}

static void store_push_constants(Host *host) {
  host->what = "push_constants";
  Inst *block = NULL;
  for_each_global(variable, host->machine->module)
    if (!block && inst_is(variable, TRAIT_VARIABLE) && variable_storage(variable) == StorageClassPushConstant)
      block = variable;
  if (push_field(host->L, REQUEST, "push_constants")) {
    if (!block) script_error(host->L, "the module has no push constants");
    store_buffer(host, variable_pointer(host, block), content_type(host, block));
  }
  lua_pop(host->L, 1);
}

/* A pointer argument is the list of what it points at. */
static void move_argument(Host *host, const Inst *parameter, uint32_t index, bool back) {
  Machine *machine = host->machine;
  const Type *type = type_of(machine, parameter->type);
  Pointer place = argument_pointer(machine, index, 0);
  if (parameter->type->op != OpTypePointer) {
    if (back) lua_pushvalue(host->L, -1);
    else store_contents(host, place, type);
    return;
  }
  Pointer target = {.storage = type_storage(parameter->type)};
  load(machine, &host->thread, place, type, &target.cell);
  Type list = {
      .inst = parameter->type, .form = IS_SEQUENCE, .element = type_of(machine, type_pointee(parameter->type))};
  for (uint32_t p = 0; p < PACKING_COUNT; p++) list.stride[p] = list.element->size[packing_of(machine, target.storage)];
  if (back) push_buffer(host, target, &list);
  else store_buffer(host, target, &list);
}

static void move_arguments(Host *host, const Entry *entry, int results) {
  lua_State *L = host->L;
  host->what = "arguments";
  if (push_typed_field(L, REQUEST, "arguments", LUA_TTABLE)) {
    uint32_t index = 0;
    for_each_parameter(parameter, entry->fn) {
      if (lua_rawgeti(L, -1, ++index) != LUA_TNIL) move_argument(host, parameter, index - 1, results);
      if (results && !lua_isnil(L, -1)) lua_rawseti(L, results, index);
      lua_pop(L, 1);
    }
    if (lua_rawlen(L, -1) > index) script_error(L, "%s takes %u arguments", entry->name, index);
  }
  lua_pop(L, 1);
}

static void pick_invocation(Host *host, uint32_t invocation) {
  host->thread.input = world_object(host->machine->world, OBJECT_INPUT, NULL, invocation, 0);
  host->thread.output = world_object(host->machine->world, OBJECT_OUTPUT, NULL, invocation, 0);
}

/* A built-in's name, or a location; nil for neither. */
static void push_interface_key(lua_State *L, const Inst *target, uint32_t member) {
  uint32_t builtin = decoration_word(target, member, DecorationBuiltIn, UINT32_MAX);
  uint32_t location = decoration_word(target, member, DecorationLocation, UINT32_MAX);
  if (builtin != UINT32_MAX) lua_pushstring(L, enumerant_name(KindBuiltIn, builtin));
  else if (location != UINT32_MAX) lua_pushinteger(L, location);
  else lua_pushnil(L);
}

/* With a key on top of the stack and a table below it, moves one value between that table and memory. */
static uint32_t move_interface_value(Host *host, Pointer pointer, const Type *type) {
  lua_State *L = host->L;
  if (pointer.storage == StorageClassInput) {
    bool given = lua_rawget(L, -2) != LUA_TNIL;
    if (given) store_contents(host, pointer, type);
    lua_pop(L, 1);
    return given;
  }
  host->any_defined = false;
  push_contents(host, pointer, type);
  if (host->any_defined && !lua_isnil(L, -2)) lua_rawset(L, -3);
  else lua_pop(L, 2);
  return 0;
}

/* Returns how many inputs the table on top of the stack gave. */
static uint32_t move_interface(Host *host, const Inst *declaration, uint32_t storage) {
  uint32_t moved = 0;
  for (uint32_t i = entry_interface_start(declaration); i < declaration->count; i++) {
    Inst *variable = inst_arg(declaration, i);
    if (variable_storage(variable) != storage) continue;
    const Type *type = content_type(host, variable);
    Pointer pointer = variable_pointer(host, variable);
    bool whole = !type->members || has_decoration(variable, DecorationLocation);
    for (uint32_t member = 0; member < (whole ? 1 : type->count); member++) {
      push_interface_key(host->L, whole ? variable : type->inst, whole ? WHOLE : member);
      moved += whole ? move_interface_value(host, pointer, type)
                     : move_interface_value(host, member_pointer(host->machine, pointer, type, member),
                                            member_type(type, member));
    }
  }
  return moved;
}

/* Returns the number of invocations. */
static uint32_t store_inputs(Host *host, const Entry *entry) {
  lua_State *L = host->L;
  host->what = "inputs";
  uint64_t count = push_typed_field(L, REQUEST, "inputs", LUA_TTABLE) ? lua_rawlen(L, -1) : 0;
  if (count && (!entry->declaration || has_workgroups(entry->model)))
    script_error(L, "only vertex and fragment shaders take 'inputs'");
  if (count > MAX_GROUP_SIZE) script_error(L, "'inputs' may list at most %d invocations", MAX_GROUP_SIZE);
  for (uint32_t i = 0; i < count; i++, lua_pop(L, 1)) {
    if (lua_rawgeti(L, -1, i + 1) != LUA_TTABLE) script_error(L, "'inputs' must list a table for each invocation");
    pick_invocation(host, i);
    uint32_t moved = move_interface(host, entry->declaration, StorageClassInput), keys = 0;
    for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1)) keys++;
    if (keys > moved)
      script_error(L, "inputs: invocation %u names a location or built-in that %s does not have", i + 1, entry->name);
  }
  lua_pop(L, 1);
  return (uint32_t)MAX(count, 1);
}

static void push_outputs(Host *host, const Entry *entry, uint32_t count) {
  lua_State *L = host->L;
  World *world = host->machine->world;
  host->what = "outputs";
  lua_newtable(L);
  for (uint32_t i = 0; i < count; i++) {
    const Page *events = world_page(world, world_object(world, OBJECT_EVENTS, NULL, i, 0), DISCARDED_OFFSET);
    pick_invocation(host, i);
    if (events->written[SIDE_FIRST].data[DISCARDED_OFFSET]) {
      lua_pushboolean(L, false);
    } else {
      lua_newtable(L);
      move_interface(host, entry->declaration, StorageClassOutput);
    }
    lua_rawseti(L, -2, i + 1);
  }
}

static void run(Host *host, const Entry *entry, const Launch *launch) {
  Machine *machine = host->machine;
  if (run_entry(machine, entry, launch, SIDE_FIRST))
    script_error(host->L, "%s: %s", entry->name, machine->errors.message);
  if (!machine->trap && !machine->doubt) return;
  Text where = {machine->arena};
  describe_code(&where, machine->trap ? machine->trap : machine->doubt);
  script_error(host->L, "%s: %s at %s", entry->name,
               machine->trap ? "undefined behaviour" : "it hangs on something undefined", text_string(&where));
}

static void push_results(Host *host, const Entry *entry, const Launch *launch) {
  lua_State *L = host->L;
  lua_newtable(L);
  lua_newtable(L);
  move_buffers(host, lua_gettop(L));
  lua_setfield(L, -2, "buffers");
  lua_newtable(L);
  move_arguments(host, entry, lua_gettop(L));
  lua_setfield(L, -2, "arguments");
  set_integer_field(L, "steps", host->machine->steps);
  if (entry->fn->inst.type->op != OpTypeVoid) {
    host->what = "the result";
    push_contents(host, result_pointer(host->machine, 0), type_of(host->machine, entry->fn->inst.type));
    lua_setfield(L, -2, "result");
  }
  if (!entry->declaration || has_workgroups(entry->model)) return;
  push_outputs(host, entry, launch->size[0]);
  lua_setfield(L, -2, "outputs");
}

int module_execute(lua_State *L) {
  static const char *const KEYS[] = {"entry",  "groups",    "local_size", "spec",       "buffers", "push_constants",
                                     "inputs", "arguments", "seed",       "step_limit", NULL};
  Module *m = check_valid_module(L, MODULE);
  if (lua_isnoneornil(L, REQUEST)) lua_settop(L, MODULE), lua_newtable(L);
  check_keys(L, REQUEST, KEYS);
  Arena *arena = push_arena(L);
  Entry entry = choose_entry(L, m, arena);
  uint64_t seed = integer_option(L, REQUEST, "seed", UINT64_MAX, 0, INT64_MAX);
  World world = {arena, arena, .seed = seed, .zeroed = seed == UINT64_MAX};
  Machine machine;
  machine_init(&machine, m, &world, arena);
  machine.errors = (Errors){.raise = raise_in_lua, .context = L};
  machine.model = entry.model;
  Host host = {L, &machine};
  specialize(&host);

  Launch launch = {.all = true,
                   .step_limit = integer_option(L, REQUEST, "step_limit", DEFAULT_STEP_LIMIT, 1, MAX_STEP_LIMIT)};
  plan_launch(&machine, &entry, &launch);
  launch.groups[0] = launch.groups[1] = 1;
  launch.size[0] = store_inputs(&host, &entry);
  if (has_workgroups(entry.model)) {
    read_extent(L, "groups", launch.groups);
    if (!declared_group_size(&machine, &entry, launch.size)) read_extent(L, "local_size", launch.size);
  }
  move_buffers(&host, 0);
  store_push_constants(&host);
  move_arguments(&host, &entry, 0);
  run(&host, &entry, &launch);
  push_results(&host, &entry, &launch);
  return 1;
}
