/* Cooperative matrices. Their elements, row after row, are dealt out in turn to the invocations of a subgroup. */
#include "eval/interpreter/machine.h"

typedef struct Team {
  Machine *machine;
  const Code *code;
  Thread *threads[SUBGROUP_SIZE];
} Team;

static uint32_t extent(const Team *team, const Slot *matrix, uint32_t operand) {
  if (!matrix->type->cooperative || !matrix->type->cells) unsupported(team->machine, team->code);
  return (uint32_t)global_slot(team->machine, inst_arg(matrix->type->inst, operand))->fixed->bits;
}
static uint32_t rows(const Team *team, const Slot *matrix) { return extent(team, matrix, 2); }
static uint32_t columns(const Team *team, const Slot *matrix) { return extent(team, matrix, 3); }

/* NULL if its owner is not here. */
static Cell *element(const Team *team, const Slot *matrix, uint32_t index) {
  const Thread *owner = team->threads[index % SUBGROUP_SIZE];
  return owner ? slot_cells(owner->frame, matrix) + index / SUBGROUP_SIZE : NULL;
}

static void transfer(const Team *team, Thread *leader, bool storing) {
  const Code *code = team->code;
  const Slot *matrix = storing ? &code->args[1] : &code->result;
  uint32_t width = columns(team, matrix), count = rows(team, matrix) * width,
           layout = arg_word(leader, code, 1U + storing);
  if (layout > CooperativeMatrixLayoutColumnMajorKHR || code->count < 3U + storing) unsupported(team->machine, code);
  Shape shape = matrix->type->element->shape;
  Inst *pointee = type_pointee(code->args[0].type->inst);
  Cell stride = *arg_cells(leader, code, 2U + storing);
  stride.bits = (uint32_t)stride.bits * (pointee ? type_lanes(pointee) * type_width(pointee) / 8 : 1);
  for (uint32_t i = 0; i < count; i++) {
    uint32_t row = i / width, column = i % width;
    Pointer pointer = arg_pointer(leader, code, 0);
    pointer.cell.bits += (layout ? column : row) * stride.bits + (layout ? row : column) * shape_bytes(shape);
    pointer.cell.undefined |= stride.undefined || stride.bits >> 24;
    Cell *cell = element(team, matrix, i);
    if (storing) store_number(team->machine, leader, pointer, shape, cell ? *cell : UNDEFINED_CELL);
    else if (cell) *cell = load_number(team->machine, leader, pointer, shape);
  }
  team->machine->steps += count;
}

/* How it rounds is up to the device, so doubles will do. */
static double number(const Team *team, uint32_t operand, uint32_t index, uint32_t signs, bool *undefined) {
  const Slot *matrix = &team->code->args[operand];
  const Cell *cell = element(team, matrix, index);
  Shape shape = matrix->type->element->shape;
  *undefined |= !cell || cell->undefined;
  if (!cell) return 0;
  if (shape_is_float(shape)) return float_from_bits(shape, cell->bits);
  return signs >> operand & 1 ? (double)sign_extend(cell->bits, shape.width) : (double)cell->bits;
}

static void multiply_add(const Team *team, const Thread *leader) {
  const Code *code = team->code;
  uint32_t height = rows(team, &code->result), width = columns(team, &code->result),
           inner = columns(team, &code->args[0]);
  if (rows(team, &code->args[0]) != height || rows(team, &code->args[1]) != inner ||
      columns(team, &code->args[1]) != width || rows(team, &code->args[2]) != height ||
      columns(team, &code->args[2]) != width)
    unsupported(team->machine, code);
  team->machine->steps += (uint64_t)height * width * inner;
  if (team->machine->steps > team->machine->launch.step_limit) return;
  uint32_t signs = code->count > 3 ? arg_word(leader, code, 3) : 0;
  Shape shape = code->result.type->element->shape;
  for (uint32_t i = 0; i < height * width; i++) {
    Cell cell = {0}, *result = element(team, &code->result, i);
    double sum = number(team, 2, i, signs, &cell.undefined);
    for (uint32_t k = 0; k < inner; k++)
      sum += number(team, 0, i / width * inner + k, signs, &cell.undefined) *
             number(team, 1, k * width + i % width, signs, &cell.undefined);
    if (shape_is_float(shape)) cell.bits = float_to_bits(shape, sum);
    else if (sum > -0x1p31 && sum < 0x1p31) cell.bits = (uint64_t)(int64_t)sum & low_bits(shape.width);
    else cell.undefined = true;
    if (result) *result = cell;
  }
}

void execute_cooperative(Machine *machine, Thread *const *threads, uint32_t count, const Code *code) {
  Team team = {machine, code};
  Thread *leader = NULL;
  for (uint32_t who = MIN(count, SUBGROUP_SIZE); who-- > 0;)
    if (threads[who]) leader = team.threads[who] = threads[who];
  if (code->op == OpCooperativeMatrixMulAddKHR) multiply_add(&team, leader);
  else transfer(&team, leader, code->op == OpCooperativeMatrixStoreKHR);
}
