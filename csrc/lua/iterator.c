#include "lua/iterator.h"

#include <string.h>

#include "lua/flow.h"
#include "lua/operand.h"
#include "support/bits.h"

typedef struct Snapshot {
  ModuleBox *box;
  uint32_t next, count;
  OpcodeSet wanted; /* A pass may give a node another opcode before its turn. */
  union {
    Inst *inst;
    const Handle *block; /* Splitting a block can move it to another node; see open_gap. */
  } items[];
} Snapshot;

/* After the items, a flag for each says whether it is a block. */
static bool *block_flags(Snapshot *snapshot) { return (bool *)(snapshot->items + snapshot->count); }

static void find_prefixed(lua_State *L, OpcodeSet *set, const char *pattern) {
  size_t length = strlen(pattern) - 1;
  bool found = false;
  for (int op = 0; op < OPCODE_COUNT; op++) {
    if (strncmp(op_name((Opcode)op), pattern, length) != 0) continue;
    bitset_add(set->bits, (size_t)op);
    found = true;
  }
  if (!found) script_error(L, "no opcode matches '%s'", pattern);
}

/* Pushes the OpcodeSet of the filter at `index`. */
static void parse_filter(lua_State *L, int index) {
  const char *name = check_text(L, index, "opcode");
  OpcodeSet *set = memset(lua_newuserdatauv(L, sizeof *set, 0), 0, sizeof *set);
  if (*name && name[strlen(name) - 1] == '*') {
    find_prefixed(L, set, name);
    return;
  }
  Opcode op = check_opcode(L, index);
  bitset_add(set->bits, op);
  if (op == OpExtInst)
    for (size_t extended = grammar_sets[SetCore].count; extended < OPCODE_COUNT; extended++)
      bitset_add(set->bits, extended);
}

/* A script asks with the same few filters at every block or value, so each is parsed once. */
static void want(lua_State *L, int index, OpcodeSet *wanted) {
  luaL_getsubtable(L, LUA_REGISTRYINDEX, "spvopt.filters");
  lua_pushvalue(L, index);
  if (lua_rawget(L, -2) == LUA_TNIL) {
    lua_pushvalue(L, index);
    parse_filter(L, index);
    lua_copy(L, -1, -3);
    lua_rawset(L, -4);
  }
  const OpcodeSet *set = lua_touserdata(L, -1);
  for (size_t i = 0; i < COUNT_OF(set->bits); i++) wanted->bits[i] |= set->bits[i];
  lua_pop(L, 2);
}

static void want_each(lua_State *L, int list, OpcodeSet *wanted) {
  for (lua_pushnil(L); lua_next(L, list); lua_pop(L, 1)) want(L, lua_gettop(L), wanted);
}

void start_listing(lua_State *L, Module *m, Listing *listing, int first_opcode) {
  int last = first_opcode ? lua_gettop(L) : -1;
  listing->filtered = last >= first_opcode;
  memset(&listing->wanted, listing->filtered ? 0 : 0xFF, sizeof listing->wanted);
  for (int index = first_opcode; index <= last; index++)
    (lua_istable(L, index) ? want_each : want)(L, index, &listing->wanted);
  listing->items = (InstVec){0};
  listing->labels = (WordVec){0};
  listing->scratch = scratch_open(m);
}

/* Nodes mostly lie in the order of their lists, and following the links alone would wait for memory at each. */
static void prefetch_beyond(const Inst *inst) {
  const char *ahead = (const char *)((uintptr_t)inst + 2048); /* NOLINT(performance-no-int-to-ptr) */
  __builtin_prefetch(ahead);
  __builtin_prefetch(ahead + 64);
}

void list_nodes(Listing *listing, Inst *first) {
  for (Inst *inst = first; inst; inst = inst->next) {
    prefetch_beyond(inst);
    list_node(listing, inst);
  }
}

void list_blocks(Listing *listing, Block *const *blocks, uint32_t count) {
  for (uint32_t i = 0; i < count; i++) list_node(listing, &blocks[i]->inst);
}

void list_function(Listing *listing, Function *fn, bool frame) {
  if (frame) {
    list_node(listing, &fn->inst);
    list_nodes(listing, fn->parameters.first);
  }
  for_each_block(block, fn) {
    if (frame && fn->inst.op == OpFunction) list_node(listing, &block->inst);
    list_nodes(listing, block->body.first);
  }
}

static Inst *advance(lua_State *L, Snapshot *snapshot) {
  box_module(L, snapshot->box);
  while (snapshot->next < snapshot->count) {
    uint32_t i = snapshot->next++;
    Inst *inst = block_flags(snapshot)[i] ? snapshot->items[i].block->inst : snapshot->items[i].inst;
    prefetch_beyond(inst);
    if (is_live(inst) && bitset_has(snapshot->wanted.bits, inst->op)) return inst;
  }
  return NULL;
}

static int next_node(lua_State *L) {
  Snapshot *snapshot = lua_touserdata(L, lua_upvalueindex(2));
  Inst *inst = advance(L, snapshot);
  if (inst) push_from_table(L, lua_upvalueindex(1), snapshot->box, inst);
  else lua_pushnil(L);
  return 1;
}

static int next_loop(lua_State *L) {
  Snapshot *snapshot = lua_touserdata(L, lua_upvalueindex(2));
  lua_settop(L, 0);
  lua_pushvalue(L, lua_upvalueindex(1));
  const Loop *loop = NULL;
  for (Inst *header; !loop && (header = advance(L, snapshot));)
    loop = loop_headed_by(L, snapshot->box, as_block(header));
  push_loop(L, 1, loop);
  return 1;
}

static int push_snapshot(lua_State *L, Listing *listing, lua_CFunction next) {
  push_owning_module(L, 1);
  ModuleBox *box = lua_touserdata(L, -1);
  push_handle_table(L, 1);
  Snapshot *snapshot =
      lua_newuserdatauv(L, sizeof *snapshot + (sizeof(Inst *) + sizeof(bool)) * listing->items.count, 0);
  *snapshot = (Snapshot){box, 0, listing->items.count, listing->wanted};
  for (uint32_t i = 0; i < snapshot->count; i++) snapshot->items[i].inst = listing->items.items[i];
  memset(block_flags(snapshot), 0, snapshot->count);
  for (uint32_t i = 0; i < listing->labels.count; i++) {
    uint32_t at = listing->labels.items[i];
    block_flags(snapshot)[at] = true;
    snapshot->items[at].block = handle_of(L, -2, snapshot->items[at].inst);
  }
  scratch_close(listing->scratch);
  lua_pushcclosure(L, next, 2);
  return 1;
}

int push_iterator(lua_State *L, Listing *listing) { return push_snapshot(L, listing, next_node); }
int push_loop_iterator(lua_State *L, Listing *listing) { return push_snapshot(L, listing, next_loop); }
