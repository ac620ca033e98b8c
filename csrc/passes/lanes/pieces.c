#include "passes/lanes/pieces.h"

#include "analysis/verify.h"

typedef struct Taken {
  Inst *last; /* What was emitted last for this vector; the next may need it. */
  struct {
    Inst *lane, *fragment;
  } from[]; /* By first lane. */
} Taken;

Pieces pieces_open(Module *m, Function *fn) {
  Arena *scratch = scratch_open(m);
  return (Pieces){m, fn, scratch, map_new(scratch)};
}

void mark_tentative(Pieces *p, Inst *inst) { vec_push(p->scratch, &p->tentative, inst); }

Inst *join_pieces(Pieces *p, Builder *b, Inst *type, Inst *const *parts, uint32_t count) {
  if (count == 1) return parts[0];
  Inst *whole = emit_ids(b, OpCompositeConstruct, type, parts, count);
  mark_tentative(p, whole);
  return whole;
}

static Inst *constant_piece(Module *m, Inst *constant, uint32_t first, uint32_t count) {
  Inst *type = type_vector(m, type_scalar(constant->type), count);
  if (is_undef(constant)) return make_undef(m, type);
  Inst *lanes[MAX_VECTOR_LANES];
  for (uint32_t i = 0; i < count; i++) lanes[i] = constant_member(m, constant, first + i);
  return count == 1 ? lanes[0] : make_composite(m, type, lanes, count);
}

static Taken *taken_from(Pieces *p, Inst *vector) {
  Taken *taken = map_get(p->taken, vector);
  if (taken) return taken;
  taken = arena_zalloc(p->scratch, sizeof *taken + type_lanes(vector->type) * sizeof taken->from[0]);
  taken->last = inst_block(vector) ? vector : NULL;
  map_put(p->taken, vector, taken);
  vec_push(p->scratch, &p->sources, vector);
  return taken;
}

static bool is_joined(const Inst *vector) {
  if (vector->op != OpCompositeConstruct || vector->count < 2) return false;
  for_each_arg(part, vector)
    if (part->type->op == OpTypeVectorIdEXT) return false;
  return true;
}

static Inst *take(Pieces *p, Inst *vector, uint32_t first, uint32_t count) {
  Module *m = p->module;
  Taken *taken = taken_from(p, vector);
  Inst **slot = count == 1 ? &taken->from[first].lane : &taken->from[first].fragment;
  if (*slot && type_lanes((*slot)->type) == count) return *slot;

  Operand operands[2 + MAX_VECTOR_LANES] = {ID(vector), count == 1 ? WORD(first) : ID(vector)};
  Opcode op = count == 1 ? OpCompositeExtract : is_joined(vector) ? OpCompositeConstruct : OpVectorShuffle;
  for (uint32_t i = 0; count > 1 && i < count; i++) {
    if (op == OpVectorShuffle) operands[2 + i] = WORD(first + i);
    else operands[i] = ID(piece_of(p, vector, first + i, 1));
  }
  Builder b = taken->last ? builder_after(m, taken->last) : builder_at_start(m, entry_block(p->fn));
  Inst *type = type_vector(m, type_scalar(vector->type), count);
  Inst *piece = emit(&b, op, type, operands, op == OpVectorShuffle ? 2 + count : MAX(count, 2));
  if (vector->flags & INST_RELAXED) decorate(m, piece, WHOLE, DecorationRelaxedPrecision, NULL, 0);
  if (vector->flags & INST_NON_UNIFORM) decorate(m, piece, WHOLE, DecorationNonUniform, NULL, 0);
  mark_tentative(p, piece);
  return *slot = taken->last = piece;
}

Inst *piece_of(Pieces *p, Inst *vector, uint32_t first, uint32_t count) {
  if (count == type_lanes(vector->type)) return vector;
  if (is_constant(vector) || is_undef(vector)) return constant_piece(p->module, vector, first, count);
  if (vector->op == OpCompositeConstructReplicateEXT && count == 1) return inst_arg(vector, 0);
  if (is_joined(vector)) {
    uint32_t start = 0;
    for_each_arg(part, vector) {
      uint32_t end = start + type_lanes(part->type);
      if (first >= start && first + count <= end) return piece_of(p, part, first - start, count);
      start = end;
    }
  }
  return take(p, vector, first, count);
}

/* The extracts that the function already had give way to those that stand at the definition. */
static void share_extracts(Pieces *p, Inst *vector) {
  const Taken *taken = map_get(p->taken, vector);
  if (inst_removed(vector) || !vector->parent) return;
  for_each_use(use, vector) {
    Inst *user = use->user;
    if (user->op != OpCompositeExtract || user->flags & INST_OPAQUE) continue;
    Inst *lane = taken->from[inst_word(user, 1)].lane;
    if (lane && lane->uses) inst_replace(p->module, user, lane);
  }
}

/* A source variable that held the vector is told of each lane instead. */
static void describe_lanes(Module *m, Inst *whole) {
  if (whole->type->op != OpTypeVector || whole->count != type_lanes(whole->type)) return;
  for (Operand *mention = first_mention(whole); mention;) {
    Inst *note = mention->user;
    while (mention && mention->user == note) mention = mention->next;
    if (debug_op(note) != ShaderDebug_DebugValue || inst_arg(note, 1) != whole) continue;
    Builder b = builder_before(m, note);
    for (uint32_t i = 0; i < whole->count; i++) {
      Inst *lane = emit(&b, inst_op(note), note->type, note->operands, note->count);
      inst_set_arg(m, lane, 1, inst_arg(whole, i));
      inst_add_operand(m, lane, ID(make_u32(m, i)));
    }
    inst_remove(m, note);
  }
}

static bool only_moves_lanes(const Inst *inst) {
  return inst_block(inst) && !(inst->flags & INST_OPAQUE) &&
         (inst->op == OpCompositeConstruct || inst->op == OpCompositeConstructReplicateEXT ||
          inst->op == OpCompositeExtract || inst->op == OpVectorShuffle);
}

static void remove_unused(Pieces *p) {
  while (p->tentative.count) {
    Inst *inst = vec_pop(&p->tentative);
    if (inst_removed(inst) || inst->uses || !only_moves_lanes(inst)) continue;
    for_each_arg(arg, inst) mark_tentative(p, arg);
    if (inst->op == OpCompositeConstruct) describe_lanes(p->module, inst);
    inst_remove(p->module, inst);
  }
}

void pieces_close(Pieces *p) {
  remove_unused(p);
  for (uint32_t i = 0; i < p->sources.count; i++) share_extracts(p, p->sources.items[i]);
  scratch_close(p->scratch);
}
