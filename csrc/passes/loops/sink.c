/* Code sinking: access chains and loads move down to the latest block that dominates their uses and is in their loop.
 */
#include "passes/loops/loops.h"

typedef struct Sinker {
  Module *module;
  Arena *scratch;
  bool surveyed;
  bool any_buffer_changes; /* The module synchronizes on buffers, or writes to one that it does not name. */
  NodeMap *written;        /* Variables. */
} Sinker;

static bool orders_buffers(const Inst *inst) {
  if (inst->op != OpControlBarrier && inst->op != OpMemoryBarrier && !inst_is(inst, TRAIT_ATOMIC)) return true;
  /* A comparing exchange has a second semantics, which is never the stronger. */
  uint64_t semantics;
  if (!constant_bits(inst_arg(inst, inst->op == OpMemoryBarrier ? 1 : 2), &semantics)) return true;
  return semantics & MemorySemanticsUniformMemory &&
         semantics & (MemorySemanticsAcquire | MemorySemanticsRelease | MemorySemanticsAcquireRelease |
                      MemorySemanticsSequentiallyConsistent);
}

static void note_write(Sinker *sinker, Inst *pointer) {
  if (pointer_space(pointer) != SPACE_BUFFER && pointer_space(pointer) != SPACE_ANY) return;
  Inst *root = pointer_root(pointer);
  if (inst_is(root, TRAIT_VARIABLE) && is_distinct_root(sinker->module, root)) map_add(sinker->written, root);
  else sinker->any_buffer_changes = true;
}

static void note_effects(Sinker *sinker, const Inst *inst) {
  if (inst->op == OpFunctionCall && entry_block(call_target(inst))) return;
  uint32_t effects = op_info(inst_op(inst))->effects;
  if (effects & EFFECT_ORDERS) sinker->any_buffer_changes |= orders_buffers(inst);
  if (!(effects & EFFECT_WRITES) || inst->op == OpAtomicLoad) return;
  /* A texel buffer may be a view of a storage buffer. */
  sinker->any_buffer_changes |= inst->op == OpImageWrite;
  for_each_arg(arg, inst)
    if (arg->type && type_is_pointer(arg->type) && !is_function(arg)) note_write(sinker, arg);
}

static bool is_unwritten_buffer(Sinker *sinker, Inst *pointer) {
  const Inst *root = pointer_root(pointer);
  if (!inst_is(root, TRAIT_VARIABLE) || pointer_space(pointer) != SPACE_BUFFER) return false;
  if (!sinker->surveyed)
    for_each_function(fn, sinker->module)
      for_each_block(block, fn)
        for_each_inst(inst, block) note_effects(sinker, inst);
  sinker->surveyed = true;
  return !sinker->any_buffer_changes && !map_number(sinker->written, root);
}

static bool can_sink(Sinker *sinker, const Inst *inst) {
  uint32_t effects = inst_effects(sinker->module, inst) & ~(uint32_t)EFFECT_UNSAFE;
  return !effects || (effects == EFFECT_READS && is_unwritten_buffer(sinker, inst_arg(inst, 0)));
}

/* NULL if a use is in a dead block. */
static Block *latest_block(const Inst *inst) {
  Block *home = inst_block(inst), *first = NULL, *last = NULL;
  for_each_use(use, inst) {
    Block *block = use_block(use);
    if (block == home || !is_reachable(block)) return NULL;
    if (!first || block->flow->values.enter < first->flow->values.enter) first = block;
    if (!last || block->flow->values.enter > last->flow->values.enter) last = block;
  }
  Block *block = common_dominator(first, last);
  while (block->flow->loop != home->flow->loop) {
    const Loop *loop = block->flow->loop;
    block = immediate_dominator(loop && !loop_contains(loop, home) ? loop->header : block);
  }
  return block == home ? NULL : block;
}

static void sink_in(Sinker *sinker, Function *fn) {
  const Flow *flow = require_flow(sinker->module, fn);
  for (uint32_t i = flow->irreducible ? 0 : flow->preorder.count; i--;)
    for (Inst *inst = flow->preorder.items[i]->body.last, *previous; inst; inst = previous) {
      previous = inst->prev;
      if (!inst->uses || (inst->op != OpLoad && !inst_is(inst, TRAIT_ACCESS_CHAIN))) continue;
      Block *block = latest_block(inst);
      if (!block || !can_sink(sinker, inst)) continue;
      Builder b = builder_at_start(sinker->module, block);
      builder_insert(&b, inst);
    }
}

void sink_code(Module *m, PassCall *call) {
  (void)call;
  Arena *scratch = scratch_open(m);
  Sinker sinker = {m, scratch, .written = map_new(scratch)};
  for_each_function(fn, m)
    if (entry_block(fn) && next_block(entry_block(fn))) sink_in(&sinker, fn);
  scratch_close(scratch);
}
