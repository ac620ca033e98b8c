#include "passes/memory/locations.h"

#include "passes/memory/locals.h"

Locations *locations_new(Module *m, Arena *scratch) {
  Locations *all = NEW(scratch, Locations, 1);
  all->module = m;
  all->scratch = scratch;
  all->of_pointer = map_new(scratch);
  for (int space = 0; space < SPACE_COUNT; space++)
    all->spaces[space] = (Location){.parent = &all->shared, .fixed = space != SPACE_ANY};
  return all;
}

static Location *child_of(Locations *all, Location *parent, uint64_t key, bool fixed) {
  uint64_t hash = hash_mix((uintptr_t)parent + fixed, key);
  for_each_match(slot, &all->children, hash) {
    Location *child = slot->item;
    if (child->parent == parent && child->key == key && child->fixed == fixed) return child;
  }
  Location *child = NEW(all->scratch, Location, 1);
  *child = (Location){.parent = parent, .key = key, .fixed = fixed};
  table_add(all->scratch, &all->children, hash, child);
  return child;
}

static Location *place_root(Locations *all, Inst *root) {
  Module *m = all->module;
  bool is_variable = inst_is(root, TRAIT_VARIABLE);
  Location *space = &all->spaces[pointer_space(root)];
  if (is_variable && root->parent && !(classify_uses(root) & USE_ESCAPE)) space = &all->locals;
  /* Before legalization, a pointer that was kept in a variable does not show its real storage class. */
  if (!is_variable && m->options.before_legalization) space = &all->spaces[SPACE_ANY];
  return child_of(all, child_of(all, space, root->index, is_distinct_root(m, root)), 0, true);
}

Location *locate_object(Locations *all, Inst *pointer) {
  Inst *root = pointer_root(pointer);
  Location *element = map_get(all->of_pointer, root);
  if (element && pointer_root(root) == root) return element->parent;
  /* The root of a derivation that was cut short is somewhere in a space, and can be anywhere in it. */
  if (pointer_root(root) != root) return child_of(all, &all->spaces[SPACE_ANY], root->index, false);
  map_put(all->of_pointer, root, element = place_root(all, root));
  return element->parent;
}

static Location *anywhere_in_object(Locations *all, Inst *pointer) {
  return child_of(all, locate_object(all, pointer), pointer->index, false);
}

static Location *locate_chain(Locations *all, Inst *chain, Location *at) {
  const Inst *type = type_pointee(inst_arg(chain, 0)->type);
  uint32_t i = 1;
  int64_t index;
  if (!is_selection(chain)) {
    bool is_constant_step = constant_index(inst_arg(chain, i++), &index);
    bool is_element = at->fixed && at->parent == locate_object(all, chain);
    if (is_constant_step && index && is_element) at = child_of(all, at->parent, at->key + (uint64_t)index, true);
    else if (!is_constant_step || index) return anywhere_in_object(all, chain);
  }
  for (; i < chain->count; i++) {
    bool fixed = constant_index(inst_arg(chain, i), &index);
    if (i == 1 && has_overlapping_elements(all->module, inst_arg(chain, 0))) fixed = false;
    bool in_range = type && fixed && (uint64_t)index < type_member_count(type);
    /* C lets an index run on into the next member. */
    if (!type || (!in_range && !all->module->structured)) return anywhere_in_object(all, chain);
    at = child_of(all, at, fixed ? (uint64_t)index : inst_arg(chain, i)->index, fixed);
    at->is_member = in_range;
    type = type_member(type, fixed ? (uint64_t)index : 0);
  }
  return at;
}

static Location *locate_within(Locations *all, Inst *pointer, uint32_t depth) {
  Location *location = map_get(all->of_pointer, pointer);
  if (location) return location;
  if (pointer_root(pointer) == pointer) return child_of(all, locate_object(all, pointer), 0, true);
  Inst *root = pointer_root(pointer);
  if ((is_selection(pointer) || inst_is(pointer, TRAIT_ACCESS_CHAIN)) && depth < MAX_DERIVATION &&
      pointer_root(root) == root)
    location = locate_chain(all, pointer, locate_within(all, inst_arg(pointer, 0), depth + 1));
  else location = anywhere_in_object(all, pointer);
  map_put(all->of_pointer, pointer, location);
  return location;
}

Location *locate(Locations *all, Inst *pointer) { return locate_within(all, pointer, 0); }

void touch_location(Location *location, Touch touch, uint32_t time) {
  location->history[touch].whole = time;
  for (; location->parent; location = location->parent) {
    History *history = &location->parent->history[touch];
    if (history->latest != location) history->others = history->below;
    history->latest = location;
    history->below = time;
    if (!location->fixed) history->unfixed = time;
  }
}

uint32_t last_touched(const Location *location, Touch touch) {
  uint32_t time = MAX(location->history[touch].whole, location->history[touch].below);
  for (; location->parent; location = location->parent) {
    const History *history = &location->parent->history[touch];
    uint32_t siblings = location->fixed               ? history->unfixed
                        : history->latest == location ? history->others
                                                      : history->below;
    time = MAX(time, MAX(history->whole, siblings));
  }
  return time;
}
