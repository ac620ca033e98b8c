local support = require "spec.support"

describe("workaround_1209", function()
  it("breaks out of the loop, and mends the phis and the values that are used after it", function()
    local m = support.func [[
      OpBranch %loop
      %loop = OpLabel
      OpLoopMerge %exit %latch None
      OpBranch %body
      %body = OpLabel
      OpSelectionMerge %latch_ahead None
      OpBranchConditional %again %never %latch_ahead
      %never = OpLabel
      OpUnreachable
      %latch_ahead = OpLabel
      %sum = OpIAdd %int %x %y
      OpBranch %latch
      %latch = OpLabel
      OpBranchConditional %again %loop %exit
      %exit = OpLabel
      %p = OpPhi %int %x %latch
      %r = OpIMul %int %p %sum
      OpReturnValue %r]]
    assert.is_true(m:workaround_1209())
    assert.valid_with(m, { has = "%never = OpLabel OpBranch %exit", lacks = { "OpUnreachable", "%p %sum" } })
  end)

  it("leaves blocks outside loops alone", function()
    local m = support.func [[
      OpSelectionMerge %end None
      OpBranchConditional %again %never %end
      %never = OpLabel
      OpUnreachable
      %end = OpLabel
      OpReturnValue %x]]
    assert.is_false(m:workaround_1209())
  end)
end)
