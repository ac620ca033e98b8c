/* The table of passes, and what a pass is written against.
 *
 * A pass is a row in its topic's passes.def. The row yields the Lua method, the flag, the help and the reference. Many
 * rows share one algorithm, and say with `work` which of its jobs they want.
 */
#pragma once

#include "analysis/calls.h"
#include "analysis/effects.h"
#include "analysis/flow.h"
#include "analysis/memory.h"
#include "ir/ir.h"
#include "passes/work.h"

/* One item of a pass's argument or result. `key` is NULL in a plain list. */
typedef struct PassValue {
  const char *key, *text;
} PassValue;

typedef struct PassCall {
  Work work;               /* The row's, less what the running preset leaves out. */
  const PassValue *values; /* The argument, already checked against the row's form. */
  uint32_t value_count;
  /* The rule sets to apply beside, or without WORK_BUILTIN_RULES in place of, the built-in ones. */
  struct RuleSet *const *rules;
  uint32_t rule_count;
  VEC(PassValue) results; /* For a pass that reports something; in the module's arena. */
} PassCall;

/* How a row's argument is spelled as a flag, and what it becomes in PassCall.values. */
typedef enum PassForm {
  FORM_NONE,
  FORM_LIMIT,         /* [=N], N >= 0: none, or one item. */
  FORM_COUNT,         /* =N or the next word, N >= 1: one item. */
  FORM_FRACTION,      /* [=T], T >= 0: none, or one item. */
  FORM_NUMBER_PAIR,   /* =A:B: two items. */
  FORM_BINDINGS,      /* =SET:BINDING ...: key SET and text BINDING for each. */
  FORM_SPEC_VALUES,   /* =ID:VALUE ... or the next word: key ID and text VALUE for each. */
  FORM_LIVE_SET,      /* =0,PointSize: an item for each location or built-in. */
  FORM_PACKING,       /* =NAME:RULE: two items. */
  FORM_ADD_OR_REMOVE, /* =add or =remove: one item. */
  FORM_SETTINGS,      /* [=a=1,b]: a key and a number for each, with 1 for a bare name; the keys are in Pass.usage. */
} PassForm;

/* A pass fails through m->errors, and refuses before it edits anything. */
typedef struct Pass {
  const char *name; /* The flag without its dashes. */
  const char *summary;
  void (*on_module)(Module *m, PassCall *call);
  /* Or this, for each function that has a body. Removed nodes are recycled between calls. */
  void (*on_function)(Module *m, Function *fn, PassCall *call);
  Work work;
  PassForm form;
  const char *usage; /* The argument in help and messages: "[=N]". */
  bool reports;      /* The method returns `results`, not whether anything changed. */
} Pass;

extern const Pass passes[];
extern const uint32_t pass_count;

const Pass *find_pass(const char *name);
/* Runs `pass` on a valid module, having set call->work. Returns whether anything changed. */
bool run_pass(Module *m, const Pass *pass, PassCall *call);

/* Item `i` of the argument as a number, or the item under `key`; `absent` if there is none. */
double pass_number(const PassCall *call, uint32_t i, double absent);
double pass_setting(const PassCall *call, const char *key, double absent);

/* For an algorithm that calls another: `work`, less what the running preset leaves out. */
static inline PassCall nested_call(const Module *m, Work work) {
  return (PassCall){.work = work & ~m->options.without};
}
