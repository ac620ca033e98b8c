/* Dead code within a function, found by marking what has an effect. Counting uses would miss cycles of phis, stores to
 * locals that only feed each other, and loops that compute nothing.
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
  NodeMap *dependents; /* What lives when a node does: a local's stores, and the plain branches in a construct. */
  InstVec work;
} Marker;

static inline void mark(Marker *k, Inst *inst) {
  if (inst->flags & INST_MARKED || !inst_block(inst)) return;
  inst->flags |= INST_MARKED;
  vec_push(k->scratch, &k->work, inst);
}

static void add_dependent(Marker *k, const Inst *owner, Inst *inst) {
  Link *link = arena_alloc(k->scratch, sizeof *link);
  *link = (Link){inst, map_get(k->dependents, owner)};
  map_put(k->dependents, owner, link);
}

/* The merge instruction of the construct that decides whether, and how often, the code in `block` runs. */
static Inst *governing_merge(const Block *block) {
  if (block->flow->loop && block->flow->loop->header == block) return block_merge(block);
  return block->flow->construct ? block_merge(block->flow->construct) : NULL;
}

static void mark_exits(Marker *k, const Inst *merge) {
  Block *header = inst_block(merge);
  mark(k, merge->next);
  if (header->flow->construct) mark(k, block_merge(header->flow->construct));
  for (uint32_t i = 0; i < (merge->op == OpLoopMerge ? 2U : 1U); i++)
    if (inst_target(merge, i) != header)
      for_each_edge_into(edge, inst_target(merge, i)) mark(k, edge->user);
}

static void propagate(Marker *k) {
  bool structured = k->m->structured;
  const Block *settled = NULL;
  while (k->work.count) {
    Inst *inst = vec_pop(&k->work);
    for (uint32_t i = 0; i < inst->count; i++) {
      Inst *arg = inst_arg(inst, i);
      if (arg) mark(k, inst->op == OpPhi && i % 2 ? as_block(arg)->body.last : arg);
    }
    uint32_t traits = op_info(inst_op(inst))->traits;
    if (traits & (TRAIT_VARIABLE | TRAIT_MERGE))
      for (const Link *link = map_get(k->dependents, inst); link; link = link->next) mark(k, link->inst);
    if (!structured) continue;
    const Block *block = as_block(inst->parent);
    if (block != settled && governing_merge(block)) mark(k, governing_merge(block));
    settled = block;
    if (traits & TRAIT_TERMINATOR && block_merge(block)) mark(k, inst->prev);
    if (inst == block_merge(block)) mark_exits(k, inst);
  }
}

static void seed_instruction(Marker *k, Inst *inst) {
  uint32_t effects = inst_effects(k->m, inst);
  /* A loop may be waiting for another invocation's write. */
  bool polls = effects & EFFECT_VARIES && effects & EFFECT_READS && inst->uses && inst_block(inst)->flow->loop;
  if (!(effects & EFFECTS_LASTING) && !polls) return;
  bool only_writes_operand = inst->op == OpStore || inst->op == OpCopyMemory || inst->op == OpCopyMemorySized ||
                             inst->op == OpLifetimeStart || inst->op == OpLifetimeStop;
  Inst *root = only_writes_operand && !(effects & EFFECT_OBSERVED) ? pointer_root(inst_arg(inst, 0)) : NULL;
  if (root && inst_is(root, TRAIT_VARIABLE) && root->parent) add_dependent(k, root, inst);
  else mark(k, inst);
}

static void seed_terminator(Marker *k, const Block *block) {
  Inst *terminator = block->body.last;
  Inst *merge = block_merge(block);
  if (!k->m->structured || block->flow->number >= block_function(block)->flow->reached) {
    if (merge) mark(k, merge);
    mark(k, terminator);
  } else if (merge) {
    /* Its merge block may hold nothing but OpUnreachable. */
    if (!is_reachable(inst_target(merge, 0))) mark(k, merge);
  } else if (block->flow->construct && (successor_count(block) || terminator->op == OpUnreachable)) {
    add_dependent(k, block_merge(block->flow->construct), terminator);
  } else {
    mark(k, terminator);
  }
}

static void seed(Marker *k, const Block *block) {
  for (Inst *inst = block->body.first; inst != block->body.last; inst = inst->next) {
    bool may_last = op_info(inst_op(inst))->effects & (EFFECTS_LASTING | EFFECT_READS) || inst->flags & INST_OPAQUE;
    if (may_last && inst != block_merge(block)) seed_instruction(k, inst);
  }
  seed_terminator(k, block);
}

/* Whether the block is inside a dead construct. Blocks come outer first, and a dead header has been cut by now. */
static bool is_cut_off(const Block *block, const NodeMap *dead_headers) {
  return block->flow->construct && map_number(dead_headers, &block->flow->construct->inst);
}

static bool sweep(Module *m, const Flow *flow, NodeMap *dead_headers) {
  bool cut = false;
  for (uint32_t i = 0; i < flow->order.count; i++) {
    Block *block = flow->order.items[i];
    Inst *merge = block_merge(block);
    bool is_dead_header = merge && !(merge->flags & INST_MARKED);
    for_each_inst(inst, block) {
      if (inst->flags & INST_MARKED) inst->flags &= ~INST_MARKED;
      else if (!inst_is(inst, TRAIT_DEBUG | TRAIT_TERMINATOR | TRAIT_MERGE)) inst_remove(m, inst);
    }
    bool is_inside = is_cut_off(block, dead_headers);
    if (!is_dead_header && !is_inside) continue;
    map_add(dead_headers, &block->inst);
    Builder b = {m, block, NULL, block->body.last->position};
    Block *after = is_inside ? NULL : inst_target(merge, 0);
    remove_terminator(m, block);
    if (after) emit_branch(&b, after);
    else emit(&b, OpUnreachable, NULL, NULL, 0);
    cut = true;
  }
  return cut;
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
  Marker k = {m, scratch, map_new(scratch)};
  for (uint32_t i = 0; i < flow->order.count; i++) seed(&k, flow->order.items[i]);
  propagate(&k);
  map_clear(k.dependents);
  bool cut = sweep(m, flow, k.dependents);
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
