/* What is left to legalize once inlining, SSA construction and folding have settled: resources that still pass through
 * phis, selects and locals. Each run takes the first of these steps that applies, and leaves tidying to other passes.
 *
 * 1. A phi or select of a struct or array that holds resources becomes one for each member.
 * 2. A run-time index into a local array of resources becomes a switch.
 * 3. See choices.c.
 */
#include "ir/walk.h"
#include "passes/interface/indices.h"
#include "passes/interface/variables.h"
#include "passes/legalize/legalize.h"

enum { MAX_SPLIT_MEMBERS = 1024 };

bool is_resource_type(Module *m, Inst *type) {
  return type->op != OpTypeVoid && type_contents(m, type) & (HOLDS_OPAQUE | HOLDS_LOGICAL_POINTER) &&
         !type_allows(m, type, ROLE_PHI);
}

static bool points_at_local(Inst *value) {
  const Inst *root = type_is_pointer(value->type) ? pointer_root(value) : NULL;
  return root && root->op == OpVariable && variable_storage(root) == StorageClassFunction;
}

static bool is_stored_once_for(const Inst *pointer, const Inst *user) {
  uint32_t others = 0;
  for_each_use(use, pointer) others += use->user != user;
  return pointer->op == OpVariable && others == 1;
}

/* A texel pointer cannot take a value, but a local that is stored once gives way to its source in propagate_arrays. */
static void unpin_local(Module *m, Inst *inst) {
  if (!is_interpolation(inst) && inst->op != OpImageTexelPointer) return;
  Inst *pointer = inst_arg(inst, 0);
  if (!points_at_local(pointer) || (inst->op == OpImageTexelPointer && is_stored_once_for(pointer, inst))) return;
  Builder b = builder_before(m, inst);
  Inst *operand = emit_load(&b, pointer);
  if (inst->op == OpImageTexelPointer) {
    Inst *copy = add_local(m, inst_function(inst), operand->type);
    emit_store(&b, copy, operand);
    operand = copy;
  }
  inst_set_arg(m, inst, 0, operand);
}

void unpin_locals(Module *m, Function *fn, PassCall *call) {
  (void)call;
  for_each_in_function(inst, fn) unpin_local(m, inst);
}

static Inst *merge_member(Builder *b, const Inst *merge, uint32_t member) {
  Module *m = b->module;
  if (merge->op == OpSelect) {
    Inst *if_true = emit_extract(b, inst_arg(merge, 1), member);
    return emit_select(b, inst_arg(merge, 0), if_true, emit_extract(b, inst_arg(merge, 2), member));
  }
  Inst *phi = add_phi(m, b->block, type_member(merge->type, member), phi_count(merge));
  for (uint32_t i = 0; i < phi_count(merge); i++) {
    Builder at_end = builder_at_end(m, phi_block(merge, i));
    phi_add_input(m, phi, emit_extract(&at_end, phi_value(merge, i), member), phi_block(merge, i));
  }
  return phi;
}

static void split_merge(Module *m, Inst *merge) {
  if (merge->op != OpPhi && merge->op != OpSelect) return;
  uint64_t count = type_member_count(merge->type);
  if (!count || count > MAX_SPLIT_MEMBERS || !is_resource_type(m, merge->type)) return;
  Inst *members[MAX_SPLIT_MEMBERS];
  Builder b = builder_after(m, merge);
  for (uint32_t i = 0; i < count; i++) members[i] = merge_member(&b, merge, i);
  inst_replace(m, merge, emit_ids(&b, OpCompositeConstruct, merge->type, members, (uint32_t)count));
}

/* Ray queries and hit objects belong in locals. */
static bool holds_queries(Inst *array) {
  Opcode op = inst_op(innermost_element(array));
  return op == OpTypeRayQueryKHR || op == OpTypeHitObjectNV || op == OpTypeHitObjectEXT;
}

static void note_local_indices(DynamicIndices *d, Inst *chain) {
  if (!is_plain_chain(chain) || !points_at_local(chain)) return;
  Inst *type = type_pointee(inst_arg(chain, 0)->type);
  for (uint32_t i = 1; i < chain->count && type && is_resource_type(d->m, type); i++) {
    uint64_t index = 0;
    if (!constant_bits(inst_arg(chain, i), &index) && is_fixed_array(type) && !holds_queries(type))
      note_dynamic_index(d, chain, i);
    type = type_member(type, index);
  }
}

void resolve_resources(Module *m, PassCall *call) {
  (void)call;
  if (!m->structured) return;
  uint64_t before = m->edits;
  for_each_code(inst, m) split_merge(m, inst);
  if (m->edits != before) return;
  Arena *scratch = scratch_open(m);
  DynamicIndices d = {m, scratch, map_new(scratch), .merges_resources = true};
  for_each_code(inst, m) note_local_indices(&d, inst);
  expand_dynamic_indices(&d);
  scratch_close(scratch);
  if (m->edits == before) resolve_choices(m);
}
