/* Scalar replacement of values: splits the composites that phis carry into their members, where constants and unchanged
 * members are plain to see, and tags and counters can decide branches.
 *
 * A web is the phis, selects and inserts that hand one composite on to each other. It is split as a whole, if the
 * extracts, inserts and constructs that go outweigh the phis that come. A struct may also enter or leave it whole.
 */
#include "passes/values/fold.h"

enum { MAX_MEMBERS = 16 };

typedef struct Web {
  Module *module;
  Arena *scratch;
  NodeMap *seen, *members; /* The latter maps a composite to an array of its members. */
  InstVec seeds, nodes, sources, stack;
  Inst *type;
  uint32_t width;
  uint32_t number; /* What `seen` says of its nodes and sources. */
  bool refused;
  uint32_t live; /* A bit for each member that is read. */
} Web;

static bool is_node(const Inst *inst) {
  if (inst->flags & INST_OPAQUE) return false;
  if (inst->op == OpSelect) return inst_arg(inst, 0)->type->op == OpTypeBool;
  return inst->op == OpPhi || (inst->op == OpCompositeInsert && inst->count > 2);
}

/* Whether the operand hands the composite to the next node. */
static bool hands_on(const Inst *user, uint32_t operand) {
  if (!is_node(user)) return false;
  return user->op == OpPhi ? operand % 2 == 0 : user->op == OpSelect ? operand > 0 : operand == 1;
}

static bool is_member_read(const Inst *user) { return user->op == OpCompositeExtract && user->count > 1; }

static bool is_built(const Web *w, const Inst *value) {
  return value->op == OpCompositeConstruct && value->count == w->width;
}

static bool can_enter(const Web *w, const Inst *source) {
  if (is_built(w, source)) return !(source->flags & INST_OPAQUE);
  return w->type->op == OpTypeStruct && source->parent && !(source->flags & INST_DECORATED);
}

static void add(Web *w, Inst *value) {
  if (!value->parent && (is_constant(value) || is_undef(value))) return;
  uintptr_t web = map_number(w->seen, value);
  if (web == w->number) return;
  /* The members of one web can join it to another that has already been turned down. */
  w->refused |= is_node(value) ? web || value->type != w->type : !can_enter(w, value);
  if (w->refused) return;
  map_put_number(w->seen, value, w->number);
  InstVec *list = is_node(value) ? &w->nodes : &w->sources;
  vec_push(w->scratch, list, value);
}

static void gather(Web *w, Inst *seed) {
  w->nodes.count = w->sources.count = 0;
  w->type = seed->type;
  w->width = (uint32_t)type_member_count(seed->type);
  w->number++;
  w->refused = false;
  add(w, seed);
  for (uint32_t i = 0; i < w->nodes.count && !w->refused; i++) {
    Inst *node = w->nodes.items[i];
    for (uint32_t j = 0; j < node->count; j++)
      if (hands_on(node, j)) add(w, inst_arg(node, j));
    for_each_use(use, node) {
      if (hands_on(use->user, operand_index(use))) add(w, use->user);
      else w->refused |= w->type->op != OpTypeStruct && !is_member_read(use->user);
    }
  }
}

/* Also finds the live members. */
static bool splitting_pays(Web *w) {
  uint32_t merges = 0, gone = 0, added = 0;
  w->live = 0;
  for (uint32_t i = 0; i < w->nodes.count; i++) {
    const Inst *node = w->nodes.items[i];
    bool escapes = false, is_insert = node->op == OpCompositeInsert;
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
    if (escapes) w->live = (1U << w->width) - 1;
    added += escapes;
  }
  uint32_t live = (uint32_t)__builtin_popcount(w->live);
  for (uint32_t i = 0; i < w->sources.count; i++) {
    const Inst *source = w->sources.items[i];
    if (is_built(w, source)) gone += has_one_use(source);
    else added += live;
  }
  /* Lanes are better left together. */
  if (w->type->op == OpTypeVector) return merges * live < gone;
  /* About half of the new phis and selects turn out to have nothing to choose. */
  return added + merges * live / 2 <= gone;
}

static Inst **new_members(Web *w, const Inst *value) {
  Inst **members = NEW(w->scratch, Inst *, w->width);
  map_put(w->members, value, members);
  return members;
}

/* The first live member from `i` on, or the count. */
static uint32_t next_live(const Web *w, uint32_t i) {
  while (i < w->width && !(w->live >> i & 1)) i++;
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
  for (uint32_t i = next_live(w, 0); i < w->width; i = next_live(w, i + 1)) members[i] = emit_extract(&b, source, i);
}

static void split_step(Web *w, Inst *node) {
  Builder b = builder_before(w->module, node);
  Inst **members = new_members(w, node);
  for (uint32_t i = next_live(w, 0); i < w->width; i = next_live(w, i + 1)) {
    Inst *old = members[i] = member_of(w, inst_arg(node, 1), i);
    if (node->op == OpSelect) {
      Inst *other = member_of(w, inst_arg(node, 2), i);
      if (other == old) continue;
      members[i] = emit_select(&b, inst_arg(node, 0), old, other);
      copy_value_decorations(w->module, members[i], node);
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
      if (!whole) whole = emit_ids(&b, OpCompositeConstruct, w->type, members, w->width);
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

static bool may_start_web(Module *m, const Inst *phi) {
  if (type_member_count(phi->type) - 1 >= MAX_MEMBERS || !is_node(phi)) return false;
  /* Most phis are of vectors that are used whole, and one look shows it. */
  const Inst *user = phi->uses ? phi->uses->user : phi;
  return (phi->type->op == OpTypeStruct || is_member_read(user) || is_node(user)) &&
         type_allows(m, phi->type, ROLE_CONSTANT);
}

static void split(Web *w) {
  Module *m = w->module;
  map_clear(w->members);
  for (uint32_t i = 0; i < w->sources.count; i++) split_source(w, w->sources.items[i]);
  for (uint32_t n = 0; n < w->nodes.count; n++) {
    Inst *phi = w->nodes.items[n], **members = phi->op == OpPhi ? new_members(w, phi) : NULL;
    for (uint32_t i = next_live(w, 0); members && i < w->width; i = next_live(w, i + 1)) {
      members[i] = add_phi(m, inst_block(phi), type_member(w->type, i), phi_count(phi));
      members[i]->position = phi->position;
      copy_value_decorations(m, members[i], phi);
    }
  }
  split_steps(w);
  for (uint32_t n = 0; n < w->nodes.count; n++) {
    Inst *phi = w->nodes.items[n];
    if (phi->op != OpPhi) continue;
    for (uint32_t i = next_live(w, 0); i < w->width; i = next_live(w, i + 1)) {
      Inst *member = member_of(w, phi, i);
      for (uint32_t j = 0; j < phi_count(phi); j++)
        phi_add_input(m, member, member_of(w, phi_value(phi, j), i), phi_block(phi, j));
      if (member->type->op == OpTypeStruct && may_start_web(m, member)) vec_push(w->scratch, &w->seeds, member);
    }
  }
  for (uint32_t n = 0; n < w->nodes.count; n++) redirect_users(w, w->nodes.items[n]);
  for (uint32_t n = 0; n < w->stack.count; n++) inst_replace(m, w->stack.items[n], inst_arg(w->stack.items[n], 0));
  for (uint32_t n = 0; n < w->nodes.count; n++) inst_remove(m, w->nodes.items[n]);
  for (uint32_t n = 0; n < w->sources.count; n++)
    if (w->sources.items[n]->op == OpCompositeConstruct && !w->sources.items[n]->uses)
      inst_remove(m, w->sources.items[n]);
}

void split_webs(Module *m, Function *fn) {
  Web w = {m, scratch_open(m)};
  for_each_block(block, fn)
    for_each_phi(phi, block)
      if (may_start_web(m, phi)) vec_push(w.scratch, &w.seeds, phi);
  if (w.seeds.count) {
    w.seen = map_new(w.scratch);
    w.members = map_new(w.scratch);
  }
  for (uint32_t i = 0; i < w.seeds.count; i++) {
    if (map_number(w.seen, w.seeds.items[i])) continue;
    gather(&w, w.seeds.items[i]);
    if (!w.refused && splitting_pays(&w)) split(&w);
  }
  scratch_close(w.scratch);
}
