local support = require "spec.support"

--- The capabilities and extensions that are left, in order of name.
local function trimmed(body, parts)
  local m = support.shader(body .. "\nOpReturn", parts)
  m:trim_capabilities()
  assert.valid(m)
  assert.is_false(m:trim_capabilities())
  local names = {}
  for opcode, name in support.text(m):gmatch '(Op%a+) "?([%w_]+)' do
    if opcode == "OpCapability" or opcode == "OpExtension" then names[#names + 1] = name end
  end
  table.sort(names)
  return table.concat(names, " ")
end

describe("trim_capabilities", function()
  it("drops what is unused with its extension, and keeps what it cannot judge", function()
    local parts = { capabilities = "Int64 ShaderClockKHR SampleRateShading", extensions = "SPV_KHR_shader_clock" }
    assert.equal("SampleRateShading Shader", trimmed("", parts))
    assert.equal(
      "Int64 SPV_KHR_shader_clock SampleRateShading Shader ShaderClockKHR",
      trimmed("%now = OpReadClockKHR %ulong %uint_3", parts)
    )
  end)

  it("judges group operations by their operand", function()
    local parts = { capabilities = "GroupNonUniformArithmetic GroupNonUniformClustered" }
    assert.equal(
      "GroupNonUniformArithmetic Shader",
      trimmed("%r = OpGroupNonUniformIAdd %int %uint_3 Reduce %int_1", parts)
    )
    assert.equal(
      "GroupNonUniformClustered Shader",
      trimmed("%r = OpGroupNonUniformIAdd %int %uint_3 ClusteredReduce %int_1 %uint_2", parts)
    )
  end)

  it("declares a needed capability that only a dropped one implied", function()
    local body = "%r = OpGroupNonUniformElect %bool %uint_3"
    assert.equal("GroupNonUniform Shader", trimmed(body, { capabilities = "GroupNonUniformVote" }))
  end)

  it("judges 16-bit storage by storage class, and its extension by the module's version", function()
    local parts = {
      capabilities = "StorageInputOutput16 StoragePushConstant16 UniformAndStorageBuffer16BitAccess",
      extensions = "SPV_KHR_16bit_storage",
      decorations = "OpDecorate %s BufferBlock\nOpMemberDecorate %s 0 Offset 0",
      globals = "%s = OpTypeStruct %half\n%v = OpVariable %ptr_Uniform_s Uniform",
    }
    assert.equal("Float16 Shader StorageBuffer16BitAccess", trimmed("", parts))
    parts.version = "1.0"
    assert.equal("Float16 SPV_KHR_16bit_storage Shader StorageBuffer16BitAccess", trimmed("", parts))
  end)

  it("keeps primitive culling unless the ray flags are known not to ask for it", function()
    local body = "%%a = OpLoad %%scene %%top\n"
      .. "OpRayQueryInitializeKHR %%q %%a %s %%uint_1 %%v3float_0 %%float_0 %%v3float_1 %%float_1"
    local parts = {
      capabilities = "RayQueryKHR RayTraversalPrimitiveCullingKHR",
      extensions = "SPV_KHR_ray_query",
      globals = [[%scene = OpTypeAccelerationStructureKHR
                  %query = OpTypeRayQueryKHR
                  %top = OpVariable %ptr_UniformConstant_scene UniformConstant
                  %q = OpVariable %ptr_Private_query Private]],
    }
    assert.matches("RayTraversalPrimitiveCullingKHR", trimmed(body:format "%uint_256", parts))
    assert.equal("RayQueryKHR SPV_KHR_ray_query Shader", trimmed(body:format "%uint_1", parts))
  end)

  it(
    "leaves a library alone",
    function() assert.is_false(support.func("OpReturnValue %x", { capabilities = "Int64" }):trim_capabilities()) end
  )
end)
