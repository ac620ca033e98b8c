/* Dead member elimination.
 *
 * Liveness belongs to a struct type, not to a value, so instructions that only pass a struct along (loads, phis, calls,
 * stores to the shader's own memory) read nothing. A member is live if an index selects it, or if its struct is seen
 * whole: from outside the shader, or by an instruction that is not understood here.
 */
#include <string.h>

#include "ir/walk.h"
#include "passes/interface/variables.h"
#include "passes/module/module.h"

#define DEAD UINT32_MAX

typedef struct Members {
  Module *m;
  Arena *scratch;
  NodeMap *whole;   /* Types. */
  NodeMap *numbers; /* For each struct that may shrink, a word a member: first 0 if live, later its new number. */
  InstVec pending;
  InstVec editable; /* Instructions that hold member numbers, or an operand for each member. */
  VEC(Operand) operands;
} Members;

static bool may_hold_struct(const Inst *type) {
  return type->op != OpTypeFloat && type->op != OpTypeInt && type->op != OpTypeVector && type->op != OpTypeBool;
}

static void keep_whole(Members *s, Inst *type) {
  if (!type || !may_hold_struct(type) || !map_add(s->whole, type)) return;
  vec_push(s->scratch, &s->pending, type);
  while (s->pending.count) {
    const Inst *outer = vec_pop(&s->pending);
    for_each_arg(part, outer)
      if (inst_is(part, TRAIT_TYPE) && map_add(s->whole, part)) vec_push(s->scratch, &s->pending, part);
  }
}

static void keep_all_of(Members *s, const Inst *inst) {
  keep_whole(s, inst->type);
  for_each_arg(arg, inst) keep_whole(s, inst_is(arg, TRAIT_TYPE) ? arg : arg->type);
}

/* Whether only this shader's code can tell what lies there. Workgroup blocks overlay each other. */
static bool is_own_memory(const Inst *pointer_type) {
  if (pointer_type->op != OpTypePointer) return false;
  uint32_t storage = type_storage(pointer_type);
  return storage == StorageClassFunction || storage == StorageClassPrivate ||
         (storage == StorageClassWorkgroup && !has_decoration(type_pointee(pointer_type), DecorationBlock));
}

/* Whether it is read-only memory, whose members are found by offset. */
static bool is_uniform_memory(const Inst *pointer_type) {
  uint32_t storage = type_storage(pointer_type);
  return storage == StorageClassPushConstant ||
         (storage == StorageClassUniform &&
          !has_decoration(innermost_element(type_pointee(pointer_type)), DecorationBufferBlock));
}

/* Where an instruction's indices start, and what they index. */
typedef struct Path {
  Inst *type; /* NULL if it has no indices. */
  uint32_t first;
} Path;

static Opcode effective_op(const Inst *inst) {
  return inst->op == OpSpecConstantOp ? op_from_number(SetCore, inst_word(inst, 0)) : inst_op(inst);
}

static Path path_of(const Inst *inst) {
  uint32_t skip = inst->op == OpSpecConstantOp;
  switch (effective_op(inst)) {
  case OpCompositeExtract: return (Path){inst_arg(inst, skip)->type, skip + 1};
  case OpCompositeInsert: return (Path){inst->type, skip + 2};
  case OpArrayLength:
  case OpAccessChain:
  case OpInBoundsAccessChain: return (Path){type_pointee(inst_arg(inst, skip)->type), skip + 1};
  case OpPtrAccessChain:
  case OpInBoundsPtrAccessChain: return (Path){type_pointee(inst_arg(inst, skip)->type), skip + 2};
  default: return (Path){0};
  }
}

static uint32_t index_at(const Inst *inst, uint32_t i) {
  uint64_t bits = 0;
  if (!inst_arg(inst, i)) return inst_word(inst, i);
  constant_bits(inst_arg(inst, i), &bits);
  return (uint32_t)bits;
}

static void follow_path(Members *s, Inst *inst, Path path) {
  bool reads = effective_op(inst) != OpCompositeInsert;
  bool editable = false;
  for (uint32_t i = path.first; i < inst->count && path.type && may_hold_struct(path.type); i++) {
    uint32_t *numbers = map_get(s->numbers, path.type);
    uint32_t index = path.type->op == OpTypeStruct ? index_at(inst, i) : 0;
    if (numbers && reads && index < path.type->count) numbers[index] = 0;
    editable |= numbers != NULL;
    path.type = type_member(path.type, index);
  }
  if (editable) vec_push(s->scratch, &s->editable, inst);
}

static void inspect(Members *s, Inst *inst) {
  switch (inst->op) {
  case OpVariable:
    if (has_decoration(inst, DecorationLinkageAttributes) || inst->flags & INST_OPAQUE) keep_whole(s, inst->type);
    return;
  case OpLoad:
    if (type_pointee(inst_arg(inst, 0)->type) != inst->type) keep_all_of(s, inst);
    return;
  case OpStore:
    /* Under a relaxed rule the value may be a twin of what the pointer wants, as long as their members match. */
    if (!is_own_memory(inst_arg(inst, 0)->type) || type_pointee(inst_arg(inst, 0)->type) != inst_arg(inst, 1)->type)
      keep_all_of(s, inst);
    return;
  case OpCompositeConstruct:
  case OpConstantComposite:
  case OpSpecConstantComposite:
    if (map_get(s->numbers, inst->type)) vec_push(s->scratch, &s->editable, inst);
    return;
  case OpConstantNull:
  case OpUndef:
  case OpPhi:
  case OpSelect:
  case OpCopyObject:
  case OpReturnValue: return;
  case OpFunctionCall:
    /* Before legalization, an argument's type can be a twin of the parameter's. */
    for (uint32_t i = 1; i < inst->count; i++) {
      Inst *wanted = inst_arg(function_type(call_target(inst)), i);
      if (wanted == inst_arg(inst, i)->type) continue;
      keep_whole(s, wanted);
      keep_whole(s, inst_arg(inst, i)->type);
    }
    return;
  default: break;
  }
  if (is_debug(inst)) return;
  Path path = path_of(inst);
  if (path.type) follow_path(s, inst, path);
  else keep_all_of(s, inst);
}

static bool find_candidates(Members *s) {
  for_each_global(type, s->m) {
    if (type->op == OpTypePointer ? !is_own_memory(type) && !is_uniform_memory(type)
                                  : type->op == OpTypeStruct && type->flags & INST_OPAQUE)
      keep_whole(s, type);
  }
  bool found = false;
  for_each_global(type, s->m) {
    if (type->op != OpTypeStruct || !type->count || map_number(s->whole, type)) continue;
    uint32_t *numbers = NEW(s->scratch, uint32_t, type->count);
    memset(numbers, 0xFF, type->count * sizeof *numbers);
    map_put(s->numbers, type, numbers);
    found = true;
  }
  return found;
}

static void find_live_members(Members *s) {
  for_each_global(global, s->m) {
    if (global->op == OpTypeStructContinuedINTEL) keep_whole(s, global->prev);
    if (!inst_is(global, TRAIT_TYPE)) inspect(s, global);
  }
  for_each_in_section(inst, s->m, SECTION_TRAILER) inspect(s, inst);
  for_each_function(fn, s->m) {
    if (fn->inst.op == OpFunction && has_decoration(&fn->inst, DecorationLinkageAttributes))
      keep_whole(s, function_type(fn));
    for_each_in_function(inst, fn) inspect(s, inst);
  }
}

static void number_members(Members *s) {
  for_each_global(type, s->m) {
    uint32_t *numbers = type->op == OpTypeStruct ? map_get(s->numbers, type) : NULL;
    if (!numbers) continue;
    uint32_t live = 0;
    for (uint32_t i = 0; i < type->count; i++)
      if (numbers[i] != DEAD) numbers[i] = live++;
    /* Drivers fail on a value of an empty struct, valid though it is. */
    if (!live && type->typed_count) numbers[0] = live++;
    if (live == type->count || map_number(s->whole, type)) map_put(s->numbers, type, NULL);
  }
}

static void renumber_path(Members *s, Inst *inst, Path path) {
  for (uint32_t i = path.first; i < inst->count && path.type; i++) {
    const uint32_t *numbers = map_get(s->numbers, path.type);
    uint32_t index = path.type->op == OpTypeStruct ? index_at(inst, i) : 0;
    if (numbers && numbers[index] == DEAD) {
      inst_replace(s->m, inst, inst_arg(inst, path.first - 1));
      return;
    }
    if (numbers && numbers[index] != index) {
      Inst *old = inst_arg(inst, i);
      inst_set_operand(s->m, inst, i, old ? ID(make_constant(s->m, old->type, numbers[index])) : WORD(numbers[index]));
    }
    path.type = type_member(path.type, index);
  }
}

static void drop_dead_operands(Members *s, Inst *inst, const uint32_t *numbers) {
  s->operands.count = 0;
  for (uint32_t i = 0; i < inst->count; i++)
    if (numbers[i] != DEAD) vec_push(s->scratch, &s->operands, ID(inst_arg(inst, i)));
  inst_rewrite(s->m, inst, inst_op(inst), s->operands.items, s->operands.count);
}

static void shrink_struct(Members *s, Inst *type, const uint32_t *numbers) {
  for_each_note(note, type) {
    uint32_t member = note_member(note);
    if (member == WHOLE) continue;
    if (member >= type->count || numbers[member] == DEAD) inst_remove(s->m, note);
    else if (numbers[member] != member) inst_set_operand(s->m, note, 0, WORD(numbers[member]));
  }
  drop_dead_operands(s, type, numbers);
}

void remove_dead_members(Module *m, PassCall *call) {
  (void)call;
  /* With physical addresses, members place each other. */
  if (!m->structured || addressing_model(m) == AddressingModelPhysical32 ||
      addressing_model(m) == AddressingModelPhysical64)
    return;
  Arena *scratch = scratch_open(m);
  Members s = {.m = m, .scratch = scratch, .whole = map_new(scratch), .numbers = map_new(scratch)};
  if (find_candidates(&s)) {
    find_live_members(&s);
    number_members(&s);
    for (uint32_t i = 0; i < s.editable.count; i++) {
      Inst *inst = s.editable.items[i];
      Path path = path_of(inst);
      if (path.type) renumber_path(&s, inst, path);
      else if (map_get(s.numbers, inst->type)) drop_dead_operands(&s, inst, map_get(s.numbers, inst->type));
    }
    for_each_global(type, m)
      if (type->op == OpTypeStruct && map_get(s.numbers, type)) shrink_struct(&s, type, map_get(s.numbers, type));
  }
  scratch_close(scratch);
}
