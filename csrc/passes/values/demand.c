/* Dead lanes and dead inserts: finds which members of each composite are ever read, and cuts loose what feeds only the
 * others. Members past the 63rd share the last bit, which no insert clears.
 */
#include "passes/values/values.h"

typedef uintptr_t Members;

#define ALL_MEMBERS UINTPTR_MAX
enum { LAST_BIT = sizeof(Members) * 8 - 1 };

typedef struct Demand {
  Module *m;
  Arena *scratch;
  NodeMap *read;
  InstVec work;
} Demand;

static Members member_bit(uint32_t i) { return (Members)1 << MIN(i, LAST_BIT); }

/* Whether it reads of its operands only what is read of it. */
static inline bool passes_demand(const Inst *inst) {
  if (!inst->type || inst->flags & INST_OPAQUE) return false;
  bool is_vector = inst->type->op == OpTypeVector && type_lanes(inst->type) < LAST_BIT;
  switch (inst->op) {
  case OpCompositeInsert: return inst->count > 2 && type_member_count(inst->type);
  case OpPhi:
  case OpCompositeConstruct: return type_member_count(inst->type) > 0 && (is_vector || inst->type->op != OpTypeVector);
  case OpVectorShuffle:
    return is_vector && type_lanes(inst_arg(inst, 0)->type) < LAST_BIT &&
           type_lanes(inst_arg(inst, 1)->type) < LAST_BIT;
  /* An unread lane of a division can still divide by zero. */
  default: return is_vector && inst_is(inst, TRAIT_LANEWISE) && !(op_info(inst_op(inst))->effects & EFFECT_UNSAFE);
  }
}

static bool is_tracked(const Inst *inst) { return inst->flags & INST_MARKED; }

static inline void demand(Demand *d, Inst *value, Members members) {
  if (!members || !is_tracked(value)) return;
  Members old = map_number(d->read, value);
  if (!(members & ~old)) return;
  map_put_number(d->read, value, old | members);
  vec_push(d->scratch, &d->work, value);
}

static Members shuffled(const Inst *shuffle, Members read, uint32_t operand) {
  uint32_t first_lanes = type_lanes(inst_arg(shuffle, 0)->type);
  Members members = 0;
  for (uint32_t i = 2; i < shuffle->count; i++) {
    uint32_t lane = inst_word(shuffle, i);
    if (read & member_bit(i - 2) && lane != UINT32_MAX && (lane >= first_lanes) == operand)
      members |= member_bit(operand ? lane - first_lanes : lane);
  }
  return members;
}

/* What is read of operand `i`, given what is read of `inst`. */
static Members read_through(const Inst *inst, Members read, uint32_t i) {
  if (inst->op == OpVectorShuffle) return shuffled(inst, read, i);
  if (inst->op == OpCompositeInsert) {
    uint32_t member = inst_word(inst, 2);
    if (!i) return read & member_bit(member) ? ALL_MEMBERS : 0;
    return inst->count == 3 && member < LAST_BIT ? read & ~member_bit(member) : read;
  }
  if (inst->op != OpCompositeConstruct) return read;
  if (inst->type->op != OpTypeVector) return read & member_bit(i) ? ALL_MEMBERS : 0;
  uint32_t first = 0;
  for (uint32_t j = 0; j < i; j++) first += type_lanes(inst_arg(inst, j)->type);
  return read >> first & (member_bit(type_lanes(inst_arg(inst, i)->type)) - 1);
}

static Members read_members(const Demand *d, const Inst *inst) {
  uint64_t count = type_member_count(inst->type);
  return map_number(d->read, inst) & (count < LAST_BIT ? member_bit((uint32_t)count) - 1 : ALL_MEMBERS);
}

static void seed(Demand *d, Inst *value) {
  Members members = 0;
  for (const Operand *use = value->uses; use && members != ALL_MEMBERS; use = use->next) {
    const Inst *user = use->user;
    if (user->op == OpCompositeExtract && user->count > 1) members |= member_bit(inst_word(user, 1));
    else if (!is_tracked(user)) members = ALL_MEMBERS;
  }
  demand(d, value, members);
}

/* The operand of a shuffle that has all the lanes that are read in their places already. */
static Inst *unshuffled(const Inst *shuffle, Members read) {
  for (uint32_t operand = 0; operand < 2; operand++) {
    uint32_t offset = operand ? type_lanes(inst_arg(shuffle, 0)->type) : 0;
    bool in_place = inst_arg(shuffle, operand)->type == shuffle->type;
    for (uint32_t i = 0; in_place && i + 2 < shuffle->count; i++)
      in_place = !(read & member_bit(i)) || inst_word(shuffle, i + 2) == i + offset;
    if (in_place) return inst_arg(shuffle, operand);
  }
  return NULL;
}

static void cut_loose(const Demand *d, Inst *inst) {
  Module *m = d->m;
  Members read = read_members(d, inst);
  Inst *same = inst->op == OpVectorShuffle ? unshuffled(inst, read) : NULL;
  if (inst->op == OpCompositeInsert && !read_through(inst, read, 0)) same = inst_arg(inst, 1);
  if (!read && type_allows(m, inst->type, ROLE_UNDEF)) same = make_undef(m, inst->type);
  if (same) {
    /* The rest of the value is about to be wrong, and a debugger must not show it. */
    for (Operand *mention; (mention = first_mention(inst));) debug_forget(m, mention);
    inst_replace(m, inst, same);
    return;
  }
  bool passes_all = inst->op == OpPhi || (read && inst_is(inst, TRAIT_LANEWISE));
  for (uint32_t i = 0; !passes_all && i < inst->count; i++) {
    Inst *arg = inst_arg(inst, i);
    if (arg && inst_block(arg) && has_one_use(arg) && !read_through(inst, read, i) &&
        type_allows(m, arg->type, ROLE_UNDEF))
      inst_set_arg(m, inst, i, make_undef(m, arg->type));
  }
}

void cut_unread_members(Module *m, Function *fn, PassCall *call) {
  Demand d = {m, scratch_open(m)};
  d.read = map_new(d.scratch);
  InstVec composites = {0};
  for_each_block(block, fn)
    for_each_inst(inst, block)
      if (passes_demand(inst)) vec_push(d.scratch, &composites, inst);
  for (uint32_t i = 0; i < composites.count; i++) composites.items[i]->flags |= INST_MARKED;
  for (uint32_t i = 0; i < composites.count; i++) seed(&d, composites.items[i]);
  while (d.work.count) {
    const Inst *inst = vec_pop(&d.work);
    Members read = read_members(&d, inst);
    for (uint32_t i = 0; i < inst->count; i++)
      if (inst_arg(inst, i) && is_tracked(inst_arg(inst, i)))
        demand(&d, inst_arg(inst, i), read_through(inst, read, i));
  }
  for (uint32_t i = 0; i < composites.count; i++) {
    Inst *inst = composites.items[i];
    inst->flags &= ~INST_MARKED;
    bool wanted = (inst->op == OpCompositeInsert && call->work & WORK_DEAD_INSERTS) || call->work & WORK_DEAD_LANES;
    if (wanted) cut_loose(&d, inst);
  }
  scratch_close(d.scratch);
}
