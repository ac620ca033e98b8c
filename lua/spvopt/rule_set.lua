-- Joins the rule compiler to the core: spv.rules, the compiling half of b:expr, and rule checking.
local compile = require "spvopt.compiler.compile"
local core = require "spvopt.core"

---@type spvopt.Grammar
local GRAMMAR = { opcode = core.rule_opcode, enumerant = core.rule_enumerant, names = core.rule_opcode_names }

local M = {}

---@param ok boolean
---@param compiled spvopt.Compiled|string
---@return userdata
local function load_compiled(ok, compiled)
  if not ok then core.fail(compiled) end
  ---@cast compiled spvopt.Compiled
  return core.load_rules(compiled.words, compiled.text, compiled.callbacks)
end

---@param entries string|spvopt.RuleTable|(string|spvopt.RuleTable)[] a list of rules, or one rule
---@return userdata
function M.new(entries, extra)
  -- Not every second argument is a mistake: in spv.rules(require "mine") it is the path that require returns.
  if type(extra) == "table" or type(extra) == "string" and extra:find "=>" then
    core.fail "spv.rules takes one list: spv.rules { a, b }"
  end
  if type(entries) ~= "table" and type(entries) ~= "string" then
    core.fail(("spv.rules takes a list of rules, not a %s"):format(type(entries)))
  end
  local alone = type(entries) == "string"
  for key in
    pairs(alone and {} or entries --[[@as table]])
  do
    alone = alone or type(key) == "string"
  end
  local list = alone and { entries } or entries
  return load_compiled(pcall(compile.rules, list, GRAMMAR))
end

---@param text string a right-hand side, for b:expr
---@return userdata
function M.expression(text)
  local ok, compiled = pcall(compile.expression, text, GRAMMAR)
  return load_compiled(ok, ok and compiled or ("'%s': %s"):format(text, compiled))
end

---@param set userdata? nil for the built-in rules
---@param limit number it stops after this many failures
---@return string[] failures, integer checked
local function failures_of(set, limit)
  local failures, count = {}, 0
  while #failures < limit do
    local passed, message = core.check_rule(set, count + 1)
    if passed == nil then break end
    count = count + 1
    if not passed then failures[#failures + 1] = message end
  end
  return failures, count
end

---@param set userdata
---@return true? passed, string? counter_example
function M.check(set)
  if set == nil then core.fail "call it as rules:check()" end
  local failure = failures_of(set, 1)[1]
  if failure then return nil, failure end
  return true
end

---For --check-rules: every rule that fails, and a summary.
---@param set userdata? nil for the built-in rules
---@return boolean passed, string report
function M.report(set)
  local lines, count = failures_of(set, math.huge)
  local passed = #lines == 0
  lines[#lines + 1] = ("%d of %d rules passed"):format(count - #lines, count)
  return passed, table.concat(lines, "\n")
end

return M
