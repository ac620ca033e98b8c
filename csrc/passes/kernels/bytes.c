#include "passes/kernels/bytes.h"

#include "support/bits.h"

/* Anything deeper or larger has no layout here, which keeps the recursion short and the arithmetic in range. */
enum { MAX_DEPTH = 32, MAX_SIZE = 1 << 30 };

static const Bytes *measure(ByteLayouts *l, Inst *type, uint32_t depth);

static Bytes measure_struct(ByteLayouts *l, const Inst *type, uint32_t depth) {
  Bytes whole = {.alignment = 1, .offsets = NEW(l->scratch, uint64_t, type->count + 1)};
  bool packed = has_decoration(type, DecorationCPacked);
  for (uint32_t i = 0; i < type->count; i++) {
    const Bytes *member = measure(l, inst_arg(type, i), depth + 1);
    if (!member->size) return (Bytes){0};
    whole.offsets[i] = packed ? whole.size : round_up(whole.size, member->alignment);
    whole.has_holes |= member->has_holes || whole.offsets[i] != whole.size;
    whole.size = whole.offsets[i] + member->size;
    whole.scalars += member->scalars;
    if (!packed) whole.alignment = MAX(whole.alignment, member->alignment);
  }
  whole.has_holes |= whole.size % whole.alignment != 0;
  whole.size = round_up(whole.size, whole.alignment);
  return whole;
}

static Bytes measure_anew(ByteLayouts *l, Inst *type, uint32_t depth) {
  if (type_is_pointer(type)) {
    uint64_t size = addressing_model(l->m) == AddressingModelPhysical32 ? 4 : 8;
    return (Bytes){size, size, 1};
  }
  if (type_width(type)) {
    uint32_t lanes = type_lanes(type);
    uint64_t size = (uint64_t)type_width(type) / 8 * (lanes == 3 ? 4 : lanes);
    return type_width(type) % 8 || size & (size - 1) ? (Bytes){0} : (Bytes){size, size, lanes, .has_holes = lanes == 3};
  }
  if (depth > MAX_DEPTH || type_contents(l->m, type) & HOLDS_LAYOUT) return (Bytes){0};
  if (type->op == OpTypeStruct) return measure_struct(l, type, depth);
  uint64_t length = type->op == OpTypeArray ? type_member_count(type) : 0;
  if (!length || length > MAX_SIZE) return (Bytes){0};
  const Bytes *element = measure(l, inst_arg(type, 0), depth + 1);
  return (Bytes){element->size * length, element->alignment, element->scalars * length,
                 .has_holes = element->has_holes};
}

static const Bytes *measure(ByteLayouts *l, Inst *type, uint32_t depth) {
  Bytes *bytes = map_get(l->known, type);
  if (bytes) return bytes;
  bytes = NEW(l->scratch, Bytes, 1);
  *bytes = measure_anew(l, type, depth);
  if (bytes->size > MAX_SIZE) bytes->size = 0;
  map_put(l->known, type, bytes);
  return bytes;
}

const Bytes *bytes_of(ByteLayouts *layouts, Inst *type) { return measure(layouts, type, 0); }

bool add_chain_offset(ByteLayouts *layouts, const Inst *chain, int64_t *offset) {
  Inst *base_type = inst_arg(chain, 0)->type;
  Inst *type = type_pointee(base_type);
  bool has_element = is_ptr_chain(chain);
  if (!type || !bytes_of(layouts, type)->size || has_decoration(base_type, DecorationArrayStride)) return false;
  for (uint32_t i = 1; i < chain->count; i++) {
    int64_t index;
    if (!constant_index(inst_arg(chain, i), &index) || index > MAX_SIZE || index < -MAX_SIZE) return false;
    bool steps_sideways = has_element && i == 1;
    const uint64_t *offsets = steps_sideways ? NULL : bytes_of(layouts, type)->offsets;
    if (!steps_sideways && !(type = type_member(type, (uint64_t)index))) return false;
    *offset += offsets ? (int64_t)offsets[index] : index * (int64_t)bytes_of(layouts, type)->size;
    if (*offset > MAX_SIZE || *offset < -MAX_SIZE) return false;
  }
  return true;
}

Inst *member_at(ByteLayouts *layouts, Inst *type, uint64_t *offset, uint32_t *index) {
  const Bytes *bytes = bytes_of(layouts, type);
  uint32_t count = (uint32_t)type_member_count(type);
  if (*offset >= bytes->size || !count) return NULL;
  if (bytes->offsets) {
    *index = 0;
    for (uint32_t high = count; high - *index > 1;) {
      uint32_t middle = (*index + high) / 2;
      if (bytes->offsets[middle] <= *offset) *index = middle;
      else high = middle;
    }
    *offset -= bytes->offsets[*index];
  } else {
    uint64_t stride = bytes_of(layouts, inst_arg(type, 0))->size;
    *index = (uint32_t)(*offset / stride);
    *offset %= stride;
  }
  return *index < count ? type_member(type, *index) : NULL;
}
