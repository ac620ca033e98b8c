/* Lua values into and out of the interpreter's memory, by their SPIR-V types. */
#pragma once

#include "eval/interpreter/machine.h"
#include "lua/binding.h"

typedef struct Host {
  lua_State *L;
  Machine *machine;
  Thread thread;    /* Its input and output are those of the invocation in hand. */
  const char *what; /* For messages. */
  bool any_defined; /* Set by push_contents. */
} Host;

/* The bits of the number or boolean on top of the stack. */
uint64_t check_lane(const Host *host, Shape shape);
/* Stores the value on top of the stack, and leaves it there. What a list leaves out stays zero. */
void store_contents(Host *host, Pointer pointer, const Type *type);
void push_contents(Host *host, Pointer pointer, const Type *type);
/* The same for a whole buffer, whose size follows from the value. A string is its bytes, and a block of one member is
 * that member. push_buffer answers in the form of the value on top of the stack. */
void store_buffer(Host *host, Pointer pointer, const Type *type);
void push_buffer(Host *host, Pointer pointer, const Type *type);
