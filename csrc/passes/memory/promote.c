/* SSA construction.
 *
 * One walk forwards within blocks and leaves, for each variable and block, at most one load that needs the incoming
 * value and one store that sets the outgoing one. Then each variable is resolved by itself, on the dominator tree.
 * Phis are only planned at the iterated frontier, and made when a load needs them: a switch with a local in each case
 * would otherwise cost cases times locals, and liveness would cost blocks times locals.
 */
#include <stdlib.h>

#include "passes/memory/locals.h"

/* What a block does to a variable. */
typedef struct Site {
  const BlockFlow *at;
  Inst *load, *store, *phi;
  struct Site *above; /* The nearest dominating site that sets the variable. */
  struct Site *next;
  bool joins; /* A phi may be needed here. */
} Site;

typedef struct Local {
  Inst *variable;
  Site *first, *last; /* In preorder. */
} Local;

/* From this preorder number on, blocks end with the value of `site`, or with the initial one if that is NULL. */
typedef struct Span {
  uint32_t from;
  Site *site;
} Span;

typedef struct Frontier {
  const BlockFlow *join;
  struct Frontier *next;
} Frontier;

typedef struct Promoter {
  Module *m;
  Function *fn;
  const Flow *flow;
  Arena *scratch;
  NodeMap *locals; /* For each promoted variable, and each chain into one. */
  VEC(Local *) used;
  Frontier **frontiers; /* By block number; found on first need. */
  uint32_t *stamps, stamp;
  Local *local;
  VEC(const BlockFlow *) joins;
  BlockVec predecessors;
  VEC(Span) spans;
  VEC(Site *) unfilled;
  VEC(Operand) operands;
} Promoter;

static Site *site_for(Promoter *p, Local *local, Block *block) {
  if (local->last && local->last->at == block->flow) return local->last;
  Site *site = NEW(p->scratch, Site, 1);
  site->at = block->flow;
  if (!local->first) vec_push(p->scratch, &p->used, local);
  *(local->last ? &local->last->next : &local->first) = site;
  return local->last = site;
}

static Inst *latest_value(const Site *site) { return site->store ? inst_arg(site->store, 1) : site->load; }

static Inst *whole_value(Builder *b, const Local *local, Site *site) {
  if (!latest_value(site)) site->load = emit_load(b, local->variable);
  return latest_value(site);
}

/* Appends the constant indices from the variable to `pointer`, and returns a final index that is no constant. */
static Inst *append_path(Promoter *p, const Inst *pointer) {
  if (!is_selection(pointer)) return NULL;
  Inst *dynamic = append_path(p, inst_arg(pointer, 0));
  for (uint32_t i = 1; i < pointer->count; i++) {
    int64_t index;
    if (constant_index(inst_arg(pointer, i), &index)) vec_push(p->scratch, &p->operands, WORD(index));
    else dynamic = inst_arg(pointer, i);
  }
  return dynamic;
}

/* Rewrites an access to a part as one to the whole. Operands 0 and 1 are kept for an insert's object and composite. */
static Inst *access_part(Promoter *p, Inst *access, const Local *local, Site *site) {
  Builder b = builder_before(p->m, access);
  Inst *whole = whole_value(&b, local, site);
  p->operands.count = 0;
  vec_push(p->scratch, &p->operands, ID(whole));
  vec_push(p->scratch, &p->operands, ID(whole));
  Inst *lane = append_path(p, inst_arg(access, 0));
  Operand *operands = p->operands.items;
  uint32_t count = p->operands.count;
  Inst *part = whole;
  if (count > 2 && (lane || access->op == OpLoad)) {
    Inst *type = whole->type;
    for (uint32_t i = 2; i < count; i++) type = type_member(type, operands[i].bits);
    part = emit(&b, OpCompositeExtract, type, operands + 1, count - 1);
  }
  const Inst *like = access->op == OpLoad ? access : local->variable;
  if (access->op == OpLoad) {
    if (lane) part = EMIT(&b, OpVectorExtractDynamic, access->type, ID(part), ID(lane));
  } else {
    Inst *value = inst_arg(access, 1);
    operands[0] = ID(lane ? EMIT(&b, OpVectorInsertDynamic, part->type, ID(part), ID(value), ID(lane)) : value);
    part = count > 2 ? emit(&b, OpCompositeInsert, whole->type, operands, count) : operands[0].def;
  }
  if (lane || count > 2) copy_value_decorations(p->m, part, like);
  return part;
}

static void visit_load(Promoter *p, Inst *load, Local *local, Block *block) {
  Site *site = site_for(p, local, block);
  if (inst_arg(load, 0) != local->variable) forward_load(p->m, load, access_part(p, load, local, site));
  else if (latest_value(site)) forward_load(p->m, load, latest_value(site));
  else site->load = load;
}

static void visit_store(Promoter *p, Inst *store, Local *local, Block *block) {
  Site *site = site_for(p, local, block);
  if (inst_arg(store, 0) != local->variable)
    inst_rewrite(p->m, store, OpStore, OPERANDS(ID(local->variable), ID(access_part(p, store, local, site))));
  if (first_mention(local->variable)) {
    Builder b = builder_before(p->m, store);
    describe_value(&b, local->variable, inst_arg(store, 1));
  }
  if (site->store) inst_remove(p->m, site->store);
  site->store = store;
}

static void visit_block(Promoter *p, Block *block) {
  for_each_inst(inst, block) {
    if (inst->op != OpLoad && inst->op != OpStore && !is_selection(inst)) continue;
    Local *local = map_get(p->locals, inst_arg(inst, 0));
    if (!local) continue;
    if (inst->op == OpLoad) visit_load(p, inst, local, block);
    else if (inst->op == OpStore) visit_store(p, inst, local, block);
    else map_put(p->locals, inst, local);
  }
}

static void find_frontiers(Promoter *p) {
  p->frontiers = NEW(p->scratch, Frontier *, p->flow->order.count);
  p->stamps = NEW(p->scratch, uint32_t, p->flow->order.count);
  for (uint32_t i = 1; i < p->flow->preorder.count; i++) {
    Block *join = walk_to(&p->flow->preorder, i, 1);
    for_each_edge_into(edge, join) {
      if (!is_reachable(edge_source(edge))) continue;
      for (Block *at = edge_source(edge); at != immediate_dominator(join); at = immediate_dominator(at)) {
        Frontier **list = &p->frontiers[at->flow->number];
        if (*list && (*list)->join == join->flow) break;
        Frontier *entry = arena_alloc(p->scratch, sizeof *entry);
        *entry = (Frontier){join->flow, *list};
        *list = entry;
      }
    }
  }
}

static uint32_t preorder_of(const BlockFlow *at) { return at->values.enter; }
static bool is_above(const BlockFlow *a, const BlockFlow *b) { return subtree_holds(&a->values, &b->values); }

static int compare_preorder(const void *a, const void *b) {
  return preorder_of(*(const BlockFlow *const *)a) < preorder_of(*(const BlockFlow *const *)b) ? -1 : 1;
}

static void add_frontier(Promoter *p, const BlockFlow *at, const BlockFlow *top) {
  for (const Frontier *entry = p->frontiers[at->number]; entry; entry = entry->next) {
    uint32_t *stamp = &p->stamps[entry->join->number];
    if (*stamp == p->stamp || entry->join == top || !is_above(top, entry->join)) continue;
    *stamp = p->stamp;
    vec_push(p->scratch, &p->joins, entry->join);
  }
}

/* Fills p->joins, in preorder. Below a store that dominates every access, nothing above it matters. */
static void find_joins(Promoter *p, const Local *local) {
  const Site *first = local->first;
  bool opens_with_store = !first->load && is_above(first->at, local->last->at);
  const BlockFlow *top = opens_with_store ? first->at : entry_block(p->fn)->flow;
  p->joins.count = 0;
  p->stamp++;
  for (const Site *site = first; site; site = site->next) {
    if (!site->store || site->at == top) continue;
    if (!p->frontiers) find_frontiers(p);
    add_frontier(p, site->at, top);
  }
  for (uint32_t i = 0; i < p->joins.count; i++) add_frontier(p, p->joins.items[i], top);
  if (p->joins.count > 1) qsort(p->joins.items, p->joins.count, sizeof(BlockFlow *), compare_preorder);
}

static void add_join_sites(Promoter *p, Local *local) {
  Site **link = &local->first;
  for (uint32_t i = 0; i < p->joins.count; i++) {
    const BlockFlow *join = p->joins.items[i];
    while (*link && preorder_of((*link)->at) < preorder_of(join)) link = &(*link)->next;
    if (!*link || (*link)->at != join) {
      Site *site = NEW(p->scratch, Site, 1);
      *site = (Site){.at = join, .next = *link};
      *link = site;
    }
    (*link)->joins = true;
  }
}

/* Links each site to the one above it, and records which is in force where. */
static void find_spans(Promoter *p, const Local *local) {
  Site *open = NULL;
  p->spans.count = 0;
  vec_push(p->scratch, &p->spans, (Span){0, NULL});
  for (Site *site = local->first;; site = site->next) {
    for (; open && !(site && is_above(open->at, site->at)); open = open->above)
      vec_push(p->scratch, &p->spans, (Span){preorder_of(open->at) + open->at->values.size, open->above});
    if (!site) return;
    site->above = open;
    if (!site->store && !site->joins) continue;
    open = site;
    vec_push(p->scratch, &p->spans, (Span){preorder_of(site->at), site});
  }
}

static Site *site_at_end(const Promoter *p, const Block *block) {
  uint32_t low = 0;
  for (uint32_t high = p->spans.count; high - low > 1;) {
    uint32_t middle = (low + high) / 2;
    if (p->spans.items[middle].from <= preorder_of(block->flow)) low = middle;
    else high = middle;
  }
  return p->spans.items[low].site;
}

static Inst *phi_at(Promoter *p, Site *site) {
  if (site->phi) return site->phi;
  Inst *variable = p->local->variable;
  uint32_t edges = 0;
  for_each_edge_into(edge, site->at->block) edges++;
  site->phi = add_phi(p->m, site->at->block, variable_content(variable), MIN(edges, MAX_INST_WORDS / 2));
  copy_value_decorations(p->m, site->phi, variable);
  if (first_mention(variable)) {
    Builder b = builder_at_start(p->m, site->at->block);
    describe_value(&b, variable, site->phi);
  }
  vec_push(p->scratch, &p->unfilled, site);
  return site->phi;
}

static Inst *value_after(Promoter *p, Site *site) {
  if (site) return site->store ? inst_arg(site->store, 1) : phi_at(p, site);
  Inst *initializer = variable_initializer(p->local->variable);
  return initializer ? initializer : make_undef(p->m, variable_content(p->local->variable));
}

static void fill_phi(Promoter *p, const Site *site) {
  p->predecessors.count = 0;
  collect_predecessors(p->m, site->at->block, p->scratch, &p->predecessors);
  for (uint32_t i = p->predecessors.count; i-- > 0;) {
    Block *from = p->predecessors.items[i];
    Inst *value = is_reachable(from) ? value_after(p, site_at_end(p, from)) : make_undef(p->m, site->phi->type);
    phi_add_input(p->m, site->phi, value, from);
  }
}

/* Handles and logical pointers cannot be merged or undefined; front ends that await legalization do so regardless. */
static bool can_resolve(const Promoter *p, const Site *site) {
  Inst *type = variable_content(p->local->variable);
  if (p->m->options.before_legalization) return true;
  if (site->joins || (site->above && !site->above->store))
    return type_allows(p->m, type, ROLE_UNDEF) && type_allows(p->m, type, ROLE_PHI);
  return site->above || variable_initializer(p->local->variable) || type_allows(p->m, type, ROLE_UNDEF);
}

static void resolve(Promoter *p, Local *local) {
  bool is_read = false;
  for (const Site *site = local->first; site && !is_read; site = site->next) is_read = site->load;
  if (!is_read) return;
  p->local = local;
  find_joins(p, local);
  add_join_sites(p, local);
  find_spans(p, local);
  for (Site *site = local->first; site; site = site->next)
    if (site->load && can_resolve(p, site))
      forward_load(p->m, site->load, site->joins ? phi_at(p, site) : value_after(p, site->above));
  while (p->unfilled.count) fill_phi(p, vec_pop(&p->unfilled));
}

/* What is left to read a variable is dead code, which goes, or a load that could not be resolved. */
static bool is_still_read(Module *m, Inst *pointer) {
  Inst *type = type_pointee(pointer->type);
  bool is_read = false;
  for_each_use(use, pointer) {
    Inst *user = use->user;
    if (is_selection(user)) is_read |= is_still_read(m, user);
    else if (user->op == OpLoad && !is_reachable(inst_block(user)) && type_allows(m, type, ROLE_UNDEF))
      inst_replace(m, user, make_undef(m, type));
    else is_read |= user->op != OpStore && !is_lifetime(user);
  }
  return is_read;
}

static void describe_initializer(Module *m, const Inst *variable) {
  if (!variable_initializer(variable) || !first_mention(variable)) return;
  Builder b = builder_at_start(m, inst_block(variable));
  describe_value(&b, variable, variable_initializer(variable));
}

void promote_variables(Module *m, Function *fn, Inst *const *variables, uint32_t count) {
  if (!count) return;
  Arena *scratch = scratch_open(m);
  Promoter p = {m, fn, require_flow(m, fn), scratch, map_new(scratch)};
  Local *locals = NEW(scratch, Local, count);
  for (uint32_t i = 0; i < count; i++) {
    locals[i].variable = variables[i];
    map_put(p.locals, variables[i], &locals[i]);
    describe_initializer(m, variables[i]);
  }
  for (uint32_t i = 0; i < p.flow->preorder.count; i++) visit_block(&p, walk_to(&p.flow->preorder, i, 1));
  for (uint32_t i = 0; i < p.used.count; i++) resolve(&p, p.used.items[i]);
  for (uint32_t i = 0; i < count; i++)
    if (!is_still_read(m, variables[i])) remove_with_stores(m, variables[i]);
  scratch_close(scratch);
}

/* A store to a part leaves the whole unknown, since putting it together would take code that only a debugger needs. */
static void describe_stores(Module *m, Inst *variable, const Inst *pointer) {
  for_each_use(use, pointer) {
    Inst *user = use->user;
    if (is_selection(user)) describe_stores(m, variable, user);
    if (user->op != OpStore) continue;
    Builder b = builder_before(m, user);
    describe_value(&b, variable, pointer == variable ? inst_arg(user, 1) : make_undef(m, variable_content(variable)));
  }
}

static void describe_unread(Module *m, Inst *variable) {
  if (!type_allows(m, variable_content(variable), ROLE_UNDEF)) return;
  describe_initializer(m, variable);
  describe_stores(m, variable, variable);
}

static bool is_promotable(Module *m, Inst *variable, Work work) {
  if (variable->op != OpVariable) return false;
  uint32_t kinds = classify_uses(variable);
  if (kinds & USE_ESCAPE) return false;
  if (!(kinds & (USE_LOAD | USE_COPY))) {
    if (kinds & USE_STORE && first_mention(variable)) describe_unread(m, variable);
    remove_with_stores(m, variable);
    return false;
  }
  if (kinds & USE_DYNAMIC || !(work & WORK_PROMOTE)) return false;
  Inst *type = variable_content(variable);
  bool is_value = type_allows(m, type, ROLE_PHI) && type_allows(m, type, ROLE_UNDEF);
  if (kinds & USE_PART && !(work & WORK_PROMOTE_PARTS && (is_value || m->options.before_legalization))) return false;
  /* It may stay in memory, and must not be described anew by each later run. */
  if (!is_value && !m->options.before_legalization && first_mention(variable)) forget_declarations(m, variable);
  if (kinds & USE_COPY) expand_copies(m, variable);
  return true;
}

void promote_locals(Module *m, Function *fn, PassCall *call) {
  /* An address that was kept in a variable no longer escapes once that is a value. */
  for (int round = 0, again = true; again && round < MAX_DERIVATION; round++) {
    if (call->work & WORK_SPLIT_LOCALS)
      split_locals(m, fn, (uint64_t)pass_number(call, 0, 0), call->work & WORK_PROMOTE);
    if (!(call->work & WORK_PROMOTE)) return;
    Arena *scratch = scratch_open(m);
    InstVec variables = {0};
    bool holds_pointers = false;
    for_each_local(variable, fn) {
      if (!is_promotable(m, variable, call->work)) continue;
      vec_push(scratch, &variables, variable);
      holds_pointers |= type_is_pointer(variable_content(variable));
    }
    uint64_t before = m->edits;
    promote_variables(m, fn, variables.items, variables.count);
    again = holds_pointers && m->edits != before;
    scratch_close(scratch);
  }
}
