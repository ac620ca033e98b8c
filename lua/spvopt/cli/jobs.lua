-- Turns several inputs, or folders, into a list of jobs. A job is one string, since there may be very many: a key that
-- sorts large files first, the number of its input on the command line, and its path under that if it is a folder.
local cli = require "spvopt.cli"
local core = require "spvopt.core"
local new_queue = require "spvopt.cli.queue"

local M = {}

local LARGEST = 0xFFFFFFFFFF

local function fail(format, ...) error(format:format(...), 0) end

local function join(folder, name) return folder:find "/$" and folder .. name or folder .. "/" .. name end

local function make_job(size, source, path)
  return ("%010x%d:%s"):format(LARGEST - math.min(size, LARGEST), source, path)
end

---@param job string
---@return integer
function M.size(job) return LARGEST - tonumber(job:sub(1, 10), 16) end

---@param command spvopt.Command
---@param job string
---@return string input
---@return string output
function M.paths(command, job)
  local source, path = job:match("^(%d+):(.*)$", 11)
  local input = command.inputs[tonumber(source)]
  if path ~= "" then input = join(input, path) end
  if not command.output then return input, cli.default_output(command, input) end
  if command.output == "/dev/null" then return input, command.output end
  local name = path ~= "" and path or input:match "[^/]*$"
  if command.text or command.raw_ids then return input, join(command.output, (name:gsub("%.spv$", ".spvasm"))) end
  return input, join(command.output, (name:gsub("%.spvasm$", ".spv")))
end

---Adds the modules under a folder. `closed` holds the folders above it, and the output, by identity.
local function add_folder(jobs, command, source, path, closed)
  local folder, inner = join(command.inputs[source], path), {}
  core.visit_folder(folder, function(name)
    local kind, size, identity = core.stat(folder .. name)
    if kind == "folder" and not closed[identity] then
      inner[name] = identity
    elseif (kind == "file" or not kind) and name:find "%.spv$" and (command.output or not name:find "%.opt%.spv$") then
      jobs:add(make_job(size or 0, source, path .. name))
    end
  end)
  for name, identity in pairs(inner) do
    closed[identity] = true
    add_folder(jobs, command, source, path .. name .. "/", closed)
    closed[identity] = nil
  end
end

---The same for every spelling of a path, as far as it exists.
local function place(path)
  local folder, name = path:match "^(.-)([^/]*)$"
  local identity = select(3, core.stat(path))
  return identity or (select(3, core.stat(folder .. ".")) or folder) .. "/" .. name
end

local function refuse_clashes(command, jobs)
  local writers, readers = {}, {}
  jobs:each(function(job) readers[place((M.paths(command, job)))] = true end)
  jobs:each(function(job)
    local input, output = M.paths(command, job)
    local key = place(output)
    if writers[key] then
      fail("%s and %s would both be written to %s", M.paths(command, writers[key]), input, output)
    end
    if readers[key] and key ~= place(input) then fail("the output of %s would replace the input %s", input, output) end
    writers[key] = job
  end)
end

local function check_output(output, inputs)
  local kind, _, identity = core.stat(output)
  if output == "-" or kind and kind ~= "folder" or not kind and output:find "%.spv$" then
    local named = table.concat(inputs, ", ", 1, math.min(#inputs, 3)) .. (#inputs > 3 and ", ..." or "")
    fail("with several inputs (%s), -o names a folder, and %s is not one", named, output)
  end
  return identity
end

---The jobs, largest first. Raises if two would write one file.
---@param command spvopt.Command
---@return spvopt.Queue
function M.list(command)
  local discards = command.output == "/dev/null"
  local jobs, output = new_queue(), command.output and not discards and check_output(command.output, command.inputs)
  for source, input in ipairs(command.inputs) do
    if input == "-" then fail "standard input can only be the one input, with a file after -o" end
    local kind, size, identity = core.stat(input)
    if kind == "folder" then
      add_folder(jobs, command, source, "", { [identity] = true, [output or identity] = true })
    else
      jobs:add(make_job(size or 0, source, ""))
    end
  end
  if jobs.count == 0 then fail("there are no .spv files under %s", table.concat(command.inputs, " or ")) end
  if #command.inputs > 1 and not discards then refuse_clashes(command, jobs) end
  return jobs
end

return M
