/* The verifier: a module that it accepts cannot crash a pass or the writer. It is not a second spirv-val. */
#pragma once

#include "ir/ir.h"

typedef struct Fault {
  Inst *inst; /* NULL if it concerns the whole module. */
  char reason[256];
} Fault;

/* Checks what has been edited since the last success (Module.verified, Function.verified). On a fault, returns false
 * and describes the first. */
bool verify_module(Module *m, Fault *fault);
