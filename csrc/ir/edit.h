/* Every change to a node goes through here, which keeps use lists, edit counts and cached analyses right. */
#pragma once

#include "ir/module.h"

/* A node that is in no list yet. It has room for `capacity` operands and holds none; more room is found on demand.
 * OpLabel gives a Block, and OpFunction and OpGraphARM give a Function. */
Inst *inst_alloc(Module *m, Opcode op, Inst *type, uint32_t capacity);
/* The same, with copies of `operands`: inst_create(m, OpIAdd, type, OPERANDS(ID(x), ID(y))). */
Inst *inst_create(Module *m, Opcode op, Inst *type, const Operand *operands, uint32_t count);

/* Each of these first takes `inst` from where it was. They serve any list: blocks, parameters and globals too. */
void inst_insert_before(Module *m, Inst *inst, Inst *anchor);
void inst_insert_after(Module *m, Inst *inst, Inst *anchor);
/* Last in `parent`: an instruction in a block, a block or parameter in a function, or a note on anything. */
void inst_append(Module *m, Inst *inst, Inst *parent);
void inst_prepend(Module *m, Inst *inst, Inst *parent);
/* Last in the section where its opcode belongs. Returns `inst`. */
Inst *module_append(Module *m, Inst *inst);
Section inst_section(const Inst *inst);
/* Moves a run of one block's instructions into another, `to`: before `anchor`, or if that is NULL, to its end. */
void block_move_run(Module *m, Inst *first, Inst *last, Block *to, Inst *anchor);
/* Moves `first` and all that follows it. Phis of successors are not told. */
static inline void block_move_tail(Module *m, Inst *first, Block *to) {
  block_move_run(m, first, inst_block(first)->body.last, to, NULL);
}

void inst_set_operand(Module *m, Inst *inst, uint32_t i, Operand operand);
static inline void inst_set_arg(Module *m, Inst *inst, uint32_t i, Inst *def) { inst_set_operand(m, inst, i, ID(def)); }
static inline void use_set(Module *m, Operand *use, Inst *def) { inst_set_arg(m, use->user, operand_index(use), def); }
/* Adding may move the operands, so pointers to them do not survive it. */
void inst_add_operand(Module *m, Inst *inst, Operand operand);
void inst_add_operands(Module *m, Inst *inst, const Operand *operands, uint32_t count);
void inst_insert_operand(Module *m, Inst *inst, uint32_t at, Operand operand);
void inst_remove_operands(Module *m, Inst *inst, uint32_t at, uint32_t count);
void inst_set_type(Module *m, Inst *inst, Inst *type);
/* Gives `inst` another opcode and operands, which may be its own, and keeps its id, uses and notes. A new opcode drops
 * the no-wrap decorations. */
void inst_rewrite(Module *m, Inst *inst, Opcode op, const Operand *operands, uint32_t count);
/* Counts a change that was made some other way, such as to an id or a position. */
void inst_touch(Module *m, Inst *inst);

/* Redirects the uses and mentions of `inst`, and passes NonUniform on to a local `value`. Replacing a type costs a walk
 * of the module if results have it; replace_types does many in one walk. */
void inst_replace_uses(Module *m, Inst *inst, Inst *value);
/* The same, and removes `inst`. */
void inst_replace(Module *m, Inst *inst, Inst *value);
/* Gives every result the type that `replacements` maps its own to, if any. */
void replace_types(Module *m, const struct NodeMap *replacements);
/* Removes a node with its notes, and a block or function with its contents. What mentions it lets go: see
 * debug_forget. Any remaining users must be removed too before the pass ends. */
void inst_remove(Module *m, Inst *inst);

Extras *inst_extras(Module *m, Inst *inst);
