-- Compiles rules into the program that csrc/rules runs. It needs nothing of the core, so the build can use it too.

local dispatch = require "spvopt.compiler.dispatch"
local encode = require "spvopt.compiler.encode"
local parse = require "spvopt.compiler.parse"

---@class spvopt.RuleTable
---@field [integer] string one rule, or several that share the other fields
---@field name? string
---@field where? fun(v: table): any
---@field rewrite? fun(b: any, v: table): any
---@field inexact? boolean|string true, or the FPFastMathMode bits that it needs, as in "NotNaN|NSZ"

---@class spvopt.Compiled
---@field words integer[]
---@field text string
---@field callbacks table<integer, function> for rule i from 0, `where` at 2i + 1 and `rewrite` at 2i + 2

local HAS_WHERE, HAS_REWRITE, USES_KNOWN_BITS = 1, 2, 4
local FREEDOMS = { NotNaN = 1, NotInf = 2, NSZ = 4, AllowRecip = 8, AllowContract = 0x10000, AllowReassoc = 0x20000 }
local ALL_FREEDOMS = 0x3000F
local FIELDS = { name = "string", where = "function", rewrite = "function", inexact = "boolean string" }

---@param grammar spvopt.Grammar
---@return spvopt.Program
local function new_program(grammar)
  local program = { grammar = grammar, strings = {}, offsets = {}, text_size = 0 }
  program.words = { 0, 0, 0, 0, 0 }
  encode.string(program, "")
  return program
end

---@param program spvopt.Program
---@param records integer[] the words of every rule
---@param count integer
---@param roots table<string, table<integer, spvopt.Branch>> the trees `all` and `exact`
---@param callbacks table<integer, function>
---@return spvopt.Compiled
local function finish(program, records, count, roots, callbacks)
  local words = program.words
  words[1], words[2] = count, #words
  table.move(records, 1, #records, #words + 1, words)
  words[4], words[3] = dispatch.write(words, roots.all, 0)
  words[5] = roots.exact and dispatch.write(words, roots.exact, words[3]) or words[4]
  return { words = words, text = table.concat(program.strings, "\0") .. "\0", callbacks = callbacks }
end

---@param inexact? boolean|string
---@return integer
local function freedoms_of(inexact)
  if type(inexact) ~= "string" then return inexact and ALL_FREEDOMS or 0 end
  local bits = 0
  for name in inexact:gmatch "[^|%s]+" do
    bits = bits | (FREEDOMS[name] or error(("'%s' is not a float freedom such as NotNaN or NSZ"):format(name), 0))
  end
  return bits
end

---@param entry spvopt.RuleTable
local function check_fields(entry)
  for key, value in pairs(entry) do
    if math.type(key) ~= "integer" and not FIELDS[key] then
      local hint = require "spvopt.suggest"(tostring(key), { "name", "where", "rewrite", "inexact" })
      error(("unknown field '%s'%s"):format(key, hint), 0)
    end
    if FIELDS[key] and not FIELDS[key]:find(type(value)) then
      error(("'%s' must be a %s, not a %s"):format(key, FIELDS[key]:match "%a+", type(value)), 0)
    end
  end
end

--- Returns the words of the `Rule`.
---@param program spvopt.Program
---@param roots table<string, table<integer, spvopt.Branch>> the trees `all` and `exact`
---@param index integer
---@param text string
---@param entry spvopt.RuleTable
---@return integer[]
local function compile_rule(program, roots, index, text, entry)
  check_fields(entry)
  local pattern, guard, result = parse.rule(text)
  if pattern.kind ~= "opcode" then error("a pattern must begin with an opcode", 0) end
  if result and entry.rewrite then error("it has both a result and a rewrite function", 0) end
  if not result and not entry.rewrite then error("it needs '=> RESULT' or a rewrite function", 0) end
  encode.resolve_enumerants(program, pattern)
  if result then encode.resolve_enumerants(program, result) end
  local pattern_at, scope = encode.pattern(program, pattern)
  local guard_at = guard and encode.guard(program, scope, guard) or 0
  local result_at = result and encode.result(program, scope, result) or 0
  dispatch.add(roots.all, index, scope, guard)
  if roots.exact and not entry.inexact then dispatch.add(roots.exact, index, scope, guard) end
  local flags = (entry.where and HAS_WHERE or 0) | (entry.rewrite and HAS_REWRITE or 0)
  if scope.uses_known_bits then flags = flags | USES_KNOWN_BITS end
  local line = text:gsub("%s+", " "):match "^ ?(.-) ?$"
  local name_at, text_at = encode.string(program, entry.name or line), encode.string(program, line)
  return { name_at, text_at, flags, freedoms_of(entry.inexact), pattern_at, guard_at, result_at }
end

local compile = {}

--- Raises a message that names the rule, without a position.
---@param entries (string|spvopt.RuleTable)[]
---@param grammar spvopt.Grammar
---@param builtin? boolean whether the exact rules get a tree of their own
---@return spvopt.Compiled
function compile.rules(entries, grammar, builtin)
  local program, records, callbacks, count = new_program(grammar), {}, {}, 0
  local roots = { all = {}, exact = builtin and {} or nil }
  for i = 1, #entries do
    local entry = entries[i] --[[@as any]]
    if type(entry) ~= "table" then entry = { entry } end
    for j = 1, math.max(#entry, 1) do
      local text = entry[j]
      if type(text) ~= "string" then error(("rule %d must be a string, or a table with one first"):format(i), 0) end
      local ok, record = pcall(compile_rule, program, roots, count, text, entry)
      if not ok then error(("rule '%s': %s"):format(text:gsub("%s+", " "):sub(1, 200), record), 0) end
      table.move(record, 1, #record, #records + 1, records)
      callbacks[2 * count + 1], callbacks[2 * count + 2] = entry.where, entry.rewrite
      count = count + 1
    end
  end
  return finish(program, records, count, roots, callbacks)
end

--- Gives `names` a term for each free name.
---@param term spvopt.Term
---@param names spvopt.Term[]
local function bind_free_names(term, names)
  if term.kind == "value" then names[#names + 1] = { kind = "constant", name = term.name } end
  for _, operand in ipairs(term) do
    bind_free_names(operand, names)
  end
end

--- A right-hand side alone, as one rule whose pattern lists the names in it.
---@param text string
---@param grammar spvopt.Grammar
---@return spvopt.Compiled
function compile.expression(text, grammar)
  local result, names = parse.result(text), {}
  local program = new_program(grammar)
  encode.resolve_enumerants(program, result)
  bind_free_names(result, names)
  local pattern_at, scope = encode.names(program, names)
  local result_at, text_at = encode.result(program, scope, result), encode.string(program, text)
  return finish(program, { text_at, text_at, 0, 0, pattern_at, 0, result_at }, 1, { all = {} }, {})
end

return compile
