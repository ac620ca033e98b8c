/* Temporary locals, as a way to new phis. Private to this folder. */
#pragma once

#include "passes/flow/flow.h"

/* Start one with its first three members. */
typedef struct Temporaries {
  Module *module;
  Function *fn;
  Arena *scratch;
  InstVec variables, new_types;
} Temporaries;

Inst *add_temporary(Temporaries *t, Inst *type);
/* Turns them all into values, with one walk of the function. */
void promote_temporaries(Temporaries *t);
