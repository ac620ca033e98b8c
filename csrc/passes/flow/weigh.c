/* Estimates whether copying a function to all its calls makes the module smaller. */
#include "passes/flow/inline.h"

/* Above this many instructions in all copies together, they are not looked at one by one. */
enum { INSPECTED_LIMIT = 2048 };
/* The variable, its store and its load, once a local's address no longer escapes. */
enum { FREED_LOCAL_SAVING = 3 };
/* The merge instruction, the branch, and the labels and branches of an arm. */
enum { FOLDED_BRANCH_SAVING = 6 };

/* What holds of a value in one copy, as bits. */
enum { IS_CONSTANT = 1, IS_REPEATED = 2, IS_LOCAL = 4 };

static bool points_at_local(Inst *argument) {
  if (!type_is_pointer(argument->type)) return false;
  const Inst *root = pointer_root(argument);
  return inst_is(root, TRAIT_VARIABLE) && inst_block(root);
}

static uintptr_t outlook_of(const NodeMap *outlooks, const Inst *value) {
  if (value->parent) return map_number(outlooks, value);
  return IS_REPEATED | (is_constant(value) || is_undef(value) ? IS_CONSTANT : 0);
}

static bool accesses_local(const NodeMap *outlooks, const Inst *inst) {
  bool is_chain = inst_is(inst, TRAIT_ACCESS_CHAIN);
  for (uint32_t i = 1; is_chain && i < inst->count; i++) is_chain = is_constant(inst_arg(inst, i));
  return (is_chain || inst->op == OpLoad || inst->op == OpStore) && outlook_of(outlooks, inst_arg(inst, 0)) & IS_LOCAL;
}

/* How many instructions of the copy at `call` fold, or repeat those of the copy at `sibling`, which may be NULL. */
static uint32_t count_vanishing(Module *m, NodeMap *outlooks, const Inst *call, const Inst *sibling) {
  uint32_t i = 1, count = 0;
  map_clear(outlooks);
  for_each_parameter(parameter, call_target(call)) {
    const Inst *argument = inst_arg(call, i);
    bool repeated = sibling && inst_arg(sibling, i) == argument;
    map_put_number(outlooks, parameter, (is_constant(argument) ? IS_CONSTANT : 0) | (repeated ? IS_REPEATED : 0));
    /* C passes and returns structs through locals, whose accesses vanish with them. */
    if (!m->structured && points_at_local(inst_arg(call, i))) map_put_number(outlooks, parameter, IS_LOCAL);
    i++;
  }
  for_each_block(block, call_target(call)) {
    for_each_inst(inst, block) {
      if (inst->op == OpBranchConditional || inst->op == OpSwitch)
        count += outlook_of(outlooks, inst_arg(inst, 0)) & IS_CONSTANT ? FOLDED_BRANCH_SAVING : 0;
      if (accesses_local(outlooks, inst)) {
        if (inst_is(inst, TRAIT_ACCESS_CHAIN)) map_put_number(outlooks, inst, IS_LOCAL);
        count++;
        continue;
      }
      if (!inst->type || inst->op == OpFunctionCall || (inst_effects(m, inst) & ~(uint32_t)EFFECT_UNSAFE)) continue;
      uintptr_t outlook = IS_CONSTANT | (sibling ? IS_REPEATED : 0);
      for_each_arg(arg, inst) outlook &= outlook_of(outlooks, arg);
      map_put_number(outlooks, inst, outlook);
      count += outlook != 0;
    }
  }
  return count;
}

bool copies_shrink_module(Module *m, const Function *fn, uint32_t size) {
  uint64_t copied = 0, saved = 0;
  bool stays = is_exported(&fn->inst);
  for_each_use(use, &fn->inst) {
    stays |= !is_call_of(use);
    if (!is_call_of(use)) continue;
    copied += size - 2; /* The first label and the return go. */
    saved++;
    for (uint32_t i = 1; i < use->user->count; i++)
      if (points_at_local(inst_arg(use->user, i))) saved += FREED_LOCAL_SAVING;
  }
  /* OpFunction, its parameters and OpFunctionEnd. */
  if (!stays) saved += size + 1 + function_type(fn)->count;
  if (copied <= saved || copied > INSPECTED_LIMIT) return copied <= saved;

  Arena *scratch = scratch_open(m);
  NodeMap *outlooks = map_new(scratch), *latest = map_new(scratch);
  for_each_use(use, &fn->inst) {
    if (!is_call_of(use)) continue;
    const Inst *caller = &inst_function(use->user)->inst;
    saved += count_vanishing(m, outlooks, use->user, map_get(latest, caller));
    map_put(latest, caller, use->user);
  }
  scratch_close(scratch);
  return copied <= saved;
}
