/* Where a kernel's types keep their bytes, by the rules of OpenCL C. */
#pragma once

#include "passes/pass.h"

typedef struct Bytes {
  uint64_t size; /* 0 if the type has no layout that is known here. */
  uint64_t alignment;
  uint64_t scalars;
  uint64_t *offsets; /* Of a struct's members. */
  bool has_holes;    /* Some bytes belong to no scalar, so a load and a store do not copy them. */
} Bytes;

/* Start one as {m, scratch, map_new(scratch)}. */
typedef struct ByteLayouts {
  Module *m;
  Arena *scratch;
  NodeMap *known;
} ByteLayouts;

const Bytes *bytes_of(ByteLayouts *layouts, Inst *type);
/* Adds to `offset` what a chain with constant indices does. False if that is not known, or is absurdly far. */
bool add_chain_offset(ByteLayouts *layouts, const Inst *chain, int64_t *offset);
/* The member of `type` in which `offset` lies, or NULL. `offset` becomes relative to it. */
Inst *member_at(ByteLayouts *layouts, Inst *type, uint64_t *offset, uint32_t *index);
