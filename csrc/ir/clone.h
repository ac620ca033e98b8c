/* Copies, with their names, decorations and positions, and with fresh ids. */
#pragma once

#include "ir/scratch.h"

/* A copy that is in no list yet. Its operands go through `map`, if that is not NULL. Not for blocks and functions. */
Inst *inst_clone(Module *m, const Inst *inst, const NodeMap *map);

/* Copies `blocks` into `fn`, in order, after `after` (last if NULL). Operands go through `map`, which gains every
 * copied block and instruction, overwriting what it said of them. Phis outside are not told of their new predecessors.
 * It is quickest if definitions come before their uses. */
void clone_blocks(Module *m, NodeMap *map, Block *const *blocks, uint32_t count, Function *fn, Block *after);

/* A copy at the end of the module, without linkage. `map`, which may be NULL, gains what was copied. */
Function *function_clone(Module *m, Function *fn, NodeMap *map);

/* Makes the empty module `to` the same as `from`, ids included. It fails through `to`. */
void module_copy(Module *to, const Module *from);
