/* The built-in rules for TOSA operators. They are written in C, because they compute with shapes and permutations. */
#pragma once

#include "rules/rules.h"

/* As apply_rules, for a TOSA operator. */
Inst *apply_tensor_rules(RuleRun *run, Inst *inst);
/* NULL past the last. */
const char *tensor_rule_name(uint32_t i);
