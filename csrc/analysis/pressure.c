#include "analysis/pressure.h"

typedef struct Span {
  uint32_t start, end; /* Live from just after `start` up to `end`. */
} Span;

#define THROUGHOUT UINT32_MAX

typedef struct Lifetimes {
  Arena *scratch;
  NodeMap *numbers; /* For a value, one more than its place in `spans`; for a block, the time at its start. */
  NodeMap *ends;    /* The time at the end of each block. */
  VEC(Span) spans;
  uint32_t now;
} Lifetimes;

static void add_span(Lifetimes *lifetimes, const Inst *value, Span span) {
  vec_push(lifetimes->scratch, &lifetimes->spans, span);
  map_put_number(lifetimes->numbers, value, lifetimes->spans.count);
}

static void number_values(Lifetimes *lifetimes, const Loop *loop) {
  for (uint32_t i = 0; i < loop->block_count; i++) {
    for_each_inst(inst, loop->blocks[i]) {
      if (is_debug(inst)) continue;
      uint32_t now = ++lifetimes->now;
      if (inst->uses) add_span(lifetimes, inst, (Span){!i && inst->op == OpPhi ? 0 : now, now});
    }
    map_put_number(lifetimes->ends, &loop->blocks[i]->inst, lifetimes->now);
  }
}

/* A value that an inner loop uses and does not define is needed until that loop is over. */
static uint32_t needed_until(const Lifetimes *lifetimes, const Inst *value, const Block *block, uint32_t now,
                             const Loop *outer) {
  for (const Loop *loop = block->flow->loop; loop != outer && !loop_contains(loop, inst_block(value));
       loop = loop->parent)
    now = (uint32_t)map_number(lifetimes->ends, &loop->blocks[loop->block_count - 1]->inst);
  return now;
}

static void note_use(Lifetimes *lifetimes, const Loop *loop, const Operand *use, uint32_t now) {
  const Inst *value = use->def;
  const Block *block = use_block(use);
  if (!value->parent || inst_is(value, TRAIT_VARIABLE) || !block->flow->loop || !loop_contains(loop, block)) return;
  uintptr_t number = map_number(lifetimes->numbers, value);
  if (!number) {
    add_span(lifetimes, value, (Span){0, THROUGHOUT});
    return;
  }
  Span *span = &lifetimes->spans.items[number - 1];
  if (span->end == THROUGHOUT) return;
  if (use->user->op == OpPhi)
    now = inst_block(use->user) == loop->header ? THROUGHOUT : (uint32_t)map_number(lifetimes->ends, &block->inst);
  if (now != THROUGHOUT) now = needed_until(lifetimes, value, block, now, loop);
  span->end = MAX(span->end, now);
}

static void note_uses(Lifetimes *lifetimes, const Loop *loop) {
  for (uint32_t i = 0; i < loop->block_count; i++)
    for_each_inst(inst, loop->blocks[i]) {
      if (is_debug(inst)) continue;
      lifetimes->now++;
      for (uint32_t j = 0; j < inst->count; j++) {
        const Inst *arg = inst_arg(inst, j);
        bool from_before = inst->op == OpPhi && !(j % 2) && !map_number(lifetimes->ends, inst_arg(inst, j + 1));
        if (arg && arg->op != OpLabel && !from_before) note_use(lifetimes, loop, &inst->operands[j], lifetimes->now);
      }
    }
}

uint32_t register_pressure(Module *m, const Loop *const *loops, uint32_t count) {
  Arena *scratch = scratch_open(m);
  Lifetimes lifetimes = {scratch, map_new(scratch), map_new(scratch)};
  for (uint32_t i = 0; i < count; i++) number_values(&lifetimes, loops[i]);
  lifetimes.now = 0;
  for (uint32_t i = 0; i < count; i++) note_uses(&lifetimes, loops[i]);

  int32_t *changes = NEW(scratch, int32_t, lifetimes.now + 1);
  for (uint32_t i = 0; i < lifetimes.spans.count; i++) {
    changes[lifetimes.spans.items[i].start]++;
    changes[MIN(lifetimes.spans.items[i].end, lifetimes.now)]--;
  }
  int32_t live = 0, most = 0;
  for (uint32_t i = 0; i < lifetimes.now; i++) {
    live += changes[i];
    most = MAX(most, live);
  }
  scratch_close(scratch);
  return (uint32_t)most;
}
