/* Methods and fields that one file defines and another lists. */
#pragma once

#include "lua/handle.h"

/* Of instructions and members. */
int get_decoration(lua_State *L);
int set_decoration(lua_State *L);
int remove_decoration(lua_State *L);
int iterate_decorations(lua_State *L);
void get_name(lua_State *L, Module *m, const Handle *self);
void set_name(lua_State *L, Module *m, const Handle *self);

/* Of instructions. */
int iterate_users(lua_State *L);
int replace_inst(lua_State *L);
int replace_uses(lua_State *L);
int remove_inst(lua_State *L);
int move_inst(lua_State *L);

/* Of modules. */
int find_first(lua_State *L);
int find_all(lua_State *L);
int add_variable(lua_State *L);
int add_entry_point(lua_State *L);
