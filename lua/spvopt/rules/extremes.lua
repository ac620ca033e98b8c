-- Integer minima, maxima, clamps and absolute values, in both instruction sets.
local variants = require "spvopt.rules.variants"

local SETS = [[s min max clamp read
  U GLSL.UMin GLSL.UMax GLSL.UClamp unsigned
  S GLSL.SMin GLSL.SMax GLSL.SClamp signed
  U OpenCL.u_min OpenCL.u_max OpenCL.u_clamp unsigned
  S OpenCL.s_min OpenCL.s_max OpenCL.s_clamp signed]]

return {
  variants(SETS, {
    name = "trivial-extreme",
    "$min(x, x) => x",
    "$max(x, x) => x",
    "$clamp(x, y, y) => y",
    "$clamp(#x, #a, b) if x <= a => a",
    "$clamp(#x, a, #b) if x >= b => b",
  }),
  variants(SETS, {
    name = "nested-extremes",
    "$min(x, r@$min(x, y)) => r",
    "$max(x, r@$max(x, y)) => r",
    "$min(x, $max(x, y)) => x",
    "$max(x, $min(x, y)) => x",
    "$min($min(x, #a), #b) => $min(x, min(a, b))",
    "$max($max(x, #a), #b) => $max(x, max(a, b))",
    "$clamp(r@$clamp(x, a, b), a, b) => r",
  }),
  variants(SETS, {
    name = "integer-clamp",
    "$min($max(x, #a), #b) if a <= b => $clamp(x, a, b)",
    "$max($min(x, #b), #a) if a <= b => $clamp(x, a, b)",
  }),
  variants(SETS, {
    name = "select-as-extreme",
    "Select($sLessThan(x, y), x, y) => $min(x, y)",
    "Select($sLessThanEqual(x, y), x, y) => $min(x, y)",
    "Select($sGreaterThan(x, y), y, x) => $min(x, y)",
    "Select($sGreaterThanEqual(x, y), y, x) => $min(x, y)",
    "Select($sLessThan(x, y), y, x) => $max(x, y)",
    "Select($sLessThanEqual(x, y), y, x) => $max(x, y)",
    "Select($sGreaterThan(x, y), x, y) => $max(x, y)",
    "Select($sGreaterThanEqual(x, y), x, y) => $max(x, y)",
  }),
  variants(SETS, {
    name = "select-as-bound",
    "Select($sGreaterThanEqual(x, #c), #d, x) if $read(d) < c and d + 1 == c => $min(x, d)",
    "Select($sLessThan(x, #c), x, #d) if $read(d) < c and d + 1 == c => $min(x, d)",
    "Select($sLessThanEqual(x, #c), #d, x) if $read(d) > c and d - 1 == c => $max(x, d)",
    "Select($sGreaterThan(x, #c), x, #d) if $read(d) > c and d - 1 == c => $max(x, d)",
    "Select($sLessThan(x, #a), a, $min(x, #b)) if a <= b => $clamp(x, a, b)",
    "Select($sGreaterThan(x, #b), b, $max(x, #a)) if a <= b => $clamp(x, a, b)",
  }),
  variants("abs max; GLSL.SAbs GLSL.SMax; OpenCL.s_abs OpenCL.s_max", {
    name = "integer-magnitude",
    "$abs(r@$abs(x)) => r",
    "$abs(SNegate(x)) => $abs(x)",
    "$max(x, SNegate(x)) => $abs(x)",
    "Select(SLessThan(x, 0), SNegate(x), x) => $abs(x)",
    "Select(SGreaterThan(x, 0), x, SNegate(x)) => $abs(x)",
    "Select(SGreaterThanEqual(x, 0), x, SNegate(x)) => $abs(x)",
    "IMul(r@$abs(x), r) => IMul(x, x)",
  }),
  { name = "integer-sign", "GLSL.SSign(r@GLSL.SSign(x)) => r", "IMul(x, GLSL.SSign(x)) => GLSL.SAbs(x)" },
  { name = "unsigned-magnitude", "OpenCL.u_abs(x) => x" },
}
