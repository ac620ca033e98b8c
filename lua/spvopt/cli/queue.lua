-- Strings in batches, the least of them first. Memory holds two batches at most; the others wait in a temporary file.
local BATCH, SIZE = 1024, "J"

---@class spvopt.Queue
---@field count integer
---@field private held string[]
---@field private file? file*
local Queue = {}
Queue.__index = Queue

local function check(result, problem)
  return result or error("cannot keep the list of inputs in a temporary file: " .. tostring(problem), 0)
end

---@param item string It holds no zero byte.
function Queue:add(item)
  local held = self.held
  held[#held + 1], self.count = item, self.count + 1
  if #held < 2 * BATCH then return end
  table.sort(held)
  local rest = table.concat(held, "\0", BATCH + 1) .. "\0"
  self.file = self.file or check(io.tmpfile())
  check(self.file:write(SIZE:pack(#rest), rest))
  self.held = table.move(held, 1, BATCH, 1, {})
end

---Calls `visit` with each batch, sorted. Nothing may be added afterwards.
---@param visit fun(batch: string[])
function Queue:each_batch(visit)
  local file = self.file
  table.sort(self.held)
  if file then check(file:seek "set") end
  visit(self.held)
  for _ = 1, (self.count - #self.held) // BATCH do
    ---@cast file file*
    local batch = {}
    for item in check(file:read((SIZE:unpack(check(file:read(SIZE:packsize())))))):gmatch "([^\0]*)\0" do
      batch[#batch + 1] = item
    end
    visit(batch)
  end
end

---@param visit fun(item: string)
function Queue:each(visit)
  self:each_batch(function(batch)
    for _, item in ipairs(batch) do
      visit(item)
    end
  end)
end

---@return spvopt.Queue
return function() return setmetatable({ count = 0, held = {} }, Queue) end
