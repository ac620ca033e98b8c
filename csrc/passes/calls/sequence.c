#include "passes/calls/sequence.h"

#include "passes/calls/signature.h"

enum { MAX_FLOATING_TREE = 12, MAX_TOKEN_OPERANDS = 1024, MAX_UNSTRUCTURED_BLOCKS = 64, MAX_CONTEXT_DISTANCE = 32 };

static bool can_cross_call(Module *m, const Inst *value) {
  if (is_bound_to_chain(m, value)) return false;
  return type_allows(m, value->type, ROLE_PHI) && type_allows(m, value->type, ROLE_UNDEF);
}

static bool is_passable_pointer(const Inst *value) {
  if ((value->op != OpVariable && value->op != OpFunctionParameter) || value->type->op != OpTypePointer) return false;
  uint32_t storage = type_storage(value->type);
  return (storage == StorageClassFunction || storage == StorageClassUniformConstant) &&
         !has_decoration(value, DecorationAliased) && !has_decoration(value, DecorationVolatile);
}

static bool can_pass(Module *m, const Inst *value) {
  if (is_passable_pointer(value) || can_cross_call(m, value)) return true;
  Opcode type = inst_op(value->type);
  return value->op == OpFunctionParameter && (type == OpTypeImage || type == OpTypeSampler);
}

/* Only memory that any integer can index: not a descriptor array, an interface, or a local that could be registers. */
static bool may_vary_as_index(const Module *m, const Inst *chain, uint32_t i) {
  const Inst *base = inst_arg(chain, 0), *type = type_pointee(base->type);
  uint32_t storage = type_storage(base->type);
  uint32_t first = chain_first_index(chain);
  bool is_buffer = storage == StorageClassStorageBuffer || storage == StorageClassUniform;
  if (is_buffer ? i == 1
                : m->structured && storage != StorageClassPhysicalStorageBuffer && storage != StorageClassWorkgroup)
    return false;
  for (uint32_t j = first; j < i && type; j++) {
    int64_t index = 0;
    constant_index(inst_arg(chain, j), &index);
    type = type_member(type, type->op == OpTypeStruct ? (uint64_t)index : 0);
  }
  return i < first || (type && is_array(type));
}

static bool may_vary(const Module *m, const Inst *inst, uint32_t i) {
  if (inst_is(inst, TRAIT_ACCESS_CHAIN)) return may_vary_as_index(m, inst, i);
  switch (inst->op) {
  /* By a constant, these are much cheaper, and safe. */
  case OpUDiv:
  case OpSDiv:
  case OpUMod:
  case OpSRem:
  case OpSMod: return i == 0;
  case OpPhi:
  case OpStore:
  case OpFunctionCall:
  case OpCompositeConstruct:
  case OpCompositeInsert:
  case OpVectorShuffle:
  case OpDot: return true;
  default: return inst_is(inst, TRAIT_LANEWISE);
  }
}

bool is_leaf(const Module *m, const Inst *inst, uint32_t i) {
  const Inst *arg = inst_arg(inst, i);
  if (arg->parent) return true;
  if (!inst_is(arg, TRAIT_CONSTANT | TRAIT_SPEC_CONSTANT) && !is_undef(arg)) return false;
  return arg->type && !type_is_pointer(arg->type) &&
         !(type_width(arg->type) < 32 && type_width(arg->type) && m->structured) && arg->type->op != OpTypeSampler &&
         may_vary(m, inst, i);
}

bool tokens_match(const Sequence *sequence, const Inst *a, const Inst *b) {
  if (a->op != b->op || a->type != b->type || a->count != b->count) return false;
  if ((a->flags | b->flags) & INST_DECORATED && !decorations_equal(a, b)) return false;
  for (uint32_t i = 0; i < a->count; i++) {
    const Inst *x = inst_arg(a, i), *y = inst_arg(b, i);
    bool match;
    if (!x || !y) match = operands_equal(&a->operands[i], &b->operands[i], 1);
    else if (x->op == OpLabel) match = y->op == OpLabel;
    else if (is_floating(sequence, x)) match = is_floating(sequence, y) && tokens_match(sequence, x, y);
    else if (!is_leaf(sequence->module, a, i)) match = x == y;
    else match = !is_floating(sequence, y) && is_leaf(sequence->module, b, i) && x->type == y->type;
    if (!match) return false;
  }
  return true;
}

/* Listing. */

static bool start_floating(Sequence *sequence, const Inst *inst) {
  Module *m = sequence->module;
  /* What nothing uses stays a token, or no token would account for its operands. */
  if (!inst->uses || inst->type->op == OpTypeVoid || inst->op == OpPhi || inst_is(inst, TRAIT_VARIABLE)) return false;
  if (can_cross_call(m, inst) || inst_effects(m, inst) & ~(uint32_t)(EFFECT_UNSAFE | EFFECT_BOUND)) return false;
  uintptr_t size = 1;
  for_each_arg(arg, inst) size += map_number(sequence->floating, arg);
  if (size > MAX_FLOATING_TREE || inst->count > MAX_FLOATING_TREE) return false;
  map_put_number(sequence->floating, inst, size);
  return true;
}

static void add_token(Sequence *sequence, Inst *inst) {
  vec_push(sequence->scratch, &sequence->tokens, (Token){inst});
  if (inst) map_put_number(sequence->places, inst, sequence->tokens.count);
}

static uint32_t place_of(const Sequence *sequence, const Inst *inst) {
  return (uint32_t)map_number(sequence->places, inst) - 1;
}

static void list_block(Sequence *sequence, Block *block) {
  add_token(sequence, &block->inst);
  for_each_inst(inst, block)
    if (!is_debug(inst) && !inst_is(inst, TRAIT_VARIABLE) && !start_floating(sequence, inst)) add_token(sequence, inst);
}

/* Hashing. */

typedef struct Reader {
  Sequence *sequence;
  Token *token;
  uint32_t at;
  bool movable;
} Reader;

static void add_leaf(Reader *reader, const Operand *use) {
  Sequence *sequence = reader->sequence;
  Leaf leaf = {use->def, use->def->parent ? place_of(sequence, use->def) : NOWHERE};
  vec_push(sequence->scratch, &sequence->leaves, leaf);
  reader->movable &= can_pass(sequence->module, leaf.value);
  if (leaf.at == NOWHERE) return;
  /* A use in a dead block need not be dominated, so no call could supply it: the value is needed for ever. */
  const Block *block = use_block(use);
  uint32_t at = use->user->op == OpPhi ? place_of(sequence, block->body.last) : reader->at;
  if (!is_reachable(block)) at = NOWHERE;
  Token *def = &sequence->tokens.items[leaf.at];
  def->last_use = MAX(def->last_use, at);
}

/* `dies`: it goes when the token does. */
static uint64_t read_tree(Reader *reader, const Inst *inst, bool dies) {
  Sequence *sequence = reader->sequence;
  uint64_t hash = hash_mix(inst->op, inst->type ? inst->type->index : 0) + decorations_hash(inst);
  reader->token->size++;
  reader->token->saved += dies;
  reader->token->words += dies ? 1 + inst->count + (inst->type ? 2 : inst->op == OpLabel) : 0;
  for (uint32_t i = 0; i < inst->count; i++) {
    const Inst *arg = inst_arg(inst, i);
    if (arg && arg->op == OpLabel) {
      const Inst *mark = inst->op == OpPhi ? ((const Block *)arg)->body.last : arg;
      hash = hash_mix(hash, place_of(sequence, mark) - reader->at);
    } else if (arg && is_floating(sequence, arg)) {
      hash = hash_mix(hash, read_tree(reader, arg, dies && has_one_use(arg)));
    } else if (arg && is_leaf(sequence->module, inst, i)) {
      add_leaf(reader, &inst->operands[i]);
      hash = hash_mix(hash, arg->type->index);
    } else {
      hash = operands_hash(hash, &inst->operands[i], 1);
    }
  }
  return hash;
}

static bool is_movable(Module *m, const Inst *inst) {
  if (inst->op == OpLabel) return true;
  if (inst->flags & INST_OPAQUE || inst->count > MAX_TOKEN_OPERANDS || inst->op == OpLoopControlINTEL) return false;
  if (inst_is(inst, TRAIT_TERMINATOR)) return successor_count(inst_block(inst)) || inst->op == OpUnreachable;
  if (inst->op == OpLifetimeStart || inst->op == OpLifetimeStop || inst->op == OpExtInst) return false;
  if (op_info(inst_op(inst))->effects == EFFECT_ALL && inst->op != OpFunctionCall) return false;
  /* In a shader, a rounded conversion may feed only stores. */
  if (m->structured && has_decoration(inst, DecorationFPRoundingMode)) return false;
  return !inst->type || inst->type->op == OpTypeVoid || can_cross_call(m, inst);
}

static void read_token(Sequence *sequence, uint32_t at) {
  Token *token = &sequence->tokens.items[at];
  token->first_leaf = sequence->leaves.count;
  Reader reader = {sequence, token, at, is_movable(sequence->module, token->inst)};
  uint64_t hash = read_tree(&reader, token->inst, true);
  token->hash = reader.movable ? hash | 1 : 0;
}

/* Statements. */

/* Widens `reach` to hold all that the block names and, unless `only_out`, to pass all that names it. */
static bool widen(const Block *block, const Block *first, bool in, uint32_t *reach) {
  uint32_t start = first->flow->number;
  if (in) {
    for_each_use(use, &block->inst) {
      uint32_t from = inst_block(use->user)->flow->number;
      if (from < start) return false;
      *reach = MAX(*reach, from + 1);
    }
    return true;
  }
  const Inst *merge = block_merge(block);
  for (const Inst *inst = merge ? merge : block->body.last; inst; inst = inst->next)
    for_each_arg(arg, inst) {
      if (arg->op != OpLabel) continue;
      if (as_block(arg)->flow->number <= start) return false;
      *reach = MAX(*reach, as_block(arg)->flow->number);
    }
  return true;
}

static uint32_t farthest_end(const Module *m, const Block *first) {
  if (!m->structured) return first->flow->number + MAX_UNSTRUCTURED_BLOCKS;
  const Inst *merge = block_merge(first);
  if (merge) return inst_target(merge, 0)->flow->number;
  if (first->body.last->op != OpBranch) return 0;
  const Block *next = successor(first, 0);
  const Loop *loop = next->flow->loop;
  return loop && loop->header == next ? loop->merge->flow->number : first->flow->number + 1;
}

/* The block in which all that the branch of `first` leads to comes together again, with no other way in; or NULL. */
static const Block *statement_end(const Module *m, const Flow *flow, const Block *first) {
  const Inst *merge = block_merge(first);
  uint32_t reach = 0, limit = MIN(farthest_end(m, first), flow->order.count - 1);
  if ((merge && merge->op == OpLoopMerge) || !widen(first, first, false, &reach)) return NULL;
  for (uint32_t i = first->flow->number + 1; i <= reach && reach <= limit; i++) {
    const Block *block = flow->order.items[i];
    if (!widen(block, first, true, &reach)) return NULL;
    if (i == reach) return is_reachable(block) ? block : NULL;
    if (!widen(block, first, false, &reach)) return NULL;
  }
  return NULL;
}

/* `sums` has the hashes of the function's tokens added up, and `stuck` the count of those that cannot move. */
static void find_construct(Sequence *sequence, const Flow *flow, const Block *first, const uint64_t *sums,
                           const uint32_t *stuck, uint32_t base) {
  const Block *last = is_reachable(first) ? statement_end(sequence->module, flow, first) : NULL;
  if (!last) return;
  Token *tokens = sequence->tokens.items;
  uint32_t start = place_of(sequence, block_merge(first) ? block_merge(first) : first->body.last);
  uint32_t end = place_of(sequence, &last->inst) + 1;
  while (tokens[end].inst->op == OpPhi) end++;
  if (stuck[end - base] != stuck[start - base]) return;
  tokens[start].span = end - start;
  tokens[start].hash = hash_mix(tokens[start].hash, sums[end - base] - sums[start - base]) | 1;
  tokens[end].context = tokens[start].hash;
}

static void find_statements(Sequence *sequence, const Flow *flow, uint32_t base) {
  uint32_t count = sequence->tokens.count - base;
  Token *tokens = sequence->tokens.items + base;
  uint64_t *sums = NEW(sequence->scratch, uint64_t, count + 1);
  uint32_t *stuck = NEW(sequence->scratch, uint32_t, count + 1);
  for (uint32_t i = 0; i < count; i++) {
    Token *token = &tokens[i];
    if (token->last_use == NOWHERE) token->hash = 0;
    sums[i + 1] = sums[i] + token->hash;
    stuck[i + 1] = stuck[i] + !token->hash;
    const Inst *inst = token->inst;
    if (!token->hash || inst->op == OpLabel || inst->op == OpPhi || inst_is(inst, TRAIT_MERGE | TRAIT_TERMINATOR))
      continue;
    uint32_t distance = token->last_use > base + i ? token->last_use - base - i : 0;
    token->span = 1;
    token[1].context = hash_mix(token->hash, MIN(distance, MAX_CONTEXT_DISTANCE)) | 1;
  }
  for (uint32_t i = 0; i < flow->order.count; i++)
    find_construct(sequence, flow, flow->order.items[i], sums, stuck, base);
}

static void read_function(Sequence *sequence, Function *fn) {
  const Flow *flow = require_flow(sequence->module, fn);
  if (flow->reached != flow->order.count) return;
  uint32_t base = sequence->tokens.count;
  for (uint32_t i = 0; i < flow->order.count; i++) list_block(sequence, flow->order.items[i]);
  for (uint32_t at = base; at < sequence->tokens.count; at++) read_token(sequence, at);
  find_statements(sequence, flow, base);
  add_token(sequence, NULL);
  vec_last(&sequence->tokens).first_leaf = sequence->leaves.count;
}

void read_sequence(Sequence *sequence, Module *m, Arena *scratch) {
  *sequence = (Sequence){m, scratch, .places = map_new(scratch), .floating = map_new(scratch)};
  /* Pointers into the leaves are formed even if there are none. */
  vec_reserve(scratch, &sequence->leaves, 1);
  for_each_function(fn, m)
    if (fn->inst.op == OpFunction && entry_block(fn) && !(fn->inst.flags & INST_OPAQUE)) read_function(sequence, fn);
  add_token(sequence, NULL);
  vec_last(&sequence->tokens).first_leaf = sequence->leaves.count;
}
