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
/* A phi of constructs that is only taken apart becomes a construct of phis. The construct follows the phis. */
Inst *split_phi(Module *m, Inst *phi);

/* Emits something that takes over the decorations of `old`, directly before that. */
Inst *emit_instead(Module *m, Inst *old, Opcode op, const Operand *operands, uint32_t count);

/* Whether a result may take the place of an equal one that it dominates. */
bool is_numberable(Module *m, const Inst *inst);
uint64_t value_hash(const Inst *inst);
bool values_equal(const Inst *a, const Inst *b);
