local support = require "spec.support"

local LOOP = [[
           OpBranch %loop
   %loop = OpLabel
      %i = OpPhi %char $start %entry %next %latch
   %more = $test %bool $operands
           OpLoopMerge %exit %latch None
           OpBranchConditional %more %latch %exit
  %latch = OpLabel
   %next = OpIAdd %char %i $step
           OpBranch %loop
   %exit = OpLabel
           OpReturnValue %x]]

local function signed(byte) return byte < 128 and byte or byte - 256 end
local function constant(byte) return ("%%char_%d"):format(signed(byte)):gsub("-", "n") end

local TESTS = {
  { "OpINotEqual", function(a, b) return a ~= b end },
  { "OpIEqual", function(a, b) return a == b end },
  { "OpULessThan", function(a, b) return a < b end },
  { "OpUGreaterThanEqual", function(a, b) return a >= b end },
  { "OpSLessThanEqual", function(a, b) return signed(a) <= signed(b) end },
  { "OpSGreaterThan", function(a, b) return signed(a) > signed(b) end },
}
local BYTES = { 0, 1, 2, 3, 10, 100, 126, 127, 128, 129, 200, 253, 254, 255 }

describe("trip counts", function()
  it("agree with running an 8-bit counter, wherever they are given", function()
    math.randomseed(1)
    local given = 0
    for _ = 1, 1500 do
      local start, step, bound = BYTES[math.random(#BYTES)], BYTES[math.random(#BYTES)], BYTES[math.random(#BYTES)]
      local op, holds = table.unpack(TESTS[math.random(#TESTS)])
      local swapped, trips = math.random(2) == 1, nil
      for i = 0, 256 do
        local value = (start + step * i) % 256
        if not holds(swapped and bound or value, swapped and value or bound) then
          trips = i
          break
        end
      end
      local operands = swapped and constant(bound) .. " %i" or "%i " .. constant(bound)
      local m <close> = support.func(
        LOOP,
        { start = constant(start), step = constant(step), test = op, operands = operands, capabilities = "Int8" }
      )
      local counted = m:functions()():loops()().trip_count
      if counted then assert.equal(trips, counted, ("%s %s from %d by %d"):format(op, operands, start, step)) end
      given = given + (counted and 1 or 0)
    end
    assert.is_true(given > 900, given)
  end)
end)
