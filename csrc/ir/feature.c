#include <string.h>

#include "ir/ir.h"
#include "support/bits.h"

static size_t place_of(const Enumerant *capability) {
  return (size_t)(capability - grammar_enumerants) - grammar_kinds[KindCapability].first;
}

static void add_closure(uint64_t *set, uint32_t capability) {
  const Enumerant *known = enumerant_from_value(KindCapability, capability);
  if (!known || bitset_has(set, place_of(known))) return;
  bitset_add(set, place_of(known));
  const Requirement *implied = &grammar_requirements[known->requirement];
  for (uint32_t i = 0; i < implied->capability_count; i++) add_closure(set, grammar_numbers[implied->capabilities + i]);
}

bool capability_implies(uint32_t declared, uint32_t capability) {
  const Enumerant *known = enumerant_from_value(KindCapability, capability);
  if (!known) return declared == capability;
  uint64_t set[COUNT_OF(((Module *)0)->capabilities)] = {0};
  add_closure(set, declared);
  return bitset_has(set, place_of(known));
}

bool has_capability(const Module *m, uint32_t capability) {
  const Enumerant *known = enumerant_from_value(KindCapability, capability);
  if (known) return bitset_has(m->capabilities, place_of(known));
  for_each_in_section(inst, m, SECTION_CAPABILITIES)
    if (inst->op == OpCapability && inst_word(inst, 0) == capability) return true;
  return false;
}

void capability_added(Module *m, uint32_t capability) {
  add_closure(m->capabilities, capability);
  m->may_hold_poison = has_capability(m, CapabilityPoisonFreezeKHR);
  bool structured = has_capability(m, CapabilityShader);
  if (structured == m->structured) return;
  m->structured = structured;
  for_each_function(fn, m) fn->flow_current = false;
}

void capabilities_changed(Module *m) {
  memset(m->capabilities, 0, sizeof m->capabilities);
  for_each_in_section(inst, m, SECTION_CAPABILITIES)
    if (inst->op == OpCapability && inst->count) add_closure(m->capabilities, inst_word(inst, 0));
  capability_added(m, UINT32_MAX);
}

static bool is_extension(const Inst *inst, const char *name) {
  return inst->op == OpExtension && strcmp(inst_text(inst, 0), name) == 0;
}

bool has_extension(const Module *m, const char *name) {
  for_each_in_section(inst, m, SECTION_EXTENSIONS)
    if (is_extension(inst, name)) return true;
  return false;
}

void add_capability(Module *m, uint32_t capability) {
  if (!has_capability(m, capability)) module_append(m, inst_create(m, OpCapability, NULL, OPERANDS(WORD(capability))));
}

void add_extension(Module *m, const char *name) {
  if (!has_extension(m, name)) module_append(m, inst_create(m, OpExtension, NULL, OPERANDS(TEXT(name))));
}

void remove_capability(Module *m, uint32_t capability) {
  for_each_in_section(inst, m, SECTION_CAPABILITIES)
    if (inst->op == OpCapability && inst_word(inst, 0) == capability) inst_remove(m, inst);
}

void remove_extension(Module *m, const char *name) {
  for_each_in_section(inst, m, SECTION_EXTENSIONS)
    if (is_extension(inst, name)) inst_remove(m, inst);
}

Inst *find_import(const Module *m, InstSet set) {
  for_each_in_section(import, m, SECTION_IMPORTS)
    if (set_from_import_name(inst_text(import, 0)) == set) return import;
  return NULL;
}

static bool has_prefix(const char *text, const char *prefix) { return strncmp(text, prefix, strlen(prefix)) == 0; }

bool is_non_semantic_set(const char *name) { return has_prefix(name, "NonSemantic."); }

Inst *require_import(Module *m, InstSet set) {
  Inst *import = find_import(m, set);
  if (import) return import;
  const char *name = grammar_names + grammar_sets[set].import_name;
  if (has_prefix(name, "SPV_")) add_extension(m, name);
  if (is_non_semantic_set(name) && m->version < SPIRV_VERSION(1, 6)) add_extension(m, "SPV_KHR_non_semantic_info");
  return module_append(m, inst_create(m, OpExtInstImport, NULL, OPERANDS(TEXT(name))));
}

bool is_non_semantic(const Inst *inst) { return inst_is(inst, TRAIT_NON_SEMANTIC) || inst->op == OpExtInst; }

static uint32_t model_word(const Module *m, uint32_t i) {
  for_each_in_section(inst, m, SECTION_MEMORY_MODEL)
    if (inst->op == OpMemoryModel) return inst_word(inst, i);
  return 0;
}

uint32_t addressing_model(const Module *m) { return model_word(m, 0); }
uint32_t memory_model(const Module *m) { return model_word(m, 1); }

bool is_exported(const Inst *inst) {
  const Inst *linkage = inst->flags & INST_DECORATED ? find_decoration(inst, WHOLE, DecorationLinkageAttributes) : NULL;
  return linkage && inst_word(linkage, 2) != LinkageTypeImport;
}
