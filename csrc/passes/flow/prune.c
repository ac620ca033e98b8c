/* Folds branches on constants, and removes the blocks that nothing reaches.
 *
 * A dead block that a live header names stays as a stub: a continue target branches to its header, and a merge block is
 * OpUnreachable, except in a continue construct, where every path has to lead on to the back edge.
 */
#include "passes/flow/shaper.h"

enum { DEAD, LIVE, STUB };

typedef struct Pruner {
  Shaper *shaper;
  Arena *scratch;
  NodeMap *states;
  BlockVec live;
  BlockVec headers; /* The live blocks that have a merge instruction or end in a switch, outer before inner. */
  BlockVec folds;   /* Each block whose branch is decided, and then its target. */
  BlockVec thinned; /* Blocks with phis that lost a predecessor. */
} Pruner;

static uintptr_t state_of(const Pruner *p, const Block *block) { return map_number(p->states, &block->inst); }

/* Whether deciding for `target` would take the back edge from a loop. */
static bool drops_back_edge(const Block *block, const Block *target) {
  if (block->body.last->op != OpBranchConditional) return false;
  const Inst *loop = block_merge(successor(block, successor(block, 0) == target));
  return loop && loop->op == OpLoopMerge && inst_target(loop, 0) == target;
}

/* Such a branch is valid only because an earlier one names one of its targets. */
static bool splits_without_exit(const Shaper *s, const Block *block) {
  return is_bare_conditional(block) && successor(block, 0) != successor(block, 1) &&
         !has_role(s, successor(block, 0)) && !has_role(s, successor(block, 1));
}

static inline void reach(Pruner *p, Block *block) {
  if (map_add(p->states, &block->inst)) vec_push(p->scratch, &p->live, block);
}

static void forget(Pruner *p) {
  map_clear(p->states);
  p->live.count = p->headers.count = p->folds.count = p->thinned.count = 0;
}

/* Returns false, having found nothing, if folding is unsafe here. */
static bool find_live_blocks(Pruner *p, bool fold) {
  Shaper *s = p->shaper;
  bool structured = s->module->structured;
  reach(p, entry_block(s->fn));
  for (uint32_t i = 0; i < p->live.count; i++) {
    Block *block = p->live.items[i], *target = fold ? constant_successor(block) : NULL;
    if (terminator_prefix(block) || block->body.last->op == OpSwitch) vec_push(p->scratch, &p->headers, block);
    if (target && !(structured && drops_back_edge(block, target))) {
      vec_push(p->scratch, &p->folds, block);
      vec_push(p->scratch, &p->folds, target);
      reach(p, target);
      continue;
    }
    if (structured && splits_without_exit(s, block)) s->irregular = true;
    for (uint32_t j = 0; j < successor_count(block); j++) reach(p, successor(block, j));
  }
  if (!s->irregular || !p->folds.count) return true;
  forget(p);
  return false;
}

static void note_successors(Pruner *p, const Block *block) {
  for (uint32_t i = 0; i < successor_count(block); i++) {
    Block *target = successor(block, i);
    if (state_of(p, target) == LIVE && has_phis(target)) vec_push(p->scratch, &p->thinned, target);
  }
}

static void mark_stubs(Pruner *p) {
  Shaper *s = p->shaper;
  for (uint32_t i = 0; i < p->headers.count; i++) {
    Inst *merge = block_merge(p->headers.items[i]);
    for (uint32_t j = 0; merge && j < (merge->op == OpLoopMerge ? 2U : 1U); j++) {
      if (state_of(p, inst_target(merge, j)) != DEAD) continue;
      if (!s->module->structured) {
        drop_merge(s, merge);
        break;
      }
      map_put_number(p->states, inst_arg(merge, j), STUB);
    }
  }
}

/* Leaves just a branch to `target`, or OpUnreachable if that is NULL. */
static void make_stub(Module *m, Block *block, Block *target) {
  Inst *last = block->body.last;
  if (block->body.first == last && (target ? jump_target(block) == target : last->op == OpUnreachable)) return;
  remove_terminator(m, block);
  while (block->body.last) inst_remove(m, block->body.last);
  Builder b = builder_at_end(m, block);
  if (!target) {
    emit(&b, OpUnreachable, NULL, NULL, 0);
    return;
  }
  emit_branch(&b, target);
  phis_extend(m, target, block, NULL);
}

/* Given a dead continue target, the header's phis are trivial unless the loop has several entries. */
static void make_continue_stub(Module *m, Block *block, Block *header) {
  if (has_phis(header) && phi_count(header->body.first) == 1U + (phi_input(header->body.first, block) != NULL)) {
    phis_forget(m, header, block);
    settle_phis(m, header);
  }
  make_stub(m, block, header);
}

static void remove_dead_blocks(Pruner *p) {
  Shaper *s = p->shaper;
  Module *m = s->module;
  if (s->fn->flow_current && s->fn->flow->order.count == p->live.count) return;
  BlockVec dead = {0};
  for_each_block(block, s->fn)
    if (state_of(p, block) != LIVE) vec_push(p->scratch, &dead, block);
  for (uint32_t i = 0; i < dead.count; i++) {
    Block *block = dead.items[i];
    if (state_of(p, block) == STUB && block->body.first == block->body.last && block->body.last->op == OpBranch &&
        state_of(p, successor(block, 0)) != DEAD)
      continue;
    note_successors(p, block);
    if (block_merge(block)) drop_merge(s, block_merge(block));
    if (state_of(p, block) == STUB) make_stub(m, block, NULL);
    else remove_terminator(m, block);
  }
  /* Only now, so that no phi is replaced by a removed value. */
  for (uint32_t i = 0; i < dead.count; i++)
    if (state_of(p, dead.items[i]) == DEAD) inst_remove(m, &dead.items[i]->inst);
}

/* A decided switch first loses only its cases, since inner constructs may break out of it. */
static void cut_edges(Pruner *p, Block *block, Block *target) {
  Module *m = p->shaper->module;
  Inst *branch = block->body.last;
  if (branch->op == OpSwitch && branch->count == 2) return;
  note_successors(p, block);
  for (uint32_t i = 0; i < successor_count(block); i++)
    if (successor(block, i) != target) phis_forget(m, successor(block, i), block);
  if (branch->op == OpSwitch) inst_rewrite(m, branch, OpSwitch, OPERANDS(branch->operands[0], LABEL(target)));
  else inst_rewrite(m, branch, OpBranch, OPERANDS(LABEL(target)));
}

static void drop_decided_construct(Shaper *s, Block *block) {
  const Inst *branch = block->body.last, *merge = block_merge(block);
  if (branch->op == OpBranch && merge && merge->op == OpSelectionMerge) {
    release_selection(s, block, successor(block, 0));
  } else if (branch->op == OpBranch && merge && successor(block, 0) == inst_target(merge, 0)) {
    if (is_wrapper(block)) unwrap(s, block, false);
  } else if (branch->op == OpSwitch && branch->count == 2 && is_constant(inst_arg(branch, 0)) &&
             (s->work & WORK_DEAD_BRANCHES)) {
    if (s->module->structured) unwrap(s, block, false);
    else keep_successor(s, block, successor(block, 0));
  }
}

/* Where a dead merge block leads: on to the end of the construct around it, if that is part of a continue construct. */
static Block *onward_target(const Block *stub) {
  if (!stub->flow->in_continue) return NULL;
  Block *header = stub->flow->construct;
  const Inst *merge = block_merge(header);
  if (merge->op == OpLoopMerge && dominates_structurally(inst_target(merge, 1), stub)) return header;
  return inst_target(merge, 0);
}

static void finish_stubs(Pruner *p) {
  Shaper *s = p->shaper;
  Module *m = s->module;
  BlockVec stubs = {0};
  bool may_lead_on = false;
  for (uint32_t i = 0; i < p->headers.count; i++) {
    Block *header = p->headers.items[i];
    const Inst *merge = block_merge(header);
    if (!merge) continue;
    if (state_of(p, inst_target(merge, 0)) == STUB) vec_push(p->scratch, &stubs, inst_target(merge, 0));
    if (merge->op != OpLoopMerge) continue;
    Block *target = inst_target(merge, 1);
    if (state_of(p, target) == STUB) make_continue_stub(m, target, header);
    else may_lead_on |= terminator_prefix(target) || !branches_to(target, header);
  }
  if (stubs.count && may_lead_on) require_flow(m, s->fn);
  for (uint32_t i = 0; i < stubs.count; i++) {
    Block *target = may_lead_on ? onward_target(stubs.items[i]) : NULL;
    make_stub(m, stubs.items[i], target);
    if (target) s->irregular = true;
  }
}

/* Returns whether dropping a construct left its stub behind. */
static bool prune_once(Pruner *p, bool fold) {
  Shaper *s = p->shaper;
  if (!find_live_blocks(p, fold)) find_live_blocks(p, false);
  for (uint32_t i = 0; i < p->folds.count; i += 2) cut_edges(p, p->folds.items[i], p->folds.items[i + 1]);
  mark_stubs(p);
  remove_dead_blocks(p);
  for (uint32_t i = 0; i < p->thinned.count; i++) {
    Block *block = p->thinned.items[i];
    if (has_phis(block) && phi_count(block->body.first) == 1) settle_phis(s->module, block);
  }
  s->cut_off = false;
  for (uint32_t i = 0; i < p->headers.count; i++) drop_decided_construct(s, p->headers.items[i]);
  if (s->cut_off) return true;
  finish_stubs(p);
  return false;
}

void prune_blocks(Shaper *s) {
  Arena *scratch = scratch_open(s->module);
  Pruner p = {s, scratch, map_new(scratch)};
  while (prune_once(&p, (s->work & WORK_DEAD_BRANCHES) != 0)) forget(&p);
  scratch_close(scratch);
}
