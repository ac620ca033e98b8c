-- What few runs need as they start, kept apart so that the others need not load it.
local M = {}

---Puts the words of an -Oconfig file after the flag at `at`.
---@param command spvopt.Command
---@param at integer
---@param path string
function M.expand(command, at, path)
  local file <close>, problem = io.open(path, "rb")
  local text, reason = nil, nil
  if file then
    text, reason = file:read "a"
  end
  if not text then error("cannot read -Oconfig file " .. (problem or ("%s: %s"):format(path, reason)), 0) end
  if text:find "\0" then error(path .. " is not UTF-8 text", 0) end
  for line in text:gsub("^\xEF\xBB\xBF", ""):gmatch "[^\r\n]+" do
    for word in (line:find "^%s*#" and "" or line):gmatch "%S+" do
      if word:find "^%-Oconfig" then error(path .. ": -Oconfig cannot be nested", 0) end
      at = at + 1
      table.insert(command.words, at, word)
    end
  end
  command.files[#command.files + 1] = path
end

---@param path string
---@param problem string? What loadfile said.
---@return string?
function M.explain_script(path, problem)
  local file <close> = io.open(path, "rb")
  local start = file and file:read(2)
  return (start == "\xFF\xFE" or start == "\xFE\xFF") and path .. " is UTF-16 text; save it as UTF-8" or problem
end

---Keeps what scripts print out of a module that goes to standard output.
function M.print_to_stderr()
  io.output(io.stderr)
  rawset(_G, "print", function(...)
    local texts = table.pack(...)
    for i = 1, texts.n do
      texts[i] = tostring(texts[i])
    end
    io.stderr:write(table.concat(texts, "\t"), "\n")
  end)
end

return M
