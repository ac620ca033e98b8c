/* Splitting combined image samplers.
 *
 * Every variable and parameter of a combined type (a sampled image, or arrays of or pointers to one) gets an image half
 * and a sampler half, and so does all that is derived from it. The halves meet in an OpSampledImage before each use.
 */
#include <string.h>

#include "passes/interface/interface.h"
#include "passes/interface/variables.h"
#include "support/text.h"

typedef enum Half { IMAGE, SAMPLER } Half;
enum { SPLIT = 1, USER };

typedef struct Halving {
  Module *m;
  Arena *scratch;
  NodeMap *combined; /* Types. */
  InstVec types;     /* The same, each after the one that it wraps. */
  NodeMap *roles;    /* Of instructions. */
  InstVec values;    /* Those to split, each after the one that it is derived from. */
  NodeMap *halves[2];
  FunctionVec functions; /* Those with a combined parameter. */
  InstVec users;         /* Instructions that use a split value and are not split themselves. */
  VEC(Operand) operands;
} Halving;

static bool is_combined(const Halving *h, const Inst *type) { return type && map_number(h->combined, type); }

static void find_combined_types(Halving *h) {
  for_each_global(type, h->m)
    if (type->op == OpTypeSampledImage && map_add(h->combined, type)) vec_push(h->scratch, &h->types, type);
  for (uint32_t i = 0; i < h->types.count; i++)
    for_each_use(use, h->types.items[i])
      if ((is_array(use->user) || use->user->op == OpTypePointer) && map_add(h->combined, use->user))
        vec_push(h->scratch, &h->types, use->user);
}

static void add_value(Halving *h, Inst *value) {
  if (map_add(h->roles, value)) vec_push(h->scratch, &h->values, value);
}

static void add_user(Halving *h, Inst *user) {
  if (map_number(h->roles, user)) return;
  map_put_number(h->roles, user, USER);
  vec_push(h->scratch, &h->users, user);
}

static bool is_split(const Halving *h, const Inst *value) { return map_number(h->roles, value) == SPLIT; }

static void find_sources(Halving *h) {
  for_each_global(variable, h->m)
    if (variable->op == OpVariable && is_combined(h, variable->type)) add_value(h, variable);
  for_each_function(fn, h->m) {
    uint32_t before = h->values.count;
    for_each_parameter(parameter, fn)
      if (is_combined(h, parameter->type)) add_value(h, parameter);
    if (h->values.count != before) {
      vec_push(h->scratch, &h->functions, fn);
      for_each_use(use, &fn->inst)
        if (use->user->op == OpFunctionCall) add_user(h, use->user);
    }
    Inst *first = entry_block(fn) ? skip_debug(entry_block(fn)->body.first) : NULL;
    for (Inst *local = first; local && inst_is(local, TRAIT_VARIABLE); local = skip_debug(local->next))
      if (is_combined(h, local->type)) add_value(h, local);
  }
}

static bool derives(const Inst *user) {
  return is_plain_chain(user) || user->op == OpLoad || user->op == OpCopyObject || user->op == OpCompositeExtract;
}

static bool takes_sampled_image(const Halving *h, const Inst *user) {
  for_each_arg(arg, user)
    if (is_split(h, arg) && arg->type->op != OpTypeSampledImage) return false;
  return strncmp(op_name(inst_op(user)), "OpImage", 7) == 0;
}

/* Whether the halves of each combined operand are at hand, as a call or store needs them. */
static bool has_halves(const Halving *h, const Inst *user) {
  for_each_arg(arg, user)
    if (!is_function(arg) && is_combined(h, arg->type) && !is_split(h, arg) && arg->op != OpSampledImage &&
        !is_undef(arg))
      return false;
  return true;
}

static void find_derived(Halving *h) {
  for (uint32_t i = 0; i < h->values.count; i++) {
    for_each_use(use, h->values.items[i]) {
      if (derives(use->user)) add_value(h, use->user);
      else add_user(h, use->user);
    }
  }
  for (uint32_t i = 0; i < h->users.count; i++) {
    const Inst *user = h->users.items[i];
    bool passes_on = user->op == OpFunctionCall || user->op == OpStore || user->op == OpCopyMemory;
    if (passes_on ? !has_halves(h, user) : !takes_sampled_image(h, user))
      fail(&h->m->errors, "a combined image sampler cannot be followed through %s; run --legalize-hlsl first",
           op_name(inst_op(user)));
  }
}

static Inst *half_type(Halving *h, Inst *type, Half half) {
  Inst *image = inst_arg(unwrapped_type(type), 0);
  return rewrap_type(h->m, type, half == IMAGE ? image : intern(h->m, OpTypeSampler, NULL, NULL, 0));
}

static Inst *half_of(Halving *h, Inst *value, Half half) {
  if (value->op == OpSampledImage) return inst_arg(value, half);
  return is_undef(value) ? make_undef(h->m, half_type(h, value->type, half)) : map_get(h->halves[half], value);
}

static void make_halves(Halving *h, Inst *value) {
  const char *name = inst_name(value, WHOLE);
  Inst *halves[2];
  for (Half half = IMAGE; half <= SAMPLER; half++) {
    Inst *copy = halves[half] = inst_clone(h->m, value, h->halves[half]);
    inst_set_type(h->m, copy, half_type(h, value->type, half));
    inst_insert_before(h->m, copy, value);
    map_put(h->halves[half], value, copy);
    if (!name) continue;
    Text text = {.arena = h->scratch};
    text_format(&text, "%s_%s", name, half == IMAGE ? "image" : "sampler");
    inst_set_name(h->m, copy, WHOLE, text_string(&text));
  }
  if (!value->parent) list_like(h->m, value, halves, 2);
}

static void split_arguments(Halving *h, Inst *call) {
  h->operands.count = 0;
  for (uint32_t i = 0; i < call->count; i++) {
    Inst *arg = inst_arg(call, i);
    bool combined = i && is_combined(h, arg->type);
    vec_push(h->scratch, &h->operands, ID(combined ? half_of(h, arg, IMAGE) : arg));
    if (combined) vec_push(h->scratch, &h->operands, ID(half_of(h, arg, SAMPLER)));
  }
  inst_rewrite(h->m, call, OpFunctionCall, h->operands.items, h->operands.count);
}

static void split_store(Halving *h, Inst *store) {
  for (Half half = IMAGE; half <= SAMPLER; half++) {
    Inst *copy = inst_clone(h->m, store, NULL);
    for (uint32_t i = 0; i < 2; i++) inst_set_arg(h->m, copy, i, half_of(h, inst_arg(store, i), half));
    inst_insert_before(h->m, copy, store);
  }
  inst_remove(h->m, store);
}

static void join_operands(Halving *h, Inst *user) {
  Builder b = builder_before(h->m, user);
  for (uint32_t i = 0; i < user->count; i++) {
    Inst *arg = inst_arg(user, i);
    if (!arg || !is_split(h, arg)) continue;
    Inst *joined = EMIT(&b, OpSampledImage, arg->type, ID(half_of(h, arg, IMAGE)), ID(half_of(h, arg, SAMPLER)));
    copy_value_decorations(h->m, joined, arg);
    inst_set_arg(h->m, user, i, joined);
  }
}

static void rewrite_user(Halving *h, Inst *user) {
  if (user->op == OpFunctionCall) split_arguments(h, user);
  else if (user->op == OpStore || user->op == OpCopyMemory) split_store(h, user);
  else if (user->op == OpImage) inst_replace(h->m, user, half_of(h, inst_arg(user, 0), IMAGE));
  else join_operands(h, user);
}

static void update_signature(Halving *h, Function *fn) {
  InstVec types = {0};
  for_each_parameter(parameter, fn) vec_push(h->scratch, &types, parameter->type);
  inst_set_arg(h->m, &fn->inst, 1, type_function(h->m, fn->inst.type, types.items, types.count));
}

static void remove_unused_types(Halving *h) {
  InstVec signatures = {0};
  for (uint32_t i = h->types.count; i-- > 0;) {
    Inst *type = h->types.items[i];
    for_each_use(use, type)
      if (use->user->op == OpTypeFunction && !use->user->uses && map_add(h->roles, use->user))
        vec_push(h->scratch, &signatures, use->user);
    while (signatures.count) inst_remove(h->m, vec_pop(&signatures));
    if (type->op != OpTypeSampledImage && !type->uses && !type->typed_count) inst_remove(h->m, type);
  }
}

void split_image_samplers(Module *m, PassCall *call) {
  (void)call;
  Arena *scratch = scratch_open(m);
  Halving h = {m, scratch, map_new(scratch), .roles = map_new(scratch), .halves = {map_new(scratch), map_new(scratch)}};
  find_combined_types(&h);
  if (h.types.count) find_sources(&h);
  find_derived(&h);
  for (uint32_t i = 0; i < h.values.count; i++) make_halves(&h, h.values.items[i]);
  for (uint32_t i = 0; i < h.users.count; i++) rewrite_user(&h, h.users.items[i]);
  for (uint32_t i = h.values.count; i-- > 0;) inst_remove(m, h.values.items[i]);
  for (uint32_t i = 0; i < h.functions.count; i++) update_signature(&h, h.functions.items[i]);
  remove_unused_types(&h);
  scratch_close(scratch);
}
