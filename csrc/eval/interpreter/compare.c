#include "eval/interpreter/compare.h"

#include <inttypes.h>
#include <math.h>

#include "eval/interpreter/machine.h"

enum { SHOWN_INPUTS = 8, MAX_HINTS = 256, NUDGED_PROBES = 6, MAX_FAILED_RUNS = 4, PERSISTENCE = 4 };
static const double FAST_MATH_TOLERANCE = 1e-3;

typedef struct Judge {
  const CompareOptions *options;
  Module *modules[2];
  const Entry *entries[2];
  World world;
  Machine defaults[2], specialized[2], *machines;
  Arena *specialized_arena;
  Text settings; /* The specialization constants that this seed changes. */
  Launch launch;
  double tolerance;
  uint64_t budget; /* The steps after which an entry point that has a verdict gets no more seeds. */
  Text reason;
  uint64_t runs, values;
} Judge;

/* A number as one side left it. */
typedef struct Final {
  uint64_t bits;
  bool known, undefined; /* It is not known if nobody wrote or read it. */
} Final;

typedef struct Mismatch {
  Page *page;
  uint32_t at;
  Shape shape;
} Mismatch;

static Final final_value(const Page *page, Side side, uint32_t at, uint32_t bytes) {
  Final value = {.known = true};
  for (uint32_t i = 0; i < bytes; i++) {
    const Bytes *from = page->written[side].state[at + i] ? &page->written[side] : &page->initial;
    value.bits |= (uint64_t)from->data[at + i] << 8 * i;
    value.known &= from->state[at + i] != 0;
    value.undefined |= !(from->state[at + i] & BYTE_DEFINED);
  }
  return value;
}

/* The number that begins at `at`, or a single byte where none does or a part of it is undefined. */
static Shape shape_at(const Page *page, Side side, uint32_t at) {
  const uint8_t *state = page->written[page->written[SIDE_FIRST].state[at] ? SIDE_FIRST : side].state;
  Shape shape = shape_in_state(state[at]);
  if (shape.kind == LANE_NONE || at + shape_bytes(shape) > PAGE_BYTES) return int_shape(8);
  for (uint32_t i = 1; i < shape_bytes(shape); i++)
    if (state[at + i] != (state[at] & (BYTE_WRITTEN | BYTE_DEFINED))) return int_shape(8);
  return shape;
}

static bool agree(Shape shape, Final a, Final b, double tolerance) {
  if (a.undefined || b.undefined) return false;
  if (lanes_equal(shape, a.bits, b.bits)) return true;
  if (!shape_is_float(shape) || tolerance == 0) return false;
  double x = float_from_bits(shape, a.bits), y = float_from_bits(shape, b.bits);
  return fabs(x - y) <= tolerance * (shape.width == 16 ? 8 : 1) * fmax(fabs(x), 1e-2);
}

static bool is_result(Judge *judge, const Object *object) {
  if (object->role != OBJECT_OUTPUT || object->hidden) return !object->hidden;
  Object *events = world_object(&judge->world, OBJECT_EVENTS, NULL, object->key[0], 0);
  return !world_page(&judge->world, events, DISCARDED_OFFSET)->written[SIDE_FIRST].data[DISCARDED_OFFSET];
}

/* Finds the first place where `side` departs from what the first side defined. Where a probe does, that place becomes
 * undefined instead. */
static Mismatch find_mismatch(Judge *judge, Side side, uint64_t *compared) {
  for (uint32_t i = 0; i < judge->world.pages.count; i++) {
    Page *page = judge->world.pages.items[i];
    uint8_t *state = page->written[SIDE_FIRST].state;
    if (!is_result(judge, page->object)) continue;
    for (uint32_t at = 0, bytes = 1; at < PAGE_BYTES; at += bytes, bytes = 1) {
      if (!state[at] && !page->written[side].state[at]) continue;
      Shape shape = shape_at(page, side, at);
      bytes = shape_bytes(shape);
      Final expected = final_value(page, SIDE_FIRST, at, bytes), found = final_value(page, side, at, bytes);
      if (expected.undefined && (expected.known || page->object->role == OBJECT_OUTPUT)) continue;
      *compared += page->object->role != OBJECT_EVENTS || page->start + at != DISCARDED_OFFSET || expected.bits;
      if (agree(shape, expected, found, side == SIDE_PROBE ? judge->tolerance / 8 : judge->tolerance)) continue;
      if (side != SIDE_PROBE) return (Mismatch){page, at, shape};
      memset(state + at, BYTE_WRITTEN, bytes);
    }
  }
  return (Mismatch){0};
}

/* Runs the first module another way. Returns false if that leaves no ground to stand on. */
static bool probe(Judge *judge, bool backward, uint32_t nudge) {
  Launch launch = judge->launch;
  launch.backward = backward;
  launch.nudge = nudge;
  for (uint32_t i = 0; i < judge->world.pages.count; i++) judge->world.pages.items[i]->written[SIDE_PROBE] = (Bytes){0};
  if (run_entry(judge->machines, judge->entries[0], &launch, SIDE_PROBE) || judge->machines->doubt) return false;
  find_mismatch(judge, SIDE_PROBE, &(uint64_t){0});
  return true;
}

/* Invocations that never wait for each other run in the same order on both sides, so their races need no excuse. */
static bool probe_all(Judge *judge) {
  if (judge->launch.together && !probe(judge, true, 0)) return false;
  for (uint32_t nudge = 1; judge->tolerance > 0 && nudge <= NUDGED_PROBES; nudge++)
    if (!probe(judge, false, nudge)) return false;
  return true;
}

static void describe_final(Text *out, const Mismatch *mismatch, Side side) {
  Final value = final_value(mismatch->page, side, mismatch->at, shape_bytes(mismatch->shape));
  if (value.undefined) text_add(out, value.known ? "undefined" : "not written");
  else describe_number(out, mismatch->shape, value.bits);
}

static void describe_mismatch(Text *out, const Mismatch *mismatch) {
  describe_place(out, mismatch->page->object, mismatch->page->start + mismatch->at);
  text_add(out, " was ");
  describe_final(out, mismatch, SIDE_FIRST);
  text_add(out, " and is now ");
  describe_final(out, mismatch, SIDE_SECOND);
}

static const char *describe_inputs(Judge *judge, Arena *arena) {
  Text out = {.arena = arena};
  uint32_t count = 0;
  text_add(&out, text_string(&judge->settings));
  for (uint32_t i = 0; i < judge->world.pages.count; i++) {
    const Page *page = judge->world.pages.items[i];
    for (uint32_t at = 0; at < PAGE_BYTES; at++) {
      Shape shape = shape_in_state(page->initial.state[at]);
      if (shape.kind == LANE_NONE || at + shape_bytes(shape) > PAGE_BYTES || count++ >= SHOWN_INPUTS) continue;
      uint64_t bits = 0;
      for (uint32_t k = 0; k < shape_bytes(shape); k++) bits |= (uint64_t)page->initial.data[at + k] << 8 * k;
      if (out.length) text_add(&out, "; ");
      describe_place(&out, page->object, page->start + at);
      text_add(&out, " = ");
      describe_number(&out, shape, bits);
    }
  }
  if (count > SHOWN_INPUTS) text_format(&out, "; and %u more", count - SHOWN_INPUTS);
  return out.length ? text_string(&out) : "none";
}

static uint64_t vary(const Judge *judge, const Inst *constant, uint32_t id) {
  uint64_t random = world_random(&judge->world, id, 1) >> 8;
  if (constant->op != OpSpecConstant) return random & 1;
  Shape shape = shape_of(constant->type);
  uint64_t usual = constant->operands[0].bits & low_bits(shape.width);
  if (shape_is_float(shape)) return float_to_bits(shape, (double)(random % 16 + 1) / 4);
  /* A larger size could overrun what the module has laid out. */
  return usual > 2 ? (random & 1 ? usual / 2 : 1 + (random >> 1) % MIN(usual, 16)) : (usual + 1 + random % 2) % 3;
}

/* Gives this seed machines of its own if it changes any specialization constant. */
static void choose_machines(Judge *judge) {
  judge->machines = judge->defaults;
  judge->settings.length = 0;
  if (!judge->options->specialize || judge->world.seed % 3 != 1) return;
  for_each_global(constant, judge->modules[0]) {
    if (constant->op != OpSpecConstant && constant->op != OpSpecConstantTrue && constant->op != OpSpecConstantFalse)
      continue;
    const Inst *note = find_decoration(constant, WHOLE, DecorationSpecId);
    if (!note || shape_of(constant->type).kind == LANE_NONE) continue;
    if (judge->machines == judge->defaults) {
      arena_reset(judge->specialized_arena);
      judge->machines = judge->specialized;
      for (uint32_t i = 0; i < 2; i++)
        machine_init(&judge->machines[i], judge->modules[i], &judge->world, judge->specialized_arena);
    }
    Setting setting = {inst_word(note, 1), vary(judge, constant, inst_word(note, 1))};
    for (uint32_t i = 0; i < 2; i++) machine_specialize(&judge->machines[i], setting);
    if (judge->settings.length > 200) continue;
    text_format(&judge->settings, "%sSpecId %u = ", judge->settings.length ? "; " : "", setting.id);
    describe_number(&judge->settings, shape_of(constant->type), setting.bits);
  }
}

static void plan(void *argument) {
  Judge *judge = argument;
  declared_group_size(&judge->machines[0], judge->entries[0], judge->launch.size);
}

static void check_group_size(void *argument) {
  Judge *judge = argument;
  uint32_t size[3];
  if (declared_group_size(&judge->machines[1], judge->entries[1], size) &&
      memcmp(size, judge->launch.size, sizeof size))
    stop(&judge->machines[1], STOP_UNDEFINED, "its workgroup has another size");
}

static Verdict conclude(Judge *judge, Verdict verdict, const char *prefix, const char *reason, const Code *code) {
  judge->reason.length = 0;
  text_format(&judge->reason, "%s%s", prefix, reason);
  if (code) describe_code(&judge->reason, code);
  return verdict;
}

/* VERDICT_SAME may rest on no value at all. */
static Verdict judge_seed(Judge *judge, uint64_t *steps) {
  choose_machines(judge);
  Machine *first = &judge->machines[0], *second = &judge->machines[1];
  judge->launch.step_limit = judge->options->step_limit;
  judge->launch.strict_lod = judge->world.seed % 2;
  bool ran = protect(&first->errors, plan, judge) && !run_entry(first, judge->entries[0], &judge->launch, SIDE_FIRST);
  *steps += first->steps;
  if (!ran) return conclude(judge, VERDICT_UNJUDGED, "", first->errors.message, NULL);

  const Code *doubt = first->doubt, *trap = first->trap;
  Launch launch = judge->launch;
  launch.step_limit = 16 * first->steps + launch.step_limit / 16 + 10000;
  launch.tolerant = false;
  bool finished =
      protect(&second->errors, check_group_size, judge) && !run_entry(second, judge->entries[1], &launch, SIDE_SECOND);
  if (!finished && second->stop == STOP_UNSUPPORTED)
    return conclude(judge, VERDICT_UNJUDGED, "afterwards ", second->errors.message, NULL);
  uint64_t compared = 0;
  Mismatch mismatch = finished ? find_mismatch(judge, SIDE_SECOND, &compared) : (Mismatch){0};
  bool new_trap = second->trap && !trap && judge->tolerance == 0;
  if (!finished || mismatch.page || new_trap) {
    if (doubt) return conclude(judge, VERDICT_UNJUDGED, "", "its results hang on what is undefined at ", doubt);
    if (!probe_all(judge))
      return conclude(judge, VERDICT_UNJUDGED, "", "its results hang on rounding or on a race", NULL);
    if (!finished) return conclude(judge, VERDICT_DIFFERENT, "now ", second->errors.message, NULL);
    compared = 0;
    mismatch = find_mismatch(judge, SIDE_SECOND, &compared);
  }
  if (mismatch.page) {
    judge->reason.length = 0;
    describe_mismatch(&judge->reason, &mismatch);
    return VERDICT_DIFFERENT;
  }
  if (new_trap) return conclude(judge, VERDICT_DIFFERENT, "", "it now has undefined behaviour at ", second->trap);
  judge->values += compared;
  judge->runs++;
  return VERDICT_SAME;
}

static Verdict judge_entry(Judge *judge) {
  const CompareOptions *options = judge->options;
  judge->launch = (Launch){.tolerant = judge->tolerance > 0};
  bool writes = plan_launch(&judge->defaults[0], judge->entries[0], &judge->launch);
  uint64_t steps = 0, values = judge->values, runs = judge->runs, failed = 0;
  conclude(judge, VERDICT_UNJUDGED, "", "it wrote nothing defined on these inputs", NULL);
  for (uint64_t i = 0;; i++) {
    bool judged = judge->values > values || (!writes && judge->runs > runs);
    /* Without a verdict, or with blocks that no seed has reached, it is worth trying harder. */
    uint64_t seeds = (uint64_t)options->seeds * (judge->defaults[0].unreached_blocks ? PERSISTENCE : 1);
    if (judged && (i >= seeds || steps > judge->budget)) return VERDICT_SAME;
    if (i >= PERSISTENCE * (uint64_t)options->seeds || steps > MAX_FAILED_RUNS * options->step_limit ||
        failed > 2 * MAX_FAILED_RUNS)
      return VERDICT_UNJUDGED;
    world_reseed(&judge->world, options->first_seed + i);
    Verdict verdict = judge_seed(judge, &steps);
    if (verdict == VERDICT_DIFFERENT) return verdict;
    failed += verdict == VERDICT_UNJUDGED && !judged;
  }
}

static void add_hint(World *world, uint64_t bits) {
  if (world->hints.count < MAX_HINTS && bits > 1 && bits <= 0x10000) vec_push(world->arena, &world->hints, bits);
}

/* Gathers the integers that steer the module. Returns whether it lets floats be computed inexactly. */
static bool survey(World *world, Module *m) {
  bool inexact = m->options.fast_math;
  for_each_in_section(mode, m, SECTION_MODES) inexact |= inst_word(mode, 1) == ExecutionModeFPFastMathDefault;
  for_each_function(fn, m)
    for_each_block(block, fn)
      for_each_inst(inst, block) {
        uint64_t bits;
        if (inst->flags & INST_DECORATED) inexact |= decoration_word(inst, WHOLE, DecorationFPFastMathMode, 0) != 0;
        for (uint32_t i = 2; inst->op == OpSwitch && i < inst->count; i += 2) add_hint(world, inst->operands[i].bits);
        if ((inst->op == OpIEqual || inst->op == OpINotEqual || inst->op == OpBitwiseAnd) &&
            constant_bits(inst_arg(inst, 1), &bits))
          add_hint(world, bits);
      }
  world->addresses = addressing_model(m) == AddressingModelPhysicalStorageBuffer64;
  return inexact;
}

static uint64_t entry_hash(const Entry *entry) {
  return hash_mix(hash_bytes(entry->name, strlen(entry->name)), entry->model);
}

static const Entry *matching_entry(const Table *others, const Entry *entry) {
  for_each_match(slot, others, entry_hash(entry)) {
    const Entry *other = slot->item;
    if (other->model == entry->model && !strcmp(other->name, entry->name)) return other;
  }
  return NULL;
}

static Verdict judge_stage(Judge *judge, const Entry *entry, const Table *others) {
  judge->entries[0] = entry;
  judge->entries[1] = matching_entry(others, entry);
  if (!judge->entries[1]) return conclude(judge, VERDICT_DIFFERENT, "", "it is gone", NULL);
  if (can_launch(entry)) return judge_entry(judge);
  const char *model = enumerant_name(KindExecutionModel, entry->model);
  return conclude(judge, VERDICT_UNJUDGED, "it cannot run the stage ", model ? model : "of a graph", NULL);
}

Comparison compare_modules(Module *before, Module *after, const CompareOptions *options, Arena *arena) {
  Arena *scratch = scratch_open(before);
  Judge judge = {options,
                 {before, after},
                 .world = {scratch, scratch_open(before)},
                 .specialized_arena = scratch_open(before),
                 .settings = {scratch},
                 .reason = {scratch}};
  bool inexact = survey(&judge.world, before) || after->options.fast_math;
  judge.tolerance = options->tolerance >= 0 ? options->tolerance : inexact ? FAST_MATH_TOLERANCE : 0;
  judge.world.finite = judge.tolerance > 0;
  for (uint32_t i = 0; i < 2; i++) machine_init(&judge.defaults[i], judge.modules[i], &judge.world, scratch);

  Comparison result = {VERDICT_UNJUDGED, "it has no such entry point"};
  if (!options->entry) result.reason = "it has no entry point and exports no function";
  EntryVec entries = list_entries(before, scratch), later_entries = list_entries(after, scratch);
  judge.budget = options->step_limit / 10 / (options->entry ? 1 : MAX(entries.count, 1));
  Table others = {0};
  for (uint32_t i = 0; i < later_entries.count; i++)
    table_add(scratch, &others, entry_hash(&later_entries.items[i]), &later_entries.items[i]);
  for (uint32_t i = 0; i < entries.count; i++) {
    const Entry *entry = &entries.items[i];
    if (options->entry && strcmp(options->entry, entry->name)) continue;
    Verdict verdict = judge_stage(&judge, entry, &others);
    if (result.entry && verdict <= result.verdict) continue;
    result = (Comparison){verdict, arena_string(arena, judge.reason.chars, judge.reason.length), .entry = entry->name,
                          .seed = judge.world.seed};
    if (verdict != VERDICT_DIFFERENT) continue;
    if (judge.entries[1]) result.inputs = describe_inputs(&judge, arena);
    break;
  }
  result.runs = judge.runs;
  result.values = judge.values;
  scratch_close(judge.specialized_arena);
  scratch_close(judge.world.page_arena);
  scratch_close(scratch);
  return result;
}
