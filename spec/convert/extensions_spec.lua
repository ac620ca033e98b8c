local spv = require "spvopt"
local support = require "spec.support"

local function amd(source, stage)
  local header = [[#version 460
    #extension GL_AMD_shader_trinary_minmax : require
    #extension GL_AMD_gcn_shader : require
    #extension GL_AMD_shader_ballot : require
    #extension GL_ARB_gpu_shader_int64 : require
  ]]
  local m = support.glsl(header .. source, stage)
  assert.is_true(m:amd_ext_to_khr())
  assert.valid_with(m, { env = "vulkan1.1" })
  assert.falsy(support.text(m):find "SPV_AMD")
  assert.equal("1.3", m.version)
  return m
end

describe("amd_ext_to_khr", function()
  it("computes minima, maxima and medians of three", function()
    local m = amd [[
      layout(binding = 0) buffer B { int x, y, z; };
      void main() { ivec3 r = ivec3(min3(x, y, z), mid3(x, y, z), max3(x, y, z)); x = r.x; y = r.y; z = r.z; }]]
    for _, order in ipairs { { 1, 2, 3 }, { 1, 3, 2 }, { 2, 1, 3 }, { 2, 3, 1 }, { 3, 1, 2 }, { 3, 2, 1 } } do
      assert.same({ 1, 2, 3 }, m:execute({ buffers = { [0] = order } }).buffers[0])
    end
  end)

  it("finds a cube's face, and the place on it, as Vulkan's table has them", function()
    local m = amd [[
      layout(binding = 0) buffer B { ivec3 v; };
      void main() { v = ivec3(cubeFaceIndexAMD(vec3(v)), 8 * cubeFaceCoordAMD(vec3(v))); }]]
    for direction, expected in pairs {
      [{ 4, 1, 2 }] = { 0, 2, 3 },
      [{ -4, 1, 2 }] = { 1, 6, 3 },
      [{ 1, 4, 2 }] = { 2, 5, 6 },
      [{ 1, -4, 2 }] = { 3, 5, 2 },
      [{ 1, 2, 4 }] = { 4, 5, 2 },
      [{ 1, 2, -4 }] = { 5, 3, 2 },
    } do
      assert.same(expected, m:execute({ buffers = { [0] = direction } }).buffers[0])
    end
  end)

  it("adds the inputs and capabilities that ballots and clocks need", function()
    local m = amd(
      [[
      layout(location = 0) out vec2 colour;
      void main() {
        colour = swizzleInvocationsAMD(gl_FragCoord.xy, uvec4(1, 0, 3, 2)) + swizzleInvocationsMaskedAMD(1.0, uvec3(1));
        colour += writeInvocationAMD(colour, vec2(1), mbcntAMD(timeAMD())) + addInvocationsNonUniformAMD(colour);
      }]],
      "frag"
    )
    assert.valid_with(
      m,
      { has = { "SubgroupLtMask", "OpReadClockKHR", "OpGroupNonUniformFAdd" }, count = { Flat = 2 } }
    )
  end)

  it(
    "leaves other modules, and their version",
    function() assert.is_false(support.func("OpReturnValue %x", { version = "1.0" }):amd_ext_to_khr()) end
  )
end)

describe("modify_maximal_reconvergence", function()
  it("adds the mode once, and removes it with its extension", function()
    support.need_recent_tools()
    local m = support.shader "OpReturn"
    assert.is_true(m:modify_maximal_reconvergence "add")
    assert.is_false(m:modify_maximal_reconvergence "add")
    assert.valid_with(m, { has = "SPV_KHR_maximal_reconvergence", count = { MaximallyReconvergesKHR = 1 } })
    assert.is_true(m:modify_maximal_reconvergence "remove")
    assert.valid_with(m, { lacks = { "SPV_KHR_maximal_reconvergence", "MaximallyReconvergesKHR" } })
  end)

  it("refuses a ray tracing instruction in a callee", function()
    local source = [[#version 460
      #extension GL_EXT_ray_tracing : require
      void report() { reportIntersectionEXT(1, 0); }
      void main() { report(); }]]
    local m = support.glsl(source, "rint", "--target-env vulkan1.2")
    support.raises("forbids OpReportIntersectionKHR, as in 'main'", m.modify_maximal_reconvergence, m, "add")
    assert.is_false(m:has_extension "SPV_KHR_maximal_reconvergence")
  end)

  it("refuses the control flow that the mode forbids", function()
    local SELECTION = [[
      OpSelectionMerge %merge None
      OpBranchConditional %true %left $right
      %left = OpLabel
      OpBranch %join
      %right = OpLabel
      OpBranch %join
      %join = OpLabel
      OpBranch %merge
      %merge = OpLabel
      OpReturn]]
    for right, reason in pairs { ["%%left"] = "equal targets", ["%%right"] = "paths that meet" } do
      local m = support.shader((SELECTION:gsub("%$right", right)))
      support.raises(reason, m.modify_maximal_reconvergence, m, "add")
    end
  end)
end)

describe("strength_reduction", function()
  it("shifts for a power of two on either side, and for nothing else", function()
    local m = support.func(
      [[
      %a = OpIMul %int %int_8 %x
      %b = OpIMul %int %a %int_n2147483648
      %c = OpIMul %int %y %int_6
      %d = OpIMul %int %c %special
      %r = OpIAdd %int %b %d
      OpReturnValue %r]],
      { globals = "%special = OpSpecConstant %int 4" }
    )
    local before = m:clone()
    assert.is_true(m:strength_reduction())
    assert.valid_with(m, { has = { "%int %x %uint_3", "%int %a %uint_31" }, count = { OpIMul = 2 } })
    assert(spv.compare(before, m))
  end)
end)
