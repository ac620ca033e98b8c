#include "support/table.h"

#include <string.h>

enum { QUICK_GROWTH = 1024 }; /* Below this many slots, moving the items costs more than spare room does. */

uint64_t hash_bytes(const void *bytes, size_t size) {
  uint64_t hash = size;
  const unsigned char *at = bytes;
  uint64_t word;
  for (; size >= sizeof word; size -= sizeof word, at += sizeof word) {
    memcpy(&word, at, sizeof word);
    hash = hash_mix(hash, word);
  }
  for (word = 0; size--;) word = word << 8 | at[size];
  return hash_mix(hash, word);
}

static void place(Table *table, TableSlot slot) {
  uint32_t at = (uint32_t)hash_mix(0, slot.key);
  while (table->slots[at & table->mask].item) at++;
  table->slots[at & table->mask] = slot;
}

void table_reserve(Arena *arena, Table *table, uint32_t count) {
  size_t size = table->slots ? (size_t)table->mask + 1 : 16;
  if (table->slots && count <= size / 4 * 3) return;
  if (table->slots && size < QUICK_GROWTH) size *= 4;
  while (count > size / 4 * 3) size *= 2;
  Table old = *table;
  table->slots = NEW(arena, TableSlot, size);
  table->mask = (uint32_t)(size - 1);
  if (!old.slots) return;
  /* Starting at a gap keeps the items of one key in the order that they were added. */
  uint32_t gap = 0;
  while (old.slots[gap].item) gap++;
  for (uint32_t i = 1; i <= old.mask; i++)
    if (old.slots[(gap + i) & old.mask].item) place(table, old.slots[(gap + i) & old.mask]);
}

void table_clear(Table *table) {
  if (table->count) memset(table->slots, 0, ((size_t)table->mask + 1) * sizeof *table->slots);
  table->count = 0;
}

void table_add(Arena *arena, Table *table, uint64_t key, void *item) {
  table_reserve(arena, table, table->count + 1);
  place(table, (TableSlot){key, item});
  table->count++;
}

void table_put(Arena *arena, Table *table, uint64_t key, void *item) {
  TableSlot *slot = table_match(table, key, NULL);
  if (slot) slot->item = item;
  else table_add(arena, table, key, item);
}
