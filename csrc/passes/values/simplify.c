/* Folding, rules, value numbering and branch folding, together.
 *
 * Blocks are walked in preorder of the dominator tree, so operands are already simple when an instruction is reached.
 * Only what lies behind the walk, by way of a loop's phi, needs the worklist. When the same work was done on the
 * function before, only what has been edited since, and its users, is looked at.
 */
#include "eval/eval.h"
#include "passes/dead/dead.h"
#include "passes/flow/flow.h"
#include "passes/kernels/kernels.h"
#include "passes/memory/memory.h"
#include "passes/values/fold.h"
#include "rules/rules.h"

typedef struct Simplifier {
  Module *m;
  Work work;
  Arena *scratch;
  RuleRun rules;
  Numbers numbers;
  Table described;
  bool incremental;
  InstVec again, unused;
  uint32_t reached; /* The preorder number of the block that the walk is in. */
  bool revisiting;
  bool *dead_blocks; /* By number; NULL until a branch is found to be constant. */
} Simplifier;

enum { LARGEST_PHI_WEB = 12 };

static void remove_unused(Simplifier *s, Inst *inst) {
  for (;; inst = vec_pop(&s->unused)) {
    if (!inst_removed(inst)) {
      inst_remove(s->m, inst);
      for_each_arg(arg, inst) {
        if (!inst_block(arg)) continue;
        if (has_one_use(arg)) arg->uses->user->flags &= ~INST_SETTLED;
        if (!arg->uses && !inst_is(arg, TRAIT_VARIABLE) && is_removable(s->m, arg))
          vec_push(s->scratch, &s->unused, arg);
      }
    }
    if (!s->unused.count) return;
  }
}

static bool is_behind(const Simplifier *s, const Inst *inst) {
  const Block *block = inst_block(inst);
  return block && block->flow->values.enter - 1 < s->reached;
}

static void replace(Simplifier *s, Inst *inst, Inst *value) {
  for_each_use(use, inst)
    if ((s->revisiting || use->user->op == OpPhi) && use->user != inst && is_behind(s, use->user))
      vec_push(s->scratch, &s->again, use->user);
  inst_replace_uses(s->m, inst, value);
  remove_unused(s, inst);
}

static bool is_dead_edge(const Simplifier *s, const Block *from, const Block *to) {
  if (!is_reachable(from) || s->dead_blocks[from->flow->number]) return true;
  const Block *taken = constant_successor(from);
  return taken && taken != to;
}

/* The one value that enters a small web of phis which otherwise only feed each other, as in nested loops. */
static Inst *sole_web_input(Inst *phi) {
  Inst *web[LARGEST_PHI_WEB] = {phi};
  uint32_t count = 1;
  Inst *sole = NULL;
  for (uint32_t at = 0; at < count; at++) {
    for (uint32_t i = 0; i < phi_count(web[at]); i++) {
      Inst *input = phi_value(web[at], i);
      uint32_t known = 0;
      while (known < count && web[known] != input) known++;
      if (known < count || input == sole) continue;
      bool is_inner = input->op == OpPhi && dominates(inst_block(phi), inst_block(input));
      if (is_inner && count < LARGEST_PHI_WEB) web[count++] = input;
      else if (sole || is_inner) return NULL;
      else sole = input;
    }
  }
  return sole;
}

static Inst *fold_phi(Simplifier *s, Inst *phi) {
  Block *block = inst_block(phi);
  Inst *sole = NULL;
  Inst *undefined = NULL;
  for (uint32_t i = 0; i < phi_count(phi); i++) {
    Inst *input = phi_value(phi, i);
    if (input == phi || input == sole || !is_reachable(phi_block(phi, i))) continue;
    if (s->dead_blocks && is_dead_edge(s, phi_block(phi, i), block)) continue;
    if (is_any_value(s->m, input) && !input->parent) {
      undefined = input;
    } else if (sole) {
      sole = block->flow->loop && block->flow->loop->header == block ? sole_web_input(phi) : NULL;
      return sole && available_at_end(sole, immediate_dominator(block)) ? sole : NULL;
    } else {
      sole = input;
    }
  }
  if (!sole) return undefined;
  /* Past edges that are about to go, it dominates although the tree does not show it yet. */
  bool dominates_phi =
      available_at_end(sole, immediate_dominator(block)) || (s->dead_blocks && !undefined && inst_block(sole) != block);
  return dominates_phi && sole->type == phi->type ? sole : NULL;
}

static bool has_constant_operands(const Inst *inst) {
  for (uint32_t i = 0; i < inst->count; i++)
    if (inst_arg(inst, i) && !is_constant(inst_arg(inst, i))) return false;
  return inst->count > 0;
}

static Inst *fold(Simplifier *s, Inst *inst) {
  Module *m = s->m;
  Inst *value = NULL;
  if (inst_is(inst, TRAIT_ACCESS_CHAIN)) return s->work & WORK_COMBINE_CHAINS ? combine_chains(m, inst) : NULL;
  if (s->work & WORK_FOLD) {
    if (inst->op == OpPhi) return fold_phi(s, inst);
    if (has_constant_operands(inst)) value = fold_operation(m, inst, NULL);
    if (!value) value = fold_plumbing(m, inst);
  }
  return value || !(s->rules.builtin || s->rules.set_count) ? value : apply_rules(&s->rules, inst);
}

static void drop_if_pointless(Simplifier *s, Inst *store) {
  if (s->work & WORK_FOLD && is_any_value(s->m, inst_arg(store, 1)) && is_plain_access(s->m, store))
    remove_unused(s, store);
}

/* Drops a DebugValue or DebugDeclare that repeats the last word on its source variable in this block. */
static void drop_if_repeated(Simplifier *s, Inst *debug) {
  if (debug_op(debug) != ShaderDebug_DebugValue && debug_op(debug) != ShaderDebug_DebugDeclare) return;
  uint64_t key = inst_arg(debug, 0)->index;
  const Inst *last = table_get(&s->described, key);
  bool repeats = last && last != debug && !inst_removed(last) && last->parent == debug->parent &&
                 values_equal(last, debug) &&
                 position_of(s->m, last->position).scope == position_of(s->m, debug->position).scope;
  if (repeats) inst_remove(s->m, debug);
  else table_put(s->scratch, &s->described, key, debug);
}

/* Simplifies `inst` by one step. Returns the first instruction that this made, which is to be visited next. */
static Inst *visit(Simplifier *s, Inst *inst) {
  Module *m = s->m;
  if (inst->op == OpStore) drop_if_pointless(s, inst);
  if (is_debug(inst) && s->work & WORK_NUMBER_LOCALLY && !s->revisiting) drop_if_repeated(s, inst);
  if (inst_removed(inst) || inst_is(inst, TRAIT_DEBUG | TRAIT_VARIABLE) || inst->flags & INST_OPAQUE) return NULL;
  if (!inst->type && !s->rules.set_count) return NULL;
  if (inst->type && !inst->uses && s->work & WORK_DEAD_CODE && is_removable(m, inst)) {
    remove_unused(s, inst);
    return NULL;
  }
  Inst *before = inst->prev;
  Block *block = inst_block(inst);
  Inst *value = fold(s, inst);
  if (value) {
    Inst *first = before ? before->next : block->body.first;
    replace(s, inst, value);
    return first == inst ? NULL : first;
  }
  if (!(s->work & WORK_NUMBER_LOCALLY) || inst_removed(inst) || !inst->type || !(value = find_equal(&s->numbers, inst)))
    return NULL;
  merge_decorations(m, value, inst);
  replace(s, inst, value);
  return NULL;
}

/* Whether `inst` is as it was when it was last visited, and so are its operands. */
static bool is_settled(Simplifier *s, Inst *inst) {
  if (!(inst->flags & INST_SETTLED)) {
    for (const Operand *use = inst->uses; use; use = use->next) use->user->flags |= INST_STIRRED;
    return false;
  }
  if (inst->flags & INST_STIRRED || (inst->type && !inst->uses) || inst->op == OpPhi) return false;
  if (inst->op == OpLoad || inst->op == OpAccessChain) number_settled(&s->numbers, inst);
  return inst->flags & INST_SETTLED;
}

static void visit_range(Simplifier *s, Inst *inst, Inst *end) {
  while ((inst = skip_removed(inst)) != end && inst) {
    Inst *made = NULL;
    if (!s->incremental || s->revisiting || !is_settled(s, inst)) {
      inst->flags = (inst->flags & ~INST_STIRRED) | INST_SETTLED;
      made = visit(s, inst);
      end = skip_removed(end);
    }
    inst = made ? made : inst->next;
  }
}

static void revisit(Simplifier *s) {
  s->revisiting = true;
  while (s->again.count) {
    Inst *inst = vec_pop(&s->again);
    if (!inst_removed(inst)) visit_range(s, inst, inst->next);
  }
  s->revisiting = false;
}

static bool is_dead_block(const Simplifier *s, const Block *block) {
  for_each_edge_into(edge, block)
    if (!is_dead_edge(s, edge_source(edge), block) && !dominates(block, edge_source(edge))) return false;
  return true;
}

void simplify_function(Module *m, Function *fn, PassCall *call) {
  const Flow *flow = require_flow(m, fn);
  if (call->work & WORK_FOLD) split_webs(m, fn);
  Simplifier s = {m, call->work, scratch_open(m),
                  rules_begin(m, fn, call->rules, call->rule_count, call->work & WORK_BUILTIN_RULES)};
  s.numbers = (Numbers){m, s.scratch, call->work & WORK_NUMBER_GLOBALLY};
  /* Code that is settled in a function not seen before came from a callee. */
  bool is_known = fn->settled_work == call->work || (!fn->settled_work && fn->has_tidy_copies);
  s.incremental = is_known && (call->work & WORK_SIMPLIFY) == WORK_SIMPLIFY;

  fn->settled_work = call->work | (call->work ? 0 : SETTLED_NOTHING);
  bool folds_branches = call->work & WORK_DEAD_BRANCHES;
  for (uint32_t i = 0; i < flow->preorder.count; i++) {
    Block *block = walk_to(&flow->preorder, i, 1);
    s.reached = i + 1;
    if (s.dead_blocks && (s.dead_blocks[block->flow->number] = is_dead_block(&s, block))) continue;
    visit_range(&s, block->body.first, NULL);
    revisit(&s);
    if (folds_branches && !s.dead_blocks && constant_successor(block))
      s.dead_blocks = NEW(s.scratch, bool, flow->order.count);
  }
  folds_branches = s.dead_blocks;
  scratch_close(s.scratch);
  if (folds_branches) simplify_flow(m, fn, &(PassCall){.work = WORK_DEAD_BRANCHES});
}

void simplify_instructions(Module *m, Function *fn, PassCall *call) {
  simplify_function(m, fn, call);
  narrow_loads(m, fn, call);
}

void tidy_function(Module *m, Function *fn) {
  PassCall call = nested_call(m, WORK_SPLIT_LOCALS | WORK_PROMOTE | WORK_PROMOTE_PARTS);

  promote_locals(m, fn, &call);
  uint64_t before = m->edits;
  simplify_pointers(m, fn, &call);
  if (m->edits != before) promote_locals(m, fn, &call);
  call = nested_call(m, WORK_SIMPLIFY);
  call.rules = lent_rules(m, &call.rule_count);
  simplify_function(m, fn, &call);
  /* In one block without variables, counting uses has found all that is dead. */
  if (next_block(entry_block(fn)) || inst_is(entry_block(fn)->body.first, TRAIT_VARIABLE))
    remove_dead_code(m, fn, &call);
}
