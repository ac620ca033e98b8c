local support = require "spec.support"
local func = support.func

local TRIANGLE = [[
         OpSelectionMerge %merge $control
         OpBranchConditional %again %arm %merge
  %arm = OpLabel
         $arm
         OpBranch %merge
%merge = OpLabel
    %p = OpPhi $returns $taken %arm $skipped %entry
         OpReturnValue %p]]

local function triangle(parts)
  local defaults = { control = "None", arm = "", returns = "%int", taken = "%z", skipped = "%y" }
  return func(TRIANGLE, setmetatable(parts, { __index = defaults }))
end

describe("if_conversion", function()
  it("speculates cheap work, without its promise not to overflow", function()
    local m = triangle { arm = "%z = OpIAdd %int %x %y", decorations = "OpDecorate %z NoSignedWrap", version = "1.4" }
    assert.is_true(m:if_conversion())
    assert.valid_with(m, { has = "OpSelect %int %again %z %y", lacks = { "OpBranchConditional", "NoSignedWrap" } })
  end)

  it(
    "leaves a division under its guard",
    function() assert.is_false(triangle({ arm = "%z = OpSDiv %int %x %y" }):if_conversion()) end
  )

  it("leaves work beyond the budget under its guard", function()
    local arm = "%v0 = OpIMul %int %x %y\n"
    for i = 1, 8 do
      arm = arm .. ("%%v%d = OpIMul %%int %%v%d %%y\n"):format(i, i - 1)
    end
    assert.is_false(triangle({ arm = arm, taken = "%v8" }):if_conversion())
  end)

  it(
    "respects DontFlatten",
    function() assert.is_false(triangle({ taken = "%x", control = "DontFlatten" }):if_conversion()) end
  )

  it("selects between ready values although the arm stays", function()
    local m = triangle { arm = "%z = OpSDiv %int %x %y", taken = "%x" }
    assert.is_true(m:if_conversion())
    assert.valid_with(m, { has = { "OpSelect %int %again %x %y", "OpBranchConditional" } })
  end)

  it("makes && of a short circuit", function()
    local m = triangle { arm = "%z = OpSLessThan %bool %x %y", returns = "%bool", skipped = "%again" }
    assert.is_true(m:if_conversion())
    assert.valid_with(m, { has = "OpLogicalAnd %bool %again %z" })
  end)

  it("widens the condition for vectors before 1.4", function()
    local parts = { returns = "%v2float", taken = "%v2float_1", skipped = "%v2float_2" }
    local m = triangle(parts)
    assert.is_true(m:if_conversion())
    assert.valid_with(m, { has = "OpCompositeConstruct %v2bool %again %again" })
  end)

  it("selects arrays only from 1.4", function()
    for version, converts in pairs { ["1.3"] = false, ["1.4"] = true } do
      local m = triangle {
        returns = "%arr_int_uint_2",
        params = "%z:%arr_int_uint_2 %y:%arr_int_uint_2 %again:%bool",
        version = version,
      }
      assert.equal(converts, m:if_conversion())
      assert.valid(m)
    end
  end)

  it("turns a small switch into selects", function()
    local m = func [[
           OpSelectionMerge %merge None
           OpSwitch %x %merge -3 %a 5 %b
      %a = OpLabel
           OpBranch %merge
      %b = OpLabel
           OpBranch %merge
  %merge = OpLabel
      %p = OpPhi %int %int_1 %a %int_2 %b %y %entry
           OpReturnValue %p]]
    assert.is_true(m:if_conversion())
    assert.valid_with(
      m,
      { has = { "OpIEqual %bool %x %int_n3", "OpIEqual %bool %x %int_5" }, count = { OpSelect = 2 } }
    )
  end)

  it("chains tests that share a target in a kernel", function()
    local m = support.kernel [[
           OpBranchConditional %again %second %exit
 %second = OpLabel
   %less = OpULessThan %bool %x %y
           OpBranchConditional %less %work %exit
   %work = OpLabel
      %q = OpUDiv %int %x %y
           OpReturnValue %q
   %exit = OpLabel
           OpReturnValue %x]]
    assert.is_true(m:if_conversion())
    assert.valid_with(m, { has = "OpLogicalAnd %bool %again %less", count = { OpBranchConditional = 1 } })
  end)
end)
