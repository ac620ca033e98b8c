-- Casts and conversions. One that would not change the type emits nothing.
local variants = require "spvopt.rules.variants"

-- These take and give integers of either sign.
local SYMMETRIC = "IAdd IMul BitwiseAnd BitwiseOr BitwiseXor"
local ORDERED = "ISub SDiv SRem SMod ShiftLeftLogical ShiftRightLogical ShiftRightArithmetic"
local TESTS = [[ULessThan ULessThanEqual UGreaterThan UGreaterThanEqual
  SLessThan SLessThanEqual SGreaterThan SGreaterThanEqual]]

return {
  { name = "bitcast-chain", "Bitcast(Bitcast(x)) => Bitcast(x)" },
  variants("op; IEqual INotEqual " .. SYMMETRIC .. " " .. ORDERED .. " " .. TESTS, {
    name = "operand-of-either-sign",
    "$op(b@Bitcast(x:int):int, y) if width(b) == width(x) => $op(x, y)",
  }),
  variants("op; " .. ORDERED .. " " .. TESTS, {
    name = "second-operand-of-either-sign",
    "$op(x, b@Bitcast(y:int):int) if width(b) == width(y) => $op(x, y)",
  }),
  variants("op; SNegate Not ConvertSToF ConvertUToF SConvert UConvert", {
    name = "sole-operand-of-either-sign",
    "$op(b@Bitcast(x:int):int) if width(b) == width(x) => $op(x)",
  }),
  variants("op; " .. SYMMETRIC .. " " .. ORDERED, {
    name = "result-of-either-sign",
    "b@Bitcast(r@$op(x, y)):int if width(b) == width(r) and single_use(r) => $op(x, y)",
  }),
  variants("op; SNegate Not ConvertFToS SConvert BitCount", {
    name = "sole-result-of-either-sign",
    "b@Bitcast(r@$op(x)):int if width(b) == width(r) and single_use(r) => $op(x)",
  }),
  {
    name = "select-before-casting",
    "Select(c, a@Bitcast(x), b@Bitcast(y)) if single_use(a) and single_use(b) and width(x) == width(a)"
      .. " and width(y) == width(a) => Bitcast(Select(c, x, y))",
  },
  variants("op; UConvert SConvert", {
    name = "integer-conversion-chain",
    "$op(y@$op(x)) if width(y) > width(x) => $op(x)",
    "r@$op(y@UConvert(x)) if width(r) <= width(y) and width(r) <= width(x) => $op(x)",
    "r@$op(y@SConvert(x)) if width(r) <= width(y) and width(r) <= width(x) => $op(x)",
    "r@$op(BitwiseAnd(x, #m)) if width(r) < width(x) and ~m & mask(width(r)) == 0 => $op(x)",
  }),
  {
    name = "extension-chain",
    "SConvert(y@UConvert(x)) if width(y) > width(x) => UConvert(x)",
    "r@UConvert(y@SConvert(x)) if width(y) > width(r) and width(r) > width(x) => SConvert(x)",
    "r@UConvert(y@UConvert(x)) if width(r) == width(x) and width(y) < width(x) => BitwiseAnd(x, mask(width(y)))",
    "ConvertUToF(y@UConvert(x)) if width(y) > width(x) => ConvertUToF(x)",
    "ConvertSToF(y@UConvert(x)) if width(y) > width(x) => ConvertUToF(x)",
    "ConvertSToF(y@SConvert(x)) if width(y) > width(x) => ConvertSToF(x)",
  },
  variants("op; IEqual INotEqual ULessThan ULessThanEqual UGreaterThan UGreaterThanEqual", {
    name = "compare-before-zero-extension",
    "$op(w@UConvert(x), UConvert(y)) if width(w) > width(x) and width(x) == width(y) => $op(x, y)",
    "$op(w@UConvert(x), #c) if width(w) > width(x) and unsigned(c) <= mask(width(x)) => $op(x, unsigned(c))",
  }),
  variants("op; IEqual INotEqual SLessThan SLessThanEqual SGreaterThan SGreaterThanEqual", {
    name = "compare-before-sign-extension",
    "$op(w@SConvert(x), SConvert(y)) if width(w) > width(x) and width(x) == width(y) => $op(x, y)",
    "$op(w@SConvert(x), #c) if width(w) > width(x) and abs(signed(c)) <= mask(width(x) - 1) => $op(x, signed(c))",
  }),
  variants("op; IAdd ISub IMul BitwiseAnd BitwiseOr BitwiseXor", {
    name = "narrow-arithmetic",
    "r@UConvert(w@$op(UConvert(x), UConvert(y))) if width(r) < width(w) and width(x) == width(r)"
      .. " and width(y) == width(r) => $op(x, y)",
    "r@UConvert(w@$op(SConvert(x), SConvert(y))) if width(r) < width(w) and width(x) == width(r)"
      .. " and width(y) == width(r) => $op(x, y)",
    "r@UConvert(w@$op(UConvert(x), #c)) if width(r) < width(w) and width(x) == width(r) => $op(x, c + 0)",
    "r@UConvert(w@$op(SConvert(x), #c)) if width(r) < width(w) and width(x) == width(r) => $op(x, c + 0)",
  }),
  variants("op; IAdd IMul BitwiseAnd BitwiseOr BitwiseXor", {
    name = "narrow-arithmetic",
    "r@UConvert(w@$op(UConvert(x), y)) if width(r) < width(w) and width(x) == width(r) and single_use(w)"
      .. " => $op(x, UConvert(y))",
    "r@UConvert(w@$op(SConvert(x), y)) if width(r) < width(w) and width(x) == width(r) and single_use(w)"
      .. " => $op(x, UConvert(y))",
  }),
  {
    name = "float-conversion-chain",
    "FConvert(y@FConvert(x)) if width(y) > width(x) => FConvert(x)",
    "QuantizeToF16(q@QuantizeToF16(x)) => q",
    "ConvertFToS(y@FConvert(x)) if width(y) > width(x) => ConvertFToS(x)",
    "ConvertFToU(y@FConvert(x)) if width(y) > width(x) => ConvertFToU(x)",
  },
  {
    name = "integer-through-float",
    "ConvertFToS(f@ConvertSToF(x)) if width(f) > width(x) => SConvert(x)",
    "ConvertFToU(f@ConvertUToF(x)) if width(f) > width(x) => UConvert(x)",
  },
  variants("op; ConvertFToS ConvertFToU", {
    name = "truncate-before-converting",
    "$op(GLSL.Trunc(x)) => $op(x)",
    "$op(OpenCL.trunc(x)) => $op(x)",
  }),
  {
    name = "pack-what-was-unpacked",
    "GLSL.PackUnorm4x8(GLSL.UnpackUnorm4x8(x)) => x",
    "GLSL.PackUnorm2x16(GLSL.UnpackUnorm2x16(x)) => x",
  },
  {
    name = "unpack-one-half",
    "CompositeExtract(GLSL.UnpackHalf2x16(BitwiseAnd(x, 0xFFFF)), 0) => CompositeExtract(GLSL.UnpackHalf2x16(x), 0)",
    "CompositeExtract(GLSL.UnpackHalf2x16(ShiftRightLogical(x, 16)), 0) => CompositeExtract(GLSL.UnpackHalf2x16(x), 1)",
    "VectorShuffle(GLSL.UnpackHalf2x16(BitwiseAnd(x, 0xFFFF)), GLSL.UnpackHalf2x16(ShiftRightLogical(x, 16)), 0, 2)"
      .. " => GLSL.UnpackHalf2x16(x)",
  },
  variants("join; BitwiseOr IAdd", {
    name = "pack-both-halves",
    "$join(GLSL.PackHalf2x16(CompositeConstruct(x, 0)), ShiftLeftLogical(GLSL.PackHalf2x16(CompositeConstruct(y, 0)), 16))"
      .. " => GLSL.PackHalf2x16(CompositeConstruct(x, y))",
    "$join(GLSL.PackHalf2x16(VectorShuffle(v, 0, #i, #p)), ShiftLeftLogical(GLSL.PackHalf2x16(VectorShuffle(w, 0, #j, #q)), 16))"
      .. " if i < lanes(v) and p >= lanes(v) and j < lanes(w) and q >= lanes(w)"
      .. " => GLSL.PackHalf2x16(VectorShuffle(v, w, i, j + lanes(v)))",
  }),
}
