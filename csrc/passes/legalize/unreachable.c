/* Some drivers mishandle OpUnreachable inside a loop. A block that never runs may as well break out. */
#include "passes/flow/flow.h"
#include "passes/legalize/legalize.h"

static bool is_unreachable(const Block *block) { return block_terminator(block)->op == OpUnreachable; }

void break_instead_of_unreachable(Module *m, Function *fn, PassCall *call) {
  (void)call;
  Block *first = entry_block(fn);
  while (first && !is_unreachable(first)) first = next_block(first);
  if (!first || !m->structured) return;

  const Flow *flow = require_flow(m, fn);
  bool has_new_paths = false;
  for (uint32_t i = 0; i < flow->reached; i++) {
    Block *block = flow->order.items[i];
    const Loop *loop = block->flow->loop;
    if (!is_unreachable(block) || !loop || !loop->merge) continue;
    inst_rewrite(m, block_terminator(block), OpBranch, OPERANDS(LABEL(loop->merge)));
    phis_extend(m, loop->merge, block, NULL);
    has_new_paths |= is_reachable(block);
  }
  if (has_new_paths) repair_dominance(m, fn);
}
