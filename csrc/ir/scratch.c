#include "ir/scratch.h"

#include <stdlib.h>
#include <string.h>

typedef struct Scratch {
  Arena arena;
  Module *module;
  bool open, has_maps;
  struct Scratch *next;
} Scratch;

Arena *scratch_open(Module *m) {
  Scratch *scratch = m->scratches;
  while (scratch && scratch->open) scratch = scratch->next;
  if (!scratch) {
    scratch = NEW(&m->arena, Scratch, 1);
    *scratch = (Scratch){.arena.errors = &m->errors, .module = m, .next = m->scratches};
    m->scratches = scratch;
  }
  scratch->open = true;
  return &scratch->arena;
}

void scratch_close(Arena *arena) {
  Scratch *scratch = (Scratch *)arena;
  for (NodeMap *map = scratch->has_maps ? scratch->module->maps : NULL; map; map = map->next) {
    if (map->owner != arena) continue;
    map_clear(map);
    map->owner = NULL;
  }
  arena_reset(arena);
  scratch->open = scratch->has_maps = false;
}

void scratch_close_all(Module *m) {
  for (Scratch *scratch = m->scratches; scratch; scratch = scratch->next)
    if (scratch->open) scratch_close(&scratch->arena);
}

void scratch_free_all(Module *m) {
  for (Scratch *scratch = m->scratches; scratch; scratch = scratch->next) arena_free(&scratch->arena);
  for (NodeMap *map = m->maps; map; map = map->next) free(map->values);
}

NodeMap *map_new(Arena *arena) {
  Scratch *scratch = (Scratch *)arena;
  NodeMap **link = &scratch->module->maps;
  while (*link && (*link)->owner) link = &(*link)->next;
  if (!*link) {
    *link = NEW(&scratch->module->arena, NodeMap, 1);
    (*link)->module = scratch->module;
  }
  scratch->has_maps = true;
  (*link)->owner = arena;
  return *link;
}

void map_clear(NodeMap *map) {
  for (uint32_t i = 0; i < map->touched.count; i++) map->values[map->touched.items[i]].number = 0;
  map->touched.count = 0;
}

void map_grow(NodeMap *map) {
  uint32_t size = map->module->node_count + map->module->node_count / 4 + 16;
  MapValue *values = realloc(map->values, size * sizeof *values);
  if (!values) fail_out_of_memory(&map->module->errors);
  memset(values + map->size, 0, (size - map->size) * sizeof *values);
  map->values = values;
  map->size = size;
}
