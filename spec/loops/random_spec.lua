local programs = require "spec.flow.programs"
local shaders = require "spec.loops.shaders"
local support = require "spec.support"

local PASSES = {
  "--loop-unroll",
  "--loop-unroll-partial=2",
  "--optimize-loops",
  "--loop-invariant-code-motion",
  "--loop-unswitch",
  "--loop-peeling",
  "--loop-fission=1",
  "--loop-fusion=100",
  "--code-sink",
  "--pass-by-value --trim-signatures --merge-functions",
  "--outline",
  "--merge-blocks",
  "--simplify --simplify-flow",
}

local function pick(list) return list[math.random(#list)] end

local function survives_passes(m, seed)
  for merge in m:instructions "OpLoopMerge" do
    merge[3] = pick { "Unroll", "None" }
  end
  local steps = { "--promote-locals" }
  for i = 2, 7 do
    steps[i] = pick(PASSES)
  end
  support.survives(m, steps, seed)
end

local function place() return pick { "a", "b", "c" } .. pick { "[i]", "[i]", "[i + 1]", "[2 * i]", "[9 - i]", "[3]" } end

local function statement()
  local work = pick { place() .. " = " .. place() .. " + i;", place() .. " = i;", "x = x * 3 + " .. place() .. ";" }
  if math.random(3) > 1 then return work end
  local test = pick { "i < 2", "i == 7", "(mode & 1) == 0", place() .. " < 0" }
  return ("if (%s) %s"):format(test, pick { work, work, work, "break;", "continue;" })
end

describe("loops under passes in any order", function()
  it("keep their results amid random control flow", function()
    for seed = 1, 100 do
      math.randomseed(seed)
      local m <close> = (seed % 3 == 0 and programs.kernel or programs.shader)(seed)
      survives_passes(m, seed)
    end
  end)

  it("keep their results over random array accesses", function()
    for seed = 1, 6 do
      math.randomseed(seed)
      local text = ""
      for _ = 1, 8 do
        text = text .. ("for (int i = 0; i < 8; i++) { %s %s }\n"):format(statement(), statement())
      end
      local source <close> = shaders.compile(text)
      for _ = 1, 10 do
        local m <close> = source:clone()
        survives_passes(m, seed)
      end
    end
  end)
end)
