/* A module: its sections, the options of the run, and the memory that holds it all. */
#pragma once

#include "ir/node.h"
#include "support/table.h"

/* In the order of the binary. Names and decorations hang on their targets instead. */
typedef enum Section {
  SECTION_CAPABILITIES,
  SECTION_EXTENSIONS,
  SECTION_IMPORTS,
  SECTION_MEMORY_MODEL,
  SECTION_ENTRY_POINTS, /* Those of graphs too. */
  SECTION_MODES,
  SECTION_SOURCES, /* OpString and OpSource*. */
  SECTION_PROCESSES,
  SECTION_GLOBALS,   /* Types, constants, variables and debug information, in any order: the writer sorts them. */
  SECTION_FUNCTIONS, /* Graphs too. */
  SECTION_TRAILER,
  SECTION_MARKS, /* What positions consist of; written only where an instruction has that position. */
  SECTION_COUNT
} Section;

enum { DEFAULT_ID_LIMIT = 4194303, MAX_INST_WORDS = 65535 };

/* Removed nodes of one size, linked by `prev`. There is a bin for each small capacity, the last of them for all larger
 * ones too, and one for blocks. */
typedef struct Bin {
  Inst *reusable;
  Inst *removed, *first_removed; /* Since module_recycle. */
} Bin;

enum { WIDEST_BIN = 11, BLOCK_BIN, BIN_COUNT };

/* What is walked together lies together, in memory and in side tables: the graph of blocks; the accesses, most of which
 * soon go; and the rest. Each pool takes its indices a run at a time. */
typedef struct NodePool {
  Arena arena;
  uint32_t next_index;
} NodePool;

enum { POOL_REST, POOL_CONTROL, POOL_ACCESSES, POOL_COUNT, INDEX_RUN = 64 };

#define SPIRV_VERSION(major, minor) ((uint32_t)(major) << 16 | (uint32_t)(minor) << 8)

/* These hold for a whole run and bind every pass. */
typedef struct Options {
  bool fast_math;
  bool preserve_bindings, preserve_interface, preserve_spec_constants;
  bool before_legalization; /* The module may be in the form that HLSL front ends emit. */
  bool prefer_size;         /* Set while -Os runs. */
  uint64_t without;         /* `Work` bits that the running preset leaves out. */
  uint32_t id_limit, peeling_threshold;
  char target_env[24];     /* As given to --target-env, or empty. */
  uint32_t target_version; /* The newest SPIR-V that it takes, or 0. */
} Options;

/* Marks are shared among positions, and positions among instructions. Any of these may be NULL. */
typedef struct Position {
  Inst *line;       /* OpLine */
  Inst *debug_line; /* DebugLine */
  Inst *scope;      /* DebugScope */
} Position;

struct Module {
  Errors errors; /* fail(&m->errors, ...) */
  Arena arena;
  Options options;
  uint32_t version, generator, bound, schema;
  InstList sections[SECTION_COUNT];
  bool structured;       /* It declares Shader, so the rules of structured control flow hold. */
  bool may_hold_poison;  /* It declares PoisonFreezeKHR. */
  bool stale_interfaces; /* A function may now use a global variable that its entry points do not list. */

  uint64_t edits; /* Counts every change, so no pass need report progress. Make no edit that undoes itself. */
  uint64_t last_global_edit; /* Its value when something outside the functions was last added, changed or removed. */
  uint64_t verified;         /* Its value when the module was last known to be valid. */
  uint64_t code_made, code_removed; /* Nodes so far, counting only the kinds that make up code. */
  uint32_t node_count;              /* Above every index. */
  VEC(Position) positions;
  VEC(const char *) warnings; /* For the caller to show and clear. */

  uint32_t declaration_epoch; /* Advances when a type or global variable, or a decoration of one, changes. */
  uint32_t pass_epoch;        /* Advances around each pass. */

  /* For the pass runner: when Function.quiet_work holds. Zero it to have all functions visited anew. */
  uint64_t quiet_key;

  /* Private to the IR and its analyses. */
  struct RuleState *rule_state; /* See rules/state.h. */
  uint32_t summary_epoch, variable_epoch;
  uint64_t capabilities[8]; /* Declared or implied, by place in the grammar. */
  Table member_notes;       /* See lua/decoration.c. */
  uint32_t member_notes_epoch;
  Table interned;
  InstVec to_intern;
  bool interning;
  NodePool pools[POOL_COUNT];
  Bin bins[BIN_COUNT];
  bool has_removed;
  struct Scratch *scratches;
  struct NodeMap *maps;
  union MapValue *spare_pages; /* Zeroed, but for the link in the first entry. */
};

/* An empty module, or NULL without memory. Set errors.raise, or work under protect(), before using it. */
Module *module_new(void);
void module_free(Module *m);
/* Lets new nodes reuse the removed ones. Call it only where nothing points at those, as between passes. */
void module_recycle(Module *m);
void module_warn(Module *m, const char *format, ...) PRINTF_LIKE(2);

static inline uint32_t inst_id(Module *m, Inst *inst) { return inst->id ? inst->id : (inst->id = m->bound++); }

#define for_each_in_section(inst, m, section) for_each_node(Inst, inst, (m)->sections[section].first)
#define for_each_global(inst, m) for_each_in_section(inst, m, SECTION_GLOBALS)
#define for_each_entry_point(entry, m) for_each_in_section(entry, m, SECTION_ENTRY_POINTS)
#define for_each_function(fn, m) for_each_node(Function, fn, (m)->sections[SECTION_FUNCTIONS].first)

/* These serve OpEntryPoint and OpGraphEntryPointARM. The name follows the function, and the interface the name. */
static inline uint32_t entry_interface_start(const Inst *entry) {
  return entry->op == OpEntryPoint ? 3 : entry->op == OpGraphEntryPointARM ? 2 : 4;
}
static inline Function *entry_function(const Inst *entry) {
  return as_function(inst_arg(entry, entry_interface_start(entry) - 2));
}
static inline const char *entry_name(const Inst *entry) { return inst_text(entry, entry_interface_start(entry) - 1); }
/* The execution model, or UINT32_MAX for a graph. */
static inline uint32_t entry_model(const Inst *entry) {
  return entry->op == OpGraphEntryPointARM ? UINT32_MAX : inst_word(entry, entry_interface_start(entry) - 3);
}
