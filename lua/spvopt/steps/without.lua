-- What makes one run of a preset differ from another.
local core = require "spvopt.core"
local steps = require "spvopt.steps"

local M = {}

---The scope that leaves out these passes and built-in rules.
---@param names string[]
---@param outer spvopt.RunScope
---@return spvopt.RunScope
function M.scope(names, outer)
  local scope, rule_names = { skipped = {}, work = outer.work or 0 }, {}
  for _, name in ipairs(names) do
    if type(name) ~= "string" then core.fail("without takes names, not a " .. type(name)) end
    local row = steps.row(name) or steps.row((name:gsub("^%-%-", ""):gsub("_", "-")))
    if row then
      scope.skipped[row.name], scope.work = true, scope.work | row.work
    else
      require("spvopt.catalog").check_rule_name(name)
      if not (outer.skipped and outer.skipped[name]) then rule_names[#rule_names + 1] = name end
      scope.skipped[name] = true
    end
  end
  scope.rule_names = rule_names
  return scope
end

---Raises unless each name is that of a pass or a built-in rule.
---@param names string[]
function M.check(names) M.scope(names, {}) end

local function covers(a, b)
  for key, value in pairs(a) do
    if b[key] ~= value then return false end
  end
  return true
end

local function alike(a, b) return covers(a or {}, b or {}) and covers(b or {}, a or {}) end

---Whether running `node` now would be the same run as `last`.
---@param last spvopt.PresetRun
---@param m spvopt.Module
---@param node spvopt.Node
---@param scope spvopt.RunScope
---@return boolean
function M.repeats(last, m, node, scope)
  return last.preset == node.preset
    and alike(last.options, m:options())
    and alike(last.without, scope.without)
    and alike(last.rules, scope.rules)
end

return M
