/* Branches become values: small diamonds, triangles and switches turn into selects, and tests that share a target into
 * one logical operation. The code of the arms then always runs, so it must be harmless and within the budget.
 */
#include "passes/flow/shaper.h"

enum { MAX_WAYS = 4, MAX_CHAINED_TESTS = 4, TOO_COSTLY = SPECULATION_BUDGET + 1 };

/* One way from a branch to the block where all of them meet. */
typedef struct Way {
  Block *body;   /* NULL where the branch leads straight there. */
  Block *source; /* The predecessor that the phis name. */
} Way;

/* A condition, and its copies for vector selects before SPIR-V 1.4. */
typedef struct Chooser {
  Builder *builder;
  Inst *condition, *widened[5];
} Chooser;

/* What it costs to run `block` needlessly; TOO_COSTLY if it may not. */
static uint32_t speculation_cost(Module *m, const Block *block) {
  uint32_t cost = 0;
  for (const Inst *inst = block->body.first; inst != block->body.last; inst = inst->next) {
    if (is_debug(inst) || inst->op == OpSelectionMerge) continue;
    if (!can_speculate(m, inst) || (cost += inst_cost(m, inst)) > SPECULATION_BUDGET) return TOO_COSTLY;
  }
  return cost;
}

bool can_speculate_block(Module *m, const Block *block) { return speculation_cost(m, block) != TOO_COSTLY; }

/* Debug values stay behind, since they hold only on that path. */
void speculate_block(Builder *b, Block *body) {
  for_each_inst(inst, body)
    if (!inst_is(inst, TRAIT_MERGE | TRAIT_TERMINATOR) &&
        (!is_debug(inst) || debug_op(inst) == ShaderDebug_DebugDeclare))
      allow_wrapping(b->module, builder_insert(b, inst));
}

static bool is_bool_constant(const Inst *value, bool truth) {
  uint64_t bits;
  return value->type->op == OpTypeBool && constant_bits(value, &bits) && bits == truth;
}

static bool needs_select(const Module *m, const Inst *a, const Inst *b) {
  return a != b && !is_any_value(m, a) && !is_any_value(m, b);
}

/* A branch or a select hides poison on the side that it does not take, and a logical operation does not. */
static Inst *choose(Chooser *c, const Inst *phi, Inst *if_true, Inst *if_false) {
  Inst *type = phi->type, *condition = c->condition, *choice;
  if (!needs_select(c->builder->module, if_true, if_false)) return is_undef(if_true) ? if_false : if_true;
  bool true_if_so = if_true == condition || is_bool_constant(if_true, true);
  bool false_if_not = if_false == condition || is_bool_constant(if_false, false);
  if (true_if_so && false_if_not) return condition;
  if ((true_if_so || false_if_not) && !c->builder->module->may_hold_poison)
    return EMIT(c->builder, true_if_so ? OpLogicalOr : OpLogicalAnd, type, ID(condition),
                ID(true_if_so ? if_false : if_true));
  uint32_t lanes = type_lanes(type);
  if (lanes < COUNT_OF(c->widened) && c->widened[lanes]) {
    choice = EMIT(c->builder, OpSelect, type, ID(c->widened[lanes]), ID(if_true), ID(if_false));
  } else {
    choice = emit_select(c->builder, condition, if_true, if_false);
    if (lanes < COUNT_OF(c->widened) && choice->op == OpSelect) c->widened[lanes] = inst_arg(choice, 0);
  }
  if (phi->flags & INST_DECORATED) copy_value_decorations(c->builder->module, choice, phi);
  return choice;
}

static void set_phi_input(Module *m, Inst *phi, Block *source, Inst *value) {
  /* There may be many inputs or many phis, so search both ways at once. */
  Operand *mention = first_mention(&source->inst);
  for (uint32_t i = 0; mention && i < phi_count(phi); i++, mention = mention->next) {
    if (phi_block(phi, i) != source && mention->user != phi) continue;
    inst_set_arg(m, phi, mention->user == phi ? operand_index(mention) - 1 : 2 * i, value);
    return;
  }
  phi_add_input(m, phi, value, source);
}

/* How many instructions it takes to choose among the ways for every phi of `join`; UINT32_MAX if some type forbids. */
static uint32_t count_selects(Module *m, const Block *join, const Way *ways, uint32_t count) {
  uint32_t selects = 0, widths = 0;
  for_each_phi(phi, join) {
    const Inst *first = NULL;
    for (uint32_t i = 0; i < count; i++) {
      const Inst *value = phi_input(phi, ways[i].source);
      if (is_any_value(m, value) || value == first) continue;
      if (first && !type_allows(m, phi->type, ROLE_SELECT)) return UINT32_MAX;
      if (first) selects++;
      if (first && phi->type->op == OpTypeVector && m->version < SPIRV_VERSION(1, 4))
        widths |= 1U << (type_lanes(phi->type) & 31);
      first = value;
    }
  }
  return selects + (uint32_t)__builtin_popcount(widths) * (count - 1);
}

static bool is_body(const Shaper *s, const Block *block, const Block *target) {
  if (!jump_target(target) || target == block || sole_predecessor(target) != block) return false;
  return !has_role(s, target) || (selection_merge(block) && merging_at(s, target) == selection_merge(block));
}

/* Fills in a way for each successor, and returns where they meet, or NULL. */
static Block *find_ways(const Shaper *s, Block *block, Way *ways) {
  uint32_t count = successor_count(block);
  for (uint32_t attempt = 0; attempt < 2; attempt++) {
    Block *join = successor(block, 0);
    if (attempt && !is_body(s, block, join)) break;
    if (attempt) join = jump_target(join);
    uint32_t i = 0;
    for (; i < count; i++) {
      Block *target = successor(block, i);
      if (target == join) ways[i] = (Way){NULL, block};
      else if (is_body(s, block, target) && jump_target(target) == join) ways[i] = (Way){target, target};
      else break;
    }
    if (i == count) return join;
  }
  return NULL;
}

static bool repeats_earlier(const Way *ways, uint32_t i) {
  for (uint32_t j = 0; j < i; j++)
    if (ways[j].source == ways[i].source) return true;
  return false;
}

static bool conversion_pays(const Shaper *s, const Block *block, const Block *join, const Way *ways, uint32_t count) {
  Module *m = s->module;
  const Inst *merge = selection_merge(block);
  uint32_t tests = block->body.last->op == OpSwitch ? count - 1 : 0;
  uint32_t total = 0, least = TOO_COSTLY, sources = 0, saved = merge != NULL;
  for (uint32_t i = 0; i < count; i++) {
    if (repeats_earlier(ways, i)) continue;
    uint32_t cost = ways[i].body ? speculation_cost(m, ways[i].body) : 0;
    if (cost == TOO_COSTLY) return false;
    total += cost;
    least = MIN(least, cost);
    sources++;
    saved += ways[i].body ? 2 : 0;
  }
  uint32_t selects = count_selects(m, join, ways, count);
  if (selects == UINT32_MAX || total - least > SPECULATION_BUDGET) return false;
  if (merge && (inst_word(merge, 1) & SelectionControlDontFlatten) && (selects || total)) return false;
  if (has_phis(join) && phi_count(join->body.first) == sources) {
    saved += merge || !has_role(s, join) ? 2 : 0;
    for_each_phi(phi, join) saved++;
  }
  return !selects || selects + tests <= saved;
}

/* The test for way `i`, which for a switch is not the default. */
static Inst *way_condition(Builder *b, const Inst *branch, uint32_t i) {
  Inst *selector = inst_arg(branch, 0);
  if (branch->op == OpBranchConditional) return selector;
  Inst *value = make_constant(b->module, selector->type, branch->operands[2 * i].bits);
  return EMIT(b, OpIEqual, type_bool(b->module), ID(selector), ID(value));
}

static void select_phi_inputs(Builder *b, Block *block, Block *join, const Way *ways, uint32_t count) {
  const Inst *branch = block->body.last;
  uint32_t otherwise = branch->op == OpBranchConditional;
  Chooser choosers[MAX_WAYS];
  for (uint32_t i = 0; i < count; i++) choosers[i] = (Chooser){b};
  for_each_phi(phi, join) {
    Inst *fallback = phi_input(phi, ways[otherwise].source), *value = fallback;
    for (uint32_t i = 0; i < count; i++) {
      Inst *input = phi_input(phi, ways[i].source);
      if (input == fallback) continue;
      if (!choosers[i].condition && needs_select(b->module, input, value))
        choosers[i].condition = way_condition(b, branch, i);
      value = choose(&choosers[i], phi, input, value);
    }
    set_phi_input(b->module, phi, block, value);
  }
}

bool convert_branch(Shaper *s, Block *block) {
  Module *m = s->module;
  Way ways[MAX_WAYS];
  uint32_t count = successor_count(block);
  if (count < 2 || count > MAX_WAYS) return false;
  Block *join = find_ways(s, block, ways);
  if (!join || join == block || !is_visited(s, join)) return false;
  if (s->irregular && !(selection_merge(block) && merging_at(s, join) == selection_merge(block))) return false;
  /* One case that falls into another is no choice of values. */
  if (m->structured && block->body.last->op == OpSwitch && !is_exit(s, join)) return false;
  if (!conversion_pays(s, block, join, ways, count)) return false;

  Builder b = builder_before(m, block->body.last);
  for (uint32_t i = 0; i < count; i++) {
    if (!ways[i].body || repeats_earlier(ways, i)) continue;
    speculate_block(&b, ways[i].body);
    hand_on_debug_values(m, ways[i].body, join);
  }
  select_phi_inputs(&b, block, join, ways, count);
  inst_rewrite(m, block->body.last, OpBranch, OPERANDS(LABEL(join)));
  bool cut_off = s->cut_off, ends_in_body = false;
  if (selection_merge(block)) {
    for (uint32_t i = 0; i < count; i++) ends_in_body |= ways[i].body == inst_target(selection_merge(block), 0);
    drop_merge(s, selection_merge(block));
  }
  if (ends_in_body) s->cut_off = cut_off;
  for (uint32_t i = 0; i < count; i++) {
    if (!ways[i].body || repeats_earlier(ways, i)) continue;
    remove_terminator(m, ways[i].body);
    inst_remove(m, &ways[i].body->inst);
  }
  settle_phis(m, join);
  revisit(s, join);
  return true;
}

/* How many tests a condition combines, up to the limit. It bounds what a long chain speculates. */
static uint32_t count_tests(const Inst *condition, uint32_t room) {
  if (room <= 1) return 1;
  if (condition->op == OpLogicalNot) return count_tests(inst_arg(condition, 0), room - 1);
  if (condition->op != OpLogicalAnd && condition->op != OpLogicalOr) return 1;
  return count_tests(inst_arg(condition, 0), room - 1) + count_tests(inst_arg(condition, 1), room - 1);
}

/* `block` leads by way `side` to `second`, and by the other to a block that `second` leads to as well. */
static void chain(Shaper *s, Block *block, uint32_t side, Block *second) {
  Module *m = s->module;
  Block *shared = successor(block, 1 - side);
  bool shared_if_false = successor(second, 1) == shared;
  Block *onward = successor(second, !shared_if_false);
  Inst *branch = block->body.last, *first = inst_arg(branch, 0), *next = inst_arg(second->body.last, 0);
  Builder b = builder_before(m, branch);
  speculate_block(&b, second);
  hand_on_debug_values(m, second, onward);
  Chooser chooser = {&b, first};
  for_each_phi(phi, shared) {
    Inst *inputs[2] = {phi_input(phi, second), phi_input(phi, block)};
    set_phi_input(m, phi, block, choose(&chooser, phi, inputs[side], inputs[1 - side]));
  }
  if (shared_if_false == side) next = EMIT(&b, OpLogicalNot, next->type, ID(next));
  Inst *both = EMIT(&b, side ? OpLogicalOr : OpLogicalAnd, first->type, ID(first), ID(next));
  if (side) inst_rewrite(m, branch, OpBranchConditional, OPERANDS(ID(both), LABEL(shared), LABEL(onward)));
  else inst_rewrite(m, branch, OpBranchConditional, OPERANDS(ID(both), LABEL(onward), LABEL(shared)));
  phis_rename(m, onward, second, block);
  phis_forget(m, shared, second);
  inst_remove(m, &second->inst);
  revisit(s, shared);
}

bool chain_conditions(Shaper *s, Block *block) {
  Module *m = s->module;
  const Inst *merge = selection_merge(block), *condition = inst_arg(block->body.last, 0);
  if (s->irregular || is_constant(condition) || (merge && (inst_word(merge, 1) & SelectionControlDontFlatten)))
    return false;
  for (uint32_t side = 0; side < 2; side++) {
    Block *second = successor(block, side), *shared = successor(block, 1 - side);
    if (second == block || !is_bare_conditional(second) || has_role(s, second) || !is_visited(s, second)) continue;
    if (!branches_to(second, shared) || successor(second, 0) == successor(second, 1)) continue;
    if (sole_predecessor(second) != block || !can_speculate_block(m, second)) continue;
    /* A loop's own test stays as it is, or its trips could not be counted. */
    if (heads_loop(block) || (m->structured && !is_exit(s, shared))) continue;
    const Way ways[] = {{NULL, block}, {NULL, second}};
    uint32_t tests =
        count_tests(condition, MAX_CHAINED_TESTS) + count_tests(inst_arg(second->body.last, 0), MAX_CHAINED_TESTS);
    if (tests > MAX_CHAINED_TESTS || count_selects(m, shared, ways, 2) || m->may_hold_poison) continue;
    chain(s, block, side, second);
    return true;
  }
  return false;
}

/* Whether it only tells a switch which way control came. */
static bool is_tag(const Inst *phi) {
  if (!is_constant(phi_value(phi, 0)) || !is_constant(phi_value(phi, 1)) || !has_one_use(phi)) return false;
  const Inst *user = phi->uses->user;
  return (user->op == OpBitcast && has_one_use(user) ? user->uses->user : user)->op == OpSwitch;
}

/* With the arms staying, a phi can still be a select if both inputs are at hand before the branch. That saves nothing
 * by itself, so beside the other rewrites it is kept for phis that merely restate the condition. */
void select_ready_inputs(Shaper *s, Block *header) {
  Module *m = s->module;
  const Inst *merge = selection_merge(header);
  Block *join = inst_target(merge, 0);
  if (header->body.last->op != OpBranchConditional || !has_phis(join) || phi_count(join->body.first) != 2) return;
  if ((inst_word(merge, 1) & SelectionControlDontFlatten) || heads_loop(join)) return;
  Block *sources[3] = {NULL};
  for (uint32_t i = 0; i < 2; i++) {
    Block *source = phi_block(join->body.first, i);
    sources[side_taken(header, source, join)] = source;
  }
  if (!sources[0] || !sources[1] || !header->flow) return;
  Builder b = builder_at_start(m, join);
  Chooser chooser = {&b, inst_arg(header->body.last, 0)};
  for_each_phi(phi, join) {
    Inst *if_true = phi_input(phi, sources[0]), *if_false = phi_input(phi, sources[1]);
    bool restates = is_bool_constant(if_true, true) && is_bool_constant(if_false, false);
    bool negates = is_bool_constant(if_true, false) && is_bool_constant(if_false, true);
    if (negates) inst_replace(m, phi, EMIT(&b, OpLogicalNot, phi->type, ID(chooser.condition)));
    else if (restates) inst_replace(m, phi, chooser.condition);
    else if ((!(s->work & WORK_EMPTY_FLOW) || is_tag(phi)) && available_at_end(if_true, header) &&
             available_at_end(if_false, header) && type_allows(m, phi->type, ROLE_SELECT))
      inst_replace(m, phi, choose(&chooser, phi, if_true, if_false));
  }
}
