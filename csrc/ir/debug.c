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

Opcode debug_op(const Inst *inst) {
  const OpInfo *info = op_info(inst_op(inst));
  if (!(info->traits & TRAIT_DEBUG)) return OpNop;
  if (info->set == SetShaderDebug) return inst_op(inst);
  Opcode op = op_from_number(SetShaderDebug, info->number);
  return op == OPCODE_COUNT ? inst_op(inst) : op;
}

Opcode debug_op_like(const Inst *sibling, Opcode shader_op) {
  return op_from_number((InstSet)op_info(inst_op(sibling))->set, op_info(shader_op)->number);
}

Inst *debug_none(Module *m, const Inst *sibling) {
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
