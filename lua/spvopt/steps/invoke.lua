-- Runs one pass or function: with its arguments, under the observer, and taking the blame for its edits.
local core = require "spvopt.core"
local steps = require "spvopt.steps"

local M = {}
local edits = core.methods.edits

---@return any
local function observed(m, scope, name, fn, ...)
  if not scope.observer then return fn(...) end
  local arguments, result = table.pack(...), nil
  scope.observer(m, name, function() result = fn(table.unpack(arguments, 1, arguments.n)) end)
  return result
end

local function call_script(m, name, fn, ...)
  local scope <close> = steps.enter(m, { step = name })
  core.blame(m, name)
  local result = fn(m, ...)
  core.validate_after_step(m)
  if scope.outer.step then core.blame(m, scope.outer.step) end
  return result
end

---@return any # Whether anything changed, or what the pass reports.
local function run_row(m, scope, row, ...)
  if scope.skipped and scope.skipped[row.name] then return false end
  local values = row.form and require("spvopt.forms").encode(row, ...)
  if row.index then
    local result = observed(m, scope, row.name, core.run_pass, m, values, scope.rules, row.index)
    return row.reports and require("spvopt.forms").decode(result) or result
  end
  core.require_valid(m)
  local before, run = edits(m), row.run or require("spvopt.passes." .. row.name)
  local result = observed(m, scope, row.name, call_script, m, row.name, run, ...)
  if row.reports then return result end
  return edits(m) ~= before
end

---@param node spvopt.Node
---@param m spvopt.Module
---@param scope spvopt.RunScope
function M.flag(node, m, scope)
  local result = run_row(m, scope, node.row, table.unpack(node.values))
  if node.row.reports and scope.on_report then scope.on_report(node.name, result) end
end

local function run_function(node, m, scope) observed(m, scope, node.name, call_script, m, node.name, node.fn) end

local function function_name(fn)
  local info = debug.getinfo(fn, "S")
  if info.source == "=?" or info.what == "C" then return "a built-in function" end
  return ("the function at %s:%d"):format(info.source:match "^@(.*)" or info.short_src, info.linedefined)
end

---@param step function|table|userdata Anything that can be called.
---@return spvopt.Node
function M.node(step)
  local name = type(step) == "function" and function_name(step)
    or debug.getmetatable(step).__tostring and tostring(step)
    or "a callable"
  return { run = run_function, name = name, fn = step }
end

---@param m spvopt.Module
---@param step spvopt.Step
---@param observer? spvopt.Observer It runs inside any that is already watching.
---@return boolean changed
function M.observe(m, step, observer)
  local outer = steps.scope_of(m).observer
  local both = observer
  if observer and outer then
    function both(_, name, run)
      outer(m, name, function() observer(m, name, run) end)
    end
  end
  return steps.run_plan(m, steps.compile(step), { observer = both })
end

---The method of the pass called `name`.
---@param name string
---@return function
function M.method(name)
  local row = not name:find("-", 1, true) and steps.row((name:gsub("_", "-")))
  if not row then return require("spvopt.catalog").unknown_method(name) end
  core.methods[name] = function(m, ...)
    if type(m) ~= "userdata" then core.fail(("call it with a colon: m:%s()"):format(name)) end
    if ... ~= nil and not (row.form or row.run) then core.fail(name .. " takes no argument") end
    local result = run_row(m, steps.scope_of(m), row, ...)
    return result
  end
  return core.methods[name]
end

return M
