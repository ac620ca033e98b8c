/* OpenCL drivers read SPIR-V with the LLVM translator, whose older releases know little more than it writes itself.
 * They crash on OpCompositeConstruct and on shuffles of unequal vectors, and make a global of an initialized local. So
 * in a module that the translator wrote, those are spelled its way again.
 */
#include "ir/retype.h"
#include "ir/walk.h"
#include "passes/kernels/kernels.h"
#include "passes/memory/locals.h"

enum { LLVM_TRANSLATOR = 6, UNDEFINED_LANE = -1 };

/* `vector` in the lanes from `first` on of a vector of `type`; the other lanes are undefined. */
static Inst *emit_widened(Builder *b, Inst *vector, Inst *type, uint32_t first) {
  Inst *shuffle = EMIT(b, OpVectorShuffle, type, ID(vector), ID(vector));
  for (uint32_t i = 0; i < type_lanes(type); i++)
    inst_add_operand(b->module, shuffle, i - first < type_lanes(vector->type) ? WORD(i - first) : WORD(UNDEFINED_LANE));
  return shuffle;
}

static Inst *insert_vector(Builder *b, Inst *whole, Inst *part, uint32_t first) {
  Inst *wide = emit_widened(b, part, whole->type, first);
  if (is_undef(whole)) return wide;
  uint32_t lanes = type_lanes(whole->type);
  Inst *shuffle = EMIT(b, OpVectorShuffle, whole->type, ID(whole), ID(wide));
  for (uint32_t i = 0; i < lanes; i++)
    inst_add_operand(b->module, shuffle, WORD(i - first < type_lanes(part->type) ? lanes + i : i));
  return shuffle;
}

static bool is_splat(const Inst *construct) {
  for (uint32_t i = 1; i < construct->count; i++)
    if (inst_arg(construct, i) != inst_arg(construct, 0)) return false;
  return construct->count > 2 && construct->count == type_lanes(construct->type);
}

static bool is_concatenation(const Inst *construct) {
  return construct->type->op == OpTypeVector && construct->count == 2 && type_lanes(construct->type) > 2 &&
         inst_arg(construct, 0)->type == inst_arg(construct, 1)->type;
}

/* What the inserts start from: the constant members, if each operand is one member and any is constant. */
static Inst *constant_members(Module *m, const Inst *construct) {
  bool any = false;
  for_each_arg(arg, construct) any |= is_constant(arg);
  if (!any || construct->count != type_member_count(construct->type)) return make_undef(m, construct->type);
  Arena *scratch = scratch_open(m);
  Inst **members = NEW(scratch, Inst *, construct->count);
  for (uint32_t i = 0; i < construct->count; i++) {
    Inst *arg = inst_arg(construct, i);
    members[i] = is_constant(arg) ? arg : make_undef(m, arg->type);
  }
  Inst *composite = make_composite(m, construct->type, members, construct->count);
  scratch_close(scratch);
  return composite;
}

static Inst *emit_inserts(Builder *b, const Inst *construct) {
  Inst *whole = constant_members(b->module, construct);
  bool has_constants = !is_undef(whole);
  for (uint32_t i = 0, at = 0; i < construct->count; i++) {
    Inst *part = inst_arg(construct, i);
    uint32_t lanes = construct->type->op == OpTypeVector ? type_lanes(part->type) : 1;
    if (lanes > 1) whole = insert_vector(b, whole, part, at);
    else if (!is_undef(part) && !(has_constants && is_constant(part)))
      whole = EMIT(b, OpCompositeInsert, whole->type, ID(part), ID(whole), WORD(at));
    at += lanes;
  }
  return whole;
}

static void respell_construct(Module *m, Inst *construct) {
  Builder b = builder_before(m, construct);
  Inst *type = construct->type;
  Inst *result;
  if (is_splat(construct)) {
    Inst *first = EMIT(&b, OpCompositeInsert, type, ID(inst_arg(construct, 0)), ID(make_undef(m, type)), WORD(0));
    result = EMIT(&b, OpVectorShuffle, type, ID(first), ID(first));
    for (uint32_t i = 0; i < type_lanes(type); i++) inst_add_operand(m, result, WORD(0));
  } else if (is_concatenation(construct)) {
    result = emit(&b, OpVectorShuffle, type, construct->operands, 2);
    for (uint32_t i = 0; i < type_lanes(type); i++) inst_add_operand(m, result, WORD(i));
  } else {
    result = emit_inserts(&b, construct);
  }
  inst_replace(m, construct, result);
}

static void respell_shuffle(Module *m, Inst *shuffle) {
  uint32_t left = type_lanes(inst_arg(shuffle, 0)->type), right = type_lanes(inst_arg(shuffle, 1)->type);
  if (left == right) return;
  Builder b = builder_before(m, shuffle);
  uint32_t narrow = right < left;
  inst_set_arg(m, shuffle, narrow, emit_widened(&b, inst_arg(shuffle, narrow), inst_arg(shuffle, !narrow)->type, 0));
  for (uint32_t i = 2; left < right && i < shuffle->count; i++)
    if (inst_word(shuffle, i) >= left && inst_word(shuffle, i) != (uint32_t)UNDEFINED_LANE)
      inst_set_operand(m, shuffle, i, WORD(inst_word(shuffle, i) + right - left));
}

/* classify_uses has bounded the depth. */
static bool has_lifetime(const Inst *pointer) {
  for_each_use(use, pointer)
    if (is_lifetime(use->user) || (is_selection(use->user) && has_lifetime(use->user))) return true;
  return false;
}

/* A table that is only read moves to constant memory, and any other initializer becomes a store. */
static void respell_local(Module *m, Inst *variable) {
  Inst *initializer = variable_initializer(variable);
  if (!initializer) return;
  if (!(classify_uses(variable) & (USE_STORE | USE_ESCAPE | USE_COPY)) && !has_lifetime(variable)) {
    forget_declarations(m, variable);
    retype_pointer(m, variable, type_pointer(m, StorageClassUniformConstant, variable_content(variable)));
    decorate(m, variable, WHOLE, DecorationConstant, NULL, 0);
    return;
  }
  Builder b = builder_after(m, variable);
  emit_store(&b, variable, initializer);
  inst_remove_operands(m, variable, 1, 1);
}

void respell_for_llvm(Module *m, Function *fn, PassCall *call) {
  (void)call;
  if (m->structured || m->generator >> 16 != LLVM_TRANSLATOR) return;
  for_each_local(variable, fn)
    if (variable->op == OpVariable) respell_local(m, variable);
  for_each_in_function(inst, fn) {
    if (inst->op == OpVectorShuffle) respell_shuffle(m, inst);
    else if (inst->op == OpCompositeConstruct && type_member_count(inst->type)) respell_construct(m, inst);
  }
}
