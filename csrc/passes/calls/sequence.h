/* The module's code as one sequence of tokens, in which the outliner looks for repeats.
 *
 * Labels, merges and branches are tokens too, so a run of tokens can hold whole constructs. Logical pointers and images
 * cannot cross a call, so what computes them floats: it is no token, but part of each token that uses it.
 *
 * A token's hash covers all that two copies must share. The operands that may differ are its leaves: in a repeat, a
 * leaf is either defined within, at the same distance in each copy, or becomes a parameter.
 */
#pragma once

#include "passes/pass.h"

#define NOWHERE UINT32_MAX

typedef struct Leaf {
  Inst *value;
  uint32_t at; /* The token that defines it; NOWHERE for a constant, parameter or variable. */
} Leaf;

typedef struct Token {
  Inst *inst;
  uint64_t hash;       /* 0 if it cannot be moved to another function. */
  uint64_t context;    /* A hash of what comes before it on its level; 0 if nothing does. */
  uint32_t first_leaf; /* They end where those of the next token begin. */
  uint32_t last_use;   /* The last token that needs its value, or 0. */
  /* The tokens of the statement that starts here: an instruction, or a construct from its header's branch to its merge
   * block's phis. 0 if none does. A run of statements has one way in and one way out. */
  uint32_t span;
  uint16_t size, words; /* What a copy adds to a function, and what its removal saves in words. */
  uint16_t saved;       /* What its removal saves in instructions. */
} Token;

typedef struct Sequence {
  Module *module;
  Arena *scratch;
  VEC(Token) tokens; /* Each function ends in one that cannot be moved, and one more follows the last. */
  VEC(Leaf) leaves;
  NodeMap *places;   /* One more than the number of an instruction's token. */
  NodeMap *floating; /* For what floats, the size of its tree. */
} Sequence;

void read_sequence(Sequence *sequence, Module *m, Arena *scratch);

static inline bool is_floating(const Sequence *sequence, const Inst *inst) {
  return inst->parent && map_number(sequence->floating, inst);
}

/* Whether operand `i`, which neither floats nor is a literal or label, is a leaf. */
bool is_leaf(const Module *m, const Inst *inst, uint32_t i);
/* Whether the two agree in all but their leaves and labels. */
bool tokens_match(const Sequence *sequence, const Inst *a, const Inst *b);
