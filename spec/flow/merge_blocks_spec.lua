local func = require("spec.support").func

describe("merge_blocks", function()
  it("joins a run of blocks and resolves its phis", function()
    local m = func [[
           OpBranch %a
      %a = OpLabel
      %p = OpPhi %int %x %entry
           OpBranch %b
      %b = OpLabel
           OpReturnValue %p]]
    assert.is_true(m:merge_blocks())
    assert.valid_with(m, { has = "%entry = OpLabel OpReturnValue %x" })
  end)

  local LOOP = [[
           OpBranch %loop
   %loop = OpLabel
      %i = OpPhi %int %x %entry %j %next
           OpLoopMerge %exit %next None
           OpBranch %test
   %test = OpLabel
   %more = OpSLessThan %bool %i %y
           OpSelectionMerge %body None
           OpBranchConditional %more %body %leave
  %leave = OpLabel
   %last = $last
           OpBranch %exit
   %body = OpLabel
           OpBranch %next
   %next = OpLabel
      %j = OpIAdd %int %i %int_1
           OpBranch %loop
   %exit = OpLabel
           OpReturnValue %last]]

  it("joins a break with the merge block, but no two headers", function()
    local m = func(LOOP, { last = "OpIMul %int %i %i" })
    assert.is_true(m:merge_blocks())
    assert.valid_with(m, { has = "OpLoopMerge %leave %next None OpBranch %test", lacks = "%exit" })
  end)

  it("keeps a subgroup operation in its loop", function()
    local m = func(LOOP, {
      last = "OpGroupNonUniformIAdd %int %uint_3 Reduce %i",
      capabilities = "GroupNonUniformArithmetic",
    })
    m:merge_blocks()
    assert.valid_with(m, { has = { "OpLoopMerge %exit", "Reduce %i OpBranch %exit" } })
  end)

  it(
    "keeps an inner merge block apart from the continue target",
    function()
      assert.is_false(func([[
           OpBranch %loop
   %loop = OpLabel
           OpLoopMerge %exit %next None
           OpBranch %body
   %body = OpLabel
           OpSelectionMerge %merge None
           OpBranchConditional %again %exit %merge
  %merge = OpLabel
           OpBranch %next
   %next = OpLabel
           OpBranch %loop
   %exit = OpLabel
           OpReturnValue %x]]):merge_blocks())
    end
  )

  it("joins a chain of 100,000 blocks", function()
    local lines = {}
    for i = 1, 100000 do
      lines[i] = ("OpBranch %%b%d\n%%b%d = OpLabel\n"):format(i, i)
    end
    local m = func(table.concat(lines) .. "OpReturnValue %x", { options = { name_ids = false } })
    assert.is_true(m:merge_blocks())
    assert.equal(1, m:size().blocks)
  end)
end)
