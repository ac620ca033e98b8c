/* Emits instructions at a cursor. Nothing here checks or folds. */
#pragma once

#include "ir/module.h"

typedef struct Builder {
  Module *module;
  Block *block;
  Inst *before;      /* NULL at the end of the block. */
  uint32_t position; /* Given to what is emitted. */
} Builder;

/* Before a terminator means before its merge instruction, and after a phi or variable means after them all. The
 * position is that of `inst`. */
Builder builder_before(Module *m, Inst *inst);
Builder builder_after(Module *m, Inst *inst);
/* After the phis and variables. */
Builder builder_at_start(Module *m, Block *block);
/* Before the merge instruction and terminator, if it has them yet. */
Builder builder_at_end(Module *m, Block *block);

/* Puts `inst` at the cursor, wherever it was, and leaves its position alone. */
Inst *builder_insert(Builder *b, Inst *inst);
/* `type` is NULL for an instruction without one. */
Inst *emit(Builder *b, Opcode op, Inst *type, const Operand *operands, uint32_t count);
Inst *emit_ids(Builder *b, Opcode op, Inst *type, Inst *const *args, uint32_t count);
/* EMIT(b, OpCompositeExtract, type, ID(vector), WORD(2)) */
#define EMIT(b, op, type, ...) emit(b, op, type, OPERANDS(__VA_ARGS__))

Inst *emit_load(Builder *b, Inst *pointer);
Inst *emit_store(Builder *b, Inst *pointer, Inst *value);
Inst *emit_branch(Builder *b, Block *target);
/* Member `i` of `composite`. It emits nothing where that is at hand, as in a constant or a fresh construct. */
Inst *emit_extract(Builder *b, Inst *composite, uint32_t i);
/* `value` as `type`, which differs at most in signedness or by being a twin with another layout. */
Inst *emit_as_type(Builder *b, Inst *value, Inst *type);
/* An OpSelect, with a scalar condition widened where the version needs it. */
Inst *emit_select(Builder *b, Inst *condition, Inst *if_true, Inst *if_false);

/* An empty block after `after`, or last in `fn` if that is NULL. The writer sorts blocks, so any place will do. */
Block *add_block(Module *m, Function *fn, Block *after);
/* A phi with no inputs yet, and room for that many. */
Inst *add_phi(Module *m, Block *block, Inst *type, uint32_t inputs);
/* A Function variable that holds `content`. */
Inst *add_local(Module *m, Function *fn, Inst *content);
Inst *add_global_variable(Module *m, uint32_t storage, Inst *content);
/* A function with its parameters and no blocks. */
Function *add_function(Module *m, Inst *function_type);
