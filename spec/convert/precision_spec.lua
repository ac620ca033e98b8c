local support = require "spec.support"

local function relaxed(names)
  return (names:gsub("%S+", function(name) return "OpDecorate " .. name .. " RelaxedPrecision\n" end))
end

describe("relax_float_ops", function()
  it("marks 32-bit operations and comparisons once, and nothing else", function()
    local m = support.func(
      [[
      %v = OpVariable %ptr_Function_float Function
      %l = OpLoad %float %v
      %s = OpFAdd %float %x %l
      %d = OpFAdd %double %y %y
      %c = OpFOrdLessThan %bool %s %x
      OpReturnValue %c]],
      { params = "%x:%float %y:%double", returns = "%bool", decorations = relaxed "%s" }
    )
    assert.is_true(m:relax_float_ops())
    assert.valid_with(m, { has = { "%l RelaxedPrecision", "%c RelaxedPrecision" }, count = { RelaxedPrecision = 3 } })
    assert.is_false(m:relax_float_ops())
  end)
end)

describe("convert_relaxed_to_half", function()
  local function converted(body, params, marked)
    local m = support.func(body, { params = params, returns = params:match ":(%S+)", decorations = relaxed(marked) })
    m:convert_relaxed_to_half()
    assert.valid_with(m, { lacks = "RelaxedPrecision" })
    return m
  end

  it("converts only where the precisions meet", function()
    local body =
      "%a = OpFMul %float %x %x \n %b = OpFAdd %float %a %float_2 \n %c = OpFSub %float %b %x \n OpReturnValue %c"
    assert.valid_with(converted(body, "%x:%float", "%a %b"), {
      has = { "OpCapability Float16", "%a = OpFMul %half", "%b = OpFAdd %half %a", "%c = OpFSub %float" },
      count = { OpFConvert = 2 },
    })
  end)

  it("converts a matrix column by column", function()
    local m =
      converted("%p = OpMatrixTimesVector %v2float %m %v \n OpReturnValue %p", "%v:%v2float %m:%mat2v2float", "%p")
    assert.valid_with(m, { count = { OpFConvert = 4 } })
  end)

  it("converts a phi's input in its predecessor", function()
    local body = [[
      OpSelectionMerge %merge None
      OpBranchConditional %again %then %merge
      %then = OpLabel
      %a = OpFNegate %float %x
      OpBranch %merge
      %merge = OpLabel
      %p = OpPhi %float %a %then %x %entry
      OpReturnValue %p]]
    assert.valid_with(converted(body, "%x:%float %again:%bool", "%p"), { has = "%p = OpPhi %half" })
  end)

  it("leaves a struct's members, and adds no capability for nothing", function()
    local m =
      support.func("%s = OpCompositeConstruct %pair %x %x \n %e = OpCompositeExtract %float %s 1 \n OpReturnValue %e", {
        params = "%x:%float",
        returns = "%float",
        globals = "%pair = OpTypeStruct %float %float",
        decorations = relaxed "%e",
      })
    m:convert_relaxed_to_half()
    assert.valid_with(m, { lacks = { "Float16", "OpFConvert" } })
  end)
end)
