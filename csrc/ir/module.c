/* The life of a module and of its nodes. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ir/link.h"
#include "ir/scratch.h"

Module *module_new(void) {
  Module *m = calloc(1, sizeof *m);
  if (!m) return NULL;
  m->arena.errors = &m->errors;
  for (int i = 0; i < POOL_COUNT; i++) m->pools[i].arena.errors = &m->errors;
  m->options.id_limit = DEFAULT_ID_LIMIT;
  m->options.peeling_threshold = 1000;
  m->version = SPIRV_VERSION(1, 0);
  m->bound = 1;
  m->edits = 1;
  m->declaration_epoch = 1;
  m->pass_epoch = 1;
  return m;
}

void module_free(Module *m) {
  if (!m) return;
  scratch_free_all(m);
  arena_free(&m->arena);
  for (int i = 0; i < POOL_COUNT; i++) arena_free(&m->pools[i].arena);
  free(m);
}

void module_warn(Module *m, const char *format, ...) {
  char message[MESSAGE_SIZE];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  vec_push(&m->arena, &m->warnings, arena_string(&m->arena, message, strlen(message)));
}

void module_recycle(Module *m) {
  if (!m->has_removed) return;
  m->has_removed = false;
  for (Bin *bin = m->bins; bin < m->bins + BIN_COUNT; bin++) {
    if (!bin->removed) continue;
    bin->first_removed->prev = bin->reusable;
    *bin = (Bin){bin->removed};
  }
}

static Inst *take_reusable(Bin *bin) {
  while (bin->reusable) {
    Inst *inst = bin->reusable;
    bin->reusable = inst->prev;
    __builtin_prefetch(bin->reusable ? bin->reusable : inst); /* Fetching NULL walks the page tables. */
    if (!inst->uses && !first_mention(inst) && !(inst->flags & INST_PINNED)) return inst;
  }
  return NULL;
}

/* A node with a little more room than is asked for will do. */
static Inst *find_reusable(Module *m, Opcode op, uint32_t capacity) {
  if (op == OpLabel) return take_reusable(&m->bins[BLOCK_BIN]);
  if (op == OpFunction || op == OpGraphARM) return NULL;
  Inst *inst = NULL;
  for (uint32_t bin = capacity; !inst && bin <= MIN(capacity + 2, WIDEST_BIN); bin++)
    inst = take_reusable(&m->bins[bin]);
  return inst;
}

Inst *inst_alloc(Module *m, Opcode op, Inst *type, uint32_t capacity) {
  if (capacity > MAX_INST_WORDS) fail(&m->errors, "%s would pass the limit of %d words", op_name(op), MAX_INST_WORDS);
  Inst *inst = find_reusable(m, op, capacity);
  if (!inst) return inst_alloc_fresh(m, op, type, capacity);
  if (inst->extras) *inst->extras = (Extras){0};
  *inst = (Inst){(uint16_t)op, .capacity = inst->capacity, .index = inst->index,
                 .type = type, .operands = inst->operands, .extras = inst->extras};
  if (op == OpLabel) clear_block(as_block(inst));
  count_node(m, inst);
  return inst;
}

Extras *inst_extras(Module *m, Inst *inst) {
  if (!inst->extras) inst->extras = NEW(&m->arena, Extras, 1);
  return inst->extras;
}
