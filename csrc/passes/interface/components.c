/* Cutting the unused tail off input and output arrays and structs. The variable gets a new type, since others may
 * share the old one; the access chains keep theirs. */
#include "passes/interface/interface.h"
#include "passes/interface/variables.h"

/* How many leading members are in use: one past the highest that operand `position` of a chain selects. */
static uint64_t members_in_use(const Inst *variable, uint32_t position, uint64_t all) {
  uint64_t count = 1;
  for_each_use(use, variable) {
    const Inst *chain = use->user;
    uint64_t index;
    if (!is_plain_chain(chain) || chain->count <= position || !constant_bits(inst_arg(chain, position), &index) ||
        index >= all)
      return all;
    count = MAX(count, index + 1);
  }
  return count;
}

static Inst *struct_prefix(Module *m, const Inst *type, uint32_t count) {
  Inst *prefix = inst_create(m, OpTypeStruct, NULL, type->operands, count);
  for_each_note(note, type)
    if (note_member(note) == WHOLE || note_member(note) < count) inst_append(m, inst_clone(m, note, NULL), prefix);
  return module_append(m, prefix);
}

static void trim_variable(Module *m, Inst *variable, uint32_t stage) {
  uint32_t storage = variable_storage(variable);
  Inst *outer = variable_content(variable);
  bool per_vertex = is_per_vertex(variable, stage);
  Inst *type = per_vertex ? inst_arg(outer, 0) : outer;
  /* Between two shaders, an array's length must match even where one of them indexes it at run time. */
  bool at_pipeline_end = stage == (storage == StorageClassInput ? ExecutionModelVertex : ExecutionModelFragment);
  if (type->op != OpTypeStruct && !(is_fixed_array(type) && at_pipeline_end)) return;
  if (variable_initializer(variable) || has_decoration(variable, DecorationBuiltIn) || variable->flags & INST_OPAQUE)
    return;

  uint64_t all = type_member_count(type);
  uint64_t count = members_in_use(variable, 1 + per_vertex, all);
  if (count >= all || count > UINT32_MAX) return;
  Inst *trimmed = type->op == OpTypeStruct ? struct_prefix(m, type, (uint32_t)count)
                                           : fixed_array(m, inst_arg(type, 0), (uint32_t)count);
  inst_set_type(m, variable, type_pointer(m, storage, per_vertex ? array_like(m, outer, trimmed) : trimmed));
}

static void trim_variables(Module *m, uint32_t storage) {
  uint32_t stage = sole_stage(m);
  if (stage > ExecutionModelFragment) return;
  for_each_global(variable, m)
    if (variable->op == OpVariable && variable_storage(variable) == storage) trim_variable(m, variable, stage);
}

void trim_vertex_inputs(Module *m, PassCall *call) {
  if (sole_stage(m) == ExecutionModelVertex) trim_inputs(m, call);
}

void trim_inputs(Module *m, PassCall *call) {
  (void)call;
  trim_variables(m, StorageClassInput);
}

void trim_outputs(Module *m, PassCall *call) {
  (void)call;
  trim_variables(m, StorageClassOutput);
}
