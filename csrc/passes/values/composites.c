/* Folds of extracts, and of the inserts and constructs of structs, arrays and matrices. */
#include "passes/values/fold.h"

/* Longer paths are left alone, and longer runs of inserts are not searched to their end. */
enum { LONGEST_PATH = 16, LONGEST_SEARCH = 64, WIDEST_REBUILD = 64 };

/* A part of a value: operand 0 is the value, and the rest are indices. */
typedef struct Part {
  Operand *first, *end;
  Operand room[2 * LONGEST_PATH];
} Part;

static uint32_t part_depth(const Part *part) { return (uint32_t)(part->end - part->first) - 1; }

static void descend(Part *part, uint32_t levels, Inst *value) {
  part->first += levels;
  *part->first = ID(value);
}

static bool enter_insert(Part *part, const Inst *insert) {
  uint32_t depth = insert->count - 2U;
  uint32_t shared = MIN(depth, part_depth(part));
  if (!operands_equal(insert->operands + 2, part->first + 1, shared)) descend(part, 0, inst_arg(insert, 1));
  else if (shared == depth) descend(part, depth, inst_arg(insert, 0));
  else return false;
  return true;
}

static bool enter_construct(Part *part, const Inst *construct) {
  uint32_t index = (uint32_t)part->first[1].bits;
  if (construct->type->op != OpTypeVector) {
    if (construct->count != type_member_count(construct->type)) return false;
    descend(part, 1, inst_arg(construct, index));
    return true;
  }
  for (uint32_t i = 0; i < construct->count; i++) {
    Inst *piece = inst_arg(construct, i);
    if (index < type_lanes(piece->type)) {
      part->first[1] = WORD(index);
      descend(part, piece->type->op != OpTypeVector, piece);
      return true;
    }
    index -= type_lanes(piece->type);
  }
  return false;
}

static bool enter_shuffle(Module *m, Part *part, const Inst *shuffle) {
  uint32_t lane = inst_word(shuffle, 2 + (uint32_t)part->first[1].bits);
  uint32_t first_lanes = type_lanes(inst_arg(shuffle, 0)->type);
  if (lane == UINT32_MAX) {
    descend(part, 1, make_undef(m, type_scalar(shuffle->type)));
    return true;
  }
  part->first[1] = WORD(lane < first_lanes ? lane : lane - first_lanes);
  descend(part, 0, inst_arg(shuffle, lane >= first_lanes));
  return true;
}

static bool enter_extract(Part *part, const Inst *extract) {
  if (part->first - part->room < extract->count || part_depth(part) + extract->count > LONGEST_PATH) return false;
  part->first -= extract->count - 1;
  for (uint32_t i = 0; i < extract->count; i++) part->first[i] = extract->operands[i];
  return true;
}

static bool enter(Module *m, Part *part, const Inst *type) {
  Inst *value = part->first->def;
  if (value->flags & INST_OPAQUE) return false;
  switch (value->op) {
  case OpCompositeInsert: return enter_insert(part, value);
  case OpCompositeConstruct: return enter_construct(part, value);
  case OpVectorShuffle:
    return value->type->op == OpTypeVector && enter_shuffle(m, part, value);
    /* Lanes of one extracted vector stay so, to be gathered by a shuffle. */
  case OpCompositeExtract: return (value->type->op != OpTypeVector || has_one_use(value)) && enter_extract(part, value);
  case OpCompositeConstructReplicateEXT: descend(part, 1, inst_arg(value, 0)); return true;
  case OpCopyLogical:
    if (type->op == OpTypeStruct || type->op == OpTypeArray || type_is_pointer(type)) return false;
    if (!type_allows(m, inst_arg(value, 0)->type, ROLE_PHI)) return false;
    descend(part, 0, inst_arg(value, 0));
    return true;
  default:
    value = constant_member(m, value, (uint32_t)part->first[1].bits);
    if (value) descend(part, 1, value);
    return value != NULL;
  }
}

static bool has_lane_at_hand(const Inst *value) {
  return value->type->op != OpTypeVector || is_constant(value) ||
         (value->op == OpCompositeConstruct && value->count == type_lanes(value->type));
}

/* One lane of an operation that serves nothing else is that operation on one lane. */
static Inst *narrow_operation(Module *m, Inst *extract) {
  Inst *vector = inst_arg(extract, 0);
  if (!has_one_use(vector) || !inst_is(vector, TRAIT_LANEWISE) || vector->type->op != OpTypeVector || vector->count > 4)
    return NULL;
  if (inst_effects(m, vector) & ~(uint32_t)EFFECT_UNSAFE || vector->parent != extract->parent) return NULL;
  uint32_t extracts = 0;
  for (uint32_t i = 0; i < vector->count; i++) {
    const Inst *arg = inst_arg(vector, i);
    if (!arg || !type_allows(m, arg->type, ROLE_CONSTANT)) return NULL;
    extracts += !has_lane_at_hand(arg) && (!i || arg != inst_arg(vector, i - 1));
  }
  if (extracts > 1) return NULL;
  Builder b = builder_before(m, extract);
  b.position = vector->position;
  Inst *args[4];
  for (uint32_t i = 0; i < vector->count; i++) {
    Inst *arg = inst_arg(vector, i);
    args[i] = arg->type->op == OpTypeVector ? emit_extract(&b, arg, inst_word(extract, 1)) : arg;
  }
  Inst *scalar =
      emit_ids(&b, vector->op == OpVectorTimesScalar ? OpFMul : inst_op(vector), extract->type, args, vector->count);
  copy_decorations(m, scalar, vector);
  scalar->flags |= vector->flags & INST_FEEDS_INVARIANT;
  return scalar;
}

static Inst *fold_extract(Module *m, Inst *extract) {
  if (extract->count > LONGEST_PATH) return NULL;
  Part part;
  part.first = part.room + LONGEST_PATH;
  part.end = part.first + extract->count;
  for (uint32_t i = 0; i < extract->count; i++) part.first[i] = extract->operands[i];
  uint32_t steps = 0;
  while (part_depth(&part) && steps < LONGEST_SEARCH && enter(m, &part, extract->type)) steps++;
  if (!part_depth(&part)) return part.first->def->type == extract->type ? part.first->def : NULL;
  if (steps == LONGEST_SEARCH) return NULL;
  return steps ? emit_instead(m, extract, OpCompositeExtract, part.first, part_depth(&part) + 1)
               : narrow_operation(m, extract);
}

/* Whether `value` is member `i` of the same part that `like` is a member of. */
static bool is_sibling(const Inst *value, const Inst *like, uint32_t i) {
  return value->op == OpCompositeExtract && value->count == like->count && value->count > 1 &&
         inst_word(value, value->count - 1U) == i && operands_equal(value->operands, like->operands, value->count - 1U);
}

static Inst *parent_type(const Inst *extract) {
  Inst *type = inst_arg(extract, 0)->type;
  for (uint32_t i = 1; i + 1 < extract->count; i++) type = type_member(type, inst_word(extract, i));
  return type;
}

static Inst *parent_of(Builder *b, const Inst *extract) {
  if (extract->count == 2) return inst_arg(extract, 0);
  return emit(b, OpCompositeExtract, parent_type(extract), extract->operands, extract->count - 1U);
}

static const Inst *without_copy(const Inst *value) { return value->op == OpCopyLogical ? inst_arg(value, 0) : value; }

static Inst *fold_relaid_copy(Module *m, Inst *construct) {
  const Inst *first = without_copy(inst_arg(construct, 0));
  for (uint32_t i = 0; i < construct->count; i++)
    if (!is_sibling(without_copy(inst_arg(construct, i)), first, i)) return NULL;
  const Inst *source = parent_type(first);
  if (m->version < SPIRV_VERSION(1, 4) || source->op != construct->type->op || source == construct->type) return NULL;
  if (source->op == OpTypeStruct ? source->count != construct->count
                                 : source->op != OpTypeArray || inst_arg(source, 1) != inst_arg(construct->type, 1))
    return NULL;
  Builder b = builder_before(m, construct);
  return emit_instead(m, construct, OpCopyLogical, OPERANDS(ID(parent_of(&b, first))));
}

/* A construct that mostly puts back what was taken from one value is that value with a few inserts. */
static Inst *fold_construct(Module *m, Inst *construct) {
  if (!construct->count || construct->count != type_member_count(construct->type)) return NULL;
  const Inst *like = NULL;
  for (uint32_t i = 0; !like && i < construct->count; i++) {
    const Inst *member = inst_arg(construct, i);
    if (is_sibling(member, member, i) && parent_type(member) == construct->type) like = member;
  }
  if (!like) return fold_relaid_copy(m, construct);
  uint32_t cost = like->count > 2;
  uint32_t saved = 1;
  for (uint32_t i = 0; i < construct->count; i++) {
    if (is_sibling(inst_arg(construct, i), like, i)) saved += has_one_use(inst_arg(construct, i));
    else cost++;
  }
  if (cost >= saved && cost > (like->count > 2)) return NULL;
  Builder b = builder_before(m, construct);
  Inst *value = parent_of(&b, like);
  for (uint32_t i = 0; i < construct->count; i++)
    if (!is_sibling(inst_arg(construct, i), like, i))
      value = emit_instead(m, construct, OpCompositeInsert, OPERANDS(construct->operands[i], ID(value), WORD(i)));
  return value;
}

/* A run of inserts that sets every member, or starts from members that are at hand, is one construct. */
static Inst *rebuild(Module *m, Inst *insert) {
  uint64_t count = type_member_count(insert->type);
  if (!count || count > WIDEST_REBUILD) return NULL;
  Operand members[WIDEST_REBUILD];
  for (uint32_t i = 0; i < count; i++) members[i].def = NULL;
  uint32_t found = 0;
  Inst *base = insert;
  for (uint32_t steps = 0; found < count && steps < LONGEST_SEARCH && base->op == OpCompositeInsert && base->count == 3;
       steps++) {
    Operand *member = &members[inst_word(base, 2)];
    found += !member->def;
    if (!member->def) *member = base->operands[0];
    base = inst_arg(base, 1);
  }
  bool is_built = base->op == OpCompositeConstruct && base->count == count && has_one_use(base);
  bool is_constant_base = (is_constant(base) || is_undef(base)) && type_allows(m, base->type, ROLE_CONSTANT);
  if (found < count && !is_built && !(is_constant_base && found > 1)) return NULL;
  for (uint32_t i = 0; i < count; i++)
    if (!members[i].def) members[i] = ID(is_built ? inst_arg(base, i) : constant_member(m, base, i));
  return emit_instead(m, insert, OpCompositeConstruct, members, (uint32_t)count);
}

static Inst *fold_insert(Module *m, Inst *insert) {
  Inst *object = inst_arg(insert, 0);
  Inst *base = inst_arg(insert, 1);
  uint32_t depth = insert->count - 2U;
  if (!depth) return object->type == insert->type ? object : NULL;
  bool puts_back = object->op == OpCompositeExtract && object->count == depth + 1 &&
                   operands_equal(object->operands, insert->operands + 1, depth + 1);
  if (puts_back || is_any_value(m, object)) return base;
  bool overwrites = base->op == OpCompositeInsert && base->count >= insert->count &&
                    operands_equal(base->operands + 2, insert->operands + 2, depth);
  if (!overwrites) return insert->type->op == OpTypeVector ? fold_gather(m, insert) : rebuild(m, insert);
  Inst *shorter = emit_instead(m, insert, OpCompositeInsert, insert->operands, insert->count);
  inst_set_arg(m, shorter, 1, inst_arg(base, 1));
  return shorter;
}

Inst *fold_composite(Module *m, Inst *inst) {
  if (inst->op == OpCompositeExtract) return fold_extract(m, inst);
  if (inst->op == OpCompositeInsert) return fold_insert(m, inst);
  if (inst->type->op == OpTypeVector) return fold_gather(m, inst);
  return inst->op == OpCompositeConstruct ? fold_construct(m, inst) : NULL;
}
