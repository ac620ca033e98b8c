#include "format/type_string.h"

#include <string.h>

#include "format/characters.h"
#include "ir/requirement.h"

typedef struct Parser {
  Module *m;
  const char *start, *at, *end;
  Inst *const *arguments;
  uint32_t argument_count, depth;
  Arena *scratch; /* Opened for the first list. */
} Parser;

typedef VEC(Operand) OperandVec;

static _Noreturn void expected(Parser *p, const char *what) {
  if (p->scratch) scratch_close(p->scratch);
  fail(&p->m->errors, "in the type '%.*s', column %d: expected %s", (int)MIN(p->end - p->start, 200), p->start,
       (int)(p->at - p->start) + 1, what);
}

static bool is_digit(char c) { return c >= '0' && c <= '9'; }
static bool is_word_char(char c) { return is_digit(c) || ((c | 32) >= 'a' && (c | 32) <= 'z') || c == '_'; }

static void skip_space(Parser *p) {
  while (p->at < p->end && is_blank(*p->at)) p->at++;
}

static bool accept(Parser *p, char c) {
  skip_space(p);
  if (p->at == p->end || *p->at != c) return false;
  p->at++;
  return true;
}

static void expect(Parser *p, char c) {
  if (!accept(p, c)) expected(p, (const char[]){'\'', c, '\'', 0});
}

static size_t word_length(Parser *p) {
  skip_space(p);
  size_t length = 0;
  while (p->at + length < p->end && is_word_char(p->at[length])) length++;
  return length;
}

static bool accept_word(Parser *p, const char *word) {
  size_t length = word_length(p);
  if (length != strlen(word) || memcmp(p->at, word, length) != 0) return false;
  p->at += length;
  return true;
}

static uint32_t parse_count(Parser *p) {
  uint64_t number = 0;
  skip_space(p);
  while (p->at < p->end && is_digit(*p->at) && number <= UINT32_MAX) number = number * 10 + (uint64_t)(*p->at++ - '0');
  if (number < 1 || number > UINT32_MAX) expected(p, "a number from 1 to 4294967295");
  return (uint32_t)number;
}

static Inst *parse_argument(Parser *p) {
  uint32_t number = parse_count(p);
  if (number > p->argument_count) expected(p, "the number of an argument that was given");
  return p->arguments[number - 1];
}

static Inst *make(Parser *p, Opcode op, const Operand *operands, uint32_t count) {
  Inst *type = intern_find(p->m, op, NULL, operands, count);
  if (!type) declare_needs(p->m, type = intern(p->m, op, NULL, operands, count));
  return type;
}

static Inst *parse_any(Parser *p);

static Inst *parse_data(Parser *p) {
  Inst *type = parse_any(p);
  if (type->op == OpTypeVoid || type->op == OpTypeFunction) expected(p, "a type that values can have before this");
  return type;
}

static Inst *parse_scalar(Parser *p) {
  Inst *type = parse_any(p);
  if (type->op != OpTypeBool && type->op != OpTypeInt && type->op != OpTypeFloat)
    expected(p, "a scalar type before this");
  return type;
}

static void push(Parser *p, OperandVec *list, Operand operand) {
  if (!p->scratch) p->scratch = scratch_open(p->m);
  if (list->count >= MAX_INST_WORDS - 3) expected(p, "a shorter list");
  vec_push(p->scratch, list, operand);
}

static Inst *parse_vector(Parser *p, uint32_t lanes) {
  expect(p, '<');
  Inst *scalar = parse_scalar(p);
  expect(p, '>');
  return make(p, OpTypeVector, OPERANDS(ID(scalar), WORD(lanes)));
}

/* mat3x4 has three columns of four rows. */
static Inst *parse_matrix(Parser *p) {
  const char *w = p->at;
  if (word_length(p) != 6 || memcmp(w, "mat", 3) != 0 || w[4] != 'x') return NULL;
  if (w[3] < '2' || w[3] > '4' || w[5] < '2' || w[5] > '4') return NULL;
  p->at += 6;
  Inst *column = parse_vector(p, (uint32_t)(w[5] - '0'));
  if (!type_is_float(column)) expected(p, "a float type before this");
  return make(p, OpTypeMatrix, OPERANDS(ID(column), WORD(w[3] - '0')));
}

static Inst *parse_length(Parser *p) {
  if (!accept(p, '%')) return make_u32(p->m, parse_count(p));
  Inst *length = parse_argument(p);
  if (!inst_is(length, TRAIT_CONSTANT | TRAIT_SPEC_CONSTANT) || length->type->op != OpTypeInt)
    expected(p, "that argument to be an integer constant");
  return length;
}

static Inst *parse_array(Parser *p) {
  Inst *element = parse_data(p);
  if (!accept(p, ',')) return make(p, OpTypeRuntimeArray, OPERANDS(ID(element)));
  Inst *length = parse_length(p);
  return make(p, OpTypeArray, OPERANDS(ID(element), ID(length)));
}

static Inst *parse_pointer(Parser *p) {
  size_t length = word_length(p);
  const Enumerant *storage = enumerant_from_name(KindStorageClass, p->at, length);
  if (!storage) expected(p, "a storage class, such as Function");
  p->at += length;
  if (!accept(p, ',')) return make(p, OpTypeUntypedPointerKHR, OPERANDS(WORD(storage->value)));
  Inst *pointee = parse_any(p);
  return make(p, OpTypePointer, OPERANDS(WORD(storage->value), ID(pointee)));
}

static Inst *parse_rest(Parser *p, Opcode op, Operand first) {
  OperandVec list = {0};
  push(p, &list, first);
  while (accept(p, ',')) {
    Inst *type = parse_data(p);
    push(p, &list, ID(type));
  }
  if (op == OpTypeGraphARM && first.bits + 1 >= list.count) expected(p, "the inputs' types, and at least one output's");
  return make(p, op, list.items, list.count);
}

static Inst *parse_struct(Parser *p) {
  skip_space(p);
  if (p->at < p->end && *p->at == '>') return make(p, OpTypeStruct, NULL, 0);
  return parse_rest(p, OpTypeStruct, ID(parse_data(p)));
}

static Inst *parse_function(Parser *p) { return parse_rest(p, OpTypeFunction, ID(parse_any(p))); }

/* The number of inputs, their types, and the outputs' types. */
static Inst *parse_graph(Parser *p) {
  uint32_t inputs = accept_word(p, "0") ? 0 : parse_count(p);
  return parse_rest(p, OpTypeGraphARM, WORD(inputs));
}

/* The element type and the size of each dimension. */
static Inst *parse_tensor(Parser *p) {
  Inst *element = parse_scalar(p);
  OperandVec sizes = {0};
  while (accept(p, ',')) {
    Inst *size = make_u32(p->m, parse_count(p));
    push(p, &sizes, ID(size));
  }
  if (!sizes.count) return make(p, OpTypeTensorARM, OPERANDS(ID(element)));
  Inst *rank = make_u32(p->m, sizes.count);
  Inst *shape_type = make(p, OpTypeArray, OPERANDS(ID(rank->type), ID(rank)));
  Inst *shape = intern(p->m, OpConstantComposite, shape_type, sizes.items, sizes.count);
  return make(p, OpTypeTensorARM, OPERANDS(ID(element), ID(rank), ID(shape)));
}

static Inst *parse_simple(Parser *p) {
  static const struct {
    char name[8];
    uint16_t op;
    uint8_t count, words[2];
  } SIMPLE[] = {
      {"f32", OpTypeFloat, 1, {32}},  {"u32", OpTypeInt, 2, {32, 0}},
      {"i32", OpTypeInt, 2, {32, 1}}, {"bool", OpTypeBool},
      {"void", OpTypeVoid},           {"f16", OpTypeFloat, 1, {16}},
      {"f64", OpTypeFloat, 1, {64}},  {"u8", OpTypeInt, 2, {8, 0}},
      {"i8", OpTypeInt, 2, {8, 1}},   {"u16", OpTypeInt, 2, {16, 0}},
      {"i16", OpTypeInt, 2, {16, 1}}, {"u64", OpTypeInt, 2, {64, 0}},
      {"i64", OpTypeInt, 2, {64, 1}}, {"sampler", OpTypeSampler},
      {"event", OpTypeEvent},         {"bf16", OpTypeFloat, 2, {16, FPEncodingBFloat16KHR}},
  };
  for (size_t i = 0; i < COUNT_OF(SIMPLE); i++) {
    if (!accept_word(p, SIMPLE[i].name)) continue;
    Operand operands[] = {WORD(SIMPLE[i].words[0]), WORD(SIMPLE[i].words[1])};
    if (SIMPLE[i].op == OpTypeInt && SIMPLE[i].words[1] && has_capability(p->m, CapabilityKernel))
      operands[1] = WORD(0);
    return make(p, (Opcode)SIMPLE[i].op, operands, SIMPLE[i].count);
  }
  return NULL;
}

static Inst *parse_bracketed(Parser *p, Inst *(*parse_contents)(Parser *)) {
  expect(p, '<');
  Inst *type = parse_contents(p);
  expect(p, '>');
  return type;
}

static Inst *parse_named(Parser *p) {
  Inst *type = parse_simple(p);
  if (type) return type;
  if (accept_word(p, "vec2")) return parse_vector(p, 2);
  if (accept_word(p, "vec3")) return parse_vector(p, 3);
  if (accept_word(p, "vec4")) return parse_vector(p, 4);
  if (accept_word(p, "vec8")) return parse_vector(p, 8);
  if (accept_word(p, "vec16")) return parse_vector(p, 16);
  if (accept_word(p, "ptr")) return parse_bracketed(p, parse_pointer);
  if (accept_word(p, "array")) return parse_bracketed(p, parse_array);
  if (accept_word(p, "struct")) return parse_bracketed(p, parse_struct);
  if (accept_word(p, "fn")) return parse_bracketed(p, parse_function);
  if (accept_word(p, "tensor")) return parse_bracketed(p, parse_tensor);
  if (accept_word(p, "graph")) return parse_bracketed(p, parse_graph);
  type = parse_matrix(p);
  if (!type)
    expected(p, "a type such as f32, u8, vec4<T>, mat4x4<T>, array<T, 4>, struct<T, U>, ptr<Function, T> or fn<R, A>");
  return type;
}

static Inst *parse_any(Parser *p) {
  if (++p->depth > MAX_TYPE_NESTING) expected(p, "fewer levels of nesting");
  Inst *type = accept(p, '%') ? parse_argument(p) : parse_named(p);
  if (!inst_is(type, TRAIT_TYPE)) expected(p, "that argument to be a type");
  p->depth--;
  return type;
}

Inst *parse_type(Module *m, const char *text, size_t length, Inst *const *arguments, uint32_t count) {
  Parser p = {.m = m, .start = text, .at = text, .end = text + length, .arguments = arguments, .argument_count = count};
  Inst *type = parse_any(&p);
  skip_space(&p);
  if (p.at != p.end) expected(&p, "the end");
  if (p.scratch) scratch_close(p.scratch);
  return type;
}
