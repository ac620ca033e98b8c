-- The forms of a pass's argument (PassForm in csrc/passes/pass.h): as the text after a flag, as a method's Lua values,
-- and as the keys and texts that the core takes.
local core = require "spvopt.core"

---@class spvopt.Form
---@field text string What the flag wants.
---@field value string What the method wants.
---@field optional? boolean
---@field next_word? boolean The flag's argument may be the next word.
---@field parse fun(text: string): ... The method's values, or nil.
---@field encode function From the row and those values to keys and texts in turn, or nil.

---@type table<string, spvopt.Form>
local forms = {}

local function decimal(text) return text and text:find "^%d+$" and math.tointeger(tonumber(text)) or nil end

local function word(value, least)
  local number = type(value) == "number" and math.tointeger(value)
  return number and number >= (least or 0) and number <= 0xFFFFFFFF and tostring(number) or nil
end

local function list_of(...)
  local items = {}
  for i = 1, select("#", ...) do
    local text = select(i, ...)
    if not text then return nil end
    items[2 * i - 1], items[2 * i] = false, text
  end
  return items
end

local function sorted_keys(map, key_type)
  if type(map) ~= "table" then return nil end
  local keys = {}
  for key in pairs(map) do
    if type(key) ~= key_type then return nil end
    keys[#keys + 1] = key
  end
  table.sort(keys)
  return keys
end

local function is_list(value)
  local keys = sorted_keys(value, "number")
  return keys and (#keys == 0 or (keys[1] == 1 and keys[#keys] == #keys))
end

local function number_form(least)
  local wants = ("a whole number of %d or more"):format(least)
  return {
    text = wants,
    value = wants,
    optional = least == 0,
    next_word = least > 0,
    parse = decimal,
    encode = function(_, number) return list_of(word(number, least)) end,
  }
end

forms.limit = number_form(0)
forms.count = number_form(1)

forms.fraction = {
  text = "a decimal fraction of 0 or more",
  value = "a number of 0 or more",
  optional = true,
  parse = function(text) return text:find "^[%d.]+$" and tonumber(text) or nil end,
  encode = function(_, number) return list_of(type(number) == "number" and number >= 0 and ("%.17g"):format(number)) end,
}

forms.number_pair = {
  text = "two whole numbers with a colon between them",
  value = "two whole numbers",
  parse = function(text)
    local a, b = text:match "^%s*(%d+):(%d+)%s*$"
    return decimal(a), decimal(b)
  end,
  encode = function(_, a, b) return list_of(word(a), word(b)) end,
}

forms.bindings = {
  text = "SET:BINDING pairs with spaces between them",
  value = "a list such as { { set = 0, binding = 1 } }",
  parse = function(text)
    local list = {}
    for pair in text:gmatch "%S+" do
      list[#list + 1] = { forms.number_pair.parse(pair) }
    end
    return #list > 0 and list or nil
  end,
  encode = function(_, list)
    if not is_list(list) then return nil end
    local items = {}
    for i, pair in ipairs(list) do
      if type(pair) ~= "table" then return nil end
      items[2 * i - 1], items[2 * i] = word(pair.set or pair[1]), word(pair.binding or pair[2])
      if not (items[2 * i - 1] and items[2 * i]) then return nil end
    end
    return items
  end,
}

local function constant_text(value)
  if math.type(value) == "float" then return ("%.17g"):format(value) end
  local kind = type(value)
  return (kind == "number" or kind == "boolean" or kind == "string") and tostring(value) or nil
end

forms.spec_values = {
  text = "ID:VALUE pairs with spaces between them, each ID once",
  value = "values by SpecId, such as { [0] = 4, [1] = true }",
  next_word = true,
  parse = function(text)
    local values = {}
    for pair in text:gmatch "%S+" do
      local digits, value = pair:match "^(%w+):(.+)$"
      local id = digits and (decimal(digits) or digits:find "^0[xX]%x%x?%x?%x?%x?%x?%x?%x?$" and tonumber(digits))
      if not id or values[id] then return nil end
      values[id] = value
    end
    return next(values) and values or nil
  end,
  encode = function(_, values)
    local ids, items = sorted_keys(values, "number"), {}
    for i, id in ipairs(ids or {}) do
      items[2 * i - 1], items[2 * i] = word(id), constant_text(values[id])
      if not (items[2 * i - 1] and items[2 * i]) then return nil end
    end
    return ids and items
  end,
}

forms.live_set = {
  text = "locations and built-in names with commas between them",
  value = 'a list such as { 0, 1, "PointSize" }',
  parse = function(text)
    local list = {}
    for item in text:gmatch "[^,%s]+" do
      list[#list + 1] = decimal(item) or item
    end
    return list
  end,
  encode = function(_, list)
    if not is_list(list) then return nil end
    local items = {}
    for i, item in ipairs(list) do
      items[2 * i - 1], items[2 * i] = false, type(item) == "string" and item:match "^%a%w*$" or word(item)
      if not items[2 * i] then return nil end
    end
    return items
  end,
}

forms.packing = {
  text = "a struct's name and a packing rule with a colon between them",
  value = "a struct's name and a packing rule",
  parse = function(text) return text:match "^(.+):([^:]+)$" end,
  encode = function(_, name, rule) return list_of(type(name) == "string" and name, type(rule) == "string" and rule) end,
}

forms.add_or_remove = {
  text = "add or remove",
  value = '"add" or "remove"',
  parse = function(text) return text end,
  encode = function(_, choice) return list_of((choice == "add" or choice == "remove") and choice) end,
}

forms.settings = {
  text = "names or name=NUMBER settings with commas between them",
  value = "a table of whole numbers and booleans by name",
  optional = true,
  parse = function(text)
    local settings = {}
    for item in text:gmatch "[^,]+" do
      local key, number = item:match "^([^=]+)=(.*)$"
      settings[key or item] = not key or tonumber(number) or number
    end
    return settings
  end,
  encode = function(row, settings)
    local keys, items = sorted_keys(settings, "string"), {}
    for _, key in ipairs(keys or {}) do
      local value, name = settings[key], nil
      for known in row.usage:gmatch "%l[%w_-]*" do
        if known:gsub("-", "_") == key:gsub("-", "_") then name = known end
      end
      if type(value) == "boolean" then value = value and 1 or 0 end
      if not name or not word(value) then return nil end
      table.move({ name, word(value) }, 1, 2, #items + 1, items)
    end
    return keys and items
  end,
}

---@param row spvopt.Row
local function is_optional(row) return forms[row.form].optional or (row.usage or ""):find "^%[" end

local M = {}

---Whether a flag with no `=` takes the next word.
---@param row spvopt.Row
---@return boolean?
function M.takes_next_word(row) return forms[row.form].next_word and not is_optional(row) end

---Checks a method's values, and gives them as the core takes them.
---@param row spvopt.Row
---@return (string|false)[]?
function M.encode(row, ...)
  if ... == nil and is_optional(row) then return nil end
  local form = forms[row.form]
  return form.encode(row, ...)
    or core.fail(
      ("%s wants %s%s"):format(row.name:gsub("-", "_"), form.value, row.form == "settings" and ": " .. row.usage or "")
    )
end

---Checks a flag's argument, and gives it as the method's values.
---@param row spvopt.Row
---@param text string?
---@return any[]
function M.parse(row, text)
  if (text or "") == "" and is_optional(row) then return {} end
  local form = forms[row.form]
  local values = text and { form.parse(text) } or {}
  if values[1] ~= nil and form.encode(row, table.unpack(values)) then return values end
  local given = text and (", not '%s'"):format(text) or ""
  return core.fail(("--%s%s wants %s%s"):format(row.name, row.usage or "", form.text, given))
end

---What a pass reported, as a Lua value.
---@param items (string|false)[]
---@return table
function M.decode(items)
  local result = {}
  for i = 1, #items, 2 do
    result[items[i] or #result + 1] = decimal(items[i + 1]) or items[i + 1]
  end
  return result
end

return M
