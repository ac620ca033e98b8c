/* For each typing, the constants are chosen first and the rule is fired; then the other inputs vary. */
#include "rules/check.h"

#include <inttypes.h>
#include <math.h>

#include "rules/match.h"
#include "rules/result.h"
#include "rules/samples.h"
#include "rules/trial.h"
#include "rules/typing.h"
#include "support/bits.h"

enum { EXHAUSTIVE_BITS = 16, RANDOM_TRIALS = 12000, FIRINGS = 600, TRIES_PER_FIRING = 40, TRIALS_PER_FIRING = 12 };
/* A user's rules are few, and get more trials each. */
enum { USER_EFFORT = 8, REMEMBERED = 8 };

/* A name in the pattern. */
typedef struct Input {
  Form form;
  Edges edges;
  Value value;
  Inst *parameter;                 /* NULL for a constant or a literal. */
  uint64_t remembered[REMEMBERED]; /* First lanes with which the rule fired, from which vectors are made up. */
} Input;

typedef struct Inputs {
  Input *items[MAX_PATTERN_TERMS];
  uint32_t count, bits;
} Inputs;

typedef struct Checker {
  Module *module;
  RuleSet *set;
  uint32_t index;
  const Rule *rule;
  const Term *pattern;
  Text *report;
  uint64_t random;
  bool matched, fired, judged, failed;
  char problem[PROBLEM_SIZE];

  /* For the current typing. */
  const Typing *typing;
  Function *fn;
  Inputs constants, variables;
  Input *inputs[MAX_PATTERN_TERMS];
  Operand operands[MAX_PATTERN_TERMS];
  uint32_t firings;
  Arena *trial_arena;
  NodeMap *values;
} Checker;

static uint32_t pick(Checker *c, uint32_t count) { return random_below(&c->random, count); }
static bool is_approximate(const Checker *c) { return c->rule->freedoms & FREEDOMS_OF_ROUNDING; }

static void show_lane(Text *text, Form form, uint64_t bits) {
  double real = form.kind == FORM_FLOAT ? float_from_bits(float_shape(form.width), bits) : 0;
  if (form.kind == FORM_BOOL) text_add(text, bits ? "true" : "false");
  else if (isnan(real)) text_add(text, "nan");
  else if (form.kind == FORM_FLOAT) text_format(text, "%.*g", form.width == 64 ? 17 : 9, real);
  else if (form.sign == SIGN_SIGNED) text_format(text, "%" PRId64, sign_extend(bits, form.width));
  else text_format(text, "%" PRIu64, bits);
}

static void show_value(Text *text, Form form, const Value *value) {
  for (uint32_t i = 0; i < value->shape.lanes; i++) {
    text_add(text, i ? ", " : value->shape.lanes > 1 ? "(" : "");
    if (value->undefined >> i & 1) text_add(text, "undefined");
    else show_lane(text, form, value->lanes[i]);
  }
  if (value->shape.lanes > 1) text_add_char(text, ')');
}

static void report_counter_example(Checker *c, const Trial *trial, Judgement judgement) {
  Text *text = c->report;
  char name[32];
  const char *separator = " with ";
  text_add(text, "is wrong:");
  for (uint32_t i = 0; i < c->pattern->size; i++) {
    const Input *input = c->inputs[i];
    if (!input) continue;
    text_format(text, "%s%s = ", separator, c->pattern[i].name ? c->set->text + c->pattern[i].name : "_");
    show_value(text, input->form, input->parameter ? map_get(c->values, c->operands[i].def) : &input->value);
    if (input->form.kind > FORM_BOOL) text_format(text, " (%s)", form_name(input->form, name));
    separator = ", ";
  }
  text_add(text, " the original is ");
  show_value(text, c->typing->forms[0], trial->before);
  if (trial->failed) {
    text_format(text, ", but the result's %s is undefined", op_name(inst_op(trial->failed)));
    return;
  }
  text_add(text, ", but the result is ");
  show_value(text, c->typing->forms[0], trial->after);
  if (judgement == JUDGED_UNDEFINED && !trial->after->undefined) text_add(text, " on some devices only");
}

static void judge(Checker *c, Trial *trial, Judgement judgement) {
  c->judged |= judgement == JUDGED_SAME;
  if (judgement <= JUDGED_NOTHING) return;
  c->failed = true;
  if (judgement != JUDGED_UNSUPPORTED) report_counter_example(c, trial, judgement);
  else text_format(c->report, "cannot be checked: %s cannot be evaluated", op_name(inst_op(trial->failed)));
}

/* Rounding noise is only bounded for numbers of a moderate size. */
static void set_lane(Checker *c, Input *input, uint32_t lane, uint64_t bits) {
  if (!input->form.kind) bits %= input->form.lanes;
  if (input->form.kind == FORM_FLOAT && is_approximate(c)) {
    uint32_t range = input->form.width == 16 ? 2 : input->parameter ? 4 : 16;
    double size = fabs(float_from_bits(input->value.shape, bits));
    if (size != 0 && !(size >= ldexp(1, -(int)range) && size <= ldexp(1, (int)range)))
      bits = moderate_float(&c->random, input->form, range);
  }
  input->value.lanes[lane] = bits;
}

static uint32_t lane_bits(const Input *input) { return input->form.kind ? input->form.width : 3; }

/* Spreads the bits of `number` over all the lanes. */
static void set_by_number(Checker *c, const Inputs *inputs, uint32_t number) {
  for (uint32_t i = 0; i < inputs->count; i++) {
    Input *input = inputs->items[i];
    for (uint32_t lane = 0; lane < input->value.shape.lanes; lane++, number >>= lane_bits(input))
      set_lane(c, input, lane, number & low_bits(lane_bits(input)));
  }
}

/* How many combinations of edges there are, or 0 if that is more than `limit`. */
static uint32_t edge_combinations(const Inputs *inputs, uint32_t limit) {
  uint64_t count = 1;
  for (uint32_t i = 0; i < inputs->count && count <= limit; i++) count *= inputs->items[i]->edges.count;
  return count <= limit ? (uint32_t)count : 0;
}

/* The first lanes take a combination of edges. In variables, the others take later edges. */
static void set_by_edges(Checker *c, const Inputs *inputs, uint32_t number) {
  for (uint32_t i = 0; i < inputs->count; i++) {
    Input *input = inputs->items[i];
    for (uint32_t lane = 0; lane < input->value.shape.lanes; lane++)
      set_lane(c, input, lane,
               input->edges.bits[(number + (input->parameter ? lane * (i + 1) : 0)) % input->edges.count]);
    number /= input->edges.count;
  }
}

static uint64_t sample(Checker *c, const Input *input, uint32_t lane) {
  if (!input->form.kind) return next_random(&c->random);
  const Inputs *others = input->parameter && pick(c, 3) == 0 ? &c->variables : &c->constants;
  const Input *other = others->count && pick(c, 3) == 0 ? others->items[pick(c, others->count)] : input;
  if (other == input || other->form.kind != input->form.kind)
    return random_lane(&c->random, input->form, &input->edges);
  return related_lane(&c->random, input->form, other->value.lanes[lane % other->value.shape.lanes]);
}

static void set_at_random(Checker *c, const Inputs *inputs) {
  for (uint32_t i = 0; i < inputs->count; i++) {
    Input *input = inputs->items[i];
    for (uint32_t lane = 0; lane < input->value.shape.lanes; lane++) set_lane(c, input, lane, sample(c, input, lane));
  }
}

/* A guard must hold in every lane, which unrelated lanes seldom manage. */
static void set_constants_at_random(Checker *c) {
  set_at_random(c, &c->constants);
  uint32_t style = pick(c, 3);
  for (uint32_t lane = 1; style && lane < VALUE_LANES; lane++) {
    uint32_t memory = c->firings && style == 1 ? pick(c, MIN(c->firings, REMEMBERED)) : REMEMBERED;
    for (uint32_t i = 0; i < c->constants.count; i++) {
      Input *input = c->constants.items[i];
      if (lane < input->value.shape.lanes)
        input->value.lanes[lane] = memory < REMEMBERED ? input->remembered[memory] : input->value.lanes[0];
    }
  }
}

/* Something for known bits to find. */
static Inst *emit_masked(Checker *c, Builder *b, const Input *input) {
  Inst *type = input->parameter->type;
  uint64_t keep =
      pick(c, 2) ? low_bits(pick(c, input->form.width + 1U)) : random_lane(&c->random, input->form, &input->edges);
  uint64_t set = pick(c, 3) ? 0 : random_lane(&c->random, input->form, &input->edges);
  Inst *masked = EMIT(b, OpBitwiseAnd, type, ID(input->parameter), ID(make_constant(c->module, type, keep)));
  return EMIT(b, OpBitwiseOr, type, ID(masked), ID(make_constant(c->module, type, set)));
}

/* Sets c->operands for `term` and its tree. False if one of its numbers does not exist in this typing. */
static bool emit_pattern(Checker *c, Builder *b, const Term *term) {
  uint32_t position = (uint32_t)(term - c->pattern);
  Form form = c->typing->forms[position];
  const Input *input = c->inputs[position];
  Inst *type = form.kind ? form_type(c->module, form) : NULL;
  Operand *out = &c->operands[position];
  if (term->kind == TERM_OPCODE) {
    Operand operands[MAX_PATTERN_TERMS];
    const Term *operand = first_operand(term);
    for (uint32_t i = 0; i < term->count; i++, operand = next_operand(operand)) {
      if (!emit_pattern(c, b, operand)) return false;
      operands[i] = c->operands[operand - c->pattern];
    }
    Opcode op = (Opcode)term->code;
    bool global = op == OpUndef || op == OpConstantComposite;
    *out = ID(global ? intern(c->module, op, type, operands, term->count) : emit(b, op, type, operands, term->count));
  } else if (term_is_number(term)) {
    uint64_t bits = 0;
    if (type && !number_to_lane(number_of_term(term), form, &bits)) return false;
    Value value = value_splat(form_shape(form), bits);
    *out = type ? ID(constant_from_value(c->module, type, &value)) : WORD(term->low);
  } else if (!input) {
    *out = c->operands[term->low];
  } else if (!input->parameter) {
    *out = type ? ID(constant_from_value(c->module, type, &input->value)) : WORD(input->value.lanes[0]);
  } else {
    *out = ID(c->rule->flags & RULE_USES_KNOWN_BITS && form.kind == FORM_INT ? emit_masked(c, b, input)
                                                                             : input->parameter);
  }
  return true;
}

static void vary_inputs(Checker *c, Trial *trial, bool exhaustive, uint32_t random_trials) {
  uint32_t planned =
      exhaustive ? 1U << c->variables.bits : edge_combinations(&c->variables, MAX(2 * random_trials, MAX_EDGES));
  uint32_t total = exhaustive || !c->variables.count ? planned : planned + random_trials;
  for (uint32_t i = 0; i < total && !c->failed; i++) {
    if (i >= planned) set_at_random(c, &c->variables);
    else (exhaustive ? set_by_number : set_by_edges)(c, &c->variables, i);
    judge(c, trial, run_trial(trial));
  }
}

static void try_result(Checker *c, const Inst *first_made, const Inst *replacement, bool exhaustive,
                       uint32_t random_trials) {
  Trial trial = {module_modes(c->module), c->rule->freedoms};
  arena_reset(c->trial_arena);
  map_clear(c->values);
  for (uint32_t i = 0; i < c->variables.count; i++)
    map_put(c->values, c->variables.items[i]->parameter, &c->variables.items[i]->value);
  if (prepare_trial(&trial, c->trial_arena, entry_block(c->fn), c->values, first_made, c->operands[0].def, replacement))
    vary_inputs(c, &trial, exhaustive, random_trials);
  else judge(c, &trial, JUDGED_UNSUPPORTED);
  for (uint32_t i = 0; i < c->constants.count; i++)
    c->constants.items[i]->remembered[c->firings % REMEMBERED] = c->constants.items[i]->value.lanes[0];
  c->firings++;
  c->fired = true;
}

/* Fires the rule with the constants as they are. */
static void try_constants(Checker *c, bool exhaustive, uint32_t random_trials) {
  Module *m = c->module;
  Block *block = entry_block(c->fn);
  Builder b = builder_at_end(m, block);
  if (emit_pattern(c, &b, c->pattern) && inst_block(c->operands[0].def)) {
    Inst *root = c->operands[0].def;
    const Inst *before = root->prev;
    RuleRun run = rules_begin(m, c->fn, NULL, 0, false);
    Match match;
    c->matched = c->matched || find_match(m, c->set, &c->operands[0], c->index + 1, &(Attempt){c->index}, &match);
    const Inst *replacement =
        apply_some_rules(&run, c->set, c->index, c->index + 1, root, c->fired ? NULL : c->problem);
    if (replacement) try_result(c, before ? before->next : block->body.first, replacement, exhaustive, random_trials);
  }
  while (block->body.last->prev) inst_remove(m, block->body.last->prev);
  module_recycle(m);
}

static bool is_bound_as_constant(const Term *pattern, uint32_t position) {
  for (const Term *term = pattern; term < pattern + pattern->size; term++) {
    if (term->kind == TERM_CONSTANT && term->low == position) return true;
    bool holds_it = term < pattern + position && pattern + position < term + term->size;
    if (term->kind == TERM_OPCODE && term->code == OpConstantComposite && holds_it) return true;
  }
  return false;
}

/* Makes a function whose parameters are the pattern's variables. */
static void declare_inputs(Checker *c, Arena *arena) {
  Module *m = c->module;
  Inst *types[MAX_PATTERN_TERMS];
  c->constants = c->variables = (Inputs){0};
  for (uint32_t i = 0; i < c->pattern->size; i++) {
    c->inputs[i] = NULL;
    if (!term_is_name(&c->pattern[i]) || c->pattern[i].low != i) continue;
    Input *input = c->inputs[i] = NEW(arena, Input, 1);
    input->form = c->typing->forms[i];
    input->value.shape = input->form.kind ? form_shape(input->form) : int_shape(32);
    list_edges(c->set, c->rule, input->form.kind ? input->form : (Form){FORM_INT, .width = 3}, &input->edges);
    Inputs *group = !input->form.kind || is_bound_as_constant(c->pattern, i) ? &c->constants : &c->variables;
    if (group == &c->variables) types[group->count] = form_type(m, input->form);
    group->items[group->count++] = input;
    group->bits += lane_bits(input) * input->value.shape.lanes;
  }
  c->fn = add_function(m, type_function(m, type_void(m), types, c->variables.count));
  Builder b = builder_at_end(m, add_block(m, c->fn, NULL));
  emit(&b, OpReturn, NULL, NULL, 0);
  uint32_t i = 0;
  for_each_parameter(parameter, c->fn) c->variables.items[i++]->parameter = parameter;
}

static void check_typing(Checker *c, Arena *arena, uint32_t share) {
  declare_inputs(c, arena);
  c->firings = 0;
  uint32_t effort = c->set->host ? USER_EFFORT : 1;
  bool masked = c->rule->flags & RULE_USES_KNOWN_BITS;
  /* Signs only bear on how constants are read, and on where casts go. */
  bool exhaustive = c->constants.bits + c->variables.bits <= EXHAUSTIVE_BITS && !masked &&
                    (c->constants.count || !c->typing->is_variant);
  if (exhaustive || (!c->constants.count && !masked)) {
    for (uint32_t i = 0; i < 1U << c->constants.bits && !c->failed; i++) {
      set_by_number(c, &c->constants, i);
      try_constants(c, exhaustive, MAX(effort * RANDOM_TRIALS / share, 500));
    }
    return;
  }
  uint32_t wanted = MAX(effort * FIRINGS / share, 16);
  uint32_t planned = edge_combinations(&c->constants, c->typing->is_variant || share > 24 ? MAX_EDGES : effort * 700);
  for (uint32_t i = 0; i < planned && !c->failed; i++) {
    set_by_edges(c, &c->constants, i);
    try_constants(c, false, TRIALS_PER_FIRING / 2);
  }
  uint32_t goal = c->firings + wanted;
  for (uint32_t i = 0; i < wanted * TRIES_PER_FIRING && c->firings < goal && !c->failed; i++) {
    set_constants_at_random(c);
    try_constants(c, false, TRIALS_PER_FIRING);
  }
}

static bool needs_kernel(const Term *tree) {
  for (const Term *term = tree; term < tree + tree->size; term++) {
    if (term->kind != TERM_OPCODE) continue;
    const Requirement *need = &grammar_requirements[op_info((Opcode)term->code)->requirement];
    if (term->code >= OpenCL_acos && term->code <= OpenCL_u_mad_hi) return true;
    if (need->capability_count == 1 && grammar_numbers[need->capabilities] == CapabilityKernel) return true;
  }
  return false;
}

static void declare_module(const Checker *c) {
  static const uint32_t capabilities[] = {CapabilityMatrix,  CapabilityInt8,    CapabilityInt16, CapabilityInt64,
                                          CapabilityFloat16, CapabilityFloat64, CapabilityFMAKHR};
  Module *m = c->module;
  bool kernel = needs_kernel(c->pattern) || (c->rule->result && needs_kernel(term_at(c->set, c->rule->result)));
  m->version = SPIRV_VERSION(1, 6);
  m->options.fast_math = true;
  add_capability(m, kernel ? CapabilityKernel : CapabilityShader);
  for (size_t i = 0; i < COUNT_OF(capabilities); i++) add_capability(m, capabilities[i]);
  uint32_t model = kernel ? MemoryModelOpenCL : MemoryModelGLSL450;
  module_append(m, inst_create(m, OpMemoryModel, NULL, OPERANDS(WORD(AddressingModelLogical), WORD(model))));
}

static void explain_no_trials(const Checker *c) {
  const char *reason = "no values gave its original one definite, finite result";
  if (!c->matched) reason = c->rule->guard ? "its guard never held" : "its pattern never matched";
  else if (!c->fired && c->problem[0]) reason = c->problem;
  else if (!c->fired && c->rule->flags & RULE_HAS_WHERE) reason = "it never fired; its where function may never hold";
  else if (!c->fired) reason = "it never fired";
  text_format(c->report, "cannot be checked: %s", reason);
}

bool check_rule(Module *m, RuleSet *set, uint32_t index, Text *report) {
  Arena *scratch = scratch_open(m);
  Checker *c = NEW(scratch, Checker, 1);
  *c = (Checker){m, set, index, rule_at(set, index), term_at(set, rule_at(set, index)->pattern), report};
  c->values = map_new(scratch);
  c->trial_arena = scratch_open(m);
  declare_module(c);
  TypingVec typings = {0};
  Opcode unknown = list_typings(m, c->pattern, scratch, &typings);
  for (uint32_t i = 0; i < typings.count && !c->failed; i++) {
    c->typing = &typings.items[i];
    check_typing(c, scratch, typings.count);
  }
  if (unknown != OpNop) text_format(report, "cannot be checked: %s cannot be evaluated", op_name(unknown));
  else if (!typings.count) text_add(report, "cannot be checked: no scalar, vector or matrix types fit its pattern");
  else if (!c->failed && !c->judged) explain_no_trials(c);
  bool passed = c->judged && !c->failed;
  scratch_close(c->trial_arena);
  scratch_close(scratch);
  return passed;
}
