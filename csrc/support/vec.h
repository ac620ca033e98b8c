/* Growable arrays in an arena. A zeroed one is empty. Always push through the same arena. */
#pragma once

#include "support/arena.h"

#define VEC(Type)                                                                                                      \
  struct {                                                                                                             \
    Type *items;                                                                                                       \
    uint32_t count, capacity;                                                                                          \
  }

typedef VEC(uint32_t) WordVec;

void *vec_grow(Arena *arena, void *items, uint32_t *capacity, size_t needed, size_t item_size);

/* These evaluate `vec` more than once. */
#define vec_reserve(arena, vec, needed)                                                                                \
  ((size_t)(needed) > (vec)->capacity                                                                                  \
       ? (void)((vec)->items = vec_grow(arena, (vec)->items, &(vec)->capacity, needed, sizeof *(vec)->items))          \
       : (void)0)
#define vec_push(arena, vec, ...)                                                                                      \
  (vec_reserve(arena, vec, (size_t)(vec)->count + 1), (vec)->items[(vec)->count] = (__VA_ARGS__), (void)(vec)->count++)
#define vec_pop(vec) ((vec)->items[--(vec)->count])
#define vec_last(vec) ((vec)->items[(vec)->count - 1])
