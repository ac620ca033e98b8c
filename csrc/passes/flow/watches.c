/* What a debugger shows of the source variables that were set in a block which is about to go. Dropping its DebugValues
 * would leave it showing the values from before. */
#include "passes/flow/flow.h"

/* Bounds on the values that are handed on, on those that are searched, and on the nesting of scopes. */
enum { MOST_HANDED_ON = 64, LONGEST_SEARCH = 64 };
enum { SOURCE_VARIABLE, VALUE, EXPRESSION };
/* Operands of DebugLocalVariable and DebugLexicalBlock. */
enum { VARIABLE_SCOPE = 5, ENCLOSING_SCOPE = 3 };

static const Inst *scope_mark(const Module *m, uint32_t position) {
  const Inst *mark = position_of(m, position).scope;
  return mark && !inst_removed(mark) && debug_op(mark) == ShaderDebug_DebugScope ? mark : NULL;
}

/* Whether two positions are in the same copy of an inlined function, or in none. */
static bool in_same_call(const Module *m, uint32_t a, uint32_t b) {
  const Inst *x = scope_mark(m, a), *y = scope_mark(m, b);
  return x && y && x->count == y->count && (x->count == 1 || inst_arg(x, 1) == inst_arg(y, 1));
}

static bool is_visible(const Module *m, const Inst *described, uint32_t position) {
  const Inst *variable = inst_arg(described, SOURCE_VARIABLE);
  if (debug_op(variable) != ShaderDebug_DebugLocalVariable || !in_same_call(m, described->position, position))
    return false;
  const Inst *scope = inst_arg(scope_mark(m, position), 0);
  for (uint32_t i = 0; i < LONGEST_SEARCH && scope != inst_arg(variable, VARIABLE_SCOPE); i++) {
    if (!scope || debug_op(scope) != ShaderDebug_DebugLexicalBlock) return false;
    scope = inst_arg(scope, ENCLOSING_SCOPE);
  }
  return scope == inst_arg(variable, VARIABLE_SCOPE);
}

/* Whether the debug instructions from `next` on give the same part of the same variable another value. */
static bool is_superseded(const Module *m, const Inst *described, const Inst *next) {
  for (uint32_t i = 0; i < LONGEST_SEARCH && is_debug(next); i++, next = next->next)
    if (next->op == described->op && next->count == described->count &&
        inst_arg(next, SOURCE_VARIABLE) == inst_arg(described, SOURCE_VARIABLE) &&
        operands_equal(next->operands + EXPRESSION, described->operands + EXPRESSION,
                       next->count - (uint32_t)EXPRESSION) &&
        in_same_call(m, described->position, next->position))
      return true;
  return false;
}

void hand_on_debug_values(Module *m, Block *from, Block *to) {
  uint32_t count = 0;
  for (Inst *inst = from->body.last, *previous; inst && count < MOST_HANDED_ON; inst = previous) {
    previous = inst->prev;
    if (!is_debug(inst) || debug_op(inst) != ShaderDebug_DebugValue) continue;
    count++;
    Builder b = builder_at_start(m, to);
    bool holds = sole_predecessor(to) == from || inst_is(inst_arg(inst, VALUE), TRAIT_VARIABLE);
    if (is_superseded(m, inst, b.before) || !(holds || is_visible(m, inst, b.position))) continue;
    builder_insert(&b, inst);
    if (holds) continue;
    inst->position = b.position;
    if (!is_undef(inst_arg(inst, VALUE))) debug_forget(m, &inst->operands[VALUE]);
  }
}
