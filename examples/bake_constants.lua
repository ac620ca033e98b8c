-- Gives specialization constants their final values, by name or by SpecId, and optimizes with that knowledge.
--
--     spvopt examples/bake_constants.lua -D SAMPLES=16 -D 3=true in.spv -o out.spv
local params = ...

local function set_values(m)
  local values = {}
  for key, value in pairs(params) do
    local constant = m:find { name = key } or key:find "^%d+$" and m:find { spec_id = tonumber(key) }
    local id = constant and constant:decoration "SpecId"
    if id then
      values[id] = value
    else
      m:warn(("there is no specialization constant '%s'"):format(key))
    end
  end
  if next(values) then m:set_spec_const_default_value(values) end
end

return { set_values, "--freeze-spec-const --fold-spec-const-op-composite", "-O" }
