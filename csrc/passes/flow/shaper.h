/* What the rewrites of control flow share. Private to this folder.
 *
 * A rewrite looks at a few blocks, and at the roles that merge instructions give them. The Shaper keeps those roles
 * current, so nothing is analysed again between edits.
 *
 * The spine of an arm is its own sequence of blocks: it steps over inner constructs, and ends at an exit, which is a
 * merge block or continue target of some construct around it. A bare conditional has no merge instruction, which is
 * valid where one of its targets is an exit.
 */
#pragma once

#include "passes/flow/flow.h"

/* The specification allows 1,023, and validators count a little differently from each other. */
enum { NESTING_LIMIT = 1000 };

typedef struct Shaper {
  Module *module;
  Function *fn;
  Arena *scratch;
  Work work;
  NodeMap *merges, *continues; /* From a block to the merge instruction that names it so. */
  NodeMap *marks;              /* For one rewrite at a time. */
  /* Its shape is valid but no source language's, as when arms join before their merge block: constructs stay. */
  bool irregular;
  bool cut_off; /* Some block may have become unreachable, or some condition constant. */

  /* During a sweep. */
  const Flow *flow;
  uint32_t visited; /* How many blocks of flow->order. */
  BlockVec pending;
  NodeMap *convergent_loops; /* NULL until needed. */
  bool *in_switch;           /* By block number, as of the analysis. */
  uint32_t headroom;         /* How many levels of nesting may still be added. */
} Shaper;

Shaper shaper_open(Module *m, Function *fn, Work work);
static inline void shaper_close(Shaper *s) { scratch_close(s->scratch); }

static inline Inst *merging_at(const Shaper *s, const Block *block) { return map_get(s->merges, &block->inst); }
static inline Inst *continuing_at(const Shaper *s, const Block *block) { return map_get(s->continues, &block->inst); }
static inline bool has_role(const Shaper *s, const Block *block) {
  return merging_at(s, block) || continuing_at(s, block);
}
/* Whether a branch to `block` leaves a construct, or at least the body of a loop. */
static inline bool is_exit(const Shaper *s, const Block *block) {
  const Inst *loop = continuing_at(s, block);
  return merging_at(s, block) || (loop && loop->parent != &block->inst);
}

/* Any instruction that must stand directly before the terminator. */
static inline Inst *terminator_prefix(const Block *block) {
  Inst *prefix = block->body.last->prev;
  return prefix && inst_is(prefix, TRAIT_MERGE) ? prefix : NULL;
}
static inline bool heads_loop(const Block *block) {
  const Inst *prefix = terminator_prefix(block);
  return prefix && prefix->op != OpSelectionMerge;
}
static inline Inst *selection_merge(const Block *block) {
  Inst *prefix = terminator_prefix(block);
  return prefix && prefix->op == OpSelectionMerge ? prefix : NULL;
}
static inline bool is_bare_conditional(const Block *block) {
  return block->body.last->op == OpBranchConditional && !terminator_prefix(block);
}
static inline bool has_equal_targets(const Block *block) {
  return block->body.last->op == OpBranchConditional && successor(block, 0) == successor(block, 1);
}
/* The target of a block that ends in a plain OpBranch, or NULL. */
static inline Block *jump_target(const Block *block) {
  return block->body.last->op == OpBranch && !terminator_prefix(block) ? successor(block, 0) : NULL;
}
static inline bool has_edge_into(const Block *block) { return skip_to_edge(block->inst.uses) != NULL; }
static inline bool has_phis(const Block *block) { return block->body.first->op == OpPhi; }
/* The first instruction that is neither a phi nor debug information. */
static inline Inst *first_code(const Block *block) {
  Inst *inst = block->body.first;
  while (inst->op == OpPhi || is_debug(inst)) inst = inst->next;
  return inst;
}
/* Whether it holds nothing but phis and a terminator. */
static inline bool is_empty(const Block *block) { return first_code(block) == block->body.last; }

static inline bool is_dead_end(const Block *block) { return block->body.last->op == OpUnreachable && is_empty(block); }

/* Whether the sweep has come to `block`. One that it made counts. */
static inline bool is_visited(const Shaper *s, const Block *block) {
  return !block->flow || block->flow->number < s->visited;
}
/* Has the sweep look at `block` again. */
static inline void revisit(Shaper *s, Block *block) {
  if (is_visited(s, block)) vec_push(s->scratch, &s->pending, block);
}

/* shaper.c */
void record_roles(Shaper *s, Inst *merge);
void drop_merge(Shaper *s, Inst *merge);
void add_selection_merge(Shaper *s, Block *header, Block *merge);
/* Operand 0 is the merge block, and 1 the continue target. */
void set_merge_operand(Shaper *s, Inst *merge, uint32_t operand, Block *block);
/* Removes the OpSelectionMerge of a two-way header of which only `arm` still leads inside. */
void release_selection(Shaper *s, Block *header, Block *arm);
/* Makes `block` branch to `target` alone, which is one of its successors. Not for a switch with nested breaks. */
void keep_successor(Shaper *s, Block *block, Block *target);
/* Replaces the phis that have only one value to choose from. */
void settle_phis(Module *m, Block *block);
/* Before `block` is removed, moves the declarations of debug variables to the end of `to`. */
void save_declarations(Module *m, Block *block, Block *to);
/* For an instruction that will run outside the guard that kept it from overflowing. */
void allow_wrapping(Module *m, Inst *inst);
/* Which way, 0 or 1, the two-way `fork` went if control passes from `source` to `join`; 2 if the last analysis cannot
 * tell. */
uint32_t side_taken(const Block *fork, const Block *source, const Block *join);
bool has_convergent_code(Module *m, const Block *block);
/* The nesting depth of each block, by its number in `flow`. */
uint32_t *nesting_depths(Arena *arena, const Flow *flow, uint32_t *deepest);

/* prune.c */
void prune_blocks(Shaper *s);

/* blocks.c */
bool join_with_predecessor(Shaper *s, Block *block);
/* Whether the predecessors of `block` could branch straight to its successor, as far as values go. */
bool can_forward(const Block *block);
/* Few enough to be handed on by each of a long run of empty blocks. */
bool has_few_edges_into(const Block *block);
void forward_block(Shaper *s, Block *block);
bool bypass_empty_block(Shaper *s, Block *block);

/* selections.c */
bool simplify_conditional(Shaper *s, Block *block);
/* Whether `exit` can stand in for a merge block. Invocations are promised to meet again at one of those, but not at a
 * continue target. */
bool can_meet_at(Shaper *s, const Block *exit);
bool skip_empty_merge(Shaper *s, Block *end);
bool lift_arm(Shaper *s, Block *header);

/* switches.c */
bool has_fall_through(const Shaper *s, const Block *header);
void simplify_switch(Shaper *s, Block *block);

/* ladders.c */
bool extend_switch(Shaper *s, Block *header);

/* wrappers.c */
/* Whether `header` heads a switch with no cases, or a loop that never repeats. */
bool is_wrapper(const Block *header);
/* Removes the wrapper if that pays; without `restructure`, only if no inner construct breaks out of it. */
bool unwrap(Shaper *s, Block *header, bool restructure);

/* latches.c */
bool simplify_latch(Shaper *s, Block *header);

/* choices.c */
bool can_speculate_block(Module *m, const Block *block);
/* Moves all but the merge instruction and terminator to the cursor. */
void speculate_block(Builder *b, Block *block);
bool convert_branch(Shaper *s, Block *block);
bool chain_conditions(Shaper *s, Block *block);
void select_ready_inputs(Shaper *s, Block *header);

/* sink.c, hoist.c, known.c and thread.c */
void sink_common_code(Shaper *s, Block *join);
void hoist_common_code(Shaper *s);
void use_known_conditions(Shaper *s);

/* Returns how many branches it threaded. */
uint32_t thread_jumps(Shaper *s);
