/* Copying a function from one module into another. */
#pragma once

#include "ir/module.h"

/* The function that is exported as `name`; else the one with that OpName, with or without the "(f1;" that glslang
 * appends; else that of the entry point. NULL if there is none. */
Function *find_function(const Module *m, const char *name);

/* Copies `fn` of the valid module `from` into `m`, with the functions, types, constants and variables that it needs,
 * and declares what those need. The copies export nothing. Types, constants and built-in variables that `m` has already
 * are shared. Of debug information, names and OpLine come along. It fails through `m`, before it edits anything. */
Function *import_function(Module *m, Module *from, Function *fn);
