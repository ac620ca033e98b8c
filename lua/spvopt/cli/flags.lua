-- The command's own flags. Those that a step may hold too are in spvopt.options.
local steps = require "spvopt.steps"

local M = {}

local SWITCHES = { ["-S"] = "text", ["--raw-id"] = "raw_ids", ["--check"] = "check" }
local WATCHERS = { ["--print-all"] = "print_all", ["--print-changed"] = "print_changed", ["--time-report"] = "times" }
---@type table<string, string>
local FILES = { ["--report"] = "report", ["--depfile"] = "depfile", ["-Oconfig"] = "config" }
local ACTIONS = { ["-h"] = "help", ["--help"] = "help", ["--version"] = "version", ["--list-passes"] = "list_passes" }
ACTIONS["--check-rules"] = "check_rules"
local NEXT_WORD = { ["-o"] = "a file name", ["-j"] = "a number", ["-D"] = "name=value" }

local function fail(format, ...) error(format:format(...), 0) end

---@return table<string, any>
function M.all()
  local all = {}
  for _, group in ipairs { SWITCHES, WATCHERS, FILES, ACTIONS, NEXT_WORD } do
    for flag in pairs(group) do
      all[flag] = true
    end
  end
  return all
end

local function set_value(command, flag, value)
  if not value or value == "" then fail("%s needs %s after it", flag, NEXT_WORD[flag]) end
  if flag == "-o" then
    if command.output then fail "-o is given twice" end
    command.output = value
  elseif flag == "-j" then
    command.jobs = value:find "^[1-9]%d?%d?%d?$" and tonumber(value) or fail("-j wants 1 to 9999, not '%s'", value)
  else
    local name, text = value:match "^([^=]+)=(.*)$"
    command.params[name or fail("-D wants name=value, not '%s'", value)] = text
  end
end

local function takes_next_word(word)
  local row = word:find "^%-%-" and steps.row(word:sub(3))
  if row then return row.form and require("spvopt.forms").takes_next_word(row) end
  return word == "--loop-peeling-threshold"
end

---Takes the flag at `command.words[at]` into the command.
---@param command spvopt.Command
---@param at integer
---@return integer # Where its last word is.
function M.take(command, at)
  local words = command.words
  local word = words[at]
  local flag, text = word:match "^(%-[^=]*)=(.*)$"
  flag = flag or word
  if NEXT_WORD[word] then
    at = at + 1
    set_value(command, word, words[at])
  elseif word:find "^%-[Dj]." then
    set_value(command, word:sub(1, 2), word:sub(3))
  elseif FILES[flag] then
    if not text or text == "" then fail("%s needs a file name: %s=FILE", flag, flag) end
    command[FILES[flag]], command.watch = text, command.watch or flag == "--report"
    if flag == "-Oconfig" then require("spvopt.cli.config").expand(command, at, text) end
  elseif SWITCHES[flag] or WATCHERS[flag] or ACTIONS[flag] then
    if text then fail("%s takes no argument", flag) end
    rawset(command, SWITCHES[flag] or WATCHERS[flag] or "action", ACTIONS[flag] or true)
    command.watch = command.watch or WATCHERS[flag] ~= nil
  else
    table.insert(command.steps, word)
    if takes_next_word(word) then
      at = at + 1
      table.insert(command.steps, words[at])
    end
  end
  return at
end

return M
