-- What the command does in place of optimizing. Each function returns whether it succeeded.
local cli = require "spvopt.cli"
local core = require "spvopt.core"
local manual = require "spvopt.cli.manual"
local spv = require "spvopt"

local M = {}

local WIDTH, COLUMN = 100, 32

---`text` from the line `start` on, in lines that are indented by `indent`.
local function wrap(start, text, indent)
  local lines, line, empty = {}, start, true
  for word in text:gmatch "%S+" do
    if not empty and #line + 1 + #word > WIDTH then
      lines[#lines + 1], line, empty = line, (" "):rep(indent), true
    end
    line, empty = line .. (empty and "" or " ") .. word, false
  end
  lines[#lines + 1] = line
  return table.concat(lines, "\n") .. "\n"
end

local function entry(flag, meaning)
  if #flag + 4 <= COLUMN then return wrap("  " .. flag .. (" "):rep(COLUMN - #flag - 2), meaning, COLUMN) end
  return wrap("  ", flag, 2) .. wrap((" "):rep(COLUMN), meaning, COLUMN)
end

local function write_passes()
  for _, pass in ipairs(spv.passes) do
    io.write(entry("--" .. pass.name .. pass.usage, pass.summary))
  end
end

---@return boolean
function M.usage() error(("nothing to do; see spvopt --help\nusage: %s"):format(manual.usage), 0) end

---@return boolean
function M.help()
  io.write("Usage: ", manual.usage, "\n\n", wrap("", manual.about, 0))
  for _, group in ipairs(manual.groups) do
    io.write("\n", group.title, ":\n")
    for _, flag in ipairs(group) do
      io.write(entry(flag[1], flag[2]))
    end
  end
  io.write "\nPasses:\n"
  write_passes()
  return true
end

---@return boolean
function M.version()
  io.write(("spvopt %s (SPIR-V %s)\n"):format(spv.version, core.grammar_version))
  return true
end

---@param command spvopt.Command
---@return boolean
function M.list_passes(command)
  cli.plan(command)
  for _, pass in ipairs(spv.passes) do
    io.write(("--%-42s %s\n"):format(pass.name .. pass.usage, pass.summary))
  end
  return true
end

local function check(rules, source)
  local ok, report = core.check_rules(rules)
  if ok then
    io.write(report, report:find "\n$" and "" or "\n")
  else
    io.stderr:write("error: ", source, ": ", report, report:find "\n$" and "" or "\n")
  end
  return ok
end

---@param command spvopt.Command
---@return boolean
function M.check_rules(command)
  local files = table.move(command.inputs, 1, #command.inputs, #command.steps + 1, command.steps)
  local passed = #files > 0 or check(nil, "the built-in rules")
  for _, path in ipairs(files) do
    if path:find "^%-" then error(("--check-rules takes only files, not %s"):format(path), 0) end
    local rules = require("spvopt.cli.scripts").run(command, path)
    if type(rules) == "table" then rules = spv.rules(rules) end
    if type(rules) ~= "userdata" then error(path .. " must return a rule set: return spv.rules { ... }", 0) end
    passed = check(rules, path) and passed
  end
  return passed
end

return M
