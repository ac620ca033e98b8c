-- --depfile: the files that a run read, as a rule for Make and Ninja.
local core = require "spvopt.core"

local M = {}

---From now on, adds to `files` what scripts read through `require`, `dofile`, `loadfile`, `io` and `spv.load`.
---@param files string[]
function M.track(files)
  local function note(path)
    if type(path) == "string" then files[#files + 1] = path end
  end
  for library, names in pairs {
    [_G] = { "dofile", "loadfile" },
    [io] = { "open", "lines" },
    [core.functions] = { "load" },
  } do
    for _, name in ipairs(names) do
      local original = library[name]
      library[name] = function(path, ...)
        if name ~= "open" or tostring(... or "r"):find "^rb?$" then note(path) end
        return original(path, ...)
      end
    end
  end
  for i, search in ipairs(package.searchers) do
    package.searchers[i] = function(name)
      local loader, path = search(name)
      if type(loader) == "function" then note(path) end
      return loader, path
    end
  end
end

local function escape(path)
  if path:find "[%c;|]" or path:find "\\$" then
    error(("a depfile cannot name %q: Make and Ninja have no way to spell it"):format(path), 0)
  end
  return (path:gsub("(\\*)([ #:])", "%1%1\\%2"):gsub("%$", "$$"))
end

---@param path string
---@param outputs string[]
---@param files string[] What the scripts read. Those that are gone, or are no files, are left out.
---@param inputs string[]
function M.write(path, outputs, files, inputs)
  local targets, sources, seen = {}, {}, {}
  for i, output in ipairs(outputs) do
    targets[i], seen[output] = escape(output), true
  end
  for _, list in ipairs { inputs, files } do
    for _, file in ipairs(list) do
      if not seen[file] and core.stat(file) == "file" then sources[#sources + 1] = " \\\n  " .. escape(file) end
      seen[file] = true
    end
  end
  core.write_file(path, ("%s:%s\n"):format(table.concat(targets, " "), table.concat(sources)))
end

return M
