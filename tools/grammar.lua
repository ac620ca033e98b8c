-- Generates csrc/grammar/spirv.h and tables.c from SPIRV-Headers and tools/effects.lua.
--
--     lua5.4 tools/grammar.lua HEADERS_PREFIX OUTPUT_FOLDER
--
-- The tables hold offsets, never pointers, so that loading the program relocates nothing.
local json = require "dkjson"
local effects = dofile "tools/effects.lua"
local prefix, folder = assert(arg[1], "give the SPIRV-Headers prefix"), assert(arg[2], "give the output folder")

-- Our name for each set, its grammar file, and its import name. One that ends in "." is followed by a version.
local SETS = {
  { "Core", "spirv.core", "" },
  { "GLSL", "extinst.glsl.std.450", "GLSL.std.450" },
  { "OpenCL", "extinst.opencl.std.100", "OpenCL.std" },
  { "ShaderDebug", "extinst.nonsemantic.shader.debuginfo", "NonSemantic.Shader.DebugInfo.", "100" },
  { "OpenCLDebug", "extinst.opencl.debuginfo.100", "OpenCL.DebugInfo.100" },
  { "DebugInfo", "extinst.debuginfo", "DebugInfo" },
  { "DebugPrintf", "extinst.nonsemantic.debugprintf", "NonSemantic.DebugPrintf" },
  { "DebugBreak", "extinst.nonsemantic.debugbreak", "NonSemantic.DebugBreak" },
  { "ClspvReflection", "extinst.nonsemantic.clspvreflection", "NonSemantic.ClspvReflection.", "6" },
  { "VkspReflection", "extinst.nonsemantic.vkspreflection", "NonSemantic.VkspReflection.", "4" },
  { "TOSA", "extinst.tosa.001000.1", "TOSA.001000.1" },
  { "ARMMotion", "extinst.arm.motion-engine.100", "Arm.MotionEngine.100" },
  { "AMDGcn", "extinst.spv-amd-gcn-shader", "SPV_AMD_gcn_shader" },
  { "AMDBallot", "extinst.spv-amd-shader-ballot", "SPV_AMD_shader_ballot" },
  { "AMDMinMax", "extinst.spv-amd-shader-trinary-minmax", "SPV_AMD_shader_trinary_minmax" },
  { "AMDVertex", "extinst.spv-amd-shader-explicit-vertex-parameter", "SPV_AMD_shader_explicit_vertex_parameter" },
}

---@param name string
---@return table
local function read_grammar(name)
  local file <close> = assert(io.open(("%s/include/spirv/unified1/%s.grammar.json"):format(prefix, name)))
  return assert(json.decode(file:read "a")) --[[@as table]]
end

---A C array that stores each distinct run of items once.
---@param size_of? fun(item: string): integer
---@return string[] items
---@return fun(run: string[]): integer offset_of
local function pool(size_of)
  local items, offsets, size = {}, {}, 0
  return items,
    function(run)
      local key = table.concat(run, "\0")
      if not offsets[key] then
        offsets[key] = size
        for _, item in ipairs(run) do
          items[#items + 1] = item
          size = size + (size_of and size_of(item) or 1)
        end
      end
      return offsets[key]
    end
end

local names, name_run = pool(function(name) return #name + 1 end)
local specs, spec_run = pool()
local numbers, number_run = pool()
local requirements, requirement_run = pool()

---@param name string
---@return integer
local function name_offset(name) return name_run { name } end

---@param version? string
---@param absent integer
---@return integer
local function version_byte(version, absent)
  if not version then return absent end
  local major, minor = version:match "^(%d)%.(%d)$"
  return major and tonumber(major) * 16 + tonumber(minor) or 0xFF
end

---@param entry table an instruction or enumerant
---@return integer
local function requirement(entry)
  local capabilities, extensions = {}, {}
  for i, name in ipairs(entry.capabilities or {}) do
    capabilities[i] = "Capability" .. name
  end
  for i, name in ipairs(entry.extensions or {}) do
    extensions[i] = tostring(name_offset(name))
  end
  local first = version_byte(entry.version, 0x10)
  local row = "{%d, %d, %d, %d, 0x%x}"
  return requirement_run {
    row:format(number_run(capabilities), number_run(extensions), #capabilities, #extensions, first),
  }
end

local QUANTIFIERS = { ["?"] = "OPTIONAL", ["*"] = "REPEATED" }

---@param operands table[]
---@param kind_names table<string, string>
---@return integer offset
---@return integer count
local function operand_specs(operands, kind_names)
  local run = {}
  for _, operand in ipairs(operands) do
    if operand.kind ~= "IdResultType" and operand.kind ~= "IdResult" then
      run[#run + 1] = ("{Kind%s, OPERAND_%s}"):format(
        kind_names[operand.kind],
        QUANTIFIERS[operand.quantifier] or "ONCE"
      )
    end
  end
  return spec_run(run), #run
end

local kind_enum, kind_rows, enumerant_rows, enums = { "KindNone" }, { "{0, 0, 0, CATEGORY_LITERAL}" }, {}, {}
local CATEGORIES = { BitEnum = "MASK", ValueEnum = "ENUM", Id = "ID", Literal = "LITERAL", Composite = "PAIR" }

---@param kind table
---@param kind_names table<string, string>
local function add_kind(kind, kind_names)
  local name, first, constants = kind_names[kind.kind], #enumerant_rows, {}
  local enumerants = kind.enumerants or {}
  table.sort(enumerants, function(a, b) return tonumber(a.value) < tonumber(b.value) end)
  for _, enumerant in ipairs(enumerants) do
    local offset, count = operand_specs(enumerant.parameters or {}, kind_names)
    for _, spelling in ipairs { enumerant.enumerant, table.unpack(enumerant.aliases or {}) } do
      local row = "{%s, %d, %d, %d, %d}"
      enumerant_rows[#enumerant_rows + 1] =
        row:format(enumerant.value, name_offset(spelling), offset, requirement(enumerant), count)
      if tonumber(enumerant.value) < 1 << 31 then
        constants[#constants + 1] = ("%s%s = %s"):format(name, spelling, enumerant.value)
      end
    end
  end
  assert(name ~= "Capability" or #enumerant_rows - first <= 512, "Module.capabilities in csrc/ir/module.h must grow")
  kind_enum[#kind_enum + 1] = "Kind" .. name
  local row = "{%d, %d, %d, CATEGORY_%s}"
  kind_rows[#kind_rows + 1] =
    row:format(name_offset(kind.kind), first, #enumerant_rows - first, CATEGORIES[kind.category])
  if #constants > 0 then enums[#enums + 1] = constants end
end

local opcodes, set_enum, set_rows, core_kinds = {}, {}, {}, {}
local core = read_grammar "spirv.core"

-- SPV_NV_cooperative_matrix_decode_vector is newer than these headers, and a mask bit cannot be carried through unknown.
local LATER_ENUMERANTS = {
  Capability = {
    enumerant = "CooperativeMatrixDecodeVectorNV",
    value = 5447,
    capabilities = { "CooperativeMatrixBlockLoadsNV" },
    extensions = { "SPV_NV_cooperative_matrix_decode_vector" },
    version = "None",
  },
  TensorAddressingOperands = {
    enumerant = "DecodeVectorFunc",
    value = "0x0004",
    parameters = { { kind = "IdRef" } },
    capabilities = { "CooperativeMatrixDecodeVectorNV" },
    version = "None",
  },
}
for _, kind in ipairs(core.operand_kinds) do
  if LATER_ENUMERANTS[kind.kind] then table.insert(kind.enumerants, LATER_ENUMERANTS[kind.kind]) end
end

for _, set in ipairs(SETS) do
  local label, is_core = set[1], set[1] == "Core"
  local grammar = is_core and core or read_grammar(set[2])
  local kind_names = is_core and core_kinds or setmetatable({}, { __index = core_kinds })
  for _, kind in ipairs(grammar.operand_kinds or {}) do
    kind_names[kind.kind] = is_core and kind.kind or label .. kind.kind
  end
  for _, kind in ipairs(grammar.operand_kinds or {}) do
    add_kind(kind, kind_names)
  end
  table.sort(grammar.instructions, function(a, b) return a.opcode < b.opcode end)
  set_enum[#set_enum + 1] = "Set" .. label
  local import, version = name_offset(set[3] .. (set[4] or "")), #(set[4] or "")
  set_rows[#set_rows + 1] = ("{%d, %d, %d, %d, %d}"):format(
    name_offset(label),
    import,
    #opcodes,
    #grammar.instructions,
    version
  )
  for _, inst in ipairs(grammar.instructions) do
    inst.set, inst.kind_names, inst.operands = label, kind_names, inst.operands or {}
    inst.name = is_core and inst.opname or label .. "." .. inst.opname
    inst.symbol = inst.name:gsub("%.", "_")
    inst.traits = is_core and {} or { HAS_TYPE = true, HAS_RESULT = true }
    inst.traits.NON_SEMANTIC = set[3]:find "^NonSemantic" and true
    if inst.name:find "^OpExtInst" and #inst.operands == 4 then
      inst.operands[5] = { kind = "IdRef", quantifier = "*" }
    end
    opcodes[#opcodes + 1] = inst
  end
end

---@param words string
---@param visit fun(inst: table)
local function each_named(words, visit)
  for word in words:gmatch "%S+" do
    local pattern = "^" .. word:gsub("%.", "%%."):gsub("%*", "[%%w_]*"):gsub("%?", "%%w") .. "$"
    local found = false
    for _, inst in ipairs(opcodes) do
      if (inst.set == "Core" and inst.name:sub(3) or inst.name):find(pattern) then
        found = true
        visit(inst)
      end
    end
    assert(found, "no opcode matches " .. word)
  end
end

for _, row in ipairs(effects.rows) do
  each_named(row[1], function(inst) inst.row = row end)
end
for trait, words in pairs(effects.traits) do
  each_named(words, function(inst) inst.traits[trait] = true end)
  each_named(effects.exceptions[trait] or "", function(inst) inst.traits[trait] = nil end)
end

local op_enum, op_rows, trait_rows, spellings, by_number = {}, {}, {}, {}, {}
local PREAMBLE_END, MODULE_PROCESSED = 17, 330
for number = 1, 512 do
  by_number[number] = "OPCODE_COUNT"
end
for _, inst in ipairs(opcodes) do
  local traits = {}
  inst.traits.ONLY_IDS = true
  for _, operand in ipairs(inst.operands) do
    if operand.kind == "IdResultType" then inst.traits.HAS_TYPE = true end
    if operand.kind == "IdResult" then inst.traits.HAS_RESULT = true end
    if not operand.kind:find "^Id" and operand.kind ~= "PairIdRefIdRef" then inst.traits.ONLY_IDS = nil end
  end
  local has = inst.traits
  local in_preamble = inst.set == "Core" and (inst.opcode <= PREAMBLE_END or inst.opcode == MODULE_PROCESSED)
  has.CODE = not (has.GLOBAL or has.NOTE or has.MARK or has.DEBUG or in_preamble) or nil
  for trait in pairs(inst.traits) do
    traits[#traits + 1] = "TRAIT_" .. trait
  end
  table.sort(traits)
  local effect = inst.row and inst.row.effects:gsub("%u+", "EFFECT_%0"):gsub(" ", " | ") or "EFFECT_ALL"
  local offset, count = operand_specs(inst.operands, inst.kind_names)
  op_enum[#op_enum + 1] = inst.symbol
  trait_rows[#trait_rows + 1] = #traits > 0 and table.concat(traits, " | ") or "0"
  op_rows[#op_rows + 1] = ("{%d, %d, %d, %d, %s, %d, Set%s, %d}"):format(
    name_offset(inst.name),
    inst.opcode,
    offset,
    requirement(inst),
    effect ~= "" and effect or "0",
    inst.row and inst.row.cost or 16,
    inst.set,
    count
  )
  for _, spelling in ipairs { inst.name, table.unpack(inst.aliases or {}) } do
    spellings[#spellings + 1] = { spelling, inst.symbol }
  end
  if inst.set == "Core" and inst.opcode < #by_number then by_number[inst.opcode + 1] = inst.symbol end
end

table.sort(spellings, function(a, b) return a[1] < b[1] end)
for i, spelling in ipairs(spellings) do
  spellings[i] = ("{%d, %s}"):format(name_offset(spelling[1]), spelling[2])
end

---@param path string
---@param parts string[]
local function write(path, parts)
  local file <close> = assert(io.open(folder .. "/" .. path, "w"))
  file:write "/* Generated by tools/grammar.lua from SPIRV-Headers; run `make grammar` to renew it.\n *\n"
  file:write(" * ", core.copyright[1], "\n * ", core.copyright[2], "\n */\n/* clang-format off */\n")
  file:write(table.concat(parts, "\n"), "\n")
end

---@param head string
---@param rows string[]
---@param tail? string
---@return string
local function braces(head, rows, tail)
  return ("%s {\n  %s,\n}%s;\n"):format(head, table.concat(rows, ",\n  "), tail or "")
end

op_enum[#op_enum + 1], set_enum[#set_enum + 1], kind_enum[#kind_enum + 1] = "OPCODE_COUNT", "SET_COUNT", "KIND_COUNT"
local header = {
  "#pragma once\n",
  ('#define GRAMMAR_VERSION "%d.%d revision %d"'):format(core.major_version, core.minor_version, core.revision),
  ("#define OPCODE_SPELLINGS %d\n#define DIRECT_OPCODES %d\n"):format(#spellings, #by_number),
  braces("typedef enum Opcode", op_enum, " Opcode"),
  braces("typedef enum InstSet", set_enum, " InstSet"),
  braces("typedef enum OperandKind", kind_enum, " OperandKind"),
}
for _, constants in ipairs(enums) do
  header[#header + 1] = braces("enum", constants)
end
write("spirv.h", header)

write("tables.c", {
  '#include "grammar/grammar.h"\n',
  '#pragma GCC diagnostic ignored "-Woverlength-strings"',
  'const char grammar_names[] =\n  "' .. table.concat(names, '\\0" "'):gsub('" "', '"\n  "') .. '";\n',
  braces("const OperandSpec grammar_specs[] =", specs),
  braces("const uint32_t grammar_numbers[] =", numbers),
  braces("const Requirement grammar_requirements[] =", requirements),
  braces("const Enumerant grammar_enumerants[] =", enumerant_rows),
  braces("const KindInfo grammar_kinds[] =", kind_rows),
  braces("const SetInfo grammar_sets[] =", set_rows),
  braces("const OpInfo grammar_opcodes[] =", op_rows),
  braces("const uint32_t grammar_traits[] =", trait_rows),
  braces("const OpSpelling grammar_spellings[] =", spellings),
  braces("const uint16_t grammar_direct_opcodes[] =", by_number),
})
