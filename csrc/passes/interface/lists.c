/* The entry points' interface lists, cut down to what each call tree uses. */
#include "passes/interface/interface.h"

enum { USED = 1, LISTED };

/* An initializer writes an output that no code need mention. */
static bool is_initialized_output(const Inst *variable) {
  return inst_is(variable, TRAIT_VARIABLE) && variable_storage(variable) == StorageClassOutput &&
         variable_initializer(variable);
}

static void prune_list(Module *m, Inst *entry) {
  Arena *scratch = scratch_open(m);
  NodeMap *states = map_new(scratch);
  InstVec used = {0};
  VEC(Operand) operands = {0};
  collect_used_globals(m, entry_function(entry), scratch, &used);
  for (uint32_t i = 0; i < used.count; i++)
    if (belongs_in_interface(m, used.items[i])) map_put_number(states, used.items[i], USED);

  for (uint32_t i = 0; i < entry->count; i++) {
    if (i >= entry_interface_start(entry)) {
      uintptr_t state = map_number(states, inst_arg(entry, i));
      bool stays = state == USED || m->options.preserve_interface || is_initialized_output(inst_arg(entry, i));
      if (state == LISTED || !stays) continue;
      map_put_number(states, inst_arg(entry, i), LISTED);
    }
    vec_push(scratch, &operands, entry->operands[i]);
  }
  uint32_t kept = operands.count;
  for (uint32_t i = 0; i < used.count; i++)
    if (map_number(states, used.items[i]) == USED) vec_push(scratch, &operands, ID(used.items[i]));
  if (kept != entry->count || kept != operands.count)
    inst_rewrite(m, entry, inst_op(entry), operands.items, operands.count);
  scratch_close(scratch);
}

void prune_interface_lists(Module *m, PassCall *call) {
  (void)call;
  /* A graph's list is its signature. */
  for_each_entry_point(entry, m)
    if (entry->op != OpGraphEntryPointARM) prune_list(m, entry);
}
