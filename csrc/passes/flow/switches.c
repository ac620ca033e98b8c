/* Switches with fewer cases, fewer blocks, or a two-way branch in their place. */
#include "passes/flow/shaper.h"

/* Whether no other case falls into it. */
static bool stands_alone(const Shaper *s, const Block *target) {
  return !s->module->structured || merging_at(s, target) || sole_predecessor(target);
}

bool has_fall_through(const Shaper *s, const Block *header) {
  map_clear(s->marks);
  for (uint32_t i = 0; i < successor_count(header); i++)
    if (map_add(s->marks, &successor(header, i)->inst) && !stands_alone(s, successor(header, i))) return true;
  return false;
}

static bool is_impossible_case(const Shaper *s, const Block *target) {
  return is_dead_end(target) && !has_role(s, target) && !has_phis(target);
}

/* Drops the cases that the default covers, and those that cannot happen. */
static void drop_cases(Shaper *s, Block *block) {
  Module *m = s->module;
  Inst *branch = block->body.last;
  Block *otherwise = successor(block, 0);
  if (branch->count > 2 && is_impossible_case(s, otherwise) && !has_fall_through(s, block)) {
    for (uint32_t i = 1; i < successor_count(block); i++)
      if (!is_impossible_case(s, successor(block, i))) otherwise = successor(block, i);
    if (otherwise != successor(block, 0)) {
      inst_set_arg(m, branch, 1, &otherwise->inst);
      s->cut_off = true;
    }
  }
  bool covers = stands_alone(s, otherwise);
  uint32_t kept = 2;
  for (uint32_t i = 2; i < branch->count; i += 2) {
    const Block *target = inst_target(branch, i + 1);
    if (target == otherwise && covers) continue;
    if (target != otherwise && is_impossible_case(s, target) && sole_predecessor(target)) {
      s->cut_off = true;
      continue;
    }
    if (kept != i) {
      inst_set_operand(m, branch, kept, branch->operands[i]);
      inst_set_arg(m, branch, kept + 1, inst_arg(branch, i + 1));
    }
    kept += 2;
  }
  if (kept < branch->count) inst_remove_operands(m, branch, kept, branch->count - kept);
}

/* An empty case, which only picks the inputs of the next block's phis. */
static bool is_pick(const Shaper *s, const Block *target) {
  const Block *join = jump_target(target);
  return join && !has_role(s, target) && !has_phis(target) && is_empty(target) && sole_predecessor(target) &&
         (!s->module->structured || is_exit(s, join));
}

static bool is_case_number(const Inst *branch, uint32_t i, const Inst *value) {
  uint64_t bits;
  return constant_bits(value, &bits) && bits == branch->operands[2 * i].bits;
}

/* Where several cases each pick their own number, they can all pick the selector. */
static void pick_selector(const Shaper *s, const Block *block) {
  const Inst *branch = block->body.last;
  Inst *selector = inst_arg(branch, 0);
  VEC(Operand *) echoes = {0};
  for (uint32_t i = 1; i < successor_count(block); i++) {
    Block *target = successor(block, i);
    if (!has_one_use(&target->inst) || !is_pick(s, target)) continue;
    for_each_mention(mention, &target->inst) {
      Inst *value = mention[-1].def;
      if (value->type == selector->type && is_case_number(branch, i, value)) vec_push(s->scratch, &echoes, mention - 1);
    }
  }
  for (uint32_t i = 0; i < echoes.count && echoes.count > 2; i++) use_set(s->module, echoes.items[i], selector);
}

static bool pick_alike(const Block *a, const Block *b) {
  if (jump_target(a) != jump_target(b)) return false;
  for_each_phi(phi, jump_target(a))
    if (phi_input(phi, a) != phi_input(phi, b)) return false;
  return true;
}

static void share_picks(Shaper *s, Block *block) {
  Table picks = {0};
  for (uint32_t i = 0; i < successor_count(block); i++) {
    Block *target = successor(block, i), *twin = NULL;
    if (!is_pick(s, target)) continue;
    uint64_t hash = jump_target(target)->inst.index;
    for_each_phi(phi, jump_target(target)) hash = hash_mix(hash, phi_input(phi, target)->index);
    for_each_match(slot, &picks, hash)
      if (pick_alike(slot->item, target)) twin = slot->item;
    if (!twin) table_add(s->scratch, &picks, hash, target);
    if (!twin || twin == target) continue;
    for_each_edge_into(edge, target) use_set(s->module, edge, &twin->inst);
    inst_remove(s->module, &target->inst);
  }
}

/* A switch on `c ? 1 : 0` becomes a branch on c. In a shader that branch goes inside the switch, which stays as a
 * wrapper for its breaks. */
static void branch_on_condition(Shaper *s, Block *block) {
  Module *m = s->module;
  Inst *branch = block->body.last, *choice = inst_arg(branch, 0);
  if (choice->op == OpBitcast && inst_arg(choice, 0)->type->op == OpTypeInt) choice = inst_arg(choice, 0);
  if (choice->op != OpSelect || branch->count == 2 || has_fall_through(s, block)) return;
  Block *yes = successor_for(branch, inst_arg(choice, 1)), *no = successor_for(branch, inst_arg(choice, 2));
  if (!yes || !no || (m->structured && !s->headroom)) return;
  uint64_t bits;
  if (yes == no && constant_bits(inst_arg(choice, 1), &bits)) {
    inst_set_arg(m, branch, 0, make_constant(m, inst_arg(branch, 0)->type, bits));
    s->cut_off = true;
    return;
  }
  Block *fork = add_block(m, s->fn, block);
  Builder b = {m, fork, NULL, branch->position};
  EMIT(&b, OpBranchConditional, NULL, ID(inst_arg(choice, 0)), LABEL(yes), LABEL(no));
  phis_rename(m, yes, block, fork);
  phis_rename(m, no, block, fork);
  for (uint32_t i = 0; i < successor_count(block); i++) phis_forget(m, successor(block, i), block);
  inst_rewrite(m, branch, OpSwitch, OPERANDS(branch->operands[0], LABEL(fork)));
  s->cut_off = true;
  if (!m->structured) return;
  b.block = add_block(m, s->fn, fork);
  emit(&b, OpUnreachable, NULL, NULL, 0);
  add_selection_merge(s, fork, b.block);
  s->headroom--;
}

void simplify_switch(Shaper *s, Block *block) {
  pick_selector(s, block);
  share_picks(s, block);
  drop_cases(s, block);
  branch_on_condition(s, block);
  if (block->body.last->count == 2 && !s->module->structured) keep_successor(s, block, successor(block, 0));
}
