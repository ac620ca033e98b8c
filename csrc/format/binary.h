/* The binary format. Both directions fail through the module. */
#pragma once

#include "ir/ir.h"

enum { SPIRV_MAGIC = 0x07230203, HEADER_WORDS = 5 };

/* Whether the bytes begin with the magic number, in either order. */
bool is_spirv_binary(const void *bytes, size_t size);
/* Fills the empty module `m`. Every operand then has the form that the grammar asks for, and every id a definition;
 * the rest is for the verifier. `bytes` needs no alignment, and is not kept. */
void read_binary(Module *m, const void *bytes, size_t size);
/* The words, in this machine's byte order, in `arena`. The module must be valid. */
WordVec write_binary(Module *m, Arena *arena);
