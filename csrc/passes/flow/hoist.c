/* Where two paths compute the same value and neither dominates the other, it is computed once, where they part.
 *
 * That adds nothing to any path if both arms of a branch compute it, or if one arm does and so does the code after the
 * selection. Otherwise it is speculation, and each block has one budget for that.
 */
#include "passes/flow/shaper.h"

typedef struct Facts {
  const Inst *first_lasting; /* Its first instruction with a lasting effect, once that is needed. */
  Block *exit;               /* The exit that every path from here reaches, or NULL. */
  Block *anchor;             /* The highest dominator that is always followed by this block. */
  uint32_t spent;            /* Of the speculation budget. */
  bool stops, complete;      /* It may end the invocation; as a header, every path from it reaches its merge block. */
} Facts;

typedef struct Hoister {
  Shaper *shaper;
  Facts *facts; /* By block number; NULL until needed. */
  Table seen;
  BlockVec path; /* The dominators of the current block, and last the block. */
} Hoister;

static Facts *facts_of(const Hoister *h, const Block *block) { return &h->facts[block->flow->number]; }

/* Whether the invocation may end, or change what it does, before the terminator. */
static bool may_stop(Module *m, const Block *block) {
  for (const Inst *inst = block->body.first; inst; inst = inst->next) {
    uint32_t possible = op_info(inst_op(inst))->effects;
    if ((possible & (EFFECT_OBSERVED | EFFECT_BOUND)) == EFFECT_OBSERVED && (inst_effects(m, inst) & EFFECT_OBSERVED))
      return true;
  }
  return false;
}

static const Inst *first_lasting(const Hoister *h, const Block *block) {
  Facts *facts = facts_of(h, block);
  if (facts->first_lasting) return facts->first_lasting;
  const Inst *inst = block->body.first;
  while (inst != block->body.last && !(inst_effects(h->shaper->module, inst) & EFFECTS_LASTING)) inst = inst->next;
  return facts->first_lasting = inst;
}

static void find_exit(const Hoister *h, const Block *block, Facts *facts) {
  if (facts->stops || heads_loop(block)) return;
  for (uint32_t i = 0; i < successor_count(block); i++) {
    Block *target = successor(block, i), *exit = is_exit(h->shaper, target) ? target : facts_of(h, target)->exit;
    facts->exit = i == 0 || exit == facts->exit ? exit : NULL;
  }
  const Inst *merge = selection_merge(block);
  if (!merge) return;
  facts->complete = facts->exit == inst_target(merge, 0);
  facts->exit = facts->complete ? facts_of(h, facts->exit)->exit : NULL;
}

static void find_facts(Hoister *h) {
  Shaper *s = h->shaper;
  const Flow *flow = s->fn->flow;
  h->facts = NEW(s->scratch, Facts, flow->order.count);
  for (uint32_t i = flow->reached; i-- > 0;) {
    h->facts[i].stops = may_stop(s->module, walk_to(&flow->order, i, -1));
    find_exit(h, flow->order.items[i], &h->facts[i]);
  }
  for (uint32_t i = 0; i < flow->preorder.count; i++) {
    Block *block = walk_to(&flow->preorder, i, 1), *parent = immediate_dominator(block);
    bool follows = parent && !facts_of(h, parent)->stops &&
                   (facts_of(h, parent)->complete ? merging_at(s, block) == selection_merge(parent)
                                                  : jump_target(parent) == block && sole_predecessor(block));
    facts_of(h, block)->anchor = follows ? facts_of(h, parent)->anchor : block;
  }
}

/* Whether nothing before it in its block bears on its result, or on whether it runs. */
static bool is_unhindered(const Hoister *h, const Inst *inst, uint32_t effects) {
  const Facts *facts = facts_of(h, inst_block(inst));
  if (!(effects & EFFECT_READS) && !(effects && facts->stops)) return true;
  return inst_precedes(inst, first_lasting(h, inst_block(inst)));
}

/* Whether it is a computation that needs nothing from its own block. */
static inline bool is_candidate(const Inst *inst) {
  uint32_t allowed = EFFECT_UNSAFE | (inst->op == OpLoad ? EFFECT_READS : 0);
  if (!inst->type || !inst->count || (op_info(inst_op(inst))->effects & ~allowed)) return false;
  for_each_arg(arg, inst)
    if (arg->parent == inst->parent) return false;
  return true;
}

/* Twins share their operands. */
static bool may_have_twin(const Inst *inst) {
  for_each_arg(arg, inst)
    if (has_one_use(arg)) return false;
  return true;
}

static uint64_t value_hash(const Inst *inst) {
  return operands_hash(hash_mix(inst->op, inst->type->index), inst->operands, inst->count);
}

static TableSlot *find_twin(const Hoister *h, const Inst *inst, uint64_t hash) {
  for_each_match(slot, &h->seen, hash) {
    const Inst *other = slot->item;
    if (other->op == inst->op && other->type == inst->type && other->count == inst->count &&
        operands_equal(other->operands, inst->operands, inst->count))
      return slot;
  }
  return NULL;
}

static void remember(Hoister *h, Inst *inst) {
  uint64_t hash = value_hash(inst);
  TableSlot *slot = find_twin(h, inst, hash);
  if (slot) slot->item = inst;
  else table_add(h->shaper->scratch, &h->seen, hash, inst);
}

/* The deepest dominator of the current block that dominates `other`, which was visited earlier. */
static Block *parting_block(const Hoister *h, const Block *other) {
  uint32_t low = 0, high = h->path.count - 1;
  while (low < high) {
    uint32_t middle = (low + high + 1) / 2;
    if (dominates(h->path.items[middle], other)) low = middle;
    else high = middle - 1;
  }
  return h->path.items[low];
}

static bool are_both_arms(const Block *fork, const Block *a, const Block *b) {
  return successor_count(fork) == 2 && a != b && sole_predecessor(a) == fork && sole_predecessor(b) == fork;
}

/* Hoisted code stands last in its block, which is how a later run can tell what the budget has been spent on. */
static uint32_t already_speculated(Module *m, const Block *fork) {
  const Inst *branch = fork->body.last;
  uint32_t cost = 0;
  for (const Inst *inst = branch->prev; inst && inst != inst_arg(branch, 0) && cost < SPECULATION_BUDGET;
       inst = inst->prev) {
    if (is_debug(inst) || inst_is(inst, TRAIT_MERGE)) continue;
    if (!can_speculate(m, inst)) break;
    cost += inst_cost(m, inst);
  }
  return cost;
}

static bool may_hoist(Hoister *h, Inst *earlier, const Inst *inst, const Block *fork, uint32_t effects) {
  Module *m = h->shaper->module;
  const Block *a = inst_block(earlier), *b = inst_block(inst);
  if ((effects & EFFECT_READS) && !are_both_arms(fork, a, b)) return false;
  if (!h->facts) find_facts(h);
  if (!is_unhindered(h, earlier, effects) || !is_unhindered(h, inst, effects)) return false;
  const Loop *loop = fork->flow->loop;
  if (loop && !(loop_contains(loop, a) && loop_contains(loop, b))) return false;
  const Block *anchor = facts_of(h, b)->anchor;
  if (dominates(anchor, fork)) return true;
  if (is_convergent(m, inst) || is_convergent(m, earlier)) return false;
  if ((effects & EFFECT_READS) || are_both_arms(fork, facts_of(h, a)->anchor, anchor)) return true;
  Facts *facts = facts_of(h, fork);
  if (!can_speculate(m, inst)) return false;
  if (!facts->spent && inst_cost(m, inst)) facts->spent = already_speculated(m, fork);
  if (inst_cost(m, inst) && facts->spent + inst_cost(m, inst) > SPECULATION_BUDGET) return false;
  facts->spent += inst_cost(m, inst);
  allow_wrapping(m, earlier);
  return true;
}

/* Returns whether `earlier` now stands for `inst`. */
static bool share(Hoister *h, Inst *earlier, Inst *inst) {
  Module *m = h->shaper->module;
  Block *old = inst_block(earlier), *fork = parting_block(h, old);
  if (old == inst_block(inst) || !can_merge_decorations(earlier, inst)) return false;
  uint32_t effects = inst_effects(m, inst) | inst_effects(m, earlier);
  if (effects & ~(uint32_t)(EFFECT_UNSAFE | EFFECT_READS)) return false;
  if (fork == old ? effects & EFFECT_READS : !may_hoist(h, earlier, inst, fork, effects)) return false;
  merge_decorations(m, earlier, inst);
  if (fork != old) {
    Builder b = builder_at_end(m, fork);
    builder_insert(&b, earlier);
    for_each_use(use, earlier)
      if (inst_block(use->user) == old && is_candidate(use->user)) remember(h, use->user);
  }
  inst_replace(m, inst, earlier);
  return true;
}

void hoist_common_code(Shaper *s) {
  const Flow *flow = require_flow(s->module, s->fn);
  Hoister h = {s};
  table_reserve(s->scratch, &h.seen, flow->preorder.count);
  for (uint32_t i = 0; i < flow->preorder.count; i++) {
    Block *block = walk_to(&flow->preorder, i, 1);
    while (h.path.count && vec_last(&h.path) != immediate_dominator(block)) h.path.count--;
    vec_push(s->scratch, &h.path, block);
    /* What this block computes is at hand in all that are still to come. */
    bool dominates_rest = block->flow->values.size == flow->preorder.count - i;
    if (dominates_rest && !h.seen.count) continue;
    for_each_inst(inst, block) {
      if (!is_candidate(inst) || !may_have_twin(inst)) continue;
      uint64_t hash = value_hash(inst);
      TableSlot *slot = find_twin(&h, inst, hash);
      if (!slot && !dominates_rest) table_add(s->scratch, &h.seen, hash, inst);
      else if (slot && !share(&h, slot->item, inst)) slot->item = inst;
    }
  }
}
