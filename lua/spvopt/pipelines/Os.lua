-- -O: fast code.
local spv = require "spvopt"

return {
  "--fold-spec-const-op-composite --unify-const --inline",
  spv.fixpoint({
    "--simplify-globals --promote-locals --simplify-pointers --simplify --forward-memory --copy-propagate-arrays",
    "--vector-dce --eliminate-dead-code --simplify-flow",
  }, { rounds = 8 }),
  "--narrow-loads --eliminate-dead-globals",
}
