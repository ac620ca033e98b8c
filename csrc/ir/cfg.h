/* Edges, and the edits of them that keep phis right. Each costs what it touches, and none needs an analysis. */
#pragma once

#include "ir/module.h"

/* A terminator's targets are its operands at these indices; a switch may repeat one. */
static inline uint32_t successor_count(const Block *block) {
  const Inst *last = block->body.last;
  if (!last) return 0;
  return last->op == OpBranch ? 1 : last->op == OpBranchConditional ? 2 : last->op == OpSwitch ? last->count / 2U : 0;
}
static inline uint32_t successor_operand(const Inst *terminator, uint32_t i) {
  return terminator->op == OpSwitch ? 2 * i + 1 : i + (terminator->op == OpBranchConditional);
}
static inline Block *successor(const Block *block, uint32_t i) {
  return inst_target(block->body.last, successor_operand(block->body.last, i));
}

static inline Operand *skip_to_edge(Operand *use) {
  while (use && !inst_is(use->user, TRAIT_TERMINATOR)) use = use->next;
  return use;
}
static inline Block *edge_source(const Operand *edge) { return as_block(edge->user->parent); }
/* Each branch operand that leads to `block`, so a predecessor can come up more than once. The loop may redirect the
 * edge that it stands on. */
#define for_each_edge_into(edge, block)                                                                                \
  for (Operand *edge = skip_to_edge((block)->inst.uses), *edge##_next;                                                 \
       edge && (edge##_next = skip_to_edge(edge->next), 1); edge = edge##_next)

/* NULL if there are none or several. */
static inline Block *sole_predecessor(const Block *block) {
  Block *sole = NULL;
  for (const Operand *use = block->inst.uses; use; use = use->next) {
    if (!inst_is(use->user, TRAIT_TERMINATOR)) continue;
    if (sole && sole != edge_source(use)) return NULL;
    sole = edge_source(use);
  }
  return sole;
}
/* Appends each predecessor once. */
void collect_predecessors(Module *m, const Block *block, Arena *arena, BlockVec *out);
bool branches_to(const Block *from, const Block *to);
/* The header that names `block` as its merge block, or as its continue target; or NULL. */
Block *header_merging_at(const Block *block);
Block *header_continuing_at(const Block *block);

/* What `phi` takes from `predecessor`, or NULL. */
Inst *phi_input(const Inst *phi, const Block *predecessor);
void phi_add_input(Module *m, Inst *phi, Inst *value, Block *predecessor);
/* The last input takes its place. */
void phi_remove_input(Module *m, Inst *phi, uint32_t i);
/* These three edit all the phis of `block`, and no branch. */
void phis_forget(Module *m, Block *block, Block *predecessor);
void phis_rename(Module *m, Block *block, Block *old_predecessor, Block *new_predecessor);
/* Adds inputs from `predecessor`: those of `like`, or undefined values if that is NULL. */
void phis_extend(Module *m, Block *block, Block *predecessor, Block *like);

/* Points every edge from `from` to `old_target` at `new_target`. No phi changes. */
void retarget(Module *m, Block *from, Block *old_target, Block *new_target);
/* Removes the merge instruction and terminator, and the inputs of the successors' phis. */
void remove_terminator(Module *m, Block *block);

/* Moves `at`, which is no phi or variable, and what follows it into a new block, and returns that. The old block keeps
 * its label and its roles, and ends in a branch to the new one. An OpLoopMerge stays behind, and an OpSelectionMerge
 * goes along. A loop of one block first gets a continue target of its own, which holds just the terminator. An
 * OpSampledImage that is used across the cut is copied. To cut one block often, go from its end. */
Block *split_block(Module *m, Inst *at);
/* A new block on the edges from `from` to `to`. */
Block *split_edge(Module *m, Block *from, Block *to);
/* A new block that `predecessors` branch to in place of `block`, and that branches to it, with the phis shared out. */
Block *split_predecessors(Module *m, Block *block, Block *const *predecessors, uint32_t count);

/* Where a conditional branch or switch goes if its selector is the constant `selector`; NULL if that is none. */
Block *successor_for(const Inst *terminator, const Inst *selector);
/* The same for the block's own selector. NULL for other terminators. */
static inline Block *constant_successor(const Block *block) {
  const Inst *last = block->body.last;
  return last->op == OpBranchConditional || last->op == OpSwitch ? successor_for(last, inst_arg(last, 0)) : NULL;
}
