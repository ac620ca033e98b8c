-- Turns a uniform block into push constants: the one with that name, or else the first that fits.
--
--     spvopt examples/push_constants.lua [-D name=camera] [-D limit=128] in.spv -o out.spv
local layout = require "spvopt.layout"
local params = ...
local LIMIT = tonumber(params.limit or 128)

local function suits(var)
  local block = var.type.element
  if not (block and block:decoration "Block") or layout.size(block) > LIMIT then return false end
  return not params.name or params.name == var.name or params.name == block.name
end

return function(m)
  if m:find { storage = "PushConstant" } then return m:warn "the module has push constants already" end
  for _, var in ipairs(m:find_all { storage = "Uniform" }) do
    if suits(var) then
      var:retype("ptr<PushConstant, %1>", var.type.element)
      var:undecorate("DescriptorSet"):undecorate("Binding"):undecorate "NonWritable"
      return
    end
  end
  m:warn(("there is no such uniform block of at most %d bytes"):format(LIMIT))
end
