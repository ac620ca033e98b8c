/* Runs one row of the pass table. */
#include <stdlib.h>
#include <string.h>

#include "passes/pass.h"

const Pass *find_pass(const char *name) {
  for (uint32_t i = 0; i < pass_count; i++)
    if (strcmp(passes[i].name, name) == 0) return &passes[i];
  return NULL;
}

static void run_on_functions(Module *m, const Pass *pass, PassCall *call) {
  for_each_function(fn, m) {
    if (!entry_block(fn)) continue;
    pass->on_function(m, fn, call);
    module_recycle(m);
  }
}

bool run_pass(Module *m, const Pass *pass, PassCall *call) {
  uint64_t before = m->edits;
  call->work = pass->work & ~m->options.without;
  if (pass->work && !call->work) return false;
  m->pass_epoch++;
  if (pass->on_module) pass->on_module(m, call);
  else run_on_functions(m, pass, call);
  m->pass_epoch++;
  module_recycle(m);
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
