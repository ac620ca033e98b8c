/* One pass in reverse postorder finds the dominators of most graphs. It is wrong on irreducible ones, and quadratic
 * where a long chain leads to one wide join; it notices both, and then Semi-NCA, which is near linear, takes over.
 */
#include "analysis/graph.h"

enum { CLIMBS_PER_EDGE = 8, SPARE_CLIMBS = 1024 };

typedef struct Search {
  uint32_t count;
  uint32_t *number;        /* Of each vertex, in preorder; NO_NODE if it is not reached. */
  uint32_t *node, *parent; /* By that number. */
  uint32_t *postorder;
} Search;

uint32_t *graph_filled(const Graph *g, size_t count, uint32_t value) {
  uint32_t *array = graph_words(g, count);
  for (size_t i = 0; i < count; i++) array[i] = value;
  return array;
}

/* `nodes` gives the node that each target stands for. */
static Search search(const Graph *g, const uint32_t *first, const uint32_t *nodes) {
  Search s = {1, graph_filled(g, g->count, NO_NODE), graph_words(g, g->count), graph_words(g, g->count),
              graph_words(g, g->count)};
  uint32_t *next_edge = graph_words(g, g->count);
  uint32_t finished = 0;
  s.number[0] = s.node[0] = 0;
  s.parent[0] = NO_NODE;
  next_edge[0] = first[0];
  for (uint32_t v = 0; v != NO_NODE;) {
    uint32_t edge = next_edge[v], end = g->first[s.node[v] + 1];
    while (edge < end && s.number[g->targets[edge]] != NO_NODE) edge++;
    if (edge == end) {
      s.postorder[finished++] = s.node[v];
      v = s.parent[v];
      continue;
    }
    uint32_t target = g->targets[edge];
    next_edge[v] = edge + 1;
    s.parent[s.count] = v;
    v = s.number[target] = s.count++;
    s.node[v] = nodes ? nodes[target] : target;
    next_edge[v] = first[s.node[v]];
  }
  return s;
}

void graph_sort(Graph *g) {
  Search s = search(g, g->first, NULL);
  uint32_t *place = s.number, next = g->reached = s.count;
  g->nodes = s.node;
  for (uint32_t i = 0; i < s.count; i++) g->nodes[i] = s.postorder[s.count - 1 - i];
  for (uint32_t node = 0; next < g->count; node++)
    if (place[node] == NO_NODE) g->nodes[next++] = node;
  for (uint32_t i = 0; i < g->count; i++) place[g->nodes[i]] = i;
  for (uint32_t edge = 0; edge < g->first[g->count]; edge++) g->targets[edge] = place[g->targets[edge]];
}

/* The numbers of the predecessors of number `w` are sources[first[w]] up to sources[first[w + 1]]. */
typedef struct Sources {
  uint32_t *first, *sources;
} Sources;

static Sources find_sources(const Graph *g, const uint32_t *first, const Search *s) {
  Sources in = {graph_filled(g, s->count + 2, 0), graph_words(g, g->first[g->count])};
  for (uint32_t v = 0; v < s->count; v++)
    for (uint32_t e = first[s->node[v]]; e < g->first[s->node[v] + 1]; e++) in.first[s->number[g->targets[e]] + 2]++;
  for (uint32_t v = 0; v < s->count; v++) in.first[v + 2] += in.first[v + 1];
  for (uint32_t v = 0; v < s->count; v++)
    for (uint32_t e = first[s->node[v]]; e < g->first[s->node[v] + 1]; e++)
      in.sources[in.first[s->number[g->targets[e]] + 1]++] = v;
  return in;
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

static void semi_nca(const Graph *g, const uint32_t *first, uint32_t *by_place) {
  Search s = search(g, first, g->nodes);
  Sources in = find_sources(g, first, &s);
  uint32_t *semi = graph_words(g, s.count), *best = graph_words(g, s.count);
  uint32_t *ancestor = graph_words(g, s.count), *idom = graph_words(g, s.count);
  for (uint32_t w = s.count; --w > 0;) {
    semi[w] = ancestor[w] = s.parent[w];
    for (uint32_t e = in.first[w]; e < in.first[w + 1]; e++) {
      uint32_t v = in.sources[e];
      uint32_t candidate = v <= w ? v : lowest_semi(v, w, ancestor, best, idom);
      semi[w] = MIN(semi[w], candidate);
    }
    best[w] = semi[w];
  }
  idom[0] = 0;
  for (uint32_t w = 1; w < s.count; w++) {
    idom[w] = s.parent[w];
    while (idom[w] > semi[w]) idom[w] = idom[idom[w]];
  }
  uint32_t *place = s.postorder;
  for (uint32_t i = 0; i < g->reached; i++)
    if (s.number[i] != NO_NODE) place[s.number[i]] = i;
  for (uint32_t i = 0; i < g->reached; i++) {
    by_place[i] = s.number[i] == NO_NODE ? NO_NODE : place[idom[s.number[i]]];
    /* Only where merge instructions lie, which the verifier has yet to find, does a dominator come later. */
    if (by_place[i] != NO_NODE && by_place[i] > i) by_place[i] = 0;
  }
}

/* A block's dominator is where the ways up from its predecessors meet. Returns false if it gives up. */
static bool meet_predecessors(const Graph *g, const uint32_t *first, uint32_t *idom) {
  int64_t climbs = (int64_t)CLIMBS_PER_EDGE * g->first[g->count] + SPARE_CLIMBS;
  idom[0] = 0;
  for (uint32_t v = 0; v < g->reached && climbs > 0; v++) {
    if (idom[v] == NO_NODE) continue;
    for (uint32_t e = first[g->nodes[v]], end = g->first[g->nodes[v] + 1]; e < end && climbs > 0; e++) {
      uint32_t target = g->targets[e], at = v;
      if (target <= v) {
        for (; at > target; climbs--) at = idom[at];
        if (at != target) return false;
        continue;
      }
      for (uint32_t other = MIN(idom[target], v); other != at; climbs--) {
        if (at > other) at = idom[at];
        else other = idom[other];
      }
      idom[target] = at;
    }
  }
  return climbs > 0;
}

const uint32_t *graph_dominators(const Graph *g, const uint32_t *first) {
  uint32_t *idom = graph_filled(g, g->reached, NO_NODE);
  if (!meet_predecessors(g, first, idom)) semi_nca(g, first, idom);
  return idom;
}
