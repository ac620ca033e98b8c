local fixtures = require "spec.api.fixtures"
local spv = require "spvopt"
local support = require "spec.support"
local list, raises = fixtures.list, support.raises

describe("m:find", function()
  local function module()
    return support.glsl(
      [[#version 450
      layout(constant_id = 7) const int count = 2;
      layout(location = 0) in vec4 position; layout(location = 1) in vec2 uv; layout(location = 1) out vec4 color;
      layout(set = 1, binding = 2) uniform sampler2D albedo;
      void main() { color = texture(albedo, uv) * count; gl_Position = position; gl_PointSize = gl_VertexIndex; }]],
      "vert"
    )
  end

  it("combines its keys", function()
    local m = module()
    assert.equal(m:find { name = "albedo" }, m:find { set = 1, binding = 2 })
    assert.equal("color", m:find({ location = 1, storage = "Output" }).name)
    assert.equal("count", m:find({ spec_id = 7 }).name)
    assert.is_nil(m:find { set = 1, binding = 3 })
    assert.equal(3, #m:find_all { storage = "Input" })
    raises("did you mean 'binding'", m.find, m, { bindng = 1 })
  end)

  it("gives the member of a built-in in a block", function()
    local m = module()
    assert.equal(1, select("#", m:find { builtin = "VertexIndex" }))
    local var, index = m:find { builtin = "PointSize" }
    assert.same({ "Output", 1 }, { var.storage, index })
    assert.same({ { var }, { var.type.element:member(1) } }, { m:find_all { builtin = "PointSize" } })
  end)
end)

describe("adding", function()
  it("makes variables, and refuses ones that make no sense", function()
    local m, v = fixtures.shader("OpReturn", { version = "1.0" })
    local var = m:add_variable { type = "vec2<f32>", storage = "Private", name = "p", initializer = { 1, 2 } }
    assert.same({ m:type "ptr<Private, vec2<f32>>", { 1, 2 } }, { var.type, var[2].value })
    assert.equal(v.entry, m:add_variable({ type = "f32", storage = "Function", fn = v.main }).block)
    local block = m:type("struct<u16>"):clone():decorate "Block"
    block:member(0):decorate("Offset", 0)
    m:add_variable { type = block, storage = "StorageBuffer", set = 0, binding = 0 }
    assert.valid_with(m, { has = { "SPV_KHR_storage_buffer_storage_class", "StorageBuffer16BitAccess" } })
    raises("give 'fn'", m.add_variable, m, { type = "f32", storage = "Function" })
    raises("initializer", m.add_variable, m, { type = "f32", initializer = m:constant("u32", 1) })
  end)

  it("gives a function variables before its first block", function()
    local m = support.shader "OpReturn"
    local fn = m:add_function("g", "fn<f32>")
    local var = m:add_variable { type = "f32", fn = fn, initializer = 1 }
    local b = m:builder { append = fn:add_block() }
    b:OpReturnValue(b:load(var))
    assert.same({ var.block }, list(fn:blocks()))
    assert.valid(m)
  end)

  it("declares a capability with its extension, once", function()
    local m = support.shader "OpReturn"
    m:add_capability "ShaderClockKHR"
    m:add_extension "SPV_GOOGLE_user_type"
    local edits = m:edits()
    m:add_capability "ShaderClockKHR"
    m:add_extension "SPV_GOOGLE_user_type"
    assert.same({ edits, true, false }, { m:edits(), m:has_extension "SPV_KHR_shader_clock", m:has_capability "Int64" })
    assert.valid(m)
  end)
end)

describe("retype", function()
  local CALLS = {
    globals = [[%a = OpVariable %ptr_Private_arr_int_uint_4 Private
                %b = OpVariable %ptr_Private_arr_int_uint_4 Private
                %get_type = OpTypeFunction %int %ptr_Private_arr_int_uint_4]],
    functions = [[%get = OpFunction %int None %get_type
                  %p = OpFunctionParameter %ptr_Private_arr_int_uint_4
                  %body = OpLabel
                  %element = OpAccessChain %ptr_Private_int %p %int_1
                  %value = OpLoad %int %element
                  OpReturnValue %value
                  OpFunctionEnd]],
  }
  local function calling(second)
    return fixtures.shader(
      "%r = OpFunctionCall %int %get %a\n%s = OpFunctionCall %int %get " .. second .. "\nOpReturn",
      CALLS
    )
  end

  it("carries the storage class through calls and access chains", function()
    local m, v = calling "%a"
    v.a:retype(m:type("ptr<Workgroup, %1>", v.a.type.element))
    assert.same({ "Workgroup", "Workgroup" }, { v.a[1], v.element.storage })
    assert.valid_with(m, { count = { OpFunction = 2 } })
  end)

  it("copies a callee that other calls still need", function()
    local m, v = calling "%b"
    v.a:retype "ptr<Workgroup, array<i32, 8>>"
    assert.same({ v.get, "Private" }, { v.s[1], v.element.storage })
    assert.valid_with(m, { count = { OpFunction = 3 } })
  end)

  it("moves a variable into its one function, and out again", function()
    local m, v = calling "%b"
    v.a:retype("ptr<Function, %1>", v.a.type.element)
    assert.equal(v.entry, v.a.block)
    assert.valid(m)
    v.a:retype("ptr<Private, %1>", v.a.type.element)
    assert.is_nil(v.a.block)
    assert.valid(m)
    raises("exactly one function", v.a.retype, m:add_variable { type = "f32" }, "ptr<Function, f32>")
    raises("pointer type", v.a.retype, v.a, "f32")
  end)

  it("takes a variable off the interface", function()
    local m, v = fixtures.shader(
      "%x = OpLoad %int %in\nOpReturn",
      { model = "Vertex", globals = "%in = OpVariable %ptr_Input_int Input" }
    )
    v["in"]:retype "ptr<Private, i32>"
    assert.valid_with(m, { lacks = '"main" %in' })
  end)
end)

describe("m:import", function()
  local LIBRARY = [[#version 450
    #extension GL_EXT_buffer_reference : require
    layout(buffer_reference) buffer Node;
    layout(buffer_reference) buffer Node { Node next; double weight; };
    layout(push_constant) uniform List { Node head; };
    const float table[2] = { 1, 2 };
    float helper(uint i) { return sin(table[i & 1]); }
    float weigh() { return float(head.next.weight) + helper(gl_GlobalInvocationID.x); }
    float unrelated() { return cos(head.weight > 0 ? 1.0 : 2.0); }
    void main() { weigh(); unrelated(); }]]

  it("copies a function with all that it needs, and shares what is there", function()
    local library = support.glsl(LIBRARY, "comp", "-g")
    local m = support.glsl "#version 450\nshared uint s; void main() { s = gl_GlobalInvocationID.x; }"
    local weigh = m:import(library, "weigh")
    library:close()
    m:builder({ start = m:entry_points()().fn }):call(weigh)
    assert.equal(8, weigh:instructions "OpFAdd"().position.line)
    assert.valid_with(m, {
      has = { "Sin", "OpCapability Float64", "OpTypeForwardPointer" },
      lacks = "Cos",
      count = { ["BuiltIn GlobalInvocationId"] = 1, ["OpTypeFloat 32"] = 1 },
    })
  end)

  it("prefers the export's name, and drops the linkage", function()
    local library, v = fixtures.func(fixtures.LOOPS)
    v.f:clone().name = "f"
    v.f.name = "inner_name"
    local m = support.shader "OpReturn"
    assert.equal("inner_name", m:import(library, "f").name)
    assert.valid_with(m, { lacks = { "Linkage", "LinkageAttributes" }, count = { OpLoopMerge = 2 } })
  end)

  it("refuses, without an edit, what the module cannot take", function()
    local m = support.shader("OpReturn", { version = "1.0" })
    local edits = m:edits()
    local newer =
      support.func("%r = OpGroupNonUniformElect %bool %uint_3\nOpReturnValue %x", { capabilities = "GroupNonUniform" })
    raises("needs a newer version", m.import, m, newer, "f")
    raises("kernel and a shader", m.import, m, support.kernel "OpReturnValue %x", "f")
    raises("unknown function 'g'", m.import, m, newer, "g")
    assert.equal(edits, m:edits())
  end)
end)

describe("a graph", function()
  local function build()
    local m = spv.new { version = "1.6", memory = "Vulkan" }
    local tensor = m:type "tensor<i32, 2, 3>"
    local graph = m:add_graph("sum", m:type("graph<2, %1, %1, %1>", tensor))
    local b, variables = m:builder { append = graph }, {}
    local x = b:OpGraphInputARM(tensor, m:constant("u32", 0))
    local sum = b:emit("TOSA.ADD", tensor, x, b:OpGraphInputARM(tensor, m:constant("u32", 1)))
    b:OpGraphSetOutputARM(sum, m:constant("u32", 0))
    for i = 1, 3 do
      variables[i] = m:add_variable { type = tensor, storage = "UniformConstant", set = 0, binding = i }
    end
    return m, graph, m:add_entry_point("Graph", graph, "sum", table.unpack(variables))
  end
  local ORDER =
    { "OpGraphARM", "OpGraphInputARM", "OpGraphInputARM", "TOSA.ADD", "OpGraphSetOutputARM", "OpGraphEndARM" }

  it("is built with its entry point, and walked in order", function()
    local m, graph, entry = build()
    assert.same(ORDER, list(graph:instructions(), "op"))
    assert.same({ 2, 1 }, { #list(graph:inputs()), #list(graph:outputs()) })
    assert.same({ { graph }, {}, "Graph", graph }, { list(m:graphs()), list(m:functions()), entry.model, entry.fn })
    assert.valid_with(m, { env = "vulkan1.3" })
    raises("still used", entry[3].remove, entry[3])
  end)

  it("keeps its inputs first and its outputs last, and has no control flow", function()
    local m, graph = build()
    local output = graph:outputs()()
    output[1] = m:builder({ append = graph }):emit("TOSA.ABS", output[1].type, output[1])
    local b = m:builder { after = graph:inputs()() }
    b:emit("TOSA.ABS", output[1].type, graph:inputs()())
    assert.valid(m)
    raises("no control flow", b.if_else, b, m:constant("bool", true), function() end)
  end)

  it("is cloned with fresh ids", function()
    local m, graph = build()
    local copy = graph:clone()
    assert.same(ORDER, list(copy:instructions(), "op"))
    assert.not_equal(graph:inputs()().id, copy:inputs()().id)
    assert.equal(copy, copy:outputs()()[1].fn)
    assert.valid(m)
  end)
end)
