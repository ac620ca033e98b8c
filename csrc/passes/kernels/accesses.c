/* Typed accesses in place of pointer casts, pointer arithmetic and byte copies.
 *
 *     %bytes = OpBitcast %ptr_uchar %local              %value = OpLoad %Point %source
 *     OpCopyMemorySized %bytes %source_bytes 12    =>   OpStore %local %value
 *
 * A local is "tame" if its address goes nowhere and each access to it is to exactly one of its parts, perhaps read as
 * another type of the same shape. Then every access can name that part, and the local can be promoted.
 *
 * A typed copy skips padding, which in a union can be another member's data. So locals that copy padding among
 * themselves form a group, which is left alone if padding both comes in from outside and goes out.
 */
#include "ir/walk.h"
#include "passes/kernels/bytes.h"
#include "passes/kernels/kernels.h"

/* Drivers take a loaded aggregate apart, so a large one is better copied as bytes. */
enum { MAX_COPIED_SCALARS = 64 };
enum { TARGET, SOURCE };

typedef struct Local {
  struct Local *group;
  bool wild, padding_enters, padding_leaves;
} Local;

/* Where a pointer derived from a local points. */
typedef struct Place {
  Local *local;
  Inst *pointer;
  Inst *anchor; /* The local, or the latest chain into it with a run-time index. */
  int64_t offset;
  bool typed; /* It is derived by plain chains alone. */
} Place;

typedef struct Retyping {
  Module *m;
  Arena *scratch;
  ByteLayouts layouts;
  NodeMap *places;
  VEC(Place *) derived; /* Each after its base. */
  InstVec accesses, copies;
} Retyping;

static Local *group_of(Local *local) {
  while (local->group != local) local = local->group = local->group->group;
  return local;
}

static bool is_tame(const Place *place) {
  if (!place || place->local->wild) return false;
  const Local *group = group_of(place->local);
  return !(group->padding_enters && group->padding_leaves);
}

static Place *place_of(const Retyping *r, const Inst *user, uint32_t i) {
  return map_get(r->places, inst_arg(user, i));
}

/* Front ends access three lanes as four. */
static bool is_padded_vector(Inst *access, Inst *part) {
  return type_lanes(part) == 3 && type_lanes(access) == 4 && type_scalar(access) == type_scalar(part);
}

/* Equal lanes make the cast independent of byte order. */
static bool can_reinterpret(Inst *access, Inst *part) {
  if (type_is_pointer(access)) return type_is_pointer(part) && type_storage(access) == type_storage(part);
  return type_width(access) && type_width(access) == type_width(part) && type_lanes(access) == type_lanes(part);
}

/* The type of the part at `place` that an access of `type`, or else a copy of `size` bytes, is to; or NULL. */
static Inst *part_at(Retyping *r, const Place *place, Inst *type, uint64_t size) {
  Inst *found = NULL;
  uint64_t offset = (uint64_t)place->offset;
  uint32_t index;
  for (Inst *part = type_pointee(place->anchor->type); part; part = member_at(&r->layouts, part, &offset, &index)) {
    if (offset) continue;
    if (type && (part == type || can_reinterpret(type, part) || is_padded_vector(type, part))) return part;
    if (!type && bytes_of(&r->layouts, part)->size == size) found = part;
  }
  return found;
}

static Inst *emit_part_pointer(Retyping *r, Builder *b, const Place *place, Inst *wanted) {
  Inst *part = type_pointee(place->anchor->type);
  if (part == wanted) return place->anchor;
  Inst *chain = EMIT(b, OpInBoundsAccessChain, type_pointer(r->m, StorageClassFunction, wanted), ID(place->anchor));
  uint64_t offset = (uint64_t)place->offset;
  for (uint32_t index; part != wanted;) {
    part = member_at(&r->layouts, part, &offset, &index);
    inst_add_operand(r->m, chain, ID(make_u32(r->m, index)));
  }
  return chain;
}

static Inst *accessed_type(const Inst *access) {
  return access->op == OpLoad ? access->type : inst_arg(access, 1)->type;
}

static bool reads_last_lane(const Inst *load) {
  for_each_use(use, load) {
    const Inst *user = use->user;
    if (user->op != OpCompositeExtract && user->op != OpVectorShuffle) return true;
    uint32_t last = operand_index(use) == 0 ? 3 : type_lanes(inst_arg(user, 0)->type) + 3;
    for (uint32_t i = 1; i < user->count; i++)
      if (!inst_arg(user, i) && inst_word(user, i) == last) return true;
  }
  return false;
}

static bool note_access(Retyping *r, Place *place, Inst *access) {
  if (access_mask(access) & MemoryAccessVolatile) return false;
  if (place->typed) return true;
  Inst *part = part_at(r, place, accessed_type(access), 0);
  if (!part) return false;
  if (is_padded_vector(accessed_type(access), part)) {
    place->local->padding_enters |= access->op == OpStore;
    place->local->padding_leaves |= access->op == OpLoad && reads_last_lane(access);
  }
  vec_push(r->scratch, &r->accesses, access);
  return true;
}

/* What both sides of a copy are aligned to; 0 if it is volatile or the like. */
static uint32_t copy_alignment(const Inst *copy) {
  uint32_t alignment = copy->count > 3 ? UINT32_MAX : 1;
  for (uint32_t i = 3; i < copy->count; i++) {
    if (inst_word(copy, i) & ~(uint32_t)MemoryAccessAligned) return 0;
    uint32_t side = inst_word(copy, i) ? inst_word(copy, ++i) : 1;
    alignment = MIN(alignment, side);
  }
  return alignment;
}

/* The part of the local that this side of a copy covers, if that is worth copying as a value. */
static Inst *copied_part(Retyping *r, const Inst *copy, const Place *place) {
  uint64_t size;
  if (!constant_bits(inst_arg(copy, 2), &size) || !size || !copy_alignment(copy)) return NULL;
  Inst *part = part_at(r, place, NULL, size);
  return part && bytes_of(&r->layouts, part)->scalars <= MAX_COPIED_SCALARS ? part : NULL;
}

static void add_place(Retyping *r, Place place) {
  Place *kept = NEW(r->scratch, Place, 1);
  *kept = place;
  map_put(r->places, place.pointer, kept);
  vec_push(r->scratch, &r->derived, kept);
}

/* Returns whether the local can still be tame. */
static bool follow_use(Retyping *r, Place *place, const Operand *use) {
  Inst *user = use->user;
  Place next = {place->local, user, place->anchor, place->offset};
  switch (user->op) {
  case OpLoad:
  case OpStore: return operand_index(use) == 0 && note_access(r, place, user);
  case OpCopyMemorySized: return copied_part(r, user, place);
  case OpLifetimeStart:
  case OpLifetimeStop: vec_push(r->scratch, &r->accesses, user); return true;
  case OpBitcast:
  case OpCopyObject:
    if (user->type->op != OpTypePointer) return false;
    break;
  case OpAccessChain:
  case OpInBoundsAccessChain:
    next.typed = place->typed;
    if (add_chain_offset(&r->layouts, user, &next.offset)) break;
    if (!place->typed) return false;
    next = (Place){place->local, user, user, 0, true};
    break;
  case OpPtrAccessChain:
  case OpInBoundsPtrAccessChain:
    if (!add_chain_offset(&r->layouts, user, &next.offset)) return false;
    break;
  default: return false;
  }
  add_place(r, next);
  return true;
}

static void follow_local(Retyping *r, Inst *variable) {
  Local *local = NEW(r->scratch, Local, 1);
  local->group = local;
  uint32_t next = r->derived.count;
  add_place(r, (Place){local, variable, variable, 0, true});
  for (; next < r->derived.count && !local->wild; next++)
    for_each_use(use, r->derived.items[next]->pointer) local->wild |= !follow_use(r, r->derived.items[next], use);
}

static Place *unless_wild(Place *place) { return place && !place->local->wild ? place : NULL; }

/* Where two locals disagree on the type, the source is read through a cast. */
static void reconcile_copy(Retyping *r, const Inst *copy) {
  Place *target = unless_wild(place_of(r, copy, TARGET)), *source = unless_wild(place_of(r, copy, SOURCE));
  if (target && source && copied_part(r, copy, target) != copied_part(r, copy, source)) source->local->wild = true;
}

static void trace_padding(Retyping *r, const Inst *copy) {
  Place *target = unless_wild(place_of(r, copy, TARGET)), *source = unless_wild(place_of(r, copy, SOURCE));
  if (!target && !source) return;
  if (!bytes_of(&r->layouts, copied_part(r, copy, target ? target : source))->has_holes) return;
  Local *group = group_of((target ? target : source)->local);
  Local *other = group_of((source ? source : target)->local);
  other->group = group;
  group->padding_enters |= other->padding_enters || !source;
  group->padding_leaves |= other->padding_leaves || !target;
}

static Inst *strip_casts(Inst *pointer) {
  while (pointer->op == OpBitcast && inst_arg(pointer, 0)->type->op == OpTypePointer) pointer = inst_arg(pointer, 0);
  return pointer;
}

/* For a copy with no tame side: the type that both pointers had before their casts, if it is all that is copied. */
static Inst *common_pointee(Retyping *r, const Inst *copy) {
  Inst *type = type_pointee(strip_casts(inst_arg(copy, TARGET))->type);
  uint64_t size;
  if (!type || type != type_pointee(strip_casts(inst_arg(copy, SOURCE))->type) || !copy_alignment(copy) ||
      !constant_bits(inst_arg(copy, 2), &size))
    return NULL;
  const Bytes *bytes = bytes_of(&r->layouts, type);
  return size && bytes->size == size && !bytes->has_holes && bytes->scalars <= MAX_COPIED_SCALARS ? type : NULL;
}

static Inst *emit_side(Retyping *r, Builder *b, const Inst *copy, uint32_t side, Inst *type) {
  if (is_tame(place_of(r, copy, side))) return emit_part_pointer(r, b, place_of(r, copy, side), type);
  Inst *pointer = strip_casts(inst_arg(copy, side));
  if (type_pointee(pointer->type) == type) return pointer;
  return EMIT(b, OpBitcast, type_pointer(r->m, type_storage(pointer->type), type), ID(pointer));
}

/* What a copy out of constant memory gives. Front ends spell memset as a copy from an array of zeros. */
static Inst *constant_source(Retyping *r, const Inst *copy, Inst *type) {
  Inst *value = constant_content(strip_casts(inst_arg(copy, SOURCE)));
  if (!value || value->type == type) return value;
  return value->op == OpConstantNull ? make_null(r->m, type) : NULL;
}

static void drop_unused_casts(Module *m, Inst *pointer) {
  while (pointer->op == OpBitcast && !pointer->uses && !inst_removed(pointer)) {
    Inst *base = inst_arg(pointer, 0);
    inst_remove(m, pointer);
    pointer = base;
  }
}

static void rewrite_copy(Retyping *r, Inst *copy) {
  const Place *place = place_of(r, copy, is_tame(place_of(r, copy, TARGET)) ? TARGET : SOURCE);
  Inst *type = is_tame(place) ? copied_part(r, copy, place) : common_pointee(r, copy);
  if (!type) return;
  Builder b = builder_before(r->m, copy);
  Operand aligned = WORD(MemoryAccessAligned), alignment = WORD(copy_alignment(copy));
  Inst *value = constant_source(r, copy, type);
  if (!value) value = EMIT(&b, OpLoad, type, ID(emit_side(r, &b, copy, SOURCE, type)), aligned, alignment);
  EMIT(&b, OpStore, NULL, ID(emit_side(r, &b, copy, TARGET, type)), ID(value), aligned, alignment);
  Inst *sides[] = {inst_arg(copy, TARGET), inst_arg(copy, SOURCE)};
  inst_remove(r->m, copy);
  for (int side = TARGET; side <= SOURCE; side++) drop_unused_casts(r->m, sides[side]);
}

static Inst *emit_reinterpreted(Builder *b, Inst *value, Inst *type) {
  if (value->type == type) return value;
  if (type_lanes(type) == type_lanes(value->type)) return EMIT(b, OpBitcast, type, ID(value));
  Inst *shuffle = EMIT(b, OpVectorShuffle, type, ID(value), ID(value), WORD(0), WORD(1), WORD(2));
  if (type_lanes(type) == 4) inst_add_operand(b->module, shuffle, WORD(UINT32_MAX));
  return shuffle;
}

static void rewrite_access(Retyping *r, Inst *access) {
  const Place *place = place_of(r, access, 0);
  if (!is_tame(place)) return;
  if (access->op == OpLifetimeStart || access->op == OpLifetimeStop) {
    inst_remove(r->m, access);
    return;
  }
  Inst *part = part_at(r, place, accessed_type(access), 0);
  Builder b = builder_before(r->m, access);
  Inst *pointer = emit_part_pointer(r, &b, place, part);
  if (access->op == OpStore) {
    inst_set_arg(r->m, access, 0, pointer);
    inst_set_arg(r->m, access, 1, emit_reinterpreted(&b, inst_arg(access, 1), part));
    return;
  }
  Inst *load = emit_load(&b, pointer);
  inst_add_operands(r->m, load, access->operands + 1, access->count - 1U);
  inst_replace(r->m, access, emit_reinterpreted(&b, load, access->type));
}

void retype_accesses(Module *m, Function *fn) {
  Arena *scratch = scratch_open(m);
  Retyping r = {m, scratch, {m, scratch, map_new(scratch)}, map_new(scratch)};
  for_each_in_function(inst, fn) {
    if (inst->op == OpVariable) follow_local(&r, inst);
    if (inst->op == OpCopyMemorySized) vec_push(scratch, &r.copies, inst);
  }
  for (uint32_t i = 0; i < r.copies.count; i++) reconcile_copy(&r, r.copies.items[i]);
  for (uint32_t i = 0; i < r.copies.count; i++) trace_padding(&r, r.copies.items[i]);
  for (uint32_t i = 0; i < r.accesses.count; i++) rewrite_access(&r, r.accesses.items[i]);
  for (uint32_t i = 0; i < r.copies.count; i++) rewrite_copy(&r, r.copies.items[i]);
  for (uint32_t i = r.derived.count; i-- > 0;) {
    Inst *pointer = r.derived.items[i]->pointer;
    if (pointer->op != OpVariable && !pointer->uses) inst_remove(m, pointer);
  }
  scratch_close(scratch);
}
