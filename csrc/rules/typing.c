/* Types are chosen from the root down, at random where an opcode leaves a choice, and a dead end is thrown away. */
#include "rules/typing.h"

#include "rules/samples.h"
#include "rules/signature.h"

enum { ATTEMPTS = 6000, UNIFORM_ATTEMPTS = 480, MAX_SCALAR_TYPINGS = 96, MAX_VECTOR_TYPINGS = 24, MAX_VARIANTS = 3 };

typedef struct Chooser {
  const Module *module;
  const Term *pattern;
  Typing typing;
  uint64_t random;
  Form theme;   /* What is chosen wherever it may be. */
  bool uniform; /* Otherwise it is chosen only half the time. */
} Chooser;

static uint32_t pick(Chooser *c, uint32_t count) { return random_below(&c->random, count); }
static bool follows_theme(Chooser *c) { return c->uniform || pick(c, 2); }

static Form complete(Chooser *c, Form form, uint32_t flags) {
  if (!form.kind) form.kind = follows_theme(c) ? c->theme.kind : (uint8_t)(FORM_BOOL + pick(c, 3));
  if (!form.width)
    form.width = form.kind == FORM_BOOL ? 1 : follows_theme(c) ? c->theme.width : (uint8_t)(8 << pick(c, 4));
  if (form.kind == FORM_FLOAT && form.width == 8) form.width = 16;
  if (form.kind == FORM_INT && !form.sign)
    form.sign = follows_theme(c) ? c->theme.sign : (uint8_t)(SIGN_SIGNED + pick(c, 2));
  if (form.kind == FORM_INT && !c->module->structured) form.sign = SIGN_UNSIGNED;
  bool needs_lanes = flags & (ONLY_VECTORS | ONLY_MATRICES);
  if (!form.lanes && !c->uniform && pick(c, 4) == 0) form.lanes = (uint8_t)(2 + pick(c, 3));
  if (!form.lanes) form.lanes = c->theme.lanes > 1 || !needs_lanes ? c->theme.lanes : (uint8_t)(2 + pick(c, 3));
  if (!form.columns) form.columns = flags & ONLY_MATRICES ? (c->uniform ? form.lanes : (uint8_t)(2 + pick(c, 3))) : 1;
  return form;
}

/* Something else with as many bits. */
static bool choose_bitcast_source(Chooser *c, Form result, Form *source) {
  *source =
      (Form){(uint8_t)(FORM_INT + pick(c, 2)), .width = follows_theme(c) ? result.width : (uint8_t)(8 << pick(c, 4))};
  if (source->kind == FORM_INT) source->sign = (uint8_t)(SIGN_SIGNED + pick(c, 2));
  *source = complete(c, *source, 0);
  uint32_t bits = (uint32_t)result.width * result.lanes;
  source->lanes = (uint8_t)(bits / source->width);
  return result.kind != FORM_BOOL && bits % source->width == 0 && source->lanes <= 4 && !form_fits(*source, result);
}

static bool choose(Chooser *c, const Term *term, Form need, uint32_t flags);

static bool choose_operands(Chooser *c, const Term *term, const Signature *signature, Form principal) {
  const Term *operand = first_operand(term);
  uint32_t sources = 0;
  uint8_t inner = (uint8_t)(2 + pick(c, 3));
  for (uint32_t i = 0; i < term->count; i++, operand = next_operand(operand)) {
    char role = operand_role(signature, i);
    Form need = role_form(role, principal);
    if (role == 'C' && !follows_theme(c)) need.lanes = 1;
    if (role == 'p' && term->code != OpVectorShuffle) need.lanes = 1;
    if (role == 'l' || role == 'g') need = form_merge(need, (Form){.lanes = inner, .columns = inner});
    if (role == 'L') {
      uint32_t values = sources ? sources : principal.lanes;
      c->typing.forms[operand - c->pattern] = (Form){.lanes = (uint8_t)values};
      if (operand->kind == TERM_OPCODE || (operand->kind == TERM_INTEGER && operand->low >= values)) return false;
    } else if (!choose(c, operand, need, role == 'p' && term->code == OpVectorShuffle ? ONLY_VECTORS : 0)) {
      return false;
    }
    if (role == 'p') sources += c->typing.forms[operand - c->pattern].lanes;
  }
  return true;
}

static bool choose_opcode(Chooser *c, const Term *term, Form need, Form *form) {
  Signature signature = signature_of((Opcode)term->code);
  char role = signature.roles[0];
  Form principal = form_merge(signature.domain, principal_form(role, need));
  if (term->code == OpCompositeConstruct || term->code == OpConstantComposite) principal.lanes = (uint8_t)term->count;
  if (term->code == OpVectorShuffle) principal.lanes = (uint8_t)(term->count - 2);
  principal = complete(c, principal, signature.flags);
  *form = complete(c, form_merge(role_form(role, principal), need), 0);
  if (term->code == OpBitcast && !choose_bitcast_source(c, *form, &principal)) return false;
  if (term->code != OpBitcast && signature.flags & CHANGES_WIDTH && form->width == principal.width) return false;
  return principal.lanes <= 4 && signature_allows(c->module, &signature, principal) &&
         choose_operands(c, term, &signature, principal);
}

static bool choose(Chooser *c, const Term *term, Form need, uint32_t flags) {
  uint32_t position = (uint32_t)(term - c->pattern);
  Form *form = &c->typing.forms[position];
  Form wanted = form_merge(need, limit_form(c->module, term->limit));
  if (term->kind == TERM_BOOLEAN) wanted = form_merge(wanted, (Form){FORM_BOOL});
  if (limit_shape(term->limit) == LIMIT_MATRIX) flags |= ONLY_MATRICES;
  if (term->kind == TERM_OPCODE) {
    if (!choose_opcode(c, term, wanted, form)) return false;
  } else {
    *form = term_is_name(term) && term->low != position ? c->typing.forms[term->low] : complete(c, wanted, flags);
  }
  if (!form->kind || (flags & ONLY_VECTORS && form->lanes < 2) || (form->columns > 1 && form->kind != FORM_FLOAT))
    return false;
  return form_fits(*form, need) && form_within_limit(c->module, *form, term->limit);
}

static bool alike(const Typing *a, const Typing *b, uint32_t size, bool with_signs) {
  for (uint32_t i = 0; i < size; i++)
    if (!form_fits(a->forms[i], with_signs ? b->forms[i] : without_sign(b->forms[i]))) return false;
  return true;
}

static bool has_vectors(const Typing *typing, uint32_t size) {
  for (uint32_t i = 0; i < size; i++)
    if (typing->forms[i].kind && typing->forms[i].lanes > 1) return true;
  return false;
}

static bool is_wanted(const TypingVec *list, Typing *typing, uint32_t size) {
  uint32_t variants = 0;
  uint32_t of_its_shape = 0;
  bool vectors = has_vectors(typing, size);
  for (uint32_t i = 0; i < list->count; i++) {
    if (alike(&list->items[i], typing, size, true)) return false;
    variants += alike(&list->items[i], typing, size, false);
    of_its_shape += has_vectors(&list->items[i], size) == vectors;
  }
  typing->is_variant = variants > 0;
  if (vectors) return !variants && of_its_shape < MAX_VECTOR_TYPINGS;
  /* Variants may not crowd out the mixtures of widths. */
  return variants < MAX_VARIANTS && of_its_shape < (variants ? MAX_SCALAR_TYPINGS / 3 : MAX_SCALAR_TYPINGS);
}

Opcode list_typings(const Module *m, const Term *pattern, Arena *arena, TypingVec *out) {
  for (const Term *term = pattern; term < pattern + pattern->size; term++)
    if (term->kind == TERM_OPCODE && !signature_of((Opcode)term->code).roles) return (Opcode)term->code;
  Chooser c = {m, pattern};
  for (uint32_t i = 0; i < ATTEMPTS; i++) {
    c.uniform = i < UNIFORM_ATTEMPTS;
    /* 32 bits come first, so that a counter-example is of the commonest type if it can be. */
    uint8_t width = (uint8_t)(8 << (i / 2 + 2) % 4);
    uint8_t lanes = (uint8_t)(i / 24 % 2 ? 2 + (i / 48 + i / 2) % 3 : 1);
    c.theme = (Form){(uint8_t)(FORM_BOOL + (i / 8 + 1) % 3), (uint8_t)(SIGN_SIGNED + (i + (lanes > 1) * i / 2) % 2),
                     width, lanes};
    if (choose(&c, pattern, (Form){0}, 0) && is_wanted(out, &c.typing, pattern->size)) vec_push(arena, out, c.typing);
  }
  return OpNop;
}
