/* A matrix that is put together, lane by lane, with other vectors as its rows is the transpose of those. Slang unpacks
 * every matrix in a buffer that way.
 */
#include "passes/lanes/vectorizer.h"

enum { DEEPEST_TRACE = 6 };

/* Lane `index` of `value`, or if that is a scalar, of the vector within an aggregate that it was extracted from. */
typedef struct Origin {
  Inst *value;
  uint32_t index;
} Origin;

static bool moves_lanes(const Inst *inst) {
  if (inst->flags & INST_OPAQUE || !inst->parent) return false;
  if (inst->op == OpCompositeExtract) return extracted_vector_type(inst) != NULL;
  if (inst->op != OpCompositeConstruct && inst->op != OpVectorShuffle) return false;
  for_each_arg(arg, inst)
    if (arg->type->op == OpTypeVectorIdEXT) return false;
  return inst->type->op == OpTypeVector;
}

static Origin step_back(Origin at) {
  const Inst *inst = at.value;
  if (inst->op == OpCompositeExtract) return (Origin){inst_arg(inst, 0), extracted_lane(inst)};
  uint32_t index = inst->op == OpVectorShuffle ? inst_word(inst, 2 + at.index) : at.index;
  for_each_arg(part, inst) {
    if (index < type_lanes(part->type)) return (Origin){part, index};
    index -= type_lanes(part->type);
  }
  return (Origin){0};
}

/* It has no value if the lane comes from no vector. */
static Origin trace(Origin at) {
  for (uint32_t steps = 0; at.value && steps < DEEPEST_TRACE && moves_lanes(at.value); steps++) {
    if (at.value->op == OpCompositeExtract && at.value->count > 2) return (Origin){at.value, extracted_lane(at.value)};
    at = step_back(at);
  }
  return at.value && at.value->type->op == OpTypeVector ? at : (Origin){0};
}

static bool is_member(Origin origin) { return origin.value->type->op != OpTypeVector; }

static Inst *source_type(Origin origin) {
  return is_member(origin) ? extracted_vector_type(origin.value) : origin.value->type;
}

/* False unless row `row` of `matrix` is the first lanes of one vector. */
static bool find_row(const Inst *matrix, uint32_t row, Origin *source) {
  for (uint32_t column = 0; column < matrix->count; column++) {
    Origin origin = trace((Origin){inst_arg(matrix, column), row});
    if (!origin.value || origin.index != column) return false;
    if (!column) *source = origin;
    if (origin.value != source->value && !(is_member(origin) && from_one_place(origin.value, source->value)))
      return false;
  }
  return true;
}

static bool serves_only(const Inst *value, const Inst *user) {
  const Operand *second = value->uses->next;
  return value->uses->user == user && (!second || (second->user == user && !second->next));
}

/* Lists `inst` and the moves of lanes that serve it alone, users first. */
static void list_moves(Vectorizer *v, Inst *inst, uint32_t depth, InstVec *moves) {
  vec_push(v->scratch, moves, inst);
  for (uint32_t i = 0; depth && i < inst->count; i++) {
    Inst *arg = inst_arg(inst, i);
    if (arg && (!i || arg != inst_arg(inst, i - 1)) && moves_lanes(arg) && serves_only(arg, inst))
      list_moves(v, arg, depth - 1, moves);
  }
}

static Inst *emit_row(Builder *b, Origin source, Inst *type) {
  Inst *vector = source.value;
  if (is_member(source))
    vector = emit(b, OpCompositeExtract, source_type(source), vector->operands, vector->count - 1U);
  if (vector->type == type) return vector;
  const Operand operands[] = {ID(vector), ID(vector), WORD(0), WORD(1), WORD(2), WORD(3)};
  return emit(b, OpVectorShuffle, type, operands, 2 + type_lanes(type));
}

void find_transpose(Vectorizer *v, Inst *matrix) {
  Module *m = v->m;
  uint32_t rows = type_lanes(inst_arg(matrix->type, 0));
  Origin sources[COMMON_LANES] = {{0}};
  uint32_t cost = 2;
  for (uint32_t row = 0; row < rows; row++) {
    if (!find_row(matrix, row, &sources[row])) return;
    cost += is_member(sources[row]) + (type_lanes(source_type(sources[row])) != matrix->count);
  }
  InstVec moves = {0};
  list_moves(v, matrix, DEEPEST_TRACE - 1, &moves);
  if (cost >= moves.count) return;

  Builder b = builder_before(m, matrix);
  Inst *row_type = type_vector(m, type_scalar(inst_arg(matrix->type, 0)), matrix->count);
  Inst *vectors[COMMON_LANES];
  for (uint32_t row = 0; row < rows; row++) vectors[row] = emit_row(&b, sources[row], row_type);
  Inst *type = intern(m, OpTypeMatrix, NULL, OPERANDS(ID(row_type), WORD(rows)));
  Inst *flipped = emit_ids(&b, OpCompositeConstruct, type, vectors, rows);
  copy_value_decorations(m, flipped, matrix);
  inst_rewrite(m, matrix, OpTranspose, OPERANDS(ID(flipped)));
  for (uint32_t i = 1; i < moves.count; i++)
    if (!moves.items[i]->uses) inst_remove(m, moves.items[i]);
}
