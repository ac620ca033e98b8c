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

/* A choice in the dispatch tree, on the next operand in preorder. Sorted pairs of a key and an offset follow it: first
 * for opcodes, with the operand count in the low half, then for numbers. Where a pattern is complete there is instead
 * a count, and that many rule indices in order. */
typedef struct Branch {
  uint32_t any, constant;
  uint32_t opcode_count, number_count;
} Branch;

typedef struct ProgramHeader {
  uint32_t rule_count, rules;
  uint32_t root_count, roots; /* The offset of a Branch for each opcode, or 0. */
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

struct RuleSet {
  const uint32_t *words;
  const char *text;
  const RuleHost *host; /* NULL for the built-in rules. */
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
  return inst->op < program_header(set)->root_count ? set->words[program_header(set)->roots + inst->op] : 0;
}
