/* Merging of equal declarations.
 *
 * One sweep hashes the globals in order, so a composite meets its twin once their members have been merged. Merging
 * constants can make two cooperative matrix or tensor types equal, and merging types two function types; SPIR-V allows
 * no twins of those, so they are always merged too.
 */
#include "ir/walk.h"
#include "passes/module/module.h"

typedef enum Merge { MERGE_CONSTANTS = 1, MERGE_UNIQUE_TYPES = 2, MERGE_ALL_TYPES = 4 } Merge;

/* How many others a recursive type is compared with, which keeps the search linear. */
enum { CYCLE_CANDIDATES = 8 };

typedef struct Twins {
  Module *m;
  Arena *scratch;
  uint32_t merges;
  NodeMap *survivors; /* Of the types merged in this sweep, which results still have. */
  InstVec merged_types;
} Twins;

static bool is_candidate(const Twins *t, const Inst *global) {
  if (inst_is(global, TRAIT_TYPE))
    return t->merges & (type_may_have_twins(global) ? MERGE_ALL_TYPES : MERGE_UNIQUE_TYPES) && !is_continued(global);
  if (!(t->merges & MERGE_CONSTANTS) || global->flags & INST_DECORATED || !global->type) return false;
  return (inst_is(global, TRAIT_CONSTANT | TRAIT_SPEC_CONSTANT) || global->op == OpConstantSampler ||
          is_undef(global)) &&
         !is_continued(global);
}

static Inst *surviving_type(const Twins *t, const Inst *inst) {
  return inst->type && t->merged_types.count ? map_or_self(t->survivors, inst->type) : inst->type;
}

static bool same_decorations(const Inst *a, const Inst *b) {
  return !((a->flags | b->flags) & INST_DECORATED) || decorations_equal(a, b);
}

static bool are_twins(const Twins *t, const Inst *a, const Inst *b) {
  return a->op == b->op && a->count == b->count && surviving_type(t, a) == surviving_type(t, b) &&
         operands_equal(a->operands, b->operands, a->count) && same_decorations(a, b);
}

/* The earlier twin of `inst`; without one, `inst` joins the table. */
static Inst *find_or_add(const Twins *t, Table *table, Inst *inst, uint64_t seed) {
  uint64_t hash = operands_hash(hash_mix(seed, inst->op), inst->operands, inst->count);
  for_each_match(slot, table, hash) {
    Inst *other = slot->item;
    if (other->parent == inst->parent && are_twins(t, other, inst)) return other;
  }
  table_add(t->scratch, table, hash, inst);
  return NULL;
}

static bool is_declared_ahead(const Inst *pointer) {
  for_each_note(note, pointer)
    if (note->op == OpTypeForwardPointer) return true;
  return false;
}

static void merge_type(Twins *t, Inst *type, Inst *survivor) {
  for_each_use(use, type) use_set(t->m, use, survivor);
  for_each_mention(mention, type) use_set(t->m, mention, survivor);
  for_each_note(note, type)
    if (note->op == OpTypeForwardPointer && !is_declared_ahead(survivor)) inst_append(t->m, note, survivor);
  map_put(t->survivors, type, survivor);
  vec_push(t->scratch, &t->merged_types, type);
}

static void retire_merged_types(Twins *t) {
  if (!t->merged_types.count) return;
  replace_types(t->m, t->survivors);
  while (t->merged_types.count) inst_remove(t->m, vec_pop(&t->merged_types));
  map_clear(t->survivors);
  for_each_code(inst, t->m) if (inst->op == OpCopyLogical && inst->type == inst_arg(inst, 0)->type)
      inst_rewrite(t->m, inst, OpCopyObject, inst->operands, 1);
}

static bool sweep(Twins *t) {
  uint64_t before = t->m->edits;
  Table table = {0};
  for_each_global(global, t->m) {
    if (!is_candidate(t, global)) continue;
    const Inst *type = surviving_type(t, global);
    Inst *twin = find_or_add(t, &table, global, decorations_hash(global) + (type ? type->index + 1 : 0));
    if (!twin) continue;
    if (inst_is(global, TRAIT_TYPE)) merge_type(t, global, twin);
    else inst_replace(t->m, global, twin);
  }
  retire_merged_types(t);
  return t->m->edits != before;
}

static Twins twins_open(Module *m, uint32_t merges) {
  Arena *scratch = scratch_open(m);
  return (Twins){.m = m, .scratch = scratch, .merges = merges, .survivors = map_new(scratch)};
}

/* A global may stand before its operands, so a sweep that merges is followed by another. */
static void sweep_until_settled(Twins *t) {
  while (sweep(t)) t->merges |= MERGE_UNIQUE_TYPES;
}

void unify_constants(Module *m, PassCall *call) {
  (void)call;
  Twins t = twins_open(m, MERGE_CONSTANTS);
  sweep_until_settled(&t);
  scratch_close(t.scratch);
}

void merge_repeated_types(Module *m) {
  Twins t = twins_open(m, MERGE_UNIQUE_TYPES);
  sweep_until_settled(&t);
  scratch_close(t.scratch);
}

/* Whether two types unfold alike, on the assumption that any pair which is met again does. */
static bool unfold_alike(const Twins *t, NodeMap *assumed, Inst *first, Inst *second) {
  InstVec pending = {0};
  map_clear(assumed);
  map_put(assumed, first, second);
  vec_push(t->scratch, &pending, first);
  while (pending.count) {
    Inst *a = vec_pop(&pending);
    Inst *b = map_get(assumed, a);
    if (!inst_is(a, TRAIT_TYPE) || a->op != b->op || a->count != b->count || is_continued(a) || is_continued(b) ||
        !same_decorations(a, b))
      return false;
    for (uint32_t i = 0; i < a->count; i++) {
      if (operands_equal(&a->operands[i], &b->operands[i], 1)) continue;
      Inst *part = inst_arg(a, i);
      if (!part || !inst_arg(b, i)) return false;
      if (map_get(assumed, part) == inst_arg(b, i)) continue;
      if (map_get(assumed, part)) return false;
      map_put(assumed, part, inst_arg(b, i));
      vec_push(t->scratch, &pending, part);
    }
  }
  return true;
}

/* Twins that refer to themselves never have equal operands. Merging the pointers that close their cycles leaves the
 * rest to a sweep. */
static void merge_recursive_pointers(Twins *t) {
  NodeMap *assumed = map_new(t->scratch);
  Table table = {0};
  for_each_global(pointer, t->m) {
    if (pointer->op != OpTypePointer || !type_is_physical_pointer(t->m, pointer)) continue;
    const Inst *pointee = type_pointee(pointer);
    if (pointee->op != OpTypeStruct) continue;
    uint64_t hash = hash_mix(decorations_hash(pointee) + pointee->count, type_storage(pointer));
    for (uint32_t i = 0; i < pointee->count; i++) hash = hash_mix(hash, inst_arg(pointee, i)->op);
    uint32_t candidates = 0;
    Inst *twin = NULL;
    for_each_match(slot, &table, hash) {
      candidates++;
      if (!twin && unfold_alike(t, assumed, pointer, slot->item)) twin = slot->item;
    }
    if (twin) merge_type(t, pointer, twin);
    else if (candidates < CYCLE_CANDIDATES) table_add(t->scratch, &table, hash, pointer);
  }
  retire_merged_types(t);
}

typedef struct Repeats {
  Twins *twins;
  Table seen;
} Repeats;

static void drop_repeats_on(Inst *node, void *context) {
  Repeats *r = context;
  if (!node->extras) return;
  if (node->extras->import) node->extras->import = NULL;
  Inst *first = first_note(node);
  if (!first || !first->next) return;
  for_each_note(note, node)
    if (find_or_add(r->twins, &r->seen, note, node->index)) inst_remove(r->twins->m, note);
}

void remove_duplicates(Module *m, PassCall *call) {
  (void)call;
  Twins t = twins_open(m, MERGE_CONSTANTS | MERGE_UNIQUE_TYPES | MERGE_ALL_TYPES);
  Repeats repeats = {.twins = &t};
  visit_nodes(m, drop_repeats_on, &repeats);
  for (int section = SECTION_CAPABILITIES; section <= SECTION_IMPORTS; section++) {
    for_each_in_section(inst, m, section) {
      Inst *twin = find_or_add(&t, &repeats.seen, inst, 0);
      if (twin) inst_replace(m, inst, twin);
    }
  }
  sweep_until_settled(&t);
  uint64_t before = m->edits;
  merge_recursive_pointers(&t);
  if (m->edits != before) sweep_until_settled(&t);
  scratch_close(t.scratch);
}
