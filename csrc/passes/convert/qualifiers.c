#include "passes/convert/qualifiers.h"

#include "analysis/memory.h"

typedef struct Tracer {
  Module *module;
  Arena *scratch;
  NodeMap *bits;
  InstVec work;
} Tracer;

static void add_bits(Tracer *t, Inst *inst, uintptr_t bits) {
  uintptr_t known = map_number(t->bits, inst);
  if (!(bits & ~known)) return;
  map_put_number(t->bits, inst, known | bits);
  vec_push(t->scratch, &t->work, inst);
}

static uintptr_t decorated_bits(const Inst *target, uint32_t member) {
  if (!first_note(target)) return 0;
  return (find_decoration(target, member, DecorationCoherent) ? QUALIFIED_COHERENT : 0) |
         (find_decoration(target, member, DecorationVolatile) ? QUALIFIED_VOLATILE : 0);
}

static uintptr_t bits_on_path(Module *m, const Inst *chain) {
  bool untyped = !inst_is(chain, TRAIT_ACCESS_CHAIN);
  bool skips_element =
      is_ptr_chain(chain) || chain->op == OpUntypedPtrAccessChainKHR || chain->op == OpUntypedInBoundsPtrAccessChainKHR;
  Inst *type = untyped ? inst_arg(chain, 0) : type_pointee(inst_arg(chain, 0)->type);
  uintptr_t bits = 0;
  for (uint32_t i = 1 + untyped + skips_element; i < chain->count && type; i++) {
    if (!(type_contents(m, type) & (HOLDS_COHERENT | HOLDS_VOLATILE))) break;
    int64_t member = 0;
    if (type->op == OpTypeStruct && constant_index(inst_arg(chain, i), &member))
      bits |= decorated_bits(type, (uint32_t)member);
    type = type_member(type, (uint64_t)member);
  }
  return bits;
}

static bool is_any_chain(const Inst *inst) {
  return inst_is(inst, TRAIT_ACCESS_CHAIN) || inst->op == OpUntypedAccessChainKHR ||
         inst->op == OpUntypedPtrAccessChainKHR || inst->op == OpUntypedInBoundsAccessChainKHR ||
         inst->op == OpUntypedInBoundsPtrAccessChainKHR;
}

static bool refers_to_memory(Module *m, Inst *type) {
  return type && (type_is_pointer(type) ||
                  type_contents(m, type) & (HOLDS_OPAQUE | HOLDS_LOGICAL_POINTER | HOLDS_PHYSICAL_POINTER));
}

/* A variable that holds pointers or images has the bits of what it holds; a buffer that holds addresses does not. */
static bool holds_references(const Inst *pointer) {
  uint32_t storage = type_storage(pointer->type);
  return storage == StorageClassFunction || storage == StorageClassPrivate || storage == StorageClassUniformConstant;
}

static void pass_to_parameters(Tracer *t, const Inst *call) {
  uint32_t i = 1;
  for_each_parameter(parameter, call_target(call)) add_bits(t, parameter, map_number(t->bits, inst_arg(call, i++)));
}

/* The callee may have stored a reference through its parameter. */
static void pass_to_arguments(Tracer *t, const Inst *parameter, uintptr_t bits) {
  const Inst *type = parameter->type;
  if (type->op != OpTypePointer || type_storage(type) == StorageClassUniformConstant || !holds_references(parameter) ||
      !refers_to_memory(t->module, type_pointee(type)))
    return;
  uint32_t place = 1;
  for (const Inst *earlier = parameter->prev; earlier; earlier = earlier->prev) place++;
  for_each_use(use, parameter->parent)
    if (use->user->op == OpFunctionCall) add_bits(t, pointer_root(inst_arg(use->user, place)), bits);
}

static void spread(Tracer *t, Inst *source) {
  uintptr_t bits = map_number(t->bits, source);
  if (source->op == OpFunctionParameter) pass_to_arguments(t, source, bits);
  for_each_use(use, source) {
    Inst *user = use->user;
    bool stores = (user->op == OpStore || user->op == OpCopyMemory) && operand_index(use) == 1;
    if (user->op == OpFunctionCall && !is_function(source)) pass_to_parameters(t, user);
    else if (user->op == OpReturnValue) add_bits(t, &inst_function(user)->inst, bits);
    else if (user->op == OpLoad && !holds_references(source)) continue;
    else if (refers_to_memory(t->module, user->type)) add_bits(t, user, bits);
    else if (stores && holds_references(inst_arg(user, 0)) &&
             refers_to_memory(t->module, type_pointee(inst_arg(user, 0)->type)))
      add_bits(t, pointer_root(inst_arg(user, 0)), bits);
  }
}

NodeMap *trace_qualifiers(Module *m, Arena *scratch) {
  Tracer t = {m, scratch, map_new(scratch)};
  for_each_global(global, m)
    if (inst_is(global, TRAIT_VARIABLE)) add_bits(&t, global, decorated_bits(global, WHOLE));
  for_each_function(fn, m) {
    for_each_parameter(parameter, fn) add_bits(&t, parameter, decorated_bits(parameter, WHOLE));
    for_each_block(block, fn)
      for_each_inst(inst, block)
        add_bits(&t, inst, decorated_bits(inst, WHOLE) | (is_any_chain(inst) ? bits_on_path(m, inst) : 0));
  }
  while (t.work.count) spread(&t, vec_pop(&t.work));
  return t.bits;
}
