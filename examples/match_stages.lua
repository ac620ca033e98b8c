-- Removes the outputs that the next stage never reads, and the work that computes them.
--
--     spvopt examples/match_stages.lua -D next=shader.frag.spv shader.vert.spv -o out.spv
local spv = require "spvopt"
local params = ...

local PRODUCERS = { Vertex = true, TessellationControl = true, TessellationEvaluation = true, Geometry = true }

return function(m)
  local entries = m:entry_points()
  local entry = entries()
  if not entry or entries() or not PRODUCERS[entry.model] then return m:warn "not a single stage that feeds another" end
  if entry:mode "Xfb" then return m:warn "transform feedback reads the outputs" end
  local consumer <close> = spv.load(params.next or error("name the next stage with -D next=FILE", 0))
  consumer:run "-O" -- An input that only dead code reads is not read.
  m:run "-O"
  m:eliminate_dead_output_stores(consumer:analyze_live_input())
  m:run "-O --eliminate-dead-outputs"
end
