-- What follows from the bits and ranges that csrc/analysis/known.c finds. They cost the most, so they come last.
local variants = require "spvopt.rules.variants"

local ORDERS = "s low high; U umin umax; S smin smax"

return {
  {
    name = "known-mask",
    "BitwiseAnd(x, #m) if possible_bits(x) & ~m == 0 => x",
    "BitwiseAnd(x, #m) if possible_bits(x) & m == certain_bits(x) & m => certain_bits(x) & m",
    "BitwiseOr(x, #m) if ~certain_bits(x) & m == 0 => x",
    "BitwiseOr(x, #m) if possible_bits(x) & ~m == 0 => m",
    "BitwiseAnd(BitwiseOr(x, y), #m) if possible_bits(y) & m == 0 => BitwiseAnd(x, m)",
    "BitwiseAnd(IAdd(x, y), #m) if m ~= 0 and ctz(possible_bits(y)) > log2(unsigned(m)) => BitwiseAnd(x, m)",
  },
  {
    name = "known-shift",
    "ShiftRightLogical(s@IAdd(x, #k), #n) if n < width(x) and single_use(s) and possible_bits(x) & k == 0"
      .. " => IAdd(ShiftRightLogical(x, n), unsigned(k) >> n)",
    "ShiftRightLogical(IMul(x, #k), #n) if n < width(x) and ctz(k) >= n and umax(x) * unsigned(k) <= mask(width(x))"
      .. " => IMul(x, unsigned(k) >> n)",
    "ShiftRightLogical(ShiftLeftLogical(x, #a), #n) if n <= a and a < width(x) and umax(x) <= mask(width(x) - a)"
      .. " => ShiftLeftLogical(x, a - n)",
    "ShiftRightLogical(r@BitwiseAnd(x, y), #n) if umax(r) >> n == 0 => 0",
    "ShiftRightLogical(r@UConvert(x), #n) if umax(r) >> n == 0 => 0",
    "ShiftRightLogical(r@BitFieldUExtract(x, o, k), #n) if umax(r) >> n == 0 => 0",
    "ShiftRightLogical(BitwiseOr(x, y), #n) if n < width(x) and umax(y) >> n == 0 => ShiftRightLogical(x, n)",
  },
  variants(ORDERS, {
    name = "known-order",
    "$sLessThan(x, #c) if $high(x) < c => true",
    "$sLessThan(x, #c) if $low(x) >= c => false",
    "$sLessThanEqual(x, #c) if $high(x) <= c => true",
    "$sLessThanEqual(x, #c) if $low(x) > c => false",
    "$sGreaterThan(x, #c) if $low(x) > c => true",
    "$sGreaterThan(x, #c) if $high(x) <= c => false",
    "$sGreaterThanEqual(x, #c) if $low(x) >= c => true",
    "$sGreaterThanEqual(x, #c) if $high(x) < c => false",
  }),
  variants("op no; IEqual false; INotEqual true", {
    name = "known-inequality",
    "$op(x, #c) if c & ~possible_bits(x) ~= 0 or ~c & certain_bits(x) ~= 0 or unsigned(c) > umax(x)"
      .. " or unsigned(c) < umin(x) => $no",
  }),
  variants(
    [[min max clamp low high
      GLSL.UMin GLSL.UMax GLSL.UClamp umin umax; GLSL.SMin GLSL.SMax GLSL.SClamp smin smax
      OpenCL.u_min OpenCL.u_max OpenCL.u_clamp umin umax; OpenCL.s_min OpenCL.s_max OpenCL.s_clamp smin smax]],
    {
      name = "known-extreme",
      "$min(x, y) if $high(x) <= $low(y) => x",
      "$max(x, y) if $low(x) >= $high(y) => x",
      "$clamp(x, #a, #b) if $low(x) >= a and $high(x) <= b => x",
    }
  ),
  {
    name = "known-small",
    "UMod(x, #c) if umax(x) < c => x",
    "UDiv(x, #c) if umax(x) < c => 0",
    "SMod(x, #c) if c > 0 and umax(x) < c => x",
    "SRem(x, #c) if c > 0 and umax(x) < c => x",
    "SDiv(x, #c) if c > 0 and umax(x) < c => 0",
    "r@ConvertFToS(f@ConvertSToF(x)) if width(f) >= 32 and width(r) == width(x) and smin(x) >= -(1 << 24)"
      .. " and smax(x) <= 1 << 24 => x",
    "r@ConvertFToU(f@ConvertUToF(x)) if width(f) >= 32 and width(r) == width(x) and umax(x) <= 1 << 24 => x",
  },
  {
    name = "known-natural",
    "SDiv(x, #c) if pow2(c) and smin(x) >= 0 => ShiftRightLogical(x, log2(c))",
    "SMod(x, #c) if pow2(c) and smin(x) >= 0 => BitwiseAnd(x, c - 1)",
    "SRem(x, #c) if pow2(c) and smin(x) >= 0 => BitwiseAnd(x, c - 1)",
    "GLSL.SAbs(x) if smin(x) >= 0 => x",
    "OpenCL.s_abs(x) if smin(x) >= 0 => x",
    "r@SConvert(y@SConvert(x)) if width(r) == width(x) and umax(x) <= mask(width(y) - 1) => x",
    "r@SConvert(y@UConvert(x)) if width(r) == width(x) and umax(x) <= mask(width(y) - 1) => x",
  },
  {
    name = "known-boolean",
    "Select(INotEqual(x, 0), 1, 0) if umax(x) <= 1 => x",
    "Select(IEqual(x, 1), 1, 0) if umax(x) <= 1 => x",
  },
}
