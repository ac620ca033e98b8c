/* Decides whether a rule that matches may fire, builds its result, and passes the decorations on. */
#include "analysis/flow.h"
#include "analysis/verify.h"
#include "rules/match.h"
#include "rules/result.h"
#include "rules/state.h"
#include "rules/tensors.h"

typedef struct Firing {
  RuleRun *run;
  RuleSet *set;
  uint32_t index;
  const Rule *rule;
  const Term *pattern;
  Inst *root;
  Match match;
} Firing;

/* The instructions that the pattern's opcodes stand for. */
#define for_each_matched(inst, f)                                                                                      \
  for (uint32_t inst##_at = 0; inst##_at < (f)->pattern->size; inst##_at++)                                            \
    for (const Inst *inst = (f)->pattern[inst##_at].kind == TERM_OPCODE ? (f)->match.at[inst##_at]->def : NULL; inst;  \
         inst = NULL)

static const FloatControls *controls_of(RuleRun *run) {
  if (!run->controls) run->controls = current_controls(run->module);
  return run->controls;
}

static bool changes_conversion(const Inst *inst) {
  return has_decoration(inst, DecorationFPRoundingMode) || has_decoration(inst, DecorationSaturatedConversion) ||
         has_decoration(inst, DecorationSaturatedToLargestFloat8NormalConversionEXT);
}

static bool has_freedoms(const Firing *f) {
  for_each_matched(inst, f) {
    if (must_stay_exact(inst)) return false;
    if (f->set->host || !float_widths(inst)) continue;
    if (f->rule->freedoms & ~float_freedoms(controls_of(f->run), inst)) return false;
  }
  return true;
}

/* Poison in the operand that a select passes over does not reach its result. It would reach that of an OpLogicalAnd. */
static bool may_shield_poison(const Firing *f) { return f->root->op == OpSelect && f->run->module->may_hold_poison; }

/* A device may round the new form differently, and another shader with the same expression may have other uses. */
static bool rounds_by_context(const Firing *f) {
  if (f->set->host || !f->rule->guard || !float_widths(f->root)) return false;
  const Term *guard = term_at(f->set, f->rule->guard);
  for (const Term *term = guard; term < guard + guard->size; term++)
    if (term->kind == TERM_QUERY && term->code == ASK_SINGLE_USE) return true;
  return false;
}

static bool decorations_allow(const Firing *f) {
  for_each_matched(inst, f) {
    if (f->rule->result && changes_conversion(inst)) return false;
    /* The built-in rules are checked under IEEE 754's defaults alone. */
    if (!f->set->host && float_widths(inst) && float_widths(inst) & controls_of(f->run)->unusual) return false;
  }
  if (!f->rule->freedoms && !rounds_by_context(f)) return true;
  /* Stale marks are no reason to decline, but missing freedoms are, and cost less to find. */
  if (!f->set->host && !(f->root->flags & INST_FEEDS_INVARIANT) && !has_freedoms(f)) return false;
  require_invariant_marks(f->run);
  return has_freedoms(f);
}

/* How often `tree` uses what the term at `position` of the pattern binds. */
static uint32_t times_named(const Term *tree, uint32_t position) {
  uint32_t count = 0;
  for (const Term *term = tree; term < tree + tree->size; term++) {
    if (term->kind == TERM_QUERY) term += term->size - 1;
    else count += term_is_name(term) && term->low == position;
  }
  return count;
}

/* Each use of an OpUndef may see other bits, so a result may not use one more often than the pattern did. */
static bool repeats_undef(const Firing *f, const Term *result) {
  for (uint32_t i = 1; i < f->pattern->size; i++) {
    const Inst *value = f->match.at[i]->def;
    if (value && is_undef(value) && times_named(result, i) > MAX(times_named(f->pattern, i), 1)) return true;
  }
  return false;
}

/* How many of the matched instructions die with the root. */
static uint32_t freed_count(const Firing *f, const Term *result) {
  uint32_t count = 1;
  for (uint32_t i = 1; i < f->pattern->size; i++) {
    const Term *term = &f->pattern[i];
    if (term->kind != TERM_OPCODE) continue;
    const Inst *inst = f->match.at[i]->def;
    if (inst_block(inst) && has_one_use(inst) && !(term->name && times_named(result, i))) count++;
    else i += term->size - 1;
  }
  return count;
}

/* A test seldom has a precision of its own, so what it looks at tells. */
static bool is_relaxed_test(const Inst *inst) {
  if (!type_is_bool(inst->type)) return false;
  for_each_arg(arg, inst)
    if (arg->parent && !type_is_bool(arg->type) && !(arg->flags & INST_RELAXED)) return false;
  return true;
}

/* What is new keeps the restrictions of any matched instruction, and the licences of all. */
static void inherit_decorations(const Firing *f, Inst *first, const Inst *value) {
  Module *m = f->run->module;
  uint32_t any = 0;
  uint32_t all = UINT32_MAX;
  uint32_t mode = UINT32_MAX;
  bool has_mode = false;
  for_each_matched(inst, f) {
    any |= inst->flags;
    if (inst == f->root || !is_relaxed_test(inst)) all &= inst->flags;
    has_mode |= has_decoration(inst, DecorationFPFastMathMode);
  }
  if (has_mode) {
    for_each_matched(inst, f) {
      uint32_t implied = float_widths(inst) ? float_freedoms(controls_of(f->run), inst) : UINT32_MAX;
      mode &= decoration_word(inst, WHOLE, DecorationFPFastMathMode, implied);
    }
  }
  for (Inst *inst = first; inst != f->root; inst = inst->next) {
    inst->flags |= any & INST_FEEDS_INVARIANT;
    if (!(any & INST_DECORATED) || !inst->type) continue;
    if (all & INST_RELAXED && inst->op != OpBitcast && lane_form(inst->type).width == 32 &&
        type_width(f->root->type) == 32)
      decorate(m, inst, WHOLE, DecorationRelaxedPrecision, NULL, 0);
    if (any & INST_NON_UNIFORM && inst == value) decorate(m, inst, WHOLE, DecorationNonUniform, NULL, 0);
    if (!float_widths(inst) || inst->op == OpLoad || has_decoration(inst, DecorationFPFastMathMode)) continue;
    if (any & INST_NO_CONTRACTION) decorate(m, inst, WHOLE, DecorationNoContraction, NULL, 0);
    else if (has_mode && !(inst->flags & INST_NO_CONTRACTION))
      decorate(m, inst, WHOLE, DecorationFPFastMathMode, OPERANDS(WORD(mode)));
  }
}

static Inst *build_result(const Firing *f, Builder *b, char *problem) {
  const Term *result = term_at(f->set, f->rule->result);
  Bindings bindings = {&f->match};
  Plan plan;
  plan.module = b->module;
  plan.bindings = &bindings;
  plan.result = result;
  plan.may_declare = f->set->host != NULL;
  plan.problem = problem;
  if (repeats_undef(f, result) || !plan_result(&plan, f->root->type)) return NULL;
  if (!f->set->host && plan.cost > 1 && plan.cost > freed_count(f, result)) return NULL;
  return emit_as_type(b, emit_result(&plan, b), f->root->type);
}

static void remove_emitted(Module *m, const Inst *before, const Inst *root) {
  while (root->prev != before) inst_remove(m, root->prev);
}

/* While a pass folds branches, dominance is not current; the verifier has the last word after it. */
static bool is_at_hand(const Firing *f, const Inst *value, const Inst *at) {
  const Function *fn = inst_function(value);
  if (!fn) return true;
  if (fn != f->run->fn || value == f->root) return false;
  if (inst_block(value) == inst_block(at)) return inst_precedes(value, at);
  return !fn->flow_current || available_at(value, at);
}

/* The built-in rules are checked beforehand. A user's are checked as they fire, before a pass sees what they made. */
static void vet_result(const Firing *f, const Inst *before, const Inst *value) {
  Module *m = f->run->module;
  Inst *first = before ? before->next : inst_block(f->root)->body.first;
  Fault fault = {0};
  const char *reason = NULL;
  if (value->type != f->root->type) reason = "its result is not of the type of the instruction that it replaces";
  else if (!is_at_hand(f, value, f->root)) reason = "its result is not available at the instruction that it replaces";
  for (Inst *inst = first; inst != f->root && !reason; inst = inst->next) {
    for_each_arg(arg, inst)
      if (!is_at_hand(f, arg, inst))
        reason = "it uses a value that is not available there, or the one that it replaces";
    if (!reason && !verify_instruction(m, inst, &fault)) reason = fault.reason;
  }
  if (reason) {
    const char *op = fault.inst ? op_name(inst_op(fault.inst)) : "";
    remove_emitted(m, before, f->root);
    fail(&m->errors, "rule '%s': %s%s%s", rule_name(f->set, f->index), op, *op ? ": " : "", reason);
  }
  f->set->host->fired(f->set, first, f->root);
}

static Inst *fire(Firing *f, char *problem) {
  Module *m = f->run->module;
  const RuleHost *host = f->set->host;
  if (is_skipped(m, rule_name(f->set, f->index))) return NULL;
  if ((!host && may_shield_poison(f)) || !decorations_allow(f)) return NULL;
  if (f->rule->flags & RULE_HAS_WHERE && !host->where(f->set, f->index, &f->match)) return NULL;

  Inst *before = f->root->prev;
  Builder b = builder_before(m, f->root);
  Inst *value = f->rule->result ? build_result(f, &b, problem) : host->rewrite(f->set, f->index, &f->match, &b);
  if (!value || value == f->root) {
    remove_emitted(m, before, f->root);
    return NULL;
  }
  if (value->type != f->root->type && type_is_int(value->type) &&
      form_fits(form_of(value->type), without_sign(form_of(f->root->type))))
    value = EMIT(&b, OpBitcast, f->root->type, ID(value));
  if (host) vet_result(f, before, value);
  inherit_decorations(f, before ? before->next : inst_block(f->root)->body.first, value);
  record_firing(f->run, rule_name(f->set, f->index), f->rule->freedoms != 0);
  return value;
}

Inst *apply_some_rules(RuleRun *run, RuleSet *set, uint32_t first, uint32_t end, Inst *inst, char *problem) {
  Operand root = ID(inst);
  Firing f;
  f.run = run;
  f.set = set;
  f.root = inst;
  for (Attempt at = {first, 0}; find_match(run->module, set, &root, end, &at, &f.match); at.swaps++) {
    f.index = at.rule;
    f.rule = rule_at(set, at.rule);
    f.pattern = term_at(set, f.rule->pattern);
    Inst *value = fire(&f, problem);
    if (value) return value;
  }
  return NULL;
}

__attribute__((noinline)) static Inst *apply_given_rules(RuleRun *run, Inst *inst) {
  for (uint32_t i = 0; i < run->set_count; i++) {
    RuleSet *set = run->sets[i];
    Inst *value = may_match(set, inst) ? apply_some_rules(run, set, 0, rule_count(set), inst, NULL) : NULL;
    if (value) return value;
  }
  return NULL;
}

Inst *apply_rules(RuleRun *run, Inst *inst) {
  if (!inst->type) return NULL;
  Inst *value = run->set_count ? apply_given_rules(run, inst) : NULL;
  if (value || !run->builtin) return value;
  if (inst->op >= TOSA_ARGMAX && inst->op <= TOSA_RESCALE) return apply_tensor_rules(run, inst);
  RuleSet set = builtin_rules();
  const uint32_t *defaults = controls_of(run)->defaults;
  set.exact_only = !(defaults[0] | defaults[1] | defaults[2]) && !has_decoration(inst, DecorationFPFastMathMode);
  return may_match(&set, inst) ? apply_some_rules(run, &set, 0, rule_count(&set), inst, NULL) : NULL;
}

Inst *build_expression(Builder *b, const RuleSet *set, const Operand *values, Inst *type) {
  const Rule *rule = rule_at(set, 0);
  Match match;
  for (uint32_t i = 1; i < term_at(set, rule->pattern)->size; i++) match.at[i] = &values[i - 1];
  char problem[PROBLEM_SIZE];
  Plan plan = {b->module, &(Bindings){&match}, term_at(set, rule->result), .may_declare = true, .problem = problem};
  if (!plan_result(&plan, type)) fail(&b->module->errors, "'%.200s': %s", rule_name(set, 0), problem);
  return emit_result(&plan, b);
}
