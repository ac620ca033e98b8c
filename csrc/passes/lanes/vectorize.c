/* The vectorizer: finds rows of scalars worth packing, and hands them to pack.c.
 *
 * It looks first from above, at what gathers or reduces scalars, since whole trees go that way. Then it looks from
 * below, at like operations on the lanes of one vector, whose results are needed as scalars.
 */
#include "passes/lanes/lanes.h"
#include "passes/lanes/vectorizer.h"

enum { MOST_USERS = 8, MOST_EXTRACTS = 64 };

/* Constructs. */

static bool pack_run(Vectorizer *v, Inst *construct, uint32_t first, uint32_t count) {
  bool whole = count == construct->count;
  Request request = {.row_count = 1, .user = construct, .saving = whole, .needs_operation = true};
  for (request.rows[0].count = 0; request.rows[0].count < count; request.rows[0].count++)
    request.rows[0].lanes[request.rows[0].count] = inst_arg(construct, first + request.rows[0].count);
  if (!try_packing(v->packer, &request)) return false;
  if (whole) {
    inst_replace(v->m, construct, request.vectors[0]);
  } else {
    inst_set_arg(v->m, construct, first, request.vectors[0]);
    inst_remove_operands(v->m, construct, first + 1, count - 1);
  }
  sweep_after_packing(v->packer);
  return true;
}

static uint32_t run_length(const Vectorizer *v, const Inst *construct, uint32_t first) {
  const Inst *lane = inst_arg(construct, first);
  bool is_member = lane->op == OpCompositeExtract && lane->count > 2 && extracted_vector_type(lane);
  if (!is_member && !is_packable(v->m, lane)) return 1;
  uint32_t end = first + 1;
  for (; end < construct->count; end++) {
    const Inst *next = inst_arg(construct, end);
    if (next == inst_arg(construct, end - 1) || !(is_member ? from_one_place(lane, next) : are_alike(lane, next)))
      break;
  }
  return end - first == construct->count ? construct->count : MIN(end - first, COMMON_LANES);
}

static void pack_construct(Vectorizer *v, Inst *construct) {
  for (uint32_t first = 0; !inst_removed(construct) && first + 1 < construct->count; first++) {
    uint32_t count = run_length(v, construct, first);
    while (count > 1 && !pack_run(v, construct, first, count)) count = MIN(count - 1, COMMON_LANES);
  }
}

/* Vectors with one value in every lane. */

static Inst *splat_scalar(const Inst *vector) {
  if (vector->op != OpCompositeConstruct || vector->count != type_lanes(vector->type)) return NULL;
  for_each_arg(lane, vector)
    if (lane != inst_arg(vector, 0)) return NULL;
  return inst_arg(vector, 0);
}

static bool takes_scalar(const Module *m, const Operand *use) {
  const Inst *user = use->user;
  if (user->flags & INST_OPAQUE) return false;
  if (user->op == OpFMul) return inst_arg(user, 0) != inst_arg(user, 1) && type_scalar(user->type)->count == 1;
  return user->op == OpSelect && operand_index(use) == 0 && m->version >= SPIRV_VERSION(1, 4);
}

static void dissolve_splat(Module *m, Inst *splat, Inst *scalar) {
  if (!splat->uses) return;
  for_each_use(use, splat)
    if (!takes_scalar(m, use)) return;
  while (splat->uses) {
    Inst *user = splat->uses->user;
    Inst *other = inst_arg(user, !operand_index(splat->uses));
    if (user->op == OpSelect) inst_set_arg(m, user, 0, scalar);
    else inst_rewrite(m, user, OpVectorTimesScalar, OPERANDS(ID(other), ID(scalar)));
  }
  inst_remove(m, splat);
}

static void look_from_above(Vectorizer *v, Inst *inst) {
  if (inst->flags & INST_OPAQUE) return;
  if (inst->op == OpCompositeConstruct && inst->type->op == OpTypeVector) {
    if (splat_scalar(inst)) dissolve_splat(v->m, inst, splat_scalar(inst));
    else pack_construct(v, inst);
  } else if (inst->op != OpCompositeConstruct) {
    pack_reduction(v, inst);
  } else if (inst->type->op == OpTypeMatrix) {
    find_transpose(v, inst);
  }
}

/* From below. */

static int operand_affinity(const Inst *a, const Inst *b) {
  bool swap = is_better_swapped(a, b);
  int total = 0;
  for (uint32_t i = 0; i < a->count; i++) total += affinity(inst_arg(a, i), inst_arg(b, i ^ swap));
  return total;
}

/* The user of `extract` that is most like the first of `row`, and not in it yet. */
static Inst *best_partner(const Row *row, const Inst *extract) {
  const Inst *model = row->lanes[0];
  Inst *best = NULL;
  int best_score = 0;
  uint32_t seen = 0;
  for (const Operand *use = extract->uses; use && seen++ < MOST_USERS; use = use->next) {
    Inst *user = use->user;
    bool is_taken = false;
    for (uint32_t i = 0; i < row->count; i++) is_taken |= row->lanes[i] == user;
    if (is_taken || !are_alike(model, user)) continue;
    int score = operand_affinity(model, user);
    if (score <= best_score) continue;
    best = user;
    best_score = score;
  }
  return best;
}

/* Packs one row among the users of `extracts`, which are in order of lane. */
static bool pack_users(Vectorizer *v, Inst *const *extracts, uint32_t count) {
  uint32_t seen = 0;
  for (const Operand *use = extracts[0]->uses; use && seen++ < MOST_USERS; use = use->next) {
    if (use->user->op == OpPhi || !is_packable(v->m, use->user)) continue;
    Request request = {.rows = {{{use->user}, 1}}, .row_count = 1};
    Row *row = &request.rows[0];
    for (uint32_t i = 1; i < count; i++) {
      row->lanes[row->count] = best_partner(row, extracts[i]);
      row->count += row->lanes[row->count] != NULL;
    }
    if (row->count < 2 || (row->count > COMMON_LANES && row->count != 8 && row->count != 16) ||
        !try_packing(v->packer, &request))
      continue;
    sweep_after_packing(v->packer);
    vec_push(v->scratch, &v->composites, request.vectors[0]);
    return true;
  }
  return false;
}

static bool pack_some_users(Vectorizer *v, Inst *const *by_lane) {
  Inst *extracts[MAX_VECTOR_LANES];
  uint32_t count = 0;
  for (uint32_t i = 0; i < MAX_VECTOR_LANES; i++)
    if (by_lane[i] && by_lane[i]->uses) extracts[count++] = by_lane[i];
  for (uint32_t first = 0; first + 1 < count; first++)
    if (pack_users(v, extracts + first, count - first)) return true;
  return false;
}

/* `composite` is a vector, or may hold some. */
static void look_from_below(Vectorizer *v, const Inst *composite) {
  Inst *extracts[MOST_EXTRACTS];
  uint32_t count = 0;
  for (const Operand *use = composite->uses; use && count < MOST_EXTRACTS; use = use->next)
    if (use->user->op == OpCompositeExtract && extracted_vector_type(use->user)) extracts[count++] = use->user;
  for (uint32_t i = 0; i + 1 < count; i++) {
    const Inst *leader = extracts[i];
    if (!leader || inst_removed(leader)) continue;
    Inst *by_lane[MAX_VECTOR_LANES] = {0};
    for (uint32_t j = i; j < count; j++) {
      if (!extracts[j] || !from_one_place(leader, extracts[j])) continue;
      if (extracts[j]->uses) by_lane[extracted_lane(extracts[j])] = extracts[j];
      extracts[j] = NULL;
    }
    while (pack_some_users(v, by_lane)) {
    }
  }
}

static void note_composite(Vectorizer *v, Inst *value) {
  if (value->parent && value->uses->next && map_add(v->noted, value)) vec_push(v->scratch, &v->composites, value);
}

/* Notes the block's seeds, and the values that it extracts from. Returns how many accesses go through a chain. */
static uint32_t survey(Vectorizer *v, const Block *block) {
  uint32_t accesses = 0;
  for (Inst *inst = block->body.first; inst; inst = inst->next) {
    switch (inst->op) {
    case OpLoad:
    case OpStore: accesses += inst_is(inst_arg(inst, 0), TRAIT_ACCESS_CHAIN); break;
    case OpCompositeExtract: note_composite(v, inst_arg(inst, 0)); break;
    case OpCompositeConstruct:
    case OpFAdd:
    case OpLogicalOr:
    case OpLogicalAnd: vec_push(v->scratch, &v->seeds, inst); break;
    default: break;
    }
  }
  return accesses;
}

static void vectorize_function(Vectorizer *v, Function *fn) {
  v->composites.count = 0;
  for_each_block(block, fn) {
    uint32_t seeds = v->seeds.count;
    uint64_t edits = v->m->edits;
    if (survey(v, block) > 1) merge_lane_accesses(v->m, v->scratch, block);
    if (v->m->edits == edits) continue;
    v->seeds.count = seeds;
    survey(v, block);
  }
  uint64_t edits = v->m->edits;
  while (v->seeds.count) {
    Inst *seed = vec_pop(&v->seeds);
    if (!inst_removed(seed)) look_from_above(v, seed);
  }
  if (v->m->edits != edits)
    for_each_block(block, fn) survey(v, block);
  v->seeds.count = 0;
  for (uint32_t i = 0; i < v->composites.count; i++) look_from_below(v, v->composites.items[i]);
}

void vectorize(Module *m, PassCall *call) {
  (void)call;
  Vectorizer v = {.m = m, .scratch = scratch_open(m), .controls = float_controls(m)};
  v.noted = map_new(v.scratch);
  v.packer = packer_new(m, v.scratch);
  for_each_function(fn, m) vectorize_function(&v, fn);
  scratch_close(v.scratch);
}
