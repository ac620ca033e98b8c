-- A quick, seeded slice of the hunt for miscompiles. bench/checking.lua runs the same at any size.
local check = require "spvopt.check"
local programs = require "spec.eval.programs"
local spv = require "spvopt"
local support = require "spec.support"

describe("random programs", function()
  for seed = 1, 6 do
    it("keep their results under the presets and under passes in any order, seed " .. seed, function()
      local original = support.glsl(programs.shader(seed))
      for _, step in ipairs { "-O", "-Os", "--specialize", programs.passes(seed), programs.passes(-seed) } do
        local m = original:clone()
        m:options { validate_after_all = true }
        assert.is_nil(check.run(m, step))
        assert.valid(m)
      end
    end)
  end

  it("show most of the faults that are planted in them", function()
    local m, caught = support.glsl(programs.shader(1)), 0
    m:run "-O"
    for seed = 1, 20 do
      if spv.compare(m, spv.parse((programs.plant(m, seed)))) == false then caught = caught + 1 end
    end
    assert.is_true(caught >= 12, caught .. " of 20")
  end)
end)
