local spv = require "spvopt"
local support = require "spec.support"

local function glsl(source, stage, flags)
  local m = support.glsl("#version 460\n" .. source, stage, flags or "--target-env vulkan1.1")
  support.need_recent_tools()
  return m
end

describe("upgrade_memory_model", function()
  it("drops a barrier of an invocation with itself", function()
    local m = support.shader "OpMemoryBarrier %uint_4 %uint_72\nOpMemoryBarrier %uint_2 %uint_72\nOpReturn"
    assert.is_true(m:upgrade_memory_model())
    assert.valid_with(m, { has = "OpMemoryBarrier %uint_2", count = { OpMemoryBarrier = 1 } })
  end)

  local function upgraded(...)
    local m = glsl(...)
    assert.is_true(m:upgrade_memory_model())
    assert.valid_with(m, { has = "OpMemoryModel Logical Vulkan", lacks = "Coherent", env = "vulkan1.1" })
    assert.is_false(m:upgrade_memory_model())
    return m
  end

  it("marks the accesses to a coherent member and to shared memory, and no others", function()
    local m = upgraded [[
      layout(binding = 0) buffer B { coherent int a; int b; };
      shared int s;
      void main() { s = a; b = s; }]]
    assert.valid_with(m, {
      has = { "MakePointerVisible|NonPrivatePointer %uint_5", "MakePointerAvailable|NonPrivatePointer %uint_2" },
      count = { NonPrivatePointer = 3 },
    })
  end)

  it("follows an image through a parameter", function()
    local m = upgraded [[
      layout(binding = 0, r32i) coherent volatile uniform iimage2D image;
      layout(binding = 1) coherent volatile writeonly uniform iimage2D target;
      void put(coherent volatile writeonly iimage2D to) { imageStore(to, ivec2(0), ivec4(1)); }
      void main() { put(target); imageAtomicAdd(image, ivec2(0), 1); }]]
    assert.valid_with(
      m,
      { has = { "MakeTexelAvailable|NonPrivateTexel|VolatileTexel %uint_5", "%uint_5 %uint_32768" } }
    )
  end)

  it("makes a tessellation barrier cover the outputs", function()
    local m = upgraded("layout(vertices = 3) out; void main() { gl_TessLevelOuter[0] = 1; barrier(); }", "tesc")
    assert.valid_with(m, { has = "OpControlBarrier %uint_2 %uint_2 %uint_4104" })
  end)

  it("marks the store that Modf hides", function()
    local m = support.shader("%f = OpExtInst %float %glsl Modf %float_2 %shared \n OpReturn", {
      globals = "%shared = OpVariable %ptr_Workgroup_float Workgroup",
    })
    m:upgrade_memory_model()
    assert.valid_with(m, { has = { "ModfStruct", "MakePointerAvailable" } })
  end)

  it("raises the version only for a target that allows it", function()
    local m = support.shader("OpReturn", { version = "1.0" })
    support.raises("needs SPIR-V 1.3", m.upgrade_memory_model, m)
    m:run "--target-env=vulkan1.1 --upgrade-memory-model"
    assert.equal("1.3", m.version)
  end)
end)

describe("convert_to_untyped", function()
  local SOURCE = [[
    layout(binding = 0) buffer B { layout(row_major) mat2 m; float rest[]; };
    void main() { float local[2]; local[rest.length() & 1] = m[1][0]; rest[0] = local[0]; }]]

  it("converts buffers, old or new, and leaves locals", function()
    for _, env in ipairs { "vulkan1.0", "vulkan1.2" } do
      local m = glsl(SOURCE, "comp", "--target-env " .. env)
      assert.is_true(m:convert_to_untyped())
      assert.valid_with(m, {
        has = { "OpUntypedVariableKHR", "OpUntypedArrayLengthKHR", "OpUntypedAccessChainKHR", "OpTypePointer Function" },
        lacks = { "OpTypePointer StorageBuffer", "OpTypePointer Uniform" },
        env = env,
      })
      assert.is_false(m:convert_to_untyped())
    end
  end)

  local BLOCK = {
    globals = "%B = OpTypeStruct %mat2v2float %v2float \n %b = OpVariable %ptr_StorageBuffer_B StorageBuffer",
    decorations = [[
      OpDecorate %b DescriptorSet 0
      OpDecorate %b Binding 0
      OpDecorate %B Block
      OpMemberDecorate %B 0 Offset 0
      OpMemberDecorate %B 0 RowMajor
      OpMemberDecorate %B 0 MatrixStride 8
      OpMemberDecorate %B 1 Offset 16]],
  }

  it("splits a copy, and reaches a column from the struct that states its layout", function()
    support.need_recent_tools()
    local m = support.shader(
      [[
      %matrix = OpAccessChain %ptr_StorageBuffer_mat2v2float %b %int_0
      %column = OpAccessChain %ptr_StorageBuffer_v2float %matrix %int_1
      %vector = OpAccessChain %ptr_StorageBuffer_v2float %b %int_1
      OpCopyMemory %vector %column Volatile
      OpReturn]],
      BLOCK
    )
    m:convert_to_untyped()
    assert.valid_with(
      m,
      { has = { "%B %b %int_0 %int_1", "OpLoad %v2float %column Volatile" }, lacks = "OpCopyMemory" }
    )
  end)

  it("leaves a kernel", function() assert.is_false(support.kernel("OpReturnValue %x"):convert_to_untyped()) end)

  it("stores what Modf wrote through a typed pointer", function()
    support.need_recent_tools()
    local m = support.shader(
      [[%whole = OpAccessChain %ptr_StorageBuffer_v2float %b %int_1
      %x = OpLoad %v2float %whole
      %fraction = OpExtInst %v2float %glsl Modf %x %whole
      OpReturn]],
      BLOCK
    )
    local before = m:clone()
    assert.is_true(m:convert_to_untyped())
    assert.valid_with(m, { has = { "ModfStruct %x", "OpStore %whole" } })
    assert(require("spvopt").compare(before, m))
  end)

  it("leaves a module that stores a rounded conversion", function()
    local m = glsl [[#extension GL_EXT_shader_16bit_storage : require
      layout(binding = 0) buffer B { float wide; float16_t narrow; };
      void main() { narrow = float16_t(wide); }]]
    m:instructions "OpFConvert"():decorate("FPRoundingMode", "RTZ")
    assert.is_false(m:convert_to_untyped())
  end)
end)

describe("graphics_robust_access", function()
  it("keeps any index within fixed and run-time lengths", function()
    local m = glsl [[
      layout(binding = 0) buffer In { int i; int fixed_[3]; int rest[]; };
      layout(binding = 1) buffer Out { int a, b; };
      void main() { a = fixed_[i]; b = rest[i]; }]]
    assert.is_true(m:graphics_robust_access())
    assert.valid(m)
    for index, expected in pairs { [-5] = { 10, 20 }, [1] = { 11, 21 }, [2] = { 12, 21 }, [1 << 30] = { 12, 21 } } do
      local buffers = { [0] = { index, { 10, 11, 12 }, { 20, 21 } }, { 0, 0 } }
      assert.same(expected, m:execute({ buffers = buffers }).buffers[1])
    end
  end)

  it("clamps a constant in place, and a narrow index to what it can hold", function()
    local m = support.func(
      [[
      %v = OpVariable %ptr_Function_arr_int_uint_300 Function
      %a = OpAccessChain %ptr_Function_int %v %int_400
      %b = OpAccessChain %ptr_Function_int %v %narrow
      OpReturnValue %int_0]],
      { params = "%narrow:%char" }
    )
    m:graphics_robust_access()
    assert.valid_with(m, { has = { "%v %int_299", "%char_0 %char_127" }, count = { SClamp = 1 } })
  end)

  it("clamps texel coordinates and samples", function()
    local m = glsl [[
      layout(binding = 0, r32i) uniform iimageCubeArray cubes;
      layout(binding = 1, r32i) uniform iimage2DMS samples;
      void main() { imageAtomicAdd(cubes, ivec3(7), 1); imageAtomicAdd(samples, ivec2(7), 9, 1); }]]
    m:graphics_robust_access()
    assert.valid_with(m, { has = { "OpImageQuerySamples", "%int_1 %int_1 %int_6" }, count = { SClamp = 3 } })
  end)

  it("refuses what it cannot make safe, and changes nothing", function()
    for reason, m in pairs {
      ["not a shader"] = support.kernel "OpReturnValue %x",
      ["variable pointers"] = support.func("OpReturnValue %x", { capabilities = "VariablePointers" }),
    } do
      local before = m:binary()
      support.raises(reason, m.graphics_robust_access, m)
      assert.equal(before, spv.parse(m:binary()):binary())
    end
  end)
end)
