-- Modules that strain an optimizer in one way each, as assembly of any size.
local assembly = require "assembly"

local repeated = assembly.repeated

---A compute shader that reads %x1 from a buffer and stores `result` there. It has the constants %c1 to %c`n`.
local function shader(n, parts)
  parts.globals = repeated(n, "%c# = OpConstant %uint @") .. (parts.globals or "")
  parts.input, parts.result = "%x1", parts.result or ("%x" .. (n + 1))
  return assembly.shader(parts)
end

local function debug_information(n)
  return shader(n, {
    imports = 'OpExtension "SPV_KHR_non_semantic_info"\n%d = OpExtInstImport "NonSemantic.Shader.DebugInfo.100"',
    notes = '%name = OpString "a"',
    globals = [[
      %source = OpExtInst %void %d DebugSource %name
      %unit = OpExtInst %void %d DebugCompilationUnit %one %one %source %one
      %basic = OpExtInst %void %d DebugTypeBasic %name %c31 %c5 %zero
      %signature = OpExtInst %void %d DebugTypeFunction %zero %basic %basic
      %plain = OpExtInst %void %d DebugExpression
      %outer = OpExtInst %void %d DebugFunction %name %signature %source %one %one %unit %name %zero %one
      %inner = OpExtInst %void %d DebugFunction %name %signature %source %one %one %unit %name %zero %one
      %argument = OpExtInst %void %d DebugLocalVariable %name %basic %source %one %one %inner %zero
    ]] .. repeated(n, "%w# = OpExtInst %void %d DebugLocalVariable %name %basic %source %c# %one %outer %zero"),
    functions = [[
      %square = OpFunction %uint None %step
      %a = OpFunctionParameter %uint
      %start = OpLabel
      %scope = OpExtInst %void %d DebugScope %inner
      %told = OpExtInst %void %d DebugValue %argument %a %plain
      %b = OpIMul %uint %a %a
      OpReturnValue %b
      OpFunctionEnd]],
    locals = repeated(n, "%v# = OpVariable %local Function"),
    body = "%main_scope = OpExtInst %void %d DebugScope %outer\n" .. repeated(
      n,
      [[%line# = OpExtInst %void %d DebugLine %source %c# %c# %one %one
      %declare# = OpExtInst %void %d DebugDeclare %w# %v# %plain
      %s# = OpFunctionCall %uint %square %x#
      OpStore %v# %s#
      %t# = OpLoad %uint %v#
      %x@ = OpIAdd %uint %t# %c#]]
    ),
  })
end

local function entry_points(n)
  return shader(n, {
    entries = repeated(n, 'OpEntryPoint GLCompute %e# "e#"'),
    notes = repeated(n, "OpExecutionMode %e# LocalSize 1 1 1")
      .. repeated(n, "OpDecorate %b# DescriptorSet 1\nOpDecorate %b# Binding #"),
    globals = "%private = OpTypePointer Private %uint\n%state = OpVariable %private Private %one\n"
      .. repeated(n, "%b# = OpVariable %block_pointer StorageBuffer"),
    functions = [[
      %mix = OpFunction %uint None %step
      %a = OpFunctionParameter %uint
      %start = OpLabel
      %old = OpLoad %uint %state
      %new = OpIMul %uint %a %old
      OpStore %state %new
      OpReturnValue %new
      OpFunctionEnd
    ]] .. repeated(
      n,
      [[%e# = OpFunction %void None %action
      %l# = OpLabel
      %p# = OpAccessChain %pointer %b# %zero
      %u# = OpLoad %uint %p#
      %w# = OpFunctionCall %uint %mix %u#
      OpStore %p# %w#
      OpReturn
      OpFunctionEnd]]
    ),
    result = "%one",
  })
end

local function types(n)
  return shader(n, {
    notes = repeated(n, 'OpName %s# "s#"\nOpMemberName %s# 0 "m"'),
    globals = repeated(
      n,
      "%a# = OpTypeArray %uint %c#\n%s# = OpTypeStruct %uint %a#\n%twin# = OpTypeStruct %uint\n%q# = OpTypePointer Function %s#"
    ),
    locals = repeated(n, "%v# = OpVariable %q# Function"),
    body = repeated(
      n,
      [[%p# = OpAccessChain %local %v# %one %one
      OpStore %p# %x#
      %t# = OpLoad %uint %p#
      %k# = OpCompositeConstruct %twin# %t#
      %u# = OpCompositeExtract %uint %k# 0
      %x@ = OpIMul %uint %u# %t#]]
    ),
  })
end

local function members(n)
  local offsets = {}
  for i = 1, n do
    offsets[i] = ("OpMemberDecorate %%wide %d Offset %d\n"):format(i + 1, 4 * i + 4)
  end
  return shader(n, {
    notes = repeated(n, 'OpMemberName %wide @ "m#"') .. table.concat(offsets) .. [[
      OpMemberDecorate %wide 0 Offset 0
      OpMemberDecorate %wide 1 Offset 4
      OpDecorate %wide Block
      OpDecorate %fields DescriptorSet 1
      OpDecorate %fields Binding 0]],
    globals = ("%%wide = OpTypeStruct %s\n"):format(("%uint "):rep(n + 2))
      .. "%wide_pointer = OpTypePointer StorageBuffer %wide\n%fields = OpVariable %wide_pointer StorageBuffer",
    body = repeated(
      n,
      "%p# = OpAccessChain %pointer %fields %c#\n%t# = OpLoad %uint %p#\n%x@ = OpIMul %uint %x# %t#\nOpStore %p# %x@"
    ),
  })
end

local function nested_selections(n)
  return shader(n, {
    locals = "%v = OpVariable %local Function %one",
    body = repeated(
      n,
      [[%t# = OpLoad %uint %v
      %x@ = OpIMul %uint %x# %t#
      OpStore %v %x@
      %if# = OpULessThan %bool %x@ %c#
      OpSelectionMerge %end# None
      OpBranchConditional %if# %then# %end#
      %then# = OpLabel]]
    ) .. repeated(
      n,
      "OpBranch %end#\n%end# = OpLabel\n%u# = OpLoad %uint %v\n%w# = OpUDiv %uint %u# %x#\nOpStore %v %w#",
      true
    ),
    result = "%w1",
  })
end

local function nested_loops(n)
  return shader(n, {
    locals = "%v = OpVariable %local Function %one\n" .. repeated(n, "%i# = OpVariable %local Function"),
    body = repeated(
      n,
      [[OpStore %i# %zero
      OpBranch %head#
      %head# = OpLabel
      %now# = OpLoad %uint %i#
      %on# = OpULessThan %bool %now# %x1
      OpLoopMerge %end# %latch# None
      OpBranchConditional %on# %body# %end#
      %body# = OpLabel
      %t# = OpLoad %uint %v
      %u# = OpIMul %uint %t# %now#
      OpStore %v %u#]]
    ) .. repeated(
      n,
      [[OpBranch %latch#
      %latch# = OpLabel
      %next# = OpIAdd %uint %now# %one
      OpStore %i# %next#
      OpBranch %head#
      %end# = OpLabel]],
      true
    ) .. "%r = OpLoad %uint %v",
    result = "%r",
  })
end

local function wide_phis(n)
  local inputs = repeated(n, "%w# %case#"):gsub("\n", " ")
  local constants = repeated(n, "%c# %case#"):gsub("\n", " ")
  return shader(n, {
    body = "OpSelectionMerge %join None\nOpSwitch %x1 %join "
      .. repeated(n, "# %case#"):gsub("\n", " ")
      .. repeated(n, "\n%case# = OpLabel\n%w# = OpUDiv %uint %c# %x1\nOpBranch %join")
      .. ("%%join = OpLabel\n%%a = OpPhi %%uint %%x1 %%entry %s\n"):format(inputs)
      .. ("%%b = OpPhi %%uint %%one %%entry %s\n%%r = OpIMul %%uint %%a %%b"):format(constants),
    result = "%r",
  })
end

local function many_phis(n)
  return shader(n, {
    body = "OpBranch %head\n%head = OpLabel\n"
      .. repeated(n, "%p# = OpPhi %uint %c# %entry %x@ %head")
      .. repeated(n, "%x@ = OpIMul %uint %x# %p#")
      .. ("%%on = OpULessThan %%bool %%x%d %%x1\n"):format(n + 1)
      .. "OpLoopMerge %end %head None\nOpBranchConditional %on %head %end\n%end = OpLabel",
  })
end

local function breaks(n)
  return shader(n, {
    locals = "%v = OpVariable %local Function %one",
    body = "OpBranch %head\n%head = OpLabel\nOpLoopMerge %end %latch None\nOpBranch %b1\n" .. repeated(
      n,
      [[%b# = OpLabel
      %t# = OpLoad %uint %v
      %x@ = OpIMul %uint %x# %t#
      OpStore %v %x@
      OpStore %shared %t#
      %if# = OpULessThan %bool %x@ %c#
      OpBranchConditional %if# %end %b@]]
    ) .. ("%%b%d = OpLabel\n"):format(n + 1) .. [[
      OpBranch %latch
      %latch = OpLabel
      OpBranch %head
      %end = OpLabel
      %r = OpLoad %uint %v]],
    result = "%r",
  })
end

local function spec_constants(n)
  return shader(n, {
    notes = repeated(n, "OpDecorate %k# SpecId #"),
    globals = "%sum1 = OpSpecConstantOp %uint IAdd %one %one\n"
      .. repeated(n, "%k# = OpSpecConstant %uint #\n%sum@ = OpSpecConstantOp %uint IAdd %sum# %k#"),
    body = repeated(n, "%x@ = OpIMul %uint %x# %sum@"),
  })
end

---Each with its smaller size. Ten times that stays within the specification's limits.
return {
  { name = "Debug information", make = debug_information, size = 1000 },
  { name = "Entry points", make = entry_points, size = 500 },
  { name = "Types", make = types, size = 1000 },
  { name = "Members of one struct", make = members, size = 1000 },
  { name = "Nested selections", make = nested_selections, size = 100 },
  { name = "Nested loops", make = nested_loops, size = 100 },
  { name = "Wide phis", make = wide_phis, size = 1500 },
  { name = "Many phis", make = many_phis, size = 2000 },
  { name = "Breaks from one loop", make = breaks, size = 1000 },
  { name = "Specialization constants", make = spec_constants, size = 2000 },
}
