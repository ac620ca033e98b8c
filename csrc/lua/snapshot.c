/* Copies of a module whose texts can be compared. The writer numbers new results in order, so one insertion would
 * renumber all that follow; here each gets an id that lasts as long as its node. */
#include "lua/module.h"

typedef struct Snapshot {
  Module *original, *copy;
} Snapshot;

/* With `lend`, gives a result that has no id one from its index; otherwise takes that back. */
static void visit(Inst *inst, uint32_t base, bool lend) {
  if (lend && !inst->id && inst_is(inst, TRAIT_HAS_RESULT)) inst->id = base + inst->index;
  else if (!lend && inst->id >= base) inst->id = 0;
}

static void visit_all(Module *m, uint32_t base, bool lend) {
  for_each_global(global, m) visit(global, base, lend);
  for_each_function(fn, m) {
    visit(&fn->inst, base, lend);
    for_each_parameter(parameter, fn) visit(parameter, base, lend);
    for_each_block(block, fn) {
      if (fn->inst.op == OpFunction) visit(&block->inst, base, lend);
      for_each_inst(inst, block) visit(inst, base, lend);
    }
  }
}

static void copy(void *argument) {
  const Snapshot *snapshot = argument;
  module_copy(snapshot->copy, snapshot->original);
}

static void push_function_keys(lua_State *L, const Module *m) {
  lua_newtable(L);
  lua_Integer count = 0;
  for_each_function(fn, m) {
    if (!entry_block(fn)) continue;
    lua_pushinteger(L, fn->inst.index);
    lua_rawseti(L, -2, ++count);
  }
}

int core_snapshot(lua_State *L) {
  Module *m = check_valid_module(L, 1);
  Snapshot snapshot = {m, push_module(L)};
  uint64_t base = 1000;
  while (base < m->bound) base *= 10;
  bool room = base + m->node_count < INT32_MAX;
  if (room) visit_all(m, (uint32_t)base, true);
  bool copied = protect(&snapshot.copy->errors, copy, &snapshot);
  if (room) visit_all(m, (uint32_t)base, false);
  if (!copied) script_error(L, "%s", snapshot.copy->errors.message);
  if (room) snapshot.copy->bound = (uint32_t)base + m->node_count;
  snapshot.copy->options.id_limit = UINT32_MAX;
  trust_module(snapshot.copy);
  push_function_keys(L, m);
  return 2;
}
