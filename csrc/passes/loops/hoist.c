/* Invariant code motion: an instruction goes straight to the preheader of the outermost loop that it can leave.
 *
 * What is undefined for some operands, such as a division or a load with a variable index, leaves only loops that are
 * sure to run it. The presets ask the same of anything costly, and make no block for it.
 */
#include "passes/flow/shaper.h"
#include "passes/loops/loops.h"
#include "passes/loops/region.h"

/* How many loops an instruction climbs out of in one run; it bounds the cost in deep nests. */
enum { MAX_CLIMB = 64 };

typedef struct Hoister {
  Module *module;
  Arena *scratch;
  NodeMap *preheaders; /* Of headers. */
  NodeMap *homes;      /* For a preheader that was made here, the loop that it enters. */
  NodeMap *sure;       /* For an instruction or an inner loop's header, the loop that runs it whenever it is entered. */
  bool thrifty;
} Hoister;

/* The block that follows `block` in the first iteration, whatever happens; or NULL. */
static Block *sure_successor(const Loop *loop, const Block *block) {
  if (block->body.last->op == OpBranch) return successor(block, 0);
  Crossing crossing;
  if (block->body.last->op != OpBranchConditional || !find_crossing(loop, inst_arg(block->body.last, 0), &crossing))
    return NULL;
  return successor(block, !crossing.first);
}

static void mark_sure(Hoister *hoister, const Loop *loop) {
  Block *block = loop->header;
  do {
    for_each_inst(inst, block) {
      if (inst_is(inst, TRAIT_MERGE | TRAIT_TERMINATOR)) break;
      if (inst_effects(hoister->module, inst) & EFFECT_OBSERVED) return;
      if (inst->type && (op_info(inst_op(inst))->cost || is_plain_chain(inst)))
        map_put(hoister->sure, inst, (void *)loop);
    }
    Block *next = sure_successor(loop, block);
    if (!in_loop(loop, next) || next->flow->number <= block->flow->number) return;
    block = next;
  } while (block->flow->loop == loop);
  map_put(hoister->sure, &block->inst, (void *)loop);
}

static bool defines(const Hoister *hoister, const Loop *loop, const Inst *value) {
  const Block *block = inst_block(value);
  if (!block) return false;
  const Loop *entered = map_get(hoister->homes, &block->inst);
  return entered ? entered != loop && loop_contains(loop, entered->header) : in_loop(loop, block);
}

static bool depends_on(const Hoister *hoister, const Inst *inst, const Loop *loop) {
  for_each_arg(arg, inst)
    if (defines(hoister, loop, arg)) return true;
  return false;
}

/* A branch could lead straight to the header, so anything put here would cost a label and a branch as well. */
static bool is_dispensable(const Block *preheader) {
  const Block *before = sole_predecessor(preheader);
  return skip_debug(preheader->body.first) == preheader->body.last && before && ends_in_choice(before);
}

/* A block that runs exactly when the loop is entered, or NULL. */
static Block *ready_preheader(Hoister *hoister, const Loop *loop) {
  Block *preheader = map_get(hoister->preheaders, &loop->header->inst);
  if (!preheader) {
    preheader = find_preheader(loop);
    if (preheader && hoister->thrifty && is_dispensable(preheader)) preheader = NULL;
    map_put(hoister->preheaders, &loop->header->inst, preheader ? preheader : loop->header);
  }
  return preheader == loop->header ? NULL : preheader;
}

/* Sets `speculates` if the instruction may then run where it would not have. */
static const Loop *outermost_to_leave(Hoister *hoister, const Inst *inst, const Loop *loop, bool *speculates) {
  Module *m = hoister->module;
  if (!inst->type || inst->op == OpPhi || is_debug(inst) || depends_on(hoister, inst, loop)) return NULL;
  uint32_t effects = inst_effects(m, inst);
  if (effects & ~(uint32_t)EFFECT_UNSAFE) return NULL;
  bool harmless = hoister->thrifty ? can_speculate(m, inst) : is_harmless(m, inst);
  const Loop *found = NULL;
  const Inst *guard = inst;
  bool sure = true;
  for (uint32_t i = 0; i < MAX_CLIMB && loop && !depends_on(hoister, inst, loop); i++, loop = loop->parent) {
    sure = sure && map_get(hoister->sure, guard) == loop;
    if (!harmless && !sure) break;
    guard = &loop->header->inst;
    if (hoister->thrifty && !ready_preheader(hoister, loop)) continue;
    found = loop;
    *speculates = !sure;
  }
  return found;
}

static void hoist(Hoister *hoister, Inst *inst, const Loop *loop) {
  Block *preheader = ready_preheader(hoister, loop);
  if (!preheader) {
    preheader = require_preheader(hoister->module, loop, hoister->scratch);
    map_put(hoister->preheaders, &loop->header->inst, preheader);
    map_put(hoister->homes, &preheader->inst, (void *)loop);
  }
  Builder b = builder_at_end(hoister->module, preheader);
  builder_insert(&b, inst);
}

static void hoist_all(Module *m, Function *fn, bool thrifty) {
  const Flow *flow = require_flow(m, fn);
  if (!flow->loops.count) return;
  Arena *scratch = scratch_open(m);
  Hoister hoister = {m, scratch, map_new(scratch), map_new(scratch), map_new(scratch), thrifty};
  for (uint32_t i = 0; i < flow->loops.count; i++) mark_sure(&hoister, &flow->loops.items[i]);
  for (uint32_t i = 0; i < flow->reached; i++) {
    Block *block = walk_to(&flow->order, i, 1);
    if (!block->flow->loop || !is_reachable(block)) continue;
    for_each_inst(inst, block) {
      bool speculates = false;
      const Loop *loop = outermost_to_leave(&hoister, inst, block->flow->loop, &speculates);
      if (speculates) allow_wrapping(m, inst);
      if (loop) hoist(&hoister, inst, loop);
    }
  }
  scratch_close(scratch);
}

void hoist_invariants(Module *m, Function *fn, PassCall *call) {
  (void)call;
  hoist_all(m, fn, false);
}

void hoist_cheap_invariants(Module *m, Function *fn) { hoist_all(m, fn, true); }
