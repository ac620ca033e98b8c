/* The verifier: a module that it accepts cannot crash a pass or the writer. It is not a second spirv-val. */
#pragma once

#include "ir/ir.h"

enum { MAX_TYPE_DEPTH = 255, MAX_FLOW_DEPTH = 1023, MAX_VECTOR_LANES = 16 };

typedef struct Fault {
  Inst *inst;            /* NULL if it concerns the whole module. */
  bool is_repeated_type; /* All else is right, so the types can be merged. */
  char reason[256];
} Fault;

/* Checks what has been edited since the last success (Module.verified, Function.verified). On a fault, returns false
 * and describes the first.
 *
 * HLSL front ends emit pointers of the wrong storage class, and structs of the wrong layout. The first check of a
 * module accepts those and sets options.before_legalization; later ones accept them only if that is set. */
bool verify_module(Module *m, Fault *fault);
/* Checks the operands and types of one instruction in a block, but not dominance. It costs the size of those types. */
bool verify_instruction(Module *m, Inst *inst, Fault *fault);
