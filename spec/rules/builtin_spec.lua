local spv = require "spvopt"
local support = require "spec.support"

local FAST = "--fast-math --simplify-instructions"

local function floats(body, parts)
  parts = parts or {}
  parts.params, parts.returns = "%x:%float %y:%float", "%float"
  return support.func(body .. "\n OpReturnValue %r", parts)
end

describe("the built-in rules", function()
  it(
    "compile against the grammar, operand counts included",
    function() assert.is_true(#spv.rules(require "spvopt.rules.all") > 1000) end
  )

  it("undo a boolean's trip through an integer", function()
    local m = support.func [[
      %i = OpSelect %uint %again %uint_1 %uint_0
      %b = OpINotEqual %bool %i %uint_0
      %r = OpSelect %int %b %x %y
      OpReturnValue %r]]
    m:simplify_instructions()
    assert.valid_with(m, { has = "OpSelect %int %again %x %y", count = { OpSelect = 1 } })
  end)

  it("leave a select that may keep poison from its result", function()
    local body = [[
      %sum = OpIAdd %int %x %y
      %low = OpSLessThan %bool %sum %y
      %r = OpSelect %bool %again %low %false
      OpReturnValue %r]]
    local m = support.func(body, { returns = "%bool" })
    m:simplify_instructions()
    assert.valid_with(m, { has = "OpLogicalAnd" })
    m =
      support.func(body, { returns = "%bool", capabilities = "PoisonFreezeKHR", extensions = "SPV_KHR_poison_freeze" })
    assert.is_false(m:simplify_instructions())
  end)

  it("settle on random programs, which get no longer and keep their results", function()
    local program, shorter = require "spec.rules.programs", 0
    local function length(m) return select(2, support.text(m):match("OpLabel.*"):gsub("\n", "")) end
    for seed = 1, 400 do
      local m <close> = program(seed)
      m:run "--eliminate-dead-code"
      local before <close> = m:clone()
      m:run "--simplify-instructions --eliminate-dead-code"
      local same, difference = spv.compare(before, m)
      assert(same, ("seed %d: %s"):format(seed, difference))
      assert(length(m) <= length(before), seed)
      if length(m) < length(before) then shorter = shorter + 1 end
      m:run(FAST)
      assert(m:verify())
    end
    assert.is_true(shorter > 150)
  end)

  it("can be left out by name", function()
    local m = support.func "%r = OpIAdd %int %x %int_0 \n OpReturnValue %r"
    m:run(spv.preset("O", { without = "integer-identity" }))
    assert.valid_with(m, { has = "OpIAdd" })
    m:run "-O"
    assert.valid_with(m, { lacks = "OpIAdd" })
    m = support.func "%r = OpIAdd %int %x %int_0 \n OpReturnValue %r"
    m:run(spv.preset("O", { without = "integer-identity" }))
    assert.is_true(m:simplify())
  end)

  it("share a worklist with a user's rules", function()
    local m = support.func "%a = OpIMul %int %x %int_7 \n %r = OpISub %int %a %x \n OpReturnValue %r"
    m:run(spv.preset("O", { rules = spv.rules { "IMul(x, 7) => IAdd(x, 7)" } }))
    assert.valid_with(m, { has = "OpReturnValue %int_7" })
  end)

  it("come after a user's rules in a callee too", function()
    local m = support.func("%r = OpFunctionCall %int %g %x \n %s = OpFunctionCall %int %g %r \n OpReturnValue %s", {
      globals = "%g_type = OpTypeFunction %int %int",
      functions = [[
        %g = OpFunction %int None %g_type
        %p = OpFunctionParameter %int
        %start = OpLabel
        %q = OpIMul %int %p %int_n1
        OpReturnValue %q
        OpFunctionEnd]],
    })
    m:run(spv.preset("O", { rules = spv.rules { "IMul(x, -1) => BitCount(x)" } }))
    assert.valid_with(m, { count = { OpBitCount = 2 } })
  end)

  it("leave work for the next set of rules, and for other options", function()
    local m = floats "%a = OpFMul %float %x %y \n %b = OpFSub %float %a %y \n %r = OpFAdd %float %b %float_0"
    m:run "-O"
    m:run(spv.preset("O", { rules = spv.rules { "FDiv(x, y) => x" } }))
    m:run(spv.preset("O", { rules = spv.rules { "FMul(x, y) => FDiv(x, y)" } }))
    m:run { spv.rules { "FRem(x, y) => x" }, spv.rules { "FSub(x, y) => FMod(x, y)" } }
    m:run "-O"
    m:run "--fast-math -O"
    assert.valid_with(m, { has = { "OpFDiv", "OpFMod" }, lacks = "OpFAdd" })
  end)

  it("leave a conversion that rounds or saturates", function()
    local body = "%n = OpUConvert %uchar %x \n %r = OpUConvert %int %n \n OpReturnValue %r"
    assert.is_false(support.kernel(body, { decorations = "OpDecorate %n SaturatedConversion" }):simplify_instructions())
    assert.is_true(support.kernel(body):simplify_instructions())
  end)
end)

describe("float freedoms", function()
  local TIMES_ZERO, PLUS_ZERO = "%r = OpFMul %float %x %float_0", "%r = OpFAdd %float %x %float_0"
  local CONTROLS = { capabilities = "FloatControls2", extensions = "SPV_KHR_float_controls2" }

  local function with_mode(body, mode)
    local parts = { decorations = "OpDecorate %r FPFastMathMode " .. mode }
    parts.capabilities, parts.extensions = CONTROLS.capabilities, CONTROLS.extensions
    return floats(body, parts)
  end

  local function shader(body, parts)
    parts.model, parts.version = parts.model or "Vertex", "1.4"
    parts.globals = [[
      %in = OpVariable %ptr_Input_float Input
      %held = OpVariable %ptr_Private_float Private
      %a = OpVariable %ptr_Output_float Output
      %b = OpVariable %ptr_Output_float Output]]
    return support.shader("%x = OpLoad %float %in \n" .. body .. "\n OpReturn", parts)
  end

  it("come from --fast-math, except under NoContraction", function()
    assert.is_false(floats(TIMES_ZERO):simplify_instructions())
    assert.is_true(floats(TIMES_ZERO):run(FAST))
    assert.is_false(floats(TIMES_ZERO, { decorations = "OpDecorate %r NoContraction" }):run(FAST))
  end)

  it("come from FPFastMathMode, bit by bit, which overrides --fast-math", function()
    assert.is_true(with_mode(PLUS_ZERO, "NSZ"):simplify_instructions())
    assert.is_false(with_mode(TIMES_ZERO, "NSZ"):simplify_instructions())
    assert.is_true(with_mode(TIMES_ZERO, "NotNaN|NotInf|NSZ"):simplify_instructions())
    assert.is_false(with_mode(PLUS_ZERO, "None"):run(FAST))
  end)

  it("come from FPFastMathDefault", function()
    for mask, changes in pairs { uint_4 = true, uint_1 = false } do
      local parts = { modes = "OpExecutionModeId %main FPFastMathDefault %float %" .. mask }
      parts.capabilities, parts.extensions = CONTROLS.capabilities, CONTROLS.extensions
      assert.equal(changes, shader(PLUS_ZERO .. "\n OpStore %a %r", parts):simplify_instructions())
    end
  end)

  it("yield to float controls", function()
    local function with_control(name, body)
      return shader(
        body .. "\n OpStore %a %r",
        { modes = "OpExecutionMode %main " .. name .. " 32", capabilities = name }
      )
    end
    assert.is_false(with_control("SignedZeroInfNanPreserve", PLUS_ZERO):run(FAST))
    assert.is_false(with_control("DenormFlushToZero", "%r = OpFMul %float %x %float_1"):simplify_instructions())
  end)

  it("include, for an Invariant output, those that look at a value's other uses", function()
    for qualifier, lengths in pairs { invariant = 0, [""] = 1 } do
      local source = "#version 450\nlayout(location = 0) in vec3 v; layout(location = 0) %s out float size;\n"
      local m = support.glsl(source:format(qualifier) .. "void main() { size = sqrt(dot(v, v)); }", "vert")
      m:run "-O"
      assert.equal(lengths, support.count(m, " Length "))
    end
  end)

  it("are withheld from what feeds an Invariant output, a user's rules included", function()
    for _, step in ipairs { FAST, spv.rules { { "FAdd(x, 0) => x", inexact = true } } } do
      local m = shader(
        [[
        %kept = OpFAdd %float %x %float_0
        OpStore %held %kept
        %again = OpLoad %float %held
        OpStore %a %again
        %square = OpFMul %float %x %x
        %free = OpFAdd %float %square %float_0
        OpStore %b %free]],
        { decorations = "OpDecorate %a Invariant" }
      )
      m:run(step)
      assert.valid_with(m, { has = { "%kept = OpFAdd", "OpStore %b %square" } })
    end
  end)
end)

describe("known bits", function()
  local OPS = { "IAdd", "ISub", "IMul", "BitwiseAnd", "BitwiseOr", "BitwiseXor", "GLSL.UMin", "GLSL.UMax", "GLSL.SMin" }
  table.move(
    { "GLSL.SMax", "UDiv", "UMod", "ShiftLeftLogical", "ShiftRightLogical", "ShiftRightArithmetic" },
    1,
    6,
    10,
    OPS
  )
  local TESTS = { "IEqual", "ULessThan", "UGreaterThan", "SLessThan", "SGreaterThan" }

  local function expression(depth)
    if depth == 0 then return math.random(2) == 1 and "x" or "y" end
    local op = OPS[math.random(#OPS)]
    local right = math.random(3) == 1 and expression(depth - 1) or math.random(1, 255)
    if op:find "^Shift" then right = math.random(2) == 1 and math.random(0, 7) or "BitwiseAnd(y, 3)" end
    if op:find "^U[DM]" then right = math.random(1, 255) end
    return ("%s(%s, %s)"):format(op, expression(depth - 1), right)
  end

  it("decide comparisons and masks, and never wrongly", function()
    math.randomseed(7)
    local decided = 0
    for _ = 1, 300 do
      local m <close> = spv.new {}
      local fn = m:add_function("f", "fn<u8, u8, u8>")
      fn:decorate("LinkageAttributes", "f", "Export")
      local b, parameter = m:builder { append = fn:add_block() }, fn:parameters()
      local names = { x = parameter(), y = parameter(), k = math.random(0, 255) }
      names.v = b:expr(expression(3), names)
      b:OpReturnValue(b:expr(("Select(%s(v, k), BitwiseAnd(v, k), 77)"):format(TESTS[math.random(#TESTS)]), names))
      local before <close> = m:clone()
      m:simplify_instructions()
      assert(spv.compare(before, m))
      if not m:instructions "OpSelect"() then decided = decided + 1 end
    end
    assert.is_true(decided > 60)
  end)

  it("conclude nothing from a shift that may be undefined", function()
    local m = support.func [[
      %small = OpBitwiseAnd %int %x %int_15
      %s = OpShiftRightLogical %int %small %y
      %r = OpBitwiseAnd %int %s %int_15
      OpReturnValue %r]]
    assert.is_false(m:simplify_instructions())
  end)
end)
