-- What each fuzz target does with an input. Refusing it is fine; an error that leaves a target is a finding.
local spv = require "spvopt"
local name, starve = ...

local EMPTY = "OpCapability Shader OpCapability Linkage OpMemoryModel Logical GLSL450"

-- For the passes that need one.
local ARGUMENTS = {
  ["convert-to-sampled-image"] = "'0:0 0:1'",
  ["eliminate-dead-output-stores"] = "0",
  ["loop-fission"] = "2",
  ["loop-fusion"] = "99",
  ["loop-unroll-partial"] = "2",
  ["modify-maximal-reconvergence"] = "add",
  ["set-spec-const-default-value"] = "0:2",
  ["struct-packing"] = "UBO:std140",
  ["switch-descriptorset"] = "0:1",
}

---The interpreter, on a short leash.
---@param m spvopt.Module
local function interpret(m) spv.compare(m, m, { seeds = 1, step_limit = 2000 }) end

local PRESETS = { "-O", "-Os", "-O", "-Os", "--legalize-hlsl", "--fast-math -Os", "--specialize", interpret }

local passes = { "--scalarize=load_store" }
for _, pass in ipairs(spv.passes) do
  local argument = pass.usage:find "^[^[]" and assert(ARGUMENTS[pass.name], pass.name)
  passes[#passes + 1] = "--" .. pass.name .. (argument and "=" .. argument or "")
end

---A third of all choices are a preset, and the rest are one pass or a few.
---@param seed integer
---@return spvopt.Step[]
local function choose_steps(seed)
  math.randomseed(seed)
  local steps = {}
  for i = 1, ({ 0, 0, 1, 1, 2, 4 })[math.random(6)] do
    steps[i] = passes[math.random(#passes)]
  end
  return steps[1] and steps or { PRESETS[math.random(#PRESETS)] }
end

---@param data string
---@return spvopt.Module?
local function parse(data)
  local accepted, m = pcall(spv.parse, data)
  return accepted and m or nil
end

---@param data string
---@param what string
local function must_parse(data, what)
  local accepted, m = pcall(spv.parse, data)
  if not accepted then error(("%s is refused: %s"):format(what, m), 0) end
  m:close()
end

---Whatever is accepted can be written, in both forms, and read again.
---@param data string
local function round_trip(data)
  local m <close> = parse(data)
  if not m then return end
  local written, binary = pcall(m.binary, m)
  if not written then return end
  must_parse(binary, "our binary")
  must_parse(m:text(), "our assembly")
end

---@type table<string, fun(data: string)>
local targets = { reader = round_trip, assembler = round_trip }

function targets.optimizer(data)
  local m <close> = #data >= 12 and parse(data) or nil
  if not m then return end
  local names, is_legal = "", not m:options().before_legalization
  for _, step in ipairs(choose_steps(string.unpack("<I4", data, 9) + #data)) do
    local step_name = step == interpret and "the interpreter" or step
    names = ("%s %s"):format(names, step_name)
    if os.getenv "FUZZ_VERBOSE" then io.stderr:write("running ", step_name, "\n") end
    if not pcall(m.run, m, step) then return end
  end
  local written, binary = pcall(m.binary, m)
  if written and is_legal then must_parse(binary, "the output of" .. names) end
end

function targets.types(data)
  local m <close> = spv.parse(EMPTY)
  if pcall(m.type, m, data, m:type "f32") then must_parse(m:binary(), "the module") end
end

local subject = spv.load "fuzz/seeds/modules/arithmetic.spvasm"

function targets.rules(data)
  local compiled, rules = pcall(spv.rules, { data })
  if not compiled then return end
  local m <close> = subject:clone()
  if pcall(m.run, m, rules) then pcall(m.binary, m) end
  -- Checking tries the rule at many types, which takes a thousand times as long.
  math.randomseed((("<i8"):unpack(data:sub(-8) .. ("\0"):rep(8))), #data)
  if math.random(500) == 1 then pcall(rules.check, rules) end
end

---Lets each allocation in turn be the first to fail. That must give an error, or else the right result.
---@param data string
---@param step spvopt.Step
local function starve_step(data, step)
  local function work()
    local m <close> = spv.parse(data)
    m:run(step)
    local copy <close> = m:clone()
    return copy:text() .. copy:binary()
  end
  local expected = work()
  for count = 0, math.maxinteger do
    local ran_out, succeeded, result = starve(count, work)
    if succeeded then assert(result == expected, "the result differs after a failed allocation") end
    assert(succeeded or result:find "memory", result)
    if not ran_out then return print(("%d allocations failed in turn"):format(count)) end
  end
end

function targets.allocations(data)
  local function user_rule(m) m:run(spv.rules { "UDiv(x, #c) if pow2(c) => ShiftRightLogical(x, log2(c))" }) end
  for _, step in ipairs { "-O", "-Os", "--legalize-hlsl", interpret, user_rule } do
    starve_step(data, step)
  end
end

return (assert(targets[name], "FUZZ_TARGET must name a target in fuzz/targets.lua"))
