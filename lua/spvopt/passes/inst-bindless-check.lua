-- Each access through a descriptor runs only if an imported function accepts the descriptor and the offset.
local checks = require "spvopt.instrument.checks"
local layout = require "spvopt.layout"

local BUFFERS = { Uniform = true, StorageBuffer = true }
local DERIVED_IMAGES = { OpSampledImage = true, OpImage = true, OpCopyObject = true }
local NO_ACCESS = { OpImage = true, OpImageTexelPointer = true, OpImageSparseTexelsResident = true }
local TEXEL_ACCESSES = { OpImageRead = true, OpImageFetch = true, OpImageWrite = true, OpImageTexelPointer = true }

---@param image spvopt.Instruction
---@return spvopt.Instruction
local function origin_of(image)
  while DERIVED_IMAGES[image.op] do
    image = image[1]
  end
  return image
end

---The pointer that leads to the descriptor behind an operand, if there is one.
---@param operand spvopt.Instruction
---@param is_image boolean
---@return spvopt.Instruction?
local function descriptor_pointer(operand, is_image)
  if not is_image then
    return BUFFERS[operand.storage] and operand or operand.op == "OpImageTexelPointer" and operand[1] or nil
  end
  local origin = origin_of(operand)
  return origin.op == "OpLoad" and origin[1] or origin
end

---@param pointer? spvopt.Instruction
---@return boolean
local function is_traceable(pointer)
  local root = pointer and pointer:access_path()
  return root ~= nil and root.op == "OpVariable" and root:decoration "Binding" ~= nil
end

---@param b spvopt.Builder
---@param sum? spvopt.Instruction
---@param term spvopt.Instruction
---@return spvopt.Instruction
local function add(b, sum, term) return sum and b:OpIAdd("u32", sum, term) or term end

---The place in an array of descriptors, counted through all its dimensions.
---@param b spvopt.Builder
---@param type spvopt.Type
---@param indices spvopt.Instruction[]
---@return spvopt.Instruction? index
---@return spvopt.Type element
---@return integer next_index
local function descriptor_index(b, type, indices)
  local index, used = nil, 0
  while indices[used + 1] and (type.kind == "array" or type.kind == "runtime_array") do
    used = used + 1
    index = add(b, index and b:OpIMul("u32", index, checks.to_word(b, type[2])), checks.to_word(b, indices[used]))
    type = type.element
  end
  return index, type, used + 1
end

---@param b spvopt.Builder
---@param type spvopt.Type
---@param indices spvopt.Instruction[]
---@param first integer
---@return spvopt.Instruction
local function last_byte(b, type, indices, first)
  local m = b.module
  local offset, size, terms = layout.locate(type, indices, first)
  local sum = m:constant("u32", (offset + math.max(size, 1) - 1) & 0xFFFFFFFF)
  for _, term in ipairs(terms) do
    sum = add(b, sum, b:OpIMul("u32", checks.to_word(b, term.index), m:constant("u32", term.stride)))
  end
  return sum
end

---Loading a descriptor that is out of range is itself an error, so it is loaded again under the guard.
---@param b spvopt.Builder
---@param image spvopt.Instruction
---@return spvopt.Instruction
local function reload(b, image)
  local source = DERIVED_IMAGES[image.op] and reload(b, image[1])
  local copy = b:clone(image)
  if source then copy[1] = source end
  return copy
end

---@param image spvopt.Instruction
local function remove_if_unused(image)
  while image and not image:users()() do
    local source = DERIVED_IMAGES[image.op] and image[1]
    image:remove()
    image = source
  end
end

---@param inst spvopt.Instruction
---@return boolean
local function uses_image(inst) return inst.op:find "^OpImage" ~= nil end

---@param b spvopt.Builder
---@param access spvopt.Instruction
---@param test fun(...): spvopt.Instruction
local function guard(b, access, test)
  local function test_operand(operand)
    local pointer = descriptor_pointer(operand, uses_image(access))
    if not (pointer and is_traceable(pointer)) then return nil end
    local variable, indices = pointer:access_path()
    local index, type, first = descriptor_index(b, variable.type.element, indices)
    local texel = operand.op == "OpImageTexelPointer" and operand or access
    local image = type.kind == "sampled_image" and type.element or type
    local offset = BUFFERS[variable.storage] and access.op ~= "OpArrayLength" and last_byte(b, type, indices, first)
      or TEXEL_ACCESSES[texel.op] and image[2] == "Buffer" and checks.to_word(b, texel[2])
    return test(variable:decoration "DescriptorSet" or 0, variable:decoration "Binding", index or 0, offset or 0)
  end
  local image = uses_image(access) and access[1]
  b:guard(access, checks.test_pointers(b, access, test_operand))
  if not image then return end
  local moved = access[1]
  access[1] = reload(b.module:builder { before = access }, image)
  if moved ~= image then moved:remove() end
  remove_if_unused(image)
end

---@param m spvopt.Module
---@param shader_id? integer
return function(m, shader_id)
  local accesses, untraced = {}, 0
  for inst in m:instructions("OpImage*", "OpArrayLength", table.unpack(checks.MEMORY_ACCESSES)) do
    local first = not NO_ACCESS[inst.op] and descriptor_pointer(inst[1], uses_image(inst)) or nil
    local second = inst.op == "OpCopyMemory" and descriptor_pointer(inst[2], false) or nil
    if is_traceable(first) or is_traceable(second) then
      accesses[#accesses + 1] = inst
    elseif first or second then
      untraced = untraced + 1
    end
  end
  checks.run(m, shader_id, {
    pass = "inst-bindless-check",
    test = "inst_bindless_check_desc",
    parameters = "u32, u32, u32, u32",
    accesses = accesses,
    guard = guard,
  })
  if untraced > 0 then
    m:warn(
      ("inst-bindless-check: %d accesses name no one descriptor and stay unguarded; inline first"):format(untraced)
    )
  end
end
