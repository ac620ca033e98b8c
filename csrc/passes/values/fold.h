/* The simplifier's own folds. Each returns NULL with no edit, or the value that replaces `inst`, with any new
 * instructions directly before it.
 */
#pragma once

#include "passes/values/values.h"

/* Extracts, inserts and constructs of any composite; shuffles. */
Inst *fold_composite(Module *m, Inst *inst);
/* An insert, construct or shuffle that gathers the lanes of a vector. */
Inst *fold_gather(Module *m, Inst *inst);
/* Copies, selects, and what else rules cannot say because it is no arithmetic. */
Inst *fold_plumbing(Module *m, Inst *inst);
Inst *combine_chains(Module *m, Inst *chain);

/* Replaces aggregates that pass through phis only to be taken apart by their members. It leaves copies to fold. */
void split_webs(Module *m, Function *fn);

/* Emits something that takes over the decorations of `old`, directly before that. */
Inst *emit_instead(Module *m, Inst *old, Opcode op, const Operand *operands, uint32_t count);

/* The values that a walk in preorder has seen. Start it as (Numbers){m, scratch, across_blocks}. */
typedef struct Numbers {
  Module *m;
  Arena *scratch;
  bool across_blocks;
  Table table;
  NodeMap *entered; /* The popular operands whose users are in the table. */
} Numbers;

/* Whether a result may take the place of an equal one that it dominates. */
bool is_numberable(Module *m, const Inst *inst);
/* An equal instruction that dominates `inst`, or NULL. */
Inst *find_equal(Numbers *numbers, Inst *inst);
/* Makes one that the walk skips known to find_equal, if its operands do not. */
void number_settled(Numbers *numbers, Inst *inst);
bool values_equal(const Inst *a, const Inst *b);
