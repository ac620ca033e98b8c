-- Each DebugPrintf appends a record to a buffer: size, shader id, instruction position, format, arguments.
local checks = require "spvopt.instrument.checks"
local core = require "spvopt.core"

local DEFAULT_SET, BINDING = 7, 3
local COUNT_MEMBER, DATA_MEMBER = 1, 2

---@param m spvopt.Module
---@param set integer
---@return spvopt.Instruction
local function add_buffer(m, set)
  local data = m:type("array<u32>"):clone():decorate("ArrayStride", 4)
  local block = m:type("struct<u32, u32, %1>", data)
  block:decorate "Block"
  block.name = "inst_printf_OutputBuffer"
  for i, name in ipairs { "flags", "written_count", "data" } do
    block:member(i - 1):decorate("Offset", 4 * (i - 1)).name = name
  end
  local name = "inst_printf_output_buffer"
  return m:add_variable { type = block, storage = "StorageBuffer", name = name, set = set, binding = BINDING }
end

---A function that appends its `count` parameters, after the record's size.
---@param m spvopt.Module
---@param buffer spvopt.Instruction
---@param count integer
---@return spvopt.Function
local function add_writer(m, buffer, count)
  local fn = m:add_function("inst_printf_stream_write_" .. count, ("fn<void%s>"):format((", u32"):rep(count)))
  local b, size = m:builder { append = fn:add_block() }, m:constant("u32", count + 1)
  local scope = m:has_capability "VulkanMemoryModel" and "QueueFamily" or "Device"
  local start = b:OpAtomicIAdd("u32", b:access(buffer, COUNT_MEMBER), scope, "None", size)
  local capacity = b:OpArrayLength("u32", buffer, DATA_MEMBER)
  local starts_inside = b:OpULessThan("bool", start, capacity)
  local ends_inside = b:OpULessThanEqual("bool", size, b:OpISub("u32", capacity, start))
  b:if_else(b:OpLogicalAnd("bool", starts_inside, ends_inside), function()
    b:store(b:access(buffer, DATA_MEMBER, start), size)
    local offset = 0
    for word in fn:parameters() do
      offset = offset + 1
      b:store(b:access(buffer, DATA_MEMBER, b:OpIAdd("u32", start, m:constant("u32", offset))), word)
    end
  end)
  b:OpReturn()
  return fn
end

---@param b spvopt.Builder
---@param value spvopt.Instruction
---@param words (spvopt.Instruction|integer)[]
local function add_words(b, value, words)
  local m, type = b.module, value.type
  if not type then
    words[#words + 1] = value.id
  elseif type.count then
    for i = 0, type.count - 1 do
      add_words(b, b:extract(value, i), words)
    end
  elseif type.width == 64 or type.storage == "PhysicalStorageBuffer" then
    if type.storage then checks.allow_address_casts(m) end
    add_words(b, b:OpBitcast("vec2<u32>", value), words)
  elseif type.kind == "bool" then
    words[#words + 1] = b:OpSelect("u32", value, m:constant("u32", 1), m:constant("u32", 0))
  elseif type.width then
    words[#words + 1] =
      checks.to_word(b, type.kind == "float" and type.width < 32 and b:OpFConvert("f32", value) or value)
  else
    core.fail(("inst-debug-printf cannot print %s"):format(value))
  end
end

---@param m spvopt.Module
local function remove_import(m)
  local others = false
  for import in m:instructions "OpExtInstImport" do
    if import[1] == "NonSemantic.DebugPrintf" then
      import:remove()
    elseif import[1]:find "^NonSemantic%." then
      others = true
    end
  end
  for extension in m:instructions "OpExtension" do
    if not others and extension[1] == "SPV_KHR_non_semantic_info" then extension:remove() end
  end
end

---@param m spvopt.Module
---@param set? integer
---@param shader_id? integer
return function(m, set, shader_id)
  set, shader_id = set or DEFAULT_SET, shader_id or checks.DEFAULT_SHADER_ID
  local prints, imported = {}, false
  for inst in m:instructions("DebugPrintf.DebugPrintf", "OpExtInstImport") do
    if inst.op ~= "OpExtInstImport" then prints[#prints + 1] = inst end
    imported = imported or inst[1] == "NonSemantic.DebugPrintf"
  end
  if not imported then return end
  if #prints > 0 then checks.require_shader(m, "inst-debug-printf") end
  if #prints > 0 and m:find { set = set, binding = BINDING } then
    core.fail(
      ("inst-debug-printf needs binding %d of set %d, which is in use; give it another set"):format(BINDING, set)
    )
  end
  local ordinals = m:ordinals(prints)
  local buffer, writers = #prints > 0 and add_buffer(m, set) or nil, {}
  for _, inst in ipairs(prints) do
    if inst.block then
      local b, words = m:builder { before = inst }, { shader_id, ordinals[inst] }
      for i = 1, #inst do
        add_words(b, inst[i], words)
      end
      writers[#words] = writers[#words] or add_writer(m, assert(buffer), #words)
      b:call(writers[#words], table.unpack(words))
    end
    inst:remove()
  end
  remove_import(m)
end
