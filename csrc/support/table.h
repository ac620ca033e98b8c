/* A hash table from 64-bit keys to non-NULL pointers. A zeroed one is empty.
 *
 * As a map, use table_get and table_put. For keys that are hashes, table_add keeps several items under one key, and
 * the caller tells them apart. There is no iteration, so nothing can depend on hash order.
 */
#pragma once

#include "support/arena.h"

typedef struct TableSlot {
  uint64_t key;
  void *item;
} TableSlot;

typedef struct Table {
  TableSlot *slots;
  uint32_t mask, count;
} Table;

static inline uint64_t hash_mix(uint64_t hash, uint64_t value) {
  hash = (hash ^ value) * 0x9E3779B97F4A7C15U;
  return hash ^ (hash >> 32);
}

uint64_t hash_bytes(const void *bytes, size_t size);

/* The next slot under `key` after `slot`, the first if that is NULL, or NULL. Its item may be replaced. */
static inline TableSlot *table_match(const Table *table, uint64_t key, const TableSlot *slot) {
  if (!table->slots) return NULL;
  for (uint32_t at = slot ? (uint32_t)(slot - table->slots) + 1 : (uint32_t)hash_mix(0, key);; at++) {
    TableSlot *candidate = &table->slots[at & table->mask];
    if (!candidate->item) return NULL;
    if (candidate->key == key) return candidate;
  }
}

#define for_each_match(slot, table, key)                                                                               \
  for (TableSlot *slot = table_match(table, key, NULL); slot; slot = table_match(table, key, slot))

static inline void *table_get(const Table *table, uint64_t key) {
  const TableSlot *slot = table_match(table, key, NULL);
  return slot ? slot->item : NULL;
}

/* Makes room for `count` items in all. */
void table_reserve(Arena *arena, Table *table, uint32_t count);
void table_clear(Table *table);
void table_add(Arena *arena, Table *table, uint64_t key, void *item);
void table_put(Arena *arena, Table *table, uint64_t key, void *item);
