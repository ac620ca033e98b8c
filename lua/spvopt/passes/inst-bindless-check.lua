-- Each access through a descriptor runs only if an imported function accepts the descriptor and the offset.
local checks = require "spvopt.instrument.checks"
local descriptors = require "spvopt.instrument.descriptors"
local layout = require "spvopt.layout"

local BUFFERS = { Uniform = true, StorageBuffer = true }
local DERIVED_IMAGES = { OpSampledImage = true, OpImage = true, OpCopyObject = true }
local NO_ACCESS = { OpImage = true, OpImageTexelPointer = true, OpImageSparseTexelsResident = true }
local TEXEL_ACCESSES = { OpImageRead = true, OpImageFetch = true, OpImageWrite = true, OpImageTexelPointer = true }
local LENGTHS = { OpArrayLength = 1, OpUntypedArrayLengthKHR = 2 }
local FILTER = { "OpImage*", "OpArrayLength", "OpUntypedArrayLengthKHR", table.unpack(checks.MEMORY_ACCESSES) }

---@param op string
---@return boolean
local function uses_image(op) return op:find "^OpImage" ~= nil end

---The operands of `inst` that lead to a descriptor, or nil.
---@param inst spvopt.Instruction
---@return spvopt.Instruction[]?
local function operands_to_test(inst)
  local op = inst.op
  if uses_image(op) then return not NO_ACCESS[op] and { inst[1] } or nil end
  local operands, first = nil, LENGTHS[op] or 1
  for i = first, op == "OpCopyMemory" and 2 or first do
    local storage = inst[i].storage
    -- Loading an image is no access yet, whatever its variable's storage class.
    if storage == "Image" or BUFFERS[storage] and not (op == "OpLoad" and descriptors.HANDLES[inst.type.kind]) then
      operands = operands or {}
      operands[#operands + 1] = inst[i]
    end
  end
  return operands
end

---The last byte of a buffer, or the texel of a texel buffer, that `access` reaches through `operand`; or else 0.
---@param b spvopt.Builder
---@param access spvopt.Instruction
---@param operand spvopt.Instruction
---@param place spvopt.DescriptorPlace
---@return any
local function last_offset(b, access, operand, place)
  if LENGTHS[access.op] then return 0 end
  if BUFFERS[operand.storage] then
    local size = operand.type.element and place.size or layout.size(checks.accessed_type(access))
    return descriptors.add(b, place.offset, math.max(size, 1) - 1, 1)
  end
  local texel = operand.op == "OpImageTexelPointer" and operand or access
  if not TEXEL_ACCESSES[texel.op] then return 0 end
  local image = texel == operand and texel[1].type.element or operand.type
  return image[2] == "Buffer" and checks.to_word(b, texel[2]) or 0
end

---@param image spvopt.Instruction
---@return boolean
local function can_repeat(image)
  return DERIVED_IMAGES[image.op] or image.op == "OpLoad" and image[1].storage == "UniformConstant"
end

---Loading a descriptor that is out of range is itself an error, so it is loaded again under the guard.
---@param b spvopt.Builder
---@param image spvopt.Instruction
---@return spvopt.Instruction
local function reload(b, image)
  if not can_repeat(image) then return image end
  local source = DERIVED_IMAGES[image.op] and reload(b, image[1])
  local copy = b:clone(image)
  if source then copy[1] = source end
  return copy
end

---@param image spvopt.Instruction
local function remove_if_unused(image)
  while can_repeat(image) and not image:users()() do
    local source = DERIVED_IMAGES[image.op] and image[1]
    image:remove()
    if not source then return end
    image = source
  end
end

---@param b spvopt.Builder
---@param access spvopt.Instruction
---@param test fun(...): spvopt.Instruction
---@param known spvopt.Descriptors
local function guard(b, access, test, known)
  local passes
  for _, operand in ipairs(assert(operands_to_test(access))) do
    if known:can_place(operand) then
      local place = known:place(b, operand)
      local result = test(place.set, place.binding, place.index, last_offset(b, access, operand, place))
      passes = passes and b:OpLogicalAnd("bool", passes, result) or result
    end
  end
  local image = uses_image(access.op) and access[1]
  b:guard(access, passes)
  if not image then return end
  local moved = access[1]
  access[1] = reload(b.module:builder { before = access }, image)
  if moved ~= image then moved:remove() end
  remove_if_unused(image)
end

---@param m spvopt.Module
---@param shader_id? integer
return function(m, shader_id)
  local known, accesses, operands, untraced = descriptors.new(m), {}, {}, 0
  for inst in m:instructions(table.unpack(FILTER)) do
    local candidates = operands_to_test(inst)
    for i = 1, candidates and #candidates or 0 do
      local operand = assert(candidates)[i]
      if not known:can_place(operand) then
        untraced = untraced + 1
      else
        operands[#operands + 1] = operand
        if accesses[#accesses] ~= inst then accesses[#accesses + 1] = inst end
      end
    end
  end
  checks.run(m, shader_id, {
    pass = "inst-bindless-check",
    test = "inst_bindless_check_desc",
    parameters = "u32, u32, u32, u32",
    accesses = accesses,
    prepare = function() known:wire(operands) end,
    guard = function(b, access, test) guard(b, access, test, known) end,
  })
  if untraced > 0 then
    m:warn(
      ("inst-bindless-check: %d accesses cannot be traced to a set and binding, and stay unguarded"):format(untraced)
    )
  end
end
