-- Random compute shaders with little arithmetic and much control flow, in shapes that no one front end emits: bare
-- conditionals, wrappers, dead merge blocks, fall-through, and calls in continue constructs.
local support = require "spec.support"

local INVOCATIONS, WORDS = 32, 3

local Writer = {}
Writer.__index = Writer

function Writer:random(n)
  self.state = (self.state * 6364136223846793005 + 1442695040888963407) & math.maxinteger
  return (self.state >> 31) % n + 1
end

function Writer:pick(list) return list[self:random(#list)] end
function Writer:line(format, ...) table.insert(self.lines, format:format(...)) end
function Writer:label(name) self:line("%s = OpLabel", name) end

function Writer:id()
  self.ids = self.ids + 1
  return "%n" .. self.ids
end

function Writer:value(format, ...)
  local id = self:id()
  self:line("%s = " .. format, id, ...)
  return id
end

function Writer:local_variable(type)
  local id = self:id()
  table.insert(self.variables, ("%s = OpVariable %%ptr_Function_%s Function %%null_%s"):format(id, type, type))
  return id
end

function Writer:load(variable) return self:value("OpLoad %%uint %s", variable or self:pick(self.numbers)) end
function Writer:constant() return "%uint_" .. self:random(5) end
function Writer:operand() return self:random(3) == 1 and self:constant() or self:load() end

function Writer:expression()
  if self:random(4) == 1 then return self:operand() end
  return self:value("%s %%uint %s %s", self:pick { "OpIAdd", "OpIMul", "OpBitwiseXor" }, self:load(), self:operand())
end

function Writer:condition()
  local kind = self:random(12)
  if kind == 1 then return self:pick { "%true", "%false" } end
  if kind <= 4 then return self:value("OpLoad %%bool %s", self.flag) end
  if kind == 5 then return self:value("OpLogicalNot %%bool %s", self:condition()) end
  if kind == 6 then return self:value("OpIEqual %%bool %s %s", self:load(), self:constant()) end
  local bit = self:value("OpBitwiseAnd %%uint %s %%uint_%d", self:load(), 1 << self:random(3))
  return self:value("OpINotEqual %%bool %s %%uint_0", bit)
end

function Writer:branch(condition, a, b)
  if self:random(2) == 1 then
    a, b = b, a
  end
  self:line("OpBranchConditional %s %s %s", condition, a, b)
end

function Writer:output(word)
  return self:value("OpAccessChain %%ptr_StorageBuffer_uint %%out %%uint_0 %s %%uint_%d", self.invocation, word)
end

local function within(scope, changes)
  changes.depth = scope.depth + 1
  return setmetatable(changes, { __index = scope })
end

local statements = {}

function statements.assign(w) w:line("OpStore %s %s", w:pick(w.numbers), w:expression()) end
function statements.set_flag(w) w:line("OpStore %s %s", w.flag, w:pick { "%true", "%false", w:condition() }) end
function statements.store(w) w:line("OpStore %s %s", w:output(w:random(WORDS - 1)), w:operand()) end

function statements.call(w)
  if #w.callees == 0 then return end
  local result = w:value("OpFunctionCall %%uint %s %s %s", w:pick(w.callees), w:operand(), w.invocation)
  w:line("OpStore %s %s", w:pick(w.numbers), result)
end

function statements.bare_exit(w, scope)
  local exit, rest = scope[w:pick { "if_end", "break_to", "continue_to" }], w:id()
  if not exit then return end
  w:branch(w:condition(), exit, rest)
  w:label(rest)
end

function statements.selection(w, scope)
  local yes, merge = w:id(), w:id()
  local no, condition = w:random(2) == 1 and w:id() or merge, w:condition()
  w:line("OpSelectionMerge %s None", merge)
  w:branch(condition, yes, no)
  w:arm(yes, within(scope, { if_end = merge }), merge)
  if no ~= merge then w:arm(no, within(scope, { if_end = merge }), merge) end
  w:label(merge)
end

function statements.switch(w, scope)
  local merge, arms, list = w:id(), {}, ""
  for i = 1, w:random(4) - 1 do
    arms[i] = w:id()
    list = ("%s %d %s"):format(list, i, arms[i])
  end
  local default = (#arms == 0 or w:random(2) == 1) and w:id() or merge
  local selector = w:random(5) == 1 and w:constant() or w:value("OpBitwiseAnd %%uint %s %%uint_3", w:load())
  w:line("OpSelectionMerge %s None\nOpSwitch %s %s%s", merge, selector, default, list)
  local inner = within(scope, { if_end = false, break_to = merge })
  for i, arm in ipairs(arms) do
    w:arm(arm, inner, w:random(4) == 1 and arms[i + 1] or merge)
  end
  if default ~= merge then w:arm(default, inner, merge) end
  w:label(merge)
end

local function open_loop(w)
  local loop = { header = w:id(), body = w:id(), continue = w:id(), merge = w:id() }
  w:line("OpBranch %s", loop.header)
  w:label(loop.header)
  return loop
end

local function loop_scope(scope, loop, continues)
  return within(scope, { if_end = false, break_to = loop.merge, continue_to = continues and loop.continue })
end

function statements.one_trip(w, scope)
  local loop, tests = open_loop(w), w:random(2) == 1
  w:line("OpLoopMerge %s %s None\nOpBranch %s", loop.merge, loop.continue, loop.body)
  w:arm(loop.body, loop_scope(scope, loop, tests), tests and loop.continue or loop.merge)
  w:label(loop.continue)
  if w:random(3) == 1 then statements.assign(w) end
  w:line(tests and "OpBranchConditional %%false %s %s" or "OpBranch %s", loop.header, loop.merge)
  w:label(loop.merge)
end

function statements.loop(w, scope)
  local counter, tests_first = w:local_variable "uint", w:random(2) == 1
  w:line("OpStore %s %%uint_0", counter)
  local loop = open_loop(w)
  local count = w:load(counter)
  w:line("OpStore %s %s", counter, w:value("OpIAdd %%uint %s %%uint_1", count))
  local again = w:value("OpULessThan %%bool %s %%uint_2", count)
  if w:random(6) == 1 then statements.call(w) end
  w:line("OpLoopMerge %s %s None", loop.merge, loop.continue)
  if tests_first then
    w:line("OpBranchConditional %s %s %s", again, loop.body, loop.merge)
  else
    w:line("OpBranch %s", loop.body)
  end
  w:arm(loop.body, loop_scope(scope, loop, true), loop.continue)
  w:label(loop.continue)
  local sealed = within(scope, { if_end = false, break_to = false, continue_to = false, returns = false })
  if w:random(3) == 1 then w:statement(sealed) end
  if tests_first then
    w:line("OpBranch %s", loop.header)
  else
    w:line("OpBranchConditional %s %s %s", again, loop.header, loop.merge)
  end
  w:label(loop.merge)
end

local SIMPLE = { "assign", "assign", "assign", "set_flag", "set_flag", "store", "call", "bare_exit" }
local COMPOUND = { "selection", "selection", "selection", "selection", "switch", "one_trip", "loop" }

function Writer:statement(scope)
  statements[self:pick(self:random(5) > scope.depth + 1 and COMPOUND or SIMPLE)](self, scope)
end

function Writer:return_value() self:line("OpReturnValue %s", self:expression()) end

function Writer:arm(label, scope, onward)
  self:label(label)
  for _ = 2, self:random(3) do
    self:statement(scope)
  end
  local ending = self:pick { "break_to", "continue_to", "returns", "", "", "", "", "" }
  if ending == "returns" and scope.returns then return self:return_value() end
  self:line("OpBranch %s", ending ~= "returns" and scope[ending] or onward)
end

function Writer:function_text()
  local name, x = self:id(), self:id()
  self.lines, self.variables, self.invocation = {}, {}, self:id()
  self.numbers, self.flag = { self:local_variable "uint", self:local_variable "uint" }, self:local_variable "bool"
  self:line("OpStore %s %s", self.numbers[1], x)
  self:line("OpStore %s %s", self.numbers[2], self.invocation)
  for _ = 1, self:random(4) do
    self:statement { depth = 0, returns = true }
  end
  self:line(
    "OpReturnValue %s",
    self:value("OpISub %%uint %s %s", self:load(self.numbers[1]), self:load(self.numbers[2]))
  )
  table.insert(self.callees, name)
  local opening = "%s = OpFunction %%uint None %%step\n%s = OpFunctionParameter %%uint\n"
    .. "%s = OpFunctionParameter %%uint\n%s = OpLabel\n"
  return opening:format(name, x, self.invocation, self:id())
    .. table.concat(self.variables, "\n")
    .. "\n"
    .. table.concat(self.lines, "\n")
    .. "\nOpFunctionEnd\n"
end

local MAIN = [[
      %id = OpLoad %uint %index
    %slot = OpAccessChain %ptr_StorageBuffer_uint %out %uint_0 %id %uint_0
    %seed = OpIMul %uint %id %uint_77
   %input = OpShiftRightLogical %uint %seed %uint_3
   %first = OpFunctionCall %uint $last %input %id
  %second = OpFunctionCall %uint $other %first %id
     %sum = OpIAdd %uint %first %second
            OpStore %slot %sum
            OpReturn]]

--- The module for a seed.
return function(seed)
  local w, functions = setmetatable({ state = seed, ids = 0, callees = {} }, Writer), ""
  for _ = 1, w:random(4) do
    functions = functions .. w:function_text()
  end
  return support.shader(MAIN, {
    last = w.callees[#w.callees],
    other = w:pick(w.callees),
    functions = functions,
    version = "1.3",
    modes = ("OpExecutionMode %%main LocalSize %d 1 1"):format(INVOCATIONS),
    globals = ([[
      %%step = OpTypeFunction %%uint %%uint %%uint
      %%row = OpTypeArray %%uint %%uint_%d
      %%rows = OpTypeArray %%row %%uint_%d
      %%block = OpTypeStruct %%rows
      %%out = OpVariable %%ptr_StorageBuffer_block StorageBuffer
      %%index = OpVariable %%ptr_Input_uint Input]]):format(WORDS, INVOCATIONS),
    decorations = ([[
      OpDecorate %%row ArrayStride 4
      OpDecorate %%rows ArrayStride %d
      OpDecorate %%block Block
      OpMemberDecorate %%block 0 Offset 0
      OpDecorate %%out DescriptorSet 0
      OpDecorate %%out Binding 0
      OpDecorate %%index BuiltIn LocalInvocationIndex]]):format(4 * WORDS),
  })
end
