/* Blocks are read once, into a graph of numbers, and all else is worked out on that. */
#include "analysis/flow.h"

#include "analysis/graph.h"

static void reset_facts(Flow *flow, Block *block, uint32_t node) {
  flow->order.items[node] = block;
  block->flow = &flow->facts.items[node];
  *block->flow = (BlockFlow){.block = block};
  flow->order.count = flow->facts.count = node + 1;
}

static void make_room(Module *m, Flow *flow, const Function *fn) {
  uint32_t count = 0;
  for_each_block(block, fn) count++;
  vec_reserve(&m->arena, &flow->facts, count);
  vec_reserve(&m->arena, &flow->order, count);
  vec_reserve(&m->arena, &flow->preorder, count);
}

/* Gives every block fresh facts, whose places are the nodes. A node's edges to its merge block and continue target come
 * before the real ones. The blocks of a large function fit no cache, so each is visited once; false if that needs more
 * room than the last analysis did. */
static bool build_graph(const Module *m, Flow *flow, const Function *fn, Graph *g) {
  uint32_t room = MIN(flow->facts.capacity, MIN(flow->order.capacity, flow->preorder.capacity));
  NodeMap *nodes = map_new(g->scratch);
  WordVec targets = {0}; /* At first, the indices of their labels. */
  vec_reserve(g->scratch, &targets, 2 * (size_t)room);
  g->first = graph_words(g, room + 1);
  g->first_real = graph_words(g, room);
  g->count = 0;
  for_each_block(block, fn) {
    if (g->count == room) return false;
    reset_facts(flow, block, g->count);
    map_put_number(nodes, &block->inst, g->count);
    const Inst *merge = m->structured ? block_merge(block) : NULL;
    uint32_t successors = successor_count(block), at = targets.count;
    vec_reserve(g->scratch, &targets, (size_t)at + successors + 2);
    g->first[g->count] = at;
    if (merge) targets.items[at++] = inst_arg(merge, 0)->index;
    if (merge && merge->op == OpLoopMerge) targets.items[at++] = inst_arg(merge, 1)->index;
    g->first_real[g->count++] = at;
    /* What is searched last comes first in reverse postorder. */
    while (successors--) targets.items[at++] = successor(block, successors)->inst.index;
    targets.count = at;
  }
  g->first[g->count] = targets.count;
  g->targets = targets.items;
  for (uint32_t i = 0; i < targets.count; i++) g->targets[i] = (uint32_t)map_value(nodes, g->targets[i]).number;
  return true;
}

static BlockFlow *facts_at(const Flow *flow, const Graph *g, uint32_t place) {
  return &flow->facts.items[g->nodes[place]];
}

/* The place of a header's merge block (0) or continue target (1), or NO_NODE. */
static uint32_t named_by(const Graph *g, uint32_t place, uint32_t operand) {
  uint32_t edge = g->first[g->nodes[place]] + operand;
  return edge < g->first_real[g->nodes[place]] ? g->targets[edge] : NO_NODE;
}

static void set_order(Flow *flow, const Graph *g) {
  flow->reached = g->reached;
  for (uint32_t i = 0; i < g->count; i++) {
    facts_at(flow, g, i)->number = i;
    flow->order.items[i] = facts_at(flow, g, i)->block;
  }
}

/* Dominators come first in the order, and siblings keep it. */
static void number_tree(Flow *flow, const Graph *g, const uint32_t *idom, bool structural) {
  uint32_t *size = graph_filled(g, g->reached, 1);
  for (uint32_t i = g->reached; --i > 0;)
    if (idom[i] != NO_NODE) size[idom[i]] += size[i];
  if (!structural) flow->preorder.count = size[0];
  uint32_t *next = graph_words(g, g->reached); /* The preorder number of each block's next child. */
  next[0] = 1;
  for (uint32_t i = 0; i < g->reached; i++) {
    if (idom[i] == NO_NODE) continue;
    BlockFlow *facts = facts_at(flow, g, i);
    Dominance node = {i ? flow->order.items[idom[i]] : NULL, next[idom[i]], size[i]};
    next[idom[i]] += size[i];
    next[i] = node.enter + 1;
    *(structural ? &facts->structure : &facts->values) = node;
    if (!structural) flow->preorder.items[node.enter - 1] = facts->block;
  }
}

enum { NO_LATCH, SEVERAL_LATCHES, FIRST_LATCH };

/* For each place, one of the above, or FIRST_LATCH plus the place of its one latch. */
static const uint32_t *find_latches(Flow *flow, const Graph *g) {
  uint32_t *latches = graph_filled(g, g->reached, NO_LATCH);
  flow->irreducible = false;
  for (uint32_t i = 0; i < g->reached; i++) {
    for (uint32_t e = g->first_real[g->nodes[i]]; e < g->first[g->nodes[i] + 1]; e++) {
      uint32_t target = g->targets[e];
      if (target > i) continue;
      if (!subtree_holds(&facts_at(flow, g, target)->structure, &facts_at(flow, g, i)->structure))
        flow->irreducible = true;
      else if (latches[target] != FIRST_LATCH + i)
        latches[target] = latches[target] ? SEVERAL_LATCHES : FIRST_LATCH + i;
    }
  }
  return latches;
}

static void find_headers(Module *m, Flow *flow, const Graph *g) {
  const uint32_t *latches = find_latches(flow, g);
  flow->loops.count = 0;
  for (uint32_t i = 0; i < flow->reached; i++) {
    bool declared = named_by(g, i, 1) != NO_NODE;
    flow->irreducible |= m->structured && latches[i] && !declared;
    if (m->structured ? !declared : !latches[i]) continue;
    Loop loop = {flow->order.items[i]};
    const Inst *merge = loop_merge(loop.header);
    if (merge) {
      loop.merge = inst_target(merge, 0);
      loop.continue_target = inst_target(merge, 1);
    }
    if (latches[i] >= FIRST_LATCH) loop.latch = flow->order.items[latches[i] - FIRST_LATCH];
    vec_push(&m->arena, &flow->loops, loop);
  }
  for (uint32_t i = 0; i < flow->loops.count; i++) flow->loops.items[i].header->flow->loop = &flow->loops.items[i];
}

static void find_constructs(Flow *flow, const Graph *g, const uint32_t *idom) {
  uint32_t *inherited = graph_filled(g, g->reached, false); /* in_continue, a header's own loop aside. */
  for (uint32_t i = 0; i < flow->reached; i++) {
    BlockFlow *facts = facts_at(flow, g, i);
    const BlockFlow *above = facts_at(flow, g, idom[i]);
    Loop *outer = NULL;
    if (i) {
      uint32_t merge = named_by(g, idom[i], 0);
      facts->construct = merge != NO_NODE && merge != i ? above->block : above->construct;
      inherited[i] = merge == i ? inherited[idom[i]] : above->in_continue || named_by(g, idom[i], 1) == i;
      outer = merge == i && named_by(g, idom[i], 1) != NO_NODE ? above->loop->parent : above->loop;
    }
    facts->in_continue = inherited[i] || named_by(g, i, 1) == i;
    if (facts->loop) facts->loop->parent = outer;
    else facts->loop = outer;
  }
}

static void push_predecessors(Arena *scratch, BlockVec *work, const Block *block, const Block *header) {
  for_each_edge_into(edge, block)
    if (dominates(header, edge_source(edge))) vec_push(scratch, work, edge_source(edge));
}

/* Inner loops first, each walking back from its back edges and stepping over the loops that it swallows. */
static void find_natural_loops(Flow *flow, const Graph *g) {
  BlockVec work = {0};
  Loop **outermost = NEW(g->scratch, Loop *, flow->loops.count);
  for (uint32_t i = flow->loops.count; i-- > 0;) {
    Loop *loop = outermost[i] = &flow->loops.items[i];
    push_predecessors(g->scratch, &work, loop->header, loop->header);
    while (work.count) {
      Block *block = vec_pop(&work);
      Loop *inner = block->flow->loop;
      if (inner) {
        Loop **shortcut = &outermost[inner - flow->loops.items];
        for (inner = *shortcut; inner->parent;) inner = inner->parent;
        *shortcut = inner;
        if (inner == loop) continue;
        inner->parent = loop;
        block = inner->header;
      } else {
        block->flow->loop = loop;
      }
      push_predecessors(g->scratch, &work, block, loop->header);
    }
  }
}

static void group_loop_blocks(Module *m, Flow *flow, const Graph *g) {
  Loop *loops = flow->loops.items;
  vec_reserve(&m->arena, &flow->loop_blocks, flow->reached);
  for (uint32_t i = 0; i < flow->reached; i++)
    if (facts_at(flow, g, i)->loop) facts_at(flow, g, i)->loop->block_count++;
  for (uint32_t i = 0; i < flow->loops.count; i++) {
    loops[i].innermost = true;
    loops[i].depth = loops[i].parent ? loops[i].parent->depth + 1 : 1;
    if (loops[i].parent) loops[i].parent->innermost = false;
  }
  for (uint32_t i = flow->loops.count; i-- > 0;)
    if (loops[i].parent) loops[i].parent->block_count += loops[i].block_count;
  /* Once a loop has its room, block_count counts how much of that is given out. */
  flow->loop_blocks.count = 0;
  for (uint32_t i = 0; i < flow->reached; i++) {
    Block *block = flow->order.items[i];
    Loop *loop = facts_at(flow, g, i)->loop;
    if (!loop) continue;
    if (loop->header == block) {
      uint32_t *used = loop->parent ? &loop->parent->block_count : &flow->loop_blocks.count;
      loop->blocks = (loop->parent ? loop->parent->blocks : flow->loop_blocks.items) + *used;
      *used += loop->block_count;
      loop->block_count = 0;
    }
    loop->blocks[loop->block_count++] = block;
  }
}

/* Most functions that are called are like this. */
static void analyze_lone_block(Flow *flow, Block *block) {
  reset_facts(flow, block, 0);
  BlockFlow *facts = flow->facts.items;
  facts->values = facts->structure = (Dominance){NULL, 1, 1};
  flow->preorder.items[0] = facts->block;
  flow->preorder.count = flow->reached = 1;
  flow->loops.count = 0;
  flow->irreducible = false;
}

static void analyze(Module *m, Flow *flow, const Function *fn) {
  Arena *scratch = scratch_open(m);
  Graph g = {scratch};
  while (!build_graph(m, flow, fn, &g)) make_room(m, flow, fn);
  graph_sort(&g);
  set_order(flow, &g);
  const uint32_t *idom = graph_dominators(&g, g.first);
  number_tree(flow, &g, idom, true);
  number_tree(flow, &g, m->structured ? graph_dominators(&g, g.first_real) : idom, false);
  find_headers(m, flow, &g);
  if (m->structured) find_constructs(flow, &g, idom);
  else find_natural_loops(flow, &g);
  if (flow->loops.count) group_loop_blocks(m, flow, &g);
  scratch_close(scratch);
}

const Flow *require_flow(Module *m, Function *fn) {
  if (fn->flow_current) return fn->flow;
  if (!fn->flow) {
    Flow *flow = NEW(&m->arena, Flow, 1);
    make_room(m, flow, fn);
    fn->flow = flow;
  }
  if (!next_block(entry_block(fn)) && !successor_count(entry_block(fn))) analyze_lone_block(fn->flow, entry_block(fn));
  else analyze(m, fn->flow, fn);
  fn->flow_current = true;
  return fn->flow;
}

Block *common_dominator(Block *a, Block *b) {
  if (a->flow->values.enter > b->flow->values.enter) return common_dominator(b, a);
  while (!dominates(a, b)) a = immediate_dominator(a);
  return a;
}

bool available_at(const Inst *value, const Inst *at) {
  if (inst_block(value) == inst_block(at)) return !inst_block(value) || inst_precedes(value, at);
  return available_at_end(value, inst_block(at));
}
