#include "lua/flow.h"

const Flow *check_flow(lua_State *L, const ModuleBox *box, Function *fn) {
  Module *m = box->module;
  if (fn->flow_current) return fn->flow;
  /* The running pass may be reading the facts from before its edits. */
  if (box->in_pass) script_error(L, "dominators and loops are out of date while this pass changes control flow");
  for_each_block(block, fn)
    if (!block_terminator(block))
      script_error(L, "the function cannot be analysed yet: %s has no terminator", show_inst(L, m, &block->inst));
  return require_flow(m, fn);
}

bool has_block_facts(lua_State *L, Function *fn) {
  return fn->flow_current || handle_of(L, 1, &fn->inst)->patched_at == fn->flow_edits + 1;
}

void keep_block_facts(lua_State *L, Function *fn) { handle_of(L, 1, &fn->inst)->patched_at = fn->flow_edits + 1; }

const BlockFlow *check_block_facts(lua_State *L, const ModuleBox *box, Block *block) {
  if (!has_block_facts(L, block_function(block))) check_flow(L, box, block_function(block));
  return block->flow;
}

const Loop *loop_headed_by(lua_State *L, const ModuleBox *box, Block *block) {
  const Loop *loop = check_block_facts(L, box, block)->loop;
  return loop && loop->header == block ? loop : NULL;
}
