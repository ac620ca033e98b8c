#include "support/error.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void fail(Errors *errors, const char *format, ...) {
  char message[MESSAGE_SIZE]; /* The old message may be among the arguments. */
  size_t start = errors->subject ? (size_t)snprintf(message, sizeof message, "%.80s: ", errors->subject) : 0;
  errors->subject = NULL;
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message + start, sizeof message - start, format, arguments);
  va_end(arguments);
  memcpy(errors->message, message, strlen(message) + 1);
  errors->raise(errors);
  abort();
}

void fail_out_of_memory(Errors *errors) {
  errors->out_of_memory = true;
  errors->subject = NULL;
  fail(errors, "out of memory");
}

static void jump_back(Errors *errors) { longjmp(*(jmp_buf *)errors->context, 1); }

static bool attempt(Errors *errors, void (*body)(void *), void *argument) {
  jmp_buf target;
  errors->raise = jump_back;
  errors->context = &target;
  if (setjmp(target)) return false;
  body(argument);
  return true;
}

bool protect(Errors *errors, void (*body)(void *), void *argument) {
  void (*outer_raise)(Errors *) = errors->raise;
  void *outer_context = errors->context;
  bool succeeded = attempt(errors, body, argument);
  errors->raise = outer_raise;
  errors->context = outer_context;
  return succeeded;
}
