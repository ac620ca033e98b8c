/* The interpreter inside the command. None of this is in the rock's core.so. */
#pragma once

#include "lua/binding.h"

typedef struct EmbeddedModule {
  uint32_t name, code, size; /* The first two are offsets into embedded_bytes. */
} EmbeddedModule;

/* Written by tools/embed.lua. */
extern const unsigned char embedded_bytes[];
extern const EmbeddedModule embedded_modules[];
extern const uint32_t embedded_count;

/* Call it first of all. */
void prepare_heap(void);
/* An interpreter with no libraries, or NULL without memory. */
lua_State *new_state(void);
void close_state(lua_State *L);

/* Opens the standard libraries, and lets `require` find our own modules in the executable. It may raise. */
void open_command(lua_State *L);
/* The loader of `spvopt.workers`. */
int open_workers(lua_State *L);
/* Pushes the function `name` of a module. */
void push_entry(lua_State *L, const char *module, const char *name);
