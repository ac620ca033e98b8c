#include "analysis/calls.h"

typedef enum VisitState { UNSEEN, OPEN, FINISHED } VisitState;

bool is_root_function(const Function *fn) {
  for_each_use(use, &fn->inst)
    if (!inst_block(use->user) && !is_non_semantic(use->user)) return true;
  return is_exported(&fn->inst);
}

typedef struct Callee {
  Function *fn;
  struct Callee *next;
} Callee;

typedef struct Visitor {
  Arena *scratch;
  NodeMap *states, *recursive;
  NodeMap *callees; /* Of each function, the last in the module first; NULL if bodies are walked instead. */
  FunctionVec stack;
} Visitor;

static void push_callee(Visitor *v, Function *callee) {
  VisitState state = (VisitState)map_number(v->states, &callee->inst);
  if (state == UNSEEN) vec_push(v->scratch, &v->stack, callee);
  else if (v->recursive && state == OPEN) map_add(v->recursive, &callee->inst);
}

/* For the whole module, the functions' uses cost far less than their bodies. */
static void find_callees(Visitor *v, Module *m) {
  v->callees = map_new(v->scratch);
  for_each_function(fn, m) {
    for_each_use(use, &fn->inst) {
      const Function *caller = inst_block(use->user) ? inst_function(use->user) : NULL;
      Callee *others = caller ? map_get(v->callees, &caller->inst) : NULL;
      if (!caller || (others && others->fn == fn)) continue;
      Callee *callee = arena_alloc(v->scratch, sizeof *callee);
      *callee = (Callee){fn, others};
      map_put(v->callees, &caller->inst, callee);
    }
  }
}

/* Pushes them so that the first callee is on top. Whatever takes a function may call it. */
static void push_callees(Visitor *v, const Function *fn) {
  if (v->callees) {
    for (const Callee *callee = map_get(v->callees, &fn->inst); callee; callee = callee->next)
      push_callee(v, callee->fn);
    return;
  }
  for (Block *block = as_block(fn->blocks.last); block; block = as_block(block->inst.prev))
    for (const Inst *inst = block->body.last; inst; inst = inst->prev)
      if (op_info(inst_op(inst))->effects & EFFECT_OBSERVED)
        for_each_arg(arg, inst)
          if (is_function(arg)) push_callee(v, as_function(arg));
}

void call_order(Module *m, Function *root, Arena *arena, FunctionVec *out, NodeMap *recursive) {
  Arena *scratch = scratch_open(m);
  Visitor v = {scratch, map_new(scratch), recursive};
  if (!root) find_callees(&v, m);
  if (root) vec_push(scratch, &v.stack, root);
  for (Inst *fn = root ? NULL : m->sections[SECTION_FUNCTIONS].last; fn; fn = fn->prev)
    if (is_root_function(as_function(fn))) vec_push(scratch, &v.stack, as_function(fn));
  while (v.stack.count) {
    Function *fn = vec_last(&v.stack);
    VisitState state = (VisitState)map_number(v.states, &fn->inst);
    if (state == UNSEEN) {
      map_put_number(v.states, &fn->inst, OPEN);
      push_callees(&v, fn);
      continue;
    }
    if (state == OPEN) vec_push(arena, out, fn);
    map_put_number(v.states, &fn->inst, FINISHED);
    v.stack.count--;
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
