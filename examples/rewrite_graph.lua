-- Rewrites ARM graphs for a device that has no MAXIMUM or MINIMUM of integer tensors: each becomes a comparison and a
-- SELECT. Floats are left alone, because there the operator also says what becomes of NaN.
--
--     spvopt examples/rewrite_graph.lua in.spv -o out.spv

local function lower(b, operator)
  local tensor, x, y = operator.type, operator[2], operator[3]
  local mask = b:OpTypeTensorARM("bool", table.unpack(tensor, 2, #tensor))
  local x_is_greater = b:emit("TOSA.GREATER", mask, x, y)
  if operator.op == "TOSA.MINIMUM" then
    x, y = y, x
  end
  return b:emit("TOSA.SELECT", tensor, x_is_greater, x, y)
end

return function(m)
  for graph in m:graphs() do
    for operator in graph:instructions("TOSA.MAXIMUM", "TOSA.MINIMUM") do
      if operator.type.element.kind == "int" then operator:replace(lower(m:builder { before = operator }, operator)) end
    end
  end
end
