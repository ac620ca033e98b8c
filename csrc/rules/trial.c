#include "rules/trial.h"

#include <math.h>

#include "analysis/floats.h"

static const Value *value_of(Arena *arena, const NodeMap *values, const Operand *operand) {
  if (operand->def && map_get(values, operand->def)) return map_get(values, operand->def);
  Value *value = NEW(arena, Value, 1);
  if (!operand->def) *value = value_splat(int_shape(32), operand->bits);
  return !operand->def || value_from_constant(operand->def, value) ? value : NULL;
}

bool prepare_trial(Trial *trial, Arena *arena, Block *block, NodeMap *values, const Inst *first_made, const Inst *root,
                   const Inst *replacement) {
  uint32_t count = 0;
  uint32_t widest = 0;
  for_each_inst(inst, block) {
    count++;
    widest = MAX(widest, inst->count);
  }
  trial->operations.items = NEW(arena, Operation, count);
  trial->operations.count = 0;
  trial->arguments = NEW(arena, Value, widest);
  bool original = true;
  for_each_inst(inst, block) {
    if (inst_is(inst, TRAIT_TERMINATOR)) break;
    original = inst == root || (original && inst != first_made);
    trial->failed = inst;
    if (!inst->type || shape_of(inst->type).kind == LANE_NONE) return false;
    Operation *operation = &trial->operations.items[trial->operations.count++];
    *operation = (Operation){inst, original, NEW(arena, const Value *, inst->count), {shape_of(inst->type)}};
    for (uint32_t i = 0; i < inst->count; i++)
      if (!(operation->args[i] = value_of(arena, values, &inst->operands[i]))) return false;
    map_put(values, inst, &operation->result);
  }
  trial->before = map_get(values, root);
  trial->after = value_of(arena, values, &ID((Inst *)replacement));
  trial->failed = replacement;
  return trial->after != NULL;
}

/* Whether the rule's freedoms rule out this value. */
static bool is_excluded(const Trial *trial, const Value *value) {
  for (uint32_t i = 0; shape_is_float(value->shape) && i < value->shape.lanes; i++) {
    double number = float_from_bits(value->shape, value->lanes[i]);
    if (isnan(number) && trial->freedoms & (FPFastMathModeNotNaN | FREEDOMS_OF_ROUNDING)) return true;
    if (isinf(number) && trial->freedoms & (FPFastMathModeNotInf | FREEDOMS_OF_ROUNDING)) return true;
  }
  return false;
}

static double largest_lane(const Value *value) {
  double largest = 0;
  for (uint32_t i = 0; shape_is_float(value->shape) && i < value->shape.lanes; i++) {
    double size = fabs(float_from_bits(value->shape, value->lanes[i]));
    if (isfinite(size)) largest = MAX(largest, size);
  }
  return largest;
}

/* Sums can cancel, so the error that they may have goes by their operands. */
static double allowed_error(const Trial *trial) {
  double scale = 0;
  uint32_t narrowest = 64;
  for (uint32_t i = 0; i < trial->operations.count; i++) {
    const Operation *operation = &trial->operations.items[i];
    Opcode op = inst_op(operation->inst);
    if (shape_is_float(operation->result.shape)) narrowest = MIN(narrowest, operation->result.shape.width);
    scale = MAX(scale, largest_lane(&operation->result));
    if (op == OpFMul || op == OpFDiv || op == OpVectorTimesScalar) continue;
    for (uint32_t j = 0; j < operation->inst->count; j++) scale = MAX(scale, largest_lane(operation->args[j]));
  }
  return narrowest == 16 ? scale * 0x1p-6 + 0x1p-14 : scale * 0x1p-15;
}

static Judgement compare(const Trial *trial, bool disputed) {
  const Value *before = trial->before;
  const Value *after = trial->after;
  bool approximate = trial->freedoms & FREEDOMS_OF_ROUNDING;
  bool defined = false;
  for (uint32_t i = 0; i < before->shape.lanes; i++) {
    if (before->undefined >> i & 1) continue;
    if (after->undefined >> i & 1) return JUDGED_UNDEFINED;
    defined = true;
    if (lanes_equal(before->shape, before->lanes[i], after->lanes[i])) continue;
    if (!shape_is_float(before->shape) || !trial->freedoms) return JUDGED_DIFFERENT;
    double x = float_from_bits(before->shape, before->lanes[i]);
    double y = float_from_bits(before->shape, after->lanes[i]);
    if (approximate ? !(fabs(x - y) <= allowed_error(trial)) : !(x == y && trial->freedoms & FPFastMathModeNSZ))
      return JUDGED_DIFFERENT;
  }
  return defined && disputed ? JUDGED_UNDEFINED : JUDGED_SAME;
}

Judgement run_trial(Trial *trial) {
  Judgement of_result = JUDGED_SAME;
  bool disputed[2] = {false, false};
  for (uint32_t i = 0; i < trial->operations.count; i++) {
    Operation *operation = &trial->operations.items[i];
    uint32_t count = operation->inst->count;
    if (!operation->original && of_result != JUDGED_SAME) continue;
    for (uint32_t j = 0; j < count; j++) trial->arguments[j] = *operation->args[j];
    Outcome outcome = evaluate(inst_op(operation->inst), trial->arguments, count, &trial->modes, &operation->result);
    if (outcome >= OUTCOME_UNDEFINED_BEHAVIOUR) trial->failed = operation->inst;
    if (outcome == OUTCOME_UNSUPPORTED) return JUDGED_UNSUPPORTED;
    if (outcome == OUTCOME_UNDEFINED_BEHAVIOUR && operation->original) return JUDGED_SAME;
    if (outcome == OUTCOME_UNDEFINED_BEHAVIOUR) of_result = JUDGED_UNDEFINED;
    disputed[operation->original] |= operation->result.disputed != 0;
    if (!operation->original || !trial->freedoms) continue;
    if (is_excluded(trial, &operation->result)) return JUDGED_NOTHING;
    for (uint32_t j = 0; j < count; j++)
      if (is_excluded(trial, operation->args[j])) return JUDGED_NOTHING;
  }
  if (of_result != JUDGED_SAME) return of_result;
  trial->failed = NULL;
  if (trial->freedoms & FREEDOMS_OF_ROUNDING) return compare(trial, false);
  /* Where the original has several right answers, no one of them is the standard. Where only the result has, it may
   * give a wrong one. */
  if (disputed[true]) return JUDGED_NOTHING;
  return compare(trial, disputed[false] && !(trial->freedoms & FPFastMathModeNSZ));
}
