-- Steps: turning flags, lists, fixpoints and presets into nodes, and running those. Every run loads this, so what a plain
-- preset does not need is under steps/.
local core = require "spvopt.core"

core.mark_home()

local M = {}
local edits, set_options = core.methods.edits, core.methods.options

---A row of the pass table.
---@class spvopt.Row
---@field name string
---@field work integer Its jobs, as bits.
---@field index? integer Its place in the core, unless it is written in Lua.
---@field run? function
---@field summary? string
---@field form? string
---@field usage? string
---@field reports? boolean

---A compiled step.
---@class spvopt.Node
---@field name string
---@field run fun(node: spvopt.Node, m: spvopt.Module, scope: spvopt.RunScope)
---@field [any] any

---A compiled step with the options that its flags set, which hold for all of it.
---@class spvopt.Plan
---@field [integer] spvopt.Node
---@field options table<string, any>
---@field without string[]
---@field built_in? boolean
---@field flags? fun(): table<string, any> More flags to suggest for a misspelt one.

---What holds while a step runs. An inner scope inherits from the outer one.
---@class spvopt.RunScope
---@field outer? spvopt.RunScope
---@field observer? spvopt.Observer
---@field without? string[] What presets are to leave out.
---@field skipped? table<string, boolean> The passes that the running preset leaves out.
---@field work? integer Their jobs.
---@field rule_names? string[] The built-in rules that this very scope turns off.
---@field rules? any[] The rule sets that join the built-in rules.
---@field step? string The script's step that is running.
---@field on_report? fun(name: string, result: table) Takes what a pass reports when it runs as a flag.

---Wraps each pass and function, and must call `run` once.
---@alias spvopt.Observer fun(m: spvopt.Module, name: string, run: fun())

local FIXPOINT_ROUNDS, MAX_DEPTH = 100, 100
local NO_SCOPE, NO_VALUES = {}, {}

---@type table<spvopt.Module, spvopt.RunScope>
local scopes = setmetatable({}, { __mode = "k" })

---The rows that have been asked for or registered.
---@type table<string, spvopt.Row>
M.rows = {}

M.preset_flags = { ["-O"] = "O", ["--O"] = "O", ["-Os"] = "Os", ["--Os"] = "Os", ["--legalize-hlsl"] = "legalize-hlsl" }
M.preset_flags["--specialize"] = "specialize"

---@param name string
---@return spvopt.Row?
function M.row(name)
  M.rows[name] = M.rows[name] or core.pass_row(name)
  return M.rows[name]
end

local function concat(a, b)
  if not a or not b then return a or b end
  return table.move(b, 1, #b, #a + 1, table.move(a, 1, #a, 1, {}))
end

-- Running.

local function leave(scope)
  local m, outer = scope.module, scope.outer
  scopes[m] = outer ~= NO_SCOPE and outer or nil
  core.leave_out(m, outer.work or 0)
  -- A step may have closed the module.
  if scope.restore then pcall(set_options, m, scope.restore) end
  for _, name in ipairs(scope.rule_names) do
    pcall(core.skip_rule, m, name, false)
  end
end

local Scope = { __close = leave }

---@param m spvopt.Module
---@return spvopt.RunScope
function M.scope_of(m) return scopes[m] or NO_SCOPE end

---Makes `scope` that of `m`, with these options, until it is closed.
---@param m spvopt.Module
---@param scope table
---@param options? table<string, any>
---@return spvopt.RunScope
function M.enter(m, scope, options)
  scope.module, scope.outer, scope.rule_names = m, scopes[m] or NO_SCOPE, scope.rule_names or NO_VALUES
  scope.restore = options and next(options) and set_options(m, options) or false
  for _, name in ipairs(scope.rule_names) do
    core.skip_rule(m, name, true)
  end
  for key, value in pairs(scope.outer) do
    if scope[key] == nil then scope[key] = value end
  end
  scopes[m] = setmetatable(scope, Scope)
  core.leave_out(m, scope.work or 0)
  return scope
end

local function run_list(node, m, scope)
  for i = 1, #node do
    node[i]:run(m, scope)
  end
end

---A preset's run of plain flags. They become nodes of their own only if something needs to tell them apart.
local function run_rows(node, m, scope)
  if scope.observer or scope.skipped then
    node.plan = node.plan or M.compile(node.name)
    return run_list(node.plan, m, scope)
  end
  for _, index in ipairs(node.rows) do
    core.run_pass(m, nil, scope.rules, index)
  end
end

local function pays(gain, left, removed)
  if type(gain) == "function" then return gain(left, table.unpack(removed)) end
  return not gain or (removed[1] or 0) >= gain * left
end

---Ends once every step in turn has found nothing to do, even if that is in the middle of a round.
local function run_fixpoint(node, m, scope)
  local quiet, rounds, editing = 0, node.rounds or node.limit or FIXPOINT_ROUNDS, {}
  for round = 1, rounds do
    local removed, so_far, left = {}, core.code_counts(m)
    for i, child in ipairs(node) do
      local before = edits(m)
      child:run(m, scope)
      quiet = edits(m) == before and quiet + 1 or 0
      if quiet == #node then return end
      if quiet == 0 and round == rounds then editing[#editing + 1] = child.name end
      while (node.ends[#removed + 1] or math.huge) <= i do
        local earlier = so_far
        so_far, left = core.code_counts(m)
        removed[#removed + 1] = so_far - earlier
      end
    end
    if not pays(node.gain, left, removed) then return end
  end
  if node.rounds or #editing == 0 then return end
  core.fail(("the fixpoint did not settle in %d rounds; still editing: %s"):format(rounds, table.concat(editing, ", ")))
end

---@class spvopt.PresetRun
---@field edits integer
---@field preset string
---@field options table<string, any>
---@field without? string[]
---@field rules? any[]

---@type table<string, spvopt.Plan>
local presets = {}

---A preset's last steps may respell what its first ones undo, so it could edit for ever. Once a run has not made the
---code smaller, that same run is skipped until something else edits the module.
---@type table<spvopt.Module, spvopt.PresetRun>
local exhausted = setmetatable({}, { __mode = "k" })

local function run_preset(node, m, outer)
  presets[node.preset] = presets[node.preset] or M.compile(require("spvopt.pipelines." .. node.preset), true)
  local plan, without = presets[node.preset], concat(outer.without, node.without)
  local inner = without and #without > 0 and require("spvopt.steps.without").scope(without, outer) or {}
  inner.without, inner.rules = without, concat(outer.rules, node.rules)
  if node.preset == "Os" then plan.options.prefer_size = true end
  local scope <close> = M.enter(m, inner, plan.options)
  local last, _, size = exhausted[m], core.code_counts(m)
  if last and last.edits == edits(m) and require("spvopt.steps.without").repeats(last, m, node, scope) then return end
  core.start_afresh(m)
  run_list(plan, m, scope)
  if select(2, core.code_counts(m)) < size then return end
  exhausted[m] =
    { edits = edits(m), preset = node.preset, options = m:options(), without = without, rules = scope.rules }
end

---Puts a plan's options and `inner` in force until the result is closed.
---@param m spvopt.Module
---@param plan spvopt.Plan
---@param inner spvopt.RunScope
---@return spvopt.RunScope
function M.enter_plan(m, plan, inner)
  if #plan.without > 0 then
    require("spvopt.steps.without").check(plan.without)
    inner.without = concat((scopes[m] or NO_SCOPE).without, plan.without)
  end
  return M.enter(m, inner, plan.options)
end

---@param m spvopt.Module
---@param plan spvopt.Plan
---@param inner? spvopt.RunScope
---@return boolean changed
function M.run_plan(m, plan, inner)
  local before = edits(m)
  local scope <close> = M.enter_plan(m, plan, inner or {})
  run_list(plan, m, scope)
  return edits(m) ~= before
end

-- Compiling.

local Fixpoint, Preset, Plan = { __name = "spvopt.Fixpoint" }, { __name = "spvopt.Preset" }, { __name = "spvopt.Plan" }
M.Fixpoint, M.Preset = Fixpoint, Preset

local function preset_node(plan, name, settings)
  if name == "legalize-hlsl" then plan.options.before_legalization = true end
  return { run = run_preset, name = name, preset = name, without = settings.without, rules = settings.rules }
end

---Adds the flag at `words[at]` to `list`, or to the plan's options.
---@param plan spvopt.Plan
---@param list spvopt.Node[]
---@param words string[]
---@param at integer
---@return integer # Where the next flag is.
function M.add_flag(plan, list, words, at)
  local preset = M.preset_flags[words[at]]
  if not preset then return require("spvopt.steps.flags").add(plan, list, words, at) end
  list[#list + 1] = preset_node(plan, preset, NO_VALUES)
  return at + 1
end

local function add_flags(plan, list, text)
  local rows = plan.built_in and core.plain_rows(text)
  if rows then
    list[#list + 1] = { run = run_rows, name = text, rows = rows }
    return
  end
  local words, at = M.preset_flags[text] and { text } or require("spvopt.steps.flags").split(text), 1
  while words[at] do
    at = M.add_flag(plan, list, words, at)
  end
end

---Its `ends` say after which nodes to count what was removed: for a function, after each step of a list.
local function fixpoint_node(plan, fixpoint, depth)
  local step, gain = fixpoint.step, fixpoint.gain
  local node =
    { run = run_fixpoint, name = "a fixpoint", rounds = fixpoint.rounds, limit = fixpoint.limit, gain = gain }
  node.ends = {}
  local each = type(gain) == "function" and type(step) == "table" and not getmetatable(step)
  for i = 1, each and #step or 1 do
    M.add_step(plan, node, each and step[i] or step, depth + 1)
    node.ends[i] = #node
  end
  return node
end

---Adds the nodes of `step` to `list`.
---@param plan spvopt.Plan
---@param list spvopt.Node[]
---@param step any
---@param depth integer
function M.add_step(plan, list, step, depth)
  local kind, meta = type(step), debug.getmetatable(step)
  if depth > MAX_DEPTH then core.fail(("steps are nested over %d deep; does a list hold itself?"):format(MAX_DEPTH)) end
  if kind == "string" then
    add_flags(plan, list, step)
  elseif meta == Preset then
    list[#list + 1] = preset_node(plan, step.name, step)
  elseif meta == Fixpoint then
    list[#list + 1] = fixpoint_node(plan, step, depth)
  elseif meta == Plan then
    table.move(step, 1, #step, #list + 1, list)
    plan.without = concat(plan.without, step.without)
    for key, value in pairs(step.options) do
      plan.options[key] = value
    end
  elseif kind == "function" or meta and meta.__call then
    list[#list + 1] = require("spvopt.steps.invoke").node(step)
  elseif kind == "table" then
    local count = 0
    for key in pairs(step) do
      if math.type(key) ~= "integer" then core.fail(("a list of steps cannot have the key '%s'"):format(key)) end
      count = count + 1
    end
    for i = 1, count do
      if step[i] == nil then core.fail(("step %d of the list is nil"):format(i)) end
      M.add_step(plan, list, step[i], depth + 1)
    end
  else
    core.fail(
      ("a step is flags, a function, rules or a list of steps, not %s"):format(step == nil and "nil" or "a " .. kind)
    )
  end
end

---@param step? spvopt.Step
---@param built_in? boolean It is part of a preset.
---@return spvopt.Plan
function M.compile(step, built_in)
  local plan = setmetatable({ options = {}, without = {}, built_in = built_in }, Plan)
  M.add_step(plan, plan, step, 0)
  return plan
end

-- Methods.

function core.methods.run(m, step, extra)
  -- `require` also returns the path of its module, and `gsub` a count.
  if extra ~= nil and type(extra) ~= "number" and not (type(extra) == "string" and extra:find "^[^-]") then
    core.fail "m:run takes one step; put several in a list: m:run { a, b }"
  end
  if type(m) ~= "userdata" then core.fail "call it with a colon: m:run(step)" end
  local changed = M.run_plan(m, M.compile(step))
  return changed
end

return M
