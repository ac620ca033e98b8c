/* Whether operands have the form that the grammar asks for; notes; and the debug operands that passes read. */
#include "analysis/verifier.h"

static bool is_word(const Operand *operand) { return !operand->def && operand->form == LITERAL_WORD; }

/* Settles most instructions without a cursor. False means only that it cannot tell. */
static bool has_plain_form(const Inst *inst) {
  const OpInfo *info = op_info(inst_op(inst));
  const OperandSpec *spec = grammar_specs + info->operands;
  const OperandSpec *end = spec + info->operand_count;
  if (inst_is(inst, TRAIT_NOTE)) spec++;
  for (uint32_t i = 0; i < inst->count; i++) {
    const Operand *operand = &inst->operands[i];
    if (spec == end) return false;
    if (spec->kind == KindIdRef) {
      if (!operand->def) return false;
    } else if (spec->kind == KindPairIdRefIdRef) {
      if (!operand->def || (inst->count - (info->operand_count - 1)) % 2) return false;
    } else if (spec->kind == KindLiteralString) {
      if (operand->def || operand->form != LITERAL_TEXT) return false;
    } else if (!is_word(operand) || (spec->kind != KindLiteralInteger && spec->kind != KindStorageClass)) {
      return false;
    }
    spec += spec->quantifier != OPERAND_REPEATED;
  }
  return spec == end || spec->quantifier != OPERAND_ONCE;
}

static LiteralForm literal_form(const Inst *inst, OperandKind kind) {
  if (kind != KindLiteralContextDependentNumber) return kind == KindLiteralString ? LITERAL_TEXT : LITERAL_WORD;
  const Inst *type = inst->op == OpSwitch ? inst_arg(inst, 0)->type : inst->type;
  bool is_number = type && (type->op == OpTypeInt || type->op == OpTypeFloat) && type->count;
  return is_number && is_word(type->operands) && inst_word(type, 0) > 32 ? LITERAL_WIDE : LITERAL_WORD;
}

static void follow_grammar(Verifier *v, const Inst *inst) {
  OperandCursor cursor;
  inst_cursor(inst, &cursor);
  for (uint32_t i = 0; i < inst->count; i++) {
    const Operand *operand = &inst->operands[i];
    OperandKind kind = cursor_next(&cursor);
    /* Later versions of a non-semantic set add operands. */
    if (kind == KindNone && inst_is(inst, TRAIT_NON_SEMANTIC)) kind = KindIdRef;
    REQUIRE(v, inst, kind != KindNone, "it has too many operands");
    if (kind_category(kind) == CATEGORY_ID) {
      REQUIRE(v, inst, operand->def, "operand %u must be an id", i + 1);
      continue;
    }
    REQUIRE(v, inst, !operand->def && operand->form == literal_form(inst, kind), "operand %u must be a %s%s", i + 1,
            kind_name(kind), kind == KindLiteralContextDependentNumber ? " as wide as its type" : "");
    REQUIRE(v, inst, cursor_take(&cursor, kind, (uint32_t)operand->bits), "operand %u is an unknown %s", i + 1,
            kind_name(kind));
  }
  REQUIRE(v, inst, cursor_complete(&cursor) || (inst_is(inst, TRAIT_NON_SEMANTIC) && cursor.depth),
          "it has too few operands");
}

void check_form(Verifier *v, const Inst *inst) {
  REQUIRE(v, inst, inst_is(inst, TRAIT_HAS_TYPE) == (inst->type != NULL),
          inst->type ? "it cannot have a result type" : "it needs a result type");
  if (!has_plain_form(inst)) follow_grammar(v, inst);
  REQUIRE(v, inst, !inst->uses || inst_is(inst, TRAIT_HAS_RESULT), "it is used, but has no result");
}

void verify_global_form(Verifier *v, const Inst *inst) {
  verify_form(v, inst);
  REQUIRE(v, inst, !inst->type || (is_live(inst->type) && !inst->type->parent && inst_is(inst->type, TRAIT_TYPE)),
          "its result type is not a type of this module");
  for (uint32_t i = 0; i < inst->count; i++) {
    const Inst *def = inst_arg(inst, i);
    if (!def) continue;
    REQUIRE(v, inst, is_live(def), "operand %u has been removed, or was never inserted", i + 1);
    REQUIRE(v, inst, !def->parent, "operand %u belongs to a function", i + 1);
    REQUIRE(v, inst, !inst_is(def, TRAIT_MARK), "operand %u is a source position", i + 1);
    REQUIRE(v, inst, inst->type || (def->op != OpExtInstImport && !is_debug(def) && !is_non_semantic(def)),
            "operand %u is an import, or non-semantic", i + 1);
  }
}

static bool may_wrap(const Inst *inst) {
  switch (inst->op) {
  case OpIAdd:
  case OpISub:
  case OpIMul:
  case OpShiftLeftLogical:
  case OpSNegate:
  case OpExtInst: return true;
  default: return op_info(inst_op(inst))->set != SetCore;
  }
}

static void verify_note(Verifier *v, const Inst *note, const Inst *target) {
  REQUIRE(v, note, inst_is(note, TRAIT_NOTE), "it is no name or decoration");
  verify_global_form(v, note);
  if (note_is_on_member(note))
    REQUIRE(v, note, target->op == OpTypeStruct && inst_word(note, 0) < target->count, "its target has no such member");
  if (note->op == OpTypeForwardPointer) REQUIRE(v, note, type_is_pointer(target), "its target is not a pointer type");
  uint32_t decoration = note_decoration(note);
  if (decoration == DecorationCounterBuffer)
    REQUIRE(v, note, inst_is(target, TRAIT_VARIABLE) && !target->parent, "its target is not a global variable");
  if (decoration == DecorationNoSignedWrap || decoration == DecorationNoUnsignedWrap)
    REQUIRE(v, note, may_wrap(target), "%s cannot have this decoration", op_name(inst_op(target)));
}

void verify_notes(Verifier *v, const Inst *target) {
  REQUIRE(v, target, !first_note(target) || inst_is(target, TRAIT_HAS_RESULT), "it is decorated, but has no result");
  for (const Inst *note = first_note(target); note; note = note->next)
    if (!v->as_read || note->op != OpName) verify_note(v, note, target);
}

/* DebugInfoNone may stand for anything that has been optimized away. */
static void expect_debug(Verifier *v, const Inst *inst, uint32_t i, Opcode expected) {
  if (i >= inst->count) return;
  const Inst *def = inst_arg(inst, i);
  Opcode op = is_debug(def) ? debug_op(def) : inst_op(def);
  REQUIRE(v, inst, op == expected || op == ShaderDebug_DebugInfoNone, "operand %u must be %s", i + 1,
          op_name(expected));
}

void verify_debug(Verifier *v, const Inst *inst) {
  REQUIRE(v, inst, inst->type->op == OpTypeVoid, "its result type must be void");
  REQUIRE(v, inst, !inst->parent || !inst->uses, "debug information that is used cannot stand in a block");
  if (op_info(inst_op(inst))->set == SetDebugInfo) return;
  switch (debug_op(inst)) {
  case ShaderDebug_DebugDeclare:
  case ShaderDebug_DebugValue:
    REQUIRE(v, inst, inst->parent, "it must stand in a block");
    expect_debug(v, inst, 0, ShaderDebug_DebugLocalVariable);
    REQUIRE(v, inst, inst_arg(inst, 1)->type && !is_function(inst_arg(inst, 1)), "operand 2 is not a value");
    expect_debug(v, inst, 2, ShaderDebug_DebugExpression);
    break;
  case ShaderDebug_DebugFunctionDefinition:
    expect_debug(v, inst, 0, ShaderDebug_DebugFunction);
    expect_debug(v, inst, 1, OpFunction);
    break;
  case ShaderDebug_DebugScope:
    REQUIRE(v, inst, is_debug(inst_arg(inst, 0)), "operand 1 is not a scope");
    expect_debug(v, inst, 1, ShaderDebug_DebugInlinedAt);
    break;
  case ShaderDebug_DebugInlinedAt:
    REQUIRE(v, inst, is_debug(inst_arg(inst, 1)), "operand 2 is not a scope");
    expect_debug(v, inst, 2, ShaderDebug_DebugInlinedAt);
    break;
  case ShaderDebug_DebugLine: expect_debug(v, inst, 0, ShaderDebug_DebugSource); break;
  case ShaderDebug_DebugSource: expect_debug(v, inst, 0, OpString); break;
  default: break;
  }
}
