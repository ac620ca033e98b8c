local spv = require "spvopt"
local support = require "spec.support"

local VECTORS = { params = "%a:%v4float %b:%v4float %s:%float", returns = "%v4float" }

local function simplified(body, parts)
  local m = support.func(body, parts)
  local before = m:clone()
  m:simplify()
  assert.are_not.equal(false, spv.compare(before, m))
  assert.is_false(m:clone():simplify())
  return m
end

describe("simplify", function()
  it("folds through a branch that it has decided, in one run", function()
    local m = simplified [[
         %c = OpSLessThan %bool %int_1 %int_2
              OpSelectionMerge %join None
              OpBranchConditional %c %then %join
      %then = OpLabel
              OpBranch %join
      %join = OpLabel
         %p = OpPhi %int %int_5 %then %x %entry
         %r = OpIMul %int %p %p
              OpReturnValue %r]]
    assert.valid_with(m, { has = "OpReturnValue %int_25", lacks = "OpBranchConditional" })
  end)

  it("does not take a derivative after a loop from its twin inside", function()
    local m = support.glsl(
      [[#version 450
      layout(location = 0) in vec2 uv;
      layout(location = 0) out vec2 color;
      void main() {
        float s = 0, x = uv.x * uv.x;
        do { s += dFdx(x) + 1; } while (s < uv.y);
        color = vec2(dFdx(x), s + dFdx(x));
      }]],
      "frag"
    )
    m:run "-O"
    assert.equal(2, support.count(m, "OpDPdx"))
  end)

  local MAYBE = [[
              OpSelectionMerge %join None
              OpBranchConditional %again %then %join
      %then = OpLabel
       %own = OpIMul %int %x %y
              OpBranch %join
      %join = OpLabel
         %p = OpPhi %int $value %then %undef_int %entry
              OpReturnValue %p]]

  it("takes a value for an undefined input only if it dominates", function()
    assert.valid_with(simplified(MAYBE, { value = "%y" }), { has = "OpReturnValue %y" })
    assert.valid_with(simplified(MAYBE, { value = "%own" }), { has = "OpPhi" })
  end)

  it("makes one shuffle of lanes gathered from two vectors", function()
    local m = simplified(
      [[%x = OpCompositeExtract %float %b 3
        %i = OpCompositeInsert %v4float %x %a 0
        %r = OpVectorShuffle %v4float %i %i 1 0 2 2
        OpReturnValue %r]],
      VECTORS
    )
    assert.valid_with(m, { has = "OpVectorShuffle %v4float %a %b 1 7 2 2", lacks = "OpCompositeInsert" })
  end)

  it("sees that a vector was put back together", function()
    local m = simplified(
      [[%low = OpVectorShuffle %v2float %a %a 0 1
        %z = OpCompositeExtract %float %a 2
        %w = OpCompositeExtract %float %a 3
        %r = OpCompositeConstruct %v4float %low %z %w
        OpReturnValue %r]],
      VECTORS
    )
    assert.valid_with(m, { has = "OpReturnValue %a" })
  end)

  it("carries only the member that is read around a loop", function()
    local m = simplified(
      [[   %first = OpCompositeConstruct %S %x %y
                    OpBranch %loop
            %loop = OpLabel
               %p = OpPhi %S %first %entry %next %loop
               %n = OpCompositeExtract %int %p 0
            %half = OpShiftRightArithmetic %int %n %int_1
            %next = OpCompositeInsert %S %half %p 0
            %more = OpSGreaterThan %bool %half %int_9
                    OpLoopMerge %exit %loop None
                    OpBranchConditional %more %loop %exit
            %exit = OpLabel
                    OpReturnValue %half]],
      { globals = "%S = OpTypeStruct %int %int" }
    )
    assert.valid_with(m, { has = "OpPhi %int", count = { OpPhi = 1 }, lacks = "OpCompositeInsert" })
  end)

  it("splits a struct that enters a loop whole, and leaves a vector that does", function()
    local LOOP = [[
             OpBranch %loop
     %loop = OpLabel
        %p = OpPhi $pair %range %entry %q %loop
        %i = OpCompositeExtract %int %p 0
      %end = OpCompositeExtract %int %p 1
        %j = OpIAdd %int %i %int_1
        %q = OpCompositeInsert $pair %j %p 0
     %more = OpSLessThan %bool %j %end
             OpLoopMerge %exit %loop None
             OpBranchConditional %more %loop %exit
     %exit = OpLabel
             OpReturnValue %j]]
    local m = simplified(LOOP, { pair = "%S", params = "%range:%S", globals = "%S = OpTypeStruct %int %int" })
    assert.valid_with(m, { has = "OpPhi %int", lacks = "OpCompositeInsert", count = { OpPhi = 1 } })
    m = support.func(LOOP, { pair = "%v2int", params = "%range:%v2int" })
    m:simplify()
    assert.valid_with(m, { has = "OpPhi %v2int" })
  end)

  it("writes an index that folded to a negative number as unsigned", function()
    local m = simplified [[
      %v = OpVariable %ptr_Function_arr_int_uint_4 Function
      %i = OpISub %int %int_1 %int_2
      %p = OpAccessChain %ptr_Function_int %v %i
      %r = OpLoad %int %p
      OpReturnValue %r]]
    assert.valid_with(m, { has = "%v %uint_4294967295" })
  end)
end)

describe("redundancy_elimination", function()
  local TWICE = [[
         %a = OpIMul %int %x %y
              OpBranch %next
      %next = OpLabel
         %b = OpIMul %int %y %x
         %r = OpISub %int %a %b
              OpReturnValue %r]]

  it("merges across blocks, unless it is told to stay within them", function()
    local m = support.func(TWICE)
    assert.is_false(m:local_redundancy_elimination())
    assert.is_true(m:redundancy_elimination())
    assert.valid_with(m, { has = "OpISub %int %a %a" })
  end)

  it("keeps NonUniform if either has it, and RelaxedPrecision only if both do", function()
    local m = support.func(TWICE, {
      version = "1.5",
      capabilities = "ShaderNonUniform",
      decorations = "OpDecorate %a RelaxedPrecision \n OpDecorate %b NonUniform",
    })
    assert.is_true(m:redundancy_elimination())
    assert.valid_with(m, { has = "OpDecorate %a NonUniform", lacks = "RelaxedPrecision" })
  end)

  it("finds twins among the many users of one value", function()
    local lines = {}
    for round = 1, 2 do
      for i = 1, 40 do
        lines[#lines + 1] = ("%%v%d_%d = OpIMul %%int %%x %%int_%d"):format(round, i, i)
      end
    end
    local m = support.func(table.concat(lines, "\n") .. "\nOpReturnValue %x")
    m:redundancy_elimination()
    assert.valid_with(m, { count = { OpIMul = 40 } })
  end)

  it("keeps apart the texels of two images that one local holds in turn", function()
    local m = support.func(
      [[%v = OpVariable %local Function
             OpStore %v %first
        %p = OpImageTexelPointer %ptr_Image_int %v %x %uint_0
             OpStore %v %second
        %q = OpImageTexelPointer %ptr_Image_int %v %x %uint_0
        %r = OpAtomicIAdd %int %q %uint_1 %uint_0 %x
             OpReturnValue %r]],
      {
        capabilities = "ImageBuffer",
        globals = "%image = OpTypeImage %int Buffer 0 0 0 2 R32i \n %local = OpTypePointer Function %image",
        params = "%first:%image %second:%image %x:%int",
      }
    )
    assert.is_false(m:redundancy_elimination())
  end)

  it("does not share a value between two arms", function()
    local m = support.func [[
              OpSelectionMerge %else None
              OpBranchConditional %again %then %else
      %then = OpLabel
         %a = OpIMul %int %x %y
              OpReturnValue %a
      %else = OpLabel
         %b = OpIMul %int %x %y
              OpReturnValue %b]]
    assert.is_false(m:redundancy_elimination())
  end)
end)

describe("ccp", function()
  local LOOP = [[
              OpBranch %loop
      %loop = OpLabel
         %p = OpPhi %int %int_1 %entry %q %loop
         %q = OpIMul %int %p $factor
              OpLoopMerge %exit %loop None
              OpBranchConditional %again %loop %exit
      %exit = OpLabel
              OpReturnValue %q]]

  it("finds a constant that a loop only seems to change", function()
    local m = support.func(LOOP, { factor = "%p" })
    assert.is_true(m:ccp())
    assert.valid_with(m, { has = "OpReturnValue %int_1" })
  end)

  it("keeps one that it does change, and settles beside dead-code removal", function()
    local m = support.func(LOOP, { factor = "%int_3" })
    m:run(spv.fixpoint { "--ccp --eliminate-dead-code-aggressive" })
    assert.valid_with(m, { has = "OpReturnValue %q" })
  end)
end)

describe("vector_dce", function()
  local LANE = [[
    %i = OpCompositeInsert %v4float %s %a 1
    %sum = OpFAdd %v4float %i %b
    %r = OpVectorShuffle %v4float %sum %sum 0 0 2 $lane
    OpReturnValue %r]]

  local function reading(lane)
    return support.func(LANE, { params = VECTORS.params, returns = VECTORS.returns, lane = lane })
  end

  it("bypasses an insert into a lane that is never read", function()
    local m = reading "3"
    assert.is_true(m:vector_dce())
    assert.valid_with(m, { has = "OpFAdd %v4float %a %b" })
  end)

  it("keeps one that is", function() assert.is_false(reading("1"):vector_dce()) end)
end)

describe("a lane that dead code extracts from a constant", function()
  it("becomes no operand of a constant", function()
    local m = support.func(
      [[      OpBranch %head
      %head = OpLabel
         %v = OpPhi %v2int %v2int_1 %entry %same %latch
              OpLoopMerge %end %latch None
              OpBranch %test
      %test = OpLabel
              OpSelectionMerge %join None
              OpBranchConditional %false %dead %join
      %dead = OpLabel
      %lane = OpCompositeExtract %int %v2int_2 0
     %mixed = OpCompositeInsert %v2int %lane %v 1
              OpReturnValue %mixed
      %join = OpLabel
              OpBranch %latch
     %latch = OpLabel
      %same = OpIAdd %v2int %v %null_v2int
              OpBranchConditional %again %head %end
       %end = OpLabel
              OpReturnValue %same]],
      { returns = "%v2int" }
    )
    m:simplify()
    assert.valid_with(m, { has = "OpReturnValue %v2int_1" })
  end)
end)
