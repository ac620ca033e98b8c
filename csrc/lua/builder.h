/* The builder userdata: a place in a block that survives the script's edits around it. */
#pragma once

#include "lua/operand.h"

/* It lies between two instructions. It follows one of them, and falls back on the other if that is removed. */
typedef struct Cursor {
  ModuleBox *box;
  Inst *previous, *next; /* NULL for the start, or the end, of `block`. */
  const Handle *block;   /* NULL if it is in no function. */
  uint32_t position;
  bool follows_next;
  bool for_rule, expired;
} Cursor;

/* Reads `{ before = inst }` and its like. The owner is at index 1. */
Cursor check_place(lua_State *L, int index, Module *m, ModuleBox *box);
/* The builder at index 1, if it may emit now. */
Cursor *check_builder(lua_State *L, Module **m);
/* The place nearest the cursor where an `op` may stand: for a phi among the phis, and so on. */
Builder resolve_cursor(lua_State *L, const Cursor *cursor, Opcode op);
/* Puts the cursor where `at` stands. The owner is at index 1. */
void set_cursor(lua_State *L, Cursor *cursor, const Builder *at);
/* Emits at the cursor and moves it on. */
Inst *emit_at_cursor(lua_State *L, Cursor *cursor, Opcode op, Inst *type, const Operand *operands, uint32_t count);
/* Moves an instruction of some block to the cursor. */
void move_to_cursor(lua_State *L, Cursor *cursor, Inst *inst);

/* Methods. emit_opcode takes its result type and operands from `first` on. */
int make_builder(lua_State *L);
int emit_opcode(lua_State *L, Opcode op, int first);
int build_if_else(lua_State *L);
int build_for_range(lua_State *L);
/* Pushes the names of the methods and fields. */
void push_builder_names(lua_State *L);

/* An OpGraphARM with its one block and its end. */
Function *add_graph(Module *m, Inst *type);
