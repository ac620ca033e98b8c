/* What every predecessor of a block ends with moves into the block, with phis for the operands that differ.
 *
 *     if (c) out = a * x; else out = b * x;     =>     out = (c ? a : b) * x;
 */
#include "passes/flow/shaper.h"

typedef struct Sinker {
  Shaper *shaper;
  Block *join;
  BlockVec sources;
  Inst **twins; /* The instructions in question, one for each source. */
  InstVec phis; /* Those still to look at. */
  bool only_equal;
} Sinker;

static bool differs_at(const Sinker *k, uint32_t operand) {
  for (uint32_t i = 1; i < k->sources.count; i++)
    if (!operands_equal(&k->twins[0]->operands[operand], &k->twins[i]->operands[operand], 1)) return true;
  return false;
}

/* Other instructions have operands that must stay constant, or the same in all invocations. */
static bool takes_any_operands(const Inst *inst) {
  switch (inst_op(inst)) {
  case OpCompositeConstruct:
  case OpCompositeInsert:
  case OpCompositeExtract:
  case OpVectorShuffle:
  case OpBitcast:
  case OpDot:
  case OpMatrixTimesVector:
  case OpVectorTimesMatrix:
  case GLSL_Normalize:
  case GLSL_Length: return true;
  default: return inst_is(inst, TRAIT_LANEWISE);
  }
}

static bool can_vary(const Sinker *k, uint32_t operand) {
  Module *m = k->shaper->module;
  const Inst *first = inst_arg(k->twins[0], operand);
  if (!first || !first->type || !(type_width(first->type) || type_is_bool(first->type))) return false;
  /* Division and the like are much cheaper by a constant. */
  bool keeps_constants = k->twins[0]->op != OpStore && op_info(inst_op(k->twins[0]))->cost > 2;
  for (uint32_t i = 0; i < k->sources.count; i++) {
    const Inst *value = inst_arg(k->twins[i], operand);
    if (!value || value->type != first->type || (keeps_constants && is_constant(value))) return false;
  }
  return type_allows(m, first->type, ROLE_PHI);
}

static bool twins_are_alike(const Sinker *k) {
  const Inst *first = k->twins[0];
  for (uint32_t i = 1; i < k->sources.count; i++) {
    const Inst *twin = k->twins[i];
    if (twin->op != first->op || twin->type != first->type || twin->count != first->count) return false;
    if (!can_merge_decorations(first, twin)) return false;
  }
  return !needs_uniform_index(first);
}

/* Moves the first twin to the start of the join, to stand for them all. */
static Inst *sink_twins(Sinker *k) {
  Module *m = k->shaper->module;
  Inst *survivor = k->twins[0];
  for (uint32_t operand = 0; operand < survivor->count; operand++) {
    if (!differs_at(k, operand)) continue;
    Inst *phi = add_phi(m, k->join, inst_arg(survivor, operand)->type, k->sources.count);
    bool relaxed = true;
    for (uint32_t i = 0; i < k->sources.count; i++) {
      Inst *value = inst_arg(k->twins[i], operand);
      phi_add_input(m, phi, value, k->sources.items[i]);
      relaxed &= (value->flags & INST_RELAXED) != 0;
    }
    if (relaxed) decorate(m, phi, WHOLE, DecorationRelaxedPrecision, NULL, 0);
    inst_set_arg(m, survivor, operand, phi);
    vec_push(k->shaper->scratch, &k->phis, phi);
  }
  Builder b = builder_at_start(m, k->join);
  builder_insert(&b, survivor);
  for (uint32_t i = 1; i < k->sources.count; i++) merge_decorations(m, survivor, k->twins[i]);
  return survivor;
}

static void remove_other_twins(Sinker *k) {
  for (uint32_t i = 1; i < k->sources.count; i++) inst_remove(k->shaper->module, k->twins[i]);
}

static bool operands_allow_sinking(const Sinker *k) {
  const Inst *first = k->twins[0];
  uint32_t differing = 0;
  for (uint32_t operand = 0; operand < first->count; operand++) {
    const Inst *value = inst_arg(first, operand);
    /* In a loop, a value of the join itself would be the next iteration's. */
    if (value && (value->op == OpSampledImage || inst_block(value) == k->join)) return false;
    if (!differs_at(k, operand)) continue;
    if (k->only_equal || !takes_any_operands(first) || !can_vary(k, operand)) return false;
    differing++;
  }
  return differing < k->sources.count;
}

static void sink_phi_inputs(Sinker *k, Inst *phi) {
  Module *m = k->shaper->module;
  for (uint32_t i = 0; i < k->sources.count; i++) {
    Inst *twin = k->twins[i] = phi_input(phi, k->sources.items[i]);
    if (twin->op != k->twins[0]->op || !has_one_use(twin) || inst_block(twin) != k->sources.items[i]) return;
    if (inst_effects(m, twin) & ~(uint32_t)EFFECT_UNSAFE) return;
  }
  if (!twins_are_alike(k) || !operands_allow_sinking(k)) return;
  inst_replace(m, phi, sink_twins(k));
  remove_other_twins(k);
}

/* The last instruction before `inst` that a store may not be moved past, or NULL. */
static Inst *previous_effect(Module *m, Inst *inst) {
  do inst = inst->prev;
  while (inst && (is_debug(inst) || !(inst_effects(m, inst) & (EFFECTS_LASTING | EFFECT_READS | EFFECT_VARIES))));
  return inst;
}

static bool twins_are_sinkable_stores(const Sinker *k) {
  for (uint32_t i = 0; i < k->sources.count; i++)
    if (!k->twins[i] || k->twins[i]->op != OpStore) return false;
  if (!twins_are_alike(k) || !is_plain_access(k->shaper->module, k->twins[0])) return false;
  for (uint32_t operand = 0; operand < k->twins[0]->count; operand++) {
    const Inst *value = inst_arg(k->twins[0], operand);
    if (value && inst_block(value) == k->join) return false;
    if (differs_at(k, operand) && (operand != 1 || !can_vary(k, operand))) return false;
  }
  /* A conversion with a rounding mode may feed only stores. */
  for (uint32_t i = 0; i < k->sources.count; i++)
    if (has_decoration(inst_arg(k->twins[i], 1), DecorationFPRoundingMode)) return false;
  return true;
}

static void sink_stores(Sinker *k) {
  Module *m = k->shaper->module;
  Inst **before = NEW(k->shaper->scratch, Inst *, k->sources.count);
  for (uint32_t i = 0; i < k->sources.count; i++)
    if (!(k->twins[i] = previous_effect(m, k->sources.items[i]->body.last))) return;
  while (twins_are_sinkable_stores(k)) {
    for (uint32_t i = 0; i < k->sources.count; i++) before[i] = previous_effect(m, k->twins[i]);
    sink_twins(k);
    remove_other_twins(k);
    for (uint32_t i = 0; i < k->sources.count; i++) k->twins[i] = before[i];
  }
}

void sink_common_code(Shaper *s, Block *join) {
  if (heads_loop(join) || sole_predecessor(join) || !has_edge_into(join)) return;
  for_each_edge_into(edge, join)
    if (!jump_target(edge_source(edge)) || edge_source(edge) == join || !is_visited(s, edge_source(edge))) return;
  Sinker k = {s, join, .only_equal = !(s->work & WORK_SHARE_ARMS)};
  for_each_edge_into(edge, join) vec_push(s->scratch, &k.sources, edge_source(edge));
  k.twins = NEW(s->scratch, Inst *, k.sources.count);
  for_each_phi(phi, join) vec_push(s->scratch, &k.phis, phi);
  if (!k.only_equal) sink_stores(&k);
  while (k.phis.count) sink_phi_inputs(&k, vec_pop(&k.phis));
}
