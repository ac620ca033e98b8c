/* Changing what a pointer points at, or where, and all that is derived from it. */
#pragma once

#include "ir/module.h"

/* Gives a variable or parameter the pointer type `type`, with its storage class, and works out anew the types of the
 * access chains, copies, phis, selects and loads that depend on it. A callee's parameter follows its argument; if other
 * calls need the old type, the callee is copied. A variable moves between module scope and its one function as its
 * storage class demands. A use that cannot follow is left for the verifier. */
void retype_pointer(Module *m, Inst *pointer, Inst *type);
