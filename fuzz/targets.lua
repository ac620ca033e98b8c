-- What each fuzz target does with an input. Refusing it is fine; an error that leaves a target is a finding.
local spv = require "spvopt"
local name, starve = ...

local EMPTY = "OpCapability Shader OpCapability Linkage OpMemoryModel Logical GLSL450"

-- Presets are half of all choices, and the passes that need no argument are the rest.
local steps = {}
for _, pass in ipairs(spv.passes) do
  if not pass.usage or pass.usage:find "^%[" then
    steps[#steps + 1] = "--" .. pass.name
    steps[#steps + 1] = ({ "-O", "-Os", "-O", "--legalize-hlsl", "--fast-math -Os" })[#steps % 5 + 1]
  end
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
  local step = steps[(string.unpack("<I4", data, 9) + #data // 4) % #steps + 1]
  if os.getenv "FUZZ_VERBOSE" then io.stderr:write("running ", step, "\n") end
  if not pcall(m.run, m, step) then return end
  local written, binary = pcall(m.binary, m)
  if written then must_parse(binary, "the output of " .. step) end
end

function targets.types(data)
  local m <close> = spv.parse(EMPTY)
  if pcall(m.type, m, data, m:type "f32") then must_parse(m:binary(), "the module") end
end

local subject = assert(io.open "fuzz/seeds/modules/arithmetic.spvasm"):read "a"

function targets.rules(data)
  local m <close> = spv.parse(subject)
  local compiled, rules = pcall(spv.rules, { data })
  if compiled and pcall(m.run, m, rules) then pcall(m.binary, m) end
end

-- Lets each allocation in turn be the first to fail. That must give an error, or else the right result.
function targets.allocations(data)
  local function work()
    local m <close> = spv.parse(data)
    m:run "-O"
    local copy <close> = m:clone()
    return copy:text() .. copy:binary()
  end
  local accepted, expected = pcall(work)
  if not accepted then return end
  for count = 0, math.maxinteger do
    local ran_out, succeeded, result = starve(count, work)
    if succeeded then assert(result == expected, "the result differs after a failed allocation") end
    assert(succeeded or result:find "memory", result)
    if not ran_out then return end
  end
end

return (assert(targets[name], "FUZZ_TARGET must name a target in fuzz/targets.lua"))
