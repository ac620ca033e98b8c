-- Measures the interpreter, and hunts for miscompiles with it. Run it from the root of the checkout:
--
--     build/spvopt bench/checking.lua -D job=JOB [-D modules=FOLDER | -D seeds=N] [-D every=N] [-D from=N]
--
-- It takes compute, vertex and fragment shaders and kernels; -D stages=all takes the rest too.
--
-- Without a folder it makes random compute shaders. It lists each fault, and fails if there is one. The jobs:
--   judge     --check under -D step=FLAGS (-O): how much is judged, and how fast
--   shuffle   the same under passes in random order, verifying after each; -D order=N picks other orders
--   planted   how many one-instruction faults are caught; -D peer=COMMAND compares with a judge that takes two files
--             and exits with 1 on a difference
--   driver    results beside a Vulkan driver's, for shaders with 256 bytes of input at binding 0 and output at binding 1
package.path = "./?.lua;" .. package.path
local check = require "spvopt.check"
local core = require "spvopt.core"
local programs = require "spec.eval.programs"
local spv = require "spvopt"

local params = ...
local SCRATCH = os.tmpname()
local faults = 0

---@param format string With %s for each word, which is quoted.
---@return string output, integer status
local function shell(format, ...)
  local words = { ... }
  for i, word in ipairs(words) do
    words[i] = "'" .. word:gsub("'", [['\'']]) .. "'"
  end
  local pipe = assert(io.popen(format:format(table.unpack(words))))
  return pipe:read "a", select(3, pipe:close()) --[[@as integer]]
end

local function fault(name, text)
  faults = faults + 1
  print(("%s: %s"):format(name, text))
end

---@return fun(): spvopt.Module?, string, integer
local function modules()
  local paths = {}
  for path in (params.modules and shell("find %s -type f -name '*.spv' -print0", params.modules) or ""):gmatch "[^\0]+" do
    paths[#paths + 1] = path
  end
  table.sort(paths)
  return coroutine.wrap(function()
    for i = tonumber(params.from or 1), params.modules and #paths or tonumber(params.seeds or 100), tonumber(params.every or 1) do
      if not params.modules then
        core.write_file(SCRATCH .. ".comp", programs.shader(i))
        shell("glslangValidator -V --quiet %s -o %s", SCRATCH .. ".comp", SCRATCH .. ".spv")
      end
      local loaded, m = pcall(spv.load, paths[i] or (SCRATCH .. ".spv"))
      if loaded then
        coroutine.yield(m, paths[i] or ("seed " .. i), i)
        m:close()
      else
        print(("skipped: %s"):format(m))
      end
    end
  end)
end

local RUNS = { GLCompute = true, Vertex = true, Fragment = true, Kernel = true }

local function can_run(m)
  for entry in m:entry_points() do
    if RUNS[entry.model] or params.stages then return true end
  end
  return false
end

local function judge(step_for)
  local times, judged = {}, 0
  for m, name, i in modules() do
    if can_run(m) then
      local original <close> = m:clone()
      local step, start = step_for(m, i), os.clock()
      local ok, message = pcall(check.run, m, step)
      times[#times + 1] = os.clock() - start
      -- A module that the step leaves alone passes without being run, which says nothing of the interpreter.
      if ok and m:edits() == original:edits() then message = select(2, spv.compare(original, m)) end
      if not ok then fault(name, ("%s: %s"):format(step, message)) end
      if ok and message and params.verbose then print(("%s: %s"):format(name, message)) end
      if ok and not message then judged = judged + 1 end
    end
  end
  table.sort(times)
  print(("%d of %d modules judged, %d faults"):format(judged, #times, faults))
  local function share(part) return 1e3 * (times[math.ceil(#times * part)] or 0) end
  print(("CPU time: median %.1f ms, 90th percentile %.0f ms, most %.0f ms"):format(share(0.5), share(0.9), share(1)))
end

local jobs = {}

function jobs.judge()
  judge(function() return params.step or "-O" end)
end

function jobs.shuffle()
  judge(function(m, i)
    m:options { validate_after_all = true }
    return programs.passes(i + 1000000 * tonumber(params.order or 0))
  end)
end

function jobs.planted()
  local planted, ours, theirs, both = 0, 0, 0, 0
  for m, name, i in modules() do
    local text, line = programs.plant(m, i)
    local valid, faulty = pcall(spv.parse, can_run(m) and text or "")
    if valid then
      local we, they = spv.compare(m, faulty) == false, false
      if params.peer then
        m:save(SCRATCH .. ".a.spv")
        faulty:save(SCRATCH .. ".b.spv")
        they = select(2, shell(params.peer .. " %s %s", SCRATCH .. ".a.spv", SCRATCH .. ".b.spv")) == 1
      end
      if they and not we then print(("%s: missed %s"):format(name, line:match "%S.*")) end
      planted, ours = planted + 1, ours + (we and 1 or 0)
      theirs, both = theirs + (they and 1 or 0), both + (we and they and 1 or 0)
    end
  end
  print(("%d of %d planted faults caught"):format(ours, planted))
  if params.peer then print(("%d of the %d that the peer catches"):format(both, theirs)) end
end

function jobs.driver()
  local GROUPS, OUTPUT, count = 2, ("\0"):rep(4096), 0
  assert(select(2, shell("cc -O1 bench/dispatch.c -lvulkan -o %s", SCRATCH .. ".run")) == 0, "Vulkan is not installed")
  for m, name, i in modules() do
    math.randomseed(i)
    local input = ("x")
      :rep(64)
      :gsub("x", function() return ("<I4"):pack(math.random(0) >> math.random(1, 2) * 29 + 3) end)
    core.write_file(SCRATCH .. ".in", input)
    core.write_file(SCRATCH .. ".out", OUTPUT)
    m:save(SCRATCH .. ".a.spv")
    local theirs, status = shell(
      "%s %s %s %s %s && cat %s",
      SCRATCH .. ".run",
      SCRATCH .. ".a.spv",
      tostring(GROUPS),
      SCRATCH .. ".in",
      SCRATCH .. ".out",
      SCRATCH .. ".out"
    )
    local ours = m:execute({ groups = GROUPS, buffers = { [0] = input, [1] = OUTPUT } }).buffers[1]
    if status ~= 0 or theirs == OUTPUT then
      fault(name, "the driver wrote nothing")
    elseif ours ~= theirs then
      fault(name, "the driver's results differ")
    end
    count = count + 1
  end
  print(("%d of %d shaders agree with the driver in every byte"):format(count - faults, count))
end

io.stdout:setvbuf "line"
local job = params.job or "judge"
if not jobs[job] then require("spvopt.catalog").unknown("job", job, jobs) end
jobs[job]()
shell("rm -f %s %s.*", SCRATCH, SCRATCH)
if faults > 0 then error(("%d faults"):format(faults), 0) end
