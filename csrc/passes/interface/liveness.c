/* Which locations and built-ins a stage reads, and removal of the previous stage's stores to the others.
 *
 * Both follow access chains from a variable, narrowing the region that it covers while the indices are constant.
 */
#include <stdlib.h>
#include <string.h>

#include "passes/interface/interface.h"
#include "passes/interface/variables.h"
#include "support/bits.h"
#include "support/text.h"

#define NONE UINT32_MAX
enum { MAX_LOCATIONS = 4096 };

/* Fixed-function stages may consume any other built-in. */
static const uint32_t optional_built_ins[] = {BuiltInPointSize, BuiltInClipDistance, BuiltInCullDistance};

/* A slot is a location, or after those one of the optional built-ins. */
enum { SLOT_COUNT = MAX_LOCATIONS + COUNT_OF(optional_built_ins) };

typedef struct Region {
  Inst *pointer, *type;
  uint32_t location, built_in; /* Either may be NONE. */
  bool per_vertex;             /* The next index picks a vertex. */
  bool settled;                /* Further indices do not narrow it. */
  bool captured;               /* By transform feedback. */
} Region;

typedef struct Liveness {
  Module *m;
  Arena *scratch;
  NodeMap *sizes;
  uint32_t stage;
  uint64_t *live; /* Slots. */
  VEC(Region) pending, stores;
} Liveness;

static Region member_region(Region outer, uint32_t member, uint32_t next_location) {
  Region region = outer;
  region.type = inst_arg(outer.type, member);
  region.location = decoration_word(outer.type, member, DecorationLocation, next_location);
  region.built_in = decoration_word(outer.type, member, DecorationBuiltIn, NONE);
  region.captured |= find_decoration(outer.type, member, DecorationOffset) != NULL;
  return region;
}

static uint32_t advance(Liveness *l, uint32_t location, uint64_t steps, Inst *type) {
  if (location == NONE || !steps) return location;
  uint64_t size = location_count(l->m, l->sizes, type);
  if (!size) fail(&l->m->errors, "the locations depend on a specialization constant; run --freeze-spec-const first");
  if (steps > MAX_LOCATIONS || location + steps * size > MAX_LOCATIONS)
    fail(&l->m->errors, "locations from %d up are not supported", MAX_LOCATIONS);
  return (uint32_t)(location + steps * size);
}

static Region narrow(Liveness *l, Region region, const Inst *index) {
  uint64_t i;
  if (region.settled || region.built_in != NONE) return region;
  if (region.per_vertex) {
    region.per_vertex = false;
    region.type = inst_arg(region.type, 0);
  } else if (!constant_bits(index, &i) || i >= type_member_count(region.type)) {
    region.settled = true;
  } else if (region.type->op == OpTypeStruct) {
    Region member = member_region(region, 0, region.location);
    for (uint32_t k = 1; k <= i; k++) member = member_region(region, k, advance(l, member.location, 1, member.type));
    return member;
  } else {
    Inst *element = inst_arg(region.type, 0);
    uint64_t steps = region.type->op != OpTypeVector ? i : type_width(element) == 64 && i >= 2;
    region.location = advance(l, region.location, steps, element);
    region.type = element;
  }
  return region;
}

static uint32_t built_in_slot(uint32_t built_in) {
  for (uint32_t i = 0; i < COUNT_OF(optional_built_ins); i++)
    if (optional_built_ins[i] == built_in) return MAX_LOCATIONS + i;
  return NONE;
}

static bool touch_flat(Liveness *l, Region region, bool mark) {
  uint32_t first = region.built_in != NONE ? built_in_slot(region.built_in) : region.location;
  if (first == NONE) return true;
  uint32_t end = region.built_in != NONE ? first + 1 : advance(l, first, 1, region.type);
  bool live = region.captured;
  for (uint32_t slot = first; slot < end; slot++) {
    live |= bitset_has(l->live, slot);
    if (mark) bitset_add(l->live, slot);
  }
  return live;
}

/* Whether any of the region is live; with `mark`, all of it is afterwards. Only the members of a variable's outermost
 * struct have places of their own. */
static bool touch(Liveness *l, Region region, bool mark) {
  if (region.per_vertex && region.built_in == NONE) region.type = inst_arg(region.type, 0);
  if (region.location == NONE) region.type = innermost_element(region.type);
  if (region.type->op != OpTypeStruct || region.built_in != NONE) return touch_flat(l, region, mark);
  bool live = false;
  uint32_t location = region.location;
  for (uint32_t i = 0; i < region.type->count; i++) {
    Region member = member_region(region, i, location);
    live |= touch_flat(l, member, mark);
    location = advance(l, member.location, 1, member.type);
  }
  return live;
}

/* Marks what the code may read of `variable`, and collects the stores to it. */
static void follow_variable(Liveness *l, Inst *variable) {
  vec_push(l->scratch, &l->pending,
           (Region){variable, variable_content(variable), decoration_word(variable, WHOLE, DecorationLocation, NONE),
                    decoration_word(variable, WHOLE, DecorationBuiltIn, NONE), is_per_vertex(variable, l->stage),
                    .captured = has_decoration(variable, DecorationOffset)});
  while (l->pending.count) {
    Region region = vec_pop(&l->pending);
    for_each_use(use, region.pointer) {
      Region next = region;
      Inst *user = next.pointer = use->user;
      if (is_plain_chain(user) || user->op == OpCopyObject) {
        for (uint32_t i = 1; i < user->count; i++) next = narrow(l, next, inst_arg(user, i));
        vec_push(l->scratch, &l->pending, next);
      } else if (user->op == OpStore && operand_index(use) == 0) {
        vec_push(l->scratch, &l->stores, next);
      } else {
        touch(l, region, true);
      }
    }
  }
}

static Liveness follow_variables(Module *m, uint32_t stage, uint32_t storage) {
  Arena *scratch = scratch_open(m);
  Liveness l = {m, scratch, map_new(scratch), stage, bitset_new(scratch, SLOT_COUNT)};
  for_each_global(variable, m)
    if (inst_is(variable, TRAIT_VARIABLE) && variable_storage(variable) == storage && variable_content(variable))
      follow_variable(&l, variable);
  return l;
}

void report_live_inputs(Module *m, PassCall *call) {
  uint32_t stage = sole_stage(m);
  if (stage < ExecutionModelTessellationControl || stage > ExecutionModelFragment)
    fail(&m->errors, "needs a module of one stage: fragment, tessellation or geometry");
  Liveness l = follow_variables(m, stage, StorageClassInput);
  for (uint32_t slot = 0; slot < SLOT_COUNT; slot++) {
    /* The rasterizer consumes the built-ins, whether or not the fragment shader reads them. */
    bool rasterized = slot >= MAX_LOCATIONS && stage == ExecutionModelFragment;
    if (!rasterized && !bitset_has(l.live, slot)) continue;
    Text text = {.arena = &m->arena};
    if (slot < MAX_LOCATIONS) text_format(&text, "%u", slot);
    else text_add(&text, enumerant_name(KindBuiltIn, optional_built_ins[slot - MAX_LOCATIONS]));
    vec_push(&m->arena, &call->results, (PassValue){.text = text_string(&text)});
  }
  scratch_close(l.scratch);
}

/* NONE for what is live anyway, or can match nothing. */
static uint32_t parse_slot(Module *m, const char *text) {
  const Enumerant *built_in = enumerant_from_name(KindBuiltIn, text, strlen(text));
  if (built_in) return built_in_slot(built_in->value);
  if (!*text || text[strspn(text, "0123456789")])
    fail(&m->errors, "wants location numbers and built-in names, and '%.100s' is neither", text);
  unsigned long location = strtoul(text, NULL, 10);
  return location < MAX_LOCATIONS ? (uint32_t)location : NONE;
}

void remove_dead_output_stores(Module *m, PassCall *call) {
  uint32_t stage = sole_stage(m);
  if (stage > ExecutionModelGeometry) fail(&m->errors, "needs a module of one stage: vertex, tessellation or geometry");
  Liveness l = follow_variables(m, stage, StorageClassOutput);
  for (uint32_t i = 0; i < call->value_count; i++) {
    uint32_t slot = parse_slot(m, call->values[i].text);
    if (slot != NONE) bitset_add(l.live, slot);
  }
  InstVec dead = {0};
  for (uint32_t i = 0; i < l.stores.count; i++)
    if (!touch(&l, l.stores.items[i], false)) vec_push(l.scratch, &dead, l.stores.items[i].pointer);
  for (uint32_t i = 0; i < dead.count; i++) {
    Inst *pointer = inst_arg(dead.items[i], 0);
    inst_remove(m, dead.items[i]);
    remove_unused_chain(m, pointer);
  }
  scratch_close(l.scratch);
}
