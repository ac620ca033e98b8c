/* What the binding's files share: the module userdata, and how failures and callbacks cross between Lua and the core.
 */
#pragma once

#include <lauxlib.h>
#include <lua.h>

#include "passes/pass.h"

#define MODULE_TYPE "spvopt.Module"

/* The userdata. Its address is stable, so whatever keeps it alive may point at it. */
typedef struct ModuleBox {
  Module *module;     /* NULL once closed. */
  bool in_pass;       /* A built-in pass is on the C stack, so whatever Lua runs now is a callback. */
  bool script_edited; /* Set it when a script's rule edits during a pass, and the result will be verified. */
  bool skip_validation, validate_after_all;
} ModuleBox;

/* Its user values, all nil at first. Closing clears the caches. */
typedef enum ModuleSlot {
  SLOT_PATH = 1,
  SLOT_STEP, /* The name of the script's step that is to blame for invalid code. */
  SLOT_HANDLES,
  SLOT_CACHE,
  SLOT_LAST = SLOT_CACHE
} ModuleSlot;

/* Errors.raise for any Errors whose context is the running lua_State. The message gains the script's line. */
void raise_in_lua(Errors *errors);
/* As luaL_error, with printf's formats, at the nearest line of Lua that is not part of spvopt. */
_Noreturn void script_error(lua_State *L, const char *format, ...) PRINTF_LIKE(2);
/* Raises with a suggestion from the list on top of the stack. */
_Noreturn void unknown_name(lua_State *L, const char *what, const char *name);
/* The manual leaves lua_gc in a finalizer open. From 5.4.4 it gives -1; before, a finalizer cannot be told. */
_Static_assert(LUA_VERSION_RELEASE_NUM >= 50404, "spvopt needs Lua 5.4.4 or later");
static inline bool in_finalizer(lua_State *L) { return lua_gc(L, LUA_GCISRUNNING) < 0; }

/* The box's module, whose failures now raise in `L`. Every function that Lua calls gets its module through here. */
static inline Module *box_module(lua_State *L, const ModuleBox *box) {
  Module *m = box->module;
  if (!m) script_error(L, "the module is closed");
  if (m->errors.out_of_memory) script_error(L, "the module ran out of memory and can only be closed");
  m->errors.raise = raise_in_lua;
  m->errors.context = L;
  return m;
}

ModuleBox *check_box(lua_State *L, int index);
static inline Module *check_module(lua_State *L, int index) { return box_module(L, check_box(L, index)); }
/* The same, but not from a callback or a finalizer: for what frees, recycles or reorders nodes. */
Module *check_idle_module(lua_State *L, int index);
/* An idle module that the verifier accepts; otherwise it raises, naming the instruction and the step. */
Module *check_valid_module(lua_State *L, int index);
/* Pushes a new, empty module. */
Module *push_module(lua_State *L);

/* These set a field of the table on top of the stack. */
void set_string_field(lua_State *L, const char *key, const char *text);
void set_integer_field(lua_State *L, const char *key, uint64_t number);

/* lua_call from inside the core. Afterwards failures raise where they did before, whichever coroutines ran. */
void call_back(lua_State *L, ModuleBox *box, int argument_count, int result_count);
/* The body of a function that is written in Lua: `return forward_to_lua(L, "spvopt.check", "compare");` */
int forward_to_lua(lua_State *L, const char *module, const char *function);
/* Pushes a userdata that owns an arena, whose failures raise in `L`. It is a to-be-closed slot: leave it on the stack.
 */
Arena *push_arena(lua_State *L);

/* The body of a function that runs `pass`, which need not be in the table. Arguments: the module, a list of keys and
 * texts in turn (false for no key) or nil, and a list of rule sets or nil. It verifies first, and returns whether
 * anything changed, or the pass's results in the form of its argument. */
int call_pass(lua_State *L, const Pass *pass);
/* Readies the rule set at `index` for one pass over the module at index 1. The pass runs in this same C call, and what
 * this pushes stays on the stack until it ends. */
struct RuleSet *bind_rule_set(lua_State *L, int index);

/* What a part of the binding adds. Any list may be NULL. Make other metatables on first use: start-up time counts. */
typedef struct Binding {
  const luaL_Reg *methods;   /* Of modules. */
  const luaL_Reg *functions; /* Of `spvopt`. */
  const luaL_Reg *internals; /* Of `spvopt.core`, for our own Lua. */
} Binding;

extern const Binding module_binding, pass_binding, system_binding, ir_binding, rules_binding, grammar_binding,
    eval_binding;

int luaopen_spvopt_core(lua_State *L);
