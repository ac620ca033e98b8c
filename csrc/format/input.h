/* Input in any of its forms, told apart by content. */
#pragma once

#include "format/text.h"

/* Fills the empty module `m` from a binary, a hexadecimal dump of one, or assembly. It fails through the module, and
 * says of anything else what it seems to be. */
void read_input(Module *m, const char *bytes, size_t size, AssembleOptions options);
