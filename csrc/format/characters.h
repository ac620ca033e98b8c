/* Classes of ASCII characters. Unlike those of ctype.h, they do not depend on the locale. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

static inline bool is_blank(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

/* Of a decimal or hexadecimal digit; 16 for anything else. */
static inline uint32_t digit_value(char c) {
  if (c >= '0' && c <= '9') return (uint32_t)(c - '0');
  return (c | 0x20) >= 'a' && (c | 0x20) <= 'f' ? (uint32_t)((c | 0x20) - 'a' + 10) : 16;
}
