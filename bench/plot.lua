-- A scatter plot of CPU time against module size, with both axes logarithmic, as SVG.
local WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM = 720, 440, 70, 24, 20, 52
local COLOURS = { "#2b6cb0", "#d9822b" }
local SIZES =
  { [2] = "100 B", [3] = "1 kB", [4] = "10 kB", [5] = "100 kB", [6] = "1 MB", [7] = "10 MB", [8] = "100 MB" }

local function time_label(power) return power < 0 and ("%g ms"):format(10 ^ (power + 3)) or ("%g s"):format(10 ^ power) end

---Maps a value's logarithm onto `from` to `to`. Also returns the first and last whole powers on the axis.
local function axis(series, field, from, to)
  local low, high = math.huge, -math.huge
  for _, points in ipairs(series) do
    for _, point in ipairs(points) do
      low, high = math.min(low, math.log(point[field], 10) - 0.15), math.max(high, math.log(point[field], 10) + 0.15)
    end
  end
  return function(power) return from + (to - from) * (power - low) / (high - low) end, math.ceil(low), math.floor(high)
end

---@param series { name: string, [integer]: { bytes: integer, cpu: number } }[]
---@return string
return function(series)
  local x, first_x, last_x = axis(series, "bytes", LEFT, WIDTH - RIGHT)
  local y, first_y, last_y = axis(series, "cpu", HEIGHT - BOTTOM, TOP)
  local out = {}
  local function add(format, ...) out[#out + 1] = format:format(...) end
  local function label(at_x, at_y, anchor, text)
    add('<text x="%.0f" y="%.0f" text-anchor="%s">%s</text>', at_x, at_y, anchor, text)
  end
  add(
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" font-family="sans-serif" font-size="13">',
    WIDTH,
    HEIGHT
  )
  add '<rect width="100%%" height="100%%" fill="white"/>'
  for power = first_x, last_x do
    add('<path d="M%.0f %dV%d" stroke="#ddd"/>', x(power), TOP, HEIGHT - BOTTOM)
    label(x(power), HEIGHT - BOTTOM + 18, "middle", SIZES[power] or "")
  end
  for power = first_y, last_y do
    add('<path d="M%d %.0fH%d" stroke="#ddd"/>', LEFT, y(power), WIDTH - RIGHT)
    label(LEFT - 8, y(power) + 4, "end", time_label(power))
  end
  label((LEFT + WIDTH - RIGHT) / 2, HEIGHT - 10, "middle", "CPU time of one process against the size of its module")
  for i, points in ipairs(series) do
    local legend = TOP + 20 * (#series - i) + 14
    add('<g fill="%s"><circle cx="%d" cy="%d" r="5"/>', COLOURS[i], LEFT + 18, legend - 4)
    label(LEFT + 30, legend, "start", points.name)
    add '<g fill-opacity="0.45">'
    for _, point in ipairs(points) do
      add('<circle cx="%.0f" cy="%.0f" r="2.5"/>', x(math.log(point.bytes, 10)), y(math.log(point.cpu, 10)))
    end
    add "</g></g>"
  end
  return table.concat(out, "\n") .. "\n</svg>\n"
end
