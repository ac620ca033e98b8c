#include "rules/expression.h"

enum { MAX_RANK = 8 };

static bool leaves_agree(const Inst *constant, uint32_t depth, bool *seen, uint64_t *bits) {
  uint64_t own = 0;
  if (constant->op == OpConstantComposite || constant->op == OpConstantCompositeReplicateEXT) {
    for (uint32_t i = 0; i < constant->count; i++) {
      if (i && inst_arg(constant, i) == inst_arg(constant, i - 1)) continue;
      if (depth == MAX_RANK || !leaves_agree(inst_arg(constant, i), depth + 1, seen, bits)) return false;
    }
    return *seen;
  }
  if (constant->op != OpConstantNull && !constant_bits(constant, &own)) return false;
  if (*seen && own != *bits) return false;
  *bits = own;
  return *seen = true;
}

bool uniform_lanes(const Operand *operand, Form *form, uint64_t *bits) {
  if (!operand->def) {
    *form = (Form){FORM_INT, SIGN_UNSIGNED, operand->form == LITERAL_WIDE ? 64 : 32, 1, 1};
    *bits = operand->bits;
    return operand->form != LITERAL_TEXT;
  }
  if (!is_constant(operand->def)) return false;
  *form = lane_form(operand->def->type);
  bool seen = false;
  return form->kind != FORM_OTHER && leaves_agree(operand->def, 0, &seen, bits);
}

bool read_lane(const Operand *operand, uint32_t lane, Form *form, uint64_t *bits) {
  const Inst *constant = operand->def;
  if (!constant || !is_constant(constant)) return uniform_lanes(operand, form, bits);
  Inst *type = constant->type;
  if (type->op != OpTypeVector && constant->op != OpConstant) return uniform_lanes(operand, form, bits);
  *form = scalar_form(type_scalar(type));
  if (type->op == OpTypeVector && lane >= type_lanes(type)) return uniform_lanes(operand, form, bits);
  return form->kind != FORM_OTHER && constant_lane_bits(constant, lane, bits);
}

bool same_constant(const Inst *a, const Inst *b) {
  if (!is_constant(a) || !is_constant(b)) return false;
  if (a->op == OpConstant && b->op == OpConstant && a->operands[0].bits != b->operands[0].bits && a->type == b->type)
    return false;
  Form form = form_of(a->type);
  if (form.columns != 1 || !form_fits(form_of(b->type), without_sign(form))) return false;
  for (uint32_t lane = 0; lane < form.lanes; lane++) {
    uint64_t x;
    uint64_t y;
    if (!constant_lane_bits(a, lane, &x) || !constant_lane_bits(b, lane, &y) || x != y) return false;
  }
  return true;
}

static bool read_constant(Bindings *bindings, const Term *name, uint32_t lane, Number *n) {
  const Operand *operand = bound_operand(bindings, name);
  if (operand != bindings->subject || lane) bindings->subject = NULL;
  Form form;
  uint64_t bits;
  if (!read_lane(operand, lane, &form, &bits)) return false;
  *n = number_from_lane(form, bits, (Reading)name->code);
  return true;
}

static bool ask_known(Bindings *bindings, Query query, const Inst *value, Number *n) {
  Form form = form_of(value->type);
  if (form.kind != FORM_INT) return false;
  if (bindings->asked != value) bindings->known = known_bits(value);
  bindings->asked = value;
  const Known *known = &bindings->known;
  switch (query) {
  case ASK_POSSIBLE_BITS: *n = natural_number(known->possible, form.width); break;
  case ASK_CERTAIN_BITS: *n = natural_number(known->certain, form.width); break;
  case ASK_UMIN: *n = natural_number(known->umin, form.width); break;
  case ASK_UMAX: *n = natural_number(known->umax, form.width); break;
  default: *n = signed_number(query == ASK_SMIN ? known->smin : known->smax, form.width); break;
  }
  return true;
}

static bool ask_lane(Bindings *bindings, const Term *query, Number *n) {
  const Term *vector = first_operand(query);
  Number lane;
  return read_constant(bindings, next_operand(vector), 0, &lane) && !lane.is_real && lane.bits < VALUE_LANES &&
         read_constant(bindings, vector, (uint32_t)lane.bits, n);
}

static bool ask(Bindings *bindings, const Term *query, Number *n) {
  const Operand *operand = bound_operand(bindings, first_operand(query));
  const Inst *value = operand->def;
  *n = natural_number(0, 0);
  bindings->subject = NULL;
  if (query->code == ASK_SAME) return n->bits = same_value(operand, bound_operand(bindings, query + 2)), true;
  if (query->code == ASK_CONSTANT) return n->bits = !value || is_constant(value), true;
  if (query->code == ASK_LANE) return ask_lane(bindings, query, n);
  if (!value) return false;
  switch (query->code) {
  case ASK_SINGLE_USE: return n->bits = has_one_use(value), true;
  case ASK_WIDTH: return (n->bits = lane_form(value->type).width) != 0;
  case ASK_LANES: return (n->bits = form_of(value->type).lanes) != 0;
  default: return ask_known(bindings, (Query)query->code, value, n);
  }
}

static bool evaluate_operator(Bindings *bindings, const Term *term, uint32_t lane, Number *n);

static inline bool evaluate_lane(Bindings *bindings, const Term *term, uint32_t lane, Number *n) {
  if (term_is_number(term)) return *n = number_of_term(term), true;
  if (term->kind == TERM_QUERY) return ask(bindings, term, n);
  return (term->kind == TERM_OPERATOR ? evaluate_operator : read_constant)(bindings, term, lane, n);
}

static bool evaluate_operator(Bindings *bindings, const Term *term, uint32_t lane, Number *n) {
  Number a;
  Number b = natural_number(0, 0);
  if (!evaluate_lane(bindings, first_operand(term), lane, &a)) return false;
  bool logical = term->code <= DO_NOT;
  bool truth = number_is_true(a);
  if (logical && (term->code == DO_NOT || truth == (term->code == DO_OR)))
    return *n = natural_number(truth != (term->code == DO_NOT), 0), true;
  if (term->count > 1 && !evaluate_lane(bindings, next_operand(first_operand(term)), lane, &b)) return false;
  if (logical) return *n = natural_number(number_is_true(b), 0), true;
  return apply_operator((Operator)term->code, a, b, n);
}

/* How many lanes may give different answers. */
static uint32_t distinct_lanes(const Bindings *bindings, const Term *term) {
  uint32_t lanes = 1;
  for (const Term *part = term; part < term + term->size; part++) {
    if (part->kind == TERM_QUERY) {
      part += part->size - 1;
    } else if (part->kind == TERM_CONSTANT) {
      const Inst *value = bound_operand(bindings, part)->def;
      if (value && value->type) lanes = MAX(lanes, type_lanes(value->type));
    }
  }
  return lanes;
}

bool guard_holds(Bindings *bindings, const Term *guard) {
  for (uint32_t lane = 0, lanes = 1; lane < lanes; lane++) {
    Number n;
    if (!evaluate_lane(bindings, guard, lane, &n) || !number_is_true(n)) return false;
    if (lane == 0) lanes = distinct_lanes(bindings, guard);
  }
  return true;
}

bool compute_constant(Bindings *bindings, const Term *term, Form form, Value *value) {
  *value = (Value){.shape = form_shape(form)};
  uint32_t lanes = distinct_lanes(bindings, term);
  bool lane_by_lane = lanes == value->shape.lanes;
  for (uint32_t lane = 0; lane < lanes; lane++) {
    Number n;
    uint64_t bits;
    if (!evaluate_lane(bindings, term, lane, &n) || !number_to_lane(n, form, &bits)) return false;
    if (!lane_by_lane && lane && bits != value->lanes[0]) return false;
    value->lanes[lane_by_lane ? lane : 0] = bits;
  }
  if (!lane_by_lane) *value = value_splat(value->shape, value->lanes[0]);
  return true;
}
