/* At -O0 Clang marks every function DontInline and OptNone, the kernels too. That says how the module was built, and
 * not what its author wants of any one function. */
#include "passes/kernels/kernels.h"

/* A function that asks to be inlined is spared. */
static bool has_inlining_hint(const Function *fn) {
  return inst_word(&fn->inst, 0) & (FunctionControlDontInline | FunctionControlInline);
}

void drop_blanket_hints(Module *m, PassCall *call) {
  (void)call;
  if (m->structured || !m->sections[SECTION_ENTRY_POINTS].first) return;
  for_each_function(fn, m)
    if (entry_block(fn) && (fn->inst.op != OpFunction || !has_inlining_hint(fn))) return;
  for_each_entry_point(entry, m)
    if (!(inst_word(&entry_function(entry)->inst, 0) & FunctionControlDontInline)) return;
  for_each_function(fn, m) {
    uint32_t hints = FunctionControlDontInline | FunctionControlOptNoneEXT;
    if (entry_block(fn)) inst_set_operand(m, &fn->inst, 0, WORD(inst_word(&fn->inst, 0) & ~hints));
  }
}
