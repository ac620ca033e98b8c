-- Random edits that mostly keep a module valid, and that give the passes new cases to get wrong.
local M = {}

---For each opcode, those that take the same operands.
---@type table<string, string[]>
local ALIKE = {}
for group in
  ([[IAdd ISub IMul BitwiseAnd BitwiseOr BitwiseXor SDiv SRem SMod; UDiv UMod; SNegate Not; Any All; FAdd FSub FMul FDiv;
  ShiftLeftLogical ShiftRightLogical ShiftRightArithmetic; LogicalAnd LogicalOr LogicalEqual LogicalNotEqual;
  IEqual INotEqual ULessThan ULessThanEqual UGreaterThanEqual SLessThan SLessThanEqual SGreaterThan;
  FOrdEqual FUnordNotEqual FOrdLessThan FUnordLessThan FOrdGreaterThan FOrdLessThanEqual]]):gmatch "[^;]+"
do
  local ops = {}
  for name in group:gmatch "%S+" do
    table.insert(ops, "Op" .. name)
    ALIKE["Op" .. name] = ops
  end
end

---The opcodes whose id operands may be any value of the right type.
local FREE = { "OpLoad", "OpStore", "OpSelect", "OpComposite*", "OpVector*", "OpMatrix*", "OpDot", "OpConvertS*" }
table.move({ "OpReturnValue", "OpBranchConditional", "OpSwitch", "OpPhi", "OpAccessChain" }, 1, 5, #FREE + 1, FREE)
for op in pairs(ALIKE) do
  FREE[#FREE + 1] = op
end

local NUMBERS = { 0, 0, 1, 1, 2, 3, 4, 8, 31, 255, -1, -2 }
local WRITABLE = { Function = true, Private = true, Output = true, Workgroup = true, CrossWorkgroup = true }

---@generic T
---@param list T[]
---@return T
function M.pick(list) return list[math.random(math.max(#list, 1))] end
local pick = M.pick

---Where an edit is made: operand `i` of `inst`, with a builder where that is needed.
---@class fuzz.Site
---@field inst spvopt.Instruction
---@field i integer
---@field value spvopt.Instruction
---@field at spvopt.Instruction What new code goes before.
---@field b spvopt.Builder
---@field m spvopt.Module

---A value that `wanted` accepts and that is at hand at the site; recent ones more often.
---@param site fuzz.Site
---@param wanted fun(value: spvopt.Instruction): any
---@return spvopt.Instruction?
local function find(site, wanted)
  local found, block = {}, site.at.block ---@type spvopt.Instruction[], spvopt.Block?
  while block and #found < 6 do
    for inst in block:instructions() do
      if inst == site.at then break end
      if inst.type and wanted(inst) then found[#found + 1] = inst end
    end
    block = block.idom
  end
  return found[math.max(#found - math.random(0, math.random(7)), 1)]
end

local function is_data(type) return type.width or type.kind == "bool" or type.count and is_data(type.element or type[1]) end
local function is_writable(value) return WRITABLE[value.storage or ""] and is_data(value.type.element or value.type) end

local function constant(site, type)
  return site.m:constant(type, type.kind == "bool" and math.random(2) == 1 or type.width and pick(NUMBERS) or false)
end

---@param site fuzz.Site
---@param type spvopt.Type
---@return spvopt.Instruction
local function other(site, type)
  return math.random(5) > 1 and find(site, function(value) return value.type == type end) or constant(site, type)
end

local function condition(site)
  local bool, number = site.m:type "bool", find(site, function(value) return value.type.kind == "int" end)
  if not number or math.random(2) == 1 then return other(site, bool) end
  return site.b:emit(pick(ALIKE.OpIEqual), bool, number, other(site, number.type))
end

---A number from 0 to 3.
local function small(site)
  local u32 = site.m:type "u32"
  if math.random(2) == 1 then return site.m:constant(u32, math.random(0, 3)) end
  return site.b:OpBitwiseAnd(u32, other(site, u32), site.m:constant(u32, 3))
end

---An operation that takes and gives values of `type`.
local function operation_on(type)
  local kind = (type.kind == "vector" and type.element or type).kind
  return pick(
    kind == "int" and { "OpIAdd", "OpISub", "OpIMul", "OpBitwiseXor" }
      or assert(ALIKE[({ float = "OpFAdd", bool = "OpLogicalOr" })[kind]])
  )
end

---Each gives a new value for the operand.
---@type (fun(site: fuzz.Site, b: spvopt.Builder, value: spvopt.Instruction, type: spvopt.Type): spvopt.Instruction?)[]
local VALUES = {
  function(site, _, _, type) return other(site, type) end,
  function(site, _, _, type) return other(site, type) end,
  function(site, _, _, type) return math.random(6) == 1 and site.m:undef(type) or constant(site, type) end,
  function(site, b, value, type) return b:emit(operation_on(type), type, value, other(site, type)) end,
  function(site, b, _, type)
    return b:load(assert(find(site, function(value) return is_writable(value) and value.type.element == type end)))
  end,
  function(site, b, value, type)
    local op, x, y = operation_on(type), other(site, type), other(site, type)
    local function arm() return pick { value, x, y } end
    local function computed() return b:emit(op, type, arm(), arm()) end
    return (b:if_else(condition(site), pick { arm, computed }, pick { arm, computed }))
  end,
  function(site, b, value, type)
    local op, x, test = operation_on(type), other(site, type), condition(site)
    return (
      b:for_range(site.m:constant("u32", math.random(0, 1)), small(site), function(i, carried)
        local function step() return b:emit(op, type, carried, i.type == type and pick { i, x } or x) end
        if math.random(2) == 1 then return step() end
        return (b:if_else(pick { test, b:expr("IEqual(i, 1)", { i = i }) }, step, function() return carried end))
      end, value)
    )
  end,
  function(site, b, value, type)
    local array = site.m:type("array<%1, 4>", type)
    local variable = site.m:add_variable { type = array, fn = math.random(3) > 1 and site.inst.fn or nil }
    local function element()
      return b:OpAccessChain(site.m:type(("ptr<%s, %%1>"):format(variable.storage), type), variable, small(site))
    end
    b:store(variable, b:OpCompositeConstruct(array, value, other(site, type), value, other(site, type)))
    for _ = 1, math.random(0, 2) do
      b:store(element(), other(site, type))
    end
    return b:load(element())
  end,
  function(site, b, value, type)
    local vector, op = site.m:type("vec3<%1>", type), operation_on(type)
    local x = b:OpCompositeConstruct(vector, value, other(site, type), other(site, type))
    local y = b:OpVectorShuffle(vector, x, other(site, vector), math.random(0, 5), math.random(0, 5), math.random(0, 5))
    local lanes = b:emit(op, vector, x, b:OpCompositeInsert(vector, other(site, type), y, math.random(0, 2)))
    return b:emit(op, type, b:OpCompositeExtract(type, lanes, math.random(0, 2)), b:OpCompositeExtract(type, lanes, 1))
  end,
  function(site, b, value, type)
    local m, op, test = site.m, operation_on(type), condition(site)
    local variable, x = m:add_variable { type = type, fn = site.inst.fn }, other(site, type)
    local fn = m:add_function(nil, "fn<%1, %2, %1, bool>", type, variable.type)
    local parameter = fn:parameters()
    local pointer, argument, flag = parameter(), parameter(), parameter()
    local inner = m:builder { append = fn:add_block() }
    inner:if_else(flag, function() inner:OpReturnValue(pick { argument, inner:load(pointer) }) end)
    inner:store(pointer, inner:emit(op, type, inner:load(pointer), argument))
    inner:OpReturnValue(argument)
    b:store(variable, value)
    local first = b:OpFunctionCall(type, fn, variable, x, test)
    return b:emit(op, type, b:OpFunctionCall(type, fn, variable, first, condition(site)), b:load(variable))
  end,
}

---@type (fun(site: fuzz.Site, b: spvopt.Builder, inst: spvopt.Instruction))[]
local STATEMENTS = {
  function(_, _, inst) inst.op = pick(ALIKE[inst.op]) end,
  function(site, b)
    local pointer = assert(find(site, is_writable))
    b:store(pointer, other(site, pointer.type.element))
  end,
  function(site, b, inst)
    if inst.op == "OpStore" or ALIKE[inst.op] then b:guard(inst, condition(site)) end
  end,
  function(site, b, inst)
    if inst.op == "OpStore" then b:for_range(site.m:constant("u32", 0), small(site), function() b:insert(inst) end) end
  end,
  function(site, b, inst)
    local loop, type = site.at.block.loop, inst.fn.type
    if loop and loop.continue:dominates(site.at.block) then return end
    local exit = loop and pick { loop.merge, loop.continue, false }
    if exit and exit:instructions "OpPhi"() then return end
    local result = type.kind ~= "void" and other(site, type)
    b:if_else(condition(site), function()
      if exit then
        b:OpBranch(exit)
      elseif result then
        b:OpReturnValue(result)
      else
        b:OpReturn()
      end
    end)
  end,
  function(site) assert(site.at.block.loop.header:instructions "OpLoopMerge"())[3] = "Unroll" end,
}

---@param inst spvopt.Instruction
local function edit(inst)
  local i = math.random(#inst)
  local value, at = inst[i], inst.op == "OpPhi" and inst[i + 1].terminator or inst
  local site = { inst = inst, i = i, value = value, at = at, m = inst.module, b = inst.module:builder { before = at } }
  if math.random(3) == 1 then return pick(STATEMENTS)(site, site.b, at) end
  if value.storage then
    inst[i] = is_writable(value) and find(site, function(pointer) return pointer.type == value.type end) or value
  elseif is_data(value.type) and inst.op ~= "OpAccessChain" and inst.op ~= "OpPhi" then
    inst[i] = pick(VALUES)(site, site.b, value, value.type)
  elseif inst.op == "OpPhi" then
    inst[i] = other(site, value.type)
  end
end

---Makes up to `count` edits, half of them close together. One that does not fit its place is given up.
---@param m spvopt.Module
---@param count integer
function M.scramble(m, count)
  local all = {}
  for inst in m:instructions(FREE) do
    all[#all + 1] = inst
  end
  local centre = math.random(math.max(#all, 1))
  for _ = 1, count do
    local inst = math.random(2) == 1 and pick(all) or all[centre + math.random(-6, 6)]
    if inst and inst.block then pcall(edit, inst) end
  end
end

return M
