-- Presets with settings, and passes that a script adds.
local core = require "spvopt.core"
local steps = require "spvopt.steps"

local M = {}

local function as_list(value) return type(value) == "table" and not getmetatable(value) and value or value and { value } end

---@param name string
---@param settings table
---@return spvopt.Step
function M.preset(name, settings)
  local known = {}
  for _, preset in pairs(steps.preset_flags) do
    known[preset] = preset
  end
  local preset = known[name] or steps.preset_flags[name] or require("spvopt.catalog").unknown("preset", name, known)
  local without, rules = as_list(settings.without), as_list(settings.rules)
  if rules and (type(rules[1]) == "string" or type(rules[1]) == "table" and not getmetatable(rules[1])) then
    rules = { core.functions.rules(rules) }
  end
  if without then require("spvopt.steps.without").check(without) end
  return setmetatable({ name = preset, without = without, rules = rules }, steps.Preset)
end

---@param pass table
function M.register_pass(pass)
  if not (pass.name and pass.run) then core.fail "a pass needs a name and a function to run" end
  if not pass.name:find "^%a[%w_-]*$" then core.fail(("'%s' cannot be the name of a flag"):format(pass.name)) end
  local name = pass.name:gsub("_", "-")
  local flag, method = "--" .. name, name:gsub("-", "_")
  if steps.row(name) or core.methods[method] or steps.preset_flags[flag] or require("spvopt.options").flags[flag] then
    core.fail(("the name '%s' is taken"):format(pass.name))
  end
  steps.rows[name] = { name = name, work = 0, run = pass.run, summary = pass.summary or "", usage = pass.usage }
  steps.registered = (steps.registered or 0) + 1
end

return M
