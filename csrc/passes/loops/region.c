/* Surveys a loop, opens it, and copies it whole. */
#include "passes/loops/region.h"

#include <stdlib.h>

uint32_t loop_control(const Loop *loop) {
  const Inst *merge = block_merge(loop->header);
  return merge && merge->op == OpLoopMerge ? inst_word(merge, 2) : 0;
}

bool has_room(const Region *region, uint64_t growth) {
  const Module *m = region->module;
  uint32_t limit = m->options.id_limit ? m->options.id_limit : DEFAULT_ID_LIMIT;
  if (growth > SMALL_GROWTH && m->code_made - m->code_removed + growth > LARGE_MODULE) return false;
  /* New nodes get their ids when they are written, so the bound does not count them yet. `growth` is an estimate. */
  return growth <= MAX_LOOP_GROWTH && (uint64_t)m->bound + m->node_count + 2 * growth <= limit;
}

Builder clear_terminator(Module *m, Block *block) {
  Inst *merge = block_merge(block);
  Builder b = {m, block, NULL, block->body.last->position};
  if (merge) inst_remove(m, merge);
  inst_remove(m, block->body.last);
  return b;
}

Inst *make_filler(Module *m, Inst *type) {
  return type_is_pointer(type) && !type_allows(m, type, ROLE_UNDEF) ? make_null(m, type) : make_undef(m, type);
}

void fix_choice(Module *m, Block *block, bool truth) {
  Inst *branch = block->body.last;
  if (branch->op == OpBranchConditional) inst_set_arg(m, branch, 0, make_bool(m, truth));
  else inst_set_arg(m, branch, 0, make_constant(m, inst_arg(branch, 0)->type, 0));
}

Inst *add_phi_like(Module *m, Block *block, const Inst *value, uint32_t inputs) {
  Inst *phi = inst_alloc(m, OpPhi, value->type, 2 * inputs), *after = block->body.first;
  while (after && after->op == OpPhi) after = after->next;
  if (after) inst_insert_before(m, phi, after);
  else inst_append(m, phi, &block->inst);
  if (value->flags & INST_NON_UNIFORM) decorate(m, phi, WHOLE, DecorationNonUniform, NULL, 0);
  if (value->flags & INST_RELAXED) decorate(m, phi, WHOLE, DecorationRelaxedPrecision, NULL, 0);
  return phi;
}

Block *add_block_like(Module *m, Block *like, Block *after) {
  Block *block = add_block(m, block_function(like), after);
  for_each_phi(phi, like) {
    Inst *twin = inst_alloc(m, OpPhi, phi->type, phi->count);
    copy_decorations(m, twin, phi);
    inst_append(m, twin, &block->inst);
  }
  return block;
}

/* Surveying. */

static bool stands_in_switch(const Region *region, const Block *block) {
  for (; block && block != region->header; block = block->flow->construct)
    if (block->body.last->op == OpSwitch) return true;
  return false;
}

/* Whether `block` stands in no construct within the loop, and has nowhere else to go but out. */
static bool runs_straight_on(const Region *region, const Block *block) {
  if (block != region->header && (block->flow->construct != region->header || block_merge(block))) return false;
  return !ends_in_choice(block) || branches_to(block, region->exit);
}

static bool survey_structure(Region *region) {
  const Loop *loop = region->loop;
  /* Not loop->merge: if that heads the next loop, this round may have put a block before it. */
  region->exit = inst_target(block_merge(loop->header), 0);
  if (loop->continue_target == loop->header) return true;
  region->continue_target = loop->continue_target;
  uint32_t arrivals = 0, i = 0;
  for (; i < region->blocks.count && region->blocks.items[i] != loop->continue_target; i++) {
    const Block *block = region->blocks.items[i];
    const Inst *merge = block_merge(block);
    if (i && merge && (inst_target(merge, 0) == loop->continue_target || !in_loop(loop, inst_target(merge, 0))))
      return false;
    for (uint32_t j = 0; j < successor_count(block); j++) {
      const Block *target = successor(block, j);
      if (target != loop->continue_target && in_loop(loop, target)) continue;
      if (target != loop->continue_target && target != region->exit) return false;
      region->leaves_switch |= stands_in_switch(region, block);
      if (target == loop->continue_target) region->continues |= arrivals++ || !runs_straight_on(region, block);
    }
  }
  region->body_count = i;
  return i < region->blocks.count;
}

/* False if a cycle within has no header. */
static bool survey_exits(Region *region) {
  bool several = false;
  for (uint32_t i = 0; i < region->blocks.count; i++) {
    const Block *block = region->blocks.items[i];
    for (uint32_t j = 0; j < successor_count(block); j++) {
      Block *target = successor(block, j);
      if (!in_loop(region->loop, target)) {
        several |= region->exit && region->exit != target;
        region->exit = target;
      } else if (target->flow->number <= block->flow->number && !dominates(target, block)) return false;
    }
  }
  if (several) region->exit = NULL;
  return true;
}

static int by_order(const void *a, const void *b) {
  uint32_t x = (*(Block *const *)a)->flow->number, y = (*(Block *const *)b)->flow->number;
  return (x > y) - (x < y);
}

bool survey_loop(Region *region) {
  const Loop *loop = region->loop;
  bool sorted = true;
  region->blocks.count = region->size = region->exit_count = 0;
  for (uint32_t i = 0; i < loop->block_count; i++) {
    Block *block = loop->blocks[i];
    sorted &= !i || loop->blocks[i - 1]->flow->number < block->flow->number;
    vec_push(region->scratch, &region->blocks, block);
    region->size++;
    for (uint32_t j = 0; j < successor_count(block); j++) region->exit_count += !in_loop(loop, successor(block, j));
    for_each_inst(inst, block) {
      if (inst->op == OpLoopControlINTEL) return false;
      region->size += !is_debug(inst);
    }
  }
  if (!sorted) qsort(region->blocks.items, region->blocks.count, sizeof(Block *), by_order);
  region->body_count = region->blocks.count;
  region->exit = region->continue_target = NULL;
  region->continues = region->leaves_switch = false;
  return region->module->structured ? survey_structure(region) : survey_exits(region);
}

/* The way in and the way out. */

/* Whether `use` names a block as the merge block or continue target of a construct outside the loop. */
static bool is_outer_role(const Loop *loop, const Operand *use) {
  return inst_is(use->user, TRAIT_MERGE) && !in_loop(loop, inst_block(use->user));
}

Block *find_preheader(const Loop *loop) {
  Block *found = NULL;
  for_each_use(use, &loop->header->inst) {
    Block *from = inst_block(use->user);
    if (in_loop(loop, from)) continue;
    if (found || use->user->op != OpBranch) return NULL;
    found = from;
  }
  return found;
}

static Block *add_preheader(Module *m, const Loop *loop, Arena *scratch) {
  BlockVec all = {0}, outside = {0};
  collect_predecessors(m, loop->header, scratch, &all);
  for (uint32_t i = 0; i < all.count; i++)
    if (!in_loop(loop, all.items[i])) vec_push(scratch, &outside, all.items[i]);
  Block *preheader = split_predecessors(m, loop->header, outside.items, outside.count);
  for_each_use(use, &loop->header->inst)
    if (is_outer_role(loop, use)) use_set(m, use, &preheader->inst);
  return preheader;
}

Block *require_preheader(Module *m, const Loop *loop, Arena *scratch) {
  Block *preheader = find_preheader(loop);
  return preheader ? preheader : add_preheader(m, loop, scratch);
}

static void name_merge(Module *m, Block *header, Block *exit) {
  Inst *merge = block_merge(header);
  if (merge && merge->op == OpLoopMerge) inst_set_arg(m, merge, 0, &exit->inst);
}

static void dedicate_exit(Region *region) {
  Module *m = region->module;
  bool shared = false;
  for_each_use(use, &region->exit->inst) shared |= !in_loop(region->loop, inst_block(use->user));
  if (shared) {
    BlockVec all = {0}, inside = {0};
    collect_predecessors(m, region->exit, region->scratch, &all);
    for (uint32_t i = 0; i < all.count; i++)
      if (in_loop(region->loop, all.items[i])) vec_push(region->scratch, &inside, all.items[i]);
    region->exit = split_predecessors(m, region->exit, inside.items, inside.count);
  }
  name_merge(m, region->header, region->exit);
}

/* A kernel's merge instructions bind nothing, and those that reach across the loop's edge would not suit a copy. */
static void drop_crossing_merges(Region *region) {
  Module *m = region->module;
  const Loop *loop = region->loop;
  InstVec crossing = {0};
  for (uint32_t i = 0; i < region->blocks.count; i++) {
    Block *block = region->blocks.items[i];
    for_each_use(use, &block->inst)
      if (is_outer_role(loop, use)) vec_push(region->scratch, &crossing, use->user);
    Inst *merge = block_merge(block);
    if (!merge) continue;
    bool is_loop = merge->op == OpLoopMerge;
    bool merges_within = !i && is_loop ? region->exit != NULL : in_loop(loop, inst_target(merge, 0));
    if (!merges_within || (is_loop && !in_loop(loop, inst_target(merge, 1))))
      vec_push(region->scratch, &crossing, merge);
  }
  for (uint32_t i = 0; i < crossing.count; i++)
    if (!inst_removed(crossing.items[i])) inst_remove(m, crossing.items[i]);
}

/* Closing: what the first `count` blocks define reaches other blocks only by way of `door`. */

typedef struct Closing {
  Region *region;
  uint32_t first, count;
  Block *door;
} Closing;

static bool is_within(const Closing *closing, const Block *block) {
  const Region *region = closing->region;
  if (!in_loop(region->loop, block)) return false;
  return closing->count == region->blocks.count || block->flow->number < closing->door->flow->number;
}

static bool is_used_beyond(const Closing *closing, const Inst *value) {
  for_each_use(use, value)
    if (!is_within(closing, use_block(use))) return true;
  return false;
}

static bool can_be_phi(Module *m, const Inst *value) {
  return type_allows(m, value->type, ROLE_PHI) && !is_bound_to_chain(m, value);
}

static bool can_recompute(Module *m, const Inst *inst) {
  uint32_t effects = inst_effects(m, inst);
  return inst->op != OpPhi && !(effects & ~(uint32_t)EFFECT_UNSAFE);
}

/* Marks hold the operands of what will be computed again, since those have to leave too. */
static bool can_close(const Closing *closing) {
  Region *region = closing->region;
  Module *m = region->module;
  map_clear(region->marks);
  for (uint32_t i = closing->count; i-- > closing->first;)
    for (Inst *inst = region->blocks.items[i]->body.last; inst; inst = inst->prev) {
      if (!inst->uses || !(map_number(region->marks, inst) || is_used_beyond(closing, inst))) continue;
      if (can_be_phi(m, inst) && (closing->door || type_allows(m, inst->type, ROLE_LOCAL))) continue;
      if (!closing->door || !can_recompute(m, inst)) return false;
      for_each_arg(arg, inst) map_add(region->marks, arg);
    }
  return true;
}

static void pass_through_variable(const Closing *closing, Inst *value) {
  Region *region = closing->region;
  Module *m = region->module;
  Inst *variable = add_local(m, region->fn, value->type);
  vec_push(region->scratch, &region->variables, variable);
  for_each_use(use, value) {
    if (is_within(closing, use_block(use))) continue;
    Builder b = use->user->op == OpPhi ? builder_at_end(m, use_block(use)) : builder_before(m, use->user);
    use_set(m, use, emit_load(&b, variable));
  }
  Builder b = builder_after(m, value);
  emit_store(&b, variable, value);
}

static Inst *stand_in(const Closing *closing, Inst *value, const BlockVec *predecessors) {
  Module *m = closing->region->module;
  if (!can_be_phi(m, value)) {
    Builder b = builder_at_start(m, closing->door);
    return builder_insert(&b, inst_clone(m, value, NULL));
  }
  Inst *phi = add_phi_like(m, closing->door, value, predecessors->count);
  for (uint32_t i = 0; i < predecessors->count; i++) {
    Block *from = predecessors->items[i];
    phi_add_input(m, phi, is_reachable(from) ? value : make_filler(m, value->type), from);
  }
  return phi;
}

static void close_values(const Closing *closing) {
  Region *region = closing->region;
  Module *m = region->module;
  BlockVec predecessors = {0};
  if (closing->door) collect_predecessors(m, closing->door, region->scratch, &predecessors);
  for (uint32_t i = closing->count; i-- > closing->first;)
    for (Inst *inst = region->blocks.items[i]->body.last; inst; inst = inst->prev) {
      if (!is_used_beyond(closing, inst)) continue;
      if (!closing->door) {
        pass_through_variable(closing, inst);
        continue;
      }
      Inst *outer = predecessors.count ? stand_in(closing, inst, &predecessors) : make_undef(m, inst->type);
      for_each_use(use, inst)
        if (!is_within(closing, use_block(use))) use_set(m, use, outer);
      for_each_mention(use, inst) {
        const Block *block = inst_block(use->user);
        if (block && !is_within(closing, block)) use_set(m, use, outer);
      }
    }
}

bool open_loop(Region *region, bool close_body) {
  Module *m = region->module;
  Closing whole = {region, 0, region->blocks.count, region->exit};
  /* The header dominates whatever may come between the body and the continue construct. */
  Closing body = {region, 1, region->body_count, region->continue_target};
  close_body &= region->continue_target != NULL;
  if (!region->headroom || !begin_editing(region) || !can_close(&whole) || (close_body && !can_close(&body)))
    return false;

  region->preheader = find_preheader(region->loop);
  if (!region->preheader || block_merge(region->preheader))
    region->preheader = add_preheader(m, region->loop, region->scratch);
  if (!m->structured) drop_crossing_merges(region);
  if (region->exit) dedicate_exit(region);
  whole.door = region->exit;
  close_values(&whole);
  if (close_body) close_values(&body);
  return true;
}

/* Copying. */

/* Tells the phis outside the loop of the edges that the copy of `block` has to them. */
static void extend_exits(Region *region, Block *block) {
  Module *m = region->module;
  Block *copy = map_get(region->copies, &block->inst);
  map_clear(region->marks);
  for (uint32_t i = 0; i < successor_count(block); i++) {
    Block *target = successor(block, i);
    if (in_loop(region->loop, target) || !map_add(region->marks, &target->inst)) continue;
    for_each_phi(phi, target)
      phi_add_input(m, map_or_self(region->copies, phi), map_or_self(region->copies, phi_input(phi, block)), copy);
  }
}

LoopCopy copy_loop(Region *region) {
  Module *m = region->module;
  NodeMap *copies = region->copies;
  map_clear(copies);
  LoopCopy copy = {.preheader = add_block(m, region->fn, region->preheader)};
  map_put(copies, &region->preheader->inst, copy.preheader);
  if (region->exit) {
    copy.exit = add_block_like(m, region->exit, copy.preheader);
    map_put(copies, &region->exit->inst, copy.exit);
    Inst *phi = region->exit->body.first;
    for_each_phi(twin, copy.exit) {
      map_put(copies, phi, twin);
      phi = phi->next;
    }
  }
  clone_blocks(m, copies, region->blocks.items, region->blocks.count, region->fn, copy.preheader);
  for (uint32_t i = 0; i < region->blocks.count; i++) extend_exits(region, region->blocks.items[i]);
  copy.header = map_get(copies, &region->header->inst);
  copy.latch = map_get(copies, &region->latch->inst);
  Builder b = {m, copy.preheader, NULL, region->preheader->body.last->position};
  emit_branch(&b, copy.header);
  return copy;
}

void join_exit(Module *m, Block *exit, Block *to) {
  for (Inst *phi = to->body.first, *twin = exit->body.first; phi->op == OpPhi; phi = phi->next, twin = twin->next)
    phi_add_input(m, phi, twin, exit);
  Builder b = builder_at_end(m, exit);
  emit_branch(&b, to);
}

void enter_copy_first(Region *region, const LoopCopy *copy) {
  Block *entry = region->preheader;
  region->preheader = split_edge(region->module, entry, region->header);
  retarget(region->module, entry, region->preheader, copy->preheader);
}

Block *push_exit(Region *region) {
  Module *m = region->module;
  Block *old = region->exit, *exit = add_block_like(m, old, region->latch);
  Inst *twin = exit->body.first;
  for_each_phi(phi, old) {
    inst_add_operands(m, twin, phi->operands, phi->count);
    inst_remove_operands(m, phi, 0, phi->count);
    twin = twin->next;
  }
  for_each_use(use, &old->inst) use_set(m, use, &exit->inst);
  join_exit(m, exit, old);
  region->exit = exit;
  return old;
}
