/* What invocations do together: barriers, subgroup and workgroup operations, and derivatives. */
#include <math.h>

#include "eval/interpreter/machine.h"

typedef struct Group {
  Machine *machine;
  Thread *const *threads;
  uint32_t count;
  const Code *code;
  uint32_t first; /* The operand after the scope. */
} Group;

static Opcode operator_of(Opcode op) {
  switch (op) {
  case OpGroupNonUniformIAdd:
  case OpGroupIAdd:
  case OpGroupIAddNonUniformAMD: return OpIAdd;
  case OpGroupNonUniformFAdd:
  case OpGroupFAdd:
  case OpGroupFAddNonUniformAMD: return OpFAdd;
  case OpGroupNonUniformIMul:
  case OpGroupIMulKHR: return OpIMul;
  case OpGroupNonUniformFMul:
  case OpGroupFMulKHR: return OpFMul;
  case OpGroupNonUniformSMin:
  case OpGroupSMin:
  case OpGroupSMinNonUniformAMD: return GLSL_SMin;
  case OpGroupNonUniformUMin:
  case OpGroupUMin:
  case OpGroupUMinNonUniformAMD: return GLSL_UMin;
  case OpGroupNonUniformFMin:
  case OpGroupFMin:
  case OpGroupFMinNonUniformAMD: return GLSL_NMin;
  case OpGroupNonUniformSMax:
  case OpGroupSMax:
  case OpGroupSMaxNonUniformAMD: return GLSL_SMax;
  case OpGroupNonUniformUMax:
  case OpGroupUMax:
  case OpGroupUMaxNonUniformAMD: return GLSL_UMax;
  case OpGroupNonUniformFMax:
  case OpGroupFMax:
  case OpGroupFMaxNonUniformAMD: return GLSL_NMax;
  case OpGroupNonUniformBitwiseAnd:
  case OpGroupBitwiseAndKHR: return OpBitwiseAnd;
  case OpGroupNonUniformBitwiseOr:
  case OpGroupBitwiseOrKHR: return OpBitwiseOr;
  case OpGroupNonUniformBitwiseXor:
  case OpGroupBitwiseXorKHR: return OpBitwiseXor;
  case OpGroupNonUniformLogicalAnd:
  case OpGroupLogicalAndKHR: return OpLogicalAnd;
  case OpGroupNonUniformLogicalOr:
  case OpGroupLogicalOrKHR: return OpLogicalOr;
  case OpGroupNonUniformLogicalXor:
  case OpGroupLogicalXorKHR: return OpLogicalNotEqual;
  default: return OpNop;
  }
}

bool is_group_operation(Opcode op) {
  uint32_t effects = op_info(op)->effects;
  if (op == OpGroupAsyncCopy || op == OpGroupWaitEvents || op == OpGroupNonUniformBallotBitExtract) return true;
  return effects & EFFECT_CONVERGENT && effects != EFFECT_ALL;
}

static bool has_scope(const Code *code) { return code->count && operand_kind(code->inst, 0) == KindIdScope; }

bool spans_workgroup(const Thread *thread, const Code *code) {
  return has_scope(code) && arg_word(thread, code, 0) != ScopeSubgroup;
}

static Cell *operand(const Group *g, uint32_t who, uint32_t i) {
  return arg_cells(g->threads[who], g->code, g->first + i);
}
static Cell *result(const Group *g, uint32_t who) { return result_cells(g->threads[who], g->code); }
static bool is_active(const Group *g, uint64_t who) { return who < g->count && g->threads[who]; }

static uint32_t first_active(const Group *g) {
  uint32_t who = 0;
  while (!g->threads[who]) who++;
  return who;
}

static Cell identity_of(Opcode op, Shape shape) {
  uint64_t ones = low_bits(shape.width);
  switch (op) {
  case OpIMul: return (Cell){1};
  case OpFMul: return (Cell){float_to_bits(shape, 1)};
  case GLSL_SMin: return (Cell){ones >> 1};
  case GLSL_SMax: return (Cell){(ones >> 1) + 1};
  case GLSL_NMin: return (Cell){float_to_bits(shape, INFINITY)};
  case GLSL_NMax: return (Cell){float_to_bits(shape, -INFINITY)};
  case GLSL_UMin:
  case OpBitwiseAnd:
  case OpLogicalAnd: return (Cell){ones};
  default: return (Cell){0};
  }
}

/* Folds operand `value` over each cluster, in order. */
static void reduce(const Group *g, Opcode op, uint32_t how, uint32_t value, uint32_t cluster) {
  Shape shape = g->code->result.type->shape, lane = vector_shape(shape, 1);
  bool scans = how == GroupOperationInclusiveScan || how == GroupOperationExclusiveScan;
  for (uint32_t i = 0; i < shape.lanes; i++)
    for (uint32_t start = 0; start < g->count; start += cluster) {
      Cell total = identity_of(op, lane);
      uint32_t end = MIN(start + cluster, g->count);
      for (uint32_t who = start; who < end; who++) {
        if (!g->threads[who]) continue;
        Cell before = total;
        total = compute_lane(op, lane, total, operand(g, who, value)[i]);
        result(g, who)[i] = how == GroupOperationExclusiveScan ? before : total;
      }
      for (uint32_t who = start; who < end && !scans; who++)
        if (g->threads[who]) result(g, who)[i] = total;
    }
}

static void arithmetic(const Group *g) {
  uint32_t how = (uint32_t)operand(g, first_active(g), 0)->bits;
  if (how > GroupOperationClusteredReduce || (how == GroupOperationClusteredReduce && g->code->count < 4))
    unsupported(g->machine, g->code);
  uint64_t cluster = how == GroupOperationClusteredReduce ? operand(g, first_active(g), 2)->bits : g->count;
  reduce(g, operator_of(g->code->op), how, 1, (uint32_t)MIN(MAX(cluster, 1), g->count));
}

/* Whose value `who` takes. */
static uint64_t source_of(const Group *g, uint32_t who) {
  if (g->code->count == g->first + 1) return first_active(g);
  const Cell *cells = operand(g, who, 1);
  uint64_t n = cells->bits;
  if (cells->undefined) return UINT64_MAX;
  switch (g->code->op) {
  case OpGroupNonUniformShuffleXor:
  case OpSubgroupShuffleXorINTEL: return who ^ n;
  case OpGroupNonUniformShuffleUp: return who - n;
  case OpGroupNonUniformShuffleDown: return who + n;
  case OpGroupNonUniformQuadBroadcast: return n < 4 ? (who & ~3U) + n : UINT64_MAX;
  case OpGroupNonUniformQuadSwap: return who ^ (n + 1);
  case OpGroupNonUniformRotateKHR: {
    uint64_t mask = (g->code->count > 3 ? operand(g, who, 2)->bits : SUBGROUP_SIZE) - 1;
    return ((who + n) & mask) | (who & ~mask);
  }
  case OpGroupBroadcast:
    for (uint32_t i = 1, scale = 1; i < MIN(g->code->args[2].type->cells, 3); i++)
      n += cells[i].bits * (scale *= g->machine->launch.size[i - 1]);
    return n;
  default: return n;
  }
}

static void shuffle(const Group *g, uint32_t who) {
  uint64_t from = source_of(g, who);
  uint32_t cells = g->code->result.type->cells;
  if (is_active(g, from)) copy_cells(result(g, who), operand(g, (uint32_t)from, 0), cells);
  else fill_cells(result(g, who), UNDEFINED_CELL, cells);
}

static void ballot(const Group *g, uint32_t who) {
  Cell *words = result(g, who);
  fill_cells(words, (Cell){0}, g->code->result.type->cells);
  for (uint32_t other = 0; other < MIN(g->count, SUBGROUP_SIZE); other++) {
    if (!g->threads[other]) continue;
    words->bits |= operand(g, other, 0)->bits << other;
    words->undefined |= operand(g, other, 0)->undefined;
  }
}

static Cell all_equal(const Group *g) {
  Shape shape = g->code->args[g->first].type->shape;
  Cell equal = {1};
  for (uint32_t who = 0, first = first_active(g); who < g->count; who++)
    for (uint32_t i = 0; g->threads[who] && i < shape.lanes; i++) {
      Cell a = operand(g, who, 0)[i], b = operand(g, first, 0)[i];
      equal.bits &=
          shape_is_float(shape) ? float_from_bits(shape, a.bits) == float_from_bits(shape, b.bits) : a.bits == b.bits;
      equal.undefined |= a.undefined;
    }
  return equal;
}

static Cell read_ballot(const Group *g, uint32_t who) {
  Opcode op = g->code->op;
  Cell mask = *operand(g, who, op == OpGroupNonUniformBallotBitCount);
  if (op == OpGroupNonUniformInverseBallot || op == OpGroupNonUniformBallotBitExtract) {
    Cell index = op == OpGroupNonUniformInverseBallot ? (Cell){who} : *operand(g, who, 1);
    return (Cell){mask.bits >> index.bits % SUBGROUP_SIZE & 1,
                  .undefined = mask.undefined || index.undefined || index.bits >= SUBGROUP_SIZE};
  }
  if (op == OpGroupNonUniformBallotBitCount) {
    uint64_t how = operand(g, who, 0)->bits;
    if (how != GroupOperationReduce) mask.bits &= low_bits(who + (how == GroupOperationInclusiveScan));
    return compute_unary(OpBitCount, int_shape(32), int_shape(32), mask, NULL);
  }
  mask.undefined |= mask.bits == 0;
  Opcode find = op == OpGroupNonUniformBallotFindLSB ? GLSL_FindILsb : GLSL_FindUMsb;
  return compute_unary(find, int_shape(32), int_shape(32), mask, NULL);
}

static bool quad_is_whole(const Group *g, uint32_t who) {
  return is_active(g, who & ~3U) && is_active(g, (who & ~3U) + 1) && is_active(g, (who & ~3U) + 2) &&
         is_active(g, who | 3);
}

/* `axis` is 1 for x and 2 for y: the bit in which neighbours differ. */
static Cell difference(const Group *g, uint32_t who, uint32_t lane, uint32_t axis, bool fine) {
  uint32_t from = fine ? who & ~axis : who & ~3U;
  return compute_lane(OpFSub, vector_shape(g->code->result.type->shape, 1), operand(g, from | axis, 0)[lane],
                      operand(g, from, 0)[lane]);
}

static Cell derivative(const Group *g, uint32_t who, uint32_t lane) {
  Opcode op = g->code->op;
  Shape shape = vector_shape(g->code->result.type->shape, 1);
  bool fine = op == OpDPdxFine || op == OpDPdyFine || op == OpFwidthFine;
  if (!quad_is_whole(g, who)) return UNDEFINED_CELL;
  Cell dx = difference(g, who, lane, 1, fine), dy = difference(g, who, lane, 2, fine);
  if (op == OpDPdx || op == OpDPdxFine || op == OpDPdxCoarse) return dx;
  if (op == OpDPdy || op == OpDPdyFine || op == OpDPdyCoarse) return dy;
  return compute_lane(OpFAdd, shape, compute_unary(GLSL_FAbs, shape, shape, dx, NULL),
                      compute_unary(GLSL_FAbs, shape, shape, dy, NULL));
}

static void execute_one(const Group *g, uint32_t who) {
  uint32_t cells = g->code->result.type->cells;
  switch (g->code->op) {
  case OpControlBarrier:
  case OpGroupWaitEvents: break;
  case OpGroupAsyncCopy:
    if (who == first_active(g)) execute_memory(g->machine, g->threads[who], g->code);
    *result(g, who) = (Cell){0};
    break;
  case OpGroupNonUniformElect: *result(g, who) = (Cell){who == first_active(g)}; break;
  case OpGroupNonUniformAllEqual:
  case OpSubgroupAllEqualKHR: *result(g, who) = all_equal(g); break;
  case OpGroupNonUniformBallot:
  case OpSubgroupBallotKHR: ballot(g, who); break;
  case OpGroupNonUniformInverseBallot:
  case OpGroupNonUniformBallotBitExtract:
  case OpGroupNonUniformBallotBitCount:
  case OpGroupNonUniformBallotFindLSB:
  case OpGroupNonUniformBallotFindMSB: *result(g, who) = read_ballot(g, who); break;
  case OpGroupNonUniformBroadcast:
  case OpGroupNonUniformBroadcastFirst:
  case OpGroupNonUniformShuffle:
  case OpGroupNonUniformShuffleXor:
  case OpGroupNonUniformShuffleUp:
  case OpGroupNonUniformShuffleDown:
  case OpGroupNonUniformQuadBroadcast:
  case OpGroupNonUniformQuadSwap:
  case OpGroupNonUniformRotateKHR:
  case OpGroupBroadcast:
  case OpSubgroupFirstInvocationKHR:
  case OpSubgroupReadInvocationKHR:
  case OpSubgroupShuffleINTEL:
  case OpSubgroupShuffleXorINTEL: shuffle(g, who); break;
  default:
    if (op_is(g->code->op, TRAIT_DERIVATIVE)) {
      for (uint32_t lane = 0; lane < cells; lane++) result(g, who)[lane] = derivative(g, who, lane);
      break;
    }
    if (!takes_implicit_lod(g->code->op)) unsupported(g->machine, g->code);
    execute_image(g->machine, g->threads[who], g->code);
    if (!quad_is_whole(g, who)) fill_cells(result(g, who), UNDEFINED_CELL, cells);
  }
}

void execute_together(Machine *machine, Thread *const *threads, uint32_t count, const Code *code) {
  Group g = {machine, threads, count, code, has_scope(code)};
  machine->current = code;
  switch (code->op) {
  case OpGroupNonUniformAll:
  case OpGroupAll:
  case OpSubgroupAllKHR: reduce(&g, OpLogicalAnd, GroupOperationReduce, 0, count); return;
  case OpGroupNonUniformAny:
  case OpGroupAny:
  case OpSubgroupAnyKHR: reduce(&g, OpLogicalOr, GroupOperationReduce, 0, count); return;
  case OpGroupNonUniformQuadAllKHR: reduce(&g, OpLogicalAnd, GroupOperationReduce, 0, 4); return;
  case OpGroupNonUniformQuadAnyKHR: reduce(&g, OpLogicalOr, GroupOperationReduce, 0, 4); return;
  case OpCooperativeMatrixLoadKHR:
  case OpCooperativeMatrixStoreKHR:
  case OpCooperativeMatrixMulAddKHR: execute_cooperative(machine, threads, count, code); return;
  default: break;
  }
  if (operator_of(code->op) != OpNop) arithmetic(&g);
  else
    for (uint32_t who = 0; who < count; who++)
      if (threads[who]) execute_one(&g, who);
}
