/* The writer picks between OpExtInst and OpExtInstWithForwardRefsKHR, and adds the extension. This drops it. */
#include "format/layout.h"
#include "passes/legalize/legalize.h"

void fix_forward_references(Module *m, PassCall *call) {
  (void)call;
  const char *extension = "SPV_KHR_relaxed_extended_instruction";
  if (!has_extension(m, extension)) return;
  Arena *scratch = scratch_open(m);
  Layout layout = layout_module(m, scratch);
  bool needed = false;
  for (int section = SECTION_GLOBALS; section <= SECTION_TRAILER; section++)
    for_each_in_section(inst, m, section) needed |= map_number(layout.forward_refs, inst) != 0;
  if (!needed) remove_extension(m, extension);
  scratch_close(scratch);
}
