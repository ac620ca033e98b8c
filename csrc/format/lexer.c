#include "format/lexer.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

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

static bool is_blank(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

/* Eight characters at a time, the first in the lowest byte. */
#define EACH_BYTE(c) (0x0101010101010101U * (uint8_t)(c))

static inline uint64_t eight_chars(const char *at) {
  uint64_t chars;
  memcpy(&chars, at, sizeof chars);
  return __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? __builtin_bswap64(chars) : chars;
}

/* Its lowest set bit is in the first byte that is less than `limit`. */
static inline uint64_t bytes_below(uint64_t chars, char limit) {
  return (chars - EACH_BYTE(limit)) & ~chars & EACH_BYTE(0x80);
}

static inline const char *skip_blanks(const char *at, const char *end) {
  while (at < end) {
    if (*at == ';') {
      while (at < end && *at != '\n' && *at != '\r') at++;
      if (at == end) break;
    }
    if (!is_blank(*at)) break;
    if (*at++ != '\n') continue;
    for (uint64_t others = 0; !others && end - at >= 8;) {
      others = eight_chars(at) ^ EACH_BYTE(' ');
      at += others ? __builtin_ctzll(others) / 8 : 8;
    }
  }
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
  for (; end - at >= 8; at += 8) {
    uint64_t chars = eight_chars(at);
    uint64_t stops =
        bytes_below(chars, ' ' + 1) | bytes_below(chars ^ EACH_BYTE(';'), 1) | bytes_below(chars ^ EACH_BYTE('='), 1);
    if (stops) return at + __builtin_ctzll(stops) / 8;
  }
  while (at < end && (unsigned char)*at > ' ' && *at != ';' && *at != '=') at++;
  return at;
}

Token lexer_take(Lexer *lexer) {
  Token taken = lexer->next;
  const char *first = lexer->after;
  const char *last = first;
  if (first < lexer->end) last = *first == '"' ? skip_string(lexer, first) : skip_word(first, lexer->end);
  lexer->next = (Token){first, (size_t)(last - first)};
  bool one_space = lexer->end - last > 1 && last[0] == ' ' && last[1] > ' ' && last[1] != ';';
  lexer->after = one_space ? last + 1 : skip_blanks(last, lexer->end);
  return taken;
}

void lexer_start(Lexer *lexer, Errors *errors, const char *source, size_t size) {
  *lexer = (Lexer){errors, source, source + size, skip_blanks(source, source + size)};
  lexer_take(lexer);
}
