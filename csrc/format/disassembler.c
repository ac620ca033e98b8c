/* Prints instructions. An operand's own form decides how, and the grammar only adds names, so invalid ones print too.
 */
#include "format/names.h"
#include "format/text.h"
#include "support/bits.h"

enum { OPCODE_COLUMN = 15, MAX_FAULT_INST_LENGTH = 300 };

typedef struct Printer {
  Module *module;
  Text *out;
  const Layout *layout; /* NULL for an instruction on its own. */
  const NodeMap *names; /* NULL for raw ids. */
  bool indent;
  bool raw; /* After an immediate, !N, assemblers take no names of enumerants. */
} Printer;

#define ADD_LITERAL(out, string) text_append(out, string, sizeof(string) - 1)

static void print_raw_id(Text *out, uint32_t id) {
  text_add_char(out, '%');
  print_decimal(out, id);
}

static inline void print_id(Printer *p, Inst *inst) {
  text_add_char(p->out, '%');
  if (!p->layout) {
    print_likely_name(p->module, p->out, inst);
    return;
  }
  const Name *name = p->names ? map_get(p->names, inst) : NULL;
  if (name) print_name(p->out, name);
  else print_decimal(p->out, inst->id);
}

static void print_id_operand(Printer *p, Inst *inst) {
  text_add_char(p->out, ' ');
  print_id(p, inst);
}

static void print_string(Text *out, const char *string) {
  text_add_char(out, '"');
  for (;;) {
    size_t plain = strcspn(string, "\"\\");
    text_append(out, string, plain);
    if (!string[plain]) break;
    text_add_char(out, '\\');
    text_add_char(out, string[plain]);
    string += plain + 1;
  }
  text_add_char(out, '"');
}

static void print_immediate(Printer *p, uint32_t word) {
  p->raw = true;
  text_add_char(p->out, '!');
  print_decimal(p->out, word);
}

static void print_enumerant(Printer *p, OperandKind kind, uint32_t value) {
  const char *name = p->raw ? NULL : enumerant_name(kind, value);
  if (name) text_add(p->out, name);
  else print_immediate(p, value);
}

static void print_mask(Printer *p, OperandKind kind, uint32_t mask) {
  if (p->raw || !(mask & (mask - 1))) {
    print_enumerant(p, kind, mask);
    return;
  }
  while (mask) {
    print_enumerant(p, kind, mask & (0 - mask));
    mask &= mask - 1;
    if (mask) text_add_char(p->out, '|');
  }
}

/* Whether the bits above the number's own are what an assembler would put there. */
static bool is_well_extended(NumberFormat format, const Operand *literal) {
  uint64_t bits = literal->bits;
  uint64_t extended = format.is_signed ? (uint64_t)sign_extend(bits, format.width) : bits & low_bits(format.width);
  return bits == (literal->form == LITERAL_WIDE ? extended : (uint32_t)extended);
}

static void print_typed_number(Printer *p, const Inst *inst, const Operand *literal) {
  const Inst *typed = inst->op == OpSwitch ? inst_arg(inst, 0) : inst;
  NumberFormat format = number_format(typed ? typed->type : NULL);
  if (format.width && !p->raw && is_well_extended(format, literal)) {
    print_number(p->out, format, literal->bits);
    return;
  }
  print_immediate(p, (uint32_t)literal->bits);
  if (literal->form == LITERAL_WIDE) text_format(p->out, " !%u", (uint32_t)(literal->bits >> 32));
}

static void print_literal(Printer *p, const Inst *inst, OperandKind kind, const Operand *literal) {
  uint32_t word = (uint32_t)literal->bits;
  text_add_char(p->out, ' ');
  if (literal->form == LITERAL_TEXT) print_string(p->out, literal->text);
  else if (kind == KindLiteralContextDependentNumber) print_typed_number(p, inst, literal);
  else if (kind == KindLiteralFloat) print_number(p->out, float_format(32, NO_ENCODING), word);
  else if (kind == KindLiteralSpecConstantOpInteger && op_from_number(SetCore, word) != OPCODE_COUNT)
    text_add(p->out, op_name(op_from_number(SetCore, word)) + strlen("Op"));
  else if (kind_category(kind) == CATEGORY_ENUM) print_enumerant(p, kind, word);
  else if (kind_category(kind) == CATEGORY_MASK) print_mask(p, kind, word);
  else print_decimal(p->out, literal->bits);
}

static void print_operands(Printer *p, const Inst *inst) {
  OperandCursor cursor;
  bool follow_grammar = !inst_is(inst, TRAIT_ONLY_IDS);
  if (follow_grammar) inst_cursor(inst, &cursor);
  p->raw = false;
  for (uint32_t i = 0; i < inst->count; i++) {
    const Operand *operand = &inst->operands[i];
    OperandKind kind = follow_grammar ? cursor_next(&cursor) : KindNone;
    if (operand->def) {
      print_id_operand(p, operand->def);
    } else {
      print_literal(p, inst, kind, operand);
      follow_grammar = follow_grammar && cursor_take(&cursor, kind, (uint32_t)operand->bits);
    }
  }
}

/* Right-aligns what follows `start`, so that the opcodes of all lines stand in one column. */
static void align_opcode(Text *out, size_t start) {
  size_t length = out->length - start;
  if (length >= OPCODE_COLUMN) return;
  char line[2 * OPCODE_COLUMN];
  text_reserve(out, OPCODE_COLUMN);
  memset(line, ' ', OPCODE_COLUMN);
  memcpy(line + OPCODE_COLUMN, out->chars + start, OPCODE_COLUMN);
  memcpy(out->chars + start, line + length, OPCODE_COLUMN);
  out->length = start + OPCODE_COLUMN;
}

static void print_set_and_name(Printer *p, const Inst *inst) {
  InstSet set = (InstSet)op_info(inst_op(inst))->set;
  Inst *import = p->layout ? layout_import(p->layout, inst) : find_import(p->module, set);
  if (import) print_id_operand(p, import);
  else text_format(p->out, " %%%s", grammar_names + grammar_sets[set].name);
  text_add_char(p->out, ' ');
  text_add(p->out, strchr(op_name(inst_op(inst)), '.') + 1);
}

/* All that follows the result. */
static void print_operation(Printer *p, Inst *inst) {
  bool extended = op_info(inst_op(inst))->set != SetCore;
  Opcode op = extended ? OpExtInst : inst_op(inst);
  if (op == OpExtInst && p->layout && p->layout->forward_refs && map_number(p->layout->forward_refs, inst))
    op = OpExtInstWithForwardRefsKHR;
  text_add(p->out, op_name(op));
  if (inst->type) print_id_operand(p, inst->type);
  if (extended) print_set_and_name(p, inst);
  if (inst_is(inst, TRAIT_NOTE) && inst->parent) print_id_operand(p, inst->parent);
  print_operands(p, inst);
}

static void print_header(Text *out, const Module *m, uint32_t bound) {
  text_format(out, "; SPIR-V\n; Version: %u.%u\n", m->version >> 16 & 0xFF, m->version >> 8 & 0xFF);
  text_format(out, "; Generator: %u; %u\n", m->generator >> 16, m->generator & 0xFFFF);
  text_format(out, "; Bound: %u\n; Schema: %u\n", bound, m->schema);
}

void disassemble_module(Module *m, Text *out, DisassembleOptions options) {
  Arena *scratch = scratch_open(m);
  Layout layout = layout_module(m, scratch);
  Printer p = {m, out, &layout, options.raw_ids ? NULL : unique_names(scratch, &layout), !options.no_indent};
  if (!options.no_header) print_header(out, m, layout.bound);
  text_reserve(out, (size_t)layout.insts.count * 48);
  uint32_t marks = 0;
  for (uint32_t i = 0; i < layout.insts.count; i++) {
    Inst *inst = layout.insts.items[i];
    size_t start = out->length;
    if (inst_is(inst, TRAIT_HAS_RESULT)) {
      if (inst_is(inst, TRAIT_MARK)) print_raw_id(out, layout.mark_ids.items[marks++]);
      else print_id(&p, inst);
      ADD_LITERAL(out, " = ");
    }
    if (p.indent) align_opcode(out, start);
    print_operation(&p, inst);
    text_add_char(out, '\n');
  }
  scratch_close(scratch);
}

void describe_id(Module *m, Text *out, Inst *inst) { print_id(&(Printer){m, out}, inst); }

void describe_inst(Module *m, Text *out, Inst *inst) {
  if (inst_is(inst, TRAIT_HAS_RESULT)) {
    describe_id(m, out, inst);
    ADD_LITERAL(out, " = ");
  }
  if (inst_removed(inst)) text_format(out, "%s (removed)", op_name(inst_op(inst)));
  else print_operation(&(Printer){m, out}, inst);
}

void describe_fault(Module *m, Text *out, const Fault *fault) {
  text_add(out, fault->reason);
  if (!fault->inst) return;
  Function *fn = inst_function(fault->inst);
  if (fn) {
    text_add(out, ", in ");
    describe_id(m, out, &fn->inst);
  }
  text_add(out, ": ");
  size_t start = out->length;
  describe_inst(m, out, fault->inst);
  size_t end = start + MIN(strcspn(text_string(out) + start, "\r\n"), MAX_FAULT_INST_LENGTH);
  if (end == out->length) return;
  out->length = end;
  text_add(out, " ...");
}
