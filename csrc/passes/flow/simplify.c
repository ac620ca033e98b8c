/* Drives the rewrites of control flow.
 *
 * A sweep takes the blocks in structured order, so a construct is judged at its merge block, when all that is in it is
 * done, and a run of blocks is joined from the front, moving each instruction once. A rewrite queues the blocks that it
 * may have given a chance. Another sweep, from a new analysis, follows only where blocks were cut off or jumps
 * threaded.
 */
#include "passes/flow/shaper.h"

/* One threading can lead to the next, but fewer than one in this many blocks are not worth another sweep. */
enum { MAX_SWEEPS = 16, BLOCKS_PER_THREAD = 192 };

#define WORK_RESHAPING (WORK_ALL_FLOW & ~(WORK_DEAD_BRANCHES | WORK_UNREACHABLE_BLOCKS))

static bool may_restructure(const Shaper *s) {
  return (s->work & WORK_EMPTY_FLOW) && s->module->structured && !s->irregular;
}

static bool simplify_branch(Shaper *s, Block *block) {
  Opcode op = inst_op(block->body.last);
  if (op == OpBranchConditional && (s->work & WORK_EMPTY_FLOW) && simplify_conditional(s, block)) return true;
  if (!(s->work & WORK_IF_CONVERSION) || (op != OpBranchConditional && op != OpSwitch)) return false;
  /* Both need a successor that is done, and most calls are for the block that the sweep has just come to. */
  if (!is_visited(s, successor(block, 0)) && !is_visited(s, successor(block, op != OpSwitch))) return false;
  return convert_branch(s, block) || (op == OpBranchConditional && chain_conditions(s, block));
}

static void improve_block(Shaper *s, Block *block) {
  if ((s->work & WORK_MERGE_BLOCKS) && join_with_predecessor(s, block)) return;
  if ((s->work & WORK_EMPTY_FLOW) && bypass_empty_block(s, block)) return;
  if (may_restructure(s) && skip_empty_merge(s, block)) return;
  if (simplify_branch(s, block)) {
    revisit(s, block);
    return;
  }
  /* The block may have become an arm that its predecessor can take in, or joinable with its successor. */
  Block *source = sole_predecessor(block);
  if (source && source->body.last->op != OpBranch && simplify_branch(s, source)) revisit(s, source);
}

static void drain(Shaper *s) {
  while (s->pending.count) {
    Block *block = vec_pop(&s->pending);
    if (!inst_removed(&block->inst)) improve_block(s, block);
  }
}

static void close_construct(Shaper *s, Block *header) {
  if (!may_restructure(s)) return;
  if (heads_loop(header)) {
    simplify_latch(s, header);
  } else if (header->body.last->op == OpSwitch) {
    simplify_switch(s, header);
  }
  if (selection_merge(header) && extend_switch(s, header)) revisit(s, header);
  if (is_wrapper(header)) unwrap(s, header, true);
  else if (!heads_loop(header) && lift_arm(s, header)) revisit(s, header);
}

/* In a kernel, a merge instruction matters only for its hints. */
static void simplify_unstructured(Shaper *s, Block *block) {
  Inst *merge = block_merge(block);
  if (merge && !inst_word(merge, merge->op == OpLoopMerge ? 2 : 1)) drop_merge(s, merge);
  if (block->body.last->op == OpSwitch) simplify_switch(s, block);
}

static void visit(Shaper *s, Block *block) {
  if (!s->module->structured && (s->work & WORK_EMPTY_FLOW)) simplify_unstructured(s, block);
  if (s->work & (WORK_IF_CONVERSION | WORK_EMPTY_FLOW)) settle_phis(s->module, block);
  if (s->work & (WORK_IF_CONVERSION | WORK_SHARE_ARMS)) sink_common_code(s, block);
  /* Choices waited for the block where their ways meet. */
  if (!sole_predecessor(block))
    for_each_edge_into(edge, block) revisit(s, edge_source(edge));
  drain(s);
  if (!inst_removed(&block->inst) && merging_at(s, block)) {
    Block *header = inst_block(merging_at(s, block));
    if ((s->work & WORK_IF_CONVERSION) && selection_merge(header)) select_ready_inputs(s, header);
    close_construct(s, header);
  }
  revisit(s, block);
  drain(s);
}

/* Whether paths meet at some block that is no merge block, continue target, loop header or case. */
static bool has_plain_join(const Shaper *s) {
  for_each_block(block, s->fn) {
    if (has_role(s, block) || heads_loop(block) || sole_predecessor(block) || !has_edge_into(block)) continue;
    bool is_case = false;
    for_each_edge_into(edge, block) is_case |= edge->user->op == OpSwitch;
    if (!is_case) return true;
  }
  return false;
}

static void measure_nesting(Shaper *s) {
  uint32_t deepest;
  nesting_depths(s->scratch, s->flow, &deepest);
  s->headroom = NESTING_LIMIT - MIN(deepest, NESTING_LIMIT);
  s->in_switch = NEW(s->scratch, bool, s->flow->order.count);
  for (uint32_t i = 0; i < s->flow->reached; i++) {
    const Block *header = s->flow->order.items[i]->flow->construct;
    s->in_switch[i] = header && (header->body.last->op == OpSwitch || s->in_switch[header->flow->number]);
  }
}

static void sweep(Shaper *s) {
  s->flow = require_flow(s->module, s->fn);
  s->convergent_loops = NULL;
  if (may_restructure(s)) measure_nesting(s);
  s->pending.count = 0;
  for (s->visited = 0; s->visited < s->flow->reached;) {
    Block *block = walk_to(&s->flow->order, s->visited++, 1);
    if (!inst_removed(&block->inst)) visit(s, block);
  }
  s->visited = 0;
}

/* Returns whether that changed anything. */
static bool prune_if_cut_off(Shaper *s) {
  uint64_t before = s->module->edits;
  if (s->cut_off) prune_blocks(s);
  return s->module->edits != before;
}

static bool has_branches(const Function *fn) { return fn->blocks.first != fn->blocks.last; }

static void reshape(Shaper *s) {
  if (s->module->structured && has_plain_join(s)) s->irregular = true;
  if (s->work & WORK_SHARE_ARMS) hoist_common_code(s);
  bool threads = (s->work & WORK_THREAD_JUMPS) != 0;
  for (uint32_t round = 0; round < MAX_SWEEPS && has_branches(s->fn); round++) {
    sweep(s);
    if (round == 0 && threads && has_branches(s->fn)) use_known_conditions(s);
    if (prune_if_cut_off(s)) continue;
    uint32_t threaded = threads && !s->irregular && has_branches(s->fn) ? thread_jumps(s) : 0;
    if (!threaded) break;
    threads = threaded >= s->flow->order.count / BLOCKS_PER_THREAD;
  }
}

void simplify_flow(Module *m, Function *fn, PassCall *call) {
  if (!has_branches(fn) || !(call->work & WORK_ALL_FLOW)) return;
  Shaper s = shaper_open(m, fn, call->work);
  prune_blocks(&s);
  if ((s.work & WORK_RESHAPING) && has_branches(fn)) reshape(&s);
  shaper_close(&s);
}
