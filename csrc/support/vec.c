#include "support/vec.h"

void *vec_grow(Arena *arena, void *items, uint32_t *capacity, size_t needed, size_t item_size) {
  size_t larger = MAX(MAX(needed, (size_t)*capacity * 2), 4);
  if (larger > UINT32_MAX) fail_out_of_memory(arena->errors);
  items = arena_grow(arena, items, *capacity * item_size, larger * item_size);
  *capacity = (uint32_t)larger;
  return items;
}
