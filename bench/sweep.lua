-- Runs every pass alone on every module of a folder. Each output must pass spirv-val and, unless the pass is meant to
-- change behaviour, compute in the interpreter what the input did. A pass may refuse a module, with a reason.
--
--     build/spvopt bench/sweep.lua -D modules=FOLDER [-D NAME=VALUE]...
--
--   only     a Lua pattern for the flags to try
--   before   flags to run first, such as --ssa-rewrite, which gives the loop passes something to do
--   every    take every Nth module, starting at `from`
--   seeds    sets of inputs for the interpreter (2); 0 leaves it out
--   keep     a folder for the outputs that pass; a later sweep does not judge the same bytes again
--
-- The table at the end counts the modules that each pass refused and changed, the outputs that were new (not kept, nor
-- equal to another pass's), and those of the new that the interpreter could run and found the same.
--
-- A module is validated for its own SPIR-V version, or with the `val_flags` of its `path` in FOLDER/MANIFEST.tsv.
local check = require "spvopt.check"
local core = require "spvopt.core"
local spv = require "spvopt"

local params = ...
local FOLDER = assert(params.modules, "give -D modules=FOLDER")
local SEEDS = assert(math.tointeger(params.seeds or 2), "seeds is a whole number")
local SCRATCH = os.tmpname()

---@param format string With %s for each word, which is quoted.
---@return string output, boolean ok
local function shell(format, ...)
  local words = { ... }
  for i, word in ipairs(words) do
    words[i] = "'" .. word:gsub("'", [['\'']]) .. "'"
  end
  local pipe = assert(io.popen(format:format(table.unpack(words)) .. " 2>&1"))
  return pipe:read "a", pipe:close() == true
end

---@param path string
---@return string?
local function read(path)
  local file <close> = io.open(path, "rb")
  return file and file:read "a"
end

---@return table<string, string>
local function read_manifest()
  local flags, columns = {}, nil
  for line in (read(FOLDER .. "/MANIFEST.tsv") or ""):gmatch "[^\r\n]+" do
    local row, at = {}, 0
    for cell in (line .. "\t"):gmatch "([^\t]*)\t" do
      at = at + 1
      row[columns and columns[at] or at] = cell
    end
    if columns then flags[row.path] = row.val_flags:match "^%-%-[%w .=-]+$" end
    columns = columns or row
  end
  return flags
end

-- The flags to try ---------------------------------------------------------------------------------------------------

local ARGUMENTS = {
  ["eliminate-dead-output-stores"] = { "=", "=0,PointSize" },
  ["loop-fission"] = { "=1", "=10" },
  ["loop-fusion"] = { "=100" },
  ["loop-unroll-partial"] = { "=2", "=3" },
  ["modify-maximal-reconvergence"] = { "=add", "=remove" },
  ["reduce-load-size"] = { "", "=1" },
  ["scalar-replacement"] = { "", "=2" },
  ["switch-descriptorset"] = { "=0:9" },
  scalarize = { "", "=load_store", "=min_bits=32", "=min_bits=64,load_store", "=variable_index=0" },
}

---Arguments that name something in the module.
---@type table<string, fun(m: spvopt.Module): string[]>
local ARGUMENTS_FOR = {}

ARGUMENTS_FOR["convert-to-sampled-image"] = function(m)
  local bindings = {}
  for _, variable in ipairs(m:find_all { storage = "UniformConstant" }) do
    local type, binding = variable.type.element, variable:decoration "Binding"
    if binding and type and type.kind == "image" and type[6] == 1 then
      bindings[#bindings + 1] = ("%d:%d"):format(variable:decoration "DescriptorSet" or 0, binding)
    end
  end
  return { bindings[1] and "=" .. bindings[1], bindings[2] and ("='%s'"):format(table.concat(bindings, " ")) }
end

ARGUMENTS_FOR["set-spec-const-default-value"] = function(m)
  for constant in m:instructions("OpSpecConstant", "OpSpecConstantTrue", "OpSpecConstantFalse") do
    local id = constant:decoration "SpecId"
    if id then return { ("=%d:%s"):format(id, constant.type.kind == "bool" and "true" or "1") } end
  end
  return {}
end

ARGUMENTS_FOR["struct-packing"] = function(m)
  for _, variable in ipairs(m:find_all { storage = "StorageBuffer" }) do
    local name = variable.type.element and variable.type.element.name
    if name and name:find "^[%w_.]+$" then return { "=" .. name .. ":std140", "=" .. name .. ":std430" } end
  end
  for _, variable in ipairs(m:find_all { storage = "Uniform" }) do
    local name = variable.type.element and variable.type.element.name
    if name and name:find "^[%w_.]+$" then return { "=" .. name .. ":std140" } end
  end
  return {}
end

---@param m spvopt.Module
---@return { name: string, flag: string, binary?: string, kept?: string }[]
local function trials(m)
  local list = {}
  for _, pass in ipairs(spv.passes) do
    local chosen = ARGUMENTS_FOR[pass.name]
    for i, argument in ipairs(chosen and chosen(m) or ARGUMENTS[pass.name] or { "" }) do
      local flag = "--" .. pass.name .. argument
      if flag:find(params.only or "") then
        list[#list + 1] = { name = pass.name .. (chosen and "=" .. i or argument), flag = flag }
      end
    end
  end
  return list
end

-- Judging ------------------------------------------------------------------------------------------------------------

local COUNTS = { "refused", "changed", "new", "same", "faults" }
local totals, reasons, faults = {}, {}, 0

local function count(trial, what)
  totals[trial.name] = totals[trial.name] or { refused = 0, changed = 0, new = 0, same = 0, faults = 0 }
  totals[trial.name][what] = totals[trial.name][what] + 1
end

local function fault(path, trial, text)
  faults, trial.faulty = faults + 1, true
  count(trial, "faults")
  print(("%s %s: %s"):format(path, trial.flag, text:match "[^\n]*"))
end

---Stands in for the linker, so that Vulkan's rules can be applied to an instrumented module.
---@param m spvopt.Module
local function link_checks(m)
  for fn in m:functions() do
    if not fn.entry and (fn.name or ""):find "^inst_" then
      fn:undecorate "LinkageAttributes"
      m:builder({ append = fn:add_block() }):OpReturnValue(m:constant("bool", true))
    end
  end
  for capability in m:instructions "OpCapability" do
    if capability[1] == "Linkage" then capability:remove() end
  end
end

---@param original spvopt.Module
---@param flag string
---@return string? binary Nothing if the pass refuses.
---@return string? reason
local function run(original, flag)
  local m <close> = original:clone()
  local edits = m:edits()
  local ran, reason = pcall(m.run, m, flag)
  if not ran and m:edits() ~= edits then error("failed after editing: " .. tostring(reason), 0) end
  if not ran then return nil, tostring(reason) end
  if not original:has_capability "Linkage" and m:has_capability "Linkage" then link_checks(m) end
  return m:binary()
end

---A pass that needs a newer SPIR-V raises the version, and so needs a newer Vulkan.
local function environment(flags, binary)
  if ("=I4"):unpack(binary, 5) < 0x10300 then return flags end
  return (flags:gsub("vulkan1%.0", "vulkan1.1"):gsub("spv1%.[0-2]", "spv1.3"))
end

local function validate(path, fresh, flags)
  shell("rm -rf %s && mkdir %s", SCRATCH, SCRATCH)
  for i, trial in ipairs(fresh) do
    core.write_file(("%s/%d.spv"):format(SCRATCH, i), trial.binary)
  end
  if select(2, shell("spirv-val " .. flags .. " %s", SCRATCH)) then return end
  for i, trial in ipairs(fresh) do
    local command = "spirv-val " .. environment(flags, trial.binary) .. " %s"
    local output, valid = shell(command, ("%s/%d.spv"):format(SCRATCH, i))
    if not valid then fault(path, trial, output) end
  end
end

---A few seeds find a difference. --check then knows whether the pass is meant to make one.
local function compare(path, trial, original)
  local after <close> = spv.parse(trial.binary)
  local same = spv.compare(original, after, { seeds = SEEDS, step_limit = 100000 * SEEDS })
  if same then count(trial, "same") end
  if same ~= false then return end
  local again <close> = original:clone()
  local ok, message = pcall(check.run, again, trial.flag)
  if not ok then fault(path, trial, tostring(message)) end
end

---@return spvopt.Module
local function prepare(path)
  -- The target lets --upgrade-memory-model raise the version.
  local m = spv.load(FOLDER .. "/" .. path, { target_env = "spv1.6" })
  m:run(params.before or {})
  return m
end

local function sweep(path, flags)
  local prepared, module = pcall(prepare, path)
  if not prepared then return print(("skipped: %s"):format(module)) end
  local original <close> = module
  local input, fresh, seen = original:binary(), {}, {}
  for _, trial in ipairs(trials(original)) do
    local written, binary, reason = pcall(run, original, trial.flag)
    trial.binary = binary
    trial.kept = params.keep and ("%s/%s/%s"):format(params.keep, trial.name, (path:gsub("/", "+")))
    if not written then
      fault(path, trial, tostring(binary))
    elseif not binary then
      count(trial, "refused")
      assert(reason)
      local kind = trial.name .. reason:gsub("%%[%w_]+", ""):gsub("%d+", ""):gsub("'.-'", "")
      reasons[kind] = reasons[kind]
        or ("%s %s: refused: %s"):format(path, trial.flag, reason:gsub("^%S+%.lua:%d+: ", ""))
    elseif binary ~= input then
      count(trial, "changed")
      if not seen[binary] and not (trial.kept and read(trial.kept) == binary) then fresh[#fresh + 1] = trial end
      seen[binary] = true
    end
  end
  if #fresh == 0 then return end
  validate(path, fresh, flags or ("--target-env spv" .. original.version))
  for _, trial in ipairs(fresh) do
    count(trial, "new")
    if SEEDS > 0 and not trial.faulty then compare(path, trial, original) end
    if trial.kept and not trial.faulty then
      core.make_folder(trial.kept:match "^(.*)/")
      core.write_file(trial.kept, trial.binary)
    end
  end
end

local function sorted_keys(map)
  local keys = {}
  for key in pairs(map) do
    keys[#keys + 1] = key
  end
  table.sort(keys)
  return keys
end

io.stdout:setvbuf "line"
local found, manifest = {}, read_manifest()
for path in shell("cd %s && find . -type f -name '*.spv' -print0", FOLDER):gmatch "%./([^\0]+)" do
  found[path] = true
end
local paths = sorted_keys(found)
if params.keep then core.make_folder(params.keep) end
assert(#paths > 0, "there are no modules in " .. FOLDER)
for i = tonumber(params.from or 1), #paths, tonumber(params.every or 1) do
  sweep(paths[i], manifest[paths[i]])
end
shell("rm -rf %s", SCRATCH)

for _, reason in ipairs(sorted_keys(reasons)) do
  print(reasons[reason])
end
print(("%-48s %8s %8s %8s %8s %8s"):format("", table.unpack(COUNTS)))
for _, name in ipairs(sorted_keys(totals)) do
  local total = totals[name]
  print(("%-48s %8d %8d %8d %8d %8d"):format(name, total.refused, total.changed, total.new, total.same, total.faults))
end
if faults > 0 then error(("%d faults"):format(faults), 0) end
