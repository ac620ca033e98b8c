/* Source positions, and the instructions of the debug-info sets.
 *
 * OpLine, DebugLine and DebugScope are not in blocks: each instruction has a position, which moves with it.
 * DebugDeclare, DebugValue and DebugFunctionDefinition are, but they only mention code, and never use it.
 */
#pragma once

#include "ir/module.h"

static inline Position position_of(const Module *m, uint32_t position) {
  return position ? m->positions.items[position - 1] : (Position){0};
}
/* A number for Inst.position. The marks must be in SECTION_MARKS. */
uint32_t position_add(Module *m, Position position);
/* The part of `position` that a mark of this opcode, from any set, sets or ends; and whether it ends it. */
Inst **position_part(Position *position, Opcode mark);
bool ends_position(Opcode mark);
/* False if the position has no line. `file` is NULL if it has no name. */
bool position_line(const Module *m, uint32_t position, const char **file, uint32_t *line);

/* The three debug-info sets agree on most instructions and on their first operands. This gives the ShaderDebug_
 * spelling of any of them, and OpNop for other instructions. */
Opcode debug_op(const Inst *inst);
/* The opcode that `shader_op` has in the set of `sibling`. */
Opcode debug_op_like(const Inst *sibling, Opcode shader_op);
/* Ends a mention by a debug instruction of something that is being removed: a value becomes undefined, a declaration
 * goes, and anything else becomes DebugInfoNone. */
void debug_forget(Module *m, Operand *mention);

/* Whether the module imports one of the debug-info sets. */
bool has_debug_info(const Module *m);
