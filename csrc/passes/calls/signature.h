/* Edits of what a function takes and gives. Several results travel as the members of a struct. */
#pragma once

#include "passes/pass.h"

/* Whether `fn` has a body, and is named by calls with the right types and by nothing else, so that it may change. */
bool is_private_function(const Function *fn);
/* Appends the functions that roots can reach, callees first, less those that are not private. Recursion yields none. */
void collect_private_functions(Module *m, Arena *arena, FunctionVec *out);
void collect_returns(const Function *fn, Arena *arena, InstVec *out);

/* Void, the one type, or a struct of them. */
Inst *results_type(Module *m, Inst *const *types, uint32_t count);
/* Emits what returns `values` as that type. */
void return_results(Builder *b, Inst *type, Inst *const *values, uint32_t count);
/* Result `i` of a call that gives `count`. */
Inst *take_result(Builder *b, Inst *call, uint32_t i, uint32_t count);
/* Gives `fn` the type that its parameters now have, with `result`. Its calls are not told. */
void retype_function(Module *m, Function *fn, Inst *result);
/* Puts a call like `call` but of the callee's present return type before it, and returns that. */
Inst *renew_call(Module *m, Inst *call);
/* A parameter that is in no list yet, with what its type must be decorated with. */
Inst *new_parameter(Module *m, Inst *type);
