/* Runs a block that holds both a rule's original and its result, and compares the two. */
#pragma once

#include "eval/eval.h"

typedef struct Operation {
  const Inst *inst;
  bool original;
  const Value **args;
  Value result;
} Operation;

typedef struct Trial {
  Modes modes;
  uint32_t freedoms; /* With any that allow other rounding, results need only be close. */
  VEC(Operation) operations;
  const Value *before, *after;
  Value *arguments;
  const Inst *failed; /* The instruction that could not be evaluated, or whose behaviour was undefined. */
} Trial;

typedef enum Judgement {
  JUDGED_SAME,    /* Wherever the original is defined. */
  JUDGED_NOTHING, /* The original has several right answers, or the rule may assume that these values do not occur. */
  JUDGED_DIFFERENT,
  JUDGED_UNDEFINED,   /* Only the result is undefined. */
  JUDGED_UNSUPPORTED, /* The evaluator does not know `failed`. */
} Judgement;

/* Readies the instructions of `block`. Those from `first_made` to before `root` are the result's. `values` gives each
 * parameter its Value, and gains the instructions'. False, with `failed` set, if there is an operand that no Value can
 * hold. */
bool prepare_trial(Trial *trial, Arena *arena, Block *block, NodeMap *values, const Inst *first_made, const Inst *root,
                   const Inst *replacement);
/* Runs it on what the parameters' Values now hold. */
Judgement run_trial(Trial *trial);
