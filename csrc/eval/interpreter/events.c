/* What an invocation hands to the rest of the pipeline: printing, discards, emitted vertices and rays.
 *
 * Each is appended, with its operands, to a log that is compared like any output. What the pipeline hands back is
 * seeded, like any input.
 */
#include "eval/interpreter/machine.h"

/* Each event starts afresh, so that one which has lost undefined cells at its end moves no other. */
enum { EVENT_CELLS = 1024 };

static void log_cells(Machine *machine, Thread *thread, const Type *type, const Cell *cells) {
  if (type->form == IS_SCALAR || type->form == IS_HANDLE)
    write_object(machine, thread->events, LOG_START + 8 * thread->logged++,
                 type->form == IS_HANDLE ? int_shape(64) : type->shape, *cells);
  for (uint32_t i = 0; type->cells && i < type->count; i++)
    log_cells(machine, thread, member_type(type, i), cells + member_cell(type, i));
}

/* Strings, and so formats, are left out. */
static void log_event(Machine *machine, Thread *thread, const Code *code) {
  thread->logged += EVENT_CELLS - thread->logged % EVENT_CELLS;
  write_object(machine, thread->events, LOG_START + 8 * thread->logged++, int_shape(32),
               (Cell){op_info(code->op)->number});
  for (uint32_t i = 0; i < code->count; i++) log_cells(machine, thread, code->args[i].type, arg_cells(thread, code, i));
}

static void invent_cells(Machine *machine, const Thread *thread, const Type *type, uint64_t key, Cell *cells) {
  if (type->form == IS_SCALAR) *cells = (Cell){world_invent(machine->world, thread->events, key, type->shape)};
  else if (type->count == 0) fill_cells(cells, UNDEFINED_CELL, type->cells);
  for (uint32_t i = 0; type->cells && i < type->count; i++)
    invent_cells(machine, thread, member_type(type, i), hash_mix(key, i), cells + member_cell(type, i));
}

/* Another shader reads the variable, and if `answers`, writes it. */
static void exchange(Machine *machine, Thread *thread, Inst *variable, bool answers) {
  if (!inst_is(variable, TRAIT_VARIABLE) || inst_function(variable) || !variable_content(variable))
    unsupported(machine, machine->current);
  const Type *type = type_of(machine, variable_content(variable));
  Pointer pointer = {*global_slot(machine, variable)->fixed, variable_storage(variable)};
  Cell *cells = temporary_cells(machine, type->cells);
  load(machine, thread, pointer, type, cells);
  log_cells(machine, thread, type, cells);
  if (!answers) return;
  invent_cells(machine, thread, type, thread->logged, cells);
  store(machine, thread, pointer, type, cells);
}

static void discard(Machine *machine, Thread *thread) {
  write_object(machine, thread->events, DISCARDED_OFFSET, bool_shape(), (Cell){1});
  thread->helper = true;
}

/* The outputs so far become a result, and fresh ones take their place. */
static void emit_vertex(Machine *machine, Thread *thread) {
  if (machine->side == SIDE_FIRST) thread->output->hidden = false;
  if (machine->world->objects.count >= MAX_PAGES) unsupported(machine, machine->current);
  thread->output = world_object(machine->world, OBJECT_OUTPUT, NULL, thread->invocation, thread->output->key[1] + 1);
  if (machine->side == SIDE_FIRST) thread->output->hidden = true;
}

static bool is_ray_query(const Code *code) {
  const Type *first = code->count ? code->args[0].type : NULL;
  return first && first->form == IS_POINTER && type_pointee(first->inst) &&
         type_pointee(first->inst)->op == OpTypeRayQueryKHR;
}

/* A query is a hash of all that was done to it, and each answer follows from that. */
static void query_ray(Machine *machine, Thread *thread, const Code *code) {
  Pointer query = arg_pointer(thread, code, 0);
  Cell state = code->op == OpRayQueryInitializeKHR ? (Cell){0} : load_number(machine, thread, query, int_shape(64));
  state.bits = hash_mix(state.bits, op_info(code->op)->number);
  for (uint32_t i = 1; i < code->count; i++) {
    Shape shape = code->args[i].type->shape;
    for (uint32_t k = 0; k < code->args[i].type->cells; k++) {
      Cell cell = arg_cells(thread, code, i)[k];
      state.undefined |= cell.undefined;
      if (!shape_is_float(shape) || !machine->world->finite)
        state.bits = hash_mix(state.bits, lanes_equal(shape, cell.bits, low_bits(shape.width)) ? 1 : cell.bits);
    }
  }
  if (op_info(code->op)->effects & EFFECT_WRITES) store_number(machine, thread, query, int_shape(64), state);
  invent_cells(machine, thread, code->result.type, state.bits, result_cells(thread, code));
  if (state.undefined) fill_cells(result_cells(thread, code), UNDEFINED_CELL, code->result.type->cells);
}

bool execute_event(Machine *machine, Thread *thread, const Code *code) {
  switch (code->op) {
  case OpKill:
  case OpTerminateInvocation:
  case OpDemoteToHelperInvocation: discard(machine, thread); break;
  case OpEmitVertex:
  case OpEmitStreamVertex:
    log_event(machine, thread, code);
    emit_vertex(machine, thread);
    break;
  case OpTraceRayKHR:
  case OpExecuteCallableKHR:
    log_event(machine, thread, code);
    exchange(machine, thread, inst_arg(code->inst, code->count - 1), true);
    break;
  case OpReportIntersectionKHR:
    log_event(machine, thread, code);
    /* The answer comes first, so that it is the same whether or not an unwritten attribute is still there. */
    invent_cells(machine, thread, code->result.type, thread->logged, result_cells(thread, code));
    for_each_global(global, machine->module)
      if (inst_is(global, TRAIT_VARIABLE) && variable_storage(global) == StorageClassHitAttributeKHR && global->uses)
        exchange(machine, thread, global, false);
    break;
  case DebugPrintf_DebugPrintf:
  case OpenCL_printf:
  case OpEndPrimitive:
  case OpEndStreamPrimitive:
  case OpSetMeshOutputsEXT:
  case OpEmitMeshTasksEXT:
  case OpIgnoreIntersectionKHR:
  case OpTerminateRayKHR:
  case OpIgnoreIntersectionNV:
  case OpTerminateRayNV:
    log_event(machine, thread, code);
    fill_cells(result_cells(thread, code), (Cell){0}, code->result.type->cells);
    break;
  default:
    if (!is_ray_query(code)) return false;
    query_ray(machine, thread, code);
  }
  if (op_is(code->op, TRAIT_TERMINATOR) || code->op == OpIgnoreIntersectionNV || code->op == OpTerminateRayNV)
    thread->state = THREAD_DONE;
  return true;
}
