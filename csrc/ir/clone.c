#include "ir/ir.h"
#include "ir/link.h"

static Inst *clone_bare(Module *m, const Inst *inst) {
  Inst *copy = inst_alloc(m, inst_op(inst), inst->type, inst->count);
  copy->position = inst->position;
  copy->flags = inst->flags & (INST_FEEDS_INVARIANT | INST_FORWARD_REFS | INST_TRAILING);
  if (first_note(inst)) copy_notes(m, copy, inst);
  return copy;
}

/* Text is never changed in place, so copies share it. */
static void clone_operands(Module *m, Inst *copy, const Inst *inst, const NodeMap *map) {
  for (uint32_t i = 0; i < inst->count; i++) {
    Inst *def = inst_arg(inst, i);
    if (!def) {
      copy->operands[i] = inst->operands[i];
      continue;
    }
    link_operand(m, copy, &copy->operands[i], map ? map_or_self(map, def) : def);
    /* A copy is as simple as its original only if it reads the same, or copies of the same. */
    if (inst_arg(copy, i)->op != def->op || def->op == OpFunctionParameter) copy->flags &= ~INST_SETTLED;
  }
  copy->count = inst->count;
}

Inst *inst_clone(Module *m, const Inst *inst, const NodeMap *map) {
  Inst *copy = clone_bare(m, inst);
  clone_operands(m, copy, inst, map);
  return copy;
}

void clone_blocks(Module *m, NodeMap *map, Block *const *blocks, uint32_t count, Function *fn, Block *after) {
  for (uint32_t i = 0; i < count; i++) {
    after = add_block(m, fn, after);
    copy_notes(m, &after->inst, &blocks[i]->inst);
    map_put(map, &blocks[i]->inst, after);
    for_each_inst(inst, blocks[i]) {
      Inst *copy = clone_bare(m, inst);
      if (block_function(blocks[i]) != fn) copy->flags |= inst->flags & INST_SETTLED;
      fn->has_tidy_copies |= copy->flags & INST_SETTLED;
      list_insert(&after->body, copy, &after->inst, NULL);
      map_put(map, inst, copy);
    }
  }
  for (uint32_t i = 0; i < count; i++)
    for_each_inst(inst, blocks[i]) clone_operands(m, map_get(map, inst), inst, map);
}

/* A DebugFunction describes one function only. */
static void drop_definition_marks(Module *m, Function *fn) {
  for_each_inst(inst, entry_block(fn))
    if (inst->op == ShaderDebug_DebugFunctionDefinition) inst_remove(m, inst);
}

Function *function_clone(Module *m, Function *fn, NodeMap *map) {
  Arena *scratch = scratch_open(m);
  if (!map) map = map_new(scratch);
  Function *copy = as_function(module_append(m, inst_clone(m, &fn->inst, NULL)));
  if (entry_block(fn)) undecorate(m, &copy->inst, WHOLE, DecorationLinkageAttributes);
  for_each_parameter(parameter, fn) {
    map_put(map, parameter, inst_clone(m, parameter, NULL));
    inst_append(m, map_get(map, parameter), &copy->inst);
  }
  BlockVec blocks = {0};
  for_each_block(block, fn) vec_push(scratch, &blocks, block);
  clone_blocks(m, map, blocks.items, blocks.count, copy, NULL);
  if (blocks.count) drop_definition_marks(m, copy);
  copy->needs_ordering = fn->needs_ordering;
  scratch_close(scratch);
  return copy;
}
