/* Which pointers and images reach memory that is decorated Coherent or Volatile. */
#pragma once

#include "ir/ir.h"

enum { QUALIFIED_COHERENT = 1, QUALIFIED_VOLATILE = 2 };

/* Maps each to its QUALIFIED bits, from its variable and the members on the way. A value that may come from several
 * places has the bits of all. Members below what a pointer points at are not counted. */
NodeMap *trace_qualifiers(Module *m, Arena *scratch);
