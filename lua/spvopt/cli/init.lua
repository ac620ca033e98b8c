-- The command: reads its words, loads the scripts, and takes each input through them. Every run loads this, so
-- what the commonest command lines do not need is in the files beside it.
local core = require "spvopt.core"
local steps = require "spvopt.steps"

local M = {}

---What a command line asks for.
---@class spvopt.Command
---@field words string[] With -Oconfig files spelt out.
---@field steps string[] The scripts and the flags that make steps, in order.
---@field inputs string[]
---@field params table<string, string>
---@field files string[] The scripts and other files that were read.
---@field output? string
---@field jobs? integer
---@field action? string What to do in place of optimizing: a function of spvopt.cli.actions.
---@field scripted? boolean A script has run.
---@field returned? boolean One of them returned a step.
---@field watch? boolean Something is to be shown of each step.
---@field [string] any

local function fail(format, ...) error(format:format(...), 0) end

---@param words string[]
---@return spvopt.Command
function M.parse(words)
  ---@type spvopt.Command
  local command = { words = words, steps = {}, inputs = {}, params = {}, files = {} }
  local at = 1
  while words[at] and command.action ~= "help" and command.action ~= "version" do
    local word = words[at]
    if word == "-" or word:byte() ~= 45 then
      table.insert(word:match "[.][lL][uU][aA]$" and command.steps or command.inputs, word)
    elseif steps.preset_flags[word] then
      table.insert(command.steps, word)
    elseif word == "-o" and not command.output and (words[at + 1] or "") ~= "" then
      at, command.output = at + 1, words[at + 1]
    else
      at = require("spvopt.cli.flags").take(command, at)
    end
    at = at + 1
  end
  return command
end

---Loads the scripts and compiles all steps. A script's passes are flags for the words after it.
---@param command spvopt.Command
---@return spvopt.Plan
function M.plan(command)
  local plan, words, at = steps.compile {}, command.steps, 1
  function plan.flags() return require("spvopt.cli.flags").all() end
  if command.depfile then require("spvopt.cli.depfile").track(command.files) end
  while words[at] do
    local word = words[at]
    if word:byte() == 45 then
      at = steps.add_flag(plan, plan, words, at)
    else
      require("spvopt.cli.scripts").add(command, plan, word)
      at = at + 1
    end
  end
  if #plan.without > 0 then require("spvopt.steps.without").check(plan.without) end
  return plan
end

local function run_steps(command, plan, m, log)
  local scope = {}
  function scope.on_report(_, result)
    local stream = command.output == "-" and io.stderr or io.stdout
    stream:write(table.concat(result, ","), "\n")
  end
  local finish = command.watch and require("spvopt.report").watch(command, m, scope, log)
  if command.check then
    local _ <close> = steps.enter_plan(m, plan, scope)
    local doubt = require("spvopt.check").run(m, plan)
    if doubt then m:warn(doubt) end
  else
    steps.run_plan(m, plan, scope)
  end
  if finish then finish() end
end

local function transform(command, plan, m, log)
  run_steps(command, plan, m, log)
  core.require_valid(m)
  return (command.text or command.raw_ids) and m:text { raw_ids = command.raw_ids }
end

---Takes one input through the plan, and writes it.
---@param command spvopt.Command
---@param plan spvopt.Plan
---@param m spvopt.Module
---@param output string
---@param log fun(text: string) Takes what is meant for standard error.
---@param before_writing? fun()
---@return integer bytes The size of the output.
function M.process(command, plan, m, output, log, before_writing)
  local name = m.path == "-" and "standard input" or m.path
  local ok, text = pcall(transform, command, plan, m, log)
  local open, warnings = pcall(m.warnings, m)
  for _, warning in ipairs(open and warnings or {}) do
    log(("warning: %s: %s\n"):format(name, warning))
  end
  if not ok then fail("%s: %s", name, tostring(text)) end
  if before_writing then before_writing() end
  return text and core.write_file(output, text) or m:save(output)
end

---Where an input goes when there is no -o.
---@param command spvopt.Command
---@param input string
---@return string
function M.default_output(command, input)
  local stem = input:match "^(.+)%.spv$" or input:match "^(.+)%.spvasm$" or input
  return stem .. ((command.text or command.raw_ids) and ".opt.spvasm" or ".opt.spv")
end

local function log(text) io.stderr:write(text) end

local function run(words)
  local command = M.parse(words)
  if command.action or #words == 0 then return require("spvopt.cli.actions")[command.action or "usage"](command) end
  local input, output = command.inputs[1], command.output
  local kind, size = core.stat(input or "")
  if
    #command.inputs > 1
    or kind == "folder"
    or input and output and (output:sub(-1) == "/" or core.stat(output) == "folder")
  then
    return require("spvopt.cli.batch").main(command)
  end
  local plan = M.plan(command)
  if not input and command.scripted and not (output and (command.returned or #plan > 0)) then
    if #plan > 0 then log "warning: there is no input for the steps to run on\n" end
    return true
  end
  input = input or "-"
  if not output and (input == "-" or kind == "other") then fail "name an input file, or for a stream give -o" end
  output = output or M.default_output(command, input)
  if command.depfile and output == "-" then fail "--depfile needs a file after -o" end
  -- A new output beside an old depfile would pass for up to date.
  local bytes = M.process(command, plan, core.functions.load(input, plan.options), output, log, function()
    if command.depfile then
      require("spvopt.cli.depfile").write(command.depfile, { output }, command.files, { input })
    end
  end)
  if not command.output then log(("wrote %s: %d bytes, from %d\n"):format(output, bytes, size or 0)) end
  return true
end

---What the user is told of an error. `require` would list every place where it looked, and embedded code
---has no lines.
---@param problem any
---@return string
function M.error_line(problem)
  return ("error: %s\n"):format((tostring(problem):gsub(":?\n\tno [^\n]*", ""):gsub("%?:%-1: ", "")))
end

---@param words string[]
---@return boolean succeeded
function M.main(words)
  local ok, result = pcall(run, words)
  local problem = not ok and result or ok and not io.stdout:flush() and "cannot write standard output"
  if ok and not problem then return result end
  log(M.error_line(problem))
  return false
end

return M
