/* The verifier's walk over functions: the layout of blocks, phis, and whether each operand is at hand. */
#include <stdarg.h>
#include <stdio.h>

#include "analysis/verifier.h"
#include "analysis/verify_common.h"
#include "support/bits.h"

void reject(Verifier *v, const Inst *inst, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(v->fault->reason, sizeof v->fault->reason, format, arguments);
  va_end(arguments);
  v->fault->inst = (Inst *)(inst && inst == v->stand_in ? v->stands_for : inst);
  longjmp(v->escape, 1);
}

bool tolerate_illegal(Verifier *v) {
  v->met_illegal = true;
  return !v->module->verified || v->module->options.before_legalization;
}

typedef struct Walk {
  Verifier *verifier;
  Function *fn;
  uint32_t *stamps; /* By block number: which phi last named the block. */
  uint32_t stamp;

  uint32_t position; /* The last that was found right. */
  /* Dominance orders nothing among dead blocks, so there one of these orders must put definitions first. */
  bool against_list_order, against_flow_order;
} Walk;

static bool is_block_of(const Inst *inst, const Function *fn) {
  return inst && inst->op == OpLabel && is_live(inst) && inst->parent == &fn->inst;
}

static void verify_target(Walk *w, const Inst *inst, uint32_t i) {
  REQUIRE(w->verifier, inst, is_block_of(inst_arg(inst, i), w->fn), "operand %u is not a block of this function",
          i + 1);
  REQUIRE(w->verifier, inst, inst_target(inst, i) != entry_block(w->fn), "the entry block cannot be a target");
}

static void verify_merge(Walk *w, const Inst *merge) {
  Opcode branch = inst_op(merge->next);
  bool is_loop = merge->op == OpLoopMerge;
  verify_form(w->verifier, merge);
  verify_target(w, merge, 0);
  REQUIRE(w->verifier, merge, inst_arg(merge, 0) != merge->parent, "a header cannot be its own merge block");
  if (is_loop) verify_target(w, merge, 1);
  REQUIRE(w->verifier, merge, branch == OpBranchConditional || branch == (is_loop ? OpBranch : OpSwitch),
          "it cannot be followed by %s", op_name(branch));
}

/* What the analysis of flow relies on. */
static void verify_edges(Walk *w, Block *block) {
  Verifier *v = w->verifier;
  REQUIRE(v, &block->inst, block->inst.op == OpLabel, "it stands outside any block");
  Inst *last = block_terminator(block);
  REQUIRE(v, &block->inst, last, "the block does not end in a terminator");
  verify_form(v, last);
  for (uint32_t i = 0; i < successor_count(block); i++) verify_target(w, last, successor_operand(last, i));
  if (block_merge(block)) verify_merge(w, block_merge(block));
  for_each_use(use, &block->inst) {
    const Inst *user = use->user;
    Block *source = is_live(user) && is_block_of(user->parent, w->fn) ? inst_block(user) : NULL;
    REQUIRE(v, user, source && (user == block_terminator(source) || user == block_merge(source)),
            "only a branch or merge instruction that ends a block of the same function can name a block");
    uint32_t i = operand_index(use);
    REQUIRE(v, user, i || (user->op != OpBranchConditional && user->op != OpSwitch), "operand 1 is not a value");
  }
}

static void verify_dead_use(Walk *w, const Inst *user, const Block *home, const Block *block) {
  if (is_reachable(home)) return;
  w->against_list_order |= !bitset_has(w->verifier->walked, home->inst.index);
  w->against_flow_order |= home->flow->number > block->flow->number;
  REQUIRE(w->verifier, user, !w->against_list_order || !w->against_flow_order,
          "an operand is defined in a later block");
}

/* Returns the block that defines operand `i`, or NULL if it is at hand throughout the function. */
static inline Block *operand_home(Walk *w, const Inst *inst, uint32_t i) {
  const Inst *def = inst_arg(inst, i);
  REQUIRE(w->verifier, inst, is_live(def), "operand %u has been removed, or was never inserted", i + 1);
  if (!def->parent || def->parent == &w->fn->inst) return NULL;
  REQUIRE(w->verifier, inst, is_block_of(def->parent, w->fn), "operand %u belongs to another function", i + 1);
  return as_block(def->parent);
}

__attribute__((noinline)) static void verify_distant_operand(Walk *w, const Inst *inst, uint32_t i,
                                                             const Block *block) {
  Verifier *v = w->verifier;
  const Block *home = operand_home(w, inst, i);
  if (!home || is_debug(inst)) return; /* The writer drops debug information that names what is not at hand. */
  REQUIRE(v, inst, home != block, "operand %u is used before its definition", i + 1);
  if (!is_reachable(block)) verify_dead_use(w, inst, home, block);
  else REQUIRE(v, inst, dominates(home, block), "the definition of operand %u does not dominate it", i + 1);
  REQUIRE(v, inst, inst_arg(inst, i)->op != OpSampledImage || tolerate_illegal(v),
          "operand %u is an OpSampledImage from another block", i + 1);
}

/* Most are global, variables, or from earlier in the block. Telling those apart would be a badly predicted branch. */
static inline void verify_at_hand(Walk *w, const Inst *inst, uint32_t i, const Block *block) {
  const Inst *def = inst_arg(inst, i);
  unsigned near = (unsigned)(def->parent == &block->inst) |
                  ((unsigned)(def->parent == w->fn->blocks.first) & (unsigned)(def->op != OpSampledImage));
  unsigned global = (unsigned)(def->parent == NULL) & (unsigned)is_live(def);
  if (!(global | (near & (unsigned)bitset_has(w->verifier->walked, def->index))))
    verify_distant_operand(w, inst, i, block);
}

/* Stamps the predecessors of `block`, and counts them. */
static uint32_t stamp_predecessors(Walk *w, const Block *block) {
  uint32_t count = 0;
  w->stamp++;
  for_each_edge_into(edge, block) {
    uint32_t *stamp = &w->stamps[edge_source(edge)->flow->number];
    count += *stamp != w->stamp;
    *stamp = w->stamp;
  }
  return count;
}

static void verify_phi(Walk *w, const Inst *phi, uint32_t predecessors) {
  Verifier *v = w->verifier;
  REQUIRE(v, phi, phi_count(phi) == predecessors, "it has %u inputs, but its block has %u predecessors", phi_count(phi),
          predecessors);
  for (uint32_t i = 0; i < phi_count(phi); i++) {
    const Block *source = phi_block(phi, i);
    REQUIRE(v, phi, is_block_of(&source->inst, w->fn) && w->stamps[source->flow->number]++ == w->stamp,
            "operand %u is not a predecessor, or is named twice", 2 * i + 2);
    const Block *home = operand_home(w, phi, 2 * i);
    REQUIRE(v, phi, !home || !is_reachable(source) || dominates(home, source),
            "the definition of operand %u does not dominate its predecessor", 2 * i + 1);
    verify_operand_type(v, phi, 2 * i, phi->type);
  }
  w->stamp++;
}

static void verify_position(Walk *w, const Inst *inst) {
  const Module *m = w->verifier->module;
  REQUIRE(w->verifier, inst, inst->position <= m->positions.count, "its source position is unknown");
  Position position = position_of(m, inst->position);
  const Inst *marks[] = {position.line, position.debug_line, position.scope};
  for (size_t i = 0; i < COUNT_OF(marks); i++)
    REQUIRE(w->verifier, inst, !marks[i] || (is_live(marks[i]) && inst_is(marks[i], TRAIT_MARK)),
            "its source position has been removed");
  w->position = inst->position;
}

static inline bool is_module_level(const Inst *inst) {
  switch (inst->op) {
  case OpSourceContinued:
  case OpSource:
  case OpSourceExtension:
  case OpString:
  case OpExtension:
  case OpExtInstImport:
  case OpMemoryModel:
  case OpEntryPoint:
  case OpGraphEntryPointARM:
  case OpExecutionMode:
  case OpExecutionModeId:
  case OpCapability:
  case OpModuleProcessed:
  case OpDecorationGroup:
  case OpGroupDecorate:
  case OpGroupMemberDecorate:
  case OpFunction:
  case OpGraphARM:
  case OpFunctionParameter:
  case OpFunctionEnd:
  case OpLabel: return true;
  default: return inst_is(inst, TRAIT_GLOBAL | TRAIT_NOTE | TRAIT_MARK);
  }
}

static void verify_place(Walk *w, const Inst *inst, const Block *block) {
  Verifier *v = w->verifier;
  REQUIRE(v, inst, !is_module_level(inst), "it cannot stand in a block");
  if (inst->op == OpPhi)
    REQUIRE(v, inst, block != entry_block(w->fn) && (!inst->prev || inst->prev->op == OpPhi),
            "phis must come first in a block, and not in the entry block");
  if (!inst_is(inst, TRAIT_VARIABLE | TRAIT_TERMINATOR | TRAIT_MERGE)) return;
  if (inst_is(inst, TRAIT_VARIABLE))
    REQUIRE(v, inst, block == entry_block(w->fn) && (!inst->prev || inst_is(inst->prev, TRAIT_VARIABLE)),
            "variables must come first in the entry block");
  else if (inst_is(inst, TRAIT_TERMINATOR)) REQUIRE(v, inst, !inst->next, "a terminator must be last in its block");
  else REQUIRE(v, inst, inst->next == block->body.last, "it must come directly before the terminator");
}

/* The commonest instructions, with one branch on the opcode for all checks. False means only that it cannot tell. */
static inline bool verify_common(Walk *w, const Inst *inst, const Block *block) {
  const Verifier *v = w->verifier;
  switch (inst->op) {
  case OpLoad:
    if (!is_plain_load(v, inst)) return false;
    break;
  case OpCompositeExtract:
    if (!is_plain_extract(v, inst)) return false;
    break;
  case OpStore:
    if (!is_plain_store(v, inst)) return false;
    verify_at_hand(w, inst, 1, block);
    break;
  case OpFAdd:
  case OpFSub:
  case OpFMul:
  case OpFDiv:
    if (!is_plain_arithmetic(v, inst, SHAPE_FLOAT)) return false;
    verify_at_hand(w, inst, 1, block);
    break;
  case OpIAdd:
  case OpISub:
  case OpIMul:
  case OpBitwiseAnd:
  case OpBitwiseOr:
    if (!is_plain_arithmetic(v, inst, SHAPE_INT)) return false;
    verify_at_hand(w, inst, 1, block);
    break;
  case OpAccessChain:
    if (!is_plain_step(v, inst)) return false;
    verify_at_hand(w, inst, 1, block);
    break;
  case OpVariable:
    return is_plain_local(v, inst) && block == entry_block(w->fn) && (!inst->prev || inst->prev->op == OpVariable);
  /* verify_edges has seen to those that stand where they should. */
  case OpBranch: return inst == block->body.last;
  case OpSelectionMerge: return inst->next == block->body.last;
  default: return false;
  }
  verify_at_hand(w, inst, 0, block);
  return true;
}

static void verify_in_block(Walk *w, const Inst *inst, const Block *block, uint32_t predecessors) {
  verify_place(w, inst, block);
  if (inst->op == OpPhi) {
    verify_phi(w, inst, predecessors);
    if (type_shape(w->verifier, inst->type) & SHAPE_VALUE) return;
  } else {
    for (uint32_t i = 0; i < inst->count; i++)
      if (inst_arg(inst, i)) verify_at_hand(w, inst, i, block);
  }
  verify_signature(w->verifier, inst);
}

static void verify_block(Walk *w, const Block *block) {
  Verifier *v = w->verifier;
  uint32_t predecessors = block->body.first->op == OpPhi ? stamp_predecessors(w, block) : 0;
  if (block->inst.extras) verify_notes(v, &block->inst);
  for (const Inst *inst = block->body.first; inst; inst = inst->next) {
    verify_form(v, inst);
    if (!verify_common(w, inst, block)) verify_in_block(w, inst, block, predecessors);
    if (inst->extras) verify_notes(v, inst);
    if (inst->position != w->position) verify_position(w, inst);
    bitset_add(v->walked, inst->index);
  }
  bitset_add(v->walked, block->inst.index);
}

static void verify_body(Verifier *v, Function *fn) {
  Walk w = {.verifier = v, .fn = fn};
  for_each_block(block, fn) verify_edges(&w, block);
  const Flow *flow = require_flow(v->module, fn);
  v->function_scratch = scratch_open(v->module);
  w.stamps = NEW(v->function_scratch, uint32_t, flow->order.count);

  for_each_block(block, fn) verify_block(&w, block);
  if (flow->order.count > 1) verify_structure(v, flow);
  scratch_close(v->function_scratch);
  v->function_scratch = NULL;
}

/* An edit may have changed the type of `fn`, or made it another kind of thing, under callers that are unchanged. */
static void verify_callers(Verifier *v, const Function *fn) {
  for_each_use(use, &fn->inst) {
    const Inst *call = use->user;
    const Function *caller = is_live(call) ? inst_function(call) : NULL;
    if (call->op == OpFunctionCall && caller && is_live(&caller->inst)) verify_operation(v, call);
  }
}

static void verify_edited(Verifier *v) {
  Module *m = v->module;
  bool everything = !m->verified || m->last_global_edit > m->verified;
  verify_declarations(v);
  v->walked = bitset_new(v->scratch, m->node_count);
  FunctionVec edited = {0};
  for_each_function(fn, m) {
    if (!everything && fn->last_edit <= MAX(fn->verified, m->verified)) continue;
    if (entry_block(fn)) verify_body(v, fn);
    if (!everything) vec_push(v->scratch, &edited, fn);
  }
  for (uint32_t i = 0; i < edited.count; i++) verify_callers(v, edited.items[i]);
  v->fault->is_repeated_type = v->repeated_type != NULL;
  REQUIRE(v, v->repeated_type, !v->repeated_type, "the type is declared twice");
}

static void verify_if_type(Verifier *v, const Inst *inst) {
  if (inst && is_live(inst) && !inst->parent && inst_is(inst, TRAIT_TYPE)) verify_with_dependencies(v, inst);
}

static void verify_alone(Verifier *v, const Inst *inst) {
  REQUIRE(v, inst, !is_module_level(inst), "it cannot stand in a block");
  verify_form(v, inst);
  verify_if_type(v, inst->type);
  Walk w = {.verifier = v, .fn = inst_function(inst)};
  for (uint32_t i = 0; i < inst->count; i++) {
    const Inst *def = inst_arg(inst, i);
    if (!def) continue;
    operand_home(&w, inst, i);
    verify_if_type(v, def->type ? def->type : def);
  }
  verify_signature(v, inst);
}

static bool attempt(Verifier *v, const Inst *only) {
  if (setjmp(v->escape)) return false;
  if (only) verify_alone(v, only);
  else verify_edited(v);
  return true;
}

static bool run_verifier(Module *m, const Inst *only, Fault *fault) {
  Verifier v = {.module = m, .scratch = scratch_open(m), .fault = fault, .as_read = m->edits == 1};
  v.shapes = map_new(v.scratch);
  fault->is_repeated_type = false;
  bool valid = attempt(&v, only);
  if (v.function_scratch) scratch_close(v.function_scratch);
  scratch_close(v.scratch);
  m->options.before_legalization |= valid && v.met_illegal;
  return valid;
}

bool verify_instruction(Module *m, Inst *inst, Fault *fault) { return run_verifier(m, inst, fault); }

bool verify_module(Module *m, Fault *fault) {
  if (m->verified && m->verified == m->edits) return true;
  if (!run_verifier(m, NULL, fault)) return false;
  m->verified = m->edits;
  for_each_function(fn, m) fn->verified = fn->last_edit;
  return true;
}
