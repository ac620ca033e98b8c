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
bool sizes_array(const Inst *constant);
/* Call it once lengths are fixed. It drops what indexes past an array's end, and fails on what else does not fit. */
void fit_to_lengths(Module *m);
