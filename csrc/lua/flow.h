/* Dominators and loops for scripts, whose functions may be half built. An owner of the function is at index 1. */
#pragma once

#include "lua/handle.h"

/* The analysis, which is made anew only after an edit to the function's edges. Raises if a block is unfinished. */
const Flow *check_flow(lua_State *L, const ModuleBox *box, Function *fn);

/* Whether the facts of the blocks are current, or patched to be (see analysis/patch.h). */
bool has_block_facts(lua_State *L, Function *fn);
/* Notes that every edit to the edges so far has been patched in. */
void keep_block_facts(lua_State *L, Function *fn);
/* The facts of a block, current or patched. */
const BlockFlow *check_block_facts(lua_State *L, const ModuleBox *box, Block *block);
/* The loop that `block` heads, or NULL. Only its header, parent and depth hold under a patch. */
const Loop *loop_headed_by(lua_State *L, const ModuleBox *box, Block *block);
