/* Friendly names for ids, spelled as spirv-dis does: from OpName, a built-in, or what a type or constant is. */
#pragma once

#include "format/layout.h"
#include "format/number.h"

typedef struct Name {
  uint32_t length;
  uint32_t next_suffix; /* For the next id that wants this name. */
  char chars[];         /* At least SHORT_NAME of them. */
} Name;

enum { SHORT_NAME = 32 };

/* A copy of fixed size costs far less than one of the name's own. */
static inline void print_name(Text *out, const Name *name) {
  if (name->length > SHORT_NAME) {
    text_append(out, name->chars, name->length);
    return;
  }
  text_append(out, name->chars, SHORT_NAME);
  out->length -= SHORT_NAME - name->length;
}

/* Maps each node that has a friendly name to its Name. No two are equal, and none is a number. */
NodeMap *unique_names(Arena *scratch, const Layout *layout);
/* Appends the name that `inst` would get if no other wanted it, or its id. It trusts nothing about `inst`. */
void print_likely_name(Module *m, Text *out, Inst *inst);
/* How the literals of `type`, which may be NULL or malformed, are spelled. */
NumberFormat number_format(const Inst *type);
