/* Splits assembly text into words and strings. */
#pragma once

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
Token lexer_take(Lexer *lexer);
/* Whether the next token is followed by `=`. */
static inline bool lexer_at_assignment(const Lexer *lexer) { return lexer->after < lexer->end && *lexer->after == '='; }
/* Fails with the line and column of `at`. */
_Noreturn void lexer_fail(const Lexer *lexer, const char *at, const char *format, ...) PRINTF_LIKE(3);

/* The arguments for "%.*s". */
#define SHOWN(token) (int)MIN((token).length, 80), (token).text
