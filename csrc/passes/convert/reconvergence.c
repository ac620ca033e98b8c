#include <string.h>

#include "passes/convert/convert.h"

#define EXTENSION "SPV_KHR_maximal_reconvergence"

void set_maximal_reconvergence(Module *m, PassCall *call) {
  bool add = strcmp(call->values[0].text, "add") == 0;
  if (add && has_capability(m, CapabilityKernel) && !m->structured)
    fail(&m->errors, "modify-maximal-reconvergence: the mode is for shaders, and this module is a kernel");
  Arena *scratch = scratch_open(m);
  NodeMap *has_mode = map_new(scratch);
  for_each_in_section(mode, m, SECTION_MODES) {
    if (mode->op != OpExecutionMode || inst_word(mode, 1) != ExecutionModeMaximallyReconvergesKHR) continue;
    if (!add || !map_add(has_mode, inst_arg(mode, 0))) inst_remove(m, mode);
  }
  for_each_entry_point(entry, m) {
    Inst *fn = &entry_function(entry)->inst;
    if (add && entry->op == OpEntryPoint && map_add(has_mode, fn))
      module_append(
          m, inst_create(m, OpExecutionMode, NULL, OPERANDS(ID(fn), WORD(ExecutionModeMaximallyReconvergesKHR))));
  }
  scratch_close(scratch);
  if (!add) {
    remove_extension(m, EXTENSION);
    return;
  }
  add_extension(m, EXTENSION);
  add_capability(m, CapabilityShader);
}
