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

---How far `candidate` is from `wanted`, both in lower case. Beyond `reach`, it is too far.
---@param wanted string
---@param candidate string
---@param reach integer
---@return number
local function remoteness(wanted, candidate, reach)
  local edits = math.abs(#candidate - #wanted) <= reach and distance(wanted, candidate) or reach + 1
  local stem = wanted:match "%a[%w_]*$" or wanted
  if edits > 0 and (candidate:match "%.(.*)" == stem or candidate == "op" .. stem) then return 0.5 end
  if edits > reach and #wanted >= 4 and candidate:find(wanted, 1, true) then return reach + 1 - #wanted / #candidate end
  return edits
end

local MOST_LISTED = 32

---@param name any
---@param candidates string[]
---@return string # "; did you mean 'x'?" if one is near, else a list of them if they are few, else ""
return function(name, candidates)
  local wanted = tostring(name):sub(1, 80):lower()
  local reach = math.max(1, (#wanted + 1) // 3)
  local best, least = nil, reach + 1
  for _, candidate in ipairs(candidates) do
    local score = remoteness(wanted, candidate:lower(), reach)
    if score < least or (best and score == least and candidate < best) then
      best, least = candidate, score
    end
  end
  if not best and #candidates > 0 and #candidates <= MOST_LISTED then
    table.sort(candidates)
    return "; choose from " .. table.concat(candidates, ", ")
  end
  return best and ("; did you mean '%s'?"):format(best) or ""
end
