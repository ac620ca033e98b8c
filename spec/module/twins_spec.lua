local support = require "spec.support"

local function declaring(globals, parts)
  parts = parts or {}
  parts.globals = globals
  return support.func(parts.body or "OpReturnValue %x", parts)
end

describe("unify_const", function()
  it("merges equal scalars, composites, expressions and undefined values", function()
    local m = declaring(
      [[
      %a = OpConstant %int 7
      %b = OpConstant %int 7
      %va = OpConstantComposite %v2int %a %a
      %vb = OpConstantComposite %v2int %b %a
      %sa = OpSpecConstantOp %int IAdd %a %a
      %sb = OpSpecConstantOp %int IAdd %b %b
      %ua = OpUndef %int
      %ub = OpUndef %int]],
      { body = "%r = OpIAdd %int %sb %ub\nOpReturnValue %r" }
    )
    assert.is_true(m:unify_const())
    assert.valid_with(m, { has = "OpIAdd %int %sa %ua", count = { OpConstant = 1, OpConstantComposite = 1 } })
  end)

  it("keeps apart what differs in bits, spelling or decoration", function()
    local m = declaring(
      [[
      %zero = OpConstant %float 0
      %negative = OpConstant %float -0.0
      %null = OpConstantNull %float
      %nan = OpConstant %float 0x1.8p+128
      %other_nan = OpConstant %float 0x1.cp+128
      %relaxed = OpConstant %float 0
      %first = OpSpecConstant %int 1
      %second = OpSpecConstant %int 1]],
      {
        decorations = "OpDecorate %relaxed RelaxedPrecision\nOpDecorate %first SpecId 0\nOpDecorate %second SpecId 1",
      }
    )
    assert.is_false(m:unify_const())
  end)

  it("merges the types that may not be declared twice once their constants are one", function()
    local m = declaring(
      [[
      %rows = OpConstant %uint 16
      %twin = OpConstant %uint 16
      %a = OpTypeCooperativeMatrixKHR %float %uint_3 %rows %rows %uint_0
      %b = OpTypeCooperativeMatrixKHR %float %uint_3 %twin %rows %uint_0
      %za = OpConstantNull %a
      %zb = OpConstantNull %b]],
      {
        version = "1.6",
        memory = "Logical Vulkan",
        capabilities = "CooperativeMatrixKHR VulkanMemoryModel",
        extensions = "SPV_KHR_cooperative_matrix",
      }
    )
    assert.is_true(m:unify_const())
    assert.valid_with(m, { count = { OpTypeCooperativeMatrixKHR = 1, OpConstantNull = 1 } })
  end)
end)

describe("remove_duplicates", function()
  it("declares each capability, extension, import and decoration once", function()
    local m = support.module [[
      OpCapability Shader
      OpCapability Linkage
      OpCapability Shader
      OpExtension "SPV_KHR_multiview"
      OpExtension "SPV_KHR_multiview"
      %a = OpExtInstImport "GLSL.std.450"
      %b = OpExtInstImport "GLSL.std.450"
      OpMemoryModel Logical GLSL450
      OpDecorate %r RelaxedPrecision
      OpDecorate %r RelaxedPrecision
      %float = OpTypeFloat 32
      %type = OpTypeFunction %float %float
      %f = OpFunction %float None %type
      %x = OpFunctionParameter %float
      %entry = OpLabel
      %r = OpExtInst %float %b Sqrt %x
      OpReturnValue %r
      OpFunctionEnd]]
    assert.is_true(m:remove_duplicates())
    assert.valid_with(m, { count = { OpCapability = 2, OpExtension = 1, OpExtInstImport = 1, OpDecorate = 1 } })
    assert.is_false(m:remove_duplicates())
  end)

  it("merges twin types, and repairs the function types and logical copies that this makes equal", function()
    local m = declaring(
      [[
      %a = OpTypeStruct %int
      %b = OpTypeStruct %int
      %fa = OpTypeFunction %a
      %fb = OpTypeFunction %b]],
      {
        version = "1.4",
        body = "%v = OpCompositeConstruct %a %x\n%w = OpCopyLogical %b %v\n%r = OpCompositeExtract %int %w 0\nOpReturnValue %r",
      }
    )
    assert.is_true(m:remove_duplicates())
    assert.valid_with(m, { has = "%w = OpCopyObject %a %v", count = { OpTypeStruct = 1, OpTypeFunction = 2 } })
  end)

  it("keeps structs whose members are decorated differently", function()
    local m = declaring("%a = OpTypeStruct %int\n%b = OpTypeStruct %int", {
      decorations = "OpMemberDecorate %a 0 Offset 0\nOpMemberDecorate %b 0 Offset 4",
    })
    assert.is_false(m:remove_duplicates())
  end)

  it("merges twins that point at themselves", function()
    local m = declaring(
      [[
      OpTypeForwardPointer %pa CrossWorkgroup
      OpTypeForwardPointer %pb CrossWorkgroup
      %a = OpTypeStruct %int %pa
      %pa = OpTypePointer CrossWorkgroup %a
      %b = OpTypeStruct %int %pb
      %pb = OpTypePointer CrossWorkgroup %b]],
      { kernel = true }
    )
    assert.is_true(m:remove_duplicates())
    assert.valid_with(m, { count = { OpTypeStruct = 1, OpTypePointer = 1 } })
  end)
end)

describe("flatten_decorations", function()
  it("leaves each target with its group's decorations, and no group", function()
    local m = declaring("%s = OpTypeStruct %float %float", {
      body = "%r = OpIAdd %int %x %y\nOpReturnValue %r",
      decorations = [[OpDecorate %group RelaxedPrecision
                      %group = OpDecorationGroup
                      OpGroupDecorate %group %r
                      OpGroupMemberDecorate %group %s 1]],
    })
    m:flatten_decorations()
    assert.valid_with(m, {
      has = { "OpDecorate %r RelaxedPrecision", "OpMemberDecorate %s 1 RelaxedPrecision" },
      lacks = "OpDecorationGroup",
    })
  end)
end)
