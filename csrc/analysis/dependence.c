#include "analysis/dependence.h"

#include "analysis/effects.h"
#include "analysis/memory.h"
#include "support/bits.h"

enum { MAX_TERMS = 4, MAX_RANK = 12, MAX_DEPTH = 8, MAX_COEFFICIENT = 1 << 10, MAX_CONSTANT = 1 << 24 };
/* Stands for no bound, and leaves room for products with coefficients. */
#define FAR ((int64_t)1 << 40)

typedef struct Term {
  const Inst *value;
  int64_t factor;
} Term;

/* step * iteration + the terms + something from `low` to `high` */
typedef struct Subscript {
  bool known;
  uint32_t term_count;
  int64_t step, low, high;
  Term terms[MAX_TERMS];
} Subscript;

static bool is_within(int64_t number, int64_t limit) { return number >= -limit && number <= limit; }

static bool add_term(Subscript *sum, const Inst *value, int64_t factor) {
  uint32_t i = 0;
  while (i < sum->term_count && sum->terms[i].value != value) i++;
  if (i == MAX_TERMS) return false;
  if (i == sum->term_count) sum->terms[sum->term_count++] = (Term){value, 0};
  sum->terms[i].factor += factor;
  if (!sum->terms[i].factor) sum->terms[i] = sum->terms[--sum->term_count];
  return true;
}

static bool add_range(Subscript *sum, int64_t from, int64_t to) {
  sum->low += MIN(from, to);
  sum->high += MAX(from, to);
  return true;
}

/* The last iteration of `loop` in which `block` can run. */
static int64_t last_iteration(const Loop *loop, const Block *block) {
  Trips trips;
  if (!count_trips(loop, &trips) || trips.back_edges >= (uint64_t)FAR) return FAR;
  bool after_test = block != trips.test && dominates(trips.test, block) && dominates(block, loop->latch);
  for (uint32_t i = 0; i < successor_count(trips.test); i++) {
    const Block *next = successor(trips.test, i);
    after_test |= in_loop(loop, next) && next != loop->header && dominates(next, loop->latch) && dominates(next, block);
  }
  return (int64_t)trips.back_edges - after_test;
}

typedef struct Reading {
  const Loop *loop;
  const Block *block; /* Of the access. */
  Subscript *sum;
} Reading;

static bool add_value(const Reading *reading, Inst *value, int64_t factor, uint32_t depth);

static bool add_counter(const Reading *reading, Inst *phi, int64_t factor, uint32_t depth) {
  const Block *header = inst_block(phi);
  const Loop *loop = header->flow->loop;
  Induction counter;
  if (loop->header != header || !loop_contains(loop, reading->block) || !find_induction(loop, phi, &counter))
    return false;
  int64_t step = sign_extend(counter.step, counter.width);
  if (counter.width < 32 || !is_within(step, MAX_COEFFICIENT)) return false;
  if (!add_value(reading, entry_value(loop, phi), factor, depth)) return false;
  if (loop == reading->loop) {
    reading->sum->step += step * factor;
    return true;
  }
  int64_t last = last_iteration(loop, reading->block);
  return last <= MAX_CONSTANT && add_range(reading->sum, 0, step * factor * MAX(last, 0));
}

static bool add_product(const Reading *reading, Inst *product, int64_t factor, uint32_t depth) {
  int64_t by;
  bool on_right = constant_index(inst_arg(product, 1), &by);
  if (!on_right && (product->op != OpIMul || !constant_index(inst_arg(product, 0), &by))) return false;
  if (product->op == OpShiftLeftLogical) by = by >= 0 && by < 24 ? (int64_t)1 << by : FAR;
  return is_within(by, MAX_COEFFICIENT) && add_value(reading, inst_arg(product, !on_right), factor * by, depth);
}

static bool add_operation(const Reading *reading, Inst *value, int64_t factor, uint32_t depth) {
  switch (value->op) {
  case OpIAdd:
  case OpISub:
    return add_value(reading, inst_arg(value, 0), factor, depth) &&
           add_value(reading, inst_arg(value, 1), value->op == OpIAdd ? factor : -factor, depth);
  case OpSNegate: return add_value(reading, inst_arg(value, 0), -factor, depth);
  case OpIMul:
  case OpShiftLeftLogical: return add_product(reading, value, factor, depth);
  case OpCopyObject:
  case OpBitcast:
  case OpSConvert:
  case OpUConvert: return add_value(reading, inst_arg(value, 0), factor, depth);
  case OpPhi: return !is_invariant(reading->loop, value) && add_counter(reading, value, factor, depth);
  default: return false;
  }
}

/* Adds `value * factor` to the sum. Narrow integers wrap too soon for that. */
static bool add_value(const Reading *reading, Inst *value, int64_t factor, uint32_t depth) {
  int64_t number;
  if (!is_within(factor, MAX_COEFFICIENT) || is_undef(value) || value->type->op != OpTypeInt) return false;
  if (constant_index(value, &number))
    return is_within(number, MAX_CONSTANT) && add_range(reading->sum, number * factor, number * factor);
  if (type_width(value->type) < 32) return false;
  Subscript before = *reading->sum;
  if (depth < MAX_DEPTH && add_operation(reading, value, factor, depth + 1)) return true;
  *reading->sum = before;
  return is_invariant(reading->loop, value) && add_term(reading->sum, value, factor);
}

/* Finds the base and the indices, outermost first. The first steps over whole pointees. */
static void read_subscripts(Access *access, const Loop *loop, Arena *arena) {
  Inst *indices[MAX_RANK + 1], *pointer = access->pointer, *element = NULL;
  uint32_t count = 0;
  while (!element && inst_is(pointer, TRAIT_ACCESS_CHAIN) && count + pointer->count <= MAX_RANK) {
    uint32_t first = chain_first_index(pointer);
    if (pointer->count == 1) break;
    for (uint32_t i = pointer->count; i-- > first;) indices[count++] = inst_arg(pointer, i);
    if (first == 2) element = inst_arg(pointer, 1);
    pointer = inst_arg(pointer, 0);
  }
  indices[count++] = element;
  access->base = is_invariant(loop, pointer) ? pointer : NULL;
  access->rank = count;
  access->subscripts = NEW(arena, Subscript, count);
  for (uint32_t i = 0; i < count; i++) {
    Inst *index = indices[count - 1 - i];
    Subscript *sum = &access->subscripts[i];
    sum->known = !index || add_value(&(Reading){loop, inst_block(access->inst), sum}, index, 1, 0);
    sum->known &= is_within(sum->step, MAX_COEFFICIENT) && is_within(sum->low, MAX_CONSTANT) &&
                  is_within(sum->high, MAX_CONSTANT);
  }
}

bool is_unread_store(NodeMap *unread, const Inst *inst) {
  enum { UNREAD = 1, READ };
  const Inst *variable = inst->op == OpStore ? inst_arg(inst, 0) : NULL;
  if (!variable || variable->op != OpVariable || !variable->parent || inst->count > 2) return false;
  if (!map_number(unread, variable)) {
    bool read = false;
    for_each_use(use, variable) read |= use->user->op != OpStore || operand_index(use);
    map_put_number(unread, variable, read ? READ : UNREAD);
  }
  return map_number(unread, variable) == UNREAD;
}

bool collect_accesses(Module *m, const Loop *loop, NodeMap *unread, Arena *arena, AccessVec *out) {
  vec_reserve(arena, out, 1); /* Callers form pointers into it even if it stays empty. */
  for (uint32_t i = 0; i < loop->block_count; i++)
    for_each_inst(inst, loop->blocks[i]) {
      if (inst->op == OpPhi || inst_is(inst, TRAIT_MERGE | TRAIT_TERMINATOR)) continue;
      uint32_t effects = inst_effects(m, inst);
      if (inst->op == OpFunctionCall || effects & (EFFECT_ORDERS | EFFECT_OBSERVED)) return false;
      if (effects & EFFECT_VARIES && !(effects & EFFECT_CONVERGENT)) return false;
      if (!(effects & (EFFECT_READS | EFFECT_WRITES)) || is_unread_store(unread, inst)) continue;
      /* What a whole subgroup reads or writes together, its members see of each other. */
      if (out->count == MAX_ACCESSES || effects & EFFECT_CONVERGENT) return false;
      Access access = {inst, .writes = (effects & EFFECT_WRITES) != 0, .last = last_iteration(loop, loop->blocks[i])};
      if (inst->op == OpLoad || inst->op == OpStore) {
        access.pointer = inst_arg(inst, 0);
        read_subscripts(&access, loop, arena);
      }
      vec_push(arena, out, access);
    }
  return true;
}

static bool same_terms(const Subscript *a, const Subscript *b) {
  Subscript difference = *a;
  for (uint32_t i = 0; i < b->term_count; i++)
    if (!add_term(&difference, b->terms[i].value, -b->terms[i].factor)) return false;
  return !difference.term_count;
}

static int64_t floor_divide(int64_t a, int64_t b) { return a / b - (a % b && (a < 0) != (b < 0)); }
static int64_t ceiling_divide(int64_t a, int64_t b) { return -floor_divide(-a, b); }

/* The whole numbers x with `low <= factor * x <= high`. */
static Distances solve(int64_t factor, int64_t low, int64_t high) {
  if (factor < 0) return (Distances){ceiling_divide(high, factor), floor_divide(low, factor)};
  return (Distances){ceiling_divide(low, factor), floor_divide(high, factor)};
}

static bool intersect(Distances *range, Distances other) {
  *range = (Distances){MAX(range->least, other.least), MIN(range->greatest, other.greatest)};
  return range->least <= range->greatest;
}

static int64_t common_divisor(int64_t a, int64_t b) {
  while (b) {
    int64_t rest = a % b;
    a = b;
    b = rest;
  }
  return a;
}

/* With i the first's iteration and j the second's, the indices are equal if `low <= b * j - a * i <= high`. */
static bool narrow(const Access *first, const Access *second, uint32_t dimension, Distances *range) {
  const Subscript *x = &first->subscripts[dimension], *y = &second->subscripts[dimension];
  if (!x->known || !y->known || !same_terms(x, y)) return true;
  int64_t a = x->step, b = y->step, low = x->low - y->high, high = x->high - y->low;
  if (!a && !b) return low <= 0 && high >= 0;
  if (a == b) return intersect(range, solve(a, low, high));
  Distances multiples = solve(common_divisor(a, b), low, high);
  if (multiples.least > multiples.greatest) return false;

  Distances i = {0, first->last}, j = {0, second->last};
  if (a && !intersect(&i, solve(a, MIN(0, b * j.greatest) - high, MAX(0, b * j.greatest) - low))) return false;
  int64_t from = MIN(a * i.least, a * i.greatest), to = MAX(a * i.least, a * i.greatest);
  if (b && !intersect(&j, solve(b, from + low, to + high))) return false;
  if (!intersect(range, (Distances){j.least - i.greatest, j.greatest - i.least})) return false;
  /* The same again with d = j - i in place of j. */
  from = MIN((a - b) * i.least, (a - b) * i.greatest);
  to = MAX((a - b) * i.least, (a - b) * i.greatest);
  return !b || intersect(range, solve(b, from + low, to + high));
}

static bool is_fixed(const Subscript *subscript) {
  return subscript->known && !subscript->step && subscript->low == subscript->high;
}

/* C lets an index run on into the next row, so in a kernel only one index may move, with constants below it. */
static bool stay_in_rows(const Access *first, const Access *second) {
  bool differed = false;
  if (first->rank != second->rank) return false;
  for (uint32_t i = 0; i < first->rank; i++) {
    const Subscript *x = &first->subscripts[i], *y = &second->subscripts[i];
    bool same = is_fixed(x) && is_fixed(y) && x->low == y->low && same_terms(x, y);
    if (differed && !same) return false;
    differed |= !same;
  }
  return true;
}

static bool may_touch(Module *m, const Access *access, Inst *pointer) {
  for_each_arg(arg, access->inst)
    if (arg->type && type_is_pointer(arg->type) && roots_may_alias(m, pointer_root(arg), pointer_root(pointer)))
      return true;
  /* A texel buffer may be a view of a storage buffer. */
  return !access->pointer && (pointer_space(pointer) == SPACE_BUFFER || pointer_space(pointer) == SPACE_ANY);
}

bool find_dependence(Module *m, const Access *first, const Access *second, Distances *out) {
  *out = (Distances){-first->last, second->last};
  if ((!first->writes && !second->writes) || first->last < 0 || second->last < 0) return false;
  if (!first->pointer && !second->pointer) return true;
  if (!first->pointer) return may_touch(m, first, second->pointer);
  if (!second->pointer) return may_touch(m, second, first->pointer);
  if (!roots_may_alias(m, pointer_root(first->pointer), pointer_root(second->pointer))) return false;
  if (!first->base || first->base != second->base || (!m->structured && !stay_in_rows(first, second))) return true;
  for (uint32_t i = 0; i < MIN(first->rank, second->rank); i++)
    if (!narrow(first, second, i, out)) return false;
  return true;
}
