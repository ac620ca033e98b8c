/* Dominators and loop membership that stay known while selections and loops are added, without another analysis.
 *
 * A block that is cut up becomes a region. The parts that dominate its end form its spine, and the last of them
 * dominates what the block did. The Flow itself stays stale, so passes never see any of this.
 */
#pragma once

#include "analysis/flow.h"

/* Records that the block with the facts `whole` is now `head`, which alone leads to `tail`. */
void patch_cut(Module *m, BlockFlow *whole, Block *head, Block *tail);
/* Records a new block that `head` branches to, and that rejoins its tail. */
void patch_arm(Module *m, Block *head, Block *arm);

/* Records that the cut block `header` now heads a loop of itself, `body` and `latch`, which follow it in that order. */
void patch_loop(Module *m, Block *header, Block *body, Block *latch);

/* These serve current and patched facts alike, as do is_reachable and BlockFlow.loop. */
Block *patched_dominator(const Block *block);
typedef enum Answer { ANSWER_NO, ANSWER_YES, ANSWER_UNKNOWN } Answer;
/* Unknown only for two parts of one region that lie far apart. */
Answer patched_dominates(const Block *a, const Block *b);
