#include "format/mend.h"

/* As read, the indices of blocks follow the file, where a definition precedes what it dominates. */
static bool is_later(const Inst *a, const Inst *b) {
  return a->parent == b->parent ? inst_precedes(b, a) : a->parent->index > b->parent->index;
}

/* The last of the operands that are computed in a block, or NULL. */
static Inst *last_computed(const Inst *constant) {
  Inst *last = NULL;
  for_each_arg(arg, constant)
    if (arg->type && inst_block(arg) && (!last || is_later(arg, last))) last = arg;
  return last;
}

void mend_misplaced_constants(Module *m) {
  bool mended = false;
  for_each_global(constant, m) {
    bool is_operation = constant->op == OpSpecConstantOp;
    Inst *last = may_be_misplaced(constant) ? last_computed(constant) : NULL;
    if (!last) continue;
    Opcode op = is_operation ? op_from_number(SetCore, inst_word(constant, 0)) : OpCompositeConstruct;
    if (is_operation && (op == OPCODE_COUNT || !op_is(op, TRAIT_LANEWISE))) continue;
    Builder b = builder_after(m, last);
    Inst *computed = emit(&b, op, constant->type, constant->operands + is_operation, constant->count - is_operation);
    computed->id = constant->id;
    inst_replace(m, constant, computed);
    mended = true;
  }
  if (mended) module_warn(m, "a constant had an operand from a function, and is now computed there");
}
