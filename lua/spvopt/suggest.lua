-- The nearest right name for a misspelt one.

---Edits between two strings, where swapping neighbours counts as one.
---@param a string
---@param b string
---@return integer
local function distance(a, b)
  local older, above = {}, {}
  for j = 0, #b do
    above[j] = j
  end
  for i = 1, #a do
    local row = { [0] = i }
    for j = 1, #b do
      row[j] = math.min(above[j] + 1, row[j - 1] + 1, above[j - 1] + (a:byte(i) == b:byte(j) and 0 or 1))
      if i > 1 and j > 1 and a:byte(i) == b:byte(j - 1) and a:byte(i - 1) == b:byte(j) then
        row[j] = math.min(row[j], older[j - 2] + 1)
      end
    end
    older, above = above, row
  end
  return above[#b]
end

---@param name any
---@param candidates string[]
---@return string # "; did you mean 'x'?", or "" if nothing is near
return function(name, candidates)
  local wanted = tostring(name):sub(1, 80):lower()
  local reach = math.max(2, #wanted // 3)
  local best, least = nil, reach + 1
  for _, candidate in ipairs(candidates) do
    local lower = candidate:lower()
    local score = math.abs(#lower - #wanted) <= reach and distance(wanted, lower) or reach + 1
    if score > reach and #wanted >= 4 and lower:find(wanted, 1, true) then score = reach + 1 - 1 / #lower * #wanted end
    if score < least or (best and score == least and candidate < best) then
      best, least = candidate, score
    end
  end
  return best and ("; did you mean '%s'?"):format(best) or ""
end
