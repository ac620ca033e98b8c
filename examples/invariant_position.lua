-- Makes positions agree between passes: marks them Invariant, and adds an execution mode to every entry point.
--
--     spvopt examples/invariant_position.lua [-D mode="RoundingModeRTE 32"] in.spv -o out.spv
local params = ...

local mode = {}
for word in (params.mode or "SignedZeroInfNanPreserve 32"):gmatch "%S+" do
  mode[#mode + 1] = tonumber(word) or word
end

return function(m)
  for entry in m:entry_points() do
    if entry.model == "Graph" or entry:mode "FPFastMathDefault" then
      m:warn(("'%s' cannot take %s"):format(entry.name, mode[1]))
    else
      entry:add_mode(table.unpack(mode))
    end
  end
  local positions, members = m:find_all { builtin = "Position", storage = "Output" }
  for i, var in ipairs(positions) do
    (members[i] or var):decorate "Invariant"
  end
end
