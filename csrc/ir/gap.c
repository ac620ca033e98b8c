#include "ir/gap.h"

#include "ir/ir.h"

void copy_foreign_sampled_images(Module *m, Inst *inst) {
  for (uint32_t i = 0; i < inst->count && !is_debug(inst) && inst->op != OpPhi; i++) {
    Inst *sampled = inst_arg(inst, i);
    if (!sampled || sampled->op != OpSampledImage || sampled->parent == inst->parent) continue;
    Inst *copy = has_one_use(sampled) ? sampled : inst_clone(m, sampled, NULL);
    inst_insert_before(m, copy, inst);
    inst_set_arg(m, inst, i, copy);
  }
}

static bool head_is_shorter(const Inst *at) {
  const Inst *back = at;
  for (; back && at; at = at->next) back = back->prev;
  return at != NULL;
}

static void swap_words(uint32_t *a, uint32_t *b) {
  uint32_t held = *a;
  *a = *b;
  *b = held;
}

/* The phis that mention `old` are those of its successors, so they stay. */
static void take_over_label(Module *m, Block *heir, Block *old) {
  for_each_use(use, &old->inst) use_set(m, use, &heir->inst);
  for_each_note(note, &old->inst) inst_append(m, note, &heir->inst);
  swap_words(&heir->inst.id, &old->inst.id);
  swap_words(&heir->inst.index, &old->inst.index);
  heir->inst.flags |= old->inst.flags & INST_PINNED;
  heir->inst.position = old->inst.position;
}

static void share_sampled_image(Module *m, Inst *sampled, Block *tail) {
  for (Operand *use = sampled->uses; use;) {
    Inst *user = use->user;
    while (use && use->user == user) use = use->next;
    if (inst_block(user) != tail) continue;
    copy_foreign_sampled_images(m, user);
    if (use && use->def != sampled) use = sampled->uses; /* That user had it twice. */
  }
}

static Gap cut_off_head(Module *m, Block *block, Inst *at) {
  Block *head = as_block(inst_alloc(m, OpLabel, NULL, 0));
  inst_insert_before(m, &head->inst, &block->inst);
  while (block->body.first != at) inst_append(m, block->body.first, &head->inst);
  take_over_label(m, head, block);
  for_each_inst(inst, head)
    if (inst->op == OpSampledImage) share_sampled_image(m, inst, block);
  return (Gap){head, block, true};
}

static Gap cut_off_tail(Module *m, Block *block, Inst *at) {
  Block *tail = add_block(m, block_function(block), block);
  if (at) block_move_tail(m, at, tail);
  for_each_mention(mention, &block->inst)
    if (mention->user->op == OpPhi) use_set(m, mention, &tail->inst);
  for_each_inst(inst, tail) copy_foreign_sampled_images(m, inst);
  return (Gap){block, tail, false};
}

static Gap cut(const Builder *at) {
  Module *m = at->module;
  const Inst *merge = block_merge(at->block);
  if (at->before && merge && merge->op == OpLoopMerge && block_terminator(at->block)) {
    Block *body = split_block(m, at->before);
    return cut_off_tail(m, body, body->body.first);
  }
  return at->before && head_is_shorter(at->before) ? cut_off_head(m, at->block, at->before)
                                                   : cut_off_tail(m, at->block, at->before);
}

Gap open_gap(const Builder *at) {
  Gap gap = cut(at);
  Function *fn = block_function(gap.head);
  if (gap.head != entry_block(fn)) return gap;
  for_each_mention(mention, &fn->inst)
    if (mention->user->op == ShaderDebug_DebugFunctionDefinition && inst_block(mention->user) == gap.tail)
      inst_append(at->module, mention->user, &gap.head->inst); /* It belongs in the entry block. */
  return gap;
}
