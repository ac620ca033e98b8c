/* What the parts of the verifier share. Each check may rely on those before it: first the form of an instruction and
 * the liveness of its operands, then the types of the module, and only then what its operands mean.
 */
#pragma once

#include <setjmp.h>

#include "analysis/flow.h"
#include "analysis/verify.h"

typedef struct Visit {
  const Inst *inst;
  uint32_t next;    /* An operand, and after them all the type. */
  const Inst *note; /* After that, the next note. */
} Visit;

typedef struct Verifier {
  Module *module;
  Arena *scratch;
  Arena *function_scratch; /* Open while a body is checked. */
  Fault *fault;
  NodeMap *shapes;                   /* The Shape of each global that has been checked. */
  Table matched;                     /* Pairs of types that differ only in layout. */
  const Inst *stand_in, *stands_for; /* A temporary that is being checked, and what to blame for it. */
  Table plain_types;                 /* Those that passes take to be unique, by their operands. */
  const Inst *repeated_type;
  VEC(Visit) open_globals;
  uint64_t *walked; /* By index: the blocks and instructions that have been checked. */
  bool as_read;     /* Nothing has been edited, so the reader vouches for the forms of operands. */
  bool met_illegal;
  jmp_buf escape;
} Verifier;

/* All that most checks need to know of a type: these bits, and its lanes, width and depth. */
typedef uint32_t Shape;

enum {
  /* What it is, or what its components are. */
  SHAPE_BOOL = 1 << 0,
  SHAPE_INT = 1 << 1,
  SHAPE_FLOAT = 1 << 2,
  SHAPE_POINTER = 1 << 3,
  SHAPE_OTHER = 1 << 4,
  SHAPE_VOID = 1 << 5, /* Function types too: no operand has either. */
  SHAPE_NUMBER = SHAPE_INT | SHAPE_FLOAT,
  SHAPE_VALUE = SHAPE_BOOL | SHAPE_NUMBER | SHAPE_POINTER | SHAPE_OTHER,
  SHAPE_TYPE = SHAPE_VALUE | SHAPE_VOID,
  /* For any global. */
  SHAPE_OPEN = 1 << 6,
  SHAPE_CHECKED = 1 << 7,
};

/* `lanes` is 0 for a cooperative matrix, or a vector whose length is an id. */
static inline Shape make_shape(uint32_t bits, uint32_t lanes, uint32_t width) {
  return bits | lanes << 8 | width << 16;
}
static inline uint32_t shape_lanes(Shape shape) { return shape >> 8 & 0xFF; }
static inline uint32_t shape_width(Shape shape) { return shape >> 16 & 0xFF; }
static inline uint32_t shape_depth(Shape shape) { return shape >> 24; }
/* It has no SHAPE_TYPE bit unless `type` is a live and valid type. */
static inline Shape type_shape(const Verifier *v, const Inst *type) {
  return type ? (Shape)map_number(v->shapes, type) : 0;
}

static inline bool is_live(const Inst *inst) { return (inst->flags & (INST_LINKED | INST_REMOVED)) == INST_LINKED; }

_Noreturn void reject(Verifier *v, const Inst *inst, const char *format, ...) PRINTF_LIKE(3);
#define REQUIRE(v, inst, condition, ...) ((condition) ? (void)0 : reject(v, inst, __VA_ARGS__))
/* Whether what only legalization makes valid is accepted. */
bool tolerate_illegal(Verifier *v);

/* verify_form.c */
void check_form(Verifier *v, const Inst *inst);
static inline void verify_form(Verifier *v, const Inst *inst) {
  if (!v->as_read) check_form(v, inst);
}
/* The same, for an instruction outside the functions, whose operands must be there too. */
void verify_global_form(Verifier *v, const Inst *inst);
void verify_notes(Verifier *v, const Inst *target);
void verify_debug(Verifier *v, const Inst *inst);

/* verify_globals.c: everything but the bodies of functions. */
void verify_declarations(Verifier *v);
/* Checks the form of a global and of all that it is made of, and gives the types among them their shapes. */
void verify_with_dependencies(Verifier *v, const Inst *global);

/* verify_signatures.c and verify_operations.c: the types of the result and operands. */
void verify_signature(Verifier *v, const Inst *inst);
void verify_operation(Verifier *v, const Inst *inst);
/* Fails unless operand `i` has the type `expected`. */
void verify_operand_type(Verifier *v, const Inst *inst, uint32_t i, const Inst *expected);

/* verify_structure.c */
void verify_structure(Verifier *v, const Flow *flow);
