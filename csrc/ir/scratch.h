/* Temporary memory and side tables. Opening and closing cost nothing that grows with the module, scopes may nest or
 * overlap freely, and one left open by a failure is reclaimed with the module.
 *
 *     Arena *scratch = scratch_open(m);
 *     NodeMap *copies = map_new(scratch);
 *     ...
 *     scratch_close(scratch);
 */
#pragma once

#include "ir/module.h"

Arena *scratch_open(Module *m);
/* Frees its allocations and its maps. */
void scratch_close(Arena *scratch);
/* For a caller that knows no scope to be in use. */
void scratch_close_all(Module *m);
void scratch_free_all(Module *m);

typedef union MapValue {
  void *pointer;
  uintptr_t number;
} MapValue;

/* A pointer or a number for each node, at first NULL or 0. It also takes nodes that are made later. Only a run of
 * indices that is written to gets a page of its own. */
typedef struct NodeMap {
  VEC(MapValue *) pages;
  WordVec own_pages;
  Module *module;
  Arena *owner;
  struct NodeMap *next;
} NodeMap;

extern const MapValue blank_page[INDEX_RUN];

NodeMap *map_new(Arena *scratch);
/* Costs the pages that were written to. */
void map_clear(NodeMap *map);
void map_add_page(NodeMap *map, uint32_t page);

static inline bool map_is_untouched(const NodeMap *map) { return !map->own_pages.count; }

static inline MapValue map_value(const NodeMap *map, uint32_t index) {
  return index / INDEX_RUN < map->pages.count ? map->pages.items[index / INDEX_RUN][index % INDEX_RUN] : (MapValue){0};
}

static inline void *map_get(const NodeMap *map, const Inst *key) { return map_value(map, key->index).pointer; }
static inline uintptr_t map_number(const NodeMap *map, const Inst *key) { return map_value(map, key->index).number; }

static inline MapValue *map_slot(NodeMap *map, const Inst *key) {
  uint32_t page = key->index / INDEX_RUN;
  if (page >= map->pages.count || map->pages.items[page] == blank_page) map_add_page(map, page);
  return &map->pages.items[page][key->index % INDEX_RUN];
}

static inline void map_put(NodeMap *map, const Inst *key, void *value) { map_slot(map, key)->pointer = value; }
static inline void map_put_number(NodeMap *map, const Inst *key, uintptr_t value) {
  map_slot(map, key)->number = value;
}

/* Treats the map as a set. Returns whether `key` is new to it. */
static inline bool map_add(NodeMap *map, const Inst *key) {
  if (map_number(map, key)) return false;
  map_put_number(map, key, 1);
  return true;
}

/* What `key` maps to, or else `key`. */
static inline Inst *map_or_self(const NodeMap *map, Inst *key) {
  Inst *value = map_get(map, key);
  return value ? value : key;
}
