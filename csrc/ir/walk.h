/* Walks of a whole function or module. */
#pragma once

#include "ir/module.h"

/* The instructions in the blocks of a function, or of all functions. `break` leaves only the block. */
#define for_each_in_function(inst, fn)                                                                                 \
  for_each_block(inst##_block_, fn)                                                                                    \
    for_each_inst(inst, inst##_block_)
#define for_each_code(inst, m)                                                                                         \
  for_each_function(inst##_function_, m) for_each_in_function(inst, inst##_function_)

/* Calls `visit` on every node but the notes. It may remove the node that it is given, unless that holds others. */
static inline void visit_nodes(Module *m, void (*visit)(Inst *node, void *context), void *context) {
  for (int section = 0; section < SECTION_COUNT; section++) {
    for_each_in_section(node, m, section) {
      visit(node, context);
      if (!is_function(node)) continue;
      for_each_parameter(parameter, as_function(node)) visit(parameter, context);
      for_each_block(block, as_function(node)) {
        visit(&block->inst, context);
        for_each_inst(inst, block) visit(inst, context);
      }
    }
  }
}
