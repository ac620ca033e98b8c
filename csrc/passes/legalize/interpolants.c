/* InterpolateAt* takes a pointer to an input, where HLSL front ends give it the value. Interpolation works lane by
 * lane, so a value that was taken apart or put together on the way is rebuilt from interpolated pieces. */
#include "ir/walk.h"
#include "passes/legalize/legalize.h"

/* How far from the loads a value may be. */
enum { MAX_STEPS = 6 };

static bool rearranges(const Inst *value) {
  return value->op == OpCopyObject || value->op == OpVectorShuffle || value->op == OpCompositeConstruct ||
         value->op == OpCompositeExtract;
}

static bool comes_from_inputs(const Inst *value, int steps) {
  if (value->op == OpLoad) return type_storage(inst_arg(value, 0)->type) == StorageClassInput;
  if (!rearranges(value) || !steps || (value->op == OpCompositeConstruct && !type_is_float(value->type))) return false;
  for_each_arg(arg, value)
    if (!is_undef(arg) && !comes_from_inputs(arg, steps - 1)) return false;
  return true;
}

/* The pointer that `value` could have been loaded from, or NULL. */
static Inst *pointer_to(Builder *b, Inst *value) {
  if (value->op == OpLoad) return inst_arg(value, 0);
  if (value->op == OpCopyObject) return pointer_to(b, inst_arg(value, 0));
  if (value->op != OpCompositeExtract) return NULL;
  Inst *base = pointer_to(b, inst_arg(value, 0));
  if (!base) return NULL;
  Inst *chain = EMIT(b, OpAccessChain, type_pointer(b->module, StorageClassInput, value->type), ID(base));
  for (uint32_t i = 1; i < value->count; i++)
    inst_add_operand(b->module, chain, ID(make_u32(b->module, inst_word(value, i))));
  return chain;
}

static Inst *interpolated(Builder *b, const Inst *model, Inst *value) {
  if (is_undef(value)) return value;
  Inst *pointer = pointer_to(b, value);
  Inst *copy = inst_clone(b->module, pointer ? model : value, NULL);
  inst_set_type(b->module, copy, value->type);
  if (pointer) inst_set_arg(b->module, copy, 0, pointer);
  for (uint32_t i = 0; !pointer && i < value->count; i++)
    if (inst_arg(value, i)) inst_set_arg(b->module, copy, i, interpolated(b, model, inst_arg(value, i)));
  return builder_insert(b, copy);
}

void fix_interpolants(Module *m, PassCall *call) {
  (void)call;
  if (!has_capability(m, CapabilityInterpolationFunction)) return;
  for_each_code(inst, m) {
    if (!is_interpolation(inst)) continue;
    Inst *value = inst_arg(inst, 0);
    if (type_is_pointer(value->type) || !comes_from_inputs(value, MAX_STEPS)) continue;
    Builder b = builder_before(m, inst);
    Inst *pointer = pointer_to(&b, value);
    if (pointer) inst_set_arg(m, inst, 0, pointer);
    else inst_replace(m, inst, interpolated(&b, inst, value));
  }
}
