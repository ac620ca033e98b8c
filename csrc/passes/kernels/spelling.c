/* OpenCL drivers read SPIR-V with the LLVM translator, whose older releases know little more than it writes itself.
 * They crash on OpCompositeConstruct and on shuffles of unequal vectors, and make a global of an initialized local. So
 * in a module that the translator wrote, those are spelled its way again.
 */
#include "analysis/verify.h"
#include "ir/retype.h"
#include "ir/walk.h"
#include "passes/kernels/kernels.h"
#include "passes/memory/locals.h"

enum { LLVM_TRANSLATOR = 6, UNDEFINED_LANE = -1, MAX_NESTING = 4 };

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

static bool is_concatenation(const Inst *construct) {
  return construct->type->op == OpTypeVector && construct->count == 2 && type_lanes(construct->type) > 2 &&
         inst_arg(construct, 0)->type == inst_arg(construct, 1)->type;
}

/* The members on the way from an aggregate to a part of it. */
typedef struct Path {
  Operand indices[MAX_NESTING];
  uint32_t count;
} Path;

static Path path_to(Path path, uint32_t member) {
  path.indices[path.count++] = WORD(member);
  return path;
}

static bool has_one_operand_a_member(const Inst *construct) {
  return construct->count == type_member_count(construct->type);
}

/* Whether the members of `part` can go straight into the aggregate that it is built for. LLVM's paths end at vectors.
 */
static bool is_nested(const Inst *part, const Path *path) {
  return part->op == OpCompositeConstruct && (part->type->op == OpTypeStruct || part->type->op == OpTypeArray) &&
         has_one_operand_a_member(part) && has_one_use(part) && inst_block(part) == inst_block(part->uses->user) &&
         path->count < MAX_NESTING;
}

/* The value of `type` that has `part` at `path` already, or NULL. */
static Inst *origin_of(const Inst *part, const Path *path, const Inst *type) {
  bool in_place = part->op == OpCompositeExtract && inst_arg(part, 0)->type == type && part->count == path->count + 1 &&
                  operands_equal(part->operands + 1, path->indices, path->count);
  return in_place ? inst_arg(part, 0) : NULL;
}

static Inst *find_origin(const Inst *construct, const Path *path, const Inst *type) {
  Inst *origin = NULL;
  for (uint32_t i = 0; !origin && i < construct->count; i++) {
    Path inner = path_to(*path, i);
    const Inst *part = inst_arg(construct, i);
    origin = is_nested(part, &inner) ? find_origin(part, &inner, type) : origin_of(part, &inner, type);
  }
  return origin;
}

/* The constant members of `construct`, with the others undefined. */
static Inst *constant_members(Module *m, const Inst *construct, const Path *path) {
  Arena *scratch = scratch_open(m);
  Inst **members = NEW(scratch, Inst *, construct->count);
  bool any = false;
  for (uint32_t i = 0; i < construct->count; i++) {
    Path inner = path_to(*path, i);
    Inst *part = inst_arg(construct, i);
    if (is_nested(part, &inner)) part = constant_members(m, part, &inner);
    members[i] = is_constant(part) ? part : make_undef(m, part->type);
    any |= is_constant(part);
  }
  Inst *composite =
      any ? make_composite(m, construct->type, members, construct->count) : make_undef(m, construct->type);
  scratch_close(scratch);
  return composite;
}

/* Inserts into `whole` the members that `start`, where the inserts began, does not have. */
static Inst *insert_members(Builder *b, const Inst *construct, const Path *path, const Inst *start, Inst *whole) {
  bool has_constants = is_constant(start) || is_undef(start);
  for (uint32_t i = 0; i < construct->count; i++) {
    Path inner = path_to(*path, i);
    Inst *part = inst_arg(construct, i);
    if (is_nested(part, &inner)) {
      whole = insert_members(b, part, &inner, start, whole);
    } else if (!is_undef(part) && !(has_constants && is_constant(part)) &&
               origin_of(part, &inner, whole->type) != start) {
      whole = EMIT(b, OpCompositeInsert, whole->type, ID(part), ID(whole));
      inst_add_operands(b->module, whole, inner.indices, inner.count);
    }
  }
  return whole;
}

static Inst *emit_inserts(Builder *b, const Inst *construct) {
  const Path top = {.count = 0};
  Inst *start = constant_members(b->module, construct, &top);
  Inst *origin = is_undef(start) ? find_origin(construct, &top, construct->type) : NULL;
  if (origin && !is_constant(origin) && !is_undef(origin)) start = origin;
  return insert_members(b, construct, &top, start, start);
}

static Inst *emit_joined_vectors(Builder *b, const Inst *construct) {
  if (is_concatenation(construct)) {
    Inst *shuffle = emit(b, OpVectorShuffle, construct->type, construct->operands, 2);
    for (uint32_t i = 0; i < type_lanes(construct->type); i++) inst_add_operand(b->module, shuffle, WORD(i));
    return shuffle;
  }
  Inst *whole = make_undef(b->module, construct->type);
  for (uint32_t i = 0, at = 0; i < construct->count; at += type_lanes(inst_arg(construct, i++)->type)) {
    Inst *part = inst_arg(construct, i);
    if (type_lanes(part->type) > 1) whole = insert_vector(b, whole, part, at);
    else if (!is_undef(part)) whole = EMIT(b, OpCompositeInsert, whole->type, ID(part), ID(whole), WORD(at));
  }
  return whole;
}

/* The first lane of `construct` that has the same value as lane `i` and needs an insert. */
static uint32_t first_equal_lane(const Inst *construct, uint32_t i) {
  const Inst *part = inst_arg(construct, i);
  uint32_t first = is_constant(part) || is_undef(part) ? i : 0;
  while (inst_arg(construct, first) != part) first++;
  return first;
}

/* Where a shuffle saves more inserts than itself, each value is inserted once. */
static Inst *emit_lanes(Builder *b, Inst *construct) {
  uint32_t lanes[MAX_VECTOR_LANES] = {0}, repeats = 0;
  for (uint32_t i = 0; i < construct->count; i++) {
    lanes[i] = first_equal_lane(construct, i);
    repeats += lanes[i] != i;
  }
  if (repeats < 2) return emit_inserts(b, construct);
  for (uint32_t i = 0; i < construct->count; i++)
    if (lanes[i] != i) inst_set_arg(b->module, construct, i, make_undef(b->module, type_scalar(construct->type)));
  Inst *distinct = emit_inserts(b, construct);
  Inst *shuffle = EMIT(b, OpVectorShuffle, construct->type, ID(distinct), ID(distinct));
  for (uint32_t i = 0; i < construct->count; i++) inst_add_operand(b->module, shuffle, WORD(lanes[i]));
  return shuffle;
}

/* Removes the nested constructs and the extracts that only `construct` used, and then that. */
static void remove_construct(Module *m, Inst *construct, const Path *path) {
  for (uint32_t i = 0; i < construct->count; i++) {
    Path inner = path_to(*path, i);
    Inst *part = inst_arg(construct, i);
    bool nested = is_nested(part, &inner);
    inst_set_operand(m, construct, i, WORD(0));
    if (nested) remove_construct(m, part, &inner);
    else if (part->op == OpCompositeExtract && !part->uses) inst_remove(m, part);
  }
  inst_remove(m, construct);
}

static void respell_construct(Module *m, Inst *construct) {
  Builder b = builder_before(m, construct);
  Inst *result = construct->type->op != OpTypeVector   ? emit_inserts(&b, construct)
                 : has_one_operand_a_member(construct) ? emit_lanes(&b, construct)
                                                       : emit_joined_vectors(&b, construct);
  inst_replace_uses(m, construct, result);
  remove_construct(m, construct, &(Path){.count = 0});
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
  Arena *scratch = scratch_open(m);
  InstVec constructs = {0};
  for_each_in_function(inst, fn) {
    if (inst->op == OpVectorShuffle) respell_shuffle(m, inst);
    if (inst->op == OpCompositeConstruct && type_member_count(inst->type)) vec_push(scratch, &constructs, inst);
  }
  /* Outer ones come first, and take the nested ones along. */
  while (constructs.count) {
    Inst *construct = vec_pop(&constructs);
    if (!inst_removed(construct)) respell_construct(m, construct);
  }
  scratch_close(scratch);
}
