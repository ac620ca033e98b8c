/* Walks the dispatch tree and the instruction's operands together, and tests only the rules at the leaves it reaches.
 */
#include "rules/match.h"

#include <string.h>

#include "rules/expression.h"
#include "support/bits.h"

/* The operands that remain to be matched: a run of one instruction's, and then those of the instructions around it. */
typedef struct Pending {
  const Operand *next;
  uint32_t count;
  int step;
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

static void try_leaf(Search *search, const uint32_t *leaf, uint32_t size) {
  Bindings bindings = {&search->path};
  for (uint32_t i = 1; i <= leaf[0]; i++) {
    Attempt attempt = {leaf[i], search->swaps};
    if (precedes(attempt, search->from)) continue;
    if (!precedes(attempt, search->best)) return;
    const Rule *rule = rule_at(search->set, attempt.rule);
    if (!details_match(search, rule)) continue;
    if (rule->guard && !guard_holds(&bindings, term_at(search->set, rule->guard))) continue;
    search->best = attempt;
    memcpy(search->found->at, search->path.at, size * sizeof(const Operand *));
  }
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

static void follow_numbers(Search *search, const uint32_t *edges, uint32_t count, uint32_t position,
                           const Pending *rest) {
  Form form;
  uint64_t bits;
  if (!uniform_lanes(search->path.at[position], &form, &bits)) return;
  if (form.kind == FORM_FLOAT && form.width < 32) {
    /* Many keys round to the same narrow float. */
    for (size_t i = 0; i < count; i++) walk(search, edges[2 * i + 1], position + 1, rest);
    return;
  }
  uint32_t key = number_key(number_to_real(number_from_lane(form, bits, READ_UNSIGNED)));
  walk(search, find_edge(edges, count, key), position + 1, rest);
  if (form.kind == FORM_INT && sign_extend(bits, form.width) < 0)
    walk(search, find_edge(edges, count, number_key((double)sign_extend(bits, form.width))), position + 1, rest);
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

static void walk(Search *search, uint32_t branch_at, uint32_t position, const Pending *pending) {
  if (!branch_at) return;
  while (pending && !pending->count) pending = pending->outer;
  const uint32_t *words = search->set->words + branch_at;
  if (!pending) {
    try_leaf(search, words, position);
    return;
  }
  const Branch *branch = (const Branch *)words;
  const uint32_t *edges = (const uint32_t *)(branch + 1);
  const Inst *def = pending->next->def;
  Pending rest = {pending->next + (pending->count > 1 ? pending->step : 0), pending->count - 1, pending->step,
                  pending->outer};
  search->path.at[position] = pending->next;
  if (!def || is_constant(def)) {
    if (branch->number_count)
      follow_numbers(search, edges + 2 * (size_t)branch->opcode_count, branch->number_count, position, &rest);
    if (branch->constant) walk(search, branch->constant, position + 1, &rest);
  }
  uint32_t next = def ? find_edge(edges, branch->opcode_count, (uint32_t)def->op << 16 | def->count) : 0;
  if (next) follow_opcode(search, next, position, &rest);
  if (branch->any) walk(search, branch->any, position + 1, &rest);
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
  walk(&search, root_branch(set, root->def), 0, &(Pending){root, 1, 1, NULL});
  *attempt = search.best;
  return search.best.rule < end;
}
