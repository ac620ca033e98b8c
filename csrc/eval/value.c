/* Between the IR and the evaluator: shapes from types, values from constants and back, modes from declarations. */
#include <string.h>

#include "eval/eval.h"
#include "support/bits.h"

Value value_splat(Shape shape, uint64_t bits) {
  Value value = {.shape = shape};
  for (uint32_t i = 0; i < shape.lanes; i++) value.lanes[i] = bits & low_bits(shape.width);
  return value;
}

static Shape scalar_shape(const Inst *type) {
  if (type->op == OpTypeBool) return bool_shape();
  if (type->op != OpTypeInt && type->op != OpTypeFloat) return (Shape){0};
  uint32_t width = inst_word(type, 0);
  if (width != 8 && width != 16 && width != 32 && width != 64) return (Shape){0};
  if (type->op == OpTypeInt) return int_shape(width);
  if (type->count == 1) return width == 8 ? (Shape){0} : float_shape(width);
  uint32_t encoding = inst_word(type, 1);
  if (encoding == FPEncodingBFloat16KHR && width == 16) return (Shape){LANE_BFLOAT16, 16, 1, 0};
  if (encoding == FPEncodingFloat8E4M3EXT && width == 8) return (Shape){LANE_E4M3, 8, 1, 0};
  if (encoding == FPEncodingFloat8E5M2EXT && width == 8) return (Shape){LANE_E5M2, 8, 1, 0};
  return (Shape){0};
}

Shape shape_of(const Inst *type) {
  uint64_t columns = 0, rows = 1;
  if (type->op == OpTypeMatrix) columns = inst_word(type, 1), type = inst_arg(type, 0);
  if (type->op == OpTypeVector) rows = inst_word(type, 1), type = inst_arg(type, 0);
  Shape shape = scalar_shape(type);
  uint64_t lanes = rows * MAX(columns, 1);
  if (shape.kind == LANE_NONE || lanes == 0 || lanes > VALUE_LANES) return (Shape){0};
  return (Shape){shape.kind, shape.width, (uint8_t)lanes, (uint8_t)columns};
}

/* Recurses no deeper than a matrix. */
static bool read_lanes(const Inst *constant, Value *value, uint32_t first, uint32_t count) {
  if (constant->op == OpConstantNull || is_undef(constant)) {
    memset(value->lanes + first, 0, count * sizeof *value->lanes);
    if (is_undef(constant)) value->undefined |= (uint16_t)(low_bits(count) << first);
    return true;
  }
  bool replicated = constant->op == OpConstantCompositeReplicateEXT;
  if (constant->op != OpConstantComposite && !replicated)
    return count == 1 && constant_bits(constant, value->lanes + first);
  uint32_t members = (uint32_t)type_member_count(constant->type);
  if (members == 0 || count % members || (!replicated && constant->count != members)) return false;
  for (uint32_t i = 0, each = count / members; i < members; i++)
    if (!read_lanes(inst_arg(constant, replicated ? 0 : i), value, first + i * each, each)) return false;
  return true;
}

bool value_from_constant(const Inst *constant, Value *value) {
  if (!is_constant(constant) && !is_undef(constant)) return false;
  value->shape = shape_of(constant->type);
  value->undefined = value->disputed = 0;
  return value->shape.kind != LANE_NONE && read_lanes(constant, value, 0, value->shape.lanes);
}

static Inst *write_lanes(Module *m, Inst *type, const uint64_t *lanes, uint32_t count) {
  if (type->op != OpTypeVector && type->op != OpTypeMatrix) return make_constant(m, type, lanes[0]);
  Inst *members[VALUE_LANES];
  uint32_t member_count = inst_word(type, 1), each = count / member_count;
  for (uint32_t i = 0; i < member_count; i++) members[i] = write_lanes(m, inst_arg(type, 0), lanes + i * each, each);
  return make_composite(m, type, members, member_count);
}

Inst *constant_from_value(Module *m, Inst *type, const Value *value) {
  return write_lanes(m, type, value->lanes, value->shape.lanes);
}

/* So that a module with thousands of entry points and no float controls need not be searched. */
static bool declares_float_controls(const Module *m) {
  return has_capability(m, CapabilityRoundingModeRTZ) || has_capability(m, CapabilityDenormFlushToZero) ||
         has_capability(m, CapabilityRoundToInfinityINTEL);
}

static uint32_t rounding_named(uint32_t mode) {
  switch (mode) {
  case ExecutionModeRoundingModeRTE: return FPRoundingModeRTE;
  case ExecutionModeRoundingModeRTZ: return FPRoundingModeRTZ;
  case ExecutionModeRoundingModeRTPINTEL: return FPRoundingModeRTP;
  case ExecutionModeRoundingModeRTNINTEL: return FPRoundingModeRTN;
  default: return ROUNDING_MIXED;
  }
}

Modes module_modes(const Module *m) {
  Modes modes = {.kernel = !m->structured};
  /* There each function may have modes of its own. */
  if (modes.kernel && has_capability(m, CapabilityFunctionFloatControlINTEL))
    return (Modes){{ROUNDING_MIXED, ROUNDING_MIXED, ROUNDING_MIXED}, .flushed = 16 | 32 | 64, .kernel = true};
  if (!declares_float_controls(m)) return modes;
  uint32_t declared[3] = {0}, entries = 0;
  for_each_in_section(mode, m, SECTION_MODES) {
    uint32_t width = mode->count == 3 && !inst_arg(mode, 2) ? inst_word(mode, 2) : 0;
    if (width != 16 && width != 32 && width != 64) continue;
    if (inst_word(mode, 1) == ExecutionModeDenormFlushToZero) modes.flushed |= (uint8_t)width;
    uint32_t rounding = rounding_named(inst_word(mode, 1)), slot = width / 32;
    if (rounding == ROUNDING_MIXED) continue;
    modes.rounding[slot] = (uint8_t)(declared[slot]++ && modes.rounding[slot] != rounding ? ROUNDING_MIXED : rounding);
  }
  for_each_entry_point(entry, m) entries++;
  for (uint32_t slot = 0; slot < 3; slot++)
    if (modes.rounding[slot] != FPRoundingModeRTE && declared[slot] < entries) modes.rounding[slot] = ROUNDING_MIXED;
  return modes;
}

Modes inst_modes(Modes modes, const Inst *inst) {
  if (!(inst->flags & INST_DECORATED)) return modes;
  for_each_note(note, inst) {
    switch (note_decoration(note)) {
    case DecorationFPRoundingMode:
      memset(modes.rounding, (int)(inst_word(note, 1) & 3), sizeof modes.rounding);
      modes.rounded = true;
      break;
    case DecorationSaturatedConversion:
    case DecorationSaturatedToLargestFloat8NormalConversionEXT: modes.saturated = true; break;
    case DecorationNoSignedWrap: modes.no_signed_wrap = true; break;
    case DecorationNoUnsignedWrap: modes.no_unsigned_wrap = true; break;
    case DecorationFPFastMathMode:
      modes.no_nan = inst_word(note, 1) & (FPFastMathModeNotNaN | FPFastMathModeFast);
      modes.no_infinity = inst_word(note, 1) & (FPFastMathModeNotInf | FPFastMathModeFast);
      break;
    default: break;
    }
  }
  return modes;
}
