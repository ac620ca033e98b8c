#include "format/lexer.h"

#include <stdarg.h>
#include <stdio.h>

void lexer_fail(const Lexer *lexer, const char *at, const char *format, ...) {
  size_t line = 1;
  size_t column = 1;
  for (const char *c = lexer->start; c < at; c++) {
    bool ends_line = *c == '\n' || (*c == '\r' && c + 1 < lexer->end && c[1] != '\n');
    line += ends_line;
    column = ends_line ? 1 : column + ((*c & 0xC0) != 0x80);
  }
  char reason[MESSAGE_SIZE];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(reason, sizeof reason, format, arguments);
  va_end(arguments);
  fail(lexer->errors, "line %zu, column %zu: %s", line, column, reason);
}

__attribute__((noinline)) static const char *skip_blanks(const char *at, const char *end) {
  while (at < end && (is_blank(*at) || *at == ';'))
    if (*at++ == ';')
      while (at < end && *at != '\n' && *at != '\r') at++;
  return at;
}

__attribute__((noinline)) static const char *skip_string(const Lexer *lexer, const char *quote) {
  for (const char *at = quote + 1; at < lexer->end; at++) {
    if (*at == '"') return at + 1;
    if (*at == '\\' && at + 1 < lexer->end) at++;
    if (!*at) lexer_fail(lexer, at, "a string cannot hold a zero byte");
  }
  lexer_fail(lexer, quote, "this string has no closing quote");
}

static const char *skip_word(const char *at, const char *end) {
  if (*at++ == '=') return at;
  while (at < end && (unsigned char)*at > ' ' && *at != ';' && *at != '=') at++;
  return at;
}

__attribute__((noinline)) static void advance_slowly(Lexer *lexer) {
  const char *first = lexer->after;
  const char *last = first;
  if (first < lexer->end) last = *first == '"' ? skip_string(lexer, first) : skip_word(first, lexer->end);
  lexer->next = (Token){first, (size_t)(last - first)};
  lexer->after = skip_blanks(last, lexer->end);
}

typedef uint8_t Sixteen __attribute__((vector_size(16)));

static inline Sixteen sixteen_chars(const char *at) {
  Sixteen chars;
  memcpy(&chars, at, sizeof chars);
  return chars;
}

/* The place of the first byte that is set, or 15. It does not branch, as lengths are hard to predict. */
static inline size_t first_set(Sixteen flags) {
  uint64_t low = eight_chars((const char *)&flags);
  uint64_t high = eight_chars((const char *)&flags + 8) | (uint64_t)1 << 63;
  uint64_t in_high = 0 - (uint64_t)(low == 0);
  return (in_high & 8) + (unsigned)__builtin_ctzll(low | (high & in_high)) / 8;
}

static inline size_t word_length(const char *at) {
  Sixteen chars = sixteen_chars(at);
  return first_set((Sixteen)((chars <= ' ') | (chars == ';') | (chars == '=')));
}

/* The short cut is for a word that a blank follows, far from the end of the text. */
void lexer_advance(Lexer *lexer) {
  const char *first = lexer->after;
  if (lexer->end - first >= 64 && *first != '"') {
    const char *last = first + word_length(first);
    for (size_t step = (size_t)(last - first); step == 15 && lexer->end - last >= 48; last += step)
      step = word_length(last);
    const char *after = last + 1;
    if (*last == '\r' || *last == '\n') {
      after += *after == '\n';
      after += first_set((Sixteen)(sixteen_chars(after) != ' '));
    }
    if (is_blank(*last) && *after > ' ' && *after != ';') {
      lexer->next = (Token){first, (size_t)(last - first)};
      lexer->after = after;
      return;
    }
  }
  advance_slowly(lexer);
}

void lexer_skip_assignment(Lexer *lexer) {
  const char *sign = lexer->after;
  bool one_space = lexer->end - sign > 2 && sign[1] == ' ' && sign[2] == 'O';
  lexer->after = one_space ? sign + 2 : skip_blanks(sign + 1, lexer->end);
  lexer_advance(lexer);
}

void lexer_start(Lexer *lexer, Errors *errors, const char *source, size_t size) {
  *lexer = (Lexer){errors, source, source + size, skip_blanks(source, source + size)};
  lexer_advance(lexer);
}
