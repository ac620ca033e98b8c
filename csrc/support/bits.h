/* Bit sets of a fixed size, and arithmetic on numbers narrower than 64 bits. */
#pragma once

#include "support/arena.h"

static inline uint64_t *bitset_new(Arena *arena, size_t size) { return NEW(arena, uint64_t, size / 64 + 1); }
static inline bool bitset_has(const uint64_t *set, size_t i) { return (set[i / 64] >> (i % 64)) & 1; }
static inline void bitset_add(uint64_t *set, size_t i) { set[i / 64] |= (uint64_t)1 << (i % 64); }

static inline uint64_t round_up(uint64_t value, uint64_t unit) { return (value + unit - 1) / unit * unit; }
/* The lowest `width` bits set. */
static inline uint64_t low_bits(uint32_t width) { return width >= 64 ? UINT64_MAX : ((uint64_t)1 << width) - 1; }

static inline int64_t sign_extend(uint64_t bits, uint32_t width) {
  uint64_t sign = (low_bits(width) >> 1) + 1;
  return (int64_t)(((bits & low_bits(width)) ^ sign) - sign);
}
