/* Phis and selects of resources. Those that feed each other form a web, whose other inputs are its sources: the ways to
 * a global resource. The web is rebuilt on numbers, which say which source was taken and with which indices, and the
 * resource is fetched anew from those. With several sources, each use then goes into a switch.
 */
#include "ir/walk.h"
#include "passes/interface/indices.h"
#include "passes/interface/variables.h"
#include "passes/legalize/legalize.h"

enum { MAX_SOURCES = 64, MAX_STEPS = 8 };

/* The chains and loads that lead to a resource, last first, and then its variable. */
typedef struct Route {
  Inst *steps[MAX_STEPS];
  uint32_t count;
} Route;

typedef struct Web {
  Module *m;
  Arena *scratch;
  DynamicIndices *switches;
  NodeMap *seen;
  NodeMap *mirrors; /* For each merge, its copy on numbers. */
  InstVec merges;
  Route sources[MAX_SOURCES];
  uint32_t source_count;
} Web;

static bool is_merge(const Inst *inst) { return inst->op == OpPhi || inst->op == OpSelect; }
static bool is_input(const Inst *merge, uint32_t i) { return merge->op == OpPhi ? i % 2 == 0 : i > 0; }

static bool is_unset(const Inst *value) {
  while (value->op == OpCompositeExtract) value = inst_arg(value, 0);
  return is_undef(value);
}

static bool find_route(Module *m, Inst *value, Route *route) {
  for (route->count = 0; route->count < MAX_STEPS; value = inst_arg(value, 0)) {
    route->steps[route->count++] = value;
    if (value->op == OpVariable) return true;
    bool repeats =
        value->op == OpLoad ? is_read_only(m, inst_arg(value, 0)) : is_plain_chain(value) || value->op == OpCopyObject;
    if (!repeats) return false;
  }
  return false;
}

static bool is_local_index(const Inst *step, uint32_t i) { return inst_arg(step, i) && inst_arg(step, i)->parent; }

static bool same_route(const Route *a, const Route *b) {
  if (a->count != b->count || a->steps[a->count - 1] != b->steps[b->count - 1]) return false;
  for (uint32_t k = 0; k + 1 < a->count; k++) {
    const Inst *x = a->steps[k], *y = b->steps[k];
    if (x->op != y->op || x->count != y->count || !decorations_equal(x, y)) return false;
    if (!operands_equal(x->operands + 1, y->operands + 1, x->count - 1U)) return false;
  }
  return true;
}

/* The number of the source that `value` is, which may be new; MAX_SOURCES if it cannot be one. */
static uint32_t source_of(Web *w, Inst *value) {
  Route route;
  if (!find_route(w->m, value, &route)) return MAX_SOURCES;
  uint32_t number = 0;
  while (number < w->source_count && !same_route(&w->sources[number], &route)) number++;
  if (number == w->source_count && number < MAX_SOURCES) w->sources[w->source_count++] = route;
  return number;
}

static void add_merge(Web *w, Inst *merge) {
  if (map_add(w->seen, merge)) vec_push(w->scratch, &w->merges, merge);
}

/* Returns whether every source is known. */
static bool gather(Web *w, Inst *first) {
  bool known = true;
  w->merges.count = w->source_count = 0;
  add_merge(w, first);
  for (uint32_t k = 0; k < w->merges.count; k++) {
    const Inst *merge = w->merges.items[k];
    for_each_use(use, merge)
      if (is_merge(use->user)) add_merge(w, use->user);
    for (uint32_t i = 0; i < merge->count; i++) {
      Inst *input = inst_arg(merge, i);
      if (!is_input(merge, i) || is_unset(input)) continue;
      if (is_merge(input)) add_merge(w, input);
      else known &= source_of(w, input) < MAX_SOURCES;
    }
  }
  return known && w->source_count;
}

/* Copies the web on numbers. With no `index`, each source stands for its number; otherwise source `only` stands for
 * that index, and the others for zero. */
static void mirror(Web *w, Inst *index, uint32_t only) {
  Module *m = w->m;
  Inst *type = index ? index->type : type_int(m, 32, false);
  for (uint32_t k = 0; k < w->merges.count; k++) {
    Inst *merge = w->merges.items[k];
    Inst *copy = inst_create(m, inst_op(merge), type, merge->operands, merge->count);
    inst_insert_before(m, copy, merge);
    map_put(w->mirrors, merge, copy);
  }
  for (uint32_t k = 0; k < w->merges.count; k++) {
    const Inst *merge = w->merges.items[k];
    for (uint32_t i = 0; i < merge->count; i++) {
      if (!is_input(merge, i)) continue;
      Inst *input = inst_arg(merge, i);
      Inst *number = is_merge(input) ? map_get(w->mirrors, input) : NULL;
      uint32_t source = number || is_unset(input) ? MAX_SOURCES : source_of(w, input);
      if (!number) number = index && source == only ? index : make_constant(m, type, index ? 0 : source % MAX_SOURCES);
      inst_set_arg(m, map_get(w->mirrors, merge), i, number);
    }
  }
}

/* Fetches a source anew after each merge, and adds that to the merge's choice. */
static void refetch(Web *w, uint32_t source, Inst **choices) {
  const Route *route = &w->sources[source];
  Inst **latest = NEW(w->scratch, Inst *, w->merges.count);
  for (uint32_t k = 0; k < w->merges.count; k++) latest[k] = route->steps[route->count - 1];
  for (uint32_t s = route->count - 1; s-- > 0;) {
    const Inst *step = route->steps[s];
    for (uint32_t k = 0; k < w->merges.count; k++) {
      Inst *copy = inst_clone(w->m, step, NULL);
      inst_set_arg(w->m, copy, 0, latest[k]);
      inst_insert_before(w->m, latest[k] = copy, choices[k]);
    }
    for (uint32_t i = 1; i < step->count; i++) {
      if (!is_local_index(step, i)) continue;
      mirror(w, inst_arg(step, i), source);
      for (uint32_t k = 0; k < w->merges.count; k++)
        inst_set_arg(w->m, latest[k], i, map_get(w->mirrors, w->merges.items[k]));
    }
  }
  for (uint32_t k = 0; k < w->merges.count; k++) inst_add_operand(w->m, choices[k], ID(latest[k]));
}

static void rebuild(Web *w) {
  Inst **choices = NEW(w->scratch, Inst *, w->merges.count);
  mirror(w, NULL, 0);
  for (uint32_t k = 0; k < w->merges.count; k++) {
    Inst *merge = w->merges.items[k];
    Builder b = builder_after(w->m, merge);
    choices[k] = EMIT(&b, OpSelect, merge->type, ID(map_get(w->mirrors, merge)));
  }
  for (uint32_t source = 0; source < w->source_count; source++) refetch(w, source, choices);
  for (uint32_t k = 0; k < w->merges.count; k++) inst_replace(w->m, w->merges.items[k], choices[k]);
  for (uint32_t k = 0; k < w->merges.count; k++) {
    if (w->source_count == 1) inst_replace(w->m, choices[k], inst_arg(choices[k], 1));
    else note_choice(w->switches, choices[k]);
  }
}

/* A switch cannot go around a phi or a return, nor repeat a call. */
static bool can_switch_uses(Web *w) {
  NodeMap *followed = w->mirrors;
  InstVec pending = {0};
  map_clear(followed);
  for (uint32_t k = 0; k < w->merges.count; k++) map_add(followed, w->merges.items[k]);
  for (uint32_t k = 0; k < w->merges.count; k++) vec_push(w->scratch, &pending, w->merges.items[k]);
  while (pending.count) {
    const Inst *value = vec_pop(&pending);
    for_each_use(use, value) {
      Inst *user = use->user;
      if (inst_is(user, TRAIT_TERMINATOR)) return false;
      if (!user->type || !is_resource_type(w->m, user->type) || !map_add(followed, user)) continue;
      if (is_merge(user) || user->op == OpFunctionCall) return false;
      vec_push(w->scratch, &pending, user);
    }
  }
  return true;
}

void resolve_choices(Module *m) {
  Arena *scratch = scratch_open(m);
  DynamicIndices switches = {m, scratch, map_new(scratch)};
  Web *w = NEW(scratch, Web, 1);
  *w = (Web){m, scratch, &switches, map_new(scratch), map_new(scratch)};
  InstVec merges = {0};
  for_each_code(inst, m) if (is_merge(inst) && is_resource_type(m, inst->type)) vec_push(scratch, &merges, inst);
  for (uint32_t i = 0; i < merges.count; i++)
    if (!map_number(w->seen, merges.items[i]) && gather(w, merges.items[i]) &&
        (w->source_count == 1 || can_switch_uses(w)))
      rebuild(w);
  expand_dynamic_indices(&switches);
  scratch_close(scratch);
}
