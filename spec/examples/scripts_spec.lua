local fixtures = require "spec.api.fixtures"
local spv = require "spvopt"
local support = require "spec.support"

--- Runs an example on `m` through the command. Returns the output module, and what the command said.
local function run(name, m, ...)
  local input, output = support.path "in.spv", support.path "out.spv"
  m:save(input)
  local result = support.spvopt { "examples/" .. name .. ".lua", input, "-o", output, ... }
  return result.status == 0 and spv.load(output) or nil, result
end

local function glsl(stage, source) return support.glsl("#version 450\n" .. source, stage) end

local function assert_vulkan(m, expected)
  expected = expected or {}
  expected.env = "vulkan1.1"
  assert.valid_with(m, expected)
end

local function textured()
  return glsl(
    "frag",
    [[layout(binding = 0) uniform sampler2D albedo; layout(binding = 2) uniform Tint { vec4 tint; } look;
    layout(set = 2, binding = 5) uniform Wide { vec4 rows[9]; } wide;
    layout(location = 0) in vec2 uv; layout(location = 0) out vec4 color;
    void main() { color = wide.rows[8] + texture(albedo, uv) * look.tint; }]]
  )
end

local function vertex()
  return glsl(
    "vert",
    [[layout(location = 0) in vec4 position; layout(location = 0) out vec2 uv; layout(location = 1) out float fog;
    void main() { gl_Position = position; uv = position.xy; if (position.w < 0) return; fog = exp(position.z); }]]
  )
end

describe("the example", function()
  it("renumber_bindings moves descriptors by name or by slot, and prints the map", function()
    local m, said = run("renumber_bindings", textured(), "-Dmap=albedo=1:0 0:2=1:1")
    assert.same({ "albedo", "look" }, { m:find({ set = 1, binding = 0 }).name, m:find({ set = 1, binding = 1 }).name })
    assert.equal("2:5 -> 2:5 wide\n0:0 -> 1:0 albedo\n0:2 -> 1:1 look\n", said.out)
    assert_vulkan(m)
    assert.matches("would share 2:5", select(2, run("renumber_bindings", textured(), "-Dmap=look=2:5")).err)
  end)

  it("bake_constants folds the values in", function()
    local source = [[layout(constant_id = 0) const int N = 1; layout(constant_id = 3) const bool TWICE = false;
      layout(binding = 0) buffer B { int result; }; void main() { result = TWICE ? 2 * N : N; }]]
    local m = run("bake_constants", glsl("comp", source), "-DN=21", "-D3=true")
    assert_vulkan(m, { has = "%int_42", lacks = { "SpecId", "OpSpecConstantOp", "OpSelect" } })
  end)

  it("match_stages removes an unread output with its work", function()
    local consumer = support.path "next.spv"
    textured():save(consumer)
    local m = run("match_stages", vertex(), "-Dnext=" .. consumer)
    assert_vulkan(m, { has = { "OpStore %uv", "BuiltIn Position" }, lacks = { "%fog", "Exp" } })
    assert.matches("not a single stage", select(2, run("match_stages", textured(), "-Dnext=" .. consumer)).err)
  end)

  it("bounds_check skips and counts accesses out of range", function()
    local source = [[layout(local_size_x = 4) in;
      layout(binding = 0) buffer In { uint table[2]; uint source[]; }; layout(binding = 1) buffer Out { uint sums[]; };
      void main() { uint i = gl_LocalInvocationIndex; sums[i] = source[i] + table[i]; }]]
    local m = run("bounds_check", glsl("comp", source))
    assert_vulkan(m)
    local buffers = m:execute({ buffers = { [0] = { { 1, 2 }, { 10, 20, 30 } }, { 9, 9, 9 }, ["7:0"] = 0 } }).buffers
    assert.same({ { 11, 22, 30 }, 4 }, { buffers[1], buffers["7:0"] })
  end)

  it("flip_y changes the position once at every return", function()
    local m = run("flip_y", vertex())
    assert_vulkan(m)
    local outputs = m:execute({ inputs = { { [0] = { 1, 2, -4, 4 } }, { [0] = { 1, 2, 3, -1 } } } }).outputs
    assert.same({ { 1, -2, 0, 4 }, { 1, -2, 1, -1 } }, { outputs[1].Position, outputs[2].Position })
    local source = [[layout(points) in; layout(points, max_vertices = 2) out;
      void put() { gl_Position = gl_in[0].gl_Position; EmitVertex(); } void main() { put(); put(); }]]
    assert_vulkan(run("flip_y", glsl("geom", source)), { count = { OpFNegate = 1 } })
    assert.matches("is no vertex", select(2, run("flip_y", textured())).err)
  end)

  it("replace_instruction uses a rule and an imported function", function()
    local source = [[layout(binding = 0) buffer B { vec2 v; float s; };
      void main() { v = tanh(v); s = mix(tanh(s), 8.0, 0.25); }]]
    local m = run("replace_instruction", glsl("comp", source))
    assert_vulkan(m, { lacks = { "FMix", "Linkage" }, count = { Tanh = 1, OpFunctionCall = 3 } })
    assert.same({ { 1, -1 }, 2 }, m:execute({ buffers = { [0] = { { 100, -100 }, 0 } } }).buffers[0])
  end)

  it("invariant_position adds the mode and the decoration", function()
    assert_vulkan(run("invariant_position", vertex()), {
      has = { "%gl_PerVertex 0 Invariant", "%main SignedZeroInfNanPreserve 32", "SPV_KHR_float_controls" },
    })
    assert_vulkan(run("invariant_position", textured(), "-Dmode=EarlyFragmentTests"), { has = "EarlyFragmentTests" })
  end)

  it("push_constants moves the first block that fits", function()
    local m = run("push_constants", textured())
    assert.equal("look", m:find({ storage = "PushConstant" }).name)
    assert_vulkan(m, { lacks = "%look Binding", has = "OpAccessChain %_ptr_PushConstant_v4float" })
    assert.matches("already", select(2, run("push_constants", m)).err)
    assert.matches("at most 128 bytes", select(2, run("push_constants", textured(), "-Dname=Wide")).err)
  end)

  it("statistics prints the interface and the counts", function()
    local m, said = run("statistics", textured())
    assert.matches("^Fragment main\n", said.out)
    assert.matches("  UniformConstant albedo DescriptorSet=0 Binding=0\n", said.out, 1, true)
    assert.matches("      4 OpLoad\n      2 OpAccessChain\n", said.out, 1, true)
    assert_vulkan(m)
  end)

  it("custom_pipeline keeps branches, and applies its rules", function()
    local source = [[layout(binding = 0) buffer B { float x, y; };
      void main() { float v = x; if (v > 0) v += 1; x = pow(v, 3); y = 1 / sqrt(y); }]]
    local m = run("custom_pipeline", glsl("comp", source))
    assert_vulkan(m, { has = { "OpPhi", "InverseSqrt" }, lacks = { "OpSelect", "Pow", "OpFDiv" } })
  end)

  it("build_reduction makes a kernel that adds up each group", function()
    local path, input = support.path "reduce.spv", {}
    assert.equal(0, support.spvopt({ "examples/build_reduction.lua", "-Dsize=8", "-Doutput=" .. path }).status)
    local m = spv.load(path)
    assert.valid_with(m, { env = "opencl2.2" })
    for i = 1, 16 do
      input[i] = i
    end
    assert.same({ 36, 100 }, m:execute({ groups = 2, arguments = { input, { 0, 0 } } }).arguments[2])
  end)

  it("rewrite_graph turns a minimum into a comparison and a selection", function()
    local m = spv.new { version = "1.6", memory = "Vulkan" }
    local tensor, variables = m:type "tensor<i32, 2, 3>", {}
    local graph = m:add_graph("least", m:type("graph<2, %1, %1, %1>", tensor))
    local b, zero, one = m:builder { append = graph }, m:constant("u32", 0), m:constant("u32", 1)
    local x, y = b:OpGraphInputARM(tensor, zero), b:OpGraphInputARM(tensor, one)
    b:OpGraphSetOutputARM(b:emit("TOSA.MINIMUM", tensor, one, x, y), zero)
    for i = 1, 3 do
      variables[i] = m:add_variable { type = tensor, storage = "UniformConstant", set = 0, binding = i }
    end
    m:add_entry_point("Graph", graph, "least", table.unpack(variables))
    m = run("rewrite_graph", m)
    assert.valid_with(m, { env = "vulkan1.3", lacks = "MINIMUM" })
    x, y = table.unpack(fixtures.list(m:graphs()():inputs()))
    local select = m:graphs()():outputs()()[1]
    assert.same({ "TOSA.SELECT", y, x }, { select.op, select[2], select[3] })
    assert.same({ "TOSA.GREATER", x, y }, { select[1].op, select[1][1], select[1][2] })
  end)
end)
