local fixtures = require "spec.api.fixtures"
local support = require "spec.support"
local list = fixtures.list

local function glsl(source, stage, flags) return support.glsl("#version 460\n" .. source, stage, flags) end

--- The place of the nth instruction with this word among those of the binary.
local function ordinal(m, word, nth)
  local count = 0
  for line in m:text({ no_header = true }):gmatch "[^\n]+" do
    nth = nth - (line:find(word, 1, true) and 1 or 0)
    if nth == 0 then return count end
    count = count + 1
  end
end

describe("inst_debug_printf", function()
  local SOURCE = [[#extension GL_EXT_debug_printf : require
    #extension GL_EXT_shader_explicit_arithmetic_types : require
    layout(local_size_x = 2) in;
    void main() {
      uint i = gl_LocalInvocationIndex;
      debugPrintfEXT("%v2u %f %d %lu %d", uvec2(i, 7), 1.0, i == 1, 0x200000001UL, int16_t(-1));
    }]]

  it("appends a record for each call, and leaves one that does not fit unwritten", function()
    local m = glsl(SOURCE)
    local position, format = ordinal(m, "OpExtInst %void", 1), m:instructions "DebugPrintf.DebugPrintf"()[1].id
    assert.is_true(m:inst_debug_printf())
    assert.valid_with(m, { env = "vulkan1.1", lacks = { "NonSemantic", "SPV_KHR_non_semantic_info" } })
    local data = {}
    for i = 1, 13 do
      data[i] = 0
    end
    local flags, count, words = table.unpack(m:execute({ buffers = { ["7:3"] = { 0, 0, data } } }).buffers["7:3"])
    assert.same({ 0, 22 }, { flags, count })
    assert.same({ 11, 23, position, format, 0, 7, 0x3F800000, 0, 1, 2, 0xFFFFFFFF, 0, 0 }, words)
  end)

  it("takes a set and a shader id, and refuses a binding that is in use", function()
    local m = glsl(SOURCE)
    m:add_variable { type = "sampler", storage = "UniformConstant", set = 7, binding = 3 }
    support.raises("in use", m.inst_debug_printf, m)
    m:run "--inst-debug-printf=2:99"
    assert.truthy(m:find { set = 2, binding = 3 })
    assert.valid_with(m, { has = "%uint_99" })
  end)

  it("leaves a module without prints alone", function() assert.is_false(glsl("void main() {}"):inst_debug_printf()) end)
end)

--- The calls of the imported test, each as its arguments: values where they are constant.
local function calls_of(m, name)
  local calls = {}
  for call in m:instructions "OpFunctionCall" do
    if call[1].name == name then
      assert.same({ name, "Import" }, { call[1]:decoration "LinkageAttributes" })
      calls[#calls + 1] = {}
      for i = 2, #call do
        calls[#calls][i - 1] = call[i].value or call[i].op
      end
    end
  end
  return calls
end

--- Stands in for the linker: gives the imported function a body, which `build(b, parameters...)` returns the result of.
local function link(m, build)
  for fn in m:functions() do
    if not fn.entry then
      local b = m:builder { append = fn:undecorate("LinkageAttributes"):add_block() }
      b:OpReturnValue(build(b, table.unpack(list(fn:parameters()))))
    end
  end
end

describe("inst_bindless_check", function()
  it("passes the descriptor and the last byte of each access", function()
    local m = glsl(
      [[layout(set = 1, binding = 2, row_major) uniform U { vec4 pad; mat4 m; float f[3]; } u[2][3];
      layout(set = 0, binding = 4) uniform texture2D textures[4]; layout(binding = 5) uniform sampler s;
      layout(binding = 6, r32ui) uniform uimageBuffer texels;
      layout(location = 0) out vec4 color;
      void main() {
        color = u[1][2].m[1] * u[0][1].f[2] + texture(sampler2D(textures[3], s), vec2(0));
        imageAtomicAdd(texels, 9, 1);
      }]],
      "frag"
    )
    local position = ordinal(m, "OpImageSampleImplicitLod", 1)
    assert.is_true(m:inst_bindless_check(5))
    assert.valid_with(m, { has = { "OpMemoryModel PhysicalStorageBuffer64", "BuiltIn FragCoord" } })
    local sample = m:instructions "OpImageSampleImplicitLod"()
    assert.same({ sample.block, sample.block }, { sample[1].block, sample[1][1].block })
    assert.valid_with(m, { count = { OpSampledImage = 1 } })
    assert.same({ sample[1][1] }, list(sample[1][1][1]:users()))
    m:simplify_instructions()
    local calls = calls_of(m, "inst_bindless_check_desc")
    assert.same({ 1, 2, 5, 16 + 4 + 3 * 16 + 3 }, { table.unpack(calls[1], 4) })
    assert.same({ 1, 2, 1, 80 + 32 + 3 }, { table.unpack(calls[2], 4) })
    assert.same({ 5, position, "OpLoad", 0, 4, 3, 0 }, calls[3])
    assert.same({ 0, 6, 0, 9 }, { table.unpack(calls[4], 4) })
  end)

  it("reads zero and skips writes where the test fails, and tells it the stage", function()
    local m = glsl [[layout(local_size_x = 3) in; layout(binding = 0) buffer B { uint data[]; };
      void main() { uint i = gl_GlobalInvocationID.x; data[i] = data[i + 1] + 100; }]]
    m:run "--inst-desc-idx-check"
    link(m, function(b, _, _, stage, _, _, _, offset)
      local is_compute = b:OpIEqual("bool", b:extract(stage, 0), m:constant("u32", 5))
      local own_end = b:expr("IAdd(IMul(x, 4), 3)", { x = b:extract(stage, 1) })
      local own_word = b:OpIEqual("bool", offset, own_end)
      return b:expr("LogicalAnd(c, LogicalAnd(own, ULessThan(o, 8)))", { c = is_compute, own = own_word, o = offset })
    end)
    assert.same({ 100, 100, 3, 4 }, m:execute({ buffers = { [0] = { 1, 2, 3, 4 } } }).buffers[0])
  end)

  it("follows an image through parameters", function()
    local m = glsl [[layout(binding = 0) buffer B { int pick; ivec2 sizes[3]; };
      layout(binding = 1) uniform sampler2D one; layout(binding = 2) uniform sampler2D many[4];
      ivec2 size(sampler2D s) { return textureSize(s, 0); }
      ivec2 outer(int unused, sampler2D s) { return size(s); }
      void main() { sizes[0] = outer(0, one); sizes[1] = outer(0, many[pick]); sizes[2] = size(many[1]); }]]
    m:inst_bindless_check()
    assert.same({}, m:warnings())
    assert.valid(m)
    link(
      m,
      function(b, _, _, _, _, binding, index)
        return b:expr("LogicalOr(INotEqual(b, 2), ULessThan(i, 3))", { b = binding, i = index })
      end
    )
    for pick, is_refused in pairs { [2] = false, [3] = true } do
      local sizes = m:execute({ buffers = { [0] = { pick } } }).buffers[0][2]
      assert.same({ false, is_refused, false }, { sizes[1][1] == 0, sizes[2][1] == 0, sizes[3][1] == 0 })
    end
  end)

  it("follows a variable pointer through a select, a local, a call and a loop", function()
    local m = support.shader(
      [[%local = OpVariable %ptr_Function_cursor Function
      %first = OpAccessChain %cursor %a %int_0 %int_0
      %second = OpAccessChain %cursor %b %int_0 %int_1
      %flag = OpLoad %int %first
      %in_a = OpIEqual %bool %flag %int_0
      %chosen = OpSelect %cursor %in_a %first %second
      OpStore %local %chosen
      %start = OpLoad %cursor %local
      OpBranch %loop
      %loop = OpLabel
      %p = OpPhi %cursor %start %entry %next %loop
      %i = OpPhi %int %int_0 %entry %n %loop
      OpStore %p %int_7
      %next = OpFunctionCall %cursor %advance %p
      %n = OpIAdd %int %i %int_1
      %more = OpSLessThan %bool %n %int_3
      OpLoopMerge %exit %loop None
      OpBranchConditional %more %loop %exit
      %exit = OpLabel
      OpReturn]],
      {
        capabilities = "VariablePointers",
        globals = [[%array = OpTypeArray %int %int_4
          %B = OpTypeStruct %array
          %cursor = OpTypePointer StorageBuffer %int
          %step = OpTypeFunction %cursor %cursor
          %a = OpVariable %ptr_StorageBuffer_B StorageBuffer
          %b = OpVariable %ptr_StorageBuffer_B StorageBuffer]],
        decorations = [[OpDecorate %B Block
          OpMemberDecorate %B 0 Offset 0
          OpDecorate %array ArrayStride 4
          OpDecorate %cursor ArrayStride 4
          OpDecorate %a DescriptorSet 0
          OpDecorate %a Binding 0
          OpDecorate %b DescriptorSet 0
          OpDecorate %b Binding 1]],
        functions = [[%advance = OpFunction %cursor None %step
          %from = OpFunctionParameter %cursor
          %body = OpLabel
          %to = OpPtrAccessChain %cursor %from %int_1
          OpReturnValue %to
          OpFunctionEnd]],
      }
    )
    m:inst_bindless_check()
    assert.same({}, m:warnings())
    assert.valid(m)
    -- The first buffer has 4 bytes, and the second 12.
    link(
      m,
      function(b, _, _, _, _, binding, _, offset)
        return b:expr("ULessThan(o, IAdd(IMul(b, 8), 4))", { b = binding, o = offset })
      end
    )
    local function run(flag) return m:execute({ buffers = { [0] = { flag, 0, 0, 0 }, { 0, 0, 0, 0 } } }).buffers end
    assert.same({ [0] = { 7, 0, 0, 0 }, { 0, 0, 0, 0 } }, run(0))
    assert.same({ [0] = { 1, 0, 0, 0 }, { 0, 7, 7, 0 } }, run(1))
  end)

  it("gives untyped pointers the offsets of typed ones", function()
    support.need_recent_tools()
    local m = glsl(
      "layout(binding = 3) buffer B { int pad; vec2 v[]; } b[2]; void main() { b[1].v[2] = vec2(b[0].v.length()); }",
      "comp",
      "--target-env vulkan1.2"
    )
    assert.is_true(m:convert_to_untyped())
    m:inst_bindless_check()
    assert.valid(m)
    local calls = calls_of(m, "inst_bindless_check_desc")
    assert.same({ { 0, 3, 0, 0 }, { 0, 3, 1, 31 } }, { { table.unpack(calls[1], 4) }, { table.unpack(calls[2], 4) } })
  end)

  it("warns of an access through a parameter of an exported function", function()
    local m = support.func("%r = OpLoad %int %p\nOpReturnValue %r", {
      capabilities = "VariablePointers",
      params = "%p:%ptr_StorageBuffer_int",
    })
    m:inst_bindless_check()
    assert.matches("1 accesses cannot be traced", m:warnings()[1])
    assert.valid_with(m, { lacks = "OpFunctionCall" })
  end)

  it("reads the stage from each entry point's own built-in", function()
    local m = glsl("layout(binding = 0) buffer B { vec4 v; }; void main() { v = gl_FragCoord; }", "frag")
    local other = m:add_function("other", "fn<void>")
    local b = m:builder { append = other:add_block() }
    b:load(m:add_variable { type = "vec4<f32>", storage = "Input", builtin = "FragCoord" })
    b:OpReturn()
    m:add_entry_point("Fragment", other):add_mode "OriginUpperLeft"
    m:inst_bindless_check()
    for entry in m:entry_points() do
      local inputs = 0
      for variable in entry:variables() do
        inputs = inputs + (variable.storage == "Input" and 1 or 0)
      end
      assert.equal(1, inputs)
    end
  end)

  it("makes a module with nothing to guard fit to link, and refuses a kernel", function()
    local m = glsl "void main() {}"
    assert.is_true(m:inst_buff_oob_check())
    assert.valid_with(m, { has = { "OpCapability Linkage", "PhysicalStorageBuffer64" }, lacks = "OpFunctionCall" })
    support.raises("kernel", m.inst_bindless_check, support.kernel "OpReturnValue %x")
  end)
end)

describe("inst_buff_addr_check", function()
  it("gives a null address for a refused load under the older extension too", function()
    local text = glsl([[#extension GL_EXT_buffer_reference : require
      layout(buffer_reference) buffer Node;
      layout(buffer_reference) buffer Node { Node next; int n; };
      layout(push_constant) uniform P { Node head; };
      void main() { head.next.n = 1; }]]):text()
    local m = support.module((text:gsub("SPV_KHR_physical", "SPV_EXT_physical")))
    assert.is_true(m:has_extension "SPV_EXT_physical_storage_buffer")
    m:inst_buff_addr_check()
    assert.valid_with(m, { has = "OpBitcast" })
  end)

  it("passes the address and length of each access through one, and no other", function()
    local m = glsl [[#extension GL_EXT_buffer_reference : require
      layout(buffer_reference) buffer Node;
      layout(buffer_reference, std430) buffer Node { Node next; vec3 v; uint n; };
      layout(push_constant) uniform P { Node head; };
      void main() { head.next.v = vec3(1); atomicAdd(head.n, 1); }]]
    assert.is_true(m:inst_buff_addr_check())
    assert.valid_with(m, { has = { "OpCapability Int64", "OpCapability Linkage" }, count = { OpSelectionMerge = 3 } })
    local calls = calls_of(m, "inst_buff_addr_search_and_test")
    assert.same(
      { 23, "OpConvertPtrToU", 8, 12, 4 },
      { calls[1][1], calls[1][4], calls[1][5], calls[2][5], calls[3][5] }
    )
  end)
end)
