-- Measures what a user's rules cost, and prints a Markdown table.
--
--     spvopt bench/rules.lua -D module=large.spv
--
-- Each figure is CPU time, the least of several runs, each on a fresh copy of the module.
local spv = require "spvopt"
local params = ...
local RUNS, COUNT = 7, 500

local module = spv.load(params.module or error "name a large module with -D module=PATH")
local OPS = { "FAdd", "FMul", "FSub", "IAdd", "IMul", "ISub", "BitwiseAnd", "FDiv" }

-- Each has common opcodes at its root, and differs from real code only further down.
local KINDS = {
  { "A number", function(i, op) return ("%s(x, %d) => x"):format(op, 700001 + i) end },
  { "A nested number", function(i, op) return ("%s(%s(x, y), %d) => x"):format(op, op, 700001 + i) end },
  { "A guard, `c == N`", function(i, op) return ("%s(x, #c) if c == %d => x"):format(op, 700001 + i) end },
  { "A guard, `c + 1 == N`", function(i, op) return ("%s(x, #c) if c + 1 == %d => x"):format(op, 700001 + i) end },
  {
    "A nested opcode",
    function(i, op)
      return ("%s(x, GLSL.Asinh(%s(y, %s(z, w)))) => x"):format(op, OPS[i // 8 % 8 + 1], OPS[i // 64 + 1])
    end,
  },
}

local function timed(work, ...)
  local start = os.clock()
  local result = work(...)
  return os.clock() - start, result
end

local function time_preset(rules)
  local m <close> = module:clone()
  return (timed(m.run, m, spv.preset("O", { rules = rules })))
end

---The runs take turns, so that a busy spell slows them alike. A set remembers the constants that it has refused, so each
---run compiles its own.
---@param list string[]
---@return number compiling, number plain, number with_rules
local function least_times(list)
  local compiling, plain, with_rules = math.huge, math.huge, math.huge
  for _ = 1, RUNS do
    local seconds, rules = timed(spv.rules, list)
    collectgarbage()
    compiling, plain = math.min(compiling, seconds), math.min(plain, time_preset(nil))
    with_rules = math.min(with_rules, time_preset(rules))
  end
  return compiling, plain, with_rules
end

print(("| %d rules that never match, told apart by | Compiling | `-O` | `-O` with them | Added |"):format(COUNT))
print "| --- | --- | --- | --- | --- |"
for _, kind in ipairs(KINDS) do
  local list = {}
  for i = 1, COUNT do
    list[i] = kind[2](i, OPS[i % #OPS + 1])
  end
  local compiling, plain, with_rules = least_times(list)
  local row = "| %s | %.1f ms | %.1f ms | %.1f ms | %.1f%% |"
  print(row:format(kind[1], 1e3 * compiling, 1e3 * plain, 1e3 * with_rules, 100 * (with_rules / plain - 1)))
end
