-- Sizes and offsets in memory that has an explicit layout: buffers and push constants.
local M = {}

---How a matrix lies in memory, which the member that holds it says.
---@class spvopt.MatrixLayout
---@field stride? integer
---@field row_major? boolean
---@field in_column? boolean

---@param member spvopt.Member
---@return spvopt.MatrixLayout
local function layout_of(member)
  return { stride = member:decoration "MatrixStride", row_major = member:decoration "RowMajor" }
end

---A specialization constant counts as its default, and a runtime array as empty.
---@param array spvopt.Type
---@return integer
local function length_of(array)
  if array.kind == "runtime_array" then return 0 end
  return array.count or array[2].op == "OpSpecConstant" and array[2][1] or 1
end

local size

---The bytes from one part of an array, matrix or vector to the next.
---@param type spvopt.Type
---@param matrix spvopt.MatrixLayout
---@return integer
local function stride_of(type, matrix)
  if type.kind == "matrix" then
    return matrix.row_major and type.element.width // 8 or matrix.stride or size(type.element, {})
  end
  if type.kind == "vector" then return matrix.in_column and matrix.row_major and matrix.stride or type.width // 8 end
  return type:decoration "ArrayStride" or size(type.element, matrix)
end

---@param type spvopt.Type
---@param matrix spvopt.MatrixLayout
---@return spvopt.MatrixLayout
local function layout_within(type, matrix)
  return type.kind == "matrix" and { stride = matrix.stride, row_major = matrix.row_major, in_column = true } or matrix
end

---@param type spvopt.Type
---@param matrix spvopt.MatrixLayout
---@return integer
function size(type, matrix)
  local kind = type.kind
  if kind == "struct" then
    local last = 0
    for member in type:members() do
      last = math.max(last, (member:decoration "Offset" or last) + size(member.type, layout_of(member)))
    end
    return last
  end
  if type.storage then return 8 end
  if kind ~= "array" and kind ~= "runtime_array" and not type.count then return (type.width or 32) // 8 end
  local count = type.count or length_of(type)
  return count == 0 and 0 or (count - 1) * stride_of(type, matrix) + size(type.element, layout_within(type, matrix))
end

---The bytes from the first of a type to its last.
---@param type spvopt.Type
---@return integer
function M.size(type) return size(type, {}) end

---Where indices lead in a type.
---@param type spvopt.Type
---@param indices spvopt.Instruction[]
---@param first? integer The first index to use.
---@return integer offset What the constant indices add.
---@return integer size Of what they select.
---@return { index: spvopt.Instruction, stride: integer }[] terms What the other indices add.
function M.locate(type, indices, first)
  local offset, terms, matrix = 0, {}, {}
  for i = first or 1, #indices do
    local known = indices[i].value
    if type.kind == "struct" then
      local member = type:member(known)
      offset, type, matrix = offset + (member:decoration "Offset" or 0), member.type, layout_of(member)
    else
      local stride = stride_of(type, matrix)
      offset = offset + (known or 0) * stride
      if not known then terms[#terms + 1] = { index = indices[i], stride = stride } end
      type, matrix = type.element, layout_within(type, matrix)
    end
  end
  return offset, size(type, matrix), terms
end

return M
