/* How each type lies in cells and in memory. */
#include "eval/interpreter/machine.h"

/* Sizes stop growing here, so that they cannot wrap. */
static const uint64_t HUGE_SIZE = (uint64_t)1 << 40;

static uint64_t times(uint64_t a, uint64_t b) { return b && a > HUGE_SIZE / b ? HUGE_SIZE : a * b; }
static uint32_t cells_if_few(uint64_t cells) { return cells <= MAX_CELLS ? (uint32_t)cells : 0; }

static void set_leaf(Type *type, TypeForm form, uint32_t bytes) {
  type->form = form;
  type->cells = 1;
  type->size[PACK_NATURAL] = type->size[PACK_EXPLICIT] = type->alignment = bytes;
  type->size[PACK_LOCATIONS] = MAX(bytes, 4);
}

static uint64_t constant_count(Machine *machine, Inst *constant) {
  const Slot *slot = global_slot(machine, constant);
  int64_t count = sign_extend(slot->fixed->bits, slot->type->shape.width);
  if (slot->fixed->undefined || count == 0 || (count < 0 && type_is_signed(constant->type)))
    stop(machine, STOP_UNSUPPORTED, "an array's length is not positive");
  return slot->fixed->bits;
}

static void set_sequence(Machine *machine, Type *type, uint64_t count) {
  const Type *element = type_of(machine, inst_arg(type->inst, 0));
  bool vector = type->inst->op == OpTypeVector;
  type->form = IS_SEQUENCE;
  type->element = element;
  type->count = count;
  type->depth = element->depth + 1;
  type->buffers = element->buffers;
  type->cells = cells_if_few(times(count, element->cells));
  type->alignment = element->alignment;
  type->stride[PACK_NATURAL] = element->size[PACK_NATURAL];
  type->stride[PACK_EXPLICIT] = decoration_word(type->inst, WHOLE, DecorationArrayStride, 0);
  if (!type->stride[PACK_EXPLICIT]) type->stride[PACK_EXPLICIT] = element->size[PACK_EXPLICIT];
  type->stride[PACK_LOCATIONS] = round_up(element->size[PACK_LOCATIONS], vector ? 1 : LOCATION_BYTES);
  for (uint32_t p = 0; p < PACKING_COUNT; p++) type->size[p] = times(type->stride[p], count);
  if (vector && count <= VALUE_LANES) {
    type->alignment *= (uint32_t)(count + (count == 3));
    type->size[PACK_NATURAL] = type->size[PACK_EXPLICIT] = type->alignment;
  }
}

uint64_t interface_offset(const Inst *target, uint32_t member, uint64_t absent) {
  uint64_t builtin = decoration_word(target, member, DecorationBuiltIn, UINT32_MAX);
  if (builtin != UINT32_MAX) return BUILTIN_START + builtin % 0x10000 * BUILTIN_BYTES;
  uint64_t location = decoration_word(target, member, DecorationLocation, UINT32_MAX);
  return (location == UINT32_MAX ? absent : location * LOCATION_BYTES) +
         4 * (uint64_t)decoration_word(target, member, DecorationComponent, 0) +
         (decoration_word(target, member, DecorationIndex, 0) ? SECOND_INDEX_START : 0);
}

/* One walk of the notes serves all members, of which there may be thousands. */
static void read_member_notes(Type *type) {
  for (uint32_t i = 0; i < type->count; i++) type->members[i].offset[PACK_EXPLICIT] = UINT64_MAX;
  for_each_note(note, type->inst) {
    if (note_member(note) >= type->count) continue;
    Member *member = &type->members[note_member(note)];
    switch (note_decoration(note)) {
    case DecorationOffset: member->offset[PACK_EXPLICIT] = inst_word(note, 2); break;
    case DecorationMatrixStride: member->matrix_stride = inst_word(note, 2); break;
    case DecorationRowMajor: member->row_major = true; break;
    case DecorationBuiltIn:
    case DecorationLocation: member->offset[PACK_LOCATIONS] = UINT64_MAX; break;
    default: break;
    }
  }
}

static void place_member(Type *type, uint32_t i, uint32_t alignment, uint64_t *ends) {
  Member *member = &type->members[i];
  member->offset[PACK_NATURAL] = round_up(ends[PACK_NATURAL], alignment);
  if (member->offset[PACK_EXPLICIT] == UINT64_MAX)
    member->offset[PACK_EXPLICIT] = round_up(ends[PACK_EXPLICIT], alignment);
  uint64_t next = round_up(ends[PACK_LOCATIONS], LOCATION_BYTES);
  member->offset[PACK_LOCATIONS] = member->offset[PACK_LOCATIONS] ? interface_offset(type->inst, i, next) : next;
  for (uint32_t p = 0; p < PACKING_COUNT; p++) {
    uint64_t size = member->type->size[p];
    if (p == PACK_EXPLICIT && member->type->shape.columns) size = MAX(size, 4 * (uint64_t)member->matrix_stride);
    ends[p] = MIN(member->offset[p] + size, HUGE_SIZE);
    type->size[p] = MAX(type->size[p], ends[p]);
  }
}

static void set_struct(Machine *machine, Type *type) {
  type->form = IS_STRUCT;
  type->count = type->inst->count;
  type->members = machine_alloc(machine, type->count * sizeof(Member));
  type->buffers = has_decoration(type->inst, DecorationBlock) || has_decoration(type->inst, DecorationBufferBlock);
  read_member_notes(type);
  bool packed = has_decoration(type->inst, DecorationCPacked);
  uint64_t ends[PACKING_COUNT] = {0}, cells = 0;
  for (uint32_t i = 0; i < type->count; i++) {
    const Type *member = type->members[i].type = type_of(machine, inst_arg(type->inst, i));
    type->members[i].cell = (uint32_t)cells;
    cells += member->cells ? member->cells : MAX_CELLS + 1;
    type->depth = MAX(type->depth, member->depth + 1);
    if (!packed) type->alignment = MAX(type->alignment, member->alignment);
    place_member(type, i, packed ? 1 : member->alignment, ends);
  }
  type->cells = cells_if_few(MAX(cells, 1));
  for (uint32_t p = 0; p < PACK_LOCATIONS; p++) type->size[p] = round_up(type->size[p], type->alignment);
}

static void set_cooperative(Machine *machine, Type *type) {
  uint64_t count =
      times(constant_count(machine, inst_arg(type->inst, 2)), constant_count(machine, inst_arg(type->inst, 3)));
  set_sequence(machine, type, round_up(count, SUBGROUP_SIZE) / SUBGROUP_SIZE);
  type->cooperative = true;
}

static void describe_type(Machine *machine, Type *type) {
  Inst *inst = type->inst;
  switch (inst->op) {
  case OpTypeBool:
  case OpTypeInt:
  case OpTypeFloat:
    if (type->shape.kind != LANE_NONE) set_leaf(type, IS_SCALAR, shape_bytes(type->shape));
    break;
  case OpTypePointer:
  case OpTypeUntypedPointerKHR:
    type->shape = int_shape(machine->pointer_width);
    type->storage = type_storage(inst);
    set_leaf(type, IS_POINTER, machine->pointer_width / 8);
    break;
  case OpTypeImage:
  case OpTypeSampler:
  case OpTypeSampledImage:
  case OpTypeEvent:
  case OpTypeAccelerationStructureKHR:
  case OpTypeRayQueryKHR: set_leaf(type, IS_HANDLE, 8); break;
  case OpTypeVector:
  case OpTypeMatrix: set_sequence(machine, type, inst_word(inst, 1)); break;
  case OpTypeArray: set_sequence(machine, type, constant_count(machine, inst_arg(inst, 1))); break;
  case OpTypeRuntimeArray: set_sequence(machine, type, 0); break;
  case OpTypeCooperativeMatrixKHR: set_cooperative(machine, type); break;
  case OpTypeStruct: set_struct(machine, type); break;
  default: break;
  }
}

const Type *type_of(Machine *machine, Inst *inst) {
  if (machine->decoded[inst->index]) return machine->decoded[inst->index];
  if (++machine->nesting > MAX_NESTING) stop(machine, STOP_UNSUPPORTED, "types are nested over %d deep", MAX_NESTING);
  Type *type = machine_alloc(machine, sizeof *type);
  *type = (Type){.inst = inst, .form = IS_NOTHING, .shape = shape_of(inst), .alignment = 1};
  describe_type(machine, type);
  if (type->depth > MAX_NESTING) stop(machine, STOP_UNSUPPORTED, "types are nested over %d deep", MAX_NESTING);
  machine->nesting--;
  return machine->decoded[inst->index] = type;
}
