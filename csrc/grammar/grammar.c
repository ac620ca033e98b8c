/* Look-ups in the generated tables. */
#include "grammar/grammar.h"

#include <string.h>

static int compare_name(const char *name, size_t length, uint32_t offset) {
  const char *known = grammar_names + offset;
  for (size_t i = 0; i < length; i++) {
    if (!known[i]) return 1;
    if (name[i] != known[i]) return (unsigned char)name[i] - (unsigned char)known[i];
  }
  return known[length] ? -1 : 0;
}

Opcode op_from_number(InstSet set, uint32_t number) {
  if (set == SetCore && number < DIRECT_OPCODES) return (Opcode)grammar_direct_opcodes[number];
  uint32_t low = grammar_sets[set].first;
  uint32_t high = low + grammar_sets[set].count;
  /* Most sets begin with a run of numbers that has no gap. */
  uint32_t guess = number - grammar_opcodes[low].number;
  if (guess < high - low && grammar_opcodes[low + guess].number == number) return (Opcode)(low + guess);
  while (low < high) {
    uint32_t middle = (low + high) / 2;
    if (grammar_opcodes[middle].number == number) return (Opcode)middle;
    if (grammar_opcodes[middle].number < number) low = middle + 1;
    else high = middle;
  }
  return OPCODE_COUNT;
}

Opcode op_from_name(const char *name, size_t length) {
  uint32_t low = 0;
  uint32_t high = OPCODE_SPELLINGS;
  while (low < high) {
    uint32_t middle = (low + high) / 2;
    int order = compare_name(name, length, grammar_spellings[middle].name);
    if (order == 0) return (Opcode)grammar_spellings[middle].op;
    if (order > 0) low = middle + 1;
    else high = middle;
  }
  return OPCODE_COUNT;
}

InstSet set_from_import_name(const char *name) {
  for (int set = SetCore + 1; set < SET_COUNT; set++) {
    const char *known = grammar_names + grammar_sets[set].import_name;
    size_t version = grammar_sets[set].version_length;
    if (strncmp(name, known, version ? strlen(known) - version : strlen(known) + 1) == 0) return (InstSet)set;
  }
  return SET_COUNT;
}

const Enumerant *enumerant_from_value(OperandKind kind, uint32_t value) {
  const Enumerant *all = grammar_enumerants + grammar_kinds[kind].first;
  uint32_t low = 0;
  uint32_t high = grammar_kinds[kind].count;
  while (low < high) {
    uint32_t middle = (low + high) / 2;
    if (all[middle].value < value) low = middle + 1;
    else high = middle;
  }
  return low < grammar_kinds[kind].count && all[low].value == value ? &all[low] : NULL;
}

const Enumerant *enumerant_from_name(OperandKind kind, const char *name, size_t length) {
  const Enumerant *all = grammar_enumerants + grammar_kinds[kind].first;
  for (uint32_t i = 0; i < grammar_kinds[kind].count; i++)
    if (compare_name(name, length, all[i].name) == 0) return &all[i];
  return NULL;
}

const char *enumerant_name(OperandKind kind, uint32_t value) {
  const Enumerant *enumerant = enumerant_from_value(kind, value);
  return enumerant ? grammar_names + enumerant->name : NULL;
}
