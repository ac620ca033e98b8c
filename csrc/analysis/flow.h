/* Block order, dominators, structured constructs and loops, cached for each function.
 *
 * Any edit to edges or blocks marks the cache stale, and the next require_flow works it out anew, in time linear in the
 * function's blocks. Until then the old facts stay readable, and new blocks have none. So a pass that edits in many
 * places should plan from one snapshot, and not ask again after each edit.
 */
#pragma once

#include "ir/ir.h"

typedef struct Loop Loop;

/* A place in a dominator tree. A block that the tree does not reach has `enter` 0, and dominates nothing. */
typedef struct Dominance {
  Block *parent;
  uint32_t enter, size; /* Preorder from 1, and the size of its subtree. */
} Dominance;

typedef struct BlockFlow {
  Block *block;
  uint32_t number;     /* Its place in Flow.order. */
  bool in_continue;    /* It is in the continue construct of some enclosing loop. */
  Dominance values;    /* By real edges. */
  Dominance structure; /* With edges from each header to its merge block and continue target too. */
  Block *construct;    /* The innermost header whose construct holds it; for a header, the next one out. */
  Loop *loop;          /* The innermost loop that holds it, or that it heads. */
} BlockFlow;

/* With structured control flow, all of a loop construct, so also the blocks on the way to a break or return. Without,
 * the blocks that reach a back edge. */
struct Loop {
  Block *header;
  Block *merge, *continue_target; /* From OpLoopMerge, which a kernel's loop may lack. */
  Block *latch;                   /* The source of the back edge; NULL if a kernel's loop has several. */
  Loop *parent;
  Block **blocks; /* The header first, and dominators before what they dominate. Inner loops' blocks are included. */
  uint32_t block_count, depth; /* An outermost loop has depth 1. */
  bool innermost;
};

typedef struct Flow {
  /* Every block. The first `reached` are in reverse postorder, with each construct in one piece and its continue
   * construct last; among them are merge blocks and continue targets that no real edge reaches. */
  BlockVec order;
  uint32_t reached;
  BlockVec preorder; /* The blocks that real edges reach, in preorder of the dominator tree; siblings keep `order`. */
  VEC(Loop) loops;   /* Outer before inner, and otherwise by `order`. */
  bool irreducible;  /* Some cycle has no header, and is no Loop. */
  VEC(BlockFlow) facts;
  BlockVec loop_blocks;
} Flow;

/* Every block of `fn` needs a terminator, and there must be at least one. */
const Flow *require_flow(Module *m, Function *fn);

/* Item `i` of Flow.order or Flow.preorder, for a walk that goes by `step`. In a large function each block and its code
 * would be a wait for memory, so this asks for those that come a little later. */
static inline Block *walk_to(const BlockVec *blocks, uint32_t i, int step) {
  enum { LARGE_FLOW = 1024 };
  uint32_t stride = 3 * (uint32_t)step;
  if (blocks->count > LARGE_FLOW && i + 4 * stride < blocks->count) {
    const InstList *body = &blocks->items[i + 2 * stride]->body;
    const Inst *first = blocks->items[i + stride]->body.first;
    prefetch_node(&blocks->items[i + 4 * stride]->inst);
    if (body->first) prefetch_node(body->first);
    if (body->last) prefetch_node(body->last);
    if (first && first->next) prefetch_node(first->next);
  }
  return blocks->items[i];
}

static inline bool is_reachable(const Block *block) { return block->flow->values.enter != 0; }
static inline Block *immediate_dominator(const Block *block) { return block->flow->values.parent; }

static inline bool subtree_holds(const Dominance *a, const Dominance *b) { return b->enter - a->enter < a->size; }
/* A block dominates itself. */
static inline bool dominates(const Block *a, const Block *b) {
  return subtree_holds(&a->flow->values, &b->flow->values);
}
static inline bool dominates_structurally(const Block *a, const Block *b) {
  return subtree_holds(&a->flow->structure, &b->flow->structure);
}
/* Both must be reachable. */
Block *common_dominator(Block *a, Block *b);

/* Whether `value`, which may be a global or parameter, is at hand just before `at`, or at the end of `block`. */
bool available_at(const Inst *value, const Inst *at);
static inline bool available_at_end(const Inst *value, const Block *block) {
  return !inst_block(value) || dominates(inst_block(value), block);
}

static inline bool loop_contains(const Loop *loop, const Block *block) {
  const Loop *inner = block->flow->loop;
  return inner && inner->blocks >= loop->blocks && inner->blocks < loop->blocks + loop->block_count;
}
