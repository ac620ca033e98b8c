#include "ir/scratch.h"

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

const MapValue blank_page[INDEX_RUN] = {{0}};

void map_clear(NodeMap *map) {
  Module *m = map->module;
  while (map->own_pages.count) {
    MapValue **page = &map->pages.items[vec_pop(&map->own_pages)];
    /* In pieces, or compilers choose a string instruction that is slow to start. */
    for (uint32_t i = 0; i < INDEX_RUN; i += 8) memset(*page + i, 0, 8 * sizeof(MapValue));
    (*page)->pointer = m->spare_pages;
    m->spare_pages = *page;
    *page = (MapValue *)blank_page;
  }
}

void map_add_page(NodeMap *map, uint32_t page) {
  Module *m = map->module;
  vec_reserve(&m->arena, &map->pages, m->node_count / INDEX_RUN);
  while (map->pages.count <= page) map->pages.items[map->pages.count++] = (MapValue *)blank_page;
  vec_reserve(&m->arena, &map->own_pages, map->own_pages.count + 1);
  MapValue *values = m->spare_pages ? m->spare_pages : NEW(&m->arena, MapValue, INDEX_RUN);
  m->spare_pages = values->pointer;
  values->pointer = NULL;
  map->pages.items[page] = values;
  map->own_pages.items[map->own_pages.count++] = page;
}
