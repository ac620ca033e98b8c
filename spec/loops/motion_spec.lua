local shaders = require "spec.loops.shaders"
local support = require "spec.support"
local compile, changes, keeps = shaders.compile, shaders.changes, shaders.keeps

--- How many loops hold the first instruction with that opcode.
local function depth(m, op)
  local loop, count = m:instructions(op)().block.loop, 0
  while loop do
    loop, count = loop.parent, count + 1
  end
  return count
end

describe("loop_invariant_code_motion", function()
  local LICM = "--loop-invariant-code-motion"

  it("lifts each instruction out of as many loops as it can leave", function()
    local m = compile "for (int i = 0; i < 3; i++) for (int j = 0; j < 3; j++) a[j] += n * mode + (i ^ n);"
    changes(m, LICM)
    assert.equal(0, depth(m, "OpIMul"))
    assert.equal(1, depth(m, "OpBitwiseXor"))
  end)

  it("leaves a division under its guard, and in a loop that may not run", function()
    for _, loop in ipairs {
      "for (int i = 0; i < 3; i++) if (n > 0) a[i] = 100 / n;",
      "for (int i = 0; i < min(n, 3); i++) a[i] = 100 / n;",
    } do
      assert.equal(1, depth(changes(compile(loop), LICM), "OpSDiv"))
    end
  end)

  it("keeps a promise not to overflow only if the loop was sure to make it", function()
    for limit, promises in pairs { ["%y"] = 0, ["%int_3"] = 1 } do
      local m = support.func(
        ([[
               OpBranch %head
       %head = OpLabel
          %i = OpPhi %int %int_0 %entry %next %body
          %a = OpPhi %int %int_1 %entry %b %body
         %on = OpSLessThan %bool %i LIMIT
               OpLoopMerge %end %body None
               OpBranchConditional %on %body %end
       %body = OpLabel
        %sum = OpIAdd %int %x %int_1
          %b = OpIMul %int %a %sum
       %next = OpIAdd %int %i %int_1
               OpBranch %head
        %end = OpLabel
               OpReturnValue %a]]):gsub("LIMIT", { LIMIT = limit }),
        { version = "1.4", decorations = "OpDecorate %sum NoSignedWrap" }
      )
      assert.is_true(m:run(LICM))
      assert.equal(promises, support.count(m, "NoSignedWrap"))
    end
  end)

  it("lifts a division that the first trip is sure to reach", function()
    local m = compile "for (int i = 0; i < 3; i++) a[i] = 100 / (n | 1);"
    assert.equal(0, depth(changes(m, LICM), "OpSDiv"))
  end)

  it("leaves loads of memory that can change, and guarded ones with an index", function()
    for _, value in ipairs { "a[0]", "(uint(n) < 4u ? table[n] : 0)" } do
      local m = compile(("for (int i = 0; i < 3; i++) a[i] = %s * 3;"):format(value))
      assert.equal(1, depth(changes(m, LICM), "OpIMul"))
    end
  end)

  it("makes a preheader, which the presets do not", function()
    local text = [[
           OpSelectionMerge %end None
           OpBranchConditional %again %loop %end
   %loop = OpLabel
      %i = OpPhi %int %int_0 %entry %next %loop
   %step = OpBitwiseOr %int %x %int_64
   %next = OpIAdd %int %i %step
   %more = OpULessThan %bool %next %int_200
           OpLoopMerge %exit %loop None
           OpBranchConditional %more %loop %exit
   %exit = OpLabel
           OpBranch %end
    %end = OpLabel
      %r = OpPhi %int %y %entry %next %exit
           OpReturnValue %r]]
    keeps(support.func(text), "--optimize-loops")
    assert.equal(0, depth(changes(support.func(text), LICM), "OpBitwiseOr"))
  end)
end)

describe("code_sink", function()
  local function sinker(parts)
    return support.shader(
      [[
  %place = OpAccessChain %ptr_Uniform_uint %data %uint_0
  %value = OpLoad %uint %place
           $before
           OpSelectionMerge %merge None
           OpBranchConditional %spec %yes %merge
    %yes = OpLabel
           OpBranch %loop
   %loop = OpLabel
    %use = OpIAdd %uint %value %uint_1
           OpLoopMerge %exit %loop None
           OpBranchConditional %false %loop %exit
   %exit = OpLabel
           OpBranch %merge
  %merge = OpLabel
           $after
           OpReturn]],
      {
        before = parts.before or "",
        after = parts.after or "",
        decorations = ([[
          OpDecorate %%Data %s
          OpMemberDecorate %%Data 0 Offset 0
          OpDecorate %%data DescriptorSet 0
          OpDecorate %%data Binding 0]]):format(parts.kind or "BufferBlock"),
        globals = [[
          %spec = OpSpecConstantTrue %bool
          %Data = OpTypeStruct %uint
          %ptr_Data = OpTypePointer Uniform %Data
          %data = OpVariable %ptr_Data Uniform]],
      }
    )
  end
  local BARRIER = "OpMemoryBarrier %uint_1 %uint_72"

  it("moves a load and its chain into the branch that needs them, but not into its loop", function()
    for _, parts in ipairs { {}, { kind = "Block", before = BARRIER } } do
      local m = sinker(parts)
      assert.is_true(m:code_sink())
      assert.valid_with(m, { has = "%yes = OpLabel %place = OpAccessChain %ptr_Uniform_uint %data %uint_0 %value =" })
    end
  end)

  it("leaves a load of a buffer that is written or synchronized", function()
    assert.is_false(sinker({ after = "OpStore %place %uint_1" }):code_sink())
    assert.is_false(sinker({ before = BARRIER }):code_sink())
  end)

  it(
    "counts a phi's use in its predecessor",
    function() assert.is_false(sinker({ after = "%p = OpPhi %uint %value %entry %use %exit" }):code_sink()) end
  )
end)
