/* Splits the structs that phis carry into their members, so that tags and counters in them can decide branches.
 *
 * A web is the phis, selects and inserts that hand one struct on to each other. It is split as a whole, if the
 * extracts, inserts and constructs that go outweigh the phis that come.
 */
#include "passes/flow/shaper.h"

enum { MAX_MEMBERS = 16 };

typedef struct Web {
  Module *module;
  Arena *scratch;
  NodeMap *seen, *members; /* The latter maps a struct to an array of its members. */
  InstVec seeds, nodes, sources, stack;
  Inst *type;
  uint32_t number; /* What `seen` says of its nodes and sources. */
  bool partial;
  uint32_t live; /* A bit for each member that is read. */
} Web;

static bool is_node(const Inst *inst) {
  return inst->op == OpPhi || inst->op == OpSelect || inst->op == OpCompositeInsert;
}

/* Whether the operand hands the struct to the next node. */
static bool hands_on(const Inst *user, uint32_t operand) {
  if (user->op == OpPhi) return operand % 2 == 0;
  return user->op == OpSelect ? operand > 0 : user->op == OpCompositeInsert && operand == 1;
}

static void add(Web *w, Inst *value) {
  if (!value->parent && (is_constant(value) || is_undef(value))) return;
  uintptr_t web = map_number(w->seen, value);
  if (web == w->number) return;
  /* The members of one web can join it to another that has already been turned down. */
  w->partial |= web && is_node(value);
  if (w->partial) return;
  map_put_number(w->seen, value, w->number);
  InstVec *list = is_node(value) ? &w->nodes : &w->sources;
  vec_push(w->scratch, list, value);
}

static void gather(Web *w, Inst *seed) {
  w->nodes.count = w->sources.count = 0;
  w->type = seed->type;
  w->number++;
  w->partial = false;
  add(w, seed);
  for (uint32_t i = 0; i < w->nodes.count; i++) {
    Inst *node = w->nodes.items[i];
    for (uint32_t j = 0; j < node->count; j++)
      if (hands_on(node, j)) add(w, inst_arg(node, j));
    for_each_use(use, node)
      if (hands_on(use->user, operand_index(use))) add(w, use->user);
  }
}

static bool is_member_read(const Inst *user) { return user->op == OpCompositeExtract && user->count > 1; }

/* Also finds the live members. */
static bool splitting_pays(Web *w) {
  uint32_t merges = 0, gone = 0, added = 0;
  w->live = 0;
  for (uint32_t i = 0; i < w->nodes.count; i++) {
    const Inst *node = w->nodes.items[i];
    bool escapes = false, is_insert = node->op == OpCompositeInsert;
    if ((node->flags & INST_DECORATED) || !inst_block(node) || (is_insert && node->count < 3)) return false;
    merges += !is_insert;
    gone += !is_insert || node->count == 3;
    for_each_use(use, node) {
      if (is_member_read(use->user)) {
        w->live |= 1U << inst_word(use->user, 1);
        gone += use->user->count == 2;
      } else {
        escapes |= !hands_on(use->user, operand_index(use));
      }
    }
    if (escapes) w->live = (1U << w->type->count) - 1;
    added += escapes;
  }
  uint32_t live = (uint32_t)__builtin_popcount(w->live);
  for (uint32_t i = 0; i < w->sources.count; i++) {
    const Inst *source = w->sources.items[i];
    if (!source->parent || (source->flags & INST_DECORATED)) return false;
    if (source->op == OpCompositeConstruct) gone += has_one_use(source);
    else added += live;
  }
  /* About half of the new phis and selects turn out to have nothing to choose. */
  return added + merges * live / 2 <= gone;
}

static Inst **new_members(Web *w, const Inst *value) {
  Inst **members = NEW(w->scratch, Inst *, w->type->count);
  map_put(w->members, value, members);
  return members;
}

/* The first live member from `i` on, or the count. */
static uint32_t next_live(const Web *w, uint32_t i) {
  while (i < w->type->count && !(w->live >> i & 1)) i++;
  return i;
}

static Inst *member_of(const Web *w, Inst *value, uint32_t i) {
  Inst **members = map_get(w->members, value);
  return members ? members[i] : constant_member(w->module, value, i);
}

static void split_source(Web *w, Inst *source) {
  Module *m = w->module;
  Builder b = inst_block(source) ? builder_after(m, source) : builder_at_start(m, entry_block(inst_function(source)));
  Inst **members = new_members(w, source);
  for (uint32_t i = next_live(w, 0); i < w->type->count; i = next_live(w, i + 1))
    members[i] = emit_extract(&b, source, i);
}

static void split_step(Web *w, Inst *node) {
  Builder b = builder_before(w->module, node);
  Inst **members = new_members(w, node);
  for (uint32_t i = next_live(w, 0); i < w->type->count; i = next_live(w, i + 1)) {
    Inst *old = members[i] = member_of(w, inst_arg(node, 1), i);
    if (node->op == OpSelect) {
      Inst *other = member_of(w, inst_arg(node, 2), i);
      if (other != old) members[i] = emit_select(&b, inst_arg(node, 0), old, other);
    } else if (inst_word(node, 2) == i && node->count == 3) {
      members[i] = inst_arg(node, 0);
    } else if (inst_word(node, 2) == i) {
      members[i] = EMIT(&b, OpCompositeInsert, old->type, ID(inst_arg(node, 0)), ID(old));
      inst_add_operands(w->module, members[i], node->operands + 3, node->count - 3U);
    }
  }
}

/* Selects and inserts, each after those that it reads. */
static void split_steps(Web *w) {
  w->stack.count = 0;
  for (uint32_t i = 0; i < w->nodes.count; i++) vec_push(w->scratch, &w->stack, w->nodes.items[i]);
  while (w->stack.count) {
    Inst *node = vec_last(&w->stack);
    uint32_t height = w->stack.count;
    bool done = map_get(w->members, node) != NULL;
    for (uint32_t j = 1; j < node->count && !done; j++)
      if (hands_on(node, j) && is_node(inst_arg(node, j)) && !map_get(w->members, inst_arg(node, j)))
        vec_push(w->scratch, &w->stack, inst_arg(node, j));
    if (w->stack.count > height) continue;
    if (!done) split_step(w, node);
    w->stack.count--;
  }
}

/* A member may itself be an extract from the web, so extracts only become copies until all have been visited. */
static void redirect_users(Web *w, Inst *node) {
  Module *m = w->module;
  Inst **members = map_get(w->members, node), *whole = NULL;
  for_each_use(use, node) {
    Inst *user = use->user;
    if (hands_on(user, operand_index(use))) continue;
    if (!is_member_read(user)) {
      Builder b = builder_after(m, node);
      if (!whole) whole = emit_ids(&b, OpCompositeConstruct, w->type, members, w->type->count);
      use_set(m, use, whole);
    } else if (user->count > 2) {
      use_set(m, use, members[inst_word(user, 1)]);
      inst_remove_operands(m, user, 1, 1);
    } else {
      inst_rewrite(m, user, OpCopyObject, OPERANDS(ID(members[inst_word(user, 1)])));
      vec_push(w->scratch, &w->stack, user);
    }
  }
  if (whole)
    for_each_mention(mention, node) use_set(m, mention, whole);
}

static bool is_splittable(Module *m, Inst *type) {
  return type->op == OpTypeStruct && type->count <= MAX_MEMBERS && type_allows(m, type, ROLE_CONSTANT);
}

static void split(Web *w) {
  Module *m = w->module;
  map_clear(w->members);
  for (uint32_t i = 0; i < w->sources.count; i++) split_source(w, w->sources.items[i]);
  for (uint32_t n = 0; n < w->nodes.count; n++) {
    Inst *phi = w->nodes.items[n], **members = phi->op == OpPhi ? new_members(w, phi) : NULL;
    if (members)
      for (uint32_t i = next_live(w, 0); i < w->type->count; i = next_live(w, i + 1))
        members[i] = add_phi(m, inst_block(phi), inst_arg(w->type, i), phi_count(phi));
  }
  split_steps(w);
  for (uint32_t n = 0; n < w->nodes.count; n++) {
    Inst *phi = w->nodes.items[n];
    if (phi->op != OpPhi) continue;
    for (uint32_t i = next_live(w, 0); i < w->type->count; i = next_live(w, i + 1)) {
      Inst *member = member_of(w, phi, i);
      for (uint32_t j = 0; j < phi_count(phi); j++)
        phi_add_input(m, member, member_of(w, phi_value(phi, j), i), phi_block(phi, j));
      if (is_splittable(m, member->type)) vec_push(w->scratch, &w->seeds, member);
    }
  }
  for (uint32_t n = 0; n < w->nodes.count; n++) redirect_users(w, w->nodes.items[n]);
  for (uint32_t n = 0; n < w->stack.count; n++) inst_replace(m, w->stack.items[n], inst_arg(w->stack.items[n], 0));
  for (uint32_t n = 0; n < w->nodes.count; n++) inst_remove(m, w->nodes.items[n]);
  for (uint32_t n = 0; n < w->sources.count; n++)
    if (w->sources.items[n]->op == OpCompositeConstruct && !w->sources.items[n]->uses)
      inst_remove(m, w->sources.items[n]);
}

void split_carried_structs(Shaper *s) {
  Web w = {s->module, s->scratch};
  for_each_block(block, s->fn)
    for_each_phi(phi, block)
      if (is_splittable(s->module, phi->type)) vec_push(s->scratch, &w.seeds, phi);
  if (!w.seeds.count) return;
  w.seen = map_new(s->scratch);
  w.members = map_new(s->scratch);
  for (uint32_t i = 0; i < w.seeds.count; i++) {
    if (map_number(w.seen, w.seeds.items[i])) continue;
    gather(&w, w.seeds.items[i]);
    if (!w.partial && splitting_pays(&w)) split(&w);
  }
}
