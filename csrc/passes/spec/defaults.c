/* New defaults for specialization constants, read according to each one's type.
 *
 * One command line often serves many modules, so an id that a module lacks is passed over, and a value that does not
 * fit is only warned of.
 */
#include <stdio.h>

#include "format/number.h"
#include "passes/spec/spec.h"
#include "support/bits.h"

static const char PATTERN[] = "bits=";

static const char *pattern_of(const char *text) {
  return strncmp(text, PATTERN, strlen(PATTERN)) ? NULL : text + strlen(PATTERN);
}

/* "inf" and "nan", as Lua prints them, which assembly spells with the exponent just past the greatest. */
static bool parse_non_finite(const char *text, NumberFormat format, uint64_t *bits) {
  bool negative = *text == '-', is_nan = strcmp(text + negative, "nan") == 0;
  if (!format.exponent_bits || format.finite || (!is_nan && strcmp(text + negative, "inf") != 0)) return false;
  char spelling[24];
  snprintf(spelling, sizeof spelling, "%s0x1.%dp+%d", negative && !is_nan ? "-" : "", is_nan ? 8 : 0,
           1 << (format.exponent_bits - 1));
  return parse_number(spelling, strlen(spelling), format, bits);
}

static bool parse_scalar(Inst *type, const char *text, uint64_t *bits) {
  const char *pattern = pattern_of(text);
  if (type->op == OpTypeBool) {
    *bits = strcmp(text, "true") == 0;
    if (*bits || strcmp(text, "false") == 0) return true;
    return parse_number(pattern ? pattern : text, strlen(pattern ? pattern : text), integer_format(32, false), bits);
  }
  uint32_t width = type_width(type);
  if (pattern) return parse_number(pattern, strlen(pattern), integer_format(width, false), bits);
  NumberFormat format = type->op == OpTypeInt ? integer_format(width, type_is_signed(type))
                                              : float_format(width, type->count > 1 ? inst_word(type, 1) : NO_ENCODING);
  return parse_number(text, strlen(text), format, bits) || parse_non_finite(text, format, bits);
}

static bool set_scalar(Module *m, Inst *constant, const char *text) {
  uint64_t bits;
  if (!parse_scalar(constant->type, text, &bits) || empties_array(constant, bits)) return false;
  if (constant->type->op == OpTypeBool) {
    Opcode op = bits ? OpSpecConstantTrue : OpSpecConstantFalse;
    if (constant->op != op) inst_rewrite(m, constant, op, NULL, 0);
  } else {
    Operand literal = number_literal(constant->type, bits & low_bits(type_width(constant->type)));
    if (literal.bits != constant->operands[0].bits) inst_set_operand(m, constant, 0, literal);
  }
  return true;
}

/* Reads one long number into words, lowest first. */
static bool parse_words(const char *text, Operand *words, uint32_t count) {
  static const char DIGITS[] = "0123456789abcdefABCDEF";
  uint32_t base = text[0] == '0' && (text[1] == 'x' || text[1] == 'X') ? 16 : 10;
  for (uint32_t i = 0; i < count; i++) words[i] = WORD(0);
  if (base == 16) text += 2;
  if (!*text) return false;
  for (; *text; text++) {
    const char *digit = memchr(DIGITS, *text, base == 16 ? strlen(DIGITS) : 10);
    if (!digit) return false;
    uint64_t carry = (uint64_t)(digit - DIGITS < 16 ? digit - DIGITS : digit - DIGITS - 6);
    for (uint32_t i = 0; i < count; i++, carry >>= 32) words[i] = WORD(carry += words[i].bits * base);
    if (carry) return false;
  }
  return true;
}

/* Its size follows the default of its length. */
static bool set_data(Module *m, Arena *scratch, Inst *constant, const char *text) {
  if (constant->type->op != OpTypeArray) return false;
  const Inst *length = inst_arg(constant->type, 1);
  uint64_t count = constant->count;
  if (length->op == OpConstant || length->op == OpSpecConstant)
    count = (MIN(length->operands[0].bits, UINT32_MAX) * type_width(inst_arg(constant->type, 0)) + 31) / 32;
  if (count > MAX_INST_WORDS - 3) return false;
  Operand *words = NEW(scratch, Operand, count);
  if (!parse_words(pattern_of(text) ? pattern_of(text) : text, words, (uint32_t)count)) return false;
  if (count != constant->count || !operands_equal(words, constant->operands, constant->count))
    inst_rewrite(m, constant, OpSpecConstantDataKHR, words, (uint32_t)count);
  return true;
}

static void set_defaults(Module *m, Arena *scratch, const Table *texts, bool of_data) {
  for_each_global(inst, m) {
    if (!inst_is(inst, TRAIT_SPEC_CONSTANT) || (inst->op == OpSpecConstantDataKHR) != of_data) continue;
    bool scalar = inst->op == OpSpecConstant || inst->op == OpSpecConstantTrue || inst->op == OpSpecConstantFalse;
    const Inst *note = scalar || of_data ? find_decoration(inst, WHOLE, DecorationSpecId) : NULL;
    const PassValue *value = note ? table_get(texts, inst_word(note, 1)) : NULL;
    if (value && !(of_data ? set_data(m, scratch, inst, value->text) : set_scalar(m, inst, value->text)))
      module_warn(m, "specialization constant %u cannot be '%s', and keeps its default", inst_word(note, 1),
                  value->text);
  }
}

void set_spec_defaults(Module *m, PassCall *call) {
  Arena *scratch = scratch_open(m);
  Table texts = {0};
  for (uint32_t i = 0; i < call->value_count; i++) {
    const char *key = call->values[i].key;
    uint64_t id;
    if (!key || !parse_number(key, strlen(key), integer_format(32, false), &id))
      fail(&m->errors, "'%s' is not a SpecId", key ? key : call->values[i].text);
    table_put(scratch, &texts, id, (void *)&call->values[i]);
  }
  set_defaults(m, scratch, &texts, false);
  set_defaults(m, scratch, &texts, true);
  scratch_close(scratch);
}
