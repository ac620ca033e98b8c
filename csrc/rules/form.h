/* Types as rules reason about them: perhaps only partly known, and not in the module until something needs them. */
#pragma once

#include "eval/eval.h"

typedef enum FormKind { FORM_UNKNOWN, FORM_BOOL, FORM_INT, FORM_FLOAT, FORM_OTHER } FormKind;
typedef enum Sign { SIGN_UNKNOWN, SIGN_SIGNED, SIGN_UNSIGNED } Sign;

/* A field is 0 while it is unknown. A bool has width 1, and what is not a matrix has one column. */
typedef struct Form {
  uint8_t kind, sign, width, lanes, columns;
  Inst *other; /* The type, if the kind is FORM_OTHER: all but scalars, vectors and matrices of IEEE 754. */
} Form;

static inline Form scalar_form(Inst *type) {
  if (type->op == OpTypeBool) return (Form){FORM_BOOL, SIGN_UNKNOWN, 1, 1, 1};
  uint32_t width = type->op == OpTypeInt || (type->op == OpTypeFloat && type->count == 1) ? inst_word(type, 0) : 0;
  if (width != 32 && width != 8 && width != 16 && width != 64) return (Form){FORM_OTHER, .other = type};
  if (type->op == OpTypeFloat) return (Form){FORM_FLOAT, SIGN_UNKNOWN, (uint8_t)width, 1, 1};
  return (Form){FORM_INT, inst_word(type, 1) ? SIGN_SIGNED : SIGN_UNSIGNED, (uint8_t)width, 1, 1};
}

Form form_of(Inst *type);
/* The form of its lanes alone, which a tensor has too. */
Form lane_form(Inst *type);
bool form_is_complete(Form form);
/* These need a complete form. */
Inst *form_type(Module *m, Form form);
Shape form_shape(Form form);
/* As a script spells it: "vec3<u32>". */
const char *form_name(Form form, char name[static 32]);

/* `form`, with what it lacks taken from `hint`. */
Form form_merge(Form form, Form hint);
/* Whether `form` has all that `need` asks for. */
bool form_fits(Form form, Form need);
static inline Form without_sign(Form form) { return form.sign = SIGN_UNKNOWN, form; }

/* A limit is what a rule says of a type: the kind in 2 bits, the sign in 2, a LimitShape in 4, lanes in 8, width in 8.
 */
typedef enum LimitShape { LIMIT_ANY, LIMIT_SCALAR, LIMIT_VECTOR, LIMIT_MATRIX, LIMIT_TENSOR } LimitShape;
static inline LimitShape limit_shape(uint32_t limit) { return (LimitShape)(limit >> 4 & 15); }
Form limit_form(const Module *m, uint32_t limit);
bool form_within_limit(const Module *m, Form form, uint32_t limit);
