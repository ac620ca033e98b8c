local support = require "spec.support"

describe("the specs' helpers", function()
  local SUM = "%sum = OpIAdd %int %x $y \n OpReturnValue %sum"

  it("wrap a body in a function, declaring the names that it uses", function()
    local m = support.func(SUM, { y = "%int_n7" })
    assert.valid_with(m, { has = { "%sum = OpIAdd %int %x %int_n7", "OpConstant %int -7" }, lacks = "OpISub" })
  end)

  it("wrap a kernel", function() assert.valid_with(support.kernel(SUM, { y = "%y" }), { has = "OpTypeInt 32 0" }) end)

  it("wrap a shader, with its interface", function()
    local m = support.shader("OpStore %color %v4float_0_5 \n OpReturn", {
      model = "Fragment",
      decorations = "OpDecorate %color Location 0",
      globals = "%color = OpVariable %ptr_Output_v4float Output",
    })
    assert.valid_with(m, { has = 'OpEntryPoint Fragment %main "main" %color', env = "vulkan1.1" })
  end)

  it("compile GLSL", function() assert.valid(support.glsl "#version 450\nvoid main() {}") end)

  it("match whole words, and fail when they should", function()
    local m = support.func(SUM, { y = "%int_12" })
    assert.equal(0, support.count(m, "%int_1"))
    support.raises("expected 'OpISub'", function() assert.valid_with(m, { has = "OpISub" }) end)
    support.raises("expected no 'OpIAdd'", function() assert.valid_with(m, { lacks = "OpIAdd" }) end)
    support.raises("unknown expectation 'lack'", function() assert.valid_with(m, { lack = "OpIAdd" }) end)
    support.raises("unknown opcode 'OpIadd'", function() assert.valid_with(m, { lacks = "OpIadd" }) end)
    support.need_recent_tools()
    support.raises("spirv-val", function() assert.valid_with(m, { env = "vulkan1.1" }) end)
  end)

  it("skip a spec visibly, or fail it where skips are forbidden", function()
    local spec = 'local s = require "spec.support" it("x", function() s.need "no-such-tool" error "went on" end)'
    local cpath = "--cpath=" .. support.command:gsub("spvopt$", "lib/?.so")
    local line = ("%s %s"):format(
      support.quote { "LD_PRELOAD=" .. (os.getenv "LD_PRELOAD" or ""), "lua5.4", "spec/run.lua", cpath },
      support.quote { support.write(support.path "skip_spec.lua", spec) }
    )
    assert.matches("0 errors / 1 pending", support.shell("env -u SPVOPT_NO_SKIPS " .. line).out)
    assert.matches("1 error / 0 pending", support.shell("env SPVOPT_NO_SKIPS=1 " .. line).out)
  end)

  it("run the command", function()
    local binary = support.func(SUM, { y = "%y" }):binary()
    assert.same({ status = 0, out = binary, err = "" }, support.spvopt({ "--null", "-", "-o", "-" }, binary))
  end)
end)
