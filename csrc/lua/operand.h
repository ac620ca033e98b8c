/* Operands and constants, as Lua values and back.
 *
 * Whatever a script does, each operand has the kind that the grammar gives it, and an id that the core follows without
 * looking (a branch's target, a callee, a part of a type) names the right sort of thing. The rest is for the verifier.
 */
#pragma once

#include "lua/handle.h"

enum { FEW_OPERANDS = 16 };

/* Operands that are being read from the stack. Strings stay there, so use it before they are popped. */
typedef struct OperandList {
  Opcode op;
  Inst *type;   /* The result's. */
  Function *fn; /* Where the instruction is to stand; NULL outside functions. */
  OperandCursor cursor;
  Operand *items;
  uint32_t count;
  Operand few[FEW_OPERANDS];
} OperandList;

/* Makes room for `capacity` operands, which may push a value. A note's operands start after its target. */
void start_operands(lua_State *L, OperandList *list, Opcode op, Inst *type, Function *fn, int capacity);
/* Adds one that is known to fit. */
void give_operand(OperandList *list, Operand operand);
/* Adds the values from `first` to `last`, and raises unless they complete the instruction. */
void read_operands(lua_State *L, Module *m, OperandList *list, int first, int last);
/* inst[position] = the value at `index`. */
void assign_operand(lua_State *L, Module *m, Inst *inst, lua_Integer position, int index);
/* Raises unless the operands of `inst` would do for `op`. */
void check_operands_fit(lua_State *L, Module *m, const Inst *inst, Opcode op);
/* Raises unless `def` may be operand `i` of `user`. */
void check_argument(lua_State *L, Module *m, const Inst *user, uint32_t i, Inst *def);
/* Declares what a new or changed instruction needs, and notes what it may add to the interfaces. */
void account_for(Module *m, const Inst *inst);

void push_literal(lua_State *L, const Inst *inst, uint32_t i);
void push_enumerant(lua_State *L, OperandKind kind, uint32_t value);
/* An enumerant or mask, by name or number. */
uint32_t check_enumerant(lua_State *L, int index, OperandKind kind);
uint32_t check_word(lua_State *L, int index, const char *what);
/* If `type` is a struct and the value a string, puts the index of the member of that name in its place. */
void resolve_member_name(lua_State *L, int index, const Inst *type);
/* By name, with or without "Op". */
Opcode check_opcode(lua_State *L, int index);
_Noreturn void unknown_opcode(lua_State *L, const char *name);

/* Raises unless `inst` can have a name and decorations. */
void check_target(lua_State *L, const Inst *inst);
/* `operands` are the decoration and its parameters. It declares what they need. */
void add_decoration(Module *m, Inst *target, uint32_t member, const Operand *operands, uint32_t count);

/* A number of an integer or float type, and the bits of one. */
void push_number(lua_State *L, Inst *type, uint64_t bits);
uint64_t check_number(lua_State *L, int index, Module *m, Inst *type);
/* Nil unless `inst` is a constant that Lua has a value for. */
void push_constant(lua_State *L, Inst *inst);
Inst *check_constant(lua_State *L, int index, Module *m, Inst *type);
/* A value's handle, or else a constant of `type`. */
Inst *check_value_or_constant(lua_State *L, int index, Module *m, Inst *type);
