/* Flattening of arrays of arrays of resources, which Vulkan does not allow. */
#include "passes/interface/variables.h"
#include "passes/legalize/legalize.h"

typedef struct Shape {
  Inst *element;
  uint32_t dimensions;
  uint64_t length; /* Stops growing once it is too large. */
} Shape;

static Shape shape_of(const Inst *pointer) {
  Shape shape = {type_pointee(pointer->type), 0, 1};
  for (; is_fixed_array(shape.element); shape.element = inst_arg(shape.element, 0), shape.dimensions++)
    shape.length = MIN(shape.length * MIN(type_member_count(shape.element), UINT32_MAX), UINT32_MAX);
  return shape;
}

/* Appends `variable` and its copies, having checked that each use of them picks an element. */
static void collect_pointers(Module *m, Arena *scratch, Inst *variable, InstVec *pointers) {
  Shape shape = shape_of(variable);
  if (shape.length > INT32_MAX) fail(&m->errors, "%s has too many elements to flatten", message_name(m, variable));
  uint32_t next = pointers->count;
  vec_push(scratch, pointers, variable);
  for (; next < pointers->count; next++) {
    for_each_use(use, pointers->items[next]) {
      Inst *user = use->user;
      if (user->op == OpCopyObject) vec_push(scratch, pointers, user);
      else if (is_plain_chain(user) ? user->count <= shape.dimensions : !inst_is(user, TRAIT_NOTE))
        fail(&m->errors, "%s cannot be flattened, because %s uses %s", message_name(m, variable),
             op_name(inst_op(user)),
             is_plain_chain(user) ? "a whole row; try --combine-access-chains first" : "all of it");
    }
  }
}

/* The constant parts of the index are summed here, and the others by code. */
static Inst *row_major_index(Module *m, Inst *chain, Inst *array, Shape shape) {
  Builder b = builder_before(m, chain);
  Inst *u32 = type_int(m, 32, false);
  Inst *sum = NULL;
  uint64_t stride = shape.length, offset = 0;
  for (uint32_t i = 1; i <= shape.dimensions; i++, array = inst_arg(array, 0)) {
    stride /= type_member_count(array);
    Inst *term = inst_arg(chain, i);
    uint64_t bits;
    if (constant_bits(term, &bits)) {
      offset += bits * stride;
      continue;
    }
    if (type_width(term->type) != 32) term = EMIT(&b, OpSConvert, u32, ID(term));
    if (stride != 1) term = EMIT(&b, OpIMul, u32, ID(term), ID(make_u32(m, (uint32_t)stride)));
    sum = sum ? EMIT(&b, OpIAdd, u32, ID(sum), ID(term)) : term;
  }
  if (!sum) return make_u32(m, (uint32_t)offset);
  return offset ? EMIT(&b, OpIAdd, u32, ID(sum), ID(make_u32(m, (uint32_t)offset))) : sum;
}

static void flatten_pointer(Module *m, Inst *pointer) {
  Shape shape = shape_of(pointer);
  for_each_use(use, pointer) {
    Inst *chain = use->user;
    if (!is_plain_chain(chain)) continue;
    inst_set_arg(m, chain, 1, row_major_index(m, chain, type_pointee(pointer->type), shape));
    inst_remove_operands(m, chain, 2, shape.dimensions - 1);
  }
  Inst *flat = fixed_array(m, shape.element, (uint32_t)shape.length);
  inst_set_type(m, pointer, type_pointer(m, type_storage(pointer->type), flat));
}

void flatten_resource_arrays(Module *m, PassCall *call) {
  (void)call;
  Arena *scratch = scratch_open(m);
  InstVec pointers = {0};
  for_each_global(global, m)
    if (is_descriptor(global) && shape_of(global).dimensions > 1) collect_pointers(m, scratch, global, &pointers);
  for (uint32_t i = 0; i < pointers.count; i++) flatten_pointer(m, pointers.items[i]);
  scratch_close(scratch);
}
