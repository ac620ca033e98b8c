-- What -O and -Os both repeat. A round that removes little ends it, since the next would remove less.
local spv = require "spvopt"

return spv.fixpoint({
  -- Loops are judged once their counters are values, and unrolling makes indices constant, which frees more locals.
  "--simplify-globals --promote-locals --simplify-pointers --simplify --optimize-loops --promote-locals",
  -- Dead code goes before control flow is reshaped, so that it does not count against an arm.
  "--forward-memory --copy-propagate-arrays --eliminate-dead-code --simplify-flow --simplify",
}, { rounds = 10, gain = 0.02 })
