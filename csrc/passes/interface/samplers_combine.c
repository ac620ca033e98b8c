/* Combining the image and the sampler at one binding. The image variable changes its type, an OpSampledImage of the
 * pair becomes the load itself, and any other use of the image goes through OpImage. */
#include <stdlib.h>

#include "passes/interface/interface.h"
#include "passes/interface/variables.h"

typedef struct Combining {
  Module *m;
  Arena *scratch;
  Table listed;   /* From a set and binding to whether an image is there. */
  InstVec images; /* The variables, and the pointers and loads derived from them, each after its source. */
  InstVec samplers;
  NodeMap *variables; /* For each of those, where it comes from. */
  InstVec pairs;      /* The OpSampledImage instructions that are no longer needed. */
} Combining;

static uint64_t binding_key(const Inst *variable) {
  return (uint64_t)decoration_word(variable, WHOLE, DecorationDescriptorSet, 0) << 32 |
         decoration_word(variable, WHOLE, DecorationBinding, 0);
}

static void list_bindings(Combining *c, const PassCall *call) {
  for (uint32_t i = 0; i < call->value_count; i++) {
    unsigned long long set = strtoull(call->values[i].key, NULL, 10);
    unsigned long long binding = strtoull(call->values[i].text, NULL, 10);
    if (set > UINT32_MAX || binding > UINT32_MAX) fail(&c->m->errors, "wants SET:BINDING pairs of 32-bit numbers");
    table_put(c->scratch, &c->listed, set << 32 | binding, NEW(c->scratch, bool, 1));
  }
}

static bool can_be_sampled(const Module *m, const Inst *image) {
  uint32_t dim = inst_word(image, 1);
  return inst_word(image, 5) != 2 && dim != DimSubpassData && (dim != DimBuffer || m->version < SPIRV_VERSION(1, 6));
}

static void find_variables(Combining *c) {
  for_each_global(variable, c->m) {
    bool *has_image = is_descriptor(variable) ? table_get(&c->listed, binding_key(variable)) : NULL;
    if (!has_image) continue;
    const Inst *type = innermost_element(variable_content(variable));
    *has_image |= type->op == OpTypeImage || type->op == OpTypeSampledImage;
    if (type->op != OpTypeImage && type->op != OpTypeSampler) continue;
    if (type->op == OpTypeImage && !can_be_sampled(c->m, type))
      fail(&c->m->errors, "%s is not an image that can be sampled", message_name(c->m, variable));
    InstVec *list = type->op == OpTypeImage ? &c->images : &c->samplers;
    vec_push(c->scratch, list, variable);
    map_put(c->variables, variable, variable);
  }
  for (uint32_t i = 0; i < c->samplers.count; i++)
    if (!*(bool *)table_get(&c->listed, binding_key(c->samplers.items[i])))
      fail(&c->m->errors, "the sampler %s has no image at its binding", message_name(c->m, c->samplers.items[i]));
}

static void find_derived(Combining *c, InstVec *list) {
  for (uint32_t i = 0; i < list->count; i++) {
    Inst *source = list->items[i];
    Inst *variable = map_get(c->variables, source);
    for_each_use(use, source) {
      Inst *user = use->user;
      if (is_plain_chain(user) || user->op == OpLoad || user->op == OpCopyObject || user->op == OpCompositeExtract) {
        map_put(c->variables, user, variable);
        vec_push(c->scratch, list, user);
      } else if (source->type->op != OpTypeImage && (user->op != OpSampledImage || list == &c->images)) {
        fail(&c->m->errors, "%s cannot be followed through %s", message_name(c->m, variable), op_name(inst_op(user)));
      }
    }
  }
}

static const Inst *skip_copies(const Inst *inst) {
  while (inst->op == OpLoad || inst->op == OpCopyObject) inst = inst_arg(inst, 0);
  return inst;
}

static bool same_index(const Inst *a, const Inst *b) {
  while (a->op == OpCopyObject) a = inst_arg(a, 0);
  while (b->op == OpCopyObject) b = inst_arg(b, 0);
  uint64_t bits_a, bits_b;
  if (constant_bits(a, &bits_a) && constant_bits(b, &bits_b)) return bits_a == bits_b;
  return a == b;
}

/* Whether both are the same element of their variables. */
static bool same_element(const Inst *a, const Inst *b) {
  for (a = skip_copies(a), b = skip_copies(b); a->op != OpVariable || b->op != OpVariable;
       a = skip_copies(inst_arg(a, 0)), b = skip_copies(inst_arg(b, 0))) {
    if (!is_plain_chain(a) || !is_plain_chain(b) || a->count != b->count) return false;
    for (uint32_t i = 1; i < a->count; i++)
      if (!same_index(inst_arg(a, i), inst_arg(b, i))) return false;
  }
  return true;
}

static void find_pairs(Combining *c) {
  for (uint32_t i = 0; i < c->samplers.count; i++) {
    Inst *sampler = c->samplers.items[i];
    Inst *variable = map_get(c->variables, sampler);
    for_each_use(use, sampler) {
      if (use->user->op != OpSampledImage) continue;
      const Inst *image = inst_arg(use->user, 0);
      const Inst *image_variable = map_get(c->variables, image);
      if (!image_variable || binding_key(image_variable) != binding_key(variable) || !same_element(image, sampler))
        fail(&c->m->errors, "the sampler %s is also paired with another image", message_name(c->m, variable));
      vec_push(c->scratch, &c->pairs, use->user);
    }
  }
}

static void retype_image(Combining *c, Inst *inst) {
  Inst *old_type = inst->type;
  Inst *combined = intern(c->m, OpTypeSampledImage, NULL, OPERANDS(ID(unwrapped_type(old_type))));
  inst_set_type(c->m, inst, rewrap_type(c->m, old_type, combined));
  if (old_type->op != OpTypeImage) return;
  Inst *image = NULL;
  for_each_use(use, inst) {
    if (map_get(c->variables, use->user)) continue;
    if (!image) {
      Builder b = builder_after(c->m, inst);
      image = EMIT(&b, OpImage, old_type, ID(inst));
      copy_value_decorations(c->m, image, inst);
      map_put(c->variables, image, inst);
    }
    use_set(c->m, use, image);
  }
}

/* A pair's type may be that of a depth image while the variable's is not; its users take either. */
static void replace_pair(Combining *c, Inst *pair) {
  Inst *image = inst_arg(pair, 0);
  inst_replace(c->m, pair, inst_arg(image, 0));
  if (!image->uses) inst_remove(c->m, image);
}

void combine_image_samplers(Module *m, PassCall *call) {
  Arena *scratch = scratch_open(m);
  Combining c = {.m = m, .scratch = scratch, .variables = map_new(scratch)};
  list_bindings(&c, call);
  find_variables(&c);
  find_derived(&c, &c.images);
  find_derived(&c, &c.samplers);
  find_pairs(&c);
  for (uint32_t i = 0; i < c.images.count; i++) retype_image(&c, c.images.items[i]);
  for (uint32_t i = 0; i < c.pairs.count; i++) replace_pair(&c, c.pairs.items[i]);
  for (uint32_t i = c.samplers.count; i-- > 0;) {
    Inst *inst = c.samplers.items[i];
    if (inst->op != OpVariable || !is_preserved(m, inst)) inst_remove(m, inst);
  }
  scratch_close(scratch);
}
