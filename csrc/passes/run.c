/* Runs one row of the pass table. */
#include <stdlib.h>
#include <string.h>

#include "passes/pass.h"
#include "rules/rules.h"

const Pass *find_pass(const char *name) {
  for (uint32_t i = 0; i < pass_count; i++)
    if (passes[i].name[0] == name[0] && strcmp(passes[i].name, name) == 0) return &passes[i];
  return NULL;
}

/* A bit for each row that may be skipped where it last found nothing to do; 0 for the others. */
static uint64_t quiet_bit(const Pass *pass, const PassCall *call) {
  if (!pass->work || call->value_count || pass < passes || pass >= passes + pass_count) return 0;
  uint32_t earlier = 0;
  for (const Pass *other = passes; other < pass; other++) earlier += other->on_function && other->work;
  return earlier < 64 ? (uint64_t)1 << earlier : 0;
}

static void run_on_functions(Module *m, const Pass *pass, PassCall *call) {
  uint64_t bit = quiet_bit(pass, call);
  for_each_function(fn, m) {
    if (fn->quiet_since != fn->last_edit) fn->quiet_work = 0;
    if (!entry_block(fn) || fn->quiet_work & bit) continue;
    fn->quiet_since = fn->last_edit;
    pass->on_function(m, fn, call);
    fn->quiet_work |= bit;
    module_recycle(m);
  }
}

static uint64_t options_key(const Module *m, const PassCall *call) {
  const Options *options = &m->options;
  return hash_mix(options->without, (uint64_t)options->fast_math | (uint64_t)options->prefer_size << 1 |
                                        (uint64_t)options->before_legalization << 2 | (uint64_t)call->rule_count << 3);
}

bool run_pass(Module *m, const Pass *pass, PassCall *call) {
  uint64_t before = m->edits;
  call->work = pass->work & ~m->options.without;
  if (pass->work && !call->work) return false;
  /* The shared algorithms edit each function that they give new work to; scripts and other passes need not. */
  if (m->quiet_key != hash_mix(options_key(m, call), m->edits))
    for_each_function(fn, m) {
      fn->quiet_work = 0;
      if (fn->settled_work) fn->settled_work = SETTLED_NOTHING;
    }
  m->pass_epoch++;
  lend_rules(m, call->rules, call->rule_count);
  /* A refusal names its pass. The shared algorithms refuse nothing, and a rule's failure names the rule. */
  m->errors.subject = pass->work || call->rule_count ? NULL : pass->name;
  if (pass->on_module) pass->on_module(m, call);
  else run_on_functions(m, pass, call);
  m->errors.subject = NULL;
  m->pass_epoch++;
  module_recycle(m);
  bool keeps_quiet = pass->on_function || pass->work || m->edits == before;
  m->quiet_key = keeps_quiet ? hash_mix(options_key(m, call), m->edits) : 0;
  return m->edits != before;
}

double pass_number(const PassCall *call, uint32_t i, double absent) {
  return i < call->value_count ? strtod(call->values[i].text, NULL) : absent;
}

double pass_setting(const PassCall *call, const char *key, double absent) {
  for (uint32_t i = 0; i < call->value_count; i++)
    if (call->values[i].key && strcmp(call->values[i].key, key) == 0) return pass_number(call, i, absent);
  return absent;
}
