#include "passes/calls/extract.h"

#include "passes/calls/signature.h"

static const Token *token_at(const Outline *outline, uint32_t at) { return &outline->sequence->tokens.items[at]; }

/* Leaf `i` of copy `copy`, as it was when the sequence was read. */
static Inst *leaf_value(const Outline *outline, uint32_t copy, uint32_t i) {
  return first_leaf(outline->sequence, outline->repeat->starts[copy])[i].value;
}

static uint32_t leaf_count(const Outline *outline, uint32_t start, uint32_t length) {
  return token_at(outline, start + length)->first_leaf - token_at(outline, start)->first_leaf;
}

/* Planning. */

static uint32_t label_distance(const Sequence *sequence, const Inst *user, const Inst *label, uint32_t start) {
  const Inst *mark = user->op == OpPhi ? ((const Block *)label)->body.last : label;
  return (uint32_t)map_number(sequence->places, mark) - start;
}

/* The search trusts hashes, and this does not. */
static bool copies_match(const Outline *outline, uint32_t a, uint32_t b, uint32_t length) {
  const Sequence *sequence = outline->sequence;
  for (uint32_t i = 0; i < length; i++) {
    const Inst *x = token_at(outline, a + i)->inst, *y = token_at(outline, b + i)->inst;
    if (!token_at(outline, b + i)->hash || !tokens_match(sequence, x, y)) return false;
    for (uint32_t j = 0; j < x->count; j++)
      if (inst_arg(x, j) && inst_arg(x, j)->op == OpLabel &&
          label_distance(sequence, x, inst_arg(x, j), a) != label_distance(sequence, y, inst_arg(y, j), b))
        return false;
  }
  const Leaf *x = first_leaf(sequence, a), *y = first_leaf(sequence, b);
  for (uint32_t i = leaf_count(outline, a, length); i--; x++, y++)
    if (is_input(x, a) ? !is_input(y, b) : is_input(y, b) || x->at - a != y->at - b) return false;
  return true;
}

/* A function may assume that its logical pointer parameters do not overlap, so they must pair off between copies. */
static bool pointers_pair_off(Outline *outline, uint32_t a, uint32_t b, uint32_t length) {
  const Leaf *x = first_leaf(outline->sequence, a), *y = first_leaf(outline->sequence, b);
  map_clear(outline->copies);
  for (uint32_t i = leaf_count(outline, a, length); i--; x++, y++) {
    if (!type_is_pointer(x->value->type) || type_is_physical_pointer(outline->sequence->module, x->value->type))
      continue;
    const Inst *paired = map_get(outline->copies, x->value);
    if (paired && paired != y->value) return false;
    map_put(outline->copies, x->value, y->value);
  }
  return true;
}

static bool same_column(const Outline *outline, uint32_t i, uint32_t j) {
  for (uint32_t copy = 0; copy < outline->repeat->count; copy++)
    if (leaf_value(outline, copy, i) != leaf_value(outline, copy, j)) return false;
  return true;
}

static bool is_common_global(const Outline *outline, uint32_t i) {
  const Inst *value = leaf_value(outline, 0, i);
  for (uint32_t copy = 1; copy < outline->repeat->count && !value->parent; copy++)
    if (leaf_value(outline, copy, i) != value) return false;
  return !value->parent;
}

/* Leaves that agree in every copy share a parameter. */
static bool find_parameters(Outline *outline) {
  Arena *scratch = outline->sequence->scratch;
  uint32_t start = outline->repeat->starts[0], count = leaf_count(outline, start, outline->repeat->length);
  WordVec *parameters = &outline->parameters;
  parameters->count = outline->parameter_of.count = 0;
  for (uint32_t i = 0; i < count && parameters->count <= MAX_OUTLINED_PARAMETERS; i++) {
    uint32_t number = NOWHERE;
    if (is_input(&first_leaf(outline->sequence, start)[i], start) && !is_common_global(outline, i)) {
      for (number = 0; number < parameters->count && !same_column(outline, parameters->items[number], i);) number++;
      if (number == parameters->count) vec_push(scratch, parameters, i);
    }
    vec_push(scratch, &outline->parameter_of, number);
  }
  return parameters->count <= MAX_OUTLINED_PARAMETERS;
}

int64_t plan_outline(Outline *outline, Repeat *repeat) {
  uint32_t *starts = repeat->starts, length = repeat->length, kept = 1;
  outline->repeat = repeat;
  for (uint32_t i = 1; i < repeat->count; i++)
    if (copies_match(outline, starts[0], starts[i], length) &&
        pointers_pair_off(outline, starts[0], starts[i], length) &&
        pointers_pair_off(outline, starts[i], starts[0], length))
      starts[kept++] = starts[i];
  repeat->count = kept;
  if (kept < 2 || !find_parameters(outline)) return 0;

  Footprint footprint = {.parameters = outline->parameters.count};
  int64_t unread = 0; /* The results that a copy has no use for. */
  outline->results.count = 0;
  for (uint32_t i = 0; i < length; i++) {
    uint32_t readers = 0;
    for (uint32_t copy = 0; copy < kept; copy++) {
      const Token *token = token_at(outline, starts[copy] + i);
      footprint.saved += token->saved;
      footprint.words += token->words;
      readers += token->last_use >= starts[copy] + length;
    }
    footprint.size += token_at(outline, starts[0] + i)->size;
    if (!readers) continue;
    vec_push(outline->sequence->scratch, &outline->results, i);
    unread += kept - readers;
  }
  footprint.results = outline->results.count;
  unread = footprint.results > 1 ? unread : 0;
  footprint.saved = (footprint.saved + unread) / kept;
  footprint.words = (footprint.words + 5 * unread) / kept;
  return outlining_gain(&footprint, kept);
}

/* The function. */

typedef struct Body {
  Outline *outline;
  Builder builder;
  Inst **parameters;
  uint32_t leaf;
  uint32_t last_position, bare_position;
} Body;

/* Lines stay true in the new function, but a scope belongs to the old one. */
static uint32_t without_scope(Body *body, uint32_t number) {
  Module *m = body->builder.module;
  Position position = position_of(m, number);
  if (!position.scope) return number;
  if (number != body->last_position)
    body->bare_position = position_add(m, (Position){position.line, position.debug_line});
  body->last_position = number;
  return body->bare_position;
}

static void mark_non_uniform(Module *m, Inst *inst) {
  if (!(inst->flags & INST_NON_UNIFORM)) decorate(m, inst, WHOLE, DecorationNonUniform, NULL, 0);
}

/* Fills the operands of `copy` in the order in which the sequence listed the leaves. */
static void fill_operands(Body *body, Inst *copy, const Inst *inst) {
  Outline *outline = body->outline;
  Module *m = body->builder.module;
  copy->position = without_scope(body, inst->position);
  for (uint32_t i = 0; i < inst->count; i++) {
    Inst *arg = inst_arg(inst, i);
    if (!arg) continue;
    Inst *value = map_or_self(outline->copies, arg);
    if (is_floating(outline->sequence, arg)) {
      value = inst_clone(m, arg, NULL);
      inst_insert_before(m, value, copy);
      fill_operands(body, value, arg);
    } else if (arg->op != OpLabel && is_leaf(m, inst, i)) {
      uint32_t parameter = outline->parameter_of.items[body->leaf++];
      if (parameter != NOWHERE) value = body->parameters[parameter];
    }
    inst_set_arg(m, copy, i, value);
  }
}

static void add_parameters(Body *body, Function *fn) {
  Outline *outline = body->outline;
  Module *m = body->builder.module;
  for (uint32_t i = 0; i < outline->parameters.count; i++) {
    uint32_t leaf = outline->parameters.items[i];
    body->parameters[i] = new_parameter(m, leaf_value(outline, 0, leaf)->type);
    inst_append(m, body->parameters[i], &fn->inst);
    for (uint32_t copy = 0; copy < outline->repeat->count; copy++)
      if (leaf_value(outline, copy, leaf)->flags & INST_NON_UNIFORM) mark_non_uniform(m, body->parameters[i]);
  }
}

static Function *build_function(Outline *outline) {
  Module *m = outline->sequence->module;
  const Token *tokens = token_at(outline, outline->repeat->starts[0]);
  uint32_t length = outline->repeat->length;
  Inst *parameters[MAX_OUTLINED_PARAMETERS], *results[MAX_OUTLINED_RESULTS];
  for (uint32_t i = 0; i < outline->results.count; i++) results[i] = tokens[outline->results.items[i]].inst->type;
  Inst *type = results_type(m, results, outline->results.count);
  for (uint32_t i = 0; i < outline->parameters.count; i++)
    parameters[i] = leaf_value(outline, 0, outline->parameters.items[i])->type;
  Inst *declaration = inst_create(
      m, OpFunction, type,
      OPERANDS(WORD(FunctionControlNone), ID(type_function(m, type, parameters, outline->parameters.count))));
  Function *fn = as_function(module_append(m, declaration));
  Body body = {outline, {m, add_block(m, fn, NULL)}, parameters};
  add_parameters(&body, fn);

  map_clear(outline->copies);
  map_put(outline->copies, tokens->inst->parent, body.builder.block);
  for (uint32_t i = 0; i < length; i++) {
    Inst *inst = tokens[i].inst;
    if (inst->op == OpLabel) map_put(outline->copies, inst, body.builder.block = add_block(m, fn, NULL));
    else map_put(outline->copies, inst, builder_insert(&body.builder, inst_clone(m, inst, NULL)));
  }
  for (uint32_t i = 0; i < length; i++) fill_operands(&body, map_get(outline->copies, tokens[i].inst), tokens[i].inst);
  for (uint32_t i = 0; i < outline->results.count; i++)
    results[i] = map_get(outline->copies, tokens[outline->results.items[i]].inst);
  return_results(&body.builder, type, results, outline->results.count);
  return fn;
}

/* The calls. */

static void remove_with_tree(const Outline *outline, Inst *inst, InstVec *orphans) {
  for_each_arg(arg, inst)
    if (is_floating(outline->sequence, arg)) vec_push(outline->sequence->scratch, orphans, arg);
  inst_remove(outline->sequence->module, inst);
}

/* Moves what floats among the tokens, and debug instructions, to the builder's place. */
static void rescue(const Outline *outline, Builder *b, Inst *first, const Inst *end) {
  for (Inst *inst = first, *next; inst != end; inst = next) {
    next = inst->next;
    if (is_floating(outline->sequence, inst) || is_debug(inst)) builder_insert(b, inst);
  }
}

static Builder emit_call(Outline *outline, Function *fn, uint32_t copy) {
  Module *m = outline->sequence->module;
  uint32_t start = outline->repeat->starts[copy], count = outline->results.count;
  Inst *operands[MAX_OUTLINED_PARAMETERS + 1] = {&fn->inst};
  for (uint32_t i = 0; i < outline->parameters.count; i++)
    operands[i + 1] = map_or_self(outline->stand_ins, leaf_value(outline, copy, outline->parameters.items[i]));
  Builder b = builder_before(m, token_at(outline, start)->inst);
  Inst *call = emit_ids(&b, OpFunctionCall, fn->inst.type, operands, outline->parameters.count + 1);
  for (uint32_t i = 0; i < count; i++) {
    const Token *token = token_at(outline, start + outline->results.items[i]);
    if (token->last_use < start + outline->repeat->length) continue;
    Inst *result = take_result(&b, call, i, count);
    if (token->inst->flags & INST_RELAXED) decorate(m, result, WHOLE, DecorationRelaxedPrecision, NULL, 0);
    map_put(outline->stand_ins, token->inst, result);
    inst_replace_uses(m, token->inst, result);
  }
  return b;
}

static void replace_copy(Outline *outline, Function *fn, uint32_t copy, InstVec *orphans) {
  Module *m = outline->sequence->module;
  const Token *tokens = token_at(outline, outline->repeat->starts[copy]);
  uint32_t length = outline->repeat->length;
  Builder b = emit_call(outline, fn, copy);
  Inst *last = tokens[length - 1].inst;
  Block *head = b.block, *tail = last->op == OpLabel ? as_block(last) : inst_block(last);
  Inst *rest = last->op == OpLabel ? tail->body.first : last->next;
  rescue(outline, &b, tokens->inst, head == tail ? rest : NULL);
  for (uint32_t i = 0; i < length; i++)
    if (tokens[i].inst->op == OpLabel)
      rescue(outline, &b, as_block(tokens[i].inst)->body.first, tokens[i].inst == &tail->inst ? rest : NULL);
  for (uint32_t i = length; i--;)
    if (tokens[i].inst->op != OpLabel) remove_with_tree(outline, tokens[i].inst, orphans);
  if (head != tail) {
    block_move_tail(m, rest, head);
    for_each_mention(mention, &tail->inst) use_set(m, mention, &head->inst);
  }
  for (uint32_t i = 0; i < length; i++)
    if (tokens[i].inst->op == OpLabel) inst_remove(m, tokens[i].inst);
}

void apply_outline(Outline *outline) {
  Function *fn = build_function(outline);
  InstVec orphans = {0};
  for (uint32_t copy = 0; copy < outline->repeat->count; copy++) replace_copy(outline, fn, copy, &orphans);
  while (orphans.count) {
    Inst *inst = vec_pop(&orphans);
    if (!inst_removed(inst) && !inst->uses) remove_with_tree(outline, inst, &orphans);
  }
}
