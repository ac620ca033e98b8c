/* Placement of the fragment interlock's markers, which must each run once and in order.
 *
 * A point in the entry function is "ended" if no end marker can follow it, and "begun" if it is ended or a begin marker
 * can precede it. Both only ever turn true along a path, so markers go exactly where they do, and the rest are removed.
 */
#include "ir/walk.h"
#include "passes/legalize/legalize.h"

#define BEGIN OpBeginInvocationInterlockEXT
#define END OpEndInvocationInterlockEXT

typedef enum Fact {
  HAS_BEGIN = 1 << 0,
  HAS_END = 1 << 1,
  BEGIN_BEFORE = 1 << 2, /* A begin marker can precede the block. */
  END_AFTER = 1 << 3,    /* An end marker can follow it. */
  OPEN_AT_END = 1 << 4,  /* A path can leave it inside a critical section. */
} Fact;

typedef struct Placement {
  Module *m;
  Arena *scratch;
  NodeMap *facts; /* Of blocks; and of functions, whether they hold markers. */
  BlockVec blocks, pending;
} Placement;

static uintptr_t facts_of(const Placement *p, const Block *block) { return map_number(p->facts, &block->inst); }

static bool add_fact(Placement *p, Block *block, Fact fact) {
  if (facts_of(p, block) & fact) return false;
  map_put_number(p->facts, &block->inst, facts_of(p, block) | fact);
  return true;
}

static bool ended_at_start(const Placement *p, const Block *b) { return !(facts_of(p, b) & (HAS_END | END_AFTER)); }
static bool ended_at_end(const Placement *p, const Block *b) { return !(facts_of(p, b) & END_AFTER); }
static bool begun_at_start(const Placement *p, const Block *b) {
  return facts_of(p, b) & BEGIN_BEFORE || ended_at_start(p, b);
}
static bool begun_at_end(const Placement *p, const Block *b) {
  return facts_of(p, b) & (BEGIN_BEFORE | HAS_BEGIN) || ended_at_end(p, b);
}

static void mark(Builder b, Opcode marker) { emit(&b, marker, NULL, NULL, 0); }
static uintptr_t marker_fact(const Inst *inst) { return inst->op == BEGIN ? HAS_BEGIN : inst->op == END ? HAS_END : 0; }

/* Takes the markers out of what `entry` calls, and puts them around its own calls. */
static void hoist_from_callees(Placement *p, Function *entry) {
  FunctionVec tree = {0};
  call_order(p->m, entry, p->scratch, &tree, NULL);
  for (uint32_t i = 0; i < tree.count; i++) {
    Function *fn = tree.items[i];
    for_each_in_function(inst, fn) {
      uintptr_t held = inst->op == OpFunctionCall ? map_number(p->facts, inst_arg(inst, 0)) : marker_fact(inst);
      if (fn != entry) {
        map_put_number(p->facts, &fn->inst, map_number(p->facts, &fn->inst) | held);
        if (marker_fact(inst)) inst_remove(p->m, inst);
      } else if (inst->op == OpFunctionCall) {
        if (held & HAS_BEGIN) mark(builder_before(p->m, inst), BEGIN);
        if (held & HAS_END) mark(builder_after(p->m, inst), END);
      }
    }
  }
}

/* Gives `fact` to the successors of the pending blocks, and so on, stopping at blocks with one of `stops`. */
static void spread_forward(Placement *p, Fact fact, uintptr_t stops) {
  while (p->pending.count) {
    const Block *block = vec_pop(&p->pending);
    for (uint32_t i = 0; i < successor_count(block); i++) {
      Block *next = successor(block, i);
      if (!(facts_of(p, next) & stops) && add_fact(p, next, fact)) vec_push(p->scratch, &p->pending, next);
    }
  }
}

static void queue_blocks_with(Placement *p, Fact fact) {
  for (uint32_t i = 0; i < p->blocks.count; i++)
    if (facts_of(p, p->blocks.items[i]) & fact) vec_push(p->scratch, &p->pending, p->blocks.items[i]);
}

/* Returns whether there are any. */
static bool find_markers(Placement *p) {
  uintptr_t all = 0;
  for (uint32_t i = 0; i < p->blocks.count; i++) {
    uintptr_t facts = 0;
    for_each_inst(inst, p->blocks.items[i]) {
      if (inst->op == BEGIN) facts |= HAS_BEGIN | OPEN_AT_END;
      if (inst->op == END) facts = (facts | HAS_END) & ~(uintptr_t)OPEN_AT_END;
    }
    map_put_number(p->facts, &p->blocks.items[i]->inst, facts);
    all |= facts;
  }
  return all != 0;
}

/* A critical section that a path never ends reaches as far as that path does. */
static void end_open_sections(Placement *p) {
  queue_blocks_with(p, OPEN_AT_END);
  spread_forward(p, OPEN_AT_END, HAS_END);
  for (uint32_t i = 0; i < p->blocks.count; i++) {
    Block *block = p->blocks.items[i];
    if (!(facts_of(p, block) & OPEN_AT_END) || successor_count(block)) continue;
    mark(builder_at_end(p->m, block), END);
    add_fact(p, block, HAS_END);
  }
}

static void spread_facts(Placement *p) {
  queue_blocks_with(p, HAS_BEGIN);
  spread_forward(p, BEGIN_BEFORE, 0);
  queue_blocks_with(p, HAS_END);
  while (p->pending.count) {
    const Block *block = vec_pop(&p->pending);
    for_each_edge_into(edge, block)
      if (add_fact(p, edge_source(edge), END_AFTER)) vec_push(p->scratch, &p->pending, edge_source(edge));
  }
}

static bool begins_on(const Placement *p, const Block *from, const Block *to) {
  return !begun_at_end(p, from) && begun_at_start(p, to);
}
static bool ends_on(const Placement *p, const Block *from, const Block *to) {
  return !ended_at_end(p, from) && ended_at_start(p, to);
}

/* The structured rules allow no new block between a back-edge block and its loop's merge block, nor before a case that
 * another falls into. */
static bool can_mark_edge(const Block *from, const Block *to) {
  if (successor_count(from) == 1 || sole_predecessor(to)) return true;
  if (from->flow->loop && from->flow->loop->latch == from) return false;
  return block_terminator(from)->op != OpSwitch || header_merging_at(to) || header_continuing_at(to);
}

/* Where an edge cannot take its marker, the critical section grows past it. Returns whether it did. */
static bool widen_sections(Placement *p) {
  bool widened = false;
  for (uint32_t i = 0; i < p->blocks.count; i++) {
    Block *from = p->blocks.items[i];
    for (uint32_t k = 0; k < successor_count(from); k++) {
      Block *to = successor(from, k);
      if (!(begins_on(p, from, to) || ends_on(p, from, to)) || can_mark_edge(from, to)) continue;
      if (ends_on(p, from, to)) mark(builder_at_start(p->m, to), END);
      else mark(builder_at_end(p->m, from), BEGIN);
      add_fact(p, ends_on(p, from, to) ? to : from, ends_on(p, from, to) ? HAS_END : HAS_BEGIN);
      widened = true;
    }
  }
  return widened;
}

static void settle_block(Placement *p, Block *block) {
  bool begins = !begun_at_start(p, block) && begun_at_end(p, block);
  Inst *last_end = NULL;
  if (ended_at_end(p, block))
    for_each_inst(inst, block)
      if (inst->op == END) last_end = inst;
  for_each_inst(inst, block) {
    if (inst == last_end) {
      if (begins) mark(builder_before(p->m, inst), BEGIN);
      begins = false;
    } else if (inst->op == BEGIN && begins) {
      begins = false;
    } else if (marker_fact(inst)) {
      inst_remove(p->m, inst);
    }
  }
}

static void settle_edges(Placement *p, Block *from, NodeMap *added) {
  for (uint32_t i = 0; i < successor_count(from); i++) {
    Block *to = successor(from, i);
    bool begins = begins_on(p, from, to), ends = ends_on(p, from, to);
    if (!(begins || ends) || map_get(added, &to->inst) == from) continue;
    Builder b = builder_at_end(p->m, from);
    if (successor_count(from) > 1) {
      if (sole_predecessor(to) != from) to = split_edge(p->m, from, to);
      map_put(added, &to->inst, from);
      b = builder_at_start(p->m, to);
    }
    if (begins) emit(&b, BEGIN, NULL, NULL, 0);
    if (ends) emit(&b, END, NULL, NULL, 0);
  }
}

static void place_in_entry(Placement *p, Function *fn) {
  const Flow *flow = require_flow(p->m, fn);
  p->blocks.count = 0;
  for (uint32_t i = 0; i < flow->preorder.count; i++) vec_push(p->scratch, &p->blocks, flow->preorder.items[i]);
  if (!find_markers(p)) return;
  end_open_sections(p);
  do spread_facts(p);
  while (widen_sections(p));
  if (ended_at_start(p, entry_block(fn))) return; /* It never returns. */
  for (uint32_t i = 0; i < p->blocks.count; i++) settle_block(p, p->blocks.items[i]);
  NodeMap *added = map_new(p->scratch);
  for (uint32_t i = 0; i < p->blocks.count; i++) settle_edges(p, p->blocks.items[i], added);
}

void place_interlocks(Module *m, PassCall *call) {
  (void)call;
  if (!has_extension(m, "SPV_EXT_fragment_shader_interlock")) return;
  Arena *scratch = scratch_open(m);
  Placement p = {m, scratch, map_new(scratch)};
  for_each_entry_point(entry, m) {
    if (entry_model(entry) != ExecutionModelFragment) continue;
    hoist_from_callees(&p, entry_function(entry));
    place_in_entry(&p, entry_function(entry));
  }
  scratch_close(scratch);
}
