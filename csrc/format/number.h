/* Numbers in assembly text. Nothing here depends on the locale. */
#pragma once

#include "support/text.h"

typedef struct NumberFormat {
  uint8_t width;         /* 0 for what is no number, or one that text cannot spell. */
  uint8_t exponent_bits; /* 0 for an integer. */
  bool is_signed;
  bool finite; /* A float whose greatest exponent holds ordinary numbers. */
} NumberFormat;

#define NO_ENCODING UINT32_MAX

NumberFormat integer_format(uint32_t width, bool is_signed);
NumberFormat float_format(uint32_t width, uint32_t encoding);

/* False if the text is no number of that format, or is out of its range. A signed result is sign-extended. */
bool parse_number(const char *text, size_t length, NumberFormat format, uint64_t *bits);
/* parse_number reads back the same bits, those of a NaN too. */
void print_number(Text *out, NumberFormat format, uint64_t bits);
void print_decimal(Text *out, uint64_t value);
