/* One invocation's way through its instructions: branches, calls, and where it must wait for others. */
#include "eval/interpreter/machine.h"

void describe_code(Text *out, const Code *code) {
  const Function *fn = inst_function(code->inst);
  const char *name = fn ? inst_name(&fn->inst, WHOLE) : NULL;
  if (code->inst->id) text_format(out, "%%%u = ", code->inst->id);
  text_add(out, op_name(code->op));
  if (name) text_format(out, " in %.60s", name);
}

void unsupported(Machine *machine, const Code *code) {
  stop(machine, STOP_UNSUPPORTED, "it cannot run %s here", op_name(code->op));
}

Frame *enter_function(Machine *machine, Thread *thread, Function *fn) {
  const Routine *routine = routine_of(machine, fn);
  while (thread->frames.count <= routine->number) vec_push(machine->arena, &thread->frames, NULL);
  Frame **frame = &thread->frames.items[routine->number];
  if (!*frame) *frame = machine_alloc(machine, sizeof(Frame) + routine->frame_cells * sizeof(Cell));
  if ((*frame)->epoch == thread->epoch) stop(machine, STOP_UNSUPPORTED, "it is recursive");
  (*frame)->routine = routine;
  (*frame)->at = routine->code;
  (*frame)->caller = thread->frame;
  (*frame)->epoch = thread->epoch;
  return thread->frame = *frame;
}

static void move_value(Machine *machine, Cell *to, const Slot *result, Frame *frame, const Slot *from) {
  if (from->type->cells != result->type->cells) unsupported(machine, machine->current);
  machine->steps += from->type->cells / 16;
  copy_cells(to, slot_cells(frame, from), from->type->cells);
}

void pass_by_value(Machine *machine, Thread *thread, const Slot *parameter) {
  const Slot *copy = parameter + 1;
  if (!copy->fixed) return;
  Cell *pointer = slot_cells(thread->frame, parameter), *contents = temporary_cells(machine, copy->type->cells);
  load(machine, thread, (Pointer){*pointer, type_storage(parameter->type->inst)}, copy->type, contents);
  *pointer = *copy->fixed;
  store(machine, thread, (Pointer){*pointer, StorageClassFunction}, copy->type, contents);
}

static void call(Machine *machine, Thread *thread, const Code *code) {
  Frame *caller = thread->frame, *callee = enter_function(machine, thread, call_target(code->inst));
  for (uint32_t i = 1; i < code->count; i++) {
    const Slot *parameter = &callee->routine->parameters[2 * (i - 1)];
    move_value(machine, slot_cells(callee, parameter), parameter, caller, &code->args[i]);
    pass_by_value(machine, thread, parameter);
  }
}

static void leave(Machine *machine, Thread *thread, const Code *code) {
  Frame *callee = thread->frame, *caller = callee->caller;
  if (!caller && code->count)
    store(machine, thread, result_pointer(machine, thread->invocation), code->args[0].type, arg_cells(thread, code, 0));
  callee->epoch = 0;
  thread->frame = caller;
  if (!caller) {
    thread->state = THREAD_DONE;
    return;
  }
  if (code->count) move_value(machine, result_cells(thread, caller->at), &caller->at->result, callee, &code->args[0]);
  caller->at++;
}

/* All phis read before any is written. */
static void jump(Machine *machine, Thread *thread, const Code *branch, uint32_t operand) {
  Frame *frame = thread->frame;
  const Code *first = frame->routine->code + branch->args[operand].offset, *phi;
  bool *unreached = &frame->routine->unreached[first - frame->routine->code];
  machine->unreached_blocks -= *unreached;
  *unreached = false;
  for (phi = first; phi->op == OpPhi; phi++) {
    uint32_t i = 0;
    while (i < phi->count && inst_arg(phi->inst, i + 1) != branch->inst->parent) i += 2;
    if (i == phi->count) stop(machine, STOP_UNDEFINED, "a phi lacks an input");
    machine->steps += 1 + i / 32;
    move_value(machine, result_cells(thread, phi) + phi->result.type->cells, &phi->result, frame, &phi->args[i]);
  }
  frame->at = phi;
  for (phi = first; phi < frame->at; phi++)
    copy_cells(result_cells(thread, phi), result_cells(thread, phi) + phi->result.type->cells, phi->result.type->cells);
}

static uint32_t chosen_target(Machine *machine, const Thread *thread, const Code *code) {
  if (code->op == OpBranch) return 0;
  Cell selector = *arg_cells(thread, code, 0);
  if (selector.undefined) doubt(machine);
  if (code->op == OpBranchConditional) return selector.bits ? 1 : 2;
  uint64_t mask = low_bits(code->args[0].type->shape.width);
  machine->steps += code->count / 32;
  for (uint32_t i = 2; i + 1 < code->count; i += 2)
    if ((code->args[i].fixed->bits & mask) == selector.bits) return i + 1;
  return 1;
}

/* In lockstep it waits on a back edge, so that none laps the others. */
static void branch(Machine *machine, Thread *thread, const Code *code) {
  uint32_t target = chosen_target(machine, thread, code);
  bool backward = thread->frame->routine->code + code->args[target].offset <= code;
  if (backward && machine->launch.lockstep && !thread->released) thread->state = THREAD_WAITS;
  else jump(machine, thread, code, target);
  thread->released = false;
}

static void start_variable(Machine *machine, Thread *thread, const Code *code) {
  Pointer pointer = {*code->result.fixed, StorageClassFunction};
  forget_local(machine, thread, pointer);
  if (variable_initializer(code->inst))
    store(machine, thread, pointer, code->args[code->count - 1].type, arg_cells(thread, code, code->count - 1));
}

static bool must_wait(const Machine *machine, const Code *code) {
  return takes_implicit_lod(code->op) ? machine->launch.strict_lod : is_group_operation(code->op);
}

/* Returns false if the invocation has to wait at it. */
static bool execute_other(Machine *machine, Thread *thread, const Code *code) {
  if (compute(machine, thread->frame, code)) return true;
  if (must_wait(machine, code)) {
    thread->state = spans_workgroup(thread, code) ? THREAD_AT_BARRIER : THREAD_WAITS;
    return false;
  }
  if (code->pair) compute_and_store(machine, thread, code);
  else if (!execute_memory(machine, thread, code) && !execute_image(machine, thread, code) &&
           !execute_event(machine, thread, code))
    unsupported(machine, code);
  return true;
}

void advance(Machine *machine, Thread *thread) {
  while (thread->state == THREAD_READY) {
    const Code *code = machine->current = thread->frame->at;
    if (++machine->steps > machine->launch.step_limit)
      stop(machine, STOP_STEPS, "it does not finish in %llu steps", (unsigned long long)machine->launch.step_limit);
    switch (code->op) {
    case OpBranch:
    case OpBranchConditional:
    case OpSwitch: branch(machine, thread, code); continue;
    case OpFunctionCall: call(machine, thread, code); continue;
    case OpReturn:
    case OpReturnValue: leave(machine, thread, code); continue;

    case OpUnreachable: stop(machine, STOP_UNDEFINED, "it reaches OpUnreachable");
    case OpLoad:
      load(machine, thread, arg_pointer(thread, code, 0), code->result.type, result_cells(thread, code));
      break;
    case OpStore:
      store(machine, thread, arg_pointer(thread, code, 0), code->args[1].type, arg_cells(thread, code, 1));
      break;
    case OpAccessChain:
    case OpInBoundsAccessChain: execute_memory(machine, thread, code); break;
    case OpVariable:
    case OpUntypedVariableKHR: start_variable(machine, thread, code); break;

    case OpIsHelperInvocationEXT: *result_cells(thread, code) = (Cell){thread->helper}; break;
    case OpReadClockKHR:
    case AMDGcn_TimeAMD: fill_cells(result_cells(thread, code), UNDEFINED_CELL, code->result.type->cells); break;

    case OpAssumeTrueKHR:
      if (!arg_word(thread, code, 0)) doubt(machine);
      break;
    case OpMemoryBarrier:
    case OpBeginInvocationInterlockEXT:
    case OpEndInvocationInterlockEXT:
    case OpenCL_prefetch: break;
    default:
      if (!execute_other(machine, thread, code)) continue;
    }
    thread->frame->at++;
  }
}
