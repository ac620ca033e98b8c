local spv = require "spvopt"
local support = require "spec.support"

local VECTORS = { params = "%a:%v3float %b:%v3float %i:%int %s:%float %again:%bool", returns = "%v3float" }

local function with(base, extra)
  local merged = {}
  for _, fields in ipairs { base, extra } do
    for key, value in pairs(fields) do
      merged[key] = value
    end
  end
  return merged
end

-- Also checks that a second run finds nothing to do.
local function scalarized(m, settings)
  local before = m:clone()
  assert.is_true(m:scalarize(settings))
  assert.are_not.equal(false, spv.compare(before, m))
  assert.is_false(m:scalarize(settings))
  return m
end

local function func(body, extra, settings) return scalarized(support.func(body, with(VECTORS, extra or {})), settings) end

describe("scalarize", function()
  it("takes each value apart once, and gathers only what is needed whole", function()
    local m = func [[
      %sum = OpFAdd %v3float %a %b
      %product = OpFMul %v3float %sum %a
      %root = OpExtInst %v3float %glsl Sqrt %product
      OpReturnValue %root]]
    assert.valid_with(m, {
      has = "%root = OpCompositeConstruct",
      count = {
        ["OpFAdd %float"] = 3,
        ["OpFMul %float"] = 3,
        Sqrt = 3,
        OpCompositeExtract = 6,
        OpCompositeConstruct = 1,
      },
    })
  end)

  it("passes scalar operands to every lane", function()
    local m = func(
      "%t = OpVectorTimesScalar %v3float %a %s \n %r = OpSelect %v3float %again %t %b \n OpReturnValue %r",
      { version = "1.4" }
    )
    assert.valid_with(m, { count = { ["OpFMul %float"] = 3, ["OpSelect %float %again"] = 3 } })
  end)

  it("splits comparisons, conversions and selects", function()
    local m = func [[
      %less = OpFOrdLessThan %v3bool %a %b
      %whole = OpConvertFToS %v3int %a
      %back = OpConvertSToF %v3float %whole
      %r = OpSelect %v3float %less %back %v3float_1
      OpReturnValue %r]]
    assert.valid_with(
      m,
      { count = { ["OpFOrdLessThan %bool"] = 3, ["OpConvertFToS %int"] = 3, ["OpSelect %float"] = 3 } }
    )
  end)

  it("dissolves shuffles, inserts and extracts", function()
    local m = func(
      [[
      %sum = OpFAdd %v3float %a %b
      %mixed = OpVectorShuffle %v3float %sum %b 2 0xFFFFFFFF 3
      %set = OpCompositeInsert %v3float %s %mixed 0
      %lane = OpCompositeExtract %float %set 0
      OpReturnValue %lane]],
      { returns = "%float" }
    )
    assert.valid_with(
      m,
      { has = "OpReturnValue %s", lacks = { "OpVectorShuffle", "OpCompositeInsert", "OpCompositeConstruct" } }
    )
  end)

  it("splits the phis of a loop", function()
    local m = func [[
      %entry = OpLabel
               OpBranch %loop
       %loop = OpLabel
          %p = OpPhi %v3float %a %entry %q %loop
          %q = OpPhi %v3float %b %entry %next %loop
       %next = OpFAdd %v3float %p %q
               OpLoopMerge %exit %loop None
               OpBranchConditional %again %loop %exit
       %exit = OpLabel
               OpReturnValue %p]]
    assert.valid_with(m, { count = { OpPhi = 6, ["OpPhi %float"] = 6, OpCompositeConstruct = 1 } })
  end)

  it("splits bitcasts between different numbers of lanes", function()
    local m = func(
      "%r = OpBitcast %v4uint %a \n %back = OpBitcast %v2double %r \n OpReturnValue %back",
      { params = "%a:%v2long", returns = "%v2double" }
    )
    assert.valid_with(m, { count = { ["OpBitcast %v2uint"] = 2, ["OpBitcast %double"] = 2, OpCompositeConstruct = 1 } })
  end)

  it("splits operations that return a struct of vectors", function()
    local m = func(
      [[
      %pair = OpIAddCarry %Pair %a %a
      %low = OpCompositeExtract %v2uint %pair 0
      %carry = OpCompositeExtract %uint %pair 1 1
      %r = OpCompositeInsert %v2uint %carry %low 0
      OpReturnValue %r]],
      { params = "%a:%v2uint", returns = "%v2uint", globals = "%Pair = OpTypeStruct %v2uint %v2uint" }
    )
    assert.valid_with(m, { lacks = "OpIAddCarry %Pair", count = { OpIAddCarry = 2, OpCompositeConstruct = 1 } })
  end)

  it("gives each lane its own pointer where a result goes to memory", function()
    local m = func [[
      %whole = OpVariable %ptr_Function_v3float Function
      %r = OpExtInst %v3float %glsl Modf %a %whole
      OpReturnValue %r]]
    assert.valid_with(m, { count = { Modf = 3, OpAccessChain = 3 } })
  end)

  it("keeps the meaning of OpenCL's select, which tests the highest bit of a lane", function()
    local m = support.kernel(
      "%r = OpExtInst %v2uint %opencl select %a %b %c \n OpReturnValue %r",
      { params = "%a:%v2uint %b:%v2uint %c:%v2uint", returns = "%v2uint" }
    )
    assert.valid_with(scalarized(m), { lacks = "select", count = { OpSLessThan = 2, OpSelect = 2 } })
  end)

  it("gives decorations and positions to every piece", function()
    local m = func("OpLine %file 7 1 \n %r = OpFMul %v3float %a %b \n OpNoLine \n OpReturnValue %r", {
      debug = '%file = OpString "a.frag"',
      decorations = "OpDecorate %r NoContraction",
    })
    assert.valid_with(m, { count = { NoContraction = 3 } })
    assert.equal(3, select(2, support.text(m):match("OpLine.-OpNoLine"):gsub("OpFMul", "")))
  end)

  it("lets -O remove the work of a dead lane", function()
    local m = support.func(
      [[
      %quotient = OpFDiv %v3float %a %b
      %root = OpExtInst %v3float %glsl Sqrt %quotient
      %r = OpVectorShuffle %v3float %root %b 0 4 5
      OpReturnValue %r]],
      VECTORS
    )
    m:run "--scalarize -O"
    assert.valid_with(m, { count = { OpFDiv = 1, ["OpFDiv %float"] = 1, Sqrt = 1 } })
  end)

  it("keeps each lane's value in the debug information", function()
    local m = support.glsl(
      [[#version 450
      layout(location = 0) in vec2 a;
      layout(location = 0) out float o;
      void main() { vec2 sum = a + a; o = sum.x / sum.y; }]],
      "frag",
      "-gV"
    )
    m:run "--promote-locals --scalarize"
    assert.valid_with(m, { lacks = { "OpCompositeConstruct", "OpUndef" }, count = { DebugValue = 2 } })
  end)

  it(
    "leaves what is not lane-wise",
    function()
      assert.is_false(
        support.func("%r = OpExtInst %v3float %glsl Cross %a %b \n OpReturnValue %r", VECTORS):scalarize()
      )
    end
  )

  describe("variable_index", function()
    local DYNAMIC = [[
      %lane = OpVectorExtractDynamic %float %a %i
      %r = OpVectorInsertDynamic %v3float %b %lane %i
      OpReturnValue %r]]

    it(
      "turns dynamic access into selects",
      function()
        assert.valid_with(
          func(DYNAMIC),
          { lacks = { "OpVectorExtractDynamic", "OpVectorInsertDynamic" }, count = { OpSelect = 5 } }
        )
      end
    )

    it(
      "can be turned off",
      function() assert.is_false(support.func(DYNAMIC, VECTORS):scalarize { variable_index = false }) end
    )
  end)

  describe("load_store", function()
    local function copy(access)
      return support.kernel(
        "%v = OpLoad %v4float %p $access \n OpStore %q %v $access \n OpReturn",
        { params = "%p:%ptr_CrossWorkgroup_v4float %q:%ptr_CrossWorkgroup_v4float", returns = "%void", access = access }
      )
    end

    it("is off by default", function() assert.is_false(copy("None"):scalarize()) end)

    it(
      "works out each piece's alignment",
      function()
        assert.valid_with(scalarized(copy "Aligned 16", { load_store = true }), {
          lacks = "OpCompositeConstruct",
          count = { ["Aligned 16"] = 2, ["Aligned 4"] = 4, ["Aligned 8"] = 2 },
        })
      end
    )

    it("moves whole fragments", function()
      local m = scalarized(copy "Aligned 16", { load_store = true, min_bits = 64 })
      assert.valid_with(m, { count = { ["OpLoad %v2float"] = 2, ["Aligned 16"] = 2, ["Aligned 8"] = 2 } })
    end)

    it("leaves volatile accesses", function() assert.is_false(copy("Volatile"):scalarize { load_store = true }) end)
  end)

  describe("min_bits", function()
    it("keeps narrow lanes packed, with a remainder", function()
      local m = func(
        "%r = OpFAdd %v3half %a %a \n OpReturnValue %r",
        { params = "%a:%v3half", returns = "%v3half" },
        { min_bits = 32 }
      )
      assert.valid_with(m, { count = { ["OpFAdd %v2half"] = 1, ["OpFAdd %half"] = 1 } })
    end)

    it("regroups lanes where the width changes", function()
      local m = func(
        "%narrow = OpFConvert %v4half %a \n %r = OpFNegate %v4half %narrow \n OpReturnValue %r",
        { params = "%a:%v4float", returns = "%v4half" },
        { min_bits = 32 }
      )
      assert.valid_with(m, { count = { ["OpFConvert %half"] = 4, ["OpFNegate %v2half"] = 2 } })
    end)

    it("serves sixteen lanes", function()
      local m = support.kernel(
        "%r = OpIMul %v16uchar %a %a \n OpReturnValue %r",
        { params = "%a:%v16uchar", returns = "%v16uchar", capabilities = "Vector16 Int8" }
      )
      assert.valid_with(scalarized(m, { min_bits = 32 }), { count = { ["OpIMul %v4uchar"] = 4 } })
    end)
  end)
end)

describe("scalarize with load_store", function()
  it("leaves the load that names an interpolated input before legalization", function()
    local m =
      support.shader("%v = OpLoad %v2float %in\n%c = OpExtInst %v2float %glsl InterpolateAtCentroid %v\nOpReturn", {
        model = "Fragment",
        capabilities = "InterpolationFunction",
        globals = "%in = OpVariable %ptr_Input_v2float Input",
      })
    assert.is_false(m:scalarize { load_store = true })
  end)

  it("splits a rounded conversion together with its store, and not without", function()
    local m = support.glsl(
      [[#version 460
      #extension GL_EXT_shader_explicit_arithmetic_types : require
      layout(binding = 0) buffer B { vec3 wide; f16vec3 narrow; };
      void main() { narrow = f16vec3(wide); }]],
      "comp",
      "--target-env vulkan1.1"
    )
    m:add_capability "Float16"
    m:instructions "OpFConvert"():decorate("FPRoundingMode", "RTZ")
    local before = m:clone()
    assert.is_false(m:scalarize())
    assert.is_true(m:scalarize { load_store = true })
    assert.valid_with(m, { env = "vulkan1.1", count = { OpFConvert = 3, RTZ = 3, OpStore = 3 } })
    assert(require("spvopt").compare(before, m))
  end)
end)
