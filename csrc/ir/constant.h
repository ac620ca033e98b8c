/* Constants. A specialization constant is not one: nothing here takes its default for its value. */
#pragma once

#include "ir/module.h"

static inline bool is_constant(const Inst *inst) { return inst_is(inst, TRAIT_CONSTANT); }
static inline bool is_undef(const Inst *inst) { return inst->op == OpUndef; }

/* Whether it is undefined, and any other value may take its place. Poison may not, as it spreads where OpUndef does
 * not. */
static inline bool is_any_value(const Module *m, const Inst *inst) { return is_undef(inst) && !m->may_hold_poison; }

/* Whether `inst` is a scalar constant (OpConstantNull too), and its bits, zero-extended from its width. */
bool constant_bits(const Inst *inst, uint64_t *bits);
/* The same for one lane of a vector constant. A scalar has every lane. */
bool constant_lane_bits(const Inst *inst, uint32_t lane, uint64_t *bits);
/* The same if all lanes agree. */
bool constant_splat_bits(const Inst *inst, uint64_t *bits);
/* Whether `inst` is a scalar integer constant, and its value as an index: sign-extended, whatever its type. */
bool constant_index(const Inst *inst, int64_t *index);
/* Member `i` of a composite constant or OpUndef; NULL for anything else, or out of range. */
Inst *constant_member(Module *m, Inst *composite, uint32_t i);

/* The literal that spells `bits` in an integer or float `type`. */
Operand number_literal(Inst *type, uint64_t bits);
/* A boolean, integer or float with these bits, in every lane if `type` is a vector. */
Inst *make_constant(Module *m, Inst *type, uint64_t bits);
Inst *make_bool(Module *m, bool value);
Inst *make_u32(Module *m, uint32_t value);
Inst *make_composite(Module *m, Inst *type, Inst *const *members, uint32_t count);
Inst *make_null(Module *m, Inst *type);
Inst *make_undef(Module *m, Inst *type);
