/* Bump allocation that is freed all at once. Allocation never returns NULL: it fails through `errors`. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "support/error.h"

typedef struct Chunk Chunk;

/* Start one as (Arena){.errors = errors}. */
typedef struct Arena {
  char *cursor, *limit;
  Chunk *chunks;
  size_t next_size;
  Errors *errors;
} Arena;

void *arena_alloc_slow(Arena *arena, size_t size);

/* Uninitialized, and aligned for pointers and 64-bit numbers. */
static inline void *arena_alloc(Arena *arena, size_t size) {
  size = (size + 7) & ~(size_t)7;
  if (size >= (size_t)((uintptr_t)arena->limit - (uintptr_t)arena->cursor)) return arena_alloc_slow(arena, size);
  void *memory = arena->cursor;
  arena->cursor += size;
  return memory;
}

void *arena_zalloc(Arena *arena, size_t size);
/* Enlarges the result of an earlier arena_grow, or NULL. The old address is then invalid. */
void *arena_grow(Arena *arena, void *memory, size_t old_size, size_t new_size);
/* A terminated copy of `length` characters. */
char *arena_string(Arena *arena, const char *text, size_t length);
/* Frees all that was allocated, keeping one chunk for reuse. */
void arena_reset(Arena *arena);
void arena_free(Arena *arena);

/* `count` zeroed objects. */
#define NEW(arena, Type, count) ((Type *)arena_zalloc(arena, sizeof(Type) * (size_t)(count)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
