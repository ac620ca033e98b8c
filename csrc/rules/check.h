/* Looks for a counter-example to a rule, by firing it on real instructions and evaluating both sides. */
#pragma once

#include "rules/program.h"
#include "support/text.h"

/* `m` must be empty, and is good for nothing afterwards. Unless the rule passes, `report` says why not: with the values
 * that refute it, or why it could not be checked. The same rule always gets the same values. */
bool check_rule(Module *m, RuleSet *set, uint32_t index, Text *report);
