/* Merges the loads, or the stores, that one block makes of the lanes of one vector in memory.
 *
 * The loads become extracts from one that stands where the first did. The stores become one where the last did, and
 * only if they set every lane, since another invocation may own the rest.
 */
#include "passes/lanes/vectorizer.h"

enum { OPEN_GROUPS = 8, LONGEST_CROSSING = 24 };

typedef struct Group {
  Inst *vector_type;
  Inst *first, *last;
  Inst *members[COMMON_LANES];   /* By lane. */
  uint32_t events[COMMON_LANES]; /* For each, how many events there were up to and including it. */
  uint32_t count;
} Group;

typedef struct Merger {
  Module *m;
  Arena *scratch;
  Group groups[OPEN_GROUPS];
  uint32_t opened;
  InstVec events; /* What has touched memory since the first group was opened. */
} Merger;

static Inst *chain_of(const Inst *access) { return inst_arg(access, 0); }

/* The type of the vector that `access` reads or writes one lane of, or NULL. */
static Inst *accessed_vector(Module *m, const Inst *access, int64_t *lane) {
  const Inst *chain = chain_of(access);
  Inst *scalar = type_pointee(chain->type);
  if (!is_plain_chain(chain) || chain->count < 2) return NULL;
  if (scalar->op != OpTypeFloat && scalar->op != OpTypeInt) return NULL;
  Inst *type = type_pointee(inst_arg(chain, 0)->type);
  for (uint32_t i = 1; type && i + 1 < chain->count; i++) {
    int64_t index = 0;
    if (type->op == OpTypeStruct) constant_index(inst_arg(chain, i), &index);
    type = type_member(type, (uint64_t)index);
  }
  if (!type || type->op != OpTypeVector || type_lanes(type) > COMMON_LANES) return NULL;
  if (!constant_index(inst_arg(chain, chain->count - 1U), lane) || *lane < 0 || *lane >= type_lanes(type)) return NULL;
  /* Without Aligned, a kernel's access of a vector promises more alignment than those of its lanes did. */
  bool is_simple = access_mask(access) == MemoryAccessAligned || (m->structured && !access_mask(access));
  if (!is_simple || (access->flags | chain->flags) & INST_OPAQUE || !is_plain_access(m, access)) return NULL;
  /* In a shader, a rounded conversion may feed only stores. */
  if (access->op == OpStore && has_decoration(inst_arg(access, 1), DecorationFPRoundingMode)) return NULL;
  return type_allows(m, type, ROLE_CONSTANT) ? type : NULL;
}

static bool belongs_to(const Group *group, const Inst *access) {
  if (!group->count || group->first->op != access->op || access_mask(group->first) != access_mask(access)) return false;
  const Inst *a = chain_of(group->first);
  const Inst *b = chain_of(access);
  return a->count == b->count && operands_equal(a->operands, b->operands, a->count - 1U) &&
         !((a->flags ^ b->flags) & INST_NON_UNIFORM);
}

/* Whether `access` may trade places with each event from number `first` on. */
static bool can_cross(const Merger *g, const Inst *access, uint32_t first) {
  if (g->events.count - first > LONGEST_CROSSING) return false;
  for (uint32_t i = first; i < g->events.count; i++) {
    const Inst *event = g->events.items[i];
    if (inst_removed(event) || event->op == OpCompositeExtract) continue;
    if (inst_effects(g->m, event) & EFFECT_OBSERVED || may_write(g->m, event, chain_of(access))) return false;
    if (access->op == OpStore && may_read(g->m, event, chain_of(access))) return false;
  }
  return true;
}

/* A copy of `model` that accesses the whole vector. */
static Inst *emit_whole(Builder *b, const Group *group, const Inst *model) {
  Module *m = b->module;
  const Inst *chain = chain_of(model);
  Inst *pointer = inst_arg(chain, 0);
  if (chain->count > 2) {
    pointer = emit(b, inst_op(chain), type_pointer(m, type_storage(chain->type), group->vector_type), chain->operands,
                   chain->count - 1U);
    copy_value_decorations(m, pointer, chain);
  }
  Inst *whole = emit(b, inst_op(model), model->type ? group->vector_type : NULL, model->operands, model->count);
  inst_set_arg(m, whole, 0, pointer);
  if (model->type) copy_value_decorations(m, whole, model);
  return whole;
}

static void remove_if_unused(Module *m, Inst *chain) {
  if (!chain->uses) inst_remove(m, chain);
}

static bool may_load_whole(Module *m, const Group *group) {
  int saving = chain_of(group->first)->count > 2 ? -2 : -1;
  for (uint32_t i = 0; i < COMMON_LANES; i++) saving += group->members[i] && has_one_use(chain_of(group->members[i]));
  if (group->count == type_lanes(group->vector_type)) return saving >= 0;
  /* Where another invocation may write, or where the memory may end, the other lanes are not ours to read. */
  Inst *pointer = chain_of(group->first);
  MemorySpace space = pointer_space(pointer);
  bool is_ours = space == SPACE_FUNCTION || space == SPACE_PRIVATE || is_read_only(m, pointer);
  return saving > 0 && is_ours && m->structured && !access_mask(group->first);
}

static uint32_t first_event(const Group *group) {
  uint32_t i = 0;
  while (group->members[i] != group->first) i++;
  return group->events[i];
}

static void merge_loads(Merger *g, const Group *group) {
  Module *m = g->m;
  if (group->count < 2 || !may_load_whole(m, group)) return;
  Builder b = builder_before(m, group->first);
  Inst *whole = emit_whole(&b, group, group->members[0] ? group->members[0] : group->first);
  g->events.items[first_event(group) - 1] = whole;
  for (uint32_t i = 0; i < COMMON_LANES; i++) {
    if (!group->members[i]) continue;
    Inst *chain = chain_of(group->members[i]);
    inst_rewrite(m, group->members[i], OpCompositeExtract, OPERANDS(ID(whole), WORD(i)));
    remove_if_unused(m, chain);
  }
}

static void merge_stores(Merger *g, const Group *group) {
  Module *m = g->m;
  Inst *values[COMMON_LANES];
  int saving = (int)group->count - (chain_of(group->first)->count > 2 ? 3 : 2);
  for (uint32_t i = 0; i < group->count; i++) {
    if (!can_cross(g, group->members[i], group->events[i])) return;
    values[i] = inst_arg(group->members[i], 1);
    saving += has_one_use(chain_of(group->members[i]));
  }
  if (saving <= 0) return;
  Builder b = builder_before(m, group->last);
  Inst *vector = emit_ids(&b, OpCompositeConstruct, group->vector_type, values, group->count);
  Inst *whole = emit_whole(&b, group, group->members[0]);
  inst_set_arg(m, whole, 1, vector);
  vec_push(g->scratch, &g->events, whole);
  for (uint32_t i = 0; i < group->count; i++) {
    Inst *chain = chain_of(group->members[i]);
    inst_remove(m, group->members[i]);
    remove_if_unused(m, chain);
  }
}

static void close_group(Merger *g, Group *group) {
  if (group->count && group->first->op == OpLoad) merge_loads(g, group);
  if (group->count && group->first->op == OpStore && group->count == type_lanes(group->vector_type))
    merge_stores(g, group);
  *group = (Group){0};
}

static Group *group_for(Merger *g, const Inst *access, int64_t lane) {
  Group *group = NULL;
  for (uint32_t i = 0; i < MIN(g->opened, OPEN_GROUPS); i++)
    if (belongs_to(&g->groups[i], access)) group = &g->groups[i];
  if (group && !group->members[lane] && (access->op == OpStore || can_cross(g, access, first_event(group))))
    return group;
  if (!group) {
    group = &g->groups[g->opened % OPEN_GROUPS];
    if (g->opened++ < OPEN_GROUPS) *group = (Group){0};
  }
  close_group(g, group);
  return group;
}

static void add_access(Merger *g, Inst *access, Inst *vector_type, int64_t lane) {
  Group *group = group_for(g, access, lane);
  vec_push(g->scratch, &g->events, access);
  if (!group->count++) group->first = access;
  group->last = group->members[lane] = access;
  group->events[lane] = g->events.count;
  group->vector_type = vector_type;
  if (group->count == type_lanes(vector_type)) close_group(g, group);
}

void merge_lane_accesses(Module *m, Arena *scratch, Block *block) {
  Merger g;
  g.m = m;
  g.scratch = scratch;
  g.opened = 0;
  g.events = (InstVec){0};
  for_each_inst(inst, block) {
    int64_t lane = 0;
    Inst *vector_type = inst->op == OpLoad || inst->op == OpStore ? accessed_vector(m, inst, &lane) : NULL;
    if (vector_type) add_access(&g, inst, vector_type, lane);
    else if (g.opened && inst_effects(m, inst) & (EFFECT_READS | EFFECTS_LASTING)) vec_push(scratch, &g.events, inst);
  }
  for (uint32_t i = 0; i < MIN(g.opened, OPEN_GROUPS); i++) close_group(&g, &g.groups[i]);
}
