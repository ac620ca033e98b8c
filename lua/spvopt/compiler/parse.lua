-- Turns the text of a rule into trees of terms. Names and opcodes are resolved later, by encode.lua.

---@class spvopt.Term
---@field kind "opcode"|"value"|"constant"|"number"|"boolean"|"operator"|"call"
---@field text? string the opcode, operator or function
---@field opcode? integer set once a pattern is encoded
---@field name? string what it binds or refers to
---@field value? number|boolean
---@field big? boolean an integer of 2^63 or more
---@field limits? string[] type names
---@field [integer] spvopt.Term operands

---@class spvopt.Parser
---@field tokens string[]
---@field at integer
---@field depth integer

local MAX_DEPTH, MAX_LENGTH = 64, 16384

-- As in Lua: the power with which an operator holds its left operand, and its right one if that differs.
-- stylua: ignore
local PRECEDENCE = {
  ["or"] = 1, ["and"] = 2, ["<"] = 3, [">"] = 3, ["<="] = 3, [">="] = 3, ["=="] = 3, ["~="] = 3, ["!="] = 3,
  ["|"] = 4, ["~"] = 5, ["&"] = 6, ["<<"] = 7, [">>"] = 7, ["+"] = 8, ["-"] = 8,
  ["*"] = 9, ["/"] = 9, ["//"] = 9, ["%"] = 9, ["^"] = 11,
}
local UNARY_PRECEDENCE = 10
local UNARY = { ["-"] = "negate", ["~"] = "complement", ["not"] = "not" }
local KEYWORDS = { ["if"] = true, ["and"] = true, ["or"] = true, ["not"] = true }
local LITERALS = { ["true"] = true, ["false"] = false, inf = math.huge }

---@param text string
---@return string[]
local function tokenize(text)
  if #text > MAX_LENGTH then error(("it passes the limit of %d bytes"):format(MAX_LENGTH), 0) end
  local tokens, at = {}, text:find "%S"
  while at do
    local token = text:match("^[%a_][%w_.]*", at) or text:match("^[%d.]+[eE][-+]%d+", at)
    token = token or text:match("^0[xX][%x.]+[pP][-+]%d+", at) or text:match("^[%d.][%w.]*", at)
    if not token then
      token = text:sub(at, at + 1)
      if not PRECEDENCE[token] and token ~= "=>" then token = text:match("^.[\128-\191]*", at) end
    end
    tokens[#tokens + 1] = token
    at = text:find("%S", at + #token)
  end
  return tokens
end

---@param p spvopt.Parser
---@param wanted string
local function unexpected(p, wanted)
  local token = p.tokens[p.at]
  error(("expected %s, found %s"):format(wanted, token and "'" .. token .. "'" or "the end"), 0)
end

---@param p spvopt.Parser
---@param token string
---@return boolean
local function accept(p, token)
  if p.tokens[p.at] ~= token then return false end
  p.at = p.at + 1
  return true
end

---@param p spvopt.Parser
---@param token string
local function expect(p, token)
  if not accept(p, token) then unexpected(p, "'" .. token .. "'") end
end

---@param p spvopt.Parser
---@param wanted string
---@return string
local function word(p, wanted)
  local token = p.tokens[p.at]
  if not token or KEYWORDS[token] or not token:find "^[%a_]" then unexpected(p, wanted) end
  p.at = p.at + 1
  return token
end

---@param p spvopt.Parser
---@param parse fun(p: spvopt.Parser, ...): spvopt.Term
---@return spvopt.Term
local function nested(p, parse, ...)
  if p.depth == MAX_DEPTH then error("it is nested more than " .. MAX_DEPTH .. " deep", 0) end
  p.depth = p.depth + 1
  local term = parse(p, ...)
  p.depth = p.depth - 1
  return term
end

--- Reads `f32`, `vector` or `vec4<f32>`.
---@param p spvopt.Parser
---@param term spvopt.Term
local function limit(p, term)
  local name = word(p, "a type")
  term.limits = term.limits or {}
  table.insert(term.limits, name)
  if name:find "^vec%d" and accept(p, "<") then
    table.insert(term.limits, word(p, "a type"))
    if p.tokens[p.at] == ">>" then
      p.tokens[p.at] = ">"
    else
      expect(p, ">")
    end
  end
end

---@param p spvopt.Parser
---@param term spvopt.Term
---@return spvopt.Term
local function with_limits(p, term)
  while accept(p, ":") do
    limit(p, term)
  end
  return term
end

---@param p spvopt.Parser
---@return spvopt.Term?
local function literal(p)
  local token = p.tokens[p.at] or ""
  local value = LITERALS[token] --[[@as any]]
  if value == nil and not token:find "^[%d.]" then return nil end
  if value == nil then value = tonumber(token) end
  if value == nil then unexpected(p, "a number") end
  p.at = p.at + 1
  if type(value) == "boolean" then return { kind = "boolean", value = value } end
  if math.type(value) == "float" and token:find "^%d+$" and value <= 2 ^ 64 then
    -- Lua reads a decimal integer of 2^63 or more as a float, which loses its last digits.
    value = tonumber(token:sub(1, -2)) * 10 + tonumber(token:sub(-1))
  end
  return { kind = "number", value = value, big = math.type(value) == "integer" and value < 0 }
end

---@param term spvopt.Term
---@return spvopt.Term
local function negated(term)
  if term.kind ~= "number" then return { kind = "operator", text = "negate", term } end
  term.value, term.big = term.value == 0 and -(term.value + 0.0) or -term.value, false
  return term
end

--- Whether an opcode or a function comes next. `Bitcast<u32>(x)` is one, and `N < c` is not.
---@param p spvopt.Parser
---@return boolean
local function at_call(p)
  local tokens, at = p.tokens, p.at
  if tokens[at + 1] == "(" then return true end
  if tokens[at + 1] ~= "<" or not tokens[at]:find "^%u" then return false end
  return tokens[at + 3] == ">" and tokens[at + 4] == "(" or tokens[at + 3] == "<" and tokens[at + 5] == ">>"
end

---@param p spvopt.Parser
---@param operand fun(p: spvopt.Parser): spvopt.Term
---@return spvopt.Term
local function call(p, operand)
  local text = word(p, "an opcode")
  local term = { kind = text:find "^%l[%w_]*$" and "call" or "opcode", text = text }
  if accept(p, "<") then
    limit(p, term)
    expect(p, ">")
  end
  expect(p, "(")
  if accept(p, ")") then return term end
  repeat
    term[#term + 1] = nested(p, operand)
  until not accept(p, ",")
  if not accept(p, ")") then unexpected(p, "',' or ')'") end
  return term
end

---@param p spvopt.Parser
---@return spvopt.Term
local function pattern(p)
  if accept(p, "#") then return with_limits(p, { kind = "constant", name = word(p, "a name") }) end
  if accept(p, "-") then
    local term = literal(p)
    if not term or term.kind ~= "number" then unexpected(p, "a number") end
    return with_limits(p, negated(term --[[@as spvopt.Term]]))
  end
  local term = literal(p)
  if term then return with_limits(p, term) end
  local name
  if p.tokens[p.at + 1] == "@" then
    name = word(p, "a name")
    p.at = p.at + 1
  elseif not at_call(p) then
    return with_limits(p, { kind = "value", name = word(p, "a pattern") })
  end
  term = call(p, pattern)
  term.kind, term.name = "opcode", name
  return with_limits(p, term)
end

local expression

---@param p spvopt.Parser
---@return spvopt.Term
local function primary(p)
  local unary = UNARY[p.tokens[p.at]]
  if unary then
    p.at = p.at + 1
    local operand = nested(p, expression, UNARY_PRECEDENCE)
    return unary == "negate" and negated(operand) or { kind = "operator", text = unary, operand }
  end
  local term = literal(p)
  if term then return with_limits(p, term) end
  if accept(p, "(") then
    term = nested(p, expression)
    expect(p, ")")
  elseif at_call(p) then
    term = call(p, expression)
  else
    accept(p, "#")
    term = { kind = "value", name = word(p, "a value") }
  end
  return with_limits(p, term)
end

---@param p spvopt.Parser
---@param floor? integer it stops at an operator that holds no tighter than this
---@return spvopt.Term
function expression(p, floor)
  local term = primary(p)
  while (PRECEDENCE[p.tokens[p.at]] or 0) > (floor or 0) do
    local operator = p.tokens[p.at]
    p.at = p.at + 1
    local right = nested(p, expression, operator == "^" and UNARY_PRECEDENCE or PRECEDENCE[operator])
    term = { kind = "operator", text = operator == "!=" and "~=" or operator, term, right }
  end
  return term
end

local parse = {}

--- Raises a message without a position on a syntax error.
---@param text string
---@return spvopt.Term pattern, spvopt.Term? guard, spvopt.Term? result
function parse.rule(text)
  local p = { tokens = tokenize(text), at = 1, depth = 0 }
  local matched = pattern(p)
  local guard = accept(p, "if") and expression(p) or nil
  local result = accept(p, "=>") and expression(p) or nil
  if p.tokens[p.at] then unexpected(p, result and "the end" or guard and "'=>'" or "'if' or '=>'") end
  return matched, guard, result
end

---@param text string
---@return spvopt.Term
function parse.result(text)
  local p = { tokens = tokenize(text), at = 1, depth = 0 }
  local result = expression(p)
  if p.tokens[p.at] then unexpected(p, "the end") end
  return result
end

return parse
