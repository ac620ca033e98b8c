/* Handles: how scripts see nodes. One node has one handle, which keeps its module alive and its node from reuse.
 *
 * An `owner` below is the stack index of a module, or of any handle or builder of it.
 */
#pragma once

#include "lua/binding.h"

typedef enum HandleClass {
  CLASS_INSTRUCTION,
  CLASS_TYPE,
  CLASS_BLOCK,
  CLASS_FUNCTION,
  CLASS_GRAPH,
  CLASS_ENTRY_POINT,
  /* These two are not instructions. */
  CLASS_MEMBER,
  CLASS_LOOP,
  CLASS_COUNT
} HandleClass;

typedef struct Handle {
  const void *tag;
  ModuleBox *box;
  Inst *inst;      /* A member's struct, or a loop's header. */
  uint32_t member; /* WHOLE for all but a member. */
  HandleClass class;
  uint32_t patched_at;  /* For a function; see flow.h. */
  bool has_early_block; /* For a function whose first block was made for a variable, and is yet to be asked for. */
} Handle;

/* Pushes nil for NULL. */
void push_handle(lua_State *L, int owner, Inst *inst);
void push_member(lua_State *L, int owner, Inst *type, uint32_t member);
void push_loop(lua_State *L, int owner, const Loop *loop);
/* Pushes operand `i` (from 0) as `inst[i + 1]` gives it. */
void push_operand(lua_State *L, int owner, const Inst *inst, uint32_t i);
/* Pushes the table that holds the owner's handles. It does for an owner too. */
void push_handle_table(lua_State *L, int owner);
void push_owning_module(lua_State *L, int owner);

/* The node's handle, which lives as long as the module's userdata. */
Handle *handle_of(lua_State *L, int owner, Inst *inst);
/* Points the handles of a block, and of the loop that it heads, at the node that has taken over its index. */
void follow_block(lua_State *L, int owner, Block *heir);
/* The same as push_handle, but quicker: `table` is an absolute index of the handle table. */
void push_from_table(lua_State *L, int table, ModuleBox *box, Inst *inst);

static inline bool is_live(const Inst *inst) { return (inst->flags & (INST_LINKED | INST_REMOVED)) == INST_LINKED; }
/* NULL if the value is no handle. It may be stale. */
Handle *to_handle(lua_State *L, int index);
/* The instruction at `index`; raises unless it is a live one of `m`. */
Inst *check_inst(lua_State *L, int index, const Module *m);
/* The same for one that has a result and a type. */
Inst *check_value(lua_State *L, int index, const Module *m);
/* The same for a type, which may be given as its string. */
Inst *check_type(lua_State *L, int index, Module *m);

/* The same, with the rest of the stack for the string's %1, %2, ... */
Inst *check_type_template(lua_State *L, int index, Module *m);

/* Pushes a builder for a rule's callback. It emits at `at`, and refuses to edit control flow. What it emits fits the
 * grammar, but is not verified. It works until expire_builder. */
void push_rule_builder(lua_State *L, int owner, const Builder *at);
void expire_builder(lua_State *L, int index);

/* For the files that define the classes. */

/* A field's functions find the handle at index 1, and `set` finds the value at index 3. `get` pushes one value. */
typedef struct Field {
  const char *name;
  void (*get)(lua_State *L, Module *m, const Handle *self);
  void (*set)(lua_State *L, Module *m, const Handle *self);
} Field;

/* Both lists end in a NULL name. Every class of instructions also has what instruction_class has. */
typedef struct Class {
  const char *name;
  const Field *fields;
  const luaL_Reg *methods;
} Class;

extern const Class instruction_class, type_class, block_class, function_class, graph_class, entry_point_class,
    member_class, loop_class;

#define CLASS_BIT(class) (1U << (class))
#define ANY_INSTRUCTION (CLASS_BIT(CLASS_MEMBER) - 1)

/* The live handle that a method was called on, which must be of one of `classes`, and its module. */
const Handle *check_self(lua_State *L, uint32_t classes, Module **m);
/* Raises where nodes may not be changed or removed: in a rule's callback, and in a finalizer. */
void check_editable(lua_State *L, const ModuleBox *box);
/* Raises where they may not even be added: in a finalizer, which can interrupt any other call. */
void check_extensible(lua_State *L);
/* Completes the entry points' interface lists, where edits are allowed. */
void refresh_interfaces(lua_State *L, Module *m, const ModuleBox *box);
/* An instruction's assembly, or another value's type, for a message. It is left on the stack. */
const char *show_inst(lua_State *L, Module *m, Inst *inst);
const char *show_value(lua_State *L, int index);
/* A string, which may hold no zero byte. */
const char *check_text(lua_State *L, int index, const char *what);
/* Raises unless the value is a table whose keys are all among `keys`, which ends in NULL. */
void check_keys(lua_State *L, int index, const char *const *keys);
/* Pushes a field without running metamethods, and returns whether it is not nil. */
bool push_field(lua_State *L, int index, const char *key);
/* The module of a method that adds to it. */
Module *check_growing_module(lua_State *L, int index);
/* Lists every class's fields and methods, for the check that the reference is complete. */
int list_classes(lua_State *L);
