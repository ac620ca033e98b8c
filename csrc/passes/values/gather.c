/* However a vector was put together, finds where each lane comes from and the one instruction that gathers them best:
 * none, a shuffle of two vectors, a construct, or an insert.
 *
 * A rewrite only ever reads earlier values than the old instruction did, or moves up that list of forms, so it ends.
 */
#include "passes/values/fold.h"

enum { MOST_LANES = 16, DEEPEST_SEARCH = 20 };

/* A lane as a scalar, as a lane of a vector, as both, or as neither if it is undefined. */
typedef struct Lane {
  Inst *scalar, *vector;
  uint32_t index;
} Lane;

typedef struct Gather {
  Module *m;
  Inst *inst;
  uint32_t count;
  Lane lanes[MOST_LANES];
} Gather;

static bool is_undefined(const Lane *lane) { return !lane->scalar && !lane->vector; }
static bool is_known(const Lane *lane) { return is_constant(lane->vector ? lane->vector : lane->scalar); }

static Lane scalar_lane(Inst *scalar) {
  if (is_undef(scalar)) return (Lane){0};
  bool is_lane =
      scalar->op == OpCompositeExtract && scalar->count == 2 && inst_arg(scalar, 0)->type->op == OpTypeVector;
  return is_lane ? (Lane){scalar, inst_arg(scalar, 0), inst_word(scalar, 1)} : (Lane){scalar};
}

/* Looks through `depth` instructions, and through any run of inserts. */
static Lane find_lane(Inst *vector, uint32_t index, uint32_t depth) {
  for (uint32_t steps = 0; depth && steps < DEEPEST_SEARCH && !(vector->flags & INST_OPAQUE); steps++) {
    if (vector->op == OpCompositeInsert && vector->count == 3) {
      if (inst_word(vector, 2) == index) return scalar_lane(inst_arg(vector, 0));
      vector = inst_arg(vector, 1);
      depth -= depth == 1 || vector->op != OpCompositeInsert;
    } else if (vector->op == OpVectorShuffle) {
      index = inst_word(vector, 2 + index);
      if (index == UINT32_MAX) return (Lane){0};
      uint32_t first_lanes = type_lanes(inst_arg(vector, 0)->type);
      vector = inst_arg(vector, index >= first_lanes);
      index -= index >= first_lanes ? first_lanes : 0;
      depth--;
    } else if (vector->op == OpCompositeConstruct) {
      uint32_t i = 0;
      for (; index >= type_lanes(inst_arg(vector, i)->type); i++) index -= type_lanes(inst_arg(vector, i)->type);
      vector = inst_arg(vector, i);
      if (vector->type->op != OpTypeVector) return scalar_lane(vector);
      depth--;
    } else {
      break;
    }
  }
  return is_undef(vector) ? (Lane){0} : (Lane){NULL, vector, index};
}

static Inst *lane_scalar(const Gather *g, const Lane *lane) {
  if (is_undefined(lane)) return make_undef(g->m, type_scalar(g->inst->type));
  /* An extract from a constant may not have been folded yet. */
  return lane->vector && is_constant(lane->vector) ? constant_member(g->m, lane->vector, lane->index) : lane->scalar;
}

/* The vector that has the most lanes already in place, and how many are not. */
static Inst *find_base(const Gather *g, uint32_t *misplaced) {
  Inst *best = NULL;
  *misplaced = g->count;
  for (uint32_t i = 0; i < g->count; i++) {
    Inst *vector = g->lanes[i].vector;
    if (!vector || vector == best || vector->type != g->inst->type) continue;
    uint32_t others = 0;
    for (uint32_t j = 0; j < g->count; j++)
      others += !is_undefined(&g->lanes[j]) && (g->lanes[j].vector != vector || g->lanes[j].index != j);
    if (others >= *misplaced) continue;
    best = vector;
    *misplaced = others;
  }
  return best;
}

/* The lanes that are constants, in place, with the others filled in alike. */
static Inst *constant_lanes(const Gather *g, const Lane *any) {
  Inst *members[MOST_LANES];
  for (uint32_t i = 0; i < g->count; i++) {
    const Lane *lane = &g->lanes[i];
    members[i] = lane_scalar(g, !is_undefined(lane) && is_known(lane) ? lane : any);
  }
  return make_composite(g->m, g->inst->type, members, g->count);
}

/* The instruction itself if it has that form already. */
static Inst *settle(const Gather *g, Opcode op, const Operand *operands, uint32_t count) {
  Inst *inst = g->inst;
  bool same = inst->op == op && inst->count == count && operands_equal(inst->operands, operands, count);
  return same ? inst : emit_instead(g->m, inst, op, operands, count);
}

static bool is_whole_vector(const Gather *g, uint32_t at) {
  const Inst *vector = g->lanes[at].vector;
  if (!vector || at + type_lanes(vector->type) > g->count) return false;
  for (uint32_t i = 0; i < type_lanes(vector->type); i++)
    if (g->lanes[at + i].vector != vector || g->lanes[at + i].index != i) return false;
  return true;
}

/* With `strictly`, only if no extract is kept alive for it. */
static Inst *as_construct(const Gather *g, bool strictly) {
  for (uint32_t i = 0; i < g->count; i++) {
    const Lane *lane = &g->lanes[i];
    if (is_whole_vector(g, i)) i += type_lanes(lane->vector->type) - 1;
    else if (lane->vector && !is_constant(lane->vector) && (strictly || !lane->scalar)) return NULL;
  }
  Operand operands[MOST_LANES];
  uint32_t count = 0;
  for (uint32_t i = 0; i < g->count;) {
    Inst *piece = is_whole_vector(g, i) ? g->lanes[i].vector : lane_scalar(g, &g->lanes[i]);
    operands[count++] = ID(piece);
    i += type_lanes(piece->type);
  }
  return settle(g, OpCompositeConstruct, operands, count);
}

static Inst *as_shuffle(const Gather *g) {
  Inst *sources[2] = {NULL, NULL};
  const Lane *constant = NULL;
  for (uint32_t i = 0; i < g->count; i++) {
    const Lane *lane = &g->lanes[i];
    if (is_undefined(lane) || (lane->vector && (lane->vector == sources[0] || lane->vector == sources[1]))) continue;
    if (is_known(lane)) constant = lane;
    else if (!lane->vector || sources[1]) return NULL;
    else sources[sources[0] != NULL] = lane->vector;
  }
  if (constant && sources[1]) return NULL;
  if (constant) sources[1] = constant_lanes(g, constant);
  Operand operands[2 + MOST_LANES];
  operands[0] = ID(sources[0]);
  operands[1] = ID(sources[1] ? sources[1] : sources[0]);
  uint32_t first_lanes = type_lanes(sources[0]->type);
  for (uint32_t i = 0; i < g->count; i++) {
    const Lane *lane = &g->lanes[i];
    if (is_undefined(lane)) operands[2 + i] = WORD(0);
    else if (is_known(lane)) operands[2 + i] = WORD(first_lanes + i);
    else operands[2 + i] = WORD(lane->index + (lane->vector == sources[0] ? 0 : first_lanes));
  }
  return settle(g, OpVectorShuffle, operands, 2 + g->count);
}

static Inst *as_insert(const Gather *g, Inst *base) {
  for (uint32_t i = 0; i < g->count; i++) {
    const Lane *lane = &g->lanes[i];
    if (is_undefined(lane) || (lane->vector == base && lane->index == i)) continue;
    if (!lane->scalar && !is_constant(lane->vector)) return NULL;
    return settle(g, OpCompositeInsert, OPERANDS(ID(lane_scalar(g, lane)), ID(base), WORD(i)));
  }
  return NULL;
}

static Inst *best_form(const Gather *g) {
  const Lane *any = NULL;
  bool all_known = true;
  for (uint32_t i = 0; i < g->count; i++) {
    if (is_undefined(&g->lanes[i])) {
      if (g->m->may_hold_poison) return NULL; /* See is_any_value. */
      continue;
    }
    any = &g->lanes[i];
    all_known = all_known && is_known(any);
  }
  if (!any) return make_undef(g->m, g->inst->type);
  if (all_known) return constant_lanes(g, any);
  uint32_t misplaced;
  Inst *base = find_base(g, &misplaced);
  if (!misplaced) return base;
  Inst *form = as_construct(g, true);
  if (!form) form = as_shuffle(g);
  if (!form && misplaced == 1) form = as_insert(g, base);
  return form ? form : as_construct(g, false);
}

/* Neighbouring lanes that are extracted from up to two vectors just for this construct take one shuffle instead. */
static Inst *shuffle_run(Module *m, Inst *construct) {
  for (uint32_t first = 0; first + 1 < construct->count; first++) {
    Gather run = {m};
    Inst *sources[2] = {NULL, NULL};
    Operand operands[2 + MOST_LANES];
    for (; first + run.count < construct->count; run.count++) {
      Inst *scalar = inst_arg(construct, first + run.count);
      Lane lane = scalar->type->op == OpTypeVector ? (Lane){0} : scalar_lane(scalar);
      if (!lane.vector || !has_one_use(scalar)) break;
      uint32_t which = sources[0] && sources[0] != lane.vector;
      if (sources[which] && sources[which] != lane.vector) break;
      sources[which] = lane.vector;
      operands[2 + run.count] = WORD(lane.index + (which ? type_lanes(sources[0]->type) : 0));
    }
    if (run.count < 2 || run.count > 4 || run.count == construct->count) continue;
    operands[0] = ID(sources[0]);
    operands[1] = ID(sources[1] ? sources[1] : sources[0]);
    Builder b = builder_before(m, construct);
    Inst *piece =
        emit(&b, OpVectorShuffle, type_vector(m, type_scalar(construct->type), run.count), operands, 2 + run.count);
    Inst *shorter = emit_instead(m, construct, OpCompositeConstruct, construct->operands, construct->count);
    inst_set_arg(m, shorter, first, piece);
    inst_remove_operands(m, shorter, first + 1, run.count - 1);
    return shorter;
  }
  return NULL;
}

/* Whether no lane of it can be traced any further. */
static bool is_origin(const Inst *value) {
  return value->op != OpCompositeExtract && value->op != OpCompositeConstruct && value->op != OpVectorShuffle &&
         value->op != OpCompositeInsert && !is_undef(value) && (value->parent || value->type->op != OpTypeVector);
}

static bool is_plain_swizzle(const Inst *shuffle) {
  const Inst *source = inst_arg(shuffle, 0);
  uint32_t lanes = type_lanes(source->type), count = shuffle->count - 2U;
  if (source != inst_arg(shuffle, 1) || !is_origin(source)) return false;
  for (uint32_t i = 0; i < count; i++)
    if (inst_word(shuffle, 2 + i) >= lanes) return false;
  return count < lanes || inst_word(shuffle, 2) != 0;
}

/* Most gather what was computed, and are as simple as can be. */
static bool is_plain(const Inst *inst) {
  if (inst->op == OpVectorShuffle) return is_plain_swizzle(inst);
  bool computed = false;
  for_each_arg(arg, inst) {
    if (!is_origin(arg)) return false;
    computed |= !is_constant(arg);
  }
  return computed && inst->count > 1 && (inst->op == OpCompositeConstruct || inst_arg(inst, 0)->parent);
}

Inst *fold_gather(Module *m, Inst *inst) {
  if (is_plain(inst)) return NULL;
  Gather g;
  g.m = m;
  g.inst = inst;
  g.count = type_lanes(inst->type);
  if (g.count > MOST_LANES || !type_allows(m, inst->type, ROLE_CONSTANT)) return NULL;
  for (uint32_t depth = 3; depth; depth--) {
    for (uint32_t i = 0; i < g.count; i++) g.lanes[i] = find_lane(inst, i, depth);
    Inst *form = best_form(&g);
    if (form && form != inst) return form;
    if (form) break;
  }
  return inst->op == OpCompositeConstruct ? shuffle_run(m, inst) : NULL;
}
