/* What one instruction does and costs: the opcode table, refined by operands, decorations and callees. */
#pragma once

#include "ir/ir.h"

uint32_t refine_effects(Module *m, const Inst *inst);

/* `Effect` bits. A load of memory that nothing can write lacks EFFECT_READS; one that cannot be out of range, and a
 * division by a harmless constant, lack EFFECT_UNSAFE; a volatile access has EFFECT_OBSERVED and EFFECT_VARIES. */
static inline uint32_t inst_effects(Module *m, const Inst *inst) {
  return op_info(inst_op(inst))->effects || inst->flags & INST_OPAQUE ? refine_effects(m, inst) : 0;
}

/* Whether it may go if its result is unused. */
static inline bool is_removable(Module *m, const Inst *inst) { return !(inst_effects(m, inst) & EFFECTS_LASTING); }

/* Whether a loop around what has these effects may be waiting for another invocation's write. */
static inline bool may_be_awaited(uint32_t effects) { return effects & EFFECT_VARIES && effects & EFFECT_READS; }

/* The one cost model, in rough issue slots. */
uint32_t inst_cost(Module *m, const Inst *inst);
/* The most that one choice may add to a path that did not need the work. */
enum { SPECULATION_BUDGET = 6 };
/* Whether it may run where it would not have run; and whether it is also cheap enough for that. */
bool is_harmless(Module *m, const Inst *inst);
bool can_speculate(Module *m, const Inst *inst);

/* Whether it matters which invocations run it together, so that it may not move to where more of them do. */
bool is_convergent(Module *m, const Inst *inst);

/* What calling `fn` does, its own locals aside. It is worked out once a pass; a function made since has every effect.
 */
uint32_t function_effects(Module *m, const Function *fn);
