/* The interpreter's state, shared by its parts.
 *
 * A value is a flat run of cells, one for each scalar. A pointer is a number, with an object in its high bits and a
 * byte offset in its low ones. Like a device, each invocation sees its own memory at the addresses of its variables,
 * and since nothing may recurse, all those addresses are constants. Types, constants and functions are decoded on first
 * use.
 */
#pragma once

#include "eval/interpreter/world.h"
#include "support/bits.h"

enum { SUBGROUP_SIZE = 32, MAX_GROUP_SIZE = 1024, MAX_NESTING = 400, MAX_CELLS = 1 << 20 };
enum { MAX_MACHINE_BYTES = 256 << 20, MAX_PAGES = 1 << 19 };

typedef struct Cell {
  uint64_t bits;
  uint32_t matrix_stride; /* In a pointer into an explicit layout, what the last struct member said. */
  bool row_major;
  bool per_vertex; /* It points at a whole array of stage inputs or outputs, one for each vertex. */
  bool undefined;  /* For a pointer, also out of range. */
} Cell;

/* How types lie in memory: as in OpenCL C, as their decorations say where they have any, or by location. */
typedef enum Packing { PACK_NATURAL, PACK_EXPLICIT, PACK_LOCATIONS, PACKING_COUNT } Packing;

/* A vector or matrix is a sequence with a shape. */
typedef enum TypeForm { IS_SCALAR, IS_POINTER, IS_HANDLE, IS_SEQUENCE, IS_STRUCT, IS_NOTHING } TypeForm;

typedef struct Member {
  const struct Type *type;
  uint32_t cell, matrix_stride;
  bool row_major;
  uint64_t offset[PACKING_COUNT];
} Member;

typedef struct Type {
  Inst *inst;
  TypeForm form;
  Shape shape;    /* A pointer has that of an integer. */
  uint64_t count; /* 0 for a runtime array. */
  const struct Type *element;
  Member *members;
  uint32_t cells; /* 0 if no value can have the type, or if it is too large. */
  uint32_t alignment, depth;
  uint32_t storage; /* Of a pointer. */
  uint64_t size[PACKING_COUNT], stride[PACKING_COUNT];
  bool buffers;     /* A block, or an array of them. */
  bool cooperative; /* A sequence of one invocation's share of a matrix. */
} Type;

/* Where a value is: a constant, or a place in the frame. A literal is a constant. */
typedef struct Slot {
  const Type *type;
  Cell *fixed;
  uint32_t offset;
} Slot;

/* A decoded instruction. For a label, the offset of its slot is the index of the block's first Code. */
typedef struct Code {
  Inst *inst;
  Opcode op;
  uint32_t count;
  Slot result, *args;
  const Modes *modes;
  bool evaluable, pair; /* What can_evaluate and returns_pair say. */
} Code;

typedef struct Routine {
  uint32_t number, frame_cells;
  Code *code;
  bool *unreached;  /* For the first Code of each block that could be branched to, until it is. */
  Slot *parameters; /* Two for each: its place, and if it is ByVal, the type and address of its copy. */
} Routine;

typedef struct Frame {
  const Routine *routine;
  const Code *at;
  struct Frame *caller;
  uint64_t epoch; /* Its thread's while it is running. */
  Cell cells[];
} Frame;

/* A variable that is not in the world. */
typedef struct Local {
  const Type *type;
  uint32_t storage;
  Inst *initializer;
  uint64_t size;
} Local;

typedef struct Storage {
  uint8_t *data, *state;
  uint64_t epoch; /* Its contents are stale unless this is its owner's. */
} Storage;
typedef VEC(Storage) StorageVec;

typedef enum ThreadState { THREAD_READY, THREAD_WAITS, THREAD_AT_BARRIER, THREAD_DONE } ThreadState;

typedef struct Thread {
  ThreadState state;
  uint32_t invocation, index; /* In the run, and in the workgroup. */
  Frame *frame;
  VEC(Frame *) frames; /* By routine. */
  StorageVec storage;  /* By local. */
  uint64_t epoch, logged;
  Object *input, *output, *events;
  bool helper;
  bool released; /* It has waited at this back edge. */
} Thread;

/* The value of a specialization constant. */
typedef struct Setting {
  uint32_t id;
  uint64_t bits;
} Setting;

/* An entry point, or an exported function. Each invocation calls one of those with arguments of its own. */
typedef struct Entry {
  Function *fn;
  const Inst *declaration; /* NULL for an export. */
  const char *name;
  uint32_t model;
} Entry;
typedef VEC(Entry) EntryVec;
enum { MODEL_EXPORT = INT32_MAX };

/* How to run it. */
typedef struct Launch {
  uint32_t groups[3], size[3];
  bool all;        /* Every invocation, not a sample. */
  bool together;   /* A workgroup's invocations cooperate, so all of them must run. */
  bool lockstep;   /* Those of a subgroup meet again after each turn of a loop. */
  bool strict_lod; /* Sampling needs all four pixels, as the specification says and few shaders heed. */
  bool backward;   /* For a probe: run invocations in the other order. */
  bool tolerant;   /* NaNs and infinities are undefined. */
  uint32_t nudge;  /* For a probe: if not 0, a seed by which to move float results a little. */
  uint64_t step_limit;
} Launch;

typedef enum Stop { STOP_NONE, STOP_UNSUPPORTED, STOP_UNDEFINED, STOP_STEPS } Stop;

typedef struct Machine {
  Module *module;
  World *world;
  Arena *arena;
  size_t allocated;
  Errors errors; /* For `stop`. */

  /* What has been decoded. */
  Table settings; /* By SpecId. */
  void **decoded; /* By node: its Type, Slot or Routine. */
  VEC(Local) locals;
  uint32_t routine_count, nesting, shared_blocks, unreached_blocks;
  uint32_t offset_bits, pointer_width;
  Modes modes;

  /* The run. */
  Side side;
  Launch launch;
  uint32_t model, group[3];
  VEC(Thread) threads;
  StorageVec shared;
  uint64_t epoch, run_epoch, group_epoch, steps;
  VEC(Cell) temporary;
  Stop stop;
  const Code *current;
  const Code *doubt; /* The first whose effect hung on something undefined. What was written then proves nothing. */
  const Code *trap;  /* The first with undefined behaviour of which devices make no more than an undefined value. */
} Machine;

/* Ends the run, which must be under protect(&machine->errors). */
#define stop(machine, why, ...) ((machine)->stop = (why), fail(&(machine)->errors, __VA_ARGS__))
_Noreturn void unsupported(Machine *machine, const Code *code);

static inline void doubt(Machine *machine) {
  if (!machine->doubt) machine->doubt = machine->current;
}
static inline void trap(Machine *machine) {
  if (!machine->trap) machine->trap = machine->current;
}

static inline Cell *slot_cells(Frame *frame, const Slot *slot) {
  return slot->fixed ? slot->fixed : frame->cells + slot->offset;
}
static inline Cell *arg_cells(const Thread *thread, const Code *code, uint32_t i) {
  return slot_cells(thread->frame, &code->args[i]);
}
static inline Cell *result_cells(const Thread *thread, const Code *code) {
  return slot_cells(thread->frame, &code->result);
}
static inline uint32_t arg_word(const Thread *thread, const Code *code, uint32_t i) {
  return (uint32_t)arg_cells(thread, code, i)->bits;
}
static inline int64_t arg_index(const Thread *thread, const Code *code, uint32_t i) {
  return sign_extend(arg_cells(thread, code, i)->bits, code->args[i].type->shape.width);
}

static inline void copy_cells(Cell *to, const Cell *from, uint32_t count) {
  for (uint32_t i = 0; i < count; i++) to[i] = from[i];
}
static inline void fill_cells(Cell *to, Cell cell, uint32_t count) {
  for (uint32_t i = 0; i < count; i++) to[i] = cell;
}
#define UNDEFINED_CELL ((Cell){.undefined = true})

/* decode.c */
void machine_init(Machine *machine, Module *m, World *world, Arena *arena);
/* Before anything is decoded. */
void machine_specialize(Machine *machine, Setting setting);
/* Zeroed, and counted against the machine's limit. */
void *machine_alloc(Machine *machine, uint64_t size);
/* Valid until the next call. */
Cell *temporary_cells(Machine *machine, uint32_t count);
const Slot *global_slot(Machine *machine, Inst *global);
const Routine *routine_of(Machine *machine, Function *fn);

/* types.c */
const Type *type_of(Machine *machine, Inst *type);
static inline const Type *member_type(const Type *type, uint64_t i) {
  return type->members ? type->members[i].type : type->element;
}
static inline uint32_t member_cell(const Type *type, uint64_t i) {
  return type->members ? type->members[i].cell : (uint32_t)i * type->element->cells;
}
/* Where a stage input or output, or a member of one, begins; `absent` if no decoration says. */
uint64_t interface_offset(const Inst *target, uint32_t member, uint64_t absent);

/* memory.c */
typedef struct Pointer {
  Cell cell;
  uint32_t storage;
} Pointer;

static inline Pointer arg_pointer(const Thread *thread, const Code *code, uint32_t i) {
  return (Pointer){*arg_cells(thread, code, i), code->args[i].type->storage};
}
static inline uint64_t object_address(const Machine *machine, const Object *object) {
  return (uint64_t)object->id << machine->offset_bits;
}
uint64_t variable_address(Machine *machine, Inst *variable);
uint64_t add_local_memory(Machine *machine, const Type *type, uint32_t storage, Inst *initializer);
/* NULL for what is not in the world. */
Object *pointer_object(Machine *machine, Pointer pointer);
Object *handle_object(const Machine *machine, uint64_t id);
Packing packing_of(const Machine *machine, uint32_t storage);
Pointer member_pointer(Machine *machine, Pointer pointer, const Type *type, int64_t i);
void load(Machine *machine, Thread *thread, Pointer pointer, const Type *type, Cell *cells);
void store(Machine *machine, Thread *thread, Pointer pointer, const Type *type, const Cell *cells);
Cell load_number(Machine *machine, Thread *thread, Pointer pointer, Shape shape);
void store_number(Machine *machine, Thread *thread, Pointer pointer, Shape shape, Cell cell);
void write_object(Machine *machine, Object *object, uint64_t offset, Shape shape, Cell cell);
/* Makes a local variable's contents undefined. */
void forget_local(Machine *machine, Thread *thread, Pointer pointer);
uint64_t array_length(Machine *machine, Pointer array, const Type *type);

/* compute.c. `frame` is NULL for a specialization constant. */
void cells_to_value(const Cell *cells, Shape shape, Value *value);
void value_to_cells(const Value *value, Cell *cells);
/* An operation on one lane of one operand. `modes` may be NULL. */
Cell compute_unary(Opcode op, Shape from, Shape to, Cell cell, const Modes *modes);
/* A binary operation on one lane. */
Cell compute_lane(Opcode op, Shape shape, Cell a, Cell b);
/* Like the others below, it returns false if the instruction is not its kind. */
bool compute(Machine *machine, Frame *frame, const Code *code);
/* For an opcode that stores its second result through its last operand. */
void compute_and_store(Machine *machine, Thread *thread, const Code *code);

bool execute_memory(Machine *machine, Thread *thread, const Code *code);
bool execute_image(Machine *machine, Thread *thread, const Code *code);
bool execute_event(Machine *machine, Thread *thread, const Code *code);
bool takes_implicit_lod(Opcode op);

/* group.c */
bool is_group_operation(Opcode op);
bool spans_workgroup(const Thread *thread, const Code *code);
/* Runs the instruction that `threads` wait at. They are indexed by their place in the group; NULL is inactive. */
void execute_together(Machine *machine, Thread *const *threads, uint32_t count, const Code *code);
void execute_cooperative(Machine *machine, Thread *const *threads, uint32_t count, const Code *code);

/* execute.c */
Frame *enter_function(Machine *machine, Thread *thread, Function *fn);
/* Once the callee is entered: points a ByVal parameter at a copy of its own. */
void pass_by_value(Machine *machine, Thread *thread, const Slot *parameter);
/* Runs until the thread ends or has to wait. */
void advance(Machine *machine, Thread *thread);

/* launch.c */
EntryVec list_entries(Module *m, Arena *arena);
bool has_workgroups(uint32_t model);

bool can_launch(const Entry *entry);
/* False if the module leaves it to the host. */
bool declared_group_size(Machine *machine, const Entry *entry, uint32_t *size);
/* Fills in `together`, `lockstep`, and defaults for the sizes. Returns whether the entry point has any means of
 * writing. */
bool plan_launch(Machine *machine, const Entry *entry, Launch *launch);
/* Where an argument is found, as something of its parameter's type, and where an export's result goes. */
Pointer argument_pointer(Machine *machine, uint32_t index, uint32_t invocation);
Pointer result_pointer(Machine *machine, uint32_t invocation);
/* Returns why it stopped early, with the reason in machine->errors.message. */
Stop run_entry(Machine *machine, const Entry *entry, const Launch *launch, Side side);
bool builtin_value(const Machine *machine, const Thread *thread, uint64_t offset, Shape shape, uint64_t *bits);
/* "%12 = OpUDiv in main" */
void describe_code(Text *out, const Code *code);
