/* Pure instructions on cells. Numbers go through the evaluator, and aggregates and pointers are only moved. */
#include <math.h>

#include "eval/interpreter/machine.h"

enum { MAX_VALUES = VALUE_LANES + 2 };

void cells_to_value(const Cell *cells, Shape shape, Value *value) {
  value->shape = shape;
  value->undefined = 0;
  for (uint32_t i = 0; i < shape.lanes; i++) {
    value->lanes[i] = cells[i].bits;
    value->undefined |= (uint16_t)(cells[i].undefined << i);
  }
}

void value_to_cells(const Value *value, Cell *cells) {
  for (uint32_t i = 0; i < value->shape.lanes; i++)
    cells[i] = (Cell){value->lanes[i], .undefined = value->undefined >> i & 1};
}

Cell compute_unary(Opcode op, Shape from, Shape to, Cell cell, const Modes *modes) {
  Value value, result = {.shape = to};
  cells_to_value(&cell, from, &value);
  if (evaluate(op, &value, 1, modes, &result) == OUTCOME_UNSUPPORTED) return UNDEFINED_CELL;
  value_to_cells(&result, &cell);
  return cell;
}

Cell compute_lane(Opcode op, Shape shape, Cell a, Cell b) {
  Value args[2], result;
  cells_to_value(&a, shape, &args[0]);
  cells_to_value(&b, shape, &args[1]);
  result.shape = shape;
  if (evaluate(op, args, 2, NULL, &result) == OUTCOME_UNSUPPORTED) return UNDEFINED_CELL;
  value_to_cells(&result, &a);
  return a;
}

/* The payload of a NaN that arithmetic made is up to the device, and a bitcast would show it. */
static void hide_payloads(Value *value) {
  uint64_t nan = float_to_bits(value->shape, NAN), magnitude = low_bits(value->shape.width - 1U);
  for (uint32_t i = 0; i < value->shape.lanes; i++)
    if ((value->lanes[i] & magnitude) == nan) value->undefined |= (uint16_t)(1U << i);
}

static bool rounds(Opcode op) {
  if (op_info(op)->cost == 0 || op == OpSelect || op == OpFNegate || op == OpTranspose) return false;
  return op != OpVectorExtractDynamic && op != OpVectorInsertDynamic && op != OpConvertSToF && op != OpConvertUToF;
}

/* What a pass that may round otherwise could make of a result. */
static void loosen(const Machine *machine, const Code *code, Value *value) {
  for (uint32_t i = 0; i < value->shape.lanes; i++) {
    double number = float_from_bits(value->shape, value->lanes[i]);
    if (!isfinite(number)) value->undefined |= (uint16_t)(1U << i);
    if (!machine->launch.nudge || !rounds(code->op)) continue;
    uint64_t random = world_random(machine->world, machine->launch.nudge, machine->steps * VALUE_LANES + i);
    double error = ldexp(random & 256 ? 1 : -1, value->shape.width == 16 ? -10 : -22);
    value->lanes[i] = float_to_bits(value->shape, number * (1 + error));
  }
}

/* A conversion of a lane that nobody wants is no fault, but a device may well divide before it looks. */
static bool is_division(Opcode op) {
  return op == OpUDiv || op == OpSDiv || op == OpUMod || op == OpSRem || op == OpSMod;
}

/* With `element` not negative, it works on that element of each cooperative matrix. */
static bool run_evaluator(Machine *machine, Frame *frame, const Code *code, uint32_t count, int32_t element,
                          Value *result) {
  Value args[MAX_VALUES];
  uint32_t any_undefined = 0;
  if (count > MAX_VALUES) return false;
  for (uint32_t i = 0; i < count; i++) {
    const Type *type = code->args[i].type;
    const Cell *cells = slot_cells(frame, &code->args[i]);
    if (type->cooperative && (uint64_t)element < type->cells) cells += element, type = type->element;
    if (type->shape.kind == LANE_NONE) return false;
    cells_to_value(cells, type->shape, &args[i]);
    any_undefined |= args[i].undefined;
  }
  if (code->op == OpBitcast && shape_is_float(args->shape)) hide_payloads(args);
  Outcome outcome = evaluate(code->op, args, count, code->modes, result);
  if (outcome == OUTCOME_UNSUPPORTED) return false;
  if (outcome == OUTCOME_UNDEFINED_BEHAVIOUR && (!any_undefined || is_division(code->op))) trap(machine);
  if (machine->launch.tolerant && result->shape.kind == LANE_FLOAT && frame) loosen(machine, code, result);
  return true;
}

static bool compute_numbers(Machine *machine, Frame *frame, const Code *code) {
  const Type *type = code->result.type;
  Cell *cells = slot_cells(frame, &code->result);
  Value result[2];
  if (type->cooperative) {
    result->shape = type->element->shape;
    for (uint32_t i = 0; i < type->cells; i++) {
      if (code->pair || !run_evaluator(machine, frame, code, code->count, (int32_t)i, result)) return false;
      value_to_cells(result, cells + i);
    }
    return true;
  }
  bool pair = type->members != NULL;
  if (pair ? type->count != 2 || !code->pair : code->pair) return false;
  for (uint32_t i = 0; i <= pair; i++) result[i].shape = pair ? member_type(type, i)->shape : type->shape;
  if (!run_evaluator(machine, frame, code, code->count, -1, result)) return false;
  value_to_cells(result, cells);
  if (pair) value_to_cells(result + 1, cells + member_cell(type, 1));
  return true;
}

void compute_and_store(Machine *machine, Thread *thread, const Code *code) {
  const Type *pointer = code->args[code->count - 1].type;
  if (pointer->form != IS_POINTER || !type_pointee(pointer->inst)) unsupported(machine, code);
  const Type *second = type_of(machine, type_pointee(pointer->inst));
  Value result[2] = {{.shape = code->result.type->shape}, {.shape = second->shape}};
  Cell cells[VALUE_LANES];
  if (!run_evaluator(machine, thread->frame, code, code->count - 1, -1, result)) unsupported(machine, code);
  value_to_cells(result, result_cells(thread, code));
  value_to_cells(result + 1, cells);
  store(machine, thread, arg_pointer(thread, code, code->count - 1), second, cells);
}

/* Finds the part of `type` that the literals from operand `first` on name, which must have `cells` cells. */
static uint32_t part_offset(Machine *machine, const Code *code, const Type *type, uint32_t first, uint32_t cells) {
  uint32_t offset = 0;
  if (!type->cells) unsupported(machine, code);
  for (uint32_t i = first; i < code->count; i++) {
    uint64_t index = code->args[i].fixed->bits;
    if (index >= type->count) unsupported(machine, code);
    offset += member_cell(type, index);
    type = member_type(type, index);
  }
  if (type->cells != cells) unsupported(machine, code);
  return offset;
}

static bool construct(Frame *frame, const Code *code, Cell *result) {
  uint32_t done = 0, total = code->result.type->cells;
  bool repeats = code->op == OpCompositeConstructReplicateEXT || code->result.type->cooperative;
  for (uint32_t i = 0; i < code->count && done < total; i += !repeats) {
    uint32_t cells = code->args[i].type->cells;
    if (cells == 0 || cells > total - done) return false;
    copy_cells(result + done, slot_cells(frame, &code->args[i]), cells);
    done += cells;
  }
  return done == total || code->count == 0;
}

static bool copy_arg(Frame *frame, const Code *code, uint32_t i, Cell *result) {
  if (code->args[i].type->cells != code->result.type->cells) return false;
  copy_cells(result, slot_cells(frame, &code->args[i]), code->result.type->cells);
  return true;
}

static bool select_whole(Frame *frame, const Code *code, Cell *result) {
  const Cell *condition = slot_cells(frame, &code->args[0]);
  if (!copy_arg(frame, code, condition->bits ? 1 : 2, result)) return false;
  const Cell *other = slot_cells(frame, &code->args[condition->bits ? 2 : 1]);
  for (uint32_t i = 0; condition->undefined && i < code->result.type->cells; i++)
    result[i].undefined |= other[i].undefined || other[i].bits != result[i].bits;
  return true;
}

bool compute(Machine *machine, Frame *frame, const Code *code) {
  const Type *type = code->result.type;
  if (!type->cells) return false;
  Cell *result = slot_cells(frame, &code->result);
  machine->steps += type->cells / 16;
  switch (code->op) {
  case OpUndef:
  case OpPoisonKHR: fill_cells(result, UNDEFINED_CELL, type->cells); return true;
  case OpCopyObject:
  case OpCopyLogical: return copy_arg(frame, code, 0, result);
  case OpCompositeConstruct:
  case OpCompositeConstructReplicateEXT: return construct(frame, code, result);
  case OpCompositeExtract:
    copy_cells(result,
               slot_cells(frame, &code->args[0]) + part_offset(machine, code, code->args[0].type, 1, type->cells),
               type->cells);
    return true;
  case OpCompositeInsert:
    if (!copy_arg(frame, code, 1, result)) return false;
    copy_cells(result + part_offset(machine, code, type, 2, code->args[0].type->cells),
               slot_cells(frame, &code->args[0]), code->args[0].type->cells);
    return true;
  case OpSelect:
    return code->args[0].type->cells == 1 ? select_whole(frame, code, result) : compute_numbers(machine, frame, code);
  case OpCooperativeMatrixLengthKHR:
    *result = (Cell){type_of(machine, inst_arg(code->inst, code->inst->count - 1U))->count};
    return true;
  default: return code->evaluable && compute_numbers(machine, frame, code);
  }
}
