/* Dominators are found by Semi-NCA, which is near linear on wide joins and on irreducible graphs alike. */
#include "analysis/flow.h"

#define NONE UINT32_MAX

/* Nodes are places in Flow.facts. A node's edges to its merge block and continue target come first. */
typedef struct Graph {
  Arena *scratch;
  uint32_t count;
  uint32_t *first, *first_real, *targets;
} Graph;

typedef struct Search {
  uint32_t count;
  uint32_t *number;        /* Of each node, in preorder; NONE if it is not reached. */
  uint32_t *node, *parent; /* By that number. */
  uint32_t *postorder;
  uint32_t *first_in, *sources; /* The numbers of each number's predecessors. */
} Search;

static uint32_t *words(const Graph *g, size_t count) { return arena_alloc(g->scratch, count * sizeof(uint32_t)); }

static uint32_t *filled(const Graph *g, size_t count, uint32_t value) {
  uint32_t *array = words(g, count);
  for (size_t i = 0; i < count; i++) array[i] = value;
  return array;
}

static uint32_t node_of(const Flow *flow, const Block *block) { return (uint32_t)(block->flow - flow->facts.items); }

static Graph build_graph(const Module *m, const Flow *flow, Arena *scratch, size_t edges) {
  Graph g = {scratch, flow->facts.count};
  g.first = words(&g, g.count + 1);
  g.first_real = words(&g, g.count);
  g.targets = words(&g, edges);
  uint32_t at = 0;
  for (uint32_t node = 0; node < g.count; node++) {
    const Block *block = flow->facts.items[node].block;
    const Inst *merge = m->structured ? block_merge(block) : NULL;
    g.first[node] = at;
    if (merge) g.targets[at++] = node_of(flow, inst_target(merge, 0));
    if (merge && merge->op == OpLoopMerge) g.targets[at++] = node_of(flow, inst_target(merge, 1));
    g.first_real[node] = at;
    /* What is searched last comes first in reverse postorder. */
    for (uint32_t i = successor_count(block); i-- > 0;) g.targets[at++] = node_of(flow, successor(block, i));
  }
  g.first[g.count] = at;
  return g;
}

static void find_sources(const Graph *g, const uint32_t *first, Search *s) {
  s->first_in = filled(g, s->count + 2, 0);
  s->sources = words(g, g->first[g->count]);
  for (uint32_t v = 0; v < s->count; v++)
    for (uint32_t e = first[s->node[v]]; e < g->first[s->node[v] + 1]; e++) s->first_in[s->number[g->targets[e]] + 2]++;
  for (uint32_t v = 0; v < s->count; v++) s->first_in[v + 2] += s->first_in[v + 1];
  for (uint32_t v = 0; v < s->count; v++)
    for (uint32_t e = first[s->node[v]]; e < g->first[s->node[v] + 1]; e++)
      s->sources[s->first_in[s->number[g->targets[e]] + 1]++] = v;
}

/* `first` picks the edges: g->first for all, g->first_real for the real ones. */
static Search search(const Graph *g, const uint32_t *first) {
  Search s = {1, filled(g, g->count, NONE), words(g, g->count), words(g, g->count), words(g, g->count)};
  uint32_t *next_edge = words(g, g->count);
  uint32_t finished = 0;
  s.number[0] = s.node[0] = 0;
  s.parent[0] = NONE;
  next_edge[0] = first[0];
  for (uint32_t v = 0; v != NONE;) {
    if (next_edge[v] == g->first[s.node[v] + 1]) {
      s.postorder[finished++] = s.node[v];
      v = s.parent[v];
      continue;
    }
    uint32_t target = g->targets[next_edge[v]++];
    if (s.number[target] != NONE) continue;
    s.parent[s.count] = v;
    v = s.number[target] = s.count++;
    s.node[v] = target;
    next_edge[v] = first[target];
  }
  find_sources(g, first, &s);
  return s;
}

/* The lowest semidominator on the way up from `v` through the numbers above `limit`, compressing that path. */
static uint32_t lowest_semi(uint32_t v, uint32_t limit, uint32_t *ancestor, uint32_t *best, uint32_t *path) {
  uint32_t depth = 0;
  uint32_t top = v;
  for (; ancestor[top] > limit; top = ancestor[top]) path[depth++] = top;
  while (depth--) {
    uint32_t below = path[depth];
    best[below] = MIN(best[below], best[ancestor[below]]);
    ancestor[below] = ancestor[top];
  }
  return best[v];
}

/* The immediate dominator of each number. */
static uint32_t *find_dominators(const Graph *g, const Search *s) {
  uint32_t *semi = words(g, s->count);
  uint32_t *best = words(g, s->count);
  uint32_t *ancestor = words(g, s->count);
  uint32_t *idom = words(g, s->count);
  for (uint32_t w = s->count; --w > 0;) {
    semi[w] = ancestor[w] = s->parent[w];
    for (uint32_t e = s->first_in[w]; e < s->first_in[w + 1]; e++) {
      uint32_t v = s->sources[e];
      uint32_t candidate = v <= w ? v : lowest_semi(v, w, ancestor, best, idom);
      semi[w] = MIN(semi[w], candidate);
    }
    best[w] = semi[w];
  }
  idom[0] = 0;
  for (uint32_t w = 1; w < s->count; w++) {
    idom[w] = s->parent[w];
    while (idom[w] > semi[w]) idom[w] = idom[idom[w]];
  }
  return idom;
}

static Dominance *tree_node(BlockFlow *facts, bool structural) {
  return structural ? &facts->structure : &facts->values;
}

static void build_tree(Flow *flow, const Graph *g, const Search *s, bool structural) {
  const uint32_t *idom = find_dominators(g, s);
  uint32_t *size = filled(g, s->count, 1);
  for (uint32_t w = s->count; --w > 0;) size[idom[w]] += size[w];
  /* Each child's distance from its parent in preorder, with siblings in the order of the blocks. */
  uint32_t *used = filled(g, s->count, 1);
  uint32_t *enter = words(g, s->count);
  for (uint32_t i = 1; i < flow->reached; i++) {
    uint32_t w = s->number[node_of(flow, flow->order.items[i])];
    if (w == NONE) continue;
    enter[w] = used[idom[w]];
    used[idom[w]] += size[w];
  }
  for (uint32_t w = 0; w < s->count; w++) {
    enter[w] = w ? enter[w] + enter[idom[w]] : 1;
    Block *parent = w ? flow->facts.items[s->node[idom[w]]].block : NULL;
    *tree_node(&flow->facts.items[s->node[w]], structural) = (Dominance){parent, enter[w], size[w]};
  }
}

static void set_order(Flow *flow, const Search *s) {
  flow->order.count = 0;
  for (uint32_t i = s->count; i-- > 0;)
    flow->order.items[flow->order.count++] = flow->facts.items[s->postorder[i]].block;
  flow->reached = s->count;
  for (uint32_t node = 0; node < flow->facts.count; node++)
    if (s->number[node] == NONE) flow->order.items[flow->order.count++] = flow->facts.items[node].block;
  for (uint32_t i = 0; i < flow->order.count; i++) flow->order.items[i]->flow->number = i;
}

static const Inst *loop_merge(const Block *block) {
  const Inst *merge = block_merge(block);
  return merge && merge->op == OpLoopMerge ? merge : NULL;
}

static void find_headers(Module *m, Flow *flow) {
  flow->loops.count = 0;
  flow->irreducible = false;
  for (uint32_t i = 0; i < flow->reached; i++) {
    Block *block = flow->order.items[i];
    Block *latch = NULL;
    bool several = false;
    for_each_edge_into(edge, block) {
      Block *source = edge_source(edge);
      if (source->flow->number < i || source->flow->number >= flow->reached) continue;
      if (!dominates_structurally(block, source)) {
        flow->irreducible = true;
        continue;
      }
      several |= latch && latch != source;
      latch = source;
    }
    const Inst *merge = loop_merge(block);
    flow->irreducible |= m->structured && latch && !merge;
    if (m->structured ? !merge : !latch) continue;
    Loop loop = {block, merge ? inst_target(merge, 0) : NULL, merge ? inst_target(merge, 1) : NULL,
                 several ? NULL : latch};
    vec_push(&m->arena, &flow->loops, loop);
  }
  for (uint32_t i = 0; i < flow->loops.count; i++) flow->loops.items[i].header->flow->loop = &flow->loops.items[i];
}

static void find_constructs(Flow *flow, const Graph *g) {
  uint32_t *inherited = filled(g, g->count, false); /* in_continue, a header's own loop aside. */
  for (uint32_t i = 0; i < flow->reached; i++) {
    Block *block = flow->order.items[i];
    BlockFlow *facts = block->flow;
    Block *above = facts->structure.parent;
    if (above) {
      const Inst *merge = block_merge(above);
      bool leaves = merge && inst_target(merge, 0) == block;
      facts->construct = merge && !leaves ? above : above->flow->construct;
      inherited[i] = leaves ? inherited[above->flow->number]
                            : above->flow->in_continue || (loop_merge(above) && inst_target(merge, 1) == block);
    }
    Loop *outer = facts->construct ? facts->construct->flow->loop : NULL;
    facts->in_continue = inherited[i] || (facts->loop && facts->loop->continue_target == block);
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

static void group_loop_blocks(Module *m, Flow *flow) {
  Loop *loops = flow->loops.items;
  vec_reserve(&m->arena, &flow->loop_blocks, flow->reached);
  for (uint32_t i = 0; i < flow->reached; i++)
    if (flow->order.items[i]->flow->loop) flow->order.items[i]->flow->loop->block_count++;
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
    Loop *loop = block->flow->loop;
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

/* Gives every block fresh facts, and returns a bound on the edges. */
static size_t reset_facts(Module *m, Function *fn, Flow *flow) {
  uint32_t count = 0;
  for_each_block(block, fn) count++;
  vec_reserve(&m->arena, &flow->facts, count);
  vec_reserve(&m->arena, &flow->order, count);
  vec_reserve(&m->arena, &flow->preorder, count);
  size_t edges = 0;
  flow->facts.count = 0;
  for_each_block(block, fn) {
    block->flow = &flow->facts.items[flow->facts.count++];
    *block->flow = (BlockFlow){.block = block};
    edges += successor_count(block) + 2;
  }
  return edges;
}

const Flow *require_flow(Module *m, Function *fn) {
  if (fn->flow_current) return fn->flow;
  if (!fn->flow) fn->flow = NEW(&m->arena, Flow, 1);
  Flow *flow = fn->flow;
  Arena *scratch = scratch_open(m);
  Graph g = build_graph(m, flow, scratch, reset_facts(m, fn, flow));
  Search s = search(&g, g.first);
  set_order(flow, &s);
  build_tree(flow, &g, &s, true);
  if (m->structured && g.count > 1) {
    s = search(&g, g.first_real);
    build_tree(flow, &g, &s, false);
  } else {
    for (uint32_t i = 0; i < g.count; i++) flow->facts.items[i].values = flow->facts.items[i].structure;
  }
  flow->preorder.count = s.count;
  for (uint32_t w = 0; w < s.count; w++) {
    const BlockFlow *facts = &flow->facts.items[s.node[w]];
    flow->preorder.items[facts->values.enter - 1] = facts->block;
  }
  find_headers(m, flow);
  if (m->structured) find_constructs(flow, &g);
  else find_natural_loops(flow, &g);
  if (flow->loops.count) group_loop_blocks(m, flow);
  scratch_close(scratch);
  fn->flow_current = true;
  return flow;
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
