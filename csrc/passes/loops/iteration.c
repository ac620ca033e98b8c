#include "passes/loops/iteration.h"

static Region *region_of(const Copier *copier) { return copier->rehearsal->region; }

static Block *new_block(Copier *copier) {
  return copier->last = add_block(region_of(copier)->module, region_of(copier)->fn, copier->last);
}

void copier_start(Copier *copier, Rehearsal *rehearsal, Region *region) {
  rehearsal_start(rehearsal, region);
  copier->rehearsal = rehearsal;
  copier->last = region->preheader;
  copier->tail = new_block(copier);
  copier->exit = region->exit;
  copier->needs_scope = false;
  copier->exit_count = copier->carried.count = 0;
  for_each_phi(phi, region->header) vec_push(region->scratch, &copier->carried, phi_input(phi, region->preheader));
}

Inst *carried_into(const Copier *copier, const Inst *phi, uint32_t i) {
  Inst *value = copier->carried.items[i];
  return value ? value
               : constant_from_value(region_of(copier)->module, phi->type, &copier->rehearsal->carried.items[i]);
}

/* Constants are made only here, once something needs them. */
static Inst *copy_of(Copier *copier, Inst *original) {
  Region *region = region_of(copier);
  Inst *copy = map_get(region->copies, original);
  if (copy) return copy;
  const Value *value = rehearsed_value(copier->rehearsal, original);
  if (!value) return original;
  copy = constant_from_value(region->module, original->type, value);
  map_put(region->copies, original, copy);
  return copy;
}

static Block *block_copy(Copier *copier, const Block *original) {
  NodeMap *copies = region_of(copier)->copies;
  if (!map_get(copies, &original->inst)) map_put(copies, &original->inst, new_block(copier));
  return map_get(copies, &original->inst);
}

static Inst *copy_inst(Copier *copier, Inst *inst, Block *to) {
  Region *region = region_of(copier);
  Module *m = region->module;
  for_each_arg(arg, inst)
    if (rehearsed_value(copier->rehearsal, arg)) copy_of(copier, arg);
  Inst *copy = inst_clone(m, inst, region->copies);
  inst_append(m, copy, &to->inst);
  if (inst->type) map_put(region->copies, inst, copy);
  return copy;
}

static bool heads_loop(const Block *block) { return block->flow->loop->header == block; }

static void copy_phi(Copier *copier, Inst *phi, Block *to) {
  Region *region = region_of(copier);
  const Block *block = inst_block(phi);
  if (visit_of(copier->rehearsal, block)->arrivals == 1 && !heads_loop(block) && !(phi->flags & INST_NON_UNIFORM)) {
    uint32_t i = 0;
    while (!may_take(copier->rehearsal, phi_block(phi, i), block)) i++;
    map_put(region->copies, phi, copy_of(copier, phi_value(phi, i)));
    return;
  }
  Inst *copy = inst_alloc(region->module, OpPhi, phi->type, phi->count);
  copy->position = phi->position;
  copy_notes(region->module, copy, phi);
  inst_append(region->module, copy, &to->inst);
  map_put(region->copies, phi, copy);
  vec_push(region->scratch, &copier->phis, phi);
}

static void fill_phi(Copier *copier, Inst *phi) {
  Region *region = region_of(copier);
  for (uint32_t i = 0; i < phi_count(phi); i++)
    if (may_take(copier->rehearsal, phi_block(phi, i), inst_block(phi)))
      phi_add_input(region->module, map_get(region->copies, phi), copy_of(copier, phi_value(phi, i)),
                    block_copy(copier, phi_block(phi, i)));
}

/* Edges. */

static Block *leave_loop(Copier *copier, Block *from, Block *to) {
  Region *region = region_of(copier);
  Block *target = to == region->exit ? copier->exit : to, *copy = block_copy(copier, from);
  Inst *twin = target->body.first;
  for_each_phi(phi, to) {
    /* A switch can come here again. */
    if (phi_count(twin) && phi_block(twin, phi_count(twin) - 1) == copy) break;
    phi_add_input(region->module, twin, copy_of(copier, phi_input(phi, from)), copy);
    twin = twin->next;
  }
  bool nested = from != region->header && (from->flow->construct != region->header || block_merge(from));
  bool chosen = ends_in_choice(from) && !visit_of(copier->rehearsal, from)->decided;
  copier->needs_scope |= copier->exit_count++ || nested || chosen;
  return target;
}

static Block *enter_gate(Copier *copier, Block *from, bool breaks) {
  Region *region = region_of(copier);
  Block *copy = block_copy(copier, from), *target = copier->gate;
  /* The gate tells arrivals apart by their blocks, and no case may be a loop's merge block. */
  if ((breaks && branches_to(from, region->continue_target)) || from->body.last->op == OpSwitch) {
    Builder b = {region->module, new_block(copier), NULL, from->body.last->position};
    emit_branch(&b, copier->gate);
    target = copy = b.block;
  }
  if (!copier->arrivals.count || vec_last(&copier->arrivals).copy != copy)
    vec_push(region->scratch, &copier->arrivals, (Arrival){from, copy, breaks});
  return target;
}

/* Where the copy of an edge leads. */
static Block *follow_edge(Copier *copier, Block *from, Block *to) {
  Region *region = region_of(copier);
  if (to == region->header) return copier->next_tail ? copier->next_tail : (copier->next_tail = new_block(copier));
  if (copier->before_gate && (to == region->exit || to == region->continue_target))
    return enter_gate(copier, from, to == region->exit);
  return in_loop(region->loop, to) ? block_copy(copier, to) : leave_loop(copier, from, to);
}

/* Whether `to` can go on in the block that jumps to it. No merge instruction has named it if it has no copy yet. */
static bool can_run_into(Copier *copier, const Block *to) {
  const Region *region = region_of(copier);
  const Visit *visit = visit_of(copier->rehearsal, to);
  if (!visit || visit->arrivals != 1 || heads_loop(to) || map_get(region->copies, &to->inst)) return false;
  for_each_phi(phi, to)
    if (phi->flags & INST_NON_UNIFORM) return false;
  return !copier->before_gate || to != region->continue_target;
}

static void copy_jump(Copier *copier, Builder *b, Block *from, Block *to, bool has_merge) {
  Region *region = region_of(copier);
  if (to == region->header) copier->next_tail = b->block;
  else if (!has_merge && can_run_into(copier, to)) map_put(region->copies, &to->inst, b->block);
  else emit_branch(b, follow_edge(copier, from, to));
}

static Block *dead_end(Copier *copier) {
  Builder b = builder_at_end(region_of(copier)->module, new_block(copier));
  emit(&b, OpUnreachable, NULL, NULL, 0);
  return b.block;
}

static void copy_merge(Copier *copier, Inst *merge, Block *to) {
  Module *m = region_of(copier)->module;
  block_copy(copier, inst_target(merge, 0));
  if (merge->op == OpLoopMerge) block_copy(copier, inst_target(merge, 1));
  inst_append(m, inst_clone(m, merge, region_of(copier)->copies), &to->inst);
}

static void copy_terminator(Copier *copier, Block *block, Block *to) {
  Region *region = region_of(copier);
  Module *m = region->module;
  Inst *last = block->body.last, *merge = block == region->header ? NULL : block_merge(block);
  Block *decided = successor_count(block) == 1 ? successor(block, 0) : visit_of(copier->rehearsal, block)->decided;
  Builder b = {m, to, NULL, last->position};
  if (merge && (merge->op == OpLoopMerge || !decided || m->structured)) copy_merge(copier, merge, to);
  else merge = NULL;

  if (!decided) {
    Inst *copy = copy_inst(copier, last, to);
    for (uint32_t i = 0; i < successor_count(block); i++)
      inst_set_arg(m, copy, successor_operand(last, i), &follow_edge(copier, block, successor(block, i))->inst);
  } else if (!merge || merge->op == OpLoopMerge) {
    copy_jump(copier, &b, block, decided, merge != NULL);
  } else {
    Block *target = follow_edge(copier, block, decided);
    if (last->op == OpSwitch) EMIT(&b, OpSwitch, NULL, ID(make_u32(m, 0)), LABEL(target));
    else EMIT(&b, OpBranchConditional, NULL, ID(make_bool(m, true)), LABEL(target), LABEL(dead_end(copier)));
  }
}

/* A merge block or continue target that this iteration names and does not reach. */
static void copy_stub(Copier *copier, const Block *block, Block *to) {
  Builder b = builder_at_end(region_of(copier)->module, to);
  Block *header = header_continuing_at(block);
  if (header) emit_branch(&b, block_copy(copier, header));
  else emit(&b, OpUnreachable, NULL, NULL, 0);
}

static void copy_block(Copier *copier, Block *block) {
  Region *region = region_of(copier);
  Block *to = map_get(region->copies, &block->inst);
  if (!to) return;
  if (!visit_of(copier->rehearsal, block)->arrivals) {
    copy_stub(copier, block, to);
    return;
  }
  bool phis_done = block == region->header || (copier->gate && block == region->continue_target);
  for (Inst *inst = block->body.first; !inst_is(inst, TRAIT_MERGE | TRAIT_TERMINATOR); inst = inst->next) {
    if (rehearsed_value(copier->rehearsal, inst)) continue;
    if (inst->op != OpPhi) copy_inst(copier, inst, to);
    else if (!phis_done) copy_phi(copier, inst, to);
  }
  copy_terminator(copier, block, to);
}

/* The gate. */

static void open_scope(Builder *b, Block *first, Block *merge) {
  EMIT(b, OpSelectionMerge, NULL, LABEL(merge), WORD(SelectionControlNone));
  EMIT(b, OpSwitch, NULL, ID(make_u32(b->module, 0)), LABEL(first));
}

static void open_gate(Copier *copier) {
  Region *region = region_of(copier);
  Builder b = {region->module, copier->tail, NULL, region->header->body.last->position};
  Block *first = new_block(copier);
  copier->gate = new_block(copier);
  copier->before_gate = true;
  copier->arrivals.count = 0;
  copier->tail = first;
  if (!region->leaves_switch) {
    open_scope(&b, first, copier->gate);
    return;
  }
  Block *header = new_block(copier), *never = new_block(copier);
  emit_branch(&b, header);
  b.block = header;
  EMIT(&b, OpLoopMerge, NULL, LABEL(copier->gate), LABEL(never), WORD(LoopControlNone));
  emit_branch(&b, first);
  b.block = never;
  emit_branch(&b, header);
}

/* What `phi` would have taken from those arrivals that break, or from the others. */
static Inst *pass_gate(Copier *copier, Inst *phi, bool breaks) {
  Module *m = region_of(copier)->module;
  Inst *gated = add_phi_like(m, copier->gate, phi, copier->arrivals.count);
  for (uint32_t i = 0; i < copier->arrivals.count; i++) {
    const Arrival *arrival = &copier->arrivals.items[i];
    Inst *value = arrival->breaks == breaks ? copy_of(copier, phi_input(phi, arrival->original)) : NULL;
    phi_add_input(m, gated, value ? value : make_filler(m, phi->type), arrival->copy);
  }
  return gated;
}

static Inst *break_flag(Copier *copier) {
  Module *m = region_of(copier)->module;
  Inst *flag = add_phi(m, copier->gate, type_bool(m), copier->arrivals.count);
  for (uint32_t i = 0; i < copier->arrivals.count; i++)
    phi_add_input(m, flag, make_bool(m, copier->arrivals.items[i].breaks), copier->arrivals.items[i].copy);
  return flag;
}

static void close_gate(Copier *copier) {
  Region *region = region_of(copier);
  Module *m = region->module;
  Block *next = region->continue_target;
  uint32_t breaks = 0;
  for (uint32_t i = 0; i < copier->arrivals.count; i++) breaks += copier->arrivals.items[i].breaks;
  bool continues = breaks < copier->arrivals.count;
  copier->before_gate = false;
  if (continues) {
    for_each_phi(phi, next)
      if (!rehearsed_value(copier->rehearsal, phi)) map_put(region->copies, phi, pass_gate(copier, phi, false));
    map_put(region->copies, &next->inst, breaks ? new_block(copier) : copier->gate);
  }
  if (breaks) {
    Inst *twin = copier->exit->body.first;
    for_each_phi(phi, region->exit) {
      phi_add_input(m, twin, pass_gate(copier, phi, true), copier->gate);
      twin = twin->next;
    }
    copier->needs_scope |= copier->exit_count++ || continues;
  }
  Builder b = {m, copier->gate, NULL, region->header->body.last->position};
  if (breaks && continues)
    EMIT(&b, OpBranchConditional, NULL, ID(break_flag(copier)), LABEL(copier->exit), LABEL(block_copy(copier, next)));
  else if (breaks) emit_branch(&b, copier->exit);
  else if (!continues) emit(&b, OpUnreachable, NULL, NULL, 0);
}

static void enter_header(Copier *copier) {
  Region *region = region_of(copier);
  uint32_t i = 0;
  for_each_phi(phi, region->header) {
    Inst *value = copier->carried.items[i++];
    if (value && phi->flags & INST_NON_UNIFORM && !(value->flags & INST_NON_UNIFORM) && !is_constant(value)) {
      Builder b = builder_at_end(region->module, copier->tail);
      value = EMIT(&b, OpCopyObject, phi->type, ID(value));
      copy_decorations(region->module, value, phi);
    }
    map_put(region->copies, phi, value);
  }
  map_put(region->copies, &region->header->inst, copier->tail);
}

void copy_iteration(Copier *copier, const Block *passed) {
  Region *region = region_of(copier);
  rehearse(copier->rehearsal, passed);
  map_clear(region->copies);
  copier->gate = copier->next_tail = NULL;
  copier->phis.count = 0;
  if (region->leaves_switch || (region->continues && visit_of(copier->rehearsal, region->continue_target)->arrivals))
    open_gate(copier);
  enter_header(copier);
  for (uint32_t i = 0; i < region->blocks.count; i++) {
    if (i == region->body_count && copier->gate) close_gate(copier);
    copy_block(copier, region->blocks.items[i]);
  }
  for (uint32_t i = 0; i < copier->phis.count; i++) fill_phi(copier, copier->phis.items[i]);

  copier->tail = copier->next_tail;
  copier->carried.count = 0;
  for_each_phi(phi, region->header) {
    Inst *next = phi_input(phi, region->latch);
    vec_push(region->scratch, &copier->carried,
             rehearsed_value(copier->rehearsal, next) ? NULL : map_or_self(region->copies, next));
  }
}

void replace_loop(Region *region, Block *first, bool scoped) {
  Module *m = region->module;
  Builder b = clear_terminator(m, region->preheader);
  if (scoped && m->structured) open_scope(&b, first, region->exit);
  else emit_branch(&b, first);
  for (uint32_t i = 0; i < region->blocks.count; i++) {
    Block *block = region->blocks.items[i];
    for (uint32_t j = 0; j < successor_count(block); j++)
      if (!in_loop(region->loop, successor(block, j))) phis_forget(m, successor(block, j), block);
  }
  for (uint32_t i = region->blocks.count; i--;) inst_remove(m, &region->blocks.items[i]->inst);
}
