/* First lists what the function needs, with each global after its operands, and checks that the module can take it all.
 * Then makes the globals, then every local node, and last fills in the locals' operands, which may refer forward.
 */
#include "ir/import.h"

#include <string.h>

#include "ir/ir.h"
#include "ir/requirement.h"

typedef VEC(Operand) OperandVec;

typedef struct Import {
  Module *m, *from;
  Arena *scratch;  /* Of `m`. */
  NodeMap *states; /* These two are keyed by the nodes of `from`. */
  NodeMap *copies;
  InstVec stack, globals, locals;
  InstVec unfinished; /* Pointer types that were made before their pointees. */
  OperandVec operands;
  uint32_t *positions;
} Import;

enum { UNSEEN, OPENED, LISTED };

static bool has_name(const Inst *inst, const char *name, char ending) {
  const char *own = inst_name(inst, WHOLE);
  return own && strncmp(own, name, strlen(name)) == 0 && own[strlen(name)] == ending;
}

Function *find_function(const Module *m, const char *name) {
  for_each_function(fn, m) {
    const Inst *linkage = find_decoration(&fn->inst, WHOLE, DecorationLinkageAttributes);
    if (linkage && entry_block(fn) && strcmp(inst_text(linkage, 1), name) == 0) return fn;
  }
  for_each_function(fn, m)
    if (has_name(&fn->inst, name, '\0')) return fn;
  for_each_function(fn, m)
    if (has_name(&fn->inst, name, '(')) return fn;
  for_each_entry_point(entry, m)
    if (strcmp(entry_name(entry), name) == 0) return entry_function(entry);
  return NULL;
}

static bool keeps_note(const Inst *note) {
  const Inst *target = note->parent;
  if (note_decoration(note) != DecorationLinkageAttributes) return note->op != OpTypeForwardPointer;
  return inst_word(note, 2) == LinkageTypeImport && !(is_function(target) && ((const Function *)target)->blocks.first);
}

static void want(Import *import, Inst *inst) {
  if (inst && !inst->parent && map_number(import->states, inst) == UNSEEN)
    vec_push(import->scratch, &import->stack, inst);
}

static void want_parts(Import *import, Inst *inst) {
  want(import, inst->type);
  for_each_arg(arg, inst) want(import, arg);
  for_each_note(note, inst)
    for_each_arg(arg, note) want(import, arg);
}

static void list_local(Import *import, Inst *inst) {
  vec_push(import->scratch, &import->locals, inst);
  want_parts(import, inst);
}

/* Debug information stays behind, since it describes the other module's compilation unit. */
static void list_function(Import *import, Function *fn) {
  list_local(import, &fn->inst);
  for_each_parameter(parameter, fn) list_local(import, parameter);
  for_each_block(block, fn) {
    list_local(import, &block->inst);
    for_each_inst(inst, block)
      if (!is_debug(inst)) list_local(import, inst);
  }
}

static void list_needs(Import *import, Function *root) {
  want(import, &root->inst);
  while (import->stack.count) {
    Inst *inst = vec_last(&import->stack);
    uintptr_t state = map_number(import->states, inst);
    map_put_number(import->states, inst, state == UNSEEN ? OPENED : LISTED);
    if (state != UNSEEN) import->stack.count--;
    if (state == UNSEEN && is_function(inst)) list_function(import, as_function(inst));
    else if (state == UNSEEN) want_parts(import, inst);
    else if (state == OPENED && !is_function(inst)) vec_push(import->scratch, &import->globals, inst);
  }
}

/* Why the module cannot take `inst`, or NULL. */
static const char *obstacle(const Import *import, const Inst *inst) {
  if (unmet_version(import->m, inst)) return "needs a newer version of SPIR-V";
  if (import->m->version >= SPIRV_VERSION(1, 4) && has_decoration(inst, DecorationBufferBlock))
    return "is a BufferBlock, which SPIR-V 1.4 removed";
  if (import->m->version < SPIRV_VERSION(1, 4) && inst->op == OpSelect &&
      (type_lanes(inst->type) != type_lanes(inst_arg(inst, 0)->type) ||
       (inst->type->op != OpTypeVector && type_member(inst->type, 0))))
    return "has a form that needs SPIR-V 1.4";
  if (inst_is(inst, TRAIT_GLOBAL) && inst->count && inst_arg(inst, 0) && is_function(inst_arg(inst, 0)))
    return "is the address of a function";
  return NULL;
}

static const char *first_obstacle(const Import *import, const InstVec *list, Opcode *op) {
  for (uint32_t i = 0; i < list->count; i++) {
    const char *reason = obstacle(import, list->items[i]);
    *op = inst_op(list->items[i]);
    if (reason) return reason;
  }
  return NULL;
}

/* A pointee that has no copy yet is stood in for by void. */
static bool translate_operands(Import *import, const Inst *inst) {
  bool complete = true;
  import->operands.count = 0;
  for (uint32_t i = 0; i < inst->count; i++) {
    Operand operand = inst->operands[i];
    if (operand.def) {
      Inst *copy = map_get(import->copies, operand.def);
      complete &= copy != NULL;
      operand = ID(copy ? copy : type_void(import->m));
    }
    vec_push(import->scratch, &import->operands, operand);
  }
  return complete;
}

static void import_notes(Import *import, Inst *copy, const Inst *inst) {
  for_each_note(note, inst) {
    if (!keeps_note(note) || !translate_operands(import, note)) continue;
    Inst *added = inst_create(import->m, inst_op(note), NULL, import->operands.items, import->operands.count);
    inst_append(import->m, added, copy);
    declare_needs(import->m, added);
  }
}

/* The module's own twin of a decorated type, a built-in variable, a string or an import. */
static Inst *find_twin(Import *import, const Inst *inst, const Inst *type) {
  uint32_t builtin = decoration_word(inst, WHOLE, DecorationBuiltIn, UINT32_MAX);
  if (builtin == UINT32_MAX && !inst_is(inst, TRAIT_TYPE) && inst_section(inst) == SECTION_GLOBALS) return NULL;
  for_each_in_section(own, import->m, inst_section(inst)) {
    if (own->op != inst->op || own->type != type || own->count != inst->count) continue;
    if (!operands_equal(own->operands, import->operands.items, own->count)) continue;
    if (builtin == UINT32_MAX ? decorations_equal(own, inst)
                              : decoration_word(own, WHOLE, DecorationBuiltIn, UINT32_MAX) == builtin)
      return own;
  }
  return NULL;
}

static Inst *import_global(Import *import, Inst *inst) {
  Module *m = import->m;
  Inst *type = inst->type ? map_get(import->copies, inst->type) : NULL;
  bool complete = translate_operands(import, inst);
  const Operand *operands = import->operands.items;
  bool plain = (inst_is(inst, TRAIT_TYPE | TRAIT_CONSTANT) || is_undef(inst)) && !(inst->flags & INST_DECORATED);
  Inst *copy = !complete ? NULL
               : plain   ? intern_find(m, inst_op(inst), type, operands, inst->count)
                         : find_twin(import, inst, type);
  if (copy) return copy;
  copy = module_append(m, inst_create(m, inst_op(inst), type, operands, inst->count));
  if (!complete) vec_push(import->scratch, &import->unfinished, inst);
  import_notes(import, copy, inst);
  declare_needs(m, copy);
  return copy;
}

static uint32_t import_position(Import *import, uint32_t position) {
  Inst *line = position_of(import->from, position).line;
  if (!line) return 0;
  if (import->positions[position]) return import->positions[position];
  Inst *file = inst_arg(line, 0);
  if (!map_get(import->copies, file)) map_put(import->copies, file, import_global(import, file));
  translate_operands(import, line);
  Inst *mark = module_append(import->m, inst_create(import->m, OpLine, NULL, import->operands.items, line->count));
  return import->positions[position] = position_add(import->m, (Position){.line = mark});
}

static void import_locals(Import *import) {
  Module *m = import->m;
  for (uint32_t i = 0; i < import->locals.count; i++) {
    Inst *inst = import->locals.items[i];
    Inst *type = inst->type ? map_get(import->copies, inst->type) : NULL;
    map_put(import->copies, inst, inst_alloc(m, inst_op(inst), type, inst->count));
  }
  for (uint32_t i = 0; i < import->locals.count; i++) {
    Inst *inst = import->locals.items[i];
    Inst *copy = map_get(import->copies, inst);
    copy->position = import_position(import, inst->position);
    translate_operands(import, inst);
    inst_add_operands(m, copy, import->operands.items, inst->count);
    if (inst->parent) inst_append(m, copy, map_get(import->copies, inst->parent));
    else module_append(m, copy);
    import_notes(import, copy, inst);
  }
  for (uint32_t i = 0; i < import->locals.count; i++)
    declare_needs(m, map_get(import->copies, import->locals.items[i]));
}

static void import_all(Import *import) {
  import->positions = NEW(import->scratch, uint32_t, import->from->positions.count + 1);
  for (uint32_t i = 0; i < import->globals.count; i++)
    map_put(import->copies, import->globals.items[i], import_global(import, import->globals.items[i]));
  for (uint32_t i = 0; i < import->unfinished.count; i++) {
    Inst *inst = import->unfinished.items[i];
    translate_operands(import, inst);
    inst_rewrite(import->m, map_get(import->copies, inst), inst_op(inst), import->operands.items, inst->count);
  }
  import_locals(import);
  /* No single instruction shows the need for these. */
  static const uint32_t INHERITED[] = {CapabilityVariablePointers, CapabilityVariablePointersStorageBuffer};
  for (size_t i = 0; i < COUNT_OF(INHERITED); i++)
    if (has_capability(import->from, INHERITED[i]) && !has_capability(import->m, INHERITED[i]))
      declare_capability(import->m, INHERITED[i]);
  if (has_extension(import->from, "SPV_KHR_non_semantic_info"))
    for_each_in_section(set, import->m, SECTION_IMPORTS)
      if (is_non_semantic_set(inst_text(set, 0))) add_extension(import->m, "SPV_KHR_non_semantic_info");
}

Function *import_function(Module *m, Module *from, Function *fn) {
  if (from == m) return function_clone(m, fn, NULL);
  if (has_capability(m, CapabilityKernel) != has_capability(from, CapabilityKernel))
    fail(&m->errors, "cannot import between a kernel and a shader");
  Arena *from_scratch = scratch_open(from);
  Import import = {m, from, scratch_open(m), map_new(from_scratch), map_new(from_scratch)};
  list_needs(&import, fn);
  Opcode op = OpNop;
  const char *reason = first_obstacle(&import, &import.globals, &op);
  if (!reason) reason = first_obstacle(&import, &import.locals, &op);
  if (!reason) import_all(&import);
  Function *copy = map_get(import.copies, &fn->inst);
  scratch_close(import.scratch);
  scratch_close(from_scratch);
  if (reason) fail(&m->errors, "cannot import the function: its %s %s", op_name(op), reason);
  m->stale_interfaces = true;
  return copy;
}
