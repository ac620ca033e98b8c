/* The MaximallyReconvergesKHR mode. Code that the mode forbids is refused, since restructuring it would decide which
 * invocations run together, and that is the author's choice. */
#include <string.h>

#include "ir/walk.h"
#include "passes/convert/convert.h"

#define EXTENSION "SPV_KHR_maximal_reconvergence"

/* Whether the invocation may go on in another subgroup after it. */
static bool repacks_invocations(const Inst *inst) {
  switch (inst->op) {
  case OpTraceRayKHR:
  case OpTraceNV:
  case OpTraceMotionNV:
  case OpTraceRayMotionNV:
  case OpExecuteCallableKHR:
  case OpExecuteCallableNV:
  case OpReportIntersectionKHR:
  case OpHitObjectTraceRayNV:
  case OpHitObjectTraceRayEXT:
  case OpHitObjectTraceRayMotionNV:
  case OpHitObjectTraceRayMotionEXT:
  case OpHitObjectExecuteShaderNV:
  case OpHitObjectExecuteShaderEXT:
  case OpHitObjectReorderExecuteShaderEXT:
  case OpHitObjectTraceReorderExecuteEXT:
  case OpHitObjectTraceMotionReorderExecuteEXT:
  case OpReorderThreadWithHintNV:
  case OpReorderThreadWithHintEXT:
  case OpReorderThreadWithHitObjectNV:
  case OpReorderThreadWithHitObjectEXT: return true;
  default: return false;
  }
}

/* Paths may meet only at a loop header, a merge block, a continue target or a case. */
static bool is_stray_join(const Block *block) {
  const Inst *merge = block_merge(block);
  if (merge && merge->op == OpLoopMerge) return false;
  for_each_use(use, &block->inst)
    if (use->user->op == OpLoopMerge || use->user->op == OpSelectionMerge || use->user->op == OpSwitch) return false;
  return skip_to_edge(block->inst.uses) && !sole_predecessor(block);
}

/* What in `fn` the mode forbids, or NULL. */
static const char *forbidden_code(const Function *fn) {
  for_each_block(block, fn) {
    for_each_inst(inst, block)
      if (repacks_invocations(inst)) return op_name(inst_op(inst));
    if (block->body.last->op == OpBranchConditional && successor(block, 0) == successor(block, 1))
      return "a conditional branch with equal targets";
    if (is_stray_join(block)) return "paths that meet outside a merge block";
  }
  return NULL;
}

static void refuse_forbidden_code(Module *m, Arena *scratch) {
  if (!m->structured) fail(&m->errors, "the mode needs the Shader capability");
  NodeMap *seen = map_new(scratch);
  InstVec pending = {0};
  for_each_entry_point(entry, m) {
    if (map_add(seen, &entry_function(entry)->inst)) vec_push(scratch, &pending, &entry_function(entry)->inst);
    while (pending.count) {
      const Function *fn = as_function(vec_pop(&pending));
      const char *code = forbidden_code(fn);
      if (code) fail(&m->errors, "the mode forbids %s, as in '%.100s'", code, entry_name(entry));
      for_each_in_function(inst, fn) if (inst->op == OpFunctionCall && map_add(seen, inst_arg(inst, 0)))
          vec_push(scratch, &pending, inst_arg(inst, 0));
    }
  }
}

void set_maximal_reconvergence(Module *m, PassCall *call) {
  bool add = strcmp(call->values[0].text, "add") == 0;
  Arena *scratch = scratch_open(m);
  if (add) refuse_forbidden_code(m, scratch);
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
}
