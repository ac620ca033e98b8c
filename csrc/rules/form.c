#include "rules/form.h"

#include <stdio.h>

Form form_of(Inst *type) {
  if (!type) return (Form){FORM_OTHER};
  if (type->op != OpTypeVector && type->op != OpTypeMatrix) return scalar_form(type);
  Inst *column = type->op == OpTypeMatrix ? inst_arg(type, 0) : type;
  uint32_t lanes = type_lanes(column);
  uint32_t columns = column == type ? 1 : inst_word(type, 1);
  Form form = scalar_form(type_scalar(column));
  form.lanes = (uint8_t)lanes;
  form.columns = (uint8_t)columns;
  return form.kind != FORM_OTHER && (uint64_t)lanes * columns <= VALUE_LANES ? form : (Form){FORM_OTHER, .other = type};
}

Form lane_form(Inst *type) {
  if (type && (type->op == OpTypeTensorARM || type->op == OpTypeMatrix)) type = inst_arg(type, 0);
  return type ? scalar_form(type_scalar(type)) : (Form){FORM_OTHER};
}

bool form_is_complete(Form form) {
  if (form.kind == FORM_OTHER) return form.other != NULL;
  return form.kind && form.width && form.lanes && form.columns && (form.kind != FORM_INT || form.sign);
}

Inst *form_type(Module *m, Form form) {
  if (form.kind == FORM_OTHER) return form.other;
  Inst *scalar = form.kind == FORM_BOOL  ? type_bool(m)
                 : form.kind == FORM_INT ? type_int(m, form.width, form.sign == SIGN_SIGNED)
                                         : type_float(m, form.width);
  Inst *column = type_vector(m, scalar, form.lanes);
  return form.columns > 1 ? intern(m, OpTypeMatrix, NULL, OPERANDS(ID(column), WORD(form.columns))) : column;
}

Shape form_shape(Form form) {
  uint8_t kind = form.kind == FORM_BOOL ? LANE_BOOL : form.kind == FORM_INT ? LANE_INT : LANE_FLOAT;
  return (Shape){kind, form.width, (uint8_t)(form.lanes * form.columns), form.columns > 1 ? form.columns : 0};
}

const char *form_name(Form form, char name[static 32]) {
  if (form.kind == FORM_OTHER) return form.other ? op_name(inst_op(form.other)) : "no value";
  char lane[8];
  if (form.kind > FORM_BOOL && form.width)
    snprintf(lane, sizeof lane, "%c%u", form.kind == FORM_FLOAT ? 'f' : "iiu"[form.sign], form.width);
  else snprintf(lane, sizeof lane, "%s", (const char[][6]){"any", "bool", "int", "float"}[form.kind]);
  if (form.columns > 1) snprintf(name, 32, "mat%ux%u<%s>", form.columns, form.lanes, lane);
  else if (form.lanes > 1) snprintf(name, 32, "vec%u<%s>", form.lanes, lane);
  else snprintf(name, 32, "%s", lane);
  return name;
}

Form form_merge(Form form, Form hint) {
  if (form.kind == FORM_OTHER) return form;
  if (hint.kind == FORM_OTHER) return form.kind ? form : hint;
  if (!form.kind) form.kind = hint.kind;
  if (form.kind == hint.kind && !form.width) form.width = hint.width;
  if (form.kind == hint.kind && !form.sign) form.sign = hint.sign;
  if (!form.lanes) form.lanes = hint.lanes;
  if (!form.columns) form.columns = hint.columns;
  return form;
}

bool form_fits(Form form, Form need) {
  if (form.kind == FORM_OTHER && need.kind != FORM_OTHER) return !need.kind && need.lanes <= 1;
  return (!need.kind || (form.kind == need.kind && form.other == need.other)) &&
         (!need.sign || form.sign == need.sign) && (!need.width || form.width == need.width) &&
         (!need.lanes || form.lanes == need.lanes) && (!need.columns || form.columns == need.columns);
}

Form limit_form(const Module *m, uint32_t limit) {
  Form form = {limit & 3, limit >> 2 & 3, (uint8_t)(limit >> 16), (uint8_t)(limit >> 8)};
  /* Kernels have no signed types, so there `i32` is any 32-bit integer. */
  if (form.sign == SIGN_SIGNED && !m->structured && has_capability(m, CapabilityKernel)) form.sign = SIGN_UNSIGNED;
  if (form.kind == FORM_BOOL) form.width = 1;
  if (limit_shape(limit) == LIMIT_SCALAR) form.lanes = 1;
  if (limit_shape(limit) == LIMIT_SCALAR || limit_shape(limit) == LIMIT_VECTOR) form.columns = 1;
  return form;
}

bool form_within_limit(const Module *m, Form form, uint32_t limit) {
  LimitShape shape = limit_shape(limit);
  if (form.kind == FORM_OTHER)
    return form.other && form.other->op == OpTypeTensorARM && (shape == LIMIT_ANY || shape == LIMIT_TENSOR) &&
           form_fits(lane_form(form.other), limit_form(m, limit));
  if (shape == LIMIT_TENSOR || (shape == LIMIT_VECTOR && form.lanes < 2)) return false;
  return (shape != LIMIT_MATRIX || form.columns > 1) && form_fits(form, limit_form(m, limit));
}
