/* Instructions that choose among lanes without computing on them. */
#include "eval/step.h"

static void move_lane(Step *s, Value *result, uint32_t to, const Value *from, uint32_t lane) {
  if (lane_undefined(from, lane)) undefined_lane(s);
  put_lane(s, result, to, from->lanes[lane]);
}

static bool move_lanes(Step *s, Value *result, uint32_t to, const Value *from, uint32_t first, uint32_t count) {
  if (to + count > result->shape.lanes || first + count > from->shape.lanes) return false;
  result->undefined &= (uint16_t) ~(low_bits(count) << to);
  for (uint32_t i = 0; i < count; i++) move_lane(s, result, to + i, from, first + i);
  return true;
}

/* The first lane that literal indices name, or VALUE_LANES. */
static uint32_t first_lane(Shape shape, const Value *indices, uint32_t count) {
  uint32_t first = 0, size = shape.lanes;
  if (count > (shape.columns ? 2U : 1U)) return VALUE_LANES;
  for (uint32_t i = 0; i < count; i++) {
    uint32_t members = i == 0 && shape.columns ? shape.columns : size;
    if (indices[i].lanes[0] >= members) return VALUE_LANES;
    size /= members;
    first += (uint32_t)indices[i].lanes[0] * size;
  }
  return first;
}

static bool construct(Step *s, uint32_t count, Value *result) {
  uint32_t done = 0;
  for (uint32_t i = 0; i < count; i++) {
    if (!move_lanes(s, result, done, &s->args[i], 0, s->args[i].shape.lanes)) return false;
    done += s->args[i].shape.lanes;
  }
  return done == s->out.lanes;
}

static bool shuffle(Step *s, uint32_t count, Value *result) {
  if (count != s->out.lanes + 2U) return false;
  for (uint32_t i = 0; i < s->out.lanes; i++) {
    uint64_t pick = s->args[2 + i].lanes[0];
    if (pick == UINT32_MAX) put_lane(s, result, i, undefined_lane(s));
    else if (pick < s->in.lanes) move_lane(s, result, i, &s->args[0], (uint32_t)pick);
    else if (pick - s->in.lanes < s->args[1].shape.lanes)
      move_lane(s, result, i, &s->args[1], (uint32_t)pick - s->in.lanes);
    else return false;
  }
  return true;
}

static bool shuffle_by_mask(Step *s, uint32_t sources, Value *result) {
  const Value *mask = &s->args[sources];
  if (mask->shape.lanes != s->out.lanes || s->args[sources - 1].shape.lanes != s->in.lanes) return false;
  for (uint32_t i = 0; i < s->out.lanes; i++) {
    uint32_t pick = (uint32_t)(mask->lanes[i] % (sources * s->in.lanes));
    if (lane_undefined(mask, i)) undefined_lane(s);
    move_lane(s, result, i, &s->args[pick / s->in.lanes], pick % s->in.lanes);
  }
  return true;
}

static bool access_dynamic(Step *s, const Value *index, Value *result) {
  if (index->undefined || index->lanes[0] >= s->in.lanes) {
    for (uint32_t i = 0; i < s->out.lanes; i++) put_lane(s, result, i, trap(s));
    return true;
  }
  uint32_t lane = (uint32_t)index->lanes[0];
  if (s->op == OpVectorExtractDynamic) return move_lanes(s, result, 0, s->args, lane, s->out.lanes);
  return move_lanes(s, result, 0, s->args, 0, s->out.lanes) && move_lanes(s, result, lane, &s->args[1], 0, 1);
}

/* OpenCL's select looks only at the top bit of a vector's lanes. */
static bool choose(Step *s, const Value *condition, const Value *yes, const Value *no, Value *result) {
  bool scalar = condition->shape.lanes == 1;
  if (yes->shape.lanes != s->out.lanes || no->shape.lanes != s->out.lanes) return false;
  if (!scalar && condition->shape.lanes != s->out.lanes) return false;
  for (uint32_t i = 0; i < s->out.lanes; i++) {
    bool taken = scalar ? condition->lanes[0] != 0 : condition->lanes[i] >> (condition->shape.width - 1);
    bool alike = yes->lanes[i] == no->lanes[i] && !lane_undefined(taken ? no : yes, i);
    if (lane_undefined(condition, scalar ? 0 : i) && !alike) undefined_lane(s);
    move_lane(s, result, i, taken ? yes : no, i);
  }
  return true;
}

/* Any if `decisive` is 1, and All if it is 0. */
static bool quantify(Step *s, uint64_t decisive, Value *result) {
  bool found = false;
  for (uint32_t i = 0; i < s->in.lanes; i++) found |= s->args->lanes[i] == decisive && !lane_undefined(s->args, i);
  if (!found && s->args->undefined) undefined_lane(s);
  put_lane(s, result, 0, found ? decisive : !decisive);
  return s->out.lanes == 1;
}

static bool transpose(Step *s, Value *result) {
  uint32_t columns = s->in.columns, rows = s->out.columns;
  if (s->in.lanes != s->out.lanes || columns * rows != s->in.lanes) return false;
  for (uint32_t i = 0; i < s->out.lanes; i++) move_lane(s, result, i, s->args, i % columns * rows + i / columns);
  return true;
}

bool evaluate_movement(Step *s, uint32_t count, Value *result) {
  const Value *x = s->args;
  uint32_t lanes = s->out.lanes;
  switch (s->op) {
  case OpCompositeConstruct: return construct(s, count, result);
  case OpCompositeConstructReplicateEXT:
    for (uint32_t i = 0; i < lanes; i++) move_lane(s, result, i, x, i % s->in.lanes);
    return true;
  case OpCompositeExtract: return move_lanes(s, result, 0, x, first_lane(s->in, x + 1, count - 1), lanes);
  case OpCompositeInsert:
    return move_lanes(s, result, 0, &x[1], 0, lanes) &&
           move_lanes(s, result, first_lane(s->out, x + 2, count - 2), x, 0, s->in.lanes);
  case OpVectorShuffle: return shuffle(s, count, result);
  case OpenCL_shuffle:
  case OpenCL_shuffle2: return shuffle_by_mask(s, count - 1, result);
  case OpVectorExtractDynamic:
  case OpVectorInsertDynamic: return access_dynamic(s, &x[count - 1], result);
  case OpSelect: return choose(s, &x[0], &x[1], &x[2], result);
  case OpenCL_select: return choose(s, &x[2], &x[1], &x[0], result);
  case OpAny:
  case OpAll: return quantify(s, s->op == OpAny, result);
  case OpTranspose: return transpose(s, result);
  default: return move_lanes(s, result, 0, x, 0, lanes);
  }
}
