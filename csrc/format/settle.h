/* Mends, once before writing, what any edit can bring about and no pass should have to watch for. */
#pragma once

#include "ir/ir.h"

void settle_module(Module *m);
