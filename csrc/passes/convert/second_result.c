#include "passes/convert/convert.h"

Inst *store_second_result(Module *m, Inst *inst) {
  Inst *pointer = inst_arg(inst, 1);
  Inst *stored = type_pointee(pointer->type);
  if (!stored)
    stored = inst->op == GLSL_Modf ? inst->type : type_vector(m, type_int(m, 32, true), type_lanes(inst->type));
  Builder b = builder_before(m, inst);
  Inst *pair_type = intern(m, OpTypeStruct, NULL, OPERANDS(ID(inst->type), ID(stored)));
  Inst *pair = EMIT(&b, inst->op == GLSL_Modf ? GLSL_ModfStruct : GLSL_FrexpStruct, pair_type, inst->operands[0]);
  Inst *store = emit_store(&b, pointer, emit_extract(&b, pair, 1));
  undecorate(m, inst, WHOLE, DecorationNoContraction);
  inst_rewrite(m, inst, OpCompositeExtract, OPERANDS(ID(pair), WORD(0)));
  return store;
}
