/* Fission: an innermost loop becomes two over the same range, each with a share of its work.
 *
 * Counters, conditions and cheap functions of them are shared: each loop computes them anew. The other instructions
 * fall into groups, joined by their values and by the conditions that depend on changing memory. Dependences through
 * memory order the groups, and the loop is cut where that order allows.
 */
#include "analysis/dependence.h"
#include "analysis/pressure.h"
#include "passes/loops/loops.h"
#include "passes/loops/region.h"
#include "support/bits.h"

enum { MAX_GROUPS = 256, GROUP_WORDS = MAX_GROUPS / 64 };

/* An instruction of the loop, or a stretch: a choice and the blocks that run only for some of its outcomes. */
typedef struct Node {
  Inst *inst;           /* NULL for a stretch. */
  struct Node *stretch; /* That decides whether it runs, or for a phi, what it takes. */
  struct Node *leader;  /* Of its group, by union and find. */
  struct Node *members, *next_member;
  uint32_t group; /* For a leader, from 1; 0 if nothing needs the group. */
  bool tainted;   /* It could come out differently in another loop. */
  bool exits;     /* It decides whether the loop goes on, so both loops need it. */
  bool shared, root, needed;
} Node;

typedef struct Splitter {
  Region *region;
  uint32_t max_pressure;
  NodeMap *unread, *nodes;
  NodeMap *open; /* For each block, the stretch that is open after it. */
  Node *all;
  uint32_t count, group_count;
  AccessVec accesses;
  VEC(Node *) work;
  uint64_t follows[MAX_GROUPS][GROUP_WORDS]; /* For each group, those that may not run in a later loop. */
  uint64_t early[GROUP_WORDS];               /* The groups of the first loop. */
} Splitter;

static Node *node_of(const Splitter *splitter, const Inst *inst) { return map_get(splitter->nodes, inst); }
static void push(Splitter *splitter, Node *node) { vec_push(splitter->region->scratch, &splitter->work, node); }

/* After a return or kill, the second loop would not make up for the iterations that came before. */
static bool only_breaks(const Region *region) {
  for (uint32_t i = 0; i < region->blocks.count; i++)
    if (!successor_count(region->blocks.items[i]) && is_reachable(region->blocks.items[i])) return false;
  return region->exit && region->exit_count;
}

static bool is_used_later(const Region *region, const Inst *inst) {
  for_each_use(use, inst)
    if (!in_loop(region->loop, inst_block(use->user))) return true;
  return false;
}

static Node *add_node(Splitter *splitter, Inst *inst, Node *stretch) {
  Node *node = &splitter->all[splitter->count++];
  *node = (Node){inst, stretch, node};
  if (!inst) return node;
  map_put(splitter->nodes, inst, node);
  node->root = is_used_later(splitter->region, inst);
  if (!stretch) return node;
  node->next_member = stretch->members;
  stretch->members = node;
  return node;
}

/* Returns the stretch that is open after it. */
static Node *add_terminator(Splitter *splitter, Block *block, Node *stretch) {
  Inst *last = block->body.last;
  bool exits = branches_to(block, splitter->region->exit);
  if (last->op == OpBranchConditional || last->op == OpSwitch) {
    if (!stretch && !(exits && last->op == OpBranchConditional)) stretch = add_node(splitter, NULL, NULL);
    add_node(splitter, last, stretch)->exits = exits;
  }
  if (stretch) stretch->exits |= exits;
  return stretch;
}

static void add_nodes(Splitter *splitter) {
  Region *region = splitter->region;
  map_clear(splitter->nodes);
  splitter->all = NEW(region->scratch, Node, region->size);
  splitter->count = 0;
  map_clear(splitter->open);
  for (uint32_t i = 0; i < region->blocks.count; i++) {
    Block *block = region->blocks.items[i];
    /* Not that of the block before it: an arm that only breaks may come after the one that goes on. */
    Node *stretch = is_reachable(block) ? map_get(splitter->open, &immediate_dominator(block)->inst) : NULL;
    for_each_inst(inst, block) {
      if (inst->op != OpPhi && dominates(block, region->latch)) stretch = NULL;
      if (inst == block->body.last) map_put(splitter->open, &block->inst, add_terminator(splitter, block, stretch));
      else if (!is_debug(inst) && !inst_is(inst, TRAIT_MERGE)) add_node(splitter, inst, stretch);
    }
  }
}

/* A later choice may jump into an earlier one's arm that breaks, and so end the loop without being seen to. */
static bool stretches_are_apart(const Splitter *splitter) {
  const Region *region = splitter->region;
  for (uint32_t i = 0; i < region->blocks.count; i++) {
    const Block *block = region->blocks.items[i];
    if (!is_reachable(block) || dominates(block, region->latch)) continue;
    const Node *stretch = map_get(splitter->open, &immediate_dominator(block)->inst);
    for_each_edge_into(edge, block)
      if (is_reachable(edge_source(edge)) && map_get(splitter->open, &edge_source(edge)->inst) != stretch) return false;
  }
  return true;
}

static void taint(Splitter *splitter, Node *node) {
  if (!node || node->tainted) return;
  node->tainted = true;
  push(splitter, node);
}

static void spread_taint(Splitter *splitter) {
  const AccessVec *accesses = &splitter->accesses;
  for (const Access *access = accesses->items; access < accesses->items + accesses->count; access++) {
    Node *node = node_of(splitter, access->inst);
    node->root |= access->writes;
    Distances distances;
    for (uint32_t i = 0; i < accesses->count && !node->tainted; i++)
      if (access->writes || find_dependence(splitter->region->module, access, &accesses->items[i], &distances))
        taint(splitter, node);
  }
  while (splitter->work.count) {
    Node *node = vec_pop(&splitter->work);
    for (Node *member = node->members; member; member = member->next_member) taint(splitter, member);
    if (!node->inst) continue;
    if (inst_is(node->inst, TRAIT_TERMINATOR)) taint(splitter, node->stretch);
    for_each_use(use, node->inst) taint(splitter, node_of(splitter, use->user));
  }
}

static void need(Splitter *splitter, Node *node) {
  if (!node || node->needed) return;
  node->needed = true;
  push(splitter, node);
}

static void spread_need(Splitter *splitter) {
  while (splitter->work.count) {
    Node *node = vec_pop(&splitter->work);
    need(splitter, node->stretch);
    for (Node *member = node->members; member; member = member->next_member)
      if (inst_is(member->inst, TRAIT_TERMINATOR)) need(splitter, member);
    if (node->inst)
      for_each_arg(arg, node->inst) need(splitter, node_of(splitter, arg));
  }
}

static bool follows_from_shared(const Splitter *splitter, const Node *node) {
  Induction counter;
  if (node->inst->op == OpPhi) return find_induction(splitter->region->loop, node->inst, &counter);
  if (!can_speculate(splitter->region->module, node->inst)) return false;
  for_each_arg(arg, node->inst)
    if (node_of(splitter, arg) && !node_of(splitter, arg)->shared) return false;
  return true;
}

static void find_shared(Splitter *splitter) {
  for (Node *node = splitter->all; node < splitter->all + splitter->count; node++)
    if (!node->tainted && (!node->inst || inst_is(node->inst, TRAIT_TERMINATOR))) need(splitter, node);
  spread_need(splitter);
  for (Node *node = splitter->all; node < splitter->all + splitter->count; node++)
    node->shared = !node->tainted && (node->needed || follows_from_shared(splitter, node));
}

static Node *leader_of(Node *node) {
  while (node->leader != node) node = node->leader = node->leader->leader;
  return node;
}

static void join(Node *node, Node *other) {
  if (other && !other->shared) leader_of(node)->leader = leader_of(other);
}

/* One of the inputs of a phi after the loop that only one of the two loops can compute, or NULL. */
static Node *unshared_input(const Splitter *splitter, const Inst *phi) {
  for_each_arg(arg, phi)
    if (node_of(splitter, arg) && !node_of(splitter, arg)->shared) return node_of(splitter, arg);
  return NULL;
}

static bool find_groups(Splitter *splitter) {
  Node *end = splitter->all + splitter->count;
  for (Node *node = splitter->all; node < end; node++) {
    if (node->shared || !node->inst || is_unread_store(splitter->unread, node->inst)) continue;
    join(node, node->stretch);
    for_each_arg(arg, node->inst) join(node, node_of(splitter, arg));
  }
  for_each_phi(phi, splitter->region->exit) {
    Node *first = unshared_input(splitter, phi);
    for_each_arg(arg, phi)
      if (first) join(first, node_of(splitter, arg));
  }
  splitter->group_count = 0;
  for (Node *node = splitter->all; node < end; node++) {
    if (!node->root || node->shared || leader_of(node)->group) continue;
    if (splitter->group_count == MAX_GROUPS) return false;
    leader_of(node)->group = ++splitter->group_count;
  }
  return splitter->group_count > 1;
}

static void order_groups(Splitter *splitter) {
  const AccessVec *accesses = &splitter->accesses;
  for (uint32_t i = 0; i < splitter->group_count; i++) {
    for (uint32_t word = 0; word < GROUP_WORDS; word++) splitter->follows[i][word] = 0;
    bitset_add(splitter->follows[i], i);
  }
  for (const Access *second = accesses->items; second < accesses->items + accesses->count; second++)
    for (const Access *first = accesses->items; first < second; first++) {
      uint32_t a = leader_of(node_of(splitter, first->inst))->group;
      uint32_t b = leader_of(node_of(splitter, second->inst))->group;
      Distances distances;
      if (!a || !b || a == b || !find_dependence(splitter->region->module, first, second, &distances)) continue;
      if (distances.greatest >= 0) bitset_add(splitter->follows[b - 1], a - 1);
      if (distances.least < 0) bitset_add(splitter->follows[a - 1], b - 1);
    }
  for (uint32_t via = 0; via < splitter->group_count; via++)
    for (uint32_t i = 0; i < splitter->group_count; i++)
      for (uint32_t word = 0; word < GROUP_WORDS && bitset_has(splitter->follows[i], via); word++)
        splitter->follows[i][word] |= splitter->follows[via][word];
}

/* Takes groups, each with all that it must follow, until about half are taken. */
static bool choose_early_groups(Splitter *splitter) {
  uint32_t taken = 0;
  for (uint32_t word = 0; word < GROUP_WORDS; word++) splitter->early[word] = 0;
  for (uint32_t i = 0; i < splitter->group_count && 2 * taken < splitter->group_count; i++) {
    uint32_t then = 0;
    for (uint32_t j = 0; j < splitter->group_count; j++)
      then += bitset_has(splitter->early, j) || bitset_has(splitter->follows[i], j);
    if (then == splitter->group_count) continue;
    for (uint32_t word = 0; word < GROUP_WORDS; word++) splitter->early[word] |= splitter->follows[i][word];
    taken = then;
  }
  return taken > 0;
}

static bool is_early(const Splitter *splitter, Node *node) {
  return node && !node->shared && leader_of(node)->group && bitset_has(splitter->early, leader_of(node)->group - 1);
}

static bool has_its_operands(const Splitter *splitter, const Node *node) {
  for_each_arg(arg, node->inst)
    if (node_of(splitter, arg) && !node_of(splitter, arg)->needed) return false;
  return !node->stretch || node->stretch->needed;
}

/* Strips the loop that region->copies leads to of all that its share of the roots does not need. */
static void keep_share(Splitter *splitter, bool early) {
  Region *region = splitter->region;
  Node *end = splitter->all + splitter->count;
  for (Node *node = splitter->all; node < end; node++) node->needed = false;
  for (Node *node = splitter->all; node < end; node++)
    if (node->exits || (node->root && !node->shared && is_early(splitter, node) == early)) need(splitter, node);
  for_each_phi(phi, region->exit)
    for_each_arg(arg, phi)
      if (is_early(splitter, unshared_input(splitter, phi)) == early) need(splitter, node_of(splitter, arg));
  spread_need(splitter);
  for (Node *node = end; node-- > splitter->all;) {
    if (!node->inst || node->needed) continue;
    /* A debugger may still read the variable. */
    if (is_unread_store(splitter->unread, node->inst) && has_its_operands(splitter, node)) continue;
    Inst *inst = map_or_self(region->copies, node->inst);
    if (inst_is(inst, TRAIT_TERMINATOR)) fix_choice(region->module, inst_block(inst), false);
    else inst_remove(region->module, inst);
  }
}

static void split(Splitter *splitter) {
  Region *region = splitter->region;
  Module *m = region->module;
  LoopCopy copy = copy_loop(region);
  enter_copy_first(region, &copy);
  Builder b = builder_at_end(m, copy.exit);
  emit_branch(&b, region->preheader);
  keep_share(splitter, true);
  for_each_phi(phi, region->exit) {
    Inst *twin = map_get(region->copies, phi);
    if (is_early(splitter, unshared_input(splitter, phi))) inst_replace(m, phi, twin);
    else inst_remove(m, twin);
  }
  map_clear(region->copies);
  keep_share(splitter, false);
}

/* Both loops must end at the same point, and what leaves them must do so through a phi. */
static bool can_end_alike(const Splitter *splitter) {
  for (const Node *node = splitter->all; node < splitter->all + splitter->count; node++) {
    if (node->exits && node->tainted) return false;
    if (node->root && node->inst->uses && !type_allows(splitter->region->module, node->inst->type, ROLE_PHI))
      return false;
  }
  return true;
}

static bool try_splitting(Region *region, void *context) {
  Splitter *splitter = context;
  Module *m = region->module;
  splitter->region = region;
  splitter->accesses.count = 0;
  if (!region->loop->innermost || !survey_loop(region) || !only_breaks(region)) return false;
  if (register_pressure(m, &region->loop, 1) <= splitter->max_pressure || !has_room(region, region->size)) return false;
  if (!collect_accesses(m, region->loop, splitter->unread, region->scratch, &splitter->accesses)) return false;
  add_nodes(splitter);
  if (!stretches_are_apart(splitter)) return false;
  spread_taint(splitter);
  if (!can_end_alike(splitter)) return false;
  find_shared(splitter);
  if (!find_groups(splitter)) return false;
  order_groups(splitter);
  if (!choose_early_groups(splitter) || !open_loop(region, false)) return false;
  split(splitter);
  return true;
}

void split_loops(Module *m, Function *fn, PassCall *call) {
  if (!require_flow(m, fn)->loops.count) return;
  Arena *scratch = scratch_open(m);
  Splitter *splitter = NEW(scratch, Splitter, 1);
  splitter->max_pressure = (uint32_t)MIN(pass_number(call, 0, 1), UINT32_MAX);
  splitter->unread = map_new(scratch);
  splitter->nodes = map_new(scratch);
  splitter->open = map_new(scratch);
  transform_loops(m, fn, &(LoopTransform){try_splitting, splitter, WORK_DEAD_BRANCHES});
  scratch_close(scratch);
}
