#pragma once

#include "ir/ir.h"

static inline bool may_be_misplaced(const Inst *inst) {
  return inst->op == OpSpecConstantOp || inst->op == OpSpecConstantComposite || inst->op == OpConstantComposite;
}

/* glslang writes `(a && b) == SPEC` as a specialization constant with an operand from a function. Makes each such
 * constant an instruction there, and warns. The module need not be valid. */
void mend_misplaced_constants(Module *m);
