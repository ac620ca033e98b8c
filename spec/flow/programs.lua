-- Random compute shaders with little arithmetic and much control flow, in shapes that no one front end emits: bare
-- conditionals, wrappers, dead merge blocks, fall-through, and calls in continue constructs. And irreducible kernels.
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

function Writer:selector()
  local kind = self:random(6)
  if kind == 1 then return self:constant() end
  if kind == 2 then return self:load() end
  if kind == 3 then
    return self:value("OpSelect %%uint %s %s %s", self:condition(), self:constant(), self:constant())
  end
  return self:value("OpBitwiseAnd %%uint %s %%uint_3", self:load())
end

function Writer:branch(condition, a, b)
  if self:random(2) == 1 then
    a, b = b, a
  end
  self:line("OpBranchConditional %s %s %s", condition, a, b)
end

function Writer:output(word)
  return self:value("OpAccessChain %%ptr_%s_uint %%out %%uint_0 %s %%uint_%d", self.storage, self.invocation, word)
end

local function within(scope, changes)
  changes.depth = scope.depth + 1
  return setmetatable(changes, { __index = scope })
end

local statements = {}

function statements.assign(w) w:line("OpStore %s %s", w:pick(w.numbers), w:expression()) end
function statements.set_flag(w) w:line("OpStore %s %s", w.flag, w:pick { "%true", "%false", w:condition() }) end
function statements.store(w) w:line("OpStore %s %s", w:output(w:random(WORDS - 1)), w:operand()) end

function statements.pair(w)
  local pair, member = w:value("OpLoad %%pair %s", w.pair), w:random(2) - 1
  local kind = w:random(4)
  if kind == 1 then
    w:line("OpStore %s %s", w.pair, w:value("OpCompositeConstruct %%pair %s %s", w:operand(), w:operand()))
  elseif kind == 2 then
    w:line("OpStore %s %s", w.pair, w:value("OpCompositeInsert %%pair %s %s %d", w:operand(), pair, member))
  else
    w:line("OpStore %s %s", w:pick(w.numbers), w:value("OpCompositeExtract %%uint %s %d", pair, member))
  end
end

function statements.call(w)
  if #w.callees == 0 then return end
  local callee = w:pick(w.callees)
  local result = w:value("OpFunctionCall %%%s %s %s %s", callee.returns, callee.name, w:operand(), w.invocation)
  if callee.returns == "uint" then w:line("OpStore %s %s", w:pick(w.numbers), result) end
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

function statements.ladder(w, scope, selector)
  selector = selector or w:selector()
  local yes, no, merge = w:id(), w:id(), w:id()
  local test = w:value("OpIEqual %%bool %s %s", selector, w:constant())
  w:line("OpSelectionMerge %s None\nOpBranchConditional %s %s %s", merge, test, yes, no)
  local inner = within(scope, { if_end = merge })
  w:arm(yes, inner, merge)
  if w:random(3) == 1 then
    w:arm(no, inner, merge)
  else
    w:label(no)
    statements.ladder(w, inner, selector)
    w:line("OpBranch %s", merge)
  end
  w:label(merge)
end

function statements.switch(w, scope)
  local merge, arms, list = w:id(), {}, ""
  for i = 1, w:random(4) - 1 do
    arms[i] = w:id()
    list = ("%s %d %s"):format(list, i, arms[i])
  end
  local default = (#arms == 0 or w:random(2) == 1) and w:id() or merge
  local selector = w:selector()
  w:line("OpSelectionMerge %s None\nOpSwitch %s %s%s", merge, selector, default, list)
  local inner = within(scope, { if_end = false, break_to = merge })
  for i, arm in ipairs(arms) do
    w:arm(arm, inner, w:random(4) == 1 and arms[i + 1] or merge)
  end
  if default ~= merge then w:arm(default, inner, merge) end
  w:label(merge)
end

--- A condition that is false every `period`th time.
function Writer:count_trip(counter, period)
  local count = self:value("OpIAdd %%uint %s %%uint_1", self:load(counter))
  self:line("OpStore %s %s", counter, count)
  return self:value("OpINotEqual %%bool %s %%uint_0", self:value("OpUMod %%uint %s %%uint_%d", count, period))
end

local function open_loop(w)
  local loop = { header = w:id(), body = w:id(), continue = w:id(), merge = w:id() }
  local empty_block = w:random(2) == 1 and w.lines[#w.lines]:match "^(%S+) = OpLabel$"
  if empty_block then
    loop.header = empty_block
  else
    w:line("OpBranch %s", loop.header)
    w:label(loop.header)
  end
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
  local loop = open_loop(w)
  local again = w:count_trip(counter, 3)
  if w:random(6) == 1 then statements.call(w) end
  local sealed = within(scope, { if_end = false, break_to = false, continue_to = false, returns = false })
  if w:random(6) == 1 then
    w:line("OpLoopMerge %s %s None", loop.merge, loop.header)
    w:line("OpBranchConditional %s %s %s", again, loop.header, loop.merge)
    return w:label(loop.merge)
  end
  w:line("OpLoopMerge %s %s None", loop.merge, loop.continue)
  if tests_first then
    w:line("OpBranchConditional %s %s %s", again, loop.body, loop.merge)
  else
    w:line("OpBranch %s", loop.body)
  end
  w:arm(loop.body, loop_scope(scope, loop, true), loop.continue)
  w:label(loop.continue)
  if w:random(2) == 1 then w:pick { w.statement, statements.selection }(w, sealed) end
  if tests_first and w:random(2) == 1 then
    again, tests_first = w:condition(), false
  end
  if tests_first then
    w:line("OpBranch %s", loop.header)
  else
    w:line("OpBranchConditional %s %s %s", again, loop.header, loop.merge)
  end
  w:label(loop.merge)
end

local SIMPLE = { "assign", "assign", "assign", "set_flag", "set_flag", "store", "pair", "pair", "call", "bare_exit" }
local COMPOUND = { "selection", "selection", "selection", "selection", "ladder", "switch", "one_trip", "loop" }

function Writer:statement(scope)
  statements[self:pick(self:random(5) > scope.depth + 1 and COMPOUND or SIMPLE)](self, scope)
end

function Writer:return_value()
  if self.returns == "void" then return self:line "OpReturn" end
  self:line("OpReturnValue %s", self:expression())
end

function Writer:arm(label, scope, onward)
  self:label(label)
  for _ = 2, self:random(3) do
    self:statement(scope)
  end
  if self:random(2) == 1 then self:line("OpStore %s %s", self.flag, self:pick { "%true", "%false" }) end
  local ending = self:pick { "break_to", "continue_to", "returns", "", "", "", "", "" }
  if ending == "returns" and scope.returns then return self:return_value() end
  self:line("OpBranch %s", ending ~= "returns" and scope[ending] or onward)
end

function Writer:structured_body()
  for _ = 1, self:random(4) do
    self:statement { depth = 0, returns = true }
  end
end

--- Blocks that branch anywhere. Each edge that leads back uses up some fuel.
function Writer:tangled_body()
  local labels, fuel = {}, self:local_variable "uint"
  for i = 1, 2 + self:random(12) do
    labels[i] = self:id()
  end
  self:line("OpBranch %s", labels[1])
  for i = 1, #labels - 1 do
    local function ahead() return labels[math.min(#labels, i + self:random(3))] end
    self:label(labels[i])
    for _ = 2, self:random(3) do
      self:statement { depth = 5 }
    end
    local kind = self:random(10)
    if kind == 1 then
      self:return_value()
    elseif kind == 2 then
      local spent = self:value("OpIAdd %%uint %s %%uint_1", self:load(fuel))
      self:line("OpStore %s %s", fuel, spent)
      local again = self:value("OpULessThan %%bool %s %%uint_5", spent)
      self:line("OpBranchConditional %s %s %s", again, labels[self:random(i)], ahead())
    elseif kind == 3 then
      self:line("OpSwitch %s %s 1 %s 2 %s", self:selector(), ahead(), ahead(), ahead())
    elseif kind <= 6 then
      self:line("OpBranch %s", ahead())
    else
      self:branch(self:condition(), ahead(), ahead())
    end
  end
  self:label(labels[#labels])
end

local OPENING = [[
%s = OpFunction %%%s None %%%s_step
%s = OpFunctionParameter %%uint
%s = OpFunctionParameter %%uint
%s = OpLabel
]]

function Writer:function_text(returns)
  local name, x = self:id(), self:id()
  self.lines, self.variables, self.invocation, self.returns = {}, {}, self:id(), returns
  self.numbers, self.flag = { self:local_variable "uint", self:local_variable "uint" }, self:local_variable "bool"
  self.pair = self:local_variable "pair"
  self:line("OpStore %s %s", self.numbers[1], x)
  self:line("OpStore %s %s", self.numbers[2], self.invocation)
  self:body()
  if returns == "uint" then
    local a, b = self:load(self.numbers[1]), self:load(self.numbers[2])
    self:line("OpReturnValue %s", self:value("OpISub %%uint %s %s", a, b))
  else
    self:return_value()
  end
  table.insert(self.callees, { name = name, returns = returns })
  local opening = OPENING:format(name, returns, returns, x, self.invocation, self:id())
  return ("%s%s\n%s\nOpFunctionEnd\n"):format(
    opening,
    table.concat(self.variables, "\n"),
    table.concat(self.lines, "\n")
  )
end

local MAIN = [[
      %index = OpLoad %uint %id
       %slot = OpAccessChain %ptr_StorageBuffer_uint %out %uint_0 %index %uint_0
       %seed = OpIMul %uint %index %uint_77
      %input = OpShiftRightLogical %uint %seed %uint_3
     %result = OpFunctionCall %uint $last %input %index
               OpStore %slot %result
               OpReturn]]

local KERNEL = [[
             OpBranch %loop
     %loop = OpLabel
    %index = OpPhi %uint %uint_0 %entry %next %loop
   %digest = OpPhi %uint %uint_0 %entry %mixed %loop
    %input = OpIMul %uint %index %uint_77
   %result = OpFunctionCall %uint $last %input %index
     %slot = OpAccessChain %ptr_CrossWorkgroup_uint %out %uint_0 %index %uint_1
   %stored = OpLoad %uint %slot
   %scaled = OpIMul %uint %digest %uint_31
      %sum = OpIAdd %uint %scaled %result
    %mixed = OpBitwiseXor %uint %sum %stored
     %next = OpIAdd %uint %index %uint_1
     %more = OpULessThan %bool %next %uint_16
             OpBranchConditional %more %loop %exit
     %exit = OpLabel
             OpReturnValue %mixed]]

local TYPES = ([[
  %%uint_step = OpTypeFunction %%uint %%uint %%uint
  %%void_step = OpTypeFunction %%void %%uint %%uint
       %%pair = OpTypeStruct %%uint %%uint
        %%row = OpTypeArray %%uint %%uint_%d
       %%rows = OpTypeArray %%row %%uint_%d
      %%block = OpTypeStruct %%rows
]]):format(WORDS, INVOCATIONS)

--- The text of some functions, and the name of the last, which returns a number.
local function write_functions(seed, body, storage)
  local w, text = setmetatable({ state = seed, ids = 0, callees = {}, body = body, storage = storage }, Writer), ""
  for _ = 2, w:random(4) do
    text = text .. w:function_text(w:pick { "uint", "uint", "void" })
  end
  return text .. w:function_text "uint", w.callees[#w.callees].name
end

local programs = {}

function programs.shader(seed)
  local functions, last = write_functions(seed, Writer.structured_body, "StorageBuffer")
  return support.shader(MAIN, {
    last = last,
    functions = functions,
    extensions = seed % 2 == 0 and "SPV_KHR_maximal_reconvergence" or nil,
    modes = ("OpExecutionMode %%main LocalSize %d 1 1\n"):format(INVOCATIONS)
      .. (seed % 2 == 0 and "OpExecutionMode %main MaximallyReconvergesKHR" or ""),
    globals = TYPES .. [[
      %out = OpVariable %ptr_StorageBuffer_block StorageBuffer
       %id = OpVariable %ptr_Input_uint Input]],
    decorations = ([[
      OpDecorate %%row ArrayStride 4
      OpDecorate %%rows ArrayStride %d
      OpDecorate %%block Block
      OpMemberDecorate %%block 0 Offset 0
      OpDecorate %%out DescriptorSet 0
      OpDecorate %%out Binding 0
      OpDecorate %%id BuiltIn LocalInvocationIndex]]):format(4 * WORDS),
  })
end

--- Its exported function calls the random ones for each row of a table, and returns a digest of that.
function programs.kernel(seed)
  local functions, last = write_functions(seed, Writer.tangled_body, "CrossWorkgroup")
  return support.kernel(KERNEL, {
    last = last,
    functions = functions,
    params = "",
    returns = "%uint",
    globals = TYPES .. "%out = OpVariable %ptr_CrossWorkgroup_block CrossWorkgroup %null_block",
  })
end

return programs
