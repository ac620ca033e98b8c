local shaders = require "spec.loops.shaders"
local support = require "spec.support"
local compile, changes, keeps = shaders.compile, shaders.changes, shaders.keeps

local BY_VALUE = "--pass-by-value --promote-locals"

describe("pass_by_value", function()
  it("turns in, out and inout parameters into values and results", function()
    local m = compile(
      "int y; x += f(a[0], x, y); x += f(y, x, y);",
      "int f(int p, inout int q, out int r) { r = p * q; if (p < 0) return 1; q++; return 2; }"
    )
    changes(m, BY_VALUE, { lacks = "OpVariable %_ptr_Function_int", count = { OpFunctionCall = 2 } })
  end)

  it("follows a structure down a chain of calls", function()
    local m = compile(
      "S s = S(a[0], a[1]); outer(s); x = s.p - s.q;",
      "struct S { int p, q; }; void inner(inout S s) { s.p *= s.q; } void outer(inout S s) { inner(s); s.q++; }"
    )
    changes(m, BY_VALUE, { lacks = "OpFunctionParameter %_ptr_Function_S" })
  end)

  it(
    "leaves an array that is indexed by a variable",
    function()
      keeps(
        compile("int t[2] = int[](a[0], a[1]); x = f(t);", "int f(int t[2]) { return t[n & 1]; }"),
        "--pass-by-value"
      )
    end
  )

  it("leaves two parameters that a caller points at one variable, if either is written", function()
    for action, changed in pairs { ["OpStore %p %int_1"] = false, ["%unused = OpLoad %int %p"] = true } do
      local m = support.func(
        [[
      %v = OpVariable %ptr_Function_int Function
           OpStore %v %x
      %r = OpFunctionCall %int %g %v %v
           OpReturnValue %r]],
        {
          functions = [[
      %g = OpFunction %int None %g_type
      %p = OpFunctionParameter %ptr_Function_int
      %q = OpFunctionParameter %ptr_Function_int
  %start = OpLabel
           ]] .. action .. [[

      %l = OpLoad %int %q
           OpReturnValue %l
           OpFunctionEnd]],
          globals = "%g_type = OpTypeFunction %int %ptr_Function_int %ptr_Function_int",
        }
      )
      assert.equal(changed, m:pass_by_value())
      assert.valid(m)
    end
  end)
end)

describe("trim_signatures", function()
  local function trimmed(statements, functions, expected)
    local m = compile(statements, functions)
    m:run(BY_VALUE .. " --simplify --eliminate-dead-code")
    return changes(m, "--trim-signatures", expected)
  end

  it(
    "drops unused, constant and repeated parameters",
    function()
      trimmed(
        "x = f(a[0], 7, x, x) + f(a[1], 7, n, n);",
        "int f(int unused, int k, int p, int q) { return p * k + q; }",
        { count = { OpFunctionParameter = 1 } }
      )
    end
  )

  it(
    "drops results that are unused, constant or handed through",
    function()
      trimmed(
        "int p, q = a[0], r; x = f(p, q, r); x += p + q + f(p, q, r);",
        "int f(out int p, inout int q, out int r) { p = 4; r = q * q; return q ^ 3; }",
        { lacks = "OpCompositeExtract" }
      )
    end
  )

  it("uses a texture directly that every call passes", function()
    local m = support.glsl(
      [[#version 450
      layout(binding = 0) uniform sampler2D image;
      layout(location = 0) out vec4 color;
      vec4 f(sampler2D t) { return texture(t, gl_FragCoord.xy); }
      void main() { color = f(image) * f(image); }]],
      "frag"
    )
    changes(m, "--trim-signatures", { lacks = "OpFunctionParameter" })
  end)

  it("leaves an exported function", function() keeps(support.func "OpReturnValue %int_1", "--trim-signatures") end)
end)

describe("merge_functions", function()
  local TWINS = [[
    int f(int p) { return p < 0 ? p * 3 : a[p & 7]; }
    %s int g(int q) { return q < 0 ? q * %d : a[q & 7]; }
    int ff(int p) { return f(p) + 1; }
    int gg(int p) { return g(p) + 1; }]]

  it("merges twins, and then their callers, with or without debug information", function()
    for _, flags in ipairs { "", "-g" } do
      changes(
        compile("x = ff(x) ^ gg(n);", TWINS:format("", 3), flags),
        "--merge-functions",
        { count = { OpFunction = 3 } }
      )
    end
  end)

  it("tells functions apart by a constant or a decoration", function()
    keeps(compile("x = ff(x) ^ gg(n);", TWINS:format("", 5)), "--merge-functions")
    local m = compile("x = ff(x) ^ gg(n);", TWINS:format("", 3))
    m:instructions "OpIMul"():decorate "RelaxedPrecision"
    keeps(m, "--merge-functions")
  end)
end)
