/* What each pure instruction computes. Folding, specialization, rule checking and the interpreter all ask here.
 *
 *     Value args[] = {value_splat(int_shape(32), 7), value_splat(int_shape(32), 2)};
 *     Value quotient = {.shape = int_shape(32)};
 *     if (evaluate(OpUDiv, args, 2, NULL, &quotient) == OUTCOME_DEFINED) ... quotient.lanes[0] ...
 */
#pragma once

#include "ir/ir.h"

enum { VALUE_LANES = 16 };

/* LANE_FLOAT is IEEE 754. The encodings after it are only moved and converted. */
typedef enum LaneKind { LANE_NONE, LANE_BOOL, LANE_INT, LANE_FLOAT, LANE_BFLOAT16, LANE_E4M3, LANE_E5M2 } LaneKind;

/* A scalar, vector or matrix type, less its signedness, which is up to the opcode. A bool has width 1. */
typedef struct Shape {
  uint8_t kind, width;
  uint8_t lanes;   /* In all, so rows times columns for a matrix. */
  uint8_t columns; /* 0 unless it is a matrix. */
} Shape;

typedef struct Value {
  Shape shape;
  uint16_t undefined; /* A bit for each lane that may hold anything. */
  /* A bit for each lane of a result where the specification allows more than rounding noise, or several formulas, and
   * here they disagree: FMin(0, -0), a Dot that depends on its order, an Fma that depends on being fused. The lane
   * holds one right answer. Operands' bits are ignored. */
  uint16_t disputed;
  uint64_t lanes[VALUE_LANES]; /* Zero-extended, column after column. */
} Value;

/* What bears on a result besides the operands. All zero is plain IEEE 754 in a shader. */
typedef struct Modes {
  uint8_t rounding[3]; /* An FPRoundingMode, or ROUNDING_MIXED, for results of 16, 32 and 64 bits. */
  uint8_t flushed;     /* The widths whose denormals are flushed to zero, or-ed together: 16 | 32. */
  bool kernel;         /* FRem and FMod are exact, not a formula. */
  bool saturated;      /* SaturatedConversion, or its like for 8-bit floats. */
  bool rounded;        /* FPRoundingMode decorates the instruction, so a conversion to an integer obeys `rounding`. */
  bool indifferent;    /* The caller ignores `disputed`, so no time need go into it. */
  bool no_signed_wrap, no_unsigned_wrap, no_nan, no_infinity; /* A broken promise gives an undefined value. */
} Modes;

/* Entry points disagree, so whatever needs rounding is disputed. */
enum { ROUNDING_MIXED = 4 };

typedef enum Outcome {
  OUTCOME_DEFINED,
  OUTCOME_UNDEFINED_VALUE,     /* In the lanes that `undefined` names; the others hold. */
  OUTCOME_UNDEFINED_BEHAVIOUR, /* Also where that hangs on an undefined operand. */
  OUTCOME_UNSUPPORTED,         /* Not an opcode that is known here, or not with these shapes. */
} Outcome;

/* Computes `op` into `result`, whose shape the caller has set and which is none of `args`. An opcode that returns a
 * struct fills result[0] and result[1], each with its shape set. A literal operand is passed as a 32-bit integer.
 * GLSL.Modf and the like are taken without their pointer, and what they would store is result[1].
 * `modes` may be NULL. A NaN that arithmetic makes is always the same one, so compare with lanes_equal. */
Outcome evaluate(Opcode op, const Value *args, uint32_t count, const Modes *modes, Value *result);
/* Whether `evaluate` knows the opcode, and whether that returns a struct of two members. */
bool can_evaluate(Opcode op);
bool returns_pair(Opcode op);

static inline Shape bool_shape(void) { return (Shape){LANE_BOOL, 1, 1, 0}; }
static inline Shape int_shape(uint32_t width) { return (Shape){LANE_INT, (uint8_t)width, 1, 0}; }
static inline Shape float_shape(uint32_t width) { return (Shape){LANE_FLOAT, (uint8_t)width, 1, 0}; }
static inline Shape vector_shape(Shape lane, uint32_t lanes) {
  return (Shape){lane.kind, lane.width, (uint8_t)lanes, 0};
}
static inline bool shape_is_float(Shape shape) { return shape.kind >= LANE_FLOAT; }

/* A value with the low bits of `bits` in every lane. */
Value value_splat(Shape shape, uint64_t bits);
/* A lane of a float shape as a number, and the nearest such lane to a number. */
double float_from_bits(Shape shape, uint64_t bits);
uint64_t float_to_bits(Shape shape, double number);
/* Whether two lanes have the same bits, or are both NaN. */
bool lanes_equal(Shape shape, uint64_t a, uint64_t b);

/* Its kind is LANE_NONE if no Value can hold the type. */
Shape shape_of(const Inst *type);
/* False unless `constant` is a constant or OpUndef, and a Value can hold it. */
bool value_from_constant(const Inst *constant, Value *value);
/* A constant of `type`, which has the value's shape. An undefined lane is taken as it stands. */
Inst *constant_from_value(Module *m, Inst *type, const Value *value);
/* What the execution modes say, and those with what the decorations of `inst` add. */
Modes module_modes(const Module *m);
Modes inst_modes(Modes of_module, const Inst *inst);

/* The constant that `inst` yields if its id operands are args[i], or NULL. `args` is indexed like the operands, with
 * NULL for literals, or is itself NULL for the instruction's own. It declines what is undefined or disputed, and a type
 * that may have no constants. Extracting from a constant that holds an OpUndef can give that OpUndef. */
Inst *fold_operation(Module *m, const Inst *inst, Inst *const *args);
/* The same for an OpSpecConstantOp, which gets some value even where it is undefined. */
Inst *fold_spec_operation(Module *m, const Inst *inst);
/* The same without an instruction, and so without decorations. */
Inst *fold_opcode(Module *m, Opcode op, Inst *type, const Operand *operands, uint32_t count);
