-- The flags of passes and of options.
local steps = require "spvopt.steps"

local M = {}

---Adds the flag at `words[at]` to `list`, or to the plan's options.
---@param plan spvopt.Plan
---@param list spvopt.Node[]
---@param words string[]
---@param at integer
---@return integer # Where the next flag is.
function M.add(plan, list, words, at)
  local word = words[at]
  local flag, text, equals = word, nil, word:find("=", 1, true)
  if equals then
    flag, text = word:sub(1, equals - 1), word:sub(equals + 1)
  end
  local row = flag:sub(1, 2) == "--" and steps.row(flag:sub(3))
  if row then
    local values = row.run and text and text ~= "" and { text } or {}
    if row.form then
      local forms = require "spvopt.forms"
      if not text and forms.takes_next_word(row) then
        at, text = at + 1, words[at + 1]
      end
      values = forms.parse(row, text)
    end
    list[#list + 1] = { run = require("spvopt.steps.invoke").flag, name = row.name, row = row, values = values }
    return at + 1
  end
  local options = require "spvopt.options"
  if not options.flags[flag] then require("spvopt.catalog").unknown_flag(flag, plan.flags and plan.flags()) end
  if not text and options.flags[flag].next_word then
    at, text = at + 1, words[at + 1]
  end
  options.apply(plan, flag, text)
  return at + 1
end

---Splits at white space, except inside quotes.
---@param text string
---@return string[]
function M.split(text)
  local words, at = {}, text:find "%S"
  while at do
    local word = text:match("^[^%s'\"]*", at)
    at = at + #word
    while text:find("^%S", at) do
      local quoted = text:match('^%b""', at) or text:match("^%b''", at)
      local part = quoted or text:match("^.[^%s'\"]*", at)
      word, at = word .. (quoted and quoted:sub(2, -2) or part), at + #part
    end
    words[#words + 1], at = word, text:find("%S", at)
  end
  return words
end

return M
