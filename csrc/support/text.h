/* A string under construction. Start one as (Text){.arena = arena}. */
#pragma once

#include <string.h>

#include "support/arena.h"

typedef struct Text {
  Arena *arena;
  char *chars;
  size_t length, capacity;
} Text;

/* Makes room for `extra` more characters and a terminator. */
void text_reserve(Text *text, size_t extra);

static inline void text_append(Text *text, const char *chars, size_t length) {
  if (text->length + length >= text->capacity) text_reserve(text, length);
  memcpy(text->chars + text->length, chars, length);
  text->length += length;
}

static inline void text_add(Text *text, const char *string) { text_append(text, string, strlen(string)); }
static inline void text_add_char(Text *text, char c) { text_append(text, &c, 1); }
void text_format(Text *text, const char *format, ...) PRINTF_LIKE(2);
/* Terminates the text and returns it. */
const char *text_string(Text *text);
