-- --report: one page that needs nothing else. What comes from the module enters it only as JSON, and the page's script
-- shows that only as text. Diffs and graphs are drawn when asked for, so a large module stays quick.
local report = require "spvopt.report"
local template = require "spvopt.report.template"

local function quoted(text)
  return '"' .. text:gsub('[%c"\\<>&]', function(c) return ("\\u%04x"):format(c:byte()) end) .. '"'
end

---@param moment spvopt.View
local function view(moment)
  local format = '{"bytes":%d,"instructions":%d,"functions":[%s],"text":%s}'
  return format:format(
    moment.size.bytes,
    moment.size.instructions,
    table.concat(moment.functions, ","),
    quoted(moment.text)
  )
end

---@param recording spvopt.Recording
---@return string
return function(recording)
  local steps, rules = {}, {}
  for i, step in ipairs(recording) do
    local size, diff = step.size, quoted(table.concat(step.diff, "\n"))
    local format = '{"name":%s,"ms":%.4f,"bytes":%d,"instructions":%d,"diff":%s}'
    steps[i] = format:format(quoted(step.name), step.usage[1] * 1e3, size.bytes, size.instructions, diff)
  end
  for i, name in ipairs(report.fired_rules(recording)) do
    rules[i] = ("[%s,%d]"):format(quoted(name), recording.rules[name])
  end
  local data = ('{"path":%s,\n"steps":[%s],\n"rules":[%s],\n"before":%s,\n"after":%s}'):format(
    quoted(recording.path),
    table.concat(steps, ",\n"),
    table.concat(rules, ","),
    view(recording.first),
    view(recording)
  )
  return (template:gsub("@DATA@", { ["@DATA@"] = data }))
end
