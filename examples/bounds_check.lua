-- Skips each buffer access whose array index is out of range, and counts those in a buffer of one word.
-- A skipped read gives zero.
--
--     spvopt examples/bounds_check.lua -D set=7 -D binding=0 in.spv -o out.spv
local params = ...
local SET, BINDING = tonumber(params.set or 7), tonumber(params.binding or 0)
local BUFFERS = { StorageBuffer = true, Uniform = true }

local function add_counter(m)
  if m:find { set = SET, binding = BINDING } then error(("%d:%d is in use; choose another"):format(SET, BINDING), 0) end
  local block = m:type("struct<u32>"):clone():decorate "Block"
  block:member(0):decorate("Offset", 0)
  return m:add_variable { type = block, storage = "StorageBuffer", name = "failures", set = SET, binding = BINDING }
end

-- A negative index is a large unsigned one, so one comparison does for each array on the way.
local function in_bounds(b, var, indices)
  local type, all = var.type.element, nil
  for i, index in ipairs(indices) do
    local length = type.kind == "array" and not (index.value and math.ult(index.value, type.count or 0)) and type[2]
    if type.kind == "runtime_array" and i > 1 then
      local block = i == 2 and var or b:access(var, table.unpack(indices, 1, i - 2))
      length = b:OpArrayLength("u32", block, indices[i - 1].value)
    end
    if length then
      if length.type.width ~= index.type.width then length = b:OpUConvert("u" .. index.type.width, length) end
      local fits = b:OpULessThan("bool", index, length)
      all = all and b:OpLogicalAnd("bool", all, fits) or fits
    end
    type = type.kind == "struct" and type:member(index.value).type or type.element
  end
  return all
end

return function(m)
  local scope, counter = m:has_capability "VulkanMemoryModel" and "QueueFamily" or "Device", nil
  local function count(b) b:OpAtomicIIncrement("u32", b:access(counter, 0), scope, "None") end
  for access in m:instructions("OpLoad", "OpStore", "OpAtomic*") do
    local var, indices = access[1]:access_path()
    local b = m:builder { before = access }
    local fits = var.op == "OpVariable" and BUFFERS[var.storage] and in_bounds(b, var, indices)
    if fits then
      counter = counter or add_counter(m)
      b:guard(access, fits, count)
    end
  end
  if not counter then m:warn "no buffer access needs a check" end
end
