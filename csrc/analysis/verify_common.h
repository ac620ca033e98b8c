/* Quick proofs of the types of the instructions that make up most of a module. Each knows its instruction's form, and
 * where one fails, the full checks decide. */
#pragma once

#include "analysis/verifier.h"

static inline bool is_value_of(const Inst *value, const Inst *type) {
  return value->type == type && !is_function(value);
}

/* What `pointer` points at, if it is a typed pointer. */
static inline const Inst *plain_pointee(const Verifier *v, const Inst *pointer) {
  return type_shape(v, pointer->type) & SHAPE_POINTER && !is_function(pointer) ? type_pointee(pointer->type) : NULL;
}

static inline bool is_plain_load(const Verifier *v, const Inst *load) {
  return load->count == 1 && plain_pointee(v, inst_arg(load, 0)) == load->type &&
         type_shape(v, load->type) & SHAPE_VALUE;
}

static inline bool is_plain_store(const Verifier *v, const Inst *store) {
  const Inst *type = plain_pointee(v, inst_arg(store, 0));
  return store->count == 2 && is_value_of(inst_arg(store, 1), type) && type_shape(v, type) & SHAPE_VALUE;
}

static inline bool is_plain_local(const Verifier *v, const Inst *variable) {
  return variable->count == 1 && variable_storage(variable) == StorageClassFunction &&
         type_shape(v, plain_pointee(v, variable)) & SHAPE_VALUE &&
         type_storage(variable->type) == StorageClassFunction;
}

static inline bool is_plain_arithmetic(const Verifier *v, const Inst *inst, uint32_t lane) {
  return type_shape(v, inst->type) & lane && is_value_of(inst_arg(inst, 0), inst->type) &&
         is_value_of(inst_arg(inst, 1), inst->type);
}

/* A lane of a vector. */
static inline bool is_plain_extract(const Verifier *v, const Inst *extract) {
  const Inst *vector = inst_arg(extract, 0);
  uint32_t lanes = shape_lanes(type_shape(v, vector->type));
  return extract->count == 2 && lanes > 1 && inst_word(extract, 1) < lanes && !is_function(vector) &&
         inst_arg(vector->type, 0) == extract->type;
}

/* An access chain with one constant index, into a struct or a vector. */
static inline bool is_plain_step(const Verifier *v, const Inst *chain) {
  const Inst *base = inst_arg(chain, 0);
  const Inst *whole = plain_pointee(v, base);
  const Inst *part = plain_pointee(v, chain);
  if (chain->count != 2 || !type_shape(v, whole) || !part || type_storage(base->type) != type_storage(chain->type))
    return false;
  const Inst *index = inst_arg(chain, 1);
  if (index->op != OpConstant || index->parent || !is_live(index) ||
      (type_shape(v, index->type) & ~SHAPE_CHECKED) != make_shape(SHAPE_INT, 1, 32))
    return false;
  if (whole->op == OpTypeVector) return inst_arg(whole, 0) == part;
  return whole->op == OpTypeStruct && inst_word(index, 0) < whole->count &&
         inst_arg(whole, inst_word(index, 0)) == part;
}
