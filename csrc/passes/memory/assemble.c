/* A local that is filled in member by member, and then only read, gets one store of the whole value. */
#include <stdlib.h>

#include "passes/memory/locals.h"

enum { DEEPEST_PIECE = 4 };

typedef struct Piece {
  Inst *store;
  uint32_t depth, path[DEEPEST_PIECE];
} Piece;

typedef struct Assembly {
  Arena *scratch;
  VEC(Piece) pieces;
  InstVec reads;
  uint32_t next;
  Builder *builder; /* NULL while only checking that the pieces are complete. */
} Assembly;

static bool extend(Piece *piece, const Inst *chain) {
  for (uint32_t i = 1; i < chain->count; i++) {
    int64_t index;
    if (piece->depth >= DEEPEST_PIECE || !constant_index(inst_arg(chain, i), &index) || (uint64_t)index > UINT32_MAX)
      return false;
    piece->path[piece->depth++] = (uint32_t)index;
  }
  return true;
}

/* `at` is NULL below an index that is not constant. */
static bool collect(Assembly *a, const Inst *pointer, const Piece *at) {
  for_each_use(use, pointer) {
    Inst *user = use->user;
    Piece piece = at ? *at : (Piece){0};
    if (is_selection(user)) {
      if (!collect(a, user, at && extend(&piece, user) ? &piece : NULL)) return false;
    } else if (user->op == OpStore) {
      if (!piece.depth) return false;
      piece.store = user;
      vec_push(a->scratch, &a->pieces, piece);
    } else {
      vec_push(a->scratch, &a->reads, user);
    }
  }
  return true;
}

static int compare_paths(const void *left, const void *right) {
  const Piece *a = left;
  const Piece *b = right;
  for (uint32_t i = 0; i < MIN(a->depth, b->depth); i++)
    if (a->path[i] != b->path[i]) return a->path[i] < b->path[i] ? -1 : 1;
  return (int)a->depth - (int)b->depth;
}

/* Takes the pieces that make up the part at `where`, of this type, or returns NULL. */
static Inst *assemble(Assembly *a, Inst *type, Piece *where) {
  if (a->next == a->pieces.count) return NULL;
  if (!compare_paths(&a->pieces.items[a->next], where)) return inst_arg(a->pieces.items[a->next++].store, 1);
  uint64_t count = type_member_count(type);
  if (!count || count > a->pieces.count - a->next || where->depth == DEEPEST_PIECE) return NULL;
  Inst **members = NEW(a->scratch, Inst *, count);
  for (uint32_t i = 0; i < count; i++) {
    Piece member = *where;
    member.path[member.depth++] = i;
    if (!(members[i] = assemble(a, type_member(type, i), &member))) return NULL;
  }
  return a->builder ? emit_ids(a->builder, OpCompositeConstruct, type, members, (uint32_t)count) : type;
}

static Inst *last_store(const Assembly *a) {
  Inst *last = a->pieces.items[0].store;
  for (uint32_t i = 1; i < a->pieces.count; i++) {
    Inst *store = a->pieces.items[i].store;
    if (store->parent != last->parent) return NULL;
    if (inst_precedes(last, store)) last = store;
  }
  for (uint32_t i = 0; i < a->reads.count; i++)
    if (!available_at(last, a->reads.items[i])) return NULL;
  return last;
}

static void remove_piece(Module *m, Inst *store) {
  for (Inst *inst = store; inst == store || (is_selection(inst) && !inst->uses); inst = inst_arg(inst, 0))
    inst_remove(m, inst);
}

void assemble_stores(Module *m, Inst *variable, Arena *scratch) {
  Inst *type = variable_content(variable);
  uint32_t kinds = classify_uses(variable);
  if (kinds & (USE_ESCAPE | USE_COPY) || !(kinds & USE_STORE) || !type_allows(m, type, ROLE_PHI)) return;
  Assembly a = {scratch};
  Piece whole = {0};
  if (!collect(&a, variable, &whole) || a.pieces.count < 2 || a.pieces.count > MAX_INST_WORDS / 2) return;
  require_flow(m, inst_function(variable));
  Inst *last = last_store(&a);
  qsort(a.pieces.items, a.pieces.count, sizeof(Piece), compare_paths);
  if (!last || !assemble(&a, type, &whole) || a.next != a.pieces.count) return;
  Builder b = builder_before(m, last);
  a.builder = &b;
  a.next = 0;
  emit_store(&b, variable, assemble(&a, type, &whole));
  for (uint32_t i = 0; i < a.pieces.count; i++) remove_piece(m, a.pieces.items[i].store);
}
