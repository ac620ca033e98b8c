#include "rules/samples.h"

#include <math.h>

#include "support/bits.h"

static uint64_t sign_bit(Form form) { return (uint64_t)1 << (form.width - 1); }
static uint32_t fraction_bits(Form form) { return form.width == 16 ? 10 : form.width == 32 ? 23 : 52; }
static uint64_t float_lane(Form form, double number) { return float_to_bits(float_shape(form.width), number); }

static void add_edge(Edges *edges, Form form, uint64_t bits) {
  bits &= low_bits(form.width);
  for (uint32_t i = 0; i < edges->count; i++)
    if (edges->bits[i] == bits) return;
  if (edges->count < MAX_EDGES) edges->bits[edges->count++] = bits;
}

static void add_float_edges(Edges *edges, Form form) {
  static const double numbers[] = {1, 0, 2, 0.5, INFINITY, 1.5};
  for (size_t i = 0; i < COUNT_OF(numbers); i++) {
    add_edge(edges, form, float_lane(form, numbers[i]));
    add_edge(edges, form, float_lane(form, -numbers[i]));
  }
  uint64_t least_normal = (uint64_t)1 << fraction_bits(form);
  uint64_t largest = float_lane(form, INFINITY) - 1;
  const uint64_t patterns[] = {
      float_lane(form, NAN),
      1,
      sign_bit(form) | 1,
      least_normal - 1,
      least_normal,
      largest,
      sign_bit(form) | largest,
      float_lane(form, 1) + 1,
      float_lane(form, 0.5) - 1,
      float_lane(form, 0.1),
      float_lane(form, 2.5),
      float_lane(form, 3),
      float_lane(form, (double)least_normal) + 1,
      float_lane(form, 0x1p31),
  };
  for (size_t i = 0; i < COUNT_OF(patterns); i++) add_edge(edges, form, patterns[i]);
}

static void add_integer_edges(Edges *edges, Form form) {
  static const int numbers[] = {1, 0, 2, 3, 4, -1, -2, 7, 8, 15, 16, 31, 32, 63, 64, 255, 65535};
  for (size_t i = 0; i < COUNT_OF(numbers); i++) add_edge(edges, form, (uint64_t)numbers[i]);
  for (int offset = -1; offset <= 1; offset++) add_edge(edges, form, sign_bit(form) + (uint64_t)offset);
}

static void add_mentioned(Edges *edges, Form form, const Term *tree) {
  for (const Term *term = tree; term < tree + tree->size; term++) {
    uint64_t bits;
    if (!term_is_number(term) || !number_to_lane(number_of_term(term), form, &bits)) continue;
    for (int offset = -1; offset <= 1; offset++) add_edge(edges, form, bits + (uint64_t)offset);
  }
}

void list_edges(const RuleSet *set, const Rule *rule, Form form, Edges *edges) {
  edges->count = 0;
  if (form.kind == FORM_FLOAT) add_float_edges(edges, form);
  else add_integer_edges(edges, form);
  add_mentioned(edges, form, term_at(set, rule->pattern));
  if (rule->guard) add_mentioned(edges, form, term_at(set, rule->guard));
  if (rule->result) add_mentioned(edges, form, term_at(set, rule->result));
}

uint64_t moderate_float(uint64_t *random, Form form, uint32_t range) {
  uint64_t bits = next_random(random);
  double fraction = bits & 6 ? 1 + (double)(bits >> 12) * 0x1p-52 : 1;
  int exponent = (int)(next_random(random) % (2 * (uint64_t)range)) - (int)range;
  return float_lane(form, ldexp(bits & 1 ? -fraction : fraction, exponent));
}

static uint64_t random_float(uint64_t *random, Form form) {
  uint64_t bits = next_random(random);
  switch (next_random(random) % 4) {
  case 0: return bits;
  case 1: return bits & ~low_bits(fraction_bits(form));
  case 2: return float_lane(form, (double)((int64_t)(bits % 129) - 64) / 4);
  default: return moderate_float(random, form, 12);
  }
}

static uint64_t random_integer(uint64_t *random, Form form) {
  uint64_t bits = next_random(random);
  uint32_t place = (uint32_t)(next_random(random) % form.width);
  switch (next_random(random) % 8) {
  case 0:
  case 1: return bits % (form.width + 2U);
  case 2: return (uint64_t)1 << place;
  case 3: return low_bits(place);
  case 4: return UINT64_MAX << place;
  case 5: return low_bits((uint32_t)(bits % form.width)) << place;
  case 6: return bits >> (64 - form.width + place);
  default: return bits;
  }
}

uint64_t random_lane(uint64_t *random, Form form, const Edges *edges) {
  if (next_random(random) % 3 == 0) return edges->bits[next_random(random) % edges->count];
  return (form.kind == FORM_FLOAT ? random_float : random_integer)(random, form) & low_bits(form.width);
}

uint64_t related_lane(uint64_t *random, Form form, uint64_t bits) {
  uint64_t negated = form.kind == FORM_FLOAT ? bits ^ sign_bit(form) : 0 - bits;
  const uint64_t choices[] = {bits, bits, bits + 1, bits - 1, negated, ~bits, bits * 2, form.width - bits};
  return choices[next_random(random) % COUNT_OF(choices)] & low_bits(form.width);
}
