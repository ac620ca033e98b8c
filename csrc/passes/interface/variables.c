#include "passes/interface/variables.h"

#include "support/text.h"

uint32_t sole_stage(const Module *m) {
  uint32_t stage = NO_STAGE;
  for_each_entry_point(entry, m) {
    if (entry->prev && entry_model(entry) != stage) return NO_STAGE;
    stage = entry_model(entry);
  }
  return stage;
}

static bool is_patch(const Inst *variable) {
  const Inst *content = innermost_element(variable_content(variable));
  return has_decoration(variable, DecorationPatch) ||
         (content->op == OpTypeStruct && find_decoration(content, 0, DecorationPatch));
}

bool is_per_vertex(const Inst *variable, uint32_t stage) {
  if (!is_array(variable_content(variable))) return false;
  bool input = variable_storage(variable) == StorageClassInput;
  switch (stage) {
  case ExecutionModelTessellationControl: return !is_patch(variable);
  case ExecutionModelTessellationEvaluation: return input && !is_patch(variable);
  case ExecutionModelGeometry: return input;
  case ExecutionModelFragment: return has_decoration(variable, DecorationPerVertexKHR);
  case ExecutionModelMeshNV:
  case ExecutionModelMeshEXT: return !input && !has_decoration(variable, DecorationPerTaskNV);
  default: return false;
  }
}

bool is_resource_struct(const Inst *type) {
  if (type->op != OpTypeStruct) return false;
  for_each_note(note, type) {
    uint32_t decoration = note_decoration(note);
    if (decoration == DecorationOffset || decoration == DecorationBlock || decoration == DecorationBufferBlock)
      return false;
  }
  return true;
}

static uint64_t slot_count(Module *m, NodeMap *memo, Inst *type, bool bindings, uint32_t depth) {
  if (map_number(memo, type)) return map_number(memo, type) - 1;
  if (depth > MAX_TYPE_DEPTH) fail(&m->errors, "types are nested more than %d deep", MAX_TYPE_DEPTH);
  uint64_t count = 0;
  if (bindings ? is_resource_struct(type) : type->op == OpTypeStruct) {
    bool known = true;
    for (uint32_t i = 0; i < type->count; i++) {
      uint64_t member = slot_count(m, memo, inst_arg(type, i), bindings, depth + 1);
      known &= member || bindings;
      count += member;
    }
    if (!known) count = 0;
  } else if (bindings ? is_fixed_array(type) : is_array(type) || type->op == OpTypeMatrix) {
    count = MIN(type_member_count(type), UINT32_MAX) * slot_count(m, memo, inst_arg(type, 0), bindings, depth + 1);
  } else {
    count = !bindings && type_width(type) == 64 && type_lanes(type) > 2 ? 2 : 1;
  }
  if (count >= UINT32_MAX) fail(&m->errors, "a type takes more %s than there are", bindings ? "bindings" : "locations");
  map_put_number(memo, type, (uintptr_t)count + 1);
  return count;
}

uint64_t location_count(Module *m, NodeMap *memo, Inst *type) { return slot_count(m, memo, type, false, 0); }
uint64_t binding_count(Module *m, NodeMap *memo, Inst *type) { return slot_count(m, memo, type, true, 0); }

Inst *fixed_array(Module *m, Inst *element, uint32_t length) {
  return intern(m, OpTypeArray, NULL, OPERANDS(ID(element), ID(make_u32(m, length))));
}

Inst *array_like(Module *m, const Inst *array, Inst *element) {
  if (array->op == OpTypeRuntimeArray) return intern(m, OpTypeRuntimeArray, NULL, OPERANDS(ID(element)));
  return intern(m, OpTypeArray, NULL, OPERANDS(ID(element), ID(inst_arg(array, 1))));
}

static Inst *wrapped_type(const Inst *type) { return is_array(type) ? inst_arg(type, 0) : type_pointee(type); }

Inst *unwrapped_type(Inst *type) {
  while (wrapped_type(type)) type = wrapped_type(type);
  return type;
}

Inst *rewrap_type(Module *m, Inst *type, Inst *inner) {
  Arena *scratch = scratch_open(m);
  InstVec wrappers = {0};
  for (; wrapped_type(type); type = wrapped_type(type)) vec_push(scratch, &wrappers, type);
  while (wrappers.count) {
    type = vec_pop(&wrappers);
    inner = is_array(type) ? array_like(m, type, inner) : type_pointer(m, type_storage(type), inner);
  }
  scratch_close(scratch);
  return inner;
}

static bool is_listing(const Operand *mention) { return inst_section(mention->user) == SECTION_ENTRY_POINTS; }

bool is_descriptor(const Inst *global) {
  if (global->op != OpVariable || !has_decoration(global, DecorationDescriptorSet) ||
      !has_decoration(global, DecorationBinding))
    return false;
  for_each_mention(mention, global)
    if (mention->user->op == OpGraphEntryPointARM) return false;
  return true;
}

bool is_preserved(const Module *m, const Inst *variable) {
  if (m->options.preserve_bindings && is_descriptor(variable)) return true;
  if (m->options.preserve_interface)
    for_each_mention(mention, variable)
      if (is_listing(mention)) return true;
  return false;
}

void list_like(Module *m, const Inst *like, Inst *const *variables, uint32_t count) {
  Arena *scratch = scratch_open(m);
  NodeMap *seen = map_new(scratch);
  InstVec entries = {0};
  for_each_mention(mention, like)
    if (is_listing(mention) && map_add(seen, mention->user)) vec_push(scratch, &entries, mention->user);
  for (uint32_t e = 0; e < entries.count; e++)
    for (uint32_t i = 0; i < count; i++) inst_add_operand(m, entries.items[e], ID(variables[i]));
  scratch_close(scratch);
}

void retire_variable(Module *m, Inst *variable) {
  while (variable->uses) inst_remove(m, variable->uses->user);
  inst_remove(m, variable);
}

void remove_unused_chain(Module *m, Inst *pointer) {
  while ((is_plain_chain(pointer) || pointer->op == OpCopyObject) && !pointer->uses) {
    Inst *base = inst_arg(pointer, 0);
    inst_remove(m, pointer);
    pointer = base;
  }
}

const char *message_name(Module *m, Inst *inst) {
  const char *name = inst_name(inst, WHOLE);
  Text text = {.arena = &m->arena};
  if (name && *name) text_format(&text, "%%%.200s", name);
  else text_format(&text, "%%%u", inst_id(m, inst));
  return text_string(&text);
}
