-- Shifts. A count of the width or more gives an undefined value; a constant one is reduced as most devices do.
local variants = require "spvopt.rules.variants"

local SHIFTS = "shift; ShiftLeftLogical ShiftRightLogical ShiftRightArithmetic"

return {
  variants(SHIFTS, { name = "trivial-shift", "$shift(x, 0) => x", "$shift(0, n) => 0" }),
  variants(SHIFTS, { name = "oversized-shift", "$shift(x, #n) if n >= width(x) => $shift(x, n % width(x))" }),
  {
    name = "mask-what-was-shifted-in",
    "BitwiseAnd(ShiftLeftLogical(x, #n), #m) if n < width(x) and unsigned(m) >> n == 0 => 0",
    "BitwiseAnd(ShiftRightLogical(x, #n), #m) if n < width(x) and m & mask(width(x) - n) == 0 => 0",
  },
  { name = "shift-of-all-ones", "ShiftRightArithmetic(-1, n) => -1" },
  variants(SHIFTS, { name = "shift-twice", "$shift($shift(x, #a), #b) if a + b < width(x) => $shift(x, a + b)" }),
  variants("shift; ShiftLeftLogical ShiftRightLogical", {
    name = "shift-out",
    "$shift($shift(x, #a), #b) if a < width(x) and b < width(x) and a + b >= width(x) => 0",
  }),
  {
    name = "shift-to-sign",
    "ShiftRightArithmetic(ShiftRightArithmetic(x, #a), #b) if a < width(x) and b < width(x) and a + b >= width(x)"
      .. " => ShiftRightArithmetic(x, width(x) - 1)",
    "ShiftRightLogical(ShiftRightArithmetic(x, #a), #b) if a < width(x) and b == width(x) - 1 => ShiftRightLogical(x, b)",
    "SNegate(ShiftRightLogical(x, #n)) if n == width(x) - 1 => ShiftRightArithmetic(x, n)",
    "SNegate(ShiftRightArithmetic(x, #n)) if n == width(x) - 1 => ShiftRightLogical(x, n)",
  },
  {
    name = "shift-back",
    "ShiftRightLogical(ShiftLeftLogical(x, #n), #m) if n == m and n < width(x) => BitwiseAnd(x, mask(width(x) - n))",
    "ShiftLeftLogical(ShiftRightLogical(x, #n), #m) if n == m and n < width(x) => BitwiseAnd(x, -1 << n)",
    "ShiftLeftLogical(ShiftRightArithmetic(x, #n), #m) if n == m and n < width(x) => BitwiseAnd(x, -1 << n)",
    "IMul(ShiftRightLogical(x, #n), #c) if n < width(x) and unsigned(c) >> n == 1 and popcount(c) == 1"
      .. " => BitwiseAnd(x, -1 << n)",
  },
  {
    name = "mask-before-shift",
    "ShiftLeftLogical(BitwiseAnd(x, #m), #n) if n < width(x) and ~m & mask(width(x) - n) == 0 => ShiftLeftLogical(x, n)",
    "ShiftRightLogical(BitwiseAnd(x, #m), #n) if n < width(x) and unsigned(~m) >> n == 0 => ShiftRightLogical(x, n)",
    "ShiftRightArithmetic(BitwiseAnd(x, #m), #n) if n < width(x) and unsigned(~m) >> n == 0"
      .. " => ShiftRightArithmetic(x, n)",
  },
  {
    name = "shift-and-multiply",
    "IMul(ShiftLeftLogical(x, #n), #c) if n < width(x) => IMul(x, c << n)",
    "ShiftLeftLogical(m@IMul(x, #c), #n) if n < width(x) and single_use(m) => IMul(x, c << n)",
    "UDiv(ShiftRightLogical(x, #n), #c) if n < width(x) and c << n <= mask(width(x)) => UDiv(x, c << n)",
  },
  variants(
    [[shift op
      ShiftLeftLogical IAdd; ShiftLeftLogical ISub; ShiftLeftLogical BitwiseAnd; ShiftLeftLogical BitwiseOr
      ShiftLeftLogical BitwiseXor; ShiftRightLogical BitwiseAnd; ShiftRightLogical BitwiseOr
      ShiftRightLogical BitwiseXor]],
    {
      name = "common-shift",
      "$op(a@$shift(x, #n), b@$shift(y, n)) if n < width(x) and single_use(a) and single_use(b) => $shift($op(x, y), n)",
    }
  ),
  {
    name = "rotation",
    "BitwiseOr(ShiftLeftLogical(x, #a), ShiftRightLogical(x, #b)) if a > 0 and b > 0 and a < width(x)"
      .. " and a + b == width(x) => OpenCL.rotate(x, a + 0)",
  },
}
