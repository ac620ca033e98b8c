/* Removal of what a module says beyond its meaning: debug information, reflection data and inlining hints. */
#include <string.h>

#include "ir/walk.h"
#include "passes/module/module.h"

typedef struct Strip {
  Module *m;
  Arena *scratch;
  InstVec doomed;
  bool has_string_decorations, has_forward_refs;
} Strip;

static bool imports_non_semantic(const Inst *import) { return is_non_semantic_set(inst_text(import, 0)); }

static bool imports_debug_info(const Inst *import) {
  InstSet set = set_from_import_name(inst_text(import, 0));
  return set == SetShaderDebug || set == SetOpenCLDebug || set == SetDebugInfo;
}

/* Only other non-semantic instructions can use a doomed one, and they go with it. */
static void remove_doomed(Strip *s) {
  while (s->doomed.count) {
    Inst *inst = vec_pop(&s->doomed);
    if (inst_removed(inst)) continue;
    for_each_use(use, inst) vec_push(s->scratch, &s->doomed, use->user);
    inst_remove(s->m, inst);
  }
}

static void find_debug(Inst *node, void *context) {
  Strip *s = context;
  for_each_note(note, node)
    if (note->op == OpName || note->op == OpMemberName) inst_remove(s->m, note);
  if (node->position) {
    node->position = 0;
    s->m->edits++;
  }
  if (inst_is(node, TRAIT_DEBUG | TRAIT_MARK)) vec_push(s->scratch, &s->doomed, node);
  else if (node->flags & INST_FORWARD_REFS) s->has_forward_refs = true;
}

static void remove_source_text(Module *m) {
  for_each_in_section(process, m, SECTION_PROCESSES) inst_remove(m, process);
  for_each_in_section(source, m, SECTION_SOURCES)
    if (source->op != OpString) inst_remove(m, source);
  for_each_in_section(string, m, SECTION_SOURCES)
    if (!string->uses) inst_remove(m, string);
}

static void remove_debug_imports(const Strip *s) {
  bool removed = false;
  bool non_semantic_left = false;
  for_each_in_section(import, s->m, SECTION_IMPORTS) {
    if (imports_debug_info(import)) {
      inst_remove(s->m, import);
      removed = true;
    } else if (imports_non_semantic(import)) {
      non_semantic_left = true;
    }
  }
  if (removed && !non_semantic_left) remove_extension(s->m, "SPV_KHR_non_semantic_info");
  if (removed && !s->has_forward_refs) remove_extension(s->m, "SPV_KHR_relaxed_extended_instruction");
}

void strip_debug(Module *m, PassCall *call) {
  (void)call;
  Strip s = {.m = m, .scratch = scratch_open(m)};
  visit_nodes(m, find_debug, &s);
  /* Those that a later version of the set has added. */
  for_each_in_section(import, m, SECTION_IMPORTS)
    if (imports_debug_info(import))
      for_each_use(use, import) vec_push(s.scratch, &s.doomed, use->user);
  m->positions.count = 0;
  remove_doomed(&s);
  remove_source_text(m);
  remove_debug_imports(&s);
  scratch_close(s.scratch);
}

static bool is_reflection(uint32_t decoration) {
  return decoration == DecorationUserSemantic || decoration == DecorationUserTypeGOOGLE ||
         decoration == DecorationCounterBuffer;
}

static Inst *unless_non_semantic(Inst *mark) { return mark && is_non_semantic(mark) ? NULL : mark; }

static void find_non_semantic(Inst *node, void *context) {
  Strip *s = context;
  for_each_note(note, node) {
    if (is_reflection(note_decoration(note))) inst_remove(s->m, note);
    else if (note->op == OpDecorateString || note->op == OpMemberDecorateString) s->has_string_decorations = true;
  }
  Position position = position_of(s->m, node->position);
  if (!position.line && !position.debug_line && !position.scope) node->position = 0;
  if (is_non_semantic(node)) vec_push(s->scratch, &s->doomed, node);
}

void strip_non_semantic(Module *m, PassCall *call) {
  (void)call;
  Strip s = {.m = m, .scratch = scratch_open(m)};
  for (uint32_t i = 0; i < m->positions.count; i++) {
    Position *position = &m->positions.items[i];
    position->debug_line = unless_non_semantic(position->debug_line);
    position->scope = unless_non_semantic(position->scope);
  }
  visit_nodes(m, find_non_semantic, &s);
  remove_doomed(&s);
  for_each_in_section(import, m, SECTION_IMPORTS)
    if (imports_non_semantic(import)) inst_remove(m, import);
  remove_extension(m, "SPV_KHR_non_semantic_info");
  remove_extension(m, "SPV_KHR_relaxed_extended_instruction");
  remove_extension(m, "SPV_GOOGLE_user_type");
  /* Before 1.4 this extension also enables OpDecorateString. */
  if (s.has_string_decorations && m->version < SPIRV_VERSION(1, 4) &&
      has_extension(m, "SPV_GOOGLE_hlsl_functionality1"))
    add_extension(m, "SPV_GOOGLE_decorate_string");
  remove_extension(m, "SPV_GOOGLE_hlsl_functionality1");
  if (!s.has_string_decorations) remove_extension(m, "SPV_GOOGLE_decorate_string");
  scratch_close(s.scratch);
}

void remove_dont_inline(Module *m, PassCall *call) {
  (void)call;
  for_each_function(fn, m) {
    if (fn->inst.op != OpFunction) continue;
    uint32_t control = inst_word(&fn->inst, 0);
    if (control & FunctionControlDontInline)
      inst_set_operand(m, &fn->inst, 0, WORD(control & ~(uint32_t)FunctionControlDontInline));
  }
}
