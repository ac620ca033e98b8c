-- Bitwise operations and bit fields.
local variants = require "spvopt.rules.variants"

local DUALS = "op dual keeps absorbs; BitwiseAnd BitwiseOr -1 0; BitwiseOr BitwiseAnd 0 -1"

return {
  variants(DUALS, {
    name = "bitwise-identity",
    "$op(x, $keeps) => x",
    "$op(x, $absorbs) => $absorbs",
    "$op(x, x) => x",
    "$op(x, Not(x)) => $absorbs",
  }),
  variants(DUALS, {
    name = "bitwise-absorption",
    "$op(x, $dual(x, y)) => x",
    "$op(x, r@$op(x, y)) => r",
    "$op(x, $dual(Not(x), y)) => $op(x, y)",
    "$op(Not(x), $op(x, y)) => $absorbs",
    "$op($dual(x, y), $dual(x, Not(y))) => x",
    "$op(r@$op(x, y), $dual(x, y)) => r",
  }),
  variants(DUALS, {
    name = "bitwise-de-morgan",
    "$op(a@Not(x), b@Not(y)) if single_use(a) and single_use(b) => Not($dual(x, y))",
    "Not(r@$op(Not(x), y)) if single_use(r) => $dual(x, Not(y))",
  }),
  variants("outer inner; BitwiseOr BitwiseAnd; BitwiseAnd BitwiseOr; BitwiseXor BitwiseAnd", {
    name = "bitwise-factor",
    "$outer(a@$inner(x, y), b@$inner(x, z)) if single_use(a) and single_use(b) => $inner(x, $outer(y, z))",
  }),
  {
    name = "exclusive-or",
    "BitwiseXor(x, 0) => x",
    "BitwiseXor(x, -1) => Not(x)",
    "BitwiseXor(x, x) => 0",
    "BitwiseXor(x, Not(x)) => -1",
    "BitwiseXor(x, BitwiseXor(x, y)) => y",
    "BitwiseXor(BitwiseXor(x, y), BitwiseXor(x, z)) => BitwiseXor(y, z)",
    "BitwiseXor(Not(x), Not(y)) => BitwiseXor(x, y)",
    "BitwiseXor(Not(x), #c) => BitwiseXor(x, ~c)",
    "BitwiseXor(BitwiseAnd(x, y), BitwiseOr(x, y)) => BitwiseXor(x, y)",
    "BitwiseXor(BitwiseAnd(x, y), BitwiseXor(x, y)) => BitwiseOr(x, y)",
    "BitwiseXor(BitwiseOr(x, y), BitwiseXor(x, y)) => BitwiseAnd(x, y)",
    "BitwiseOr(BitwiseAnd(x, y), BitwiseXor(x, y)) => BitwiseOr(x, y)",
    "BitwiseOr(x, BitwiseXor(x, y)) => BitwiseOr(x, y)",
    "BitwiseOr(BitwiseAnd(x, Not(y)), BitwiseAnd(Not(x), y)) => BitwiseXor(x, y)",
    "BitwiseAnd(BitwiseOr(x, y), Not(BitwiseAnd(x, y))) => BitwiseXor(x, y)",
  },
  {
    name = "complement",
    "Not(Not(x)) => x",
    "Not(BitwiseXor(x, #c)) => BitwiseXor(x, ~c)",
    "Not(BitwiseXor(Not(x), y)) => BitwiseXor(x, y)",
  },
  {
    name = "bits-as-arithmetic",
    "IAdd(BitwiseAnd(x, y), BitwiseOr(x, y)) => IAdd(x, y)",
    "IAdd(BitwiseAnd(x, y), BitwiseXor(x, y)) => BitwiseOr(x, y)",
    "ISub(BitwiseOr(x, y), BitwiseAnd(x, y)) => BitwiseXor(x, y)",
    "ISub(BitwiseOr(x, y), BitwiseXor(x, y)) => BitwiseAnd(x, y)",
    "ISub(x, BitwiseAnd(x, #c)) => BitwiseAnd(x, ~c)",
    "IAdd(BitwiseAnd(x, #a), BitwiseAnd(x, #b)) if a & b == 0 => BitwiseAnd(x, a | b)",
    "BitwiseOr(BitwiseAnd(x, #a), BitwiseAnd(x, #b)) => BitwiseAnd(x, a | b)",
    "BitwiseXor(BitwiseAnd(x, #a), BitwiseAnd(x, #b)) => BitwiseAnd(x, a ~ b)",
  },
  {
    name = "masked-away",
    "BitwiseAnd(BitwiseOr(x, #a), #m) if a & m == m => m",
    "BitwiseAnd(BitwiseOr(x, #a), #m) if a & m == 0 => BitwiseAnd(x, m)",
    "BitwiseAnd(BitwiseXor(x, #a), #m) if a & m == 0 => BitwiseAnd(x, m)",
    "BitwiseAnd(IAdd(x, #a), #m) if m ~= 0 and ctz(a) > log2(unsigned(m)) => BitwiseAnd(x, m)",
    "BitwiseAnd(ISub(x, #a), #m) if m ~= 0 and ctz(a) > log2(unsigned(m)) => BitwiseAnd(x, m)",
    "BitwiseAnd(SNegate(x), 1) => BitwiseAnd(x, 1)",
    "BitwiseOr(BitwiseAnd(x, #a), #m) if a | m == -1 => BitwiseOr(x, m)",
  },
  variants("op; IAdd IMul", {
    name = "masked-twice",
    "BitwiseAnd(s@$op(t@BitwiseAnd(x, #a), y), #m) if single_use(t) and a & m == m and m & (m + 1) == 0"
      .. " => BitwiseAnd($op(x, y), m)",
  }),
  { name = "bit-reversal", "BitReverse(BitReverse(x)) => x", "BitCount(BitReverse(x)) => BitCount(x)" },
  variants("extract shift; BitFieldUExtract ShiftRightLogical; BitFieldSExtract ShiftRightArithmetic", {
    name = "trivial-bit-field",
    "$extract(x, o, 0) => 0",
    "$extract(x, 0, #n) if n == width(x) => x",
    "$extract(x, #o, #n) if o + n == width(x) and n > 0 => $shift(x, o)",
  }),
  {
    name = "bit-field",
    "BitFieldUExtract(x, 0, #n) if unsigned(n) <= width(x) => BitwiseAnd(x, mask(unsigned(n)))",
    "BitFieldInsert(x, y, o, 0) => x",
    "BitFieldInsert(x, y, 0, #n) if n == width(x) => y",
    "BitFieldInsert(x, BitFieldUExtract(x, o, n), o, n) => x",
    "BitFieldInsert(BitFieldInsert(x, y, o, n), z, o, n) => BitFieldInsert(x, z, o, n)",
    "BitFieldInsert(x, BitwiseAnd(y, #m), o, #n) if m & mask(unsigned(n)) == mask(unsigned(n))"
      .. " => BitFieldInsert(x, y, o, n)",
    "BitwiseAnd(ShiftRightLogical(x, #o), #m) if pow2(m + 1) and o + log2(m + 1) < width(x)"
      .. " => BitFieldUExtract(x, o, log2(m + 1))",
    "BitwiseAnd(ShiftRightArithmetic(x, #o), #m) if pow2(m + 1) and o + log2(m + 1) < width(x)"
      .. " => BitFieldUExtract(x, o, log2(m + 1))",
    "ShiftRightLogical(BitwiseAnd(x, #m), #o) if o > 0 and pow2((unsigned(m) >> o) + 1) and unsigned(m) >> o > 0"
      .. " => BitFieldUExtract(x, o, log2((unsigned(m) >> o) + 1))",
    "ShiftRightLogical(ShiftLeftLogical(x, #a), #b) if a < b and b < width(x)"
      .. " => BitFieldUExtract(x, b - a, width(x) - b)",
    "ShiftRightArithmetic(ShiftLeftLogical(x, #a), #b) if a > 0 and a <= b and b < width(x)"
      .. " => BitFieldSExtract(x, b - a, width(x) - b)",
  },
}
