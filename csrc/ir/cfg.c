#include "ir/ir.h"
#include "support/bits.h"

Block *successor_for(const Inst *terminator, const Inst *selector) {
  uint64_t bits;
  if (!constant_bits(selector, &bits)) return NULL;
  if (terminator->op == OpBranchConditional) return inst_target(terminator, bits ? 1 : 2);
  uint64_t mask = low_bits(type_width(selector->type));
  for (uint32_t i = 2; i < terminator->count; i += 2)
    if ((terminator->operands[i].bits & mask) == bits) return inst_target(terminator, i + 1);
  return inst_target(terminator, 1);
}

void collect_predecessors(Module *m, const Block *block, Arena *arena, BlockVec *out) {
  Arena *scratch = NULL;
  NodeMap *seen = NULL;
  for_each_edge_into(edge, block) {
    const Inst *branch = edge->user;
    if (branch->op == OpSwitch) {
      if (!seen) seen = map_new(scratch = scratch_open(m));
      if (!map_add(seen, branch)) continue;
    } else if (operand_index(edge) == 2 && inst_target(branch, 1) == block) {
      continue;
    }
    vec_push(arena, out, edge_source(edge));
  }
  if (scratch) scratch_close(scratch);
}

/* A wide switch has many targets and a merge block many sources, so walk whichever ends first. */
static bool has_fewer_uses(const Block *block, uint32_t limit) {
  for_each_use(use, &block->inst)
    if (!limit--) return false;
  return true;
}

bool branches_to(const Block *from, const Block *to) {
  uint32_t count = successor_count(from);
  if (count > 2 && has_fewer_uses(to, count)) {
    for_each_edge_into(edge, to)
      if (edge_source(edge) == from) return true;
    return false;
  }
  for (uint32_t i = 0; i < count; i++)
    if (successor(from, i) == to) return true;
  return false;
}

static Block *header_naming(const Block *block, uint32_t operand) {
  for_each_use(use, &block->inst)
    if (inst_is(use->user, TRAIT_MERGE) && operand_index(use) == operand) return inst_block(use->user);
  return NULL;
}

Block *header_merging_at(const Block *block) { return header_naming(block, 0); }
Block *header_continuing_at(const Block *block) { return header_naming(block, 1); }

/* The input of `phi` from `predecessor`, or UINT32_MAX. `hint` is where a sibling had it. */
static uint32_t find_input(const Inst *phi, const Block *predecessor, uint32_t hint) {
  if (hint < phi_count(phi) && phi_block(phi, hint) == predecessor) return hint;
  const Operand *mention = first_mention(&predecessor->inst);
  for (uint32_t i = 0; mention && i < phi_count(phi); i++, mention = mention->next) {
    if (phi_block(phi, i) == predecessor) return i;
    if (mention->user == phi) return operand_index(mention) / 2;
  }
  return UINT32_MAX;
}

Inst *phi_input(const Inst *phi, const Block *predecessor) {
  uint32_t at = find_input(phi, predecessor, 0);
  return at == UINT32_MAX ? NULL : phi_value(phi, at);
}

void phi_add_input(Module *m, Inst *phi, Inst *value, Block *predecessor) {
  inst_add_operands(m, phi, OPERANDS(ID(value), LABEL(predecessor)));
}

void phi_remove_input(Module *m, Inst *phi, uint32_t i) {
  uint32_t last = phi_count(phi) - 1;
  inst_set_arg(m, phi, 2 * i, phi_value(phi, last));
  inst_set_operand(m, phi, 2 * i + 1, LABEL(phi_block(phi, last)));
  inst_remove_operands(m, phi, 2 * last, 2);
}

void phis_forget(Module *m, Block *block, Block *predecessor) {
  uint32_t at = 0;
  for_each_phi(phi, block)
    if ((at = find_input(phi, predecessor, at)) != UINT32_MAX) phi_remove_input(m, phi, at);
}

void phis_rename(Module *m, Block *block, Block *old_predecessor, Block *new_predecessor) {
  uint32_t at = 0;
  for_each_phi(phi, block)
    if ((at = find_input(phi, old_predecessor, at)) != UINT32_MAX)
      inst_set_operand(m, phi, 2 * at + 1, LABEL(new_predecessor));
}

void phis_extend(Module *m, Block *block, Block *predecessor, Block *like) {
  uint32_t at = 0;
  for_each_phi(phi, block) {
    at = like ? find_input(phi, like, at) : UINT32_MAX;
    phi_add_input(m, phi, at == UINT32_MAX ? make_undef(m, phi->type) : phi_value(phi, at), predecessor);
  }
}

void retarget(Module *m, Block *from, Block *old_target, Block *new_target) {
  uint32_t count = successor_count(from);
  if (count > 2 && has_fewer_uses(old_target, count)) {
    for_each_edge_into(edge, old_target)
      if (edge_source(edge) == from) use_set(m, edge, &new_target->inst);
    return;
  }
  for (uint32_t i = 0; i < count; i++)
    if (successor(from, i) == old_target)
      inst_set_operand(m, from->body.last, successor_operand(from->body.last, i), LABEL(new_target));
}

void remove_terminator(Module *m, Block *block) {
  for (Operand *mention; (mention = first_mention(&block->inst)) && mention->user->op == OpPhi;)
    phi_remove_input(m, mention->user, operand_index(mention) / 2);
  if (block_terminator(block)) inst_remove(m, block->body.last);
  if (block->body.last && inst_is(block->body.last, TRAIT_MERGE)) inst_remove(m, block->body.last);
}

static void copy_sampled_images(Module *m, Block *from, Block *to) {
  for_each_inst(inst, to) {
    for (uint32_t i = 0; i < inst->count && !is_debug(inst); i++) {
      Inst *sampled = inst_arg(inst, i);
      if (!sampled || sampled->op != OpSampledImage || inst_block(sampled) != from) continue;
      Inst *copy = inst_clone(m, sampled, NULL);
      inst_insert_before(m, copy, inst);
      inst_set_arg(m, inst, i, copy);
    }
  }
}

static Block *cut(Module *m, Inst *at) {
  Block *head = inst_block(at);
  Block *tail = add_block(m, block_function(head), head);
  Inst *merge = block_merge(head);
  if (at->prev && inst_is(at->prev, TRAIT_MERGE)) at = at->prev;
  uint32_t position = at->position;
  block_move_tail(m, at, tail);
  for_each_mention(mention, &head->inst)
    if (mention->user->op == OpPhi) use_set(m, mention, &tail->inst);
  if (merge && merge->op == OpLoopMerge) inst_append(m, merge, &head->inst);
  emit_branch(&(Builder){m, head, NULL, position}, tail);
  copy_sampled_images(m, head, tail);
  return tail;
}

Block *split_block(Module *m, Inst *at) {
  Block *block = inst_block(at);
  Inst *merge = block_merge(block);
  if (at == merge) at = merge->next;
  if (merge && merge->op == OpLoopMerge && inst_target(merge, 1) == block && branches_to(block, block)) {
    Block *latch = cut(m, merge->next);
    inst_set_operand(m, merge, 1, LABEL(latch));
    if (inst_block(at) == latch) return latch;
  }
  return cut(m, at);
}

Block *split_edge(Module *m, Block *from, Block *to) {
  Block *middle = add_block(m, block_function(from), from);
  retarget(m, from, to, middle);
  emit_branch(&(Builder){m, middle, NULL, from->body.last->position}, to);
  phis_rename(m, to, from, middle);
  return middle;
}

/* Moves the inputs from the blocks in `moved` to a phi in `middle`, or to one input if they agree. */
static void share_out(Module *m, Inst *phi, Block *middle, const NodeMap *moved, uint32_t count) {
  Inst *value = NULL;
  bool agree = true;
  for (uint32_t i = 0; i < phi_count(phi); i++) {
    if (!map_number(moved, &phi_block(phi, i)->inst)) continue;
    agree &= !value || value == phi_value(phi, i);
    value = phi_value(phi, i);
  }
  if (!value) value = make_undef(m, phi->type);
  if (!agree) {
    value = add_phi(m, middle, phi->type, count);
    copy_value_decorations(m, value, phi);
  }
  for (uint32_t i = phi_count(phi); i-- > 0;) {
    if (!map_number(moved, &phi_block(phi, i)->inst)) continue;
    if (!agree) phi_add_input(m, value, phi_value(phi, i), phi_block(phi, i));
    phi_remove_input(m, phi, i);
  }
  phi_add_input(m, phi, value, middle);
}

Block *split_predecessors(Module *m, Block *block, Block *const *predecessors, uint32_t count) {
  if (count == 1) return split_edge(m, predecessors[0], block);
  Arena *scratch = scratch_open(m);
  NodeMap *moved = map_new(scratch);
  Block *middle = add_block(m, block_function(block), as_block(block->inst.prev));
  for (uint32_t i = 0; i < count; i++)
    if (map_add(moved, &predecessors[i]->inst)) retarget(m, predecessors[i], block, middle);
  emit_branch(&(Builder){m, middle, NULL, block->body.first ? block->body.first->position : 0}, block);
  for_each_phi(phi, block) share_out(m, phi, middle, moved, count);
  scratch_close(scratch);
  return middle;
}
