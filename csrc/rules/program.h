/* A compiled rule set, as lua/spvopt/compiler writes it: words that refer to each other by offset, and strings. */
#pragma once

#include "rules/rules.h"

enum { MAX_PATTERN_TERMS = 64, MAX_TERMS = 256 };

typedef enum TermKind {
  TERM_OPCODE,   /* `code` is the opcode. */
  TERM_VALUE,    /* A name. */
  TERM_CONSTANT, /* A name for a constant or a literal operand. Outside a pattern, `code` is its Reading. */
  TERM_INTEGER,  /* `code` is 1 if it is negative. */
  TERM_REAL,
  TERM_BOOLEAN,
  TERM_OPERATOR,
  TERM_QUERY, /* A question about names. */
} TermKind;

typedef enum Reading { READ_BY_TYPE, READ_SIGNED, READ_UNSIGNED } Reading;

/* clang-format off */
typedef enum Operator {
  DO_OR, DO_AND, DO_NOT, DO_EQUAL, DO_UNEQUAL, DO_LESS, DO_AT_MOST, DO_GREATER, DO_AT_LEAST,
  DO_ADD, DO_SUBTRACT, DO_MULTIPLY, DO_DIVIDE, DO_FLOOR_DIVIDE, DO_MODULO, DO_POWER,
  DO_BIT_AND, DO_BIT_OR, DO_BIT_XOR, DO_SHIFT_LEFT, DO_SHIFT_RIGHT, DO_NEGATE, DO_COMPLEMENT,
  DO_POW2, DO_LOG2, DO_ABS, DO_MIN, DO_MAX, DO_SIGNED, DO_UNSIGNED, DO_MASK, DO_POPCOUNT, DO_CTZ,
  DO_FLOOR, DO_SQRT, DO_FINITE, DO_NORMAL,
} Operator;

typedef enum Query {
  ASK_SAME, ASK_WIDTH, ASK_LANES, ASK_SINGLE_USE, ASK_CONSTANT, ASK_LANE,
  ASK_POSSIBLE_BITS, ASK_CERTAIN_BITS, ASK_UMIN, ASK_UMAX, ASK_SMIN, ASK_SMAX,
} Query;
/* clang-format on */

/* A node of a pattern, guard or result. Its operands follow it, in preorder. */
typedef struct Term {
  uint32_t kind, code;
  uint32_t count, size; /* Its operands, and the terms of its tree. */
  uint32_t limit;       /* What is said of its type; see form.h. */
  uint32_t name;        /* 0 for none. */
  /* A number's bits. Otherwise `low` is the place in the pattern where the term's name is first bound. */
  uint32_t low, high;
} Term;

static inline const Term *first_operand(const Term *term) { return term + 1; }
static inline const Term *next_operand(const Term *operand) { return operand + operand->size; }
static inline bool term_is_name(const Term *term) { return term->kind == TERM_VALUE || term->kind == TERM_CONSTANT; }
static inline bool term_is_number(const Term *term) { return term->kind >= TERM_INTEGER && term->kind <= TERM_BOOLEAN; }

typedef enum RuleFlag { RULE_HAS_WHERE = 1, RULE_HAS_REWRITE = 2, RULE_USES_KNOWN_BITS = 4 } RuleFlag;

typedef struct Rule {
  uint32_t name, text;
  uint32_t flags;
  uint32_t freedoms;               /* The FPFastMathMode bits that it needs; none if it is exact. */
  uint32_t pattern, guard, result; /* 0 for none. */
} Rule;

/* A set of opcodes, modulo its size. */
typedef struct OpcodeFilter {
  uint32_t bits[8];
} OpcodeFilter;

static inline bool filter_has(const OpcodeFilter *filter, uint32_t op) {
  return filter->bits[op / 32 % 8] >> op % 32 & 1;
}

/* A choice in the dispatch tree, on the next operand in preorder. Sorted pairs of a key and an offset follow it: for
 * opcodes, with the operand count in the low half; for numbers; and for earlier terms that the operand repeats. Where a
 * pattern is complete there is instead a count, and that many rule indices in order. */
typedef struct Branch {
  uint32_t any, constant;
  uint32_t opcode_count, number_count, repeat_count;
  uint32_t opcodes[2]; /* A bit for each of those opcodes, modulo 64. */
} Branch;

/* Stands directly before the first Branch for an opcode. Every pattern there needs one of these of the operands. */
typedef struct Sieve {
  OpcodeFilter operands;
  OpcodeFilter outer, inner; /* One of the first, that has one of the second for an operand. */
  uint32_t kinds;
} Sieve;

enum { SIEVE_ALL = 1, SIEVE_CONSTANT = 2, SIEVE_REPEAT = 4 };

typedef struct ProgramHeader {
  uint32_t rule_count, rules;
  /* For each opcode the offset of a Branch, or 0: in a tree of all the rules, and in one of the exact ones. */
  uint32_t root_count, roots, exact_roots;
} ProgramHeader;

/* What each term of a pattern stands for, in preorder. */
typedef struct Match {
  const Operand *at[MAX_PATTERN_TERMS];
} Match;

/* What runs the callbacks of a user's rules, which may add instructions but change none. */
typedef struct RuleHost {
  bool (*where)(RuleSet *set, uint32_t rule, const Match *match);
  Inst *(*rewrite)(RuleSet *set, uint32_t rule, const Match *match, Builder *b);
  /* A rule has fired, and made the instructions from `first` to before `root`. */
  void (*fired)(RuleSet *set, const Inst *first, const Inst *root);
} RuleHost;

enum { REFUSALS = 1024 };

/* A constant's first lane, for which every guard at a leaf of the tree has failed, whatever the other operands. */
typedef struct Refusal {
  uint32_t leaf, form;
  uint64_t bits;
} Refusal;

struct RuleSet {
  const uint32_t *words;
  const char *text;
  const RuleHost *host; /* NULL for the built-in rules. */
  bool exact_only;
  Refusal *refusals; /* A cache of REFUSALS entries, or NULL. */
};

extern const uint32_t builtin_rule_words[];
extern const char builtin_rule_text[];

static inline RuleSet builtin_rules(void) { return (RuleSet){builtin_rule_words, builtin_rule_text, NULL}; }
static inline const ProgramHeader *program_header(const RuleSet *set) { return (const ProgramHeader *)set->words; }
static inline uint32_t rule_count(const RuleSet *set) { return program_header(set)->rule_count; }
static inline const Rule *rule_at(const RuleSet *set, uint32_t index) {
  return (const Rule *)(set->words + program_header(set)->rules) + index;
}
static inline const char *rule_name(const RuleSet *set, uint32_t index) {
  return set->text + rule_at(set, index)->name;
}
static inline const Term *term_at(const RuleSet *set, uint32_t offset) { return (const Term *)(set->words + offset); }
/* 0 if no pattern begins with the opcode of `inst`. */
static inline uint32_t root_branch(const RuleSet *set, const Inst *inst) {
  const ProgramHeader *header = program_header(set);
  return inst->op < header->root_count ? set->words[(set->exact_only ? header->exact_roots : header->roots) + inst->op]
                                       : 0;
}

/* Equal constants need not be one instruction. */
static inline bool may_be_same(const Inst *a, const Inst *b) { return a == b || (a && b && !a->parent && !b->parent); }

/* Most instructions fail this test, which costs far less than a walk. */
static inline bool may_match(const RuleSet *set, const Inst *inst) {
  uint32_t branch = root_branch(set, inst);
  if (!branch) return false;
  const Sieve *sieve = (const Sieve *)(set->words + branch) - 1;
  if (sieve->kinds & SIEVE_ALL) return true;
  for (uint32_t i = 0; i < inst->count; i++) {
    const Inst *def = inst_arg(inst, i);
    if (sieve->kinds & SIEVE_CONSTANT && (!def || is_constant(def))) return true;
    if (!def) continue;
    if (filter_has(&sieve->operands, def->op)) return true;
    if (!filter_has(&sieve->outer, def->op)) continue;
    for (uint32_t j = 0; j < def->count && j < MAX_PATTERN_TERMS; j++)
      if (inst_arg(def, j) && filter_has(&sieve->inner, inst_arg(def, j)->op)) return true;
  }
  for (uint32_t i = 1; sieve->kinds & SIEVE_REPEAT && i < inst->count && i < MAX_PATTERN_TERMS; i++)
    for (uint32_t j = 0; j < i; j++)
      if (may_be_same(inst_arg(inst, i), inst_arg(inst, j))) return true;
  return false;
}
