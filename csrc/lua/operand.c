/* Reads a script's operands against the grammar. */
#include "lua/operand.h"

#include <stdio.h>
#include <string.h>

#include "ir/requirement.h"

typedef enum Role {
  WANTS_ANY,
  WANTS_VALUE,
  WANTS_CONSTANT,
  WANTS_VARIABLE,
  WANTS_TYPE,
  WANTS_SIGNATURE,
  WANTS_BLOCK,
  WANTS_FUNCTION,
  WANTS_GRAPH,
  WANTS_STRING
} Role;

static const char *const ROLE_NAMES[] = {"an instruction with a result",
                                         "a value",
                                         "a constant",
                                         "a global variable",
                                         "a type",
                                         "a function type",
                                         "a block",
                                         "a function",
                                         "a graph",
                                         "an OpString"};

static Role type_operand_role(Opcode op, uint32_t i) {
  switch (op) {
  case OpTypeStruct:
  case OpTypeFunction:
  case OpTypeGraphARM:
  case OpTypePointer: return WANTS_TYPE;
  case OpTypeTensorLayoutNV:
  case OpTypeTensorViewNV: return WANTS_CONSTANT;
  default: return i == 0 ? WANTS_TYPE : WANTS_CONSTANT;
  }
}

/* The grammar says only that these are ids. */
static Role role_of(Opcode op, uint32_t i) {
  switch (op) {
  case OpBranch:
  case OpLoopMerge:
  case OpSelectionMerge: return WANTS_BLOCK;
  case OpBranchConditional: return i ? WANTS_BLOCK : WANTS_VALUE;
  case OpSwitch:
  case OpPhi: return i % 2 ? WANTS_BLOCK : WANTS_VALUE;
  case OpFunction: return WANTS_SIGNATURE;
  case OpFunctionCall: return i ? WANTS_VALUE : WANTS_FUNCTION;
  case OpExecutionMode:
  case OpExecutionModeId: return i ? WANTS_ANY : WANTS_FUNCTION;
  case OpConstantFunctionPointerINTEL: return WANTS_FUNCTION;
  case OpTypeStructContinuedINTEL: return WANTS_TYPE;
  case OpLoad:
  case OpStore: return i < 2 ? WANTS_VALUE : WANTS_ANY; /* Memory operands can name alias scopes. */
  case OpEntryPoint: return i == 1 ? WANTS_FUNCTION : WANTS_VARIABLE;
  case OpConditionalEntryPointINTEL: return i == 0 ? WANTS_CONSTANT : i == 2 ? WANTS_FUNCTION : WANTS_VARIABLE;
  case OpGraphEntryPointARM: return i ? WANTS_VARIABLE : WANTS_GRAPH;
  case OpUntypedVariableKHR: return i == 1 ? WANTS_TYPE : WANTS_VALUE;
  case OpUntypedAccessChainKHR:
  case OpUntypedInBoundsAccessChainKHR:
  case OpUntypedPtrAccessChainKHR:
  case OpUntypedInBoundsPtrAccessChainKHR:
  case OpUntypedArrayLengthKHR:
  case OpUntypedImageTexelPointerEXT:
  case OpCooperativeMatrixLengthKHR:
  case OpCooperativeMatrixLengthNV:
  case OpConstantSizeOfEXT:
  case OpAbortKHR: return i ? WANTS_VALUE : WANTS_TYPE;
  case OpLine:
  case OpSource: return WANTS_STRING;
  case DebugPrintf_DebugPrintf: return i ? WANTS_VALUE : WANTS_STRING;
  case OpSpecConstantOp:
  case OpExtInst:
  case OpSizeOf:
  case OpEnqueueKernel:
  case OpGetKernelNDrangeSubGroupCount:
  case OpGetKernelNDrangeMaxSubGroupSize:
  case OpGetKernelWorkGroupSize:
  case OpGetKernelPreferredWorkGroupSizeMultiple:
  case OpGetKernelLocalSizeForSubgroupCount:
  case OpGetKernelMaxNumSubgroups: return WANTS_ANY;
  default:
    if (op_is(op, TRAIT_TYPE)) return type_operand_role(op, i);
    if (op_is(op, TRAIT_DEBUG | TRAIT_NON_SEMANTIC | TRAIT_NOTE)) return WANTS_ANY;
    return op_info(op)->number < DIRECT_OPCODES || op_info(op)->effects != EFFECT_ALL ? WANTS_VALUE : WANTS_ANY;
  }
}

static bool plays(const Inst *def, Role role) {
  switch (role) {
  case WANTS_ANY: return inst_is(def, TRAIT_HAS_RESULT) && def->op != OpLabel;
  case WANTS_VALUE: return def->type && !is_function(def);
  case WANTS_CONSTANT: return def->type && inst_is(def, TRAIT_GLOBAL);
  case WANTS_VARIABLE: return inst_is(def, TRAIT_VARIABLE) && !def->parent;
  case WANTS_TYPE: return inst_is(def, TRAIT_TYPE);
  case WANTS_SIGNATURE: return def->op == OpTypeFunction;
  case WANTS_BLOCK: return def->op == OpLabel;
  case WANTS_FUNCTION: return def->op == OpFunction;
  case WANTS_GRAPH: return def->op == OpGraphARM;
  default: return def->op == OpString;
  }
}

/* "operand 2 of OpFAdd", for a message. */
typedef struct Label {
  char text[96];
} Label;

static Label label_of(Opcode op, uint32_t i) {
  Label label;
  snprintf(label.text, sizeof label.text, "operand %u of %s", i + 1 + op_is(op, TRAIT_NOTE), op_name(op));
  return label;
}

static void check_role(lua_State *L, Opcode op, const Function *fn, uint32_t i, const Inst *def) {
  Role role = role_of(op, i);
  if (!plays(def, role))
    script_error(L, "%s: expected %s, got %s", label_of(op, i).text, ROLE_NAMES[role], op_name(inst_op(def)));
  if (role == WANTS_BLOCK && inst_function(def) != fn)
    script_error(L, "%s: the block belongs to another function", label_of(op, i).text);
  if (!fn && def->parent && !op_is(op, TRAIT_DEBUG))
    script_error(L, "%s: outside a function it cannot use an %s from inside one", label_of(op, i).text,
                 op_name(inst_op(def)));
}

/* A pointer to a struct can be declared ahead of it, so it may close a cycle. */
static bool points_at_struct(Opcode op, const Inst *pointee) {
  return op == OpTypePointer && pointee->op == OpTypeStruct;
}

static bool depends_on(Module *m, Inst *global, const Inst *other) {
  Arena *scratch = scratch_open(m);
  NodeMap *seen = map_new(scratch);
  InstVec stack = {0};
  vec_push(scratch, &stack, global);
  bool found = false;
  while (stack.count && !found) {
    Inst *inst = vec_pop(&stack);
    found = inst == other;
    if (!map_add(seen, inst) ||
        (inst->count == 2 && inst_arg(inst, 1) && points_at_struct(inst_op(inst), inst_arg(inst, 1))))
      continue;
    if (inst->type) vec_push(scratch, &stack, inst->type);
    for_each_arg(arg, inst) vec_push(scratch, &stack, arg);
  }
  scratch_close(scratch);
  return found;
}

static Function *home_of(const Inst *inst) { return inst_function(inst_is(inst, TRAIT_NOTE) ? inst->parent : inst); }

void check_argument(lua_State *L, Module *m, const Inst *user, uint32_t i, Inst *def) {
  check_role(L, inst_op(user), home_of(user), i, def);
  if (user->parent || is_debug(user) || points_at_struct(inst_op(user), def)) return;
  if (inst_is(user, TRAIT_HAS_RESULT) && depends_on(m, def, user))
    script_error(L, "%s: the declaration would contain itself", label_of(inst_op(user), i).text);
}

static Operand text_operand(const char *text) {
  return (Operand){.bits = strlen(text), .text = text, .form = LITERAL_TEXT};
}

static Inst *read_id(lua_State *L, int index, Module *m, const OperandList *list, OperandKind kind) {
  Role role = role_of(list->op, list->count);
  bool takes_type = role == WANTS_TYPE || role == WANTS_SIGNATURE || (list->op == OpExecutionMode && list->count);
  Inst *def;
  if (to_handle(L, index)) {
    def = check_inst(L, index, m);
  } else if (kind == KindIdScope || kind == KindIdMemorySemantics) {
    def = make_u32(m, check_enumerant(L, index, kind == KindIdScope ? KindScope : KindMemorySemantics));
  } else if (lua_type(L, index) == LUA_TSTRING && takes_type) {
    def = check_type(L, index, m);
  } else if (lua_type(L, index) == LUA_TSTRING && role == WANTS_STRING) {
    Operand text = text_operand(check_text(L, index, op_name(list->op)));
    def = intern(m, OpString, NULL, &text, 1);
  } else {
    bool could_be_constant = lua_type(L, index) == LUA_TNUMBER || lua_isboolean(L, index);
    script_error(L, "%s: expected %s, got %s%s", label_of(list->op, list->count).text, ROLE_NAMES[role],
                 show_value(L, index),
                 could_be_constant && role <= WANTS_CONSTANT ? "; m:constant(type, value) makes one" : "");
  }
  check_role(L, list->op, list->fn, list->count, def);
  return def;
}

static Operand read_word(lua_State *L, int index, const OperandList *list) {
  if (lua_isinteger(L, index) && (lua_Unsigned)lua_tointeger(L, index) <= UINT32_MAX)
    return WORD(lua_tointeger(L, index));
  return WORD(check_word(L, index, label_of(list->op, list->count).text));
}

static Operand read_operand(lua_State *L, int index, Module *m, const OperandList *list, OperandKind kind) {
  if (kind_category(kind) == CATEGORY_ID) return ID(read_id(L, index, m, list, kind));
  if (kind_category(kind) != CATEGORY_LITERAL) return WORD(check_enumerant(L, index, kind));
  switch (kind) {
  case KindLiteralString: return text_operand(check_text(L, index, op_name(list->op)));
  case KindLiteralContextDependentNumber: {
    Inst *type = list->op == OpSwitch ? list->items[0].def->type : list->type;
    uint64_t bits = check_number(L, index, m, type);
    return number_literal(type, bits);
  }
  case KindLiteralSpecConstantOpInteger: {
    const OpInfo *nested = op_info(check_opcode(L, index));
    if (nested->set != SetCore) script_error(L, "OpSpecConstantOp cannot hold an extended instruction");
    return WORD(nested->number);
  }
  case KindLiteralFloat: {
    if (lua_type(L, index) != LUA_TNUMBER)
      script_error(L, "%s: expected a number, got %s", label_of(list->op, list->count).text, show_value(L, index));
    float number = (float)lua_tonumber(L, index);
    uint32_t word;
    memcpy(&word, &number, sizeof word);
    return WORD(word);
  }
  default: return read_word(L, index, list);
  }
}

void start_operands(lua_State *L, OperandList *list, Opcode op, Inst *type, Function *fn, int capacity) {
  if (capacity > MAX_INST_WORDS - 6) script_error(L, "%s: too many operands for one instruction", op_name(op));
  list->op = op;
  list->type = type;
  list->fn = fn;
  list->count = 0;
  list->items = capacity <= FEW_OPERANDS ? list->few : lua_newuserdatauv(L, sizeof(Operand) * (size_t)capacity, 0);
  cursor_start(&list->cursor, op);
  if (op_is(op, TRAIT_NOTE)) cursor_next(&list->cursor);
}

void give_operand(OperandList *list, Operand operand) {
  cursor_take(&list->cursor, cursor_next(&list->cursor), operand.def ? 0 : (uint32_t)operand.bits);
  list->items[list->count++] = operand;
}

static void read_next(lua_State *L, Module *m, OperandList *list, int index) {
  OperandKind kind = cursor_next(&list->cursor);
  if (kind == KindNone) script_error(L, "there is no %s", label_of(list->op, list->count).text);
  Operand operand = read_operand(L, index, m, list, kind);
  if (!cursor_take(&list->cursor, kind, operand.def ? 0 : (uint32_t)operand.bits))
    script_error(L, "%s cannot be %s", label_of(list->op, list->count).text, show_value(L, index));
  list->items[list->count++] = operand;
}

static _Noreturn void report_missing(lua_State *L, OperandList *list) {
  OperandKind kind = cursor_next(&list->cursor);
  const char *what = kind == KindIdRef ? ROLE_NAMES[role_of(list->op, list->count)] : kind_name(kind);
  script_error(L, "%s is missing: expected %s", label_of(list->op, list->count).text, what);
}

void read_operands(lua_State *L, Module *m, OperandList *list, int first, int last) {
  for (int index = first; index <= last; index++) read_next(L, m, list, index);
  if (!cursor_complete(&list->cursor)) report_missing(L, list);
}

void check_operands_fit(lua_State *L, Module *m, const Inst *inst, Opcode op) {
  OperandList list;
  start_operands(L, &list, op, inst->type, inst_function(inst), inst->count);
  for (uint32_t i = 0; i < inst->count; i++) {
    OperandCursor ahead = list.cursor;
    OperandKind kind = cursor_next(&ahead);
    if (inst_arg(inst, i) ? kind == KindNone || kind_category(kind) != CATEGORY_ID : kind != operand_kind(inst, i))
      script_error(L, "the operands of %s do not fit %s", show_inst(L, m, (Inst *)inst), op_name(op));
    if (inst_arg(inst, i)) check_role(L, op, list.fn, i, inst_arg(inst, i));
    give_operand(&list, inst->operands[i]);
  }
  if (!cursor_complete(&list.cursor)) report_missing(L, &list);
}

static bool may_extend_interfaces(const Inst *arg) {
  return !arg->parent && (inst_is(arg, TRAIT_VARIABLE) || is_function(arg));
}

void account_for(Module *m, const Inst *inst) {
  declare_needs(m, inst);
  for_each_arg(arg, inst)
    if (may_extend_interfaces(arg)) m->stale_interfaces = true;
}

static uint32_t required_operands(Opcode op) {
  uint32_t count = 0;
  while (count < op_info(op)->operand_count && grammar_specs[op_info(op)->operands + count].quantifier == OPERAND_ONCE)
    count++;
  return count;
}

static void drop_last_operand(lua_State *L, Module *m, Inst *inst, uint32_t i) {
  if (i == inst->count) return;
  if (i + 1 != inst->count || i < required_operands(inst_op(inst)) || inst_is(inst, TRAIT_NOTE) ||
      inst->op == OpSpecConstantOp)
    script_error(L, "%s cannot be nil: only a last, optional one can", label_of(inst_op(inst), i).text);
  inst_remove_operands(m, inst, i, 1);
}

/* Where the operands after a changed enumerant stop having the kinds that they had. */
static uint32_t surviving_operands(const Inst *inst, OperandCursor *renewed, uint32_t changed) {
  OperandCursor old;
  inst_cursor(inst, &old);
  for (uint32_t i = 0; i < inst->count; i++) {
    OperandKind kind = cursor_next(&old);
    uint32_t word = inst_arg(inst, i) ? 0 : inst_word(inst, i);
    cursor_take(&old, kind, word);
    if (i <= changed) continue;
    OperandCursor ahead = *renewed;
    if (cursor_next(&ahead) != kind) return i;
    cursor_take(renewed, cursor_next(renewed), word);
  }
  return inst->count;
}

/* Takes the list's cursor to operand `i`. A long list of phi inputs, cases or members repeats every second one. */
static void seek(OperandList *list, const Inst *inst, uint32_t i) {
  bool repeats = inst_is(inst, TRAIT_ONLY_IDS) || inst->op == OpSwitch;
  uint32_t steps = repeats && i > 32 ? 32 + i % 2 : i;
  for (uint32_t at = 0; at < steps; at++)
    cursor_take(&list->cursor, cursor_next(&list->cursor), inst_arg(inst, at) ? 0 : inst_word(inst, at));
  list->count = i;
}

void assign_operand(lua_State *L, Module *m, Inst *inst, lua_Integer position, int index) {
  Opcode op = inst_op(inst);
  bool is_note = inst_is(inst, TRAIT_NOTE);
  if (position < 1 + is_note || position > inst->count + 1 + is_note || position > MAX_INST_WORDS - 6)
    script_error(L, "cannot assign to operand %s of %s, which has %d", lua_tostring(L, 2), op_name(op),
                 inst->count + is_note);
  uint32_t i = (uint32_t)position - 1 - is_note;
  if (lua_isnil(L, index)) {
    drop_last_operand(L, m, inst, i);
    return;
  }
  OperandList list;
  start_operands(L, &list, op, inst->type, home_of(inst), 0);
  list.items = inst->operands;
  seek(&list, inst, i);
  OperandKind kind = cursor_next(&list.cursor);
  if (kind == KindNone) script_error(L, "there is no %s", label_of(op, i).text);
  if (kind == KindDecoration || op == OpExtInstImport || op == OpCapability ||
      kind == KindLiteralSpecConstantOpInteger || (op == OpExtInst && i == 0))
    script_error(L, "%s cannot change; remove the instruction and add another", label_of(op, i).text);
  Operand operand = read_operand(L, index, m, &list, kind);
  if (operand.def) check_argument(L, m, inst, i, operand.def);
  else if (!cursor_take(&list.cursor, kind, (uint32_t)operand.bits))
    script_error(L, "%s cannot be %s", label_of(op, i).text, show_value(L, index));
  if (i < inst->count && operands_equal(&inst->operands[i], &operand, 1)) return;
  if (i == inst->count) {
    inst_add_operand(m, inst, operand);
  } else {
    uint32_t kept = operand.def || kind_category(kind) == CATEGORY_LITERAL ? inst->count
                                                                           : surviving_operands(inst, &list.cursor, i);
    if (kept < inst->count) inst_remove_operands(m, inst, kept, inst->count - kept);
    inst_set_operand(m, inst, i, operand);
  }
  if (operand.def && may_extend_interfaces(operand.def)) m->stale_interfaces = true;
  if (inst->count <= FEW_OPERANDS) declare_needs(m, inst); /* Long lists hold nothing that has needs. */
}
