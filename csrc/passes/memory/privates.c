/* Module-level variables that need not be: Private ones become locals, and those that never change become values. */
#include "passes/memory/locals.h"

static bool is_entry_only(const Function *fn) {
  for_each_use(use, &fn->inst)
    if (use->user->parent) return false;
  return fn->inst.uses && !is_exported(&fn->inst);
}

static bool runs_once(Module *m, Function *fn) {
  for (int depth = 0; depth < MAX_DERIVATION && !is_entry_only(fn); depth++) {
    if (!fn->inst.uses && !is_exported(&fn->inst)) return true;
    if (!has_one_use(&fn->inst) || fn->inst.uses->user->op != OpFunctionCall || is_exported(&fn->inst)) return false;
    Block *site = inst_block(fn->inst.uses->user);
    fn = block_function(site);
    if (require_flow(m, fn)->irreducible || site->flow->loop) return false;
  }
  return is_entry_only(fn);
}

/* Whether one whole store comes before every other use, so that no run sees what an earlier one left. */
static bool is_set_first(Module *m, Function *fn, const Inst *variable) {
  require_flow(m, fn);
  const Inst *first = variable->uses->user;
  for_each_use(use, variable)
    if (available_at(use->user, first)) first = use->user;
  for_each_use(use, variable)
    if (use->user != first && !available_at(first, use->user)) return false;
  return first->op == OpStore;
}

static bool can_localize(Module *m, const Inst *variable) {
  Function *sole = inst_function(variable->uses->user);
  bool all_entries = true;
  for_each_use(use, variable) {
    Function *fn = inst_function(use->user);
    if (!fn) return false;
    all_entries = all_entries && is_entry_only(fn);
    if (fn != sole) sole = NULL;
  }
  return all_entries || (sole && (runs_once(m, sole) || is_set_first(m, sole, variable)));
}

static void retype_chains(Module *m, Inst *pointer) {
  if (!is_selection(pointer)) return;
  inst_set_type(m, pointer, type_pointer(m, StorageClassFunction, type_pointee(pointer->type)));
  for_each_use(use, pointer) retype_chains(m, use->user);
}

/* Each function gets a copy of its own, since two entry points never share an invocation. */
static void localize(Module *m, Inst *variable, NodeMap *copies) {
  map_clear(copies);
  for_each_use(use, variable) {
    Inst *user = use->user;
    Function *fn = inst_function(user);
    Inst *local = map_get(copies, &fn->inst);
    if (!local) {
      local = add_local(m, fn, variable_content(variable));
      undecorate(m, local, WHOLE, DecorationAliasedPointer);
      copy_notes(m, local, variable);
      if (variable_initializer(variable)) inst_add_operand(m, local, ID(variable_initializer(variable)));
      map_put(copies, &fn->inst, local);
    }
    use_set(m, use, local);
    retype_chains(m, user);
  }
  inst_remove(m, variable);
}

static bool is_kept_listed(const Module *m, const Inst *variable) {
  for_each_mention(mention, variable)
    if (m->options.preserve_interface && !is_debug(mention->user)) return true;
  return false;
}

static void fold_loads(Module *m, const Inst *pointer, Inst *value) {
  for_each_use(use, pointer) {
    Inst *user = use->user;
    if (user->op == OpLoad && user->type == value->type && !(access_mask(user) & MemoryAccessVolatile))
      inst_replace(m, user, value);
    if (!is_selection(user)) continue;
    Inst *member = value;
    for (uint32_t i = 1; member && i < user->count; i++) {
      int64_t index;
      bool known = constant_index(inst_arg(user, i), &index) && (uint64_t)index <= UINT32_MAX;
      member = known && user->uses ? constant_member(m, member, (uint32_t)index) : NULL;
    }
    if (member && member != value) fold_loads(m, user, member);
  }
}

static void remove_stores(Module *m, const Inst *pointer) {
  for (Operand *use = pointer->uses; use;) {
    Inst *user = use->user;
    while (use && use->user == user) use = use->next;
    if (is_selection(user)) remove_stores(m, user);
    else if (user->op == OpStore || user->op == OpCopyMemory) inst_remove(m, user);
  }
}

enum { LONGEST_IDLE_SEARCH = 32 };

/* Whether all that comes of `value`, the variable or something computed from it, is stored back into it. */
static bool only_feeds(Module *m, const Inst *value, const Inst *variable, uint32_t *budget) {
  for_each_use(use, value) {
    Inst *user = use->user;
    if (!(*budget)--) return false;
    if (user->op == OpStore && pointer_root(inst_arg(user, 0)) == variable) continue;
    if (!user->type || inst_effects(m, user) & (EFFECTS_LASTING | EFFECT_VARIES) ||
        !only_feeds(m, user, variable, budget))
      return false;
  }
  return true;
}

static bool is_idle(Module *m, const Inst *variable, uint32_t kinds) {
  uint32_t budget = LONGEST_IDLE_SEARCH;
  return !(kinds & USE_LOAD) || (kinds & USE_STORE && only_feeds(m, variable, variable, &budget));
}

static bool is_worth_localizing(const Inst *variable, uint32_t kinds) {
  return !(kinds & USE_DYNAMIC) || variable_content(variable)->op == OpTypeStruct;
}

/* With WORK_FORWARD, only what will become values is moved. */
void simplify_globals(Module *m, PassCall *call) {
  Arena *scratch = scratch_open(m);
  NodeMap *copies = map_new(scratch);
  bool optimizing = call->work & WORK_FORWARD;
  for_each_global(variable, m) {
    if (variable->op != OpVariable || !variable->uses) continue;
    uint32_t storage = variable_storage(variable);
    Inst *initializer = variable_initializer(variable);
    bool is_private = storage == StorageClassPrivate;
    bool is_workgroup = storage == StorageClassWorkgroup && is_distinct_root(m, variable);
    if ((!is_private && !is_workgroup && !initializer) || has_decoration(variable, DecorationLinkageAttributes))
      continue;
    uint32_t kinds = classify_uses(variable);
    /* In OpenGL a uniform's initializer is only its default. */
    bool is_fixed =
        is_private ? !(kinds & (USE_STORE | USE_ESCAPE)) : storage == StorageClassUniformConstant && !m->structured;
    if (optimizing && is_fixed && initializer && is_constant(initializer)) fold_loads(m, variable, initializer);
    if (kinds & USE_ESCAPE || !variable->uses) continue;
    if (optimizing && (is_private || is_workgroup) && is_idle(m, variable, kinds)) remove_stores(m, variable);
    else if (is_private && call->work & WORK_LOCALIZE && (!optimizing || is_worth_localizing(variable, kinds)) &&
             !is_kept_listed(m, variable) && can_localize(m, variable))
      localize(m, variable, copies);
  }
  scratch_close(scratch);
}
