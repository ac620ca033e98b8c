/* Splits assembly text into words and strings. */
#pragma once

#include <string.h>

#include "format/characters.h"
#include "support/arena.h"

/* A string includes its quotes. Past the last token, `length` is 0. */
typedef struct Token {
  const char *text;
  size_t length;
} Token;

typedef struct Lexer {
  Errors *errors;
  const char *start, *end;
  const char *after; /* Where the token that follows `next` starts. */
  Token next;
} Lexer;

void lexer_start(Lexer *lexer, Errors *errors, const char *source, size_t size);
void lexer_advance(Lexer *lexer);
static inline Token lexer_take(Lexer *lexer) {
  Token taken = lexer->next;
  lexer_advance(lexer);
  return taken;
}
/* Whether the next token is followed by `=`. */
static inline bool lexer_at_assignment(const Lexer *lexer) { return lexer->after < lexer->end && *lexer->after == '='; }
/* Goes past both. */
void lexer_skip_assignment(Lexer *lexer);
/* Fails with the line and column of `at`. */
_Noreturn void lexer_fail(const Lexer *lexer, const char *at, const char *format, ...) PRINTF_LIKE(3);

/* The last eight characters of a token, which is not empty, with zeros before a shorter one. */
static inline uint64_t token_tail(const Lexer *lexer, Token token) {
  const char *end = token.text + token.length;
  uint64_t chars = 0;
  if (end - lexer->start >= 8) chars = eight_chars(end - 8);
  else
    for (const char *at = token.text; at < end; at++) chars = chars >> 8 | (uint64_t)(uint8_t)*at << 56;
  return chars & UINT64_MAX << 8 * (8 - MIN(token.length, 8));
}

/* The arguments for "%.*s". */
#define SHOWN(token) (int)MIN((token).length, 80), (token).text
