#include "rules/state.h"

#include "analysis/floats.h"
#include "rules/tensors.h"
#include "support/text.h"

enum {
  FREE_FIRINGS = 20000,
  FIRINGS_PER_INSTRUCTION = 16,
  MEASURE_AFTER = 1000,
  WATCHED_FIRINGS = 256,
  MAX_SUSPECTS = 6
};

/* The rules that go on firing once the budget is spent. */
struct Suspects {
  const char *names[MAX_SUSPECTS];
  uint32_t count;
};

static RuleState *state_of(Module *m) {
  if (!m->rule_state) m->rule_state = NEW(&m->arena, RuleState, 1);
  return m->rule_state;
}

const FloatControls *current_controls(Module *m) {
  RuleState *state = state_of(m);
  if (state->controls_epoch != m->pass_epoch) state->controls = float_controls(m);
  state->controls_epoch = m->pass_epoch;
  return &state->controls;
}

void lend_rules(Module *m, RuleSet *const *sets, uint32_t count) {
  if (!count && !m->rule_state) return;
  state_of(m)->lent = sets;
  state_of(m)->lent_count = count;
}

RuleSet *const *lent_rules(const Module *m, uint32_t *count) {
  *count = m->rule_state ? m->rule_state->lent_count : 0;
  return *count ? m->rule_state->lent : NULL;
}

const char *builtin_rule_name(uint32_t i) {
  RuleSet set = builtin_rules();
  return i < rule_count(&set) ? rule_name(&set, i) : tensor_rule_name(i - rule_count(&set));
}

bool skip_rule(Module *m, const char *name, bool skip) {
  RuleState *state = state_of(m);
  m->quiet_key = 0;
  uint32_t kept = 0;
  for (uint32_t i = 0; i < state->skipped.count; i++)
    if (strcmp(state->skipped.items[i], name) != 0) state->skipped.items[kept++] = state->skipped.items[i];
  state->skipped.count = kept;
  if (skip) vec_push(&m->arena, &state->skipped, arena_string(&m->arena, name, strlen(name)));
  for (uint32_t i = 0; builtin_rule_name(i); i++)
    if (strcmp(builtin_rule_name(i), name) == 0) return true;
  return false;
}

bool is_skipped(const Module *m, const char *name) {
  for (uint32_t i = 0; m->rule_state && i < m->rule_state->skipped.count; i++)
    if (strcmp(m->rule_state->skipped.items[i], name) == 0) return true;
  return false;
}

void count_rule_firings(Module *m) {
  RuleState *state = state_of(m);
  state->counting = true;
  state->counts.count = 0;
  state->count_places = (Table){0};
}

const RuleCount *rule_firings(const Module *m, uint32_t *count) {
  *count = m->rule_state ? m->rule_state->counts.count : 0;
  return *count ? m->rule_state->counts.items : NULL;
}

static void count_firing(Module *m, RuleState *state, const char *name, bool inexact) {
  uint64_t hash = hash_bytes(name, strlen(name));
  for_each_match(slot, &state->count_places, hash) {
    RuleCount *count = &state->counts.items[*(uint32_t *)slot->item];
    if (strcmp(count->name, name) != 0) continue;
    count->firings++;
    count->inexact += inexact;
    return;
  }
  uint32_t *place = NEW(&m->arena, uint32_t, 1);
  *place = state->counts.count;
  vec_push(&m->arena, &state->counts, (RuleCount){arena_string(&m->arena, name, strlen(name)), 1, inexact});
  table_add(&m->arena, &state->count_places, hash, place);
}

static uint64_t function_size(const Function *fn) {
  uint64_t size = 0;
  for_each_block(block, fn)
    for_each_inst(inst, block) size += !is_debug(inst);
  return size;
}

static void suspect(RuleRun *run, const char *name) {
  Module *m = run->module;
  if (!run->suspects) run->suspects = NEW(&m->arena, struct Suspects, 1);
  struct Suspects *suspects = run->suspects;
  bool known = false;
  for (uint32_t i = 0; i < suspects->count; i++) known |= strcmp(suspects->names[i], name) == 0;
  if (!known && suspects->count < MAX_SUSPECTS) suspects->names[suspects->count++] = name;
  if (run->firings < run->budget + WATCHED_FIRINGS) return;

  if (suspects->count == 1) fail(&m->errors, "the rule '%s' applies to its own result for ever", suspects->names[0]);
  Text list = {.arena = &m->arena};
  for (uint32_t i = 0; i < suspects->count; i++)
    text_format(&list, "%s'%.110s'", !i ? "" : i + 1 < suspects->count ? ", " : " and ", suspects->names[i]);
  fail(&m->errors, "the rules %s undo each other and never settle", text_string(&list));
}

void record_firing(RuleRun *run, const char *name, bool inexact) {
  Module *m = run->module;
  if (m->rule_state && m->rule_state->counting) count_firing(m, m->rule_state, name, inexact);
  if (++run->firings == MEASURE_AFTER) run->budget = FREE_FIRINGS + FIRINGS_PER_INSTRUCTION * function_size(run->fn);
  if (run->budget && run->firings > run->budget) suspect(run, name);
}

/* Marks survive what the visit itself does: replacements inherit them. */
void require_invariant_marks(const RuleRun *run) {
  Module *m = run->module;
  RuleState *state = state_of(m);
  bool same_outputs = state->marked && state->marked_epoch == m->declaration_epoch;
  if (same_outputs && (!state->has_invariants || state->marked_at >= run->last_foreign_edit)) return;
  state->has_invariants = mark_invariant_feeders(m);
  state->marked = true;
  state->marked_epoch = m->declaration_epoch;
  state->marked_at = m->edits;
}
