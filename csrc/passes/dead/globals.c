/* Unused functions, variables, constants, types and debug information.
 *
 * Use lists tell which globals the functions need, so bodies are not walked. Marking among the globals then catches the
 * cycles in recursive types and in debug information.
 */
#include "passes/dead/dead.h"

typedef struct Sweeper {
  Module *m;
  Work work;
  Arena *scratch;
  InstVec stack;
} Sweeper;

static void remove_dead_functions(Module *m) {
  const InstList *all = &m->sections[SECTION_FUNCTIONS];
  bool only_roots = true;
  for_each_function(fn, m) only_roots = only_roots && is_root_function(fn);
  if (only_roots || !all->first) return;
  Arena *scratch = scratch_open(m);
  FunctionVec live = {0};
  NodeMap *is_live = map_new(scratch);
  call_order(m, NULL, scratch, &live, NULL);
  for (uint32_t i = 0; i < live.count; i++) map_add(is_live, &live.items[i]->inst);
  InstVec orphans = {0};
  for_each_function(fn, m)
    if (!map_number(is_live, &fn->inst)) vec_push(scratch, &orphans, &fn->inst);
  /* What reflects on a function goes with it. */
  for (uint32_t i = 0; i < orphans.count; i++)
    for_each_use(use, orphans.items[i])
      if (!use->user->parent && is_non_semantic(use->user) && map_add(is_live, use->user))
        vec_push(scratch, &orphans, use->user);
  for (uint32_t i = 0; i < orphans.count; i++) inst_remove(m, orphans.items[i]);
  scratch_close(scratch);
}

static bool is_swept(const Inst *inst) {
  return !inst->parent && inst->flags & INST_LINKED && inst_section(inst) == SECTION_GLOBALS;
}

static void mark(Sweeper *s, Inst *inst) {
  if (inst->flags & INST_MARKED || !is_swept(inst)) return;
  inst->flags |= INST_MARKED;
  vec_push(s->scratch, &s->stack, inst);
}

/* Listing one of these makes a fragment shader run for each sample. */
static bool asks_for_samples(const Inst *variable) {
  uint32_t builtin = decoration_word(variable, WHOLE, DecorationBuiltIn, UINT32_MAX);
  return builtin == BuiltInSampleId || builtin == BuiltInSamplePosition || has_decoration(variable, DecorationSample);
}

static bool stays_listed(const Sweeper *s, const Inst *variable, const Inst *entry) {
  if (s->m->options.preserve_interface || !(s->work & WORK_DEAD_DECLARATIONS) || entry->op == OpGraphEntryPointARM)
    return true;
  if (variable_storage(variable) == StorageClassOutput)
    return !(s->work & WORK_DEAD_OUTPUTS) || variable_initializer(variable);
  return entry_model(entry) == ExecutionModelFragment && asks_for_samples(variable);
}

static bool is_root_variable(const Sweeper *s, const Inst *variable) {
  if (!(s->work & WORK_DEAD_VARIABLES)) return true;
  uint32_t storage = variable_storage(variable);
  if (storage == StorageClassIncomingRayPayloadKHR || storage == StorageClassIncomingCallableDataKHR) return true;
  /* The NV instructions name these by their Location. */
  bool is_outgoing = storage == StorageClassRayPayloadKHR || storage == StorageClassCallableDataKHR;
  if (is_outgoing && has_capability(s->m, CapabilityRayTracingNV)) return true;
  if (s->m->options.preserve_bindings &&
      (has_decoration(variable, DecorationBinding) || has_decoration(variable, DecorationDescriptorSet)))
    return true;
  for_each_mention(mention, variable)
    if (!is_debug(mention->user) && stays_listed(s, variable, mention->user)) return true;
  return false;
}

/* The rest describes something only by way of what uses it. */
static bool is_root_debug(const Inst *inst) {
  switch (debug_op(inst)) {
  case ShaderDebug_DebugFunction:
    for_each_arg(arg, inst)
      if (is_function(arg)) return true;
    return false;
  case ShaderDebug_DebugInfoNone:
  case ShaderDebug_DebugTypeBasic:
  case ShaderDebug_DebugTypePointer:
  case ShaderDebug_DebugTypeQualifier:
  case ShaderDebug_DebugTypeArray:
  case ShaderDebug_DebugTypeVector:
  case ShaderDebug_DebugTypeMatrix:
  case ShaderDebug_DebugTypeFunction:
  case ShaderDebug_DebugTypeComposite:
  case ShaderDebug_DebugTypeMember:
  case ShaderDebug_DebugTypeTemplate:
  case ShaderDebug_DebugTypeTemplateParameter:
  case ShaderDebug_DebugLexicalBlock:
  case ShaderDebug_DebugInlinedAt:
  case ShaderDebug_DebugLocalVariable:
  case ShaderDebug_DebugOperation:
  case ShaderDebug_DebugExpression: return false;
  default: return true;
  }
}

static bool is_root(const Sweeper *s, const Inst *inst) {
  if (inst->flags & INST_OPAQUE || is_exported(inst) || is_continued(inst)) return true;
  if (inst_is(inst, TRAIT_VARIABLE)) return is_root_variable(s, inst);
  if (inst_is(inst, TRAIT_CONSTANT | TRAIT_SPEC_CONSTANT) || is_undef(inst)) {
    if (!(s->work & WORK_DEAD_CONSTANTS) || has_decoration(inst, DecorationBuiltIn) || is_continuation(inst))
      return true;
    return s->m->options.preserve_spec_constants && has_decoration(inst, DecorationSpecId);
  }
  if (!(s->work & WORK_DEAD_DECLARATIONS)) return true;
  return is_debug(inst) ? is_root_debug(inst) : !inst_is(inst, TRAIT_HAS_RESULT) || is_non_semantic(inst);
}

static bool is_used_elsewhere(const Inst *inst) {
  for_each_use(use, inst) {
    const Inst *user = use->user;
    if (inst_is(user, TRAIT_NOTE) && note_decoration(user) == DecorationCounterBuffer) continue;
    if (!is_swept(inst_is(user, TRAIT_NOTE) ? user->parent : user)) return true;
  }
  return false;
}

static void mark_dependents(Sweeper *s, const Inst *inst) {
  if (inst->type) mark(s, inst->type);
  for_each_arg(arg, inst)
    if (!is_debug(inst) || !inst_is(arg, TRAIT_VARIABLE)) mark(s, arg);
  if (inst->flags & INST_DECORATED)
    for_each_note(note, inst)
      for (uint32_t i = 0; i < note->count; i++)
        if (inst_arg(note, i) && note_decoration(note) != DecorationCounterBuffer) mark(s, inst_arg(note, i));
  /* A live scope keeps its source variables, though their values may be gone. */
  if (debug_op(inst) == ShaderDebug_DebugFunction || debug_op(inst) == ShaderDebug_DebugLexicalBlock)
    for_each_use(use, inst)
      if (debug_op(use->user) == ShaderDebug_DebugLocalVariable) mark(s, use->user);
}

static void keep_marks(const Module *m, uint32_t position) {
  Position marks = position_of(m, position);
  if (marks.line) marks.line->flags |= INST_MARKED;
  if (marks.debug_line) marks.debug_line->flags |= INST_MARKED;
  if (marks.scope) marks.scope->flags |= INST_MARKED;
}

/* Marks that no instruction has any more would keep their lines and scopes alive. */
static void remove_dead_marks(Module *m) {
  bool holds_globals = false;
  for_each_in_section(inst, m, SECTION_MARKS)
    if ((holds_globals = is_debug(inst))) break;
  if (!holds_globals) return;
  for (int section = SECTION_GLOBALS; section < SECTION_MARKS; section++)
    for_each_in_section(inst, m, section) keep_marks(m, inst->position);
  for_each_function(fn, m) {
    for_each_parameter(parameter, fn) keep_marks(m, parameter->position);
    for_each_block(block, fn)
      for_each_inst(inst, block) keep_marks(m, inst->position);
  }
  for_each_in_section(inst, m, SECTION_MARKS) {
    if (inst->flags & INST_MARKED) inst->flags &= ~INST_MARKED;
    else inst_remove(m, inst);
  }
}

static void mark_roots(Sweeper *s) {
  NodeMap *typed = map_new(s->scratch);
  for_each_global(inst, s->m)
    if (inst->type) map_put_number(typed, inst->type, map_number(typed, inst->type) + 1);
  for_each_global(inst, s->m) {
    bool types_code = inst_is(inst, TRAIT_TYPE) && inst->typed_count > map_number(typed, inst);
    if (types_code || is_used_elsewhere(inst) || is_root(s, inst)) mark(s, inst);
  }
}

static void remove_global(Module *m, Inst *inst) {
  for_each_use(use, inst)
    if (inst_is(use->user, TRAIT_NOTE) && use->user->parent->flags & INST_MARKED) inst_remove(m, use->user);
  inst_remove(m, inst);
}

static bool uses_set(const Module *m, InstSet set) {
  for_each_function(fn, m)
    for_each_block(block, fn)
      for_each_inst(inst, block)
        if (op_info(inst_op(inst))->set == set) return true;
  return false;
}

/* Front ends import these two whether they need them or not. The writer adds one again if it must. */
static void remove_dead_imports(Module *m) {
  for_each_in_section(import, m, SECTION_IMPORTS) {
    InstSet set = set_from_import_name(inst_text(import, 0));
    if ((set == SetGLSL || set == SetOpenCL) && !import->uses && !uses_set(m, set)) inst_remove(m, import);
  }
}

void remove_dead_globals(Module *m, PassCall *call) {
  if (call->work & WORK_DEAD_FUNCTIONS) remove_dead_functions(m);
  if (!(call->work & (WORK_DEAD_VARIABLES | WORK_DEAD_CONSTANTS | WORK_DEAD_DECLARATIONS))) return;
  if (call->work & WORK_DEAD_DECLARATIONS) remove_dead_imports(m);
  remove_dead_marks(m);
  Sweeper s = {m, call->work, scratch_open(m)};
  mark_roots(&s);
  while (s.stack.count) mark_dependents(&s, vec_pop(&s.stack));
  for_each_global(inst, m)
    if (!(inst->flags & INST_MARKED)) vec_push(s.scratch, &s.stack, inst);
  /* Variables go last: debug information that outlives one gets a DebugInfoNone, which must not be swept. */
  for (int variables = 0; variables < 2; variables++)
    for (uint32_t i = 0; i < s.stack.count; i++)
      if (inst_is(s.stack.items[i], TRAIT_VARIABLE) == variables) remove_global(m, s.stack.items[i]);
  for_each_global(inst, m) inst->flags &= ~INST_MARKED;
  scratch_close(s.scratch);
}
