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

static Inst **reusable_list(Module *m, Opcode op, uint32_t capacity) {
  return op == OpLabel ? &m->reusable_blocks : &m->reusable[MIN(capacity, RECYCLED_CAPACITIES - 1)];
}

void module_recycle(Module *m) {
  for (Inst *inst = m->removed, *next; inst; inst = next) {
    next = inst->prev;
    /* Positions and the table of interned globals may still point at a global. */
    bool referenced = inst->uses || first_mention(inst) || inst->flags & INST_PINNED || !inst->parent;
    if (referenced) continue;
    Inst **list = reusable_list(m, inst_op(inst), inst->capacity);
    inst->prev = *list;
    *list = inst;
    m->reusable_count++;
  }
  m->removed = NULL;
}

static Inst *take_reusable(Module *m, Opcode op, uint32_t capacity) {
  if (capacity >= RECYCLED_CAPACITIES || op == OpFunction || op == OpGraphARM) return NULL;
  Inst **list = reusable_list(m, op, capacity);
  for (uint32_t larger = capacity + 1; !*list && larger <= capacity + 2; larger++) list = reusable_list(m, op, larger);
  Inst *inst = *list;
  if (inst) *list = inst->prev;
  m->reusable_count -= inst != NULL;
  return inst;
}

Inst *inst_alloc(Module *m, Opcode op, Inst *type, uint32_t capacity) {
  if (capacity > MAX_INST_WORDS) fail(&m->errors, "%s would pass the limit of %d words", op_name(op), MAX_INST_WORDS);
  size_t size = op == OpLabel ? sizeof(Block) : op == OpFunction || op == OpGraphARM ? sizeof(Function) : sizeof(Inst);
  Inst *inst = m->reusable_count ? take_reusable(m, op, capacity) : NULL;
  if (inst) {
    if (inst->extras) *inst->extras = (Extras){0};
    *inst =
        (Inst){.capacity = inst->capacity, .index = inst->index, .operands = inst->operands, .extras = inst->extras};
  } else {
    inst = arena_alloc(&m->arena, size + capacity * sizeof(Operand));
    *inst =
        (Inst){.capacity = (uint16_t)capacity, .index = m->node_count++, .operands = (Operand *)((char *)inst + size)};
  }
  if (size > sizeof(Inst)) memset(inst + 1, 0, size - sizeof(Inst));
  m->code_made += is_code(op);
  inst->op = (uint16_t)op;
  inst->type = type;
  if (type) type->typed_count++;
  return inst;
}

Extras *inst_extras(Module *m, Inst *inst) {
  if (!inst->extras) inst->extras = NEW(&m->arena, Extras, 1);
  return inst->extras;
}
