local spv = require "spvopt"
local support = require "spec.support"

-- %a and %b swap on each trip, so that the value after the loop is itself one of the header's phis.
local LOOP = [[
  OpBranch %top
  %top = OpLabel
  %i = OpPhi %int $first %entry %next %latch
  %a = OpPhi %int %x %entry %b %latch
  %b = OpPhi %int %y %entry %a %latch
  %more = OpULessThan %bool %i %int_3
  OpBranchConditional %more %body %exit
  %body = OpLabel
  $leave
  %latch = OpLabel
  %next = OpIAdd %int %i %int_1
  OpBranch %top
  %exit = OpLabel
  %r = OpISub %int %a %i
  OpReturnValue %r]]

describe("rotate_loops", function()
  it("tests at the bottom, and gives later uses the values of the last trip", function()
    local m = support.kernel(LOOP, { first = "%int_0", leave = "OpBranch %latch" })
    local before = m:clone()
    assert.is_true(m:rotate_loops())
    assert.valid_with(m, { has = { "OpULessThan %bool %next", "OpISub %int %b %next" }, count = { OpLabel = 3 } })
    assert(spv.compare(before, m))
  end)

  it("copies the test ahead of a loop that may not be entered, where that needs no new phi", function()
    local loop = LOOP:gsub("%%r = OpISub %%int %%a %%i", "%%r = OpPhi %%int %%a %%top")
    local m = support.kernel(loop, { first = "%x", leave = "OpBranch %latch" })
    local before = m:clone()
    assert.is_true(m:rotate_loops())
    assert.valid_with(m, { has = { "OpULessThan %bool %x", "OpULessThan %bool %next" }, lacks = "OpBranch" })
    for x = 0, 4 do
      local request = { arguments = { x, 9, true } }
      assert.equal(before:execute(request).result, m:execute(request).result)
    end
  end)

  it("leaves a loop whose result would need a new phi, or whose exit is shared with a break", function()
    assert.is_false(support.kernel(LOOP, { first = "%x", leave = "OpBranch %latch" }):rotate_loops())
    assert.is_false(support.kernel(LOOP, { first = "%int_3", leave = "OpBranch %latch" }):rotate_loops())
    local leave = "OpBranchConditional %again %exit %latch"
    assert.is_false(support.kernel(LOOP, { first = "%int_0", leave = leave }):rotate_loops())
  end)
end)
