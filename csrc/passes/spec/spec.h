/* Passes over specialization constants. */
#pragma once

#include "passes/pass.h"

void set_spec_defaults(Module *m, PassCall *call);
void freeze_spec_constants(Module *m, PassCall *call);
/* Makes a constant of each OpSpecConstantOp and OpSpecConstantComposite that can no longer be specialized. It keeps its
 * id and notes, so it may be a twin of another. `call` may be NULL. */
void fold_spec_constants(Module *m, PassCall *call);

/* Whether some array would be left without elements if `constant` had these bits. */
bool empties_array(const Inst *constant, uint64_t bits);
