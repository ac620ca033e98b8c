/* Addresses, and the loads and stores through them. */
#include "eval/interpreter/machine.h"

/* Object numbers. The world's come first, and these are at the top. */
static uint64_t id_count(const Machine *machine) {
  return (uint64_t)1 << (machine->pointer_width - machine->offset_bits);
}
static uint64_t input_id(const Machine *machine) { return id_count(machine) / 2; }
static uint64_t output_id(const Machine *machine) { return input_id(machine) + 1; }
static uint64_t first_local_id(const Machine *machine) { return input_id(machine) + 2; }

/* Offsets are signed, since a kernel may be handed the middle of a buffer. */
static uint64_t id_of(const Machine *machine, uint64_t address) {
  return (address + ((uint64_t)1 << (machine->offset_bits - 1))) >> machine->offset_bits;
}

static bool is_device(uint32_t storage) { return storage == StorageClassPhysicalStorageBuffer; }

static uint64_t offset_of(const Machine *machine, Pointer pointer) {
  return is_device(pointer.storage) ? pointer.cell.bits
                                    : (uint64_t)sign_extend(pointer.cell.bits, machine->offset_bits);
}

Packing packing_of(const Machine *machine, uint32_t storage) {
  if (storage == StorageClassInput || storage == StorageClassOutput) return PACK_LOCATIONS;
  return machine->modes.kernel || storage == StorageClassFunction || storage == StorageClassPrivate ? PACK_NATURAL
                                                                                                    : PACK_EXPLICIT;
}

uint64_t add_local_memory(Machine *machine, const Type *type, uint32_t storage, Inst *initializer) {
  uint64_t id = first_local_id(machine) + machine->locals.count, size = type->size[packing_of(machine, storage)];
  if (id + 1 >= id_count(machine)) stop(machine, STOP_UNSUPPORTED, "its variables do not fit its addresses");
  vec_push(machine->arena, &machine->locals, (Local){type, storage, initializer, size});
  return id << machine->offset_bits;
}

/* Workgroup blocks all begin at the same address. */
static uint64_t overlay_address(Machine *machine, const Type *type, Inst *initializer) {
  if (!machine->shared_blocks) {
    uint64_t size = 0;
    for_each_global(other, machine->module)
      if (inst_is(other, TRAIT_VARIABLE) && variable_storage(other) == StorageClassWorkgroup && variable_content(other))
        size = MAX(size, type_of(machine, variable_content(other))->size[PACK_EXPLICIT]);
    add_local_memory(machine, type, StorageClassWorkgroup, initializer);
    vec_last(&machine->locals).size = size;
    machine->shared_blocks = machine->locals.count;
  }
  return (first_local_id(machine) + machine->shared_blocks - 1) << machine->offset_bits;
}

/* An entry point has one variable at most in each of these. */
static bool is_handed_over(uint32_t storage) {
  return storage == StorageClassIncomingRayPayloadKHR || storage == StorageClassIncomingCallableDataKHR ||
         storage == StorageClassHitAttributeKHR || storage == StorageClassShaderRecordBufferKHR ||
         storage == StorageClassTaskPayloadWorkgroupEXT;
}

static bool is_private(uint32_t storage) {
  return storage == StorageClassFunction || storage == StorageClassPrivate || storage == StorageClassRayPayloadKHR ||
         storage == StorageClassCallableDataKHR;
}

static Object *external_object(Machine *machine, const Inst *variable) {
  uint32_t storage = variable_storage(variable);
  if (is_handed_over(storage)) return world_object(machine->world, OBJECT_UNIFORM, NULL, storage, 0);
  if (storage == StorageClassPushConstant) return world_object(machine->world, OBJECT_PUSH_CONSTANTS, NULL, 0, 0);
  if (has_decoration(variable, DecorationBinding))
    return world_object(machine->world, OBJECT_BINDING, NULL,
                        decoration_word(variable, WHOLE, DecorationDescriptorSet, 0),
                        decoration_word(variable, WHOLE, DecorationBinding, 0));
  const Inst *linkage = find_decoration(variable, WHOLE, DecorationLinkageAttributes);
  uint64_t key = decoration_word(variable, WHOLE, DecorationLocation, UINT32_MAX);
  if (linkage) key = hash_bytes(inst_text(linkage, 1), strlen(inst_text(linkage, 1)));
  else if (key == UINT32_MAX)
    stop(machine, STOP_UNSUPPORTED, "a variable of class %s has no binding", enumerant_name(KindStorageClass, storage));
  return world_object(machine->world, OBJECT_UNIFORM, NULL, storage, key);
}

uint64_t variable_address(Machine *machine, Inst *variable) {
  uint32_t storage = variable_storage(variable);
  Inst *content = variable_content(variable), *initializer = variable_initializer(variable);
  if (storage == StorageClassInput || storage == StorageClassOutput) {
    bool by_member = content && content->op == OpTypeStruct && find_decoration(content, 0, DecorationLocation);
    uint64_t id = storage == StorageClassInput ? input_id(machine) : output_id(machine);
    return (id << machine->offset_bits) + (by_member ? 0 : interface_offset(variable, WHOLE, 0));
  }
  bool local = is_private(storage) || storage == StorageClassWorkgroup ||
               (storage == StorageClassHitAttributeKHR && machine->model == ExecutionModelIntersectionKHR) ||
               (initializer && !has_decoration(variable, DecorationBinding)) ||
               (machine->modes.kernel && !has_decoration(variable, DecorationLinkageAttributes));
  if (!local || !content) return object_address(machine, external_object(machine, variable));
  const Type *type = type_of(machine, content);
  if (storage == StorageClassWorkgroup && type->buffers) return overlay_address(machine, type, initializer);
  return add_local_memory(machine, type, storage, initializer);
}

Object *handle_object(const Machine *machine, uint64_t id) {
  return id - 1 < machine->world->objects.count ? machine->world->objects.items[id - 1] : NULL;
}

Object *pointer_object(Machine *machine, Pointer pointer) {
  if (is_device(pointer.storage)) return world_object(machine->world, OBJECT_DEVICE, NULL, 0, 0);
  uint64_t id = id_of(machine, pointer.cell.bits);
  return id < input_id(machine) ? handle_object(machine, id) : NULL;
}

static Object *derived_object(Machine *machine, ObjectRole role, const Object *parent, uint64_t key) {
  if (machine->world->objects.count + 1 >= MIN(input_id(machine), MAX_PAGES))
    stop(machine, STOP_UNSUPPORTED, "it reaches too many buffers");
  return world_object(machine->world, role, parent, key, 0);
}

Pointer member_pointer(Machine *machine, Pointer pointer, const Type *type, int64_t i) {
  Packing packing = packing_of(machine, pointer.storage);
  Cell *cell = &pointer.cell;
  bool per_vertex = cell->per_vertex && type->inst->op == OpTypeArray;
  cell->per_vertex = false;
  if (type->members) {
    const Member *member = &type->members[i];
    cell->bits += member->offset[packing];
    cell->matrix_stride = packing == PACK_EXPLICIT ? member->matrix_stride : 0;
    cell->row_major = member->row_major;
    return pointer;
  }
  if (type->buffers && (pointer.storage == StorageClassUniform || pointer.storage == StorageClassStorageBuffer)) {
    const Object *array = pointer_object(machine, pointer);
    if (array) cell->bits = object_address(machine, derived_object(machine, OBJECT_ELEMENT, array, (uint64_t)i));
    return pointer;
  }
  uint64_t stride = per_vertex ? VERTEX_BYTES : type->stride[packing];
  if (cell->matrix_stride && type->shape.columns)
    stride = cell->row_major ? shape_bytes(type->shape) : cell->matrix_stride;
  else if (cell->matrix_stride && cell->row_major && type->shape.kind != LANE_NONE) stride = cell->matrix_stride;
  cell->bits += (uint64_t)i * stride;
  return pointer;
}

/* What a pointer's object is to one invocation. It is neither if the pointer is wild. */
typedef struct Target {
  Object *object;
  const Storage *storage;
  uint64_t size;
} Target;

static Storage *local_storage(Machine *machine, Thread *thread, uint32_t index, uint64_t *epoch) {
  uint32_t class = machine->locals.items[index].storage;
  bool own = is_private(class);
  StorageVec *all = own ? &thread->storage : &machine->shared;
  *epoch = own ? thread->epoch : class == StorageClassWorkgroup ? machine->group_epoch : machine->run_epoch;
  while (all->count <= index) vec_push(machine->arena, all, (Storage){0});
  return &all->items[index];
}

static const Storage *fresh_storage(Machine *machine, Thread *thread, uint32_t index) {
  uint64_t epoch;
  Storage *storage = local_storage(machine, thread, index, &epoch);
  if (storage->epoch == epoch) return storage;
  Local local = machine->locals.items[index];
  if (!storage->data) {
    storage->data = machine_alloc(machine, 2 * local.size);
    storage->state = storage->data + local.size;
  }
  memset(storage->data, 0, 2 * local.size);
  machine->steps += local.size / 256;
  storage->epoch = epoch;
  if (local.initializer && local.storage != StorageClassFunction) {
    Pointer start = {{(first_local_id(machine) + index) << machine->offset_bits}, local.storage};
    store(machine, thread, start, local.type, global_slot(machine, local.initializer)->fixed);
  }
  return storage;
}

static Target target_of(Machine *machine, Thread *thread, Pointer pointer) {
  uint64_t id = id_of(machine, pointer.cell.bits), index = id - first_local_id(machine);
  if (pointer.cell.undefined) return (Target){0};
  if (is_device(pointer.storage) || id < input_id(machine)) return (Target){pointer_object(machine, pointer)};
  if (id < first_local_id(machine)) return (Target){id == input_id(machine) ? thread->input : thread->output};
  if (index >= machine->locals.count) return (Target){0};
  const Storage *storage = fresh_storage(machine, thread, (uint32_t)index);
  return (Target){NULL, storage, machine->locals.items[index].size};
}

void forget_local(Machine *machine, Thread *thread, Pointer pointer) {
  uint64_t index = id_of(machine, pointer.cell.bits) - first_local_id(machine), epoch;
  if (index < machine->locals.count && offset_of(machine, pointer) == 0)
    local_storage(machine, thread, (uint32_t)index, &epoch)->epoch = 0;
}

static bool in_range(const Target *target, uint64_t offset, uint32_t bytes) {
  if (target->object && !target->object->bounded) return true;
  uint64_t size = target->object ? target->object->size : target->size;
  return offset < size && bytes <= size - offset;
}

static Page *page_at(Machine *machine, Object *object, uint64_t offset) {
  if (machine->world->pages.count >= MAX_PAGES)
    stop(machine, STOP_UNSUPPORTED, "it touches more than %d MB of buffers", MAX_PAGES * PAGE_BYTES >> 20);
  return world_page(machine->world, object, offset);
}

/* What the world first holds where something of `type` is read; NULL stands for a plain number. */
static uint64_t invent(Machine *machine, Object *object, uint64_t offset, Shape shape, const Type *type) {
  if (!type || type->form == IS_SCALAR) return world_invent(machine->world, object, offset, shape);
  if (type->form == IS_POINTER && is_device(type_storage(type->inst)))
    return (1 + world_random(machine->world, object->hash, offset) % 0xFFFF) << 32;
  Object *target = derived_object(machine, OBJECT_TARGET, object, offset);
  if (type->form == IS_HANDLE) return target->id;
  target->hidden = type_storage(type->inst) == StorageClassWorkgroup;
  return object_address(machine, target);
}

static Cell read_object(Machine *machine, Object *object, uint64_t offset, Shape shape, const Type *type) {
  Cell cell = {0};
  uint64_t invented = 0;
  bool have_invented = false;
  for (uint32_t i = 0; i < shape_bytes(shape); i++) {
    Page *page = page_at(machine, object, offset + i);
    uint32_t at = (offset + i) % PAGE_BYTES;
    Bytes *bytes = page->written[machine->side].state[at] ? &page->written[machine->side] : &page->initial;
    if (!bytes->state[at] && object->role != OBJECT_OUTPUT) {
      if (!have_invented) invented = invent(machine, object, offset, shape, type);
      have_invented = true;
      bytes->data[at] = (uint8_t)(invented >> 8 * i);
      bytes->state[at] = BYTE_DEFINED | (i || (type && type->form != IS_SCALAR) ? 0 : first_byte_state(shape));
    }
    cell.bits |= (uint64_t)bytes->data[at] << 8 * i;
    cell.undefined |= !(bytes->state[at] & BYTE_DEFINED);
  }
  return cell;
}

void write_object(Machine *machine, Object *object, uint64_t offset, Shape shape, Cell cell) {
  for (uint32_t i = 0; i < shape_bytes(shape); i++) {
    Bytes *bytes = &page_at(machine, object, offset + i)->written[machine->side];
    bytes->data[(offset + i) % PAGE_BYTES] = (uint8_t)(cell.bits >> 8 * i);
    bytes->state[(offset + i) % PAGE_BYTES] =
        BYTE_WRITTEN | (cell.undefined ? 0 : BYTE_DEFINED) | (i ? 0 : first_byte_state(shape));
  }
}

static Cell read_leaf(Machine *machine, Thread *thread, const Target *target, uint64_t offset, Shape shape,
                      const Type *type) {
  uint32_t bytes = shape_bytes(shape);
  Cell cell = {0};
  if (!in_range(target, offset, bytes)) return trap(machine), UNDEFINED_CELL;
  if (target->storage) {
    for (uint32_t i = 0; i < bytes; i++) {
      cell.bits |= (uint64_t)target->storage->data[offset + i] << 8 * i;
      cell.undefined |= !target->storage->state[offset + i];
    }
  } else if (target->object != thread->input || !builtin_value(machine, thread, offset, shape, &cell.bits)) {
    cell = read_object(machine, target->object, offset, shape, type);
  }
  cell.bits &= low_bits(shape.width);
  return cell;
}

static void write_leaf(Machine *machine, Thread *thread, const Target *target, uint64_t offset, Shape shape,
                       Cell cell) {
  uint32_t bytes = shape_bytes(shape);
  if (!target->storage && thread->helper && target->object != thread->output) return;
  if (!in_range(target, offset, bytes)) {
    trap(machine);
    doubt(machine);
  } else if (target->storage) {
    for (uint32_t i = 0; i < bytes; i++) {
      target->storage->data[offset + i] = (uint8_t)(cell.bits >> 8 * i);
      target->storage->state[offset + i] = !cell.undefined;
    }
  } else {
    write_object(machine, target->object, offset, shape, cell);
  }
}

Cell load_number(Machine *machine, Thread *thread, Pointer pointer, Shape shape) {
  Target target = target_of(machine, thread, pointer);
  return read_leaf(machine, thread, &target, offset_of(machine, pointer), shape, NULL);
}

void store_number(Machine *machine, Thread *thread, Pointer pointer, Shape shape, Cell cell) {
  Target target = target_of(machine, thread, pointer);
  write_leaf(machine, thread, &target, offset_of(machine, pointer), shape, cell);
}

static void transfer(Machine *machine, Thread *thread, const Target *target, Pointer pointer, const Type *type,
                     Cell *loaded, const Cell *stored) {
  if (type->form == IS_SEQUENCE || type->form == IS_STRUCT) {
    for (uint32_t i = 0; i < type->count; i++) {
      uint32_t cell = member_cell(type, i);
      transfer(machine, thread, target, member_pointer(machine, pointer, type, i), member_type(type, i),
               loaded ? loaded + cell : NULL, loaded ? NULL : stored + cell);
    }
    return;
  }
  Shape shape = type->form == IS_HANDLE ? int_shape(64) : type->shape;
  if (loaded) *loaded = read_leaf(machine, thread, target, offset_of(machine, pointer), shape, type);
  else write_leaf(machine, thread, target, offset_of(machine, pointer), shape, *stored);
}

static void access(Machine *machine, Thread *thread, Pointer pointer, const Type *type, Cell *loaded,
                   const Cell *stored) {
  if (!type->cells || (type->buffers && type->element && pointer_object(machine, pointer)))
    stop(machine, STOP_UNSUPPORTED, "it moves an %s that is too large or has no size", op_name(inst_op(type->inst)));
  machine->steps += type->cells / 4;
  Target target = target_of(machine, thread, pointer);
  transfer(machine, thread, &target, pointer, type, loaded, stored);
}

void load(Machine *machine, Thread *thread, Pointer pointer, const Type *type, Cell *cells) {
  access(machine, thread, pointer, type, cells, NULL);
}
void store(Machine *machine, Thread *thread, Pointer pointer, const Type *type, const Cell *cells) {
  access(machine, thread, pointer, type, NULL, cells);
}

/* Whoever asks first decides the buffer's size. */
uint64_t array_length(Machine *machine, Pointer array, const Type *type) {
  Object *object = pointer_object(machine, array);
  uint64_t offset = offset_of(machine, array), stride = MAX(type->stride[PACK_EXPLICIT], 1);
  if (!object) return 0;
  if (!object->size && !object->bounded)
    object->size = offset + stride * (5 + world_random(machine->world, object->hash, 0) % 64);
  return object->size > offset ? (object->size - offset) / stride : 0;
}
