/* Decides which calls to inline, and in which order.
 *
 * A function is expanded top-down: the calls that a body brings along are queued in turn. The presets also go bottom-up
 * over the functions with several callers, so that each is expanded and tidied once before it is copied. A function
 * with one caller is moved as it is, since expanding it first would move the end of a chain once for each link.
 */
#include "passes/flow/inline.h"

#include "passes/dead/dead.h"
#include "passes/values/values.h"

/* Copies may add this many instructions, and this many times the input. If inlining everything would add far more, only
 * small functions are copied. */
enum { GROWTH_BASE = 300000, GROWTH_FACTOR = 24, SMALL_FUNCTION = 400 };

typedef enum Policy { INLINE_ALL, INLINE_OPAQUE, INLINE_FOR_SPEED, INLINE_FOR_SIZE } Policy;
typedef enum Verdict { UNDECIDED, WORTH_COPYING, NOT_WORTH_COPYING } Verdict;

typedef struct Site {
  Inst *call;
  uint32_t depth;
  bool in_loop, in_continue;
} Site;

typedef VEC(Site) SiteVec;

typedef struct Body {
  Function *fn;
  bool expanded, gone, tidied, unified, has_one_exit;
  Verdict verdict;
  /* The rest is as of the function's edit `surveyed`. */
  uint64_t surveyed;
  SiteVec calls;
  uint32_t size, depth;
  bool returns, stops, has_stubs;
  uint64_t full_size; /* With every call inlined and nothing simplified. */
} Body;

typedef struct Inliner {
  Module *module;
  Arena *scratch;
  Policy policy;
  NodeMap *bodies, *recursive, *copies;
  KillHelpers helpers;
  VEC(Body *) to_expand;
  SiteVec sites;
  uint64_t room;
  bool explosive, limited;
} Inliner;

static bool is_preset(const Inliner *in) { return in->policy >= INLINE_FOR_SPEED; }

static Body *body_of(Inliner *in, Function *fn) {
  Body *body = map_get(in->bodies, &fn->inst);
  if (body) return body;
  map_put(in->bodies, &fn->inst, body = NEW(in->scratch, Body, 1));
  *body = (Body){fn, .surveyed = UINT64_MAX};
  return body;
}

static void survey_block(Inliner *in, Body *body, const Block *block, Site place) {
  for_each_inst(inst, block) {
    body->size += !is_debug(inst);
    if (inst->op != OpFunctionCall) continue;
    place.call = inst;
    vec_push(in->scratch, &body->calls, place);
  }
  const Inst *last = block->body.last;
  bool is_stub = last->op == OpUnreachable && !has_edge_into(block) && block != entry_block(body->fn);
  body->size++;
  body->returns |= is_return(last);
  body->has_stubs |= is_stub;
  body->stops |= !successor_count(block) && !is_return(last) && !is_stub;
}

static void survey(Inliner *in, Body *body) {
  Function *fn = body->fn;
  if (body->surveyed == fn->last_edit) return;
  body->calls.count = body->size = body->depth = 0;
  body->returns = body->stops = body->has_stubs = false;
  body->surveyed = fn->last_edit;
  if (fn->blocks.first == fn->blocks.last) {
    survey_block(in, body, entry_block(fn), (Site){0});
    return;
  }
  const Flow *flow = require_flow(in->module, fn);
  const uint32_t *depths = nesting_depths(in->scratch, flow, &body->depth);
  for (uint32_t i = 0; i < flow->reached; i++) {
    const Block *block = walk_to(&flow->order, i, 1);
    Site place = {NULL, depths[i] + heads_loop(block), block->flow->loop != NULL, block->flow->in_continue};
    survey_block(in, body, block, place);
  }
}

/* Such a decoration changes what the body computes, and would not go with it. */
static bool has_own_mode(const Inst *fn) {
  return (fn->flags & INST_OPAQUE) || has_decoration(fn, DecorationFunctionRoundingModeINTEL) ||
         has_decoration(fn, DecorationFunctionDenormModeINTEL) ||
         has_decoration(fn, DecorationFunctionFloatingPointModeINTEL);
}

/* Whether a parameter is Volatile or Coherent although the memory that it is given is not. */
static bool qualifies_argument(const Inst *call) {
  static const uint32_t qualifiers[] = {DecorationVolatile, DecorationCoherent};
  uint32_t i = 0;
  for_each_parameter(parameter, call_target(call)) {
    Inst *argument = inst_arg(call, ++i);
    for (uint32_t j = 0; j < COUNT_OF(qualifiers) && type_is_pointer(parameter->type); j++)
      if (has_decoration(parameter, qualifiers[j]) && !has_decoration(pointer_root(argument), qualifiers[j]))
        return true;
  }
  return false;
}

static bool may_be_inlined(const Inliner *in, const Function *fn) {
  return entry_block(fn) && !(inst_word(&fn->inst, 0) & FunctionControlDontInline) && !has_own_mode(&fn->inst) &&
         !map_number(in->recursive, &fn->inst);
}

static bool can_be_moved(const Inliner *in, const Function *fn) {
  return is_preset(in) && has_one_use(&fn->inst) && is_call_of(fn->inst.uses) && !is_exported(&fn->inst) &&
         !(in->module->options.without & WORK_DEAD_FUNCTIONS);
}

static bool is_handle(Module *m, Inst *type) {
  for (uint32_t depth = 0; type->op == OpTypePointer && depth < 8; depth++) type = type_pointee(type);
  return !type_is_pointer(type) && type_is_opaque(m, type);
}

static bool passes_handles(Module *m, const Inst *call) {
  for (uint32_t i = 1; i < call->count; i++)
    if (is_handle(m, inst_arg(call, i)->type)) return true;
  return is_handle(m, call->type);
}

static bool is_worth_copying(Inliner *in, Body *body) {
  if (body->verdict == UNDECIDED) {
    bool worth = in->policy == INLINE_FOR_SIZE ? copies_shrink_module(in->module, body->fn, body->size)
                                               : !(in->explosive && is_preset(in) && body->size > SMALL_FUNCTION);
    body->verdict = worth ? WORTH_COPYING : NOT_WORTH_COPYING;
  }
  return body->verdict == WORTH_COPYING;
}

static bool give_one_exit(Inliner *in, Body *body) {
  Module *m = in->module;
  if (!body->unified) {
    uint64_t before = m->edits;
    body->unified = true;
    body->has_one_exit = unify_returns(m, body->fn);
    if (m->edits != before) tidy_returns(m, body->fn);
  }
  survey(in, body);
  return body->has_one_exit;
}

static bool fits_in_continue(Inliner *in, Body *body) {
  Module *m = in->module;
  survey(in, body);
  if (body->stops) {
    uint64_t before = m->edits;
    bool wraps = is_preset(in) && !(m->options.without & WORK_WRAP_KILL);
    return_instead_of_stopping(m, body->fn, wraps ? &in->helpers : NULL, true);
    body->unified &= m->edits == before;
    survey(in, body);
  }
  return body->returns && !body->stops;
}

/* Gets the callee ready, and says whether to inline it here. */
static bool accepts(Inliner *in, const Site *site, Body *callee, bool moves) {
  Module *m = in->module;
  if (!may_be_inlined(in, callee->fn) || (in->policy == INLINE_OPAQUE && !passes_handles(m, site->call))) return false;
  if (!m->options.before_legalization && qualifies_argument(site->call)) return false;
  if (!moves && is_preset(in) && !callee->tidied) {
    callee->tidied = true;
    callee->unified = false;
    tidy_function(m, callee->fn);
    survey(in, callee);
    thin_debug_values(m, callee->fn, callee->size);
  }
  if (!moves && in->policy == INLINE_FOR_SIZE && !is_worth_copying(in, callee)) return false;
  if (site->in_continue && !fits_in_continue(in, callee)) return false;
  if (!give_one_exit(in, callee)) return false;
  bool fits = site->depth + callee->depth <= NESTING_LIMIT &&
              (moves || (callee->size <= in->room && is_worth_copying(in, callee)));
  in->limited |= !fits;
  return fits;
}

static void expand_later(Inliner *in, Body *body) {
  if (body->expanded || !entry_block(body->fn)) return;
  body->expanded = true;
  vec_push(in->scratch, &in->to_expand, body);
}

static void queue_calls(Inliner *in, const Body *body, const Site *outer, const NodeMap *copies) {
  for (uint32_t i = 0; i < body->calls.count; i++) {
    Site site = body->calls.items[i];
    if (copies) site.call = map_get(copies, site.call);
    site.depth += outer->depth;
    site.in_loop |= outer->in_loop;
    site.in_continue |= outer->in_continue;
    vec_push(in->scratch, &in->sites, site);
  }
}

static bool has_calls(const Body *body) {
  if (body->calls.count || body->fn->blocks.first == body->fn->blocks.last) return body->calls.count;
  const Flow *flow = body->fn->flow;
  for (uint32_t i = flow->reached; i < flow->order.count; i++)
    for_each_inst(inst, flow->order.items[i])
      if (inst->op == OpFunctionCall) return true;
  return false;
}

/* The last call goes first, so that splitting a block moves each instruction once. */
static void expand(Inliner *in, Body *caller) {
  Module *m = in->module;
  bool needs_pruning = false, needs_repair = false;
  if (caller->gone) return;
  survey(in, caller);
  if (!has_calls(caller)) return;
  drop_unreachable_blocks(m, caller->fn);
  survey(in, caller);
  queue_calls(in, caller, &(Site){0}, NULL);
  while (in->sites.count) {
    Site site = vec_pop(&in->sites);
    Body *callee = body_of(in, call_target(site.call));
    bool moves = can_be_moved(in, callee->fn);
    if (callee == caller || !accepts(in, &site, callee, moves)) {
      expand_later(in, callee);
      continue;
    }
    NodeMap *copies = moves ? NULL : in->copies;
    needs_repair |= splice_callee(m, site.call, copies, is_preset(in) && site.in_loop && moves);
    needs_pruning |= !callee->returns || (callee->has_stubs && site.in_continue);
    queue_calls(in, callee, &site, copies);
    callee->gone = moves;
    if (!moves) in->room -= callee->size;
    if (!moves) map_clear(copies);
    caller->unified = caller->tidied = false;
  }
  if (needs_pruning) drop_unreachable_blocks(m, caller->fn);
  if (needs_repair) repair_dominance(m, caller->fn);
}

static bool is_only_called(const Function *fn) {
  for_each_use(use, &fn->inst)
    if (!is_call_of(use)) return false;
  return !is_exported(&fn->inst);
}

static void set_limits(Inliner *in, const FunctionVec *order) {
  const Module *m = in->module;
  uint64_t size = 0, full_size = 0;
  for (uint32_t i = 0; i < order->count; i++) {
    Body *body = body_of(in, order->items[i]);
    if (!entry_block(body->fn)) continue;
    survey(in, body);
    size += body->full_size = body->size;
    for (uint32_t j = 0; j < body->calls.count; j++)
      body->full_size =
          MIN(body->full_size + body_of(in, call_target(body->calls.items[j].call))->full_size, UINT32_MAX);
    if (!is_only_called(body->fn)) full_size += body->full_size;
  }
  /* Debug instructions take ids too, hence the margin. */
  uint64_t ids = m->options.id_limit > m->bound ? (m->options.id_limit - m->bound) / 4 : 0;
  in->room = MIN(GROWTH_BASE + GROWTH_FACTOR * size, ids);
  in->explosive = full_size / 16 > in->room;
}

static bool has_several_functions(const Module *m) {
  return m->sections[SECTION_FUNCTIONS].first != m->sections[SECTION_FUNCTIONS].last;
}

static void run_inliner(Module *m, Policy policy) {
  if (!has_several_functions(m)) return;
  Arena *scratch = scratch_open(m);
  Inliner in = {m, scratch, policy, map_new(scratch), map_new(scratch), map_new(scratch)};
  FunctionVec order = {0};
  call_order(m, NULL, scratch, &order, in.recursive);
  set_limits(&in, &order);
  for (uint32_t i = 0; i < order.count; i++) {
    Function *fn = order.items[i];
    if (inst_removed(&fn->inst)) continue;
    bool waits = is_preset(&in) ? can_be_moved(&in, fn) && may_be_inlined(&in, fn) : is_only_called(fn);
    if (!waits) expand_later(&in, body_of(&in, fn));
    while (in.to_expand.count) expand(&in, vec_pop(&in.to_expand));
  }
  if (in.limited && !is_preset(&in))
    module_warn(m, "some calls stay, since inlining reached its limit of growth or nesting");
  scratch_close(scratch);
}

void inline_all_calls(Module *m, PassCall *call) {
  (void)call;
  run_inliner(m, INLINE_ALL);
}

void inline_opaque_calls(Module *m, PassCall *call) {
  (void)call;
  run_inliner(m, INLINE_OPAQUE);
}

void inline_calls(Module *m, PassCall *call) {
  (void)call;
  if (!has_several_functions(m)) return;
  PassCall dead = nested_call(m, WORK_DEAD_FUNCTIONS);
  if (dead.work) remove_dead_globals(m, &dead);
  bool for_size = (m->options.prefer_size || !m->structured) && !m->options.before_legalization;
  run_inliner(m, for_size ? INLINE_FOR_SIZE : INLINE_FOR_SPEED);
  if (dead.work && has_several_functions(m)) remove_dead_globals(m, &dead);
}
