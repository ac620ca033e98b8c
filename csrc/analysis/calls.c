#include "analysis/calls.h"

typedef enum VisitState { UNSEEN, OPEN, FINISHED } VisitState;

bool is_root_function(const Function *fn) {
  for_each_use(use, &fn->inst)
    if (!inst_block(use->user) && !is_non_semantic(use->user)) return true;
  return is_exported(&fn->inst);
}

/* Pushes them so that the first callee is on top. */
static void push_callees(Function *fn, Arena *scratch, FunctionVec *stack, const NodeMap *states, NodeMap *recursive) {
  for (Block *block = as_block(fn->blocks.last); block; block = as_block(block->inst.prev)) {
    for (const Inst *inst = block->body.last; inst; inst = inst->prev) {
      /* Whatever takes a function may call it, so it has effects. */
      if (!(op_info(inst_op(inst))->effects & EFFECT_OBSERVED)) continue;
      for_each_arg(arg, inst) {
        if (!is_function(arg)) continue;
        if (map_number(states, arg) == UNSEEN) vec_push(scratch, stack, as_function(arg));
        else if (recursive && map_number(states, arg) == OPEN) map_add(recursive, arg);
      }
    }
  }
}

void call_order(Module *m, Function *root, Arena *arena, FunctionVec *out, NodeMap *recursive) {
  Arena *scratch = scratch_open(m);
  NodeMap *states = map_new(scratch);
  FunctionVec stack = {0};
  if (root) vec_push(scratch, &stack, root);
  for (Inst *fn = root ? NULL : m->sections[SECTION_FUNCTIONS].last; fn; fn = fn->prev)
    if (is_root_function(as_function(fn))) vec_push(scratch, &stack, as_function(fn));
  while (stack.count) {
    Function *fn = vec_last(&stack);
    VisitState state = (VisitState)map_number(states, &fn->inst);
    if (state == UNSEEN) {
      map_put_number(states, &fn->inst, OPEN);
      push_callees(fn, scratch, &stack, states, recursive);
      continue;
    }
    if (state == OPEN) vec_push(arena, out, fn);
    map_put_number(states, &fn->inst, FINISHED);
    stack.count--;
  }
  scratch_close(scratch);
}

static void note_global(Inst *inst, NodeMap *seen, Arena *arena, InstVec *out) {
  for (; inst && inst_is(inst, TRAIT_VARIABLE) && !inst->parent && map_add(seen, inst);
       inst = variable_initializer(inst))
    vec_push(arena, out, inst);
}

void collect_used_globals(Module *m, Function *root, Arena *arena, InstVec *out) {
  Arena *scratch = scratch_open(m);
  NodeMap *seen = map_new(scratch);
  FunctionVec tree = {0};
  call_order(m, root, scratch, &tree, NULL);
  for (uint32_t i = tree.count; i-- > 0;)
    for_each_block(block, tree.items[i])
      for_each_inst(inst, block)
        for_each_arg(arg, inst) note_global(arg, seen, arena, out);
  scratch_close(scratch);
}

bool belongs_in_interface(const Module *m, const Inst *variable) {
  if (!inst_is(variable, TRAIT_VARIABLE) || variable->parent) return false;
  uint32_t storage = variable_storage(variable);
  return storage == StorageClassInput || storage == StorageClassOutput || m->version >= SPIRV_VERSION(1, 4);
}

static void complete_interface(Module *m, Inst *entry) {
  Arena *scratch = scratch_open(m);
  NodeMap *listed = map_new(scratch);
  uint32_t kept = entry_interface_start(entry);
  for (uint32_t i = kept; i < entry->count; i++) {
    Inst *variable = inst_arg(entry, i);
    if (belongs_in_interface(m, variable) && map_add(listed, variable)) inst_set_arg(m, entry, kept++, variable);
  }
  inst_remove_operands(m, entry, kept, entry->count - kept);
  InstVec used = {0};
  collect_used_globals(m, entry_function(entry), scratch, &used);
  for (uint32_t i = 0; i < used.count; i++)
    if (belongs_in_interface(m, used.items[i]) && map_add(listed, used.items[i]))
      inst_add_operand(m, entry, ID(used.items[i]));
  scratch_close(scratch);
}

void complete_interfaces(Module *m) {
  /* A graph's list is its inputs and outputs by position. */
  for_each_entry_point(entry, m)
    if (entry->op != OpGraphEntryPointARM) complete_interface(m, entry);
  m->stale_interfaces = false;
}
