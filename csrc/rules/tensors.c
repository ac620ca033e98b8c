/* Each rule yields an existing tensor, or one operator that reads from further up, so they terminate. */
#include "rules/tensors.h"

#include "rules/expression.h"
#include "rules/state.h"
#include "support/bits.h"

enum { MAX_RANK = 8 };

/* A shape or a permutation. */
typedef struct List {
  uint64_t items[MAX_RANK];
  uint32_t count;
} List;

static bool read_list(const Inst *constant, uint64_t count, List *list) {
  bool is_spelled = constant->op == OpConstantComposite && constant->count == count;
  if (count > MAX_RANK ||
      !(is_spelled || constant->op == OpConstantNull || constant->op == OpConstantCompositeReplicateEXT))
    return false;
  *list = (List){.count = (uint32_t)count};
  for (uint32_t i = 0; i < count && constant->count; i++)
    if (!constant_bits(inst_arg(constant, is_spelled ? i : 0), &list->items[i])) return false;
  return true;
}

static bool read_shape(const Inst *tensor, List *shape) {
  const Inst *type = tensor->type;
  uint64_t rank;
  return type && type->op == OpTypeTensorARM && type->count == 3 && constant_bits(inst_arg(type, 1), &rank) &&
         read_list(inst_arg(type, 2), rank, shape);
}

/* The permutation of a TRANSPOSE, and the shape of its input. */
static bool read_transpose(const Inst *transpose, List *order, List *shape) {
  if (!read_shape(inst_arg(transpose, 1), shape) || !read_list(inst_arg(transpose, 0), shape->count, order))
    return false;
  uint64_t seen = 0;
  for (uint32_t i = 0; i < order->count; i++) seen |= order->items[i] < order->count ? 1U << order->items[i] : 0;
  return seen == low_bits(order->count);
}

/* Whether the elements stay in their order, because only axes of length 1 move. */
static bool keeps_layout(const List *order, const List *shape) {
  uint64_t next = 0;
  for (uint32_t i = 0; i < order->count; i++) {
    if (shape->items[order->items[i]] == 1) continue;
    if (order->items[i] < next) return false;
    next = order->items[i];
  }
  return true;
}

static bool is_plain(const Inst *inst, Opcode op) { return inst->op == op && !(inst->flags & INST_OPAQUE); }

/* The input of an operator that only gives the same elements another shape, or NULL. */
static Inst *reshaped_input(const Inst *inst) {
  List order;
  List shape;
  if (is_plain(inst, TOSA_RESHAPE)) return inst_arg(inst, 0);
  if (is_plain(inst, TOSA_TRANSPOSE) && read_transpose(inst, &order, &shape) && keeps_layout(&order, &shape))
    return inst_arg(inst, 1);
  return NULL;
}

/* `input`, if it has the type of `inst` and that fixes its shape. */
static Inst *if_same_shape(const Inst *inst, Inst *input) {
  List shape;
  return input && input->type == inst->type && read_shape(input, &shape) ? input : NULL;
}

static bool is_filled_with(const Inst *inst, uint32_t i, double number) {
  Form form;
  uint64_t bits;
  uint64_t wanted;
  return uniform_lanes(&inst->operands[i], &form, &bits) &&
         number_to_lane((Number){.is_real = true, .real = number}, form, &wanted) && bits == wanted;
}

/* The operand, of `first` and the next, that the other one leaves as it is. */
static Inst *beside_identity(const Inst *inst, uint32_t first, double identity) {
  if (is_filled_with(inst, first + 1, identity)) return inst_arg(inst, first);
  return is_filled_with(inst, first, identity) ? inst_arg(inst, first + 1) : NULL;
}

static bool has_unit_axis(const Inst *inst) {
  List shape;
  uint64_t axis;
  return read_shape(inst_arg(inst, inst->count - 1U), &shape) && constant_bits(inst_arg(inst, 0), &axis) &&
         axis < shape.count && shape.items[axis] == 1;
}

static Inst *if_repeated(const Inst *inst, uint32_t first) {
  return inst_arg(inst, first) == inst_arg(inst, first + 1) ? inst_arg(inst, first) : NULL;
}

/* What `inst` gives back unchanged, provided that it neither broadcasts nor changes the shape. */
static Inst *unchanged_input(const Inst *inst) {
  uint8_t kind = lane_form(inst->type).kind;
  bool exact = kind == FORM_INT || kind == FORM_BOOL;
  Inst *last = inst->count ? inst_arg(inst, inst->count - 1U) : NULL;
  switch (inst->op) {
  case TOSA_RESHAPE:
  case TOSA_TRANSPOSE: return reshaped_input(inst);
  case TOSA_SLICE:
  case TOSA_TILE:
  case TOSA_PAD:
  case TOSA_CAST: return inst_arg(inst, 0);
  case TOSA_CONCAT: return inst->count == 2 ? last : NULL;
  case TOSA_REVERSE: return has_unit_axis(inst) ? last : NULL;
  case TOSA_SELECT:
    return is_filled_with(inst, 0, 1) ? inst_arg(inst, 1) : is_filled_with(inst, 0, 0) ? last : if_repeated(inst, 1);
  case TOSA_ADD: return beside_identity(inst, 0, -0.0);
  case TOSA_SUB: return is_filled_with(inst, 1, 0) ? inst_arg(inst, 0) : NULL;
  case TOSA_MUL: return is_filled_with(inst, 2, 0) ? beside_identity(inst, 0, 1) : NULL;
  default: break;
  }
  /* On floats, these choose what becomes of a NaN or of a zero's sign. */
  if (!exact) return NULL;
  switch (inst->op) {
  case TOSA_REDUCE_ALL:
  case TOSA_REDUCE_ANY:
  case TOSA_REDUCE_MAX:
  case TOSA_REDUCE_MIN:
  case TOSA_REDUCE_SUM: return has_unit_axis(inst) ? last : NULL;
  case TOSA_MAXIMUM:
  case TOSA_MINIMUM: return if_repeated(inst, 1);
  case TOSA_INTDIV: return is_filled_with(inst, 1, 1) ? inst_arg(inst, 0) : NULL;
  case TOSA_LOGICAL_LEFT_SHIFT:
  case TOSA_LOGICAL_RIGHT_SHIFT: return is_filled_with(inst, 1, 0) ? inst_arg(inst, 0) : NULL;
  case TOSA_ARITHMETIC_RIGHT_SHIFT: return is_filled_with(inst, 2, 0) ? inst_arg(inst, 1) : NULL;
  case TOSA_BITWISE_XOR:
  case TOSA_LOGICAL_XOR: return beside_identity(inst, 0, 0);
  case TOSA_BITWISE_OR:
  case TOSA_LOGICAL_OR: return if_repeated(inst, 0) ? last : beside_identity(inst, 0, 0);
  case TOSA_BITWISE_AND: return if_repeated(inst, 0) ? last : beside_identity(inst, 0, -1);
  case TOSA_LOGICAL_AND: return if_repeated(inst, 0) ? last : beside_identity(inst, 0, 1);
  default: return NULL;
  }
}

static Inst *drop_identity(Module *m, Inst *inst) {
  (void)m;
  return if_same_shape(inst, unchanged_input(inst));
}

static Inst *drop_repetition(Module *m, Inst *inst) {
  (void)m;
  Inst *inner = inst->count ? inst_arg(inst, inst->count - 1U) : NULL;
  if (!inner || !is_plain(inner, inst_op(inst)) || inner->type != inst->type) return NULL;
  switch (inst->op) {
  case TOSA_ABS:
  case TOSA_CEIL:
  case TOSA_FLOOR: return inner;
  case TOSA_CLAMP: return operands_equal(inst->operands, inner->operands, 3) ? inner : NULL;
  case TOSA_BITWISE_NOT:
  case TOSA_LOGICAL_NOT: return if_same_shape(inst, inst_arg(inner, 0));
  case TOSA_REVERSE:
    return same_value(inst->operands, inner->operands) ? if_same_shape(inst, inst_arg(inner, 1)) : NULL;
  default: return NULL;
  }
}

static Inst *collapse_reshapes(Module *m, Inst *inst) {
  Inst *inner = reshaped_input(inst);
  Inst *source = inner ? reshaped_input(inner) : NULL;
  if (!source) return NULL;
  if (if_same_shape(inst, source)) return source;
  if (inst->op != TOSA_RESHAPE) return NULL;
  Builder b = builder_before(m, inst);
  return EMIT(&b, TOSA_RESHAPE, inst->type, ID(source), inst->operands[1]);
}

static Inst *collapse_transposes(Module *m, Inst *inst) {
  if (inst->op != TOSA_TRANSPOSE || !is_plain(inst_arg(inst, 1), TOSA_TRANSPOSE)) return NULL;
  const Inst *inner = inst_arg(inst, 1);
  List outer_order;
  List inner_order;
  List shape;
  if (!read_transpose(inst, &outer_order, &shape) || !read_transpose(inner, &inner_order, &shape) ||
      outer_order.count != inner_order.count)
    return NULL;
  List order = {.count = shape.count};
  for (uint32_t i = 0; i < order.count; i++) order.items[i] = inner_order.items[outer_order.items[i]];
  if (keeps_layout(&order, &shape) && if_same_shape(inst, inst_arg(inner, 1))) return inst_arg(inner, 1);

  Inst *order_type = inst_arg(inst, 0)->type;
  Inst *items[MAX_RANK];
  for (uint32_t i = 0; i < order.count; i++) items[i] = make_constant(m, inst_arg(order_type, 0), order.items[i]);
  Builder b = builder_before(m, inst);
  return EMIT(&b, TOSA_TRANSPOSE, inst->type, ID(make_composite(m, order_type, items, order.count)),
              inner->operands[1]);
}

static const struct {
  const char *name;
  Inst *(*apply)(Module *m, Inst *inst);
} tensor_rules[] = {
    {"tensor-identity", drop_identity},
    {"tensor-repetition", drop_repetition},
    {"tensor-reshapes", collapse_reshapes},
    {"tensor-transposes", collapse_transposes},
};

const char *tensor_rule_name(uint32_t i) { return i < COUNT_OF(tensor_rules) ? tensor_rules[i].name : NULL; }

Inst *apply_tensor_rules(RuleRun *run, Inst *inst) {
  if (inst->type->op != OpTypeTensorARM || inst->flags & INST_OPAQUE) return NULL;
  for (uint32_t i = 0; i < COUNT_OF(tensor_rules); i++) {
    Inst *value = is_skipped(run->module, tensor_rules[i].name) ? NULL : tensor_rules[i].apply(run->module, inst);
    if (!value) continue;
    record_firing(run, tensor_rules[i].name, false);
    return value;
  }
  return NULL;
}
