-- Fills the fuzzers' corpus: each line of the text seeds, the rules in the files that the file `rules` lists, and the
-- modules that the file `modules` lists, in both forms.
local spv = require "spvopt"
local params = ...
local count = 0

---@param folder string
---@param content string
local function add(folder, content)
  count = count + 1
  local file <close> = assert(io.open(("%s/%s/seed%d"):format(params.corpus, folder, count), "wb"))
  assert(file:write(content))
end

for _, kind in ipairs { "rules", "types" } do
  for line in io.lines(("fuzz/seeds/%s.txt"):format(kind)) do
    add(kind, line)
  end
end

for path in io.lines(params.rules) do
  for line in io.lines(path) do
    local rule = line:match '"([^"]* => [^"]*)"'
    if rule then add("rules", rule) end
  end
end

for path in io.lines(params.modules) do
  local loaded, m = pcall(spv.load, path)
  if loaded then
    add("binary", m:binary())
    add("text", m:text())
    m:close()
  end
end
