-- Rewrites that look harmless for one invocation, or for a value by itself, and are not.
local support = require "spec.support"

local HEADER = [[#version 460
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_nonuniform_qualifier : require
#extension GL_KHR_shader_subgroup_ballot : require
]]

local function optimized(source, stage, preset)
  local m = support.glsl(HEADER .. source, stage, "--target-env vulkan1.2")
  m:run(preset or "-O")
  assert.valid(m)
  return m
end

--- The instructions of the module's functions that have this opcode.
local function all(m, op)
  local found = {}
  for inst in m:instructions(op) do
    found[#found + 1] = inst
  end
  return found
end

describe("an index that must be uniform", function()
  local TEXTURES = [[
    layout(binding = 0) uniform sampler2D textures[8];
    layout(binding = 1) buffer B { vec4 v; } buffers[8];
    layout(push_constant) uniform P { vec4 colors[3]; };
    layout(location = 0) flat in int i;
    layout(location = 0) out vec4 color;
  ]]
  local ACCESSES = {
    { "OpImageSampleExplicitLod", "color = textureLod(textures[%s], vec2(0.5), 0.0);" },
    { "OpAccessChain", "color = buffers[%s].v;" },
    { "OpAccessChain", "buffers[%s].v = vec4(1);" },
    { "OpAccessChain", "color = colors[%s];" },
  }

  for _, case in ipairs(ACCESSES) do
    local op, access = case[1], case[2]

    it("stays in the loop that takes one value at a time: " .. access:format "u", function()
      local body = "for (;;) { int u = subgroupBroadcastFirst(i); if (u == i) { %s break; } }"
      local m = optimized(TEXTURES .. ("void main() { %s }"):format(body:format(access:format "u")), "frag")
      assert.is_not_nil(all(m, op)[1].block.loop)
    end)

    it("stays in the arms that each see one value: " .. access:format "i", function()
      local body = ("if (i == 0) { %s gl_FragDepth = 0.5; } else { %s }"):format(access:format "i", access:format "i")
      assert.valid_with(optimized(TEXTURES .. ("void main() { %s }"):format(body), "frag"), { count = { [op] = 2 } })
    end)
  end

  it("keeps a sample in that loop, though its texture was loaded before the test", function()
    local m = support.func(
      [[       OpBranch %loop
       %loop = OpLabel
      %first = OpGroupNonUniformBroadcastFirst %int %uint_3 %x
      %chain = OpAccessChain %ptr_UniformConstant_sampled %textures %first
     %chosen = OpLoad %sampled %chain
       %mine = OpIEqual %bool %first %x
               OpLoopMerge %exit %loop_end None
               OpBranchConditional %mine %sample %loop_end
     %sample = OpLabel
      %color = OpImageSampleExplicitLod %v4float %chosen %v2float_0_5 Lod %float_0
               OpBranch %exit
   %loop_end = OpLabel
               OpBranch %loop
       %exit = OpLabel
               OpReturnValue %color]],
      {
        returns = "%v4float",
        capabilities = "GroupNonUniformBallot",
        globals = [[%image = OpTypeImage %float 2D 0 0 0 1 Unknown
          %sampled = OpTypeSampledImage %image
          %textures = OpVariable %ptr_UniformConstant_arr_sampled_uint_8 UniformConstant]],
      }
    )
    m:run "-O"
    assert.valid(m)
    assert.is_not_nil(all(m, "OpImageSampleExplicitLod")[1].block.loop)
  end)

  it("is shared by the arms once it is NonUniform", function()
    local access = "color = buffers[nonuniformEXT(i)].v;"
    local body = ("if (i == 0) { %s gl_FragDepth = 0.5; } else { %s }"):format(access, access)
    local m = optimized(TEXTURES .. ("void main() { %s }"):format(body), "frag")
    assert.valid_with(m, { count = { OpAccessChain = 1 } })
  end)

  it("is not made of an index into a local copy of push constants", function()
    local m = optimized(TEXTURES .. "void main() { vec4 copy[3] = colors; color = copy[i]; }", "frag")
    assert.valid_with(m, { has = "OpAccessChain %_ptr_Function_v4float %copy" })
  end)
end)

describe("an access chain", function()
  it("stays under the test of its index", function()
    local m = optimized [[
      shared float table[4];
      layout(binding = 0) buffer B { int i, n; float v[]; };
      void main() { int k = i; table[0] = v[0]; for (int j = 0; j < n; j++) if (k < 4) v[j] = table[k]; }
    ]]
    local last
    for _, chain in ipairs(all(m, "OpAccessChain")) do
      if chain[1].name == "table" then last = chain end
    end
    assert.is_not_nil(last.block.loop)
  end)

  it("into a row-major matrix is not passed to outlined code", function()
    local source = [[
      layout(buffer_reference, row_major) buffer R { mat4 m, n, o, p; };
      layout(binding = 0) buffer B { R r; vec4 v[]; };
      #define STEP(M, i) x = q.M[1]; v[i] = x; x = (x * x + x.yzwx) * sin(x) - cos(x.wzyx); v[i + 1] = x / (x + 2.0);
      void main() { R q = r; vec4 x; STEP(m, 0) STEP(n, 2) STEP(o, 4) STEP(p, 6) }
    ]]
    assert.valid_with(
      optimized(source, "comp", "-Os"),
      { has = "OpFunctionCall", lacks = "OpFunctionParameter %_ptr_PhysicalStorageBuffer_v4float" }
    )
  end)

  it("into a row-major matrix is made again, not passed through a phi", function()
    local m = support.func(
      [[       OpBranch %loop
       %loop = OpLabel
               OpLoopMerge %exit %loop_end None
               OpBranch %test
       %test = OpLabel
               OpSelectionMerge %body None
               OpBranchConditional %again %leave %body
      %leave = OpLabel
               OpReturnValue %v4float_1
       %body = OpLabel
     %column = OpAccessChain %ptr_PhysicalStorageBuffer_v4float %p %int_0 %x
               OpBranch %loop_end
   %loop_end = OpLabel
               OpBranchConditional %more %loop %exit
       %exit = OpLabel
      %value = OpLoad %v4float %column Aligned 16
               OpReturnValue %value]],
      {
        params = "%p:%ptr_PhysicalStorageBuffer_R %x:%int %again:%bool %more:%bool",
        returns = "%v4float",
        globals = "%R = OpTypeStruct %mat4v4float",
        decorations = [[OpDecorate %p Aliased OpDecorate %R Block OpMemberDecorate %R 0 Offset 0
          OpMemberDecorate %R 0 RowMajor OpMemberDecorate %R 0 MatrixStride 16]],
        version = "1.5",
        memory = "PhysicalStorageBuffer64 GLSL450",
        capabilities = "PhysicalStorageBufferAddresses",
      }
    )
    assert.is_true(m:merge_return())
    assert.valid_with(m, { lacks = "OpPhi %_ptr_PhysicalStorageBuffer_v4float" })
    assert.equal("OpAccessChain", all(m, "OpLoad")[1][1].op)
  end)
end)

describe("buffers in an Aliased array", function()
  local function forwarded(decoration)
    local m = support.shader(
      [[%a = OpAccessChain %ptr_StorageBuffer_uint %buffers %int_0 %int_0
        %b = OpAccessChain %ptr_StorageBuffer_uint %buffers %int_1 %int_0
             OpStore %a %uint_1
             OpStore %b %uint_2
        %x = OpLoad %uint %a
             OpStore %b %x
             OpReturn]],
      {
        globals = [[%B = OpTypeStruct %uint
          %buffers = OpVariable %ptr_StorageBuffer_arr_B_uint_2 StorageBuffer]],
        decorations = "OpDecorate %B Block OpMemberDecorate %B 0 Offset 0 " .. decoration,
      }
    )
    m:run "-O"
    return m
  end

  it(
    "may be the same memory",
    function() assert.valid_with(forwarded "OpDecorate %buffers Aliased", { has = "OpLoad" }) end
  )
  it("are apart without the decoration", function() assert.valid_with(forwarded "", { lacks = "OpLoad" }) end)
end)

describe("a loop that waits for another invocation", function()
  it("is kept in a function that does nothing else", function()
    local m = optimized(
      [[layout(binding = 0) coherent buffer B { uint flags[8]; };
        void wait(uint i) { while (flags[i] * flags[i + 1u] + flags[i + 2u] * flags[i + 3u] == 0u) {} }
        void main() { wait(0u); flags[7] = 1u; wait(1u); flags[7] = 2u; wait(2u); flags[7] = 3u; wait(3u); }]],
      "comp",
      "-Os"
    )
    assert.valid_with(m, { has = "OpLoopMerge", count = { OpFunctionCall = 4 } })
  end)
end)

describe("a jump to a continue target", function()
  local function threaded(first)
    local m = optimized(([[
      layout(binding = 0) buffer B { uint n; uint v[]; };
      void main() {
        for (uint i = 0u; i < n; i++) {
          %s
          bool skip = true;
          if (v[gl_LocalInvocationIndex] > i) { skip = v[i] > 3u; v[1] = i; }
          if (skip) continue;
          v[2] = i;
          if (v[3] == 0u) break;
        }
      }]]):format(first))
    return support.count(m, "OpPhi %bool") == 0
  end

  it("skips a merge block", function() assert.is_true(threaded "") end)
  it("does not if the invocations must meet again", function() assert.is_false(threaded "barrier();") end)
end)

describe("a relaxed choice of the smaller number", function()
  local function relaxes(decorations)
    local m = support.func(
      [[%less = OpSLessThan %bool %x %y
      %choice = OpSelect %int %less %x %y
                OpReturnValue %choice]],
      { decorations = "OpDecorate %choice RelaxedPrecision " .. decorations }
    )
    m:run "-O"
    assert.valid_with(m, { has = "SMin" })
    return all(m, "OpReturnValue")[1][1]:decoration "RelaxedPrecision" ~= nil
  end

  it("does not relax the comparison", function() assert.is_false(relaxes "") end)
  it(
    "stays relaxed if both numbers are",
    function() assert.is_true(relaxes "OpDecorate %x RelaxedPrecision OpDecorate %y RelaxedPrecision") end
  )
end)

describe("poison on the side not taken", function()
  it("is kept out of logical operations", function()
    local m = support.kernel(
      [[      OpBranchConditional %again %test %end
      %test = OpLabel
       %sum = OpIAdd %int %x %y
       %big = OpSGreaterThan %bool %sum %int_7
              OpBranch %end
       %end = OpLabel
      %both = OpPhi %bool %false %entry %big %test
              OpReturnValue %both]],
      { returns = "%bool", capabilities = "PoisonFreezeKHR", extensions = "SPV_KHR_poison_freeze" }
    )
    m:run "--simplify-flow"
    assert.valid_with(m, { has = "OpSelect %bool %again %big %false", lacks = "OpLogicalAnd" })
  end)

  local POISON = { capabilities = "PoisonFreezeKHR", extensions = "SPV_KHR_poison_freeze" }

  it("is frozen before a choice leaves its loop", function()
    local m = support.kernel(
      [[     OpBranch %head
      %head = OpLabel
         %i = OpPhi %int %int_0 %entry %next %latch
        %on = OpSLessThan %bool %i %x
              OpBranchConditional %on %body %end
      %body = OpLabel
              OpBranchConditional %fixed %twice %latch
     %twice = OpLabel
       %two = OpIMul %int %i %y
              OpBranch %latch
     %latch = OpLabel
      %some = OpPhi %int %i %body %two %twice
      %next = OpIAdd %int %some %int_1
              OpBranch %head
       %end = OpLabel
              OpReturnValue %i]],
      {
        capabilities = POISON.capabilities,
        extensions = POISON.extensions,
        globals = "%fixed = OpSpecConstantTrue %bool",
      }
    )
    m:run "--loop-unswitch"
    assert.valid_with(m, { has = "OpFreezeKHR %bool %fixed", lacks = "OpBranchConditional %fixed" })
  end)

  for what, body in pairs {
    phi = [[OpBranchConditional %again %set %end
      %set = OpLabel OpBranch %end
      %end = OpLabel %r = OpPhi %int %undef_int %entry %x %set]],
    select = "%r = OpSelect %int %again %x %undef_int",
    lane = [[%v = OpCompositeConstruct %v2int %x %y
      %w = OpCompositeInsert %v2int %undef_int %v 0
      %r = OpCompositeExtract %int %w 0]],
  } do
    it("does not take the place of an undefined " .. what, function()
      local plain, careful =
        support.kernel(body .. " OpReturnValue %r"), support.kernel(body .. " OpReturnValue %r", POISON)
      plain:run "-O"
      careful:run "-O"
      assert.valid_with(plain, { has = "OpReturnValue %x" })
      assert.valid_with(careful, { lacks = "OpReturnValue %x" })
    end)
  end
end)
