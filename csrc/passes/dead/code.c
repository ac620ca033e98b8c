/* Dead code within a function. Counting uses would miss cycles of phis, stores to locals that only feed each other, and
 * loops that compute nothing.
 *
 * One backward walk marks as dead what has no effect and no live user further on. What turns out to be needed after
 * all, by way of a back edge, a variable or a construct, is revived. So live code, which is most of it, is touched
 * once.
 *
 * With structured control flow, a construct is live if it holds something live, and then so is each way out of it.
 * A dead one becomes a branch from its header to its merge block. Without structure every branch stays.
 */
#include "passes/dead/dead.h"
#include "passes/flow/flow.h"
#include "passes/memory/memory.h"

typedef struct Link {
  Inst *inst;
  struct Link *next;
} Link;

typedef struct Marker {
  Module *m;
  Arena *scratch;
  NodeMap *dependents; /* What lives when a node does: a local's stores, and the branches that a header governs. */
  bool *is_needed;     /* For each header, by number. */
  InstVec dead, revived;
  BlockVec needed;
} Marker;

static bool is_dead(const Inst *inst) { return inst->flags & INST_MARKED; }

static void revive(Marker *k, Inst *inst) {
  if (!is_dead(inst)) return;
  inst->flags &= ~INST_MARKED;
  vec_push(k->scratch, &k->revived, inst);
}

static void presume_dead(Marker *k, Inst *inst, const Inst *owner) {
  inst->flags |= INST_MARKED;
  vec_push(k->scratch, &k->dead, inst);
  if (!owner) return;
  Link *link = arena_alloc(k->scratch, sizeof *link);
  *link = (Link){inst, map_get(k->dependents, owner)};
  map_put(k->dependents, owner, link);
}

static void revive_dependents(Marker *k, const Inst *owner) {
  for (const Link *link = map_get(k->dependents, owner); link; link = link->next) revive(k, link->inst);
}

/* The headers that decide whether, and how often, a block's code runs, and that own its branch. */
static Block *code_governor(Block *block) {
  return block->flow->loop && block->flow->loop->header == block && block_merge(block) ? block : block->flow->construct;
}
static Block *branch_governor(Block *block) { return block_merge(block) ? block : block->flow->construct; }

static void need(Marker *k, Block *header) {
  if (!header || k->is_needed[header->flow->number]) return;
  k->is_needed[header->flow->number] = true;
  vec_push(k->scratch, &k->needed, header);
}

static void keep_construct(Marker *k, Block *header) {
  const Inst *merge = block_merge(header);
  need(k, header->flow->construct);
  revive_dependents(k, &header->inst);
  for (uint32_t i = 0; k->m->structured && i < (merge->op == OpLoopMerge ? 2U : 1U); i++)
    if (inst_target(merge, i) != header)
      for_each_edge_into(edge, inst_target(merge, i)) need(k, branch_governor(edge_source(edge)));
}

static inline void keep_inputs(Marker *k, const Inst *inst) {
  for_each_arg(arg, inst) {
    if (arg->op != OpLabel) revive(k, arg);
    else if (inst->op == OpPhi) need(k, branch_governor(as_block(arg)));
  }
  if (inst_is(inst, TRAIT_VARIABLE)) revive_dependents(k, inst);
}

static void settle(Marker *k) {
  while (k->needed.count || k->revived.count) {
    if (k->needed.count) {
      keep_construct(k, vec_pop(&k->needed));
      continue;
    }
    const Inst *inst = vec_pop(&k->revived);
    need(k, inst_is(inst, TRAIT_TERMINATOR) ? branch_governor(inst_block(inst)) : code_governor(inst_block(inst)));
    keep_inputs(k, inst);
  }
}

/* A phi that the walk has yet to reach revives its own inputs. */
static bool has_live_user(const Inst *inst, const Block *block) {
  for (const Operand *use = inst->uses; use; use = use->next) {
    const Inst *user = use->user;
    if (is_dead(user)) continue;
    if (user->op != OpPhi || as_block(user->parent)->flow->number > block->flow->number) return true;
  }
  return false;
}

/* The local that is all that `inst` changes, or NULL. */
static Inst *written_local(const Inst *inst, uint32_t effects) {
  bool only_writes_operand = inst->op == OpStore || inst->op == OpCopyMemory || inst->op == OpCopyMemorySized ||
                             inst->op == OpLifetimeStart || inst->op == OpLifetimeStop;
  Inst *root = only_writes_operand && !(effects & EFFECT_OBSERVED) ? pointer_root(inst_arg(inst, 0)) : NULL;
  return root && inst_is(root, TRAIT_VARIABLE) && root->parent ? root : NULL;
}

static bool has_effect(Marker *k, Inst *inst, const Inst **owner) {
  uint32_t effects = inst_effects(k->m, inst);
  /* A loop may be waiting for another invocation's write. */
  if (effects & EFFECT_VARIES && effects & EFFECT_READS && inst->uses && inst_block(inst)->flow->loop) return true;
  return effects & EFFECTS_LASTING && !(*owner = written_local(inst, effects));
}

static void visit_terminator(Marker *k, Block *block) {
  Inst *terminator = block->body.last;
  const Inst *merge = block_merge(block);
  Block *governor = branch_governor(block);
  bool leaves = !successor_count(block) && terminator->op != OpUnreachable;
  /* A construct cannot become a branch to a merge block that nothing reaches, so it goes only with the one around it.
   */
  bool is_sealed = merge && !is_reachable(inst_target(merge, 0));
  Block *around = is_sealed && merge->op == OpSelectionMerge ? block->flow->construct : NULL;
  if (around && !k->is_needed[around->flow->number] && !k->is_needed[block->flow->number])
    presume_dead(k, terminator, &around->inst);
  else if (leaves || !k->m->structured || is_sealed) need(k, governor);
  if (governor && !k->is_needed[governor->flow->number] && terminator->op != OpBranch)
    presume_dead(k, terminator, &governor->inst);
}

static void visit_block(Marker *k, Block *block) {
  visit_terminator(k, block);
  bool holds_live = false;
  for (Inst *inst = block->body.last->prev; inst; inst = inst->prev) {
    const Inst *owner = NULL;
    if (!has_live_user(inst, block)) {
      if (inst_is(inst, TRAIT_DEBUG | TRAIT_MERGE)) continue;
      if (!has_effect(k, inst, &owner)) {
        presume_dead(k, inst, owner);
        continue;
      }
    }
    holds_live = true;
    if (inst_is(inst, TRAIT_VARIABLE)) revive_dependents(k, inst);
  }
  for_each_phi(phi, block)
    if (!is_dead(phi)) keep_inputs(k, phi);
  if (holds_live) need(k, code_governor(block));
  settle(k);
}

/* Blocks inside a dead construct are emptied too, so that none is left using what was removed. */
static bool cut_dead_constructs(Module *m, const Flow *flow, const bool *is_needed) {
  Block *end = NULL;
  for (uint32_t i = 0; i < flow->reached; i++) {
    Block *block = flow->order.items[i];
    const Inst *merge = block_merge(block);
    bool is_inside = block->flow->construct && !is_needed[block->flow->construct->flow->number];
    if (!is_inside && (!merge || is_needed[i])) continue;
    Builder b = {m, block, NULL, block->body.last->position};
    if (is_inside) hand_on_debug_values(m, block, end);
    else end = inst_target(merge, 0);
    remove_terminator(m, block);
    if (is_inside) emit(&b, OpUnreachable, NULL, NULL, 0);
    else emit_branch(&b, end);
  }
  return end != NULL;
}

void remove_dead_code(Module *m, Function *fn, PassCall *call) {
  if (!(call->work & WORK_DEAD_CODE)) return;
  PassCall prune = {.work = WORK_UNREACHABLE_BLOCKS};
  const Flow *flow = require_flow(m, fn);
  if (flow->preorder.count != flow->order.count) {
    simplify_flow(m, fn, &prune);
    flow = require_flow(m, fn);
  }
  Arena *scratch = scratch_open(m);
  Marker k = {m, scratch, map_new(scratch), NEW(scratch, bool, flow->order.count)};
  for (uint32_t i = flow->order.count; i-- > 0;) visit_block(&k, walk_to(&flow->order, i, -1));
  for (uint32_t i = 0; i < k.dead.count; i++)
    if (is_dead(k.dead.items[i]) && !inst_is(k.dead.items[i], TRAIT_TERMINATOR)) inst_remove(m, k.dead.items[i]);
  bool cut = cut_dead_constructs(m, flow, k.is_needed);
  for (uint32_t i = 0; i < k.dead.count; i++) k.dead.items[i]->flags &= ~INST_MARKED;
  scratch_close(scratch);
  if (cut) simplify_flow(m, fn, &prune);
}

void remove_all_dead(Module *m, PassCall *call) {
  PassCall functions = {.work = call->work & WORK_DEAD_FUNCTIONS};
  remove_dead_globals(m, &functions);
  PassCall globals = {.work = WORK_FORWARD};
  simplify_globals(m, &globals);
  for_each_function(fn, m)
    if (entry_block(fn)) remove_dead_code(m, fn, call);
  remove_dead_globals(m, call);
}
