local support = require "spec.support"

local function swept(source, stage, flags)
  local m = support.glsl("#version 460\n" .. source, stage)
  m:run("--ssa-rewrite --eliminate-dead-code-aggressive " .. (flags or ""))
  return m
end

local BUFFER = "layout(binding = 0) buffer B { uint v[]; };"

describe("eliminate_dead_code_aggressive", function()
  it("removes a loop that only feeds itself and an unread array", function()
    local m = swept(BUFFER .. "void main() { uint a[8]; for (uint i = 1; i < v[0]; i++) a[i] = a[i - 1]; v[1] = 2u; }")
    assert.valid_with(m, { lacks = { "OpLoopMerge", "OpPhi", "OpLoad" }, count = { OpStore = 1 } })
  end)

  it("keeps the selection around a break of a live loop, and no other", function()
    local m =
      swept(BUFFER .. "void main() { uint x; for (;;) { if (v[1] > 3u) x = 1u; if (v[0] > 9u) break; v[0]++; } }")
    assert.valid_with(m, { count = { OpLoopMerge = 1, OpSelectionMerge = 1 } })
  end)

  it("takes a selection that only breaks with its loop, and leaves it in a live one", function()
    local loop = "uint i = 0u; for (;; i++) { if (v[i] == 0u) break; else if (i > 9u) break; else continue; }"
    assert.valid_with(swept(BUFFER .. "void main() { " .. loop .. " v[1] = 2u; }"), { lacks = "OpLoopMerge" })
    assert.valid_with(swept(BUFFER .. "void main() { " .. loop .. " v[1] = i; }"), { count = { OpSelectionMerge = 2 } })
  end)

  it("keeps a loop that waits on coherent memory", function()
    local m =
      swept "layout(binding = 0) coherent buffer B { uint flag, v; }; void main() { while (flag == 0u); v = 1u; }"
    assert.valid_with(m, { has = "OpLoopMerge" })
  end)

  it("keeps a phi that only a later phi of its block needs", function()
    local m = support.func [[
              OpBranch %loop
      %loop = OpLabel
         %a = OpPhi %int %x %entry %y %loop
         %b = OpPhi %int %y %entry %a %loop
              OpLoopMerge %exit %loop None
              OpBranchConditional %again %loop %exit
      %exit = OpLabel
              OpReturnValue %b]]
    assert.is_false(m:eliminate_dead_code())
  end)

  it("keeps an unused volatile load", function()
    local m =
      support.func "%v = OpVariable %ptr_Function_int Function \n %l = OpLoad %int %v Volatile \n OpReturnValue %x"
    assert.is_false(m:eliminate_dead_code())
  end)

  local UNUSED = [[
    layout(location = 0) in vec4 unread;
    layout(location = 0) out vec4 unwritten;
    layout(binding = 3) uniform sampler2D spare;
    layout(constant_id = 5) const int N = 2;
    void main() {}]]

  it(
    "removes unused inputs, bindings and specialization constants, but no output",
    function()
      assert.valid_with(
        swept(UNUSED, "frag"),
        { has = "%unwritten", lacks = { "%unread", "%spare", "SpecId", "OpExtInstImport" } }
      )
    end
  )

  it(
    "removes outputs when asked to",
    function() assert.valid_with(swept(UNUSED, "frag", "--eliminate-dead-outputs"), { lacks = "%unwritten" }) end
  )

  it("keeps a payload that only its location names", function()
    local m = swept(
      [[#extension GL_NV_ray_tracing : require
      layout(location = 0) callableDataNV uint data;
      void main() { executeCallableNV(0u, 0); }]],
      "rgen"
    )
    assert.valid_with(m, { has = "OpVariable %_ptr_CallableDataKHR_uint" })
  end)

  it("keeps an output that only its initializer writes", function()
    local m = support.shader("OpReturn", {
      model = "Fragment",
      decorations = "OpDecorate %out Location 0",
      globals = "%out = OpVariable %ptr_Output_int Output %int_7",
    })
    m:eliminate_dead_outputs()
    assert.valid_with(m, { has = "Output %int_7" })
  end)

  for option, kept in pairs { interface = "%unread", bindings = "%spare", ["spec-constants"] = "SpecId 5" } do
    it("obeys --preserve-" .. option, function()
      local flags = "--eliminate-dead-variables --eliminate-dead-const -O --preserve-" .. option
      assert.valid_with(swept(UNUSED, "frag", flags), { has = kept })
    end)
  end

  it(
    "keeps an input that makes the shader run for each sample",
    function()
      assert.valid_with(swept("void main() { int unused = gl_SampleID; }", "frag"), { has = "BuiltIn SampleId" })
    end
  )
end)

describe("the narrower passes", function()
  it("keep the workgroup size", function()
    local m = support.glsl "#version 450\nlayout(local_size_x_id = 1) in; void main() {}"
    m:eliminate_dead_const()
    assert.valid_with(m, { has = "BuiltIn WorkgroupSize" })
  end)

  it("remove a function that only a dead function calls, and no declaration", function()
    local m = support.func("OpReturnValue %x", {
      globals = "%nothing = OpTypeFunction %void",
      functions = [[
        %inner = OpFunction %void None %nothing
           %l1 = OpLabel
                 OpReturn
                 OpFunctionEnd
        %outer = OpFunction %void None %nothing
           %l2 = OpLabel
         %call = OpFunctionCall %void %inner
                 OpReturn
                 OpFunctionEnd]],
    })
    assert.is_true(m:eliminate_dead_functions())
    assert.valid_with(m, { has = "%nothing", count = { OpFunction = 1 } })
  end)
end)
