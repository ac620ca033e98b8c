local spv = require "spvopt"
local support = require "spec.support"

local HEADS = {
  comp = [[layout(local_size_x = 4) in;
    layout(binding = 0) buffer Data { uint n, d; float f, g; uint cells[4]; };
    layout(binding = 1, r32ui) uniform uimage2D target;
    layout(constant_id = 0) const bool FAST = true;
    shared uint board[4];
    #define me gl_LocalInvocationIndex]],
  geom = [[layout(points) in;
    layout(points, max_vertices = 2) out;
    layout(location = 0) in float size[];
    layout(location = 0) out float shade;]],
  rgen = [[#extension GL_EXT_ray_tracing : require
    layout(binding = 0) uniform accelerationStructureEXT scene;
    layout(binding = 1) buffer Data { uint n; };
    layout(location = 0) rayPayloadEXT uint payload;
    #define TRACE traceRayEXT(scene, 0, 255, 0, 0, 0, vec3(0), 0, vec3(1), 9, 0);]],
  rint = [[#extension GL_EXT_ray_tracing : require
    layout(binding = 0) buffer Data { uint n; };
    hitAttributeEXT vec2 hit;]],
  frag = [[layout(location = 0) in vec2 uv;
    layout(location = 0) out vec4 color;
    layout(binding = 0) uniform sampler2D first;
    layout(binding = 1) uniform sampler2D second;]],
}

local function shader(body, stage)
  return support.glsl(
    ("#version 460\n%s\nvoid main() { %s }"):format(HEADS[stage or "comp"], body),
    stage,
    "--target-env vulkan1.2"
  )
end

local function compare(before, after, stage, options)
  return spv.compare(shader(before, stage), shader(after, stage), options)
end

local function differs(piece, ...)
  local same, message = compare(...)
  assert.is_false(same)
  assert.matches(piece, message, 1, true)
end

describe("compare", function()
  it(
    "accepts another way to the same results",
    function() assert.is_true(compare("cells[me] = n * 2; d = d;", "cells[me] = n + n;")) end
  )

  it("names the place, the two values and the inputs", function()
    local same, message, details = compare("cells[2] = n - n + 5;", "cells[2] = 6;")
    assert.is_false(same)
    assert.matches(
      "^main: set 0, binding 0, offset 24 was 5 and is now 6\n  inputs %(seed 0%): set 0, binding 0, offset 0 = %d+$",
      message
    )
    assert.same({ "main", 0 }, { details.entry, details.seed })
  end)

  it("sees a lost store and a new one", function()
    differs("is now not written", "n = 1; d = 2;", "n = 1;")
    differs("was not written", "n = 1;", "n = 1; d = 2;")
  end)

  it(
    "sees a lost barrier",
    function()
      differs(
        "is now undefined",
        "board[me] = n; barrier(); cells[me] = board[3 - me];",
        "board[me] = n; cells[me] = board[3 - me];"
      )
    end
  )

  it(
    "sees a division that has left its guard",
    function()
      differs("undefined behaviour at", "if (d != 0) cells[me] = n / d;", "uint q = n / d; if (d != 0) cells[me] = q;")
    end
  )

  it("sees a loop that no longer ends", function() differs("does not finish", "n = 1;", "while (d == d) n = 1;") end)

  it("sees a specialization constant taken for its default, unless told not to", function()
    differs("SpecId 0 = false", "if (FAST) n = 1;", "n = 1;")
    assert.is_true(compare("if (FAST) n = 1;", "n = 1;", nil, { specialize = false }))
  end)

  it("sees images", function()
    differs("location 0", "color = texture(first, uv);", "color = texture(second, uv);", "frag")
    differs("location 0", "color = texture(first, uv);", "color = texture(first, uv.yx);", "frag")
    differs("binding 1", "imageStore(target, ivec2(me, 0), uvec4(n));", "imageStore(target, ivec2(0, me), uvec4(n));")
  end)

  it(
    "sees a derivative that has moved into a branch",
    function()
      differs(
        "is now undefined",
        "float s = dFdx(uv.x); if (uv.y > 0.5) color = vec4(s);",
        "if (uv.y > 0.5) color = vec4(dFdx(uv.x));",
        "frag"
      )
    end
  )

  it("sees a lost discard, and not the colour of a discarded pixel", function()
    differs("whether it is discarded", "if (uv.x > 0.5) discard; color = uv.xyxy;", "color = uv.xyxy;", "frag")
    assert.is_true(
      compare("color = uv.xyxy; if (uv.x > 0.5) discard;", "if (uv.x > 0.5) discard; color = uv.xyxy;", "frag")
    )
  end)

  it("sees that emitting a vertex takes the outputs and leaves them undefined", function()
    local TWICE = "shade = size[0]; EmitVertex(); shade = size[0]; EmitVertex();"
    differs("vertex 1, location 0", TWICE, "shade = size[0]; EmitVertex(); EmitVertex();", "geom")
    assert.is_true(compare(TWICE .. "shade = 1;", TWICE, "geom"))
  end)

  it("sees that tracing a ray reads and writes the payload", function()
    differs("traces was 1", "payload = 1; TRACE", "TRACE", "rgen")
    differs("binding 1", "payload = 1; TRACE n = payload;", "payload = 1; TRACE n = 1;", "rgen")
  end)

  it("gives a reported intersection one answer, whether or not its attribute is used", function()
    local REPORT = "n = reportIntersectionEXT(1.0, 0) ? 3 : 4;"
    assert.is_true(compare("if (false) hit = vec2(1);" .. REPORT, REPORT, "rint"))
    differs("traces was 1", "hit = vec2(1);" .. REPORT, REPORT, "rint")
  end)

  it("lets what was undefined become anything, but not the reverse", function()
    local UNSET = "uint x; if (n > 2) x = 1; cells[me] = x; d = 7;"
    assert.is_true(compare(UNSET, "cells[me] = 1; d = 7;"))
    differs("was 1 and is now undefined", "cells[me] = 1; d = 7;", UNSET)
  end)

  it(
    "does not hold a race against the result",
    function() assert.is_true(compare("barrier(); n = me; cells[me] = 1;", "barrier(); n = 0; cells[me] = 1;")) end
  )

  it("holds floats to their bits, or to a tolerance", function()
    local BEFORE, AFTER = "cells[0] = 0; g = f / 3.0;", "cells[0] = 0; g = f * (1.0 / 3.0);"
    differs("offset 12", BEFORE, AFTER, nil, { seeds = 40 })
    assert.is_true(compare(BEFORE, AFTER, nil, { seeds = 40, tolerance = 1e-5 }))
    differs("offset 12", BEFORE, "cells[0] = 0; g = f * 0.34;", nil, { tolerance = 1e-5 })
  end)

  describe("never passes what it cannot judge:", function()
    local function unjudged(piece, same, message)
      assert.is_nil(same)
      assert.matches(piece, message, 1, true)
    end

    it(
      "a branch on an undefined value",
      function() unjudged("hang on what is undefined", compare("bool b; if (b) n = 1; else n = 2;", "n = 3;")) end
    )
    it(
      "a run that does not end",
      function() unjudged("does not finish", compare("while (d == d) n++;", "n = 1;", nil, { step_limit = 1000 })) end
    )
    it(
      "results that the inputs never reach",
      function() unjudged("wrote nothing", compare("if (n * n == 2) d = 1;", "")) end
    )
    it("a function that is only declared", function()
      local m = support.func("%r = OpFunctionCall %int %g %x %y %again \n OpReturnValue %r", {
        decorations = 'OpDecorate %g LinkageAttributes "g" Import',
        functions = [[%g = OpFunction %int None %f_type
          %a = OpFunctionParameter %int
          %b = OpFunctionParameter %int
          %c = OpFunctionParameter %bool
          OpFunctionEnd]],
      })
      unjudged("has no body", spv.compare(m, m))
    end)
  end)

  it("calls exported functions", function()
    local function f(op) return support.func("%r = $op %int %x %y \n OpReturnValue %r", { op = op }) end
    assert.is_true(spv.compare(f "OpIAdd", f "OpIAdd"))
    assert.matches("^f: result of call 1", select(2, spv.compare(f "OpIAdd", f "OpISub")))
  end)
end)

describe("--check", function()
  local function run(script, ...)
    local input, output = support.path "in.spv", support.path "out.spv"
    shader("cells[me] = (n + me) * 4 + d / 8; g = f / 3.0;"):save(input)
    local path = support.write(support.path "steps.lua", 'local spv = require "spvopt"\n' .. script)
    local result = support.spvopt { path, input, "-o", output, ... }
    result.written = support.read(output)
    return result
  end

  it("writes the same bytes as a run without it", function()
    local checked = run('return "-O"', "--check")
    assert.same({ 0, "" }, { checked.status, checked.err })
    assert.equal(run('return "-O"').written, checked.written)
  end)

  it("names the step, and writes nothing", function()
    local result = run(
      [[local function drop_stores(m) for store in m:instructions "OpStore" do store:remove() end end
      return { "-O", drop_stores, "-O" }]],
      "--check"
    )
    assert.same({ 1 }, { result.status, result.written })
    assert.matches("the function at .*steps.lua:2 changed what the module computes: main: set 0, binding 0", result.err)
  end)

  it("names the rule", function()
    local result = run(
      [[return spv.preset("O", { rules = spv.rules {
        { "IAdd(x, ShiftRightLogical(y, 3)) => ISub(x, SNegate(ShiftRightArithmetic(y, 2)))", name = "wrong" },
        { "IAdd(x, UDiv(y, 8)) => ISub(x, SNegate(ShiftRightArithmetic(y, 2)))", name = "wrong" },
      } })]],
      "--check"
    )
    assert.equal(1, result.status)
    assert.matches("(rule 'wrong')", result.err, 1, true)
  end)

  it("allows an inexact rule its rounding", function()
    local result = run('return spv.rules { { "FDiv(x, 3) => FMul(x, 0.33333334)", inexact = true } }', "--check")
    assert.same({ 0, "" }, { result.status, result.err })
  end)

  it("says which steps it could not judge, and checks the rest", function()
    local result = run('return "-O --switch-descriptorset=0:1 -O"', "--check")
    assert.equal(0, result.status)
    assert.matches("could not judge switch-descriptorset", result.err, 1, true)
  end)
end)
