/* Register pressure: how many values a loop needs at once. */
#pragma once

#include "analysis/flow.h"

/* The most values that are live at one point if an iteration runs the blocks of these loops in turn. It counts what
 * the loops define or use, apart from constants and variables, and takes a value to be live from its definition to its
 * last use in the order of the blocks. It costs a walk of the loops. */
uint32_t register_pressure(Module *m, const Loop *const *loops, uint32_t count);
