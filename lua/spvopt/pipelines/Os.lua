-- -Os: small code. Calls stay unless inlining them shrinks the module, and repeated code becomes calls.
local spv = require "spvopt"

return {
  "--fold-spec-const-op-composite --unify-const --drop-blanket-hints --eliminate-dead-functions",
  -- Tidy functions show which arguments and results matter, and which are now small enough to inline.
  spv.fixpoint({
    -- The inliner comes last, so that it sees what a call really costs.
    "--pass-by-value --trim-signatures --merge-functions --inline",
    (require "spvopt.pipelines.round"),
  }, { rounds = 4, gain = 0.02 }),
  "--vector-dce --vectorize --simplify --eliminate-dead-code --narrow-loads",
  -- Last, as a value that has become a parameter is closed to the other passes.
  "--outline --respell-for-llvm",
  "--eliminate-dead-globals --eliminate-dead-members --eliminate-dead-globals",
}
