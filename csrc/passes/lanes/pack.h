/* Turns rows of like scalars into vector operations, for the vectorizer.
 *
 * A plan starts from the rows that something wants as vectors, and follows their operands for as long as those are
 * alike too. It is priced before anything is edited.
 */
#pragma once

#include "analysis/verify.h"

typedef struct Packer Packer;

typedef struct Row {
  Inst *lanes[MAX_VECTOR_LANES];
  uint32_t count;
} Row;

/* One or two rows of one length, and what is to be done with their vectors. */
typedef struct Request {
  Row rows[2];
  uint32_t row_count;
  Inst *user; /* The vectors are needed before this. If it is NULL, the scalars are to be extracted again. */
  /* Instructions that go if the plan is carried out. Each lane of each row has one use among these, or by `user`. */
  Inst *const *absorbed;
  uint32_t absorbed_count;
  int saving;           /* What the caller saves, in instructions, by having the vectors. */
  bool needs_operation; /* Merely gathering the first row will not do. */
  Inst *vectors[2];     /* The outcome. */
} Request;

Packer *packer_new(Module *m, Arena *scratch);
/* Packs the rows if that lowers the count of instructions. Scalars that were packed become extracts. */
bool try_packing(Packer *p, Request *request);
/* Removes those extracts that turn out to be unused, once the caller has used the vectors. */
void sweep_after_packing(Packer *p);

/* Whether `inst` is a scalar operation with a vector form. */
bool is_packable(Module *m, const Inst *inst);
/* Whether two such can be lanes of one operation. */
bool are_alike(const Inst *a, const Inst *b);
/* How well two values would sit in one row: 0 if they would have to be gathered. */
int affinity(const Inst *a, const Inst *b);

/* Whether the two operands of `inst` go better with those of `model` if they trade places. */
bool is_better_swapped(const Inst *model, const Inst *inst);
/* Whether both are extracts that differ at most in their last index. */
bool from_one_place(const Inst *a, const Inst *b);
/* The type of the vector that the last index of `extract` selects from; NULL if that is no vector. */
Inst *extracted_vector_type(const Inst *extract);
static inline bool is_lane_extract(const Inst *inst) {
  return inst->op == OpCompositeExtract && inst->count == 2 && inst_arg(inst, 0)->type->op == OpTypeVector;
}
static inline uint32_t extracted_lane(const Inst *extract) { return inst_word(extract, extract->count - 1U); }
