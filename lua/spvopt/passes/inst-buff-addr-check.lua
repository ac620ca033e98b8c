-- Each access through a buffer's address runs only if an imported function accepts its bytes.
local checks = require "spvopt.instrument.checks"
local layout = require "spvopt.layout"

---@param pointer spvopt.Instruction
---@return boolean
local function is_address(pointer) return pointer.storage == "PhysicalStorageBuffer" end

---A matrix's layout is on the member that holds it, so the size depends on the way there.
---@param access spvopt.Instruction
---@param pointer spvopt.Instruction
---@return integer
local function byte_length(access, pointer)
  local root, indices = pointer:access_path()
  if root.type.element then return (select(2, layout.locate(root.type.element, indices))) end
  return layout.size(checks.accessed_type(access))
end

---@param b spvopt.Builder
---@param access spvopt.Instruction
---@param test fun(...): spvopt.Instruction
local function guard(b, access, test)
  local function test_pointer(pointer)
    return is_address(pointer) and test(b:OpConvertPtrToU("u64", pointer), byte_length(access, pointer)) or nil
  end
  local first, second = test_pointer(access[1]), access.op == "OpCopyMemory" and test_pointer(access[2]) or nil
  b:guard(access, assert(first and second and b:OpLogicalAnd("bool", first, second) or first or second))
end

---@param m spvopt.Module
---@param shader_id? integer
return function(m, shader_id)
  local accesses = {}
  for inst in m:instructions(table.unpack(checks.MEMORY_ACCESSES)) do
    if is_address(inst[1]) or inst.op == "OpCopyMemory" and is_address(inst[2]) then accesses[#accesses + 1] = inst end
  end
  checks.run(m, shader_id, {
    pass = "inst-buff-addr-check",
    test = "inst_buff_addr_search_and_test",
    parameters = "u64, u32",
    accesses = accesses,
    guard = guard,
  })
  m:add_capability "Int64"
end
