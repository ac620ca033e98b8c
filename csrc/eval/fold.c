/* Folding one operation on constants. Numbers go through the evaluator; structs and arrays are taken apart as nodes. */
#include "eval/eval.h"

/* A shuffle of 16 lanes has the most operands. Spelling out a larger null or replicated composite saves nothing. */
enum { MAX_VALUES = VALUE_LANES + 2, MAX_SPELLED_MEMBERS = 256, MAX_DEPTH = 256 };

typedef struct Folding {
  Module *m;
  const Inst *inst; /* NULL without one. */
  Opcode op;
  Inst *type;
  const Operand *operands;
  Inst *const *args;
  uint32_t count;
  bool unguarded; /* It is evaluated whatever its operands are, so where it is undefined any value will do. */
} Folding;

static Inst *arg(const Folding *f, uint32_t i) { return f->args ? f->args[i] : f->operands[i].def; }
static uint32_t word(const Folding *f, uint32_t i) { return (uint32_t)f->operands[i].bits; }
static bool is_known(const Inst *inst) { return inst && (is_constant(inst) || is_undef(inst)); }
static bool is_aggregate(const Inst *type) { return type->op == OpTypeStruct || type->op == OpTypeArray; }

static bool all_known(const Folding *f) {
  for (uint32_t i = 0; i < f->count; i++)
    if (f->operands[i].def && !is_known(arg(f, i))) return false;
  return true;
}

/* Steps into a composite without making the constants on the way, which might go unused. */
static Inst *extract(const Folding *f) {
  Inst *part = arg(f, 0);
  for (uint32_t i = 1; i < f->count && is_known(part); i++) {
    if (is_undef(part)) return type_allows(f->m, f->type, ROLE_UNDEF) ? make_undef(f->m, f->type) : NULL;
    if (part->op == OpConstantNull) return type_allows(f->m, f->type, ROLE_CONSTANT) ? make_null(f->m, f->type) : NULL;
    if (part->op == OpConstantCompositeReplicateEXT) part = inst_arg(part, 0);
    else part = part->op == OpConstantComposite && word(f, i) < part->count ? inst_arg(part, word(f, i)) : NULL;
  }
  return is_known(part) && part->type == f->type ? part : NULL;
}

static bool can_spell(Module *m, const Inst *composite) {
  if (composite->op == OpConstantComposite) return true;
  uint64_t count = type_member_count(composite->type);
  if (is_undef(composite) && !type_allows(m, composite->type, ROLE_UNDEF)) return false;
  return count > 0 && count <= MAX_SPELLED_MEMBERS;
}

/* Whether every composite on the path of an insert can be written member by member. */
static bool can_insert(const Folding *f) {
  const Inst *part = arg(f, 1), *type = f->type;
  if (f->count > MAX_DEPTH) return false;
  for (uint32_t i = 2; i < f->count; i++) {
    uint64_t count = type_member_count(type);
    bool spelled = part->op == OpConstantComposite;
    if (word(f, i) >= count || (spelled ? part->count != count : count > MAX_SPELLED_MEMBERS)) return false;
    if (part->count) part = inst_arg(part, spelled ? word(f, i) : 0);
    type = type_member(type, word(f, i));
  }
  return true;
}

static Inst *insert(const Folding *f, Arena *scratch, Inst *composite, uint32_t at) {
  if (at == f->count) return arg(f, 0);
  uint32_t count = (uint32_t)type_member_count(composite->type);
  Inst **members = NEW(scratch, Inst *, count);
  for (uint32_t i = 0; i < count; i++) {
    members[i] = i == word(f, at) && at + 1 == f->count ? arg(f, 0) : constant_member(f->m, composite, i);
    if (i == word(f, at)) members[i] = insert(f, scratch, members[i], at + 1);
  }
  return make_composite(f->m, composite->type, members, count);
}

static Inst *copy_logically(Module *m, Arena *scratch, Inst *constant, Inst *type, uint32_t depth) {
  if (constant->type == type) return constant;
  if (constant->op == OpConstantNull) return make_null(m, type);
  if (is_undef(constant)) return make_undef(m, type);
  if (depth > MAX_DEPTH || !is_aggregate(type) || !can_spell(m, constant)) return NULL;
  uint32_t count = (uint32_t)type_member_count(type);
  Inst **members = NEW(scratch, Inst *, count);
  for (uint32_t i = 0; i < count; i++) {
    Inst *member = constant_member(m, constant, i);
    bool repeats =
        i > 0 && type_member(type, i) == members[i - 1]->type && member == constant_member(m, constant, i - 1);
    members[i] = repeats  ? members[i - 1]
                 : member ? copy_logically(m, scratch, member, type_member(type, i), depth + 1)
                          : NULL;
    if (!members[i]) return NULL;
  }
  return make_composite(m, type, members, count);
}

/* A vector's operands may be vectors, and a cooperative matrix has one for all its members. */
static Inst *construct(const Folding *f, Arena *scratch) {
  InstVec members = {0};
  for (uint32_t i = 0; i < f->count; i++) {
    Inst *part = arg(f, i);
    if (f->type->op != OpTypeVector || part->type->op != OpTypeVector) vec_push(scratch, &members, part);
    else
      for (uint32_t k = 0; k < type_lanes(part->type); k++) vec_push(scratch, &members, constant_member(f->m, part, k));
  }
  return make_composite(f->m, f->type, members.items, members.count);
}

static bool any_constant(const Folding *f) {
  for (uint32_t i = 0; i < f->count; i++)
    if (arg(f, i) && is_constant(arg(f, i))) return true;
  return false;
}

static Inst *fold_composite(const Folding *f) {
  if (f->op == OpCompositeConstructReplicateEXT)
    return intern(f->m, OpConstantCompositeReplicateEXT, f->type, OPERANDS(ID(arg(f, 0))));
  if (f->op == OpCompositeInsert ? !can_insert(f) : f->op == OpCompositeConstruct && !type_member_count(f->type))
    return NULL;
  Arena *scratch = scratch_open(f->m);
  Inst *result = f->op == OpCompositeInsert ? insert(f, scratch, arg(f, 1), 2)
                 : f->op == OpCopyLogical   ? copy_logically(f->m, scratch, arg(f, 0), f->type, 0)
                                            : construct(f, scratch);
  scratch_close(scratch);
  return result;
}

static Modes modes_of(const Folding *f, Shape in, Shape out) {
  Modes modes = shape_is_float(in) || shape_is_float(out) ? module_modes(f->m) : (Modes){0};
  if (f->inst) modes = inst_modes(modes, f->inst);
  /* Where a promise is broken, any value will do. */
  modes.no_signed_wrap = modes.no_unsigned_wrap = modes.no_nan = modes.no_infinity = false;
  return modes;
}

static bool accepts(const Folding *f, Outcome outcome, const Value *result, const Modes *modes) {
  /* A lane that a shuffle leaves undefined is as good as a zero. */
  bool settles = outcome == OUTCOME_DEFINED || f->unguarded || f->op == OpVectorShuffle;
  if (outcome == OUTCOME_UNSUPPORTED || !settles) return false;
  if (!result->disputed) return true;
  return f->m->options.fast_math && !modes->flushed && f->inst &&
         !(f->inst->flags & (INST_NO_CONTRACTION | INST_FEEDS_INVARIANT));
}

static Inst *fold_numbers(const Folding *f) {
  Value args[MAX_VALUES], result[2];
  bool pair = returns_pair(f->op);
  if (f->count > MAX_VALUES || (pair && (f->type->op != OpTypeStruct || f->type->count != 2))) return NULL;
  for (uint32_t i = 0; i < f->count; i++) {
    if (!f->operands[i].def) args[i] = value_splat(int_shape(32), word(f, i));
    else if (!value_from_constant(arg(f, i), &args[i])) return NULL;
  }
  for (uint32_t i = 0; i <= pair; i++) result[i].shape = shape_of(pair ? inst_arg(f->type, i) : f->type);
  Modes modes = modes_of(f, args->shape, result->shape);
  if (!accepts(f, evaluate(f->op, args, f->count, &modes, result), result, &modes)) return NULL;
  if (!pair) return constant_from_value(f->m, f->type, result);
  Inst *members[2];
  for (uint32_t i = 0; i < 2; i++) members[i] = constant_from_value(f->m, inst_arg(f->type, i), &result[i]);
  return make_composite(f->m, f->type, members, 2);
}

static Inst *fold(const Folding *f) {
  if (!f->type || f->count == 0 || !is_known(arg(f, 0))) return NULL;
  uint64_t condition;
  if (f->op == OpSelect && f->count == 3 && constant_bits(arg(f, 0), &condition)) {
    Inst *chosen = arg(f, condition ? 1 : 2);
    return is_known(chosen) && (is_constant(chosen) || f->unguarded) ? chosen : NULL;
  }
  if (!all_known(f)) return NULL;
  if (f->op == OpCompositeExtract) return extract(f);
  if (f->op == OpCopyObject) return is_constant(arg(f, 0)) ? arg(f, 0) : NULL;
  bool composite = f->op == OpCompositeConstruct || f->op == OpCompositeInsert || f->op == OpCopyLogical ||
                   f->op == OpCompositeConstructReplicateEXT;
  if (!(composite || can_evaluate(f->op)) || !(f->unguarded || any_constant(f)) ||
      !type_allows(f->m, f->type, ROLE_CONSTANT))
    return NULL;
  return composite ? fold_composite(f) : fold_numbers(f);
}

Inst *fold_operation(Module *m, const Inst *inst, Inst *const *args) {
  if (inst->flags & INST_OPAQUE) return NULL;
  return fold(&(Folding){m, inst, inst_op(inst), inst->type, inst->operands, args, inst->count});
}

Inst *fold_spec_operation(Module *m, const Inst *inst) {
  Opcode op = op_from_number(SetCore, inst_word(inst, 0));
  return fold(&(Folding){m, inst, op, inst->type, inst->operands + 1, NULL, inst->count - 1U, .unguarded = true});
}

Inst *fold_opcode(Module *m, Opcode op, Inst *type, const Operand *operands, uint32_t count) {
  return fold(&(Folding){m, NULL, op, type, operands, NULL, count});
}
