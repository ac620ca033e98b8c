local support = require "spec.support"

local PRINTS = [[#version 450
#extension GL_EXT_debug_printf : require
layout(binding = 0) buffer Data { float value; };
void main() { float doubled = value * 2; debugPrintfEXT("now %f", doubled); value = doubled; }]]

describe("strip_debug", function()
  it("removes names, sources and lines, and keeps the format of a DebugPrintf", function()
    local m = support.glsl(PRINTS, "comp", "-g")
    assert.is_true(m:strip_debug())
    assert.valid_with(m, {
      has = { '"now %f"', "SPV_KHR_non_semantic_info" },
      lacks = { "OpName", "OpMemberName", "OpSource", "OpLine", "OpModuleProcessed" },
      count = { OpString = 1 },
    })
    assert.is_false(m:strip_debug())
  end)

  it("removes the debug-info set, and the extension once nothing needs it", function()
    local m = support.glsl("#version 450\nshared int n; void main() { int i = n; n = i + 1; }", "comp", "-gVS")
    assert.is_true(m:strip_debug())
    assert.valid_with(m, { has = "OpIAdd", lacks = { "OpExtInst", "OpString", "OpExtension" } })
  end)
end)

describe("strip_nonsemantic", function()
  it("removes prints and shader debug information, and keeps names and lines", function()
    support.need_recent_tools() -- An older glslang emits OpLine beside its debug information.
    for _, flags in ipairs { "-g", "-gV" } do
      local m = support.glsl(PRINTS, "comp", flags)
      assert.is_true(m:strip_nonsemantic())
      assert.valid_with(m, { has = "OpMemberName", lacks = { "OpExtInst", "OpExtension" } })
      assert.equal(flags == "-g", support.count(m, "OpLine") > 0)
      assert.is_false(m:strip_reflect())
    end
  end)

  local function reflected(extra)
    return support.shader("OpReturn", {
      extensions = "SPV_GOOGLE_hlsl_functionality1 SPV_GOOGLE_decorate_string SPV_GOOGLE_user_type",
      capabilities = extra and "FPGAMemoryAttributesINTEL",
      decorations = [[OpDecorateString %v UserSemantic "COLOR"
                      OpDecorateString %v UserTypeGOOGLE "float"
                      OpMemberDecorateString %s 0 UserSemantic "X"
                      ]] .. (extra or ""),
      globals = "%s = OpTypeStruct %float\n%v = OpVariable %ptr_Private_s Private",
    })
  end

  it("removes reflection decorations with their extensions", function()
    local m = reflected()
    assert.is_true(m:strip_reflect())
    assert.valid_with(m, { lacks = { "OpDecorateString", "OpMemberDecorateString", "OpExtension" } })
  end)

  it("keeps the extension for string decorations while another one is left", function()
    local m = reflected 'OpDecorateString %v MemoryINTEL "MLAB"'
    assert.is_true(m:strip_nonsemantic())
    assert.equal(1, support.count(m, "OpDecorateString"))
    assert.equal(1, support.count(m, "SPV_GOOGLE_decorate_string"))
  end)
end)

describe("remove_dont_inline", function()
  it("clears that bit alone, and inlines nothing", function()
    local m = support.func("%r = OpFunctionCall %int %g %x %y %again\nOpReturnValue %r", {
      functions = [[%g = OpFunction %int DontInline|Pure %f_type
                    %a = OpFunctionParameter %int
                    %b = OpFunctionParameter %int
                    %c = OpFunctionParameter %bool
                    %start = OpLabel
                    OpReturnValue %a
                    OpFunctionEnd]],
    })
    assert.is_true(m:remove_dont_inline())
    assert.valid_with(m, { has = { "OpFunction %int Pure", "OpFunctionCall" }, lacks = "DontInline" })
    assert.is_false(m:remove_dont_inline())
  end)
end)
