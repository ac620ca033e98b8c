-- The passes over a stage's inputs and outputs.
local support = require "spec.support"

local function glsl(stage, source) return support.glsl("#version 450\n" .. source, stage) end

describe("remove_unused_interface_variables", function()
  local function listing(interface, version)
    return support.shader("%x = OpLoad %float %used\nOpStore %private %x\nOpReturn", {
      model = "Vertex",
      version = version,
      interface = interface,
      options = { skip_validation = true },
      globals = [[%used = OpVariable %ptr_Input_float Input
                  %unused = OpVariable %ptr_Input_float Input
                  %private = OpVariable %ptr_Private_float Private]],
    })
  end

  it("lists what is used, once, and keeps the declarations", function()
    local m = listing "%unused %used %used"
    assert.is_true(m:remove_unused_interface_variables())
    assert.matches('"main" %%used\n', support.text(m))
    assert.valid_with(m, { has = "%unused = OpVariable" })
    assert.is_false(m:remove_unused_interface_variables())
  end)

  it("keeps an output that only its initializer writes", function()
    local m = support.shader("OpReturn", {
      model = "Vertex",
      globals = "%set = OpVariable %ptr_Output_float Output %float_1\n%unset = OpVariable %ptr_Output_float Output",
    })
    assert.is_true(m:remove_unused_interface_variables())
    assert.matches('"main" %%set\n', support.text(m))
  end)

  it("adds variables of every storage class from 1.4", function()
    local m = listing("%used", "1.4")
    assert.is_true(m:remove_unused_interface_variables())
    assert.valid_with(m, { has = '"main" %used %private' })
  end)

  it(
    "drops nothing under --preserve-interface",
    function() assert.is_false(listing("%unused %used"):run "--preserve-interface --remove-unused-interface-variables") end
  )
end)

describe("a pass that refuses", function()
  it("is named in the message, and in no later one", function()
    local m = support.shader "OpReturn"
    support.raises("analyze-live-input: needs a module of one stage", m.analyze_live_input, m)
    support.raises("struct-packing: wants NAME:RULE", m.struct_packing, m, "S", "tight")
    assert.is_nil(support.raises("vec9", m.type, m, "vec9<f32>"):find "packing")
  end)
end)

describe("eliminating dead components", function()
  local VERTEX = "layout(location = 0) in vec4 a[8]; void main() { gl_Position = %s; }"
  local BLOCK = "layout(location = 0) %s Block { vec4 a; vec4 b; vec4 c; } block%s;"

  it("cuts a vertex input array after the last element that is read", function()
    local m = glsl("vert", VERTEX:format "a[0] + a[2]")
    assert.is_true(m:eliminate_dead_input_components())
    assert.valid_with(m, { has = "OpVariable %_ptr_Input__arr_v4float_uint_3 Input", env = "vulkan1.0" })
    assert.is_false(m:eliminate_dead_input_components())
  end)

  it(
    "keeps an array with a run-time index",
    function() assert.is_false(glsl("vert", VERTEX:format "a[gl_VertexIndex]"):eliminate_dead_input_components()) end
  )

  it("cuts a later stage's input struct only when told that it is safe, under the per-vertex array", function()
    local m =
      glsl("tese", "layout(triangles) in;" .. BLOCK:format("in", "[]") .. "void main() { gl_Position = block[1].b; }")
    assert.is_false(m:eliminate_dead_input_components())
    assert.is_true(m:eliminate_dead_input_components_unsafe())
    assert.valid_with(m, { count = { ['1 "b"'] = 2, ['2 "c"'] = 1 }, env = "vulkan1.0" })
  end)

  it("cuts output structs and fragment output arrays, but no array between stages", function()
    local m = glsl("vert", "void main() { gl_Position = vec4(1); }")
    assert.is_true(m:eliminate_dead_output_components())
    assert.valid_with(m, { count = { ["BuiltIn Position"] = 2, ["BuiltIn PointSize"] = 1 }, env = "vulkan1.0" })
    local array = "layout(location = 0) out vec4 o[4]; void main() { o[1] = vec4(1); }"
    assert.is_true(glsl("frag", array):eliminate_dead_output_components())
    assert.is_false(glsl("vert", array):eliminate_dead_output_components())
  end)
end)

describe("analyze_live_input", function()
  it("reports the locations that are read, and every built-in that the rasterizer takes", function()
    local m = glsl(
      "frag",
      [[layout(location = 0) in vec4 unread;
        layout(location = 1) in mat3 matrix;
        layout(location = 4) flat in dvec4 wide[2];
        layout(location = 8) in float indexed[2];
        layout(location = 10) in Block { vec4 a; layout(location = 20) vec4 b; vec4 c; } block;
        layout(location = 0) out vec4 colour;
        void main() { colour = block.c * matrix[1].x * vec4(wide[1]) * indexed[int(gl_FragCoord.x)]; }]]
    )
    local before = m:binary()
    assert.same({ 2, 6, 7, 8, 9, 21, "PointSize", "ClipDistance", "CullDistance" }, m:analyze_live_input())
    assert.equal(before, m:binary())
  end)

  it("gives the per-vertex level no locations, and reports the built-ins that are read", function()
    local m = glsl(
      "tese",
      [[layout(triangles) in;
        layout(location = 0) in vec4 each[][2];
        layout(location = 2) patch in vec4 whole[2];
        void main() { gl_Position = each[gl_PrimitiveID][1] * whole[1] * gl_in[2].gl_PointSize; }]]
    )
    assert.same({ 1, 3, "PointSize" }, m:analyze_live_input())
  end)

  it("refuses other stages", function()
    local m = glsl("vert", "void main() {}")
    support.raises("fragment, tessellation or geometry", m.analyze_live_input, m)
  end)
end)

describe("eliminate_dead_output_stores", function()
  local OUTPUTS = [[
    layout(location = 0) out float a;
    layout(location = 1) out float b[2];
    void main() { a = 1; b[0] = 2; b[1] = 3; gl_PointSize = 4; gl_Position = vec4(5); %s }]]

  it("removes the stores that the next stage cannot see, and keeps the variables", function()
    local m = glsl("vert", OUTPUTS:format "")
    assert.is_true(m:eliminate_dead_output_stores { 2 })
    assert.valid_with(m, { has = "%a = OpVariable", count = { OpStore = 2 }, env = "vulkan1.0" })
    assert.matches("OpStore %%%d+ %%float_3", support.text(m))
  end)

  it("keeps what is live, read back, indexed at run time or captured", function()
    assert.is_false(glsl("vert", OUTPUTS:format ""):eliminate_dead_output_stores { 0, 1, 2, "PointSize" })
    local m = glsl("vert", OUTPUTS:format "b[gl_VertexIndex] = a;")
    assert.is_true(m:eliminate_dead_output_stores { 1, "PointSize" })
    assert.valid_with(m, { has = "OpStore %a", count = { OpStore = 5 } })
    m = glsl("vert", "layout(location = 0, xfb_offset = 0) out float a; void main() { a = 1; }")
    assert.is_false(m:eliminate_dead_output_stores {})
  end)

  it("refuses other stages, and unknown names", function()
    local m = glsl("frag", "void main() {}")
    support.raises("vertex, tessellation or geometry", m.eliminate_dead_output_stores, m, {})
    m = glsl("vert", "void main() {}")
    support.raises("'PointSise' is neither", m.eliminate_dead_output_stores, m, { "PointSise" })
  end)
end)

describe("interface_variable_scalar_replacement", function()
  it("splits arrays and matrices to consecutive locations, with their decorations", function()
    local m = glsl(
      "frag",
      [[layout(location = 0, component = 1) flat in float f[2];
        layout(location = 2) flat in dmat2x3 wide;
        layout(location = 0) out vec2 o[2];
        void main() { dmat2x3 copy = wide; o = vec2[](vec2(f[1]), vec2(copy[1])); }]]
    )
    assert.is_true(m:interface_variable_scalar_replacement())
    assert.valid_with(m, {
      has = { "%f_1_ Location 1", "%f_1_ Component 1", "%f_0_ Flat", "%wide_1_ Location 4", "OpStore %o_1_" },
      lacks = "%f = OpVariable",
      env = "vulkan1.0",
    })
    assert.is_false(m:interface_variable_scalar_replacement())
  end)

  it("moves the per-vertex level onto each piece, and follows a run-time index", function()
    local m = glsl(
      "tesc",
      [[layout(vertices = 3) out;
        layout(location = 0) in float i[][2];
        layout(location = 0) out float o[][2];
        void main() { o[gl_InvocationID] = i[1]; o[gl_InvocationID][gl_PrimitiveID] = 1; }]]
    )
    assert.is_true(m:interface_variable_scalar_replacement())
    assert.valid_with(m, {
      has = { "%o_1_ = OpVariable %_ptr_Output__arr_float_uint_3", "%i_1_ %int_1", "OpSwitch" },
      env = "vulkan1.0",
    })
  end)

  it("refuses a variable that only some of its entry points see per vertex", function()
    local m = support.shader("OpReturn", {
      model = "TessellationEvaluation",
      capabilities = "Tessellation",
      interface = '%v\nOpEntryPoint Vertex %main "other" %v',
      decorations = "OpDecorate %v Location 0",
      globals = "%v = OpVariable %ptr_Input_arr_float_uint_3 Input",
    })
    support.raises("per-vertex level for one entry point", m.interface_variable_scalar_replacement, m)
  end)
end)
