local spv = require "spvopt"
local support = require "spec.support"

local LANES = [[
  %a0 = OpCompositeExtract %float %a 0
  %a1 = OpCompositeExtract %float %a 1
  %b0 = OpCompositeExtract %float %b 0
  %b1 = OpCompositeExtract %float %b 1
]]

local function func(body, parts)
  parts = parts or {}
  parts.params, parts.returns = "%a:%v2float %b:%v2float %s:%float %again:%bool", parts.returns or "%v2float"
  return support.func(body, parts)
end

local function vectorized(m)
  local before = m:clone()
  assert.is_true(m:vectorize())
  assert(spv.compare(before, m))
  return m
end

describe("vectorize", function()
  it("packs a tree of operations, whichever way round its operands are", function()
    local m = func(LANES .. [[
      %x = OpFAdd %float %a0 %b0
      %p = OpFMul %float %x %s
      %y = OpFAdd %float %b1 %a1
      %q = OpFMul %float %s %y
      %r = OpCompositeConstruct %v2float %p %q
      OpReturnValue %r]])
    assert.valid_with(vectorized(m), {
      has = { "OpFAdd %v2float %a %b", "OpVectorTimesScalar" },
      lacks = { "OpCompositeExtract", "OpCompositeConstruct" },
    })
  end)

  it("packs part of a construct, with shuffled lanes and constants", function()
    local m = func(LANES .. [[
      %x = OpFSub %float %a1 %float_1
      %y = OpFSub %float %a0 %float_2
      %r = OpCompositeConstruct %v3float %x %y %s
      OpReturnValue %r]], { returns = "%v3float" })
    assert.valid_with(vectorized(m), { has = { "OpVectorShuffle %v2float %a %a 1 0" }, count = { OpFSub = 1 } })
  end)

  it("packs products whose sum must stay scalar, and makes a dot product only with fast math", function()
    local SUM = LANES
      .. "%x = OpFMul %float %a0 %b0 %y = OpFMul %float %a1 %b1 %r = OpFAdd %float %x %y OpReturnValue %r"
    local exact = vectorized(func(SUM, { returns = "%float" }))
    assert.valid_with(exact, { has = "OpFMul %v2float %a %b", lacks = "OpDot" })
    for _, m in ipairs { exact, func(SUM, { returns = "%float" }) } do
      m:run "--fast-math --vectorize"
      assert.valid_with(m, { has = "%r = OpDot %float %a %b" })
    end
    local precise = func(SUM, { returns = "%float", decorations = "OpDecorate %r NoContraction" })
    precise:run "--fast-math --vectorize"
    assert.valid_with(precise, { lacks = "OpDot" })
  end)

  it("makes a matrix product only with fast math", function()
    local m = func(LANES .. [[
      %x = OpVectorTimesScalar %v2float %b %a1
      %y = OpVectorTimesScalar %v2float %a %a0
      %r = OpFAdd %v2float %x %y
      OpReturnValue %r]])
    assert.is_false(m:vectorize())
    m:run "--fast-math --vectorize"
    assert.valid_with(m, { has = { "OpCompositeConstruct %mat2v2float %a %b", "OpMatrixTimesVector" } })
  end)

  it("recognizes a transposition, and no other arrangement", function()
    local MATRIX = LANES
      .. [[
      %x = OpCompositeConstruct %v2float %a0 %b0
      %y = OpCompositeConstruct %v2float $second
      %r = OpCompositeConstruct %mat2v2float %x %y
      OpReturnValue %r]]
    local m = vectorized(func(MATRIX, { returns = "%mat2v2float", second = "%a1 %b1" }))
    assert.valid_with(
      m,
      { has = { "OpCompositeConstruct %mat2v2float %a %b", "%r = OpTranspose" }, lacks = "OpCompositeExtract" }
    )
    assert.is_false(func(MATRIX, { returns = "%mat2v2float", second = "%b1 %a1" }):vectorize())
  end)

  it("reduces comparisons of each lane", function()
    local m = func(LANES .. [[
      %x = OpFOrdLessThan %bool %a0 %b0
      %y = OpFOrdLessThan %bool %a1 %b1
      %r = OpLogicalOr %bool %y %x
      OpReturnValue %r]], { returns = "%bool" })
    assert.valid_with(vectorized(m), { has = { "OpFOrdLessThan %v2bool %a %b", "%r = OpAny" } })
  end)

  it("multiplies by a scalar in place of its splat", function()
    local m = func "%both = OpCompositeConstruct %v2float %s %s %r = OpFMul %v2float %both %a OpReturnValue %r"
    assert.valid_with(vectorized(m), { has = "OpVectorTimesScalar %v2float %a %s", lacks = "OpCompositeConstruct" })
  end)

  it("packs the values that a loop carries", function()
    local m = func("%entry = OpLabel" .. LANES .. [[
               OpBranch %loop
       %loop = OpLabel
          %p = OpPhi %float %a0 %entry %x %loop
          %q = OpPhi %float %y %loop %a1 %entry
          %i = OpPhi %int %int_0 %entry %next %loop
          %x = OpFMul %float %p %b0
          %y = OpFMul %float %q %b1
       %next = OpIAdd %int %i %int_1
       %more = OpSLessThan %bool %next %int_3
               OpLoopMerge %exit %loop None
               OpBranchConditional %more %loop %exit
       %exit = OpLabel
          %r = OpCompositeConstruct %v2float %x %y
               OpReturnValue %r]])
    assert.valid_with(vectorized(m), { count = { ["OpPhi %v2float"] = 1, OpFMul = 1, OpCompositeExtract = 0 } })
  end)

  local PAIR =
    "%x = OpFDiv %float %a0 %b0 %y = OpFDiv %float $top %b1 %r = OpCompositeConstruct %v2float %x %y OpReturnValue %r"

  it(
    "leaves lanes that depend on each other",
    function() assert.is_false(func(LANES .. PAIR, { top = "%x" }):vectorize()) end
  )

  it(
    "leaves lanes that differ in precision",
    function()
      assert.is_false(func(LANES .. PAIR, { top = "%a1", decorations = "OpDecorate %x RelaxedPrecision" }):vectorize())
    end
  )

  it(
    "leaves what would not shrink",
    function()
      assert.is_false(func([[
      %t = OpFNegate %float %s
      %x = OpFSub %float %s %t
      %y = OpFSub %float %t %s
      %r = OpCompositeConstruct %v2float %x %y
      OpReturnValue %r]]):vectorize())
    end
  )

  describe("on memory", function()
    local function shader(body)
      return support.glsl(([[#version 450
        layout(binding = 0) buffer Data { uvec3 from, to; uint index; uvec3 more[2]; };
        void main() { %s }]]):format(body))
    end

    it("merges the loads and the stores of all lanes", function()
      local m = shader "to.x = from.x + 1; to.y = from.y + 2; to.z = from.z + 3;"
      assert.valid_with(vectorized(m), { count = { OpLoad = 1, OpIAdd = 1, OpStore = 1 } })
    end)

    it("touches no lane of shared memory that the code did not", function()
      local m = shader "to.x = from.x; to.y = from.y;"
      assert.is_false(m:vectorize())
    end)

    it("moves no load above a store that may reach it", function()
      local m = shader "uint a = more[0].x; more[index % 2].y = 7; index = a + more[0].y * more[0].z;"
      m:vectorize()
      assert.valid_with(m, { lacks = "OpLoad %v3uint" })
    end)

    it("moves no store below a load that may see it, or a barrier", function()
      for _, between in ipairs { "index = more[index % 2].x;", "memoryBarrierBuffer();" } do
        local m = shader("more[0].x = 1;" .. between .. "more[0].y = 2; more[0].z = 3;")
        assert.is_false(m:vectorize())
      end
    end)
  end)
end)
