/* Copies a whole module. Nodes come first, and the operands that name later ones are linked at the end. */
#include "ir/ir.h"
#include "ir/link.h"

typedef struct LateOperand {
  Inst *user;
  uint32_t at, def;
} LateOperand;

typedef struct Copier {
  Module *to;
  Arena *scratch;
  Inst **copies; /* By the original's index. */
  VEC(LateOperand) late;
} Copier;

enum { AS_TYPE = MAX_INST_WORDS + 1, AS_IMPORT };

static void resolve(Module *to, Inst *user, uint32_t at, Inst *def) {
  if (at == AS_IMPORT) {
    inst_extras(to, user)->import = def;
  } else if (at == AS_TYPE) {
    user->type = def;
    def->typed_count++;
  } else {
    link_operand(to, user, &user->operands[at], def);
  }
}

static inline void refer(Copier *c, Inst *user, uint32_t at, const Inst *original) {
  Inst *def = c->copies[original->index];
  if (def) resolve(c->to, user, at, def);
  else vec_push(c->scratch, &c->late, (LateOperand){user, at, original->index});
}

static void copy_list(Copier *c, InstList *list, Inst *parent, const InstList *originals);

static void copy_contents(Copier *c, Inst *copy, Inst *inst) {
  if (inst->extras) {
    if (first_note(inst)) copy_list(c, &inst_extras(c->to, copy)->notes, copy, &inst->extras->notes);
    if (inst->extras->import && !inst_removed(inst->extras->import)) refer(c, copy, AS_IMPORT, inst->extras->import);
  }
  if (inst->op == OpLabel) copy_list(c, &as_block(copy)->body, copy, &as_block(inst)->body);
  if (!is_function(inst)) return;
  Function *fn = as_function(copy);
  copy_list(c, &fn->parameters, copy, &as_function(inst)->parameters);
  copy_list(c, &fn->blocks, copy, &as_function(inst)->blocks);
  fn->needs_ordering = as_function(inst)->needs_ordering;
  fn->last_edit = as_function(inst)->last_edit;
  fn->verified = as_function(inst)->verified;
}

static void copy_list(Copier *c, InstList *list, Inst *parent, const InstList *originals) {
  for (Inst *inst = originals->first; inst; inst = inst->next) {
    Inst *copy = c->copies[inst->index] = inst_alloc_fresh(c->to, inst_op(inst), NULL, inst->count);
    copy->flags = inst->flags & ~INST_PINNED;
    copy->id = inst->id;
    copy->position = inst->position;
    copy->count = inst->count;
    list_insert(list, copy, parent, NULL);
    if (inst->type) refer(c, copy, AS_TYPE, inst->type);
    for (uint32_t i = 0; i < inst->count; i++) {
      const Operand *operand = &inst->operands[i];
      if (operand->def) refer(c, copy, i, operand->def);
      else copy->operands[i] = *operand;
      if (!operand->def && operand->form == LITERAL_TEXT)
        copy->operands[i].text = arena_string(&c->to->arena, operand->text, operand->bits);
    }
    copy_contents(c, copy, inst);
  }
}

static Inst *copy_of_mark(const Copier *c, const Inst *mark) {
  return mark && !inst_removed(mark) ? c->copies[mark->index] : NULL;
}

void module_copy(Module *to, const Module *from) {
  Copier c = {.to = to, .scratch = scratch_open(to)};
  c.copies = NEW(c.scratch, Inst *, from->node_count);
  for (int section = 0; section < SECTION_COUNT; section++)
    copy_list(&c, &to->sections[section], NULL, &from->sections[section]);
  for (uint32_t i = 0; i < c.late.count; i++) {
    LateOperand late = c.late.items[i];
    if (!c.copies[late.def])
      fail(&to->errors, "%s uses something that is not in the module", op_name(inst_op(late.user)));
    resolve(to, late.user, late.at, c.copies[late.def]);
  }
  for (uint32_t i = 0; i < from->positions.count; i++) {
    Position at = from->positions.items[i];
    vec_push(&to->arena, &to->positions,
             (Position){copy_of_mark(&c, at.line), copy_of_mark(&c, at.debug_line), copy_of_mark(&c, at.scope)});
  }
  capabilities_changed(to);
  to->options = from->options;
  to->version = from->version;
  to->generator = from->generator;
  to->bound = from->bound;
  to->schema = from->schema;
  to->stale_interfaces = from->stale_interfaces;
  to->edits = from->edits;
  to->last_global_edit = from->last_global_edit;
  to->verified = from->verified;
  scratch_close(c.scratch);
}
