local spv = require "spvopt"
local support = require "spec.support"

local function with(globals, decorations)
  return support.func("OpReturnValue %x", { globals = globals, decorations = decorations, version = "1.4" })
end

describe("set_spec_const_default_value", function()
  local function module()
    return with(
      [[%flag = OpSpecConstantFalse %bool
        %count = OpSpecConstant %short 1
        %scale = OpSpecConstant %float 1
        %wide = OpSpecConstant %ulong 1
        %list = OpTypeArray %int %count]],
      "OpDecorate %flag SpecId 0 \n OpDecorate %count SpecId 1 \n OpDecorate %scale SpecId 2 \n OpDecorate %wide SpecId 3"
    )
  end

  it("reads each value by its constant's type", function()
    local m = module()
    assert.is_true(m:run "--set-spec-const-default-value='0:true 1:0x10 2:-2.5 3:18446744073709551615'")
    assert.valid_with(m, {
      has = {
        "%flag = OpSpecConstantTrue",
        "OpSpecConstant %short 16",
        "OpSpecConstant %float -2.5",
        "OpSpecConstant %ulong 18446744073709551615",
        "OpDecorate %count SpecId 1",
      },
    })
  end)

  it("takes Lua values and bit patterns", function()
    local m = module()
    assert.is_true(m:set_spec_const_default_value { [0] = true, [1] = 4, [2] = "bits=0x40400000" })
    assert.valid_with(m, { has = { "OpSpecConstantTrue", "OpSpecConstant %short 4", "OpSpecConstant %float 3" } })
  end)

  it("takes infinities and NaN for a float, and for nothing else", function()
    local m = module()
    for value, spelling in pairs { [math.huge] = "0x1p+128", [-math.huge] = "-0x1p+128", nan = "0x1.8p+128" } do
      assert.is_true(m:set_spec_const_default_value { [2] = value == "nan" and 0 / 0 or value })
      assert.valid_with(m, { has = "OpSpecConstant %float " .. spelling })
    end
    assert.is_false(m:set_spec_const_default_value { [1] = math.huge })
  end)

  it("sign-extends a narrow integer", function()
    local m = with("%n = OpSpecConstant %char 0", "OpDecorate %n SpecId 0")
    m:set_spec_const_default_value { [0] = -3 }
    assert.valid_with(m, { has = "OpSpecConstant %char -3" })
  end)

  it("changes nothing for the old default, or for an id that the module lacks", function()
    local m = module()
    assert.is_false(m:set_spec_const_default_value { [0] = false, [1] = 1, [2] = 1, [99] = 1 })
    assert.same({}, m:warnings())
  end)

  it("warns of a value that does not fit, or would empty an array", function()
    for _, value in ipairs { 70000, 1.5, 0, -1 } do
      local m = module()
      assert.is_false(m:set_spec_const_default_value { [1] = value })
      assert.matches("specialization constant 1 cannot be", m:warnings()[1])
    end
  end)

  it("refuses an id that is listed twice", function()
    local m = module()
    support.raises("each ID once", m.run, m, "--set-spec-const-default-value='1:2 1:3'")
  end)
end)

describe("freeze_spec_const", function()
  it("makes the scalars ordinary, and leaves the expressions", function()
    local m = with(
      "%n = OpSpecConstant %int 7 \n %b = OpSpecConstantTrue %bool \n %sum = OpSpecConstantOp %int IAdd %n %n",
      "OpDecorate %n SpecId 0 \n OpDecorate %b SpecId 1"
    )
    assert.is_true(m:freeze_spec_const())
    assert.valid_with(
      m,
      { has = { "%n = OpConstant %int 7", "%b = OpConstantTrue", "OpSpecConstantOp" }, lacks = "SpecId" }
    )
    assert.is_false(m:freeze_spec_const())
  end)
end)

describe("fold_spec_const_op_composite", function()
  it("folds chains, composites and array lengths", function()
    local m = with [[
      %sum = OpSpecConstantOp %int IAdd %int_2 %int_3
      %pair = OpSpecConstantComposite %v2int %sum %int_1
      %twice = OpSpecConstantOp %v2int IAdd %pair %pair
      %length = OpSpecConstantOp %int CompositeExtract %twice 0
      %list = OpTypeArray %int %length]]
    assert.is_true(m:fold_spec_const_op_composite())
    assert.valid_with(m, {
      has = { "%length = OpConstant %int 10", "OpTypeArray %int %length" },
      lacks = { "OpSpecConstantOp", "OpSpecConstantComposite" },
    })
  end)

  it("keeps the decorations of what it folds", function()
    local m =
      with("%size = OpSpecConstantComposite %v3uint %uint_8 %uint_1 %uint_1", "OpDecorate %size BuiltIn WorkgroupSize")
    m:fold_spec_const_op_composite()
    assert.valid_with(m, { has = { "%size = OpConstantComposite", "OpDecorate %size BuiltIn WorkgroupSize" } })
  end)

  it("gives an undefined expression a value, since nothing guards it", function()
    local m = with "%quotient = OpSpecConstantOp %int SDiv %int_1 %int_0"
    m:fold_spec_const_op_composite()
    assert.valid_with(m, { has = "%quotient = OpConstant %int" })
  end)

  it("leaves what can still be specialized", function()
    local m = with "%n = OpSpecConstant %int 7 \n %sum = OpSpecConstantOp %int IAdd %n %int_1"
    assert.is_false(m:fold_spec_const_op_composite())
  end)

  it("leaves a length that would be invalid as a constant", function()
    local m = with "%length = OpSpecConstantOp %int ISub %int_1 %int_1 \n %list = OpTypeArray %int %length"
    m:fold_spec_const_op_composite()
    assert.valid_with(m, { has = "%length = OpSpecConstantOp" })
  end)
end)

describe("the specialize preset", function()
  it("leaves only the chosen variant, and the original as it was", function()
    local original = support.glsl [[#version 450
      layout(constant_id = 0) const int MODE = 0;
      layout(binding = 0) buffer Data { int x; };
      void main() { if (MODE + 1 == 3) x *= 5; else if (MODE == 0) x -= 1; else x ^= 9; }]]
    for mode, expected in pairs { [0] = 6, [1] = 14, [2] = 35 } do
      local m = original:clone()
      m:set_spec_const_default_value { [0] = mode }
      m:run(spv.preset "specialize")
      assert.valid_with(m, { lacks = { "OpSpecConstant", "OpSpecConstantOp" }, count = { OpLabel = 1, OpStore = 1 } })
      assert.equal(expected, m:execute({ buffers = { [0] = 7 } }).buffers[0])
      assert.equal(expected, original:execute({ buffers = { [0] = 7 }, spec = { [0] = mode } }).buffers[0])
    end
  end)
end)
