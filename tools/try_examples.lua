-- Runs the examples that rewrite modules over a folder of them. Each output must pass spirv-val if its input does.
--
--     spvopt tools/try_examples.lua -D modules=FOLDER [-D every=N] [-D only=NAME]
local spv = require "spvopt"
local params = ...

local EXAMPLES = {
  { "renumber_bindings", map = "0:0=11:0 0:1=11:1" },
  { "bake_constants" },
  { "match_stages" },
  { "bounds_check", set = "15" },
  { "flip_y" },
  { "replace_instruction" },
  { "invariant_position" },
  { "push_constants" },
  { "statistics" },
  { "custom_pipeline" },
  { "rewrite_graph" },
}

local function quoted(word) return "'" .. word:gsub("'", [['\'']]) .. "'" end

local paths = {}
local listing <close> = assert(io.popen(("find %s -name '*.spv' | sort"):format(quoted(params.modules or "."))))
for path in listing:lines() do
  paths[#paths + 1] = path
end

---The next stage for match_stages: a fragment shader that reads nothing.
local function save_consumer(path)
  local m <close> = spv.new {}
  local fn = m:add_function("main", "fn<void>")
  m:builder({ append = fn:add_block() }):OpReturn()
  m:add_entry_point("Fragment", fn):add_mode "OriginUpperLeft"
  m:save(path)
end

local consumer, output = os.tmpname(), os.tmpname()
save_consumer(consumer)

---@return string? complaint
local function validate(path, version)
  local line = ("spirv-val --target-env spv%s --skip-block-layout %s 2>&1"):format(version, quoted(path))
  local pipe = assert(io.popen(line))
  local complaint = pipe:read "a"
  return not pipe:close() and complaint or nil
end

---@return "changed"|"declined"|"unchanged"
local function try(step, path)
  local m <close> = spv.load(path)
  if not m:run(step) then return #m:warnings() > 0 and "declined" or "unchanged" end
  m:save(output)
  local complaint = validate(output, m.version)
  if complaint and not validate(path, m.version) then error(complaint, 0) end
  return "changed"
end

local faults = 0
for _, example in ipairs(EXAMPLES) do
  local name, counts = example[1], { changed = 0, declined = 0, unchanged = 0 }
  if (params.only or name) == name then
    example[1], example.next = nil, name == "match_stages" and consumer or nil
    local quiet = setmetatable({ print = function() end }, { __index = _G })
    local step = assert(loadfile(("examples/%s.lua"):format(name), "t", quiet))(example)
    for i = 1, #paths, tonumber(params.every or 1) do
      local ok, outcome = pcall(try, step, paths[i])
      if ok then
        counts[outcome] = counts[outcome] + 1
      else
        faults = faults + 1
        print(("%s: %s: %s"):format(name, paths[i], outcome))
      end
    end
    print(("%s: %d changed, %d declined, %d unchanged"):format(name, counts.changed, counts.declined, counts.unchanged))
  end
end
os.remove(consumer)
os.remove(output)
if faults > 0 then error(("%d faults"):format(faults), 0) end
