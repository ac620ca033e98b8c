local support = require "spec.support"

local BUFFER = "#version 450\nlayout(binding = 0) buffer Data { uint v[]; };\n"

local function with_callee(body, callee, parts)
  parts = parts or {}
  parts.globals = "%g_type = OpTypeFunction %int %int\n" .. (parts.globals or "")
  parts.functions = ("%%g = OpFunction %%int %s %%g_type\n%%a = OpFunctionParameter %%int\n%%g_entry = OpLabel\n%s\n%s"):format(
    parts.control or "None",
    callee,
    "OpFunctionEnd"
  )
  return support.func(body, parts)
end

local CALL = "%r = OpFunctionCall %int %g %x\nOpReturnValue %r"

local KILL_IN_CONTINUE = [[
  #version 450
  layout(location = 0) in float limit;
  layout(location = 0) out float colour;
  float next(float t) { if (t > 8) discard; return t + 1; }
  void main() { for (float t = 0; t < limit; t = next(t)) colour += t; }]]

--- Functions f0 to f<depth>, each calling the one before it twice.
local function doubling_tree(depth, leaf, flags)
  local source = BUFFER .. ("uint f0(uint x) { return %s; }\n"):format(leaf or "v[x]")
  for i = 1, depth do
    source = source .. ("uint f%d(uint x) { return f%d(f%d(x)); }\n"):format(i, i - 1, i - 1)
  end
  return support.glsl(source .. ("void main() { v[0] = f%d(v[1]); }"):format(depth), "comp", flags)
end

describe("inline_entry_points_exhaustive", function()
  it("replaces a call, and keeps the callee", function()
    local m = with_callee(CALL, "%b = OpIMul %int %a %a\nOpReturnValue %b")
    assert.is_true(m:inline_entry_points_exhaustive())
    assert.valid_with(m, { has = "OpIMul %int %x %x", lacks = "OpFunctionCall", count = { OpFunction = 2 } })
  end)

  it("leaves DontInline and recursive callees", function()
    assert.is_false(with_callee(CALL, "OpReturnValue %a", { control = "DontInline" }):inline_entry_points_exhaustive())
    assert.is_false(
      with_callee(CALL, "%b = OpFunctionCall %int %g %a\nOpReturnValue %b"):inline_entry_points_exhaustive()
    )
  end)

  it("runs an initializer at each call, also in a loop of one block", function()
    local m = with_callee(
      [[
           OpBranch %loop
   %loop = OpLabel
      %r = OpFunctionCall %int %g %x
           OpLoopMerge %exit %loop None
           OpBranchConditional %again %loop %exit
   %exit = OpLabel
           OpReturnValue %r]],
      "%v = OpVariable %ptr_Function_int Function %int_7\nOpBranch %on\n%on = OpLabel\n%b = OpLoad %int %v\nOpReturnValue %b"
    )
    assert.is_true(m:inline_entry_points_exhaustive())
    assert.valid_with(m, { count = { OpStore = 1, ["Function %int_7"] = 1 }, lacks = "OpLoopMerge %exit %loop" })
  end)

  it("drops what follows a callee that never returns", function()
    local m = with_callee(CALL, "OpKill")
    assert.is_true(m:inline_entry_points_exhaustive())
    assert.valid_with(m, { lacks = "OpReturnValue" })
  end)

  it("brings no kill into a continue construct until it is wrapped", function()
    local m = support.glsl(KILL_IN_CONTINUE, "frag")
    assert.is_false(m:inline_entry_points_exhaustive())
    assert.is_true(m:wrap_opkill())
    assert.is_false(m:wrap_opkill())
    assert.is_true(m:inline_entry_points_exhaustive())
    assert.valid_with(m, { lacks = "OpFunctionCall %float", count = { OpKill = 1 } })
  end)

  it("gives a ByVal parameter its own copy", function()
    local m = support.kernel(
      [[%v = OpVariable %ptr_Function_int Function %int_1
        %r = OpFunctionCall %void %g %v
        %w = OpLoad %int %v
        OpReturnValue %w]],
      {
        globals = "%g_type = OpTypeFunction %void %ptr_Function_int",
        decorations = "OpDecorate %a FuncParamAttr ByVal",
        functions = [[%g = OpFunction %void None %g_type
          %a = OpFunctionParameter %ptr_Function_int
          %g_entry = OpLabel
          OpStore %a %int_2
          OpReturn
          OpFunctionEnd]],
      }
    )
    assert.is_true(m:inline_entry_points_exhaustive())
    assert.valid_with(m, { has = "OpLoad %int %v OpStore", lacks = "OpStore %v" })
  end)

  it("stops at its limit, and says so", function()
    local m = doubling_tree(40)
    assert.is_true(m:inline_entry_points_exhaustive())
    assert.is_true(m:verify())
    assert.matches("limit", m:warnings()[1])
  end)
end)

describe("inline_entry_points_opaque", function()
  it("inlines only the calls that pass a sampler", function()
    local m = support.glsl(
      [[
      #version 450
      layout(binding = 0) uniform sampler2D map;
      layout(location = 0) out vec4 colour;
      vec4 look(sampler2D s) { return texture(s, vec2(0)); }
      float level() { return 2; }
      void main() { colour = look(map) * level(); }]],
      "frag"
    )
    assert.is_true(m:inline_entry_points_opaque())
    assert.valid_with(m, { has = "OpFunctionCall %float", lacks = "OpFunctionCall %v4float" })
  end)
end)

describe("inline", function()
  it("leaves one function of a chain", function()
    local m = doubling_tree(4)
    assert.is_true(m:inline())
    assert.valid_with(m, { count = { OpFunction = 1 } })
  end)

  it("stops in a tree that doubles 40 times", function()
    local m = doubling_tree(40)
    assert.is_true(m:inline())
    assert.valid_with(m, { has = "OpFunctionCall" })
    assert.is_true(m:size().instructions < 10000)
  end)

  it("bounds debug values where the code of such a tree folds away", function()
    local m = doubling_tree(40, "x", "-gV")
    assert.is_true(m:inline())
    assert.valid_with(m, { lacks = "OpFunctionCall" })
    assert.is_true(support.count(m, "DebugValue") < 1000)
  end)

  it("wraps a kill for a continue construct", function()
    local m = support.glsl(KILL_IN_CONTINUE, "frag")
    assert.is_true(m:inline())
    assert.valid_with(m, { count = { OpFunctionCall = 1, OpFunction = 2 } })
  end)

  it("stays within the nesting limit", function()
    local source = BUFFER .. "void f0() { v[1]++; }\n"
    for i = 1, 1100 do
      source = source .. ("void f%d() { if (v[0] > 0) { f%d(); v[2]++; } }\n"):format(i, i - 1)
    end
    local m = support.glsl(source .. "void main() { f1100(); }")
    assert.is_true(m:inline())
    assert.is_true(m:verify())
    assert.equal(2, m:size().functions)
  end)

  it("keeps a kernel's large callee of several calls", function()
    local callee = "%v0 = OpIMul %int %a %a\n"
    for i = 1, 20 do
      callee = callee .. ("%%v%d = OpUDiv %%int %%v%d %%a\n"):format(i, i - 1)
    end
    local calls = "%r = OpFunctionCall %int %g %x\n%s = OpFunctionCall %int %g %r\nOpReturnValue %s"
    assert.is_false(with_callee(calls, callee .. "OpReturnValue %v20", { kernel = true }):inline())
  end)

  it("keeps a call whose parameter alone is coherent", function()
    for qualifier, calls in pairs { [""] = 1, coherent = 0 } do
      local m = support.glsl(([[
        #version 450
        #extension GL_EXT_shader_image_load_formatted : require
        layout(binding = 0) %s uniform image2D map;
        void copy(coherent image2D given) { imageStore(given, ivec2(0), imageLoad(given, ivec2(1))); }
        void main() { copy(map); }]]):format(qualifier))
      m:inline()
      assert.valid_with(m, { count = { OpFunctionCall = calls } })
    end
  end)

  local IMAGES = {
    model = "Fragment",
    capabilities = "ShaderNonUniform",
    version = "1.5",
    decorations = "OpDecorate %given NonUniform",
    globals = [[
      %image = OpTypeImage %float 2D 0 0 0 1 Unknown
      %pick_type = OpTypeFunction %image %image
      %day = OpVariable %ptr_UniformConstant_image UniformConstant
      %dark = OpSpecConstantTrue %bool]],
    functions = [[
      %pick = OpFunction %image None %pick_type
     %given = OpFunctionParameter %image
     %start = OpLabel
              OpSelectionMerge %late None
              OpBranchConditional %dark %early %late
     %early = OpLabel
     %other = OpLoad %image %day
              OpReturnValue $early
      %late = OpLabel
              OpReturnValue %given
              OpFunctionEnd]],
  }
  local FETCH = [[
    %loaded = OpLoad %image %day
    %picked = OpFunctionCall %image %pick %loaded
     %texel = OpImageFetch %v4float %picked %v2int_0
              OpReturn]]

  it("keeps a callee that returns one of several images", function()
    local m = support.shader(FETCH, setmetatable({ early = "%other" }, { __index = IMAGES }))
    m:inline()
    assert.valid_with(m, { has = "OpFunctionCall", lacks = "OpPhi" })
  end)

  it("passes NonUniform from a parameter to its argument", function()
    local m = support.shader(FETCH, setmetatable({ early = "%given" }, { __index = IMAGES }))
    assert.is_true(m:inline())
    assert.valid_with(m, { has = { "OpDecorate %loaded NonUniform", "OpImageFetch %v4float %loaded" } })
  end)

  it("records where each copy was inlined, outermost call last", function()
    local m = support.glsl(BUFFER .. [[
      uint inner(uint x) { return v[x]; }
      uint outer(uint x) { return inner(x) + 1; }
      void main() { v[0] = outer(v[1]); }]], "comp", "-gV")
    assert.is_true(m:inline())
    assert.valid_with(m, { count = { DebugFunctionDefinition = 1, DebugInlinedAt = 2 } })
    local text = support.text(m)
    local outermost = text:match "(%%%w+) = OpExtInst %%void %%%w+ DebugInlinedAt %%uint_5 %%%w+\n"
    assert.matches("DebugInlinedAt %%uint_4 %%%w+ %" .. outermost .. "\n", text)
  end)
end)
