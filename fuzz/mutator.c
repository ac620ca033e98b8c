/* Mutates binaries by the word and by the instruction, and text by the token, since few changes of random bytes get
 * past a parser and the verifier. */
#include <ctype.h>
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

static uint32_t pick_word(Mutator *u, OperandKind kind, uint32_t index) {
  const KindInfo *info = &grammar_kinds[kind];
  if (info->count) return grammar_enumerants[info->first + pick(u, info->count)].value;
  if (kind == KindLiteralSpecConstantOpInteger) return pick(u, 200);
  if (kind_category(kind) != CATEGORY_ID) return pick(u, pick(u, 4) ? 5 : 200);
  uint32_t other = pick_near(u, index);
  for (int tries = 0; tries < 8 && !result_at(u, other); tries++) other = pick_near(u, index);
  return u->words[result_at(u, other)];
}

/* Puts any instruction that the grammar knows, with operands of the right kinds, before the one at `start`. If both
 * have a result, it takes that one's type and uses. */
static void invent(Mutator *u, uint32_t index, uint32_t start) {
  enum { LONGEST = 16 };
  if (u->count + 2 * LONGEST > u->capacity) return;
  uint32_t *words = u->words + u->count + LONGEST;
  uint32_t length = 1;
  uint32_t result = result_at(u, start);
  Opcode op = (Opcode)pick(u, pick(u, 2) ? OpImageSparseRead : OPCODE_COUNT);
  if (op_is(op_at(u, start), TRAIT_DECORATION)) op = pick(u, 4) ? OpDecorate : OpMemberDecorate;
  if (op_at(u, start) == OpExecutionMode || op_at(u, start) == OpCapability) op = op_at(u, start);
  bool extended = op_info(op)->set != SetCore;
  if (extended && op_at(u, start) != OpExtInst) return;
  if (op_is(op, TRAIT_HAS_TYPE)) words[length++] = result ? u->words[result - 1] : pick_word(u, KindIdRef, index);
  if (op_is(op, TRAIT_HAS_RESULT)) {
    words[length++] = result ? u->words[result] : u->words[3];
    if (result) u->words[result] = u->words[3];
    u->words[3]++;
  }
  if (extended) {
    words[length++] = u->words[start + 3];
    words[length++] = op_info(op)->number;
  }
  OperandCursor cursor;
  cursor_start(&cursor, op);
  for (; length < LONGEST && (!cursor_complete(&cursor) || pick(u, 2)); length++) {
    OperandKind kind = cursor_next(&cursor);
    if (kind == KindNone) break;
    bool same = kind == KindIdRef && length < length_at(u, start) && pick(u, 2);
    words[length] = same ? u->words[start + length] : pick_word(u, kind, index);
    cursor_take(&cursor, kind, words[length]);
  }
  words[0] = length << 16 | op_info(extended ? OpExtInst : op)->number;
  memmove(u->words + start + length, u->words + start, (u->count - start) * sizeof(uint32_t));
  memcpy(u->words + start, words, length * sizeof(uint32_t));
  u->count += length;
}

static void mutate(Mutator *u) {
  uint32_t index = pick(u, u->inst_count);
  uint32_t start = u->starts[index];
  uint32_t length = length_at(u, start);
  uint32_t other = pick_near(u, index);
  switch (pick(u, 16)) {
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
  case 7:
  case 8:
  case 9:
  case 10: invent(u, index, start); break;
  default:
    if (length > 1) change_word(u, &u->words[start + 1 + pick(u, length - 1)], other);
  }
}

typedef struct Token {
  size_t start, end;
} Token;

static bool joins(uint8_t c) { return isalnum(c) || c == '_' || c == '%' || c == '.'; }

static Token pick_token(Mutator *u, const uint8_t *text, size_t size) {
  Token token = {pick(u, (uint32_t)size), 0};
  while (token.start + 1 < size && !joins(text[token.start])) token.start++;
  for (token.end = token.start + 1; token.end < size && joins(text[token.end]);) token.end++;
  while (token.start && joins(text[token.start - 1])) token.start--;
  return token;
}

/* Puts another of the text's tokens, or a number at some edge, in place of one. */
static size_t change_token(Mutator *u, uint8_t *text, size_t size, size_t max_size) {
  static const char *const edges[] = {"0",
                                      "1",
                                      "-1",
                                      "2",
                                      "17",
                                      "64",
                                      "0.5",
                                      "1e400",
                                      "0x1p-149",
                                      "4294967295",
                                      "4294967296",
                                      "-9223372036854775808",
                                      "18446744073709551616"};
  const uint8_t *old = memcpy(u->words, text, size);
  Token gone = pick_token(u, old, size);
  Token other = pick_token(u, old, size);
  const char *edge = pick(u, 4) ? NULL : edges[pick(u, COUNT_OF(edges))];
  size_t length = edge ? strlen(edge) : other.end - other.start;
  size_t new_size = gone.start + length + size - gone.end;
  if (new_size > max_size) return size;
  memcpy(text + gone.start, edge ? (const uint8_t *)edge : old + other.start, length);
  memcpy(text + gone.start + length, old + gone.end, size - gone.end);
  return new_size;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed) {
  static Mutator u;
  if (seed % 16 == 0 || !size || size > MIN(max_size, sizeof u.words)) return LLVMFuzzerMutate(data, size, max_size);
  u.random = seed;
  u.count = (uint32_t)(size / 4);
  u.capacity = (uint32_t)MIN(max_size / 4, MAX_WORDS);
  memcpy(u.words, data, size);
  if (u.words[0] != SPIRV_MAGIC && seed % 2) return change_token(&u, data, size, max_size);
  if (u.words[0] != SPIRV_MAGIC || !find_instructions(&u)) return LLVMFuzzerMutate(data, size, max_size);
  mutate(&u);
  memcpy(data, u.words, u.count * sizeof(uint32_t));
  return u.count * sizeof(uint32_t);
}
