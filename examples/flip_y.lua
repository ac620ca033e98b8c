-- Turns OpenGL's clip space into Vulkan's: y points down, and depth runs from 0 to w where it ran from -w.
-- Apply it to the last stage before the rasterizer.
--
--     spvopt examples/flip_y.lua in.vert.spv -o out.spv
local LAST_STAGES = { Vertex = true, TessellationEvaluation = true, Geometry = true }

local function find_position(m, entry)
  if not LAST_STAGES[entry.model] then
    return m:warn(("'%s' is no vertex, evaluation or geometry shader"):format(entry.name))
  end
  local positions, members = m:find_all { builtin = "Position", storage = "Output" }
  for var in entry:variables() do
    for i, position in ipairs(positions) do
      if position == var then return var, members[i] and members[i].index end
    end
  end
  m:warn(("'%s' has no position to flip"):format(entry.name))
end

local function flip(b, var, member)
  local pointer = member and b:access(var, member) or var
  local p = b:load(pointer)
  local v = { x = b:extract(p, 0), y = b:extract(p, 1), z = b:extract(p, 2), w = b:extract(p, 3) }
  b:store(
    pointer,
    b:OpCompositeConstruct(p.type, v.x, b:expr("FNegate(y)", v), b:expr("FMul(FAdd(z, w), 0.5)", v), v.w)
  )
end

-- A geometry shader's position is final at each vertex that it emits, and the others' when they return.
local function exits_of(entry)
  local exits = {}
  for fn in entry:functions() do
    for exit in fn:instructions(entry.model == "Geometry" and "OpEmit*" or "OpReturn") do
      if entry.model == "Geometry" or fn == entry.fn then exits[#exits + 1] = exit end
    end
  end
  return exits
end

return function(m)
  local done = {}
  for entry in m:entry_points() do
    local var, member = find_position(m, entry)
    for _, exit in ipairs(var and exits_of(entry) or {}) do
      if not done[exit] then flip(m:builder { before = exit }, var, member) end
      done[exit] = true
    end
  end
end
