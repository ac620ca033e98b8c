/* Order and dominators of a graph of numbers. Private to the analysis of flow. */
#pragma once

#include "support/arena.h"

#define NO_NODE UINT32_MAX

/* Node 0 is the root. A node's edges run from first[node] to first[node + 1], the real ones from first_real[node]. */
typedef struct Graph {
  Arena *scratch;
  uint32_t count;
  uint32_t *first, *first_real, *targets;
  /* Set by graph_sort. */
  uint32_t reached;
  uint32_t *nodes; /* By place: those that the root reaches in reverse postorder, and then the rest. */
} Graph;

static inline uint32_t *graph_words(const Graph *g, size_t count) {
  return arena_alloc(g->scratch, count * sizeof(uint32_t));
}
uint32_t *graph_filled(const Graph *g, size_t count, uint32_t value);

/* Gives each node its place, and turns the targets of the edges into places. */
void graph_sort(Graph *g);
/* For each place that is reached, that of its immediate dominator; the root has 0. `first` picks the edges: g->first
 * for all, or g->first_real, which may leave some with NO_NODE. */
const uint32_t *graph_dominators(const Graph *g, const uint32_t *first);
