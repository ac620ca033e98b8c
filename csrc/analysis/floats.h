/* What may be assumed of floating-point instructions, beyond IEEE 754. */
#pragma once

#include "ir/ir.h"

/* Freedoms are FPFastMathMode bits. */
enum {
  FREEDOMS_OF_VALUES = FPFastMathModeNotNaN | FPFastMathModeNotInf | FPFastMathModeNSZ,
  FREEDOMS_OF_ROUNDING = FPFastMathModeAllowRecip | FPFastMathModeAllowContract | FPFastMathModeAllowReassoc,
  FREEDOMS_ALL = FREEDOMS_OF_VALUES | FREEDOMS_OF_ROUNDING,
};

/* What the options and the execution modes of all entry points together say. */
typedef struct FloatControls {
  uint32_t defaults[3]; /* The freedoms of an undecorated instruction on 16, 32 and 64 bits. */
  uint32_t unusual;     /* The widths, or-ed together, that flush denormals or do not round to nearest. */
} FloatControls;

FloatControls float_controls(const Module *m);
/* The widths of an instruction's float result and first float operand, or-ed together. 0 if it only moves values. */
uint32_t float_widths(const Inst *inst);

/* Whether no inexact rewrite may touch it, whoever asks for one. */
static inline bool must_stay_exact(const Inst *inst) {
  return (inst->flags & (INST_NO_CONTRACTION | INST_FEEDS_INVARIANT)) != 0;
}
/* Its freedoms. A decoration overrides both the execution modes and fast math. */
uint32_t float_freedoms(const FloatControls *controls, const Inst *inst);

/* Sets INST_FEEDS_INVARIANT on all that an Invariant output may depend on, by values, memory, calls or branches, and
 * clears it elsewhere. Returns false, having looked only at the globals, if there is no such output. */
bool mark_invariant_feeders(Module *m);
