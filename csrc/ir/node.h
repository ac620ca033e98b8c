/* The nodes of a module, and how to read them. Change them only through edit.h. */
#pragma once

#include "grammar/grammar.h"
#include "support/vec.h"

typedef struct Module Module;
typedef struct Inst Inst;
typedef struct Block Block;
typedef struct Function Function;

typedef VEC(Inst *) InstVec;
typedef VEC(Block *) BlockVec;
typedef VEC(Function *) FunctionVec;

typedef struct InstList {
  Inst *first, *last;
} InstList;

typedef enum LiteralForm { LITERAL_WORD, LITERAL_WIDE, LITERAL_TEXT } LiteralForm;

/* One operand as assembly shows it: an id, which is a link in its definition's list of uses, or a literal. */
typedef struct Operand {
  Inst *def; /* NULL for a literal. */
  union {
    struct {
      struct Operand *next, **link;
      Inst *user;
    };
    struct {
      uint64_t bits; /* For text, its length. */
      const char *text;
      LiteralForm form;
    };
  };
} Operand;

/* Operands to pass to inst_create, EMIT and the like. Those of an existing instruction will do as well. */
#define ID(inst) ((Operand){.def = (inst)})
#define LABEL(block) ID(&(block)->inst)
#define WORD(value) ((Operand){.bits = (uint32_t)(value), .form = LITERAL_WORD})
#define WIDE(value) ((Operand){.bits = (value), .form = LITERAL_WIDE})
#define TEXT(string) ((Operand){.text = (string), .form = LITERAL_TEXT})
/* Expands to an array and its length. */
#define OPERANDS(...)                                                                                                  \
  (const Operand[]){__VA_ARGS__}, (uint32_t)(sizeof((const Operand[]){__VA_ARGS__}) / sizeof(Operand))

typedef enum InstFlag {
  INST_LINKED = 1 << 0,       /* It is in a list. */
  INST_REMOVED = 1 << 1,      /* It can still be told from a live node until module_recycle. */
  INST_PINNED = 1 << 2,       /* Something outside the core points at it, so it is never recycled. */
  INST_TRAILING = 1 << 3,     /* A non-semantic instruction that follows the functions. */
  INST_FORWARD_REFS = 1 << 4, /* A debug instruction that may name later ones. */
  /* Kept by note.c, so that hot paths need not search the notes. */
  INST_DECORATED = 1 << 5,
  INST_NON_UNIFORM = 1 << 6,
  INST_RELAXED = 1 << 7,
  INST_NO_CONTRACTION = 1 << 8,
  INST_OPAQUE = 1 << 9,           /* It has an unknown decoration: do not remove, merge or rewrite it. */
  INST_FEEDS_INVARIANT = 1 << 10, /* See analysis/floats.h. */
  INST_MARKED = 1 << 11,          /* For one algorithm at a time, which clears it again before it calls another. */
                                  /* For the simplifier: it has not been edited since its last visit; an operand has. */
  INST_SETTLED = 1 << 12,
  INST_STIRRED = 1 << 13,
} InstFlag;

/* What few nodes have. */
typedef struct Extras {
  InstList notes;
  /* Operands that name the node without using it, and so keep nothing alive and block no rewrite: debug information
   * about code, variables and functions; entry points' interface lists; and for a label, the phis of its successors. */
  Operand *mentions;
  Inst *import; /* Set if an extended instruction was read with a twin of its set's first import. */
  /* What was worked out for a type or global variable; it holds while the epoch is Module.declaration_epoch. For the
   * header of a loop, see was_tried in unroll.c. */
  uint32_t facts, facts_epoch;
} Extras;

struct Inst {
  uint16_t op, flags;
  uint16_t count, capacity; /* Of operands, after the type, the result, and an extended instruction's set and number. */
  uint32_t index;           /* Dense in the module, for side tables. Recycled, so let no decision depend on it. */
  uint32_t id;              /* 0 until inst_id or the writer asks. */
  uint32_t position;        /* See debug.h; 0 for none. */
  union {
    uint32_t order;       /* In a block: see inst_precedes. */
    uint32_t typed_count; /* For a type: how many results have it. They are not on its list of uses. */
  };
  Inst *type;
  Inst *parent; /* The block of an instruction, the function of a block or parameter, the target of a note. */
  Inst *prev, *next;
  Operand *operands;
  Operand *uses;
  Extras *extras;
};

/* An OpLabel. Its uses are the branches and merge instructions that name it, and its first instructions are its phis
 * (in an entry block, the variables). Debug instructions may stand anywhere after those and before the merge. */
struct Block {
  Inst inst;
  InstList body;
  struct BlockFlow *flow; /* See analysis/flow.h. */
  bool numbered;
};

/* An OpFunction, or an OpGraphARM: one block, whose label is not written, that ends in OpGraphEndARM. */
struct Function {
  Inst inst; /* Its type is the return type. */
  InstList parameters, blocks;
  struct Flow *flow;
  bool flow_current;                /* Cleared by any edit to its blocks or edges. */
  bool needs_ordering;              /* Set by the same, until the writer has sorted the blocks. */
  uint32_t flow_edits;              /* Counts those edits. */
  uint64_t last_edit;               /* The module's edit count after the latest change in here. */
  uint64_t verified;                /* The same, when the verifier last accepted it. */
  uint64_t quiet_since, quiet_work; /* For the pass runner: rows that found nothing to do since that edit count. */
  uint64_t settled_work;            /* What INST_SETTLED vouches for; 0 until the simplifier has been here. */
  bool has_tidy_copies;             /* Settled code was copied into it. */
  struct Summary *summary;          /* See analysis/effects.h. */
};

static inline Opcode inst_op(const Inst *inst) { return (Opcode)inst->op; }
static inline bool inst_is(const Inst *inst, uint32_t any_trait) { return op_is(inst_op(inst), any_trait); }
static inline bool inst_removed(const Inst *inst) { return (inst->flags & INST_REMOVED) != 0; }
static inline bool is_function(const Inst *inst) { return inst->op == OpFunction || inst->op == OpGraphARM; }
static inline bool is_debug(const Inst *inst) { return inst_is(inst, TRAIT_DEBUG); }

/* Operand `i`: its definition (NULL for a literal), its block, its number, or its string. */
static inline Inst *inst_arg(const Inst *inst, uint32_t i) { return inst->operands[i].def; }
static inline Block *inst_target(const Inst *inst, uint32_t i) { return (Block *)inst->operands[i].def; }
static inline uint32_t inst_word(const Inst *inst, uint32_t i) { return (uint32_t)inst->operands[i].bits; }
static inline const char *inst_text(const Inst *inst, uint32_t i) { return inst->operands[i].text; }
static inline uint32_t operand_index(const Operand *use) { return (uint32_t)(use - use->user->operands); }

static inline Block *as_block(Inst *inst) { return (Block *)inst; }
static inline Function *as_function(Inst *inst) { return (Function *)inst; }
static inline Function *block_function(const Block *block) { return as_function(block->inst.parent); }

/* The block that holds `inst`, or NULL: for globals, parameters, labels and notes. */
static inline Block *inst_block(const Inst *inst) {
  return inst->parent && inst->parent->op == OpLabel ? as_block(inst->parent) : NULL;
}

/* The function that holds an instruction, parameter or label; NULL for globals and functions. */
static inline Function *inst_function(const Inst *inst) {
  Inst *parent = inst->parent;
  if (parent && parent->op == OpLabel) parent = parent->parent;
  return parent && is_function(parent) ? as_function(parent) : NULL;
}

/* NULL for a function that is only declared. */
static inline Block *entry_block(const Function *fn) { return as_block(fn->blocks.first); }
static inline Block *next_block(const Block *block) { return as_block(block->inst.next); }
static inline Inst *function_type(const Function *fn) { return inst_arg(&fn->inst, 1); }
static inline Function *call_target(const Inst *call) { return as_function(inst_arg(call, 0)); }

/* NULL while the block is being built. */
static inline Inst *block_terminator(const Block *block) {
  return block->body.last && inst_is(block->body.last, TRAIT_TERMINATOR) ? block->body.last : NULL;
}

/* Its OpLoopMerge or OpSelectionMerge, or NULL. */
static inline Inst *block_merge(const Block *block) {
  Inst *merge = block->body.last ? block->body.last->prev : NULL;
  return merge && (merge->op == OpLoopMerge || merge->op == OpSelectionMerge) ? merge : NULL;
}

static inline Inst *loop_merge(const Block *block) {
  Inst *merge = block_merge(block);
  return merge && merge->op == OpLoopMerge ? merge : NULL;
}

/* A typed access chain whose every index goes down a level; and one that first steps over whole pointees. */
static inline bool is_plain_chain(const Inst *inst) {
  return inst->op == OpAccessChain || inst->op == OpInBoundsAccessChain;
}
static inline bool is_ptr_chain(const Inst *inst) {
  return inst->op == OpPtrAccessChain || inst->op == OpInBoundsPtrAccessChain;
}
/* The operand of a typed chain that first goes down a level. */
static inline uint32_t chain_first_index(const Inst *chain) { return is_ptr_chain(chain) ? 2 : 1; }

static inline bool is_interpolation(const Inst *inst) {
  return inst->op == GLSL_InterpolateAtCentroid || inst->op == GLSL_InterpolateAtSample ||
         inst->op == GLSL_InterpolateAtOffset;
}

/* A declaration that is too long for one instruction goes on in those after it. */
static inline bool is_continuation(const Inst *inst) {
  return inst->op == OpTypeStructContinuedINTEL || inst->op == OpConstantCompositeContinuedINTEL ||
         inst->op == OpSpecConstantCompositeContinuedINTEL;
}
static inline bool is_continued(const Inst *inst) { return inst->next && is_continuation(inst->next); }

static inline uint32_t phi_count(const Inst *phi) { return phi->count / 2U; }
static inline Inst *phi_value(const Inst *phi, uint32_t i) { return inst_arg(phi, 2 * i); }
static inline Block *phi_block(const Inst *phi, uint32_t i) { return inst_target(phi, 2 * i + 1); }

/* Where a use needs its value: for a phi, at the end of the predecessor. */
static inline Block *use_block(const Operand *use) {
  return use->user->op == OpPhi ? as_block(use[1].def) : inst_block(use->user);
}

static inline bool has_one_use(const Inst *inst) { return inst->uses && !inst->uses->next; }
static inline Operand *first_mention(const Inst *inst) { return inst->extras ? inst->extras->mentions : NULL; }
static inline Inst *first_note(const Inst *inst) { return inst->extras ? inst->extras->notes.first : NULL; }

/* `inst`, or the first after it that is not debug information. Passes must decide alike with and without that. */
static inline Inst *skip_debug(Inst *inst) {
  while (inst && is_debug(inst)) inst = inst->next;
  return inst;
}

/* A removed node still points at what followed it. */
static inline Inst *skip_removed(Inst *inst) {
  while (inst && inst_removed(inst)) inst = inst->next;
  return inst;
}

/* Asks early for a node and its first operands. Never give it NULL, which costs a walk of the page tables. */
static inline void prefetch_node(const Inst *inst) {
  __builtin_prefetch(inst);
  __builtin_prefetch(inst + 1);
}

/* Each loop may remove any node, and move the one that it stands on. What is put directly after that is not visited. */
#define for_each_node(Type, node, first)                                                                               \
  for (Type *node = (Type *)(first), *node##_next; node && (node##_next = (Type *)((Inst *)node)->next, 1);            \
       node = (Type *)skip_removed((Inst *)node##_next))
#define for_each_inst(inst, block) for_each_node(Inst, inst, (block)->body.first)
#define for_each_block(block, fn) for_each_node(Block, block, (fn)->blocks.first)
#define for_each_parameter(parameter, fn) for_each_node(Inst, parameter, (fn)->parameters.first)
#define for_each_note(note, inst) for_each_node(Inst, note, first_note(inst))
#define for_each_phi(phi, block)                                                                                       \
  for (Inst *phi = (block)->body.first, *phi##_next; phi && phi->op == OpPhi && (phi##_next = phi->next, 1);           \
       phi = skip_removed(phi##_next))

/* Each loop may redirect the operand that it stands on. Removing its user is safe only if that has no second use. */
#define for_each_link(use, first)                                                                                      \
  for (Operand *use = (first), *use##_next; use && (use##_next = use->next, 1); use = use##_next)
#define for_each_use(use, inst) for_each_link(use, (inst)->uses)
#define for_each_mention(use, inst) for_each_link(use, first_mention(inst))

/* The definitions of the id operands. `break` does not leave the loop. */
#define for_each_arg(arg, inst)                                                                                        \
  for (const Operand *arg##_at = (inst)->operands; arg##_at < (inst)->operands + (inst)->count; arg##_at++)            \
    for (Inst *arg = arg##_at->def; arg; arg = NULL)

/* Whether `a` comes before `b` in their common block; amortized constant time. */
bool inst_precedes(const Inst *a, const Inst *b);
bool operands_equal(const Operand *a, const Operand *b, uint32_t count);
uint64_t operands_hash(uint64_t seed, const Operand *operands, uint32_t count);
/* Starts `cursor` at the operand that is number 0 here; a note's target is its parent, not an operand. */
void inst_cursor(const Inst *inst, OperandCursor *cursor);
OperandKind operand_kind(const Inst *inst, uint32_t i);
