/* Removes constructs that exist only to be broken out of: switches without cases, and loops that never repeat.
 *
 *     do { if (c) { X; break; } Y } while (false)     =>     if (c) X else Y
 *
 * A selection may leave only through its own merge block, so each one that holds a break gets a new merge block at the
 * wrapper's end, and takes in what followed it. That works where its old merge block is dead or has one edge, or only
 * leads to the wrapper's end itself; and it pays for the first two or three.
 */
#include "passes/flow/shaper.h"

/* What becomes of the old merge block of a selection that holds a break. */
typedef enum Fate { FATE_DEAD, FATE_ABSORBED, FATE_FORWARDED } Fate;

/* A selection in the wrapper. Number 0 is the wrapper itself. */
typedef struct Nest {
  Inst *merge;
  uint32_t parent;
  uint32_t arrival; /* The nest of an edge to its merge block; one other than itself if there is any. */
  bool holds_break;
  Fate fate;
  BlockVec breaks; /* The blocks in it, and in no deeper nest, that branch to the wrapper's end. */
} Nest;

/* A spine to walk; or, with no block, the point where all the arms of `nest` have been walked. */
typedef struct Task {
  Block *block;
  uint32_t nest;
} Task;

typedef struct Plan {
  Shaper *shaper;
  Arena *arena;
  Block *header, *end;
  VEC(Nest) nests;
  VEC(Task) tasks;
  bool impossible, breaks_through_switch;
} Plan;

bool is_wrapper(const Block *header) {
  const Inst *merge = block_merge(header), *branch = header->body.last;
  if (!merge) return false;
  if (merge->op != OpLoopMerge) return branch->op == OpSwitch && branch->count == 2;
  const Block *target = inst_target(merge, 1);
  return !has_edge_into(target) && jump_target(target) == header && is_empty(target);
}

static void note_break(Plan *p, Block *source, uint32_t nest) {
  BlockVec *breaks = &p->nests.items[nest].breaks;
  if (!breaks->count || vec_last(breaks) != source) vec_push(p->arena, breaks, source);
  for (; nest && !p->nests.items[nest].holds_break; nest = p->nests.items[nest].parent) {
    p->nests.items[nest].holds_break = true;
    p->breaks_through_switch |= p->nests.items[nest].merge->next->op == OpSwitch;
  }
}

/* Marks say which blocks have been queued, and which nest a merge instruction stands for. */
static void follow_edges(Plan *p, Block *block, uint32_t nest) {
  Shaper *s = p->shaper;
  for (uint32_t i = 0; i < successor_count(block); i++) {
    Block *target = successor(block, i);
    const Inst *merge = merging_at(s, target);
    uint32_t ended = merge ? (uint32_t)map_number(s->marks, merge) : 0;
    if (target == p->end) note_break(p, block, nest);
    else if (ended && ended != nest) p->nests.items[ended].arrival = nest;
    else if (is_exit(s, target)) continue;
    else if (map_add(s->marks, &target->inst)) vec_push(p->arena, &p->tasks, (Task){target, nest});
    /* A case cannot fall through from inside the selection that has taken in its end. */
    else if (nest && p->nests.items[nest].merge->next->op != OpSwitch) p->impossible = true;
  }
}

static void walk_block(Plan *p, Block *block, uint32_t nest) {
  Inst *merge = block_merge(block);
  bool breaks_elsewhere = block->body.last->op == OpSwitch && p->header->body.last->op == OpSwitch;
  if (merge && (merge->op == OpLoopMerge || breaks_elsewhere)) {
    vec_push(p->arena, &p->tasks, (Task){inst_target(merge, 0), nest});
    return;
  }
  if (merge) {
    uint32_t inner = p->nests.count;
    vec_push(p->arena, &p->nests, (Nest){merge, .parent = nest, .arrival = inner});
    map_put_number(p->shaper->marks, merge, inner);
    vec_push(p->arena, &p->tasks, (Task){NULL, nest = inner});
  }
  follow_edges(p, block, nest);
}

static void close_nest(Plan *p, uint32_t index) {
  Nest *nest = &p->nests.items[index];
  Block *header = inst_block(nest->merge), *old = inst_target(nest->merge, 0), *source = sole_predecessor(old);
  bool two_way = header->body.last->op == OpBranchConditional;
  uint32_t rest = nest->parent;
  if (nest->holds_break && !has_edge_into(old)) {
    nest->fate = FATE_DEAD;
    return;
  }
  if (nest->holds_break && two_way && source && (source == header || jump_target(source))) {
    nest->fate = FATE_ABSORBED;
    rest = nest->arrival;
  } else if (nest->holds_break) {
    nest->fate = FATE_FORWARDED;
    p->impossible |= jump_target(old) != p->end || (two_way && nest->arrival != index) || !can_forward(old);
    rest = index;
  }
  vec_push(p->arena, &p->tasks, (Task){old, rest});
}

static void make_plan(Plan *p) {
  map_clear(p->shaper->marks);
  vec_push(p->arena, &p->nests, (Nest){0});
  follow_edges(p, p->header, 0);
  while (p->tasks.count) {
    Task task = vec_pop(&p->tasks);
    if (task.block) walk_block(p, task.block, task.nest);
    else close_nest(p, task.nest);
  }
}

/* The first bare conditional that breaks from the wrapper's own spine. It will head a selection in its place. */
static Block *find_heir(const Plan *p) {
  const BlockVec *breaks = &p->nests.items[0].breaks;
  return breaks->count && breaks->items[0]->body.last->op == OpBranchConditional ? breaks->items[0] : NULL;
}

/* Whether the new merge blocks and their phis cost no more than the wrapper. Takes the nesting that they need. */
static bool pays(const Plan *p, bool restructure) {
  uint32_t phis = 0, cost = 0, holders = 0, deeper = 0;
  for_each_phi(phi, p->end) phis++;
  for (uint32_t i = 1; i < p->nests.count; i++) {
    const Nest *nest = &p->nests.items[i];
    if (!nest->holds_break) continue;
    holders++;
    deeper += nest->fate == FATE_ABSORBED;
    cost += phis + (nest->fate == FATE_ABSORBED ? 2 : 0);
  }
  if (!holders) return true;
  /* Without an heir, the outermost merge block takes the place of the wrapper's. */
  bool inherited = find_heir(p) != NULL;
  uint32_t saved = (p->breaks_through_switch ? 7 : 3) + (inherited ? 0 : 2 + phis);
  deeper -= deeper && !inherited;
  if (!restructure || p->impossible || cost > saved || deeper > p->shaper->headroom) return false;
  p->shaper->headroom -= deeper;
  return true;
}

static void give_own_merge(Plan *p, Nest *nest) {
  Shaper *s = p->shaper;
  Block *old = inst_target(nest->merge, 0);
  Block *merge = split_predecessors(s->module, p->end, nest->breaks.items, nest->breaks.count);
  set_merge_operand(s, nest->merge, 0, merge);
  vec_push(p->arena, &p->nests.items[nest->parent].breaks, merge);
  if (nest->fate == FATE_DEAD) inst_remove(s->module, &old->inst);
  else if (nest->fate == FATE_FORWARDED && can_forward(old)) forward_block(s, old);
  else revisit(s, old);
  revisit(s, merge);
}

/* Removes the merge instruction, and a loop's dead continue target. */
static void drop_wrapper(Shaper *s, Block *header) {
  Module *m = s->module;
  Inst *merge = block_merge(header);
  Block *stub = merge->op == OpLoopMerge ? inst_target(merge, 1) : NULL;
  drop_merge(s, merge);
  if (stub) {
    remove_terminator(m, stub);
    inst_remove(m, &stub->inst);
    settle_phis(m, header);
  } else {
    inst_rewrite(m, header->body.last, OpBranch, OPERANDS(header->body.last->operands[1]));
  }
  revisit(s, header);
  for (uint32_t i = 0; i < successor_count(header); i++) revisit(s, successor(header, i));
}

/* A switch is the smaller wrapper, but cannot be left from inside another. */
static void turn_into_switch(Plan *p) {
  Shaper *s = p->shaper;
  Module *m = s->module;
  Block *body = successor(p->header, 0);
  drop_wrapper(s, p->header);
  inst_rewrite(m, p->header->body.last, OpSwitch, OPERANDS(ID(make_u32(m, 0)), LABEL(body)));
  add_selection_merge(s, p->header, p->end);
}

/* Without its loop, the header would be a plain block where several edges meet, which some modes forbid. */
static bool has_several_entries(const Shaper *s, const Block *header) {
  uint32_t edges = 0;
  for_each_edge_into(edge, header) edges++;
  return edges > 2 && !has_role(s, header);
}

bool unwrap(Shaper *s, Block *header, bool restructure) {
  bool is_loop = heads_loop(header);
  if (is_loop && has_several_entries(s, header)) return false;
  Plan p = {s, scratch_open(s->module), header, inst_target(block_merge(header), 0)};
  make_plan(&p);
  bool removable = pays(&p, restructure);
  if (removable) {
    Block *heir = find_heir(&p);
    for (uint32_t i = p.nests.count - 1; i > 0; i--)
      if (p.nests.items[i].holds_break) give_own_merge(&p, &p.nests.items[i]);
    drop_wrapper(s, header);
    if (heir) add_selection_merge(s, heir, p.end);
  } else if (restructure && is_loop && !p.breaks_through_switch && header->body.last->op == OpBranch) {
    turn_into_switch(&p);
  }
  scratch_close(p.arena);
  return removable;
}
