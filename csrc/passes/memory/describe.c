/* Keeps source variables described while their storage is split or turned into values.
 *
 * Storage is declared by DebugDeclare, or by a DebugValue of its address with a Deref expression, which can also carry
 * indices in every debug-info set.
 */
#include "passes/memory/locals.h"

enum { SOURCE_VARIABLE, STORAGE, EXPRESSION, FIRST_INDEX };

static Operand deref_operand(Module *m, const Inst *sibling) {
  return inst_is(sibling, TRAIT_NON_SEMANTIC) ? ID(make_u32(m, ShaderDebugDebugOperationDeref))
                                              : WORD(OpenCLDebugDebugOperationDeref);
}

static bool starts_with_deref(const Inst *expression) {
  const Inst *operation =
      debug_op(expression) == ShaderDebug_DebugExpression && expression->count ? inst_arg(expression, 0) : NULL;
  if (!operation || debug_op(operation) != ShaderDebug_DebugOperation) return false;
  uint64_t code = 1;
  if (inst_arg(operation, 0)) constant_bits(inst_arg(operation, 0), &code);
  else code = inst_word(operation, 0);
  return code == ShaderDebugDebugOperationDeref;
}

static bool is_declaration(const Operand *mention) {
  const Inst *user = mention->user;
  if (!user->parent || operand_index(mention) != STORAGE) return false;
  Opcode op = debug_op(user);
  return op == ShaderDebug_DebugDeclare ||
         (op == ShaderDebug_DebugValue && starts_with_deref(inst_arg(user, EXPRESSION)));
}

static Inst *expression(Module *m, const Inst *sibling, const Operand *operations, uint32_t count) {
  return intern(m, debug_op_like(sibling, ShaderDebug_DebugExpression), sibling->type, operations, count);
}

static Inst *value_like(Module *m, const Inst *declaration, Inst *value, Inst *how) {
  Inst *described =
      inst_alloc(m, debug_op_like(declaration, ShaderDebug_DebugValue), declaration->type, declaration->count);
  inst_add_operands(m, described, OPERANDS(declaration->operands[SOURCE_VARIABLE], ID(value), ID(how)));
  inst_add_operands(m, described, declaration->operands + FIRST_INDEX, declaration->count - (uint32_t)FIRST_INDEX);
  described->position = declaration->position;
  return described;
}

/* The line is where the value changes, but the scope must be one that sees the variable. */
static uint32_t position_for(Module *m, uint32_t declared, uint32_t here) {
  Position position = position_of(m, here);
  if (position.scope == position_of(m, declared).scope) return here;
  position.scope = position_of(m, declared).scope;
  return position_add(m, position);
}

void describe_value(Builder *b, const Inst *variable, Inst *value) {
  Module *m = b->module;
  for_each_mention(mention, variable) {
    if (!is_declaration(mention)) continue;
    const Inst *declaration = mention->user;
    Inst *how = inst_arg(declaration, EXPRESSION);
    if (starts_with_deref(how)) how = expression(m, declaration, how->operands + 1, how->count - 1U);
    Inst *described = builder_insert(b, value_like(m, declaration, value, how));
    described->position = position_for(m, declaration->position, b->position);
  }
}

void describe_piece(Module *m, const Inst *variable, Inst *piece, uint32_t i) {
  for_each_mention(mention, variable) {
    if (!is_declaration(mention)) continue;
    Inst *declaration = mention->user;
    Inst *deref = intern(m, debug_op_like(declaration, ShaderDebug_DebugOperation), declaration->type,
                         OPERANDS(deref_operand(m, declaration)));
    Inst *described = value_like(m, declaration, piece, expression(m, declaration, OPERANDS(ID(deref))));
    inst_add_operand(m, described, ID(make_u32(m, i)));
    inst_insert_before(m, described, declaration);
  }
}

void forget_declarations(Module *m, Inst *variable) {
  for_each_mention(mention, variable)
    if (is_declaration(mention)) inst_remove(m, mention->user);
}
