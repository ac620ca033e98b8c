/* What the instructions behind an integer show of its bits and range. It looks at a bounded number of them. */
#pragma once

#include "ir/ir.h"

/* True of every lane. */
typedef struct Known {
  uint64_t possible, certain; /* The bits that may be set, and those that are. */
  uint64_t umin, umax;
  int64_t smin, smax;
} Known;

/* `value` must be an integer or a vector of them. */
Known known_bits(const Inst *value);
