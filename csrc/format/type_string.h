/* Types as scripts spell them: "f32", "vec4<f32>", "ptr<Function, array<%1, 4>>". */
#pragma once

#include "ir/ir.h"

enum { MAX_TYPE_NESTING = 64 };

/* Finds or makes the type, and declares what it needs. `%1` stands for arguments[0]: a type, or as an array's length a
 * constant. It fails through the module. */
Inst *parse_type(Module *m, const char *text, size_t length, Inst *const *arguments, uint32_t count);
