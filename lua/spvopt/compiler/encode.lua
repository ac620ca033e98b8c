-- Resolves the names in trees of terms, and appends them to a program as csrc/rules/program.h describes it.

---@class spvopt.Grammar
---@field opcode fun(name: string): integer?, integer?, integer?, boolean? its number, least and most operands, and value
---@field enumerant? fun(opcode: integer, name: string): integer?
---@field names? fun(): string[] every opcode, for suggestions

---@class spvopt.Program
---@field grammar spvopt.Grammar
---@field words integer[]
---@field strings string[]
---@field offsets table<string, integer>
---@field text_size integer

---@class spvopt.Binding
---@field position integer its place in the pattern, in preorder from 0
---@field constant boolean
---@field reading integer
---@field term spvopt.Term

---@class spvopt.Scope
---@field names table<string, spvopt.Binding>
---@field terms spvopt.Term[] the pattern, in preorder
---@field uses_known_bits? boolean

local TERM_WORDS, MAX_TERMS, MAX_PATTERN_TERMS, MAX_PATTERN_OPCODES = 8, 256, 64, 16
local OPCODE, VALUE, CONSTANT, INTEGER, REAL, BOOLEAN, OPERATOR, QUERY = 0, 1, 2, 3, 4, 5, 6, 7
local BY_TYPE, AS_SIGNED, AS_UNSIGNED = 0, 1, 2

---@class spvopt.Operator
---@field code integer
---@field operands integer
---@field gives "number"|"truth"

--- Entries are "name:operands", with "?" after those that give a truth value.
---@param list string
---@return table<string, spvopt.Operator>
local function numbered(list)
  local entries, code = {}, 0
  for name, operands, truth in list:gmatch "(%S+):(%d)(%??)" do
    entries[name] = { code = code, operands = tonumber(operands), gives = truth == "" and "number" or "truth" }
    code = code + 1
  end
  return entries
end

-- In the order of `Operator` and `Query`.
local OPERATORS = numbered [[or:2? and:2? not:1? ==:2? ~=:2? <:2? <=:2? >:2? >=:2? +:2 -:2 *:2 /:2 //:2 %:2 ^:2 &:2 |:2
  ~:2 <<:2 >>:2 negate:1 complement:1 pow2:1? log2:1 abs:1 min:2 max:2 signed:1 unsigned:1 mask:1 popcount:1 ctz:1
  floor:1 sqrt:1 finite:1? normal:1?]]
local QUERIES =
  numbered [[same:2? width:1 lanes:1 single_use:1? constant:1? lane:2 possible_bits:1 certain_bits:1 umin:1 umax:1
  smin:1 smax:1]]

-- Each is a value and the field of `Limit` that it fills.
local KIND, SIGN, SHAPE, LANES, WIDTH = 0x3, 0xC, 0xF0, 0xFF00, 0xFF0000
local LIMITS = {
  bool = { 1, KIND },
  int = { 2, KIND },
  float = { 3, KIND },
  signed = { 2 | 1 << 2, KIND | SIGN },
  unsigned = { 2 | 2 << 2, KIND | SIGN },
  scalar = { 1 << 4, SHAPE },
  vector = { 2 << 4, SHAPE },
  matrix = { 3 << 4, SHAPE },
  tensor = { 4 << 4, SHAPE },
}
for _, width in ipairs { 8, 16, 32, 64 } do
  LIMITS["i" .. width] = { LIMITS.signed[1] | width << 16, KIND | SIGN | WIDTH }
  LIMITS["u" .. width] = { LIMITS.unsigned[1] | width << 16, KIND | SIGN | WIDTH }
  LIMITS["f" .. width] = width > 8 and { LIMITS.float[1] | width << 16, KIND | WIDTH } or nil
end
for _, lanes in ipairs { 2, 3, 4, 8, 16 } do
  LIMITS["vec" .. lanes] = { LIMITS.vector[1] | lanes << 8, SHAPE | LANES }
end

---@param format string
local function refuse(format, ...) error(format:format(...), 0) end

---@param what string
---@param name string
---@param ... table tables whose keys or items are the right names
local function refuse_unknown(what, name, ...)
  local known = {}
  for _, names in ipairs { ... } do
    for key, item in pairs(names) do
      known[#known + 1] = type(key) == "string" and key or item
    end
  end
  table.sort(known)
  refuse("unknown %s '%s'%s", what, name, require "spvopt.suggest"(name, known))
end

---@param term spvopt.Term
---@return integer
local function limits_of(term)
  if not term.limits then return 0 end
  local limits, filled = 0, 0
  for _, name in ipairs(term.limits) do
    local limit = LIMITS[name] or refuse_unknown("type", name, LIMITS)
    if (limits ~ limit[1]) & filled & limit[2] ~= 0 then
      refuse("nothing is both %s", table.concat(term.limits, " and "))
    end
    limits, filled = limits | limit[1], filled | limit[2]
  end
  return limits
end

---@param program spvopt.Program
---@param term spvopt.Term
---@return integer
local function opcode_of(program, term)
  local text = term.text --[[@as string]]
  local opcode, least, most, has_result = program.grammar.opcode(text)
  if not opcode then
    opcode, least, most, has_result = program.grammar.opcode("Op" .. text)
  end
  if not opcode then
    local names = program.grammar.names and program.grammar.names() or {}
    for i, name in ipairs(text:find "^Op%u" and {} or names) do
      names[i] = name:gsub("^Op(%u)", "%1")
    end
    refuse_unknown("opcode", text, names)
  end
  if not has_result then refuse("%s cannot stand in a rule, which replaces one value by another", text) end
  if #term < least or most and #term > most then
    local range = most == least and "" or #term < least and "at least " or "at most "
    local count = #term < least and least or most
    refuse("%s takes %s%d operand%s, not %d", text, range, count, count == 1 and "" or "s", #term)
  end
  return opcode --[[@as integer]]
end

local encode = {}

--- Puts numbers in place of the enumerants among an opcode's operands, as in `Lod` or `Bias | MinLod`.
---@param program spvopt.Program
---@param term spvopt.Term
---@param user? spvopt.Term the opcode whose operand it is
function encode.resolve_enumerants(program, term, user)
  local find = program.grammar.enumerant
  local value = user
    and find
    and term.kind == "value"
    and term.name:find "^%u"
    and find(opcode_of(program, user), term.name)
  if value then
    term.kind, term.value, term.name = "number", value, nil
  end
  for _, operand in ipairs(term) do
    encode.resolve_enumerants(program, operand, term.kind == "opcode" and term or user)
  end
end

--- The offset of `text` among the program's strings.
---@param program spvopt.Program
---@param text string
---@return integer
function encode.string(program, text)
  if not program.offsets[text] then
    program.offsets[text] = program.text_size
    program.strings[#program.strings + 1] = text
    program.text_size = program.text_size + #text + 1
  end
  return program.offsets[text]
end

--- Appends a term that has no operands yet, and returns its offset.
---@param program spvopt.Program
---@param kind integer
---@param code integer
---@param term spvopt.Term
---@param low? integer
---@param high? integer
---@return integer
local function open(program, kind, code, term, low, high)
  local words = program.words
  local at = #words
  words[at + 1], words[at + 2], words[at + 3], words[at + 4] = kind, code, #term, 1
  words[at + 5], words[at + 6] = limits_of(term), encode.string(program, term.name or "")
  words[at + 7], words[at + 8] = low or 0, high or 0
  return at
end

---@param program spvopt.Program
---@param at integer
local function close(program, at)
  local size = (#program.words - at) // TERM_WORDS
  if size > MAX_TERMS then refuse("it has more than %d terms", MAX_TERMS) end
  program.words[at + 4] = size
end

---@param program spvopt.Program
---@param term spvopt.Term
local function literal(program, term)
  local value = term.value
  if type(value) == "boolean" then return open(program, BOOLEAN, 0, term, value and 1 or 0) end
  local integer = math.type(value) == "integer"
  local bits = integer and value or string.unpack("i8", string.pack("d", value or 0))
  local negative = integer and value < 0 and not term.big
  return open(program, integer and INTEGER or REAL, negative and 1 or 0, term, bits & 0xFFFFFFFF, bits >> 32)
end

--- How an opcode reads the integer that is its operand `i`.
---@param opcode string
---@param i integer
---@return integer
local function reading_of(opcode, i)
  local name = opcode:match("[^.]*$"):gsub("^Op(%u)", "%1")
  if name:find "^Shift" and i == 2 or name == "ShiftRightLogical" then return AS_UNSIGNED end
  if name:find "^S%u" or name:find "^s_" or name == "ShiftRightArithmetic" then return AS_SIGNED end
  return (name:find "^U%u" or name:find "^u_") and AS_UNSIGNED or BY_TYPE
end

---@param program spvopt.Program
---@param scope spvopt.Scope
---@param term spvopt.Term
---@param parent? spvopt.Term
---@param place? integer
local function pattern(program, scope, term, parent, place)
  local position, name = #scope.terms, term.name
  scope.terms[position + 1] = term
  if position == MAX_PATTERN_TERMS then refuse("its pattern has more than %d terms", MAX_PATTERN_TERMS) end
  if term.value ~= nil then return literal(program, term) end
  if name == "_" then
    name, term.name = nil, nil
  end
  if name == "root" and parent then refuse "'root' is the name of the matched instruction" end
  local binding = scope.names[name] or { position = position, term = term, constant = false, reading = BY_TYPE }
  if name then scope.names[name] = binding end
  if term.kind == "constant" and not binding.constant then
    binding.constant, binding.reading = true, parent and reading_of(parent.text or "", place or 0) or BY_TYPE
  end
  if term.kind ~= "opcode" then
    return open(program, term.kind == "value" and VALUE or CONSTANT, 0, term, binding.position)
  end

  term.opcode = opcode_of(program, term)
  local at = open(program, OPCODE, term.opcode, term, binding.position)
  for i, operand in ipairs(term) do
    pattern(program, scope, operand, term, i)
  end
  close(program, at)
  return at
end

--- Appends a pattern, and returns its offset and what it binds.
---@param program spvopt.Program
---@param term spvopt.Term
---@return integer, spvopt.Scope
function encode.pattern(program, term)
  local scope = { names = {}, terms = {} }
  local at, opcodes = pattern(program, scope, term), 0
  for _, part in ipairs(scope.terms) do
    opcodes = opcodes + (part.opcode and 1 or 0)
  end
  if opcodes > MAX_PATTERN_OPCODES then refuse("its pattern has more than %d opcodes", MAX_PATTERN_OPCODES) end
  return at, scope
end

--- Appends a pattern that only lists names, each once, as the operands of opcode 0.
---@param program spvopt.Program
---@param names spvopt.Term[]
---@return integer, spvopt.Scope
function encode.names(program, names)
  local list = { kind = "opcode" }
  local scope = { names = {}, terms = { list } }
  local at = open(program, OPCODE, 0, list)
  for _, term in ipairs(names) do
    if not scope.names[term.name] then pattern(program, scope, term) end
  end
  close(program, at)
  return at, scope
end

---@param scope spvopt.Scope
---@param term spvopt.Term
---@return spvopt.Binding
local function binding_of(scope, term)
  if not scope.names[term.name] then refuse("'%s' is not bound by the pattern", term.name) end
  return scope.names[term.name]
end

---@param program spvopt.Program
---@param scope spvopt.Scope
---@param term spvopt.Term
---@return integer
local function reference(program, scope, term)
  local binding = binding_of(scope, term)
  return open(program, binding.constant and CONSTANT or VALUE, binding.reading, term, binding.position)
end

--- Comparing names that are not both constants asks whether they are the same value.
---@param scope spvopt.Scope
---@param term spvopt.Term
---@return spvopt.Term
local function with_identity(scope, term)
  if term.text ~= "==" and term.text ~= "~=" or term[1].kind ~= "value" or term[2].kind ~= "value" then return term end
  if binding_of(scope, term[1]).constant and binding_of(scope, term[2]).constant then return term end
  local same = { kind = "call", text = "same", term[1], term[2] }
  return term.text == "==" and same or { kind = "operator", text = "not", same }
end

---@param program spvopt.Program
---@param scope spvopt.Scope
---@param term spvopt.Term
---@param truth? boolean whether a truth value is needed here
---@return integer
local function expression(program, scope, term, truth)
  if term.kind == "opcode" then refuse("%s is an instruction, and only constants can be computed with", term.text) end
  if term.kind == "value" then
    if not binding_of(scope, term).constant then
      refuse("'%s' need not be a constant; match it as #%s, or use an opcode such as FMul(a, b)", term.name, term.name)
    end
    return reference(program, scope, term)
  end
  if truth and term.kind == "number" then refuse("%s is a number, where a condition is needed", term.value) end
  if term.value ~= nil then return literal(program, term) end

  term = with_identity(scope, term)
  local text = term.text --[[@as string]]
  local query = QUERIES[text]
  local operator = query or OPERATORS[text] or refuse_unknown("function", text, QUERIES, OPERATORS)
  if #term ~= operator.operands then refuse("%s takes %d arguments, not %d", text, operator.operands, #term) end
  if truth and operator.gives ~= "truth" then refuse("'%s' gives a number, where a condition is needed", text) end
  if query and query.code >= QUERIES.possible_bits.code then scope.uses_known_bits = true end
  local at = open(program, query and QUERY or OPERATOR, operator.code, term)
  for _, operand in ipairs(term) do
    if not query then
      expression(program, scope, operand, operator.code <= OPERATORS["not"].code)
    elseif operand.kind == "value" then
      reference(program, scope, operand)
    else
      refuse("%s takes a name from the pattern", text)
    end
  end
  close(program, at)
  return at
end

---@param program spvopt.Program
---@param scope spvopt.Scope
---@param term spvopt.Term
---@return integer offset
function encode.guard(program, scope, term) return expression(program, scope, term, true) end

---@param program spvopt.Program
---@param scope spvopt.Scope
---@param term spvopt.Term
---@return integer offset
function encode.result(program, scope, term)
  if term.kind == "value" then return reference(program, scope, term) end
  if term.kind ~= "opcode" then return expression(program, scope, term) end
  local at = open(program, OPCODE, opcode_of(program, term), term)
  for _, operand in ipairs(term) do
    encode.result(program, scope, operand)
  end
  close(program, at)
  return at
end

return encode
