-- What the passes that guard accesses share: the imported test, and the words that say who called it.
local core = require "spvopt.core"

local M = {}

M.DEFAULT_SHADER_ID = 23

---For each model: its number, then built-ins whose components fill the other three words.
local STAGES = {
  Vertex = { 0, "VertexIndex", "InstanceIndex" },
  TessellationControl = { 1, "InvocationId", "PrimitiveId" },
  TessellationEvaluation = { 2, "PrimitiveId", "TessCoord" },
  Geometry = { 3, "PrimitiveId", "InvocationId" },
  Fragment = { 4, "FragCoord" },
  GLCompute = { 5, "GlobalInvocationId" },
  TaskNV = { 5267, "GlobalInvocationId" },
  MeshNV = { 5268, "GlobalInvocationId" },
  RayGenerationKHR = { 5313, "LaunchIdKHR" },
  IntersectionKHR = { 5314, "LaunchIdKHR" },
  AnyHitKHR = { 5315, "LaunchIdKHR" },
  ClosestHitKHR = { 5316, "LaunchIdKHR" },
  MissKHR = { 5317, "LaunchIdKHR" },
  CallableKHR = { 5318, "LaunchIdKHR" },
  TaskEXT = { 5364, "GlobalInvocationId" },
  MeshEXT = { 5365, "GlobalInvocationId" },
}

---The type of each built-in that is no `u32`, and how many of its components count.
local VECTORS = {
  TessCoord = { "vec3<f32>", 2 },
  FragCoord = { "vec4<f32>", 2 },
  GlobalInvocationId = { "vec3<u32>", 3 },
  LaunchIdKHR = { "vec3<u32>", 3 },
}

---An integer of any width, or the bits of a 32-bit float, as a `u32`.
---@param b spvopt.Builder
---@param value spvopt.Instruction
---@return spvopt.Instruction
function M.to_word(b, value)
  local word, type = b.module:type "u32", value.type
  if type == word then return value end
  if type.width == 32 then return b:OpBitcast(word, value) end
  return b:emit(type.signed and "OpSConvert" or "OpUConvert", word, value)
end

---The older extension for buffer addresses cannot cast them to and from pairs of words.
---@param m spvopt.Module
function M.allow_address_casts(m)
  if m:has_extension "SPV_EXT_physical_storage_buffer" then m:add_extension "SPV_KHR_physical_storage_buffer" end
end

---@param m spvopt.Module
---@param pass string
function M.require_shader(m, pass)
  if m:has_capability "Kernel" then core.fail(pass .. " instruments Vulkan shaders, and this is a kernel") end
end

---An entry point may have only one input for a built-in, so its own goes before that of another.
---@param entry spvopt.EntryPoint
---@param builtin string
---@return spvopt.Instruction? variable
---@return integer? member
local function find_input(entry, builtin)
  local found, members = entry.module:find_all { builtin = builtin, storage = "Input" }
  local chosen = 1
  if found[2] then
    local places = {}
    for i, variable in ipairs(found) do
      places[variable] = i
    end
    for variable in entry:variables() do
      chosen = places[variable] or chosen
    end
  end
  return found[chosen], members[chosen] and members[chosen].index
end

---@param b spvopt.Builder
---@param entry spvopt.EntryPoint
---@param builtin string
---@param words spvopt.Instruction[]
local function add_builtin(b, entry, builtin, words)
  local m, vector = b.module, VECTORS[builtin]
  local variable, member = find_input(entry, builtin)
  variable = variable or m:add_variable { type = vector and vector[1] or "u32", storage = "Input", builtin = builtin }
  local value = b:load(member and b:access(variable, member) or variable)
  for lane = 0, vector and vector[2] - 1 or 0 do
    words[#words + 1] = M.to_word(b, vector and b:extract(value, lane) or value)
  end
end

---Each entry point notes its stage in a variable, so a function that several stages share needs no copy.
---@param m spvopt.Module
---@return spvopt.Instruction
local function add_stage_variable(m)
  local variable, done = m:add_variable { type = "vec4<u32>", name = "inst_stage", initializer = 0 }, {}
  for entry in m:entry_points() do
    local stage = STAGES[entry.model]
    if stage and not done[entry.fn] then
      done[entry.fn] = true
      local b, words = m:builder { start = entry.fn }, { m:constant("u32", stage[1]) }
      for i = 2, #stage do
        add_builtin(b, entry, stage[i] --[[@as string]], words)
      end
      for i = #words + 1, 4 do
        words[i] = m:constant("u32", 0)
      end
      b:store(variable, b:OpCompositeConstruct("vec4<u32>", table.unpack(words)))
    end
  end
  return variable
end

---@param m spvopt.Module
---@param name string
---@param type string
---@return spvopt.Function
local function imported(m, name, type)
  for fn in m:functions() do
    if fn:decoration "LinkageAttributes" == name then return fn end
  end
  local fn = m:add_function(name, type)
  fn:decorate("LinkageAttributes", name, "Import")
  return fn
end

---@param m spvopt.Module
---@param pass string
local function refuse_shared_entries(m, pass)
  local models = {}
  for entry in m:entry_points() do
    if (models[entry.fn] or entry.model) ~= entry.model then
      core.fail(("%s cannot tell the stage: '%s' shares its function with another"):format(pass, entry.name))
    end
    models[entry.fn] = entry.model
  end
end

---@class spvopt.Check
---@field pass string
---@field test string The imported function.
---@field parameters string The types of those that follow the stage.
---@field accesses spvopt.Instruction[]
---@field prepare? fun() Edits that must precede the guards.
---@field guard fun(b: spvopt.Builder, access: spvopt.Instruction, test: fun(...): spvopt.Instruction)

---Calls `check.guard` before each access. The module is made fit to link with the test even if there are none.
---@param m spvopt.Module
---@param shader_id? integer
---@param check spvopt.Check
function M.run(m, shader_id, check)
  M.require_shader(m, check.pass)
  refuse_shared_entries(m, check.pass)
  local ordinals = m:ordinals(check.accesses)
  m:add_capability "Linkage"
  m:instructions "OpMemoryModel"()[1] = "PhysicalStorageBuffer64"
  if #check.accesses == 0 then return end
  M.allow_address_casts(m)
  local test = imported(m, check.test, ("fn<bool, u32, u32, vec4<u32>, %s>"):format(check.parameters))
  local stage = add_stage_variable(m)
  if check.prepare then check.prepare() end
  for _, access in ipairs(check.accesses) do
    local b = m:builder { before = access }
    local function call(...) return b:call(test, shader_id or M.DEFAULT_SHADER_ID, ordinals[access], b:load(stage), ...) end
    check.guard(b, access, call)
  end
end

---The opcodes that reach memory through pointers, as a filter.
M.MEMORY_ACCESSES = { "OpLoad", "OpStore", "OpCopyMemory", "OpAtomic*" }

---What a load, store, copy or atomic reads or writes.
---@param access spvopt.Instruction
---@return spvopt.Type
function M.accessed_type(access)
  if access.op == "OpCopyMemory" then return access[1].type.element or access[2].type.element end
  return access.type or access[access.op == "OpAtomicStore" and 4 or 2].type
end

return M
