/* A function's control flow for Graphviz. */
#pragma once

#include "ir/ir.h"
#include "support/text.h"

/* A box of assembly for each block. Edges to merge blocks are dashed, and those to continue targets dotted. */
void write_dot(Module *m, Text *out, Function *fn);
