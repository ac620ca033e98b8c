/* The memory outside a shader: buffers, images, stage inputs and outputs.
 *
 * Nothing is reflected or filled ahead of time. Memory is sparse, and a byte gets its seeded contents when it is first
 * read, to suit the type that reads it. The modules under comparison share one world, so they find the same contents
 * however they read them, and each keeps its own writes.
 */
#pragma once

#include "eval/eval.h"
#include "support/text.h"

/* A probe is the first module again, run another way to see which results it leaves to chance. */
typedef enum Side { SIDE_FIRST, SIDE_SECOND, SIDE_PROBE, SIDE_COUNT } Side;

/* With what the two numbers of its key mean. */
typedef enum ObjectRole {
  OBJECT_BINDING, /* Set, binding. */
  OBJECT_ELEMENT, /* Of an array of buffers: the index. */
  OBJECT_TARGET,  /* What a handle or pointer in the parent names: its offset there. */
  OBJECT_PUSH_CONSTANTS,
  OBJECT_UNIFORM,  /* Without a binding: storage class, location or a hash of the name. */
  OBJECT_DEVICE,   /* All that physical storage buffer addresses reach. */
  OBJECT_ARGUMENT, /* Its index, and for an exported function the invocation. */
  OBJECT_SAMPLER,  /* A constant one: its settings. */
  OBJECT_INPUT,    /* For these four, the invocation. */
  OBJECT_OUTPUT,   /* Then how many vertices it has emitted. */
  OBJECT_RESULT,
  OBJECT_EVENTS, /* Whether it is discarded, and a log of what it prints, emits and traces. */
} ObjectRole;

typedef struct Object {
  ObjectRole role;
  uint32_t id;
  const struct Object *parent;
  uint64_t key[2], hash;
  uint64_t size; /* 0 while nothing has fixed one. */
  bool bounded;  /* What lies past `size` is out of range. */
  bool hidden;   /* Its final contents are no result. */
  struct Page *recent;
} Object;

/* The state of a byte. The first byte of a number also says what kind it was, as LaneKind and log2 of the size. */
enum { BYTE_WRITTEN = 1, BYTE_DEFINED = 2, BYTE_KIND_SHIFT = 2, BYTE_SIZE_SHIFT = 5 };
enum { PAGE_BYTES = 64 };

typedef struct Bytes {
  uint8_t data[PAGE_BYTES], state[PAGE_BYTES];
} Bytes;

typedef struct Page {
  Object *object;
  uint64_t start;
  Bytes initial, written[SIDE_COUNT];
} Page;

typedef struct World {
  Arena *arena, *page_arena;
  VEC(Object *) objects; /* They and their ids outlast a seed. */
  Table object_table, page_table;
  VEC(Page *) pages;
  uint64_t seed;
  bool zeroed;         /* What is read first is zero, whatever the seed. */
  bool finite;         /* No input is a NaN, an infinity or a denormal. */
  bool addresses;      /* A 64-bit integer is likely to be used as one. */
  VEC(uint64_t) hints; /* Integers that the module compares with. */
} World;

/* Stage inputs and outputs lie at 16 bytes a location, and the built-ins after those. */
enum { LOCATION_BYTES = 16, SECOND_INDEX_START = 0x8000, BUILTIN_START = 0x10000, BUILTIN_BYTES = 256 };
/* Where a stage has arrays of them, each vertex has all that to itself. */
enum { VERTEX_BYTES = 1 << 25 };
/* Storage images lie at 16 bytes a texel. */
enum { TEXEL_BYTES = 16, TEXEL_X_BITS = 10, TEXEL_Y_BITS = 10 };
enum { DISCARDED_OFFSET = 0, LOG_START = 8 };

/* Forgets all contents. */
void world_reseed(World *world, uint64_t seed);
Object *world_object(World *world, ObjectRole role, const Object *parent, uint64_t first, uint64_t second);
Page *world_find_page(World *world, Object *object, uint64_t offset);

static inline Page *world_page(World *world, Object *object, uint64_t offset) {
  Page *page = object->recent;
  return page && offset - page->start < PAGE_BYTES ? page : world_find_page(world, object, offset);
}

static inline uint64_t world_random(const World *world, uint64_t a, uint64_t b) {
  return hash_mix(hash_mix(hash_mix(hash_mix(1, world->seed), a), b), 1);
}
/* The seeded contents for a number of this shape. */
uint64_t world_invent(const World *world, const Object *object, uint64_t offset, Shape shape);

static inline uint32_t shape_bytes(Shape shape) { return (shape.width + 7U) / 8; }

static inline uint8_t first_byte_state(Shape shape) {
  uint32_t log2_size = (shape.width > 8) + (shape.width > 16) + (shape.width > 32);
  return (uint8_t)((uint32_t)shape.kind << BYTE_KIND_SHIFT | log2_size << BYTE_SIZE_SHIFT);
}

/* Its kind is LANE_NONE unless a number began here. */
static inline Shape shape_in_state(uint8_t state) {
  return (Shape){state >> BYTE_KIND_SHIFT & 7, (uint8_t)(8 << (state >> BYTE_SIZE_SHIFT)), 1, 0};
}

/* "set 0, binding 1, offset 16" */
void describe_place(Text *out, const Object *object, uint64_t offset);
void describe_number(Text *out, Shape shape, uint64_t bits);
