-- Moves descriptors to the sets and bindings that a table gives, and prints where each one ends up.
--
--     spvopt examples/renumber_bindings.lua -D map="albedo=1:0 0:2=1:1" in.spv -o out.spv
local params = ...

-- A descriptor is looked up by its name, then by its old "set:binding". One that is not listed stays where it is.
local SLOTS = {}
for old, set, binding in (params.map or ""):gmatch "(%S+)=(%d+):(%d+)" do
  SLOTS[old] = { tonumber(set), tonumber(binding) }
end

---@param var spvopt.Instruction
---@return string
local function slot_of(var) return ("%d:%d"):format(var:decoration "DescriptorSet" or 0, var:decoration "Binding") end

return function(m)
  local came_from = {}
  for var in m:instructions("OpVariable", "OpUntypedVariableKHR") do
    if var:decoration "Binding" then
      local old = slot_of(var)
      local target = SLOTS[var.name] or SLOTS[old]
      if target then var:decorate("DescriptorSet", target[1]):decorate("Binding", target[2]) end
      local new = slot_of(var)
      if (came_from[new] or old) ~= old then error(("%s and %s would share %s"):format(came_from[new], old, new), 0) end
      came_from[new] = old
      print(("%s -> %s %s"):format(old, new, var.name or ""))
    end
  end
end
