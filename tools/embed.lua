-- Compiles Lua modules into a C file for the command.
--
--     lua5.4 tools/embed.lua OUTPUT.c FILE...
--
-- A file's module name is its path from the first `spvopt` folder under `lua/`.
local output = assert(arg[1], "usage: embed.lua OUTPUT.c FILE...")

---@param bytes string
---@return string
local function c_string(bytes)
  local lines = {}
  for at = 1, #bytes, 64 do
    local escaped = bytes:sub(at, at + 63):gsub("[^%w _]", function(c) return ("\\%03o"):format(c:byte()) end)
    lines[#lines + 1] = '"' .. escaped .. '"'
  end
  return table.concat(lines, "\n")
end

local names, codes, names_size = {}, {}, 0
for i = 2, #arg do
  local name = arg[i]:match("lua/(spvopt/.*)%.lua$"):gsub("/init$", ""):gsub("/", ".")
  names[#names + 1] = name .. "\0"
  codes[#codes + 1] = string.dump(assert(loadfile(arg[i])), true)
  names_size = names_size + #name + 1
end

local rows, name_at, code_at = {}, 0, names_size
for i, name in ipairs(names) do
  rows[i] = ("{%d, %d, %d},"):format(name_at, code_at, #codes[i])
  name_at, code_at = name_at + #name, code_at + #codes[i]
end

local file <close> = assert(io.open(output, "w"))
assert(file:write(([[
#include "lua/command/command.h"
const unsigned char embedded_bytes[] =
%s;
const EmbeddedModule embedded_modules[] = {
%s
};
const uint32_t embedded_count = %d;
]]):format(c_string(table.concat(names) .. table.concat(codes)), table.concat(rows, "\n"), #rows)))
