local support = require "spec.support"

--- The module of a GLSL function `pick`, with its returns merged.
local function merged(body)
  local m = support.glsl(([[
    #version 450
    layout(binding = 0) buffer Data { uint v[]; };
    uint pick(uint x) { %s }
    void main() { v[0] = pick(v[1]); }]]):format(body))
  m:ssa_rewrite()
  assert.is_true(m:merge_return())
  assert.is_false(m:merge_return())
  assert.equal(1, support.count(m, "OpReturnValue"))
  return m
end

describe("merge_return", function()
  it("needs no wrapper where returns end the arms", function()
    local m = merged "if (x > 1) return v[2]; else return v[3];"
    assert.valid_with(m, { lacks = { "OpSwitch", "OpLoopMerge", "OpUnreachable" }, count = { OpPhi = 1 } })
  end)

  it("makes if and else of an early return", function()
    local m = merged "if (x > 1) return v[2]; return v[3];"
    assert.valid_with(m, { lacks = { "OpSwitch", "OpLoopMerge" }, count = { OpPhi = 1 } })
  end)

  it("needs no wrapper for a switch whose cases return", function()
    local m = merged "switch (x) { case 1: return v[2]; case 2: return v[3]; } return 0;"
    assert.valid_with(m, { lacks = "OpLoopMerge", count = { OpSwitch = 1 } })
  end)

  it(
    "wraps many returns",
    function()
      assert.valid_with(merged(("if (v[x++] > 1) return v[2];"):rep(2000) .. "return 0;"), { count = { OpSwitch = 1 } })
    end
  )

  it("keeps the wrapper where a case that returns early also falls through", function()
    assert.valid(merged [[
      switch (x) { case 1: if (v[2] > 1) return v[3]; case 2: v[4] = x; }
      return 0;]])
    assert.valid(merged [[
      switch (x) { case 1: if (v[2] > 1) return 0; case 2: v[4] = x; }
      return 0;]])
  end)

  it("needs no flag where the loop is followed by a return", function()
    local m = merged "for (uint i = 0; i < x; i++) if (v[i] == 7) return i; return 99;"
    assert.valid_with(m, { lacks = { "OpConstantTrue", "OpSwitch" } })
  end)

  it("leaves nested loops in turn, carrying what is used after them", function()
    local m = merged [[
      uint sum = 0;
      for (uint i = 0; i < x; i++) {
        uint last;
        for (uint j = 0;; j++) { if (v[j] == 7) return j; last = v[j] * i; if (last > 9) break; }
        sum += last;
      }
      return sum * 3;]]
    assert.valid_with(m, { has = "OpConstantTrue" })
  end)

  it("computes a pointer again after the loop that it came from", function()
    local m = support.func(
      [[
           OpBranch %loop
   %loop = OpLabel
      %i = OpPhi %int %x %entry %j %next
           OpLoopMerge %exit %next None
           OpBranch %body
   %body = OpLabel
           OpSelectionMerge %next0 None
           OpBranchConditional %again %leave %next0
  %leave = OpLabel
           OpReturnValue %y
  %next0 = OpLabel
      %j = OpIAdd %int %i %int_1
   %cell = OpAccessChain %ptr_Private_int %table %j
           OpBranch %next
   %next = OpLabel
   %more = OpSLessThan %bool %j %y
           OpBranchConditional %more %loop %exit
   %exit = OpLabel
  %value = OpLoad %int %cell
           OpReturnValue %value]],
      { globals = "%table = OpVariable %ptr_Private_arr_int_uint_8 Private" }
    )
    assert.is_true(m:merge_return())
    assert.valid_with(m, { lacks = "OpPhi %_ptr_Private_int", count = { OpAccessChain = 2, OpReturnValue = 1 } })
  end)

  it("joins the returns of a kernel in one block", function()
    local m = support.kernel [[
         OpBranchConditional %again %a %b
    %a = OpLabel
         OpReturnValue %x
    %b = OpLabel
         OpReturnValue %y]]
    assert.is_true(m:merge_return())
    assert.valid_with(m, { count = { OpReturnValue = 1, OpPhi = 1 } })
  end)
end)
