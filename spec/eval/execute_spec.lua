local support = require "spec.support"

local function compute(source, flags) return support.glsl("#version 450\n" .. source, "comp", flags) end

describe("execute", function()
  it("runs every invocation over buffers given as lists", function()
    local m = compute [[
      layout(local_size_x = 2) in;
      layout(binding = 0) buffer Data { float values[]; } data;
      layout(push_constant) uniform Push { float scale; int offset; };
      void main() { uint i = gl_GlobalInvocationID.x; data.values[i] = data.values[i] * scale + offset + data.values.length(); }]]
    for _, key in ipairs { 0, "0:0", "data", "Data" } do
      local result =
        m:execute { groups = 2, buffers = { [key] = { 1, 2, 3, 4, 5 } }, push_constants = { scale = 10, offset = -5 } }
      assert.same({ [key] = { 10, 20, 30, 40, 5 } }, result.buffers)
    end
  end)

  it("follows offsets, strides and row-major matrices", function()
    local m = compute [[
      layout(binding = 0, std140, row_major) uniform In { float a[2]; mat2 m; };
      layout(binding = 1) buffer Out { vec2 column; float last; };
      void main() { column = m[1]; last = a[1]; }]]
    local bytes = ("<ffff ffff ffff ffff"):pack(1, 0, 0, 0, 2, 0, 0, 0, 3, 4, 0, 0, 5, 6, 0, 0)
    assert.same({ { 4, 6 }, 2 }, m:execute({ buffers = { [0] = bytes, [1] = {} } }).buffers[1])
    assert.equal(("<fff"):pack(4, 6, 2), m:execute({ buffers = { [0] = bytes, [1] = ("\0"):rep(12) } }).buffers[1])
  end)

  it("holds a workgroup at barriers, and gives each its own shared memory", function()
    local m = compute [[
      layout(local_size_x = 4) in;
      layout(binding = 0) buffer Data { uint total; uint cells[]; };
      shared uint board[4];
      void main() {
        uint me = gl_LocalInvocationIndex;
        board[me] = cells[gl_GlobalInvocationID.x];
        barrier();
        cells[gl_GlobalInvocationID.x] = board[3 - me];
        atomicAdd(total, board[me]);
      }]]
    local result = m:execute { groups = 2, buffers = { [0] = { 100, { 1, 2, 3, 4, 5, 6, 7, 8 } } } }
    assert.same({ 136, { 4, 3, 2, 1, 8, 7, 6, 5 } }, result.buffers[0])
  end)

  it("gives subgroup operations the invocations that reach them together", function()
    local m = compute(
      [[#extension GL_KHR_shader_subgroup_arithmetic : require
      #extension GL_KHR_shader_subgroup_ballot : require
      layout(local_size_x = 4) in;
      layout(binding = 0) buffer Data { uvec4 cells[4]; };
      void main() {
        uint me = gl_LocalInvocationIndex, met = 0;
        if (me % 2 == 1) cells[me].x = subgroupAdd(me);
        for (uint i = 0; i < 2; i++) if (i == me / 2) met = subgroupBallot(true).x;
        cells[me].yzw = uvec3(met, subgroupExclusiveAdd(me + 1), subgroupBroadcastFirst(me + 9));
      }]],
      "--target-env vulkan1.1"
    )
    assert.same(
      { { 0, 3, 0, 9 }, { 4, 3, 1, 9 }, { 0, 12, 3, 9 }, { 4, 12, 6, 9 } },
      m:execute({ buffers = { [0] = {} } }).buffers[0]
    )
  end)

  it("runs a vertex shader", function()
    local m = support.glsl(
      [[#version 450
      layout(location = 0) in vec2 place;
      layout(location = 1) out ivec2 tag;
      void main() { gl_Position = vec4(place * 2, 0, 1); tag.x = gl_VertexIndex; }]],
      "vert"
    )
    assert.same(
      { { Position = { 2, 4, 0, 1 }, { 0, "undefined" } }, { Position = { 6, 8, 0, 1 }, { 7, "undefined" } } },
      m:execute({ inputs = { { [0] = { 1, 2 } }, { [0] = { 3, 4 }, VertexIndex = 7 } } }).outputs
    )
  end)

  it("takes derivatives over four pixels, and tells which are discarded", function()
    local m = support.glsl(
      [[#version 450
      layout(location = 0) in float depth;
      layout(location = 0) out vec2 slope;
      void main() { slope = vec2(dFdxFine(depth), dFdyFine(depth)); if (depth > 10) discard; }]],
      "frag"
    )
    local outputs = m:execute({ inputs = { { [0] = 1 }, { [0] = 2 }, { [0] = 5 }, { [0] = 20 } } }).outputs
    assert.same({ { [0] = { 1, 4 } }, { [0] = { 1, 18 } }, { [0] = { 15, 4 } }, false }, outputs)
  end)

  it("runs a kernel, with pointers as lists", function()
    local m = support.module [[
      OpCapability Addresses
      OpCapability Kernel
      OpMemoryModel Physical32 OpenCL
      OpEntryPoint Kernel %main "main" %id
      OpDecorate %id BuiltIn GlobalInvocationId
      %void = OpTypeVoid
      %uint = OpTypeInt 32 0
      %uint3 = OpTypeVector %uint 3
      %input = OpTypePointer Input %uint3
      %global = OpTypePointer CrossWorkgroup %uint
      %id = OpVariable %input Input
      %type = OpTypeFunction %void %global %uint
      %main = OpFunction %void None %type
      %data = OpFunctionParameter %global
      %step = OpFunctionParameter %uint
      %entry = OpLabel
      %ids = OpLoad %uint3 %id
      %i = OpCompositeExtract %uint %ids 0
      %at = OpInBoundsPtrAccessChain %global %data %i
      %value = OpIMul %uint %i %step
      OpStore %at %value
      OpReturn
      OpFunctionEnd]]
    assert.same(
      { { 0, 5, 10, 15, 9 }, 5 },
      m:execute({ local_size = 2, groups = 2, arguments = { { 9, 9, 9, 9, 9 }, 5 } }).arguments
    )
  end)

  it("reads all phis before it writes any", function()
    local m = support.func [[
                OpBranch %loop
        %loop = OpLabel
           %a = OpPhi %int %x %entry %b %loop
           %b = OpPhi %int %y %entry %a %loop
        %more = OpPhi %bool %true %entry %false %loop
                OpLoopMerge %exit %loop None
                OpBranchConditional %more %loop %exit
        %exit = OpLabel
           %r = OpISub %int %a %b
                OpReturnValue %r]]
    assert.equal(7, m:execute({ arguments = { 1, 8 } }).result)
  end)

  describe("raises", function()
    local SOURCE = [[
      layout(binding = 0) buffer Data { uint n; uint cells[]; };
      void main() { while (n == 99) cells[0]++; cells[n] = 1; }]]
    local function refuses(message, request)
      local m = compute(SOURCE)
      support.raises(message, m.execute, m, request)
    end

    it(
      "on an access out of range",
      function() refuses("undefined behaviour at OpStore in main", { buffers = { [0] = { 2, { 0, 0 } } } }) end
    )
    it(
      "at the step limit",
      function() refuses("does not finish in 1000 steps", { buffers = { [0] = { 99, { 0 } } }, step_limit = 1000 }) end
    )
    it("on a request that does not fit", function()
      refuses("no buffer '0:3'", { buffers = { [3] = {} } })
      refuses("expected a number, not table", { buffers = { [0] = { {} } } })
      refuses("is not an integer of 32 bits", { buffers = { [0] = { 1 << 40 } } })
      refuses("there is no member 'm'", { buffers = { [0] = { m = 1 } } })
      refuses("did you mean 'main'", { entry = "mian" })
      refuses("did you mean 'groups'", { group = 1 })
      refuses("no push constants", { push_constants = {} })
    end)
    it("on a variable that is too large, at once", function()
      local m =
        support.func "%v = OpVariable %ptr_Function_arr_int_uint_1073741824 Function \n %p = OpAccessChain %ptr_Function_int %v %x \n OpStore %p %y \n OpReturnValue %x"
      support.raises("more than 256 MB", m.execute, m)
    end)
  end)
end)
