#include "passes/loops/rehearsal.h"

#include "support/bits.h"

enum { MAX_ARGUMENTS = 6, MAX_VARIABLE_USES = 256 };

static uint32_t inst_weight(const Inst *inst) {
  switch (inst->op) {
  case OpBranch: return 0;
  case OpBranchConditional: return 4; /* With the labels that it needs, and the branch that joins them again. */
  case OpSwitch: return 1U + inst->count;
  default: return !is_debug(inst);
  }
}

uint32_t loop_weight(const Region *region) {
  uint32_t weight = 1;
  for (uint32_t i = 0; i < region->blocks.count; i++)
    for_each_inst(inst, region->blocks.items[i]) weight += inst_weight(inst);
  return weight;
}

static bool is_known(const Rehearsal *rehearsal, const Inst *inst) {
  return is_constant(inst) || rehearsed_value(rehearsal, inst);
}

static bool read_value(const Rehearsal *rehearsal, const Inst *inst, Value *out) {
  if (is_constant(inst)) return value_from_constant(inst, out) && !out->undefined;
  const Value *value = rehearsed_value(rehearsal, inst);
  if (value) *out = *value;
  return value != NULL;
}

/* `value` is NULL if it is unknown. */
static void record(Rehearsal *rehearsal, const Inst *inst, const Value *value) {
  Value *slot = map_get(rehearsal->values, inst);
  if (!slot && !value) return;
  if (!slot) map_put(rehearsal->values, inst, slot = arena_alloc(rehearsal->region->scratch, sizeof *slot));
  if (value) *slot = *value;
  else slot->shape.kind = LANE_NONE;
}

static void carry_from(Rehearsal *rehearsal, Inst *(*side)(const Loop *, const Inst *)) {
  Region *region = rehearsal->region;
  rehearsal->carried.count = 0;
  for_each_phi(phi, region->header) {
    vec_reserve(region->scratch, &rehearsal->carried, rehearsal->carried.count + 1);
    Value *slot = &rehearsal->carried.items[rehearsal->carried.count++];
    const Inst *input = side(region->loop, phi);
    if (!input || !read_value(rehearsal, input, slot)) slot->shape.kind = LANE_NONE;
  }
}

static bool reaches_latch(const Rehearsal *rehearsal, const Block *block) {
  const Visit *visit = visit_of(rehearsal, block);
  return visit && visit->reaches_latch;
}

void rehearsal_start(Rehearsal *rehearsal, Region *region) {
  if (!rehearsal->region) {
    rehearsal->values = map_new(region->scratch);
    rehearsal->visits = map_new(region->scratch);
    rehearsal->locals = map_new(region->scratch);
    rehearsal->modes = module_modes(region->module);
  }
  rehearsal->region = region;
  rehearsal->max_weight = NEVER;
  map_clear(rehearsal->values);
  map_clear(rehearsal->visits);
  map_clear(rehearsal->locals);
  Visit *visits = NEW(region->scratch, Visit, region->blocks.count);
  for (uint32_t i = 0; i < region->blocks.count; i++)
    map_put(rehearsal->visits, &region->blocks.items[i]->inst, &visits[i]);
  for (uint32_t i = region->blocks.count; i--;) {
    const Block *block = region->blocks.items[i];
    visits[i].reaches_latch = !i || block == region->latch;
    for (uint32_t j = 0; j < successor_count(block); j++) {
      const Block *target = successor(block, j);
      if (visit_of(rehearsal, target))
        visits[i].reaches_latch |= is_back_edge(block, target) || reaches_latch(rehearsal, target);
    }
  }
  carry_from(rehearsal, entry_value);
}

void rehearsal_forget(Rehearsal *rehearsal) {
  for (uint32_t i = 0; i < rehearsal->carried.count; i++) rehearsal->carried.items[i].shape.kind = LANE_NONE;
}

static bool same_value(const Value *a, const Value *b) {
  for (uint32_t i = 0; i < a->shape.lanes; i++)
    if (a->lanes[i] != b->lanes[i]) return false;
  return true;
}

static bool run_phi(const Rehearsal *rehearsal, const Inst *phi, Value *out) {
  const Block *block = inst_block(phi);
  bool found = false;
  for (uint32_t i = 0; i < phi_count(phi); i++) {
    const Block *from = phi_block(phi, i);
    if (visit_of(rehearsal, from) && is_back_edge(from, block)) return false;
    if (!may_take(rehearsal, from, block)) continue;
    Value other;
    if (!read_value(rehearsal, phi_value(phi, i), found ? &other : out)) return false;
    if (found && !same_value(out, &other)) return false;
    found = true;
  }
  return found;
}

/* `false && x` and `true || x`. */
static bool run_short_circuit(const Rehearsal *rehearsal, const Inst *inst, Value *out) {
  if ((inst->op != OpLogicalAnd && inst->op != OpLogicalOr) || inst->type->op != OpTypeBool) return false;
  for (uint32_t i = 0; i < 2; i++)
    if (read_value(rehearsal, inst_arg(inst, i), out) && out->lanes[0] == (inst->op == OpLogicalOr)) return true;
  return false;
}

static bool run_operation(const Rehearsal *rehearsal, const Inst *inst, Value *out) {
  if (!inst->count || inst->count > MAX_ARGUMENTS || inst->flags & INST_OPAQUE) return false;
  for (uint32_t i = 0; i < inst->count; i++)
    if (inst_arg(inst, i) && !is_known(rehearsal, inst_arg(inst, i))) return run_short_circuit(rehearsal, inst, out);
  *out = (Value){.shape = shape_of(inst->type)};
  if (!out->shape.kind || !can_evaluate(inst_op(inst))) return false;
  Value args[MAX_ARGUMENTS];
  for (uint32_t i = 0; i < inst->count; i++) {
    if (!inst_arg(inst, i)) args[i] = value_splat(int_shape(32), inst_word(inst, i));
    else if (!read_value(rehearsal, inst_arg(inst, i), &args[i])) return false;
  }
  Modes modes = inst_modes(rehearsal->modes, inst);
  return evaluate(inst_op(inst), args, inst->count, &modes, out) == OUTCOME_DEFINED && !out->disputed &&
         type_allows(rehearsal->region->module, inst->type, ROLE_CONSTANT);
}

static bool is_indexed_only_here(const Loop *loop, const Inst *variable) {
  uint32_t count = 0;
  for_each_use(use, variable) {
    const Inst *user = use->user;
    if (++count > MAX_VARIABLE_USES) return false;
    if (user->op == OpLoad || user->op == OpStore) continue;
    if (!inst_is(user, TRAIT_ACCESS_CHAIN)) return false;
    for (uint32_t i = 1; i < user->count; i++) {
      const Inst *index = inst_arg(user, i);
      if (!is_constant(index) && (!in_loop(loop, inst_block(user)) || is_invariant(loop, index))) return false;
    }
  }
  return true;
}

/* A place in a local variable that is known now will be promoted, and then neither it nor its accesses cost anything.
 */
static bool is_promotable_place(const Rehearsal *rehearsal, const Inst *pointer) {
  if (!inst_is(pointer, TRAIT_ACCESS_CHAIN)) return false;
  const Inst *base = inst_arg(pointer, 0);
  if (base->op != OpVariable || variable_storage(base) != StorageClassFunction) return false;
  for (uint32_t i = 1; i < pointer->count; i++)
    if (!is_known(rehearsal, inst_arg(pointer, i))) return false;
  enum { PROMOTABLE = 1, STAYS };
  if (!map_number(rehearsal->locals, base))
    map_put_number(rehearsal->locals, base, is_indexed_only_here(rehearsal->region->loop, base) ? PROMOTABLE : STAYS);
  return map_number(rehearsal->locals, base) == PROMOTABLE;
}

static uint32_t kept_weight(const Rehearsal *rehearsal, const Inst *inst, const Visit *visit) {
  if (inst->op == OpPhi) return visit->arrivals > 1 || inst_block(inst)->flow->loop->header == inst_block(inst);
  const Inst *pointer = inst->op == OpLoad || inst->op == OpStore ? inst_arg(inst, 0) : inst;
  return is_promotable_place(rehearsal, pointer) ? 0 : inst_weight(inst);
}

static Block *switch_target(const Inst *branch, uint64_t selector) {
  uint64_t mask = low_bits(type_width(inst_arg(branch, 0)->type));
  for (uint32_t i = 2; i < branch->count; i += 2)
    if ((branch->operands[i].bits & mask) == selector) return inst_target(branch, i + 1);
  return inst_target(branch, 1);
}

static bool is_partly_known(const Rehearsal *rehearsal, const Inst *condition) {
  if (condition->op == OpLogicalNot) condition = inst_arg(condition, 0);
  if (condition->op != OpLogicalAnd && condition->op != OpLogicalOr && condition->op != OpPhi) return false;
  for_each_arg(arg, condition)
    if (is_known(rehearsal, arg)) return true;
  return false;
}

static Block *decide(Rehearsal *rehearsal, Block *block, const Block *passed) {
  const Inst *branch = block->body.last;
  bool may_end = false;
  for (uint32_t i = 0; i < successor_count(block); i++) {
    const Block *target = successor(block, i);
    /* An inner loop keeps its back edge. */
    if (target != rehearsal->region->header && visit_of(rehearsal, target) && is_back_edge(block, target)) return NULL;
    may_end |= !reaches_latch(rehearsal, target);
  }
  if (block == passed) return successor(block, !reaches_latch(rehearsal, successor(block, 0)));
  Value selector;
  bool known = read_value(rehearsal, inst_arg(branch, 0), &selector);
  rehearsal->hopeful |= may_end && (known || is_partly_known(rehearsal, inst_arg(branch, 0)));
  if (!known) return NULL;
  Block *target =
      branch->op == OpSwitch ? switch_target(branch, selector.lanes[0]) : successor(block, !selector.lanes[0]);
  if (reaches_latch(rehearsal, block) && !reaches_latch(rehearsal, target)) rehearsal->final_test = block;
  return target;
}

static void run_branch(Rehearsal *rehearsal, Block *block, Visit *visit, const Block *passed) {
  const Inst *merge = block_merge(block);
  if (ends_in_choice(block)) visit->decided = decide(rehearsal, block, passed);
  if (!visit->decided) rehearsal->weight += inst_weight(block->body.last);
  if (merge && block != rehearsal->region->header && (!visit->decided || merge->op == OpLoopMerge)) rehearsal->weight++;
  for (uint32_t i = 0; i < (visit->decided ? 1 : successor_count(block)); i++) {
    const Block *target = visit->decided ? visit->decided : successor(block, i);
    Visit *next = visit_of(rehearsal, target);
    if (target == rehearsal->region->header) rehearsal->goes_on = true;
    else if (next && !is_back_edge(block, target)) next->arrivals++;
  }
}

static void run_block(Rehearsal *rehearsal, Block *block, const Block *passed) {
  Visit *visit = visit_of(rehearsal, block);
  bool is_header = block == rehearsal->region->header;
  const Value *carried = rehearsal->carried.items;
  for (const Inst *inst = block->body.first; !inst_is(inst, TRAIT_MERGE | TRAIT_TERMINATOR); inst = inst->next) {
    if (is_header && inst->op == OpPhi) {
      record(rehearsal, inst, carried++);
      continue;
    }
    if (is_debug(inst)) continue;
    Value value;
    bool known =
        visit->arrivals && inst->type && (inst->op == OpPhi ? run_phi : run_operation)(rehearsal, inst, &value);
    record(rehearsal, inst, known ? &value : NULL);
    if (!known && visit->arrivals) rehearsal->weight += kept_weight(rehearsal, inst, visit);
  }
  if (visit->arrivals) run_branch(rehearsal, block, visit, passed);
}

void rehearse(Rehearsal *rehearsal, const Block *passed) {
  const BlockVec *blocks = &rehearsal->region->blocks;
  rehearsal->goes_on = rehearsal->hopeful = false;
  rehearsal->weight = 0;
  rehearsal->final_test = NULL;
  for (uint32_t i = 0; i < blocks->count; i++) {
    Visit *visit = visit_of(rehearsal, blocks->items[i]);
    visit->arrivals = !i;
    visit->decided = NULL;
  }
  for (uint32_t i = 0; i < blocks->count && rehearsal->weight <= rehearsal->max_weight; i++)
    run_block(rehearsal, blocks->items[i], passed);
  carry_from(rehearsal, carried_value);
}
