-- Many inputs: `main` hands them to threads and reports, and `work` does one of them there.
local cli = require "spvopt.cli"
local core = require "spvopt.core"
local jobs = require "spvopt.cli.jobs"

local M = {}

-- A result: the output's size or -1, what goes to standard error, and the files that the scripts read.
local RESULT = "js4s4"
local BAR_WIDTH, ERASE_LINE = 30, "\r\27[K"

local function pack_list(list) return #list > 0 and table.concat(list, "\0") .. "\0" or "" end

local function unpack_list(text, list)
  for item in text:gmatch "([^\0]*)\0" do
    list[#list + 1] = item
  end
  return list
end

local function make_folders(path)
  local parent = path:match "^(.*[^/])/+[^/]*$"
  if not parent or core.stat(parent) then return end
  make_folders(parent)
  core.make_folder(parent)
end

local function process(command, plan, job, log)
  local input, output = jobs.paths(command, job)
  local m <close> = core.functions.load(input, plan.options)
  make_folders(output)
  if command.watch then log(("; %s\n"):format(input)) end
  return cli.process(command, plan, m, output, log)
end

local function checked_plan(command)
  local plan = cli.plan(command)
  if plan.options.target_env then core.functions.new():options(plan.options) end
  return plan
end

local prepared_command, prepared_plan

---Runs in a worker's interpreter. It raises only for what would fail every input, such as a bad script.
---@param words string
---@param job string
---@return string result
---@return boolean reusable No script has run, so the next input can have this interpreter too.
function M.work(words, job)
  local command = prepared_command or cli.parse(unpack_list(words, {}))
  prepared_command, prepared_plan = command, prepared_plan or checked_plan(command)
  local lines = {}
  local function log(text) lines[#lines + 1] = text end
  local ok, bytes = pcall(process, command, prepared_plan, job, log)
  if not ok then log(cli.error_line(bytes)) end
  local files = command.depfile and pack_list(command.files) or ""
  return RESULT:pack(ok and bytes or -1, table.concat(lines), files), not command.scripted
end

local function size_text(bytes)
  if bytes < 1e4 then return ("%d bytes"):format(bytes) end
  return bytes < 1e7 and ("%.0f kB"):format(bytes / 1e3) or ("%.1f MB"):format(bytes / 1e6)
end

local function now() return (select(2, core.usage())) end

---Returns a function that draws the bar, if there is a terminal and it has not just done so.
local function progress_bar(total)
  local drawn = core.is_terminal(2) and 0 or math.huge
  return function(done)
    if now() - drawn < 0.05 then return end
    drawn = now()
    local filled = BAR_WIDTH * done // total
    io.stderr:write(
      ("%s[%s%s] %d/%d"):format(ERASE_LINE, ("#"):rep(filled), ("-"):rep(BAR_WIDTH - filled), done, total)
    )
  end
end

local function write_depfile(command, list, read)
  local inputs, outputs = {}, {}
  list:each(function(job)
    inputs[#inputs + 1], outputs[#outputs + 1] = jobs.paths(command, job)
  end)
  for files in pairs(read) do
    unpack_list(files, command.files)
  end
  table.sort(command.files)
  require("spvopt.cli.depfile").write(command.depfile, outputs, command.files, inputs)
end

---The words for the workers, which have no need to read -Oconfig files again.
local function shared_words(command)
  local words = {}
  for _, word in ipairs(command.words) do
    if not word:find "^%-Oconfig=" then words[#words + 1] = word end
  end
  return pack_list(words)
end

---@param command spvopt.Command
---@return boolean succeeded
function M.main(command)
  -- A flag whose argument was taken for an input is the likelier fault. Scripts run only beside an input.
  if not pack_list(command.steps):lower():find "%.lua\0" then checked_plan(command) end
  local start, list = now(), jobs.list(command)
  if command.report and list.count > 1 then error("--report takes one input at a time", 0) end
  local done, failed, before, after, read = 0, 0, 0, 0, {}
  local draw, erase = progress_bar(list.count), core.is_terminal(2) and ERASE_LINE or ""
  draw(0)
  local function run_batch(batch)
    require "spvopt.workers"("spvopt.cli.batch", shared_words(command), batch, command.jobs, function(result, index)
      local bytes, messages, files = RESULT:unpack(result)
      done, read[files] = done + 1, true
      if bytes < 0 then
        failed = failed + 1
      else
        before, after = before + jobs.size(batch[index]), after + bytes
      end
      if messages ~= "" then io.stderr:write(erase, messages) end
      draw(done)
    end)
  end
  local ok, problem = pcall(list.each_batch, list, run_batch)
  io.stderr:write(erase)
  if not ok then error(problem, 0) end
  if command.depfile and failed == 0 then write_depfile(command, list, read) end
  local count = failed > 0 and ("%d of %d files, %d failed"):format(done - failed, done, failed)
    or ("%d file%s"):format(done, done == 1 and "" or "s")
  io.stderr:write(
    ("wrote %s: %s, from %s, in %.2f s\n"):format(count, size_text(after), size_text(before), now() - start)
  )
  return failed == 0
end

return M
