/* Mends uses that their definitions no longer dominate.
 *
 * A value goes through a temporary local, which SSA construction turns into phis. One that cannot be a phi is computed
 * again at the use, from operands that are mended in turn.
 */
#include "passes/flow/repair.h"

#include "passes/memory/memory.h"

enum { MAX_RECOMPUTED_DEPTH = 12 };

typedef struct Mender {
  Temporaries temporaries;
  NodeMap *locals;
} Mender;

Inst *add_temporary(Temporaries *t, Inst *type) {
  bool is_new = !intern_find(t->module, OpTypePointer, NULL, OPERANDS(WORD(StorageClassFunction), ID(type)));
  Inst *local = add_local(t->module, t->fn, type);
  vec_push(t->scratch, &t->variables, local);
  if (is_new) vec_push(t->scratch, &t->new_types, local->type);
  return local;
}

void promote_temporaries(Temporaries *t) {
  if (t->variables.count) promote_variables(t->module, t->fn, t->variables.items, t->variables.count);
  /* A Function pointer to a type with an explicit layout is invalid even if nothing uses it. */
  for (uint32_t i = 0; i < t->new_types.count; i++) {
    Inst *type = t->new_types.items[i];
    if (!type->typed_count && !type->uses) inst_remove(t->module, type);
  }
}

static bool can_be_phi(Module *m, const Inst *value) {
  return type_allows(m, value->type, ROLE_PHI) && type_allows(m, value->type, ROLE_UNDEF) &&
         !is_bound_to_chain(m, value);
}

static bool can_carry_within(Module *m, Inst *value, uint32_t depth) {
  if (!inst_block(value) || inst_is(value, TRAIT_VARIABLE) || can_be_phi(m, value)) return true;
  if (!depth || (value->op != OpSampledImage && (inst_effects(m, value) & ~(uint32_t)EFFECT_UNSAFE))) return false;
  for_each_arg(arg, value)
    if (!can_carry_within(m, arg, depth - 1)) return false;
  return true;
}

bool can_carry(Module *m, Inst *value) { return can_carry_within(m, value, MAX_RECOMPUTED_DEPTH); }

static bool is_at_hand(const Inst *value, const Block *block) {
  if (value->op == OpSampledImage) return inst_block(value) == block;
  return available_at_end(value, block);
}

static Inst *local_for(Mender *r, Inst *value) {
  Module *m = r->temporaries.module;
  Inst *local = map_get(r->locals, value);
  if (local) return local;
  map_put(r->locals, value, local = add_temporary(&r->temporaries, value->type));
  Builder b = builder_after(m, value);
  emit_store(&b, local, value);
  return local;
}

static Inst *carry(Mender *r, Builder *b, Inst *value) {
  Module *m = r->temporaries.module;
  if (is_at_hand(value, b->block)) return value;
  if (can_be_phi(m, value)) return emit_load(b, local_for(r, value));
  Inst *copy = inst_clone(m, value, NULL);
  for (uint32_t i = 0; i < copy->count; i++)
    if (inst_arg(copy, i)) inst_set_arg(m, copy, i, carry(r, b, inst_arg(copy, i)));
  return builder_insert(b, copy);
}

typedef VEC(Operand *) UseVec;

static void find_broken_uses(const Block *home, Arena *scratch, UseVec *broken) {
  for_each_inst(inst, home) {
    for_each_use(use, inst) {
      const Block *block = use_block(use);
      if (block && is_reachable(block) && !is_at_hand(inst, block)) vec_push(scratch, broken, use);
    }
  }
}

void repair_dominance(Module *m, Function *fn) {
  const Flow *flow = require_flow(m, fn);
  Arena *scratch = scratch_open(m);
  Mender r = {{m, fn, scratch}, map_new(scratch)};
  UseVec broken = {0};
  for (uint32_t i = 0; i < flow->preorder.count; i++) find_broken_uses(flow->preorder.items[i], scratch, &broken);
  /* A new edge may have woken code that uses a value from a block that is still dead. */
  for (uint32_t i = 0; i < flow->order.count; i++)
    if (!is_reachable(flow->order.items[i])) find_broken_uses(flow->order.items[i], scratch, &broken);
  for (uint32_t i = 0; i < broken.count; i++) {
    Operand *use = broken.items[i];
    if (!can_carry(m, use->def))
      fail(&m->errors, "cannot carry the result of %s to another block", op_name(use->def->op));
    Builder b = use->user->op == OpPhi ? builder_at_end(m, use_block(use)) : builder_before(m, use->user);
    use_set(m, use, carry(&r, &b, use->def));
  }
  promote_temporaries(&r.temporaries);
  scratch_close(scratch);
}
