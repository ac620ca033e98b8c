/* A pointer or an image cannot pass through a phi, so the switch goes around the first instruction that has a plain
 * result, or none: a "sink". Each case repeats the sink and the "carriers" that lead to it from the chain.
 *
 *     %p = OpAccessChain %textures %i          switch (%i)
 *     %t = OpLoad %p                     =>      case k:  %v_k = OpImageFetch (OpLoad (OpAccessChain %textures k))
 *     %v = OpImageFetch %t                     %v = OpPhi %v_0 %v_1 ... %null
 *
 * A copy that still depends on another index is expanded in its turn.
 */
#include "passes/interface/indices.h"

#include "ir/retype.h"
#include "ir/walk.h"
#include "passes/interface/interface.h"
#include "passes/interface/variables.h"
#include "support/bits.h"

enum { MAX_POSITION = 30, MAX_CASES = 16383, MAX_COPIES = 1 << 20 };
enum { CARRIER = 1, SINK };

typedef struct Expansion {
  DynamicIndices *d;
  Module *m;
  NodeMap *roles, *copies, *in_slice;
  InstVec carriers, sinks, stack;
  InstVec slice; /* Of the current sink: its carriers, operands first, and then itself. */
  uint64_t copy_count;
} Expansion;

void note_dynamic_index(DynamicIndices *d, Inst *chain, uint32_t position) {
  if (position > MAX_POSITION) fail(&d->m->errors, "%s has too many indices", message_name(d->m, chain));
  uintptr_t positions = map_number(d->positions, chain);
  if (!positions) vec_push(d->scratch, &d->chains, chain);
  map_put_number(d->positions, chain, positions | (uintptr_t)1 << position);
}

static uint64_t length_at(const Inst *chain, uint32_t position) {
  if (!position) return chain->count - 1U;
  const Inst *type = indexed_type(type_pointee(inst_arg(chain, 0)->type), chain->operands + 1, position - 1);
  /* An index is signed, so a narrow one reaches only so far. */
  return MIN(type_member_count(type), low_bits(type_width(inst_arg(chain, position)->type) - 1) + 1);
}

static bool has_value(const Inst *inst) { return inst->type && inst->type->op != OpTypeVoid; }

static bool is_plain_type(Module *m, Inst *type) {
  return type_is_pointer(type) ? type_is_physical_pointer(m, type) : type_allows(m, type, ROLE_PHI);
}

/* Whether a copy of `inst` just before each of its users gives the same result. */
static bool can_repeat(Module *m, Inst *inst) {
  if (inst->op == OpPhi || inst->op == OpFunctionCall) return false;
  if (inst->op != OpLoad) return is_removable(m, inst);
  if (type_is_opaque(m, inst->type) || is_read_only(m, inst_arg(inst, 0)) || !inst->uses) return true;
  if (!has_one_use(inst)) return false;
  Inst *next = inst->next;
  for (int steps = 0; next && next != inst->uses->user; next = next->next)
    if (!is_debug(next) && (++steps > 16 || !is_removable(m, next))) return false;
  return next != NULL;
}

static void add_carrier(Expansion *e, Inst *inst) {
  map_put_number(e->roles, inst, CARRIER);
  vec_push(e->d->scratch, &e->carriers, inst);
}

static void assign_roles(Expansion *e) {
  Module *m = e->m;
  for (uint32_t i = 0; i < e->d->chains.count; i++) {
    Inst *chain = e->d->chains.items[i];
    for (uint32_t position = 1; position <= MAX_POSITION; position++)
      if (map_number(e->d->positions, chain) >> position & 1 && length_at(chain, position) > MAX_CASES)
        fail(&m->errors, "%s would need a switch of more than %d cases", message_name(m, chain), MAX_CASES);
    add_carrier(e, chain);
  }
  for (uint32_t i = 0; i < e->carriers.count; i++) {
    for_each_use(use, e->carriers.items[i]) {
      Inst *user = use->user;
      if (map_number(e->roles, user)) continue;
      bool carries =
          has_value(user) && !is_plain_type(m, user->type) && !(e->d->merges_resources && user->op == OpLoad);
      if (!inst_block(user) || inst_is(user, TRAIT_TERMINATOR) || (carries && !can_repeat(m, user)))
        fail(&m->errors, "%s depends on a run-time index and cannot be followed through %s",
             message_name(m, e->carriers.items[i]), op_name(inst_op(user)));
      if (carries) add_carrier(e, user);
      else map_put_number(e->roles, user, SINK);
    }
  }
}

/* An OpSampledImage must stand in the block of its user, whatever it depends on. */
static bool goes_along(const Expansion *e, const Inst *inst) {
  return map_number(e->roles, inst) == CARRIER || inst->op == OpSampledImage;
}

static void gather_slice(Expansion *e, Inst *sink) {
  Arena *scratch = e->d->scratch;
  map_clear(e->in_slice);
  e->slice.count = 0;
  vec_push(scratch, &e->stack, sink);
  while (e->stack.count) {
    Inst *top = vec_last(&e->stack);
    uint32_t height = e->stack.count;
    for_each_arg(arg, top)
      if (goes_along(e, arg) && !map_number(e->in_slice, arg)) vec_push(scratch, &e->stack, arg);
    if (e->stack.count != height) continue;
    e->stack.count--;
    if (map_add(e->in_slice, top)) vec_push(scratch, &e->slice, top);
  }
}

/* The first run-time index in the slice, and how many values it can take. */
static Inst *pick_index(const Expansion *e, uint64_t *length) {
  for (uint32_t i = 0; i < e->slice.count; i++) {
    const Inst *chain = e->slice.items[i];
    uintptr_t positions = map_number(e->d->positions, chain);
    for (uint32_t position = 0; positions >> position; position++) {
      if (!(positions >> position & 1)) continue;
      *length = length_at(chain, position);
      return inst_arg(chain, position);
    }
  }
  return NULL;
}

/* Returns the copy of the sink. */
static Inst *emit_case(Expansion *e, Builder *b, Inst *index, uint64_t value) {
  Inst *copy = NULL;
  map_clear(e->copies);
  for (uint32_t i = 0; i < e->slice.count; i++) {
    Inst *original = e->slice.items[i];
    uintptr_t positions = map_number(e->d->positions, original);
    if (positions & 1 && inst_arg(original, 0) == index) {
      map_put(e->copies, original, inst_arg(original, 1 + (uint32_t)value));
      continue;
    }
    copy = builder_insert(b, inst_clone(e->m, original, e->copies));
    map_put(e->copies, original, copy);
    for (uint32_t position = 1; positions >> position; position++) {
      if (!(positions >> position & 1) || inst_arg(copy, position) != index || value >= length_at(copy, position))
        continue;
      inst_set_arg(e->m, copy, position, make_constant(e->m, index->type, value));
      positions &= ~((uintptr_t)1 << position);
    }
    map_put_number(e->d->positions, copy, positions);
    bool dynamic = positions != 0;
    for_each_arg(arg, copy) dynamic |= map_number(e->roles, arg) == CARRIER;
    if (dynamic && i + 1 < e->slice.count) add_carrier(e, copy);
    else if (dynamic) vec_push(e->d->scratch, &e->sinks, copy);
  }
  return copy;
}

/* Derivatives are undefined where neighbours take different cases. So if the choice is among resources that are
 * certain to be there, all of them are sampled before the switch, which only picks a result. */
static bool samples_all(const Expansion *e, const Inst *sink, const Inst *index) {
  uint32_t effects = inst_effects(e->m, sink);
  if (!(effects & EFFECT_CONVERGENT) || effects & EFFECTS_LASTING) return false;
  for (uint32_t i = 0; i < e->slice.count; i++) {
    const Inst *choice = e->slice.items[i];
    uintptr_t positions = map_number(e->d->positions, choice);
    if (positions > 1) return false;
    for (uint32_t k = 1; positions && inst_arg(choice, 0) == index && k < choice->count; k++) {
      Inst *resource = inst_arg(choice, k);
      if (!is_in_bounds(resource->op == OpLoad ? inst_arg(resource, 0) : resource)) return false;
    }
  }
  return true;
}

static void expand_sink(Expansion *e, Inst *sink) {
  Module *m = e->m;
  Block *header = inst_block(sink);
  Block *merge = split_block(m, sink);
  if (block_merge(header)) { /* A loop header cannot head the switch too. */
    header = merge;
    merge = split_block(m, sink);
  }
  gather_slice(e, sink);
  uint64_t length = 0;
  Inst *index = pick_index(e, &length);
  e->copy_count += length * e->slice.count;
  if (e->copy_count > MAX_COPIES) fail(&m->errors, "the switches would take more than %d instructions", MAX_COPIES);

  inst_remove(m, block_terminator(header));
  Builder b = builder_at_end(m, header);
  b.position = sink->position;
  EMIT(&b, OpSelectionMerge, NULL, LABEL(merge), WORD(0));
  Inst *choice = EMIT(&b, OpSwitch, NULL, ID(index), LABEL(merge));
  Builder early = samples_all(e, sink, index) ? builder_at_end(m, header) : (Builder){0};
  Inst *phi = has_value(sink) ? add_phi(m, merge, sink->type, (uint32_t)length + 1) : NULL;
  for (uint64_t value = 0; value < length; value++) {
    b.block = add_block(m, block_function(header), b.block);
    inst_add_operands(m, choice, OPERANDS(number_literal(index->type, value), LABEL(b.block)));
    Inst *copy = emit_case(e, early.block ? &early : &b, index, value);
    emit_branch(&b, merge);
    if (phi) phi_add_input(m, phi, copy, b.block);
  }
  if (phi) {
    bool has_zero = type_allows(m, sink->type, ROLE_CONSTANT);
    phi_add_input(m, phi, has_zero ? make_null(m, sink->type) : make_undef(m, sink->type), header);
    inst_replace_uses(m, sink, phi);
  }
  for (uint32_t i = e->slice.count; i-- > 0;)
    if (!e->slice.items[i]->uses) inst_remove(m, e->slice.items[i]);
}

void expand_dynamic_indices(DynamicIndices *d) {
  if (!d->chains.count) return;
  Expansion e = {d, d->m, map_new(d->scratch), map_new(d->scratch), map_new(d->scratch)};
  assign_roles(&e);
  /* Last first, so that splitting a block moves each instruction once. */
  for_each_code(inst, d->m) if (map_number(e.roles, inst) == SINK) vec_push(d->scratch, &e.sinks, inst);
  while (e.sinks.count) expand_sink(&e, vec_pop(&e.sinks));
  for (uint32_t i = 0; i < e.carriers.count; i++) {
    /* Splitting a block copies an OpSampledImage, and the copy may be left over. */
    Inst *carrier = e.carriers.items[i];
    while (carrier->uses) inst_remove(d->m, carrier->uses->user);
    inst_remove(d->m, carrier);
  }
}

/* Follows the pointers that still point at an array of descriptors. */
static void find_descriptor_indices(DynamicIndices *d, InstVec *pending) {
  while (pending->count) {
    const Inst *pointer = vec_pop(pending);
    for_each_use(use, pointer) {
      Inst *user = use->user;
      if (!is_plain_chain(user) && user->op != OpCopyObject) continue;
      Inst *type = type_pointee(pointer->type);
      for (uint32_t i = 1; i < user->count && is_array(type); i++, type = inst_arg(type, 0))
        if (is_fixed_array(type) && !is_constant(inst_arg(user, i))) note_dynamic_index(d, user, i);
      if (is_array(type)) vec_push(d->scratch, pending, user);
    }
  }
}

void expand_descriptor_indices(Module *m, PassCall *call) {
  (void)call;
  Arena *scratch = scratch_open(m);
  DynamicIndices d = {m, scratch, map_new(scratch)};
  InstVec arrays = {0};
  for_each_global(variable, m)
    if (is_descriptor(variable) && is_array(variable_content(variable))) vec_push(scratch, &arrays, variable);
  find_descriptor_indices(&d, &arrays);
  expand_dynamic_indices(&d);
  scratch_close(scratch);
}
