/* The lane values on which rules are tried. */
#pragma once

#include "rules/number.h"

enum { MAX_EDGES = 64 };

static inline uint64_t next_random(uint64_t *state) {
  *state += 0x9E3779B97F4A7C15U;
  return hash_mix(hash_mix(*state, 0), 0);
}

static inline uint32_t random_below(uint64_t *state, uint32_t count) { return (uint32_t)(next_random(state) % count); }

/* Where rules tend to go wrong, and the neighbours of the numbers that one rule mentions. */
typedef struct Edges {
  uint64_t bits[MAX_EDGES];
  uint32_t count;
} Edges;

void list_edges(const RuleSet *set, const Rule *rule, Form form, Edges *edges);
/* An edge, a value with some structure, or any bits. */
uint64_t random_lane(uint64_t *random, Form form, const Edges *edges);
/* `bits` itself, a neighbour of it, or its negation or complement. */
uint64_t related_lane(uint64_t *random, Form form, uint64_t bits);
/* A float between 2^-range and 2^range in size. */
uint64_t moderate_float(uint64_t *random, Form form, uint32_t range);
