/* Which values all invocations agree on. It follows operands only, so a phi is uniform only if it is decorated so. */
#pragma once

#include "ir/ir.h"

/* Each level implies those before it. */
typedef enum Uniformity { VARYING, UNIFORM_IN_SUBGROUP, UNIFORM_IN_WORKGROUP } Uniformity;

/* `known` is a map that serves only this, and keeps the answers: all calls together cost what they look at once. */
Uniformity uniformity_of(Module *m, NodeMap *known, Inst *value);
