/* Trees of one operation that become OpAny, OpAll, OpDot or OpMatrixTimesVector. The last two promise no order of
 * additions and may fuse them, so they need the freedom to regroup.
 */
#include "passes/lanes/vectorizer.h"

typedef struct Reduction {
  Inst *parts[2 * COMMON_LANES]; /* The instructions that it consists of, the root first. */
  uint32_t part_count;
  Row terms;
} Reduction;

static bool is_part_of(const Inst *value, Opcode op, const Inst *root) {
  return value->op == op && value->parent == root->parent && has_one_use(value) && !(value->flags & INST_OPAQUE);
}

/* False if there are more terms than a vector has lanes. */
static bool find_terms(Reduction *r, Inst *root) {
  r->parts[0] = root;
  r->part_count = 1;
  r->terms.count = 0;
  for (uint32_t i = 0; i < r->part_count; i++) {
    for_each_arg(arg, r->parts[i]) {
      if (!is_part_of(arg, inst_op(root), root)) r->terms.lanes[r->terms.count++] = arg;
      else if (r->part_count + 1 == COMMON_LANES) return false;
      else r->parts[r->part_count++] = arg;
    }
  }
  return true;
}

/* The lane that a value is probably computed from. */
static uint32_t likely_lane(const Inst *value, uint32_t depth) {
  if (value->op == OpCompositeExtract) return extracted_lane(value);
  if (value->op == OpVectorTimesScalar && depth) return likely_lane(inst_arg(value, 1), depth - 1);
  uint32_t lane = UINT32_MAX;
  for (uint32_t i = 0; depth && lane == UINT32_MAX && inst_is(value, TRAIT_LANEWISE) && i < value->count; i++)
    lane = likely_lane(inst_arg(value, i), depth - 1);
  return lane;
}

static void sort_by_lane(Row *row) {
  for (uint32_t i = 1; i < row->count; i++) {
    for (uint32_t j = i; j && likely_lane(row->lanes[j], 3) < likely_lane(row->lanes[j - 1], 3); j--) {
      Inst *moved = row->lanes[j];
      row->lanes[j] = row->lanes[j - 1];
      row->lanes[j - 1] = moved;
    }
  }
}

static bool try_reducing(Vectorizer *v, const Reduction *r, Request *request) {
  request->user = r->parts[0];
  request->absorbed = r->parts;
  request->absorbed_count = r->part_count;
  request->saving += (int)r->part_count - 1;
  return try_packing(v->packer, request);
}

static void reduce(Vectorizer *v, const Reduction *r, Opcode op, Inst *first, Inst *second) {
  inst_rewrite(v->m, r->parts[0], op, (Operand[]){ID(first), ID(second)}, second ? 2 : 1);
  for (uint32_t i = 1; i < r->part_count; i++) inst_remove(v->m, r->parts[i]);
  sweep_after_packing(v->packer);
}

static void pack_logic(Vectorizer *v, const Reduction *r) {
  Request request = {.rows = {r->terms}, .row_count = 1, .needs_operation = true};
  if (try_reducing(v, r, &request))
    reduce(v, r, r->parts[0]->op == OpLogicalOr ? OpAny : OpAll, request.vectors[0], NULL);
}

static bool may_regroup(Vectorizer *v, const Inst *inst, const Inst *root) {
  uint32_t needed = FPFastMathModeAllowReassoc | FPFastMathModeAllowContract;
  if ((float_freedoms(&v->controls, inst) & needed) != needed || !decorations_equal(inst, root)) return false;
  if (!v->knows_invariants) mark_invariant_feeders(v->m);
  v->knows_invariants = true;
  return !must_stay_exact(inst);
}

/* Makes the terms parts of the reduction, if they are all such products. */
static bool absorb_products(Vectorizer *v, Reduction *r, Opcode op) {
  for (uint32_t i = 0; i < r->terms.count; i++) {
    Inst *product = r->terms.lanes[i];
    if (!is_part_of(product, op, r->parts[0]) || !may_regroup(v, product, r->parts[0])) return false;
    r->parts[r->part_count++] = product;
  }
  return true;
}

static void pack_dot(Vectorizer *v, const Reduction *r) {
  Request request = {.rows = {{.count = r->terms.count}, {.count = r->terms.count}}, .row_count = 2};
  for (uint32_t i = 0; i < r->terms.count; i++) {
    bool swap = is_better_swapped(r->terms.lanes[0], r->terms.lanes[i]);
    request.rows[0].lanes[i] = inst_arg(r->terms.lanes[i], swap);
    request.rows[1].lanes[i] = inst_arg(r->terms.lanes[i], !swap);
  }
  if (try_reducing(v, r, &request)) reduce(v, r, OpDot, request.vectors[0], request.vectors[1]);
}

/* The value whose members, in order, `row` consists of; or NULL. */
static Inst *whole_of(const Row *row) {
  for (uint32_t i = 0; i < row->count; i++) {
    const Inst *member = row->lanes[i];
    if (!from_one_place(member, row->lanes[0]) || member->count != 2 || extracted_lane(member) != i) return NULL;
  }
  Inst *whole = inst_arg(row->lanes[0], 0);
  return type_member_count(whole->type) == row->count ? whole : NULL;
}

static void sum_lanes(Vectorizer *v, const Reduction *r) {
  Inst *product = whole_of(&r->terms);
  if (product && product->op == OpFMul && may_regroup(v, product, r->parts[0]))
    reduce(v, r, OpDot, inst_arg(product, 0), inst_arg(product, 1));
}

static void pack_matrix_product(Vectorizer *v, const Reduction *r) {
  Module *m = v->m;
  Inst *root = r->parts[0];
  Row columns = {.count = r->terms.count};
  Request request = {.rows = {columns}, .row_count = 1};
  for (uint32_t i = 0; i < columns.count; i++) {
    columns.lanes[i] = inst_arg(r->terms.lanes[i], 0);
    request.rows[0].lanes[i] = inst_arg(r->terms.lanes[i], 1);
  }
  Inst *matrix = whole_of(&columns);
  if (matrix && matrix->type->op != OpTypeMatrix) matrix = NULL;
  request.saving = matrix ? 0 : -1;
  if (!try_reducing(v, r, &request)) return;
  if (!matrix) {
    Builder b = builder_before(m, root);
    Inst *type = intern(m, OpTypeMatrix, NULL, OPERANDS(ID(root->type), WORD(columns.count)));
    matrix = emit_ids(&b, OpCompositeConstruct, type, columns.lanes, columns.count);
  }
  reduce(v, r, OpMatrixTimesVector, matrix, request.vectors[0]);
}

static void pack_sum(Vectorizer *v, Reduction *r) {
  Inst *type = r->parts[0]->type;
  for (uint32_t i = 1; i < r->part_count; i++)
    if (!may_regroup(v, r->parts[i], r->parts[0])) return;
  if (type->op == OpTypeVector) {
    if (v->m->structured && type_lanes(type) <= COMMON_LANES && absorb_products(v, r, OpVectorTimesScalar))
      pack_matrix_product(v, r);
  } else if (r->terms.lanes[0]->op == OpCompositeExtract) {
    sum_lanes(v, r);
  } else if (absorb_products(v, r, OpFMul)) {
    pack_dot(v, r);
  }
}

void pack_reduction(Vectorizer *v, Inst *root) {
  bool is_sum = root->op == OpFAdd && type_is_float(root->type) && may_regroup(v, root, root);
  Reduction r;
  if (!(is_sum || root->type->op == OpTypeBool) || !find_terms(&r, root)) return;
  sort_by_lane(&r.terms);
  if (is_sum) pack_sum(v, &r);
  else pack_logic(v, &r);
}
