-- b:guard: runs an instruction only under a condition.
local M = {}

---Whether OpConstantNull will do. Asking for a narrow number's zero also declares what choosing one needs.
---@param m spvopt.Module
---@param type spvopt.Type
---@return boolean
local function has_null(m, type)
  if type.kind == "pointer" or type.kind == "untyped_pointer_khr" then
    return type.storage ~= "PhysicalStorageBuffer"
  end
  if type.width and type.width < 32 then m:zero(type) end
  if type.kind ~= "struct" then return not type.element or has_null(m, type.element) end
  local all = true
  for member in type:members() do
    all = has_null(m, member.type) and all
  end
  return all
end

---@param b spvopt.Builder
---@param type spvopt.Type
---@return spvopt.Instruction
local function zero(b, type)
  local m = b.module
  if has_null(m, type) then return m:zero(type) end
  if type.storage then return b:OpBitcast(type, m:zero "vec2<u32>") end
  local parts = {}
  for i = 1, type.count do
    parts[i] = type.kind == "struct" and zero(b, type[i]) or parts[1] or zero(b, type.element)
  end
  return b:OpCompositeConstruct(type, table.unpack(parts))
end

---@param b spvopt.Builder
---@param inst spvopt.Instruction
---@param condition spvopt.Instruction
---@param on_failure? fun(b: spvopt.Builder)
---@return spvopt.Instruction?
function M.guard(b, inst, condition, on_failure)
  local type = inst.type
  local has_value = type and type.kind ~= "void"
  local function otherwise()
    if on_failure then on_failure(b) end
    return has_value and zero(b, type) or nil
  end
  local value = b:if_else(
    condition,
    function() return b:insert(inst) end,
    (has_value or on_failure) and otherwise or nil
  )
  if value then inst:replace_uses(value) end
  return value
end

return M
