/* Jump threading: an edge that decides the branch of the block that it leads to goes straight to the outcome.
 *
 * In a shader the outcome must be somewhere that the edge may lead: an exit, a return, or a part of a selection that
 * can become one with the selection before it.
 *
 *     f = a && g(); if (f) X     =>     if (a) { if (g()) X }
 *
 * It pays only if the branch, or the meeting of ways before it, goes.
 */
#include "passes/flow/repair.h"
#include "passes/flow/shaper.h"

enum { MAX_EDGES = 16, MAX_TEST_DEPTH = 3 };

typedef enum Route { ROUTE_STAYS, ROUTE_DIRECT, ROUTE_RETURN } Route;

typedef struct Edge {
  Block *source;
  Block *outcome; /* NULL if it is not known. */
  bool undefined; /* Any outcome will do. */
  Route route;
} Edge;

typedef struct Thread {
  Shaper *shaper;
  Block *join;
  Block *decider; /* The join, or the continue target that follows it. */
  Block *header;  /* The selection that ends at the join, if the join's own can become part of it. */
  Edge edges[MAX_EDGES];
  uint32_t count;
  Block *rest; /* The outcome for the edges that stay, if they agree. */
  uint32_t staying;
} Thread;

static bool is_phi_of(const Inst *value, const Block *block) {
  return value->op == OpPhi && inst_block(value) == block;
}

static Inst *value_on_edge(const Thread *t, Inst *value, const Block *source) {
  return is_phi_of(value, t->join) ? phi_input(value, source) : value;
}

/* Whether the edge tells the bits of `value`. */
static bool evaluate(const Thread *t, Inst *value, const Block *source, uint32_t depth, uint64_t *bits) {
  const Block *fork = immediate_dominator(t->join);
  bool is_local = inst_block(value) == t->join || inst_block(value) == t->decider;
  uint64_t other;
  if (is_local && depth < MAX_TEST_DEPTH && value->op == OpLogicalNot) {
    if (!evaluate(t, inst_arg(value, 0), source, depth + 1, &other)) return false;
    *bits = !other;
    return true;
  }
  if (is_local && depth < MAX_TEST_DEPTH && (value->op == OpIEqual || value->op == OpINotEqual)) {
    if (!constant_bits(inst_arg(value, 1), &other) || !evaluate(t, inst_arg(value, 0), source, depth + 1, bits))
      return false;
    *bits = (*bits == other) == (value->op == OpIEqual);
    return true;
  }
  value = value_on_edge(t, value, source);
  if (constant_bits(value, bits)) return true;
  if (source->body.last->op == OpBranchConditional && inst_arg(source->body.last, 0) == value) fork = source;
  if (fork->body.last->op != OpBranchConditional || inst_arg(fork->body.last, 0) != value) return false;
  uint32_t side = side_taken(fork, source, t->join);
  *bits = side == 0;
  return side < 2;
}

/* Returns whether any outcome is known. */
static bool find_outcomes(Thread *t) {
  const Inst *branch = t->decider->body.last;
  bool any = false;
  for_each_edge_into(use, t->join) {
    Block *source = edge_source(use);
    uint32_t i = 0;
    while (i < t->count && t->edges[i].source != source) i++;
    if (i < t->count) continue;
    /* A back edge, or one that another threading has made. */
    if (t->count == MAX_EDGES || !source->flow || source->flow->number >= t->join->flow->number) return false;
    Edge *edge = &t->edges[t->count++];
    Inst *selector = value_on_edge(t, inst_arg(branch, 0), source);
    uint64_t bits;
    *edge = (Edge){source, .undefined = is_undef(selector)};
    if (branch->op == OpSwitch) edge->outcome = successor_for(branch, selector);
    else if (evaluate(t, inst_arg(branch, 0), source, 0, &bits)) edge->outcome = successor(t->decider, !bits);
    any |= edge->outcome != NULL;
  }
  return any;
}

static bool is_loop_header(const Block *block) {
  return heads_loop(block) || (block->flow && block->flow->loop && block->flow->loop->header == block);
}

/* Whether a selection could be made of the edge's source, with a return as its one arm. */
static bool can_return_from(const Thread *t, const Edge *edge) {
  const Block *source = edge->source;
  if (edge->outcome->body.last->op != OpReturn || !is_empty(edge->outcome) || source->flow->in_continue) return false;
  if (jump_target(source)) return true;
  if (!is_bare_conditional(source) || !t->shaper->headroom) return false;
  const Block *other = successor(source, successor(source, 0) == t->join);
  return !has_role(t->shaper, other) && sole_predecessor(other);
}

/* Whether the edge is the only one into the arm that it decides for, now that it is to lead there itself. */
static bool can_enter_arm(const Thread *t, const Edge *edge) {
  if (!jump_target(edge->source) && edge->source != t->header) return false;
  for (uint32_t i = 0; i < t->count; i++)
    if (&t->edges[i] != edge && (!t->edges[i].outcome || t->edges[i].outcome == edge->outcome)) return false;
  return !is_exit(t->shaper, edge->outcome);
}

static bool can_lead_directly(const Thread *t, const Edge *edge) {
  const Shaper *s = t->shaper;
  const Block *outcome = edge->outcome;
  const Inst *ended = merging_at(s, t->join), *exited = merging_at(s, outcome);
  if (branches_to(edge->source, outcome) || is_loop_header(outcome)) return false;
  if (!s->module->structured) return true;
  if (t->header && (exited == selection_merge(t->join) || can_enter_arm(t, edge))) return true;
  if (!is_exit(s, outcome) || (exited && exited->parent == &t->decider->inst)) return false;
  if (ended && ended->op == OpLoopMerge) return false;
  /* From inside a selection one can leave a loop, but not its continue construct; from inside an `if`, a switch too. */
  if (!exited) return can_meet_at(t->shaper, outcome);
  if (exited->op == OpLoopMerge) return !dominates_structurally(inst_target(exited, 1), edge->source);
  return exited->next->op == OpSwitch && ended && ended->next->op != OpSwitch;
}

/* Returns whether the routes pay. */
static bool choose_routes(Thread *t) {
  bool agree = true;
  uint32_t new_selections = 0;
  t->staying = 0;
  t->rest = NULL;
  for (uint32_t i = 0; i < t->count; i++) {
    Edge *edge = &t->edges[i];
    edge->route = !edge->outcome               ? ROUTE_STAYS
                  : can_lead_directly(t, edge) ? ROUTE_DIRECT
                  : can_return_from(t, edge)   ? ROUTE_RETURN
                                               : ROUTE_STAYS;
    new_selections += edge->route == ROUTE_RETURN && !jump_target(edge->source);
    if (edge->route != ROUTE_STAYS) continue;
    t->staying++;
    agree &= edge->undefined || (edge->outcome && (!t->rest || t->rest == edge->outcome));
    if (edge->outcome) t->rest = edge->outcome;
  }
  if (!agree) t->rest = NULL;
  /* A selection around a return costs about what the branch did. */
  return (t->staying <= 1 || t->rest) && new_selections <= 1;
}

/* Without its merge instruction, the join must be a plain step on an arm's spine. */
static bool can_share_merge(const Thread *t) {
  for (uint32_t i = 0; i < t->count; i++) {
    const Edge *edge = &t->edges[i];
    if (edge->route == ROUTE_STAYS && !jump_target(edge->source) && edge->source != t->header) return false;
  }
  const Block *end = inst_target(selection_merge(t->join), 0);
  return t->staying == 0 || (t->staying == 1 && (t->rest || branches_to(t->join, end)));
}

static bool is_routed_to(const Thread *t, const Block *target) {
  for (uint32_t i = 0; i < t->count; i++)
    if (t->edges[i].route != ROUTE_STAYS && t->edges[i].outcome == target) return true;
  return false;
}

/* Whether only the edges that stay lead to `block`. */
static bool is_behind_join(const Thread *t, const Block *block) {
  for (uint32_t i = 0; i < MIN(successor_count(t->decider), 2U); i++) {
    const Block *arm = successor(t->decider, i);
    if (arm->flow && block->flow && !is_routed_to(t, arm) && sole_predecessor(arm) && dominates(arm, block))
      return true;
  }
  return false;
}

/* Whether the rerouted edges can do without what `block` computes. */
static bool can_be_skipped(const Thread *t, const Block *block) {
  for_each_inst(inst, block) {
    if (inst->op == OpPhi && (block != t->join || (inst->flags & (INST_NON_UNIFORM | INST_OPAQUE)))) return false;
    if (inst->op == OpPhi || is_debug(inst) || inst_is(inst, TRAIT_MERGE | TRAIT_TERMINATOR)) continue;
    if (inst_effects(t->shaper->module, inst) & (EFFECTS_LASTING | EFFECT_CONVERGENT)) return false;
    for_each_use(use, inst) {
      const Block *user = inst_block(use->user);
      if (user != t->join && user != t->decider && !(user && is_behind_join(t, use_block(use)))) return false;
    }
  }
  return true;
}

/* The phi will have a definition on each rerouted edge too, so its uses read a local that every edge sets. */
static void demote_phi(const Thread *t, Temporaries *temporaries, Inst *phi) {
  Module *m = t->shaper->module;
  Inst *local = NULL;
  for_each_use(use, phi) {
    Block *block = use_block(use);
    if (!block || block == t->join || block == t->decider) continue;
    if (!local) local = add_temporary(temporaries, phi->type);
    Builder b = use->user->op == OpPhi ? builder_at_end(m, block) : builder_before(m, use->user);
    use_set(m, use, emit_load(&b, local));
  }
  if (local && (phi->flags & INST_RELAXED)) decorate(m, local, WHOLE, DecorationRelaxedPrecision, NULL, 0);
  for (uint32_t i = 0; local && i < phi_count(phi); i++) {
    Builder b = builder_at_end(m, phi_block(phi, i));
    emit_store(&b, local, phi_value(phi, i));
  }
}

static void lead_directly(const Thread *t, const Edge *edge) {
  Shaper *s = t->shaper;
  Module *m = s->module;
  Block *source = edge->source;
  /* A case may not be an outer construct's exit. */
  if (m->structured && source->body.last->op == OpSwitch) source = split_edge(m, source, t->join);
  for_each_phi(phi, edge->outcome) phi_add_input(m, phi, value_on_edge(t, phi_input(phi, t->decider), source), source);
  phis_forget(m, t->join, source);
  retarget(m, source, t->join, edge->outcome);
}

static void return_early(const Thread *t, const Edge *edge) {
  Shaper *s = t->shaper;
  Block *source = edge->source;
  if (!jump_target(source)) {
    if (s->module->structured) add_selection_merge(s, source, successor(source, successor(source, 0) == t->join));
    s->headroom -= s->headroom != 0;
    source = split_edge(s->module, source, t->join);
  }
  phis_forget(s->module, t->join, source);
  inst_rewrite(s->module, source->body.last, OpReturn, NULL, 0);
}

/* Gives the branch a constant, for pruning to fold. */
static void decide_branch(const Thread *t) {
  Module *m = t->shaper->module;
  Inst *branch = t->decider->body.last;
  if (branch->op == OpBranchConditional) {
    inst_set_arg(m, branch, 0, make_constant(m, inst_arg(branch, 0)->type, successor(t->decider, 0) == t->rest));
    return;
  }
  for (uint32_t i = 0; i < t->count; i++)
    if (t->edges[i].route == ROUTE_STAYS && t->edges[i].outcome)
      inst_set_arg(m, branch, 0, value_on_edge(t, inst_arg(branch, 0), t->edges[i].source));
}

static void reroute(const Thread *t, Temporaries *temporaries) {
  Shaper *s = t->shaper;
  if (t->staying < t->count)
    for_each_phi(phi, t->join) demote_phi(t, temporaries, phi);
  for (uint32_t i = 0; i < t->count; i++) {
    if (t->edges[i].route == ROUTE_DIRECT) lead_directly(t, &t->edges[i]);
    else if (t->edges[i].route == ROUTE_RETURN) return_early(t, &t->edges[i]);
  }
  if (t->rest) decide_branch(t);
  if (t->header) {
    Block *end = inst_target(selection_merge(t->join), 0);
    drop_merge(s, selection_merge(t->join));
    set_merge_operand(s, selection_merge(t->header), 0, end);
    if (t->rest || !t->staying) keep_successor(s, t->join, t->rest ? t->rest : successor(t->join, 0));
  }
  s->cut_off = true;
}

static bool ends_two_way_selection(const Block *block) {
  return selection_merge(block) && block->body.last->op == OpBranchConditional;
}

static bool plan_thread(Thread *t) {
  const Shaper *s = t->shaper;
  Block *next = jump_target(t->join);
  /* A case that another falls into has to keep its place. */
  if (s->module->structured && !has_role(s, t->join)) return false;
  t->decider = next && continuing_at(s, next) && !heads_loop(next) && sole_predecessor(next) ? next : t->join;
  if (successor_count(t->decider) < 2 || is_constant(inst_arg(t->decider->body.last, 0)) || !find_outcomes(t))
    return false;
  const Inst *ended = merging_at(s, t->join);
  if (s->module->structured && ended && ends_two_way_selection(inst_block(ended)) && ends_two_way_selection(t->join))
    t->header = inst_block(ended);
  if (!t->header || !choose_routes(t) || !can_share_merge(t)) {
    t->header = NULL;
    if (!choose_routes(t)) return false;
  }
  return t->staying == t->count ||
         (can_be_skipped(t, t->join) && (t->decider == t->join || can_be_skipped(t, t->decider)));
}

/* Threadings that touch the same blocks wait for another round, since the analysis no longer holds for them. */
static bool is_untouched(const Shaper *s, const Block *join) {
  if (map_number(s->marks, &join->inst) || map_number(s->marks, &immediate_dominator(join)->inst)) return false;
  for_each_edge_into(edge, join)
    if (map_number(s->marks, &edge_source(edge)->inst)) return false;
  return true;
}

uint32_t thread_jumps(Shaper *s) {
  uint32_t count = 0;
  const Flow *flow = s->flow = require_flow(s->module, s->fn);
  s->convergent_loops = NULL;
  Temporaries temporaries = {s->module, s->fn, s->scratch};
  map_clear(s->marks);
  for (uint32_t i = 1; i < flow->reached; i++) {
    Block *join = walk_to(&flow->order, i, 1);
    if (!is_reachable(join) || sole_predecessor(join) || is_loop_header(join) || !is_untouched(s, join)) continue;
    Thread t = {s, join};
    if (!plan_thread(&t) || (t.staying == t.count && !t.rest)) continue;
    map_add(s->marks, &t.join->inst);
    map_add(s->marks, &t.decider->inst);
    for (uint32_t j = 0; j < successor_count(t.decider); j++) map_add(s->marks, &successor(t.decider, j)->inst);
    reroute(&t, &temporaries);
    count++;
  }
  if (!count) return 0;
  prune_blocks(s);
  promote_temporaries(&temporaries);
  return count;
}
