/* Volatile reads of the built-ins that can change during an invocation: a ray tracing shader may be moved to another
 * subgroup at each trace, and a fragment may be demoted to a helper. */
#include "passes/interface/variables.h"
#include "passes/legalize/legalize.h"

typedef struct Spread {
  Module *m;
  Arena *scratch;
  NodeMap *tree; /* The functions of the entry point at hand. */
  InstVec pointers, loads;
} Spread;

static bool can_change(const Module *m, const Inst *variable, uint32_t stage) {
  switch (decoration_word(variable, WHOLE, DecorationBuiltIn, UINT32_MAX)) {
  case BuiltInHelperInvocation: return stage == ExecutionModelFragment && m->version >= SPIRV_VERSION(1, 6);
  case BuiltInRayTmaxKHR: return stage == ExecutionModelIntersectionKHR;
  case BuiltInSMIDNV:
  case BuiltInWarpIDNV:
  case BuiltInSubgroupSize:
  case BuiltInSubgroupLocalInvocationId:
  case BuiltInSubgroupEqMask:
  case BuiltInSubgroupGeMask:
  case BuiltInSubgroupGtMask:
  case BuiltInSubgroupLeMask:
  case BuiltInSubgroupLtMask:
    /* An any-hit shader starts no other shader. */
    return stage >= ExecutionModelRayGenerationKHR && stage <= ExecutionModelCallableKHR &&
           stage != ExecutionModelAnyHitKHR;
  default: return false;
  }
}

static void enter(Spread *s, const Inst *entry) {
  FunctionVec functions = {0};
  call_order(s->m, entry_function(entry), s->scratch, &functions, NULL);
  map_clear(s->tree);
  for (uint32_t i = 0; i < functions.count; i++) map_add(s->tree, &functions.items[i]->inst);
}

/* Finds the entry point's loads of `variable` that are not marked volatile. */
static bool find_plain_loads(Spread *s, Inst *variable) {
  s->loads.count = 0;
  vec_push(s->scratch, &s->pointers, variable);
  while (s->pointers.count) {
    const Inst *pointer = vec_pop(&s->pointers);
    for_each_use(use, pointer) {
      Inst *user = use->user;
      if (!inst_block(user) || !map_number(s->tree, &inst_function(user)->inst)) continue;
      if (inst_is(user, TRAIT_ACCESS_CHAIN) || user->op == OpCopyObject) vec_push(s->scratch, &s->pointers, user);
      if (user->op == OpLoad && !(access_mask(user) & MemoryAccessVolatile)) vec_push(s->scratch, &s->loads, user);
    }
  }
  return s->loads.count > 0;
}

static void mark_loads(Spread *s) {
  for (uint32_t i = 0; i < s->loads.count; i++) {
    Inst *load = s->loads.items[i];
    if (load->count == 1) inst_add_operand(s->m, load, WORD(MemoryAccessVolatile));
    else inst_set_operand(s->m, load, 1, WORD(inst_word(load, 1) | MemoryAccessVolatile));
  }
}

static void check_other_readers(Spread *s, const NodeMap *chosen) {
  for_each_entry_point(entry, s->m) {
    for (uint32_t i = entry_interface_start(entry); i < entry->count; i++) {
      Inst *variable = inst_arg(entry, i);
      if (!map_number(chosen, variable) || can_change(s->m, variable, entry_model(entry))) continue;
      enter(s, entry);
      if (find_plain_loads(s, variable))
        fail(&s->m->errors, "%s must be volatile for one entry point, and must not be for '%.100s'",
             message_name(s->m, variable), entry_name(entry));
    }
  }
}

void spread_volatile(Module *m, PassCall *call) {
  (void)call;
  Arena *scratch = scratch_open(m);
  Spread s = {m, scratch, map_new(scratch)};
  NodeMap *chosen = map_new(scratch);
  InstVec to_decorate = {0};
  for_each_entry_point(entry, m) {
    for (uint32_t i = entry_interface_start(entry); i < entry->count; i++) {
      Inst *variable = inst_arg(entry, i);
      if (!can_change(m, variable, entry_model(entry))) continue;
      enter(&s, entry);
      if (!find_plain_loads(&s, variable)) continue;
      if (has_capability(m, CapabilityVulkanMemoryModel)) mark_loads(&s);
      else if (!has_decoration(variable, DecorationVolatile) && map_add(chosen, variable))
        vec_push(scratch, &to_decorate, variable);
    }
  }
  if (to_decorate.count) check_other_readers(&s, chosen);
  for (uint32_t i = 0; i < to_decorate.count; i++)
    decorate(m, to_decorate.items[i], WHOLE, DecorationVolatile, NULL, 0);
  scratch_close(scratch);
}
