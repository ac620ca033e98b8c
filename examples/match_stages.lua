-- Removes the outputs that the next stage never reads, and the work that computes them.
--
--     spvopt examples/match_stages.lua -D next=shader.frag.spv shader.vert.spv -o out.spv
local spv = require "spvopt"
local params = ...

local PRODUCERS = { Vertex = true, TessellationControl = true, TessellationEvaluation = true, Geometry = true }

local function remove_unused_outputs(m)
  for _, var in ipairs(m:find_all { storage = "Output" }) do
    if var:decoration "Location" and not var:users()() then var:remove() end
  end
end

return function(m)
  local entries = m:entry_points()
  local entry = entries()
  if not entry or entries() or not PRODUCERS[entry.model] then return m:warn "not a single stage that feeds another" end
  if entry:mode "Xfb" then return m:warn "transform feedback reads the outputs" end
  local consumer <close> = spv.load(assert(params.next, "name the next stage with -D next=FILE"))
  consumer:run "-O" -- An input that only dead code reads is not read.
  m:run "-O"
  m:eliminate_dead_output_stores(consumer:analyze_live_input())
  m:run { "-O", remove_unused_outputs, "--eliminate-dead-code-aggressive" }
end
