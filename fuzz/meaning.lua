-- Looks for wrong results: edits real modules, optimizes each variant, and compares the two in the interpreter.
--
--     spvopt fuzz/meaning.lua -D modules=LIST -D findings=FOLDER [-D seconds=60] [-D seed=1]
local edits = require "edits"
local spv = require "spvopt"
local params, pick = ..., edits.pick

local PRESETS = { "-O", "-Os", "-O", "-Os", "--scalarize=load_store -O" }
local PASSES = {}
for name in
  ([[loop-unswitch loop-peeling loop-fission=2 loop-fusion=99 loop-unroll-partial=2 loop-invariant-code-motion loop-unroll
  merge-return inline-entry-points-exhaustive ssa-rewrite ccp if-conversion code-sink strength-reduction private-to-local
  scalar-replacement copy-propagate-arrays reduce-load-size vectorize outline vector-dce simplify forward-memory
  simplify-flow eliminate-dead-code-aggressive combine-access-chains pass-by-value trim-signatures scalarize merge-blocks
  eliminate-dead-branches eliminate-local-single-block merge-functions rotate-loops optimize-loops]]):gmatch "%S+"
do
  PASSES[#PASSES + 1] = "--" .. name
end
local VARIANTS, STEP_LIMIT = 20, 20000

---@param original spvopt.Module
---@return spvopt.Module?
local function variant_of(original)
  local m = original:clone()
  if math.random(3) == 1 then m:run(pick { "--ssa-rewrite", "--inline-entry-points-exhaustive", "-O" }) end
  edits.scramble(m, math.random(20))
  if m:verify() then return m end
  m:close()
end

---@param before spvopt.Module
---@param steps string
---@return string? # What is wrong.
local function fault_of(before, steps)
  local m <close> = before:clone()
  m:options { validate_after_all = true }
  local ok, problem = pcall(m.run, m, steps)
  if not ok then return tostring(problem):match ".*left the module invalid.*" end
  local same, difference = spv.compare(before, m, { seeds = 3, step_limit = STEP_LIMIT })
  return same == false and difference or nil
end

local paths, tried, faults = {}, 0, 0
for path in io.lines(params.modules) do
  paths[#paths + 1] = path
end
math.randomseed(tonumber(params.seed) or 1)
while os.clock() < (tonumber(params.seconds) or 60) do
  local accepted, original = pcall(spv.load, pick(paths))
  local runs = accepted
    and not original:options().before_legalization
    and spv.compare(original, original, { seeds = 1, step_limit = STEP_LIMIT })
  for _ = 1, runs and VARIANTS or 0 do
    local m <close> = variant_of(original)
    local steps = math.random(2) == 1 and pick(PRESETS) or ("%s %s %s"):format(pick(PASSES), pick(PASSES), pick(PASSES))
    local fault = m and fault_of(m, steps)
    tried = tried + (m and 1 or 0)
    if m and fault then
      faults = faults + 1
      local saved = ("%s/meaning-%s-%d.spv"):format(params.findings, params.seed or 1, faults)
      m:save(saved)
      io.stderr:write(("%s %s: %s\n"):format(steps, saved, fault:match "[^\n]*"))
    end
  end
end
print(("%d variants, %d faults"):format(tried, faults))
if faults > 0 then os.exit(1) end
