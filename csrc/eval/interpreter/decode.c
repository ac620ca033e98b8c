/* Turns constants into cells, and functions into arrays of Code whose operands are places in a frame. */
#include "analysis/flow.h"
#include "eval/interpreter/machine.h"

static const Type WORD_TYPE = {.form = IS_SCALAR, .shape = {LANE_INT, 32, 1, 0}, .cells = 1};
static const Type NO_TYPE = {.form = IS_NOTHING};

void machine_init(Machine *machine, Module *m, World *world, Arena *arena) {
  bool narrow = addressing_model(m) == AddressingModelPhysical32;
  *machine = (Machine){.module = m, .world = world, .arena = arena, .modes = module_modes(m)};
  machine->modes.indifferent = true;
  machine->pointer_width = narrow ? 32 : 64;
  machine->offset_bits = narrow ? 20 : 40;
  machine->decoded = NEW(arena, void *, m->node_count);
}

void machine_specialize(Machine *machine, Setting setting) {
  Setting *copy = NEW(machine->arena, Setting, 1);
  *copy = setting;
  table_put(machine->arena, &machine->settings, setting.id, copy);
}

void *machine_alloc(Machine *machine, uint64_t size) {
  if (size > MAX_MACHINE_BYTES - machine->allocated)
    stop(machine, STOP_UNSUPPORTED, "it needs more than %d MB of memory", MAX_MACHINE_BYTES >> 20);
  machine->allocated += size;
  return arena_zalloc(machine->arena, size);
}

Cell *temporary_cells(Machine *machine, uint32_t count) {
  vec_reserve(machine->arena, &machine->temporary, count + 1);
  return machine->temporary.items;
}

static Cell *new_cells(Machine *machine, uint32_t count) {
  return machine_alloc(machine, MAX(count, 1) * sizeof(Cell));
}

static Slot operand_slot(Machine *machine, const Operand *operand) {
  Inst *def = operand->def;
  if (def && inst_function(def)) return *(const Slot *)machine->decoded[def->index];
  if (def && def->type && !is_function(def)) return *global_slot(machine, def);
  Slot slot = {def ? &NO_TYPE : &WORD_TYPE, new_cells(machine, 1)};
  if (!def) slot.fixed->bits = operand->bits;
  return slot;
}

static void decode(Machine *machine, Code *code, Inst *inst, Opcode op, uint32_t first) {
  *code = (Code){inst,
                 op,
                 inst->count - first,
                 .result = {&NO_TYPE},
                 .modes = &machine->modes,
                 can_evaluate(op),
                 returns_pair(op)};
  code->args = machine_alloc(machine, code->count * sizeof(Slot));
  for (uint32_t i = 0; i < code->count; i++) code->args[i] = operand_slot(machine, &inst->operands[first + i]);
  if (!(inst->flags & INST_DECORATED)) return;
  Modes *modes = machine_alloc(machine, sizeof *modes);
  *modes = inst_modes(machine->modes, inst);
  code->modes = modes;
}

static uint64_t scalar_value(const Machine *machine, const Inst *constant) {
  const Inst *id = inst_is(constant, TRAIT_SPEC_CONSTANT) ? find_decoration(constant, WHOLE, DecorationSpecId) : NULL;
  const Setting *setting = id ? table_get(&machine->settings, inst_word(id, 1)) : NULL;
  if (setting) return setting->bits;
  return constant->count ? constant->operands[0].bits
                         : constant->op == OpConstantTrue || constant->op == OpSpecConstantTrue;
}

static void compute_constant(Machine *machine, Inst *inst, const Slot *slot, Opcode op, uint32_t first) {
  Code *code = machine_alloc(machine, sizeof *code);
  decode(machine, code, inst, op, first);
  code->result = *slot;
  const Code *trap = machine->trap;
  if (!compute(machine, NULL, code) && !execute_memory(machine, &(Thread){0}, code)) unsupported(machine, code);
  machine->trap = trap;
}

/* Whether the variable is an array with an element for each vertex or primitive. */
static bool is_per_vertex(uint32_t model, const Inst *variable) {
  bool input = variable_storage(variable) == StorageClassInput,
       output = variable_storage(variable) == StorageClassOutput;
  bool arrayed = model == ExecutionModelTessellationControl ? input || output
                 : model == ExecutionModelMeshEXT
                     ? output
                     : input && (model == ExecutionModelTessellationEvaluation || model == ExecutionModelGeometry);
  const Inst *content = variable_content(variable);
  return arrayed && content && content->op == OpTypeArray && !has_decoration(variable, DecorationPatch) &&
         !find_decoration(inst_arg(content, 0), 0, DecorationPatch);
}

/* What is not known here stays undefined, and so does all that comes of it. */
static void fill_global(Machine *machine, Inst *inst, const Slot *slot) {
  Cell *cells = slot->fixed;
  if (!slot->type->cells) return;
  switch (inst->op) {
  case OpConstantNull: break;
  case OpConstantTrue:
  case OpConstantFalse:
  case OpConstant:
  case OpSpecConstantTrue:
  case OpSpecConstantFalse:
  case OpSpecConstant: cells->bits = scalar_value(machine, inst) & low_bits(slot->type->shape.width); break;
  case OpConstantComposite:
  case OpSpecConstantComposite: compute_constant(machine, inst, slot, OpCompositeConstruct, 0); break;
  case OpConstantCompositeReplicateEXT:
  case OpSpecConstantCompositeReplicateEXT:
    compute_constant(machine, inst, slot, OpCompositeConstructReplicateEXT, 0);
    break;
  case OpSpecConstantOp: compute_constant(machine, inst, slot, op_from_number(SetCore, inst_word(inst, 0)), 1); break;
  case OpVariable:
  case OpUntypedVariableKHR:
    cells->bits = variable_address(machine, inst);
    cells->per_vertex = is_per_vertex(machine->model, inst);
    break;
  case OpConstantSampler:
    cells->bits = world_object(machine->world, OBJECT_SAMPLER, NULL, inst_word(inst, 0),
                               2 * inst_word(inst, 1) + inst_word(inst, 2))
                      ->id;
    break;
  default: fill_cells(cells, UNDEFINED_CELL, slot->type->cells);
  }
}

const Slot *global_slot(Machine *machine, Inst *global) {
  if (machine->decoded[global->index]) return machine->decoded[global->index];
  if (++machine->nesting > MAX_NESTING)
    stop(machine, STOP_UNSUPPORTED, "constants are nested over %d deep", MAX_NESTING);
  Slot *slot = machine_alloc(machine, sizeof *slot);
  slot->type = type_of(machine, global->type);
  slot->fixed = new_cells(machine, slot->type->cells);
  fill_global(machine, global, slot);
  machine->nesting--;
  return machine->decoded[global->index] = slot;
}

/* A phi has room for its next value too. */
static Slot *place_result(Machine *machine, Routine *routine, Inst *inst) {
  Slot *slot = machine->decoded[inst->index] = machine_alloc(machine, sizeof *slot);
  slot->type = inst->type ? type_of(machine, inst->type) : &NO_TYPE;
  if (inst_is(inst, TRAIT_VARIABLE)) {
    slot->fixed = new_cells(machine, 1);
    slot->fixed->bits = variable_address(machine, inst);
    return slot;
  }
  slot->offset = routine->frame_cells;
  routine->frame_cells += MAX(slot->type->cells, 1) << (inst->op == OpPhi);
  if (routine->frame_cells > MAX_MACHINE_BYTES / sizeof(Cell)) machine_alloc(machine, UINT64_MAX);
  return slot;
}

static bool does_nothing(const Inst *inst) {
  return inst_is(inst, TRAIT_MERGE | TRAIT_DEBUG) || inst->op == OpNop ||
         (inst->op != DebugPrintf_DebugPrintf && is_non_semantic(inst));
}

/* Blocks go in structured order, so that the invocation that is furthest behind is the one at the earliest Code. */
const Routine *routine_of(Machine *machine, Function *fn) {
  if (machine->decoded[fn->inst.index]) return machine->decoded[fn->inst.index];
  if (!entry_block(fn)) {
    const char *name = inst_name(&fn->inst, WHOLE);
    stop(machine, STOP_UNSUPPORTED, "it calls %s, which has no body here", name ? name : "a function");
  }
  const BlockVec *order = &require_flow(machine->module, fn)->order;
  Routine *routine = machine_alloc(machine, sizeof *routine);
  routine->number = machine->routine_count++;
  routine->parameters = machine_alloc(machine, 2 * sizeof(Slot) * function_type(fn)->count);
  uint32_t count = 0;
  for_each_parameter(parameter, fn) {
    routine->parameters[count++] = *place_result(machine, routine, parameter);
    Slot *copy = &routine->parameters[count++];
    if (parameter->type->op == OpTypePointer && has_attribute(parameter, FunctionParameterAttributeByVal)) {
      *copy = (Slot){type_of(machine, type_pointee(parameter->type)), new_cells(machine, 1)};
      copy->fixed->bits = add_local_memory(machine, copy->type, StorageClassFunction, NULL);
    }
  }
  if (count / 2 + 1 != function_type(fn)->count) stop(machine, STOP_UNSUPPORTED, "a function lacks parameters");
  count = 0;
  for (uint32_t i = 0; i < order->count; i++) {
    Slot *label = machine->decoded[order->items[i]->inst.index] = machine_alloc(machine, sizeof *label);
    *label = (Slot){&NO_TYPE, .offset = count};
    for_each_inst(inst, order->items[i]) {
      if (inst_is(inst, TRAIT_HAS_RESULT)) place_result(machine, routine, inst);
      count += !does_nothing(inst);
    }
  }
  Code *code = routine->code = machine_alloc(machine, count * sizeof(Code));
  routine->unreached = machine_alloc(machine, count);
  for (uint32_t i = 0; i < order->count; i++) {
    machine->unreached_blocks += routine->unreached[code - routine->code] = i > 0 && is_reachable(order->items[i]);
    for_each_inst(inst, order->items[i]) {
      if (does_nothing(inst)) continue;
      decode(machine, code, inst, inst_op(inst), 0);
      if (inst_is(inst, TRAIT_HAS_RESULT)) code->result = *(const Slot *)machine->decoded[inst->index];
      code++;
    }
  }
  return machine->decoded[fn->inst.index] = routine;
}
