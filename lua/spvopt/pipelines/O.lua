-- -O: fast code.
local spv = require "spvopt"

return {
  "--fold-spec-const-op-composite --unify-const --drop-blanket-hints --inline",
  spv.fixpoint({
    "--simplify-globals --promote-locals --simplify-pointers --simplify --optimize-loops --promote-locals",
    "--forward-memory --copy-propagate-arrays --eliminate-dead-code --simplify-flow --simplify",
  }, { rounds = 10, gain = 0.02 }),
  "--vector-dce --simplify --eliminate-dead-code --narrow-loads --eliminate-dead-globals",
}
