-- Makes the reference and the editor's definitions from description.md, having checked it against the real API.
--
--     spvopt tools/api/generate.lua -D reference=docs/api.md -D definitions=lua/spvopt/meta/spvopt.lua
--
-- The description is Markdown with three more kinds of line. `@alias NAME TYPE` names a type. `@class NAME RECEIVER
-- [PARENT]` starts a table, whose rows follow: `.field: type | text`, `.function(...)` or `:method(...): types | text`.
local core = require "spvopt.core"
local spv = require "spvopt"
local params = ...

local file <close> = assert(io.open(params.description or "tools/api/description.md"))
local classes, aliases, reference = {}, {}, {}

local function add_row(class, line)
  local signature, text = line:match "^(.-) | (.*)$"
  assert(signature, "a row needs ' | ' and a text: " .. line)
  local row = { text = text, signature = signature, name = signature:match "^[.:]([%w_]+)" }
  row.separator, row.parameters, row.results = signature:match "^([.:])[%w_]+(%b()):? ?(.*)$"
  class.rows[#class.rows + 1] = row
  if not row.name then return end
  class.described[row.name] = true
  local shown = (class.receiver .. signature):gsub("|", "\\|")
  reference[#reference + 1] = ("| `%s` | %s |"):format(shown, text)
end

local open
for line in file:lines() do
  local name, receiver, parent = line:match "^@class (%S+) (%S+) ?(%S*)"
  if name then
    open = classes[name] or { name = name, receiver = receiver, parent = parent, rows = {}, described = {} }
    if not classes[name] then
      classes[name], classes[#classes + 1] = open, open
    end
    reference[#reference + 1] = ("| %s | |\n| --- | --- |"):format(name == "spv" and "" or name)
  elseif line:find "^@alias" then
    local alias, type = line:match "^@alias (%S+) (.*)"
    aliases[alias], aliases[#aliases + 1] = type, alias
  elseif open and line ~= "" then
    add_row(open, line)
  elseif line ~= "" or reference[#reference] ~= "" then
    open, reference[#reference + 1] = nil, line
  end
end

-- Completeness.

local function keys_of(map, also)
  local names = also or {}
  for key in pairs(map) do
    names[#names + 1] = key
  end
  return names
end

local passes, real = {}, core.handle_classes()
for _, pass in ipairs(spv.passes) do
  passes[pass.method] = true
end
real.spv = keys_of(spv, { "passes" })
real.Module = keys_of(core.methods, { "path", "version" })
local rule_set_index = debug.getmetatable(spv.rules {}).__index
real.RuleSet = keys_of(rule_set_index)

local faults = {}
for name, members in pairs(real) do
  local class, exists = assert(classes[name], name), {}
  local inherited = classes[class.parent] and classes[class.parent].described or {}
  for _, member in ipairs(members) do
    exists[member] = true
    if not (class.described[member] or inherited[member] or name == "Module" and passes[member]) then
      faults[#faults + 1] = ("%s.%s is not described"):format(name, member)
    end
  end
  for member in pairs(class.described) do
    if not exists[member] then faults[#faults + 1] = ("%s.%s does not exist"):format(name, member) end
  end
end
table.sort(faults)
if #faults > 0 then error(table.concat(faults, "; "), 0) end

-- The definitions.

local definitions = { "---@meta spvopt", "-- Generated from tools/api/description.md; run `make docs` to renew it." }
local function add(format, ...) definitions[#definitions + 1] = format:format(...) end

local function qualified(types)
  return (types:gsub("%f[%w]%u%w+", function(name) return (classes[name] or aliases[name]) and "spvopt." .. name end))
end

local function add_comment(text)
  text = text:gsub("%[([^%]]*)%]%([^)]*%)", "%1") .. " "
  while text ~= "" do
    local line = text:sub(1, 117):match "^.* "
    add("---%s", line:sub(1, -2))
    text = text:sub(#line + 1)
  end
end

---Splits at the commas that are outside brackets. An iterator's own results stay with it.
local function split(list)
  if list:find "^fun%(" then return { list } end
  local function hide_commas(text) return (text:gsub(",", ";")) end
  local items = {}
  for item in list:gsub("%b{}", hide_commas):gsub("%b<>", hide_commas):gmatch "[^,]+" do
    items[#items + 1] = item:gsub(";", ","):match "^ ?(.*)"
  end
  return items
end

local function add_function(class, row)
  add ""
  add_comment(row.text)
  local names = {}
  for i, parameter in ipairs(split(row.parameters:sub(2, -2))) do
    local name, optional, type = parameter:match "^([%w_.]+)(%??): (.*)"
    names[i] = name
    add("---@param %s%s %s", name, optional, qualified(type))
  end
  for _, result in ipairs(split(row.results)) do
    add("---@return %s", qualified(result))
  end
  add("function %s%s%s(%s) end", class.name, row.separator, row.name, table.concat(names, ", "))
end

for _, pass in ipairs(spv.passes) do
  local parameters = pass.usage == "" and "()" or "(...: any)"
  local row = { name = pass.method, text = pass.summary, separator = ":", parameters = parameters, results = "any" }
  table.insert(classes.Module.rows, row)
end
for _, alias in ipairs(aliases) do
  add("\n---@alias spvopt.%s %s", alias, qualified(aliases[alias]))
end
for _, class in ipairs(classes) do
  add("\n---@class spvopt.%s%s", class.name, class.parent ~= "" and ": spvopt." .. class.parent or "")
  if class.name == "Instruction" then add "---@operator len: integer" end
  for _, row in ipairs(class.rows) do
    if not row.parameters then
      add_comment(row.text)
      add("---@field %s", qualified(row.signature:gsub("^%.", ""):gsub(": ", " ", 1)))
    end
  end
  if class.name == "Builder" then
    local typed = core.opcodes()
    local opcodes = keys_of(typed)
    table.sort(opcodes)
    for _, op in ipairs(opcodes) do
      add("---@field %s spvopt.%s", op, typed[op] and "TypedEmitter" or "Emitter")
    end
  end
  add("local %s = {}", class.name)
  for _, row in ipairs(class.rows) do
    if row.parameters then add_function(class, row) end
  end
end
add "\n---@alias spvopt.Emitter fun(b: spvopt.Builder, ...: any): spvopt.Instruction"
add "---@alias spvopt.TypedEmitter fun(b: spvopt.Builder, type: spvopt.TypeLike, ...: any): spvopt.Instruction"
add "\nreturn spv"

local function write(path, lines)
  local output <close> = assert(io.open(path, "w"))
  assert(output:write(table.concat(lines, "\n"), "\n"))
end

table.insert(reference, 1, "<!-- Generated from tools/api/description.md; run `make docs` to renew it. -->\n")
write(params.reference, reference)
write(params.definitions, definitions)
