/* The scalarizer: each operation on a vector becomes one on each of its fragments.
 *
 *     %s = OpFAdd %v2float %a %b     =>     %s0 = OpFAdd %float %a0 %b0
 *                                           %s1 = OpFAdd %float %a1 %b1
 *
 * A fragment is one lane, or with min_bits as many as fit in that; the last may be smaller. Blocks are visited after
 * their dominators, so operands are already split, but for those of phis, which get their inputs at the end.
 */
#include "analysis/verify.h"
#include "passes/lanes/lanes.h"
#include "passes/lanes/pieces.h"

enum { MAX_OPERANDS = 8 };

typedef struct SplitPhi {
  Inst *old, *piece;
  uint32_t first;
} SplitPhi;

typedef struct Scalarizer {
  Module *module;
  Pieces pieces;
  uint32_t min_bits;
  bool load_store, variable_index;
  VEC(SplitPhi) phis;
} Scalarizer;

/* The pieces of one result, as they are emitted. */
typedef struct Parts {
  Inst *items[MAX_VECTOR_LANES];
  uint32_t count;
} Parts;

/* How `lanes` are cut into fragments of `step`. */
typedef struct Cut {
  uint32_t lanes, step;
} Cut;

#define for_each_fragment(first, count, cut)                                                                           \
  for (uint32_t first = 0, count; first < (cut).lanes && (count = MIN((cut).step, (cut).lanes - first)); first += count)

static bool is_vector(const Inst *type) { return type && type->op == OpTypeVector; }
static Inst *resized(Module *m, Inst *type, uint32_t lanes) { return type_vector(m, type_scalar(type), lanes); }

/* A power of two, since there are no vectors of five, six or seven. */
static uint32_t fragment_lanes(const Scalarizer *s, Inst *type) {
  uint32_t width = type_width(type);
  uint32_t lanes = 1;
  while (width && lanes < MAX_VECTOR_LANES && 2 * lanes * width <= s->min_bits) lanes *= 2;
  return lanes;
}

static Cut cut_of(const Scalarizer *s, Inst *type) { return (Cut){type_lanes(type), fragment_lanes(s, type)}; }
static bool divides(Cut cut) { return cut.step < cut.lanes; }

/* The widest number in an operation decides, and booleans follow it. */
static Cut cut_of_operation(const Scalarizer *s, const Inst *inst, Inst *result) {
  Inst *widest = result;
  for_each_arg(arg, inst) {
    if (type_is_pointer(arg->type)) return (Cut){type_lanes(result), 1};
    if (is_vector(arg->type) && type_width(arg->type) > type_width(widest)) widest = arg->type;
  }
  return (Cut){type_lanes(result), fragment_lanes(s, widest)};
}

static void replace_with(Scalarizer *s, Inst *inst, Inst *value) {
  for_each_arg(arg, inst) mark_tentative(&s->pieces, arg);
  inst_replace(s->module, inst, value);
}

static Inst *gather(Scalarizer *s, Builder *b, const Inst *inst, const Parts *parts) {
  Module *m = s->module;
  Inst *whole = join_pieces(&s->pieces, b, inst->type, parts->items, parts->count);
  if (parts->count == 1) return whole;
  if (inst->flags & INST_RELAXED) decorate(m, whole, WHOLE, DecorationRelaxedPrecision, NULL, 0);
  if (inst_name(inst, WHOLE)) inst_set_name(m, whole, WHOLE, inst_name(inst, WHOLE));
  return whole;
}

static void add_part(Scalarizer *s, Parts *parts, Inst *piece, const Inst *inst) {
  if (inst->flags & INST_DECORATED) copy_decorations(s->module, piece, inst);
  piece->flags |= inst->flags & INST_FEEDS_INVARIANT;
  parts->items[parts->count++] = piece;
}

/* Memory. */

static Inst *fragment_pointer(Builder *b, Inst *pointer, Inst *vector_type, uint32_t first, uint32_t count) {
  Module *m = b->module;
  Inst *index = make_u32(m, first);
  uint32_t storage = type_storage(pointer->type);
  bool typed = type_pointee(pointer->type) != NULL;
  Inst *result =
      typed ? EMIT(b, OpAccessChain, type_pointer(m, storage, type_scalar(vector_type)), ID(pointer), ID(index))
            : EMIT(b, OpUntypedAccessChainKHR, pointer->type, ID(vector_type), ID(pointer), ID(index));
  if (typed && count > 1)
    result = EMIT(b, OpBitcast, type_pointer(m, storage, resized(m, vector_type, count)), ID(result));
  if (pointer->flags & INST_NON_UNIFORM) decorate(m, result, WHOLE, DecorationNonUniform, NULL, 0);
  return result;
}

static void align_piece(Module *m, Inst *access, uint32_t offset) {
  if (!offset || !(access_mask(access) & MemoryAccessAligned)) return;
  uint32_t at = access->op == OpLoad ? 2 : 3;
  inst_set_operand(m, access, at, WORD(MIN(inst_word(access, at), offset & (0 - offset))));
}

/* A mesh shader must write each primitive's indices at once. */
static bool is_written_whole(Inst *pointer) {
  if (type_storage(pointer->type) != StorageClassOutput) return false;
  uint32_t built_in = decoration_word(pointer_root(pointer), WHOLE, DecorationBuiltIn, UINT32_MAX);
  return built_in == BuiltInPrimitiveLineIndicesEXT || built_in == BuiltInPrimitiveTriangleIndicesEXT;
}

/* In a shader, only a store may use a conversion that names its rounding. */
static bool is_bound_to_stores(const Module *m, const Inst *value) {
  return m->structured && value->op == OpFConvert && has_decoration(value, DecorationFPRoundingMode);
}

static Inst *stored_piece(Scalarizer *s, Builder *b, Inst *value, uint32_t first, uint32_t count) {
  if (!is_bound_to_stores(s->module, value)) return piece_of(&s->pieces, value, first, count);
  Inst *source = piece_of(&s->pieces, inst_arg(value, 0), first, count);
  Inst *piece = EMIT(b, OpFConvert, resized(s->module, value->type, count), ID(source));
  copy_decorations(s->module, piece, value);
  return piece;
}

/* Before legalization, an interpolation names its input by a load of it. */
static bool is_interpolated(const Inst *load) {
  for_each_use(use, load)
    if (is_interpolation(use->user) && operand_index(use) == 0) return true;
  return false;
}

static void split_access(Scalarizer *s, Inst *inst, Inst *type) {
  Module *m = s->module;
  Inst *pointer = inst_arg(inst, 0);
  Cut cut = cut_of(s, type);
  if (!divides(cut) || access_kind(m, inst) == ACCESS_VOLATILE || is_written_whole(pointer)) return;
  /* A logical pointer cannot name two lanes. */
  if (cut.step > 1 && type_pointee(pointer->type) && !type_is_physical_pointer(m, pointer->type)) return;
  Builder b = builder_before(m, inst);
  Parts parts = {.count = 0};
  for_each_fragment(first, count, cut) {
    Inst *address = fragment_pointer(&b, pointer, type, first, count);
    Inst *value = inst->type ? NULL : stored_piece(s, &b, inst_arg(inst, 1), first, count);
    Inst *piece = emit(&b, inst_op(inst), inst->type ? resized(m, type, count) : NULL, inst->operands, inst->count);
    inst_set_arg(m, piece, 0, address);
    if (value) inst_set_arg(m, piece, 1, value);
    align_piece(m, piece, first * type_width(type) / 8);
    add_part(s, &parts, piece, inst);
  }
  if (inst->type) {
    replace_with(s, inst, gather(s, &b, inst, &parts));
    return;
  }
  Inst *stored = inst_arg(inst, 1);
  inst_remove(m, inst);
  mark_tentative(&s->pieces, stored);
  if (stored->uses || !is_bound_to_stores(m, stored)) return;
  mark_tentative(&s->pieces, inst_arg(stored, 0));
  inst_remove(m, stored);
}

/* Operations on each lane. */

static Inst *emit_fragment(Scalarizer *s, Builder *b, const Inst *inst, Inst *type, uint32_t first, uint32_t count) {
  Module *m = s->module;
  Inst *args[MAX_OPERANDS] = {0};
  for (uint32_t i = 0; i < inst->count; i++) {
    Inst *arg = inst_arg(inst, i);
    if (is_vector(arg->type)) args[i] = piece_of(&s->pieces, arg, first, count);
    else args[i] = type_is_pointer(arg->type) ? fragment_pointer(b, arg, type_pointee(arg->type), first, count) : arg;
  }
  if (count > 1) return emit_ids(b, inst_op(inst), type, args, inst->count);
  if (inst->op != OpenCL_select)
    return emit_ids(b, inst->op == OpVectorTimesScalar ? OpFMul : inst_op(inst), type, args, inst->count);
  /* On vectors it looks at the highest bit, and on scalars at them all. */
  Inst *negative = EMIT(b, OpSLessThan, type_bool(m), ID(args[2]), ID(make_constant(m, args[2]->type, 0)));
  return EMIT(b, OpSelect, type, ID(negative), ID(args[1]), ID(args[0]));
}

static void split_lanewise(Scalarizer *s, Inst *inst) {
  Module *m = s->module;
  Cut cut = cut_of_operation(s, inst, inst->type);
  if (!divides(cut) || is_bound_to_stores(m, inst)) return;
  Builder b = builder_before(m, inst);
  Parts parts = {.count = 0};
  for_each_fragment(first, count, cut)
    add_part(s, &parts, emit_fragment(s, &b, inst, resized(m, inst->type, count), first, count), inst);
  replace_with(s, inst, gather(s, &b, inst, &parts));
}

static void forward_members(Scalarizer *s, Inst *pair, Inst *const members[2]) {
  for_each_use(use, pair) {
    Inst *user = use->user;
    if (user->op != OpCompositeExtract || user->flags & INST_OPAQUE) continue;
    Inst *member = members[inst_word(user, 1)];
    if (user->count == 2) inst_replace(s->module, user, member);
    else inst_rewrite(s->module, user, OpCompositeExtract, OPERANDS(ID(member), WORD(inst_word(user, 2))));
  }
}

/* For an operation whose result is a struct of two vectors. */
static void split_pair(Scalarizer *s, Inst *inst) {
  Module *m = s->module;
  Inst *types[2] = {inst_arg(inst->type, 0), inst_arg(inst->type, 1)};
  Cut cut = cut_of_operation(s, inst, types[1]);
  if (!is_vector(types[0]) || !divides(cut)) return;
  Builder b = builder_before(m, inst);
  Parts pairs = {.count = 0};
  for_each_fragment(first, count, cut) {
    Inst *halves[2] = {resized(m, types[0], count), NULL};
    halves[1] = resized(m, types[1], count);
    Inst *type = intern(m, OpTypeStruct, NULL, OPERANDS(ID(halves[0]), ID(halves[1])));
    add_part(s, &pairs, emit_fragment(s, &b, inst, type, first, count), inst);
  }
  Inst *members[2];
  for (uint32_t member = 0; member < 2; member++) {
    Parts parts = {.count = pairs.count};
    for (uint32_t i = 0; i < pairs.count; i++) parts.items[i] = emit_extract(&b, pairs.items[i], member);
    members[member] = join_pieces(&s->pieces, &b, types[member], parts.items, parts.count);
  }
  forward_members(s, inst, members);
  replace_with(s, inst, join_pieces(&s->pieces, &b, inst->type, members, 2));
}

/* Each fragment of the side with fewer lanes becomes, or comes from, several lanes of the other. */
static void split_bitcast(Scalarizer *s, Inst *inst) {
  Module *m = s->module;
  Inst *source = inst_arg(inst, 0);
  if (!is_vector(source->type)) return;
  Cut cut = cut_of(s, type_lanes(source->type) < type_lanes(inst->type) ? source->type : inst->type);
  if (!divides(cut) || type_lanes(source->type) % cut.lanes || type_lanes(inst->type) % cut.lanes) return;
  uint32_t from = type_lanes(source->type) / cut.lanes;
  uint32_t to = type_lanes(inst->type) / cut.lanes;
  Builder b = builder_before(m, inst);
  Parts parts = {.count = 0};
  for_each_fragment(first, count, cut) {
    Inst *piece = piece_of(&s->pieces, source, first * from, count * from);
    add_part(s, &parts, EMIT(&b, OpBitcast, resized(m, inst->type, count * to), ID(piece)), inst);
  }
  replace_with(s, inst, gather(s, &b, inst, &parts));
}

/* Operations that only move lanes. */

typedef struct Lane {
  Inst *value; /* A vector or scalar; NULL if the lane is undefined. */
  uint32_t index;
} Lane;

static Inst *collect_fragment(Scalarizer *s, Builder *b, Inst *type, const Lane *lanes) {
  uint32_t count = type_lanes(type);
  uint32_t run = 1;
  while (run < count && lanes[run].value == lanes[0].value && lanes[run].index == lanes[0].index + run) run++;
  if (run == count && lanes[0].value) return piece_of(&s->pieces, lanes[0].value, lanes[0].index, count);
  Inst *scalars[MAX_VECTOR_LANES];
  for (uint32_t i = 0; i < count; i++)
    scalars[i] = lanes[i].value ? piece_of(&s->pieces, lanes[i].value, lanes[i].index, 1)
                                : make_undef(s->module, type_scalar(type));
  return join_pieces(&s->pieces, b, type, scalars, count);
}

static void replace_with_lanes(Scalarizer *s, Inst *inst, const Lane *lanes) {
  Builder b = builder_before(s->module, inst);
  Cut cut = cut_of(s, inst->type);
  Parts parts = {.count = 0};
  for_each_fragment(first, count, cut)
    parts.items[parts.count++] = collect_fragment(s, &b, resized(s->module, inst->type, count), lanes + first);
  replace_with(s, inst, gather(s, &b, inst, &parts));
}

static bool has_split_operand(const Scalarizer *s, const Inst *inst) {
  for_each_arg(arg, inst)
    if (arg->op == OpCompositeConstruct && is_vector(arg->type) && divides(cut_of(s, arg->type))) return true;
  return false;
}

static void split_shuffle(Scalarizer *s, Inst *inst) {
  if (!divides(cut_of(s, inst->type)) && !has_split_operand(s, inst)) return;
  Lane lanes[MAX_VECTOR_LANES] = {{0}};
  uint32_t boundary = type_lanes(inst_arg(inst, 0)->type);
  for (uint32_t i = 2; i < inst->count; i++) {
    uint32_t index = inst_word(inst, i);
    if (index != UINT32_MAX)
      lanes[i - 2] = index < boundary ? (Lane){inst_arg(inst, 0), index} : (Lane){inst_arg(inst, 1), index - boundary};
  }
  replace_with_lanes(s, inst, lanes);
}

static void flatten_construct(Scalarizer *s, Inst *inst) {
  if (!has_split_operand(s, inst)) return;
  Lane lanes[MAX_VECTOR_LANES] = {{0}};
  uint32_t count = 0;
  for_each_arg(part, inst)
    for (uint32_t i = 0; i < type_lanes(part->type); i++) lanes[count++] = (Lane){part, i};
  replace_with_lanes(s, inst, lanes);
}

static void split_insert(Scalarizer *s, Inst *inst, Inst *vector, Inst *scalar, uint64_t index) {
  Lane lanes[MAX_VECTOR_LANES] = {{0}};
  for (uint32_t i = 0; i < type_lanes(inst->type); i++) lanes[i] = i == index ? (Lane){scalar, 0} : (Lane){vector, i};
  replace_with_lanes(s, inst, lanes);
}

static Inst *select_lane(Builder *b, const Inst *inst, uint32_t lane, Inst *if_chosen, Inst *otherwise) {
  Module *m = b->module;
  Inst *index = inst_arg(inst, inst->count - 1U);
  Inst *number = make_constant(m, index->type, lane);
  Inst *chosen = EMIT(b, OpIEqual, type_bool(m), ID(index), ID(number));
  Inst *select = emit_select(b, chosen, if_chosen, otherwise);
  copy_value_decorations(m, select, inst);
  return select;
}

static void split_dynamic_insert(Scalarizer *s, Inst *inst) {
  uint64_t index;
  if (!divides(cut_of(s, inst->type))) return;
  if (constant_bits(inst_arg(inst, 2), &index)) {
    split_insert(s, inst, inst_arg(inst, 0), inst_arg(inst, 1), index);
    return;
  }
  if (!s->variable_index) return;
  Builder b = builder_before(s->module, inst);
  Lane lanes[MAX_VECTOR_LANES] = {{0}};
  for (uint32_t i = 0; i < type_lanes(inst->type); i++)
    lanes[i].value = select_lane(&b, inst, i, inst_arg(inst, 1), piece_of(&s->pieces, inst_arg(inst, 0), i, 1));
  replace_with_lanes(s, inst, lanes);
}

static void split_dynamic_extract(Scalarizer *s, Inst *inst) {
  Inst *vector = inst_arg(inst, 0);
  Cut cut = cut_of(s, vector->type);
  uint64_t index;
  if (!divides(cut)) return;
  if (constant_bits(inst_arg(inst, 1), &index)) {
    replace_with(s, inst, piece_of(&s->pieces, vector, index < cut.lanes ? (uint32_t)index : 0, 1));
    return;
  }
  if (!s->variable_index) return;
  Builder b = builder_before(s->module, inst);
  Inst *result = piece_of(&s->pieces, vector, 0, 1);
  for (uint32_t i = 1; i < cut.lanes; i++)
    result = select_lane(&b, inst, i, piece_of(&s->pieces, vector, i, 1), result);
  replace_with(s, inst, result);
}

/* Phis. */

static void split_phi(Scalarizer *s, Inst *phi) {
  Module *m = s->module;
  Cut cut = cut_of(s, phi->type);
  if (!divides(cut)) return;
  Builder b = builder_before(m, phi);
  Parts parts = {.count = 0};
  for_each_fragment(first, count, cut) {
    Inst *piece = builder_insert(&b, inst_alloc(m, OpPhi, resized(m, phi->type, count), phi->count));
    piece->position = phi->position;
    add_part(s, &parts, piece, phi);
    vec_push(s->pieces.scratch, &s->phis, (SplitPhi){phi, piece, first});
  }
  b = builder_at_start(m, inst_block(phi));
  b.position = phi->position;
  inst_replace_uses(m, phi, gather(s, &b, phi, &parts));
}

static void complete_phis(Scalarizer *s) {
  for (uint32_t i = 0; i < s->phis.count; i++) {
    SplitPhi phi = s->phis.items[i];
    uint32_t count = type_lanes(phi.piece->type);
    for (uint32_t input = 0; input < phi_count(phi.old); input++) {
      Inst *piece = piece_of(&s->pieces, phi_value(phi.old, input), phi.first, count);
      phi_add_input(s->module, phi.piece, piece, phi_block(phi.old, input));
    }
    if (phi.first + count < type_lanes(phi.old->type)) continue;
    for_each_arg(arg, phi.old) mark_tentative(&s->pieces, arg);
    inst_remove(s->module, phi.old);
  }
}

/* Storage-only numbers cannot be extracted or constructed, and a vector whose length is an id has no known lanes. */
static bool has_plain_type(Module *m, const Inst *value) {
  Inst *type = value->type;
  if (!type) return true;
  if (type->op == OpTypeVectorIdEXT || (is_vector(type) && type_is_pointer(type_scalar(type)))) return false;
  return !type_width(type) || type_allows(m, type, ROLE_PHI);
}

static bool can_split(Module *m, const Inst *inst) {
  for_each_arg(arg, inst)
    if (!has_plain_type(m, arg)) return false;
  return !(inst->flags & INST_OPAQUE) && has_plain_type(m, inst);
}

static void split_vector_result(Scalarizer *s, Inst *inst) {
  switch (inst->op) {
  case OpPhi: split_phi(s, inst); break;
  case OpBitcast: split_bitcast(s, inst); break;
  case OpVectorShuffle: split_shuffle(s, inst); break;
  case OpCompositeConstruct: flatten_construct(s, inst); break;
  case OpVectorInsertDynamic: split_dynamic_insert(s, inst); break;
  case OpCompositeInsert:
    if (divides(cut_of(s, inst->type))) split_insert(s, inst, inst_arg(inst, 1), inst_arg(inst, 0), inst_word(inst, 2));
    break;
  case OpLoad:
    if (s->load_store && !is_interpolated(inst)) split_access(s, inst, inst->type);
    break;
  case GLSL_Modf:
  case GLSL_Frexp:
  case OpenCL_fract:
  case OpenCL_frexp:
  case OpenCL_lgamma_r:
  case OpenCL_modf:
  case OpenCL_remquo:
  case OpenCL_sincos:
    if (type_pointee(inst_arg(inst, inst->count - 1U)->type) && fragment_lanes(s, inst->type) == 1)
      split_lanewise(s, inst);
    break;
  default:
    if (inst_is(inst, TRAIT_LANEWISE) || inst->op == OpenCL_select || inst->op == OpExpectKHR) split_lanewise(s, inst);
  }
}

static void split_vector_operand(Scalarizer *s, Inst *inst) {
  Inst *operand = inst_arg(inst, inst->op == OpStore);
  if (!is_vector(operand->type) || !can_split(s->module, inst)) return;
  switch (inst->op) {
  case OpStore:
    if (s->load_store) split_access(s, inst, operand->type);
    break;
  case OpCompositeExtract:
    if (operand->op == OpCompositeConstruct && operand->count > 1)
      replace_with(s, inst, piece_of(&s->pieces, operand, inst_word(inst, 1), 1));
    break;
  case OpVectorExtractDynamic: split_dynamic_extract(s, inst); break;
  default: split_pair(s, inst);
  }
}

static void split(Scalarizer *s, Inst *inst) {
  if (is_vector(inst->type)) {
    if (can_split(s->module, inst)) split_vector_result(s, inst);
    return;
  }
  switch (inst->op) {
  case OpStore:
  case OpCompositeExtract:
  case OpVectorExtractDynamic:
  case OpIAddCarry:
  case OpISubBorrow:
  case OpUMulExtended:
  case OpSMulExtended:
  case GLSL_ModfStruct:
  case GLSL_FrexpStruct: split_vector_operand(s, inst); break;
  default: break;
  }
}

void scalarize_function(Module *m, Function *fn, PassCall *call) {
  Scalarizer s = {
      .module = m,
      .pieces = pieces_open(m, fn),
      .min_bits = (uint32_t)MIN(MAX(pass_setting(call, "min_bits", 0), 0), 64 * MAX_VECTOR_LANES),
      .load_store = pass_setting(call, "load_store", 0) != 0,
      .variable_index = pass_setting(call, "variable_index", 1) != 0,
  };
  const Flow *flow = require_flow(m, fn);
  for (uint32_t i = 0; i < flow->order.count; i++)
    for_each_inst(inst, flow->order.items[i]) split(&s, inst);
  complete_phis(&s);
  pieces_close(&s.pieces);
}
