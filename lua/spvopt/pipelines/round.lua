-- What -O and -Os share.
local spv = require "spvopt"

local VALUES = "--promote-locals --simplify-pointers --simplify"
-- Loops are judged once their counters are values, and unrolling makes indices constant, which frees more locals.
local MEMORY = "--optimize-loops --simplify-globals --promote-locals --forward-memory --copy-propagate-arrays"
-- Dead code goes before control flow is reshaped, so that it does not count against an arm.
local FLOW = "--vector-dce --eliminate-dead-code --simplify-flow"

-- A round costs in proportion to the code, so the more there is, the more reshaping must have done to deserve another.
-- A change to memory is rarer, and may free much.
local function pays(left, by_flow, by_memory)
  return by_flow >= left * math.min(math.max(left - 1500, 200) / 10000, 0.5) or by_memory >= left * 0.002
end

return {
  "--simplify-globals",
  VALUES,
  MEMORY,
  spv.fixpoint({ { FLOW, VALUES }, MEMORY }, { rounds = 10, gain = pays }),
}
