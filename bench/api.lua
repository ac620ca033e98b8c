-- Measures what scripts pay for walking and editing, and prints Markdown tables.
--
--     spvopt bench/api.lua [-D module=large.spv]
--
-- Each figure is CPU time, the least of three runs, each on a fresh copy of the module and so with no handles yet.
local spv = require "spvopt"
local params = ...
local RUNS = 3

---A function of `size` additions, in loops of 50 or in one block.
local function generate(size, with_loops)
  local m = spv.new {}
  local fn = m:add_function("f", "fn<u32, u32, bool>")
  fn:decorate("LinkageAttributes", "f", "Export")
  local b, x = m:builder { append = fn:add_block() }, fn:parameters()()
  local function additions(_, sum)
    for _ = 1, 50 do
      sum = b:OpIAdd("u32", sum, x)
    end
    return sum
  end
  local sum = x
  for _ = 1, size // 50 do
    sum = with_loops and b:for_range(0, 4, additions, sum) or additions(nil, sum)
  end
  b:OpReturnValue(sum)
  return m
end

local function least_time(module, work, copies)
  local least = math.huge
  for _ = 1, RUNS do
    local list = {}
    for i = 1, copies or 1 do
      list[i] = module:clone()
    end
    collectgarbage()
    local start = os.clock()
    for _, m in ipairs(list) do
      work(m)
    end
    least = math.min(least, os.clock() - start)
    for _, m in ipairs(list) do
      m:close()
    end
  end
  return least
end

local function walk(m)
  local count, last = 0, nil
  for inst in m:instructions() do
    count, last = count + 1, inst.op
    for i = 1, #inst do
      last = inst[i]
    end
  end
  return count, last
end

local large = params.module and spv.load(params.module) or generate(50000, true)
local count = walk(large:clone())
print(("| Walk of %d instructions | ns each |\n| --- | --- |"):format(count))
print(("| Reading each opcode and operand | %.0f |"):format(least_time(large, walk) / count * 1e9))
print(
  ("| Skipped by a filter | %.1f |"):format(least_time(large, function(m) m:instructions "OpNop"() end) / count * 1e9)
)

local function ask(inst)
  local block = inst.block
  return block.loop, block.idom, inst.fn.entry:dominates(block)
end

local function replace(m, inst) inst:replace(m:builder({ before = inst }):OpISub(inst.type, inst[1], inst[2])) end
local function guard(m, inst, condition) m:builder({ before = inst }):guard(inst, condition) end

local function at_each_addition(edit, asks)
  return function(m)
    local condition = m:constant("bool", true)
    for inst in m:instructions "OpIAdd" do
      if asks then ask(inst) end
      edit(m, inst, condition)
    end
    assert(m:verify())
  end
end

local SMALL, HUGE = 200, 50000
print(("\n| Edit, with the final verification | Shape | µs each, among %d | among %d |"):format(SMALL, HUGE))
print "| --- | --- | --- | --- |"
for _, edit in ipairs {
  { "Build and replace", replace },
  { "The same, asking for dominators and loop first", replace, true },
  { "Put under an `if`", guard },
  { "The same, asking for dominators and loop first", guard, true },
} do
  for _, with_loops in ipairs { false, true } do
    local work, times = at_each_addition(edit[2], edit[3]), {}
    for i, size in ipairs { SMALL, HUGE } do
      times[i] = least_time(generate(size, with_loops), work, HUGE // size) / HUGE * 1e6
    end
    print(("| %s | %s | %.2f | %.2f |"):format(edit[1], with_loops and "loops" or "one block", times[1], times[2]))
  end
end
