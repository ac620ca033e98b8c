/* Merges identical functions, callees first, so that callers that differed only in their callees merge too. Names and
 * debug information do not count. */
#include "passes/calls/calls.h"
#include "passes/calls/signature.h"

/* A function's parameters, labels and instructions, in an order that its control flow decides. */
typedef struct Listing {
  Function *fn;
  InstVec insts;
} Listing;

typedef struct Merger {
  Module *module;
  Arena *scratch;
  NodeMap *places; /* From 1, in the listing. */
  Table listings;
} Merger;

static void list(Merger *merger, Listing *listing, Inst *inst) {
  vec_push(merger->scratch, &listing->insts, inst);
  map_put_number(merger->places, inst, listing->insts.count);
}

static Listing *list_function(Merger *merger, Function *fn) {
  Listing *listing = NEW(merger->scratch, Listing, 1);
  listing->fn = fn;
  const Flow *flow = require_flow(merger->module, fn);
  for_each_parameter(parameter, fn) list(merger, listing, parameter);
  for (uint32_t i = 0; i < flow->order.count; i++) {
    list(merger, listing, &flow->order.items[i]->inst);
    for_each_inst(inst, flow->order.items[i])
      if (!is_debug(inst)) list(merger, listing, inst);
  }
  return listing;
}

static uint64_t hash_listing(const Merger *merger, const Listing *listing) {
  uint64_t hash = function_type(listing->fn)->index;
  for (uint32_t i = 0; i < listing->insts.count; i++) {
    const Inst *inst = listing->insts.items[i];
    hash = hash_mix(hash, (uint64_t)inst->op << 32 | (inst->type ? inst->type->index : 0)) + decorations_hash(inst);
    for (uint32_t j = 0; j < inst->count; j++) {
      const Inst *arg = inst_arg(inst, j);
      hash = arg && arg->parent ? hash_mix(hash, map_number(merger->places, arg))
                                : operands_hash(hash, &inst->operands[j], 1);
    }
  }
  return hash;
}

static bool insts_match(const Merger *merger, const Inst *a, const Inst *b) {
  if (a->op != b->op || a->type != b->type || a->count != b->count || !decorations_equal(a, b)) return false;
  for (uint32_t i = 0; i < a->count; i++) {
    const Inst *x = inst_arg(a, i), *y = inst_arg(b, i);
    if (x && y && x->parent && y->parent ? map_number(merger->places, x) != map_number(merger->places, y)
                                         : !operands_equal(&a->operands[i], &b->operands[i], 1))
      return false;
  }
  return true;
}

static bool listings_match(const Merger *merger, const Listing *a, const Listing *b) {
  if (a->insts.count != b->insts.count || !insts_match(merger, &a->fn->inst, &b->fn->inst)) return false;
  for (uint32_t i = 0; i < a->insts.count; i++)
    if (!insts_match(merger, a->insts.items[i], b->insts.items[i])) return false;
  return true;
}

static void merge_function(Merger *merger, Function *fn) {
  Module *m = merger->module;
  Listing *listing = list_function(merger, fn);
  uint64_t hash = hash_listing(merger, listing);
  for_each_match(slot, &merger->listings, hash) {
    const Listing *twin = slot->item;
    if (!listings_match(merger, twin, listing)) continue;
    /* Its DebugFunction must not pass to the twin, which has its own. */
    for_each_use(use, &fn->inst) use_set(m, use, &twin->fn->inst);
    inst_remove(m, &fn->inst);
    return;
  }
  table_add(merger->scratch, &merger->listings, hash, listing);
}

void merge_functions(Module *m, PassCall *call) {
  (void)call;
  Arena *scratch = scratch_open(m);
  Merger merger = {m, scratch, map_new(scratch)};
  FunctionVec functions = {0};
  collect_private_functions(m, scratch, &functions);
  NodeMap *typed_alike = map_new(scratch);
  for (uint32_t i = 0; i < functions.count; i++) map_slot(typed_alike, function_type(functions.items[i]))->number++;
  for (uint32_t i = 0; i < functions.count; i++)
    if (map_number(typed_alike, function_type(functions.items[i])) > 1) merge_function(&merger, functions.items[i]);
  scratch_close(scratch);
}
