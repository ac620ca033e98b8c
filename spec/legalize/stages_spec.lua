local support = require "spec.support"

describe("replace_invalid_opcode", function()
  local function deriving(parts)
    return support.shader("%d = OpDPdx %v2float %v2float_1\n%r = OpFNegate %v2float %d\nOpReturn", parts)
  end

  it("puts a placeholder for a derivative in a vertex shader, and warns", function()
    local m = deriving { model = "Vertex" }
    assert.is_true(m:replace_invalid_opcode())
    assert.valid_with(m, { lacks = "OpDPdx" })
    assert.truthy(m:binary():find(string.pack("=I4", 0xDEADBEEF), 1, true))
    assert.matches("removed OpDPdx, which the Vertex stage does not have", m:warnings()[1], 1, true)
  end)

  it("leaves stages with derivatives, and libraries, alone", function()
    assert.is_false(deriving({ model = "Fragment" }):replace_invalid_opcode())
    assert.is_false(deriving({ model = "Vertex", capabilities = "Linkage" }):replace_invalid_opcode())
    local quads = deriving {
      capabilities = "ComputeDerivativeGroupQuadsKHR",
      extensions = "SPV_KHR_compute_shader_derivatives",
      modes = "OpExecutionMode %main DerivativeGroupQuadsKHR",
    }
    assert.is_false(quads:replace_invalid_opcode())
  end)

  it("drops a vertex shader's barrier only for targets before 1.3", function()
    local function barrier()
      return support.shader("OpControlBarrier %uint_3 %uint_3 %uint_0\nOpReturn", { model = "Vertex", version = "1.0" })
    end
    assert.is_true(barrier():run "--target-env=vulkan1.0 --replace-invalid-opcode")
    assert.is_false(barrier():run "--target-env=spv1.3 --replace-invalid-opcode")
  end)
end)

describe("spread_volatile_semantics", function()
  local function reading(parts)
    parts.model, parts.version = parts.model or "RayGenerationKHR", "1.5"
    parts.capabilities = "RayTracingKHR GroupNonUniform " .. (parts.memory and "VulkanMemoryModel" or "")
    parts.extensions = "SPV_KHR_ray_tracing"
    parts.decorations = "OpDecorate %size BuiltIn SubgroupSize"
    parts.globals = "%size = OpVariable %ptr_Input_uint Input"
    return support.shader("%n = OpLoad %uint %size\nOpReturn", parts)
  end

  it("decorates the variable, or under the Vulkan memory model marks the loads", function()
    local old, new = reading {}, reading { memory = "Logical Vulkan" }
    assert.is_true(old:spread_volatile_semantics())
    assert.valid_with(old, { has = "OpDecorate %size Volatile" })
    assert.is_true(new:spread_volatile_semantics())
    assert.valid_with(new, { has = "OpLoad %uint %size Volatile", count = { Volatile = 1 } })
    assert.is_false(old:spread_volatile_semantics() or new:spread_volatile_semantics())
  end)

  it(
    "leaves other stages alone",
    function() assert.is_false(reading({ model = "GLCompute" }):spread_volatile_semantics()) end
  )

  it("refuses a variable that another entry point must not see as volatile", function()
    local m = reading { interface = '%size\nOpEntryPoint Vertex %main "plain" %size' }
    support.raises("must not be for 'plain'", m.spread_volatile_semantics, m)
  end)

  it("marks HelperInvocation from 1.6", function()
    for version, changes in pairs { ["1.5"] = false, ["1.6"] = true } do
      local m = support.shader("%h = OpLoad %bool %helper\nOpReturn", {
        model = "Fragment",
        version = version,
        decorations = "OpDecorate %helper BuiltIn HelperInvocation",
        globals = "%helper = OpVariable %ptr_Input_bool Input",
      })
      assert.equal(changes, m:spread_volatile_semantics())
    end
  end)
end)

describe("fix_opextinst_opcodes", function()
  local function referring(opcode, operand)
    return support.shader("OpReturn", {
      extensions = "SPV_KHR_non_semantic_info SPV_KHR_relaxed_extended_instruction",
      imports = '%set = OpExtInstImport "NonSemantic.Example"',
      globals = ("%%a = %s %%void %%set 1 %s\n%%b = OpExtInst %%void %%set 2 %%a"):format(opcode, operand),
    })
  end

  it("drops the opcode and its extension where nothing refers forward", function()
    local m = referring("OpExtInstWithForwardRefsKHR", "%int_1")
    assert.is_true(m:fix_opextinst_opcodes())
    assert.valid_with(m, { lacks = { "OpExtInstWithForwardRefsKHR", "SPV_KHR_relaxed_extended_instruction" } })
  end)

  it("gives them to an instruction that does", function()
    local m = referring("OpExtInst", "%b")
    m:fix_opextinst_opcodes()
    assert.valid_with(m, { has = { "%a = OpExtInstWithForwardRefsKHR", "SPV_KHR_relaxed_extended_instruction" } })
  end)
end)
