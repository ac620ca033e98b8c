/* A tree of the memory that a function touches, which tells in a few steps when a place was last written or read.
 *
 * Spaces hold objects, objects hold elements, and those hold members. Two fixed siblings never overlap, and a sibling
 * that is not fixed (an index that is no constant, a pointer of unknown origin) may overlap any other. Each node keeps
 * the latest times at which it, or something below it, was touched, so no query compares accesses pairwise.
 */
#pragma once

#include "passes/pass.h"

typedef enum Touch { TOUCH_WRITE, TOUCH_READ } Touch;

typedef struct Location Location;

typedef struct History {
  uint32_t whole, below, unfixed; /* The node itself; any child; a child that is not fixed. */
  uint32_t others;                /* Any child but the latest. */
  const Location *latest;
} History;

struct Location {
  Location *parent;
  uint64_t key; /* The index if it is fixed, else that of the node which tells it apart. */
  bool fixed;
  bool is_member; /* Its value is a member of its parent's. */
  History history[2];
  /* For the user of the tree. */
  Inst *access; /* The latest load or store of just this place. */
  Inst *store;
  uint32_t access_time, store_time;
};

typedef struct Locations {
  Module *module;
  Arena *scratch;
  NodeMap *of_pointer;
  Table children;
  Location shared, locals; /* The tops: all that others can reach, and the locals whose address stays here. */
  Location spaces[SPACE_COUNT];
} Locations;

Locations *locations_new(Module *m, Arena *scratch);
Location *locate(Locations *all, Inst *pointer);
/* The whole object that `pointer` points into. */
Location *locate_object(Locations *all, Inst *pointer);
void touch_location(Location *location, Touch touch, uint32_t time);
/* The latest time at which anything that may overlap it was touched that way. */
uint32_t last_touched(const Location *location, Touch touch);
