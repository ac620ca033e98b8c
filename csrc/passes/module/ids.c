/* Renumbering.
 *
 * A canonical id is a hash of what the result stands for: a name if it has one, else a global's content, or the opcodes
 * around an instruction. An edit to the source then moves only the ids near it. Old ids play no part.
 */
#include <string.h>

#include "format/layout.h"
#include "passes/module/module.h"

/* Each kind of result has a range of its own, so that the crowded one does not displace the others. */
enum { GLOBAL_IDS = 4093, NAMED_IDS = 4091, LOCAL_IDS = 20011, WINDOW = 3 };

typedef struct Numbering {
  NodeMap *hashes;
  uint32_t *skips; /* For an id that is taken, a higher one with nothing free in between. */
  uint32_t bound;
} Numbering;

void renumber_compactly(Module *m, PassCall *call) {
  (void)call;
  compact_ids(m);
}

static uint32_t take_id(Numbering *n, uint32_t wanted) {
  uint32_t id = wanted;
  while (n->skips[id]) id = n->skips[id];
  while (wanted != id) {
    uint32_t next = n->skips[wanted];
    n->skips[wanted] = id;
    wanted = next;
  }
  n->skips[id] = id + 1;
  n->bound = MAX(n->bound, id + 1);
  return id;
}

static uint64_t op_hash(uint64_t hash, const Inst *inst) {
  const OpInfo *info = op_info(inst_op(inst));
  return hash_mix(hash, (uint64_t)info->set << 16 | info->number);
}

static uint64_t content_hash(const Numbering *n, const Inst *inst, uint64_t hash) {
  hash = op_hash(hash, inst);
  if (inst->type) hash = hash_mix(hash, map_number(n->hashes, inst->type));
  for (const Operand *operand = inst->operands; operand < inst->operands + inst->count; operand++) {
    if (operand->def) hash = hash_mix(hash, map_number(n->hashes, operand->def));
    else
      hash = hash_mix(hash, operand->form == LITERAL_TEXT ? hash_bytes(operand->text, operand->bits) : operand->bits);
  }
  return hash;
}

static uint64_t global_hash(const Numbering *n, const Inst *global) {
  uint64_t decorations = 0;
  for_each_note(note, global)
    if (inst_is(note, TRAIT_DECORATION)) decorations += content_hash(n, note, 0);
  return content_hash(n, global, decorations);
}

static uint64_t local_hash(const Inst *inst, uint64_t hash) {
  hash = op_hash(hash, inst);
  const Inst *after = inst->op == OpLabel ? ((const Block *)inst)->body.first : inst->next;
  const Inst *before = inst->prev;
  for (int i = 0; i < WINDOW && after; i++, after = after->next) hash = op_hash(hash, after);
  for (int i = 0; i < WINDOW && before; i++, before = before->prev) hash = op_hash(hash, before);
  return hash;
}

static uint32_t wanted_id(Numbering *n, const Inst *inst) {
  const char *name = inst_name(inst, WHOLE);
  const Function *fn = inst_function(inst);
  uint64_t hash = fn ? map_number(n->hashes, &fn->inst) : 0;
  if (name && *name) hash = hash_mix(hash, hash_bytes(name, strlen(name)));
  else hash = fn ? local_hash(inst, hash) : global_hash(n, inst);
  hash = (uint32_t)hash;
  if (!fn) map_put_number(n->hashes, inst, (uintptr_t)hash);
  if (name && *name) return (uint32_t)(1 + GLOBAL_IDS + hash % NAMED_IDS);
  return (uint32_t)(fn ? 1 + GLOBAL_IDS + NAMED_IDS + hash % LOCAL_IDS : 1 + hash % GLOBAL_IDS);
}

/* A mark is written many times and takes fresh ids, and a graph's label is not written. */
static bool has_own_id(const Inst *inst) { return inst_is(inst, TRAIT_HAS_RESULT) && !inst_is(inst, TRAIT_MARK); }

void canonicalize_ids(Module *m, PassCall *call) {
  (void)call;
  Arena *scratch = scratch_open(m);
  Layout layout = layout_module(m, scratch);
  Numbering n = {.hashes = map_new(scratch), .bound = 1};
  n.skips = NEW(scratch, uint32_t, (size_t)GLOBAL_IDS + NAMED_IDS + LOCAL_IDS + layout.insts.count + 2);
  for_each_in_section(mark, m, SECTION_MARKS) mark->id = 0;
  for (uint32_t i = 0; i < layout.insts.count; i++) {
    Inst *inst = layout.insts.items[i];
    if (!has_own_id(inst)) continue;
    uint32_t id = take_id(&n, wanted_id(&n, inst));
    if (id == inst->id) continue;
    inst->id = id;
    m->edits++;
  }
  m->bound = n.bound;
  scratch_close(scratch);
}
