local spv = require "spvopt"
local support = require "spec.support"

local GRAPH = [[
  OpCapability Shader
  OpCapability TensorsARM
  OpCapability GraphARM
  OpCapability Int8
  OpCapability VulkanMemoryModel
  OpExtension "SPV_ARM_tensors"
  OpExtension "SPV_ARM_graph"
  %tosa = OpExtInstImport "TOSA.001000.1"
  OpMemoryModel Logical Vulkan
  OpDecorate %in DescriptorSet 0
  OpDecorate %in Binding 0
  OpDecorate %out DescriptorSet 0
  OpDecorate %out Binding 1
  %uint = OpTypeInt 32 0
  %u0 = OpConstant %uint 0
  %u1 = OpConstant %uint 1
  %u2 = OpConstant %uint 2
  %u3 = OpConstant %uint 3
  %u4 = OpConstant %uint 4
  %one = OpTypeArray %uint %u1
  %three = OpTypeArray %uint %u3
  %length = OpConstantComposite %one %u3
  %list = OpTypeTensorARM %uint %u1 %length
  %p012 = OpConstantComposite %list %u0 %u1 %u2
  %p120 = OpConstantComposite %list %u1 %u2 %u0
  %p201 = OpConstantComposite %list %u2 %u0 %u1
  %p102 = OpConstantComposite %list %u1 %u0 %u2
  $tensors
  %zeros = OpConstantNull %t234
  %in_pointer = OpTypePointer UniformConstant %t234
  %out_pointer = OpTypePointer UniformConstant $result
  %in = OpVariable %in_pointer UniformConstant
  %out = OpVariable %out_pointer UniformConstant
  %type = OpTypeGraphARM 1 %t234 $result
  OpGraphEntryPointARM %graph "main" %in %out
  %graph = OpGraphARM %type
  %x = OpGraphInputARM %t234 %u0
  $body
  OpGraphSetOutputARM %r %u0
  OpGraphEndARM]]

--- %tABC is a tensor of that shape, and %sABC the shape as an operand.
local function graph(result, body)
  local tensors = ""
  for _, shape in ipairs { "234", "342", "423", "432", "324" } do
    local sizes = shape:gsub(".", " %%u%0")
    tensors = tensors
      .. ("%%a$ = OpConstantComposite %%three%s\n%%s$ = OpConstantComposite %%list%s\n")
        :format(sizes, sizes)
        :gsub("%$", shape)
      .. ("%%t%s = OpTypeTensorARM %%uint %%u3 %%a%s\n"):format(shape, shape)
  end
  return support.module("; Version: 1.6\n" .. GRAPH, { tensors = tensors, result = result, body = body })
end

local function optimized(result, body)
  local m = graph(result, body)
  m:run "-O"
  support.need_recent_tools()
  return m
end

describe("the rules for tensors", function()
  it("drop operators that change nothing", function()
    local m = optimized(
      "%t234",
      [[
      %a = OpExtInst %t234 %tosa TRANSPOSE %p012 %x
      %b = OpExtInst %t234 %tosa RESHAPE %a %s234
      %c = OpExtInst %t234 %tosa ADD %zeros %b
      %d = OpExtInst %t234 %tosa REVERSE %u1 %c
      %e = OpExtInst %t234 %tosa REVERSE %u1 %d
      %r = OpExtInst %t234 %tosa ABS %e]]
    )
    assert.valid_with(m, { has = "ABS %x", count = { OpExtInst = 1 } })
  end)

  it("collapse a chain of reshapes", function()
    local m =
      optimized("%t423", "%a = OpExtInst %t342 %tosa RESHAPE %x %s342 \n %r = OpExtInst %t423 %tosa RESHAPE %a %s423")
    assert.valid_with(m, { has = "RESHAPE %x %s423", count = { OpExtInst = 1 } })
  end)

  it("compose transposes, the inner one first", function()
    local m = optimized(
      "%t432",
      "%a = OpExtInst %t342 %tosa TRANSPOSE %p120 %x \n %r = OpExtInst %t432 %tosa TRANSPOSE %p102 %a"
    )
    assert.valid_with(m, { has = "%list %u2 %u1 %u0", count = { OpExtInst = 1 } })
  end)

  it("cancel a transpose against its inverse", function()
    local m = optimized(
      "%t234",
      "%a = OpExtInst %t342 %tosa TRANSPOSE %p120 %x \n %r = OpExtInst %t234 %tosa TRANSPOSE %p201 %a"
    )
    assert.valid_with(m, { has = "OpGraphSetOutputARM %x" })
  end)

  it("keep a transpose that a reshape only seems to undo", function()
    local m =
      optimized("%t234", "%a = OpExtInst %t342 %tosa TRANSPOSE %p120 %x \n %r = OpExtInst %t234 %tosa RESHAPE %a %s234")
    assert.valid_with(m, { count = { OpExtInst = 2 } })
  end)

  it("can be a user's", function()
    local m = graph("%t234", "%a = OpExtInst %t234 %tosa ABS %x \n %r = OpExtInst %t234 %tosa SUB %a %zeros")
    assert.is_true(m:run(spv.rules { "TOSA.SUB(TOSA.ABS(x:u32), 0) => TOSA.ADD(TOSA.CLZ(x), x)" }))
    support.need_recent_tools()
    assert.valid_with(m, { has = { "CLZ %x", "ADD" }, lacks = "SUB" })
  end)
end)
