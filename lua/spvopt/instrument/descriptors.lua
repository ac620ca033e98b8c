-- Which descriptor, and which byte of it, a pointer or image stands for.
--
-- Mostly a walk up to the variable tells. Where the walk ends at a parameter, phi, select, call or load of a local, the
-- answer is known only at run time. Such a "join" gets a variable, which is set wherever a value flows into the join
-- and read right after it. Shaders do not recurse, so one Private variable will do.
local checks = require "spvopt.instrument.checks"
local layout = require "spvopt.layout"

local M = {}

local PLACE = "vec4<u32>"
local NOWHERE = 0xFFFFFFFF

---Each field is a number or a `u32`.
---@class spvopt.DescriptorPlace
---@field set any
---@field binding any
---@field index any Its place in an array of descriptors, counted through all dimensions.
---@field offset any
---@field size? integer Of what a chain selects.

---@alias spvopt.PathStep { type: spvopt.Type, indices: spvopt.Instruction[], element?: spvopt.Instruction, stride?: integer }
---@alias spvopt.Inflow { before: spvopt.Instruction, [integer]: spvopt.Instruction }

---The chains that `access_path` ends at: which operand is the base, and whether an Element follows it.
local CHAINS = {
  OpPtrAccessChain = { 1, true },
  OpInBoundsPtrAccessChain = { 1, true },
  OpUntypedAccessChainKHR = { 2 },
  OpUntypedInBoundsAccessChainKHR = { 2 },
  OpUntypedPtrAccessChainKHR = { 2, true },
  OpUntypedInBoundsPtrAccessChainKHR = { 2, true },
}
local SAME_DESCRIPTOR = { OpSampledImage = true, OpImage = true, OpImageTexelPointer = true }
local VARIABLES = { OpVariable = true, OpUntypedVariableKHR = true }
local NOTHING = { OpConstantNull = true, OpUndef = true }
local HANDLES = { image = true, sampled_image = true, sampler = true }

---@param chain spvopt.Instruction
---@param base integer
---@param has_element? boolean
---@return spvopt.PathStep
local function step_of(chain, base, has_element)
  local pointer_type = chain[base].type
  return {
    type = base == 2 and chain[1] or pointer_type.element,
    indices = { table.unpack(chain, base + (has_element and 2 or 1), #chain) },
    element = has_element and chain[base + 1] or nil,
    stride = pointer_type:decoration "ArrayStride",
  }
end

---@param value spvopt.Instruction
---@return spvopt.Instruction root
---@return spvopt.PathStep[] steps The last first.
local function path_of(value)
  local steps = {}
  while true do
    local root, indices = value:access_path()
    local op = root.op
    if indices[1] then steps[#steps + 1] = { type = root.type.element, indices = indices } end
    if CHAINS[op] then
      steps[#steps + 1] = step_of(root, table.unpack(CHAINS[op]))
      value = root[CHAINS[op][1]]
    elseif SAME_DESCRIPTOR[op] or op == "OpLoad" and root[1].storage == "UniformConstant" then
      value = root[1]
    else
      return root, steps
    end
  end
end

-- Joins --------------------------------------------------------------------------------------------------------------

---For each kind of join, what flows into it; nil if not all of that can be seen.
---@type table<string, fun(join: spvopt.Instruction): spvopt.Inflow[]?>
local INFLOWS = {}

function INFLOWS.OpSelect(select) return { { before = select, select[2], select[3] } } end

function INFLOWS.OpPhi(phi)
  local inflows = {}
  for i = 1, #phi, 2 do
    inflows[#inflows + 1] = { before = phi[i + 1].terminator, phi[i] }
  end
  return inflows
end

function INFLOWS.OpFunctionParameter(parameter)
  local fn, operand, inflows = parameter.fn, 1, {}
  if fn:decoration "LinkageAttributes" then return nil end
  for other in fn:parameters() do
    operand = operand + 1
    if other == parameter then break end
  end
  for call in fn:users() do
    if call.op ~= "OpFunctionCall" then return nil end
    inflows[#inflows + 1] = { before = call, call[operand] }
  end
  return inflows
end

---@param fn spvopt.Function
function INFLOWS.OpFunction(fn)
  if not fn.entry then return nil end
  local inflows = {}
  for exit in fn:instructions "OpReturnValue" do
    inflows[#inflows + 1] = { before = exit, exit[1] }
  end
  return inflows
end

function INFLOWS.OpVariable(variable)
  if variable.storage ~= "Function" and variable.storage ~= "Private" then return nil end
  if variable[2] and not NOTHING[variable[2].op] then return nil end
  local inflows = {}
  for user in variable:users() do
    if user.op == "OpStore" and user[1] == variable then
      inflows[#inflows + 1] = { before = user, user[2] }
    elseif user.op ~= "OpLoad" then
      return nil
    end
  end
  return inflows
end

---All calls of a function share one join, and so do all loads of a variable.
---@param root spvopt.Instruction
---@return spvopt.Instruction
local function join_of(root)
  local shared = root.op == "OpFunctionCall" or root.op == "OpLoad" and root[1].op == "OpVariable"
  return shared and root[1] or root
end

---@param root spvopt.Instruction
---@return boolean
local function is_bound(root) return VARIABLES[root.op] and root:decoration "Binding" ~= nil end

---@class spvopt.Join
---@field inflows? spvopt.Inflow[]
---@field followers spvopt.Join[] Those that it flows into.
---@field unknown? boolean
---@field variable? spvopt.Instruction

---@class spvopt.Descriptors
---@field module spvopt.Module
---@field joins table<spvopt.Instruction, spvopt.Join>
---@field places table<spvopt.Instruction, spvopt.DescriptorPlace> By root.
---@field unwired spvopt.Join[]
local Descriptors = {}
Descriptors.__index = Descriptors

---@param m spvopt.Module
---@return spvopt.Descriptors
function M.new(m) return setmetatable({ module = m, joins = {}, places = {}, unwired = {} }, Descriptors) end

---@param unknown spvopt.Join[]
local function spread_unknown(unknown)
  for _, join in ipairs(unknown) do
    if not join.unknown then table.move(join.followers, 1, #join.followers, #unknown + 1, unknown) end
    join.unknown = true
  end
end

---Finds the join at `root`, and all that flow into it.
---@param root spvopt.Instruction
---@return spvopt.Join
function Descriptors:explore(root)
  local found, unknown = {}, {}
  local function join_at(inst)
    local key = join_of(inst)
    if not self.joins[key] then
      local inflows = not VARIABLES[inst.op] and INFLOWS[key.op]
      self.joins[key] = { inflows = inflows and inflows(key) or nil, followers = {} }
      found[#found + 1] = self.joins[key]
    end
    return self.joins[key]
  end
  local first = join_at(root)
  for _, join in ipairs(found) do
    if not join.inflows then unknown[#unknown + 1] = join end
    for _, inflow in ipairs(join.inflows or {}) do
      for _, value in ipairs(inflow) do
        local origin = path_of(value)
        local source = not is_bound(origin) and not NOTHING[origin.op] and join_at(origin)
        if source then table.insert(source.unknown and unknown or source.followers, join) end
      end
    end
  end
  spread_unknown(unknown)
  return first
end

---Whether `value` comes from descriptors of this module on every path. It makes no edit.
---@param value spvopt.Instruction
---@return boolean
function Descriptors:can_place(value)
  local root = path_of(value)
  return is_bound(root) or not self:explore(root).unknown
end

-- Places -------------------------------------------------------------------------------------------------------------

---@param b spvopt.Builder
---@param value any
---@return spvopt.Instruction
local function word(b, value)
  return type(value) == "number" and b.module:constant("u32", value & 0xFFFFFFFF) or checks.to_word(b, value)
end

---`sum + term * factor`, where each is a number or an integer value.
---@param b spvopt.Builder
---@return any
local function add(b, sum, term, factor)
  if type(term) == "number" and type(factor) == "number" then
    term = term * factor
  elseif term ~= 0 then
    term = factor == 1 and word(b, term) or b:OpIMul("u32", word(b, term), word(b, factor))
  end
  if type(sum) == "number" and type(term) == "number" then return (sum + term) & 0xFFFFFFFF end
  return term == 0 and sum or sum == 0 and term or b:OpIAdd("u32", word(b, sum), word(b, term))
end

---@param type spvopt.Type
---@return boolean
local function is_array(type) return type.kind == "array" or type.kind == "runtime_array" end

---@param type spvopt.Type
---@return boolean
local function holds_descriptors(type)
  while is_array(type) do
    type = type.element
  end
  return HANDLES[type.kind] or type:decoration "Block" or type:decoration "BufferBlock" or false
end

---@param b spvopt.Builder
---@param place spvopt.DescriptorPlace
---@param step spvopt.PathStep
local function advance(b, place, step)
  local type, indices, first = step.type, step.indices, 1
  local between_descriptors = (step.element or is_array(type)) and holds_descriptors(type)
  if step.element and between_descriptors then
    place.index = add(b, place.index, step.element, 1)
  elseif step.element then
    place.offset = add(b, place.offset, step.element, step.stride or layout.size(type))
  end
  while between_descriptors and indices[first] and is_array(type) do
    local length = type.count or type.kind == "array" and type[2] or 1
    place.index = add(b, add(b, 0, place.index, length), indices[first].value or indices[first], 1)
    type, first = type.element, first + 1
  end
  if HANDLES[type.kind] then return end
  local offset, size, terms = layout.locate(type, indices, first)
  place.offset, place.size = add(b, place.offset, offset, 1), size
  for _, term in ipairs(terms) do
    place.offset = add(b, place.offset, term.index, term.stride)
  end
end

---@param root spvopt.Instruction
---@return spvopt.DescriptorPlace
function Descriptors:place_of_root(root)
  if NOTHING[root.op] then return { set = NOWHERE, binding = NOWHERE, index = 0, offset = 0 } end
  if is_bound(root) then
    return { set = root:decoration "DescriptorSet" or 0, binding = root:decoration "Binding", index = 0, offset = 0 }
  end
  local m, join = self.module, self.joins[join_of(root)]
  if not join.variable then
    join.variable = m:add_variable { type = PLACE, name = "inst_descriptor", initializer = { NOWHERE, NOWHERE, 0, 0 } }
    self.unwired[#self.unwired + 1] = join
  end
  local b = m:builder(root.block and { after = root } or { start = root.fn })
  local all = b:load(join.variable)
  return { set = b:extract(all, 0), binding = b:extract(all, 1), index = b:extract(all, 2), offset = b:extract(all, 3) }
end

---Emits at `b` what tells where `value` points. `can_place` must have accepted it.
---@param b spvopt.Builder
---@param value spvopt.Instruction
---@return spvopt.DescriptorPlace
function Descriptors:place(b, value)
  local root, steps = path_of(value)
  local start = self.places[root]
  local place = { set = start.set, binding = start.binding, index = start.index, offset = start.offset }
  for i = #steps, 1, -1 do
    advance(b, place, steps[i])
  end
  return place
end

---@param value spvopt.Instruction
function Descriptors:read_root(value)
  local root = path_of(value)
  self.places[root] = self.places[root] or self:place_of_root(root)
end

---@param join spvopt.Join
---@param inflow spvopt.Inflow
function Descriptors:write(join, inflow)
  local b, choices = self.module:builder { before = inflow.before }, {}
  for i, value in ipairs(inflow) do
    local at = self:place(b, value)
    choices[i] =
      b:OpCompositeConstruct(PLACE, word(b, at.set), word(b, at.binding), word(b, at.index), word(b, at.offset))
  end
  local chosen = choices[2] and b:expr("Select(c, x, y)", { c = inflow.before[1], x = choices[1], y = choices[2] })
  b:store(join.variable, chosen or choices[1])
end

---Adds the variables of the joins that `values` come through. It must precede `place` and any split of a block.
---@param values spvopt.Instruction[]
function Descriptors:wire(values)
  for _, value in ipairs(values) do
    self:read_root(value)
  end
  -- All reads come first, so that a write lands after those at the same spot.
  for _, join in ipairs(self.unwired) do
    for _, inflow in ipairs(join.inflows) do
      for _, value in ipairs(inflow) do
        self:read_root(value)
      end
    end
  end
  for _, join in ipairs(self.unwired) do
    for _, inflow in ipairs(join.inflows) do
      self:write(join, inflow)
    end
  end
end

M.add, M.HANDLES = add, HANDLES

return M
