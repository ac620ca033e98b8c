#include "support/text.h"

#include <stdarg.h>
#include <stdio.h>

void text_reserve(Text *text, size_t extra) {
  if (text->length + extra < text->capacity) return;
  size_t capacity = MAX(text->length + extra + 64, text->capacity * 2);
  text->chars = arena_grow(text->arena, text->chars, text->capacity, capacity);
  text->capacity = capacity;
}

void text_format(Text *text, const char *format, ...) {
  for (size_t room = 32;;) {
    text_reserve(text, room);
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(text->chars + text->length, text->capacity - text->length, format, arguments);
    va_end(arguments);
    room = length > 0 ? (size_t)length : 0;
    if (text->length + room < text->capacity) {
      text->length += room;
      return;
    }
  }
}

const char *text_string(Text *text) {
  text_reserve(text, 0);
  text->chars[text->length] = '\0';
  return text->chars;
}
