/* Failure unwinds to whoever called into the core. All memory belongs to an arena, so nothing leaks on the way. */
#pragma once

#include <stdbool.h>

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

enum { MESSAGE_SIZE = 768 };

typedef struct Errors {
  void (*raise)(struct Errors *); /* Does not return. */
  void *context;
  const char *subject; /* If set, the next failure begins with this name, and clears it. */
  bool out_of_memory;  /* Once set, what was being edited may be inconsistent and can only be freed. */
  char message[MESSAGE_SIZE];
} Errors;

_Noreturn void fail(Errors *errors, const char *format, ...) PRINTF_LIKE(2);
_Noreturn void fail_out_of_memory(Errors *errors);

/* Runs body(argument). If it fails, returns false with the reason in errors->message. */
bool protect(Errors *errors, void (*body)(void *), void *argument);
