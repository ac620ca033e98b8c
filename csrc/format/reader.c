/* Decodes a binary in one pass. Operands that name later results are linked at the end, and names and decorations are
 * read after their targets.
 */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "format/binary.h"
#include "format/mend.h"
#include "ir/link.h"

typedef struct LateOperand {
  Inst *user;
  uint32_t at, id, offset;
} LateOperand;

typedef struct Reader {
  Module *m;
  Arena *scratch;
  const uint32_t *words;
  uint32_t count;
  uint32_t offset; /* Of the instruction being read. */
  Inst **dense_ids;
  Table sparse_ids; /* Used instead when the bound is out of proportion to the file. */
  NodeMap *sets;    /* For each import, its InstSet plus 1. */
  Inst *first_imports[SET_COUNT];
  VEC(LateOperand) late;
  WordVec notes, group_uses; /* Offsets. */
  InstVec groups;
  VEC(Operand) operands; /* Of the instruction being read; an id is in `bits`, with ID_FORM. */
  Function *fn;
  Block *block;
  InstVec early;       /* Debug instructions that came before the first label. */
  Inst *leading_debug; /* The first of a run of them that only phis or variables precede. */
  bool after_functions, needs_mending;
  Position position;
  uint32_t position_number;
  bool position_changed;
} Reader;

#define ID_FORM ((LiteralForm)(LITERAL_TEXT + 1))

_Noreturn static void refuse(const Reader *r, const char *format, ...) PRINTF_LIKE(2);

static void refuse(const Reader *r, const char *format, ...) {
  char reason[MESSAGE_SIZE / 2];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(reason, sizeof reason, format, arguments);
  va_end(arguments);
  Opcode op = op_from_number(SetCore, r->words[r->offset] & 0xFFFF);
  fail(&r->m->errors, "%s at byte %zu: %s", op == OPCODE_COUNT ? "instruction" : op_name(op), (size_t)r->offset * 4,
       reason);
}

static inline Inst *look_up(const Reader *r, uint32_t id) {
  if (!r->dense_ids) return table_get(&r->sparse_ids, id);
  return id < r->m->bound ? r->dense_ids[id] : NULL;
}

static inline Inst *defined(const Reader *r, uint32_t id) {
  Inst *inst = look_up(r, id);
  if (!inst) refuse(r, "id %u is not defined", id);
  return inst;
}

static void define(Reader *r, Inst *inst, uint32_t id) {
  if (!id || id >= r->m->bound) refuse(r, "id %u is outside the bound of %u", id, r->m->bound);
  if (look_up(r, id)) refuse(r, "id %u is defined twice", id);
  if (r->dense_ids) r->dense_ids[id] = inst;
  else table_add(r->scratch, &r->sparse_ids, id, inst);
  inst->id = id;
}

static void postpone(Reader *r, Inst *inst, uint32_t at, uint32_t id) {
  vec_push(r->scratch, &r->late, (LateOperand){inst, at, id, r->offset});
  if (is_debug(inst) || inst->op == OpExtInst) inst->flags |= INST_FORWARD_REFS;
}

/* Marks and groups have ids, but cannot be operands. Neither has a parent, which most operands do. */
static inline bool can_be_operand(const Inst *def) {
  return def->parent || (!inst_is(def, TRAIT_MARK) && def->op != OpDecorationGroup);
}

__attribute__((always_inline)) static inline void link_id(Reader *r, Inst *inst, uint32_t at, uint32_t id) {
  Inst *def = look_up(r, id);
  if (def && can_be_operand(def)) link_operand(r->m, inst, &inst->operands[at], def);
  else postpone(r, inst, at, id);
}

static const uint32_t *read_text(Reader *r, const uint32_t *at, const uint32_t *end, Operand *operand) {
  const uint32_t *last = at;
  while (last < end && !((*last - 0x01010101U) & ~*last & 0x80808080U)) last++;
  if (last == end) refuse(r, "a string has no end");
  size_t size = (size_t)(last + 1 - at) * 4;
  char *text = arena_alloc(&r->m->arena, size);
  for (char *out = text; at <= last; at++, out += 4)
    memcpy(out, (unsigned char[]){*at & 0xFF, *at >> 8 & 0xFF, *at >> 16 & 0xFF, *at >> 24}, 4);
  size_t length = size - 4;
  while (text[length]) length++;
  *operand = (Operand){.bits = length, .text = text, .form = LITERAL_TEXT};
  return at;
}

/* The type that sizes a constant's value or a switch's cases. */
static uint32_t number_width(const Reader *r, Opcode op, Inst *type) {
  if (op == OpSwitch) type = defined(r, (uint32_t)r->operands.items[0].bits)->type;
  if (!type || (type->op != OpTypeInt && type->op != OpTypeFloat))
    refuse(r, "a literal needs an integer or float type");
  if (op == OpSwitch && inst_word(type, 0) > 64) refuse(r, "the selector is wider than 64 bits");
  return inst_word(type, 0);
}

/* Fills r->operands from the words between `at` and `end`. */
static void decode_operands(Reader *r, Opcode op, Inst *type, const uint32_t *at, const uint32_t *end) {
  OperandCursor cursor;
  cursor_start(&cursor, op);
  if (op_is(op, TRAIT_NOTE)) cursor_next(&cursor);
  vec_reserve(r->scratch, &r->operands, end - at);
  r->operands.count = 0;
  while (at < end) {
    OperandKind kind = cursor_next(&cursor);
    Operand *operand = &r->operands.items[r->operands.count++];
    *operand = WORD(*at);
    if (kind == KindNone) refuse(r, "it has too many operands");
    if (kind == KindLiteralString) {
      at = read_text(r, at, end, operand);
    } else if (kind == KindLiteralContextDependentNumber) {
      uint32_t width = number_width(r, op, type);
      if ((size_t)(end - at) < ((size_t)width + 31) / 32) refuse(r, "a %u-bit literal is cut short", width);
      if (width > 32 && width <= 64) *operand = WIDE(at[0] | (uint64_t)at[1] << 32);
      at += operand->form == LITERAL_WIDE ? 2 : 1;
      for (uint32_t bits = 32; width > 64 && bits < width; bits += 32)
        r->operands.items[r->operands.count++] = WORD(*at++);
    } else {
      if (kind_category(kind) == CATEGORY_ID) operand->form = ID_FORM;
      else if (!cursor_take(&cursor, kind, *at))
        refuse(r, "%s 0x%x is unknown to the grammar of SPIR-V " GRAMMAR_VERSION, kind_name(kind), *at);
      at++;
    }
  }
  if (!cursor_complete(&cursor)) refuse(r, "it has too few operands");
}

static Inst *read_decoded(Reader *r, Opcode op, Inst *type, const uint32_t *at, const uint32_t *end) {
  decode_operands(r, op, type, at, end);
  Inst *inst = inst_alloc_fresh(r->m, op, type, r->operands.count);
  for (uint32_t i = 0; i < r->operands.count; i++) {
    if (r->operands.items[i].form == ID_FORM) link_id(r, inst, i, (uint32_t)r->operands.items[i].bits);
    else inst->operands[i] = r->operands.items[i];
  }
  inst->count = (uint16_t)r->operands.count;
  return inst;
}

static bool takes_id_count(const OpInfo *info, uint32_t count) {
  if (!info->operand_count) return count == 0;
  const OperandSpec *specs = grammar_specs + info->operands;
  if (count < info->operand_count) return specs[count].quantifier != OPERAND_ONCE;
  const OperandSpec *last = &specs[info->operand_count - 1];
  if (last->kind == KindPairIdRefIdRef) return (count - info->operand_count) % 2 == 1;
  return count == info->operand_count || last->quantifier == OPERAND_REPEATED;
}

static bool is_narrow_number(const Inst *type) {
  return (type->op == OpTypeInt || type->op == OpTypeFloat) && inst_word(type, 0) - 1 < 32;
}

/* How many ids lead an instruction whose other operands are all plain words, or UINT32_MAX if it needs the cursor. */
static inline uint32_t leading_ids(const OpInfo *info, Opcode op, Inst *type, const uint32_t *at, uint32_t count) {
  switch (op) {
  case OpLoad: return count == 1 || (count == 3 && at[1] == MemoryAccessAligned) ? 1 : UINT32_MAX;
  case OpStore: return count == 2 || (count == 4 && at[2] == MemoryAccessAligned) ? 2 : UINT32_MAX;
  case OpVariable: return count == 1 ? 0 : UINT32_MAX;
  case OpConstant: return count == 1 && is_narrow_number(type) ? 0 : UINT32_MAX;
  case OpCompositeExtract: return 1;
  case OpCompositeInsert:
  case OpVectorShuffle: return 2;
  case OpBranchConditional: return 3;
  case OpSelectionMerge: return count == 2 && !at[1] ? 1 : UINT32_MAX;
  default: break;
  }
  /* Later versions of a non-semantic set add operands, and all are ids. */
  bool only_ids = op_is(op, TRAIT_ONLY_IDS) && takes_id_count(info, count);
  return only_ids || op_is(op, TRAIT_NON_SEMANTIC) ? count : UINT32_MAX;
}

static Inst *read_operands(Reader *r, Opcode op, Inst *type, const uint32_t *at, const uint32_t *end) {
  const OpInfo *info = op_info(op);
  uint32_t count = (uint32_t)(end - at);
  uint32_t ids = leading_ids(info, op, type, at, count);
  if (ids > count) return read_decoded(r, op, type, at, end);
  if (count < info->operand_count && grammar_specs[info->operands + count].quantifier == OPERAND_ONCE)
    refuse(r, "%s has too few operands", op_name(op));
  Inst *inst = inst_alloc_fresh(r->m, op, type, count);
  for (uint32_t i = 0; i < ids; i++) link_id(r, inst, i, at[i]);
  for (uint32_t i = ids; i < count; i++) inst->operands[i] = WORD(at[i]);
  inst->count = (uint16_t)count;
  return inst;
}

/* The opcode of an extended instruction, or OpExtInst if it is non-semantic and unknown. */
static Opcode extended_opcode(Reader *r, const uint32_t *at, const uint32_t *end, Inst **twin_import) {
  if (end - at < 2) refuse(r, "it has too few operands");
  Inst *import = defined(r, at[0]);
  if (import->op != OpExtInstImport) refuse(r, "id %u is not an instruction set", at[0]);
  InstSet set = (InstSet)(map_number(r->sets, import) - 1);
  Opcode op = set == SET_COUNT ? OPCODE_COUNT : op_from_number(set, at[1]);
  if (op != OPCODE_COUNT && import != r->first_imports[set]) *twin_import = import;
  if (op != OPCODE_COUNT) return op;
  if (!is_non_semantic_set(inst_text(import, 0)))
    refuse(r, "instruction %u of %.80s is unknown to the grammar of SPIR-V " GRAMMAR_VERSION, at[1],
           inst_text(import, 0));
  return OpExtInst;
}

static void take_mark(Reader *r, Inst *mark) {
  *position_part(&r->position, inst_op(mark)) = ends_position(inst_op(mark)) ? NULL : mark;
  r->position_changed = true;
  mark->id = 0;
  list_insert(&r->m->sections[SECTION_MARKS], mark, NULL, NULL);
}

static void end_position(Reader *r) {
  r->position = (Position){0};
  r->position_number = 0;
  r->position_changed = false;
}

static void open_block(Reader *r, Inst *label) {
  if (r->block) refuse(r, "the block before it has no terminator");
  list_insert(&r->fn->blocks, label, &r->fn->inst, NULL);
  r->block = as_block(label);
  r->leading_debug = r->early.count ? r->early.items[0] : NULL;
  for (uint32_t i = 0; i < r->early.count; i++) list_insert(&r->block->body, r->early.items[i], label, NULL);
  r->early.count = 0;
}

/* Producers put debug instructions among the phis and variables, which passes expect to come first. */
static void place_in_block(Reader *r, Inst *inst) {
  const Inst *last = r->block->body.last;
  bool leads = inst->op == OpPhi || inst_is(inst, TRAIT_VARIABLE);
  list_insert(&r->block->body, inst, &r->block->inst, leads ? r->leading_debug : NULL);
  if (leads) return;
  if (!is_debug(inst)) r->leading_debug = NULL;
  else if (!last || last->op == OpPhi || inst_is(last, TRAIT_VARIABLE)) r->leading_debug = inst;
}

/* Most instructions: those that only ever stand in the middle of a block. */
static bool is_ordinary(const Inst *inst) {
  uint32_t traits =
      grammar_traits[inst->op] & (TRAIT_HAS_TYPE | TRAIT_GLOBAL | TRAIT_VARIABLE | TRAIT_DEBUG | TRAIT_TERMINATOR);
  return traits == TRAIT_HAS_TYPE && inst->op != OpPhi && inst->op != OpFunctionParameter && !is_function(inst);
}

static void place_in_function(Reader *r, Inst *inst) {
  if (inst->op == OpLabel) {
    open_block(r, inst);
  } else if (inst->op == OpFunctionParameter) {
    if (r->fn->blocks.first) refuse(r, "a parameter follows a block");
    list_insert(&r->fn->parameters, inst, &r->fn->inst, NULL);
  } else if (is_debug(inst) && !r->fn->blocks.first) {
    vec_push(r->scratch, &r->early, inst);
  } else {
    if (inst_is(inst, TRAIT_GLOBAL) || (!inst->type && inst_section(inst) != SECTION_GLOBALS) || is_function(inst))
      refuse(r, "it cannot stand inside a function");
    if (!r->block) refuse(r, "it stands outside any block");
    place_in_block(r, inst);
    if (!inst_is(inst, TRAIT_TERMINATOR)) return;
    if ((inst->op == OpGraphEndARM) != (r->fn->inst.op == OpGraphARM)) refuse(r, "it cannot end this body");
    if (inst->op == OpGraphEndARM) r->fn = NULL;
    r->block = NULL;
    end_position(r);
  }
}

static void place_in_module(Reader *r, Inst *inst) {
  Section section = inst_section(inst);
  bool is_extended = is_debug(inst) || is_non_semantic(inst);
  if (section == SECTION_GLOBALS && !is_extended && !inst_is(inst, TRAIT_GLOBAL | TRAIT_VARIABLE) && !is_undef(inst) &&
      inst->op != OpPoisonKHR)
    refuse(r, "it cannot stand outside a function");
  if (is_extended && r->after_functions) inst->flags |= INST_TRAILING;
  list_insert(&r->m->sections[inst_section(inst)], inst, NULL, NULL);
  if (section == SECTION_CAPABILITIES && inst->op == OpCapability) capability_added(r->m, inst_word(inst, 0));
  if (section == SECTION_IMPORTS) {
    InstSet set = set_from_import_name(inst_text(inst, 0));
    map_put_number(r->sets, inst, (uintptr_t)set + 1);
    if (set != SET_COUNT && !r->first_imports[set]) r->first_imports[set] = inst;
  }
  if (section != SECTION_FUNCTIONS) return;
  r->fn = as_function(inst);
  r->fn->last_edit = r->m->edits;
  r->after_functions = true;
  if (inst->op == OpGraphARM) open_block(r, inst_alloc_fresh(r->m, OpLabel, NULL, 0));
}

/* Handles what makes no node where it stands. */
static bool read_special(Reader *r, Opcode op) {
  if (op_is(op, TRAIT_NOTE)) {
    vec_push(r->scratch, &r->notes, r->offset);
  } else if (op == OpGroupDecorate || op == OpGroupMemberDecorate) {
    vec_push(r->scratch, &r->group_uses, r->offset);
  } else if (op == OpFunctionEnd) {
    if (!r->fn) refuse(r, "no function is open");
    if (r->block) refuse(r, "the last block has no terminator");
    if (r->early.count) refuse(r, "a function without blocks holds debug instructions");
    r->fn = NULL;
    end_position(r);
  } else {
    return op == OpNop;
  }
  return true;
}

static void read_instruction(Reader *r, const uint32_t *at, const uint32_t *end) {
  uint32_t number = *at++ & 0xFFFF;
  Opcode op = number < DIRECT_OPCODES ? (Opcode)grammar_direct_opcodes[number] : op_from_number(SetCore, number);
  if (op == OPCODE_COUNT) refuse(r, "opcode %u is unknown to the grammar of SPIR-V " GRAMMAR_VERSION, number);
  bool has_type = op_is(op, TRAIT_HAS_TYPE);
  bool has_result = op_is(op, TRAIT_HAS_RESULT);
  if (!has_result && read_special(r, op)) return;
  if (end - at < has_type + has_result) refuse(r, "it has too few operands");
  Inst *type = has_type ? defined(r, *at++) : NULL;
  if (type && !inst_is(type, TRAIT_TYPE)) refuse(r, "its result type, id %u, is not a type", type->id);
  uint32_t id = has_result ? *at++ : 0;
  Inst *twin_import = NULL;
  if (op == OpExtInst || op == OpExtInstWithForwardRefsKHR) {
    op = extended_opcode(r, at, end, &twin_import);
    at += op == OpExtInst ? 0 : 2;
  }
  Inst *inst = read_operands(r, op, type, at, end);
  if (twin_import) inst_extras(r->m, inst)->import = twin_import;
  if (has_result) define(r, inst, id);
  if (inst_is(inst, TRAIT_MARK)) {
    take_mark(r, inst);
  } else if (op == OpDecorationGroup) {
    vec_push(r->scratch, &r->groups, inst);
  } else {
    if (r->position_changed) r->position_number = position_add(r->m, r->position);
    r->position_changed = false;
    inst->position = r->position_number;
    if (r->block && is_ordinary(inst)) {
      list_insert(&r->block->body, inst, &r->block->inst, NULL);
      r->leading_debug = NULL;
    } else if (r->fn) place_in_function(r, inst);
    else place_in_module(r, inst);
  }
}

static Inst *read_name(Reader *r, const uint32_t *at, const uint32_t *end) {
  Inst *name = inst_alloc_fresh(r->m, OpName, NULL, 1);
  if (read_text(r, at, end, name->operands) != end) refuse(r, "it has too many operands");
  name->count = 1;
  return name;
}

static void read_note(Reader *r) {
  const uint32_t *at = r->words + r->offset;
  const uint32_t *end = at + (*at >> 16);
  if (end - at < 2) refuse(r, "it has no target");
  Opcode op = op_from_number(SetCore, *at & 0xFFFF);
  Inst *target = defined(r, at[1]);
  if (op == OpTypeForwardPointer && !type_is_pointer(target)) refuse(r, "id %u is not a pointer type", at[1]);
  Inst *note = op == OpName ? read_name(r, at + 2, end) : read_decoded(r, op, NULL, at + 2, end);
  list_insert(&inst_extras(r->m, target)->notes, note, target, NULL);
  note_added(note);
}

static void apply_group(Reader *r) {
  const uint32_t *at = r->words + r->offset;
  const uint32_t *end = at + (*at >> 16);
  bool on_members = op_from_number(SetCore, *at & 0xFFFF) == OpGroupMemberDecorate;
  if (end - at < 2 || (on_members && (end - at) % 2)) refuse(r, "it has too few operands");
  const Inst *group = defined(r, at[1]);
  if (group->op != OpDecorationGroup) refuse(r, "id %u is not a decoration group", at[1]);
  for (at += 2; at < end; at += 1 + on_members) {
    Inst *target = defined(r, *at);
    if (target->op == OpDecorationGroup) refuse(r, "a group cannot be applied to a group");
    for_each_note(note, group) {
      if (r->m->node_count > r->count + DEFAULT_ID_LIMIT)
        refuse(r, "the groups pass the limit of %d decorations", DEFAULT_ID_LIMIT);
      if (!inst_is(note, TRAIT_DECORATION) || note_is_on_member(note)) continue;
      /* A group may carry a stride to what has none, but a decoration of its own may not. */
      if (note_decoration(note) == DecorationArrayStride && !inst_is(target, TRAIT_TYPE)) continue;
      decorate(r->m, target, on_members ? at[1] : WHOLE, inst_word(note, 0), note->operands + 1, note->count - 1U);
    }
  }
}

static void link_late(Reader *r) {
  for (uint32_t i = 0; i < r->late.count; i++) {
    LateOperand late = r->late.items[i];
    r->offset = late.offset;
    Inst *def = defined(r, late.id);
    if (!can_be_operand(def)) refuse(r, "id %u cannot be an operand", late.id);
    link_operand(r->m, late.user, &late.user->operands[late.at], def);
    r->needs_mending |= may_be_misplaced(late.user) && def->parent;
  }
}

static void finish(Reader *r) {
  for (uint32_t i = 0; i < r->notes.count; i++) {
    r->offset = r->notes.items[i];
    read_note(r);
  }
  link_late(r);
  for (uint32_t i = 0; i < r->group_uses.count; i++) {
    r->offset = r->group_uses.items[i];
    apply_group(r);
  }
  for (uint32_t i = 0; i < r->groups.count; i++) inst_remove(r->m, r->groups.items[i]);
  if (r->needs_mending) mend_misplaced_constants(r->m);
}

static uint32_t first_word(const void *bytes) {
  uint32_t word;
  memcpy(&word, bytes, sizeof word);
  return word;
}

bool is_spirv_binary(const void *bytes, size_t size) {
  return size >= 4 && (first_word(bytes) == SPIRV_MAGIC || __builtin_bswap32(first_word(bytes)) == SPIRV_MAGIC);
}

static const uint32_t *native_words(Arena *scratch, const void *bytes, size_t size) {
  bool swapped = first_word(bytes) != SPIRV_MAGIC;
  if (!swapped && (uintptr_t)bytes % sizeof(uint32_t) == 0) return bytes;
  uint32_t *words = memcpy(arena_alloc(scratch, size), bytes, size);
  for (size_t i = 0; swapped && i < size / 4; i++) words[i] = __builtin_bswap32(words[i]);
  return words;
}

static void read_header(Module *m, const uint32_t *words) {
  m->version = words[1];
  m->generator = words[2];
  m->bound = words[3];
  m->schema = words[4];
  if (m->version < SPIRV_VERSION(1, 0) || m->version > SPIRV_VERSION(1, 6) || m->version & 0xFF)
    fail(&m->errors, "SPIR-V version %u.%u is not supported; 1.0 to 1.6 are", m->version >> 16, m->version >> 8 & 0xFF);
  if (m->bound > m->options.id_limit)
    fail(&m->errors, "the id bound, %u, is past the limit of %u (see --max-id-bound)", m->bound, m->options.id_limit);
  if (!m->bound) fail(&m->errors, "the id bound is 0");
}

void read_binary(Module *m, const void *bytes, size_t size) {
  if (!is_spirv_binary(bytes, size)) fail(&m->errors, "not SPIR-V: the magic number is missing");
  if (size < HEADER_WORDS * sizeof(uint32_t))
    fail(&m->errors, "truncated: %zu bytes is less than a SPIR-V header", size);
  if (size % 4) fail(&m->errors, "truncated or damaged: %zu bytes is not a whole number of words", size);
  if (size > INT32_MAX) fail(&m->errors, "%zu bytes is past the limit of 2 GiB", size);
  Reader r = {.m = m, .scratch = scratch_open(m), .count = (uint32_t)(size / 4)};
  r.words = native_words(r.scratch, bytes, size);
  r.sets = map_new(r.scratch);
  read_header(m, r.words);
  if (m->bound / 2 <= r.count) r.dense_ids = NEW(r.scratch, Inst *, m->bound);
  for (r.offset = HEADER_WORDS; r.offset < r.count;) {
    uint32_t length = r.words[r.offset] >> 16;
    if (!length) refuse(&r, "its word count is 0");
    if (length > r.count - r.offset) refuse(&r, "truncated: it runs past the end of the file");
    read_instruction(&r, r.words + r.offset, r.words + r.offset + length);
    r.offset += length;
  }
  if (r.fn) fail(&m->errors, "truncated: the file ends inside a function");
  finish(&r);
  m->last_global_edit = m->edits;
  scratch_close(r.scratch);
}
