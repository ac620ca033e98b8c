/* Value numbering. Equal instructions share their operands, so a twin is looked for among the few users of one. Only
 * phis, and instructions whose operands are all global or popular, need a hash table.
 */
#include "passes/values/fold.h"

bool is_numberable(Module *m, const Inst *inst) {
  if (!inst->type || inst->type->op == OpTypeVoid) return false;
  if (inst->op == OpPhi) return !(inst->flags & INST_OPAQUE);
  /* A derivative that dominates its twin ran with at least the same neighbours. */
  return !(inst_effects(m, inst) & ~(uint32_t)(EFFECT_UNSAFE | EFFECT_CONVERGENT | EFFECT_BOUND));
}

/* An index means the same whatever its type's sign, and front ends mix them. */
static uint64_t index_key(const Inst *index) {
  int64_t value;
  return constant_index(index, &value) ? (uint64_t)value << 1 | 1 : (uint64_t)index->index << 1;
}

static uint64_t value_hash(const Inst *inst) {
  uint64_t hash = hash_mix(inst->op, (uint64_t)inst->type->index << 16);
  if (inst->op == OpPhi) {
    uint64_t sum = inst->parent->index;
    for (uint32_t i = 0; i < phi_count(inst); i++) sum += operands_hash(0, inst->operands + (size_t)2 * i, 2);
    return hash_mix(hash, sum);
  }
  if (inst_is(inst, TRAIT_COMMUTATIVE)) {
    uint64_t a = inst_arg(inst, 0)->index;
    uint64_t b = inst_arg(inst, 1)->index;
    return hash_mix(hash, MIN(a, b) << 32 | MAX(a, b));
  }
  if (inst_is(inst, TRAIT_ACCESS_CHAIN)) {
    for (uint32_t i = 0; i < inst->count; i++) hash = hash_mix(hash, index_key(inst_arg(inst, i)));
    return hash;
  }
  if (inst->op == OpSampledImage) hash = hash_mix(hash, inst->parent->index);
  return operands_hash(hash, inst->operands, inst->count);
}

static bool phis_equal(const Inst *a, const Inst *b) {
  for (uint32_t i = 0; i < phi_count(a); i++) {
    const Inst *other = phi_block(b, i) == phi_block(a, i) ? phi_value(b, i) : phi_input(b, phi_block(a, i));
    if (other != phi_value(a, i)) return false;
  }
  return true;
}

static bool chains_equal(const Inst *a, const Inst *b) {
  for (uint32_t i = a->count; i-- > 0;) {
    const Inst *x = inst_arg(a, i);
    const Inst *y = inst_arg(b, i);
    if (x != y && (x->op != OpConstant || y->op != OpConstant || x->operands->bits != y->operands->bits ||
                   index_key(x) != index_key(y)))
      return false;
  }
  return true;
}

bool values_equal(const Inst *a, const Inst *b) {
  if (a->op != b->op || a->type != b->type || a->count != b->count) return false;
  if (op_info(inst_op(a))->effects & EFFECT_BOUND && a->parent != b->parent) return false;
  if (inst_is(a, TRAIT_ACCESS_CHAIN)) return chains_equal(a, b);
  if (operands_equal(a->operands, b->operands, a->count)) return true;
  if (inst_is(a, TRAIT_COMMUTATIVE)) return inst_arg(a, 0) == inst_arg(b, 1) && inst_arg(a, 1) == inst_arg(b, 0);
  return a->op == OpPhi && phis_equal(a, b);
}

enum { FEW_USES = 12 };

static bool can_stand_for(const Numbers *numbers, const Inst *survivor, const Inst *other) {
  if (survivor->parent == other->parent) return survivor->op == OpPhi || inst_precedes(survivor, other);
  if (!numbers->across_blocks || !dominates(inst_block(survivor), inst_block(other))) return false;
  /* In a loop, the neighbours that a derivative needs may have left already. */
  const Loop *loop = inst_block(survivor)->flow->loop;
  return !loop || !(op_info(inst_op(survivor))->effects & EFFECT_CONVERGENT) || loop_contains(loop, inst_block(other));
}

static inline bool is_twin(const Inst *a, const Inst *b) {
  return a->op == b->op && a != b && a->type == b->type && values_equal(a, b) && can_merge_decorations(a, b);
}

/* An entry gives way to an equal instruction that it does not dominate: in preorder it will never dominate again. */
static Inst *look_up(Numbers *numbers, Inst *inst) {
  uint64_t hash = value_hash(inst);
  for_each_match(slot, &numbers->table, hash) {
    Inst *other = slot->item;
    if (other == inst) return NULL;
    if (!inst_removed(other) && !is_twin(other, inst)) continue;
    if (!inst_removed(other) && can_stand_for(numbers, other, inst)) return other;
    slot->item = inst;
    return NULL;
  }
  table_add(numbers->scratch, &numbers->table, hash, inst);
  return NULL;
}

/* False if there are too many users to tell. */
static bool search_users(const Numbers *numbers, const Inst *operand, Inst *inst, Inst **found) {
  uint32_t seen = 0;
  for (const Operand *use = operand->uses; use; use = use->next) {
    Inst *other = use->user;
    if (++seen > FEW_USES) return false;
    if (!is_twin(other, inst)) continue;
    if (can_stand_for(numbers, other, inst) && is_numberable(numbers->m, other)) {
      *found = other;
      return true;
    }
    if (can_stand_for(numbers, inst, other)) other->flags &= ~INST_SETTLED;
  }
  return true;
}

static bool is_popular(const Numbers *numbers, const Inst *operand) {
  return numbers->entered && map_number(numbers->entered, operand);
}

static void enter_users(Numbers *numbers, const Inst *operand, const Inst *at) {
  if (!numbers->entered) numbers->entered = map_new(numbers->scratch);
  if (!map_add(numbers->entered, operand)) return;
  for_each_use(use, operand) {
    Inst *user = use->user;
    bool is_behind = user->flags & INST_SETTLED && user != at && user->type && user->op != OpPhi;
    if (is_behind && can_stand_for(numbers, user, at) && is_numberable(numbers->m, user)) look_up(numbers, user);
  }
}

Inst *find_equal(Numbers *numbers, Inst *inst) {
  Inst *found = NULL;
  for (uint32_t i = 0; inst->op != OpPhi && i < inst->count; i++) {
    const Inst *arg = inst_arg(inst, i);
    if (!arg || !arg->parent) continue;
    if (has_one_use(arg) || (!is_popular(numbers, arg) && search_users(numbers, arg, inst, &found)))
      return found && is_numberable(numbers->m, inst) ? found : NULL;
  }
  if (!is_numberable(numbers->m, inst)) return NULL;
  for (uint32_t i = 0; inst->op != OpPhi && i < inst->count; i++)
    if (inst_arg(inst, i) && inst_arg(inst, i)->parent) enter_users(numbers, inst_arg(inst, i), inst);
  return look_up(numbers, inst);
}

void number_settled(Numbers *numbers, Inst *inst) {
  for (uint32_t i = 0; i < inst->count; i++)
    if (inst_arg(inst, i) && inst_arg(inst, i)->parent) return;
  if (is_numberable(numbers->m, inst) && look_up(numbers, inst)) inst->flags &= ~INST_SETTLED;
}
