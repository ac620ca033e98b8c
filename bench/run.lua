-- Measures the command on a folder of modules, beside SPIRV-Tools where that is installed, and prints Markdown tables.
--
--     make bench MODULES=folder [TABLES="presets startup many specialize text passes growth"] [EVERY=n] [PLOT=file.svg]
--
-- CPU time is user plus system time of a whole process, the least of a few runs. spirv-opt does not validate.
local core = require "spvopt.core"
local plot = require "plot"
local spv = require "spvopt"

local params = ...
local LARGE, PEER = 100000, { "spirv-opt", "--skip-validation" }
local COMMAND, MEASURE, FLOOR =
  params.build .. "/spvopt", params.build .. "/bench/measure", params.build .. "/bench/floor"
local SCRATCH = params.build .. "/bench/scratch"
local OUT = SCRATCH .. "/out"

---Runs words, and lists of words, as a command. Returns what it prints.
local function shell(...)
  local line = ""
  for _, words in ipairs { ... } do
    for _, word in ipairs(type(words) == "table" and words or { words }) do
      line = ("%s '%s'"):format(line, (tostring(word):gsub("'", [['\'']])))
    end
  end
  local pipe <close> = assert(io.popen(line))
  return pipe:read "a"
end

---@return { cpu: number, wall: number, peak: number }? # Nil if the program fails or is not installed.
local function measure(runs, ...)
  local cpu, wall, peak = shell(MEASURE, runs, ...):match "(%S+) (%S+) (%S+)"
  return cpu and { cpu = tonumber(cpu), wall = tonumber(wall), peak = tonumber(peak) }
end

local function size_of(path) return (select(2, core.stat(path))) end

---The modules, smallest first.
local function find_modules()
  local all, chosen = {}, {}
  for path in shell("find", params.modules, "-type", "f", "-name", "*.spv", "-print0"):gmatch "[^\0]+" do
    all[#all + 1] = { path = path, bytes = size_of(path) }
  end
  table.sort(all, function(a, b) return a.bytes < b.bytes or a.bytes == b.bytes and a.path < b.path end)
  for i = #all, 1, -(tonumber(params.every) or 1) do
    table.insert(chosen, 1, all[i])
  end
  return chosen
end

if (params.modules or "") == "" then error("name a folder: make bench MODULES=folder", 0) end
local modules = find_modules()
if #modules == 0 then error("there are no .spv files under " .. params.modules, 0) end

local function row(...) print("| " .. table.concat({ ... }, " | ") .. " |") end

local function heading(title, ...)
  print(("\n### %s\n"):format(title))
  row(...)
  print(("| --- "):rep(select("#", ...)) .. "|")
end

local function duration(seconds)
  return not seconds and "-" or seconds < 1 and ("%.2f ms"):format(seconds * 1e3) or ("%.2f s"):format(seconds)
end

local function filter(list, keep)
  local kept = {}
  for _, item in ipairs(list) do
    if keep(item) then kept[#kept + 1] = item end
  end
  return kept
end

local function is_large(item) return item.bytes >= LARGE end
local function has_peer(result) return result.theirs end

local function total(results, side)
  local sum = nil
  for _, result in ipairs(results) do
    if result[side] then sum = (sum or 0) + result[side].cpu end
  end
  return sum
end

---The peer's figure over ours: the geometric mean, and the lowest.
local function ratios(results, field)
  local both, sum, lowest = filter(results, has_peer), 0, math.huge
  for _, result in ipairs(both) do
    local ratio = result.theirs[field] / result.ours[field]
    sum, lowest = sum + math.log(ratio), math.min(lowest, ratio)
  end
  if #both == 0 then return "-", "-" end
  return ("%.2f"):format(math.exp(sum / #both)), ("%.2f"):format(lowest)
end

---Runs both tools on each module. Where the peer is installed, only modules that both accept count.
local function compare(list, ours, theirs, suffix)
  local results = {}
  for _, module in ipairs(list) do
    local result = { bytes = module.bytes }
    for side, words in pairs { ours = ours, theirs = theirs } do
      result[side] = measure(3, words, suffix and suffix(module) or module.path, "-o", OUT)
      if result[side] then result[side].bytes = size_of(OUT) end
    end
    if result.ours then results[#results + 1] = result end
  end
  local both = filter(results, has_peer)
  return #both > 0 and both or results
end

local function with_flag(list, flag) return compare(list, { COMMAND, flag }, { PEER[1], PEER[2], flag }) end

local function times_row(name, results, ...)
  local ours, theirs = total(results, "ours"), total(results, "theirs")
  local mean, lowest = ratios(results, "cpu")
  row(
    name,
    #results,
    duration(ours),
    duration(theirs),
    theirs and ("%.1f"):format(theirs / ours) or "-",
    mean,
    lowest,
    ...
  )
end

local function times_heading(title, ...)
  heading(title, "", "Modules", "spvopt", "SPIRV-Tools", "Ratio of totals", "Mean ratio", "Lowest ratio", ...)
end

local function write_plot(results)
  local series = { { name = "spvopt -O" }, has_peer(results[1]) and { name = "spirv-opt -O" } or nil }
  for _, result in ipairs(results) do
    for i, points in ipairs(series) do
      points[#points + 1] = { bytes = result.bytes, cpu = result[i == 1 and "ours" or "theirs"].cpu }
    end
  end
  core.write_file(params.plot, plot(series))
end

local tables = {}

function tables.presets()
  times_heading("Presets", "Peak memory ratio", "Output size ratio")
  for _, flag in ipairs { "-O", "-Os" } do
    local results = with_flag(modules, flag)
    for i, part in ipairs { results, filter(results, is_large) } do
      local name = ("`%s`%s"):format(flag, i == 2 and ", over 100 kB" or "")
      times_row(name, part, ratios(part, "peak"), (ratios(part, "bytes")))
    end
    if flag == "-O" and #results > 0 then write_plot(results) end
  end
end

function tables.startup()
  local module, script = modules[#modules // 2 + 1], SCRATCH .. "/pipeline.lua"
  core.write_file(script, 'return require("spvopt").fixpoint { "--null", function() end }')
  heading(("Start-up, on a module of %d bytes"):format(module.bytes), "Program", "CPU time")
  local function entry(name, ...) row(name, duration((measure(300, ...) or {}).cpu)) end
  entry("One that only starts Lua and copies the file", FLOOR, module.path, OUT)
  entry("`spvopt`, with no pass", COMMAND, module.path, "-o", OUT)
  entry("`spvopt`, with a script that does nothing", COMMAND, script, module.path, "-o", OUT)
  entry("`spirv-opt`, with no pass", PEER, module.path, "-o", OUT)
end

function tables.many()
  heading("The whole folder in one run of `-O`", "Threads", "Wall time", "CPU time", "Peak memory")
  for _, jobs in ipairs { 1, tonumber(shell("getconf", "_NPROCESSORS_ONLN")) } do
    local result = measure(3, COMMAND, "-O", params.modules, "-o", SCRATCH .. "/many/", "-j", jobs)
    if result then row(jobs, duration(result.wall), duration(result.cpu), ("%.0f MB"):format(result.peak / 1e3)) end
    if not result then row(jobs, "a module failed", "-", "-") end
  end
end

local function has_spec_constants(module)
  local ok, m = pcall(spv.load, module.path)
  return ok and m:text():find "SpecId" ~= nil
end

function tables.specialize()
  local module = table.remove(filter(modules, has_spec_constants))
  if not module then return end
  local original, least, bytes = spv.load(module.path), math.huge, 0
  for _ = 1, 10 do
    local start = core.usage()
    local m <close> = original:clone()
    m:run "--specialize"
    bytes, least = #m:binary(), math.min(least, core.usage() - start)
  end
  local theirs = measure(3, PEER, "--freeze-spec-const", "-O", module.path, "-o", OUT)
  heading(("Specializing a module of %d bytes"):format(module.bytes), "Method", "CPU time", "Bytes")
  row("`clone`, `--specialize` and `binary`, in memory", duration(least), bytes)
  if theirs then row("`spirv-opt --freeze-spec-const -O`", duration(theirs.cpu), size_of(OUT)) end
end

local function large_or_all()
  local large = filter(modules, is_large)
  return #large > 0 and large or modules
end

function tables.text()
  local function as_text(module)
    local ok, m = pcall(spv.load, module.path)
    core.write_file(OUT .. ".spvasm", ok and m:text() or "")
    return OUT .. ".spvasm"
  end
  times_heading "Assembly, on the large modules"
  times_row("Disassembling", compare(large_or_all(), { COMMAND, "-S" }, { "spirv-dis" }))
  times_row("Assembling", compare(large_or_all(), { COMMAND }, { "spirv-as" }, as_text))
end

function tables.passes()
  times_heading "Each pass that needs no argument, on the large modules"
  for _, pass in ipairs(spv.passes) do
    if not pass.usage:find "^=" then
      times_row(("`--%s`"):format(pass.name), with_flag(large_or_all(), "--" .. pass.name))
    end
  end
end

---The CPU time of loading `binary`, running `flag` and writing the result; nil if the pass refuses.
local function time_in_memory(binary, flag)
  local least, spent = math.huge, 0
  for _ = 1, 3 do
    local start = core.usage()
    local m <close> = spv.parse(binary)
    if not pcall(m.run, m, flag) then return nil end
    m:binary()
    least, spent = math.min(least, core.usage() - start), spent + core.usage() - start
    if spent > 0.05 then break end
  end
  return least
end

function tables.growth()
  heading("Ten times the input", "Shape", "Bytes", "`-O`", "`-Os`", "The passes that grow most")
  for _, shape in ipairs(require "shapes") do
    local small, large = spv.parse(shape.make(shape.size)):binary(), spv.parse(shape.make(10 * shape.size)):binary()
    local function growth(flag)
      local before, after = time_in_memory(small, flag), time_in_memory(large, flag)
      local factor = before and after and after / before or 0
      return { factor = factor, text = ("%s, %.0f times"):format(duration(after), factor) }
    end
    local passes, worst = {}, {}
    for _, pass in ipairs(spv.passes) do
      if not pass.usage:find "^=" then
        passes[#passes + 1] = growth("--" .. pass.name)
        passes[#passes].name = pass.name
      end
    end
    table.sort(passes, function(a, b) return a.factor > b.factor end)
    for i = 1, tonumber(params.most) or 1 do
      worst[i] = ("`--%s`: %s"):format(passes[i].name, passes[i].text)
    end
    row(shape.name, #large, growth("-O").text, growth("-Os").text, table.concat(worst, "; "))
  end
end

io.stdout:setvbuf "line"
shell("mkdir", "-p", SCRATCH)
print(
  ("%d modules. A ratio is the figure of SPIRV-Tools over that of spvopt, and a mean is geometric."):format(#modules)
)
for name in params.tables:gmatch "%S+" do
  if not tables[name] then require("spvopt.catalog").unknown("table", name, tables) end
  tables[name]()
end
shell("rm", "-rf", SCRATCH)
