/* What the passes over variables share. */
#pragma once

#include "passes/memory/memory.h"

/* A longer way from a variable to an access counts as an escape, which bounds recursion. */
enum { MAX_DERIVATION = 16 };

/* A chain that only selects, or a copy: operand 0 is the base and the rest are indices. */
static inline bool is_selection(const Inst *inst) { return is_plain_chain(inst) || inst->op == OpCopyObject; }

static inline bool is_lifetime(const Inst *inst) { return inst->op == OpLifetimeStart || inst->op == OpLifetimeStop; }

/* The loop may remove the variable that it stands on. */
#define for_each_local(variable, fn)                                                                                   \
  for (Inst *variable = entry_block(fn)->body.first, *variable##_next;                                                 \
       (variable = skip_debug(variable)) && inst_is(variable, TRAIT_VARIABLE) &&                                       \
       (variable##_next = variable->next, 1);                                                                          \
       variable = skip_removed(variable##_next))

typedef enum UseKind {
  USE_LOAD = 1 << 0,
  USE_STORE = 1 << 1,
  USE_PART = 1 << 2,    /* Through a chain. */
  USE_DYNAMIC = 1 << 3, /* In a way that needs the address: with an index that is out of range or not constant (a lane's
                           aside), or for a texel. */
  USE_COPY = 1 << 4,    /* By OpCopyMemory. */
  USE_ESCAPE = 1 << 5,  /* In any other way, volatile accesses included. */
} UseKind;

/* The `UseKind`s of all that is done through `pointer`. */
uint32_t classify_uses(const Inst *pointer);
/* Removes `pointer`, its chains, and the stores and lifetime marks that are all that still uses them. */
void remove_with_stores(Module *m, Inst *pointer);
/* Turns each OpCopyMemory to or from `pointer` or its chains into a load and a store. */
void expand_copies(Module *m, Inst *pointer);
/* Replaces a load by the value that it would read. */
void forward_load(Module *m, Inst *load, Inst *value);

/* Splits the aggregates among fn's variables that have at most `limit` members; 0 is no limit. */
void split_locals(Module *m, Function *fn, uint64_t limit, bool only_if_indexed);

/* If `variable` is filled in piece by piece and then only read, makes that one store. */
void assemble_stores(Module *m, Inst *variable, Arena *scratch);

/* Emits a DebugValue for each source variable that `variable` holds, saying that it is now `value`. */
void describe_value(Builder *b, const Inst *variable, Inst *value);
/* Declares that `piece` holds member `i` of those source variables. */
void describe_piece(Module *m, const Inst *variable, Inst *piece, uint32_t i);
/* Removes those declarations. */
void forget_declarations(Module *m, Inst *variable);
