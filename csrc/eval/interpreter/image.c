/* Images. A sampled one is a smooth function of its identity, its sampler and every operand that bears on the result; a
 * storage image is memory. A handle is an object's number, and a sampled image has the sampler's in its high half.
 */
#include <math.h>

#include "eval/interpreter/machine.h"

/* What an operand means. Forms that mean the same get the same role. */
typedef enum Role {
  ROLE_COORDINATE,
  ROLE_REFERENCE,
  ROLE_COMPONENT,
  ROLE_BIAS,
  ROLE_LOD,
  ROLE_DX,
  ROLE_DY,
  ROLE_OFFSET,
  ROLE_OFFSETS,
  ROLE_SAMPLE,
  ROLE_MIN_LOD
} Role;

typedef struct Lookup {
  Machine *machine;
  Thread *thread;
  const Code *code;
  uint64_t identity;
  double phase;
  bool undefined;
} Lookup;

enum { IMPLICIT = 1, EXPLICIT = 2, DREF = 4, PROJ = 8, GATHER = 16, FETCH = 32 };

static uint32_t sampling_of(Opcode op) {
  switch (op) {
  case OpImageSampleImplicitLod:
  case OpImageSparseSampleImplicitLod: return IMPLICIT;
  case OpImageSampleExplicitLod:
  case OpImageSparseSampleExplicitLod: return EXPLICIT;
  case OpImageSampleDrefImplicitLod:
  case OpImageSparseSampleDrefImplicitLod: return IMPLICIT | DREF;
  case OpImageSampleDrefExplicitLod:
  case OpImageSparseSampleDrefExplicitLod: return EXPLICIT | DREF;
  case OpImageSampleProjImplicitLod: return IMPLICIT | PROJ;
  case OpImageSampleProjExplicitLod: return EXPLICIT | PROJ;
  case OpImageSampleProjDrefImplicitLod: return IMPLICIT | PROJ | DREF;
  case OpImageSampleProjDrefExplicitLod: return EXPLICIT | PROJ | DREF;
  case OpImageGather:
  case OpImageSparseGather: return GATHER;
  case OpImageDrefGather:
  case OpImageSparseDrefGather: return GATHER | DREF;
  case OpImageFetch:
  case OpImageSparseFetch: return FETCH;
  case OpImageQueryLod: return IMPLICIT | FETCH;
  default: return 0;
  }
}

bool takes_implicit_lod(Opcode op) { return sampling_of(op) & IMPLICIT; }

static const Inst *image_type(Machine *machine, const Code *code) {
  const Inst *type = code->args[0].type->inst;
  if (type && type->op == OpTypePointer) type = type_pointee(type);
  if (type && type->op == OpTypeSampledImage) type = inst_arg(type, 0);
  if (!type || type->op != OpTypeImage) unsupported(machine, code);
  return type;
}

/* A coordinate may have more lanes than the image needs. */
static uint32_t coordinate_count(const Inst *image) {
  uint32_t dim = inst_word(image, 1);
  return (dim == Dim1D || dim == DimBuffer ? 1 : dim == Dim3D || dim == DimCube ? 3 : 2) + (inst_word(image, 3) != 0);
}

static uint64_t handle_hash(Lookup *lookup, uint64_t id) {
  const Object *object = handle_object(lookup->machine, id);
  lookup->undefined |= !object;
  return object ? object->hash : 0;
}

static Lookup start_lookup(Machine *machine, Thread *thread, const Code *code, bool with_sampler) {
  Cell handle = *arg_cells(thread, code, 0);
  Lookup lookup = {machine, thread, code, .undefined = handle.undefined};
  uint64_t image = handle_hash(&lookup, (uint32_t)handle.bits);
  lookup.identity =
      world_random(machine->world, image,
                   with_sampler ? handle_hash(&lookup, handle.bits >> 32 ? handle.bits >> 32 : handle.bits) : 0);
  return lookup;
}

static double unit_random(uint64_t a, uint64_t b) { return (double)(hash_mix(hash_mix(a, b), 1) >> 40) * 0x1p-24; }

/* A zero adds nothing, as with an operand that is left out. */
static void add_operand(Lookup *lookup, uint32_t i, Role role, uint32_t most) {
  if (i >= lookup->code->count) return;
  const Type *type = lookup->code->args[i].type;
  Shape shape = type->shape.kind == LANE_NONE && type->element ? type->element->shape : type->shape;
  const Cell *cells = arg_cells(lookup->thread, lookup->code, i);
  for (uint32_t lane = 0; lane < MIN(most, type->cells) && shape.kind != LANE_NONE; lane++) {
    double number = shape_is_float(shape) ? float_from_bits(shape, cells[lane].bits)
                                          : (double)sign_extend(cells[lane].bits, shape.width);
    lookup->undefined |= cells[lane].undefined || !isfinite(number);
    lookup->phase += number * (0.5 + unit_random(lookup->identity, role * 16 + lane));
  }
}

static void add_optional_operands(Lookup *lookup, uint32_t at) {
  static const struct {
    uint32_t bit;
    Role role;
  } OPERANDS[] = {{ImageOperandsBias, ROLE_BIAS},
                  {ImageOperandsLod, ROLE_LOD},
                  {ImageOperandsGrad, ROLE_DX},
                  {ImageOperandsGrad, ROLE_DY},
                  {ImageOperandsConstOffset, ROLE_OFFSET},
                  {ImageOperandsOffset, ROLE_OFFSET},
                  {ImageOperandsConstOffsets, ROLE_OFFSETS},
                  {ImageOperandsSample, ROLE_SAMPLE},
                  {ImageOperandsMinLod, ROLE_MIN_LOD}};
  uint32_t mask = at < lookup->code->count ? arg_word(lookup->thread, lookup->code, at) : 0;
  for (uint32_t i = 0; i < COUNT_OF(OPERANDS); i++)
    if (mask & OPERANDS[i].bit) add_operand(lookup, ++at, OPERANDS[i].role, VALUE_LANES);
  if (mask & ImageOperandsOffsets) add_operand(lookup, lookup->code->count - 1, ROLE_OFFSETS, VALUE_LANES);
}

/* A sparse instruction's texel follows its residency code. */
static const Type *texel_type(const Code *code, Cell **cells) {
  const Type *type = code->result.type;
  if (!type->members || type->count != 2) return type;
  *(*cells)++ = (Cell){0};
  return member_type(type, 1);
}

static void sample(Machine *machine, Thread *thread, const Code *code, uint32_t how) {
  Lookup lookup = start_lookup(machine, thread, code, how != FETCH);
  lookup.identity = hash_mix(lookup.identity, how);
  uint32_t count = coordinate_count(image_type(machine, code)), at = 2;
  if (code->op == OpImageQueryLod) count -= inst_word(image_type(machine, code), 3) != 0;
  add_operand(&lookup, 1, ROLE_COORDINATE, count + (how & PROJ ? 1 : 0));
  if (how & (DREF | GATHER)) add_operand(&lookup, at++, how & DREF ? ROLE_REFERENCE : ROLE_COMPONENT, 1);
  add_optional_operands(&lookup, at);
  Cell *cells = result_cells(thread, code);
  Shape shape = texel_type(code, &cells)->shape;
  for (uint32_t i = 0; i < shape.lanes; i++) {
    double level = lookup.undefined || !isfinite(lookup.phase)
                       ? 0
                       : 0.5 + 0.5 * sin(lookup.phase + 6 * unit_random(lookup.identity, ~(uint64_t)i));
    cells[i] = (Cell){shape_is_float(shape) ? float_to_bits(shape, level) : (uint64_t)(level * 16),
                      .undefined = lookup.undefined};
  }
}

static void query(Machine *machine, Thread *thread, const Code *code) {
  Lookup lookup = start_lookup(machine, thread, code, false);
  bool size = code->op == OpImageQuerySize || code->op == OpImageQuerySizeLod;
  Cell level = code->count > 1 ? *arg_cells(thread, code, 1) : (Cell){0};
  for (uint32_t i = 0; i < code->result.type->cells; i++) {
    uint64_t random = hash_mix(lookup.identity, size ? i : code->op) >> 32;
    uint64_t bits = size ? MAX((16 + random % 48) >> MIN(level.bits, 8), 1) : 1 + random % 6;
    result_cells(thread, code)[i] = (Cell){bits, .undefined = lookup.undefined || level.undefined};
  }
}

/* Distant texels may share an address, which is no worse than a small image. */
static Pointer texel_pointer(Machine *machine, Thread *thread, const Code *code, Cell handle, Cell sample_index) {
  const Inst *image = image_type(machine, code);
  const Object *object = handle_object(machine, (uint32_t)handle.bits);
  const Cell *coordinate = arg_cells(thread, code, 1);
  uint32_t count = MIN(coordinate_count(image), code->args[1].type->cells);
  Cell cell = {.undefined = !object || handle.undefined || sample_index.undefined};
  uint64_t texel = sample_index.bits << (TEXEL_X_BITS + TEXEL_Y_BITS + 6);
  for (uint32_t i = 0; i < count; i++) {
    texel += coordinate[i].bits << (i == 0 ? 0 : i == 1 ? TEXEL_X_BITS : TEXEL_X_BITS + TEXEL_Y_BITS);
    cell.undefined |= coordinate[i].undefined;
  }
  if (inst_word(image, 1) == DimSubpassData) texel += thread->invocation;
  if (object) cell.bits = object_address(machine, object) + (texel * TEXEL_BYTES & low_bits(machine->offset_bits - 2));
  return (Pointer){cell, StorageClassImage};
}

static void access_texel(Machine *machine, Thread *thread, const Code *code, bool writing) {
  uint32_t at = 2U + writing, mask = at < code->count ? arg_word(thread, code, at) : 0;
  Cell layer = mask & (ImageOperandsLod | ImageOperandsSample) ? *arg_cells(thread, code, at + 1) : (Cell){0};
  Pointer pointer = texel_pointer(machine, thread, code, *arg_cells(thread, code, 0), layer);
  Cell *cells = writing ? arg_cells(thread, code, 2) : result_cells(thread, code);
  Shape shape = writing ? code->args[2].type->shape : texel_type(code, &cells)->shape;
  uint32_t stride = MAX(shape_bytes(shape), 4);
  for (uint32_t i = 0; i < shape.lanes; i++, pointer.cell.bits += stride) {
    bool held = i * stride < TEXEL_BYTES;
    if (writing && held) store_number(machine, thread, pointer, vector_shape(shape, 1), cells[i]);
    if (!writing) cells[i] = held ? load_number(machine, thread, pointer, vector_shape(shape, 1)) : (Cell){0};
  }
}

static void point_at_texel(Machine *machine, Thread *thread, const Code *code) {
  Cell handle;
  load(machine, thread, arg_pointer(thread, code, 0), type_of(machine, (Inst *)image_type(machine, code)), &handle);
  *result_cells(thread, code) = texel_pointer(machine, thread, code, handle, *arg_cells(thread, code, 2)).cell;
}

/* An input is the same all over the pixel, plus a little that depends on where it is asked for. */
static void interpolate(Machine *machine, Thread *thread, const Code *code) {
  Shape shape = code->result.type->shape, lane = vector_shape(shape, 1);
  Cell *cells = result_cells(thread, code);
  Lookup lookup = {machine, thread, code, code->op};
  if (code->args[0].type->form != IS_POINTER || !shape_is_float(shape)) unsupported(machine, code);
  load(machine, thread, arg_pointer(thread, code, 0), code->result.type, cells);
  add_operand(&lookup, 1, ROLE_OFFSET, 2);
  Cell shift = {float_to_bits(lane, (1 + sin(lookup.phase)) / 64), .undefined = lookup.undefined};
  for (uint32_t i = 0; i < shape.lanes; i++) cells[i] = compute_lane(OpFAdd, lane, cells[i], shift);
}

bool execute_image(Machine *machine, Thread *thread, const Code *code) {
  switch (code->op) {
  case OpSampledImage: {
    Cell image = *arg_cells(thread, code, 0), sampler = *arg_cells(thread, code, 1);
    *result_cells(thread, code) =
        (Cell){(uint32_t)image.bits | sampler.bits << 32, .undefined = image.undefined || sampler.undefined};
    break;
  }
  case OpImage: *result_cells(thread, code) = *arg_cells(thread, code, 0); break;
  case OpImageRead:
  case OpImageSparseRead: access_texel(machine, thread, code, false); break;
  case OpImageWrite: access_texel(machine, thread, code, true); break;
  case OpImageTexelPointer: point_at_texel(machine, thread, code); break;
  case OpImageSparseTexelsResident: *result_cells(thread, code) = (Cell){1}; break;
  case OpImageQuerySize:
  case OpImageQuerySizeLod:
  case OpImageQueryLevels:
  case OpImageQuerySamples:
  case OpImageQueryFormat:
  case OpImageQueryOrder: query(machine, thread, code); break;
  case GLSL_InterpolateAtCentroid:
  case GLSL_InterpolateAtSample:
  case GLSL_InterpolateAtOffset: interpolate(machine, thread, code); break;
  default:
    if (!sampling_of(code->op)) return false;
    sample(machine, thread, code, sampling_of(code->op));
  }
  return true;
}
