-- Assembly of any size, for the benchmarks and for the specs of limits.
local M = {}

---`pattern` for each number from 1 to `count`, or down from it, with that in place of each # and the next for each @.
---@param count integer
---@param pattern string
---@param downwards? boolean
---@return string
function M.repeated(count, pattern, downwards)
  local lines = {}
  for i = 1, count do
    local number = downwards and count + 1 - i or i
    lines[i] = pattern:gsub("#", number):gsub("@", number + 1)
  end
  return table.concat(lines, "\n") .. "\n"
end

local FRAME = [[
OpCapability Shader
$imports
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"
$entries
OpExecutionMode %main LocalSize 1 1 1
$notes
OpDecorate %block Block
OpMemberDecorate %block 0 Offset 0
OpDecorate %buffer DescriptorSet 0
OpDecorate %buffer Binding 0
%void = OpTypeVoid
%bool = OpTypeBool
%uint = OpTypeInt 32 0
%zero = OpConstant %uint 0
%one = OpConstant %uint 1
%action = OpTypeFunction %void
%step = OpTypeFunction %uint %uint
%block = OpTypeStruct %uint
%block_pointer = OpTypePointer StorageBuffer %block
%pointer = OpTypePointer StorageBuffer %uint
%local = OpTypePointer Function %uint
%buffer = OpVariable %block_pointer StorageBuffer
$globals
$functions
%main = OpFunction %void None %action
%entry = OpLabel
$locals
%shared = OpAccessChain %pointer %buffer %zero
$input = OpLoad %uint %shared
$body
OpStore %shared $result
OpReturn
OpFunctionEnd
]]

---A compute shader that reads `input` from a buffer and stores `result` there. `parts` fills each $name.
---@param parts table<string, string>
---@return string
function M.shader(parts)
  return "; Version: 1.3\n" .. FRAME:gsub("%$(%a+)", function(name) return parts[name] or "" end)
end

return M
