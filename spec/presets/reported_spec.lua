-- Kinds of fault that users have reported of other optimizers.
local spv = require "spvopt"
local support = require "spec.support"

local function optimized(source, stage, flags, step)
  local m = support.glsl("#version 450\n" .. source, stage, flags)
  local before = m:clone()
  m:run(step or "-O")
  assert.valid(m)
  if not step then assert(spv.compare(before, m)) end
  return m
end

local FLOATS = "layout(binding = 0) buffer B { float v[]; };\n"

describe("-O", function()
  it("folds the remainder of two constants", function()
    local m = optimized(FLOATS .. "float f(float a) { return mod(a, 3.0); } void main() { v[0] = f(-7.25); }")
    assert.valid_with(m, { has = "%float_1_75", lacks = "OpFMod" })
  end)

  it("does not take a float modulo one for zero", function()
    local m = optimized(FLOATS .. "void main() { v[0] = mod(v[0], 1.0); }")
    assert.same({ 0.625 }, m:execute({ buffers = { [0] = { 4.625 } } }).buffers[0])
  end)

  it("keeps the add and subtract that round a float", function()
    local m = optimized(FLOATS .. "void main() { v[0] = v[0] + 8388608.0 - 8388608.0; }")
    assert.same({ 3 }, m:execute({ buffers = { [0] = { 2.75 } } }).buffers[0])
  end)

  it("removes the loop over a frozen count of one", function()
    local source =
      "layout(constant_id = 3) const int N = 9; void main() { for (int i = 0; i < N + 1; i++) v[i] *= 3.0; }"
    local m = optimized(FLOATS .. source, "comp", nil, "--set-spec-const-default-value 3:0 --freeze-spec-const -O")
    assert.valid_with(m, { lacks = { "OpLoopMerge", "OpSpecConstantOp" } })
  end)

  it("does not relax a callee's arithmetic for its caller's variable", function()
    local m = optimized(
      [[layout(location = 0) in highp float x; layout(location = 0) out mediump float y;
        highp float f(highp float a) { return 1.0 / (a * 70000.0); }
        void main() { mediump float r = f(x); y = r; }]],
      "frag"
    )
    for division in m:instructions "OpFDiv" do
      assert.is_nil(division:decoration "RelaxedPrecision")
    end
    assert.equal(1, support.count(m, "OpFDiv"))
  end)

  it("removes dead code whatever extensions the module names", function()
    local m = support.glsl("#version 450\n" .. FLOATS .. "void main() { float unused = tan(v[0]); }")
    m:add_extension "SPV_EXAMPLE_not_invented_yet"
    m:run "-O"
    assert.equal(0, support.count(m, "Tan"))
    assert.equal(1, support.count(m, '"SPV_EXAMPLE_not_invented_yet"'))
  end)

  it("leaves a load through a descriptor under its guard", function()
    local m = optimized(FLOATS .. [[layout(binding = 1) uniform U { float scale; };
      void main() { float x = v[0]; if (x > 0.0) x = scale; v[1] = x; }]])
    assert.valid_with(m, { has = "OpBranchConditional", lacks = "OpSelect" })
  end)

  it("keeps the source variable of a value that is gone", function()
    local m = optimized(FLOATS .. "void main() { float lost = tan(v[0]); v[1] = 2.0; }", "comp", "-gV")
    local names = {}
    for variable in m:instructions "ShaderDebug.DebugLocalVariable" do
      names[#names + 1] = variable[1][1]
    end
    assert.same({ "lost" }, names)
    assert.equal(0, support.count(m, "Tan"))
  end)
end)

describe("debug information", function()
  local SOURCE = [=[#version 450
    #extension GL_EXT_control_flow_attributes : require
    layout(binding = 0) buffer B { vec4 v[]; };
    struct Hit { vec3 at; float t; };
    Hit march(Hit h, float step) {
      if (step < 0.0) return h;
      [[unroll]] for (int i = 0; i < 3; i++) { h.t += step; if (h.t > 4.0) break; h.at.x += h.t; }
      return h;
    }
    void main() {
      Hit h = march(march(Hit(v[0].xyz, 0.0), v[1].x), v[1].y);
      if (h.t > 1.0 && h.at.y > 2.0) v[2] = vec4(h.at, h.t);
    }]=]

  local function code(flags, preset)
    local m, opcodes = support.glsl(SOURCE, "comp", flags), {}
    m:run(preset)
    assert.valid(m)
    for fn in m:functions() do
      for inst in fn:instructions() do
        if not inst.op:find "Debug" then opcodes[#opcodes + 1] = inst.op end
      end
    end
    return opcodes, m
  end

  for _, preset in ipairs { "-O", "-Os" } do
    for _, flags in ipairs { "-g", "-gV", "-gVS" } do
      it(("from %s changes nothing that %s does"):format(flags, preset), function()
        local opcodes, m = code(flags, preset)
        assert.same(code(nil, preset), opcodes)
        for store in m:instructions "OpStore" do
          assert.equal(12, store.position.line)
        end
      end)
    end
  end
end)
