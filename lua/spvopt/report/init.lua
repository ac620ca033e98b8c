-- Watches the steps of a run, for --print-all, --print-changed, --time-report and --report.
--
-- Writing a module orders its blocks and numbers its ids, so all looking is done on copies: the output is the same
-- whether or not anyone watches.
local core = require "spvopt.core"
local diff = require "spvopt.report.diff"

local M = {}

---One run of a pass or function. A function's figures leave out the passes that it calls.
---@class spvopt.StepRecord
---@field name string
---@field usage number[] The growth of each figure of core.usage.
---@field size table<string, integer> Afterwards.
---@field diff string[]

---The module at some moment.
---@class spvopt.View
---@field size table<string, integer>
---@field text string
---@field functions integer[] See core.snapshot.

---@class spvopt.Recording: spvopt.View
---@field [integer] spvopt.StepRecord
---@field path string
---@field first spvopt.View
---@field lines? string[]
---@field edits integer
---@field rules table<string, integer> How often each fired.

local COLOURS = { ["-"] = "\27[31m", ["+"] = "\27[32m", ["@"] = "\27[36m", [";"] = "\27[1m" }

---Control characters in a module's strings must not reach a terminal.
local function for_terminal(line, coloured)
  line = line:gsub("[\0-\8\11-\31\127]", function(c) return ("\\%d"):format(c:byte()) end)
  local colour = coloured and COLOURS[line:sub(1, 1)]
  return colour and colour .. line .. "\27[0m\n" or line .. "\n"
end

local function print_diff(name, lines, log)
  local coloured = core.is_terminal(2) and (os.getenv "NO_COLOR" or "") == ""
  local out = { for_terminal("; changed by " .. name, coloured) }
  for i, line in ipairs(lines) do
    out[i + 1] = for_terminal(line, coloured)
  end
  log(table.concat(out))
end

local function print_module(command, m, title, log)
  if not command.print_all or not m:verify() then return end
  local copy <close> = core.snapshot(m)
  log(("; IR %s\n%s\n"):format(title, copy:text { raw_ids = command.raw_ids }))
end

---Brings the recording up to date with the module. Returns the difference, if that is wanted and there is one.
local function look(command, m, recording)
  if m:edits() == recording.edits or not m:verify() then return nil end
  local copy <close>, functions = core.snapshot(m)
  recording.edits, recording.size, recording.functions = m:edits(), copy:size(), functions
  if not (command.print_changed or command.report) then return nil end
  local before = recording.lines
  recording.text = copy:text { raw_ids = command.raw_ids, no_header = true, no_indent = true }
  recording.lines = diff.lines(recording.text)
  local lines = before and diff.unified(before, recording.lines)
  return lines and #lines > 0 and lines or nil
end

local function usage_row(name, usage, size, before)
  local cpu, wall, user, system, memory, faults = table.unpack(usage)
  local change = size.instructions - before.instructions
  local counts = ("%12d %8s"):format(size.instructions, change == 0 and "" or ("%+d"):format(change))
  return ("%s %9.6f %9.6f %9.6f %9.6f %8d %7d %s"):format(name, cpu, wall, user, system, memory, faults, counts)
end

---The rules that fired, most often first.
---@param recording spvopt.Recording
---@return string[]
function M.fired_rules(recording)
  local names, counts = {}, recording.rules
  for name, count in pairs(counts) do
    if count > 0 then names[#names + 1] = name end
  end
  table.sort(names, function(a, b) return counts[a] > counts[b] or counts[a] == counts[b] and a < b end)
  return names
end

local function time_table(recording)
  local width, total, before = #"total", { 0, 0, 0, 0, 0, 0 }, recording.first.size
  for _, step in ipairs(recording) do
    width = math.max(width, #step.name)
  end
  local function pad(name) return name .. (" "):rep(width - #name) end
  local out = { pad "step" .. "     CPU s    wall s    user s  system s   RSS kB  faults instructions   change" }
  for _, step in ipairs(recording) do
    out[#out + 1], before = usage_row(pad(step.name), step.usage, step.size, before), step.size
    for i, amount in ipairs(step.usage) do
      total[i] = total[i] + amount
    end
  end
  out[#out + 1] = usage_row(pad "total", total, recording.size, recording.first.size)
  for i, name in ipairs(M.fired_rules(recording)) do
    out[#out + 1] = ("%s%7d  %s"):format(i == 1 and "\n  fired  rule\n" or "", recording.rules[name], name)
  end
  return (table.concat(out, "\n"):gsub(" +\n", "\n"):gsub(" *$", "\n", 1))
end

---Makes `scope` watch the steps that run on `m`. Returns the function to call when they are done.
---@param command spvopt.Command
---@param m spvopt.Module
---@param scope spvopt.RunScope
---@param log fun(text: string)
---@return fun()
function M.watch(command, m, scope, log)
  local recording, running, since = { path = m.path, edits = -1, rules = {} }, nil, {}
  look(command, m, recording)
  recording.first = { size = recording.size, text = recording.text, functions = recording.functions }
  core.count_rules(m)

  -- Charges what has happened since the last call to the innermost running step.
  local function settle()
    if not running then return end
    for i, amount in ipairs { core.usage() } do
      running.usage[i] = running.usage[i] + amount - since[i]
    end
    local lines = look(command, m, recording)
    if lines and command.print_changed then print_diff(running.name, lines, log) end
    if lines and command.report then table.move(lines, 1, #lines, #running.diff + 1, running.diff) end
  end

  function scope.observer(_, name, run)
    settle()
    print_module(command, m, "before pass " .. name, log)
    local outer = running
    running, since = { name = name, usage = { 0, 0, 0, 0, 0, 0 }, diff = {} }, { core.usage() }
    local ok, problem = pcall(run)
    if ok then
      settle()
      running.size, recording[#recording + 1] = recording.size, running
    end
    running, since = outer, { core.usage() }
    if not ok then error(problem, 0) end
  end

  return function()
    print_module(command, m, "after last pass", log)
    recording.rules = core.rule_counts(m)
    if command.times then log(time_table(recording)) end
    if command.report then core.write_file(command.report, require "spvopt.report.page"(recording)) end
  end
end

return M
