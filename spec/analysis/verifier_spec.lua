local support = require "spec.support"

local PARAMS = "%x:%int %y:%int %again:%bool %s:%float %v:%v2float"

local function func(body, parts)
  parts = parts or {}
  parts.params = parts.params or PARAMS
  return support.func(body, parts)
end

local function refused(piece, body, parts) support.raises(piece, func, body, parts) end
local function refused_code(piece, code, parts) refused(piece, code .. "\n OpReturnValue %x", parts) end
local function refused_globals(piece, globals) refused(piece, "OpReturnValue %x", { globals = globals }) end

describe("the verifier", function()
  it(
    "names the instruction and its function",
    function() refused_code("in %f: %r = OpFAdd %float %s %x", "%r = OpFAdd %float %s %x") end
  )

  it("checks the types of results and operands", function()
    refused_code("the result must be floating-point", "%r = OpFAdd %int %x %y")
    refused_code("operand 2 must be integer", "%r = OpIAdd %int %x %s")
    refused_code("operand 2 must be integer, with the result's width", "%r = OpIAdd %int %x %long_1")
    refused_code("as many components as the result", "%r = OpFOrdLessThan %bool %v %v")
    refused_code("operand 1 must be a value", "%r = OpCopyObject %int %int")
    refused_code("operand 1 must be integer", "%r = OpSNegate %int %f")
    refused_code("differ in size", "%r = OpBitcast %int %v")
    refused_code("the condition must be boolean", "%r = OpSelect %int %x %x %y")
    refused_code("a vector of three floats", "%r = OpExtInst %v2float %glsl Cross %v %v")
    refused_code("the dimensions do not fit", "%r = OpMatrixTimesVector %v2float %null_mat2v3float %v")
  end)

  it(
    "accepts integers of either sign together",
    function() assert.valid(func "%r = OpIAdd %int %x %uint_1 \n OpReturnValue %r") end
  )

  it("checks composites and their indices", function()
    refused_code("out of range", "%r = OpCompositeExtract %float %v 2")
    refused_code("no composite", "%r = OpCompositeExtract %float %v 0 0")
    refused_code("the result has the wrong type", "%r = OpCompositeExtract %int %v 0")
    refused_code("out of range", "%r = OpVectorShuffle %v2float %v %v 0 4")
    refused_code("have 3 components", "%r = OpCompositeConstruct %v2float %v %s")
  end)

  it("checks memory accesses", function()
    local variable = "%p = OpVariable %P Function \n"
    local parts = { globals = "%S = OpTypeStruct %int %float \n %P = OpTypePointer Function %S" }
    refused_code("must be a constant", variable .. "%r = OpAccessChain %ptr_Function_int %p %x", parts)
    refused_code("out of range", variable .. "%r = OpAccessChain %ptr_Function_int %p %int_2", parts)
    refused_code("does not point at", variable .. "%r = OpAccessChain %ptr_Function_int %p %int_1", parts)
    refused_code("operand 2 has the wrong type", variable .. "OpStore %p %x", parts)
    refused_code("must be a pointer", "%r = OpLoad %int %x")
    refused_code("must be a pointer", "%r = OpRawAccessChainNV %ptr_Function_int %int %x %x %x")
    refused_code("variables must come first", "%r = OpIAdd %int %x %y \n" .. variable, parts)
  end)

  it("checks calls and returns", function()
    refused_code("it has 1 arguments, but the function takes 5", "%r = OpFunctionCall %int %f %x")
    refused_code("must be a function", "%r = OpFunctionCall %int %x")
    refused("must return a value", "OpReturn")
    refused("operand 1 has the wrong type", "OpReturnValue %s")
  end)

  it("keeps what is no value from instructions whose types it does not know", function()
    refused_code("cannot be an import", "%r = OpGetMaxPipePackets %int %glsl %x %x")
    refused_code("cannot be a function", "%r = OpHitObjectGetRayTMaxEXT %float %f")
    refused_code("has no value", "%none = OpUndef %void \n %r = OpGetMaxPipePackets %int %none %x %x")
  end)

  it(
    "lets no code depend on a non-semantic result",
    function()
      support.raises(
        "uses a non-semantic result",
        support.module,
        [[
      OpCapability Shader  %set = OpExtInstImport "NonSemantic.Ours"  OpMemoryModel Logical GLSL450
      %int = OpTypeInt 32 0  %a = OpExtInst %int %set 1  %b = OpSpecConstantOp %int IAdd %a %a]]
      )
    end
  )

  it("checks the ids in decorations and execution modes", function()
    local function declaring(text)
      local head = [[OpCapability Shader  %set = OpExtInstImport "GLSL.std.450"  OpMemoryModel Logical GLSL450 ]]
      return support.module(head .. text .. [[ %void = OpTypeVoid  %int = OpTypeInt 32 0  %one = OpConstant %int 1
        %F = OpTypeFunction %void  %f = OpFunction %void None %F  %entry = OpLabel  OpReturn  OpFunctionEnd]])
    end
    assert.is_true(declaring("OpExecutionModeId %f LocalSizeId %one %one %one"):verify())
    support.raises("must be an integer constant", declaring, "OpExecutionModeId %f LocalSizeId %one %int %one")
    support.raises("is an import", declaring, "OpExecutionModeId %f SubgroupsPerWorkgroupId %set")
    support.raises("in terms of itself", declaring, "OpDecorateId %int AlignmentId %one")
    support.raises("not a global variable", declaring, "OpDecorateId %entry CounterBuffer %one")
    refused_globals("must hold a type of data", "%g = OpVariable %ptr_Private_void Private")
    refused_code("the result must be floating-point", "%r = OpGroupFAddNonUniformAMD %int %uint_3 Reduce %x")
  end)

  it(
    "wants debug information that is used to be global",
    function()
      support.raises(
        "cannot stand in a block",
        support.module,
        [[
      OpCapability Shader  %set = OpExtInstImport "OpenCL.DebugInfo.100"  OpMemoryModel Logical GLSL450
      %void = OpTypeVoid  %F = OpTypeFunction %void  %f = OpFunction %void None %F  %entry = OpLabel
      %deref = OpExtInst %void %set DebugOperation Deref  %path = OpExtInst %void %set DebugExpression %deref
      OpReturn  OpFunctionEnd]]
      )
    end
  )

  it("wants the memory model before what adds to it", function()
    local text = "OpCapability Shader  OpSamplerImageAddressingModeNV 32  OpMemoryModel Logical GLSL450"
    support.raises("must follow OpMemoryModel", support.module, text)
  end)

  it("allows kernels no signed type", function()
    local text = "OpCapability Kernel  OpMemoryModel Logical OpenCL  %int = OpTypeInt 32 1"
    support.raises("the signedness must be 0", support.module, text)
  end)

  it("lets no header be its own merge block, even in a kernel", function()
    local loop = "OpBranch %a \n %a = OpLabel \n OpLoopMerge %a %a None \n OpBranch %a"
    support.raises("its own merge block", support.kernel, loop)
  end)

  it("checks types and constants", function()
    refused_globals("declared twice", "%A = OpTypeFloat 32")
    refused_globals("declared twice", "%A = OpTypeVector %float 2")
    refused_globals("32 bits is not supported", "%A = OpTypeFloat 32 BFloat16KHR")
    refused_globals("must be 0 or 1", "%A = OpTypeInt 32 2")
    refused_globals("in terms of itself", "%A = OpTypeStruct %B \n %B = OpTypeArray %A %int_2")
    refused_globals("in terms of itself", "%a = OpSpecConstantOp %int IAdd %a %a")
    refused_globals("at least 1", "%A = OpTypeArray %int %int_0")
    refused_globals("must be a scalar type", "%A = OpTypeVector %v2float 2")
    refused_globals("not the number of members", "%c = OpConstantComposite %v2int %int_1")
    refused_globals("must be integer", "%c = OpSpecConstantOp %int IAdd %int_1 %float_1")
    refused_globals("belongs to a function", "%c = OpSpecConstantOp %int IAdd %int_1 %x")
    refused("no such member", "OpReturnValue %x", { decorations = "OpMemberDecorate %int 0 Offset 0" })
  end)

  describe("on values in a diamond", function()
    local DIAMOND = [[
      %entry = OpLabel
               OpSelectionMerge %join None
               OpBranchConditional %again %then %join
       %then = OpLabel
        %sum = OpIAdd %int %x %y
               OpBranch %join
       %join = OpLabel
          %r = $join
               OpReturnValue %r]]

    it("accepts a phi", function() assert.valid(func(DIAMOND, { join = "OpPhi %int %x %entry %sum %then" })) end)

    it("wants definitions to dominate their uses", function()
      refused("does not dominate it", DIAMOND, { join = "OpIAdd %int %x %sum" })
      refused("does not dominate its predecessor", DIAMOND, { join = "OpPhi %int %sum %entry %sum %then" })
      refused("before its definition", DIAMOND, { join = "OpIAdd %int %x %r" })
    end)

    it("wants one input for each predecessor", function()
      refused("has 2 predecessors", DIAMOND, { join = "OpPhi %int %x %entry" })
      refused("named twice", DIAMOND, { join = "OpPhi %int %x %entry %y %entry" })
      refused("not a predecessor", DIAMOND, { join = "OpPhi %int %x %entry %y %join" })
    end)
  end)

  it(
    "refuses a cycle of values in dead blocks",
    function()
      refused(
        "defined in a later block",
        [[OpReturnValue %x
        %one = OpLabel  %a = OpIAdd %int %b %x  OpUnreachable
        %two = OpLabel  %b = OpIAdd %int %a %x  OpUnreachable]]
      )
    end
  )

  describe("on structured control flow", function()
    local LOOP = [[
               OpBranch %loop
       %loop = OpLabel
               OpLoopMerge %exit %next None
               OpBranch %body
       %body = OpLabel
               $body
       %next = OpLabel
               $next
       %exit = OpLabel
               OpReturnValue %x]]

    local SWITCH = [[
               OpSelectionMerge %join None
               OpSwitch %x %join $cases
        %one = OpLabel
               OpBranch %two
        %two = OpLabel
               OpBranch %join
       %join = OpLabel
               OpReturnValue %x]]

    it("accepts breaks and falling through", function()
      assert.valid(func(LOOP, { body = "OpBranchConditional %again %exit %next", next = "OpBranch %loop" }))
      assert.valid(func(SWITCH, { cases = "1 %one 2 %two" }))
    end)

    it("wants one back edge, from the continue construct", function()
      refused("must come from the loop's continue", LOOP, { body = "OpBranch %loop", next = "OpBranch %loop" })
      refused("only the block with the back edge", LOOP, { body = "OpBranch %next", next = "OpBranch %exit" })
      refused("cannot stand in a continue construct", LOOP, { body = "OpBranch %next", next = "OpUnreachable" })
      refused("enters or leaves", LOOP, { body = "OpBranch %next", next = "OpBranchConditional %again %body %exit" })
      refused("no loop header", "OpBranch %a \n %a = OpLabel \n OpBranch %a")
    end)

    it("wants selections declared and nested", function()
      local arms = "\n %a = OpLabel \n OpBranch %b \n %b = OpLabel \n OpReturnValue %x"
      refused("needs an OpSelectionMerge", "OpBranchConditional %again %a %b" .. arms)
      refused("needs an OpSelectionMerge", [[OpBranchConditional %again %side %loop  %side = OpLabel  OpBranch %loop
          %loop = OpLabel  OpLoopMerge %a %loop None  OpBranchConditional %again %a %loop]] .. arms)
      refused("leaves a construct", [[OpSelectionMerge %b None  OpBranchConditional %again %inner %b
          %inner = OpLabel  OpSelectionMerge %a None  OpBranchConditional %again %a %b]] .. arms)
    end)

    it("wants cases in order", function() refused("directly before", SWITCH, { cases = "2 %two 1 %one" }) end)

    it(
      "lets kernels do without",
      function()
        assert.valid(
          support.kernel "OpBranch %a \n %a = OpLabel \n OpBranchConditional %again %a %b \n %b = OpLabel \n OpReturnValue %x"
        )
      end
    )
  end)

  it("accepts the mismatched pointers that HLSL front ends emit", function()
    local m = func("%r = OpAccessChain %ptr_Function_float %shared %int_0 \n OpReturnValue %x", {
      globals = "%shared = OpVariable %ptr_Workgroup_v2float Workgroup",
    })
    assert.is_true(m:verify())
  end)
end)
