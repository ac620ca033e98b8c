-- The tree that finds the rules whose patterns fit an instruction, in time that does not grow with their number.
-- A path from the root spells a pattern in preorder; csrc/rules/match.c walks it.

---@class spvopt.Branch
---@field any? spvopt.Branch
---@field constant? spvopt.Branch
---@field opcodes? table<integer, spvopt.Branch>
---@field numbers? table<integer, spvopt.Branch>
---@field repeats? table<integer, spvopt.Branch> by the place of the earlier term
---@field sieve? integer[] at a root, the words of its `Sieve`
---@field [integer] integer at a leaf, the rules' indices

local SIEVE_OPERANDS, SIEVE_OUTER, SIEVE_INNER, SIEVE_KINDS = 1, 9, 17, 25
local SIEVE_ALL, SIEVE_CONSTANT, SIEVE_REPEAT = 1, 2, 4

local dispatch = {}

--- Numbers that may denote the same constant get the same key: their bits as a 32-bit float.
---@param term spvopt.Term
---@return integer
local function number_key(term)
  local value = tonumber(term.value) or term.value and 1 or 0
  if term.big then value = value + 2.0 ^ 64 end
  return value == 0 and 0 or string.unpack("I4", string.pack("f", value))
end

--- Finds the constants that a guard pins to one number, as in `c == 3 and ...`.
---@param guard? spvopt.Term
---@param pinned table<string, spvopt.Term>
local function find_pinned(guard, pinned)
  if not guard or guard.kind ~= "operator" then return end
  if guard.text == "and" then
    find_pinned(guard[1], pinned)
    find_pinned(guard[2], pinned)
  elseif guard.text == "==" then
    for i = 1, 2 do
      if guard[i].kind == "value" and guard[3 - i].kind == "number" then pinned[guard[i].name] = guard[3 - i] end
    end
  end
end

---@param branches table
---@param key any
---@return table
local function child(branches, key)
  branches[key] = branches[key] or {}
  return branches[key]
end

---@param words integer[]
---@param first integer the index of the filter's first word
---@param size integer its length in words
---@param opcode integer
local function add_to_filter(words, first, size, opcode)
  local at = first + opcode // 32 % size
  words[at] = words[at] | 1 << opcode % 32
end

--- Lets through the instructions that have the rarest thing which the pattern needs of its root's operands.
---@param sieve integer[]
---@param scope spvopt.Scope
local function widen_sieve(sieve, scope)
  local kinds, names, opcode = SIEVE_ALL, {}, nil
  for _, operand in ipairs(scope.terms[1]) do
    for _, inner in ipairs(operand) do
      if inner.opcode then
        add_to_filter(sieve, SIEVE_OUTER, 8, operand.opcode)
        return add_to_filter(sieve, SIEVE_INNER, 8, inner.opcode)
      end
    end
    opcode = opcode or operand.opcode
    if operand.kind ~= "value" then kinds = SIEVE_CONSTANT end
    if kinds == SIEVE_ALL and names[operand.name] then kinds = SIEVE_REPEAT end
    names[operand.name or operand] = true
  end
  if opcode then return add_to_filter(sieve, SIEVE_OPERANDS, 8, opcode) end
  sieve[SIEVE_KINDS] = sieve[SIEVE_KINDS] | kinds
end

---@param roots table<integer, spvopt.Branch> by opcode
---@param index integer
---@param scope spvopt.Scope
---@param guard? spvopt.Term
function dispatch.add(roots, index, scope, guard)
  local pinned = {}
  find_pinned(guard, pinned)
  local branch = child(roots, scope.terms[1].opcode)
  branch.sieve = branch.sieve or { ("\0"):rep(SIEVE_KINDS):byte(1, -1) }
  widen_sieve(branch.sieve, scope)
  for i, term in ipairs(scope.terms) do
    local number = term.value ~= nil and term or term.kind == "constant" and pinned[term.name]
    if number then
      branch = child(child(branch, "numbers"), number_key(number))
    elseif term.kind == "opcode" then
      branch = child(child(branch, "opcodes"), term.opcode << 16 | #term)
    elseif term.kind == "value" and term.name and scope.names[term.name].position < i - 1 then
      branch = child(child(branch, "repeats"), scope.names[term.name].position)
    else
      branch = child(branch, term.kind == "constant" and "constant" or "any")
    end
  end
  branch[#branch + 1] = index
end

---@param branches? table<integer, spvopt.Branch>
---@return integer[]
local function sorted_keys(branches)
  local keys = {}
  for key in pairs(branches or keys) do
    keys[#keys + 1] = key
  end
  table.sort(keys)
  return keys
end

---@param words integer[]
---@param branch? spvopt.Branch
---@return integer offset
local function write(words, branch)
  if not branch then return 0 end
  local fields
  if branch[1] then
    fields = table.move(branch, 1, #branch, 2, { #branch })
  else
    fields = { write(words, branch.any), write(words, branch.constant), 0, 0, 0, 0, 0 }
    for i, field in ipairs { "opcodes", "numbers", "repeats" } do
      for _, key in ipairs(sorted_keys(branch[field])) do
        fields[2 + i] = fields[2 + i] + 1
        if field == "opcodes" then add_to_filter(fields, 6, 2, key >> 16) end
        fields[#fields + 1] = key
        fields[#fields + 1] = write(words, branch[field][key])
      end
    end
  end
  if branch.sieve then table.move(branch.sieve, 1, #branch.sieve, #words + 1, words) end
  local at = #words
  table.move(fields, 1, #fields, at + 1, words)
  return at
end

--- Appends the tree, and last the table of its roots.
---@param words integer[]
---@param roots table<integer, spvopt.Branch>
---@param length integer the least length of that table
---@return integer offset, integer length
function dispatch.write(words, roots, length)
  local offsets = {}
  for _, opcode in ipairs(sorted_keys(roots)) do
    offsets[opcode], length = write(words, roots[opcode]), math.max(length, opcode + 1)
  end
  local at = #words
  for opcode = 0, length - 1 do
    words[at + opcode + 1] = offsets[opcode] or 0
  end
  return at, length
end

return dispatch
