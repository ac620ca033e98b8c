/* The rules of structured control flow. Constructs are worked out here anew from structural dominance, since those of
 * the flow analysis mean nothing until these rules hold.
 */
#include "analysis/verifier.h"

/* The constructs that hold a point of the function. */
typedef struct Nest {
  const Block *header; /* The innermost. */
  const Block *loop;
  const Block *selector; /* The innermost switch, if that is within `loop`. */
  const Block *arm;      /* The successor of `header` that leads here. */
  uint32_t depth;
  bool continuing;     /* In the continue construct of `loop`. */
  bool must_not_leave; /* In that of any loop. */
} Nest;

typedef struct Facts {
  Nest outside, inside; /* They differ for a header. */
  const Block *latch;   /* Of the loop that it heads. */
  const Block *falls_to;
  bool is_merge, is_case, fallen_into;
  bool announced; /* An earlier merge instruction or conditional branch names it. */
} Facts;

typedef struct Structure {
  Verifier *verifier;
  Facts *facts;
} Structure;

static Facts *facts_of(const Structure *s, const Block *block) { return &s->facts[block->flow->number]; }
static const Block *merge_of(const Block *header) { return header ? inst_target(block_merge(header), 0) : NULL; }
static const Block *continue_of(const Block *loop) { return loop ? inst_target(block_merge(loop), 1) : NULL; }
static const Block *parent_of(const Block *block) { return block->flow->structure.parent; }

static Nest nest_around(const Structure *s, const Block *block) {
  const Block *parent = parent_of(block);
  if (!parent) return (Nest){0};
  if (!block_merge(parent) || merge_of(parent) == block) return facts_of(s, parent)->outside;
  Nest nest = facts_of(s, parent)->inside;
  nest.arm = block;
  if (nest.loop == parent && continue_of(parent) == block) nest.continuing = nest.must_not_leave = true;
  return nest;
}

static Nest nest_within(Nest nest, const Block *header) {
  nest.header = header;
  nest.arm = NULL;
  nest.depth++;
  if (header->body.last->op == OpSwitch) nest.selector = header;
  if (!loop_merge(header)) return nest;
  nest.loop = header;
  nest.selector = NULL;
  nest.continuing = continue_of(header) == header;
  return nest;
}

static void enter_header(Structure *s, const Block *header) {
  Verifier *v = s->verifier;
  const Inst *merge = block_merge(header);
  Facts *facts = facts_of(s, header);
  facts->inside = nest_within(facts->outside, header);
  REQUIRE(v, merge, facts->inside.depth <= MAX_FLOW_DEPTH, "it passes the limit of %d nested constructs",
          MAX_FLOW_DEPTH);
  REQUIRE(v, merge, parent_of(merge_of(header)) == header, "the header does not strictly dominate its merge block");
  facts_of(s, merge_of(header))->announced = true;
  if (merge->op != OpLoopMerge) return;
  const Block *target = continue_of(header);
  REQUIRE(v, merge, target != merge_of(header), "the merge block cannot be the continue target");
  REQUIRE(v, merge, target == header || parent_of(target) == header,
          "the header does not dominate its continue target");
  /* To a branch into the loop, a header is no continue target. */
  facts_of(s, target)->announced |= target != header;
}

static void verify_back_edge(Structure *s, const Block *from, const Block *header) {
  const Inst *branch = from->body.last;
  const Nest *nest = &facts_of(s, from)->inside;
  REQUIRE(s->verifier, branch, loop_merge(header), "it branches back to a block that is no loop header");
  REQUIRE(s->verifier, branch, nest->header == header && nest->continuing,
          "a back edge must come from the loop's continue construct, and not from a construct within that");
  REQUIRE(s->verifier, branch, continue_of(header) != header || from == header,
          "a loop that is its own continue target must be one block");
  Facts *facts = facts_of(s, header);
  REQUIRE(s->verifier, branch, !facts->latch || facts->latch == from, "the loop has more than one back edge");
  facts->latch = from;
}

static void verify_fall_through(Structure *s, const Block *from, const Block *to) {
  const Inst *branch = from->body.last;
  Facts *source = facts_of(s, facts_of(s, from)->inside.arm);
  Facts *target = facts_of(s, to);
  REQUIRE(s->verifier, branch, target->is_case, "it leaves a case for a block that is no case or merge block");
  if (source->falls_to == to) return;
  REQUIRE(s->verifier, branch, !source->falls_to, "a case falls through to more than one other");
  REQUIRE(s->verifier, branch, !target->fallen_into, "more than one case falls through to its target");
  source->falls_to = to;
  target->fallen_into = true;
}

static void verify_edge(Structure *s, const Block *from, const Block *to) {
  Verifier *v = s->verifier;
  const Inst *branch = from->body.last;
  const Nest *source = &facts_of(s, from)->inside;
  const Nest *target = &facts_of(s, to)->outside;
  if (to->flow->number <= from->flow->number) {
    verify_back_edge(s, from, to);
  } else if (to == merge_of(source->loop)) {
    REQUIRE(v, branch, !source->continuing || branches_to(from, source->loop),
            "only the block with the back edge can leave a continue construct");
  } else if (to != merge_of(source->header) && to != merge_of(source->selector) && to != continue_of(source->loop)) {
    REQUIRE(v, branch, target->header == source->header && target->continuing == source->continuing,
            "it enters or leaves a construct other than by its header, merge block or continue target");
    if (source->header && source->header == source->selector && source->arm && source->arm != target->arm)
      verify_fall_through(s, from, to);
  }
}

static bool announce(Structure *s, const Block *block) {
  bool is_new = !facts_of(s, block)->announced;
  facts_of(s, block)->announced = true;
  return is_new;
}

static void verify_branch(Structure *s, const Block *block) {
  Verifier *v = s->verifier;
  const Inst *branch = block->body.last;
  uint32_t count = successor_count(block);
  REQUIRE(v, branch, count || !facts_of(s, block)->inside.must_not_leave, "it cannot stand in a continue construct");
  if (loop_merge(block)) announce(s, continue_of(block));
  uint32_t unannounced = 0;
  for (uint32_t i = 0; i < count; i++) {
    const Block *target = successor(block, i);
    if (branch->op != OpBranch) unannounced += announce(s, target);
    if (branch->op == OpSwitch) {
      REQUIRE(v, branch, block_merge(block), "it needs an OpSelectionMerge");
      REQUIRE(v, branch, parent_of(target) == block, "the switch does not dominate its cases");
      facts_of(s, target)->is_case = true;
    }
    verify_edge(s, block, target);
  }
  REQUIRE(v, branch, unannounced < 2 || (block_merge(block) && !loop_merge(block)), "it needs an OpSelectionMerge");
}

/* A case that falls through stands directly before its target; one that falls to the default, before that's target. */
static void verify_case_order(Structure *s, const Block *header) {
  uint32_t count = successor_count(header);
  const Block *fallback = successor(header, 0);
  bool default_is_case = false;
  for (uint32_t i = 1; i < count; i++) default_is_case |= successor(header, i) == fallback;
  for (uint32_t i = 1; i < count; i++) {
    const Block *target = successor(header, i);
    const Block *next = i + 1 < count ? successor(header, i + 1) : NULL;
    if (target == next || target == merge_of(header)) continue;
    const Block *falls_to = facts_of(s, target)->falls_to;
    if (falls_to == fallback && !default_is_case) falls_to = facts_of(s, fallback)->falls_to;
    REQUIRE(s->verifier, header->body.last, !falls_to || falls_to == next,
            "a case that falls through must come directly before its target");
  }
}

static void verify_loop_depth(Verifier *v, const Flow *flow) {
  for (uint32_t i = 0; i < flow->loops.count; i++)
    REQUIRE(v, &flow->loops.items[i].header->inst, flow->loops.items[i].depth <= MAX_FLOW_DEPTH,
            "it passes the limit of %d nested constructs", MAX_FLOW_DEPTH);
}

void verify_structure(Verifier *v, const Flow *flow) {
  if (!v->module->structured) {
    verify_loop_depth(v, flow);
    return;
  }
  Structure s = {v, NEW(v->function_scratch, Facts, flow->order.count)};
  for (uint32_t i = 0; i < flow->order.count; i++) {
    const Block *block = walk_to(&flow->order, i, 1);
    Facts *facts = &s.facts[i];
    if (i < flow->reached) facts->inside = facts->outside = nest_around(&s, block);
    if (!block_merge(block)) continue;
    Facts *merge = facts_of(&s, merge_of(block));
    REQUIRE(v, block_merge(block), !merge->is_merge, "another header has the same merge block");
    merge->is_merge = true;
    if (i < flow->reached) enter_header(&s, block);
  }
  BlockVec headers = {0}; /* Of loops and switches, which are judged once all their branches have been seen. */
  for (uint32_t i = 0; i < flow->reached; i++) {
    Block *block = walk_to(&flow->order, i, 1);
    verify_branch(&s, block);
    if (block->body.last->op == OpSwitch || loop_merge(block)) vec_push(v->function_scratch, &headers, block);
  }
  for (uint32_t i = 0; i < headers.count; i++) {
    const Block *header = headers.items[i];
    if (!loop_merge(header)) verify_case_order(&s, header);
    else REQUIRE(v, block_merge(header), facts_of(&s, header)->latch, "the loop has no back edge");
  }
}
