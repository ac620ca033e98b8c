-- Checks that each C file includes only its own layer and those above it, and that only the command exits or prints.
--
--     lua5.4 tools/layers.lua FILE...
local LAYERS = { "support", "grammar", "ir", "analysis", "format", "eval", "rules", "passes", "lua" }
local LUA_HEADERS = { ["lua.h"] = true, ["lauxlib.h"] = true, ["lualib.h"] = true }

local rank, faults = {}, 0
for i, layer in ipairs(LAYERS) do
  rank[layer] = i
end

---@return string? # What is wrong with a line of this layer.
local function fault_in(line, layer)
  local header = line:match '^#include [<"](.-)[>"]'
  local folder = header and (LUA_HEADERS[header] and "lua" or header:match "^(%a+)/")
  if rank[folder] and rank[folder] > rank[layer] then return ("%s may not include %s"):format(layer, header) end
  local call = line:match "%f[%w_](f?printf)%(" or line:match "%f[%w_](f?puts)%(" or line:match "%f[%w_](exit)%("
  return call and "only the command may call " .. call
end

for _, path in ipairs(arg) do
  local layer, number = path:match "^csrc/(%a+)/", 0
  assert(not layer or rank[layer], path .. " is in no known layer")
  for line in io.lines(path) do
    number = number + 1
    local fault = layer and fault_in(line, layer)
    if fault then
      faults = faults + 1
      print(("%s:%d: %s"):format(path, number, fault))
    end
  end
end
os.exit(faults == 0)
