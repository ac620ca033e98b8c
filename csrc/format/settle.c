#include "format/settle.h"

#include "analysis/calls.h"
#include "analysis/flow.h"

static bool is_stale_mention(const Inst *debug, const Inst *value) {
  if (!value || !value->parent) return false;
  if (inst_function(value) != inst_function(debug)) return true;
  return value->parent->op == OpLabel &&
         !(inst_block(value) == inst_block(debug) ? inst_precedes(value, debug)
                                                  : dominates(inst_block(value), inst_block(debug)));
}

/* Code moves without regard to debug information, which may then name a value that is no longer at hand. */
static void drop_stale_mentions(Module *m, Function *fn) {
  for_each_block(block, fn) {
    for_each_inst(inst, block) {
      for (uint32_t i = 0; is_debug(inst) && !inst_removed(inst) && i < inst->count; i++) {
        require_flow(m, fn);
        if (is_stale_mention(inst, inst_arg(inst, i))) debug_forget(m, &inst->operands[i]);
      }
    }
  }
}

static bool is_logical_index(const Module *m, const Operand *use) {
  const Inst *chain = use->user;
  uint32_t first = chain_first_index(chain);
  bool is_untyped = chain->op == OpUntypedAccessChainKHR || chain->op == OpUntypedInBoundsAccessChainKHR;
  if (!inst_is(chain, TRAIT_ACCESS_CHAIN) && !is_untyped) return false;
  return operand_index(use) >= first && !type_is_physical_pointer(m, chain->type);
}

/* A negative constant index is invalid even where it never runs, and folding makes them. Its bits as unsigned are not.
 */
static void unsign_negative_indices(Module *m) {
  for_each_global(constant, m) {
    int64_t index;
    if (constant->op != OpConstant || !type_is_signed(constant->type) || !constant_index(constant, &index) ||
        index >= 0)
      continue;
    for_each_use(use, constant)
      if (is_logical_index(m, use) && inst_function(use->user) && inst_function(use->user)->last_edit > 1)
        use_set(m, use, make_constant(m, type_int(m, type_width(constant->type), false), (uint64_t)index));
  }
}

void settle_module(Module *m) {
  if (m->stale_interfaces) complete_interfaces(m);
  if (m->edits == 1) return;
  unsign_negative_indices(m);
  if (!has_debug_info(m)) return;
  for_each_function(fn, m)
    if (fn->last_edit > 1) drop_stale_mentions(m, fn);
}
