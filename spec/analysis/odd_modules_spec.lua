-- Modules that the verifier accepts, and that once crashed a pass or came out of it invalid. The fuzzers found them.
local spv = require "spvopt"
local support = require "spec.support"

local SHADER = "OpCapability Shader OpCapability Linkage OpMemoryModel Logical GLSL450 "
local KERNEL = "OpCapability Kernel OpCapability Addresses OpCapability Linkage OpMemoryModel Physical64 OpenCL "
local BASICS = [[ %void = OpTypeVoid  %bool = OpTypeBool  %int = OpTypeInt 32 0  %F = OpTypeFunction %void
  %true = OpConstantTrue %bool  %zero = OpConstant %int 0  %one = OpConstant %int 1 ]]

--- A module that exports %f.
local function exporting(head, globals, body)
  local start = head .. ' OpDecorate %f LinkageAttributes "f" Export ' .. BASICS
  return spv.parse(start .. globals .. " %f = OpFunction %void None %F %entry = OpLabel " .. body .. " OpFunctionEnd")
end

--- The text after `step`, whose binary must be accepted again.
local function after(step, m)
  m:run(step)
  return spv.parse(m:binary()):text()
end

describe("an odd module", function()
  it("loses the instructions that a later version adds to a debug set", function()
    local head = 'OpCapability Shader %set = OpExtInstImport "NonSemantic.Shader.DebugInfo.100" '
    local m = exporting(head .. "OpMemoryModel Logical GLSL450", "%new = OpExtInst %void %set 9999", "OpReturn")
    assert.not_matches("OpExtInst", after("--strip-debug", m))
  end)

  it("keeps the operands that a later version adds to a debug instruction, in assembly too", function()
    local head = 'OpCapability Shader %set = OpExtInstImport "NonSemantic.Shader.DebugInfo.100" '
    local m =
      exporting(head .. "OpMemoryModel Logical GLSL450", "%n = OpExtInst %void %set DebugInfoNone %one", "OpReturn")
    assert.matches("DebugInfoNone %%uint_1", spv.parse(m:text()):text())
  end)

  it("keeps a kernel's loop that never repeats out of the entry block", function()
    local body = [[OpBranch %loop  %loop = OpLabel  OpLoopMerge %exit %loop None
      OpBranch %exit  %exit = OpLabel  OpReturn]]
    assert.matches("OpReturn", after("--merge-blocks", exporting(KERNEL, "", body)))
  end)

  it(
    "gets no maximal reconvergence unless it is a shader",
    function()
      support.raises("needs the Shader", after, "--modify-maximal-reconvergence=add", exporting(KERNEL, "", "OpReturn"))
    end
  )

  it("keeps the merge block of a kernel's selection out of the entry block", function()
    local body = [[OpBranch %join  %join = OpLabel  OpBranch %arm  %arm = OpLabel  OpBranch %header
      %header = OpLabel  OpSelectionMerge %join None  OpBranchConditional %true %arm %exit  %exit = OpLabel  OpReturn]]
    assert.matches("OpReturn", after("--merge-blocks", exporting(KERNEL, "", body)))
  end)

  it("freezes no array length at zero", function()
    local m = exporting(SHADER, "%n = OpSpecConstant %int 0  %A = OpTypeArray %int %n", "OpReturn")
    support.raises("must be at least 1", after, "--freeze-spec-const", m)
  end)

  it("loses what indexes past a length that is frozen or folded", function()
    local globals = [[%n = OpSpecConstant %int 2  %m = OpSpecConstantOp %int IAdd %n %one
      %A = OpTypeArray %int %n  %B = OpTypeArray %int %m  %a = OpUndef %A  %b = OpUndef %B]]
    local body = [[%c = OpCompositeInsert %A %one %a 2147483648  %x = OpCompositeExtract %int %c 1
      %y = OpCompositeExtract %int %b 3  OpReturn]]
    local text = after("--freeze-spec-const --fold-spec-const-op-composite", exporting(SHADER, globals, body))
    assert.same({ "OpCompositeExtract" }, { text:match "OpComposite%a+" })
    assert.not_matches("OpCompositeExtract.*OpCompositeExtract", text)
    local short = exporting(SHADER, globals, "%c = OpCompositeConstruct %A %one  OpReturn")
    support.raises("does not fit the length", after, "--freeze-spec-const", short)
  end)

  it("gives a woken merge block no value from a dead one", function()
    local body = [[OpBranch %loop  %loop = OpLabel  OpLoopMerge %exit %next None  OpBranch %body
      %body = OpLabel  OpUnreachable  %dead = OpLabel  %x = OpIAdd %int %one %one  OpBranch %exit
      %next = OpLabel  OpBranch %loop  %exit = OpLabel  %y = OpIMul %int %x %x  OpReturn]]
    assert.not_matches("OpUnreachable", after("--workaround-1209", exporting(SHADER, "", body)))
  end)

  it("keeps an added debug operand that looks like half a pair", function()
    local head = 'OpCapability Shader %set = OpExtInstImport "NonSemantic.Shader.DebugInfo.100" '
    local enum = "%e = OpExtInst %void %set DebugTypeEnum" .. (" %one"):rep(9)
    local m = exporting(head .. "OpMemoryModel Logical GLSL450", enum, "OpReturn")
    m:constant("u32", 7)
    assert.matches("DebugTypeEnum" .. (" %%uint_1"):rep(9), spv.parse(m:text()):text())
  end)

  it("keeps a dead block before the dead merge block that uses its value", function()
    local body = [[OpBranch %a  %a = OpLabel  OpBranch %loop
      %loop = OpLabel  OpLoopMerge %exit %next None  OpBranch %next
      %dead = OpLabel  %x = OpIAdd %int %one %one  OpBranch %exit
      %next = OpLabel  OpBranch %loop
      %exit = OpLabel  %y = OpIMul %int %x %x  OpReturn]]
    local m = exporting(SHADER, "", body)
    m:builder({ start = m:functions()():blocks()() }):if_else(m:constant("bool", true), function() end)
    assert.valid(m)
    assert.matches("OpIAdd.*OpIMul", after("--null", m))
  end)

  it("splits no image sampler that an instruction takes by pointer", function()
    local globals = [[%image = OpTypeImage %int 2D 0 0 0 1 Unknown  %both = OpTypeSampledImage %image
      %P = OpTypePointer UniformConstant %both  %v = OpVariable %P UniformConstant]]
    local m = exporting(SHADER, globals, "%r = OpImageSampleWeightedQCOM %int %v %one %v  OpReturn")
    support.raises("cannot be followed", after, "--split-combined-image-sampler", m)
  end)

  it("keeps the forward declaration of a pointer that is merged", function()
    local globals = [[OpTypeForwardPointer %second CrossWorkgroup  %node = OpTypeStruct %second
      %first = OpTypePointer CrossWorkgroup %node  %second = OpTypePointer CrossWorkgroup %node]]
    assert.matches("OpTypeForwardPointer", after("--remove-duplicates", exporting(SHADER, globals, "OpReturn")))
  end)

  it("keeps the members of a struct that is loaded as its twin", function()
    local globals = [[%A = OpTypeStruct %int %int  %B = OpTypeStruct %int %int  %P = OpTypePointer Private %A
      %a = OpVariable %P Private]]
    local m = exporting(SHADER, globals, "%b = OpLoad %B %a  %x = OpCompositeExtract %int %b 1  OpReturn")
    assert.is_false(m:eliminate_dead_members())
  end)

  it("may use a constant that has no type", function()
    local body = [[%a = OpRayQueryGetIntersectionLSSRadiiNV %int %one %name  %b = OpIAdd %int %a %a
      %c = OpIMul %int %a %b  OpStore %out %c  OpReturn]]
    local globals = '%name = OpConstantStringAMDX "n"  %P = OpTypePointer Private %int  %out = OpVariable %P Private'
    assert.matches("OpIMul", after("--outline", exporting(SHADER, globals, body)))
  end)

  it("is not judged if a function lacks parameters", function()
    local m = spv.parse(
      SHADER
        .. 'OpDecorate %f LinkageAttributes "f" Export'
        .. BASICS
        .. [[
      %G = OpTypeFunction %int %int  %f = OpFunction %int None %G  %entry = OpLabel  OpReturnValue %one  OpFunctionEnd]]
    )
    local same, why = spv.compare(m, m:clone())
    assert.is_nil(same)
    assert.matches("lacks parameters", why)
  end)
end)
