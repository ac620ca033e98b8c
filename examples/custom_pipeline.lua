-- -O without if-conversion, and with two rules of our own among the built-in ones.
--
--     spvopt examples/custom_pipeline.lua in.spv -o out.spv
local spv = require "spvopt"

local rules = spv.rules {
  { "GLSL.Pow(x, 3) => FMul(FMul(x, x), x)", name = "cube", inexact = true },
  { "FDiv(1, GLSL.Sqrt(x)) => GLSL.InverseSqrt(x)", name = "inverse-root", inexact = true },
}

return spv.preset("O", { without = { "if-conversion" }, rules = rules })
