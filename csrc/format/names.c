#include "format/names.h"

enum { MAX_NAME_LENGTH = 256, MAX_NAME_DEPTH = 8 };

typedef struct Namer {
  Text *out;
  const NodeMap *names; /* Those settled so far. If NULL, the names of operands are worked out on the spot. */
  Module *module;
  uint32_t depth;
} Namer;

static uint32_t word_or(const Inst *inst, uint32_t i, uint32_t absent) {
  return i < inst->count && !inst_arg(inst, i) ? inst_word(inst, i) : absent;
}

static Inst *arg_or_null(const Inst *inst, uint32_t i) { return i < inst->count ? inst_arg(inst, i) : NULL; }

static const char *text_or_null(const Inst *inst, uint32_t i) {
  return i < inst->count && !inst_arg(inst, i) && inst->operands[i].form == LITERAL_TEXT ? inst_text(inst, i) : NULL;
}

NumberFormat number_format(const Inst *type) {
  if (type && type->op == OpTypeInt) return integer_format(word_or(type, 0, 0), word_or(type, 1, 0) != 0);
  if (type && type->op == OpTypeFloat) return float_format(word_or(type, 0, 0), word_or(type, 1, NO_ENCODING));
  return (NumberFormat){0};
}

static void add_likely_name(Namer *namer, Inst *inst);

static void add_name_of(Namer *namer, const char *prefix, Inst *inst) {
  text_add(namer->out, prefix);
  if (!inst) return;
  if (!namer->names) {
    add_likely_name(namer, inst);
    return;
  }
  const Name *name = map_get(namer->names, inst);
  if (name) print_name(namer->out, name);
  else print_decimal(namer->out, inst->id);
}

static void add_enumerant(Text *out, const char *prefix, OperandKind kind, uint32_t value) {
  const char *name = enumerant_name(kind, value);
  if (name) text_format(out, "%s%s", prefix, name);
  else text_format(out, "%s%s%u", prefix, kind_name(kind), value);
}

static void spell_integer_type(Text *out, uint32_t width, bool is_signed) {
  const char *root = width == 8 ? "char" : width == 16 ? "short" : width == 32 ? "int" : width == 64 ? "long" : NULL;
  if (root) text_format(out, "%s%s", is_signed ? "" : "u", root);
  else text_format(out, "%c%u", is_signed ? 'i' : 'u', width);
}

static void spell_float_type(Text *out, uint32_t width, uint32_t encoding) {
  if (encoding == FPEncodingBFloat16KHR) text_add(out, "bfloat16");
  else if (encoding == FPEncodingFloat8E4M3EXT) text_add(out, "fp8e4m3");
  else if (encoding == FPEncodingFloat8E5M2EXT) text_add(out, "fp8e5m2");
  else if (width == 16 || width == 32 || width == 64)
    text_add(out, width == 16 ? "half" : width == 32 ? "float" : "double");
  else text_format(out, "fp%u", width);
}

static void spell_constant(Namer *namer, Inst *constant) {
  if (!constant->count || inst_arg(constant, 0)) return;
  Text *out = namer->out;
  add_name_of(namer, "", constant->type);
  text_add_char(out, '_');
  size_t start = out->length;
  print_number(out, number_format(constant->type), constant->operands[0].bits);
  for (size_t i = start; i < out->length; i++)
    if (out->chars[i] == '-') out->chars[i] = 'n';
}

/* Appends nothing for what is neither a type nor a scalar constant. */
static void spell_definition(Namer *namer, Inst *inst) {
  Text *out = namer->out;
  switch (inst->op) {
  case OpTypeVoid: text_add(out, "void"); break;
  case OpTypeBool: text_add(out, "bool"); break;
  case OpTypeInt: spell_integer_type(out, word_or(inst, 0, 0), word_or(inst, 1, 0) != 0); break;
  case OpTypeFloat: spell_float_type(out, word_or(inst, 0, 0), word_or(inst, 1, NO_ENCODING)); break;
  case OpTypeVector:
  case OpTypeMatrix:
    text_format(out, "%s%u", inst->op == OpTypeVector ? "v" : "mat", word_or(inst, 1, 0));
    add_name_of(namer, "", arg_or_null(inst, 0));
    break;
  case OpTypeArray:
    add_name_of(namer, "_arr_", arg_or_null(inst, 0));
    add_name_of(namer, "_", arg_or_null(inst, 1));
    break;
  case OpTypeRuntimeArray: add_name_of(namer, "_runtimearr_", arg_or_null(inst, 0)); break;
  case OpTypeNodePayloadArrayAMDX: add_name_of(namer, "_payloadarr_", arg_or_null(inst, 0)); break;
  case OpTypePointer:
  case OpTypeUntypedPointerKHR:
    add_enumerant(out, "_ptr_", KindStorageClass, word_or(inst, 0, 0));
    if (inst->op == OpTypePointer) add_name_of(namer, "_", arg_or_null(inst, 1));
    break;
  case OpTypePipe: add_enumerant(out, "Pipe", KindAccessQualifier, word_or(inst, 0, 0)); break;
  case OpTypeEvent:
  case OpTypeDeviceEvent:
  case OpTypeReserveId:
  case OpTypeQueue:
  case OpTypePipeStorage:
  case OpTypeNamedBarrier: text_add(out, op_name(inst_op(inst)) + strlen("OpType")); break;
  case OpTypeOpaque: text_format(out, "Opaque_%s", text_or_null(inst, 0) ? inst_text(inst, 0) : ""); break;
  case OpTypeStruct: text_format(out, "_struct_%u", namer->module ? inst_id(namer->module, inst) : inst->id); break;
  case OpConstantTrue: text_add(out, "true"); break;
  case OpConstantFalse: text_add(out, "false"); break;
  case OpConstant: spell_constant(namer, inst); break;
  default: break;
  }
}

/* Graphics built-ins are named as in GLSL, and those of kernels as in SPIR-V. */
static void spell_built_in(Text *out, uint32_t built_in) {
  const char *name = enumerant_name(KindBuiltIn, built_in);
  if (!name) return;
  if (built_in >= BuiltInWorkDim && built_in <= BuiltInSubgroupLocalInvocationId) {
    text_add(out, name);
  } else if (built_in >= BuiltInSubgroupEqMask && built_in <= BuiltInSubgroupLtMask) {
    text_format(out, "%sKHR", name);
  } else if (built_in <= BuiltInInstanceIndex || built_in == BuiltInBaseInstance) {
    size_t start = out->length;
    text_format(out, "gl_%s", name);
    char *group = strstr(out->chars + start, "group");
    if (group) *group = 'G';
    if (strcmp(out->chars + out->length - 2, "Id") == 0) out->chars[out->length - 1] = 'D';
  }
}

static void spell_note(Text *out, const Inst *note) {
  if (note->op == OpName && text_or_null(note, 0)) text_add(out, *inst_text(note, 0) ? inst_text(note, 0) : "_");
  if (note->op == OpDecorate && word_or(note, 0, 0) == DecorationBuiltIn)
    spell_built_in(out, word_or(note, 1, UINT32_MAX));
}

/* Makes a name of what follows `start`. False if there is none, or it is too long. */
static bool finish_name(Text *text, size_t start) {
  if (text->length - start > MAX_NAME_LENGTH) text->length = start;
  for (size_t i = start; i < text->length; i++) {
    char c = text->chars[i];
    if (!(c >= '0' && c <= '9') && !((c | 0x20) >= 'a' && (c | 0x20) <= 'z')) text->chars[i] = '_';
  }
  return text->length > start;
}

static void add_likely_name(Namer *namer, Inst *inst) {
  Text *out = namer->out;
  size_t start = out->length;
  if (!inst_removed(inst) && namer->depth < MAX_NAME_DEPTH) {
    namer->depth++;
    for_each_note(note, inst)
      if (note->op == OpName && out->length == start) spell_note(out, note);
    for_each_note(note, inst)
      if (out->length == start) spell_note(out, note);
    if (out->length == start) spell_definition(namer, inst);
    namer->depth--;
  }
  if (!finish_name(out, start)) print_decimal(out, inst_id(namer->module, inst));
}

void print_likely_name(Module *m, Text *out, Inst *inst) { add_likely_name(&(Namer){.out = out, .module = m}, inst); }

static Name *find_name(const Table *taken, const Text *text, uint64_t *hash) {
  *hash = hash_bytes(text->chars, text->length);
  for_each_match(slot, taken, *hash) {
    Name *name = slot->item;
    if (name->length == text->length && memcmp(name->chars, text->chars, text->length) == 0) return name;
  }
  return NULL;
}

/* `text`, with a suffix if it is taken or could be taken for an id. */
static Name *claim_name(Arena *scratch, Table *taken, Text *text) {
  if (strspn(text_string(text), "0123456789") == text->length) text_add_char(text, '_');
  uint64_t hash;
  Name *holder = find_name(taken, text, &hash);
  for (size_t length = text->length; holder;) {
    text->length = length;
    text_add_char(text, '_');
    print_decimal(text, holder->next_suffix++);
    if (!find_name(taken, text, &hash)) break;
  }
  Name *name = arena_zalloc(scratch, sizeof(Name) + MAX(text->length, SHORT_NAME));
  name->length = (uint32_t)text->length;
  memcpy(name->chars, text->chars, text->length);
  table_add(scratch, taken, hash, name);
  return name;
}

NodeMap *unique_names(Arena *scratch, const Layout *layout) {
  NodeMap *names = map_new(scratch);
  Text text = {.arena = scratch};
  Namer namer = {.out = &text, .names = names};
  Table taken = {0};
  for (uint32_t i = 0; i < layout->insts.count && layout->insts.items[i]->op != OpFunction; i++) {
    Inst *inst = layout->insts.items[i];
    Inst *target = inst_is(inst, TRAIT_NOTE) ? inst->parent : inst;
    if (!inst_is(inst, TRAIT_NOTE | TRAIT_GLOBAL) || map_get(names, target)) continue;
    text.length = 0;
    if (target == inst) spell_definition(&namer, inst);
    else spell_note(&text, inst);
    if (finish_name(&text, 0)) map_put(names, target, claim_name(scratch, &taken, &text));
  }
  return names;
}
