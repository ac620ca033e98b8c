-- spvopt: optimizes and rewrites SPIR-V. docs/api.md describes all of it.
local core = require "spvopt.core"
local steps = require "spvopt.steps"

local spv = core.functions

spv.version = "0.1.0"

local FIXPOINT_SETTINGS = { rounds = "an integer", limit = "an integer", gain = "a float, integer or function" }

local function check_settings(settings, known, what)
  if type(settings) ~= "table" then core.fail(("the settings of %s must be a table"):format(what)) end
  for key, value in pairs(settings) do
    if not known[key] then require("spvopt.catalog").unknown("setting of " .. what, key, known) end
    local wanted, given = known[key], math.type(value) or type(value)
    if not wanted:find(given) then core.fail(("%s of %s must be %s, not %s"):format(key, what, wanted, given)) end
  end
  return settings
end

---Repeats `step` until it changes nothing. After `limit` rounds that is an error; after `rounds`, it just stops. It also
---stops after a round that removed less than the fraction `gain` of the code. A function as `gain` gets the number of
---instructions left and the number that each step of a list removed, and says whether to go on.
---@param step spvopt.Step
---@param settings? { rounds?: integer, limit?: integer, gain?: number|fun(left: integer, ...: integer): boolean }
---@return spvopt.Step
function spv.fixpoint(step, settings)
  settings = check_settings(settings or {}, FIXPOINT_SETTINGS, "fixpoint")
  local fixpoint = { step = step, rounds = settings.rounds, limit = settings.limit, gain = settings.gain }
  return setmetatable(fixpoint, steps.Fixpoint)
end

---A built-in pipeline, less the passes and rules named in `without`, and with `rules` joining the built-in ones.
---@param name string
---@param settings? { without?: string|string[], rules?: any }
---@return spvopt.Step
function spv.preset(name, settings)
  settings = check_settings(settings or {}, { without = "a table or string", rules = "a table or userdata" }, "preset")
  local preset = require("spvopt.steps.custom").preset(name, settings)
  return preset
end

---Adds a pass to the table, which makes it a method and a flag. `run` gets the method's arguments or the flag's text.
---@param pass { name: string, run: fun(m: spvopt.Module, ...), summary?: string, usage?: string }
function spv.register_pass(pass)
  check_settings(pass, { name = "a string", run = "a function", summary = "a string", usage = "a string" }, "a pass")
  require("spvopt.steps.custom").register_pass(pass)
end

return setmetatable(spv, {
  __index = function(_, key)
    if key == "passes" then return require("spvopt.catalog").passes() end
    if type(key) == "string" and not key:find "^_" then
      require("spvopt.catalog").unknown("function", key, spv, { "passes" })
    end
  end,
})
