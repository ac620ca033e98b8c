/* Struct packing. A member's alignment comes from the rule, and its size from the strides and offsets that it has,
 * since those are not rewritten. */
#include <string.h>

#include "passes/interface/interface.h"
#include "passes/interface/variables.h"
#include "support/bits.h"

typedef enum Rule { RULE_STD140, RULE_STD430, RULE_HLSL, RULE_SCALAR } Rule;

static const char *const rule_names[][2] = {
    [RULE_STD140] = {"std140", "std140EnhancedLayout"},
    [RULE_STD430] = {"std430", "std430EnhancedLayout"},
    [RULE_HLSL] = {"hlslCbuffer", "hlslCbufferPackOffset"},
    [RULE_SCALAR] = {"scalar", "scalarEnhancedLayout"},
};

enum { REGISTER_BYTES = 16 };

typedef struct Extent {
  uint64_t size, alignment;
} Extent;

typedef struct Packing {
  Module *m;
  Arena *scratch;
  Rule rule;
  NodeMap *extents; /* Of structs. */
} Packing;

static uint64_t aggregate_alignment(const Packing *p, uint64_t alignment) {
  return p->rule == RULE_STD140 || p->rule == RULE_HLSL ? MAX(alignment, REGISTER_BYTES) : alignment;
}

static Extent vector_extent(const Packing *p, Inst *scalar, uint32_t lanes) {
  uint64_t bytes = type_is_pointer(scalar) ? 8 : type_width(scalar) / 8;
  if (!bytes) fail(&p->m->errors, "%s has no size in a buffer", op_name(inst_op(scalar)));
  bool by_lane = p->rule == RULE_HLSL || p->rule == RULE_SCALAR;
  return (Extent){bytes * lanes, by_lane ? bytes : bytes * (lanes == 3 ? 4 : lanes)};
}

static Extent matrix_extent(const Packing *p, Inst *matrix, const Inst *owner, uint32_t member) {
  Inst *column = inst_arg(matrix, 0);
  bool by_rows = find_decoration(owner, member, DecorationRowMajor) != NULL;
  uint32_t count = by_rows ? type_lanes(column) : inst_word(matrix, 1);
  Extent vector = vector_extent(p, type_scalar(column), by_rows ? inst_word(matrix, 1) : type_lanes(column));
  uint64_t alignment = aggregate_alignment(p, vector.alignment);
  uint64_t stride = decoration_word(owner, member, DecorationMatrixStride, (uint32_t)round_up(vector.size, alignment));
  return (Extent){stride * (count - 1) + (p->rule == RULE_HLSL ? vector.size : stride), alignment};
}

static Extent extent_of(Packing *p, Inst *type, const Inst *owner, uint32_t member, uint32_t depth);

static Extent struct_extent(Packing *p, const Inst *type, uint32_t depth) {
  Extent *extent = map_get(p->extents, type);
  if (extent) return *extent;
  extent = NEW(p->scratch, Extent, 1);
  extent->alignment = aggregate_alignment(p, 1);
  for (uint32_t i = 0; i < type->count; i++) {
    Extent inner = extent_of(p, inst_arg(type, i), type, i, depth + 1);
    uint64_t offset = decoration_word(type, i, DecorationOffset, (uint32_t)round_up(extent->size, inner.alignment));
    *extent = (Extent){MAX(extent->size, offset + inner.size), MAX(extent->alignment, inner.alignment)};
  }
  map_put(p->extents, type, extent);
  return *extent;
}

/* `type` is, or lies in, this member of `owner`, whose decorations lay out a matrix. */
static Extent extent_of(Packing *p, Inst *type, const Inst *owner, uint32_t member, uint32_t depth) {
  if (depth > MAX_TYPE_DEPTH) fail(&p->m->errors, "types are nested more than %d deep", MAX_TYPE_DEPTH);
  if (type->op == OpTypeStruct) return struct_extent(p, type, depth);
  if (type->op == OpTypeMatrix) return matrix_extent(p, type, owner, member);
  if (!is_array(type)) return vector_extent(p, type_scalar(type), type_lanes(type));
  Extent element = extent_of(p, inst_arg(type, 0), owner, member, depth + 1);
  uint64_t alignment = aggregate_alignment(p, element.alignment);
  uint64_t stride = decoration_word(type, WHOLE, DecorationArrayStride, (uint32_t)round_up(element.size, alignment));
  /* Nothing fits after an array whose length is not known now. */
  uint64_t length = type_member_count(type) ? MIN(type_member_count(type), UINT32_MAX) : UINT32_MAX;
  return (Extent){MIN(stride * (length - 1) + element.size, UINT32_MAX), alignment};
}

/* Whether the padding up to the type's alignment belongs to it. */
static bool owns_its_tail(const Packing *p, const Inst *type) {
  return p->rule != RULE_SCALAR && (type->op == OpTypeStruct || (is_array(type) && p->rule != RULE_HLSL));
}

static void pack_members(Packing *p, Inst *type, bool commit) {
  uint64_t end = 0;
  for (uint32_t i = 0; i < type->count; i++) {
    Extent extent = extent_of(p, inst_arg(type, i), type, i, 0);
    uint64_t offset = round_up(end, extent.alignment);
    if (p->rule == RULE_HLSL && offset % REGISTER_BYTES + extent.size > REGISTER_BYTES)
      offset = round_up(offset, REGISTER_BYTES);
    end = offset + extent.size;
    if (owns_its_tail(p, inst_arg(type, i))) end = round_up(end, extent.alignment);

    Inst *note = find_decoration(type, i, DecorationOffset);
    if (!note || offset == inst_word(note, 2)) continue;
    if (offset > inst_word(note, 2))
      fail(&p->m->errors, "member %u of %s would have to move up from offset %u", i, message_name(p->m, type),
           inst_word(note, 2));
    if (commit) inst_set_operand(p->m, note, 2, WORD(offset));
  }
}

static Rule parse_rule(Module *m, const char *name) {
  for (size_t rule = 0; rule < COUNT_OF(rule_names); rule++)
    if (strcmp(name, rule_names[rule][0]) == 0 || strcmp(name, rule_names[rule][1]) == 0) return (Rule)rule;
  fail(&m->errors,
       "wants NAME:RULE, where RULE is std140, std140EnhancedLayout, std430, std430EnhancedLayout, hlslCbuffer, "
       "hlslCbufferPackOffset, scalar or scalarEnhancedLayout, not '%.100s'",
       name);
}

void pack_struct(Module *m, PassCall *call) {
  const char *wanted = call->values[0].text;
  Rule rule = parse_rule(m, call->values[1].text);
  Arena *scratch = scratch_open(m);
  Packing p = {m, scratch, rule, map_new(scratch)};
  /* Front ends give one name to a struct's twins, with and without a layout. */
  InstVec named = {0};
  for_each_global(type, m) {
    const char *name = type->op == OpTypeStruct ? inst_name(type, WHOLE) : NULL;
    if (name && strcmp(name, wanted) == 0) vec_push(scratch, &named, type);
  }
  if (!named.count) fail(&m->errors, "no struct is named '%.200s'", wanted);
  for (int commit = 0; commit < 2; commit++)
    for (uint32_t i = 0; i < named.count; i++)
      if (find_decoration(named.items[i], 0, DecorationOffset)) pack_members(&p, named.items[i], commit);
  scratch_close(scratch);
}
