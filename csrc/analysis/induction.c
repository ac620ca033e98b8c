/* Counters and trip counts, in closed form. All arithmetic wraps as the module's does, so a counter that would
 * overflow before its test fails has no count here. */
#include "analysis/induction.h"

#include "support/bits.h"

/* The longest chain of arithmetic that is followed back to a counter. */
enum { MAX_CHAIN = 16 };

static Inst *phi_side(const Loop *loop, const Inst *phi, bool inside) {
  Inst *value = NULL;
  for (uint32_t i = 0; i < phi_count(phi); i++) {
    if (in_loop(loop, phi_block(phi, i)) != inside) continue;
    if (value && value != phi_value(phi, i)) return NULL;
    value = phi_value(phi, i);
  }
  return value;
}

/* Passes hand values from loop to loop through phis that choose nothing. */
static Inst *constant_behind(Inst *value) {
  if (!value || value->op != OpPhi || !phi_count(value) || !is_constant(phi_value(value, 0))) return value;
  for (uint32_t i = 1; i < phi_count(value); i++)
    if (phi_value(value, i) != phi_value(value, 0)) return value;
  return phi_value(value, 0);
}

Inst *entry_value(const Loop *loop, const Inst *phi) { return constant_behind(phi_side(loop, phi, false)); }
Inst *carried_value(const Loop *loop, const Inst *phi) { return phi_side(loop, phi, true); }

/* `base * scale + offset` */
typedef struct Linear {
  Inst *base;
  uint64_t scale, offset;
} Linear;

/* Moves `form` on to an operand of its base, if the base is that operand and a constant. */
static bool peel_constant(Linear *form) {
  Inst *inst = form->base;
  if (inst->op == OpCopyObject || inst->op == OpBitcast || inst->op == OpSNegate) {
    if (inst_arg(inst, 0)->type->op != OpTypeInt) return false;
    if (inst->op == OpSNegate) form->scale = -form->scale;
    form->base = inst_arg(inst, 0);
    return true;
  }
  if (inst->op != OpIAdd && inst->op != OpISub && inst->op != OpIMul && inst->op != OpShiftLeftLogical) return false;
  uint64_t bits;
  bool on_right = constant_bits(inst_arg(inst, 1), &bits);
  if (!on_right && !constant_bits(inst_arg(inst, 0), &bits)) return false;
  switch (inst->op) {
  case OpIAdd: form->offset += form->scale * bits; break;
  case OpIMul: form->scale *= bits; break;
  case OpISub:
    if (!on_right) form->scale = -form->scale;
    form->offset -= form->scale * bits;
    break;
  default:
    if (!on_right || bits >= type_width(inst->type)) return false;
    form->scale <<= bits;
  }
  form->base = inst_arg(inst, !on_right);
  return true;
}

static Linear linear_form(Inst *value) {
  Linear form = {value, 1, 0};
  for (uint32_t i = 0; i < MAX_CHAIN && peel_constant(&form); i++) continue;
  return form;
}

bool find_induction(const Loop *loop, Inst *value, Induction *out) {
  if (!value->type || value->type->op != OpTypeInt || type_width(value->type) > 64) return false;
  Linear form = linear_form(value);
  Inst *phi = form.base;
  if (phi->op != OpPhi || inst_block(phi) != loop->header) return false;
  Inst *start = entry_value(loop, phi), *carried = carried_value(loop, phi);
  if (!start || !carried) return false;
  Linear next = linear_form(carried);
  uint32_t width = type_width(phi->type);
  uint64_t mask = low_bits(width), first = 0;
  if (next.base != phi || (next.scale & mask) != 1) return false;
  if (constant_bits(start, &first)) start = NULL;
  else if ((form.scale & mask) != 1) return false;
  *out = (Induction){phi, start, (form.offset + form.scale * first) & mask, (form.scale * next.offset) & mask, width};
  return true;
}

bool is_plain_counter(const Loop *loop, const Inst *phi) {
  const Inst *next = carried_value(loop, phi);
  if ((phi->flags | next->flags) & INST_DECORATED) return false;
  return next == phi || inst_arg(next, 0) == phi || (next->count > 1 && inst_arg(next, 1) == phi);
}

uint64_t induction_at(const Induction *induction, uint64_t i) {
  return (induction->offset + induction->step * i) & low_bits(induction->width);
}

/* `left == right` or `left < right`, perhaps with the operands swapped, perhaps negated. */
typedef struct Relation {
  bool equality, is_signed, swapped, negated;
} Relation;

static bool relation_of(Opcode op, Relation *out) {
  switch (op) {
  case OpIEqual: *out = (Relation){.equality = true}; break;
  case OpINotEqual: *out = (Relation){.equality = true, .negated = true}; break;
  case OpULessThan:
  case OpSLessThan: *out = (Relation){0}; break;
  case OpUGreaterThan:
  case OpSGreaterThan: *out = (Relation){.swapped = true}; break;
  case OpULessThanEqual:
  case OpSLessThanEqual: *out = (Relation){.swapped = true, .negated = true}; break;
  case OpUGreaterThanEqual:
  case OpSGreaterThanEqual: *out = (Relation){.negated = true}; break;
  default: return false;
  }
  out->is_signed = op == OpSLessThan || op == OpSGreaterThan || op == OpSLessThanEqual || op == OpSGreaterThanEqual;
  return true;
}

/* An induction as an unsigned number that moves `stride` up or down. */
typedef struct Ramp {
  uint64_t value, stride, mask;
  bool down;
} Ramp;

/* The first iteration in which it has wrapped. */
static uint64_t ramp_end(Ramp ramp) {
  uint64_t last = (ramp.down ? ramp.value : ramp.mask - ramp.value) / ramp.stride;
  return last == NEVER ? NEVER : last + 1;
}

static bool cross_equal(Ramp ramp, uint64_t bound, Crossing *out) {
  out->first = ramp.value == bound;
  if (!ramp.stride) return true;
  uint64_t distance = (ramp.down ? ramp.value - bound : bound - ramp.value) & ramp.mask;
  if (distance % ramp.stride || distance == NEVER) return false;
  out->flip = out->first ? 1 : distance / ramp.stride;
  out->steady = out->first ? ramp.mask / ramp.stride : out->flip + 1;
  return true;
}

static bool cross_less(Ramp ramp, uint64_t bound, Crossing *out) {
  out->first = ramp.value < bound;
  if (!ramp.stride || !bound) return true;
  if (out->first == ramp.down) { /* It moves away from the bound, and only wrapping brings it back. */
    out->steady = out->flip = ramp_end(ramp);
    uint64_t wrapped = (ramp.value + out->flip * (ramp.down ? -ramp.stride : ramp.stride)) & ramp.mask;
    return (wrapped < bound) != out->first;
  }
  out->flip = (ramp.down ? ramp.value - bound : bound - ramp.value - 1) / ramp.stride + 1;
  out->steady = ramp_end(ramp);
  return out->flip < out->steady;
}

bool find_crossing(const Loop *loop, Inst *condition, Crossing *out) {
  bool negated = condition->op == OpLogicalNot;
  if (negated) condition = inst_arg(condition, 0);
  Relation relation;
  if (!relation_of(inst_op(condition), &relation)) return false;
  uint64_t bound;
  bool bound_on_right = constant_bits(inst_arg(condition, 1), &bound);
  if (!bound_on_right && !constant_bits(inst_arg(condition, 0), &bound)) return false;
  *out = (Crossing){.flip = NEVER, .steady = NEVER};
  Induction *induction = &out->induction;
  if (!find_induction(loop, inst_arg(condition, !bound_on_right), induction) || induction->start) return false;

  /* Flipping the sign bit turns a signed order into an unsigned one, and flipping all bits turns > into <. */
  uint64_t mask = low_bits(induction->width), sign = mask / 2 + 1;
  bool reversed = relation.swapped == bound_on_right;
  uint64_t flipped = (relation.is_signed ? sign : 0) ^ (reversed ? mask : 0);
  uint64_t step = (reversed ? -induction->step : induction->step) & mask;
  Ramp ramp = {induction->offset ^ flipped, step & sign ? -step & mask : step, mask, (step & sign) != 0};
  if (!(relation.equality ? cross_equal : cross_less)(ramp, bound ^ flipped, out)) return false;
  out->first ^= negated != relation.negated;
  return true;
}

bool ends_loop(const Loop *loop, const Block *from, const Block *to) {
  if (!in_loop(loop, to)) return true;
  const Inst *only = skip_debug(to->body.first);
  return only->op == OpBranch && !in_loop(loop, inst_target(only, 0)) && sole_predecessor(to) == from;
}

static bool count_by_test(const Loop *loop, Block *block, Trips *out) {
  const Inst *branch = block->body.last;
  if (branch->op != OpBranchConditional || block->flow->loop != loop || !dominates(block, loop->latch)) return false;
  bool leaves_if_true = ends_loop(loop, block, inst_target(branch, 1));
  if (leaves_if_true == ends_loop(loop, block, inst_target(branch, 2))) return false;
  Crossing crossing;
  if (!find_crossing(loop, inst_arg(branch, 0), &crossing)) return false;
  *out = (Trips){block, crossing.induction, crossing.first == leaves_if_true ? 0 : crossing.flip};
  return out->back_edges != NEVER;
}

bool count_trips(const Loop *loop, Trips *out) {
  if (!loop->latch || !is_reachable(loop->latch) || loop->header->body.first->op != OpPhi) return false;
  uint32_t exits = 0;
  out->test = NULL;
  for (uint32_t i = 0; i < loop->block_count; i++) {
    Block *block = loop->blocks[i];
    if (!is_reachable(block)) continue;
    uint32_t count = successor_count(block);
    exits += !count;
    for (uint32_t j = 0; j < count; j++) exits += !in_loop(loop, successor(block, j));
    Trips trips;
    if (count_by_test(loop, block, &trips) && (!out->test || trips.back_edges < out->back_edges)) *out = trips;
  }
  out->exact = exits == 1;
  return out->test != NULL;
}

bool loop_trip_count(const Loop *loop, uint64_t *count) {
  Trips trips;
  if (!count_trips(loop, &trips) || !trips.exact) return false;
  *count = trips.back_edges + dominates(loop->continue_target ? loop->continue_target : loop->latch, trips.test);
  return true;
}
