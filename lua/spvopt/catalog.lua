-- Everything that has a name: for listings, and for messages about names that nothing has.
local core = require "spvopt.core"
local steps = require "spvopt.steps"
local suggest = require "spvopt.suggest"

local M = {}

---@class spvopt.PassInfo
---@field name string The flag without its dashes.
---@field method string
---@field usage string The flag's argument, such as "[=N]", or "".
---@field summary string

---Every pass, by name.
---@return spvopt.PassInfo[]
function M.passes()
  local summaries, list = core.pass_summaries(), {}
  for name, row in pairs(steps.rows) do
    summaries[name] = summaries[name] or row.summary
  end
  for name, summary in pairs(summaries) do
    local method = name:gsub("-", "_")
    list[#list + 1] = { name = name, method = method, usage = steps.row(name).usage or "", summary = summary }
  end
  table.sort(list, function(a, b) return a.name < b.name end)
  return list
end

local function add_keys(names, map)
  for key in pairs(map) do
    names[#names + 1] = key
  end
  return names
end

local function pass_names(field, prefix)
  local names = {}
  for i, pass in ipairs(M.passes()) do
    names[i] = prefix .. pass[field]
  end
  return names
end

---Raises that there is no `what` called `name` among the keys of `map` and `names`.
---@param what string
---@param name any
---@param map table<string, any>
---@param names? string[]
function M.unknown(what, name, map, names)
  core.fail(("unknown %s '%s'%s"):format(what, name, suggest(name, add_keys(names or {}, map))))
end

---@param flag string
---@param others? table<string, any> More flags that would have been right here.
function M.unknown_flag(flag, others)
  if others and others[flag] then core.fail(flag .. " belongs on the command line, not in a step") end
  if flag:find "^%u[%w.]*%(" then core.fail(("'%s' is no flag; rules go in spv.rules { ... }"):format(flag)) end
  local names = add_keys(add_keys(pass_names("name", "--"), steps.preset_flags), others or {})
  M.unknown("flag", flag, require("spvopt.options").flags, names)
end

---@param name string
---@return any # Nothing: it raises.
function M.unknown_method(name) return M.unknown("method or pass", name, core.methods, pass_names("method", "")) end

---Raises unless `name` is that of a built-in rule.
---@param name string
function M.check_rule_name(name)
  local names = core.builtin_rule_names()
  for _, known in ipairs(names) do
    if known == name then return end
  end
  local passes = pass_names("name", "")
  M.unknown("pass or rule", name, {}, table.move(passes, 1, #passes, #names + 1, names))
end

---Raises if `given` has a key that `known` lacks.
---@param given table
---@param known table<string, any>
---@param what string
function M.check_keys(given, known, what)
  for key in pairs(given) do
    if known[key] == nil then M.unknown(what, key, known) end
  end
end

return M
