/* m:add_variable. It checks all that it is given before it adds anything. */
#include "lua/methods.h"
#include "lua/operand.h"

static const char *const VARIABLE_KEYS[] = {"type",    "storage", "name",    "initializer", "fn",
                                            "builtin", "set",     "binding", "location",    NULL};
static const uint32_t VARIABLE_DECORATIONS[] = {DecorationBuiltIn, DecorationDescriptorSet, DecorationBinding,
                                                DecorationLocation};
static const char *const STORAGE_EXAMPLES[] = {"Input", "StorageBuffer", "StorageBuffer", "Output"};
enum { FIRST_DECORATION_KEY = 5 };

typedef struct VariablePlan {
  Inst *content, *initializer;
  Function *fn;
  uint32_t storage;
  const char *name;
  bool decorated[COUNT_OF(VARIABLE_DECORATIONS)];
  uint32_t parameters[COUNT_OF(VARIABLE_DECORATIONS)];
} VariablePlan;

static void check_variable_home(lua_State *L, Module *m, VariablePlan *plan) {
  Inst *fn = push_field(L, 2, "fn") ? check_inst(L, -1, m) : NULL;
  if (fn && fn->op != OpFunction) script_error(L, "add_variable: 'fn' must be a function");
  plan->fn = as_function(fn);
  plan->storage = fn ? StorageClassFunction : StorageClassPrivate;
  if (push_field(L, 2, "storage")) plan->storage = check_enumerant(L, -1, KindStorageClass);
  if (!fn == (plan->storage == StorageClassFunction))
    script_error(L, "add_variable: give 'fn' for Function storage, and only then");
  if (fn) check_editable(L, check_box(L, 1));
}

static VariablePlan check_variable(lua_State *L, Module *m) {
  check_keys(L, 2, VARIABLE_KEYS);
  VariablePlan plan = {0};
  check_variable_home(L, m, &plan);
  push_field(L, 2, "type");
  plan.content = check_type(L, -1, m);
  if (plan.content->op == OpTypeVoid || plan.content->op == OpTypeFunction)
    script_error(L, "add_variable: no value has that type");
  if (push_field(L, 2, "name")) plan.name = check_text(L, -1, "name");
  if (push_field(L, 2, "initializer")) plan.initializer = check_value_or_constant(L, -1, m, plan.content);
  if (plan.initializer && (plan.initializer->parent || plan.initializer->type != plan.content))
    script_error(L, "add_variable: the initializer must be a constant of the variable's type");
  for (size_t i = 0; i < COUNT_OF(VARIABLE_DECORATIONS); i++) {
    const char *key = VARIABLE_KEYS[FIRST_DECORATION_KEY + i];
    if ((plan.decorated[i] = push_field(L, 2, key)))
      plan.parameters[i] = i ? check_word(L, -1, key) : check_enumerant(L, -1, KindBuiltIn);
    if (plan.decorated[i] && !push_field(L, 2, "storage"))
      script_error(L, "add_variable: with '%s', give 'storage' too, such as \"%s\"", key, STORAGE_EXAMPLES[i]);
  }
  return plan;
}

int add_variable(lua_State *L) {
  Module *m = check_growing_module(L, 1);
  luaL_checkstack(L, 2 * LUA_MINSTACK, NULL);
  VariablePlan plan = check_variable(L, m);
  if (plan.fn && !entry_block(plan.fn)) {
    add_block(m, plan.fn, NULL);
    handle_of(L, 1, &plan.fn->inst)->has_early_block = true;
  }
  Inst *variable = plan.fn ? add_local(m, plan.fn, plan.content) : add_global_variable(m, plan.storage, plan.content);
  if (plan.initializer) inst_add_operand(m, variable, ID(plan.initializer));
  inst_set_name(m, variable, WHOLE, plan.name);
  for (size_t i = 0; i < COUNT_OF(VARIABLE_DECORATIONS); i++)
    if (plan.decorated[i])
      add_decoration(m, variable, WHOLE, OPERANDS(WORD(VARIABLE_DECORATIONS[i]), WORD(plan.parameters[i])));
  account_for(m, variable);
  push_handle(L, 1, variable);
  return 1;
}
