/* Fusion: of two adjacent loops that count alike, each iteration of the second moves up behind that of the first.
 * That reverses a dependence exactly if it runs from a later iteration of the first to an earlier one of the second.
 */
#include "analysis/dependence.h"
#include "analysis/pressure.h"
#include "passes/loops/loops.h"
#include "passes/loops/region.h"

enum { MAX_COMPARISON_DEPTH = 6, MAX_COMPARED_COUNTERS = 4096 };

typedef struct Fuser {
  Region *region;
  uint32_t max_pressure;
  NodeMap *unread;
  const Loop *loops[2];
  Block *tests[2];
  BlockVec between;
  AccessVec accesses[2];
} Fuser;

/* The block that alone leaves the loop, if it runs in each iteration, and nothing else leads to the continue target. */
static Block *sole_test(const Region *region, const Loop *loop) {
  Region surveyed = {region->module, region->fn, region->scratch, .loop = loop, .header = loop->header};
  if (!loop->latch || !is_reachable(loop->latch) || !survey_loop(&surveyed) || surveyed.continues) return NULL;
  Block *test = NULL;
  for (uint32_t i = 0; i < loop->block_count; i++) {
    Block *block = loop->blocks[i];
    if (!successor_count(block) && is_reachable(block)) return NULL;
    for (uint32_t j = 0; j < successor_count(block); j++) {
      if (in_loop(loop, successor(block, j))) continue;
      if (test) return NULL;
      test = block;
    }
  }
  if (!test || test->body.last->op != OpBranchConditional || test->flow->loop != loop) return NULL;
  return dominates(test, loop->latch) && (test == loop->header || !block_merge(test)) ? test : NULL;
}

static Block *exit_of(const Loop *loop, const Block *test) {
  return successor(test, in_loop(loop, successor(test, 0)));
}

/* Follows the straight path from the first loop to the next header. */
static bool find_second(Fuser *fuser) {
  const Loop *first = fuser->loops[0];
  Block *from = fuser->tests[0], *block = exit_of(first, from);
  fuser->between.count = 0;
  for (; block->flow; from = block, block = successor(block, 0)) {
    const Loop *loop = block->flow->loop;
    bool is_header = loop && loop->header == block;
    for_each_use(use, &block->inst) {
      const Block *user = inst_block(use->user);
      if (user != from && user != first->header && !(is_header && in_loop(loop, user))) return false;
    }
    if (is_header) {
      fuser->loops[1] = loop;
      return loop->parent == first->parent && loop > first && !has_changed(fuser->region, loop);
    }
    if (block->body.last->op != OpBranch) return false;
    vec_push(fuser->region->scratch, &fuser->between, block);
  }
  return false;
}

static bool same_constant(const Inst *a, const Inst *b) {
  uint64_t x, y;
  return a->type == b->type && constant_bits(a, &x) && constant_bits(b, &y) && x == y;
}

static bool in_step(const Fuser *fuser, Inst *a, Inst *b, uint32_t depth);

static bool count_alike(const Fuser *fuser, Inst *a, Inst *b, uint32_t depth) {
  Induction x, y;
  if (!find_induction(fuser->loops[0], a, &x) || !find_induction(fuser->loops[1], b, &y)) return false;
  if (x.offset != y.offset || x.step != y.step || !x.start != !y.start) return false;
  return !x.start || in_step(fuser, x.start, y.start, depth);
}

/* Whether `a` in each iteration of the first loop equals `b` in the same iteration of the second. */
static bool in_step(const Fuser *fuser, Inst *a, Inst *b, uint32_t depth) {
  if (a == b) return is_invariant(fuser->loops[0], a) && !is_undef(a);
  if (same_constant(a, b)) return true;
  if (a->op != b->op || a->type != b->type || !inst_block(a) || depth == MAX_COMPARISON_DEPTH) return false;
  if (a->op == OpPhi) return count_alike(fuser, a, b, depth + 1);
  Module *m = fuser->region->module;
  if (a->count != b->count || is_undef(a) || inst_effects(m, a) & ~(uint32_t)EFFECT_UNSAFE || !decorations_equal(a, b))
    return false;
  for (uint32_t i = 0; i < a->count; i++)
    if (inst_arg(a, i) && inst_arg(b, i) ? !in_step(fuser, inst_arg(a, i), inst_arg(b, i), depth + 1)
                                         : !operands_equal(&a->operands[i], &b->operands[i], 1))
      return false;
  return true;
}

static bool end_alike(const Fuser *fuser) {
  const Loop *const *loops = fuser->loops;
  Block *const *tests = fuser->tests;
  return (tests[0] == loops[0]->latch) == (tests[1] == loops[1]->latch) &&
         in_loop(loops[0], successor(tests[0], 0)) == in_loop(loops[1], successor(tests[1], 0)) &&
         in_step(fuser, inst_arg(tests[0]->body.last, 0), inst_arg(tests[1]->body.last, 0), 0);
}

/* With the test at the top, the second loop's share of the last visit to the header is lost. */
static bool can_skip_last_visit(const Fuser *fuser) {
  const Loop *loop = fuser->loops[1];
  if (fuser->tests[1] == loop->latch) return true;
  for (const Block *block = loop->header;; block = successor(block, 0)) {
    for_each_inst(inst, block) {
      if ((inst->op == OpPhi && block == loop->header) || inst_is(inst, TRAIT_MERGE | TRAIT_TERMINATOR)) continue;
      if (!is_removable(fuser->region->module, inst) && !is_unread_store(fuser->unread, inst)) return false;
      for_each_use(use, inst)
        if (!in_loop(loop, inst_block(use->user))) return false;
    }
    if (block == fuser->tests[1]) return true;
    if (block->body.last->op != OpBranch || successor(block, 0)->flow->loop != loop) return false;
  }
}

static bool needs_first(const Fuser *fuser, const Inst *inst) {
  for_each_arg(arg, inst)
    if (arg->op != OpLabel && (!is_invariant(fuser->loops[0], arg) || map_number(fuser->region->copies, arg)))
      return true;
  return false;
}

static bool is_written_in(const Fuser *fuser, uint32_t which, Inst *pointer) {
  const AccessVec *accesses = &fuser->accesses[which];
  for (const Access *access = accesses->items; access < accesses->items + accesses->count; access++) {
    if (!access->writes) continue;
    if (!access->pointer ||
        roots_may_alias(fuser->region->module, pointer_root(access->pointer), pointer_root(pointer)))
      return true;
  }
  return false;
}

/* What stands between the loops moves up, or if it needs the first, down; region->copies marks the latter. */
static bool can_clear_between(Fuser *fuser) {
  Module *m = fuser->region->module;
  for (uint32_t i = 0; i < fuser->between.count; i++)
    for_each_inst(inst, fuser->between.items[i]) {
      if (inst->op == OpBranch) continue;
      bool sinks = inst->op == OpPhi || needs_first(fuser, inst);
      uint32_t effects = inst->op == OpPhi || is_debug(inst) ? 0 : inst_effects(m, inst);
      if (inst->op == OpLoad && !is_written_in(fuser, sinks, inst_arg(inst, 0))) effects &= ~(uint32_t)EFFECT_READS;
      if (effects & ~(uint32_t)EFFECT_UNSAFE && !is_unread_store(fuser->unread, inst)) return false;
      if (sinks) map_add(fuser->region->copies, inst);
    }
  const Loop *second = fuser->loops[1];
  for (uint32_t i = 0; i < second->block_count; i++)
    for_each_inst(inst, second->blocks[i])
      if (!is_debug(inst) && needs_first(fuser, inst)) return false;
  return true;
}

static bool keeps_dependences(Fuser *fuser) {
  Region *region = fuser->region;
  AccessVec *accesses = fuser->accesses;
  for (uint32_t i = 0; i < 2; i++) {
    accesses[i].count = 0;
    if (!collect_accesses(region->module, fuser->loops[i], fuser->unread, region->scratch, &accesses[i])) return false;
  }
  for (uint32_t i = 0; i < accesses[0].count; i++)
    for (uint32_t j = 0; j < accesses[1].count; j++) {
      Distances distances;
      if (find_dependence(region->module, &accesses[0].items[i], &accesses[1].items[j], &distances) &&
          distances.least < 0)
        return false;
    }
  return true;
}

static void clear_between(Fuser *fuser, Block *preheader, Block *exit) {
  Module *m = fuser->region->module;
  Builder up = builder_at_end(m, preheader), down = builder_at_start(m, exit);
  for (uint32_t i = 0; i < fuser->between.count; i++)
    for_each_inst(inst, fuser->between.items[i]) {
      if (inst->op == OpPhi) inst_replace(m, inst, phi_value(inst, 0));
      else if (inst->op != OpBranch) builder_insert(map_number(fuser->region->copies, inst) ? &down : &up, inst);
    }
}

/* So that the inner loops' indices can be compared next. */
static void share_counters(Fuser *fuser) {
  uint32_t compared = 0;
  for_each_phi(phi, fuser->loops[1]->header)
    for_each_phi(twin, fuser->loops[0]->header) {
      if (compared++ > MAX_COMPARED_COUNTERS) return;
      if (twin->type != phi->type || !count_alike(fuser, twin, phi, 0) || !is_plain_counter(fuser->loops[0], twin))
        continue;
      inst_replace(fuser->region->module, phi, twin);
      break;
    }
}

static void jump(Module *m, Block *from, Block *to) { inst_rewrite(m, from->body.last, OpBranch, OPERANDS(LABEL(to))); }

static void fuse(Fuser *fuser) {
  Module *m = fuser->region->module;
  const Loop *first = fuser->loops[0], *second = fuser->loops[1];
  Block *const *tests = fuser->tests;
  share_counters(fuser);
  Block *preheader = require_preheader(m, first, fuser->region->scratch);
  Block *old_exit = exit_of(second, tests[1]), *exit = split_edge(m, tests[1], old_exit);
  clear_between(fuser, preheader, exit);

  phis_rename(m, first->header, first->latch, second->latch);
  phis_rename(m, second->header, fuser->between.count ? vec_last(&fuser->between) : tests[0], preheader);
  for_each_phi(phi, second->header) inst_prepend(m, phi, &first->header->inst);
  retarget(m, second->latch, second->header, first->header);
  if (tests[0] == first->latch) {
    jump(m, first->latch, second->header);
  } else {
    retarget(m, tests[0], exit_of(first, tests[0]), exit);
    retarget(m, first->latch, first->header, second->header);
    jump(m, tests[1], successor(tests[1], successor(tests[1], 0) == exit));
  }
  Inst *merge = first->merge ? block_merge(first->header) : NULL;
  if (merge) {
    inst_set_arg(m, merge, 0, &exit->inst);
    inst_set_arg(m, merge, 1, &(m->structured ? second->continue_target : second->latch)->inst);
    /* What the hints promised of dependences held for each loop alone. */
    uint32_t control = inst_word(merge, 2) & loop_control(second) & (LoopControlUnroll | LoopControlDontUnroll);
    inst_rewrite(m, merge, OpLoopMerge, OPERANDS(merge->operands[0], merge->operands[1], WORD(control)));
  }
  if (second->merge && block_merge(second->header)) inst_remove(m, block_merge(second->header));
  for (uint32_t i = 0; i < fuser->between.count; i++) inst_remove(m, &fuser->between.items[i]->inst);
}

static bool try_fusing(Region *region, void *context) {
  Fuser *fuser = context;
  fuser->region = region;
  fuser->loops[0] = region->loop;
  if (!(fuser->tests[0] = sole_test(region, region->loop)) || !find_second(fuser)) return false;
  if (!(fuser->tests[1] = sole_test(region, fuser->loops[1])) || !end_alike(fuser)) return false;
  if (!can_skip_last_visit(fuser) || !keeps_dependences(fuser) || !can_clear_between(fuser)) return false;
  if (register_pressure(region->module, fuser->loops, 2) > fuser->max_pressure || !begin_editing(region)) return false;
  fuse(fuser);
  return true;
}

void fuse_loops(Module *m, Function *fn, PassCall *call) {
  Arena *scratch = scratch_open(m);
  Fuser fuser = {.max_pressure = (uint32_t)MIN(pass_number(call, 0, 1), UINT32_MAX), .unread = map_new(scratch)};
  transform_loops(m, fn, &(LoopTransform){try_fusing, &fuser});
  scratch_close(scratch);
}
