#include "format/input.h"

#include "format/binary.h"
#include "format/characters.h"

typedef struct Span {
  const char *at, *end;
} Span;

static bool starts_with(Span span, const char *prefix) {
  return (size_t)(span.end - span.at) >= strlen(prefix) && memcmp(span.at, prefix, strlen(prefix)) == 0;
}

/* Skips white space, and comments from `comment` to the end of the line. */
static Span skip_comments(Span span, const char *comment) {
  while (span.at < span.end) {
    if (starts_with(span, comment))
      while (span.at < span.end && *span.at != '\n' && *span.at != '\r') span.at++;
    else if (is_blank(*span.at)) span.at++;
    else break;
  }
  return span;
}

/* The braces and comments are those that compilers write around an array for C. */
static Span skip_separators(Span span) {
  for (;; span.at++) {
    span = skip_comments(span, "//");
    if (span.at == span.end || (*span.at != ',' && *span.at != '{' && *span.at != '}')) return span;
  }
}

/* Takes a number of up to `width` digits and the separators after it. False if there is none. */
static bool take_hex(Span *span, uint32_t width, uint32_t *value) {
  bool prefixed = true;
  if (starts_with(*span, "0x") || starts_with(*span, "0X")) span->at += 2;
  else if (starts_with(*span, "x") || starts_with(*span, "X")) span->at++;
  else prefixed = false;
  uint32_t digits = 0;
  for (*value = 0; digits < width && span->at < span->end && digit_value(*span->at) < 16; digits++)
    *value = *value << 4 | digit_value(*span->at++);
  if (!digits || (prefixed && span->at < span->end && digit_value(*span->at) < 16)) return false;
  *span = skip_separators(*span);
  return true;
}

static bool take_word(Span *span, uint32_t width, uint32_t *word) {
  *word = 0;
  for (uint32_t shift = 0, part = 0; shift < 32; shift += 4 * width) {
    if (!take_hex(span, width, &part)) return false;
    *word |= part << shift;
  }
  return true;
}

/* The digits to a number, 2 or 8, if this is a hexadecimal dump; otherwise 0. */
static uint32_t dump_width(Span span) {
  for (uint32_t width = 8; width >= 2; width /= 4) {
    Span rest = skip_separators(span);
    uint32_t word = 0;
    if (take_word(&rest, width, &word) && is_spirv_binary(&word, sizeof word)) return width;
  }
  return 0;
}

static void read_dump(Module *m, Span span, uint32_t width) {
  Arena *scratch = scratch_open(m);
  WordVec words = {0};
  for (span = skip_separators(span); span.at < span.end;) {
    uint32_t word = 0;
    if (!take_word(&span, width, &word)) fail(&m->errors, "word %u of the hexadecimal dump is malformed", words.count);
    vec_push(scratch, &words, word);
  }
  read_binary(m, words.items, words.count * sizeof(uint32_t));
  scratch_close(scratch);
}

static const char *guess_content(Span span) {
  static const struct {
    char prefix[24], guess[72];
  } signs[] = {
      {"version https://git-lfs", "it is a Git LFS pointer; fetch the file with `git lfs pull`"},
      {"DXBC", "it is a DirectX shader (DXBC or DXIL); give dxc the -spirv flag"},
      {"BC\xC0\xDE", "it is LLVM bitcode"},
      {"#version", "it is GLSL source; compile it first, as with `glslang -V`"},
      {"\xFF\xFE", "it is UTF-16 text; save assembly as UTF-8"},
      {"\xFE\xFF", "it is UTF-16 text; save assembly as UTF-8"},
      {"\x1B[", "it holds a terminal's colour codes; give spirv-dis the --no-color flag"},
      {"\x1F\x8B", "it is compressed with gzip"},
  };
  for (span = skip_comments(span, "//"); starts_with(span, "/*"); span = skip_comments(span, "//")) {
    while (span.at < span.end && !starts_with(span, "*/")) span.at++;
    if (span.at < span.end) span.at += 2;
  }
  for (size_t i = 0; i < COUNT_OF(signs); i++)
    if (starts_with(span, signs[i].prefix)) return signs[i].guess;
  return "it starts with neither the magic number 0x07230203 nor an instruction";
}

void read_input(Module *m, const char *bytes, size_t size, AssembleOptions options) {
  if (is_spirv_binary(bytes, size)) {
    read_binary(m, bytes, size);
    return;
  }
  Span text = {bytes, bytes + size};
  if (starts_with(text, "\xEF\xBB\xBF")) text.at += 3;
  Span code = skip_comments(text, ";");
  uint32_t width = dump_width(text);
  if (code.at == code.end) fail(&m->errors, "not SPIR-V: it %s", size ? "holds no instruction" : "is empty");
  if (width) read_dump(m, text, width);
  else if (starts_with(code, "Op") || *code.at == '%' || *code.at == '!')
    assemble_text(m, text.at, (size_t)(text.end - text.at), options);
  else fail(&m->errors, "not SPIR-V: %s", guess_content(text));
}
