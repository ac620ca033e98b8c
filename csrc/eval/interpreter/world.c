#include "eval/interpreter/world.h"

#include <inttypes.h>
#include <math.h>

#include "format/number.h"
#include "support/bits.h"

void world_reseed(World *world, uint64_t seed) {
  arena_reset(world->page_arena);
  world->page_table = (Table){0};
  memset(&world->pages, 0, sizeof world->pages);
  world->seed = seed;
  for (uint32_t i = 0; i < world->objects.count; i++) {
    world->objects.items[i]->recent = NULL;
    world->objects.items[i]->size = 0;
  }
}

Object *world_object(World *world, ObjectRole role, const Object *parent, uint64_t first, uint64_t second) {
  uint64_t hash = hash_mix(hash_mix(hash_mix(parent ? parent->hash : 1, role), first), second);
  for_each_match(slot, &world->object_table, hash) {
    Object *object = slot->item;
    if (object->role == role && object->parent == parent && object->key[0] == first && object->key[1] == second)
      return object;
  }
  Object *object = NEW(world->arena, Object, 1);
  *object = (Object){role, world->objects.count + 1, parent, {first, second}, hash};
  vec_push(world->arena, &world->objects, object);
  table_add(world->arena, &world->object_table, hash, object);
  return object;
}

Page *world_find_page(World *world, Object *object, uint64_t offset) {
  uint64_t start = offset - offset % PAGE_BYTES, hash = hash_mix(object->hash, start);
  for_each_match(slot, &world->page_table, hash) {
    Page *page = slot->item;
    if (page->object == object && page->start == start) return object->recent = page;
  }
  Page *page = NEW(world->page_arena, Page, 1);
  page->object = object;
  page->start = start;
  vec_push(world->page_arena, &world->pages, page);
  table_add(world->page_arena, &world->page_table, hash, page);
  return object->recent = page;
}

/* Seeds take turns at these. The tame ones get furthest into a shader, and the wide ones reach its corners. */
typedef enum Temper { TEMPER_POSITIVE, TEMPER_HINTED, TEMPER_SPARSE, TEMPER_WIDE, TEMPER_COUNT } Temper;

static double invent_float(const World *world, uint64_t random) {
  static const double CORNERS[] = {0, 1, -1, 0.5, 2, 255, 1000, -0.0, INFINITY, -INFINITY, NAN};
  double unit = (double)(random >> 40) * 0x1p-24;
  switch (world->seed % TEMPER_COUNT) {
  case TEMPER_POSITIVE: return 0.05 + unit;
  case TEMPER_HINTED: return random % 8 == 0 ? -unit : 3 * unit;
  case TEMPER_SPARSE: return random % 4 == 0 ? (double)(random >> 8 & 1) : 2 * unit - 0.75;
  default: break;
  }
  if (random % 16 == 0) return CORNERS[(random >> 8) % (COUNT_OF(CORNERS) - (world->finite ? 4 : 0))];
  return ldexp(2 * unit - 1, (int)(random >> 8 & 7) - 1);
}

static uint64_t invent_integer(const World *world, uint64_t random, uint32_t width) {
  uint64_t pick = random >> 24;
  if (width == 64 && world->addresses) return (1 + pick % 0xFFFF) << 32;
  bool hinted = world->hints.count && random % (world->seed % TEMPER_COUNT == TEMPER_POSITIVE ? 8 : 2) == 0;
  if (hinted) return world->hints.items[pick % world->hints.count] + (random >> 8 & 3 ? 0 : (random >> 10 & 2) - 1);
  switch (world->seed % TEMPER_COUNT) {
  case TEMPER_POSITIVE: return 1 + pick % 8;
  case TEMPER_HINTED: return pick % 32;
  case TEMPER_SPARSE: return pick % 3;
  default: break;
  }
  switch (random >> 8 & 7) {
  case 0: return hash_mix(random, 1);
  case 1: return width == 32 ? float_to_bits(float_shape(32), invent_float(world, hash_mix(random, 1))) : pick;
  case 2: return -(pick % 4);
  default: return pick % 16;
  }
}

uint64_t world_invent(const World *world, const Object *object, uint64_t offset, Shape shape) {
  if (world->zeroed) return 0;
  /* Every other four invocations get like inputs, as the pixels of one triangle do, and so take the same paths. */
  bool alike = object->role == OBJECT_INPUT && object->key[0] / 4 % 2 == 0;
  uint64_t random = world_random(world, alike ? object->key[0] / 4 : object->hash, offset);
  if (shape.kind == LANE_BOOL) return random >> 32 & 1;
  if (!shape_is_float(shape)) return invent_integer(world, random, shape.width) & low_bits(shape.width);
  double slope = alike ? (double)(world_random(world, object->hash, offset) >> 54) * 0x1p-15 : 0;
  return float_to_bits(shape, invent_float(world, random) * (1 + slope));
}

static void describe_object(Text *out, const Object *object) {
  uint64_t first = object->key[0];
  switch (object->role) {
  case OBJECT_BINDING: text_format(out, "set %" PRIu64 ", binding %" PRIu64, first, object->key[1]); break;
  case OBJECT_ELEMENT:
  case OBJECT_TARGET: {
    const Object *parent = object->parent;
    if (parent->role == OBJECT_TARGET) text_add(out, "memory behind a pointer");
    else describe_object(out, parent);
    if (object->role == OBJECT_ELEMENT) text_format(out, "[%" PRIu64 "]", first);
    else if (first) text_format(out, " (through offset %" PRIu64 ")", first);
    break;
  }
  case OBJECT_PUSH_CONSTANTS: text_add(out, "push constants"); break;
  case OBJECT_UNIFORM:
    text_format(out, "a variable of class %s", enumerant_name(KindStorageClass, (uint32_t)first));
    break;
  case OBJECT_ARGUMENT:
    text_format(out, "argument %" PRIu64, first + 1);
    if (object->key[1]) text_format(out, " of call %" PRIu64, object->key[1]);
    break;
  case OBJECT_RESULT: text_format(out, "result of call %" PRIu64, first + 1); break;
  case OBJECT_INPUT: text_format(out, "input of invocation %" PRIu64, first); break;
  case OBJECT_OUTPUT:
    text_format(out, "output of invocation %" PRIu64, first);
    if (object->key[1]) text_format(out, ", vertex %" PRIu64, object->key[1]);
    break;
  case OBJECT_EVENTS: text_format(out, "invocation %" PRIu64, first); break;
  default: text_add(out, "device memory");
  }
}

static void describe_interface(Text *out, uint64_t offset) {
  if (offset >= VERTEX_BYTES) text_format(out, ", element %" PRIu64, offset / VERTEX_BYTES);
  offset %= VERTEX_BYTES;
  if (offset < BUILTIN_START) {
    uint32_t at = offset % SECOND_INDEX_START;
    text_format(out, ", location %u%s, component %u", at / LOCATION_BYTES, at == offset ? "" : ", index 1",
                at % LOCATION_BYTES / 4);
    return;
  }
  const char *name = enumerant_name(KindBuiltIn, (uint32_t)((offset - BUILTIN_START) / BUILTIN_BYTES));
  text_format(out, ", %s, component %u", name ? name : "a built-in", (uint32_t)(offset % BUILTIN_BYTES / 4));
}

void describe_place(Text *out, const Object *object, uint64_t offset) {
  describe_object(out, object);
  if (object->role == OBJECT_INPUT || object->role == OBJECT_OUTPUT) describe_interface(out, offset);
  else if (object->role == OBJECT_EVENTS)
    text_add(out, offset == DISCARDED_OFFSET ? ", whether it is discarded" : ", what it prints, emits or traces");
  else if (object->role == OBJECT_DEVICE) text_format(out, ", address 0x%" PRIx64, offset);
  else text_format(out, ", offset %" PRId64, (int64_t)offset);
}

void describe_number(Text *out, Shape shape, uint64_t bits) {
  if (shape.kind == LANE_BOOL) text_add(out, bits ? "true" : "false");
  else if (shape_is_float(shape)) text_format(out, "%.*g", shape.width == 64 ? 17 : 9, float_from_bits(shape, bits));
  else if (bits < 1024) print_decimal(out, bits);
  else text_format(out, "%" PRId64 " (0x%" PRIx64 ")", sign_extend(bits, shape.width), bits);
}
