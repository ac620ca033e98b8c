local shaders = require "spec.loops.shaders"
local support = require "spec.support"
local compile, changes, keeps = shaders.compile, shaders.changes, shaders.keeps

local MIX = "x = (x ^ (x >> 7)) * 31 + (x << 3); x = (x | 5) - (x & 77) * x; x ^= ~x >> 2;"

--- `piece` several times, with each `@` standing for its number, and something else between the copies.
local function repeated(piece, count, flags)
  local text = ""
  for i = 1, count do
    text = text .. ("{ %s } d[%d] = x %s 3;\n"):format(piece:gsub("@", i), i, ({ "/", "%", "-", "|" })[i % 4 + 1])
  end
  local m = compile(text, "", flags)
  m:run "--simplify --eliminate-dead-code"
  return m
end

local function shrinks(m, expected)
  local before = m:size()
  changes(m, "--outline", expected)
  assert.is_true(m:size().instructions < before.instructions)
  assert.is_true(m:size().bytes < before.bytes)
end

describe("outline", function()
  it(
    "makes one function of a repeated run",
    function() shrinks(repeated(MIX, 4), { count = { OpFunctionCall = 4, OpFunctionParameter = 1 } }) end
  )

  it(
    "passes the constants and indices that differ",
    function()
      shrinks(repeated("x += a[@] * 1@;" .. MIX, 4), { count = { OpFunctionCall = 4, OpFunctionParameter = 3 } })
    end
  )

  it("returns several values", function()
    local m =
      repeated("int y = x * x;" .. MIX .. "y ^= x; x = x * y + 3; y -= x >> 5; if (n == @) return; b[@] = y;", 4)
    shrinks(m, { has = "OpCompositeConstruct" })
  end)

  it("takes whole selections and loops", function()
    local m =
      repeated("for (int i = 0; i < (x & 3); i++) { if (a[i] < 0) continue; if (b[i] == x) break; c[i] += x; } x++;", 3)
    shrinks(m, { count = { OpLoopMerge = 1 } })
  end)

  it("passes a local array, and computes pointers into it anew", function()
    local piece = "t[x & 3] += x;" .. MIX .. "x += t[x & 3];"
    local m = compile("int t[4] = int[](1, 2, 3, 4);" .. piece:rep(4, "d[0] /= 3;") .. "b[0] = t[x & 3];")
    m:run "--simplify --eliminate-dead-code"
    shrinks(m, { has = "OpFunctionParameter %_ptr_Function__arr_int_uint_4" })
  end)

  it(
    "leaves a return where it is",
    function() shrinks(repeated(MIX .. "if (x == 3) return;", 4), { count = { OpReturn = 6 } }) end
  )

  it("keeps the index of a pointer that nothing uses", function()
    local m = repeated(MIX .. "b[x & 7] = 1;" .. MIX, 4)
    for store in m:instructions "OpStore" do
      if store[2].value == 1 then store:remove() end
    end
    shrinks(m)
  end)

  it("keeps a texel offset constant", function()
    local text = ""
    for i = 1, 4 do
      text = text
        .. ("c = sqrt(abs(c * c - 2.0)) + fract(c.yzwx * 3.0); c += textureOffset(image, c.xy, ivec2(%d));"):format(i)
    end
    local m = support.glsl(
      "#version 450\nlayout(binding = 0) uniform sampler2D image; layout(location = 0) out vec4 color;"
        .. ("void main() { vec4 c = gl_FragCoord; %s color = c; }"):format(text),
      "frag"
    )
    m:run "--promote-locals --simplify --eliminate-dead-code"
    shrinks(m, { count = { OpImageSampleImplicitLod = 4 } })
  end)

  it("decides alike with debug information", function()
    support.need_recent_tools()
    changes(repeated(MIX, 4, "-gVS"), "--outline", { count = { OpFunctionCall = 4 } })
  end)

  it("leaves what a call would not make smaller", function() keeps(repeated("x = x * x + 1;", 2), "--outline") end)
end)

describe("-Os", function()
  it("keeps a function that is called often, with values for parameters", function()
    local m = compile("x = f(x) + f(a[0]) + f(a[1]);", "int f(int x) {" .. MIX .. "return x; }")
    changes(m, "-Os", { count = { OpFunctionCall = 3 }, has = "OpFunctionParameter %int" })
  end)
end)
