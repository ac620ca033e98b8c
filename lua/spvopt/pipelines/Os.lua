-- -Os: small code. Calls stay unless inlining them shrinks the module, and repeated code becomes calls.
local spv = require "spvopt"

local tidy = {
  "--simplify-globals --promote-locals --simplify-pointers --simplify --forward-memory --copy-propagate-arrays",
  "--vector-dce --eliminate-dead-code --simplify-flow --optimize-loops",
}

return {
  "--fold-spec-const-op-composite --unify-const --eliminate-dead-functions",
  -- Before the inliner weighs a call, so that it sees what the call really costs.
  "--pass-by-value --merge-functions --inline",
  spv.fixpoint({ tidy, "--trim-signatures --merge-functions --inline" }, { rounds = 8 }),
  "--narrow-loads",
  -- Last, as a value that has become a parameter is closed to the other passes.
  "--outline",
  "--eliminate-dead-globals --eliminate-dead-members --eliminate-dead-globals",
}
