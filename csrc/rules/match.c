/* Walks the dispatch tree and the instruction's operands together, and tests only the rules at the leaves it reaches.
 */
#include "rules/match.h"

#include <string.h>

#include "rules/expression.h"
#include "support/bits.h"

/* The operands that remain to be matched: a run of one instruction's, and then those of the instructions around it. */
typedef struct Pending {
  const Operand *next;
  size_t count;
  ptrdiff_t step;
  const struct Pending *outer;
} Pending;

typedef struct Search {
  const Module *module;
  const RuleSet *set;
  Attempt from, best;
  uint64_t swaps;
  Match path;
  Match *found;
} Search;

static bool precedes(Attempt a, Attempt b) { return a.rule != b.rule ? a.rule < b.rule : a.swaps < b.swaps; }

static bool number_matches(const Term *term, const Operand *operand) {
  Form form;
  uint64_t bits;
  uint64_t wanted;
  return uniform_lanes(operand, &form, &bits) && (form.kind == FORM_BOOL) == (term->kind == TERM_BOOLEAN) &&
         number_to_lane(number_of_term(term), form, &wanted) && bits == wanted;
}

/* What the tree does not tell apart. */
static bool details_match(const Search *search, const Rule *rule) {
  const Term *pattern = term_at(search->set, rule->pattern);
  for (uint32_t i = 0; i < pattern->size; i++) {
    const Term *term = &pattern[i];
    const Operand *operand = search->path.at[i];
    if (term_is_number(term) ? !number_matches(term, operand)
                             : term->low != i && !same_value(operand, search->path.at[term->low]))
      return false;
    if (term->limit && !(operand->def && form_within_limit(search->module, form_of(operand->def->type), term->limit)))
      return false;
  }
  return true;
}

/* Returns whether every rule's guard was tried, and failed. */
static bool try_rules(Search *search, const uint32_t *leaf, uint32_t size, Bindings *bindings) {
  uint32_t refused = 0;
  for (uint32_t i = 1; i <= leaf[0]; i++) {
    Attempt attempt = {leaf[i], search->swaps};
    if (precedes(attempt, search->from)) continue;
    if (!precedes(attempt, search->best)) break;
    const Rule *rule = rule_at(search->set, attempt.rule);
    if (!details_match(search, rule)) continue;
    if (rule->guard && !guard_holds(bindings, term_at(search->set, rule->guard))) {
      refused++;
      continue;
    }
    search->best = attempt;
    memcpy(search->found->at, search->path.at, size * sizeof(const Operand *));
  }
  return refused == leaf[0];
}

static const Operand *first_constant(const Search *search, uint32_t rule) {
  const Term *pattern = term_at(search->set, rule_at(search->set, rule)->pattern);
  for (uint32_t i = 0; i < pattern->size; i++)
    if (pattern[i].kind == TERM_CONSTANT) return search->path.at[i];
  return NULL;
}

/* Many rules may differ only in their guards. A module has few distinct constants, so their verdicts are kept. */
__attribute__((noinline)) static void try_leaf(Search *search, uint32_t leaf_at, uint32_t size) {
  const uint32_t *leaf = search->set->words + leaf_at;
  Bindings bindings = {&search->path};
  Refusal key = {leaf_at};
  Refusal *slot = NULL;
  Form form;
  if (search->set->refusals && leaf[0] > 2) bindings.subject = first_constant(search, leaf[1]);
  if (bindings.subject && read_lane(bindings.subject, 0, &form, &key.bits)) {
    key.form = (uint32_t)form.width << 8 | (uint32_t)form.sign << 4 | form.kind;
    slot = &search->set->refusals[hash_mix(hash_mix(leaf_at, key.bits), key.form) % REFUSALS];
    if (slot->leaf == key.leaf && slot->form == key.form && slot->bits == key.bits) return;
  }
  if (try_rules(search, leaf, size, &bindings) && slot && bindings.subject) *slot = key;
}

static uint32_t find_edge(const uint32_t *edges, uint32_t count, uint32_t key) {
  for (size_t low = 0, high = count; low < high;) {
    size_t middle = (low + high) / 2;
    if (edges[2 * middle] == key) return edges[2 * middle + 1];
    if (edges[2 * middle] < key) low = middle + 1;
    else high = middle;
  }
  return 0;
}

static uint32_t number_key(double number) {
  float rounded = (float)number;
  uint32_t key;
  memcpy(&key, &rounded, sizeof key);
  return number == 0 ? 0 : key;
}

static void walk(Search *search, uint32_t branch_at, uint32_t position, const Pending *pending);

__attribute__((noinline)) static void follow_numbers(Search *search, const Branch *branch, uint32_t position,
                                                     const Pending *rest) {
  const uint32_t *edges = (const uint32_t *)(branch + 1) + 2 * (size_t)branch->opcode_count;
  uint32_t count = branch->number_count;
  Form form;
  uint64_t bits;
  if (!read_lane(search->path.at[position], 0, &form, &bits)) return;
  if (form.kind == FORM_FLOAT && form.width < 32) {
    /* Many keys round to the same narrow float. */
    for (size_t i = 0; i < count; i++) walk(search, edges[2 * i + 1], position + 1, rest);
    return;
  }
  uint32_t key = form.kind != FORM_FLOAT ? number_key((double)bits)
                 : form.width == 64      ? number_key(float_from_bits(float_shape(64), bits))
                 : bits << 33            ? (uint32_t)bits
                                         : 0;
  uint32_t next = find_edge(edges, count, key);
  if (next) walk(search, next, position + 1, rest);
  if (form.kind == FORM_INT && sign_extend(bits, form.width) < 0)
    walk(search, find_edge(edges, count, number_key((double)sign_extend(bits, form.width))), position + 1, rest);
}

static inline void follow_repeats(Search *search, const Branch *branch, uint32_t position, const Pending *rest) {
  const uint32_t *edge = (const uint32_t *)(branch + 1) + 2 * (size_t)(branch->opcode_count + branch->number_count);
  for (uint32_t i = 0; i < branch->repeat_count; i++, edge += 2)
    if (same_value(search->path.at[position], search->path.at[edge[0]])) walk(search, edge[1], position + 1, rest);
}

static void follow_opcode(Search *search, uint32_t branch_at, uint32_t position, const Pending *rest) {
  const Inst *inst = search->path.at[position]->def;
  if (inst->flags & INST_OPAQUE) return;
  walk(search, branch_at, position + 1, &(Pending){inst->operands, inst->count, 1, rest});
  if (inst->count != 2 || !inst_is(inst, TRAIT_COMMUTATIVE) || inst_arg(inst, 0) == inst_arg(inst, 1)) return;
  uint64_t swap = (uint64_t)1 << (MAX_PATTERN_TERMS - 1 - position);
  search->swaps |= swap;
  walk(search, branch_at, position + 1, &(Pending){inst->operands + 1, 2, -1, rest});
  search->swaps &= ~swap;
}

static inline uint32_t opcode_edge(const Branch *branch, const Inst *def) {
  if (!(branch->opcodes[def->op / 32 % 2] >> def->op % 32 & 1)) return 0;
  return find_edge((const uint32_t *)(branch + 1), branch->opcode_count, (uint32_t)def->op << 16 | def->count);
}

static void walk(Search *search, uint32_t branch_at, uint32_t position, const Pending *pending) {
  /* Field by field, as it was just written: a wider load would stall. */
  for (Pending rest = {pending->next, pending->count, pending->step, pending->outer}; branch_at; position++) {
    while (!rest.count && rest.outer) rest = *rest.outer;
    if (!rest.count) {
      try_leaf(search, branch_at, position);
      return;
    }
    const Branch *branch = (const Branch *)(search->set->words + branch_at);
    const Inst *def = rest.next->def;
    search->path.at[position] = rest.next;
    if (--rest.count) rest.next += rest.step;
    if ((branch->number_count || branch->constant) && (!def || is_constant(def))) {
      if (branch->number_count) follow_numbers(search, branch, position, &rest);
      if (branch->constant) walk(search, branch->constant, position + 1, &rest);
    }
    if (branch->repeat_count) follow_repeats(search, branch, position, &rest);
    uint32_t next = def ? opcode_edge(branch, def) : 0;
    if (next) follow_opcode(search, next, position, &rest);
    branch_at = branch->any;
  }
}

bool find_match(const Module *m, const RuleSet *set, const Operand *root, uint32_t end, Attempt *attempt,
                Match *match) {
  Search search;
  search.module = m;
  search.set = set;
  search.from = *attempt;
  search.best = (Attempt){end, 0};
  search.swaps = 0;
  search.found = match;
  search.path.at[0] = root;
  uint32_t top = root_branch(set, root->def);
  uint32_t next = top ? opcode_edge((const Branch *)(set->words + top), root->def) : 0;
  if (next) follow_opcode(&search, next, 0, NULL);
  *attempt = search.best;
  return search.best.rule < end;
}
