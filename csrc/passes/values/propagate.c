/* Sparse conditional constant propagation. Unlike folding it assumes the best of a loop, so it finds the phis that
 * stay constant only because of branches that their being constant rules out.
 */
#include "eval/eval.h"
#include "passes/flow/flow.h"
#include "passes/values/values.h"

/* A value maps to NULL while nothing has reached it, then to a constant, and at last to itself. A reached block maps to
 * itself, and its terminator to the one block that it goes to, or to itself if it may go to any. */
typedef struct Propagator {
  Module *m;
  Arena *scratch;
  NodeMap *states;
  InstVec changed, args;
  BlockVec blocks;
} Propagator;

static Inst *state_of(const Propagator *p, Inst *value) {
  return inst_block(value) ? map_get(p->states, value) : value;
}

/* Moves `inst` down to the meet of what it was and `value`. */
static void lower(Propagator *p, Inst *inst, Inst *value) {
  Inst *old = map_get(p->states, inst);
  if (!value || old == value || old == inst) return;
  map_put(p->states, inst, old || !is_constant(value) ? inst : value);
  vec_push(p->scratch, &p->changed, inst);
}

static bool is_taken(const Propagator *p, const Block *from, const Block *to) {
  const Inst *state = map_get(p->states, from->body.last);
  return state == from->body.last || state == &to->inst;
}

static void take_edge(Propagator *p, const Block *from, Block *to) {
  for_each_phi(phi, to)
    if (map_get(p->states, phi) != phi) lower(p, phi, state_of(p, phi_input(phi, from)));
  if (map_add(p->states, &to->inst)) vec_push(p->scratch, &p->blocks, to);
}

static void visit_terminator(Propagator *p, Inst *terminator) {
  Block *block = inst_block(terminator);
  Inst *old = map_get(p->states, terminator);
  if (old == terminator || !successor_count(block)) return;
  Inst *selector = terminator->op == OpBranch ? terminator : state_of(p, inst_arg(terminator, 0));
  if (!selector) return;
  Block *taken = is_constant(selector) ? successor_for(terminator, selector) : NULL;
  map_put(p->states, terminator, taken ? &taken->inst : terminator);
  if (taken) take_edge(p, block, taken);
  for (uint32_t i = 0; !taken && i < successor_count(block); i++) take_edge(p, block, successor(block, i));
}

static Inst *evaluate_partly(const Inst *inst, Inst *const *args) {
  uint64_t bits;
  if (inst->op == OpCopyObject) return args[0];
  if (inst->op == OpSelect && constant_splat_bits(args[0], &bits)) return args[bits ? 1 : 2];
  for (uint32_t i = 0; (inst->op == OpLogicalAnd || inst->op == OpLogicalOr) && i < 2; i++)
    if (constant_splat_bits(args[i], &bits) && bits == (inst->op == OpLogicalOr)) return args[i];
  return NULL;
}

static void visit(Propagator *p, Inst *inst) {
  if (inst_is(inst, TRAIT_TERMINATOR)) visit_terminator(p, inst);
  if (!inst->type || inst->op == OpPhi || map_get(p->states, inst) == inst) return;
  bool all_constant = true;
  p->args.count = 0;
  for (uint32_t i = 0; i < inst->count && !is_debug(inst); i++) {
    Inst *arg = inst_arg(inst, i) ? state_of(p, inst_arg(inst, i)) : NULL;
    if (inst_arg(inst, i) && !arg) return;
    all_constant = all_constant && (!arg || is_constant(arg));
    vec_push(p->scratch, &p->args, arg);
  }
  Inst *value = NULL;
  if (p->args.count && !(inst->flags & INST_OPAQUE)) {
    value = evaluate_partly(inst, p->args.items);
    if (!value && all_constant) value = fold_operation(p->m, inst, p->args.items);
  }
  lower(p, inst, value && value->type == inst->type ? value : inst);
}

static void settle(Propagator *p) {
  while (p->blocks.count || p->changed.count) {
    if (!p->changed.count) {
      Block *block = vec_pop(&p->blocks);
      for_each_inst(inst, block) visit(p, inst);
      continue;
    }
    Inst *value = vec_pop(&p->changed);
    for_each_use(use, value) {
      Inst *user = use->user;
      if (!inst_block(user) || !map_number(p->states, user->parent)) continue;
      if (user->op != OpPhi) visit(p, user);
      else if (is_taken(p, use_block(use), inst_block(user))) lower(p, user, state_of(p, value));
    }
  }
}

void propagate_constants(Module *m, Function *fn, PassCall *call) {
  (void)call;
  Propagator p = {m, scratch_open(m)};
  p.states = map_new(p.scratch);
  map_add(p.states, &entry_block(fn)->inst);
  vec_push(p.scratch, &p.blocks, entry_block(fn));
  settle(&p);
  for_each_block(block, fn) {
    for_each_inst(inst, block) {
      Inst *value = inst->type ? map_get(p.states, inst) : NULL;
      if (value && value != inst) inst_replace(m, inst, value);
    }
  }
  scratch_close(p.scratch);
}
