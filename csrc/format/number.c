/* Hexadecimal floats spell infinities and NaNs with the exponent just past the greatest: 0x1p+128, 0x1.8p+128.
 * As in spirv-as, decimals round to the nearest 32- or 64-bit float, and all other conversions truncate.
 */
#include "format/number.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "format/characters.h"
#include "grammar/grammar.h"
#include "support/bits.h"

/* A double needs at most 768 digits to round correctly. */
enum { MAX_DIGITS = 800, MAX_EXPONENT = 100000 };

NumberFormat integer_format(uint32_t width, bool is_signed) {
  return (NumberFormat){.width = width <= 64 ? (uint8_t)width : 0, .is_signed = is_signed};
}

NumberFormat float_format(uint32_t width, uint32_t encoding) {
  if (encoding == NO_ENCODING && width == 16) return (NumberFormat){16, 5};
  if (encoding == NO_ENCODING && width == 32) return (NumberFormat){32, 8};
  if (encoding == NO_ENCODING && width == 64) return (NumberFormat){64, 11};
  if (encoding == FPEncodingBFloat16KHR && width == 16) return (NumberFormat){16, 8};
  if (encoding == FPEncodingFloat8E4M3EXT && width == 8) return (NumberFormat){8, 4, .finite = true};
  if (encoding == FPEncodingFloat8E5M2EXT && width == 8) return (NumberFormat){8, 5};
  return (NumberFormat){0};
}

static uint32_t fraction_bits(NumberFormat format) { return format.width - 1U - format.exponent_bits; }
static int exponent_bias(NumberFormat format) { return (1 << (format.exponent_bits - 1)) - 1; }
static uint64_t infinity_bits(NumberFormat format) { return low_bits(format.exponent_bits) << fraction_bits(format); }

static bool take_sign(const char **at, const char *end) {
  return *at < end && (**at == '-' || **at == '+') && *(*at)++ == '-';
}

static bool take_hex_prefix(const char **at, const char *end) {
  if (end - *at < 3 || (*at)[0] != '0' || ((*at)[1] | 0x20) != 'x') return false;
  *at += 2;
  return true;
}

static bool parse_digits(const char *at, const char *end, uint32_t base, uint64_t *value) {
  if (at == end) return false;
  for (*value = 0; at < end; at++) {
    uint32_t digit = digit_value(*at);
    if (digit >= base || __builtin_mul_overflow(*value, base, value) || __builtin_add_overflow(*value, digit, value))
      return false;
  }
  return true;
}

static bool parse_integer(const char *at, const char *end, NumberFormat format, uint64_t *bits) {
  bool negative = take_sign(&at, end);
  bool hex = take_hex_prefix(&at, end);
  uint64_t value;
  if (!parse_digits(at, end, hex ? 16 : at < end && *at == '0' ? 8 : 10, &value)) return false;
  uint64_t greatest = low_bits(format.width);
  if (negative) greatest = format.is_signed ? greatest / 2 + 1 : 0;
  else if (format.is_signed && !hex) greatest /= 2;
  if (value > greatest) return false;
  if (negative) value = 0 - value;
  *bits = format.is_signed ? (uint64_t)sign_extend(value, format.width) : value;
  return true;
}

/* What follows the digits of a float: nothing, or `letter` and an exponent. */
static bool parse_exponent(const char *at, const char *end, char letter, int64_t *exponent) {
  if (at == end) return true;
  if ((*at++ | 0x20) != letter) return false;
  bool negative = take_sign(&at, end);
  uint64_t value;
  if (!parse_digits(at, end, 10, &value)) return false;
  *exponent += (negative ? -1 : 1) * (int64_t)MIN(value, MAX_EXPONENT);
  return true;
}

/* mantissa * 2^exponent, truncated, with no sign. UINT64_MAX if it overflows even the exponent of infinity. */
static uint64_t encode_float(uint64_t mantissa, int64_t exponent, NumberFormat format) {
  if (!mantissa) return 0;
  int leading = __builtin_clzll(mantissa);
  int64_t biased = exponent + 63 - leading + exponent_bias(format);
  uint64_t significand = mantissa << leading >> (63 - fraction_bits(format));
  if (biased > (int64_t)low_bits(format.exponent_bits)) return UINT64_MAX;
  if (biased <= 0) return biased < -62 ? 0 : significand >> (1 - biased);
  return (uint64_t)biased << fraction_bits(format) | (significand & low_bits(fraction_bits(format)));
}

static bool parse_hex_float(const char *at, const char *end, NumberFormat format, uint64_t *bits) {
  uint64_t mantissa = 0;
  int64_t exponent = 0;
  bool fraction = false;
  for (; at < end && (digit_value(*at) < 16 || (*at == '.' && !fraction)); at++) {
    if (*at == '.') {
      fraction = true;
    } else if (mantissa >> 60) {
      exponent += fraction ? 0 : 4;
    } else {
      mantissa = mantissa << 4 | digit_value(*at);
      exponent -= fraction ? 4 : 0;
    }
  }
  if (at == end || !parse_exponent(at, end, 'p', &exponent)) return false;
  *bits = encode_float(mantissa, exponent, format);
  if (*bits == UINT64_MAX) *bits = format.finite ? low_bits(format.width - 1U) - 1 : infinity_bits(format);
  return true;
}

/* Respells a decimal without its point, which strtod would take from the locale. */
static bool respell_decimal(const char *at, const char *end, char *out, size_t size) {
  size_t length = 0;
  int64_t exponent = 0;
  bool fraction = false;
  bool any_digit = false;
  for (; at < end && (digit_value(*at) < 10 || (*at == '.' && !fraction)); at++) {
    if (*at == '.') {
      fraction = true;
      continue;
    }
    any_digit = true;
    if (length == MAX_DIGITS) {
      if (*at != '0') out[length - 1] = '1';
      exponent += !fraction;
      continue;
    }
    if (length || *at != '0') out[length++] = *at;
    exponent -= fraction;
  }
  if (!any_digit || !parse_exponent(at, end, 'e', &exponent)) return false;
  if (!length) out[length++] = '0';
  snprintf(out + length, size - length, "e%lld", (long long)exponent);
  return true;
}

static bool parse_decimal_float(const char *at, const char *end, NumberFormat format, uint64_t *bits) {
  char plain[MAX_DIGITS + 32];
  if (!respell_decimal(at, end, plain, sizeof plain)) return false;
  double value = format.width == 64 ? strtod(plain, NULL) : strtof(plain, NULL);
  if (isinf(value)) return false;
  int exponent;
  uint64_t mantissa = (uint64_t)ldexp(frexp(value, &exponent), 53);
  *bits = encode_float(mantissa, exponent - 53, format);
  return *bits < (format.finite ? low_bits(format.width - 1U) : infinity_bits(format));
}

bool parse_number(const char *text, size_t length, NumberFormat format, uint64_t *bits) {
  const char *end = text + length;
  if (!format.width) return false;
  if (!format.exponent_bits) return parse_integer(text, end, format, bits);
  bool negative = take_sign(&text, end);
  if (!(take_hex_prefix(&text, end) ? parse_hex_float : parse_decimal_float)(text, end, format, bits)) return false;
  *bits |= (uint64_t)negative << (format.width - 1);
  return true;
}

/* All eight digits at once, the first in the lowest byte, since a loop's length would be hard to predict. */
static void print_short_decimal(Text *out, uint32_t value) {
  uint64_t fours = value / 10000 | (uint64_t)(value % 10000) << 32;
  uint64_t hundreds = fours * 10486 >> 20 & 0x0000007F0000007F;
  uint64_t pairs = hundreds | (fours - hundreds * 100) << 16;
  uint64_t tens = pairs * 103 >> 10 & 0x000F000F000F000F;
  uint64_t digits = tens | (pairs - tens * 10) << 8;
  unsigned zeros = (unsigned)__builtin_ctzll(digits | (uint64_t)1 << 56) / 8;
  uint64_t chars = in_text_order((digits | EACH_BYTE('0')) >> 8 * zeros);
  text_append(out, (const char *)&chars, sizeof chars);
  out->length -= zeros;
}

void print_decimal(Text *out, uint64_t value) {
  if (value < 100000000) {
    print_short_decimal(out, (uint32_t)value);
    return;
  }
  char digits[20];
  char *first = digits + sizeof digits;
  do *--first = (char)('0' + value % 10);
  while (value /= 10);
  text_append(out, first, (size_t)(digits + sizeof digits - first));
}

static void print_hex_float(Text *out, NumberFormat format, uint64_t magnitude) {
  if (!magnitude) {
    text_add(out, "0x0p+0");
    return;
  }
  int exponent = (int)(magnitude >> fraction_bits(format)) - exponent_bias(format);
  uint64_t fraction = magnitude << (64 - fraction_bits(format));
  if (!(magnitude >> fraction_bits(format))) {
    int leading = __builtin_clzll(fraction);
    exponent -= leading;
    fraction = fraction << leading << 1;
  }
  text_add(out, fraction ? "0x1." : "0x1");
  for (; fraction; fraction <<= 4) text_add_char(out, "0123456789abcdef"[fraction >> 60]);
  text_format(out, "p%+d", exponent);
}

static void print_decimal_float(Text *out, NumberFormat format, uint64_t magnitude) {
  uint64_t one = (uint64_t)1 << fraction_bits(format);
  int exponent = (int)(magnitude / one) - exponent_bias(format) - (int)fraction_bits(format);
  double value = magnitude ? ldexp((double)(one + magnitude % one), exponent) : 0;
  if (value < 1e9 && value == (double)(uint32_t)value) {
    print_decimal(out, (uint32_t)value);
    return;
  }
  char digits[48];
  snprintf(digits, sizeof digits, "%.*g", format.width == 64 ? 17 : 9, value);
  size_t whole = strspn(digits, "0123456789");
  size_t point = strcspn(digits + whole, "0123456789e");
  text_append(out, digits, whole);
  if (point) text_add_char(out, '.');
  text_add(out, digits + whole + point);
}

void print_number(Text *out, NumberFormat format, uint64_t bits) {
  if (!format.exponent_bits) {
    bool negative = format.is_signed && format.width && sign_extend(bits, format.width) < 0;
    if (negative) text_add_char(out, '-');
    print_decimal(out, negative ? 0 - (uint64_t)sign_extend(bits, format.width) : bits);
    return;
  }
  uint64_t magnitude = bits & low_bits(format.width - 1U);
  if (bits >> (format.width - 1) & 1) text_add_char(out, '-');
  bool ordinary = !magnitude || (magnitude >> fraction_bits(format) && magnitude < infinity_bits(format));
  (ordinary && format.width >= 32 ? print_decimal_float : print_hex_float)(out, format, magnitude);
}
