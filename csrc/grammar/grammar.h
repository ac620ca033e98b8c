/* What SPIRV-Headers says of opcodes and operands, and what each opcode does.
 *
 * Core and extended instructions share one dense opcode space: GLSL_FMix is an Opcode like OpFAdd, and neither is
 * the number in the binary. Enumerants have their binary values: StorageClassFunction, MemoryAccessVolatile.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "grammar/spirv.h"

typedef enum Trait {
  TRAIT_HAS_TYPE = 1 << 0,
  TRAIT_HAS_RESULT = 1 << 1,
  TRAIT_ONLY_IDS = 1 << 2,
  TRAIT_GLOBAL = 1 << 3, /* Stands only at module level, among the types and constants. */
  TRAIT_TYPE = 1 << 4,
  TRAIT_CONSTANT = 1 << 5, /* Its value is known now. */
  TRAIT_SPEC_CONSTANT = 1 << 6,
  TRAIT_VARIABLE = 1 << 7,
  TRAIT_TERMINATOR = 1 << 8,
  TRAIT_MERGE = 1 << 9,         /* Stands directly before its block's terminator. */
  TRAIT_ACCESS_CHAIN = 1 << 10, /* A typed chain, whose base is operand 0. */
  TRAIT_ATOMIC = 1 << 11,
  TRAIT_NOTE = 1 << 12, /* Hangs on its target: a name, decoration or forward declaration. */
  TRAIT_DECORATION = 1 << 13,
  TRAIT_MARK = 1 << 14,  /* Sets the source position of what follows. */
  TRAIT_DEBUG = 1 << 15, /* From one of the debug-info sets. */
  TRAIT_NON_SEMANTIC = 1 << 16,
  TRAIT_COMMUTATIVE = 1 << 17,
  TRAIT_LANEWISE = 1 << 18, /* Lane i of the result needs only lane i of each vector operand. */
  TRAIT_DERIVATIVE = 1 << 19,
  TRAIT_IMPLICIT_LOD = 1 << 20, /* An image instruction that takes derivatives of its coordinate. */
  TRAIT_CODE = 1 << 21,         /* Counts as code, which nothing that debug information can add does. */
} Trait;

/* An instruction with none of these is pure: it may be dropped, merged and run anywhere. */
typedef enum Effect {
  EFFECT_READS = 1 << 0, /* Memory that something may write. */
  EFFECT_WRITES = 1 << 1,
  EFFECT_ORDERS = 1 << 2,     /* Memory that other invocations share may be read or changed at this point. */
  EFFECT_UNSAFE = 1 << 3,     /* Undefined for some operands, so it stays under its guards. */
  EFFECT_CONVERGENT = 1 << 4, /* Depends on which invocations run it together. */
  EFFECT_BOUND = 1 << 5,      /* Belongs to its block. */
  EFFECT_VARIES = 1 << 6,     /* Equal operands need not give equal results. */
  EFFECT_OBSERVED = 1 << 7,   /* Matters for something other than its result and memory. */
  EFFECT_ALL = 0xFF & ~EFFECT_BOUND,
  /* With any of these, an instruction stays although its result is unused. */
  EFFECTS_LASTING = EFFECT_WRITES | EFFECT_ORDERS | EFFECT_OBSERVED,
} Effect;

typedef enum Category { CATEGORY_ID, CATEGORY_LITERAL, CATEGORY_ENUM, CATEGORY_MASK, CATEGORY_PAIR } Category;
typedef enum Quantifier { OPERAND_ONCE, OPERAND_OPTIONAL, OPERAND_REPEATED } Quantifier;

typedef struct OperandSpec {
  uint8_t kind, quantifier;
} OperandSpec;

/* Any one capability enables the item. Before `first_version` (0x13 for 1.3, 0xFF for never) so must an extension. */
typedef struct Requirement {
  uint16_t capabilities, extensions; /* Runs in grammar_numbers: of capabilities, and of name offsets. */
  uint8_t capability_count, extension_count, first_version;
} Requirement;

typedef struct Enumerant {
  uint32_t value, name;
  uint16_t parameters, requirement;
  uint8_t parameter_count;
} Enumerant;

typedef struct KindInfo {
  uint32_t name;
  uint16_t first, count; /* Its enumerants, by value; an alias follows its main name. */
  uint8_t category;
} KindInfo;

typedef struct SetInfo {
  uint32_t name, import_name;
  uint16_t first, count;  /* Its opcodes, by number. */
  uint8_t version_length; /* How much of the import name's tail may differ. */
} SetInfo;

typedef struct OpInfo {
  uint32_t name;
  uint16_t number, operands, requirement;
  uint8_t effects, cost, set, operand_count; /* The result and its type do not count as operands. */
} OpInfo;

typedef struct OpSpelling {
  uint32_t name;
  uint16_t op;
} OpSpelling;

extern const char grammar_names[];
extern const OperandSpec grammar_specs[];
extern const uint32_t grammar_numbers[];
extern const Requirement grammar_requirements[];
extern const Enumerant grammar_enumerants[];
extern const KindInfo grammar_kinds[];
extern const SetInfo grammar_sets[];
extern const OpInfo grammar_opcodes[];
extern const uint32_t grammar_traits[]; /* Apart, as nearly every step of a pass reads one. */
extern const OpSpelling grammar_spellings[];
extern const uint16_t grammar_direct_opcodes[];

static inline const OpInfo *op_info(Opcode op) { return &grammar_opcodes[op]; }
static inline bool op_is(Opcode op, uint32_t any_trait) { return (grammar_traits[op] & any_trait) != 0; }
/* "OpFAdd" or "GLSL.FMix". */
static inline const char *op_name(Opcode op) { return grammar_names + op_info(op)->name; }
static inline Category kind_category(OperandKind kind) { return (Category)grammar_kinds[kind].category; }
static inline const char *kind_name(OperandKind kind) { return grammar_names + grammar_kinds[kind].name; }

/* These give OPCODE_COUNT, SET_COUNT or NULL for what the grammar lacks. */
Opcode op_from_number(InstSet set, uint32_t number);
Opcode op_from_name(const char *name, size_t length);
InstSet set_from_import_name(const char *name);
const Enumerant *enumerant_from_value(OperandKind kind, uint32_t value);
const Enumerant *enumerant_from_name(OperandKind kind, const char *name, size_t length);
const char *enumerant_name(OperandKind kind, uint32_t value);

enum { CURSOR_DEPTH = 48 };

/* Walks the operands that an opcode expects, with pairs flattened and enumerants' parameters in their place:
 *
 *     for each operand: kind = cursor_next(&c); cursor_take(&c, kind, its_value);
 */
typedef struct OperandCursor {
  const OperandSpec *next, *end;
  Opcode op;
  uint32_t depth;
  OperandSpec pending[CURSOR_DEPTH];
} OperandCursor;

void cursor_start(OperandCursor *cursor, Opcode op);
/* The kind of the next operand, or KindNone if no more may follow. A switch's cases are context-dependent numbers. */
OperandKind cursor_next(OperandCursor *cursor);
/* Queues what `value` brings with it. False for a mask bit or nested opcode that cannot be decoded. */
bool cursor_take(OperandCursor *cursor, OperandKind kind, uint32_t value);
/* Whether the instruction may end here. */
bool cursor_complete(const OperandCursor *cursor);
