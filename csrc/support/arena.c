#include "support/arena.h"

#include <stdlib.h>
#include <string.h>

#ifdef SEPARATE_ALLOCATIONS
/* Every allocation gets a chunk of its own, so that a sanitizer sees its bounds and its lifetime. */
static const size_t LARGE = 0;
#else
static const size_t LARGE = 8 << 10;
#endif
enum { FIRST_CHUNK = 8 << 10, LARGEST_CHUNK = 64 << 10 };

struct Chunk {
  Chunk *next, **link;
  size_t shared_size; /* 0 if it holds one large allocation. */
  uint64_t data[];
};

static void *link_chunk(Arena *arena, Chunk *chunk, size_t shared_size) {
  if (!chunk) fail_out_of_memory(arena->errors);
  *chunk = (Chunk){arena->chunks, NULL, shared_size};
  if (chunk->next) chunk->next->link = &chunk->next;
  arena->chunks = chunk;
  return chunk->data;
}

static void *alloc_alone(Arena *arena, size_t size) { return link_chunk(arena, malloc(sizeof(Chunk) + size), 0); }

void *arena_alloc_slow(Arena *arena, size_t size) {
  if (size >= LARGE) return alloc_alone(arena, size);
  size_t chunk_size = arena->next_size ? arena->next_size : FIRST_CHUNK;
  char *memory = link_chunk(arena, malloc(sizeof(Chunk) + chunk_size), chunk_size);
  arena->next_size = MIN(chunk_size * 2, LARGEST_CHUNK);
  arena->cursor = memory + size;
  arena->limit = memory + chunk_size;
  return memory;
}

void *arena_zalloc(Arena *arena, size_t size) { return memset(arena_alloc(arena, size), 0, size); }

void *arena_grow(Arena *arena, void *memory, size_t old_size, size_t new_size) {
  if (!memory || old_size < LARGE) {
    void *larger = new_size >= LARGE ? alloc_alone(arena, new_size) : arena_alloc(arena, new_size);
    return memory ? memcpy(larger, memory, old_size) : larger;
  }
  Chunk *chunk = realloc((char *)memory - offsetof(Chunk, data), sizeof(Chunk) + new_size);
  if (!chunk) fail_out_of_memory(arena->errors);
  *(chunk->link ? chunk->link : &arena->chunks) = chunk;
  if (chunk->next) chunk->next->link = &chunk->next;
  return chunk->data;
}

char *arena_string(Arena *arena, const char *text, size_t length) {
  char *copy = arena_alloc(arena, length + 1);
  if (length) memcpy(copy, text, length);
  copy[length] = '\0';
  return copy;
}

/* Frees every chunk but the newest shared one, if that is wanted, and returns it. */
static Chunk *release_chunks(Arena *arena, bool keep_one) {
  Chunk *kept = NULL;
  for (Chunk *chunk = arena->chunks, *next; chunk; chunk = next) {
    next = chunk->next;
    if (keep_one && !kept && chunk->shared_size) kept = chunk;
    else free(chunk);
  }
  *arena = (Arena){.errors = arena->errors};
  return kept;
}

void arena_reset(Arena *arena) {
  Chunk *kept = release_chunks(arena, true);
  if (!kept) return;
  arena->cursor = link_chunk(arena, kept, kept->shared_size);
  arena->limit = arena->cursor + kept->shared_size;
  arena->next_size = kept->shared_size;
}

void arena_free(Arena *arena) { release_chunks(arena, false); }
