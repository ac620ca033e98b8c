/* The types at which a pattern is worth checking. */
#pragma once

#include "rules/form.h"
#include "rules/program.h"

typedef struct Typing {
  /* For each term. A literal operand's has no kind, and as many lanes as it has values. */
  Form forms[MAX_PATTERN_TERMS];
  bool is_variant; /* An earlier one differs from it in signs alone. */
} Typing;

typedef VEC(Typing) TypingVec;

/* Appends valid typings: scalars and vectors of every width and sign, and mixtures of them. Returns the opcode whose
 * types are not known, or OpNop. */
Opcode list_typings(const Module *m, const Term *pattern, Arena *arena, TypingVec *out);
