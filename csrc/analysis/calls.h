/* The call graph. A function that an instruction names in any way counts as called by it. */
#pragma once

#include "ir/ir.h"

/* Whether an entry point, an export or something else outside the functions names it. */
bool is_root_function(const Function *fn);

/* Appends `root` and what it can reach, callees before callers; with a NULL root, what any root function can reach.
 * If `recursive` is not NULL, it gains at least one function of every cycle. */
void call_order(Module *m, Function *root, Arena *arena, FunctionVec *out, NodeMap *recursive);

/* Appends each global variable that the call tree of `root` names, once. */
void collect_used_globals(Module *m, Function *root, Arena *arena, InstVec *out);
/* Whether an entry point of this module lists `variable` if it uses it. */
bool belongs_in_interface(const Module *m, const Inst *variable);
/* Adds what the entry points' lists lack, and drops what may not be there. The writer calls it if
 * m->stale_interfaces is set. */
void complete_interfaces(Module *m);
