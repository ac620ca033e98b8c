#include "rules/result.h"

#include <stdarg.h>
#include <stdio.h>

#include "rules/signature.h"

#define for_each_operand(operand, i, term)                                                                             \
  for (const Term *operand = (i = 0, first_operand(term)); i < (term)->count; i++, operand = next_operand(operand))

/* How far inference goes: values have types of their own, and computed constants only a preference. */
typedef enum Evidence { FROM_VALUES, FROM_CONSTANTS, FROM_DEFAULTS } Evidence;

static TermPlan *plan_of(Plan *plan, const Term *term) { return &plan->terms[term - plan->result]; }

static bool reject(Plan *plan, const char *format, ...) PRINTF_LIKE(2);
static bool reject(Plan *plan, const char *format, ...) {
  if (!plan->problem) return false;
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(plan->problem, PROBLEM_SIZE, format, arguments);
  va_end(arguments);
  return false;
}

static bool mismatch(Plan *plan, Form form, Form need) {
  char names[2][32];
  return plan->problem && reject(plan, "%s is used as %s", form_name(form, names[0]), form_name(need, names[1]));
}

/* The instruction that a term merely names, or NULL. */
static Inst *named_value(const Plan *plan, const Term *term) {
  return term_is_name(term) ? bound_operand(plan->bindings, term)->def : NULL;
}

static Form with_defaults(const Plan *plan, Form form) {
  if (form.kind == FORM_OTHER) return form;
  Form signed_int = limit_form(plan->module, FORM_INT | SIGN_SIGNED << 2);
  return form_merge(
      form, (Form){form.kind, form.kind == FORM_INT ? signed_int.sign : 0, form.kind == FORM_BOOL ? 1 : 32, 1, 1});
}

static Form computed_form(const Plan *plan, const Term *term, Evidence evidence) {
  Form form = limit_form(plan->module, term->limit);
  bool is_test = term->kind == TERM_OPERATOR && (term->code <= DO_AT_LEAST || term->code == DO_POW2);
  if (term->kind == TERM_BOOLEAN || is_test) form = form_merge(form, (Form){FORM_BOOL, .width = 1});
  if (evidence == FROM_VALUES) return form;
  bool real = false;
  for (const Term *part = term; part < term + term->size; part++) {
    real |= part->kind == TERM_REAL;
    if (part->kind == TERM_QUERY) part += part->size - 1;
    else if (named_value(plan, part)) form = form_merge(form, form_of(named_value(plan, part)->type));
  }
  return evidence == FROM_DEFAULTS ? form_merge(form, (Form){real ? FORM_FLOAT : FORM_INT}) : form;
}

static Form own_form(const Plan *plan, const Term *term, Evidence evidence);

static Form from_operands(const Plan *plan, const Term *term, const Signature *signature, Evidence evidence) {
  Form principal = signature->domain;
  uint32_t i;
  uint32_t parts = 0;
  bool scalars = false;
  for_each_operand(operand, i, term) {
    char role = operand_role(signature, i);
    if (role == 'L') continue;
    Form form = own_form(plan, operand, evidence);
    parts += MAX(form.lanes, 1);
    /* Where the result may have either sign, it takes its operands' unless its user prefers another. */
    Form hint = role == 't' && evidence != FROM_VALUES ? form : principal_form(role, form);
    /* A scalar beside vectors fills one, and a constant takes any sign for free. */
    if (hint.lanes == 1 && term->count > 1) {
      scalars = true;
      hint.lanes = 0;
    }
    if (evidence == FROM_VALUES && named_value(plan, operand) && is_constant(named_value(plan, operand))) hint.sign = 0;
    principal = form_merge(principal, hint);
  }
  if (term->code == OpCompositeConstruct) principal.lanes = (uint8_t)MIN(parts, UINT8_MAX);
  if (term->code == OpVectorShuffle) principal.lanes = (uint8_t)(term->count - 2);
  return form_merge(principal, (Form){.lanes = scalars && evidence != FROM_VALUES});
}

static bool is_literal_index(const Plan *plan, const Term *term, uint64_t *index) {
  Value value;
  if (term->kind == TERM_OPCODE || term->kind == TERM_VALUE) {
    const Operand *operand = term->kind == TERM_VALUE ? bound_operand(plan->bindings, term) : NULL;
    return operand && !operand->def && operand->form == LITERAL_WORD && (*index = operand->bits, true);
  }
  if (!compute_constant(plan->bindings, term, (Form){FORM_INT, SIGN_UNSIGNED, 32, 1, 1}, &value)) return false;
  *index = value.lanes[0];
  return true;
}

/* The result of an opcode that has no signature, or none for `first`, the form of its first operand. */
static Form plain_result(const Plan *plan, const Term *term, Form first) {
  if (term->code == OpLoad && first.other && first.other->op == OpTypePointer)
    return form_of(type_pointee(first.other));
  if (term->code != OpCompositeExtract) return (Form){0};
  uint32_t i;
  for_each_operand(operand, i, term) {
    uint64_t index;
    if (i == 0) continue;
    if (!is_literal_index(plan, operand, &index)) return (Form){0};
    if (first.kind == FORM_OTHER) first = form_of(first.other ? type_member(first.other, index) : NULL);
    else first = role_form(first.columns > 1 ? 'c' : 's', first);
  }
  return first;
}

/* Composite instructions have a signature only on vectors. */
static Signature signature_for(const Plan *plan, const Term *term, Form want, Form *aggregate) {
  Opcode op = (Opcode)term->code;
  *aggregate = (Form){0};
  if (op == OpCompositeConstruct) *aggregate = want;
  else if (op == OpCompositeInsert) *aggregate = own_form(plan, next_operand(first_operand(term)), FROM_VALUES);
  else if (op == OpCompositeExtract || op == OpLoad) *aggregate = own_form(plan, first_operand(term), FROM_VALUES);
  return aggregate->kind == FORM_OTHER || aggregate->columns > 1 ? (Signature){0} : signature_of(op);
}

/* Lets a bitcast keep the number of bits. */
static Form bitcast_form(Form form, Form from) {
  if (form.kind == FORM_OTHER || !form.kind || from.kind == FORM_OTHER || !from.width || !from.lanes) return form;
  if (!form.width) form.width = (uint8_t)(form.lanes ? from.width * from.lanes / form.lanes : from.width);
  if (!form.lanes) form.lanes = (uint8_t)(from.width * from.lanes / form.width);
  form.columns = 1;
  return form;
}

/* What is known of a term's type before its user has a say. */
static Form own_form(const Plan *plan, const Term *term, Evidence evidence) {
  if (named_value(plan, term)) return form_of(named_value(plan, term)->type);
  if (term->kind != TERM_OPCODE) return computed_form(plan, term, evidence);
  Form form = limit_form(plan->module, term->limit);
  Form aggregate;
  Signature signature = signature_for(plan, term, (Form){0}, &aggregate);
  if (term->code == OpCompositeInsert && !signature.roles) return aggregate;
  if (!signature.roles) return form_merge(form, plain_result(plan, term, aggregate));
  Form principal = from_operands(plan, term, &signature, evidence);
  if (term->code == OpBitcast) return bitcast_form(form, principal);
  return form_merge(form, role_form(signature.roles[0], principal));
}

/* What computing in `form` needs, beyond having its type for storage. */
static uint32_t width_capability(Form form) {
  if (form.kind == FORM_FLOAT) return form.width == 16 ? CapabilityFloat16 : CapabilityFloat64;
  return form.width == 8 ? CapabilityInt8 : form.width == 16 ? CapabilityInt16 : CapabilityInt64;
}

static bool has_unusual_width(Form form) {
  return (form.kind == FORM_INT || form.kind == FORM_FLOAT) && form.width != 32;
}

static bool can_compute_in(const Plan *plan, Form form) {
  const Module *m = plan->module;
  if (form.lanes > 4 && !((form.lanes == 8 || form.lanes == 16) && has_capability(m, CapabilityVector16))) return false;
  return plan->may_declare || !has_unusual_width(form) || has_capability(m, width_capability(form));
}

static bool can_use_opcode(const Plan *plan, Opcode op) {
  const Module *m = plan->module;
  if (op >= GLSL_Round && op <= GLSL_NClamp) return m->structured || find_import(m, (InstSet)op_info(op)->set);
  if (op >= OpenCL_acos && op <= OpenCL_u_mad_hi) return has_capability(m, CapabilityKernel);
  const Requirement *need = &grammar_requirements[op_info(op)->requirement];
  bool declarable = false;
  for (uint32_t i = 0; i < need->capability_count; i++) {
    uint32_t capability = grammar_numbers[need->capabilities + i];
    if (has_capability(m, capability)) return true;
    declarable |=
        capability != CapabilityShader && capability != CapabilityKernel && capability != CapabilityBitInstructions;
  }
  return !need->capability_count || (plan->may_declare && declarable);
}

static bool plan_term(Plan *plan, const Term *term, Form need, Form preference);

static bool plan_constant(Plan *plan, const Term *term, Form need, Form preference) {
  TermPlan *planned = plan_of(plan, term);
  Form form = form_merge(limit_form(plan->module, term->limit), need);
  form = form_merge(form_merge(form, computed_form(plan, term, FROM_CONSTANTS)), preference);
  planned->own = with_defaults(plan, form_merge(form, computed_form(plan, term, FROM_DEFAULTS)));
  planned->constant = true;
  bool is_tensor = planned->own.other && planned->own.other->op == OpTypeTensorARM;
  Form lanes = is_tensor ? lane_form(planned->own.other) : planned->own;
  char name[32];
  Value value;
  if (lanes.kind == FORM_OTHER || !can_compute_in(plan, lanes) ||
      !compute_constant(plan->bindings, term, lanes, &value))
    return reject(plan, "a constant cannot be computed as %s", plan->problem ? form_name(lanes, name) : "");
  if (is_tensor && value.lanes[0]) return reject(plan, "only a tensor of zeros can be computed");
  return true;
}

static bool is_valid_bitcast(const Module *m, Form to, Form from) {
  if (to.kind == FORM_OTHER || from.kind == FORM_OTHER)
    return to.other && from.other && type_is_physical_pointer(m, to.other) && type_is_physical_pointer(m, from.other) &&
           type_storage(to.other) == type_storage(from.other);
  return to.kind != FORM_BOOL && from.kind != FORM_BOOL && to.columns == 1 && from.columns == 1 &&
         to.width * to.lanes == from.width * from.lanes;
}

static bool plan_operands(Plan *plan, const Term *term, const Signature *signature, Form principal) {
  TermPlan *planned = plan_of(plan, term);
  OperandCursor cursor;
  if (!signature->roles) cursor_start(&cursor, (Opcode)term->code);
  planned->constant = signature->roles && term->count;
  uint32_t i;
  for_each_operand(operand, i, term) {
    char role = operand_role(signature, i);
    OperandKind kind = signature->roles ? KindNone : cursor_next(&cursor);
    if (!signature->roles && kind == KindNone) return reject(plan, "%s has too many operands", op_name(term->code));
    uint64_t word = 0;
    if (role == 'L' || (!signature->roles && kind_category(kind) != CATEGORY_ID)) {
      *plan_of(plan, operand) = (TermPlan){.literal = true, .constant = true};
      if (kind == KindLiteralString || !is_literal_index(plan, operand, &word))
        return reject(plan, "operand %u of %s must be a literal", i + 1, op_name(term->code));
      if (role == 'L' && term->code != OpVectorShuffle && word >= principal.lanes)
        return reject(plan, "an index of %s is out of range", op_name(term->code));
    } else {
      Form need = role_form(role, principal);
      /* From 1.4 one bool can choose between whole vectors. */
      if (role == 'C' && plan->module->version >= SPIRV_VERSION(1, 4))
        need.lanes = own_form(plan, operand, FROM_CONSTANTS).lanes > 1 ? need.lanes : 1;
      Form preference = role == 'p' || role == '*' ? role_form('s', principal) : principal;
      if (!plan_term(plan, operand, need, preference)) return false;
      /* Widening it again would undo the built-in rule that looked through the widening. */
      if (role == 'C' && !plan->may_declare && plan_of(plan, operand)->own.lanes != need.lanes) return false;
    }
    if (!signature->roles && !cursor_take(&cursor, kind, (uint32_t)word))
      return reject(plan, "%u is not a valid mask", (uint32_t)word);
    planned->constant &= plan_of(plan, operand)->constant;
  }
  return signature->roles || cursor_complete(&cursor) || reject(plan, "%s lacks operands", op_name(term->code));
}

/* Without a signature the result is of the type that is needed, or else like the first operand that is no constant. */
static bool plan_plain_opcode(Plan *plan, const Term *term, Form want) {
  Form form = form_merge(own_form(plan, term, FROM_VALUES), want);
  uint32_t i;
  for_each_operand(operand, i, term) {
    if (named_value(plan, operand) && is_constant(named_value(plan, operand))) continue;
    if (!form_is_complete(form)) form = form_merge(form, own_form(plan, operand, FROM_VALUES));
  }
  plan_of(plan, term)->own = form = form.kind ? with_defaults(plan, form) : form;
  if (!form_is_complete(form)) return reject(plan, "the type of %s is not known", op_name(term->code));
  plan->cost++;
  return plan_operands(plan, term, &(Signature){0}, form);
}

static bool plan_opcode(Plan *plan, const Term *term, Form need, Form preference) {
  Opcode op = (Opcode)term->code;
  if (op == OpPhi || op_is(op, TRAIT_GLOBAL | TRAIT_VARIABLE) || op == OpFunction || op == OpFunctionParameter ||
      op == OpExtInst || !can_use_opcode(plan, op))
    return reject(plan, "%s cannot be used here", op_name(op));
  Form want = form_merge(limit_form(plan->module, term->limit), need);
  Form aggregate;
  Signature signature = signature_for(plan, term, want, &aggregate);
  if (!signature.roles) return plan_plain_opcode(plan, term, want);

  char role = signature.roles[0];
  Form from_user = principal_form(role, want);
  Form principal = from_operands(plan, term, &signature, FROM_VALUES);
  if (term->limit && principal.kind == FORM_INT && !signature.domain.sign && from_user.sign)
    principal.sign = from_user.sign;
  principal = form_merge(form_merge(principal, from_user), from_operands(plan, term, &signature, FROM_CONSTANTS));
  if (role == 'T' && principal.kind == preference.kind) principal = form_merge(principal, preference);
  principal = form_merge(principal, from_operands(plan, term, &signature, FROM_DEFAULTS));
  principal = with_defaults(plan, principal);
  char name[32];
  if (!form_is_complete(principal) || !signature_allows(plan->module, &signature, principal) ||
      (op == OpSelect && principal.other && !type_allows(plan->module, principal.other, ROLE_SELECT)) ||
      (op == OpSelect && principal.columns > 1 && plan->module->version < SPIRV_VERSION(1, 4)))
    return reject(plan, "%s does not take %s", op_name(op), plan->problem ? form_name(principal, name) : "");
  if (!plan_operands(plan, term, &signature, principal)) return false;

  TermPlan *planned = plan_of(plan, term);
  Form form = form_merge(role_form(role, principal), want);
  if (op == OpBitcast) form = bitcast_form(form, principal);
  if (!form.kind) return reject(plan, "the type of %s is not known; write it as in Bitcast<u32>(x)", op_name(op));
  if (role != 'T' && form.kind == preference.kind) form = form_merge(form, preference);
  planned->own = form = with_defaults(plan, form_merge(form, principal));
  if (!form_fits(without_sign(form), without_sign(limit_form(plan->module, term->limit))))
    return mismatch(plan, form, want);
  if (signature.flags & CHANGES_WIDTH && form_fits(principal, op == OpBitcast ? form : without_sign(form))) {
    planned->elided = true;
    planned->own = principal;
    return true;
  }
  if (op == OpBitcast && !is_valid_bitcast(plan->module, form, principal)) return mismatch(plan, principal, form);
  if (!can_compute_in(plan, form) || !can_compute_in(plan, principal))
    return reject(plan, "the module cannot compute %s in that type", op_name(op));
  plan->cost += !planned->constant;
  return true;
}

/* `preference` settles what neither `need` nor the term does. */
static bool plan_term(Plan *plan, const Term *term, Form need, Form preference) {
  TermPlan *planned = plan_of(plan, term);
  *planned = (TermPlan){0};
  const Inst *value = named_value(plan, term);
  if (value) {
    planned->own = form_of(value->type);
    planned->constant = is_constant(value);
  } else if (!(term->kind == TERM_OPCODE ? plan_opcode : plan_constant)(plan, term, need, preference)) {
    return false;
  }
  planned->needed = planned->own;
  if (form_fits(planned->own, need)) return form_is_complete(planned->own) || mismatch(plan, planned->own, need);
  if (planned->own.kind == FORM_INT && need.sign) planned->needed.sign = need.sign;
  if (planned->own.lanes == 1 && need.lanes) planned->needed.lanes = need.lanes;
  if (!form_fits(planned->needed, need) || !can_compute_in(plan, planned->needed))
    return mismatch(plan, planned->own, need);
  if (!planned->constant)
    plan->cost += (planned->needed.sign != planned->own.sign) + (planned->needed.lanes != planned->own.lanes);
  return true;
}

bool plan_result(Plan *plan, Inst *type) {
  plan->cost = 0;
  return plan_term(plan, plan->result, type ? form_of(type) : (Form){0}, (Form){0});
}

static Inst *convert(Builder *b, Inst *value, Form from, Form to) {
  Module *m = b->module;
  Value lanes;
  if (from.sign == to.sign && from.lanes == to.lanes) return value;
  if (is_constant(value) && value_from_constant(value, &lanes)) {
    if (from.lanes != to.lanes) lanes = value_splat(form_shape(to), lanes.lanes[0]);
    return constant_from_value(m, form_type(m, to), &lanes);
  }
  if (from.sign != to.sign) {
    from.sign = to.sign;
    value = EMIT(b, OpBitcast, form_type(m, from), ID(value));
  }
  if (from.lanes == to.lanes) return value;
  Inst *copies[VALUE_LANES];
  for (uint32_t i = 0; i < to.lanes; i++) copies[i] = value;
  return emit_ids(b, OpCompositeConstruct, form_type(m, to), copies, to.lanes);
}

static Inst *emit_term(const Plan *plan, Builder *b, const Term *term);

static Inst *emit_opcode(const Plan *plan, Builder *b, const Term *term) {
  const TermPlan *planned = &plan->terms[term - plan->result];
  if (planned->elided) return emit_term(plan, b, first_operand(term));
  Operand operands[MAX_TERMS];
  uint32_t i;
  for_each_operand(operand, i, term) {
    uint64_t word = 0;
    if (plan->terms[operand - plan->result].literal) is_literal_index(plan, operand, &word);
    operands[i] = plan->terms[operand - plan->result].literal ? WORD(word) : ID(emit_term(plan, b, operand));
  }
  Inst *type = form_type(b->module, planned->own);
  if (term->code == OpUndef) return make_undef(b->module, type);
  return emit(b, (Opcode)term->code, type, operands, term->count);
}

static Inst *emit_term(const Plan *plan, Builder *b, const Term *term) {
  const TermPlan *planned = &plan->terms[term - plan->result];
  Inst *value = named_value(plan, term);
  bool computed = !value || term != plan->result;
  if (plan->may_declare && computed && has_unusual_width(planned->own))
    add_capability(b->module, width_capability(planned->own));
  if (term->kind == TERM_OPCODE) {
    value = emit_opcode(plan, b, term);
  } else if (!value && planned->own.kind == FORM_OTHER) {
    value = make_null(b->module, planned->own.other);
  } else if (!value) {
    Value lanes;
    compute_constant(plan->bindings, term, planned->own, &lanes);
    value = constant_from_value(b->module, form_type(b->module, planned->own), &lanes);
  }
  return convert(b, value, planned->own, planned->needed);
}

Inst *emit_result(const Plan *plan, Builder *b) { return emit_term(plan, b, plan->result); }
