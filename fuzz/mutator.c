/* Mutates binaries by the word and by the instruction, since few changes of random bytes get past the verifier. */
#include <string.h>

#include "format/binary.h"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);

enum { MAX_WORDS = 1 << 14 };

typedef struct Mutator {
  uint64_t random;
  uint32_t count, capacity, inst_count;
  uint32_t words[MAX_WORDS], starts[MAX_WORDS];
} Mutator;

static uint32_t pick(Mutator *u, uint32_t limit) {
  u->random = hash_mix(u->random, 1);
  return (uint32_t)(u->random >> 16) % limit;
}

static uint32_t length_at(const Mutator *u, uint32_t start) { return u->words[start] >> 16; }
static Opcode op_at(const Mutator *u, uint32_t start) { return op_from_number(SetCore, u->words[start] & 0xFFFF); }

static bool find_instructions(Mutator *u) {
  u->inst_count = 0;
  for (uint32_t at = HEADER_WORDS; at < u->count; at += length_at(u, at)) {
    if (!length_at(u, at) || length_at(u, at) > u->count - at || op_at(u, at) == OPCODE_COUNT) return false;
    u->starts[u->inst_count++] = at;
  }
  return u->inst_count > 0;
}

static uint32_t pick_near(Mutator *u, uint32_t index) {
  uint32_t reach = pick(u, 4) ? 12 : u->inst_count;
  return u->starts[(index + u->inst_count * 12 - reach + pick(u, reach + reach / 2)) % u->inst_count];
}

/* Where the instruction's result id is, or 0. */
static uint32_t result_at(const Mutator *u, uint32_t start) {
  uint32_t offset = 1U + op_is(op_at(u, start), TRAIT_HAS_TYPE);
  return op_is(op_at(u, start), TRAIT_HAS_RESULT) && offset < length_at(u, start) ? start + offset : 0;
}

static void change_word(Mutator *u, uint32_t *word, uint32_t other) {
  static const uint32_t edges[] = {0, 1, 2, 3, 4, 8, 16, 31, 32, 64, 255, 65535, 1U << 30, 1U << 31, UINT32_MAX};
  switch (pick(u, 6)) {
  case 0: *word = edges[pick(u, COUNT_OF(edges))]; break;
  case 1: *word += pick(u, 7) - 3; break;
  case 2: *word = u->words[other + pick(u, length_at(u, other))]; break;
  default: *word = u->words[result_at(u, other) ? result_at(u, other) : other + length_at(u, other) - 1];
  }
}

static void erase(Mutator *u, uint32_t at, uint32_t count) {
  memmove(u->words + at, u->words + at + count, (u->count - at - count) * sizeof(uint32_t));
  u->count -= count;
}

static bool insert_copy(Mutator *u, uint32_t at, uint32_t from, uint32_t count) {
  if (u->count + count > u->capacity) return false;
  memmove(u->words + at + count, u->words + at, (u->count - at) * sizeof(uint32_t));
  memmove(u->words + at, u->words + from + (from >= at ? count : 0), count * sizeof(uint32_t));
  u->count += count;
  return true;
}

static void mutate(Mutator *u) {
  uint32_t index = pick(u, u->inst_count);
  uint32_t start = u->starts[index];
  uint32_t length = length_at(u, start);
  uint32_t other = pick_near(u, index);
  switch (pick(u, 12)) {
  case 0: erase(u, start, length); break;
  case 1:
    if (insert_copy(u, other, start, length) && result_at(u, other)) u->words[result_at(u, other)] = u->words[3]++;
    break;
  case 2:
    if (insert_copy(u, other, start, length)) erase(u, start >= other ? start + length : start, length);
    break;
  case 3:
    u->words[start] = length << 16 | ((pick(u, 2) ? u->words[other] : u->words[start] + pick(u, 9) - 4) & 0xFFFF);
    break;
  case 4:
    if (insert_copy(u, start + length, start + length - 1, 1)) u->words[start] += 1U << 16;
    break;
  case 5:
    erase(u, start + length - 1, 1);
    if (length > 1) u->words[start] -= 1U << 16;
    break;
  case 6: u->words[2] = pick(u, UINT32_MAX); break; /* The generator's number chooses the passes. */
  default:
    if (length > 1) change_word(u, &u->words[start + 1 + pick(u, length - 1)], other);
  }
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed) {
  static Mutator u;
  if (seed % 16 == 0 || size > sizeof u.words) return LLVMFuzzerMutate(data, size, max_size);
  u.random = seed;
  u.count = (uint32_t)(size / 4);
  u.capacity = (uint32_t)MIN(max_size / 4, MAX_WORDS);
  memcpy(u.words, data, size);
  if (size > max_size || u.words[0] != SPIRV_MAGIC || !find_instructions(&u))
    return LLVMFuzzerMutate(data, size, max_size);
  mutate(&u);
  memcpy(data, u.words, u.count * sizeof(uint32_t));
  return u.count * sizeof(uint32_t);
}
