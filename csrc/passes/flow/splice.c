/* Puts a callee's body in place of one call. */
#include "passes/flow/inline.h"

/* A ByVal parameter points at the callee's own copy. */
static Inst *copy_by_value(Builder *b, Inst *argument, const Inst *parameter) {
  if (!has_attribute(parameter, FunctionParameterAttributeByVal) || parameter->type->op != OpTypePointer ||
      type_storage(parameter->type) != StorageClassFunction)
    return argument;
  Inst *copy = add_local(b->module, block_function(b->block), type_pointee(parameter->type));
  inst_set_type(b->module, copy, parameter->type);
  uint32_t alignment = decoration_word(parameter, WHOLE, DecorationAlignment, 0);
  if (alignment) decorate(b->module, copy, WHOLE, DecorationAlignment, OPERANDS(WORD(alignment)));
  emit_store(b, copy, emit_load(b, argument));
  return copy;
}

static void bind_parameters(Module *m, Inst *call, NodeMap *copies) {
  Builder b = builder_before(m, call);
  uint32_t i = 1;
  for_each_parameter(parameter, call_target(call)) {
    Inst *argument = copy_by_value(&b, inst_arg(call, i++), parameter);
    if ((parameter->flags & ~argument->flags & INST_NON_UNIFORM) && argument->parent &&
        !inst_is(argument, TRAIT_VARIABLE))
      decorate(m, argument, WHOLE, DecorationNonUniform, NULL, 0);
    if (copies) {
      map_put(copies, parameter, argument);
      continue;
    }
    for_each_mention(mention, parameter) use_set(m, mention, argument);
    inst_replace_uses(m, parameter, argument);
  }
}

/* Returns the blocks, which are then in the caller. */
static BlockVec take_body(Module *m, Arena *scratch, Inst *call, NodeMap *copies) {
  BlockVec blocks = {0};
  Block *after = inst_block(call);
  for_each_block(block, call_target(call)) vec_push(scratch, &blocks, block);
  if (copies) clone_blocks(m, copies, blocks.items, blocks.count, block_function(after), after);
  for (uint32_t i = 0; i < blocks.count; after = blocks.items[i++]) {
    if (copies) blocks.items[i] = map_get(copies, &blocks.items[i]->inst);
    else inst_insert_after(m, &blocks.items[i]->inst, &after->inst);
  }
  return blocks;
}

/* An initializer runs at each call. With `clear`, a variable without one is undefined at each call too, which spares a
 * loop around the call from carrying its last value. */
static void adopt_variables(Module *m, Block *entry, Function *caller, bool clear) {
  Builder b = builder_at_start(m, entry);
  for_each_inst(inst, entry) {
    if (!inst_is(inst, TRAIT_VARIABLE)) continue;
    Inst *value = variable_initializer(inst), *content = variable_content(inst);
    if (value) inst_remove_operands(m, inst, inst->count - 1U, 1);
    else if (clear && (type_width(content) || type_is_bool(content)) && type_allows(m, content, ROLE_UNDEF))
      value = make_undef(m, content);
    if (value) emit_store(&b, inst, value);
    inst_prepend(m, inst, &entry_block(caller)->inst);
  }
}

static Inst *find_return(const BlockVec *blocks) {
  for (uint32_t i = blocks->count; i-- > 0;)
    if (is_return(blocks->items[i]->body.last)) return blocks->items[i]->body.last;
  return NULL;
}

static bool passes_sampled_image(const Inst *call, const Inst *result) {
  for_each_arg(arg, call)
    if (arg->op == OpSampledImage) return true;
  return result && result->op == OpSampledImage;
}

bool splice_callee(Module *m, Inst *call, NodeMap *copies, bool clear_locals) {
  Arena *scratch = scratch_open(m);
  Function *callee = call_target(call);
  bind_parameters(m, call, copies);
  BlockVec blocks = take_body(m, scratch, call, copies);
  adopt_debug_info(m, call, blocks.items, blocks.count);
  Block *entry = blocks.items[0];
  adopt_variables(m, entry, inst_function(call), clear_locals);
  Inst *exit = find_return(&blocks), *result = exit && exit->count ? inst_arg(exit, 0) : NULL;
  bool needs_repair = passes_sampled_image(call, result);
  if (blocks.count == 1 && exit) {
    if (exit->prev) block_move_run(m, entry->body.first, exit->prev, inst_block(call), call);
    inst_remove(m, &entry->inst);
  } else {
    Block *rest = split_block(m, call);
    retarget(m, sole_predecessor(rest), rest, entry);
    if (exit) inst_rewrite(m, exit, OpBranch, OPERANDS(LABEL(rest)));
  }
  if (result) inst_replace(m, call, result);
  else if (call->uses) inst_replace(m, call, make_undef(m, call->type));
  else inst_remove(m, call);
  if (!copies) inst_remove(m, &callee->inst);
  scratch_close(scratch);
  return needs_repair;
}
