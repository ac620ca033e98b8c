#include "format/lexer.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void lexer_fail(const Lexer *lexer, const char *at, const char *format, ...) {
  size_t line = 1;
  size_t column = 1;
  for (const char *c = lexer->start; c < at; c++) {
    line += *c == '\n';
    column = *c == '\n' ? 1 : column + ((*c & 0xC0) != 0x80);
  }
  char reason[MESSAGE_SIZE];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(reason, sizeof reason, format, arguments);
  va_end(arguments);
  fail(lexer->errors, "line %zu, column %zu: %s", line, column, reason);
}

static bool is_blank(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

static const char *skip_blanks(const char *at, const char *end) {
  while (at < end) {
    if (*at == ';') {
      at = memchr(at, '\n', (size_t)(end - at));
      if (!at) return end;
    }
    if (!is_blank(*at)) break;
    if (*at++ != '\n') continue;
    while (end - at >= 4 && memcmp(at, "    ", 4) == 0) at += 4;
  }
  return at;
}

static const char *skip_string(const Lexer *lexer, const char *quote) {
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

Token lexer_take(Lexer *lexer) {
  Token taken = lexer->next;
  const char *first = lexer->after;
  const char *last = first;
  if (first < lexer->end) last = *first == '"' ? skip_string(lexer, first) : skip_word(first, lexer->end);
  lexer->next = (Token){first, (size_t)(last - first)};
  lexer->after = skip_blanks(last, lexer->end);
  return taken;
}

void lexer_start(Lexer *lexer, Errors *errors, const char *source, size_t size) {
  *lexer = (Lexer){errors, source, source + size, skip_blanks(source, source + size)};
  lexer_take(lexer);
}
