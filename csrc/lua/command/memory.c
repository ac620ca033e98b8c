/* Memory for a process that lives a millisecond, where page faults and malloc are a good part of the time. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for madvise. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "lua/command/command.h"

#if defined __GLIBC__ && defined MADV_HUGEPAGE && !defined SEPARATE_ALLOCATIONS
#include <malloc.h>
#include <unistd.h>

enum { HUGE_PAGE = 2 << 20, RESERVED = 256 << 20, USUAL_PAD = 128 << 10, SMALL_PAGES = 384 << 10 };

enum { MAPPED_ALONE = 512 << 10 }; /* Vectors this large grow in place, and leave no holes. */

/* Reserves address space for the heap at once, and never gives any back. A huge page costs what 100 small ones do, so
 * the heap is placed to reach one just past what a small module needs. All of it is only advice. */
void prepare_heap(void) {
  mallopt(M_MMAP_THRESHOLD, MAPPED_ALONE);
  mallopt(M_TRIM_THRESHOLD, 2 * RESERVED);
  mallopt(M_TOP_PAD, RESERVED);
  char *end = sbrk(0);
  size_t gap = HUGE_PAGE - ((uintptr_t)end + SMALL_PAGES) % HUGE_PAGE;
  char *volatile first = (intptr_t)sbrk((intptr_t)gap) == -1 ? NULL : malloc(1);
  mallopt(M_TOP_PAD, USUAL_PAD);
  if (!first) return;

  madvise(end + gap + SMALL_PAGES, RESERVED - HUGE_PAGE, MADV_HUGEPAGE);
  free(first);
}
#else
void prepare_heap(void) {}
#endif

#ifdef SEPARATE_ALLOCATIONS
enum { CLASS_COUNT = 1 };
#else
enum { CLASS_COUNT = 33 };
#endif
enum { GRAIN = 16, SLAB_SIZE = 32 << 10, KILOBYTES_BEFORE_COLLECTING = 512 };

typedef struct Link {
  struct Link *next;
} Link;

/* Lua says how large a block was when it frees it, so small ones need no header: each size has a list of free ones. */
typedef struct Heap {
  Link *free[CLASS_COUNT], *slabs;
  char *cursor;
  size_t room;
} Heap;

static size_t size_class(size_t size) { return size / GRAIN + (size % GRAIN != 0); }

static void push_link(Link **list, void *block) {
  ((Link *)block)->next = *list;
  *list = block;
}

static void *take(Heap *heap, size_t size) {
  size_t class = size_class(size);
  if (class >= CLASS_COUNT) return malloc(size);
  Link *block = heap->free[class];
  if (block) {
    heap->free[class] = block->next;
    return block;
  }
  if (heap->room < class * GRAIN) {
    char *slab = malloc(SLAB_SIZE);
    if (!slab) return NULL;
    push_link(&heap->slabs, slab);
    heap->cursor = slab + GRAIN;
    heap->room = SLAB_SIZE - GRAIN;
  }
  heap->cursor += class * GRAIN;
  heap->room -= class * GRAIN;
  return heap->cursor - class * GRAIN;
}

static void *allocate(void *heap, void *old, size_t old_size, size_t size) {
  if (!old) return size ? take(heap, size) : NULL;
  size_t old_class = size_class(old_size);
  if (old_class >= CLASS_COUNT && size_class(size) >= CLASS_COUNT) return realloc(old, size);
  if (old_class == size_class(size)) return old;
  void *block = size ? take(heap, size) : NULL;
  if (size && !block) return NULL;
  if (block) memcpy(block, old, MIN(size, old_size));
  if (old_class >= CLASS_COUNT) free(old);
  else push_link(&((Heap *)heap)->free[old_class], old);
  return block;
}

static void free_heap(Heap *heap) {
  for (Link *slab = heap->slabs, *next; slab; slab = next) {
    next = slab->next;
    free(slab);
  }
  free(heap);
}

lua_State *new_state(void) {
  Heap *heap = calloc(1, sizeof *heap);
  lua_State *L = heap ? lua_newstate(allocate, heap) : NULL;
  /* A negative step puts the first cycle off. The manual is silent on that, so only speed relies on it. */
  if (L) lua_gc(L, LUA_GCSTEP, -KILOBYTES_BEFORE_COLLECTING);
  else if (heap) free_heap(heap);
  return L;
}

void close_state(lua_State *L) {
  void *heap = NULL;
  lua_getallocf(L, &heap);
  lua_close(L);
  free_heap(heap);
}
