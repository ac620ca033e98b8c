#include "ir/ir.h"

uint32_t position_add(Module *m, Position position) {
  if (!position.line && !position.debug_line && !position.scope) return 0;
  vec_push(&m->arena, &m->positions, position);
  return m->positions.count;
}

bool position_line(const Module *m, uint32_t position, const char **file, uint32_t *line) {
  Position at = position_of(m, position);
  const Inst *name;
  uint64_t number = 0;
  if (at.line && !inst_removed(at.line)) {
    name = inst_arg(at.line, 0);
    number = inst_word(at.line, 1);
  } else if (at.debug_line && !inst_removed(at.debug_line) && at.debug_line->count > 1) {
    const Inst *source = inst_arg(at.debug_line, 0);
    name = is_debug(source) && source->count ? inst_arg(source, 0) : NULL;
    constant_bits(inst_arg(at.debug_line, 1), &number);
  } else {
    return false;
  }
  *file = name && name->op == OpString ? inst_text(name, 0) : NULL;
  *line = (uint32_t)number;
  return true;
}

static Opcode shader_spelling(Opcode op) {
  const OpInfo *info = op_info(op);
  if (!op_is(op, TRAIT_DEBUG)) return OpNop;
  if (info->set == SetShaderDebug) return op;
  Opcode namesake = op_from_number(SetShaderDebug, info->number);
  return namesake == OPCODE_COUNT ? op : namesake;
}

Opcode debug_op(const Inst *inst) { return shader_spelling(inst_op(inst)); }

Inst **position_part(Position *position, Opcode mark) {
  if (mark == OpLine || mark == OpNoLine) return &position->line;
  bool is_line = mark == ShaderDebug_DebugLine || mark == ShaderDebug_DebugNoLine;
  return is_line ? &position->debug_line : &position->scope;
}

bool ends_position(Opcode mark) {
  return mark == OpNoLine || mark == ShaderDebug_DebugNoLine || shader_spelling(mark) == ShaderDebug_DebugNoScope;
}

Opcode debug_op_like(const Inst *sibling, Opcode shader_op) {
  return op_from_number((InstSet)op_info(inst_op(sibling))->set, op_info(shader_op)->number);
}

static Inst *debug_none(Module *m, const Inst *sibling) {
  return intern(m, debug_op_like(sibling, ShaderDebug_DebugInfoNone), sibling->type, NULL, 0);
}

void debug_forget(Module *m, Operand *mention) {
  Inst *user = mention->user;
  Inst *type = mention->def->type;
  Opcode op = debug_op(user);
  bool is_value = op == ShaderDebug_DebugValue && operand_index(mention) == 1;
  if (is_value && type && !inst_removed(type) && type_allows(m, type, ROLE_UNDEF))
    use_set(m, mention, make_undef(m, type));
  else if (user->parent) inst_remove(m, user);
  else use_set(m, mention, debug_none(m, user));
}

bool has_debug_info(const Module *m) {
  return find_import(m, SetShaderDebug) || find_import(m, SetOpenCLDebug) || find_import(m, SetDebugInfo);
}
