/* Trims signatures. A parameter goes if it is unused, if every call passes the same constant or global variable, or if
 * it always equals another. A result goes if no caller uses it, or if it is always one constant or parameter. A struct
 * that every return builds and every caller takes apart counts as several results.
 */
#include "passes/calls/calls.h"
#include "passes/calls/signature.h"

enum { MAX_COMPARED_PARAMETERS = 32 };

typedef struct Result {
  bool used;
  Inst *fixed;   /* The constant or parameter that it always is, or NULL. */
  uint32_t slot; /* Its new number if it stays; for a parameter, its place in a call. */
} Result;

typedef struct Trimmer {
  Module *module;
  Arena *scratch;
  InstVec calls, returns, kept;
} Trimmer;

static void collect_calls(Trimmer *trimmer, const Function *fn) {
  trimmer->calls.count = 0;
  for_each_use(use, &fn->inst) vec_push(trimmer->scratch, &trimmer->calls, use->user);
}

/* Parameters. */

/* A pointer to a global stays a parameter if that has decorations of its own, such as Aliased or ByVal. */
static Inst *common_global(const Trimmer *trimmer, const Inst *parameter, uint32_t at) {
  Inst *common = inst_arg(trimmer->calls.items[0], at);
  for (uint32_t i = 1; i < trimmer->calls.count; i++) {
    Inst *argument = inst_arg(trimmer->calls.items[i], at);
    if (is_any_value(trimmer->module, common)) common = argument;
    else if (argument != common && !is_any_value(trimmer->module, argument)) return NULL;
  }
  if (common->parent || is_function(common)) return NULL;
  bool is_qualified = has_decoration(parameter, DecorationAliased) || has_decoration(parameter, DecorationVolatile) ||
                      has_decoration(parameter, DecorationCoherent) ||
                      has_attribute(parameter, FunctionParameterAttributeByVal);
  return is_qualified && type_is_pointer(common->type) ? NULL : common;
}

static Inst *earlier_twin(const Trimmer *trimmer, Inst *parameter, uint32_t at) {
  uint32_t other = at;
  if (type_is_pointer(parameter->type) || at > MAX_COMPARED_PARAMETERS) return NULL;
  for (Inst *twin = parameter->prev; twin; twin = twin->prev) {
    uint32_t i = 0;
    other--;
    while (i < trimmer->calls.count &&
           inst_arg(trimmer->calls.items[i], at) == inst_arg(trimmer->calls.items[i], other))
      i++;
    if (i == trimmer->calls.count && decorations_equal(twin, parameter)) return twin;
  }
  return NULL;
}

static void fix_parameters(Trimmer *trimmer, Function *fn) {
  uint32_t at = 0;
  collect_calls(trimmer, fn);
  for_each_parameter(parameter, fn) {
    Inst *value = common_global(trimmer, parameter, ++at);
    if (!value && parameter->uses) value = earlier_twin(trimmer, parameter, at);
    if (value) inst_replace_uses(trimmer->module, parameter, value);
  }
}

static void drop_unused_parameters(Trimmer *trimmer, Function *fn) {
  Module *m = trimmer->module;
  uint32_t at = function_type(fn)->count;
  bool dropped = false;
  collect_calls(trimmer, fn);
  for (Inst *parameter = fn->parameters.last, *previous; parameter; parameter = previous) {
    previous = parameter->prev;
    at--;
    if (parameter->uses) continue;
    for (uint32_t i = 0; i < trimmer->calls.count; i++) inst_remove_operands(m, trimmer->calls.items[i], at, 1);
    inst_remove(m, parameter);
    dropped = true;
  }
  if (dropped) retype_function(m, fn, fn->inst.type);
}

/* Results. */

static bool is_taken_apart(const Trimmer *trimmer, const Function *fn) {
  if (fn->inst.type->op != OpTypeStruct || fn->inst.type->count < 2) return false;
  for (uint32_t i = 0; i < trimmer->returns.count; i++) {
    const Inst *value = inst_arg(trimmer->returns.items[i], 0);
    if (value->op != OpCompositeConstruct && value->op != OpConstantComposite && !is_undef(value)) return false;
  }
  for (uint32_t i = 0; i < trimmer->calls.count; i++)
    for_each_use(use, trimmer->calls.items[i])
      if (use->user->op != OpCompositeExtract || use->user->count < 2) return false;
  return true;
}

/* NULL if it is undefined. */
static Inst *returned(const Inst *exit, uint32_t i, uint32_t count) {
  Inst *value = inst_arg(exit, 0);
  if (count > 1 && !is_undef(value)) value = inst_arg(value, i);
  return is_undef(value) ? NULL : value;
}

static void find_fixed(const Trimmer *trimmer, Result *result, uint32_t i, uint32_t count) {
  Inst *common = NULL;
  for (uint32_t j = 0; j < trimmer->returns.count; j++) {
    Inst *value = returned(trimmer->returns.items[j], i, count);
    if (value ? common && value != common : trimmer->module->may_hold_poison) return;
    if (value) common = value;
  }
  if (!common || inst_block(common)) return;
  result->fixed = common;
  for (const Inst *parameter = common; common->parent && parameter; parameter = parameter->prev) result->slot++;
}

static bool stays(const Result *result) { return result->used && !result->fixed; }

static Inst *value_at_call(Builder *b, const Result *result, Inst *renewed, uint32_t kept) {
  if (!result->fixed) return take_result(b, renewed, result->slot, kept);
  return result->fixed->parent ? inst_arg(renewed, result->slot) : result->fixed;
}

static void rewrite_call(Module *m, Inst *call, const Result *results, uint32_t count, uint32_t kept) {
  Inst *renewed = renew_call(m, call);
  Builder b = builder_before(m, call);
  if (count == 1 && call->uses) inst_replace_uses(m, call, value_at_call(&b, results, renewed, kept));
  for_each_use(use, call) {
    Inst *extract = use->user;
    const Result *result = &results[inst_word(extract, 1)];
    if (stays(result) && kept > 1) {
      inst_set_arg(m, extract, 0, renewed);
      inst_set_operand(m, extract, 1, WORD(result->slot));
      continue;
    }
    Inst *value = value_at_call(&b, result, renewed, kept);
    if (extract->count == 2) {
      inst_replace(m, extract, value);
    } else {
      inst_set_arg(m, extract, 0, value);
      inst_remove_operands(m, extract, 1, 1);
    }
  }
  inst_remove(m, call);
}

static void rewrite_return(Trimmer *trimmer, Inst *exit, Inst *type, const Result *results, uint32_t count) {
  Builder b = builder_before(trimmer->module, exit);
  Inst *whole = inst_arg(exit, 0);
  trimmer->kept.count = 0;
  for (uint32_t i = 0; i < count; i++)
    if (stays(&results[i])) vec_push(trimmer->scratch, &trimmer->kept, emit_extract(&b, whole, i));
  return_results(&b, type, trimmer->kept.items, trimmer->kept.count);
  inst_remove(trimmer->module, exit);
  if (whole->op == OpCompositeConstruct && !whole->uses) inst_remove(trimmer->module, whole);
}

static void trim_results(Trimmer *trimmer, Function *fn) {
  Module *m = trimmer->module;
  if (fn->inst.type->op == OpTypeVoid) return;
  collect_calls(trimmer, fn);
  trimmer->returns.count = trimmer->kept.count = 0;
  collect_returns(fn, trimmer->scratch, &trimmer->returns);
  uint32_t count = is_taken_apart(trimmer, fn) ? fn->inst.type->count : 1;
  Result *results = NEW(trimmer->scratch, Result, count);
  for (uint32_t i = 0; i < trimmer->calls.count; i++)
    for_each_use(use, trimmer->calls.items[i]) results[count > 1 ? inst_word(use->user, 1) : 0].used = true;
  for (uint32_t i = 0; i < count; i++) {
    find_fixed(trimmer, &results[i], i, count);
    if (!stays(&results[i])) continue;
    results[i].slot = trimmer->kept.count;
    vec_push(trimmer->scratch, &trimmer->kept, type_member(fn->inst.type, i));
  }
  uint32_t kept = trimmer->kept.count;
  if (kept == count) return;
  Inst *type = results_type(m, trimmer->kept.items, kept);
  retype_function(m, fn, type);
  for (uint32_t i = 0; i < trimmer->calls.count; i++) rewrite_call(m, trimmer->calls.items[i], results, count, kept);
  for (uint32_t i = 0; i < trimmer->returns.count; i++)
    rewrite_return(trimmer, trimmer->returns.items[i], type, results, count);
}

/* That a function keeps no copy of a pointer matters only to its callers, and an entry point has none. */
static void drop_promises_to_callers(Module *m) {
  for_each_entry_point(entry, m)
    for_each_parameter(parameter, entry_function(entry))
      for_each_note(note, parameter)
        if (note_decoration(note) == DecorationFuncParamAttr &&
            inst_word(note, 1) == FunctionParameterAttributeNoCapture)
          inst_remove(m, note);
}

void trim_signatures(Module *m, PassCall *call) {
  (void)call;
  Arena *scratch = scratch_open(m);
  Trimmer trimmer = {m, scratch};
  FunctionVec functions = {0};
  collect_private_functions(m, scratch, &functions);
  if (!m->structured) drop_promises_to_callers(m);
  /* Constants and disuse of results go down the call graph; constant results and disuse of parameters come up. */
  for (uint32_t i = functions.count; i--;) {
    fix_parameters(&trimmer, functions.items[i]);
    trim_results(&trimmer, functions.items[i]);
  }
  for (uint32_t i = 0; i < functions.count; i++) {
    trim_results(&trimmer, functions.items[i]);
    drop_unused_parameters(&trimmer, functions.items[i]);
  }
  scratch_close(scratch);
}
