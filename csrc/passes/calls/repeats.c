/* The search starts from all statements with one hash, and lengthens them together, a statement at a time. Where they
 * part ways, each party of two or more goes on alone. That walks a suffix tree without building it.
 *
 * A party whose members all follow the same statement is dropped, since the search from there finds more; and members
 * that run into each other are thinned out. So a long repeat is walked once and not from each of its tokens.
 */
#include "passes/calls/repeats.h"

#include <string.h>

#include "support/bits.h"

/* Tokens that the search may look at, for each of the sequence's. */
enum { BUDGET_PER_TOKEN = 48 };

typedef struct Member {
  uint64_t key;
  uint32_t start, group;
} Member;

typedef struct Party {
  Member *members;
  uint32_t count, length;
  uint32_t judged; /* The lengths up to this were weighed with more members. */
} Party;

typedef struct Search {
  const Sequence *sequence;
  RepeatVec *out;
  VEC(Party) parties;
  VEC(Member) spare;
  WordVec deaths, slots, ends;
  NodeMap *inputs;
  int64_t budget;
} Search;

int64_t outlining_gain(const Footprint *f, uint32_t copies) {
  if (f->parameters > MAX_OUTLINED_PARAMETERS || f->results > MAX_OUTLINED_RESULTS) return 0;
  int64_t extracts = f->results > 1 ? f->results : 0;
  /* OpFunction, a label, a return and OpFunctionEnd; a construct for several results. */
  int64_t function = f->size + 4 + f->parameters + (extracts > 0);
  int64_t gain = copies * (f->saved - 1 - extracts) - function;
  /* In words, with the types that it may need. */
  int64_t function_words =
      f->words + 5 * (f->size - f->saved) + 13 + 4 * f->parameters + (extracts ? 5 + 2 * extracts : 0);
  int64_t words = copies * (f->words - 4 - f->parameters - 5 * extracts) - function_words;
  return words > 0 && gain > 0 ? gain : 0;
}

/* A hash of the statement `length` tokens into the run at `start`, with the places of what the run defines; or 0. */
static uint64_t statement_key(Search *search, uint32_t start, uint32_t length) {
  const Sequence *sequence = search->sequence;
  uint32_t at = start + length;
  const Token *token = &sequence->tokens.items[at];
  if (!token->span) return 0;
  uint64_t key = token->hash;
  for (const Leaf *leaf = first_leaf(sequence, at), *end = first_leaf(sequence, at + token->span); leaf < end; leaf++)
    key =
        hash_mix(key, MIN(leaf->at - start, INT32_MAX)); /* Inputs wrap around, and so count alike without a branch. */
  search->budget -= token->span;
  return key | 1;
}

static bool follow_one_statement(const Sequence *sequence, const Member *members, uint32_t count) {
  uint64_t context = sequence->tokens.items[members[0].start].context;
  for (uint32_t i = 1; i < count && context; i++)
    if (sequence->tokens.items[members[i].start].context != context) return false;
  return context != 0;
}

static uint32_t thin_out(Member *members, uint32_t count, uint32_t length) {
  uint32_t kept = 1;
  for (uint32_t i = 1; i < count; i++)
    if (members[i].start >= members[kept - 1].start + length) members[kept++] = members[i];
  return kept;
}

/* Adds a token of two sample members to the footprint. */
static void add_token(Search *search, const uint32_t starts[2], uint32_t offset, uint32_t length,
                      Footprint *footprint) {
  const Sequence *sequence = search->sequence;
  const Token *a = &sequence->tokens.items[starts[0] + offset], *b = &sequence->tokens.items[starts[1] + offset];
  footprint->size += a->size;
  footprint->saved += MIN(a->saved, b->saved);
  footprint->words += MIN(a->words, b->words);
  const Leaf *other = first_leaf(sequence, starts[1] + offset);
  for (const Leaf *leaf = first_leaf(sequence, starts[0] + offset); leaf < sequence->leaves.items + a[1].first_leaf;
       leaf++, other++) {
    if (!is_input(leaf, starts[0]) || (leaf->value == other->value && !leaf->value->parent)) continue;
    footprint->parameters += map_get(search->inputs, leaf->value) != other->value;
    map_put(search->inputs, leaf->value, other->value);
  }
  uint32_t death =
      MAX(a->last_use > starts[0] ? a->last_use - starts[0] : 0, b->last_use > starts[1] ? b->last_use - starts[1] : 0);
  if (death > offset) {
    footprint->results++;
    if (death < length) search->deaths.items[death]++;
  }
  footprint->results -= search->deaths.items[offset];
}

/* Offers the best length that this party has and no larger one had. */
static void judge(Search *search, const Party *party) {
  const Sequence *sequence = search->sequence;
  if (party->length <= party->judged || (uint64_t)party->length * party->count < 8) return;
  const uint32_t starts[2] = {party->members[0].start, party->members[party->count - 1].start};
  vec_reserve(sequence->scratch, &search->deaths, party->length);
  for (uint32_t i = 0; i < party->length; i++) search->deaths.items[i] = 0;
  map_clear(search->inputs);
  search->budget -= party->length;
  Footprint footprint = {0};
  Repeat best = {.count = party->count};
  for (uint32_t length = 0; length < party->length;) {
    uint32_t end = length + sequence->tokens.items[starts[0] + length].span;
    for (; length < end; length++) add_token(search, starts, length, party->length, &footprint);
    int64_t gain = length > party->judged ? outlining_gain(&footprint, party->count) : 0;
    if (gain <= best.gain) continue;
    best.gain = gain;
    best.length = length;
  }
  if (!best.gain) return;
  best.starts = NEW(sequence->scratch, uint32_t, party->count);
  for (uint32_t i = 0; i < party->count; i++) best.starts[i] = party->members[i].start;
  vec_push(sequence->scratch, search->out, best);
}

static void add_party(Search *search, Member *members, uint32_t count, uint32_t length) {
  if (count < 2 || follow_one_statement(search->sequence, members, count)) return;
  uint32_t longer = length + search->sequence->tokens.items[members[0].start + length].span;
  Party party = {members, thin_out(members, count, longer), longer, length};
  if (party.count > 1) vec_push(search->sequence->scratch, &search->parties, party);
}

/* Numbers the keys in the order in which they first come up, and counts the members of each in `ends`. */
static void number_keys(Search *search, Member *members, uint32_t count) {
  Arena *scratch = search->sequence->scratch;
  uint32_t size = 4;
  while (size < 2 * count) size *= 2;
  vec_reserve(scratch, &search->slots, size);
  uint32_t *slots = memset(search->slots.items, 0, size * sizeof *slots);
  search->ends.count = 0;
  for (uint32_t i = 0; i < count; i++) {
    uint32_t at = (uint32_t)(members[i].key >> 32) & (size - 1);
    while (slots[at] && members[slots[at] - 1].key != members[i].key) at = (at + 1) & (size - 1);
    if (!slots[at]) {
      slots[at] = i + 1;
      members[i].group = search->ends.count;
      vec_push(scratch, &search->ends, 0);
    }
    members[i].group = members[slots[at] - 1].group;
    search->ends.items[members[i].group]++;
  }
}

/* Sorts the members by key, in linear time and keeping their order, and adds a party for each key. */
static void part_ways(Search *search, Member *members, uint32_t count, uint32_t length) {
  number_keys(search, members, count);
  uint32_t *ends = search->ends.items;
  for (uint32_t i = 1; i < search->ends.count; i++) ends[i] += ends[i - 1];
  vec_reserve(search->sequence->scratch, &search->spare, count);
  const Member *spare = memcpy(search->spare.items, members, count * sizeof *members);
  for (uint32_t i = count; i--;) members[--ends[spare[i].group]] = spare[i];
  for (uint32_t i = search->ends.count, end = count; i--; end = ends[i])
    if (members[ends[i]].key) add_party(search, members + ends[i], end - ends[i], length);
}

static void lengthen(Search *search, Party party) {
  const Token *tokens = search->sequence->tokens.items;
  for (;;) {
    uint32_t longer = party.length + tokens[party.members[0].start + party.length].span;
    bool together = true;
    for (uint32_t i = 0; i < party.count; i++) {
      Member *member = &party.members[i];
      member->key = statement_key(search, member->start, party.length);
      together &=
          member->key && member->key == party.members[0].key && (!i || member->start >= member[-1].start + longer);
    }
    if (!together) break;
    party.length = longer;
  }
  judge(search, &party);
  if (party.count > 2) part_ways(search, party.members, party.count, party.length);
}

/* The hashes that may belong to several statements, as bits below `size`. Most belong to one, which needs no key. */
static const uint64_t *shared_hashes(const Sequence *sequence, uint32_t size) {
  uint64_t *once = bitset_new(sequence->scratch, size), *twice = bitset_new(sequence->scratch, size);
  for (uint32_t at = 0; at < sequence->tokens.count; at++) {
    const Token *token = &sequence->tokens.items[at];
    uint32_t bit = (uint32_t)(token->hash >> 32) & (size - 1);
    if (token->span) bitset_add(bitset_has(once, bit) ? twice : once, bit);
  }
  return twice;
}

void find_repeats(const Sequence *sequence, RepeatVec *out) {
  Search search = {sequence, out, .inputs = map_new(sequence->scratch)};
  search.budget = (int64_t)BUDGET_PER_TOKEN * sequence->tokens.count;
  Member *members = NEW(sequence->scratch, Member, sequence->tokens.count);
  uint32_t count = 0;
  uint32_t size = 64;
  while (size / 8 < sequence->tokens.count && size < 1U << 30) size *= 2;
  const uint64_t *shared = shared_hashes(sequence, size);
  for (uint32_t at = 0; at < sequence->tokens.count && search.budget > 0; at++) {
    const Token *token = &sequence->tokens.items[at];
    if (token->span && bitset_has(shared, (uint32_t)(token->hash >> 32) & (size - 1)))
      members[count++] = (Member){statement_key(&search, at, 0), at};
  }
  search.budget = (int64_t)BUDGET_PER_TOKEN * sequence->tokens.count;
  if (count) part_ways(&search, members, count, 0);
  while (search.parties.count && search.budget > 0) lengthen(&search, vec_pop(&search.parties));
}
