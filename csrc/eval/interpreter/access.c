/* The instructions on pointers and memory: chains, copies, atomics, and OpenCL's vector loads and stores. */
#include "eval/interpreter/machine.h"

static const Type *pointee_of(Machine *machine, const Code *code, uint32_t i) {
  Inst *pointee = code->args[i].type->form == IS_POINTER ? type_pointee(code->args[i].type->inst) : NULL;
  if (!pointee) unsupported(machine, code);
  return type_of(machine, pointee);
}

static uint64_t pointer_stride(Machine *machine, const Inst *pointer_type, const Type *pointee) {
  uint32_t stride = decoration_word(pointer_type, WHOLE, DecorationArrayStride, 0);
  return stride ? stride : pointee->size[packing_of(machine, type_storage(pointer_type))];
}

/* Whether a move by `count` times `stride` bytes might carry into the object's number. */
static bool is_far(const Machine *machine, Pointer pointer, int64_t count, uint64_t stride) {
  uint64_t distance = count < 0 ? -(uint64_t)count : (uint64_t)count;
  return pointer.storage != StorageClassPhysicalStorageBuffer &&
         (double)distance * (double)MAX(stride, 1) > (double)low_bits(machine->offset_bits - 3);
}

static Pointer advanced(const Machine *machine, Pointer pointer, int64_t count, uint64_t stride) {
  pointer.cell.undefined |= is_far(machine, pointer, count, stride);
  pointer.cell.bits = (pointer.cell.bits + (uint64_t)count * stride) & low_bits(machine->pointer_width);
  return pointer;
}

/* A kernel may index past an array, as long as it stays in the object. */
static void chain(Machine *machine, Thread *thread, const Code *code, bool untyped, bool has_element) {
  uint32_t at = untyped;
  const Type *type =
      untyped ? type_of(machine, inst_arg(code->inst, code->inst->count - code->count)) : pointee_of(machine, code, 0);
  const Inst *base_type = code->args[at].type->inst;
  Pointer pointer = arg_pointer(thread, code, at++);
  if (has_element) {
    pointer.cell.undefined |= arg_cells(thread, code, at)->undefined;
    pointer = advanced(machine, pointer, arg_index(thread, code, at++), pointer_stride(machine, base_type, type));
  }
  for (; at < code->count; at++) {
    int64_t index = arg_index(thread, code, at);
    bool outside = type->count ? (uint64_t)index >= type->count : index < 0;
    if (type->members ? outside : !type->element) unsupported(machine, code);
    pointer.cell.undefined |= arg_cells(thread, code, at)->undefined || (outside && !machine->modes.kernel) ||
                              is_far(machine, pointer, index, type->stride[packing_of(machine, pointer.storage)]);
    if (!pointer.cell.undefined) pointer = member_pointer(machine, pointer, type, index);
    type = member_type(type, (uint64_t)index);
  }
  pointer.cell.bits &= low_bits(machine->pointer_width);
  *result_cells(thread, code) = pointer.cell;
}

static void measure_array(Machine *machine, Thread *thread, const Code *code, bool untyped) {
  const Type *block = untyped ? type_of(machine, inst_arg(code->inst, 0)) : pointee_of(machine, code, 0);
  uint32_t member = arg_word(thread, code, untyped + 1U);
  if (!block->members || member >= block->count) unsupported(machine, code);
  Pointer array = member_pointer(machine, arg_pointer(thread, code, untyped), block, member);
  *result_cells(thread, code) =
      (Cell){array_length(machine, array, member_type(block, member)), .undefined = array.cell.undefined};
}

static void measure_type(Machine *machine, Thread *thread, const Code *code) {
  Inst *operand = inst_arg(code->inst, code->inst->count - 1U);
  const Type *type = inst_is(operand, TRAIT_TYPE) ? type_of(machine, operand) : pointee_of(machine, code, 0);
  *result_cells(thread, code) = (Cell){type->size[PACK_NATURAL]};
}

static void copy_typed(Machine *machine, Thread *thread, const Code *code) {
  const Type *type = pointee_of(machine, code, code->args[0].type->inst->op != OpTypePointer);
  Cell *cells = temporary_cells(machine, type->cells);
  load(machine, thread, arg_pointer(thread, code, 1), type, cells);
  store(machine, thread, arg_pointer(thread, code, 0), type, cells);
}

static void copy_sized(Machine *machine, Thread *thread, const Code *code) {
  Cell size = *arg_cells(thread, code, 2);
  Pointer to = arg_pointer(thread, code, 0), from = arg_pointer(thread, code, 1);
  if (size.undefined) doubt(machine);
  machine->steps += MIN(size.bits, machine->launch.step_limit);
  for (uint64_t i = 0; i < size.bits && machine->steps <= machine->launch.step_limit;
       i++, to.cell.bits++, from.cell.bits++)
    store_number(machine, thread, to, int_shape(8), load_number(machine, thread, from, int_shape(8)));
}

static Opcode atomic_operator(Opcode op) {
  switch (op) {
  case OpAtomicIAdd:
  case OpAtomicIIncrement: return OpIAdd;
  case OpAtomicISub:
  case OpAtomicIDecrement: return OpISub;
  case OpAtomicSMin: return GLSL_SMin;
  case OpAtomicUMin: return GLSL_UMin;
  case OpAtomicSMax: return GLSL_SMax;
  case OpAtomicUMax: return GLSL_UMax;
  case OpAtomicAnd: return OpBitwiseAnd;
  case OpAtomicOr: return OpBitwiseOr;
  case OpAtomicXor: return OpBitwiseXor;
  case OpAtomicFAddEXT: return OpFAdd;
  case OpAtomicFMinEXT: return GLSL_NMin;
  case OpAtomicFMaxEXT: return GLSL_NMax;
  default: return OpNop;
  }
}

static Cell atomic_update(const Thread *thread, const Code *code, Shape shape, Cell old, uint32_t lane) {
  if (code->op == OpAtomicCompareExchange || code->op == OpAtomicCompareExchangeWeak) {
    Cell expected = *arg_cells(thread, code, 5);
    if (old.undefined || expected.undefined) return UNDEFINED_CELL;
    return old.bits == expected.bits ? *arg_cells(thread, code, 4) : old;
  }
  Cell operand = code->count > 3 ? arg_cells(thread, code, 3)[lane] : (Cell){code->op != OpAtomicFlagClear};
  return atomic_operator(code->op) == OpNop ? operand : compute_lane(atomic_operator(code->op), shape, old, operand);
}

static void atomic(Machine *machine, Thread *thread, const Code *code) {
  bool flag = code->op == OpAtomicFlagTestAndSet || code->op == OpAtomicFlagClear;
  Shape shape = flag ? int_shape(32) : code->op == OpAtomicStore ? code->args[3].type->shape : code->result.type->shape;
  Shape lane = vector_shape(shape, 1);
  Pointer pointer = arg_pointer(thread, code, 0);
  for (uint32_t i = 0; i < shape.lanes; i++, pointer.cell.bits += shape_bytes(shape)) {
    Cell old = code->inst->type ? load_number(machine, thread, pointer, lane) : UNDEFINED_CELL;
    if (code->op != OpAtomicLoad)
      store_number(machine, thread, pointer, lane, atomic_update(thread, code, lane, old, i));
    if (code->inst->type)
      result_cells(thread, code)[i] =
          (Cell){flag ? old.bits != 0 : old.bits, .undefined = old.undefined || thread->helper};
  }
}

/* vloadn, vstoren, and their relatives on half floats. */
static void vector_access(Machine *machine, Thread *thread, const Code *code, bool storing) {
  Opcode op = code->op;
  Shape shape = storing ? code->args[0].type->shape : code->result.type->shape, lane = vector_shape(shape, 1);
  bool half = op != OpenCL_vloadn && op != OpenCL_vstoren;
  bool aligned = op == OpenCL_vloada_halfn || op == OpenCL_vstorea_halfn || op == OpenCL_vstorea_halfn_r;
  Shape stored = half ? float_shape(16) : lane;
  Modes modes = {0};
  if (storing && code->count > 3) modes.rounding[0] = arg_word(thread, code, 3) & 3;
  uint64_t stride = (uint64_t)shape_bytes(stored) * (shape.lanes + (aligned && shape.lanes == 3));
  Pointer pointer =
      advanced(machine, arg_pointer(thread, code, storing + 1U), arg_index(thread, code, storing), stride);
  pointer.cell.undefined |= arg_cells(thread, code, storing)->undefined;
  for (uint32_t i = 0; i < shape.lanes; i++, pointer.cell.bits += shape_bytes(stored)) {
    Cell cell = storing ? arg_cells(thread, code, 0)[i] : load_number(machine, thread, pointer, stored);
    if (half) cell = compute_unary(OpFConvert, storing ? lane : stored, storing ? stored : lane, cell, &modes);
    if (storing) store_number(machine, thread, pointer, stored, cell);
    else result_cells(thread, code)[i] = cell;
  }
}

static void compare_pointers(Machine *machine, Thread *thread, const Code *code) {
  Cell a = *arg_cells(thread, code, 0), b = *arg_cells(thread, code, 1), *result = result_cells(thread, code);
  *result = (Cell){(a.bits == b.bits) == (code->op == OpPtrEqual), .undefined = a.undefined || b.undefined};
  if (code->op != OpPtrDiff) return;
  const Inst *type = code->args[0].type->inst;
  uint64_t stride = type_pointee(type) ? pointer_stride(machine, type, pointee_of(machine, code, 0))
                                       : decoration_word(type, WHOLE, DecorationArrayStride, 1);
  int64_t distance = sign_extend(a.bits - b.bits, machine->pointer_width);
  result->undefined |= is_far(machine, arg_pointer(thread, code, 0), distance, 1);
  result->bits = (uint64_t)(distance / (int64_t)MAX(stride, 1)) & low_bits(code->result.type->shape.width);
}

/* Where the module's own variables lie is its own affair, so nothing may be concluded from such a number. */
static void convert_pointer(Machine *machine, Thread *thread, const Code *code) {
  Cell cell = *arg_cells(thread, code, 0);
  if (code->op == OpConvertPtrToU && cell.bits && !pointer_object(machine, arg_pointer(thread, code, 0)))
    doubt(machine);
  if (code->result.type->cells != 1) unsupported(machine, code);
  cell.bits &= low_bits(code->result.type->shape.width);
  *result_cells(thread, code) = cell;
}

/* One invocation copies for the whole group. */
static void copy_asynchronously(Machine *machine, Thread *thread, const Code *code) {
  const Type *type = pointee_of(machine, code, 1);
  Pointer to = arg_pointer(thread, code, 1), from = arg_pointer(thread, code, 2);
  int64_t stride = arg_index(thread, code, 4);
  bool gathers = to.storage == StorageClassWorkgroup;
  if (arg_cells(thread, code, 3)->undefined || arg_cells(thread, code, 4)->undefined) doubt(machine);
  for (uint64_t i = 0; i < arg_cells(thread, code, 3)->bits && machine->steps++ <= machine->launch.step_limit; i++) {
    Cell *cells = temporary_cells(machine, type->cells);
    load(machine, thread, from, type, cells);
    store(machine, thread, to, type, cells);
    to = advanced(machine, to, gathers ? 1 : stride, type->size[PACK_NATURAL]);
    from = advanced(machine, from, gathers ? stride : 1, type->size[PACK_NATURAL]);
  }
}

bool execute_memory(Machine *machine, Thread *thread, const Code *code) {
  switch (code->op) {
  case OpAccessChain:
  case OpInBoundsAccessChain: chain(machine, thread, code, false, false); break;
  case OpPtrAccessChain:
  case OpInBoundsPtrAccessChain: chain(machine, thread, code, false, true); break;
  case OpUntypedAccessChainKHR:
  case OpUntypedInBoundsAccessChainKHR: chain(machine, thread, code, true, false); break;
  case OpUntypedPtrAccessChainKHR:
  case OpUntypedInBoundsPtrAccessChainKHR: chain(machine, thread, code, true, true); break;
  case OpArrayLength:
  case OpUntypedArrayLengthKHR: measure_array(machine, thread, code, code->op != OpArrayLength); break;
  case OpCopyMemory: copy_typed(machine, thread, code); break;
  case OpCopyMemorySized: copy_sized(machine, thread, code); break;
  case OpGroupAsyncCopy: copy_asynchronously(machine, thread, code); break;
  case OpPtrEqual:
  case OpPtrNotEqual:
  case OpPtrDiff: compare_pointers(machine, thread, code); break;
  case OpConvertPtrToU:
  case OpConvertUToPtr:
  case OpConvertUToAccelerationStructureKHR:
  case OpPtrCastToGeneric:
  case OpGenericCastToPtr: convert_pointer(machine, thread, code); break;
  case OpSizeOf: measure_type(machine, thread, code); break;
  case OpLifetimeStart:
  case OpLifetimeStop:
    if (arg_word(thread, code, 1) == 0) forget_local(machine, thread, arg_pointer(thread, code, 0));
    break;
  case OpenCL_vloadn:
  case OpenCL_vload_half:
  case OpenCL_vload_halfn:
  case OpenCL_vloada_halfn: vector_access(machine, thread, code, false); break;
  case OpenCL_vstoren:
  case OpenCL_vstore_half:
  case OpenCL_vstore_half_r:
  case OpenCL_vstore_halfn:
  case OpenCL_vstore_halfn_r:
  case OpenCL_vstorea_halfn:
  case OpenCL_vstorea_halfn_r: vector_access(machine, thread, code, true); break;
  default:
    if (!op_is(code->op, TRAIT_ATOMIC)) return false;
    atomic(machine, thread, code);
  }
  return true;
}
