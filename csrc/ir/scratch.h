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

/* A pointer or a number for each node, at first NULL or 0. It also takes nodes that are made later. */
typedef struct NodeMap {
  MapValue *values;
  uint32_t size;
  WordVec touched;
  Module *module;
  Arena *owner;
  struct NodeMap *next;
} NodeMap;

NodeMap *map_new(Arena *scratch);
/* Costs the entries that were set. */
void map_clear(NodeMap *map);
void map_grow(NodeMap *map);

static inline void *map_get(const NodeMap *map, const Inst *key) {
  return key->index < map->size ? map->values[key->index].pointer : NULL;
}

static inline uintptr_t map_number(const NodeMap *map, const Inst *key) {
  return key->index < map->size ? map->values[key->index].number : 0;
}

static inline MapValue *map_slot(NodeMap *map, const Inst *key) {
  if (key->index >= map->size) map_grow(map);
  MapValue *slot = &map->values[key->index];
  if (!slot->number) vec_push(&map->module->arena, &map->touched, key->index);
  return slot;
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
