/* Classes of ASCII characters. Unlike those of ctype.h, they do not depend on the locale. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

static inline bool is_blank(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

/* Of a decimal or hexadecimal digit; 16 for anything else. */
static inline uint32_t digit_value(char c) {
  if (c >= '0' && c <= '9') return (uint32_t)(c - '0');
  return (c | 0x20) >= 'a' && (c | 0x20) <= 'f' ? (uint32_t)((c | 0x20) - 'a' + 10) : 16;
}

/* Eight characters at a time, the first in the lowest byte. */
#define EACH_BYTE(c) (0x0101010101010101U * (uint8_t)(c))

static inline uint64_t in_text_order(uint64_t chars) {
  return __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? __builtin_bswap64(chars) : chars;
}

static inline uint64_t eight_chars(const char *at) {
  uint64_t chars;
  memcpy(&chars, at, sizeof chars);
  return in_text_order(chars);
}
