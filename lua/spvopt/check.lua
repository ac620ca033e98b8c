-- --check: runs a step, compares the module before and after in the interpreter, and finds what is to blame.
local core = require "spvopt.core"
local spv = require "spvopt"
local invoke = require "spvopt.steps.invoke"

local M = {}

local TOLERANCE = 1e-3

---Passes that are meant to change what a module computes or how it is bound. The steps between them are compared.
---@type table<string, boolean>
local DELIBERATE = {}
for name in
  ([[set-spec-const-default-value switch-descriptorset resolve-binding-conflicts struct-packing
  descriptor-scalar-replacement descriptor-array-scalar-replacement descriptor-composite-scalar-replacement
  eliminate-dead-output-stores replace-invalid-opcode convert-relaxed-to-half graphics-robust-access internalize
  inst-bindless-check inst-desc-idx-check
  inst-buff-oob-check inst-buff-addr-check inst-debug-printf]]):gmatch "%S+"
do
  DELIBERATE[name] = true
end

---The module as a step left it.
---@class spvopt.Snapshot
---@field binary string
---@field step? string What made it.
---@field call? integer Which call of the observer that was.
---@field rules string[] Those that fired on the way.
---@field inexact boolean Floats may have been rewritten inexactly on the way.
---@field deliberate? boolean

---Writing sorts blocks and hands out ids, which must not happen to the module itself.
---@param m spvopt.Module
---@return string
local function binary_of(m)
  local copy <close> = m:clone()
  return copy:binary()
end

---@param name string
---@param before spvopt.Snapshot
---@return boolean
local function is_deliberate(name, before)
  return DELIBERATE[name] or name == "strip-nonsemantic" and before.binary:find("DebugPrintf", 1, true) ~= nil
end

---Runs `step`, with a snapshot after each part of it that leaves the module changed and valid.
---@param m spvopt.Module
---@param step spvopt.Step
---@return spvopt.Snapshot[]
local function record(m, step)
  core.count_rules(m)
  local history = { { binary = binary_of(m), rules = {}, inexact = false } }
  local edits, calls, running = m:edits(), 0, {}
  local counts, inexact = core.rule_counts(m)

  local function settle()
    local current = running[#running] or { name = "the pipeline" }
    if m:edits() == edits or not m:verify() then return end
    local new_counts, new_inexact = core.rule_counts(m)
    local fired = {}
    for name, count in pairs(new_counts) do
      if count ~= counts[name] then fired[#fired + 1] = name end
    end
    table.sort(fired)
    history[#history + 1] = {
      binary = binary_of(m),
      step = current.name,
      call = current.call,
      rules = fired,
      inexact = new_inexact > inexact or m:options().fast_math,
      deliberate = current.deliberate,
    }
    edits, counts, inexact = m:edits(), new_counts, new_inexact
  end

  invoke.observe(m, step, function(_, name, run)
    settle()
    calls = calls + 1
    local deliberate = is_deliberate(name, history[#history]) or #running > 0 and running[#running].deliberate
    running[#running + 1] = { name = name, call = calls, deliberate = deliberate }
    run()
    settle()
    running[#running] = nil
  end)
  core.require_valid(m)
  settle()
  return history
end

---@param snapshot spvopt.Snapshot
---@return spvopt.Module
local function restore(snapshot) return spv.parse(snapshot.binary, { before_legalization = true }) end

---@param before spvopt.Module
---@param snapshot spvopt.Snapshot
---@param options table
local function compare(before, snapshot, options)
  local after <close> = restore(snapshot)
  return spv.compare(before, after, options)
end

---Runs `step` afresh as far as `culprit`, with one rule turned off there.
---@param history spvopt.Snapshot[]
---@param m spvopt.Module
---@param step spvopt.Step
---@param culprit spvopt.Snapshot
---@param rule string
---@return spvopt.Snapshot?
local function replay(history, m, step, culprit, rule)
  local copy <close> = restore(history[1])
  local calls, result = 0, nil
  copy:options(m:options())
  pcall(invoke.observe, copy, step, function(_, _, run)
    calls = calls + 1
    if calls ~= culprit.call then return run() end
    core.skip_rule(copy, rule, true)
    run()
    result = { binary = copy:binary() }
    error "far enough"
  end)
  return result
end

---@param history spvopt.Snapshot[]
---@param first integer
---@param last integer
---@return table
local function options_for(history, first, last)
  local options = {}
  for i = first + 1, last do
    if history[i].inexact then options.tolerance = TOLERANCE end
    if history[i].step == "freeze-spec-const" then options.specialize = false end
  end
  return options
end

---Raises, naming the first step after which the difference shows, and the rules without which it does not.
---@param history spvopt.Snapshot[]
---@param first integer
---@param last integer
---@param m spvopt.Module
---@param step spvopt.Step
---@param message string
---@param options table
local function blame(history, first, last, m, step, message, options)
  local before <close> = restore(history[first])
  local culprit = history[last]
  for i = first + 1, last - 1 do
    local same, difference = compare(before, history[i], options)
    if same == false then
      culprit, message = history[i], difference
      break
    end
  end
  local guilty = {}
  for _, rule in ipairs(culprit.rules) do
    local without = replay(history, m, step, culprit, rule)
    if without and compare(before, without, options) then guilty[#guilty + 1] = rule end
  end
  local rules = #guilty > 0 and (" (rule '%s')"):format(table.concat(guilty, "' with '")) or ""
  if rules == (" (%s)"):format(culprit.step) then rules = "" end
  error(("--check: %s%s changed what the module computes: %s"):format(culprit.step, rules, message), 0)
end

---Runs `step` on `m`, and raises if that changes what it computes.
---@param m spvopt.Module
---@param step spvopt.Step
---@return string? # What could not be judged.
function M.run(m, step)
  local history, doubts, first = record(m, step), {}, 1
  local function doubt(text)
    if not doubts[text] then
      doubts[text], doubts[#doubts + 1] = true, text
    end
  end
  for last = 1, #history do
    if history[last].deliberate then
      first = last
      doubt(history[last].step .. ", which is meant to change the module's behaviour or bindings")
    elseif last > first and (last == #history or history[last + 1].deliberate) then
      local before <close> = restore(history[first])
      local options = options_for(history, first, last)
      local same, message, details = compare(before, history[last], options)
      if same == false then
        options.entry, options.seed, options.seeds = details.entry, details.seed, 1
        blame(history, first, last, m, step, message, options)
      end
      if not same then doubt(message) end
    end
  end
  return #doubts > 0 and "--check could not judge " .. table.concat(doubts, "; nor ") or nil
end

return M
