/* Private to the files behind the module userdata. */
#pragma once

#include "lua/binding.h"

/* Makes the metatable, with the table at `methods` for its methods. */
void register_module_type(lua_State *L, int methods);
/* Notes that the module is valid as it stands. */
void trust_module(Module *m);
/* Pushes the verifier's message, or returns NULL if it accepts the module. */
const char *push_fault(lua_State *L, Module *m);

/* snapshot(m): a copy for reports, and for each function with a body, a number that outlasts its name and id. */
int core_snapshot(lua_State *L);

/* Sets the option `name` to the value at `index`. */
void set_option(lua_State *L, ModuleBox *box, const char *name, int index);
/* m:options([changes]) */
int module_options(lua_State *L);
/* Raises if the module is newer than its target environment allows. */
void check_environment(Module *m);

const char *check_path(lua_State *L, int index);
/* Writes a file or raises, and returns its size to Lua. */
int save_bytes(lua_State *L, const char *path, const void *bytes, size_t size);
