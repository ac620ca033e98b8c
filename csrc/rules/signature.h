/* How the types of an opcode's result and operands hang together. Each plays a role towards one principal type:
 *
 *     T  that type          t  the same, of either sign      s  one lane of it        p  any number of its lanes
 *     B  as many bools      C  those, or one bool            n  as many integers      u  as many unsigned integers
 *     F  as many floats     k  one integer                   z  one 32-bit integer    d  one 64-bit float
 *     c  one of its columns r  one of its rows               R  its transpose         X  as many bits
 *     l  a matrix with its rows        g  a matrix with its columns        L  a literal        *  anything
 */
#pragma once

#include "rules/form.h"

typedef enum SignatureFlag {
  ONLY_VECTORS = 1 << 0,
  ONLY_MATRICES = 1 << 1,
  ANY_SHAPE = 1 << 2,
  NOT_64_BITS = 1 << 3,
  SHADERS_32_BITS = 1 << 4,
  CHANGES_WIDTH = 1 << 5, /* Or, for a bitcast, type. */
} SignatureFlag;

typedef struct Signature {
  const char *roles; /* The result's, then the operands'; the last repeats. NULL if nothing is known. */
  Form domain;       /* What the principal type must be. */
  uint32_t flags;
} Signature;

Signature signature_of(Opcode op);
char operand_role(const Signature *signature, uint32_t i);
bool signature_allows(const Module *m, const Signature *signature, Form principal);
/* What the principal type says of a role, and what a role's type says of the principal one. */
Form role_form(char role, Form principal);
Form principal_form(char role, Form form);
