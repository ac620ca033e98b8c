-- Measures what a user's rules cost, and prints a Markdown table.
--
--     spvopt bench/rules.lua -D module=large.spv
--
-- Each figure is CPU time, the least of several runs, each on a fresh copy of the module.
local spv = require "spvopt"
local params = ...
local RUNS, COUNT = 15, 500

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

---@param steps spvopt.Step[]
---@return number[] seconds for each; they take turns, so that a busy spell slows them alike
local function least_times(steps)
  local least = {}
  for _ = 1, RUNS do
    for i, step in ipairs(steps) do
      local m <close> = module:clone()
      local start = os.clock()
      m:run(step)
      least[i] = math.min(least[i] or math.huge, os.clock() - start)
    end
  end
  return least
end

print(("| %d rules that never match, told apart by | Compiling | `-O` | `-O` with them | Added |"):format(COUNT))
print "| --- | --- | --- | --- | --- |"
for _, kind in ipairs(KINDS) do
  local list = {}
  for i = 1, COUNT do
    list[i] = kind[2](i, OPS[i % #OPS + 1])
  end
  local start = os.clock()
  local rules = spv.rules(list)
  local compiling = os.clock() - start
  local plain, with_rules = table.unpack(least_times { spv.preset "O", spv.preset("O", { rules = rules }) })
  local row = "| %s | %.1f ms | %.1f ms | %.1f ms | %.1f%% |"
  print(row:format(kind[1], 1e3 * compiling, 1e3 * plain, 1e3 * with_rules, 100 * (with_rules / plain - 1)))
end
