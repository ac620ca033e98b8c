/* Forwards loads, and drops dead and redundant stores, in every storage class.
 *
 * Blocks are visited in reverse postorder on one clock. Every forward path between two blocks lies between them in that
 * order, so a value still holds if it dominates and nothing overlapping was written since. A loop's writes are also
 * counted at its header.
 */
#include "passes/memory/locals.h"
#include "passes/memory/locations.h"

/* An edge that leaves at `time` and lands on the block with this number. */
typedef struct Jump {
  uint32_t time, target;
} Jump;

typedef struct Forwarder {
  Module *m;
  Arena *scratch;
  Locations *all;
  uint32_t time;
  uint32_t block_start; /* Nothing older may be used; 0 when working across blocks. */
  VEC(Jump) jumps;      /* The top one is the latest that goes past the current block. */
} Forwarder;

enum { DEEPEST_SCANNED_LOOP = 8 };

static void touch_as(Forwarder *f, Location *location, uint32_t effects) {
  if (effects & (EFFECT_WRITES | EFFECT_ORDERS)) touch_location(location, TOUCH_WRITE, f->time);
  if (effects & (EFFECT_READS | EFFECT_ORDERS)) touch_location(location, TOUCH_READ, f->time);
}

static bool is_pointer_value(const Inst *inst) {
  return inst->type && type_is_pointer(inst->type) && !is_function(inst);
}

static void touch_for(Forwarder *f, Inst *inst, uint32_t effects) {
  Location *spaces = f->all->spaces;
  bool has_pointer = false;
  for_each_arg(arg, inst) {
    if (!is_pointer_value(arg) || is_read_only(f->m, arg)) continue;
    has_pointer = true;
    touch_as(f, locate_object(f->all, arg), effects);
  }
  /* What ends or suspends the invocation shows everything that was stored before it. */
  if (effects & EFFECT_OBSERVED) touch_location(&f->all->shared, TOUCH_READ, f->time);
  bool reaches_all = inst->op == OpFunctionCall || (effects & EFFECT_ALL) == EFFECT_ALL;
  for (int space = 0; space < SPACE_COUNT; space++) {
    bool is_own = space == SPACE_FUNCTION || space == SPACE_PRIVATE;
    bool touched = reaches_all ? !(space == SPACE_FUNCTION && f->m->structured) : effects & EFFECT_ORDERS && !is_own;
    /* A texel buffer may be a view of a storage buffer. */
    touched |= space == SPACE_BUFFER && !has_pointer;
    if (touched && space != SPACE_ANY) touch_as(f, &spaces[space], effects);
  }
}

static Inst *value_of(Inst *access) { return access->op == OpStore ? inst_arg(access, 1) : access; }

static Inst *known_value(const Forwarder *f, const Location *location, const Location *wanted, const Block *block) {
  Inst *access = location->access;
  if (!access || inst_removed(access) || location->access_time < MAX(f->block_start, last_touched(wanted, TOUCH_WRITE)))
    return NULL;
  /* In a shader, a rounded conversion may feed only stores. */
  if (has_decoration(value_of(access), DecorationFPRoundingMode)) return NULL;
  return dominates(inst_block(access), block) ? value_of(access) : NULL;
}

/* The value at `location`, taken out of one that is known for something around it if need be. */
static Inst *find_value(const Forwarder *f, const Location *location, Inst *load) {
  Operand path[MAX_DERIVATION + 1];
  uint32_t first = COUNT_OF(path) - 1;
  const Location *around = location;
  Inst *value;
  while (!(value = known_value(f, around, location, inst_block(load)))) {
    if (!around->is_member || !first) return NULL;
    path[first--] = WORD(around->key);
    around = around->parent;
  }
  Inst *type = value->type;
  for (uint32_t i = first + 1; type && i < COUNT_OF(path); i++) type = type_member(type, path[i].bits);
  if (type != load->type) return NULL;
  if (around == location) return value;
  if (!type_allows(f->m, value->type, ROLE_PHI)) return NULL;
  Builder b = builder_before(f->m, load);
  path[first] = ID(value);
  Inst *part = emit(&b, OpCompositeExtract, type, path + first, COUNT_OF(path) - first);
  copy_value_decorations(f->m, part, load);
  return part;
}

static void visit_load(Forwarder *f, Inst *load) {
  Location *location = locate(f->all, inst_arg(load, 0));
  Inst *value = find_value(f, location, load);
  if (value) {
    if (value->op == OpLoad && location->access == value && can_merge_decorations(value, load))
      merge_decorations(f->m, value, load);
    forward_load(f->m, load, value);
    return;
  }
  touch_location(location, TOUCH_READ, f->time);
  location->access = load;
  location->access_time = f->time;
}

static bool is_overwritten_unseen(const Forwarder *f, const Location *location) {
  uint32_t left = f->jumps.count ? vec_last(&f->jumps).time : 0;
  return location->store && location->store_time > MAX(MAX(left, f->block_start), last_touched(location, TOUCH_READ));
}

static void visit_store(Forwarder *f, Inst *store) {
  Inst *pointer = inst_arg(store, 0);
  Location *location = locate(f->all, pointer);
  /* Writing back what was read from shared memory can still undo another invocation's write, or define an output. */
  if (known_value(f, location, location, inst_block(store)) == inst_arg(store, 1) &&
      (location->access->op == OpStore || !is_shared_memory(f->m, pointer))) {
    inst_remove(f->m, store);
    return;
  }
  if (is_overwritten_unseen(f, location) && inst_arg(location->store, 1)->type == inst_arg(store, 1)->type)
    inst_remove(f->m, location->store);
  touch_location(location, TOUCH_WRITE, f->time);
  location->access = location->store = store;
  location->access_time = location->store_time = f->time;
}

static bool is_plain(const Inst *inst, uint32_t effects) {
  return (inst->op == OpLoad || inst->op == OpStore) && !(effects & EFFECT_VARIES);
}

static void count_loop_writes(Forwarder *f, const Loop *loop) {
  f->time++;
  if (loop->depth > DEEPEST_SCANNED_LOOP) {
    touch_location(&f->all->shared, TOUCH_WRITE, f->time);
    touch_location(&f->all->locals, TOUCH_WRITE, f->time);
    return;
  }
  for (uint32_t i = 0; i < loop->block_count; i++) {
    for_each_inst(inst, loop->blocks[i]) {
      if (!(op_info(inst_op(inst))->effects & (EFFECT_WRITES | EFFECT_ORDERS))) continue;
      uint32_t effects = inst_effects(f->m, inst);
      if (is_plain(inst, effects)) touch_location(locate(f->all, inst_arg(inst, 0)), TOUCH_WRITE, f->time);
      else touch_for(f, inst, effects);
    }
  }
}

static void record_jump(Forwarder *f, const Block *block) {
  uint32_t furthest = successor_count(block) ? 0 : UINT32_MAX;
  for (uint32_t i = 0; i < successor_count(block); i++) {
    uint32_t target = successor(block, i)->flow->number;
    furthest = MAX(furthest, target > block->flow->number ? target : UINT32_MAX);
  }
  vec_push(f->scratch, &f->jumps, (Jump){++f->time, furthest});
}

static void visit_block(Forwarder *f, Block *block, bool across_blocks) {
  while (f->jumps.count && vec_last(&f->jumps).target <= block->flow->number) f->jumps.count--;
  if (!across_blocks) f->block_start = ++f->time;
  else if (block->flow->loop && block->flow->loop->header == block) count_loop_writes(f, block->flow->loop);
  for_each_inst(inst, block) {
    uint32_t possible = op_info(inst_op(inst))->effects;
    if (!(possible & (EFFECTS_LASTING | EFFECT_READS)) || possible & EFFECT_BOUND) continue;
    uint32_t effects = inst_effects(f->m, inst);
    if (!(effects & (EFFECTS_LASTING | EFFECT_READS))) continue;
    f->time++;
    if (!is_plain(inst, effects))
      touch_for(f, inst, effects & EFFECT_VARIES && inst->op == OpLoad ? effects | EFFECT_WRITES : effects);
    else if (inst->op == OpLoad) visit_load(f, inst);
    else visit_store(f, inst);
  }
  record_jump(f, block);
}

void forward_memory(Module *m, Function *fn, PassCall *call) {
  if (!(call->work & WORK_FORWARD)) return;
  const Flow *flow = require_flow(m, fn);
  Arena *scratch = scratch_open(m);
  Forwarder f = {m, scratch, locations_new(m, scratch)};
  bool across_blocks = call->work & WORK_FORWARD_ACROSS_BLOCKS && !flow->irreducible;
  for (uint32_t i = 0; i < flow->reached; i++)
    if (is_reachable(walk_to(&flow->order, i, 1))) visit_block(&f, flow->order.items[i], across_blocks);
  scratch_close(scratch);
}

void eliminate_locals(Module *m, Function *fn, PassCall *call) {
  promote_locals(m, fn, call);
  forward_memory(m, fn, call);
}
