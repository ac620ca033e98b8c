/* Marks float operations RelaxedPrecision, and does the marked ones in 16 bits. */
#include "eval/eval.h"
#include "ir/requirement.h"
#include "passes/convert/convert.h"

/* A scalar, vector or matrix of 32-bit floats. */
static bool is_single(Inst *type) {
  if (type && type->op == OpTypeMatrix) type = inst_arg(type, 0);
  return type && type_is_float(type) && type_width(type) == 32;
}

static bool only_moves(Opcode op) {
  return (op >= OpVectorExtractDynamic && op <= OpTranspose) || op == OpPhi || op == OpSelect;
}

static bool compares(Opcode op) { return op >= OpFOrdEqual && op <= OpFUnordGreaterThanEqual; }

/* Whether the opcode works on floats of any width. */
static bool computes(Opcode op) {
  if (op >= GLSL_Round && op <= GLSL_MatrixInverse) return true;
  if ((op >= GLSL_FMin && op <= GLSL_Fma) || (op >= GLSL_Length && op <= GLSL_Refract)) return true;
  if ((op >= GLSL_NMin && op <= GLSL_NClamp) || (op >= OpFNegate && op <= OpDot)) return true;
  return op == GLSL_Ldexp || op == OpConvertSToF || op == OpConvertUToF || op == OpFConvert;
}

static bool reads_image(Opcode op) { return (op >= OpImageSampleImplicitLod && op <= OpImageRead); }

static bool is_float_operation(const Inst *inst) {
  Opcode op = inst_op(inst);
  return compares(op) ? is_single(inst_arg(inst, 0)->type) : is_single(inst->type) && (only_moves(op) || computes(op));
}

void relax_float_operations(Module *m, Function *fn, PassCall *call) {
  (void)call;
  if (!m->structured) return;
  for_each_block(block, fn) {
    for_each_inst(inst, block) {
      bool reads = (inst->op == OpLoad || reads_image(inst_op(inst))) && is_single(inst->type);
      if ((reads || is_float_operation(inst)) && !(inst->flags & INST_RELAXED))
        decorate(m, inst, WHOLE, DecorationRelaxedPrecision, NULL, 0);
    }
  }
}

typedef struct Narrower {
  Module *module;
  NodeMap *chosen;    /* The instructions that take and give 16 bits. */
  NodeMap *converted; /* From a value to its latest conversion. */
} Narrower;

/* Members of structs and arrays keep their types. */
static bool can_narrow(const Inst *inst) {
  if (!is_float_operation(inst) || inst->flags & INST_OPAQUE) return false;
  if (inst->op != OpCompositeExtract) return true;
  return is_single(inst_arg(inst, 0)->type);
}

static bool takes_only_chosen(const Narrower *n, const Inst *inst) {
  for_each_arg(arg, inst)
    if (is_single(arg->type) && !map_number(n->chosen, arg)) return false;
  return true;
}

static bool feeds_only_chosen(const Narrower *n, const Inst *inst) {
  for_each_use(use, inst)
    if (!map_number(n->chosen, use->user)) return false;
  return inst->uses != NULL;
}

/* Besides the marked instructions, those that only move values from them or to them, which saves conversions. */
static bool choose(Narrower *n, Function *fn) {
  bool any = false;
  for_each_block(block, fn) {
    for_each_inst(inst, block) {
      if (!can_narrow(inst)) continue;
      if (inst->flags & INST_RELAXED || (only_moves(inst_op(inst)) && takes_only_chosen(n, inst)))
        any |= map_add(n->chosen, inst);
    }
  }
  for (Inst *label = any ? fn->blocks.last : NULL; label; label = label->prev)
    for (Inst *inst = as_block(label)->body.last; inst; inst = inst->prev)
      if (only_moves(inst_op(inst)) && can_narrow(inst) && feeds_only_chosen(n, inst)) map_add(n->chosen, inst);
  return any;
}

static Inst *with_width(Module *m, Inst *type, uint32_t width) {
  if (type->op != OpTypeMatrix) return type_vector(m, type_float(m, width), type_lanes(type));
  return intern(m, OpTypeMatrix, NULL, OPERANDS(ID(with_width(m, inst_arg(type, 0), width)), type->operands[1]));
}

static Inst *emit_conversion(Builder *b, Inst *value, uint32_t width) {
  Module *m = b->module;
  Inst *type = with_width(m, value->type, width);
  if (is_undef(value)) return make_undef(m, type);
  if (type->op != OpTypeMatrix) {
    Inst *constant = is_constant(value) ? fold_opcode(m, OpFConvert, type, OPERANDS(ID(value))) : NULL;
    return constant ? constant : EMIT(b, OpFConvert, type, ID(value));
  }
  Inst *columns[VALUE_LANES];
  uint32_t count = MIN(inst_word(type, 1), VALUE_LANES);
  for (uint32_t i = 0; i < count; i++) columns[i] = emit_conversion(b, emit_extract(b, value, i), width);
  return emit_ids(b, OpCompositeConstruct, type, columns, count);
}

static bool is_narrowed(const Narrower *n, const Inst *value) {
  return map_number(n->chosen, value) && !compares(inst_op(value));
}

static void convert_operands(Narrower *n, Inst *inst) {
  Module *m = n->module;
  bool narrow = map_number(n->chosen, inst);
  for (uint32_t i = 0; i < inst->count; i++) {
    Inst *value = inst_arg(inst, i);
    if (!value || !(narrow ? is_single(value->type) : is_narrowed(n, value))) continue;
    Builder b = inst->op == OpPhi ? builder_at_end(m, inst_target(inst, i + 1)) : builder_before(m, inst);
    Inst *conversion = map_get(n->converted, value);
    if (!conversion || inst_block(conversion) != b.block || !inst_precedes(conversion, b.before)) {
      conversion = emit_conversion(&b, value, narrow ? 16 : 32);
      map_put(n->converted, value, conversion);
    }
    inst_set_arg(m, inst, i, conversion);
  }
  if (narrow && inst->op == OpFConvert && inst_arg(inst, 0)->type == inst->type)
    inst_rewrite(m, inst, OpCopyObject, inst->operands, 1);
}

static void narrow_function(Narrower *n, Function *fn, Arena *scratch) {
  Module *m = n->module;
  declare_capability(m, CapabilityFloat16);
  InstVec originals = {0};
  for_each_block(block, fn) {
    for_each_inst(inst, block) {
      if (is_narrowed(n, inst)) inst_set_type(m, inst, with_width(m, inst->type, 16));
      if (!is_debug(inst)) vec_push(scratch, &originals, inst);
    }
  }
  for (uint32_t i = 0; i < originals.count; i++) convert_operands(n, originals.items[i]);
}

static void unmark(Module *m, Inst *inst) {
  if (inst->flags & INST_RELAXED) undecorate(m, inst, WHOLE, DecorationRelaxedPrecision);
}

void convert_relaxed_to_half(Module *m, PassCall *call) {
  (void)call;
  Arena *scratch = scratch_open(m);
  Narrower n = {m, map_new(scratch), map_new(scratch)};
  for_each_function(fn, m) {
    if (choose(&n, fn)) narrow_function(&n, fn, scratch);
    unmark(m, &fn->inst);
    for_each_parameter(parameter, fn) unmark(m, parameter);
    for_each_block(block, fn)
      for_each_inst(inst, block) unmark(m, inst);
  }
  for_each_global(global, m) unmark(m, global);
  scratch_close(scratch);
}
