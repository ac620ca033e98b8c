-- Differences between two lists of lines. Lines that each side has once anchor the comparison (patience diff), which
-- suits assembly, where ids make most lines unique, and takes n log n time.
local M = {}

local CONTEXT, MAX_DEPTH = 2, 8

---@param text string
---@return string[]
function M.lines(text)
  local lines = {}
  for line in text:gmatch "([^\n]*)\n" do
    lines[#lines + 1] = line
  end
  return lines
end

---Where each line of the range is, or false if it repeats.
local function places(lines, first, last)
  local place = {}
  for i = first, last do
    place[lines[i]] = place[lines[i]] == nil and i
  end
  return place
end

---The longest run of unique lines that both ranges have in the same order: indices into `a`, last first.
local function anchors(a, a_first, a_last, in_b)
  local in_a, tails, previous = places(a, a_first, a_last), {}, {}
  for i = a_first, a_last do
    local j = in_a[a[i]] and in_b[a[i]]
    if j then
      local low, high = 1, #tails + 1
      if high > 1 and in_b[a[tails[#tails]]] < j then low = high end
      while low < high do
        local middle = (low + high) // 2
        if in_b[a[tails[middle]]] < j then
          low = middle + 1
        else
          high = middle
        end
      end
      tails[low], previous[i] = i, tails[low - 1]
    end
  end
  local run, at = {}, tails[#tails]
  while at do
    run[#run + 1], at = at, previous[at]
  end
  return run
end

---Sets `partner[i] = j` for the lines that the ranges share.
local function match(partner, a, a_first, a_last, b, b_first, b_last, depth)
  while a_first <= a_last and b_first <= b_last and a[a_first] == b[b_first] do
    partner[a_first], a_first, b_first = b_first, a_first + 1, b_first + 1
  end
  while a_first <= a_last and b_first <= b_last and a[a_last] == b[b_last] do
    partner[a_last], a_last, b_last = b_last, a_last - 1, b_last - 1
  end
  if a_first > a_last or b_first > b_last or depth > MAX_DEPTH then return end
  local in_b = places(b, b_first, b_last)
  local run = anchors(a, a_first, a_last, in_b)
  for _, i in ipairs(run) do
    local j = in_b[a[i]]
    match(partner, a, i + 1, a_last, b, j + 1, b_last, depth + 1)
    partner[i], a_last, b_last = j, i - 1, j - 1
  end
  if #run > 0 then match(partner, a, a_first, a_last, b, b_first, b_last, depth + 1) end
end

---Each stretch that differs: its first line in `a`, the line after it, and the same in `b`.
local function changes(a, b)
  local partner, list, next_a, next_b = { [#a + 1] = #b + 1 }, {}, 1, 1
  match(partner, a, 1, #a, b, 1, #b, 0)
  for i = 1, #a + 1 do
    local j = partner[i]
    if j then
      if i > next_a or j > next_b then list[#list + 1] = { next_a, i, next_b, j } end
      next_a, next_b = i + 1, j + 1
    end
  end
  return list
end

local function add_lines(out, mark, lines, first, last)
  for i = first, last do
    out[#out + 1] = mark .. lines[i]
  end
end

local function range(first, count) return ("%d,%d"):format(count > 0 and first or first - 1, count) end

---The hunks of a unified diff, as lines.
---@param a string[]
---@param b string[]
---@return string[]
function M.unified(a, b)
  local list, out, first = changes(a, b), {}, 1
  for last, change in ipairs(list) do
    if last == #list or list[last + 1][1] - change[2] > 2 * CONTEXT then
      local before, after = math.min(CONTEXT, list[first][1] - 1), math.min(CONTEXT, #a + 1 - change[2])
      local at, b_start = list[first][1] - before, list[first][3] - before
      out[#out + 1] = ("@@ -%s +%s @@"):format(
        range(at, change[2] + after - at),
        range(b_start, change[4] + after - b_start)
      )
      for i = first, last do
        add_lines(out, " ", a, at, list[i][1] - 1)
        add_lines(out, "-", a, list[i][1], list[i][2] - 1)
        add_lines(out, "+", b, list[i][3], list[i][4] - 1)
        at = list[i][2]
      end
      add_lines(out, " ", a, at, at + after - 1)
      first = last + 1
    end
  end
  return out
end

return M
