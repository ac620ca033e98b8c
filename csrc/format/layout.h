/* The order in which a module is written, for the binary writer, the disassembler and whatever numbers ids. */
#pragma once

#include "ir/ir.h"

typedef struct Layout {
  /* Every instruction to write. A note stands for its opcode with its parent as the first operand. Nodes that are in no
   * list stand for OpFunctionEnd and the marks that end a position. A mark can appear many times. */
  InstVec insts;
  Inst *imports[SET_COUNT];
  NodeMap *forward_refs; /* The extended instructions to write as OpExtInstWithForwardRefsKHR. */
  WordVec mark_ids;      /* The result id for each appearance, in turn, of a mark that has a result. */
  uint32_t bound;
} Layout;

/* Sorts blocks and globals, completes interfaces and imports, and gives every result an id. `scratch` is from
 * scratch_open. It does not count as an edit unless something was missing. */
Layout layout_module(Module *m, Arena *scratch);
/* The import that an extended instruction is written with. */
Inst *layout_import(const Layout *layout, const Inst *inst);
/* Numbers the ids from 1, in order of first mention. */
void compact_ids(Module *m);
