#include "analysis/patch.h"

enum { MAX_CLIMB = 256 };
#define PATCHED UINT32_MAX /* As BlockFlow.number. */

/* A cut hands the record to the tail, so those below it need not be told. */
typedef struct Part {
  BlockFlow facts;
  BlockFlow *origin;  /* Of the whole region. Its `block` is kept at the region's end. */
  struct Part *above; /* The immediate dominator; NULL for the region's start. */
  bool on_spine;
} Part;

static Part *part_of(const Block *block) { return block->flow->number == PATCHED ? (Part *)block->flow : NULL; }
static const BlockFlow *origin_of(const Block *block) { return part_of(block) ? part_of(block)->origin : block->flow; }

static Part *assign(Part *part, Block *block) {
  part->facts.block = block;
  block->flow = &part->facts;
  return part;
}

static Part *copy_part(Module *m, Part model) {
  Part *part = arena_alloc(&m->arena, sizeof *part);
  *part = model;
  part->facts.number = PATCHED;
  return part;
}

void patch_cut(Module *m, BlockFlow *whole, Block *head, Block *tail) {
  Block *old = whole->block;
  Part *lower = whole->number == PATCHED ? (Part *)whole : copy_part(m, (Part){*whole, whole, NULL, true});
  lower->above = assign(copy_part(m, *lower), head);
  assign(lower, tail);
  if (lower->origin->block == old) lower->origin->block = tail;
  if (whole->loop && whole->loop->header == old) whole->loop->header = head;
}

void patch_arm(Module *m, Block *head, Block *arm) {
  assign(copy_part(m, (Part){*head->flow, part_of(head)->origin, part_of(head), false}), arm);
}

void patch_loop(Module *m, Block *header, Block *body, Block *latch) {
  Loop *outer = header->flow->loop;
  Loop *loop = NEW(&m->arena, Loop, 1);
  *loop = (Loop){.header = header, .parent = outer, .depth = outer ? outer->depth + 1 : 1};
  header->flow->loop = loop;
  patch_arm(m, header, body);
  patch_arm(m, body, latch);
}

Block *patched_dominator(const Block *block) {
  if (!is_reachable(block)) return NULL;
  if (part_of(block) && part_of(block)->above) return part_of(block)->above->facts.block;
  const Block *parent = immediate_dominator(block);
  return parent ? origin_of(parent)->block : NULL;
}

Answer patched_dominates(const Block *a, const Block *b) {
  if (!dominates(a, b)) return ANSWER_NO;
  const Part *part = part_of(a);
  if (!part || !part->above) return ANSWER_YES;
  if (origin_of(a) != origin_of(b)) return part->on_spine ? ANSWER_YES : ANSWER_NO;
  const Part *at = part_of(b);
  for (int steps = 0; at && at != part; at = at->above)
    if (++steps > MAX_CLIMB) return ANSWER_UNKNOWN;
  return at ? ANSWER_YES : ANSWER_NO;
}
