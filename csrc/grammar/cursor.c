/* The one state machine that says which operand comes next, for binaries, text, scripts and the verifier. */
#include "grammar/grammar.h"

static void expect_operands_of(OperandCursor *cursor, Opcode op) {
  cursor->next = grammar_specs + op_info(op)->operands;
  cursor->end = cursor->next + op_info(op)->operand_count;
}

void cursor_start(OperandCursor *cursor, Opcode op) {
  expect_operands_of(cursor, op);
  cursor->op = op;
  cursor->depth = 0;
}

static void push(OperandCursor *cursor, OperandKind kind, Quantifier quantifier) {
  if (cursor->depth < CURSOR_DEPTH) cursor->pending[cursor->depth++] = (OperandSpec){kind, quantifier};
}

OperandKind cursor_next(OperandCursor *cursor) {
  OperandSpec spec;
  if (cursor->depth) {
    spec = cursor->pending[cursor->depth - 1];
    cursor->depth -= spec.quantifier != OPERAND_REPEATED;
  } else if (cursor->next < cursor->end) {
    spec = *cursor->next;
    cursor->next += spec.quantifier != OPERAND_REPEATED;
  } else {
    return KindNone;
  }
  switch (spec.kind) {
  case KindPairLiteralIntegerIdRef: push(cursor, KindIdRef, OPERAND_ONCE); return KindLiteralContextDependentNumber;
  case KindPairIdRefLiteralInteger: push(cursor, KindLiteralInteger, OPERAND_ONCE); return KindIdRef;
  case KindPairIdRefIdRef: push(cursor, KindIdRef, OPERAND_ONCE); return KindIdRef;
  default: return (OperandKind)spec.kind;
  }
}

static void push_parameters(OperandCursor *cursor, const Enumerant *enumerant) {
  for (uint32_t i = enumerant->parameter_count; i-- > 0;) {
    OperandSpec spec = grammar_specs[enumerant->parameters + i];
    push(cursor, (OperandKind)spec.kind, (Quantifier)spec.quantifier);
  }
}

/* The opcode tells what an unknown decoration's or mode's parameters are, so they can be carried through. */
static OperandKind unknown_parameter_kind(Opcode op) {
  switch (op) {
  case OpDecorateId:
  case OpMemberDecorateIdEXT:
  case OpExecutionModeId: return KindIdRef;
  case OpDecorateString:
  case OpMemberDecorateString: return KindLiteralString;
  default: return KindLiteralInteger;
  }
}

bool cursor_take(OperandCursor *cursor, OperandKind kind, uint32_t value) {
  if (kind == KindLiteralSpecConstantOpInteger) {
    Opcode nested = op_from_number(SetCore, value);
    if (nested == OPCODE_COUNT || op_is(nested, TRAIT_GLOBAL) || !op_is(nested, TRAIT_HAS_TYPE)) return false;
    expect_operands_of(cursor, nested);
  } else if (kind_category(kind) == CATEGORY_ENUM) {
    const Enumerant *enumerant = enumerant_from_value(kind, value);
    if (enumerant) push_parameters(cursor, enumerant);
    else if (kind == KindDecoration || kind == KindExecutionMode)
      push(cursor, unknown_parameter_kind(cursor->op), OPERAND_REPEATED);
  } else if (kind_category(kind) == CATEGORY_MASK) {
    for (uint32_t bit = 1U << 31; value; bit >>= 1) {
      if (!(value & bit)) continue;
      const Enumerant *enumerant = enumerant_from_value(kind, bit);
      if (!enumerant) return false;
      push_parameters(cursor, enumerant);
      value &= ~bit;
    }
  }
  return true;
}

bool cursor_complete(const OperandCursor *cursor) {
  for (uint32_t i = 0; i < cursor->depth; i++)
    if (cursor->pending[i].quantifier == OPERAND_ONCE) return false;
  return cursor->next == cursor->end || cursor->next->quantifier != OPERAND_ONCE;
}
