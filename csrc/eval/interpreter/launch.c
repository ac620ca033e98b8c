/* Which invocations run, what their built-ins hold, and in what order they take turns.
 *
 * Each runs alone until it needs the others. Of a subgroup's waiting invocations, those furthest behind go first, which
 * brings them together again wherever structured control flow does.
 */
#include "analysis/calls.h"
#include "analysis/memory.h"
#include "eval/interpreter/machine.h"

/* How many invocations stand for all, where they do not cooperate: two quads of pixels. */
enum { SAMPLE_SIZE = 8 };

bool has_workgroups(uint32_t model) {
  return model == ExecutionModelGLCompute || model == ExecutionModelKernel || model == ExecutionModelTaskEXT ||
         model == ExecutionModelMeshEXT;
}

static bool is_ray_stage(uint32_t model) {
  return model >= ExecutionModelRayGenerationKHR && model <= ExecutionModelCallableKHR;
}

static uint32_t volume(const uint32_t *size) { return size[0] * size[1] * size[2]; }

static uint32_t coordinate(uint32_t index, const uint32_t *size, uint32_t axis) {
  for (uint32_t i = 0; i < axis; i++) index /= size[i];
  return index % size[axis];
}

EntryVec list_entries(Module *m, Arena *arena) {
  EntryVec entries = {0};
  for_each_entry_point(entry, m)
    vec_push(arena, &entries, (Entry){entry_function(entry), entry, entry_name(entry), entry_model(entry)});
  for_each_function(fn, m) {
    if (!entry_block(fn) || !is_exported(&fn->inst)) continue;
    const char *name = inst_text(find_decoration(&fn->inst, WHOLE, DecorationLinkageAttributes), 1);
    vec_push(arena, &entries, (Entry){fn, NULL, name, MODEL_EXPORT});
  }
  return entries;
}

bool can_launch(const Entry *entry) {
  uint32_t model = entry->model;
  return model <= ExecutionModelFragment || has_workgroups(model) || is_ray_stage(model) || model == MODEL_EXPORT;
}

bool declared_group_size(Machine *machine, const Entry *entry, uint32_t *size) {
  if (entry->model == ExecutionModelTessellationControl)
    for_each_use(use, &entry->fn->inst)
      if (use->user->op == OpExecutionMode && inst_word(use->user, 1) == ExecutionModeOutputVertices)
        size[0] = inst_word(use->user, 2);
  if (!has_workgroups(entry->model)) return false;
  for_each_global(global, machine->module) {
    if (!global->type || !inst_is(global, TRAIT_CONSTANT | TRAIT_SPEC_CONSTANT) || !(global->flags & INST_DECORATED))
      continue;
    if (decoration_word(global, WHOLE, DecorationBuiltIn, 0) != BuiltInWorkgroupSize || type_lanes(global->type) != 3)
      continue;
    for (uint32_t i = 0; i < 3; i++) size[i] = (uint32_t)global_slot(machine, global)->fixed[i].bits;
    return true;
  }
  for_each_use(use, &entry->fn->inst) {
    const Inst *mode = use->user;
    if (inst_section(mode) != SECTION_MODES || mode->count != 5) continue;
    if (inst_word(mode, 1) != ExecutionModeLocalSize && inst_word(mode, 1) != ExecutionModeLocalSizeId) continue;
    for (uint32_t i = 0; i < 3; i++)
      size[i] = inst_arg(mode, 2 + i) ? (uint32_t)global_slot(machine, inst_arg(mode, 2 + i))->fixed->bits
                                      : inst_word(mode, 2 + i);
    return true;
  }
  return false;
}

static bool can_write(const Entry *entry, const Inst *inst) {
  if (inst_is(inst, TRAIT_TERMINATOR) && op_info(inst_op(inst))->effects == EFFECT_ALL) return true;
  if (inst_is(inst, TRAIT_TERMINATOR | TRAIT_MERGE) || inst->op == OpFunctionCall || inst->op == OpControlBarrier ||
      inst->op == OpMemoryBarrier)
    return false;
  if (!(op_info(inst_op(inst))->effects & (EFFECT_WRITES | EFFECT_OBSERVED))) return false;
  if (inst->op != OpStore && inst->op != OpCopyMemory && !inst_is(inst, TRAIT_ATOMIC)) return true;
  uint32_t storage = type_storage(inst_arg(inst, 0)->type);
  if (storage == StorageClassFunction)
    return entry->model == MODEL_EXPORT && !inst_is(pointer_root(inst_arg(inst, 0)), TRAIT_VARIABLE);
  return inst->op != OpAtomicLoad && storage != StorageClassPrivate && storage != StorageClassWorkgroup;
}

bool plan_launch(Machine *machine, const Entry *entry, Launch *launch) {
  bool writes = entry->fn->inst.type->op != OpTypeVoid;
  FunctionVec functions = {0};
  call_order(machine->module, entry->fn, machine->arena, &functions, NULL);
  for (uint32_t i = 0; i < functions.count; i++)
    for_each_block(block, functions.items[i])
      for_each_inst(inst, block) {
        writes |= can_write(entry, inst);
        if (!is_group_operation(inst_op(inst))) continue;
        launch->together = true;
        launch->lockstep |= inst->op != OpControlBarrier;
      }
  bool grouped = has_workgroups(entry->model);
  for (uint32_t i = 0; i < 3; i++) {
    launch->size[i] = i == 0 && !is_ray_stage(entry->model) ? SAMPLE_SIZE : 1;
    launch->groups[i] = grouped && i < 2 ? 2 : 1;
  }
  return writes;
}

static uint64_t subgroup_mask(uint32_t builtin, uint32_t lane) {
  switch (builtin) {
  case BuiltInSubgroupEqMask: return (uint64_t)1 << lane;
  case BuiltInSubgroupGeMask: return ~low_bits(lane);
  case BuiltInSubgroupGtMask: return ~low_bits(lane + 1);
  case BuiltInSubgroupLeMask: return low_bits(lane + 1);
  default: return low_bits(lane);
  }
}

static uint64_t global_id(const Machine *machine, const Thread *thread, uint32_t axis) {
  return (uint64_t)machine->group[axis] * machine->launch.size[axis] +
         coordinate(thread->index, machine->launch.size, axis);
}

static uint64_t global_size(const Machine *machine, uint32_t axis) {
  return (uint64_t)machine->launch.groups[axis] * machine->launch.size[axis];
}

/* Each four invocations are a square. The other built-ins are seeded like any input. */
static uint64_t pixel_centre(const Machine *machine, const Thread *thread, uint32_t axis, Shape shape) {
  uint32_t quad = thread->invocation / 4;
  uint64_t corner = machine->launch.all ? (axis ? 0 : quad) : world_random(machine->world, quad, axis) % 8;
  /* Two squares on the same pixels would race in a shader that keeps data for each. */
  if (axis && !machine->launch.all) corner = corner / 2 * 2 + quad % 2;
  return float_to_bits(shape, (double)(2 * corner + (thread->invocation >> axis & 1)) + 0.5);
}

bool builtin_value(const Machine *machine, const Thread *thread, uint64_t offset, Shape shape, uint64_t *bits) {
  const Launch *launch = &machine->launch;
  if (offset < BUILTIN_START ||
      world_page(machine->world, thread->input, offset)->written[machine->side].state[offset % PAGE_BYTES])
    return false;
  uint32_t builtin = (uint32_t)((offset - BUILTIN_START) / BUILTIN_BYTES),
           lane = offset % BUILTIN_BYTES / MAX(shape_bytes(shape), 4);
  uint32_t axis = MIN(lane, 2);
  switch (builtin) {
  case BuiltInGlobalInvocationId: *bits = global_id(machine, thread, axis); break;
  case BuiltInLocalInvocationId: *bits = coordinate(thread->index, launch->size, axis); break;
  case BuiltInLocalInvocationIndex: *bits = thread->index; break;
  case BuiltInWorkgroupId: *bits = machine->group[axis]; break;
  case BuiltInNumWorkgroups: *bits = launch->groups[axis]; break;
  case BuiltInWorkgroupSize:
  case BuiltInEnqueuedWorkgroupSize: *bits = launch->size[axis]; break;
  case BuiltInGlobalSize: *bits = global_size(machine, axis); break;
  case BuiltInGlobalOffset: *bits = 0; break;
  case BuiltInWorkDim: *bits = 3; break;
  case BuiltInGlobalLinearId:
    *bits = global_id(machine, thread, 0) +
            global_size(machine, 0) *
                (global_id(machine, thread, 1) + global_size(machine, 1) * global_id(machine, thread, 2));
    break;
  case BuiltInSubgroupSize:
  case BuiltInSubgroupMaxSize: *bits = SUBGROUP_SIZE; break;
  case BuiltInNumSubgroups:
  case BuiltInNumEnqueuedSubgroups: *bits = (volume(launch->size) + SUBGROUP_SIZE - 1) / SUBGROUP_SIZE; break;
  case BuiltInSubgroupId: *bits = thread->index / SUBGROUP_SIZE; break;
  case BuiltInSubgroupLocalInvocationId: *bits = thread->index % SUBGROUP_SIZE; break;
  case BuiltInSubgroupEqMask:
  case BuiltInSubgroupGeMask:
  case BuiltInSubgroupGtMask:
  case BuiltInSubgroupLeMask:
  case BuiltInSubgroupLtMask: *bits = lane ? 0 : (uint32_t)subgroup_mask(builtin, thread->index % SUBGROUP_SIZE); break;
  case BuiltInInvocationId:
  case BuiltInVertexIndex:
  case BuiltInVertexId: *bits = thread->invocation; break;
  case BuiltInHelperInvocation: *bits = thread->helper; break;
  case BuiltInFragCoord:
    if (lane >= 2 || !shape_is_float(shape)) return false;
    *bits = pixel_centre(machine, thread, lane, shape);
    break;
  default: return false;
  }
  return true;
}

Pointer argument_pointer(Machine *machine, uint32_t index, uint32_t invocation) {
  const Object *object =
      world_object(machine->world, OBJECT_ARGUMENT, NULL, index, machine->model == MODEL_EXPORT ? invocation + 1 : 0);
  return (Pointer){{object_address(machine, object)}, StorageClassFunction};
}

Pointer result_pointer(Machine *machine, uint32_t invocation) {
  return (Pointer){{object_address(machine, world_object(machine->world, OBJECT_RESULT, NULL, invocation, 0))},
                   StorageClassFunction};
}

static void initialize_outputs(Machine *machine, Thread *thread, const Inst *declaration) {
  for (uint32_t i = entry_interface_start(declaration); i < declaration->count; i++) {
    Inst *variable = inst_arg(declaration, i), *initializer = variable_initializer(variable);
    if (!initializer || variable_storage(variable) != StorageClassOutput) continue;
    const Slot *value = global_slot(machine, initializer);
    store(machine, thread, (Pointer){*global_slot(machine, variable)->fixed, StorageClassOutput}, value->type,
          value->fixed);
  }
}

static void start_thread(Machine *machine, Thread *thread, const Entry *entry, uint32_t invocation, uint32_t index) {
  World *world = machine->world;
  *thread = (Thread){.invocation = invocation,
                     .index = index,
                     .frames = thread->frames,
                     .storage = thread->storage,
                     .epoch = ++machine->epoch};
  /* Those that work as a group share their inputs and outputs. */
  uint32_t key = has_workgroups(machine->model) || machine->model == ExecutionModelTessellationControl ? 0 : invocation;
  thread->input = world_object(world, OBJECT_INPUT, NULL, key, 0);
  thread->output = world_object(world, OBJECT_OUTPUT, NULL, key, 0);
  thread->events = world_object(world, OBJECT_EVENTS, NULL, machine->launch.all ? key : invocation, 0);
  if (machine->side == SIDE_FIRST) thread->output->hidden = machine->model == ExecutionModelGeometry;
  if (machine->model == ExecutionModelFragment)
    write_object(machine, thread->events, DISCARDED_OFFSET, bool_shape(), (Cell){0});
  if (entry->declaration && (key == invocation || index == 0)) initialize_outputs(machine, thread, entry->declaration);
  Frame *frame = enter_function(machine, thread, entry->fn);
  for (uint32_t i = 0; i + 1 < function_type(entry->fn)->count; i++) {
    const Slot *parameter = &frame->routine->parameters[2 * i];
    load(machine, thread, argument_pointer(machine, i, invocation), parameter->type, slot_cells(frame, parameter));
    pass_by_value(machine, thread, parameter);
  }
}

static uint32_t call_depth(const Frame *frame) {
  uint32_t depth = 0;
  for (; frame; frame = frame->caller) depth++;
  return depth;
}

/* Negative if `a` is behind `b`. The outermost frame in which they differ decides. */
static int compare_progress(const Thread *a, const Thread *b) {
  const Frame *x = a->frame, *y = b->frame;
  uint32_t x_depth = call_depth(x), y_depth = call_depth(y);
  int order = 0;
  for (; x_depth > y_depth; x_depth--) x = x->caller;
  for (; y_depth > x_depth; y_depth--) y = y->caller;
  for (; x; x = x->caller, y = y->caller)
    if (x->routine == y->routine && x->at != y->at) order = x->at < y->at ? -1 : 1;
  return order;
}

/* Lets those in `state` that are furthest behind do what they wait at. Returns whether there were any. */
static bool release(Machine *machine, Thread *threads, uint32_t count, ThreadState state, Thread **active) {
  const Thread *last = NULL;
  for (uint32_t i = 0; i < count; i++)
    if (threads[i].state == state && (!last || compare_progress(&threads[i], last) < 0)) last = &threads[i];
  if (!last) return false;
  const Code *code = last->frame->at;
  for (uint32_t i = 0; i < count; i++)
    active[i] = threads[i].state == state && !compare_progress(&threads[i], last) ? &threads[i] : NULL;
  bool back_edge = inst_is(code->inst, TRAIT_TERMINATOR);
  if (!back_edge) execute_together(machine, active, count, code);
  for (uint32_t i = 0; i < count; i++) {
    if (!active[i]) continue;
    active[i]->state = THREAD_READY;
    active[i]->frame->at += !back_edge;
    active[i]->released = back_edge;
  }
  return true;
}

static uint32_t turn(const Machine *machine, uint32_t i, uint32_t count) {
  return machine->launch.backward ? count - 1 - i : i;
}

static void run_threads(Machine *machine, Thread *threads, uint32_t count) {
  Thread *active[MAX_GROUP_SIZE];
  uint32_t subgroups = (count + SUBGROUP_SIZE - 1) / SUBGROUP_SIZE;
  do
    for (uint32_t s = 0; s < subgroups; s++) {
      uint32_t first = turn(machine, s, subgroups) * SUBGROUP_SIZE, size = MIN(SUBGROUP_SIZE, count - first);
      do
        for (uint32_t i = 0; i < size; i++) advance(machine, &threads[first + turn(machine, i, size)]);
      while (release(machine, threads + first, size, THREAD_WAITS, active));
    }
  while (release(machine, threads, count, THREAD_AT_BARRIER, active));
}

/* Shaders tend to skip the high indices, so half of a sample are the lowest. */
static uint32_t sampled_index(const Machine *machine, uint32_t i, uint32_t size) {
  uint32_t low = SAMPLE_SIZE / 2, span = (size - low) / (SAMPLE_SIZE - low);
  return i < low ? i : low + (i - low) * span + (uint32_t)(world_random(machine->world, i, size) % span);
}

static void run_group(Machine *machine, const Entry *entry, uint32_t group) {
  const Launch *launch = &machine->launch;
  uint32_t size = volume(launch->size), batch = launch->together ? size : 1;
  for (uint32_t axis = 0; axis < 3; axis++) machine->group[axis] = coordinate(group, launch->groups, axis);
  machine->group_epoch = ++machine->epoch;
  while (machine->threads.count < batch) vec_push(machine->arena, &machine->threads, (Thread){0});
  uint32_t count = launch->all || launch->together ? size : MIN(size, SAMPLE_SIZE);
  for (uint32_t done = 0; done < count; done += batch) {
    for (uint32_t i = 0; i < batch; i++) {
      uint32_t index = launch->together ? i : turn(machine, done, count);
      if (count < size) index = sampled_index(machine, index, size);
      start_thread(machine, &machine->threads.items[i], entry, group * size + index, index);
    }
    run_threads(machine, machine->threads.items, batch);
  }
}

typedef struct Run {
  Machine *machine;
  const Entry *entry;
} Run;

static void run_groups(void *argument) {
  Machine *machine = ((Run *)argument)->machine;
  const Entry *entry = ((Run *)argument)->entry;
  const Launch *launch = &machine->launch;
  uint64_t size = 1;
  for (uint32_t axis = 0; axis < 3; axis++) size *= MIN(launch->size[axis], MAX_GROUP_SIZE + 1);
  if (size == 0 || size > MAX_GROUP_SIZE)
    stop(machine, STOP_UNSUPPORTED, "its workgroup is empty or has over %d invocations", MAX_GROUP_SIZE);
  uint32_t groups = volume(launch->groups);
  if (launch->all || size < SAMPLE_SIZE / 2)
    for (uint32_t i = 0; i < groups; i++) run_group(machine, entry, turn(machine, i, groups));
  else
    run_group(machine, entry,
              machine->world->seed % 3 == 2 ? (uint32_t)(world_random(machine->world, 0, 0) % groups) : 0);
}

Stop run_entry(Machine *machine, const Entry *entry, const Launch *launch, Side side) {
  machine->launch = *launch;
  machine->side = side;
  machine->model = entry->model;
  machine->run_epoch = ++machine->epoch;
  machine->steps = machine->nesting = 0;
  machine->current = machine->doubt = machine->trap = NULL;
  machine->stop = STOP_NONE;
  protect(&machine->errors, run_groups, &(Run){machine, entry});
  return machine->stop;
}
