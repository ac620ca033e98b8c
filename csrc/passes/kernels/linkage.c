/* The LLVM translator exports every function that is not static, and calls each kernel's body from a wrapper. In a
 * program that nothing else is linked to, those exports only keep copies alive. */
#include "passes/kernels/kernels.h"

void internalize(Module *m, PassCall *call) {
  (void)call;
  /* Without entry points, the exports are all that a module has. */
  if (!m->sections[SECTION_ENTRY_POINTS].first) return;
  for_each_function(fn, m)
    if (entry_block(fn)) undecorate(m, &fn->inst, WHOLE, DecorationLinkageAttributes);
}
