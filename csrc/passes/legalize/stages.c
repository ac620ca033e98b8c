/* Replacement of the instructions that a stage does not have. HLSL may contain them in code that never runs. */
#include "ir/walk.h"
#include "passes/interface/variables.h"
#include "passes/legalize/legalize.h"

static bool needs_derivatives(const Inst *inst) { return inst_is(inst, TRAIT_DERIVATIVE | TRAIT_IMPLICIT_LOD); }

static bool has_derivatives(const Module *m, uint32_t stage) {
  for_each_in_section(mode, m, SECTION_MODES)
    if (inst_word(mode, 1) == ExecutionModeDerivativeGroupQuadsKHR ||
        inst_word(mode, 1) == ExecutionModeDerivativeGroupLinearKHR)
      return true;
  return stage == ExecutionModelFragment;
}

static bool has_barriers(const Module *m, uint32_t stage) {
  return stage == ExecutionModelTessellationControl || stage == ExecutionModelGLCompute ||
         stage == ExecutionModelTaskNV || stage == ExecutionModelMeshNV ||
         MAX(m->version, m->options.target_version) >= SPIRV_VERSION(1, 3);
}

static Inst *placeholder(Module *m, Inst *type) {
  const uint64_t bits = 0xDEADBEEFDEADBEEF;
  if (type_width(type)) return make_constant(m, type, bits);
  /* A sparse sample gives a residency code and a texel. */
  if (type->op != OpTypeStruct || type->count != 2 || !type_width(inst_arg(type, 0)) || !type_width(inst_arg(type, 1)))
    return make_undef(m, type);
  Inst *members[] = {make_constant(m, inst_arg(type, 0), bits), make_constant(m, inst_arg(type, 1), bits)};
  return make_composite(m, type, members, 2);
}

static void replace_invalid(Module *m, Inst *inst, uint32_t stage) {
  const char *file, *op = op_name(inst_op(inst)), *stage_name = enumerant_name(KindExecutionModel, stage);
  uint32_t line;
  if (position_line(m, inst->position, &file, &line) && file)
    module_warn(m, "%s:%u: removed %s, which the %s stage does not have", file, line, op, stage_name);
  else module_warn(m, "removed %s, which the %s stage does not have", op, stage_name);
  if (inst->type) inst_replace(m, inst, placeholder(m, inst->type));
  else inst_remove(m, inst);
}

void replace_invalid_opcodes(Module *m, PassCall *call) {
  (void)call;
  uint32_t stage = sole_stage(m);
  if (!enumerant_name(KindExecutionModel, stage) || stage == ExecutionModelKernel ||
      has_capability(m, CapabilityLinkage))
    return;
  bool derivatives = has_derivatives(m, stage), barriers = has_barriers(m, stage);
  if (derivatives && barriers) return;
  for_each_code(inst, m) if (inst->op == OpControlBarrier ? !barriers : !derivatives && needs_derivatives(inst))
      replace_invalid(m, inst, stage);
}
