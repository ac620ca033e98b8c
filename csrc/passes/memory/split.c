/* Scalar replacement: a struct or array variable becomes one variable for each member that is used.
 *
 * Pieces are made on demand, so an array of 2^30 elements costs only those that are indexed. A whole load or store
 * costs every member, so many of them on a long array keep it whole.
 */
#include "passes/memory/locals.h"

typedef struct Splitter {
  Module *m;
  Function *fn;
  Arena *scratch;
  uint64_t limit;
  bool only_if_indexed;
  InstVec work;
  Table pieces; /* By variable and member. */
} Splitter;

enum { WHOLE_ACCESS_ALLOWANCE = 4096, WHOLE_ACCESS_SHARE = 16, MOST_WHOLE_MEMBERS = 16383 };
enum { GROWTH_ALLOWANCE = 1 << 14, LARGE_MODULE = 1 << 20 };

static bool selects_member(const Inst *chain, uint64_t count) {
  int64_t index;
  return chain->count > 1 && constant_index(inst_arg(chain, 1), &index) && (uint64_t)index < count &&
         index <= UINT32_MAX;
}

static bool has_local_members(Module *m, Inst *type) {
  /* What the input holds in a variable, it may also hold in pieces; but taking narrow numbers apart needs more. */
  uint32_t contents = type_contents(m, type);
  return contents & (HOLDS_OPAQUE | HOLDS_LOGICAL_POINTER) || type_allows(m, type, ROLE_PHI);
}

static bool should_split(const Splitter *s, const Inst *variable) {
  Inst *type = variable_content(variable);
  if (variable->op != OpVariable || (type->op != OpTypeStruct && type->op != OpTypeArray)) return false;
  uint64_t count = type_member_count(type);
  if (!count || (s->limit && count > s->limit) || !has_local_members(s->m, type)) return false;
  uint64_t chains = 0;
  uint64_t whole = 0;
  for_each_use(use, variable) {
    if (use->user->op == OpImageTexelPointer) return false;
    if (is_selection(use->user) && !selects_member(use->user, count)) return false;
    chains += is_selection(use->user);
    whole += !is_selection(use->user) && !is_lifetime(use->user);
  }
  const Inst *initializer = variable_initializer(variable);
  if (initializer && initializer->op != OpSpecConstantComposite &&
      !(is_constant(initializer) && type_allows(s->m, type, ROLE_CONSTANT)))
    return false;
  bool holds_handles = type_contents(s->m, type) & (HOLDS_OPAQUE | HOLDS_LOGICAL_POINTER);
  if (!chains && s->only_if_indexed && !holds_handles) return false;
  if (whole &&
      (count > MOST_WHOLE_MEMBERS || whole * count > WHOLE_ACCESS_ALLOWANCE + WHOLE_ACCESS_SHARE * (chains + whole)))
    return false;
  uint32_t kinds = classify_uses(variable);
  /* C lets an index run on into the next member. */
  return !(kinds & (s->m->structured ? USE_ESCAPE : USE_ESCAPE | USE_DYNAMIC));
}

static Inst *piece_of(Splitter *s, Inst *variable, uint32_t i) {
  uint64_t key = (uint64_t)variable->index << 32 | i;
  Inst *piece = table_get(&s->pieces, key);
  if (piece) return piece;
  Module *m = s->m;
  const Inst *type = variable_content(variable);
  piece = add_local(m, s->fn, type_member(type, i));
  piece->position = variable->position;
  Inst *whole = variable_initializer(variable);
  Inst *initializer = !whole ? NULL : is_constant(whole) ? constant_member(m, whole, i) : inst_arg(whole, i);
  if (initializer && !is_undef(initializer)) inst_add_operand(m, piece, ID(initializer));
  copy_value_decorations(m, piece, variable);
  if (type->op == OpTypeStruct && find_decoration(type, i, DecorationRelaxedPrecision))
    decorate(m, piece, WHOLE, DecorationRelaxedPrecision, NULL, 0);
  describe_piece(m, variable, piece, i);
  table_add(s->scratch, &s->pieces, key, piece);
  vec_push(s->scratch, &s->work, piece);
  return piece;
}

static void split_chain(Splitter *s, Inst *variable, Inst *chain) {
  int64_t index = 0;
  constant_index(inst_arg(chain, 1), &index);
  Inst *piece = piece_of(s, variable, (uint32_t)index);
  if (chain->count == 2) {
    inst_replace(s->m, chain, piece);
    return;
  }
  inst_set_arg(s->m, chain, 0, piece);
  inst_remove_operands(s->m, chain, 1, 1);
}

static void split_load(Splitter *s, Inst *variable, Inst *load) {
  uint32_t count = (uint32_t)type_member_count(load->type);
  Builder b = builder_before(s->m, load);
  Inst **members = NEW(s->scratch, Inst *, count);
  for (uint32_t i = 0; i < count; i++) {
    members[i] = emit_load(&b, piece_of(s, variable, i));
    copy_value_decorations(s->m, members[i], load);
  }
  inst_replace(s->m, load, emit_ids(&b, OpCompositeConstruct, load->type, members, count));
}

static void split_store(Splitter *s, Inst *variable, Inst *store) {
  Inst *value = inst_arg(store, 1);
  Builder b = builder_before(s->m, store);
  for (uint32_t i = 0; i < type_member_count(value->type); i++)
    emit_store(&b, piece_of(s, variable, i), emit_extract(&b, value, i));
  inst_remove(s->m, store);
}

static void split(Splitter *s, Inst *variable) {
  expand_copies(s->m, variable);
  while (variable->uses) {
    Inst *user = variable->uses->user;
    if (user->op == OpLoad) split_load(s, variable, user);
    else if (user->op == OpStore) split_store(s, variable, user);
    else if (is_selection(user)) split_chain(s, variable, user);
    else inst_remove(s->m, user);
  }
  remove_with_stores(s->m, variable);
}

void split_locals(Module *m, Function *fn, uint64_t limit, bool only_if_indexed) {
  Splitter s = {m, fn, scratch_open(m), limit, only_if_indexed};
  for_each_local(variable, fn) {
    const Inst *type = variable_content(variable);
    if (type && (type->op == OpTypeStruct || type->op == OpTypeArray)) vec_push(s.scratch, &s.work, variable);
  }
  uint32_t originals = s.work.count;
  uint64_t made = m->code_made;
  for (uint32_t i = 0; i < s.work.count; i++) {
    if (i == originals) made = m->code_made;
    /* Nested types can hold exponentially many members. */
    if (i > originals && m->code_made - made > GROWTH_ALLOWANCE && m->code_made - m->code_removed > LARGE_MODULE) break;
    if (should_split(&s, s.work.items[i])) split(&s, s.work.items[i]);
  }
  scratch_close(s.scratch);
}
