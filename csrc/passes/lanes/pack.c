/* A packed operation stands as early as its operands allow, but no earlier than its first scalar. Its scalars become
 * extracts at that point, so a row is left alone if one of them is used before that.
 */
#include "passes/lanes/pack.h"

#include <string.h>

#include "analysis/effects.h"

enum { MOST_OPERATIONS = 32, MOST_CHILDREN = 6, MOST_USES = 24, MOST_RETRIES = 3 };

typedef enum NodeKind {
  NODE_OPERATION,
  NODE_CONSTANT,
  NODE_SCALAR,  /* The same in every lane, where the operation takes a scalar. */
  NODE_SHUFFLE, /* Lanes of one vector and constants, or of two vectors. */
  NODE_MEMBER,  /* Lanes of one vector within a struct, array or matrix. */
  NODE_GATHER,
} NodeKind;

typedef struct Node {
  NodeKind kind;
  Row row;
  struct Node *children[MOST_CHILDREN];
  uint32_t child_count;
  uint32_t parents;
  Inst *sources[2];
  Inst *at; /* An operation goes before this. */
  Inst *vector;
} Node;

struct Packer {
  Module *m;
  Arena *scratch;
  VEC(Node *) nodes; /* Those past `used` are spare. */
  uint32_t used, operations;
  Node absorbed;     /* The owner of what the request absorbs. */
  NodeMap *owners;   /* The operation that each packed scalar belongs to. */
  NodeMap *released; /* For an extract, how many of its uses go away. */
  InstVec refused;   /* The first lanes of rows that turned out not to work. */
  bool single_uses_only;
  InstVec leftovers;
};

Packer *packer_new(Module *m, Arena *scratch) {
  Packer *p = NEW(scratch, Packer, 1);
  p->m = m;
  p->scratch = scratch;
  p->owners = map_new(scratch);
  p->released = map_new(scratch);
  return p;
}

static bool is_plain_scalar(Module *m, Inst *type) {
  bool is_scalar = type->op == OpTypeBool || type->op == OpTypeInt || (type->op == OpTypeFloat && type->count == 1);
  return is_scalar && (type_width(type) % 32 == 0 || type_allows(m, type, ROLE_CONSTANT));
}

bool is_packable(Module *m, const Inst *inst) {
  if (!inst_block(inst) || !inst->type || inst->flags & INST_OPAQUE || !is_plain_scalar(m, inst->type)) return false;
  if (inst->op == OpPhi) return phi_count(inst) <= MOST_CHILDREN;
  if (!(inst_is(inst, TRAIT_LANEWISE) || inst->op == OpBitcast) || inst->op == OpCopyObject) return false;
  if (op_info(inst_op(inst))->effects & ~EFFECT_UNSAFE || has_decoration(inst, DecorationFPRoundingMode)) return false;
  for_each_arg(arg, inst)
    if (!is_plain_scalar(m, arg->type)) return false;
  return true;
}

/* A bit field's offset and count are scalars, whatever the result. */
static bool must_be_scalar(const Inst *inst, uint32_t i) {
  return (inst->op == OpBitFieldInsert || inst->op == OpBitFieldSExtract || inst->op == OpBitFieldUExtract) &&
         i + 2 >= inst->count;
}

bool are_alike(const Inst *a, const Inst *b) {
  if (a->op != b->op || a->type != b->type || a->parent != b->parent || a->count != b->count) return false;
  for (uint32_t i = 0; i < a->count; i++) {
    if (must_be_scalar(a, i) ? inst_arg(a, i) != inst_arg(b, i) : inst_arg(a, i)->type != inst_arg(b, i)->type)
      return false;
  }
  return !((a->flags | b->flags) & INST_DECORATED) || (!(b->flags & INST_OPAQUE) && decorations_equal(a, b));
}

static bool is_known(const Inst *value) { return is_constant(value) || is_undef(value); }

bool from_one_place(const Inst *a, const Inst *b) {
  return a->op == OpCompositeExtract && b->op == a->op && a->count == b->count &&
         operands_equal(a->operands, b->operands, a->count - 1U);
}

int affinity(const Inst *a, const Inst *b) {
  if (a->type != b->type) return 0;
  if (a == b || (is_known(a) && is_known(b)) || from_one_place(a, b)) return 2;
  return a->op == b->op && a->parent == b->parent;
}

bool is_better_swapped(const Inst *model, const Inst *inst) {
  if (!inst_is(inst, TRAIT_COMMUTATIVE) || inst_arg(inst, 0)->type != inst_arg(inst, 1)->type) return false;
  return affinity(inst_arg(model, 0), inst_arg(inst, 1)) + affinity(inst_arg(model, 1), inst_arg(inst, 0)) >
         affinity(inst_arg(model, 0), inst_arg(inst, 0)) + affinity(inst_arg(model, 1), inst_arg(inst, 1));
}

/* Planning. */

static Node *new_node(Packer *p, const Row *row) {
  if (p->used == p->nodes.count) vec_push(p->scratch, &p->nodes, NEW(p->scratch, Node, 1));
  Node *node = p->nodes.items[p->used++];
  *node = (Node){.kind = NODE_GATHER, .row = *row, .parents = 1};
  return node;
}

static uint32_t count_uses(const Inst *inst, uint32_t most) {
  uint32_t count = 0;
  for (const Operand *use = inst->uses; use && count <= most; use = use->next) count++;
  return count;
}

static bool is_uniform(const Row *row) {
  for (uint32_t i = 1; i < row->count; i++)
    if (row->lanes[i] != row->lanes[0]) return false;
  return true;
}

static bool can_be_operation(const Packer *p, const Row *row) {
  if (p->operations == MOST_OPERATIONS || !is_packable(p->m, row->lanes[0])) return false;
  for (uint32_t i = 0; i < p->refused.count; i++)
    if (p->refused.items[i] == row->lanes[0]) return false;
  uint32_t most_uses = p->single_uses_only ? 1 : MOST_USES;
  for (uint32_t i = 0; i < row->count; i++) {
    const Inst *lane = row->lanes[i];
    if (!are_alike(row->lanes[0], lane) || map_get(p->owners, lane) || count_uses(lane, most_uses) > most_uses)
      return false;
    for (uint32_t j = 0; j < i; j++)
      if (row->lanes[j] == lane) return false;
  }
  return true;
}

Inst *extracted_vector_type(const Inst *extract) {
  Inst *type = inst_arg(extract, 0)->type;
  for (uint32_t i = 1; type && i + 1 < extract->count; i++) type = type_member(type, inst_word(extract, i));
  return type && type->op == OpTypeVector ? type : NULL;
}

static bool is_member_row(const Row *row) {
  for (uint32_t i = 0; i < row->count; i++)
    if (!from_one_place(row->lanes[0], row->lanes[i])) return false;
  return row->lanes[0]->count > 2 && extracted_vector_type(row->lanes[0]);
}

static NodeKind classify_leaf(Node *node) {
  bool has_constants = false;
  if (is_member_row(&node->row)) return NODE_MEMBER;
  for (uint32_t i = 0; i < node->row.count; i++) {
    const Inst *lane = node->row.lanes[i];
    has_constants |= is_known(lane);
    if (is_known(lane)) continue;
    if (!is_lane_extract(lane) || lane->flags & INST_OPAQUE || !lane->parent) return NODE_GATHER;
    Inst **source = &node->sources[node->sources[0] && node->sources[0] != inst_arg(lane, 0)];
    if (*source && *source != inst_arg(lane, 0)) return NODE_GATHER;
    *source = inst_arg(lane, 0);
  }
  if (!node->sources[0]) return NODE_CONSTANT;
  return has_constants && node->sources[1] ? NODE_GATHER : NODE_SHUFFLE;
}

static void operand_rows(const Row *row, Row *operands, uint32_t count) {
  const Inst *first = row->lanes[0];
  for (uint32_t lane = 0; lane < row->count; lane++) {
    const Inst *inst = row->lanes[lane];
    bool swap = is_better_swapped(first, inst);
    for (uint32_t i = 0; i < count; i++) {
      operands[i].count = row->count;
      operands[i].lanes[lane] = inst->op == OpPhi ? phi_input(inst, phi_block(first, i)) : inst_arg(inst, i ^ swap);
    }
  }
}

static bool may_be_scalar(const Packer *p, const Node *node, uint32_t i) {
  const Inst *first = node->row.lanes[0];
  if (first->op == OpFMul) return i == 0 || node->children[0]->kind != NODE_SCALAR;
  return first->op == OpSelect && i == 0 && p->m->version >= SPIRV_VERSION(1, 4);
}

static Node *plan_row(Packer *p, const Row *row);

static void plan_operation(Packer *p, Node *node) {
  const Inst *first = node->row.lanes[0];
  node->kind = NODE_OPERATION;
  node->child_count = first->op == OpPhi ? phi_count(first) : first->count;
  p->operations++;
  for (uint32_t i = 0; i < node->row.count; i++) map_put(p->owners, node->row.lanes[i], node);
  Row operands[MOST_CHILDREN];
  operand_rows(&node->row, operands, node->child_count);
  for (uint32_t i = 0; i < node->child_count; i++) {
    const Row *row = &operands[i];
    if (must_be_scalar(first, i) || (is_uniform(row) && !is_known(row->lanes[0]) && may_be_scalar(p, node, i))) {
      node->children[i] = new_node(p, row);
      node->children[i]->kind = NODE_SCALAR;
    } else {
      node->children[i] = plan_row(p, row);
    }
  }
}

static Node *plan_row(Packer *p, const Row *row) {
  Node *node = map_get(p->owners, row->lanes[0]);
  if (node && node->row.count == row->count && memcmp(node->row.lanes, row->lanes, row->count * sizeof(Inst *)) == 0) {
    node->parents++;
    return node;
  }
  node = new_node(p, row);
  if (can_be_operation(p, row)) plan_operation(p, node);
  else node->kind = classify_leaf(node);
  return node;
}

/* Placing. */

static Inst *later(Inst *a, Inst *b) { return b->parent == a->parent && inst_precedes(a, b) ? b : a; }

static Inst *after_definition(Inst *at, const Inst *value) {
  return value && value->parent == at->parent ? later(at, skip_debug(value->next)) : at;
}

static Inst *place_of(Node *node) {
  if (node->at) return node->at;
  Inst *first = node->row.lanes[0];
  bool is_unsafe = op_info(inst_op(first))->effects & EFFECT_UNSAFE;
  Inst *at = first;
  for (uint32_t i = 1; i < node->row.count; i++)
    if (inst_precedes(at, node->row.lanes[i]) == is_unsafe) at = node->row.lanes[i];
  for (uint32_t i = 0; first->op != OpPhi && i < node->child_count; i++) {
    Node *child = node->children[i];
    if (child->kind == NODE_OPERATION) at = later(at, place_of(child));
    else if (child->kind == NODE_SHUFFLE)
      at = after_definition(after_definition(at, child->sources[0]), child->sources[1]);
    else if (child->kind == NODE_MEMBER) at = after_definition(at, inst_arg(child->row.lanes[0], 0));
    else
      for (uint32_t lane = 0; lane < child->row.count; lane++) at = after_definition(at, child->row.lanes[lane]);
  }
  return node->at = at;
}

static bool is_used_too_early(const Packer *p, Node *node) {
  const Inst *at = place_of(node);
  for (uint32_t i = 0; i < node->row.count; i++) {
    for_each_use(use, node->row.lanes[i]) {
      const Inst *user = use->user;
      if (user->parent == at->parent && user->op != OpPhi && !map_get(p->owners, user) && inst_precedes(user, at))
        return true;
    }
  }
  return false;
}

/* An operation that cannot be packed where it is, or one of whose scalars the plan itself still needs. */
static const Node *find_obstacle(const Packer *p) {
  for (uint32_t i = 0; i < p->used; i++) {
    Node *node = p->nodes.items[i];
    if (node->kind == NODE_OPERATION && is_used_too_early(p, node)) return node;
    for (uint32_t lane = 0; node->kind != NODE_OPERATION && lane < node->row.count; lane++)
      if (map_get(p->owners, node->row.lanes[lane])) return map_get(p->owners, node->row.lanes[lane]);
  }
  return NULL;
}

/* Pricing. */

static bool is_in_place(const Row *row, const Inst *vector_type) {
  for (uint32_t i = 0; i < row->count; i++)
    if (row->lanes[i]->op != OpCompositeExtract || extracted_lane(row->lanes[i]) != i) return false;
  return type_lanes(vector_type) == row->count;
}

static bool needs_shuffle(const Node *node) {
  if (node->kind == NODE_MEMBER) return !is_in_place(&node->row, extracted_vector_type(node->row.lanes[0]));
  return node->sources[1] || !is_in_place(&node->row, node->sources[0]->type);
}

static int extracts_released(Packer *p, const Node *node) {
  int count = 0;
  for (uint32_t i = 0; i < node->row.count; i++) {
    const Inst *lane = node->row.lanes[i];
    if (lane->op != OpCompositeExtract) continue;
    uint32_t released = (uint32_t)++map_slot(p->released, lane)->number;
    count += count_uses(lane, released) == released;
  }
  return count;
}

static int node_saving(Packer *p, const Node *node) {
  int saving = -1;
  switch (node->kind) {
  case NODE_OPERATION:
    for (uint32_t i = 0; i < node->row.count; i++)
      saving += count_uses(node->row.lanes[i], node->parents) <= node->parents;
    return saving;
  case NODE_MEMBER: return extracts_released(p, node) - needs_shuffle(node) - 1;
  case NODE_SHUFFLE: return extracts_released(p, node) - needs_shuffle(node);
  case NODE_GATHER: return -1;
  default: return 0;
  }
}

static bool pays(Packer *p, const Request *request, Node *const *roots) {
  if (request->needs_operation && roots[0]->kind == NODE_GATHER) return false;
  if (!request->user && roots[0]->kind != NODE_OPERATION) return false;
  int saving = request->saving;
  map_clear(p->released);
  for (uint32_t i = 0; i < p->used; i++) saving += node_saving(p, p->nodes.items[i]);
  return saving > 0;
}

static bool plan(Packer *p, const Request *request, Node **roots) {
  for (uint32_t retries = 0;; retries++) {
    p->used = p->operations = 0;
    map_clear(p->owners);
    for (uint32_t i = 0; i < request->absorbed_count; i++) map_put(p->owners, request->absorbed[i], &p->absorbed);
    for (uint32_t i = 0; i < request->row_count; i++) roots[i] = plan_row(p, &request->rows[i]);
    roots[0]->parents -= !request->user;
    if (!pays(p, request, roots)) return false;
    const Node *obstacle = find_obstacle(p);
    if (!obstacle) return true;
    if (retries == MOST_RETRIES || obstacle == &p->absorbed) return false;
    vec_push(p->scratch, &p->refused, obstacle->row.lanes[0]);
  }
}

/* Emitting. */

static Inst *row_type(Module *m, const Row *row) { return type_vector(m, row->lanes[0]->type, row->count); }

/* The constants of `row` in their places, with one of them in the others. */
static Inst *constant_row(Module *m, const Row *row) {
  Inst *filler = NULL;
  Inst *members[MAX_VECTOR_LANES];
  for (uint32_t i = 0; i < row->count; i++)
    if (is_constant(row->lanes[i])) filler = row->lanes[i];
  if (!filler) return make_undef(m, row_type(m, row));
  for (uint32_t i = 0; i < row->count; i++) members[i] = is_constant(row->lanes[i]) ? row->lanes[i] : filler;
  return make_composite(m, row_type(m, row), members, row->count);
}

static Inst *emit_shuffle(Builder *b, const Node *node, Inst *source) {
  if (!needs_shuffle(node)) return source;
  Operand operands[2 + MAX_VECTOR_LANES] = {ID(source), ID(node->sources[1] ? node->sources[1] : source)};
  for (uint32_t i = 0; i < node->row.count; i++) {
    const Inst *lane = node->row.lanes[i];
    bool from_second = is_known(lane) || inst_arg(lane, 0) == node->sources[1];
    if (is_known(lane)) operands[1] = ID(constant_row(b->module, &node->row));
    operands[2 + i] = WORD((is_known(lane) ? i : extracted_lane(lane)) + (from_second ? type_lanes(source->type) : 0));
  }
  return emit(b, OpVectorShuffle, row_type(b->module, &node->row), operands, 2 + node->row.count);
}

static Inst *emit_node(Packer *p, Node *node, Builder *b);

static void inherit(Module *m, const Node *node) {
  copy_decorations(m, node->vector, node->row.lanes[0]);
  for (uint32_t i = 0; i < node->row.count; i++)
    node->vector->flags |= node->row.lanes[i]->flags & INST_FEEDS_INVARIANT;
}

static void emit_phi(Packer *p, Node *node) {
  Module *m = p->m;
  const Inst *first = node->row.lanes[0];
  node->vector = add_phi(m, inst_block(first), row_type(m, &node->row), node->child_count);
  for (uint32_t i = 0; i < node->child_count; i++) {
    Builder end = builder_at_end(m, phi_block(first, i));
    phi_add_input(m, node->vector, emit_node(p, node->children[i], &end), phi_block(first, i));
  }
  inherit(m, node);
}

static void emit_operation(Packer *p, Node *node) {
  Module *m = p->m;
  const Inst *first = node->row.lanes[0];
  Builder b = builder_before(m, node->at);
  b.position = first->position;
  Inst *args[MOST_CHILDREN] = {0};
  for (uint32_t i = 0; i < node->child_count; i++) {
    args[i] = emit_node(p, node->children[i], &b);
    if (node->vector) return; /* A phi among its operands has needed it already. */
  }
  Inst *type = row_type(m, &node->row);
  if (first->op == OpFMul && args[0]->type != type)
    node->vector = EMIT(&b, OpVectorTimesScalar, type, ID(args[1]), ID(args[0]));
  else if (first->op == OpFMul && args[1]->type != type)
    node->vector = emit_ids(&b, OpVectorTimesScalar, type, args, 2);
  else node->vector = emit_ids(&b, inst_op(first), type, args, node->child_count);
  inherit(m, node);
}

/* An operation has a place of its own; anything else goes where `b` is. */
static Inst *emit_node(Packer *p, Node *node, Builder *b) {
  if (node->vector) return node->vector;
  Inst *first = node->row.lanes[0];
  switch (node->kind) {
  case NODE_OPERATION: (first->op == OpPhi ? emit_phi : emit_operation)(p, node); break;
  case NODE_CONSTANT: node->vector = constant_row(p->m, &node->row); break;
  case NODE_SCALAR: node->vector = first; break;
  case NODE_SHUFFLE: node->vector = emit_shuffle(b, node, node->sources[0]); break;
  case NODE_MEMBER:
    node->vector = emit_shuffle(
        b, node, emit(b, OpCompositeExtract, extracted_vector_type(first), first->operands, first->count - 1U));
    break;
  case NODE_GATHER:
    node->vector = emit_ids(b, OpCompositeConstruct, row_type(p->m, &node->row), node->row.lanes, node->row.count);
  }
  return node->vector;
}

static void retire_scalars(Packer *p, const Node *node) {
  Module *m = p->m;
  for (uint32_t i = node->row.count; i-- > 0;) {
    Inst *lane = node->row.lanes[i];
    if (node->kind == NODE_OPERATION) {
      Builder b = builder_after(m, node->vector);
      Inst *extract = EMIT(&b, OpCompositeExtract, lane->type, ID(node->vector), WORD(i));
      if (lane->flags & INST_RELAXED) decorate(m, extract, WHOLE, DecorationRelaxedPrecision, NULL, 0);
      inst_replace(m, lane, extract);
      lane = extract;
    }
    if (lane->op == OpCompositeExtract) vec_push(p->scratch, &p->leftovers, lane);
  }
}

bool try_packing(Packer *p, Request *request) {
  Node *roots[2] = {NULL, NULL};
  p->refused.count = 0;
  p->single_uses_only = false;
  if (!plan(p, request, roots)) {
    p->single_uses_only = true;
    if (p->operations < 2 || !plan(p, request, roots)) return false;
  }
  Builder b = builder_before(p->m, request->user ? request->user : request->rows[0].lanes[0]);
  for (uint32_t i = 0; i < request->row_count; i++) request->vectors[i] = emit_node(p, roots[i], &b);
  for (uint32_t i = 0; i < p->used; i++) retire_scalars(p, p->nodes.items[i]);
  return true;
}

void sweep_after_packing(Packer *p) {
  while (p->leftovers.count) {
    Inst *extract = vec_pop(&p->leftovers);
    if (!extract->uses && !(extract->flags & INST_OPAQUE)) inst_remove(p->m, extract);
  }
}
