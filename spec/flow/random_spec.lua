local programs = require "spec.flow.programs"
local support = require "spec.support"

local PASSES = {
  "--eliminate-dead-branches",
  "--merge-blocks",
  "--if-conversion",
  "--merge-return",
  "--inline",
  "--inline-entry-points-exhaustive",
  "--ssa-rewrite",
  "--ssa-rewrite --redundancy-elimination",
  "--simplify-flow",
  "--simplify-flow",
}

describe("random control flow", function()
  for first = 1, 200, 20 do
    it(("keeps its results under passes in any order, from seed %d"):format(first), function()
      for seed = first, first + 19 do
        math.randomseed(seed)
        local m <close> = (seed % 3 == 0 and programs.kernel or programs.shader)(seed)
        local steps = {}
        for i = 1, 6 do
          steps[i] = PASSES[math.random(#PASSES)]
        end
        support.survives(m, steps, seed)
        if seed % 10 == 0 then assert.valid(m) end
      end
    end)
  end
end)
