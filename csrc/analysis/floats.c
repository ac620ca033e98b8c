#include "analysis/floats.h"

static uint32_t freedoms_of_mask(uint64_t mask) {
  return mask & FPFastMathModeFast ? FREEDOMS_ALL : (uint32_t)mask & FREEDOMS_ALL;
}

/* Clears the bits that `allowed` lacks in the defaults for each of `widths`. */
static void limit_defaults(FloatControls *controls, uint32_t widths, uint32_t allowed) {
  for (uint32_t i = 0; i < 3; i++)
    if (widths & 16U << i) controls->defaults[i] &= allowed;
}

/* An entry point with any FPFastMathDefault has no freedoms on the types that it does not name. */
static void apply_declared_defaults(const Module *m, FloatControls *controls) {
  uint32_t granted[3] = {FREEDOMS_ALL, FREEDOMS_ALL, FREEDOMS_ALL};
  uint32_t declarations[3] = {0};
  bool any = false;
  for_each_in_section(mode, m, SECTION_MODES) {
    if (mode->count < 4 || inst_word(mode, 1) != ExecutionModeFPFastMathDefault) continue;
    any = true;
    Inst *type = inst_arg(mode, 2);
    uint32_t i = type_width(type) / 32;
    uint64_t mask = 0;
    if (type->op != OpTypeFloat || type->count != 1 || i > 2) continue;
    granted[i] &= constant_bits(inst_arg(mode, 3), &mask) ? freedoms_of_mask(mask) : 0;
    declarations[i]++;
  }
  if (!any) return;
  uint32_t entry_points = 0;
  for_each_entry_point(entry, m) entry_points++;
  for (uint32_t i = 0; i < 3; i++) controls->defaults[i] = declarations[i] >= entry_points ? granted[i] : 0;
}

FloatControls float_controls(const Module *m) {
  uint32_t base = m->options.fast_math ? FREEDOMS_ALL : 0;
  FloatControls controls = {{base, base, base}, 0};
  apply_declared_defaults(m, &controls);
  for_each_in_section(mode, m, SECTION_MODES) {
    if (mode->op != OpExecutionMode) continue;
    switch (inst_word(mode, 1)) {
    case ExecutionModeContractionOff: limit_defaults(&controls, 16 | 32 | 64, ~(uint32_t)FREEDOMS_OF_ROUNDING); break;
    case ExecutionModeSignedZeroInfNanPreserve:
      limit_defaults(&controls, inst_word(mode, 2), ~(uint32_t)FREEDOMS_OF_VALUES);
      break;
    case ExecutionModeDenormPreserve:
    case ExecutionModeRoundingModeRTE:
      limit_defaults(&controls, inst_word(mode, 2), ~(uint32_t)FREEDOMS_OF_ROUNDING);
      break;
    case ExecutionModeDenormFlushToZero:
    case ExecutionModeRoundingModeRTZ:
    case ExecutionModeRoundingModeRTPINTEL:
    case ExecutionModeRoundingModeRTNINTEL: controls.unusual |= inst_word(mode, 2); break;
    default: break;
    }
  }
  limit_defaults(&controls, controls.unusual, 0);
  return controls;
}

static uint32_t float_width(Inst *type) {
  /* Matrices of every kind, and vectors whose length is an id, name their columns or components first. */
  if (type && type->count && type->op != OpTypeStruct && type->op != OpTypeImage && inst_arg(type, 0))
    type = inst_arg(type, 0);
  return type && type_is_float(type) ? MAX(type_width(type), 16) : 0;
}

uint32_t float_widths(const Inst *inst) {
  if (!op_info(inst_op(inst))->cost || inst->op == OpSelect) return 0;
  const Inst *first = inst->count ? inst_arg(inst, 0) : NULL;
  return float_width(inst->type) | (first ? float_width(first->type) : 0);
}

uint32_t float_freedoms(const FloatControls *controls, const Inst *inst) {
  if (must_stay_exact(inst)) return 0;
  if (has_decoration(inst, DecorationFPFastMathMode))
    return freedoms_of_mask(decoration_word(inst, WHOLE, DecorationFPFastMathMode, 0));
  uint32_t freedoms = FREEDOMS_ALL;
  uint32_t widths = float_widths(inst);
  for (uint32_t i = 0; i < 3; i++)
    if (widths & 16U << i) freedoms &= controls->defaults[i];
  return freedoms;
}

typedef struct Slice {
  Arena *scratch;
  InstVec work;
  NodeMap *entered; /* The functions whose branches and callers are in the slice. */
} Slice;

static void feed(Slice *slice, Inst *inst) {
  if (inst->flags & INST_FEEDS_INVARIANT || inst->op == OpLabel) return;
  if (!inst->parent && !inst_is(inst, TRAIT_VARIABLE) && !is_function(inst)) return;
  inst->flags |= INST_FEEDS_INVARIANT;
  vec_push(slice->scratch, &slice->work, inst);
}

/* Any branch may decide whether an instruction runs, or which input a phi takes. */
static void enter_function(Slice *slice, Function *fn) {
  if (!map_add(slice->entered, &fn->inst)) return;
  for_each_block(block, fn) feed(slice, block->body.last);
  for_each_use(use, &fn->inst)
    if (use->user->op == OpFunctionCall) feed(slice, use->user);
}

static void follow(Slice *slice, Inst *inst) {
  if (is_function(inst)) {
    enter_function(slice, as_function(inst));
    for_each_parameter(parameter, as_function(inst)) feed(slice, parameter);
    return;
  }
  if (inst_function(inst)) enter_function(slice, inst_function(inst));
  for_each_arg(arg, inst) feed(slice, arg);
  if (!inst->type || !type_is_pointer(inst->type)) return;
  /* Whatever does more with a pointer than load through it may write there. */
  for_each_use(use, inst)
    if (use->user->op != OpLoad && inst_block(use->user)) feed(slice, use->user);
}

static bool is_invariant_output(const Inst *global) {
  if (global->op != OpVariable || variable_storage(global) != StorageClassOutput) return false;
  if (has_decoration(global, DecorationInvariant)) return true;
  const Inst *type = innermost_element(variable_content(global));
  for_each_note(note, type)
    if (note_decoration(note) == DecorationInvariant) return true;
  return false;
}

static void clear_marks(Module *m) {
  for_each_global(global, m) global->flags &= ~INST_FEEDS_INVARIANT;
  for_each_function(fn, m) {
    fn->inst.flags &= ~INST_FEEDS_INVARIANT;
    for_each_parameter(parameter, fn) parameter->flags &= ~INST_FEEDS_INVARIANT;
    for_each_block(block, fn)
      for_each_inst(inst, block) inst->flags &= ~INST_FEEDS_INVARIANT;
  }
}

bool mark_invariant_feeders(Module *m) {
  bool wanted = false;
  bool marked = false;
  for_each_global(global, m) {
    wanted |= is_invariant_output(global);
    marked |= (global->flags & INST_FEEDS_INVARIANT) != 0;
  }
  if (marked || wanted) clear_marks(m);
  if (!wanted) return false;
  Slice slice = {scratch_open(m)};
  slice.entered = map_new(slice.scratch);
  for_each_global(global, m)
    if (is_invariant_output(global)) feed(&slice, global);
  while (slice.work.count) follow(&slice, vec_pop(&slice.work));
  scratch_close(slice.scratch);
  return true;
}
