local programs = require "spec.flow.programs"
local spv = require "spvopt"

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
        local before <close> = m:clone()
        local steps = ""
        for _ = 1, 6 do
          local step = PASSES[math.random(#PASSES)]
          steps = steps .. " " .. step
          m:run(step)
          local valid, fault = m:verify()
          assert(valid, ("seed %d,%s: %s"):format(seed, steps, fault))
        end
        local same, difference = spv.compare(before, m)
        assert(same, ("seed %d,%s: %s"):format(seed, steps, difference))
        if seed % 10 == 0 then assert.valid(m) end
      end
    end)
  end
end)
