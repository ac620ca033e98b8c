local support = require "spec.support"
local func = support.func

describe("eliminate_dead_branches", function()
  local DIAMOND = [[
           OpSelectionMerge %merge None
           OpBranchConditional $condition %yes %no
    %yes = OpLabel
           OpBranch %merge
     %no = OpLabel
           OpBranch %merge
  %merge = OpLabel
      %p = OpPhi %int %x %yes %y %no
           OpReturnValue %p]]

  for condition, result in pairs { ["%true"] = "%x", ["%false"] = "%y", ["%null_bool"] = "%y" } do
    it("folds a branch on " .. condition, function()
      local m = func(DIAMOND, { condition = condition })
      assert.is_true(m:eliminate_dead_branches())
      assert.valid_with(m, { has = "OpReturnValue " .. result, lacks = { "OpPhi", "OpSelectionMerge" } })
    end)
  end

  it("leaves a specialization constant alone", function()
    local m = func(DIAMOND, { condition = "%spec", globals = "%spec = OpSpecConstantTrue %bool" })
    assert.is_false(m:eliminate_dead_branches())
  end)

  it("hands the merge block to a bare conditional that leaves through it", function()
    local m = func [[
           OpSelectionMerge %merge None
           OpBranchConditional %true %yes %merge
    %yes = OpLabel
           OpBranchConditional %again %merge %rest
   %rest = OpLabel
           OpBranch %merge
  %merge = OpLabel
      %p = OpPhi %int %int_0 %entry %x %yes %y %rest
           OpReturnValue %p]]
    assert.is_true(m:eliminate_dead_branches())
    assert.valid_with(m, { has = "%yes = OpLabel OpSelectionMerge %merge None", count = { OpSelectionMerge = 1 } })
  end)

  it("picks a negative case, and keeps the switch for a nested break", function()
    local m = func [[
           OpSelectionMerge %merge None
           OpSwitch %int_n1 %other -1 %case
   %case = OpLabel
           OpSelectionMerge %rest None
           OpBranchConditional %again %leave %rest
  %leave = OpLabel
           OpBranch %merge
   %rest = OpLabel
           OpBranch %merge
  %other = OpLabel
           OpBranch %merge
  %merge = OpLabel
      %p = OpPhi %int %int_0 %other %x %leave %y %rest
           OpReturnValue %p]]
    assert.is_true(m:eliminate_dead_branches())
    assert.valid_with(m, { has = "OpSwitch %int_n1 %case %case = OpLabel", lacks = "%other" })
    assert.is_false(m:eliminate_dead_branches())
  end)

  it(
    "keeps the back edge of a loop that never repeats",
    function()
      assert.is_false(func([[
           OpBranch %loop
   %loop = OpLabel
           OpLoopMerge %exit %loop None
           OpBranchConditional %false %loop %exit
   %exit = OpLabel
           OpReturnValue %x]]):eliminate_dead_branches())
    end
  )

  it("leads a dead merge block on to the back edge in a continue construct", function()
    local m = func [[
           OpBranch %loop
   %loop = OpLabel
           OpLoopMerge %exit %next None
           OpBranchConditional %again %next %exit
   %next = OpLabel
           OpBranch %spin
   %spin = OpLabel
           OpLoopMerge %latch %spin None
           OpBranchConditional %true %spin %latch
  %latch = OpLabel
    %sum = OpIAdd %int %x %y
           OpBranch %loop
   %exit = OpLabel
           OpReturnValue %x]]
    assert.is_true(m:eliminate_dead_branches())
    assert.valid_with(m, { has = "%latch = OpLabel OpBranch %loop" })
    assert.is_false(m:eliminate_dead_branches())
  end)

  it("folds in an irreducible kernel", function()
    local m = support.kernel [[
           OpBranchConditional %again %a %b
      %a = OpLabel
           OpBranchConditional %true %b %exit
      %b = OpLabel
           OpBranchConditional %again %a %exit
   %exit = OpLabel
      %p = OpPhi %int %x %a %y %b
           OpReturnValue %p]]
    assert.is_true(m:eliminate_dead_branches())
    assert.valid_with(m, { has = "OpReturnValue %y" })
  end)
end)

describe("cfg_cleanup", function()
  it("removes dead blocks, and empties those that a header names", function()
    local m = func [[
           OpBranch %loop
   %loop = OpLabel
      %i = OpPhi %int %x %entry %j %next
           OpLoopMerge %exit %next None
           OpBranch %body
   %body = OpLabel
           OpReturnValue %i
   %lost = OpLabel
           OpBranch %exit
   %next = OpLabel
      %j = OpIAdd %int %i %int_1
           OpBranch %loop
   %exit = OpLabel
           OpReturnValue %y]]
    assert.is_true(m:cfg_cleanup())
    assert.valid_with(m, {
      has = { "OpReturnValue %x", "%next = OpLabel OpBranch %loop", "%exit = OpLabel OpUnreachable" },
      lacks = "%lost",
    })
    assert.is_false(m:cfg_cleanup())
  end)
end)
