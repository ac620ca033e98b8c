/* Assembly text to words, which the binary reader then turns into a module.
 *
 * Numeric ids keep their numbers, so symbolic ones can be numbered only at the end, and are patched in then.
 */
#include "format/binary.h"
#include "format/lexer.h"
#include "format/number.h"
#include "format/text.h"

typedef struct Symbol {
  NumberFormat format; /* Of a type, or of a value's type. */
  uint8_t set;         /* For an import: its InstSet, SET_COUNT if that is unknown. Otherwise SetCore. */
  bool mentioned, defined;
} Symbol;

/* A symbolic id, or a number too great for the pages. */
typedef struct NamedSymbol {
  Symbol symbol;
  Token name; /* Its first mention. */
  uint32_t id;
  uint32_t last_word; /* Until it has an id, each word that names it holds the place of the one before. */
  bool numeric;
} NamedSymbol;

enum { PAGE_SYMBOLS = 256 };

/* The meaning of an opcode's or enumerant's name, once it has been looked up. */
typedef struct Keyword {
  Token name;
  uint32_t scope, value;
} Keyword;

typedef struct Assembler {
  Module *module;
  Arena *scratch, *word_scratch;
  Lexer lexer;
  WordVec words;
  VEC(Symbol *) pages;      /* Numeric ids, but for those that would make this outgrow the text. */
  VEC(NamedSymbol *) named; /* In order of first mention. */
  Table by_name, keywords;
  /* Of the instruction in hand. */
  Token opcode;
  NumberFormat format;
  bool raw; /* After an immediate, !N, the grammar no longer says what comes next. */
} Assembler;

#define FAIL_AT(a, token, ...) lexer_fail(&(a)->lexer, (token).text, __VA_ARGS__)

static inline void add_word(Assembler *a, uint32_t word) { vec_push(a->word_scratch, &a->words, word); }

static inline uint64_t token_hash(const Assembler *a, Token token) {
  if (!token.length) return 0;
  uint64_t hash = token.length;
  for (size_t i = 0; i + 8 < token.length; i += 8) hash = hash_mix(hash, eight_chars(token.text + i));
  return hash_mix(hash, token_tail(&a->lexer, token));
}

/* For tokens with equal hashes. Mixing loses nothing, so their tails are equal if the rest is. */
static inline bool same_text(Token a, Token b) {
  if (a.length != b.length) return false;
  for (size_t i = 0; i + 8 < a.length; i += 8)
    if (eight_chars(a.text + i) != eight_chars(b.text + i)) return false;
  return true;
}

/* Symbols. */

/* Up to eight digits, taken together; 0 if one is no digit. */
static inline uint32_t short_number(const Lexer *lexer, Token token) {
  uint64_t digits = token_tail(lexer, token) ^ EACH_BYTE('0') << 8 * (8 - token.length);
  if ((digits | (digits + EACH_BYTE(6))) & EACH_BYTE(0xF0)) return 0;
  uint64_t pairs = (digits * 10 + (digits >> 8)) & 0x00FF00FF00FF00FF;
  uint64_t fours = (pairs * 100 + (pairs >> 16)) & 0x0000FFFF0000FFFF;
  return (uint32_t)(fours * 10000 + (fours >> 32));
}

/* 0 unless it is a number that can be kept. */
static inline uint32_t numeric_id(const Assembler *a, Token token) {
  if (token.length > 11 || token.text[1] < '1' || token.text[1] > '9') return 0;
  if (token.length <= 9) return short_number(&a->lexer, (Token){token.text + 1, token.length - 1});
  uint64_t id = 0;
  for (size_t i = 1; i < token.length; i++) {
    uint64_t digit = (uint64_t)(unsigned char)token.text[i] - '0';
    if (digit > 9) return 0;
    id = id * 10 + digit;
  }
  return id < UINT32_MAX ? (uint32_t)id : 0;
}

__attribute__((noinline)) static Symbol *new_page(Assembler *a, uint32_t number) {
  while (a->pages.count <= number) vec_push(a->scratch, &a->pages, NULL);
  return a->pages.items[number] = NEW(a->scratch, Symbol, PAGE_SYMBOLS);
}

static inline Symbol *paged_symbol(Assembler *a, uint32_t id) {
  Symbol *page = id / PAGE_SYMBOLS < a->pages.count ? a->pages.items[id / PAGE_SYMBOLS] : NULL;
  return (page ? page : new_page(a, id / PAGE_SYMBOLS)) + id % PAGE_SYMBOLS;
}

__attribute__((noinline)) static NamedSymbol *named_symbol(Assembler *a, Token token, uint32_t id) {
  uint64_t hash = token_hash(a, token);
  for_each_match(slot, &a->by_name, hash)
    if (same_text(((NamedSymbol *)slot->item)->name, token)) return slot->item;
  NamedSymbol *named = arena_alloc(a->scratch, sizeof *named);
  *named = (NamedSymbol){.name = token, .id = id, .numeric = id != 0};
  table_add(a->scratch, &a->by_name, hash, named);
  vec_push(a->scratch, &a->named, named);
  return named;
}

static Symbol *add_id(Assembler *a, Token token) {
  if (token.length < 2 || token.text[0] != '%')
    FAIL_AT(a, token, "expected an id, such as %%name, but found '%.*s'", SHOWN(token));
  uint32_t id = numeric_id(a, token);
  if (id && id < (size_t)(a->lexer.end - a->lexer.start) / 8) {
    Symbol *symbol = paged_symbol(a, id);
    symbol->mentioned = true;
    add_word(a, id);
    return symbol;
  }
  NamedSymbol *named = named_symbol(a, token, id);
  add_word(a, id ? id : named->last_word);
  if (!id) named->last_word = a->words.count - 1;
  return &named->symbol;
}

static _Noreturn void fail_undefined(Assembler *a, uint32_t id) {
  Lexer *lexer = &a->lexer;
  lexer_start(lexer, lexer->errors, lexer->start, (size_t)(lexer->end - lexer->start));
  while (lexer->next.length < 2 || lexer->next.text[0] != '%' || numeric_id(a, lexer->next) != id) lexer_advance(lexer);
  FAIL_AT(a, lexer->next, "%%%u is never defined", id);
}

/* Returns the greatest numeric id, and marks those up to `count` in `taken`. */
static uint32_t survey_numeric_ids(Assembler *a, bool *taken, uint32_t count) {
  uint32_t greatest = 0;
  for (uint32_t number = 0; number < a->pages.count; number++) {
    const Symbol *page = a->pages.items[number];
    for (uint32_t i = 0, id = number * PAGE_SYMBOLS; page && i < PAGE_SYMBOLS; i++, id++) {
      if (page[i].mentioned > page[i].defined) fail_undefined(a, id);
      taken[id] = page[i].mentioned;
    }
  }
  for (uint32_t id = a->pages.count * PAGE_SYMBOLS; id && !greatest; id--) greatest = taken[id - 1] ? id - 1 : 0;
  for (uint32_t i = 0; i < a->named.count; i++) {
    uint32_t id = a->named.items[i]->id;
    taken[id <= count ? id : 0] = true;
    greatest = MAX(greatest, id);
  }
  return greatest;
}

/* Gives the symbolic ids the lowest free numbers, and returns the bound. */
static uint32_t number_symbols(Assembler *a) {
  uint32_t count = a->named.count + a->pages.count * PAGE_SYMBOLS;
  bool *taken = NEW(a->scratch, bool, count + 1);
  uint32_t greatest = survey_numeric_ids(a, taken, count);
  uint32_t next = 1;
  for (uint32_t i = 0; i < a->named.count; i++) {
    NamedSymbol *named = a->named.items[i];
    if (!named->symbol.defined) FAIL_AT(a, named->name, "%.*s is never defined", SHOWN(named->name));
    if (named->numeric) continue;
    while (taken[next]) next++;
    named->id = next++;
    for (uint32_t at = named->last_word, before; at; at = before) {
      before = a->words.items[at];
      a->words.items[at] = named->id;
    }
  }
  return MAX(greatest, next - 1) + 1;
}

/* Keywords. Their scope is an OperandKind, or for an opcode one of these. */

enum { SCOPE_NESTED_OPCODE = KIND_COUNT, SCOPE_SETS };

static Opcode find_opcode(Assembler *a, uint32_t scope, Token token) {
  Text name = {.arena = a->scratch};
  if (scope == SCOPE_NESTED_OPCODE) text_add(&name, "Op");
  else if (scope != SCOPE_SETS + SetCore)
    text_format(&name, "%s.", grammar_names + grammar_sets[scope - SCOPE_SETS].name);
  text_append(&name, token.text, token.length);
  Opcode op = op_from_name(name.chars, name.length);
  if (op == OPCODE_COUNT) FAIL_AT(a, token, "unknown instruction '%.*s'", SHOWN(token));
  return op;
}

static uint32_t find_enumerant(Assembler *a, OperandKind kind, Token token) {
  const Enumerant *enumerant = enumerant_from_name(kind, token.text, token.length);
  if (!enumerant) FAIL_AT(a, token, "unknown %s '%.*s'", kind_name(kind), SHOWN(token));
  return enumerant->value;
}

static uint32_t keyword(Assembler *a, uint32_t scope, Token token) {
  uint64_t hash = token_hash(a, token);
  for_each_match(slot, &a->keywords, hash) {
    const Keyword *known = slot->item;
    if (known->scope == scope && same_text(known->name, token)) return known->value;
  }
  Keyword *known = NEW(a->scratch, Keyword, 1);
  known->name = token;
  known->scope = scope;
  known->value = scope < KIND_COUNT ? find_enumerant(a, (OperandKind)scope, token) : find_opcode(a, scope, token);
  table_add(a->scratch, &a->keywords, hash, known);
  return known->value;
}

static uint32_t parse_mask(Assembler *a, OperandKind kind, Token token) {
  uint32_t mask = 0;
  for (const char *bar; (bar = memchr(token.text, '|', token.length));) {
    size_t length = (size_t)(bar - token.text);
    mask |= keyword(a, kind, (Token){token.text, length});
    token = (Token){bar + 1, token.length - length - 1};
  }
  return mask | keyword(a, kind, token);
}

/* Literals. */

static void add_string(Assembler *a, Token token) {
  if (token.text[0] != '"') FAIL_AT(a, token, "expected a string in double quotes, but found '%.*s'", SHOWN(token));
  uint32_t word = 0;
  uint32_t shift = 0;
  for (size_t i = 1; i + 1 < token.length; i++) {
    i += token.text[i] == '\\';
    word |= (uint32_t)(unsigned char)token.text[i] << shift;
    shift = (shift + 8) % 32;
    if (shift) continue;
    add_word(a, word);
    word = 0;
  }
  add_word(a, word);
}

static bool try_number(Assembler *a, Token token, NumberFormat format) {
  uint64_t bits;
  if (!parse_number(token.text, token.length, format, &bits)) return false;
  add_word(a, (uint32_t)bits);
  if (format.width > 32) add_word(a, (uint32_t)(bits >> 32));
  return true;
}

static void add_number(Assembler *a, Token token, NumberFormat format) {
  if (!format.width) FAIL_AT(a, token, "this number needs an integer or float type, declared before it");
  if (try_number(a, token, format)) return;
  const char *kind = format.exponent_bits ? "float" : format.is_signed ? "signed integer" : "unsigned integer";
  FAIL_AT(a, token, "'%.*s' is not a %d-bit %s", SHOWN(token), format.width, kind);
}

static void add_raw_operand(Assembler *a, Token token) {
  a->raw = true;
  if (token.text[0] == '%') add_id(a, token);
  else if (token.text[0] == '"') add_string(a, token);
  else if (token.text[0] == '!') add_number(a, (Token){token.text + 1, token.length - 1}, integer_format(32, false));
  else if (!try_number(a, token, integer_format(32, token.text[0] == '-')) &&
           !try_number(a, token, integer_format(64, token.text[0] == '-')) &&
           !try_number(a, token, float_format(32, NO_ENCODING)))
    FAIL_AT(a, token, "only ids, numbers and strings may follow an immediate, not '%.*s'", SHOWN(token));
}

/* Instructions. */

static inline bool is_opcode(Token token) {
  return token.length > 2 && token.text[0] == 'O' && token.text[1] == 'p' && token.text[2] >= 'A' &&
         token.text[2] <= 'Z';
}

static inline bool has_operand(const Assembler *a) {
  Token next = a->lexer.next;
  return next.length && (next.text[0] == '%' || !is_opcode(next)) && !lexer_at_assignment(&a->lexer);
}

static _Noreturn void fail_missing(Assembler *a, const char *what) {
  FAIL_AT(a, a->opcode, "%.*s lacks an operand (%s)", SHOWN(a->opcode), what);
}

/* The number of an extended instruction, after which `cursor` expects that instruction's operands. */
static void add_extended_opcode(Assembler *a, OperandCursor *cursor, const Symbol *import, Token token) {
  if (!import || import->set == SetCore) FAIL_AT(a, a->opcode, "the set must be an earlier OpExtInstImport");
  Opcode op = OPCODE_COUNT;
  if (try_number(a, token, integer_format(32, false))) {
    if (import->set != SET_COUNT) op = op_from_number((InstSet)import->set, vec_last(&a->words));
  } else if (import->set == SET_COUNT) {
    FAIL_AT(a, token, "an instruction of an unknown set is given by number, not as '%.*s'", SHOWN(token));
  } else {
    op = (Opcode)keyword(a, SCOPE_SETS + import->set, token);
    add_word(a, op_info(op)->number);
  }
  if (op != OPCODE_COUNT) cursor_start(cursor, op);
}

static void add_literal(Assembler *a, OperandCursor *cursor, OperandKind kind, Token token) {
  switch (kind) {
  case KindLiteralString: add_string(a, token); return;
  case KindLiteralFloat: add_number(a, token, float_format(32, NO_ENCODING)); return;
  case KindLiteralContextDependentNumber: add_number(a, token, a->format); return;
  case KindLiteralSpecConstantOpInteger:
    add_word(a, op_info((Opcode)keyword(a, SCOPE_NESTED_OPCODE, token))->number);
    break;
  default:
    if (kind_category(kind) == CATEGORY_ENUM) add_word(a, keyword(a, kind, token));
    else if (kind_category(kind) == CATEGORY_MASK) add_word(a, parse_mask(a, kind, token));
    else add_number(a, token, integer_format(32, false));
  }
  if (!cursor_take(cursor, kind, vec_last(&a->words))) FAIL_AT(a, token, "'%.*s' is not allowed here", SHOWN(token));
}

static void add_operands(Assembler *a, Opcode op) {
  OperandCursor cursor;
  cursor_start(&cursor, op);
  const Symbol *last_id = NULL;
  while (has_operand(a)) {
    OperandKind kind = a->raw ? KindIdRef : cursor_next(&cursor);
    if (kind == KindNone && a->lexer.next.text[0] == '!') return;
    /* Later versions of a non-semantic set add operands. */
    if (kind == KindNone && op_is(cursor.op, TRAIT_NON_SEMANTIC)) kind = KindIdRef;
    Token token = lexer_take(&a->lexer);
    if (kind == KindNone)
      FAIL_AT(a, token, "expected an instruction, but found '%.*s'; %.*s takes no more operands", SHOWN(token),
              SHOWN(a->opcode));
    if (a->raw || token.text[0] == '!') {
      add_raw_operand(a, token);
    } else if (kind_category(kind) == CATEGORY_ID) {
      bool is_selector = op == OpSwitch && !last_id;
      last_id = add_id(a, token);
      if (is_selector) a->format = last_id->format;
    } else if (kind == KindLiteralExtInstInteger) {
      add_extended_opcode(a, &cursor, last_id, token);
    } else {
      add_literal(a, &cursor, kind, token);
    }
  }
  bool may_end =
      a->raw || (op_is(cursor.op, TRAIT_NON_SEMANTIC) && cursor.depth); /* Added operands may look like half a pair. */
  if (!may_end && !cursor_complete(&cursor)) fail_missing(a, kind_name(cursor_next(&cursor)));
}

static void add_result_type(Assembler *a) {
  if (!has_operand(a)) fail_missing(a, "its result type");
  Token token = lexer_take(&a->lexer);
  if (token.text[0] == '!') add_raw_operand(a, token);
  else a->format = add_id(a, token)->format;
}

static InstSet imported_set(const uint32_t *words, uint32_t count) {
  char name[64] = {0};
  for (uint32_t i = 0; i < 4 * count && i + 1 < sizeof name; i++) name[i] = (char)(words[i / 4] >> (i % 4 * 8));
  return set_from_import_name(name);
}

/* Remembers what later literals and extended instructions need. `words` follow the result. */
static void define(Assembler *a, Symbol *result, Opcode op, const uint32_t *words, uint32_t count) {
  result->defined = true;
  result->format = a->format;
  if (op == OpTypeInt && count == 2) result->format = integer_format(words[0], words[1] != 0);
  if (op == OpTypeFloat && count) result->format = float_format(words[0], count > 1 ? words[1] : NO_ENCODING);
  if (op == OpExtInstImport) result->set = (uint8_t)imported_set(words, count);
}

/* Words as they are, with their own opcode and length. The ids among them may be definitions. */
static void add_raw_instruction(Assembler *a) {
  do {
    Token token = lexer_take(&a->lexer);
    if (token.text[0] == '%') add_id(a, token)->defined = true;
    else add_raw_operand(a, token);
  } while (has_operand(a));
}

static void add_instruction(Assembler *a) {
  Token result_name = {0};
  if (lexer_at_assignment(&a->lexer)) {
    result_name = a->lexer.next;
    lexer_skip_assignment(&a->lexer);
  }
  a->opcode = lexer_take(&a->lexer);
  if (!is_opcode(a->opcode)) FAIL_AT(a, a->opcode, "expected an instruction, but found '%.*s'", SHOWN(a->opcode));
  Opcode op = (Opcode)keyword(a, SCOPE_SETS + SetCore, a->opcode);
  if (op_is(op, TRAIT_HAS_RESULT) != (result_name.length != 0))
    FAIL_AT(a, a->opcode, result_name.length ? "%s has no result" : "%s needs a result: %%name = ...", op_name(op));
  a->raw = false;
  a->format = (NumberFormat){0};

  uint32_t start = a->words.count;
  add_word(a, op_info(op)->number);
  if (op_is(op, TRAIT_HAS_TYPE)) add_result_type(a);
  Symbol *result = result_name.length ? add_id(a, result_name) : NULL;
  if (result && result->defined) FAIL_AT(a, result_name, "%.*s is defined twice", SHOWN(result_name));
  uint32_t operands = a->words.count;
  add_operands(a, op);
  if (a->words.count - start > MAX_INST_WORDS)
    FAIL_AT(a, a->opcode, "the instruction passes the limit of %d words", MAX_INST_WORDS);
  a->words.items[start] |= (a->words.count - start) << 16;
  if (result) define(a, result, op, a->words.items + operands, a->words.count - operands);
}

/* The module. */

/* From a line such as "; Version: 1.3" among the comments before the first instruction, or else `absent`. */
static uint32_t stated_version(const Lexer *lexer, uint32_t absent) {
  static const char label[] = "; Version: ";
  size_t length = sizeof label - 1;
  for (const char *at = lexer->start; (size_t)(lexer->next.text - at) >= length + 3; at++) {
    if (*at != ';' || memcmp(at, label, length) != 0) continue;
    const char *number = at + length;
    if (number[0] >= '0' && number[0] <= '9' && number[1] == '.' && number[2] >= '0' && number[2] <= '9')
      return SPIRV_VERSION(number[0] - '0', number[2] - '0');
  }
  return absent;
}

static void name_result(Assembler *a, const Table *symbolic, Inst *inst) {
  const NamedSymbol *symbol = inst->id ? table_get(symbolic, inst->id) : NULL;
  if (!symbol || inst_name(inst, WHOLE)) return;
  inst_set_name(a->module, inst, WHOLE, arena_string(a->scratch, symbol->name.text + 1, symbol->name.length - 1));
}

static void name_results(Assembler *a) {
  Table symbolic = {0};
  for (uint32_t i = 0; i < a->named.count; i++) {
    NamedSymbol *symbol = a->named.items[i];
    if (!symbol->numeric) table_put(a->scratch, &symbolic, symbol->id, symbol);
  }
  for_each_global(global, a->module) name_result(a, &symbolic, global);
  for_each_function(fn, a->module) {
    name_result(a, &symbolic, &fn->inst);
    for_each_parameter(parameter, fn) name_result(a, &symbolic, parameter);
    for_each_block(block, fn) {
      name_result(a, &symbolic, &block->inst);
      for_each_inst(inst, block) name_result(a, &symbolic, inst);
    }
  }
}

void assemble_text(Module *m, const char *source, size_t size, AssembleOptions options) {
  Assembler a = {.module = m, .scratch = scratch_open(m)};
  a.word_scratch = scratch_open(m);
  table_reserve(a.scratch, &a.keywords, size > 1 << 16 ? 512 : 32); /* Sparse, so that few look-ups probe twice. */
  table_reserve(a.scratch, &a.by_name, (uint32_t)MIN(size / 256, 4096));
  lexer_start(&a.lexer, &m->errors, source, size);
  add_word(&a, SPIRV_MAGIC);
  add_word(&a, stated_version(&a.lexer, options.version ? options.version : SPIRV_VERSION(1, 6)));
  while (a.words.count < HEADER_WORDS) add_word(&a, 0);
  while (a.lexer.next.length) (a.lexer.next.text[0] == '!' ? add_raw_instruction : add_instruction)(&a);
  a.words.items[3] = number_symbols(&a);

  if (!options.name_ids) scratch_close(a.scratch); /* Fresh memory is costly, and the reader can reuse this. */
  read_binary(m, a.words.items, a.words.count * sizeof(uint32_t));
  scratch_close(a.word_scratch);
  if (!options.name_ids) return;
  name_results(&a);
  scratch_close(a.scratch);
}
