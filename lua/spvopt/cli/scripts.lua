-- The scripts that are named on the command line.
local core = require "spvopt.core"
local steps = require "spvopt.steps"

local M = {}

local function fail(format, ...) error(format:format(...), 0) end

---Runs a script, which can then `require` what lies beside it.
---@param command spvopt.Command
---@param path string
---@return any # What it returns.
function M.run(command, path)
  local chunk, problem = loadfile(path, "t")
  if not chunk then fail("%s", require("spvopt.cli.config").explain_script(path, problem)) end
  ---@cast chunk function
  local folder = path:match "^(.*/)" or "./"
  table.insert(package.searchers, 3, function(name)
    local base = folder .. name:gsub("%.", "/")
    local found = core.stat(base .. ".lua") and base .. ".lua" or core.stat(base .. "/init.lua") and base .. "/init.lua"
    if not found then return ("no file '%s.lua'"):format(base) end
    return assert(loadfile(found, "t")), found
  end)
  command.files[#command.files + 1] = path
  if command.output == "-" then require("spvopt.cli.config").print_to_stderr() end
  local ok, result, extra = pcall(chunk, command.params)
  if not ok then fail("%s%s", tostring(result):find "^[^\n]-:%d+: " and "" or path .. ": ", result) end
  -- `require` returns the path of its module too.
  if extra ~= nil and not (type(extra) == "string" and extra:find "^[^-]") then
    fail("%s returns several steps; put them in a list: return { a, b }", path)
  end
  return result
end

---Runs a script, and adds the step that it returns to `plan`.
---@param command spvopt.Command
---@param plan spvopt.Plan
---@param path string
function M.add(command, plan, path)
  local registered = steps.registered
  local step = M.run(command, path)
  if step ~= nil then
    local ok, problem = pcall(steps.add_step, plan, plan, step, 0)
    if not ok then fail("%s: %s", path, problem) end
  elseif steps.registered == registered and #command.inputs > 0 then
    fail('%s returns no step; end it with something like: return { "-O" }', path)
  end
  command.scripted, command.returned = true, command.returned or step ~= nil
end

return M
