local spv = require "spvopt"
local support = require "spec.support"

local function sample() return support.shader "OpBranch %next \n %next = OpLabel \n OpReturn" end

describe("a module", function()
  it("is saved and loaded", function()
    local m, path = sample(), support.path "a.spv"
    assert.equal(#m:binary(), m:save(path))
    assert.equal(m:binary(), spv.load(path):binary())
    assert.equal(path, spv.load(path):clone().path)
    assert.is_nil(m.path)
  end)

  it("knows its size", function()
    local m = sample()
    m:strip_debug()
    assert.same({ bytes = #m:binary(), instructions = 12, blocks = 2, functions = 1 }, m:size())
  end)

  it("is independent of its clone", function()
    local m = sample()
    local copy, binary = m:clone(), m:binary()
    m:strip_debug()
    m:close()
    assert.equal(binary, copy:binary())
  end)

  it("is closed by <close>, and then raises", function()
    local m = sample()
    do
      local _ <close> = m
    end
    m:close()
    support.raises("the module is closed", m.binary, m)
    support.raises("the module is closed", m.run, m, "--null")
  end)

  it("cannot be closed, written or optimized from a rule, and works on after that", function()
    for _, method in ipairs { "close", "binary", "strip_debug" } do
      local m = support.func "%sum = OpIAdd %int %x %y \n OpReturnValue %sum"
      local rules = spv.rules { { "IAdd(x, y) => x", where = function() return m[method](m) end } }
      support.raises("a rule's callback cannot", m.run, m, rules)
      assert.is_true(m:strip_debug())
      assert.valid_with(m, { has = "OpIAdd" })
    end
  end)

  it("raises in the coroutine that uses it", function()
    local m = sample()
    local ok, message = coroutine.resume(coroutine.create(m.options), m, { target_env = "metal" })
    assert.is_false(ok)
    assert.matches("unknown target environment 'metal'", message)
  end)

  it("hands over its warnings once", function()
    local m = sample()
    m:warn "careful"
    assert.same({ { "careful" }, {} }, { m:warnings(), m:warnings() })
  end)

  it("starts with what its models need", function()
    local kernel = spv.new { version = "1.2", addressing = "Physical64", memory = "OpenCL" }
    assert.equal("OpCapability Kernel\nOpCapability Addresses\nOpMemoryModel Physical64 OpenCL\n", support.text(kernel))
    assert.equal("1.2", kernel.version)
    assert.matches("SPV_KHR_vulkan_memory_model", spv.new({ memory = "Vulkan" }):text())
    support.raises("did you mean 'GLSL450'?", spv.new, { memory = "glsl450" })
    support.raises("1.0 to 1.6", spv.new, { version = "2.0" })
  end)
end)
