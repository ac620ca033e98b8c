-- -O: fast code.
local spv = require "spvopt"

return {
  "--unify-const --eliminate-dead-functions",
  spv.fixpoint({
    "--simplify-globals --promote-locals --simplify --forward-memory --copy-propagate-arrays",
    "--simplify-flow --vector-dce --eliminate-dead-code",
  }, { rounds = 6 }),
  "--narrow-loads --eliminate-dead-globals",
}
