/* The jobs that shared algorithms can do. A row of the pass table names those that it wants, and `--without=PASS`
 * takes that row's jobs out of the presets. A row with no bits is skipped by name instead.
 */
#pragma once

#include <stdint.h>

typedef uint64_t Work;

#define WORK_BIT(n) ((Work)1 << (n))

/* For Function.settled_work: no job at all. */
#define SETTLED_NOTHING WORK_BIT(63)

/* Values. */
#define WORK_FOLD WORK_BIT(0) /* Constants, copies, trivial phis, and chains of composite operations. */
#define WORK_BUILTIN_RULES WORK_BIT(1)
#define WORK_NUMBER_LOCALLY WORK_BIT(2)
#define WORK_NUMBER_GLOBALLY WORK_BIT(3)
#define WORK_PROPAGATE WORK_BIT(4)
#define WORK_COMBINE_CHAINS WORK_BIT(5)
#define WORK_DEAD_LANES WORK_BIT(6)
#define WORK_DEAD_INSERTS WORK_BIT(7)
#define WORK_VECTORIZE WORK_BIT(8)

/* Memory. */
#define WORK_SPLIT_LOCALS WORK_BIT(16)
#define WORK_PROMOTE_PARTS WORK_BIT(17)
#define WORK_PROMOTE WORK_BIT(18)
#define WORK_FORWARD WORK_BIT(19)
#define WORK_FORWARD_ACROSS_BLOCKS WORK_BIT(20)
#define WORK_PROPAGATE_ARRAYS WORK_BIT(21)
#define WORK_NARROW_LOADS WORK_BIT(22)
#define WORK_LOCALIZE WORK_BIT(23)

/* Dead things. */
#define WORK_DEAD_CODE WORK_BIT(24)
#define WORK_DEAD_FUNCTIONS WORK_BIT(25)
#define WORK_DEAD_VARIABLES WORK_BIT(26)
#define WORK_DEAD_CONSTANTS WORK_BIT(27)
#define WORK_DEAD_DECLARATIONS WORK_BIT(28) /* Types, imports, unused inputs and debug information. */
#define WORK_DEAD_OUTPUTS WORK_BIT(29)

/* Control flow. */
#define WORK_DEAD_BRANCHES WORK_BIT(32)
#define WORK_UNREACHABLE_BLOCKS WORK_BIT(33)
#define WORK_MERGE_BLOCKS WORK_BIT(34)
#define WORK_IF_CONVERSION WORK_BIT(35)
#define WORK_EMPTY_FLOW WORK_BIT(36)
#define WORK_THREAD_JUMPS WORK_BIT(37)
#define WORK_SHARE_ARMS WORK_BIT(38)
#define WORK_INLINE WORK_BIT(39)
#define WORK_MERGE_RETURN WORK_BIT(40)
#define WORK_WRAP_KILL WORK_BIT(41)

/* Loops. */
#define WORK_UNROLL WORK_BIT(48)
#define WORK_SHORT_LOOPS WORK_BIT(49)
#define WORK_HOIST_INVARIANTS WORK_BIT(50)

/* Calls. */
#define WORK_SIGNATURES WORK_BIT(56)
#define WORK_MERGE_FUNCTIONS WORK_BIT(57)
#define WORK_OUTLINE WORK_BIT(58)
