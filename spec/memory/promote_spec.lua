local spv = require "spvopt"
local support = require "spec.support"

local function promoted(body, parts)
  local m = support.func(body, parts)
  local before = m:clone()
  m:promote_locals()
  assert.are_not.equal(false, spv.compare(before, m))
  return m
end

describe("promote_locals", function()
  it("merges the stores of two arms with one phi", function()
    local m = promoted [[
         %v = OpVariable %ptr_Function_int Function
              OpStore %v %x
              OpSelectionMerge %join None
              OpBranchConditional %again %then %join
      %then = OpLabel
              OpStore %v %y
              OpBranch %join
      %join = OpLabel
         %r = OpLoad %int %v
              OpReturnValue %r]]
    assert.valid_with(m, { count = { OpPhi = 1 }, lacks = { "OpVariable", "OpLoad", "OpStore" } })
    assert.equal(4, m:execute({ arguments = { 3, 4, true } }).result)
    assert.equal(3, m:execute({ arguments = { 3, 4, false } }).result)
  end)

  it("makes no phi for a variable that nothing reads after the join", function()
    local m = promoted [[
         %v = OpVariable %ptr_Function_int Function
              OpSelectionMerge %join None
              OpBranchConditional %again %then %join
      %then = OpLabel
              OpStore %v %y
         %l = OpLoad %int %v
              OpReturnValue %l
      %join = OpLabel
              OpReturnValue %x]]
    assert.valid_with(m, { has = "OpReturnValue %y", lacks = "OpPhi" })
  end)

  it("reads the initializer, or an undefined value, before any store", function()
    local body = "%v = OpVariable %ptr_Function_int Function $init \n %r = OpLoad %int %v \n OpReturnValue %r"
    assert.valid_with(promoted(body, { init = "%int_7" }), { has = "OpReturnValue %int_7" })
    assert.valid_with(promoted(body, { init = "" }), { has = "OpUndef", lacks = "OpLoad" })
  end)

  it("turns a store to a lane into an insert, even at a variable index", function()
    local m = promoted [[
         %v = OpVariable %ptr_Function_v4int Function %v4int_1
         %i = OpBitwiseAnd %int %x %int_3
         %p = OpAccessChain %ptr_Function_int %v %i
              OpStore %p %y
         %q = OpAccessChain %ptr_Function_int %v %int_2
         %r = OpLoad %int %q
              OpReturnValue %r]]
    assert.valid_with(m, { has = "OpVectorInsertDynamic", lacks = "OpVariable" })
  end)

  it("spends nothing on the elements of a huge array that are never indexed", function()
    local m = promoted [[
         %v = OpVariable %ptr_Function_arr_int_uint_1073741824 Function
         %p = OpAccessChain %ptr_Function_int %v %int_1000000
              OpStore %p %y
         %r = OpLoad %int %p
              OpReturnValue %r]]
    assert.valid_with(m, { has = "OpReturnValue %y", lacks = "OpVariable" })
  end)

  local ARRAY = [[
         %v = OpVariable %ptr_Function_arr_int_uint_4 Function
         %p = OpAccessChain %ptr_Function_int %v $index
              OpStore %p %y $mask
         %r = OpLoad %int %p
              OpReturnValue %r]]

  for name, parts in pairs {
    ["a variable index"] = { index = "%x", mask = "" },
    ["an index past the end"] = { index = "%int_4", mask = "" },
    ["a volatile access"] = { index = "%int_1", mask = "Volatile" },
  } do
    it("leaves an array with " .. name, function() assert.is_false(support.func(ARRAY, parts):promote_locals()) end)
  end

  it("splits only up to the limit of scalar_replacement", function()
    local parts = { index = "%int_1", mask = "" }
    assert.is_false(support.func(ARRAY, parts):scalar_replacement(3))
    local m = support.func(ARRAY, parts)
    assert.is_true(m:scalar_replacement(4))
    assert.valid_with(m, { has = "OpVariable %ptr_Function_int", lacks = "OpAccessChain" })
  end)

  it("describes each write of a declared source variable, member by member", function()
    local m = support.glsl(
      [[#version 450
        layout(binding = 0) buffer B { float v[]; };
        struct Range { float lo; float hi; };
        void main() { Range r; r.lo = v[0]; r.hi = v[1]; v[2] = r.hi - r.lo; }]],
      "comp",
      "-gV"
    )
    m:promote_locals()
    assert.valid_with(m, { count = { DebugValue = 2 }, lacks = "DebugDeclare" })
  end)
end)
